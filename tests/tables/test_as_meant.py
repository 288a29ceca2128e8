"""Ordinary files that are easy to misread in silence."""

import csv
import io

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given, settings, strategies

from fairshift import Study, load_model
from fairshift.notices import InputError
from fairshift.options import ReadOptions
from fairshift.reading.cells import read_cells
from fairshift.reading.columns import Kind
from fairshift.reading.combining import join_labels, stack
from fairshift.reading.spelling import matching_indices
from fairshift.reading.table import read_table, table_from_frame
from tests import shapes
from tests.people import applicants, codes, study


def read(text, name="people.csv", **options):
    return read_table(text.encode(), name, ReadOptions(**options))


def table_of(**columns):
    return read(pd.DataFrame({**columns, "other": "x"}).to_csv(index=False))


def values(*cells):
    return table_of(x=cells).frame["x"].tolist()


def book(rows, *merges):
    made, file = openpyxl.Workbook(), io.BytesIO()
    made.create_sheet("notes").append(["=1+1"])
    for row in rows:
        made.active.append(row)
    for cells in merges:
        made.active.merge_cells(cells)
    made.save(file)
    return read_table(file.getvalue(), "people.xlsx")


@pytest.mark.parametrize("seed", range(3))
def test_one_table_in_every_format_gives_one_result(seed, tmp_path):
    rng, n = np.random.default_rng(seed), 240
    people = applicants(n, seed).rename(columns={"test score": "test"})
    people["score"] = rng.integers(1, 10, n) / 10
    people["branch"] = rng.choice(["01", "001", "1E3", "1000"], n)
    people["day"] = pd.Timestamp("2024-01-01") + pd.to_timedelta(rng.integers(0, 300, n), "D")
    people.loc[rng.random(n) < 0.1, "years"] = np.nan
    narrow = people.astype(dict.fromkeys(["score", "years", "test"], "float32"))
    people.to_csv(tmp_path / "a.csv", index=False)
    people.to_csv(tmp_path / "a.tsv", index=False, sep="\t")
    people.to_excel(tmp_path / "a.xlsx", index=False)
    narrow.to_parquet(tmp_path / "a.parquet")
    narrow.to_stata(tmp_path / "a.dta", write_index=False)
    frames = (narrow.astype({"score": kind}) for kind in ("float32", "Float32", "float[pyarrow]"))
    threshold, first = (0.7, 0.9, np.float32(0.3))[seed], None
    passed = (people["score"] >= round(float(threshold), 1)).groupby(people["sex"]).mean()
    for given_as in (*sorted(tmp_path.iterdir()), *frames):
        is_frame = isinstance(given_as, pd.DataFrame)
        table = (
            table_from_frame(given_as)
            if is_frame
            else read_table(given_as.read_bytes(), given_as.name)
        )
        frame = table.frame.reset_index(drop=True)
        pd.testing.assert_frame_equal(
            frame, first := frame if first is None else first, rtol=0, atol=0
        )
        ratio = study(given_as).audit(score="score", threshold=threshold).finding.ratio
        assert ratio == pytest.approx(passed.min() / passed.max())
    assert first["branch"].nunique() == 4


CELL = strategies.text('ab ,;\t"\r\né', max_size=6)


@settings(max_examples=60)
@given(
    strategies.lists(strategies.lists(CELL, max_size=4), min_size=1, max_size=6),
    strategies.sampled_from(",;\t"),
)
def test_whatever_pythons_writer_writes_is_read_back(rows, separator):
    rows = [
        [f"p{at}", *row] for at, row in enumerate([["", "", "", "x"], *rows, ["", "", "", "x"]])
    ]
    csv.writer(text := io.StringIO(), delimiter=separator).writerows([list("vwxyz"), *rows])
    frame = read_cells(text.getvalue().encode(), "a.csv", ReadOptions(separator=separator)).frame
    assert frame.to_numpy().tolist() == [row + [""] * (5 - len(row)) for row in rows]
    assert frame.index.tolist() == list(range(2, len(rows) + 2))


@pytest.mark.parametrize("separator", ["\t", ","])
@pytest.mark.parametrize(("row", "place"), [(700, 1), (700, 0), (700, 2), (301, 1), (None, None)])
def test_a_stray_quotation_mark_is_refused_by_its_row(separator, row, place):
    rows = [["a", "b", "c"] for _ in range(1000)]
    rows[300][1] = '"Big'
    if row:
        rows[row][place] = "6'2\""
    with pytest.raises(InputError, match="In row 301, a quotation mark"):
        read("\n".join(map(separator.join, rows)))


