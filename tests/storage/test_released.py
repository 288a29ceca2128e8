"""What was stored with, or written against, a release keeps working. Its files never change."""

import json
import pickle
from dataclasses import fields
from pathlib import Path
from typing import get_args

import numpy as np
import pandas as pd
import pytest
import typer
from pydantic import TypeAdapter

from fairshift import load_model
from fairshift.cohort.analysis_settings import AnalysisSettings
from fairshift.enums import Notion
from fairshift.metrics.comparison import Doubts, Reading
from fairshift.metrics.finding import Doubt
from fairshift.metrics.operating import Costs, OperatingPoint
from fairshift.metrics.standard import Standard
from fairshift.people.roles import Roles
from fairshift.questions.review.pins import PathStep, PinRecord
from fairshift.questions.review.report import review_report
from fairshift.questions.review.review import Section, SectionKind
from fairshift.questions.view_state import SearchView, ViewState
from fairshift.storage.envelope import checksum
from fairshift.storage.v4 import study as v4
from fairshift.storage.v4.text import StoredText
from fairshift.study_file import read_study
from fairshift.text import Audience
from fairshift_dashboard import saving
from fairshift_dashboard.launch import application
from fairshift_dashboard.visit import Visit
from tests.people import FLAGS, applicants
from tests.visits import report, stored

KEPT = Path(__file__).parent / "files"
INTERFACE = json.loads((KEPT / "interface-v1.json").read_text())
REFIT_NOTES = ("The model is a refit", "The final model learns")


def words_of(pieces):
    stored_text = TypeAdapter(StoredText)
    return stored_text.dump_python(stored_text.validate_python(pieces))


def holds(now, then):
    if isinstance(then, str) and isinstance(now, list):  # a sentence is now a list of pieces
        return words_of(now) == then
    if isinstance(then, dict):
        return all(holds(now[key], value) for key, value in then.items())
    if isinstance(then, list):
        return len(now) == len(then) and all(map(holds, now, then))
    return now == then


def stored_again(data):
    """A visit that opened it, what that now stores, and what it held, under today's names."""
    saving.reopen(visit := Visit(), data)
    now, then = (json.loads(x)["content"] for x in (saving.saved(visit, with_data=True), data))
    if "shows_law" in (view := then.get("view", {})):
        moved = {"within": view.pop("within"), "local_law_144": view.pop("shows_law")}
        view["seeking"].pop("must_meet_target")  # every search now puts the target first
        view["audit"] = {name: value for name, value in moved.items() if value}
    if view:  # its target and its search's goal became one standard
        target, goal = view.pop("target"), view.pop("goal")
        view.pop("monitors_target")  # Monitor now always follows the standard
        assert visit.review.standard.targets == (target, None)
        assert (visit.view.goal.metric, visit.view.standard.main.target) == (
            goal["metric"],
            goal["level"],
        )
        view["search"] = {"min_precision": goal["precision"], "min_recall": goal["recall"]}
    for pin in then["pins"]:
        for record in filter(None, (pin.get("record"), pin.get("today"))):
            doubt = record.pop("doubt", "")
            record["doubts"] = {"always": {"why": doubt} if doubt else None}
            if record.get("notes") and record["notes"][-1].startswith(REFIT_NOTES):
                record["notes"].pop()
                record["is_refit"] = True
    return visit, now, then


@pytest.mark.parametrize(
    ("kind", "version"), [("linear", 1), ("trees", 1), ("trees", 2), ("additive", 3)]
)
def test_kept_models_open_and_score_as_they_did(kind, version):
    rows = pd.read_csv(KEPT / f"rows-v{version}.csv")
    np.testing.assert_allclose(
        load_model(KEPT / f"{kind}-v{version}.json").scores(rows), rows[kind], atol=1e-12
    )


def test_a_version_1_study_opens_whole():
    visit, now, then = stored_again((KEPT / "study-v1.fairshift").read_bytes())
    chosen = then.pop("selection")
    for pin in then["pins"]:
        pin["record"] = pin.pop("signed")
        pin["record"]["index"] = pin["record"].pop("place")
    assert holds(now, then)
    assert visit.review.decision.chosen == "strict"
    kept = ("point", "quality", "fairness", "audits_column", "overlay")
    assert holds(now["view"], {key: chosen[key] for key in kept})
    assert visit.view.audit.within == tuple(filter(None, [chosen["within"]]))
    assert [each.group for each in visit.settings.roles.references] == list(
        filter(None, [chosen["reference"]])
    )
    assert visit.view.standard.main.target == chosen["goal"]["level"]
    stated = (
        {"places": chosen["places"]} if chosen["places"] else {"threshold": chosen["threshold"]}
    )
    assert holds(now["settings"]["operating_point"], stated)
    assert (visit.settings.operating_point.costs or Costs()) == Costs(**chosen["costs"])


