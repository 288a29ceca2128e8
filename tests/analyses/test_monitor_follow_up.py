"""Monitor's chart of many groups, and following its advice."""

import numpy as np
import pytest

from fairshift import Study
from fairshift.metrics.operating import OperatingPoint
from fairshift.people.roles import AuditedColumn, Roles
from fairshift_dashboard.uploads import LogFile, Upload
from fairshift_dashboard.views.monitor import page
from tests.analyses.readers import said, scenes
from tests.people import monthly_log
from tests.visits import shown, uploaded, widget


@pytest.mark.parametrize(("groups", "protected"), [(7, ["group", "sex"]), (9, ["group"])])
def test_no_two_groups_share_a_colour_and_the_lowest_is_drawn(groups, protected):
    log = monthly_log(3)
    rng = np.random.default_rng(0)
    sizes = np.ones(groups)
    sizes[[0, -2]] = 3  # among nine, these two are seven apart, as the palette is long
    sizes[-1] = 0.4
    log["group"] = rng.choice(list("ABCDEFGHI"[:groups]), len(log), p=sizes / sizes.sum())
    log["sex"] = rng.choice(["female", "male"], len(log))
    smallest = log["group"].max()
    log.loc[log["group"] == smallest, "score"] *= 0.6
    study = Study(log, label="repaid", positive="yes", protected=protected)
    chart = study.monitor(period="date", every="month", score="score", threshold=0.5).chart()
    (labels,) = (trace for trace in chart.still if "textfont" in trace)
    assert len(set(labels["textfont"]["color"])) == len(labels["text"]) == 6
    assert any(name.endswith(smallest) for name in labels["text"])


@pytest.mark.slow
def test_the_advice_leads_to_tradeoff_with_the_late_outcomes(monkeypatch):
    log = monthly_log(3, 500)
    log.loc[log["group"] == "B", "score"] *= 0.6
    visit = uploaded(log.drop(columns="repaid"))
    visit.take_roles(Roles(protected=("group",), audited=AuditedColumn("score", is_score=True)))
    visit.decide_column_at(OperatingPoint(0.5))
    late = log[["id", "repaid"]][:1200]
    visit.add_log_file(LogFile("labels", Upload("late.csv", late.to_csv(index=False).encode())))
    visit.watch(period="date", every="month", key="id", label="repaid", wanted="yes")
    routes = []
    monkeypatch.setattr(page, "switch_to", routes.append)

    app = shown(visit, "monitor")
    assert "The button “Open this log in Trade-off”" in said(app)
    assert not widget(app, "button", "Open this log in Trade-off").click().run().exception
    assert routes == ["tradeoff"]
    outcomes = visit.table.frame["repaid"].value_counts()
    assert outcomes.to_dict() == late["repaid"].value_counts().to_dict()
    assert scenes(shown(visit, "tradeoff"))
    assert visit.settings.roles.today.threshold == 0.5
    assert visit.set_aside.log_files
