import os
import socket
import stat
from dataclasses import replace
from datetime import date

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as some

from fairshift.metrics.operating import OperatingPoint
from fairshift.notices import InputError
from fairshift.people.roles import Today
from fairshift.questions.review.review import Decision, Review, SectionKind, search_title
from fairshift.render.blocks import Heading, Say
from fairshift.storage.writing import staged, write_whole
from fairshift.study_file import read_study
from fairshift_dashboard import addresses, autosave, saving
from fairshift_dashboard.keeping import Keeper
from fairshift_dashboard.uploads import LogFile, Upload
from fairshift_dashboard.visit import Visit
from fairshift_datasets.examples import COMPAS
from tests.people import FLAGS, applicants, lending, monthly_log
from tests.visits import answered, pin, sheet, shown, stored, uploaded, widget

JANUARY, MARCH = date(2024, 1, 5), date(2024, 3, 1)


def as_upload(frame, name):
    return Upload(name, frame.to_csv(index=False).encode())


def names(visit):
    return [each["record"]["name"] for each in stored(visit)["pins"]]


def test_a_reason_and_its_date_stay_with_their_choice():
    first = Review(decision=Decision(reason="why", decided_by="us")).choosing("One", JANUARY)
    second = first.choosing("Two", MARCH)
    assert second.decision == Decision("Two", "", "", "us", MARCH)
    assert second.choosing("One", MARCH) == first
    assert first.choosing(None, MARCH).choosing("One", MARCH) == first
    looked = first.choosing("Two", JANUARY).choosing("One", JANUARY)
    assert looked.choosing("Two", MARCH).decision.decided_on == MARCH
    typed = Review(decision=Decision(decided_on=JANUARY))
    assert typed.choosing("One", MARCH).decision.decided_on == JANUARY


@pytest.mark.slow
@given(some.lists(some.tuples(some.sampled_from("ABC"), some.booleans(), some.text(max_size=2))))
def test_each_choice_keeps_the_last_reason_typed_for_it(steps):
    review, reasons = Review().choosing("A", MARCH), {}
    for name, is_chosen_first, reason in steps:
        review = review.choosing(name, MARCH) if is_chosen_first else review
        review, reasons[name] = review.worded(name, reason=reason), reason
    assert {name: review.choosing(name).decision.reason for name in reasons} == reasons


@pytest.mark.slow
def test_a_pins_words_and_search_follow_it_through_a_rename_a_removal_and_a_file():
    visit = uploaded(applicants())
    for name in ("One", "Two"):
        pin(visit, name, 0)
    blocks = [Heading(search_title("One")), Say("found")]
    visit.review = visit.review.with_sections(SectionKind.SEARCH, "", blocks, pin="One")
    visit.review = visit.review.choosing("One", JANUARY).worded("One", reason="why")
    visit.rename_pin("One", "First")
    before = visit.review
    visit.remove_pin("First")
    assert (visit.review.decision, visit.review.sections) == (Decision(), ())
    visit.undo_removal()
    assert visit.review == before
    visit.review = visit.review.choosing("Two", MARCH)
    saving.reopen(again := Visit(), saving.saved(visit, with_data=False))
    assert again.review.choosing("First").decision == Decision("First", "why", decided_on=JANUARY)
    assert again.review.sections[0].title == search_title("First")


@pytest.mark.parametrize("with_data", [True, False])
def test_no_removed_pin_joins_a_study_that_is_opened_later(with_data):
    (other := Visit()).open_example(COMPAS)
    study = saving.saved(uploaded(lending(300)) if not with_data else other, with_data=with_data)
    pin(visit := uploaded(applicants()), "Old", 0)
    visit.remove_pin("Old")
    saving.reopen(visit, study)
    visit.become(visit.own)
    visit.undo_removal()
    assert names(visit) == []


def test_undoing_an_upload_loses_neither_the_work_before_it_nor_the_work_since():
    visit = uploaded(applicants())
    visit.add_log_file(LogFile("log", as_upload(applicants(50), "more.csv")))
    visit.adjust(seed=7)
    before = visit.fingerprint
    visit.open_upload(replace(visit.source))  # as other reading settings do
    assert (visit.fingerprint, visit.replaced) == (before, None)
    visit.open_upload(as_upload(lending(300), "other.csv"))
    since = answered(visit).fingerprint
    for expected in (before, since):
        visit.bring_back()
        assert visit.fingerprint == expected


def test_files_of_labels_add_up():
    log = monthly_log(3, 300)
    visit = uploaded(log.drop(columns="repaid"), score="score")
    visit.assign(label=None, positive=(), favourable=None, protected=("group",))
    visit.watch(period="date", key="id", label="repaid", wanted="yes")
    for name, part in (("a.csv", log[:400]), ("b.csv", log[400:])):
        visit.add_log_file(LogFile("labels", as_upload(part[["id", "repaid"]], name)))
    visit.decide_column_at(OperatingPoint(0.5))
    periods = sheet(shown(visit, "monitor"), "CSV")
    cells = pd.crosstab(log["date"].dt.month, [log["repaid"], log["score"] >= 0.5])
    assert periods[["tn", "fp", "fn", "tp"]].to_numpy().tolist() == cells.to_numpy().tolist()


