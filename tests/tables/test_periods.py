"""Periods come in their true order, however they are spelt and the rows are sorted."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fairshift import Study
from fairshift.enums import Every
from fairshift.notices import InputError
from fairshift.reading.periods import read_periods
from fairshift.reading.table import read_table
from tests.people import codes

YEAR = pd.date_range("2024-01-01", periods=12, freq="MS").month_name().tolist()
IN_ORDER = [
    *("2024-11|2024-12|2025-01|2025-07", "2024/9|2024/10|2025/1", "9/2024|10/2024|1/2025"),
    *("09.2024|10.2024|01.2025", "092024|102024|012025", "92024|102024|12025", "202412|202501"),
    *("Nov-23|Dec-23|Jan-24|Feb-24", "Jan-24|Aug-24", "Jan-24|Feb-24|Dec-24", "Dec-99|Jan-00"),
    *(
        "Dec-29|Jan-30",
        "23-Nov|23-Dec|24-Jan",
        "Sept. 2023|October, 2023|Jan '24",
        "2023M12|2024M1",
    ),
    *(
        "Dec-23|2024-01|February 2024",
        "Dez 2023|März 2024|Mai 2024",
        "déc. 2023|juin 2024|juil. 2024",
    ),
    *(
        "11/23|12/23|01/24",
        "Sep-Nov 2023|Dec-Feb 2024|Mar-May 2024",
        "January|February|March|April",
    ),
    *("October|November|December|January|March", "nov|dec|jan", "Month 9|Month 10|Month 11"),
    *("Q3 2023|Q4 2023|Q1 2024", "2023Q4|2024Q1|2024Q2", "4Q23|1Q24|2Q24", "23Q4|24Q1", "Q3|Q4|Q1"),
    *("Q4 FY23|Q1 FY24", "FY2023-Q4|FY2024-Q1", "Q4 2023/24|Q1 2024/25", "Q1|Q2|Q3|Q4"),
    *("4th quarter 2023|First quarter of 2024", "H2 2023|H1 2024|H2 2024", "T4 2023|T1 2024"),
    *("Week 1|Week 2|Week 10", "Week 51|Week 52|Week 1|Week 2", "Week 9|Week 60|Week 100"),
    *("2020-W53|2021-W01|2021-W05", "KW 52/2023|KW 1/2024", "W52-23|W01-24", "2023-52|2024-01"),
    *("Week-1|Week-2|Week-10", "Weeks 1-13|Weeks 14-26|Weeks 27-39", "Year 1 Week 9|Year 2 Week 1"),
    *("Period 1|Period 2|Period 10", "P13 2023|P1 2024", "Phase I|Phase IV|Phase V|Phase IX"),
    *("FY23|FY24|FY25", "FY99|FY00", "2019/20|2020/21", "2010-11|2011-12|2012-13", "T-2|T-1|T0|T1"),
    *("Fall 2023|Spring 2024|Summer 2024|Fall 2024", "Mon|Tue|Wed|Thu|Fri", "-1|0.5|2|10"),
    *("Dec 28|Dec 30|Jan 02|Jan 03", "30 Nov|7 Dec|4 Jan", "w/c 25/12/2023|w/c 01/01/2024"),
    *(
        "Week of Dec 25, 2023|Week of Jan 1, 2024",
        "2024-01-29 to 2024-02-04|2024-02-05 to 2024-02-11",
    ),
]


def read(cells, column="when", every=None):
    """Each row's period, the periods, and the notices, by way of a file."""
    text = pd.DataFrame({column: cells, "other": "x"}).to_csv(index=False)
    places, names, notices = read_periods(read_table(text.encode(), "log.csv").frame[column], every)
    return places.tolist(), list(names), notices


def together(names):
    return np.repeat(names, 3).tolist()


def mixed(names):
    return [*names[1::2], *names, *names[::-1]]


@pytest.mark.parametrize("written", IN_ORDER)
def test_the_order_of_the_rows_plays_no_part(written):
    names = written.split("|")
    for cells in (together(names), together(names[::-1]), together(sorted(names)), mixed(names)):
        assert read(cells)[0] == [names.index(cell) for cell in cells]


@pytest.mark.slow
@given(
    st.sampled_from(["%Y-%m", "%b-%y", "%B %Y", "%m/%Y", "%m.%Y", "%y-%b", "%G-W%V", "W%V %G"]),
    st.integers(0, 150),
    st.integers(2, 40).flatmap(lambda periods: st.permutations(range(periods))),
)
def test_any_run_of_months_or_weeks_equals_the_calendars(form, start, order):
    days = pd.date_range("2014-01-01", periods=200, freq="W" if "%V" in form else "MS")
    assert read(days[start:].strftime(form)[order])[0] == order


