import io
import json
import os
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import streamlit as st

from fairshift import limits, load_model, scorecard
from fairshift.enums import OWN_MODELS, Direction, Method, Notion
from fairshift.metrics.operating import Costs, OperatingPoint
from fairshift.notices import InputError
from fairshift.people.roles import Bands, Merge, Where
from fairshift.questions.review.review import Review, Section, SectionKind
from fairshift.render.blocks import Heading, Say, Sheet
from fairshift.storage.envelope import checksum, restored
from fairshift.storage.model_file import read_model
from fairshift.storage.v4 import study as v4
from fairshift.storage.writing import write_whole
from fairshift.text import Cell, Column, Example, Group, Interval, Name, Option, Text, joined
from fairshift.text.disclosure import FINDING_WITHHELD
from fairshift_dashboard import saving
from fairshift_dashboard.visit import Visit
from fairshift_datasets.examples import COMPAS
from tests.people import FLAGS, applicants, scored, study
from tests.visits import (
    as_written,
    boards,
    pin,
    repeating_command,
    report,
    shown,
    stored,
    text,
    uploaded,
    widget,
)

KEPT = Path(__file__).parent / "files"
CELLS = ["tp", "fp", "fn", "tn"]
DATA = scored(400).to_csv(index=False).encode()


@pytest.fixture(scope="module")
def reviewed():
    visit = uploaded(DATA, score="score")
    visit.direct({"years": Direction.FREE}, None)
    pin(visit, "strict", 0)
    visit.decide_column_at(OperatingPoint(900))
    pin(visit, "today", page="audit")
    app = widget(shown(visit, "review"), "selectbox", "Chosen setting").set_value("strict").run()
    widget(app, "text_area", "Reason").set_value("Fairer")
    widget(app, "text_area", "Intended use").set_value("Triage")
    widget(app, "text_input", "Decided by").set_value("The board").run()
    return visit


@pytest.fixture
def visit(reviewed):
    return reviewed.copy()


def confusion(group):
    """A pin's cells go by label, by decision, and by the baseline's decision."""
    (tn, fp), (fn, tp) = np.reshape(group["cells"], (-1, 2, 2)).sum(axis=2)[:2].tolist()
    return [tp, fp, fn, tn]


def resealed(data, edit):
    body = json.loads(data)
    del body["checksum"]
    edit(body)
    return json.dumps(body | {"checksum": checksum(body)}).encode()


@pytest.mark.parametrize("method", [None, *Method])
@pytest.mark.parametrize("model", OWN_MODELS)
@pytest.mark.filterwarnings("ignore:.*does not know")
def test_an_exported_model_decides_as_the_one_in_memory(model, method, run, saved, tmp_path):
    later = applicants(200, 2)
    later.loc[:9, "years"], later.loc[10:19, "team"], later.loc[20:29, "team"] = (
        np.nan,
        None,
        "moon",
    )
    asked = (
        {"new": applicants(400, 1), "method": method, "rate": 0.4}
        if method
        else {"threshold": 0.45}
    )
    setting = (
        study(applicants(500), test=later).tradeoff(model=model, notion="odds", **asked).at(point=5)
    )
    setting.save(path := tmp_path / "model.json")
    expected = setting.predict(later).tolist()
    counted = scorecard(later["hired"], expected, sensitive_features=later["sex"], positive="yes")
    assert (
        counted.groups[CELLS].to_numpy().tolist()
        == setting.scorecard.groups[CELLS].to_numpy().tolist()
    )
    rows = later.drop(columns=["sex", "hired"]).iloc[:, ::-1].set_axis(np.arange(200) + 40_000)
    assert load_model(path).predict(rows).tolist() == expected
    ran = run("predict", path, saved(rows))
    written = pd.read_csv(io.StringIO(ran.out))
    assert list(written) == [*rows, "fairshift_score", "fairshift_decision"]
    assert written["fairshift_decision"].tolist() == expected
    assert "“moon”" in ran.err


def test_a_missing_feature_column_is_named(run, saved, tmp_path):
    run("tradeoff", saved(), *FLAGS, "--c", 0, "--save-model", tmp_path / "m.json")
    ran = run("predict", tmp_path / "m.json", saved(applicants().drop(columns="years")))
    assert (ran.status, "the table lacks: “years”" in ran.err) == (2, True)


