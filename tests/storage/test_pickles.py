"""A result pickles as a frozen stored form, and the pickles of every release open."""

import copy
import html
import io
import json
import lzma
import pickle
import re
import subprocess
import sys
import warnings
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.exceptions import InconsistentVersionWarning
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from fairshift import load_model
from fairshift.notices import InputError
from fairshift.render.html import plotly_script, scrubber_script
from tests.people import applicants, lender, lending, monthly_log, payroll, scored, study

KEPT = Path(__file__).parent / "files"
ROWS = scored(400).head(40)
OF_A_FINDING = (
    *("verdict", "cause", "notion", "target", "sentence", "notes", "notions", "attribute"),
    *("group", "against", "ratio", "interval", "gap", "gap_interval"),
)
ATTRIBUTES = (
    *("c", "threshold", "meets_target", "gap_opens_at", "needs_attention", "recommended"),
    *("amounts", "periods", "methods", "weights", "points", "candidates"),
)


def people():
    return scored(300).assign(second=lambda rows: rows["test score"].round())


def setting(model, **more):
    return study(people(), ignore=["score", "second"]).tradeoff(model=model, **more).at(point=2)


def pipeline():
    scaled = make_column_transformer((StandardScaler(), ["years", "test score"]))
    return make_pipeline(scaled, LogisticRegression())


def with_today(**more):
    return study(people()).tradeoff(today="score", today_threshold=900, **more)


LIVE = {
    "audit": lambda: study(people(), call={"team": "unit"}).audit(
        score="score", threshold=900, within=["team"], cost_fp="age", cost_fn=2
    ),
    "challengers": lambda: study(people()).audit(score=["score", "second"], threshold=[900, 1500]),
    "stages": lambda: study(people()).audit(
        score=["score", "second"], threshold=[800, 1500], stages=True
    ),
    "amount": lambda: study(payroll(300), label=None, positive=None).audit(amount="pay"),
    "shift": lambda: study(applicants(400)).shift(new_where={"team": "sales"}, model="logistic"),
    "monitor": lambda: lender(monthly_log(3, 200)).monitor(
        period="date", score="score", threshold=0.5
    ),
    "additive": lambda: setting("additive"),
    "trees": lambda: setting("trees"),
    "estimator": lambda: setting(LogisticRegression()),
    "pipeline": lambda: setting(pipeline()),
    "adjusted": lambda: with_today(model="adjusted").at(point=2),
    "by-group": lambda: with_today(model="by-group").at(point=2),
    "tradeoff": lambda: with_today(model="logistic", c=0.02),
}


@cache
def live(kind):
    return LIVE[kind]()


def again(result):
    return pickle.loads(pickle.dumps(result))


def our_names_in(data):
    names = set()

    class Listing(pickle.Unpickler):
        def find_class(self, module, name):
            if module.startswith("fairshift"):
                names.add(f"{module}.{name}")
            return super().find_class(module, name)

    Listing(io.BytesIO(data)).load()
    return names


def assert_same(one, other):
    if isinstance(one, pd.DataFrame):
        pd.testing.assert_frame_equal(one, other, check_exact=True)
        assert one.attrs == other.attrs
    elif isinstance(one, pd.Series):
        pd.testing.assert_series_equal(one, other, check_exact=True)
    else:
        np.testing.assert_equal(one, other)


def assert_same_answers(opened, result):
    assert opened.to_dict() == result.to_dict()
    assert repr(opened) == repr(result)
    assert opened.notices == result.notices
    assert opened.html() == result.html()
    assert json.loads(opened.plot().to_json()) == json.loads(result.plot().to_json())
    for name in filter(lambda name: hasattr(result, name), ATTRIBUTES):
        assert_same(getattr(opened, name), getattr(result, name))
    for name in OF_A_FINDING if hasattr(result, "finding") else ():
        assert_same(getattr(opened.finding, name), getattr(result.finding, name))
    for card in filter(lambda name: getattr(result, name, None), ("scorecard", "today")):
        for name, value in vars(getattr(result, card)).items():
            assert_same(getattr(getattr(opened, card), name), value)
    for name in filter(lambda name: getattr(result, name, None), ("chosen", "end_to_end")):
        assert_same_answers(getattr(opened, name), getattr(result, name))
    for at, part in enumerate(getattr(result, "processes", ())):
        assert opened.processes[at].name == part.name
        if part is result:
            assert opened.processes == (opened,)
        else:
            assert_same_answers(opened.processes[at], part)


