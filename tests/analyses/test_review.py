"""A review agrees with the pages that it was made from, and its commands repeat it."""

import html
import re
import shlex
from functools import cache

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as some

from fairshift.enums import ModelKind, Notion
from fairshift.metrics.operating import OperatingPoint
from fairshift.people.roles import AuditedColumn, Today
from fairshift_dashboard import saving
from fairshift_dashboard.visit import Visit
from tests.analyses.readers import told
from tests.analyses.test_several_columns import HIRING, STAGES, funnel, rivals
from tests.people import applicants, lending, scored, study
from tests.visits import as_written, boards, pin, report, shown, stored, text, uploaded, widget

LENDER = ["--label", "repaid", "--positive", "yes", "--protected", "group"]
TODAY = ["--today", "score", "--rate", 0.6]


def plain(page):
    return html.unescape(
        re.sub(r"\s+", " ", re.sub("<.*?>", " ", page.split("</style>")[-1].split("<script")[0]))
    )


def first_page(source):
    return plain(report(source).split('class="page"')[0])


def choose(visit, name):
    widget(shown(visit, "review"), "selectbox", "Chosen setting").set_value(name).run()


def with_today(visit):
    visit.assign(today=Today("score", is_score=True, threshold=900))
    return visit


@cache
def visitor():
    return uploaded(scored(1500), score="score")


def pinned(*names):
    visit = visitor().copy()
    for name in names:
        model, point = {"column": (None, None), "plain": ("logistic", -1)}.get(name, (name, 0))
        if model:
            visit.adjust(model=ModelKind(model))
        pin(visit, name, point, "tradeoff" if model else "audit")
    return visit


def figures_by_pin(visit):
    """As they are stored, and as the board shows them. Its pairs are those of all the pins."""
    found, shown_boards = {}, boards(visit)
    for record in (each["record"] for each in stored(visit)["pins"]):
        name = record["name"]
        (board,) = (each for each in shown_boards if name in each["Everyone", "Selection rate"])
        found[name] = (
            record["groups"],
            record["path"],
            {row: cells[name] for row, cells in board.items() if "ratio" not in row[1]},
        )
    return found


@cache
def alone(name):
    return figures_by_pin(pinned(name))[name]


@pytest.mark.slow
@settings(max_examples=5)
@given(some.permutations(["plain", "logistic", "trees", "column"]))
def test_no_order_of_pinning_changes_a_pins_figures(names):
    assert figures_by_pin(pinned(*names)) == {name: alone(name) for name in names}


@pytest.mark.slow
def test_a_pin_costs_in_the_report_what_it_cost_on_the_page():
    visit = pinned("plain", "trees")
    choose(visit, "trees")
    given = study(scored(1500), ignore="score")
    point = visit.settings.operating_point
    setting = given.tradeoff(model="trees", threshold=point.threshold, rate=point.rate).at(point=0)
    cost = re.search(r"Cost: [\d.]+ percentage points of accuracy", told(setting))[0]
    assert cost in first_page(visit)


@pytest.mark.slow
def test_only_what_the_board_chose_is_called_chosen():
    visit = uploaded(applicants(1500))
    widget(shown(visit), "button", "Search").click().run()
    pin(visit, "found")
    assert not re.search(r"\bchosen\b", plain(report(visit)), re.I)
    pin(visit, "other", -1)
    choose(visit, "other")
    page = plain(report(visit))
    assert "The search that found “found”" in page
    assert set(re.findall(r"\bchosen(?: setting)?\W+(\w+)", page, re.I)) == {"other"}


@pytest.mark.slow
def test_pins_with_and_without_todays_process_share_a_board():
    pin(visit := uploaded(scored(1500)), "without", 0)
    pin(with_today(visit), "with", 0)
    (board,) = boards(visit)
    assert {"without", "with"} < set(board["Overall", "Accuracy"])


@pytest.mark.slow
@pytest.mark.parametrize(
    ("change", "said"),
    [
        (lambda visit: visit.adjust(seed=7), "another seed"),
        (lambda visit: visit.assign(protected=("team",)), "compare other groups"),
    ],
)
def test_pins_that_stand_apart_say_what_differs(change, said):
    pin(visit := uploaded(applicants(30_000)), "first", 0)
    change(visit)
    pin(visit, "second", 0)
    assert said in text(shown(visit, "review"))