@pytest.mark.slow
def test_pins_share_rows_and_count_people_in_per_cent(visit):
    pin(visit, "as it is", -1)
    (board,) = boards(visit)
    people = scored(400)
    wronged = ((people["score"] < 900) & (people["hired"] == "yes")).groupby(people["sex"]).mean()
    for sex, share in wronged.items():
        assert board[sex, "Refused, but “hired = yes”"]["today"][0] == f"{share:.1%}"
    favoured = board["female", "Selection rate"]
    assert [favoured[name][1][0] for name in ("strict", "as it is")] == ["+", "≈"]
    visit.assign(ignore=("years",))
    pin(visit, "without years", -1)
    visit.assign(protected=("team",))
    pin(visit, "by team", 0)
    assert [list(each["Everyone", "Selection rate"])[1:] for each in boards(visit)] == [
        ["strict", "as it is", "today", "No constraint (selecting 55.8%)", "without years"],
        ["by team"],
    ]


def test_without_its_data_a_study_asks_for_the_file_and_checks_it(visit):
    data = saving.saved(visit, with_data=False)
    assert len(data) < len(saving.saved(visit, with_data=True)) - len(DATA)
    saving.reopen(opened := Visit(), data)
    assert stored(opened)["pins"] == json.loads(data)["content"]["pins"]
    with pytest.raises(InputError, match="not the file"):
        saving.supply(opened, DATA + b"\n")
    saving.supply(opened, DATA)
    assert (opened.awaiting, opened.settings, opened.is_unsaved) == (None, visit.settings, False)


@pytest.mark.slow
def test_a_refit_that_differs_is_flagged(visit, monkeypatch):
    def flags():
        st.cache_resource.clear()
        saving.reopen(opened := Visit(), saving.saved(visit, with_data=True))
        page = text(shown(opened, "review"))
        st.cache_resource.clear()  # no other test may be served these fits
        return [f"Refitted now, the pin “{name}”" in page for name in ("strict", "today")]

    assert flags() == [False, False]
    monkeypatch.setattr("fairshift.models.additive.L2", 500.0)
    assert flags() == [True, False]


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda data: data[:-100], "cut short"),
        (lambda data: data.replace(b"Fairer", b"Cheaper"), "edited or damaged"),
        (lambda data: data.replace(b'"version": 4', b'"version": 5'), "Upgrade fairshift"),
        (lambda data: data + b" " * 100_000, "larger than any"),
        (lambda data: b"[" * 50_000, "not a whole"),
        (lambda data: (KEPT / "linear-v1.json").read_bytes(), "not a fairshift study"),
        (lambda data: resealed(data, lambda b: b["content"]["settings"].update(seed=-1)), "seed"),
        (
            lambda data: resealed(
                data, lambda b: b["content"]["settings"]["roles"].update(label="x")
            ),
            "no column",
        ),
    ],
)
def test_a_bad_file_is_refused_and_changes_nothing(visit, spoil, cause, monkeypatch):
    data, before = spoil(saving.saved(visit, with_data=True)), dict(vars(visit))
    monkeypatch.setattr(limits, "MAX_FILE_BYTES", 100_000)
    with pytest.raises(InputError, match=cause):
        saving.reopen(visit, data)
    assert vars(visit) == before


def through_a_file(section):
    written = v4.Section.model_validate(section, from_attributes=True).model_dump_json()
    return written, restored(Section, v4.Section.model_validate_json(written))


def test_a_stored_text_comes_back_with_every_piece():
    parts = [
        Column("age"),
        Group("sex", "1", is_bare=True),
        Group("sex", None),
        Name("5 or more", "years", " ", longest=200),
        Option("within"),
        Interval("0.1", "0.2"),
        "{braces}",
    ]
    said = joined(parts)
    _, back = through_a_file(Section(said, "", (said,), ((said, Text()),)))
    for each in (back.title, back.sentences[0], back.table[0][0]):
        assert (each, each.pieces) == (said, said.pieces)


def test_a_stored_text_holds_no_cell():
    example = Example(Text(", such as {value}", value=Cell("private remark")))
    said = Text("Found {value}{example}.", value=Cell("badge-1"), example=example)
    written, back = through_a_file(Section(said, "", ()))
    assert "badge" not in written
    assert "private" not in written
    assert back.title == "Found “…”."


def test_a_section_keeps_nothing_on_a_group_that_is_not_known_to_be_large():
    large, other = Group("sex", "female"), Group("sex × team", "female × moon")
    blocks = [
        Heading("Like for like"),
        *(Say(Text("{group}: 12%.", group=group)) for group in (large, other)),
        Sheet({"Group": group, "Rate": "12%"} for group in (large, other)),
    ]
    (section,) = Review().with_sections(SectionKind.LIKE_FOR_LIKE, "", blocks, {large}).sections
    assert section.sentences == ("“female”: 12%.", FINDING_WITHHELD)
    assert section.table == (("Group", "Rate"), ("“female”", "12%"))
    assert section.withholding({large}).table == (("Group", "Rate"),)