@pytest.mark.parametrize("end", ["\n", "\r", "\r\n"])
@pytest.mark.parametrize(("row", "text"), [(1, '"a,b\n1,2\n'), (3, 'a,b\n1,2\n3,"x')])
def test_a_quotation_that_is_never_closed_is_refused_whatever_ends_the_lines(end, row, text):
    with pytest.raises(InputError, match=f"In row {row}, .* never closed"):
        read(text.replace("\n", end))


def test_32_bit_categories_are_named_as_they_print():
    frame = pd.DataFrame({"x": pd.Categorical(np.float32([0.7, 0.3]))})
    assert table_from_frame(frame).frame["x"].tolist() == ["0.7", "0.3"]


def test_quotation_marks_that_lose_no_row_are_read():
    assert len(read('a\tb\n1\t6\'2"\n2\t5\'9"\n3\t"Big" Jim\n')) == 3
    padded = read('a, b\n1, "x, y"\n2, "say, ""z"", "\n').frame["b"].tolist()
    assert padded == ["x, y", 'say, "z",']
    assert read(" a   b\n 1   2 \n10  20\n", separator="space").frame["b"].tolist() == [2, 20]


def test_a_cell_of_150_kb_is_read():
    long = "word, " * 25_000
    assert values("a", long) == ["a", long.strip()]


def test_a_lone_carriage_return_stays_in_its_row_through_predict(run, saved, tmp_path):
    study().tradeoff().at(c=0).save(model := tmp_path / "model.json")
    rows = applicants(3).assign(note=["a", "b\rc", "d"]).to_csv(index=False, lineterminator="\r\n")
    run("predict", model, saved(rows.encode()), "--out", out := tmp_path / "out.csv")
    with out.open(newline="") as file:
        assert [row["note"] for row in csv.DictReader(file)] == ["a", "b\rc", "d"]


@pytest.mark.parametrize(
    "cells",
    [
        ["01", "001", "1"],
        ["01", "001", "2", "3", "4", "A5"],
        ["aB3x", "ab3X", "ab3x"],
        ["1E3", "1000", "2000"],
        ["1E3", "1000", "north"],
        ["250.1", "250.10", "V45", "E11", "E12"],
        [a + b + c + d for a in "aA" for b in "bB" for c in "cCdDeE" for d in "fFgGhH"],
        ["A", "B", "F", "N"],
        ["F", "M", "T", "N"],
        ["T", "F", "N"],
        ["0", "1", "N", "unsure", "later"],
        ["0", "1", "2", "no", "other", "unsure"],
    ],
    ids=lambda cells: " ".join(cells[:4]),
)
def test_codes_stay_apart_in_a_file_and_between_files(cells):
    assert values(*cells) == cells
    whole = table_of(x=cells)
    assert stack(whole, table_of(x=cells[::-1]), ["x"]).frame["x"].tolist() == cells + cells[::-1]
    marked = pd.DataFrame({"x": cells * 2}).assign(d=lambda rows: 1 * (rows["x"] == cells[1]))
    kept = Study(marked, where={"x": cells[1]}).audit(prediction="d", favoured=1).scorecard
    assert (kept.n, kept.favourable_rate) == (2, 1)


def test_labels_join_the_id_in_its_own_case_and_a_number_that_lost_its_zeros():
    log = table_of(id=["aB3x", "ab3X", "007"], y=["", "", ""])
    labels = table_of(id=["ab3X", "7", "Ab3x"], y=["yes", "no", "no"])
    joined = join_labels(log, labels, "id", "y", "id").frame["y"]
    assert joined.astype(object).fillna("").tolist() == ["", "yes", "no"]
    assert matching_indices(["1", "001"], ["01", "0001"]) == [-1, -1]


def test_yes_and_y_are_one_value_and_so_are_female_and_f(tmp_path):
    clean = applicants()
    mixed = clean.copy()
    mixed.loc[::3, "hired"] = clean["hired"].str[0].str.upper()
    mixed.loc[1::3, "hired"] = clean["hired"].str.title()
    mixed.loc[::5, "sex"] = clean["sex"].str[0].str.upper()
    ours, plain = (
        Study(each, protected="sex", reference={"sex": "M"}).audit(prediction="hired")
        for each in (mixed, clean)
    )
    assert ours.finding.ratio == plain.finding.ratio
    said = " ".join(each.message for each in ours.notices if each.code == "values_merged")
    assert "“F” as “female”" in said
    assert table_from_frame(mixed).frame["hired"].nunique() == 2
    later = stack(table_of(x=["Female", "Male"]), table_of(x=["M", "F", "X"]), ["x"])
    assert later.frame["x"].tolist() == ["Female", "Male", "Male", "Female", "X"]