def test_a_version_2_study_opens_whole():
    visit, now, then = stored_again((KEPT / "study-v2.fairshift").read_bytes())
    assert holds(now, then)
    points = [pin.record.settings.operating_point for pin in visit.review.pins]
    assert points == [OperatingPoint(rate="labels", costs=Costs(1, 5)), OperatingPoint(places=60)]


@pytest.mark.slow
def test_a_version_2_study_of_todays_process_opens_whole():
    visit, now, then = stored_again((KEPT / "today-v2.fairshift").read_bytes())
    assert holds(now, then)
    roles, decision = visit.settings.roles, visit.review.decision
    assert (roles.today.threshold, roles.weight, len(visit.log_files)) == (620, "weight", 1)
    assert str(decision.decided_on) == "2024-05-17"
    page = report(visit)
    assert all(
        words in page for words in ("predicted “a loan”", "2024-05-17", "Try another setting")
    )


@pytest.mark.slow
def test_a_version_3_study_opens_whole():
    visit, now, then = stored_again((KEPT / "study-v3.fairshift").read_bytes())
    assert holds(now, then)
    page = report(visit)
    assert all(
        words in page
        for words in ("Side by side", "The chosen setting, “found”", "<span>plain</span>")
    )


@pytest.mark.slow
def test_a_version_3_study_of_the_additive_model_opens_whole():
    visit, now, then = stored_again((KEPT / "additive-v3.fairshift").read_bytes())
    assert holds(now, then)
    page = report(visit)
    assert all(
        words in page for words in ("Contributions to the score", "Turned round", "grades=free")
    )


def test_a_version_2_adjusted_model_decides_as_it_did():
    model, rows = load_model(KEPT / "adjusted-v2.json"), pd.read_csv(KEPT / "adjusted-rows-v2.csv")
    np.testing.assert_allclose(model.scores(rows), rows["chance"], atol=1e-12)
    assert (
        model.reasons(rows, 1).iloc[:, 0].fillna("").tolist() == rows["reason"].fillna("").tolist()
    )


def test_a_version_2_link_opens_at_its_settings():
    saving.follow_link(visit := Visit(), json.loads((KEPT / "link-v2.json").read_text()))
    settings = visit.settings
    assert (visit.source.key, settings.model, visit.view.standard.min_impact_ratio) == (
        "compas",
        "adjusted",
        0.9,
    )
    assert settings.operating_point == OperatingPoint(rate=0.6, costs=Costs(1, 4))


def test_a_version_1_link_opens_at_its_settings():
    saving.follow_link(visit := Visit(), json.loads((KEPT / "link-v1.json").read_text()))
    settings, view = visit.settings, visit.view
    assert (visit.source.key, settings.notion, settings.seed, settings.close_gap) == (
        "compas",
        "odds",
        3,
        True,
    )
    assert settings.operating_point == OperatingPoint(0.3, costs=Costs(1, 4))
    assert (view.point, view.audit.within, view.standard.main.target) == (7, ("sex",), 0.9)
    assert view.column_point("decile_score").threshold == 5


@pytest.mark.parametrize(
    "name", ["FairLinearClassifier", "SelectionAdaptation", "FeatureAugmentation"]
)
def test_a_released_pickle_predicts_as_it_did(name):
    model = pickle.loads((KEPT / f"{name}-v1.pickle").read_bytes())
    rows = pd.read_csv(KEPT / "estimator-rows-v1.csv")
    X = rows.iloc[:, :3] if hasattr(model, "feature_names_in_") else rows.iloc[:, :3].to_numpy()
    np.testing.assert_allclose(model.predict_proba(X)[:, 1], rows[name], atol=1e-12)
    assert model.n_features_in_ == 3


@pytest.mark.parametrize("command", INTERFACE["flags"])
def test_every_released_flag_is_still_taken(command):
    parameters = typer.main.get_command(application).commands[command].params
    assert set(INTERFACE["flags"][command].split()) <= {o for each in parameters for o in each.opts}


@pytest.mark.parametrize("command", INTERFACE["keys"])
def test_every_released_json_key_is_still_given(command, run, saved):
    def keys(value, above=""):
        if isinstance(value, dict):
            return {
                k
                for key, inner in value.items()
                for k in {above + key} | keys(inner, f"{above}{key}.")
            }
        return (
            {k for inner in value for k in keys(inner, above)} if isinstance(value, list) else set()
        )

    name, *flags = command.split()
    path = saved(applicants().assign(score=range(600), note="?"))
    assert set(INTERFACE["keys"][command].split()) <= keys(
        run(name, path, *FLAGS, *flags, "--json").json
    )