def test_a_tree_that_loops_is_refused():
    def loop(body):
        body["content"]["scorer"]["label"]["trees"][0]["right"][0] = 0

    with pytest.raises(InputError, match="leads back"):
        read_model(resealed((KEPT / "trees-v1.json").read_bytes(), loop))


def test_a_failed_write_leaves_the_old_file_whole(tmp_path, monkeypatch):
    def disk_full(_):
        raise OSError(28, "No space left on device")

    (path := tmp_path / "model.json").write_bytes(b"old")
    monkeypatch.setattr(os, "fsync", disk_full)
    with pytest.raises(InputError, match="No space"):
        write_whole({path: b"new"})
    assert (path.read_bytes(), list(tmp_path.iterdir())) == (b"old", [path])


@pytest.mark.slow
@pytest.mark.parametrize(
    ("place", "point"),
    [(3, OperatingPoint(0.37)), (40, OperatingPoint(rate=0.3, costs=Costs(1, 2)))],
)
def test_the_equivalent_command_repeats_a_pin(visit, place, point, run, saved, monkeypatch):
    visit.assign(
        protected=("age", "team"),
        bands=(Bands("age", (40.0,)),),
        merges=(Merge("team", ("plant", "office"), "in side"),),
        keep=(Where("sex", ("male",)),),
    )
    visit.adjust(seed=3, notion=Notion.OPPORTUNITY, close_gap=True, per_group=True)
    visit.operate_at(point)
    record = pin(visit, "odd", place)
    monkeypatch.chdir(saved(DATA).parent)
    card = run(*repeating_command(visit), "--json").json["chosen"]["scorecard"]
    assert [[g[k] for k in ("group", *CELLS)] for g in card["groups"]] == [
        [g["group"], *confusion(g)] for g in record["groups"][1:]
    ]
    app = widget(shown(visit, "review"), "selectbox", "Chosen setting").set_value("odd").run()
    exec(next(each.value for each in app.code if each.language == "python"), names := {})
    assert (names["result"].threshold, names["result"].scorecard.tp) == (
        record["threshold"],
        card["tp"],
    )


def test_a_report_holds_no_individuals_row(run, saved, tmp_path):
    people = scored().astype({"years": object}).assign(badge=[f"badge-{n}" for n in range(600)])
    people.loc[5, "years"] = "private remark"
    for flags in (["tradeoff", "--c", 0], ["audit", "--score", "score", "--threshold", 900]):
        run(flags[0], saved(people), *FLAGS, *flags[1:], "--report", tmp_path / "report.html")
        html = as_written((tmp_path / "report.html").read_text("utf-8"))
        assert "What this analysis cannot show" in html
        assert "private remark" not in html
        assert "badge-1" not in html


def test_the_report_says_what_was_decided(visit):
    html = report(visit)
    assert all(words in html for words in ("Fairer", "Triage", "The board", visit.table.digest))
    tp, _, fn, _ = confusion(stored(visit)["pins"][0]["record"]["groups"][0])
    recalls = re.search("<span>Recall</span>.*?</tr>", html, re.S)[0]
    assert re.findall(r"[\d.]+%", recalls)[1] == f"{tp / (tp + fn):.1%}"  # after its baseline's


def test_an_examples_settings_travel_in_a_link_and_an_uploads_do_not(visit):
    assert saving.link_parameters(visit) == {}
    visit.open_example(COMPAS)
    visit.adjust(notion=Notion.ODDS)
    visit.select(point=7)
    visit.operate_at(OperatingPoint(rate=0.3, costs=Costs(1, 4)))
    saving.follow_link(other := Visit(), saving.link_parameters(visit))
    assert (other.source, other.settings, other.view) == (
        COMPAS,
        visit.settings,
        visit.view,
    )
    with pytest.raises(InputError, match="link is damaged"):
        saving.follow_link(other, {"study": '{"settings": 3}'})


def test_an_output_never_overwrites_an_input(run, saved):
    path = saved(DATA)
    assert run("tradeoff", path, *FLAGS, "--report", path).status == 2
    assert path.read_bytes() == DATA


def test_a_refit_that_decides_otherwise_than_the_folds_is_said(run, saved):
    people = applicants()[["years", "sex", "hired"]]  # at c = 0 each fit gives one score to all
    ran = run("tradeoff", saved(people), *FLAGS, "--c", 0, "--places", 300)
    assert "refitted on all rows" in ran.err


def test_a_shift_with_no_protected_attribute_can_be_exported(run, saved, tmp_path):
    ran = run(
        "tradeoff",
        saved(),
        *FLAGS[:4],
        "--new-where",
        "team=sales",
        "--c",
        0,
        "--save-model",
        tmp_path / "m",
    )
    assert (ran.status, "sex" in load_model(tmp_path / "m").features) == (0, False)