@pytest.mark.slow
def test_page_one_has_both_groups_and_the_gap_that_the_pin_was_made_for():
    (visit := uploaded(applicants(1500))).adjust(notion=Notion.OPPORTUNITY)
    visit.operate_at(OperatingPoint(rate=0.5))
    _, women, men = (np.reshape(g["cells"], (3, 2, 2)) for g in pin(visit, "one", 0)["groups"])
    more, fewer = (abs(each[:, 1, 0].sum() - each[:, 0, 1].sum()) for each in (women, men))
    page = first_page(visit)
    assert re.search(rf"“female” \+{more}, “male” −{fewer}", page)
    assert "Gap in true-positive rate, “female” below “male”" in page


@pytest.mark.slow
def test_todays_process_can_be_chosen_and_stands_once():
    pin(visit := with_today(uploaded(scored(1500))), "new", 0)
    before = boards(visit)
    (today,) = (name for name in visit.review.choices if name != "new")
    choose(visit, today)
    saving.reopen(reopened := Visit(), saving.saved(visit, with_data=True))
    assert boards(reopened) == before
    assert "chosen setting, “Current process" in first_page(reopened)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("table", "arguments"),
    [
        (rivals, ["audit", *LENDER, "--score", "score", "--rate", 0.4, "--cost-fp", 3]),
        (rivals, ["audit", *LENDER, "--score", "score", "--score", "plain", "--rate", 0.4]),
        (
            funnel,
            ["audit", "--stages", *(f"--prediction={each}" for each in STAGES)]
            + [f"--{name}={value}" for name, value in HIRING.items()],
        ),
        (lending, ["tradeoff", *LENDER, "--model", "trees", "--point", 3, "--seed", 4]),
        (lending, ["tradeoff", *LENDER, "--min-impact-ratio", 0.9, "--min-recall", 0.5]),
        (lending, ["tradeoff", *LENDER, "--notion", "odds", "--max-gap", 0.1]),
        (lending, ["tradeoff", *LENDER, *TODAY, "--alternatives", "--tolerance", 0.02]),
    ],
)
def test_each_command_in_a_report_gives_its_figures(table, arguments, run, saved, monkeypatch):
    monkeypatch.chdir((path := saved(table(2500))).parent)
    first = run(arguments[0], path.name, *arguments[1:], "--report", "first.html", "--json").json
    page = (path.parent / "first.html").read_text("utf-8")
    commands = [shlex.split(plain(each)) for each in re.findall("<pre>(.*?)</pre>", page)]
    is_search = bool({"--min-impact-ratio", "--max-gap", "--alternatives"} & set(arguments))
    assert len(commands) == 1 + is_search

    def figures(record):
        if "chosen" in record:
            return record["chosen"]["scorecard"]
        return [(each["scorecard"], each["threshold"]) for each in record["processes"]]

    for command in commands:
        assert figures(run(*command[1:], "--json").json) == figures(first)
    run(*commands[0][1:], "--report", "again.html")
    cells = re.compile("<td.*?</td>", re.S)
    assert cells.findall((path.parent / "again.html").read_text("utf-8")) == cells.findall(page)


@pytest.mark.slow
def test_a_searchs_report_lists_all_that_it_tried(run, saved, tmp_path):
    path, written = saved(lending(2500)), tmp_path / "report.html"
    run(
        "tradeoff",
        path,
        *LENDER,
        *TODAY,
        "--use",
        "postcode",
        "--alternatives",
        "--report",
        written,
    )
    section = (
        as_written(written.read_text("utf-8")).split("The search that found")[1].split("<h2")[0]
    )
    (tried,) = re.findall(r"Tried: (\d+) settings", plain(section))
    assert len(re.findall("<tr>", section.split("<tbody>")[1])) == int(tried) + 1  # and today's
    assert all(f"“{column}”" in plain(section) for column in ("income", "debt", "postcode"))
    assert "--alternatives" in section


@pytest.mark.slow
def test_a_pinned_stage_cannot_clear_its_funnel():
    visit = uploaded(funnel())
    visit.assign(label=None, positive=(), protected=("sex",), ignore=())
    first, *later = (AuditedColumn(each, False, favoured=("yes",)) for each in STAGES)
    visit.assign(audited=first)
    visit.select(audits_column=True, compared=tuple(later))
    visit.audit_option("stages")(True)
    visit.examined = "offered"
    pin(visit, "last", page="audit")
    page = text(shown(visit, "review"))
    assert "Why: it is part of a funnel that does not meet the target" in page
    assert "The gap opens at “interviewed”" in page
    visit.examined = "interviewed"
    pin(visit, "middle", page="audit")
    assert [list(each["Everyone", "Selection rate"]) for each in boards(visit)] == [
        ["middle"],
        ["last"],
    ]
    assert "other stages of a funnel" in text(shown(visit, "review"))