def test_percentages_beside_shares_are_put_on_one_scale(tmp_path):
    assert values("79.2%", "0.461", "0.57") == [0.792, 0.461, 0.57]
    assert values("79.2%", "50%", "0.57") == [79.2, 50, 57]
    assert codes(table_of(x=["79.2%", "0.461"]).notices) == {"numbers_read"}
    assert values("79.2%", "46.1", "0") == [79.2, 46.1, 0]
    assert values("1.2%", "0.8", "0.5%") == [1.2, 0.8, 0.5]
    study().tradeoff().at(c=0).save(path := tmp_path / "model.json")
    with pytest.raises(InputError, match="“years” mixes percentages"):
        load_model(path).scores(applicants(2).assign(years=["79.2%", "0.461"]))


COUNTS = shapes.berkeley_counts()


def margins(word, *by):
    parts = [
        COUNTS.groupby(list(each))["Freq"].sum().reset_index()
        if each
        else pd.DataFrame({"Freq": [COUNTS["Freq"].sum()]})
        for each in by
    ]
    both = pd.concat([COUNTS, *parts], ignore_index=True)
    return both.fillna(word) if word else both


@pytest.mark.parametrize(
    "counts",
    [
        margins("All", ()),
        margins("Total", ["Dept"]),
        margins("(all)", ["Dept"], ["Dept", "Gender"], ["Gender"], ()),
        margins(None, ["Dept"], ()),
        margins(None, ["Dept"]).assign(
            Dept=lambda rows: rows["Dept"].mask(rows["Gender"].isna(), rows["Dept"] + " Total")
        ),
    ],
    ids=["last row", "subtotals", "every margin", "rollup", "a spreadsheet's subtotals"],
)
def test_totals_among_counts_are_skipped(counts):
    for table in (read(counts.to_csv(index=False)), table_from_frame(counts)):
        assert table.frame.astype(object).to_numpy().tolist() == COUNTS.to_numpy().tolist()
        assert codes(table.notices) == {"rows_skipped"}
    assert len(table.native) == len(COUNTS)


def test_all_can_be_a_category_and_totals_that_do_not_add_up_are_warned_of():
    for seed in range(20):
        people = applicants(40, seed).replace({"team": {"sales": "All"}}).assign(year=2024)
        table = table_from_frame(people.assign(flag=(people["age"] > 60).astype(int)))
        assert (len(table), table.notices) == (40, ())
    assert len(table_from_frame(COUNTS.replace({"Dept": {"A": "All"}}))) == len(COUNTS)
    assert codes(table_from_frame(margins("Total", ["Dept"])[:-2]).notices) == {"totals_kept"}


def log_of(*days):
    n = 40 * len(days)
    return applicants(n)[["sex", "hired"]].assign(day=np.repeat(days, 40))


def periods(first, *more, **reading):
    result = Study(first, protected="sex", **reading).monitor(
        *more, period="day", prediction="hired", every="month"
    )
    return result.periods["period"].tolist()


MONTHS = ["2024-02", "2024-03", "2024-04"]


def test_dates_that_could_be_either_follow_the_other_files_and_columns():
    unclear, clear = log_of("01/02/2024", "01/03/2024"), log_of("25/04/2024")
    assert periods(unclear, clear) == periods(clear, unclear) == MONTHS
    assert periods(unclear[:40], log_of("2024-03-09"), clear) == MONTHS
    assert periods(unclear.assign(born="25/04/1980")) == MONTHS[:2]
    assert periods(unclear, dates="day-first") == MONTHS[:2]


@pytest.mark.parametrize(
    "others", [[], ["2024-04-25"], ["04/04/2024"], ["25/04/2024", "04/26/2024"]]
)
def test_periods_are_never_made_from_a_guess_at_the_order(others):
    with pytest.raises(InputError, match=r"01 February 2024.* or .*02 January 2024.*dates="):
        periods(log_of("01/02/2024", "01/03/2024"), *map(log_of, others))


def test_nor_are_ages_or_the_latest_rows():
    people = applicants().assign(day=["01/02/1980", "01/03/1990"] * 300)
    for roles in ({"latest": "day"}, {"protected": "day", "age_on": "2024-01-31"}):
        with pytest.raises(InputError, match="dates="):
            study(people, **roles).tradeoff()


