"""Nothing stale or out of sight governs the figures, and nothing is dropped unsaid."""

import threading

import numpy as np
import pandas as pd
import pytest

from fairshift.metrics.operating import OperatingPoint
from fairshift.people.roles import Bands, Merge, Where
from fairshift_dashboard import keeping, saving, uploads
from fairshift_dashboard.uploads import Upload
from fairshift_dashboard.visit import Visit
from fairshift_datasets.examples import COMPAS
from tests.people import FLAGS, applicants, old_and_new, scored, study
from tests.visits import as_written, pin, shown, stored, text, uploaded, widget


def as_upload(frame, name):
    return Upload(name, frame.to_csv(index=False).encode())


@pytest.mark.slow
def test_a_second_file_says_which_filters_and_merges_it_kept():
    visit = uploaded(applicants())
    merge = Merge("team", ("plant", "office"), "inside")
    visit.assign(protected=("team",), keep=(Where("sex", ("male",)),), merges=(merge,))
    visit.open_upload(as_upload(applicants(900, 1).replace({"office": "depot"}), "next.csv"))
    said = " ".join(visit.remarks)
    assert "Only rows where “sex” is “male”" in said
    assert "no “office”, so that is dropped from the merge in “team”" in said
    for page in ("data", "tradeoff", "audit", "shift", "review"):
        assert "Only rows where “sex” is “male”" in (words := text(shown(visit, page)))
        assert "fs-refusal" not in words


def test_a_merge_of_an_absent_value_is_named(run, saved):
    ran = run("tradeoff", saved(), *FLAGS, "--merge", "sex=x=y")
    assert "The groups cannot be merged. Column “sex” has no value “x”" in ran.err


@pytest.mark.slow
def test_a_feature_called_score_is_learnt_from_or_can_be_brought_back():
    visit = uploaded(scored())
    assert "score" in visit.settings.roles.features(visit.table)
    visit = uploaded(applicants().assign(score=np.linspace(0, 1, 600)), score="score")
    assert "Our own models do not read the audited column, “score”" in text(shown(visit))
    widget(shown(visit, "data"), "button", "Use it as a feature").click().run()
    assert "score" in visit.settings.roles.features(visit.table)


@pytest.mark.slow
def test_a_pin_that_learnt_from_the_audited_column_is_flagged():
    pin(visit := uploaded(scored()), "early", 0)
    app = widget(shown(visit, "audit"), "selectbox", "Audit").set_value("score").run()
    widget(app, "text_input", "Threshold").set_value("900").run()
    for page in ("audit", "review"):
        assert "“early” was trained on “score”, which is now audited" in text(shown(visit, page))


@pytest.mark.slow
def test_a_report_holds_no_finding_about_a_removed_file_or_an_unpinned_search():
    old, new = old_and_new()
    pin(visit := uploaded(old), "plain", 0)
    for name, rows in (("first.csv", new[:400]), ("second.csv", new[400:800])):
        visit.open_new(as_upload(rows, name))
        shown(visit, "shift")
        assert [name in str(each["sentences"][0]) for each in stored(visit)["findings"]] == [True]
        visit.open_new(None)
    widget(shown(visit), "button", "Search").click().run()
    assert stored(visit)["findings"] == []


def test_a_report_credits_the_scored_rows_to_the_test_file(run, saved, tmp_path):
    test = saved(applicants(200, 1), "later.csv")
    run("tradeoff", saved(), *FLAGS, "--test", test, "--report", tmp_path / "report.html")
    assert "same 200 people in “later.csv”" in as_written(
        (tmp_path / "report.html").read_text("utf-8")
    )


def test_each_audited_column_keeps_its_own_operating_point():
    (visit := Visit()).open_example(COMPAS)
    app = shown(visit, "audit")
    widget(app, "selectbox", "Audit").set_value("priors_count").run()
    widget(app, "text_input", "Or selection rate (%)").set_value("60").run()
    assert widget(app, "number_input", "Per cent").value == 60
    widget(app, "selectbox", "Audit").set_value("decile_score").run()
    assert widget(app, "number_input", "Threshold").value == 5
    assert visit.settings.operating_point == OperatingPoint()


@pytest.mark.parametrize("favourable", [0, 4])
def test_a_filter_may_remove_one_of_several_positive_values(favourable):
    people = applicants(900)
    grade = np.where(people["team"] == "plant", 1, np.arange(900) % 4 + 1)
    people["hired"] = np.where(people["hired"] == "yes", grade, 0)
    roles = {"positive": [1, 2, 3, 4], "favourable": favourable}
    filtered = study(people, where={"team": "plant"}, **roles).tradeoff().points
    edited = study(people.query("team == 'plant'"), positive=1, favourable=min(favourable, 1))
    pd.testing.assert_frame_equal(filtered, edited.tradeoff().points)
    with pytest.raises(ValueError, match="no value “7”"):
        study(people, where={"team": "plant"}, positive=[1, 7]).tradeoff()


def test_merging_into_an_existing_group_says_so():
    visit = uploaded(applicants())
    visit.assign(protected=("team",))
    app = shown(visit, "data", **{"data part": "Groups"})
    widget(app, "multiselect", "Groups to merge").set_value(["plant"])
    widget(app, "text_input", "Under the name").set_value("office")
    app.session_state["data part"] = "Groups"
    widget(app.run(), "button", "Merge").click()
    app.session_state["data part"] = "Groups"
    app.run()
    assert visit.settings.roles.merges == (Merge("team", ("plant", "office"), "office"),)