@pytest.mark.parametrize(
    ("kind", "schema"),
    [
        (AnalysisSettings, v4.Settings),
        (ViewState, v4.View),
        (SearchView, v4.Search),
        (Standard, v4.Standard),
        (PinRecord, v4.PinRecord),
        (PathStep, v4.PathStep),
        (Section, v4.Section),
        (Doubt, v4.Doubt),
        (Doubts, v4.Doubts),
        (Reading, v4.Reading),
        (Roles, v4.Roles),
    ],
)
def test_no_setting_is_left_out_of_the_format(kind, schema):
    assert {each.name for each in fields(kind)} == {
        name for name, field in schema.model_fields.items() if not field.exclude
    }


def test_every_kind_of_section_can_be_stored():
    assert set(get_args(v4.Section.model_fields["kind"].annotation)) == set(SectionKind)


def test_an_old_search_follows_its_pin():
    review = read_study((KEPT / "study-v3.fairshift").read_bytes()).review
    assert [(each.kind, each.pin) for each in review.renamed("found", "kept").sections] == [
        (SectionKind.CHALLENGERS, None),
        (SectionKind.SEARCH, "kept"),
    ]
    assert [each.kind for each in review.without("found").sections] == [SectionKind.CHALLENGERS]


@pytest.mark.slow
def test_an_old_studys_report_withholds_its_small_group_except_in_the_laws_table():
    body = json.loads((KEPT / "study-v1.fairshift").read_bytes())
    del body["checksum"]
    content, small = body["content"], "male × 50 and over"  # it has four people
    spelt = "male × age: 50 and over"
    section = {"sha256": content["pins"][0]["signed"]["files"]["table"]["sha256"]}
    content["pins"][0]["signed"]["cautions"].append(f"Look at “{small}”.")
    content["findings"] = [
        section
        | {
            "title": "Like for like, for “score”",
            "sentences": [f"Of “{spelt}”, 77.7% pass.", "Of “female”, 11.1% pass."],
            "table": [["Stage", "Rates"], ["one", f"female 1%, {spelt} 88.8%"], ["two", "22.2%"]],
        },
        section | {"title": "Local Law 144's table", "sentences": [f"“{spelt}” is excluded."]},
    ]
    review = read_study(json.dumps(body | {"checksum": checksum(body)}).encode()).review
    page = review_report(review).html(Audience()).decode().split("<script>")[0]
    assert [rate in page for rate in ("77.7%", "88.8%", "11.1% pass", "22.2%")] == [0, 0, 1, 1]
    assert "Look at <q>…</q>" in page
    assert f"<q>{spelt}</q> is excluded" in page


@pytest.mark.slow
def test_a_version_3_study_keeps_chances_costs_by_row_an_amount_and_names():
    visit, now, then = stored_again((KEPT / "chances-v3.fairshift").read_bytes())
    assert holds(now, then)
    assert (visit.view.audit.amount, visit.view.audit.max_gap) == (("score",), 0.03)
    page = report(visit)
    assert all(words in page for words in ("Two estimates", "Cost for each 1,000", "“pay a year”"))


@pytest.mark.slow
def test_a_version_4_study_keeps_both_standards_and_each_pins_search():
    data = (KEPT / "study-v4.fairshift").read_bytes()
    saving.reopen(visit := Visit(), data)
    assert holds(stored(visit), json.loads(data)["content"])
    today, found = (pin.record for pin in visit.review.pins)
    assert visit.review.standard == Standard(Notion.ODDS, 0.7, 0.15)
    assert stored(visit)["view"]["standard"]["notion"] == "opportunity"
    assert found.found_for == Standard(Notion.OPPORTUNITY, max_gap=0.2)
    assert today.doubts.readings
    assert "The search was for equal opportunity within 20 pp" in report(visit)


def test_a_version_4_link_opens_at_its_standard():
    saving.follow_link(visit := Visit(), json.loads((KEPT / "link-v4.json").read_text()))
    assert visit.view.standard == Standard(Notion.PRECISION, 0.7, 0.08)


def test_a_version_4_model_still_reads_its_merged_values_as_one():
    model, rows = load_model(KEPT / "merged-v4.json"), pd.read_csv(KEPT / "rows-v4.csv")
    np.testing.assert_allclose(model.scores(rows), rows["score"], rtol=1e-9)
    one, other = (model.scores(rows.assign(household=value)) for value in ("k1", "k2"))
    assert one.equals(other)
