import io
import json
import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import plotly.graph_objects as go
import pytest
from sklearn.compose import make_column_transformer
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.svm import LinearSVC

from fairshift import Study, scorecard
from fairshift.metrics.operating import OperatingPoint
from fairshift.reading.table import table_from_frame
from fairshift_dashboard.uploads import Upload
from tests.people import FLAGS, applicants, lopsided, old_and_new, scored, study
from tests.visits import as_written, shown, text, uploaded, widget


def without_wording(record):
    return record | {"notices": [each["code"] for each in record["notices"]]}


def frame_on_page(app):
    """The tiles that the page's scene holds for the present setting."""
    data = json.loads(app.get("bidi_component")[0].proto.json)
    scene = json.loads(data["scene"])
    values, value = scene["sliders"][0]["values"], data["sliders"][0]["value"]
    tiles = scene["frames"][values.index(value) if values else value]["tiles"]
    return {tile["label"]: tile["value"] for tile in tiles}


@pytest.mark.slow
@pytest.mark.parametrize("n", [1500, 6000])
def test_the_search_agrees_between_python_the_command_and_the_page(n, run, saved):
    path = saved(people := lopsided(n, 0.2))
    record = run("tradeoff", path, *FLAGS, "--rate", 0.3, "--min-impact-ratio", 0.8, "--json").json
    result = study(people).tradeoff(rate=0.3, min_impact_ratio=0.8)
    assert without_wording(result.to_dict()) == without_wording(record)
    assert (
        study(path).tradeoff(rate=0.3).find(min_impact_ratio=0.8).to_dict()["scorecard"]
        == record["chosen"]["scorecard"]
    )
    visit = uploaded(people)
    visit.operate_at(OperatingPoint(rate=0.3))
    app = shown(visit)
    tiles, card = (
        frame_on_page(widget(app, "button", "Search").click().run()),
        result.chosen.scorecard,
    )
    assert tiles["Accuracy"] == f"{card.accuracy:.1%}"
    assert f"Impact ratio, “female” to “male”: {card.impact_ratio:.2f} (" in text(app)


def test_an_audit_agrees_between_python_the_command_and_the_page(run, saved):
    record = run(
        "audit",
        saved(scored()),
        *FLAGS,
        "--score",
        "score",
        "--rate",
        0.4,
        "--within",
        "team",
        "--json",
    ).json
    result = study(scored()).audit(score="score", rate=0.4, within="team")
    assert without_wording(result.to_dict()) == without_wording(record)
    visit = uploaded(scored(), score="score")
    visit.decide_column_at(OperatingPoint(rate=0.4))
    assert (
        frame_on_page(shown(visit, "audit", **{"audit part": "Is it any good?"}))[
            "Recall, of “hired = yes”"
        ]
        == f"{result.scorecard.recall:.1%}"
    )


@pytest.mark.slow
def test_a_shift_agrees_between_python_the_command_and_the_page(run, saved):
    old, new = old_and_new()
    record = run("shift", saved(old), saved(new, "new.csv"), *FLAGS, "--rate", 0.4, "--json").json
    result = study(old).shift(new, rate=0.4)
    assert without_wording(result.to_dict()) == without_wording(record)
    visit = uploaded(old)
    visit.open_new(Upload("new.csv", new.to_csv(index=False).encode()))
    visit.operate_at(OperatingPoint(rate=0.4))
    page = text(shown(visit, "shift", **{"shift part": "What helps?"}))
    assert all(f"<td>{accuracy:.1%}</td>" in page for accuracy in result.methods["accuracy"])


def test_predictions_agree_between_python_and_the_command(run, saved, tmp_path):
    chosen, later = study().tradeoff(rate=0.4).at(c=0.03), applicants(50, 1)
    chosen.save(tmp_path / "model.json")
    written = pd.read_csv(io.StringIO(run("predict", tmp_path / "model.json", saved(later)).out))
    np.testing.assert_allclose(written["fairshift_score"], chosen.scores(later))
    assert chosen.c == 0.03


@pytest.mark.slow
def test_every_result_prints_plots_reports_and_pickles(tmp_path):
    people = study(scored().replace({"female": "<i>f</i>"}))
    frontier = people.tradeoff()
    for result in (
        frontier,
        frontier.at(point=3),
        people.audit(score="score", threshold=900),
        people.shift(new_where={"team": "sales"}),
    ):
        assert 40 < len(repr(result)) < 400
        assert "<table" in as_written(result._repr_html_())
        assert "<i>" not in as_written(result._repr_html_())
        assert isinstance(result.plot(), go.Figure)
        result.report(tmp_path / "report.html")
        assert "What this analysis cannot show" in as_written(
            (tmp_path / "report.html").read_text("utf-8")
        )
        assert pickle.loads(pickle.dumps(result)).to_dict() == result.to_dict()
    assert pickle.loads(pickle.dumps(frontier)).find(min_impact_ratio=0.7).meets_target


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:.*does not know")
def test_a_data_frame_keeps_its_index_categoricals_and_numbers():
    people = applicants().set_axis([f"p{n}" for n in range(600)])
    people = people.assign(
        hired=(people["hired"] == "yes").astype(int),
        grade=pd.Categorical(np.arange(600) % 3),
        ratio=pd.Series([1.125, 2.125] * 300, people.index, object),
        remark="0,5",
    )
    own = Study(people, label="hired", positive=1, protected=["sex"], where={"grade": [0, 1]})
    table = table_from_frame(people)
    assert (table.kinds["grade"], table.frame["ratio"].max()) == ("category", 2.125)
    assert own.audit(score="ratio", threshold=2).scorecard.favourable_rate == 0.5
    decided = own.tradeoff().at(point=0).predict(people.tail(3))
    assert (decided.index.tolist(), decided.dtype.kind) == (["p597", "p598", "p599"], "i")
    weights = own.shift(new_where={"team": "sales"}).weights
    assert weights.index.tolist() == people.query("team != 'sales' and grade != 2").index.tolist()