@pytest.mark.slow
def test_a_candidates_column_is_left_out_only_where_it_is_shown():
    visit = uploaded(lending(1500))
    visit.assign(protected=("group",), use=("postcode",))
    visit.set_current_process(Today("score", True, rate=0.6))
    visit.seek(is_shown=True)
    roles, app = visit.settings.roles, shown(visit)
    choice = widget(app, "selectbox", "Candidate")
    choice.set_value(next(each for each in choice.options if "without “postcode”" in each)).run()
    widget(app, "button", "Show on its frontier").click().run()
    widget(app := shown(visit), "button", "Pin it").click().run()
    widget(app, "button", "Put it back").click().run()
    widget(app, "button", "Pin it").click().run()
    learnt = [[c["column"] for c in each["model"]["columns"]] for each in stored(visit)["pins"]]
    assert ["postcode" in columns for columns in learnt] == [False, True]
    assert visit.settings.roles == roles


def test_only_unsaved_work_has_an_autosave_and_an_opened_study_does_not_replace_it(
    tmp_path, monkeypatch
):
    def kept():
        autosave.update(visit)
        return [each.pins for each in autosave.left_behind()]

    monkeypatch.setattr(autosave, "_folder", lambda: tmp_path)
    (visit := Visit()).open_upload(as_upload(applicants(), "people.csv"))
    assert kept() == []
    study = saving.saved(answered(visit), with_data=False)
    pin(visit, "Mine", 0)
    assert kept() == [("Mine",)]
    saving.reopen(visit, study)
    assert (kept(), visit.awaiting) == ([("Mine",)], None)
    visit.bring_back()
    visit.saved_as = visit.fingerprint
    assert (names(visit), kept()) == (["Mine"], [])


def test_a_study_that_awaits_one_file_is_saved_without_the_other():
    visit = uploaded(applicants())
    visit.open_new(as_upload(applicants(700), "new.csv"))
    saving.reopen(again := Visit(), saving.saved(visit, with_data=False))
    saving.supply(again, visit.source.data)
    assert read_study(saving.saved(again, with_data=False)).table.data is None


@pytest.mark.parametrize("is_duplicate", [True, False])
def test_no_two_tabs_share_an_autosave(is_duplicate):
    (keeper := Keeper()).keep("secret", first := Visit(), "session")
    name, second = first.autosave_name, keeper.claim(["secret"], lambda session: is_duplicate)
    assert (first.autosave_name == name, second.autosave_name != name) == (is_duplicate,) * 2


def test_a_class_reaches_the_server_by_its_name_or_any_of_its_addresses(monkeypatch):
    monkeypatch.setattr(socket, "gethostname", lambda: "lectern")
    monkeypatch.setattr(socket, "getfqdn", lambda: "lectern.school.test")
    names = addresses.own_names("0.0.0.0")
    ours = ["lectern", "Lectern.local:8501", "lectern.school.test.", "192.0.2.7:8501", "[::1]:80"]
    theirs = ["other.test", "192.0.2.7.other.test", "lectern.other.test", "", "[::2]"]
    theirs += ["other.test@lectern", "lectern:80@other.test", "other.test/.7", "lectern:other"]
    assert [host for host in ours + theirs if addresses.is_among(host, names)] == ours


@pytest.mark.skipif(os.name != "posix", reason="modes are POSIX's")
def test_a_save_is_private_until_it_is_whole(tmp_path):
    def mode(path):
        return stat.S_IMODE(path.stat().st_mode)

    (old := tmp_path / "old").touch()
    usual, new = mode(old), tmp_path / "new"
    old.chmod(0o664)
    with staged({old: b"1", new: b"2"}):
        assert [mode(each) for each in tmp_path.glob(".*.part")] == [0o600, 0o600]
    assert (mode(old), mode(new)) == (0o664, usual)


def test_no_read_only_file_and_no_input_is_written_over(run, saved, tmp_path):
    table, locked = saved(), saved(b"old", "locked.html")
    locked.chmod(0o444)
    (tmp_path / "linked.csv").hardlink_to(table)
    for name, cause in (
        ("locked.html", "read-only"),
        ("PEOPLE.csv", "would overwrite"),
        ("linked.csv", "would overwrite"),
    ):
        for command in (
            ["tradeoff", table, *FLAGS, "--report"],
            ["predict", tmp_path / "model.json", table, "--out"],
        ):
            ran = run(*command, tmp_path / name)
            assert (ran.status, cause in ran.err) == (2, True)
    with pytest.raises(InputError, match="read-only"):
        write_whole({locked: b"new"})
    assert locked.read_bytes() == b"old"