@pytest.mark.parametrize(
    "days",
    [
        [20240228, 20240301, 20240428],
        [20240228101500, 20240301000000, 20240428235959],
        [45350, 45352.5, 45410],
        ["2024-02-28 10:00 CET", "2024-03-01 00:30:00 CET", "2024-04-30 23:30:00 CEST"],
        ["28.02.2024 CET", "01.03.2024 CET", "28.04.2024 CEST"],
        ["2/28/2024 1:00 PM EST", "3/1/2024 12:30 AM (EST)", "4/30/2024 11:30 PM America/Lima"],
    ],
    ids=lambda days: str(days[0]),
)
def test_a_column_that_is_named_as_dates_is_read_as_dates(days):
    assert periods(log_of(*days)) == MONTHS
    assert periods(log_of("2024-02-28"), log_of(*days[1:])) == MONTHS


@pytest.mark.parametrize("names", [[2023, 2024], [202402, 202403], [20241, 20242], [32024, 42024]])
def test_other_numbers_stay_periods_of_their_own(names):
    result = Study(log_of(*names)).monitor(period="day", prediction="hired")
    assert result.periods["period"].tolist() == list(map(str, names))


@pytest.mark.parametrize("born", [[19600301, 20000301], [21976, 36586]])
def test_numbers_can_be_dates_of_birth_and_a_model_reads_them_as_it_did(born, tmp_path):
    people = applicants().assign(dob=born * 300, applied=[20240228, 20240301, 20240302] * 200)
    own = study(people, protected="dob", age_on="applied")
    by_year = {"protected": "dob", "age_on": "applied", "bands": {"dob": [23, 24, 25, 63, 64, 65]}}
    for row, age in enumerate([63, 24, 64, 23]):
        marked = study(people.assign(mark=1 * (people.index == row)), **by_year)
        groups = marked.audit(prediction="mark", favoured=1).scorecard.groups
        (band,) = groups["group"][groups["favourable_rate"] > 0]
        assert band.split()[:2] == ["aged", str(age)]
    own.tradeoff().at(c=0).save(path := tmp_path / "model.json")
    dated = people.assign(applied=pd.to_datetime(people["applied"].astype(str)))
    for rows in (people, people.astype({"applied": str})):
        assert load_model(path).scores(rows).equals(load_model(path).scores(dated))


def test_a_header_merged_down_two_rows_keeps_every_name():
    rows = [
        ["Staff"],
        ["sex", "First", None, "Second", None, "hired"],
        [None, "score", "rank", "score", "day", None],
        *[["F", 1, 2, 3, 4, "yes"]] * 3,
    ]
    table = book(rows, "A2:A3", "B2:C2", "D2:E2", "F2:F3")
    assert table.columns == ["sex", "First score", "rank", "Second score", "day", "hired"]
    assert table.frame.index.tolist() == [4, 5, 6]


def test_formulas_with_no_stored_value_are_named_as_the_cause():
    table = book([["score", "hired"], [1, "=A2>1"], [2, "=A3>1"]])
    (said,) = (each for each in table.notices if each.warning)
    assert "a formula with no stored value, in 2 cells, starting in row 2" in said.message


@pytest.mark.parametrize(
    "roles", [{}, {"favourable": "yes"}, {"label": "hired", "positive": "yes"}]
)
@pytest.mark.parametrize("favoured", [None, "yes"])
def test_an_empty_column_of_decisions_is_called_empty(roles, favoured):
    with pytest.raises(InputError, match=r"“decision” is empty.*formulas"):
        Study(applicants().assign(decision=None), **roles).audit(
            prediction="decision", favoured=favoured
        )


def test_one_blank_among_numbers_is_a_gap():
    np.testing.assert_array_equal(values("1", "", "3.5"), [1, np.nan, 3.5])


@pytest.mark.parametrize("cells", [["14/02/55"], ["14/02/55", "3 Mar 05"]])
def test_a_column_whose_every_year_has_two_digits(cells):
    table = table_of(x=cells)
    assert table.kinds["x"] is Kind.DATE
    assert table.frame["x"].dt.year.tolist() == [1955, 2005][: len(cells)]


def test_a_line_break_in_the_first_column_is_no_stray_quotation_mark():
    table = read_table(b'name,age,team\n"Main\nStreet",30,a\nside,40,b\nback,50,a\n', "t.csv")
    assert table.frame["age"].tolist() == [30, 40, 50]
