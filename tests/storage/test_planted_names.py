"""No name reaches a report, however it is quoted, and wherever in the table it stands."""

import html
import re

import numpy as np
import pandas as pd
import pytest
from plotly.offline import get_plotlyjs

from fairshift import Study
from fairshift_dashboard import saving
from fairshift_dashboard.visit import Visit
from tests import visits
from tests.people import lending

MARKS = ["{}", "“{}”", '"{}"', "«{}»", "„{}“", "'{}'", "「{}」", "” {} “", "{}. Or: x, y 5%"]
SURNAME = re.compile("qzx", re.IGNORECASE)  # which every planted name holds
ROWS = 900
ROLES = {"label": "repaid", "positive": "yes", "favourable": "yes", "protected": ["group", "town"]}
QUESTIONS = {
    "scores": lambda study: study.audit(score="score", threshold=600, within="trade"),
    "decisions": lambda study: study.audit(prediction="decision", favoured="yes", notion="odds"),
    "challengers": lambda study: study.audit(score=["score", "income"], rate=0.5),
    "stages": lambda study: study.audit(score=["score", "income"], threshold=[580, 0], stages=True),
    "amount": lambda study: study.audit(amount="pay", within="trade", by="trade"),
    "search": lambda study: study.tradeoff(min_impact_ratio=0.8),
    "alternatives": lambda study: study.tradeoff(
        today="score", today_threshold=600, alternatives=True
    ),
    "shift": lambda study: study.shift(new_where={"month": "2024-03"}),
    "monitor": lambda study: study.monitor(period="month", prediction="decision", favoured="yes"),
}


def with_names(seed):
    """Each name is quoted in its own way, and stands in one to four rows of one column."""
    rng = np.random.default_rng(seed)
    people = lending(ROWS, seed)
    people = people.assign(
        town=rng.choice(["north", "south"], ROWS),
        trade=rng.choice(["clerk", "smith", "baker"], ROWS),
        month=rng.choice(["2024-01", "2024-02", "2024-03"], ROWS),
        decision=np.where(people["score"] >= 600, "yes", "no"),
        pay=(30_000 * np.exp(people["income"] / 5)).round(),
    ).astype(object)
    free_rows = iter(rng.permutation(ROWS))
    marks = iter(rng.permutation(MARKS * 2))
    cells = {"debt": 1, "pay": 1, "score": 1, "decision": 2, "repaid": 2}
    columns = [*cells.items(), *((c, rng.integers(1, 5)) for c in ["group", "town", "trade"] * 2)]
    for number, (column, times) in enumerate(columns):
        name = next(marks).format(f"Ann Qzx{'abcdefghijk'[number]}")
        rows = [next(free_rows) for _ in range(times)]
        people.loc[rows, column] = name
        if column not in cells:  # so that a finding would have something to say of them
            people.loc[rows, ["score", "decision", "pay"]] = [400, "no", 9000]
    return people


def names_in(report):
    page = html.unescape(report.replace(get_plotlyjs(), ""))
    return [page[max(at.start() - 80, 0) : at.end() + 20] for at in SURNAME.finditer(page)]


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("question", QUESTIONS)
def test_no_planted_name_reaches_a_results_report(question, seed, saved):
    study = Study(saved(with_names(seed)), **ROLES, intersect=seed == 2)
    result = QUESTIONS[question](study)
    assert SURNAME.search(str(result.to_dict())), "the table's owner is told of them"
    assert names_in(visits.report(result)) == []


@pytest.mark.slow
@pytest.mark.parametrize("seed", [3, 4])
def test_no_planted_name_reaches_a_reviews_report_before_or_after_it_is_saved(seed):
    visit = visits.uploaded(with_names(seed), score="score")
    visit.assign(label="repaid", positive=("yes",), protected=("group", "town"))
    visits.pin(visit, "strict", 0)
    visits.pin(visit, "as it is", page="audit")
    saving.reopen(again := Visit(), saving.saved(visit, with_data=False))
    for report in map(visits.report, (visit, again)):
        assert "“…” in row" in report, "the warnings that quoted a name are there"
        assert names_in(report) == []
    for summary in map(visits.summary, (visit, again)):
        assert "<b>Caution:</b>" in summary
        assert names_in(summary) == []


def test_the_search_for_names_finds_one_that_may_be_shown():
    people = pd.DataFrame({"group": ["«Ann Qzx»", "b"] * 50, "hired": ["yes"] * 50 + ["no"] * 50})
    assert names_in(visits.report(Study(people, protected="group").audit(prediction="hired")))