@given(st.integers(0, 11), st.integers(2, 11).flatmap(lambda n: st.permutations(range(n))))
def test_months_with_no_year_start_after_their_gap(start, order):
    places, _, (notice,) = read([YEAR[(start + at) % 12] for at in order])
    assert places == order
    assert notice.warning == (start + len(order) > 12)


def test_a_columns_name_says_that_its_numbers_come_round():
    cells = [1, 2, 11, 12]
    assert read(cells, "month")[1] == ["11", "12", "1", "2"]
    assert read(cells, "wave")[1] == ["1", "2", "11", "12"]
    assert read(mixed([*range(1, 13)]), "month")[1] == [str(n) for n in range(1, 13)]


@pytest.mark.parametrize(
    "names", [YEAR, YEAR[6:] + YEAR[:6], [f"Week {n}" for n in range(1, 53)], YEAR[3::3] + YEAR[:1]]
)
def test_with_no_gap_the_file_says_where_the_year_starts(names):
    for cells in (together(names), together(names[::-1])):
        _, found, notices = read(cells)
        assert (found, codes(notices)) == (names, {"period_order"})
    for cells in (mixed(names), together([names[1], names[0], *names[2:]])):
        with pytest.raises(InputError, match=r"“when” has \w+ with no year.*Add the year"):
            read(cells)


@pytest.mark.parametrize(
    "written",
    [
        *("pilot|launch|after", "Jul FY24|Dec FY24|Jan FY24", "3 days ago|2 days ago|1 day ago"),
        *("Fall 2023/24|Spring 2023/24", "Winter 2024|Spring 2024", "01/12|01/01|01/03"),
    ],
)
def test_other_words_go_as_filed_or_are_refused(written):
    names = written.split("|")
    _, found, (notice,) = read(together(names))
    assert (found, notice.code, notice.warning) == (names, "period_order", True)
    with pytest.raises(InputError, match=r"“when” .* rows are mixed\. Sort the rows"):
        read(mixed(names))


def test_a_stray_word_does_not_turn_a_log_round():
    names = ["pilot", "Jan-24", "Feb-24", "Mar-24"]
    assert read(together(names))[1] == names
    with pytest.raises(InputError, match="“pilot” among periods"):
        read(together(names[::-1]))


def test_unknown_is_no_period_and_two_spellings_are_one():
    places, names, notices = read(["Feb-24", "unknown", "Jan-24", "January 2024", "Jan-24", None])
    assert (places, names) == ([1, -1, 0, 0, 0, -1], ["Jan-24", "Feb-24"])
    assert {"not_stated", "values_merged"} <= codes(notices)


def test_months_that_became_decimals_are_refused():
    with pytest.raises(InputError, match="read as numbers"):
        read([f"2024.{month}" for month in range(1, 13)])
    assert read([f"2024.{month:02}" for month in range(1, 13)])[0] == [*range(12)]


def test_months_can_be_asked_for_by_the_month_only():
    assert read(["2024-02", "2024-01"], every=Every.MONTH)[0] == [1, 0]
    with pytest.raises(InputError, match="cannot be a week"):
        read(["2024-02", "2024-01"], every=Every.WEEK)


def falling(names):
    """A synthetic log in which women's rate falls from 60% to 30% in the last two periods."""
    rows = [
        (name, sex, "approved" if person < (60 if sex == "F" and at >= 4 else 120) else "denied")
        for at, name in enumerate(names)
        for sex in "FM"
        for person in range(200)
    ]
    return pd.DataFrame(rows, columns=["when", "sex", "decision"])


@pytest.mark.parametrize(
    "names",
    [
        [f"2025-{month:02}" for month in range(7, 13)],
        ["Oct-23", "Nov-23", "Dec-23", "Jan-24", "Feb-24", "Mar-24"],
        YEAR[9:] + YEAR[:3],
        ["Q3 2023", "Q4 2023", "Q1 2024", "Q2 2024", "Q3 2024", "Q4 2024"],
        [f"Week {week}" for week in range(7, 13)],
    ],
)
def test_a_fall_is_a_fall_in_any_order_of_rows(names, run, saved):
    log = falling(names)
    flags = ["--period", "when", "--prediction", "decision", "--protected", "sex"]
    for rows in (log[::-1], log.sample(frac=1, random_state=0)):
        ran = run("monitor", saved(rows), *flags, "--favourable", "approved", "--json")
        periods = ran.json["periods"]
        assert (ran.status, [each["period"] for each in periods]) == (3, names)
        assert [each["scorecard"]["impact_ratio"] for each in periods] == [1, 1, 1, 1, 0.5, 0.5]


def test_the_user_is_told_that_the_files_order_was_used():
    study = Study(falling([*"fedcba"]), protected="sex", favourable="approved")
    assert "period_order" in codes(study.monitor(period="when", prediction="decision").notices)