@pytest.mark.slow
@pytest.mark.parametrize("kind", LIVE)
def test_a_pickle_names_one_function_of_ours_and_gives_the_same_answers(kind):
    result = live(kind)
    data = pickle.dumps(result)
    assert our_names_in(data) == {"fairshift.pickles.restore_result"}
    assert plotly_script()[:2000].encode() not in data
    opened = copy.deepcopy(again(pickle.loads(data)))
    assert_same_answers(opened, result)
    assert "fs-card" in opened._repr_html_()


@pytest.mark.parametrize(
    "kind", ["additive", "trees", "estimator", "pipeline", "adjusted", "by-group"]
)
def test_a_pickled_setting_decides_and_saves_as_it_did(kind, tmp_path):
    result, rows = live(kind), people().tail(50)
    opened = again(again(result))
    assert_same(opened.predict(rows), result.predict(rows))
    assert_same(opened.scores(rows), result.scores(rows))
    assert_same(opened.reasons(rows, details=True), result.reasons(rows, details=True))
    if kind == "additive":
        assert_same(opened.effects(), result.effects())
    else:
        with pytest.raises(InputError):
            opened.effects()
    if kind in ("estimator", "pipeline"):
        with pytest.raises(InputError, match="no JSON form"):
            opened.save(tmp_path / "model.json")
    else:
        opened.save(tmp_path / "model.json")
        assert (tmp_path / "model.json").read_bytes() == result.model_file()


def test_a_pickled_setting_decides_in_the_labels_own_type():
    rows = applicants(300).assign(hired=lambda rows: rows["hired"] == "yes")
    result = study(rows, positive=True).tradeoff(model="logistic").at(point=2)
    assert again(result).predict(rows).dtype == bool


def test_a_pickled_audit_of_no_groups_still_says_why_it_has_no_chart():
    result = study(scored(), protected=()).audit(prediction="hired")
    with pytest.raises(InputError, match="no groups to draw"):
        again(result).plot()


@pytest.mark.slow
@pytest.mark.filterwarnings("error:This pickled")
@pytest.mark.parametrize("model", ["logistic", pipeline()])
def test_a_pickled_trade_off_fits_again_to_the_same_settings(model):
    result = study(applicants(300)).tradeoff(model=model)
    opened = again(result)
    assert opened.at(point=3).to_dict() == result.at(point=3).to_dict()
    found = opened.find(min_impact_ratio=0.6)
    assert found.to_dict() == result.find(min_impact_ratio=0.6).to_dict()


@pytest.mark.slow
@pytest.mark.filterwarnings("error:This pickled")
def test_a_pickled_search_for_alternatives_gives_its_candidates_again():
    result = lender(lending(500)).tradeoff(today="score", today_threshold=620, alternatives=True)
    assert our_names_in(pickle.dumps(result)) == {"fairshift.pickles.restore_result"}
    opened = again(result)
    assert_same_answers(opened, result)
    assert opened.at(candidate=1).to_dict() == result.at(candidate=1).to_dict()


def test_a_refit_that_differs_from_the_stored_frontier_warns():
    restore, (version, content) = live("tradeoff").__reduce__()
    content["refit"]["settings"]["seed"] = 7
    with pytest.warns(UserWarning, match="counts differ from the stored ones"):
        restore(version, content).at(point=1)