def test_a_refused_upload_can_be_forgotten():
    (visit := uploaded(applicants())).open_upload(Upload("empty.csv", b""))
    app = shown(visit, "data")
    assert "The file is empty" in text(app)
    assert "The file is empty" not in text(widget(app, "button", "Forget that file").click().run())


@pytest.mark.parametrize(
    ("typed", "edges"),
    [
        ("35,000, 50,000", (35_000, 50_000)),
        ("35,000", (35_000,)),
        ("25,60", (25, 60)),
        ("0,10", (0, 10)),
        ("1.5; 3", (1.5, 3)),
        ("35,000,50,000", None),
        ("25,40, 60", None),
    ],
)
def test_bands_are_read_as_typed_or_refused(typed, edges):
    if edges:
        assert Bands.parse("pay", typed).edges == edges
    else:
        with pytest.raises(ValueError, match="must be numbers"):
            Bands.parse("pay", typed)


def test_a_new_band_edge_keeps_the_merges_that_it_can_and_names_the_rest():
    visit = uploaded(applicants())
    young, old = (
        Merge("age", ("under 25", "25 to 34"), "young"),
        Merge("age", ("45 to 54", "55 and over"), "old"),
    )
    visit.assign(protected=("age",), bands=(Bands("age", (25, 35, 45, 55)),), merges=(young, old))
    widget(shown(visit, "data"), "text_input", "Band edges").set_value("25, 35, 45, 60").run()
    assert visit.settings.roles.merges == (young,)
    assert "“old” is undone" in visit.remarks[0]


@pytest.mark.slow
def test_a_marker_column_changes_nothing_until_it_has_values():
    (visit := uploaded(applicants())).open_new(as_upload(applicants(400, 1), "new.csv"))
    app = shown(visit, "shift")
    widget(app, "selectbox", "New rows are marked by the column").set_value("team").run()
    assert visit.new_upload is not None
    assert "team" in visit.settings.roles.features(visit.table)
    widget(app, "multiselect", "with the values").set_value(["sales"]).run()
    assert (visit.new_upload, "and not “new.csv”" in visit.remarks[0]) == (None, True)


@pytest.mark.slow
def test_a_table_that_is_set_aside_is_named_and_saved():
    pin(visit := uploaded(applicants()), "mine", 0)
    visit.open_example(COMPAS)
    assert "Your own table, “people.csv”, is set aside" in text(shown(visit, "review"))
    content = stored(saving.to_save(visit, own_table=True))
    assert (content["table"]["mark"]["name"], len(content["pins"])) == ("people.csv", 1)
    saving.reopen(visit, saving.saved(visit, with_data=False))
    assert visit.own.title == "people.csv"


@pytest.mark.parametrize("has_key", [False, True])
def test_an_absent_visit_is_kept_for_an_hour_or_with_the_key_for_good(has_key, monkeypatch):
    keeper, clock = keeping.Keeper(), [0.0]
    monkeypatch.setattr(keeping.time, "monotonic", lambda: clock[0])
    (visit := uploaded(applicants())).has_key = has_key
    keeper.keep("secret", visit, "session")
    for clock[0], is_kept in ((3500, True), (3700, has_key)):
        keeper.sweep(lambda session: False)
        assert keeper.is_empty != is_kept
    assert keeper.claim(["another"], lambda _: False) is None


def test_one_visitors_reading_does_not_hold_up_anothers(monkeypatch):
    started, release, read = threading.Event(), threading.Event(), uploads.read_table

    def slowly(data, name, *more):
        if name == "large.csv":
            started.set()
            release.wait(60)
        return read(data, name, *more)

    monkeypatch.setattr(uploads, "read_table", slowly)
    slow = threading.Thread(target=lambda: as_upload(applicants(), "large.csv").table)
    slow.start()
    started.wait()
    assert len(as_upload(applicants(), "small.csv").table) == 600
    assert slow.is_alive()
    release.set()
    slow.join()


def test_a_fit_reports_progress_and_stops_when_that_raises():
    class LeftError(Exception):
        pass

    shares = []

    def progress(share, task):
        shares.append(share)
        if len(shares) == 10:
            raise LeftError

    people = study(applicants(5000))
    people.watched(progress)
    with pytest.raises(LeftError):
        people.tradeoff()
    assert 0 < shares[-1] < 0.3


@pytest.mark.slow
def test_outputs_are_all_written_or_none(run, saved, tmp_path, monkeypatch):
    (model := tmp_path / "model.json").write_bytes(b"old")
    command = ["tradeoff", saved(), *FLAGS, "--c", 0, "--save-model", model]
    ran = run(*command, "--report", tmp_path / "absent" / "report.html")
    assert (ran.status, ran.out, model.read_bytes()) == (2, "", b"old")

    def disk_full(text):
        raise OSError(28, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr("sys.stdout.write", disk_full)
        patch.setattr("os.dup2", lambda *given: None)
        ran = run(*command, "--json")
    assert (ran.status, "No space left" in ran.err, model.read_bytes()) == (2, True, b"old")