@pytest.mark.slow
def test_a_pipeline_with_a_forest_is_tilted_predicts_and_reports(tmp_path):
    people = lopsided(5000, 0.89).assign(team=lambda rows: np.where(rows["area"] > 1, "a", "b"))
    encode = make_column_transformer((OneHotEncoder(), ["team"]), remainder="passthrough")
    forest = make_pipeline(encode, RandomForestClassifier(25, min_samples_leaf=5))
    result = study(people).tradeoff(model=forest, rate="labels")
    gaps, chosen = result.points["parity_gap"], result.find(min_impact_ratio=0.93)
    assert gaps.iloc[0] < 0.04 < 0.07 < gaps.iloc[-1]
    assert (result.points["favourable_rate"] - 0.89).abs().max() < 0.03
    later = lopsided(2000, 0.89, seed=1).assign(team="a").drop(columns=["sex", "hired"])
    assert (chosen.predict(later) == "yes").mean() == pytest.approx(0.89, abs=0.04)
    chosen.report(tmp_path / "report.html")
    assert "RandomForestClassifier" in as_written((tmp_path / "report.html").read_text("utf-8"))
    with pytest.raises(ValueError, match="no JSON form"):
        chosen.save(tmp_path / "model.json")
    assert not hasattr(forest[-1], "estimators_")


@pytest.mark.parametrize("sides", [(False, True), ("0", "1"), (0.0, 1.0)])
def test_decisions_have_the_labels_own_type(sides):
    people = applicants()
    people["hired"] = people["hired"].map(dict(zip(("no", "yes"), sides, strict=True)))
    result = Study(people, label="hired", positive=sides[1], protected="sex").tradeoff()
    decided = result.at(c=1).predict(people)
    assert decided.dtype == people["hired"].dtype
    assert (decided == people["hired"]).mean() > 0.65


@pytest.mark.slow
def test_a_forest_that_memorises_its_rows_still_holds_the_rate():
    result = study(lopsided(8000, 0.89)).tradeoff(model=RandomForestClassifier(40), rate=0.8)
    decided = result.at(point=25).predict(lopsided(30_000, 0.89, seed=99))
    assert (decided == "yes").mean() == pytest.approx(0.8, abs=0.02)


def test_a_bare_classifier_gets_the_columns_encoded():
    own, ours = (
        study().tradeoff(model=m).points["tp"].iloc[-1]
        for m in (LogisticRegression(tol=1e-8), "logistic")
    )
    assert own == ours


@pytest.mark.parametrize(
    ("keywords", "cause"),
    [
        ({"model": "forest"}, "“logistic”, “trees”.*model="),
        ({"model": LinearSVC()}, "gives no probabilities"),
        ({"model": make_pipeline(LogisticRegression())}, "must encode them itself"),
        ({"notion": "equal"}, "notion="),
        ({"rate": 80}, "between 0 and 1"),
        ({"rate": "label"}, "“labels”"),
        ({"rate": 0.5, "threshold": 0.5}, "threshold=, rate="),
        ({"places": 1.5}, "whole number"),
        ({"cost_fp": -1}, "0 or more"),
        ({"close_gap": "no"}, "True or False"),
        ({"new_where": "team=sales"}, "dictionary"),
        ({"min_recall": 0.5}, "min_impact_ratio="),
        ({"new": [1, 2]}, "data frame"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_options_are_checked_at_the_door(keywords, cause):
    with pytest.raises(ValueError, match=cause) as refusal:
        study().tradeoff(**keywords)
    assert "--" not in str(refusal.value)


def test_one_refusal_names_an_argument_a_flag_or_a_control(run, saved):
    with pytest.raises(ValueError, match=r"\(protected=\)"):
        study(protected=[]).tradeoff()
    assert "(--protected)" in run("tradeoff", saved(), *FLAGS[:4]).err
    visit = uploaded(applicants())
    visit.assign(protected=())
    visit.select(audits_column=False)
    assert "(“Protected attributes” on the Data page)" in text(shown(visit, "audit"))


def test_a_scorecard_prints_its_groups():
    printed = repr(scorecard([1, 0, 1], [1, 0, 0], sensitive_features=["north", "north", "south"]))
    assert all(word in printed for word in ("north", "south", "accuracy 0.667", "undefined"))


def test_help_loads_no_numerical_library():
    script = (
        "import sys, fairshift_dashboard.launch; print({'numpy', 'streamlit'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "set()\n"