def test_a_pickle_from_a_later_release_asks_for_an_upgrade():
    restore, (version, content) = live("audit").__reduce__()
    with pytest.raises(InputError, match="Upgrade fairshift"):
        restore(version + 1, content)


@pytest.mark.parametrize("copier", [copy.copy, copy.deepcopy])
@pytest.mark.parametrize("kind", ["stages", "amount", "additive", "tradeoff"])
def test_a_copy_of_a_live_result_is_live(kind, copier):
    twin = copier(live(kind))
    assert type(twin) is type(live(kind))
    assert twin.to_dict() == live(kind).to_dict()


def unpickled(data):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", InconsistentVersionWarning)
        return pickle.loads(data)


@cache
def kept(name):
    return unpickled(lzma.decompress((KEPT / f"{name}.pickle.xz").read_bytes()))


@pytest.mark.parametrize(
    "kind",
    ["challengers", "stages", "amount", "shift", "monitor", "trees", "estimator", "tradeoff"],
)
def test_a_version_4_pickle_gives_what_it_gave(kind):
    then = kept("results-v4")[kind]
    result = then["result"]
    assert (result.to_dict(), repr(result)) == (then["json"], then["repr"])
    assert result.plot().data
    assert plotly_script().encode() in result.html()
    if "scores" in then:
        model = getattr(result, "chosen", result)
        np.testing.assert_allclose(model.scores(people().head(40)), then["scores"], atol=1e-12)
    if kind == "tradeoff":
        assert result.at(c=0.03).c == 0.03


# Version 3. `more-results-v3` has further pickles and, for those of both files, what that release
# gave: the report without its scripts, the JSON, the repr and the notebook's HTML.

FIRST = ["audit", "challengers", "stages", "amount", "monitor", "shift", "setting"]
SETTINGS = ["trees", "adjusted", "own estimator", "display names"]
AUDITS = ["costs by row", "group probabilities", "within", "no groups"]
TRADEOFFS = ["tradeoff", "gap search", "alternatives"]
TRADEOFFS += ["trade-off with costs by row", "trade-off for new people"]


@cache
def old(kind):
    """Return the opened result, and what it gave then."""
    more = kept("more-results-v3")
    if kind in more["pickles"]:
        return unpickled(more["pickles"][kind]), more["then"][kind]
    first = kept("results-v3")[kind]
    return first["result"], more["then"][kind] | {"decisions": first["decisions"]}


def body(report):
    """Return a report's markup and its charts' data, without its date or its slider's frames."""
    markup = report.split("<body>")[1].split("const showPinned")[0]
    return re.sub(r"Written on [\d-]+", "", markup)


def scene(report):
    literal = re.search(r'showScene\(document.querySelector\("#live > div"\), (".*"), \d', report)
    return json.loads(json.loads(literal[1]))


def report_of(result):
    return result.html().decode().replace(plotly_script(), "").replace(scrubber_script(), "")


@pytest.mark.parametrize("kind", [*FIRST, *SETTINGS, *AUDITS])
def test_a_version_3_result_gives_the_same_json_and_report(kind):
    result, then = old(kind)
    assert our_names_in(pickle.dumps(result)) == {"fairshift.pickles.restore_result"}
    for opened in (result, again(result)):
        assert opened.to_dict() == then["json"]
        assert body(report_of(opened)) == body(then["report"])
        assert (repr(opened), opened._repr_html_()) == (then["repr"], then["notebook"])
    if kind != "no groups":
        assert result.plot().data
    if kind != "shift":
        finding = then["json"]["finding"]
        assert result.finding.sentence == finding["sentence"]
        assert result.finding.verdict == finding["verdict"]
        assert result.finding.notion == (None if kind == "amount" else "parity")


@pytest.mark.parametrize("kind", ["setting", *SETTINGS])
def test_a_version_3_setting_decides_as_it_did(kind, tmp_path):
    result, then = old(kind)
    assert result.predict(ROWS).tolist() == then["decisions"]
    if kind != "setting":
        np.testing.assert_allclose(result.scores(ROWS), then["scores"], atol=1e-12)
        assert result.reasons(ROWS, 2).fillna("").to_numpy().tolist() == then["reasons"]
    if kind == "display names":
        assert "years" in set(result.effects()["column"])
    if kind != "own estimator":
        result.save(tmp_path / "model.json")
        assert load_model(tmp_path / "model.json").predict(ROWS).tolist() == then["decisions"]


def test_a_version_3_slider_says_the_same_and_its_sentences_are_escaped():
    result, then = old("display names")
    now, before = scene(report_of(result)), scene(then["report"])
    assert now["charts"] == before["charts"]
    assert any("<i>f</i>" in frame["headline"] for frame in before["frames"])
    for frame, old_frame in zip(now["frames"], before["frames"], strict=True):
        advice = old_frame["advice"] and f" What to do. {old_frame['advice']}"
        old_frame["note"] += advice
        for key in ("headline", "note", "warning"):
            markup = frame[key].replace("<q>", "“").replace("</q>", "”")
            markup = re.sub("</?strong>", "", markup)
            assert "<" not in markup
            assert html.unescape(markup).strip() == old_frame[key].strip()
        assert (frame["tiles"], frame["table"]) == (old_frame["tiles"], old_frame["table"])


def differences(now, then, path=""):
    """Yield the path of each value of `then` that `now` has changed. It may have more keys."""
    if isinstance(then, dict):
        for key, value in then.items():
            yield from differences(now[key], value, f"{path}.{key}")
    elif isinstance(then, list) and len(now) == len(then):
        for item, old_item in zip(now, then, strict=True):
            yield from differences(item, old_item, path)
    elif now != (pytest.approx(then) if isinstance(then, float) else then):
        yield path


@pytest.mark.parametrize("kind", TRADEOFFS)
def test_a_version_3_trade_off_keeps_its_figures_its_choice_and_its_notices(kind):
    result, then = old(kind)
    changed = {".finding.sentence", ".candidates.description"}
    if kind == "trade-off with costs by row":  # it failed on a difference that is not significant
        assert (then["json"]["finding"]["verdict"], result.finding.cause) == (
            "fails",
            "could_be_chance",
        )
        changed |= {".finding.verdict", ".finding.cause"}
    assert set(differences(result.to_dict(), then["json"])) <= changed
    assert len(result.points) == len(then["json"]["points"])
    assert "fs-card" in report_of(result)
    if kind in TRADEOFFS[:3]:
        assert result.chosen.predict(ROWS).tolist() == then["decisions"]
    data = pickle.dumps(result)
    assert our_names_in(data) == {"fairshift.pickles.restore_result"}
    assert b"example.org" not in data


@pytest.mark.filterwarnings("error:This pickled")
@pytest.mark.parametrize("kind", TRADEOFFS)
def test_a_version_3_trade_off_can_search_again(kind):
    result, _ = old(kind)
    assert result.find(min_impact_ratio=0.5).finding.target == 0.5


def test_a_version_3_trade_off_that_was_never_fitted_is_fitted_with_a_warning():
    with pytest.warns(UserWarning, match="before its models were fitted"):
        result, then = old.__wrapped__("unfitted trade-off")
    assert result.to_dict()["features"] == then["json"]["features"]


@pytest.mark.slow
def test_a_version_3_pickle_opens_in_a_process_that_has_not_imported_us(tmp_path):
    path = tmp_path / "audit.pickle"
    path.write_bytes(kept("more-results-v3")["pickles"]["within"])
    code = "import pickle, sys; print(pickle.load(open(sys.argv[1], 'rb')).finding.verdict)"
    printed = subprocess.check_output([sys.executable, "-c", code, path], text=True)
    assert printed.strip() == old("within")[1]["json"]["finding"]["verdict"]
