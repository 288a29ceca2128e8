"""References, values that mean no answer, small groups, exact tests and like with like."""

import re

import numpy as np
import pandas as pd
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from scipy.stats import fisher_exact

from fairshift import Study
from fairshift.metrics.counts import Breakdown, Counts
from fairshift.metrics.exact import exact_p
from fairshift.metrics.gaps import GroupRates
from fairshift.metrics.judging import judge_decisions
from fairshift.metrics.rates import Rate
from fairshift.metrics.standard import Criterion
from fairshift.metrics.tally import Tally
from fairshift.people.labels import UNKNOWN
from tests.analyses.readers import told
from tests.people import applicants, codes, decided, study
from tests.visits import as_written

LOG = ["--prediction", "decision", "--protected", "group", "--favourable", "hired"]


def audited(frame, roles=None, **asked):
    roles = {"protected": "group", "favourable": "hired"} | (roles or {})
    return Study(frame, **roles).audit(prediction="decision", **asked)


def by_group(result, figure):
    return result.scorecard.groups.set_index("group")[figure].to_dict()


def test_none_of_25_hired_fails_the_gate(run, saved):
    path = saved(decided(A=(50, 100), B=(50, 100), C=(0, 25)))
    for more in ([], ["--beyond-chance"]):
        ran = run("audit", path, *LOG, "--min-impact-ratio", 0.8, "--json", *more)
        assert (ran.status, ran.json["scorecard"]["impact_ratio"]) == (3, 0)


def test_those_who_did_not_say_are_never_the_reference():
    log = decided(A=(240, 400), B=(220, 400), Prefer_not_to_say=(36, 40))
    result = audited(log)
    assert result.scorecard.impact_ratio == pytest.approx(220 / 240)
    assert "not_stated" in codes(result.notices)
    assert by_group(result, "n")["Prefer not to say"] == 40
    counted = audited(log, {"not_stated": {"group": []}})
    assert counted.scorecard.impact_ratio == pytest.approx(0.55 / 0.9)
    own = audited(log.replace("Prefer not to say", "X"), {"not_stated": {"group": "X"}})
    assert own.scorecard.impact_ratio == result.scorecard.impact_ratio


def test_no_model_is_constrained_for_those_who_did_not_say():
    people = applicants(1500)
    unsaid = people["years"] > 14
    frontiers = (
        study(people.assign(sex=people["sex"].mask(unsaid, word))).tradeoff().points
        for word in ("Unknown", None)
    )
    pd.testing.assert_frame_equal(*frontiers)


def test_the_rarer_side_is_on_the_card():
    result = audited(decided(A=(980, 1000), B=(900, 1000)))
    assert by_group(result, "adverse_ratio") == pytest.approx({"A": 1, "B": 5})
    assert by_group(result, "shortfall") == pytest.approx({"A": 0, "B": 80})
    assert "refusal rate of “group A”, 2.0%, is under half that of “group B”, 10.0%" in told(result)
    assert "Refusals are 1.8 times as common" in told(
        audited(decided(A=(900, 1000), B=(820, 1000)))
    )
    nobody = audited(decided(A=(50, 50), B=(45, 50))).to_dict()["scorecard"]["groups"]
    assert nobody[1]["adverse_ratio"] is None


@pytest.mark.parametrize(
    ("black", "white", "ratio", "p", "doubt"),
    [((6, 16), (16, 25), 0.586, 0.120, True), ((15, 50), (41, 68), 0.498, 0.0015, False)],
)
def test_ricci(black, white, ratio, p, doubt):
    result = audited(decided(Minority=black, White=white), min_impact_ratio=0.8)
    assert result.scorecard.impact_ratio == pytest.approx(ratio, abs=5e-4)
    assert by_group(result, "p_value")["Minority"] == pytest.approx(p, rel=0.02)
    assert ("not statistically significant" in result.finding.sentence) == doubt
    assert result.finding.verdict == ("cannot_tell" if doubt else "fails")


def test_a_reference_sets_the_ratios_shown_and_not_the_finding(run, saved, tmp_path):
    path = saved(decided(White=(500, 1000), Black=(400, 1000), Asian=(180, 300)))
    flags = [*LOG, "--reference", "group=white", "--report", tmp_path / "r.html"]
    groups = {
        g["group"]: g for g in run("audit", path, *flags, "--json").json["scorecard"]["groups"]
    }
    assert {name: g["impact_ratio"] for name, g in groups.items()} == pytest.approx(
        {"White": 1, "Black": 0.8, "Asian": 1.2}
    )
    assert [name for name, g in groups.items() if g["is_reference"]] == ["White"]
    report = as_written((tmp_path / "r.html").read_text("utf-8")).split("<script")[0]
    for shown in (run("audit", path, *flags).out, report):
        assert ("0.800" in shown, re.search(r"Impact ratio +(<b>)?0.67", shown) is not None) == (
            True,
            True,
        )
    assert "0.667" in run("audit", path, *flags, "--local-law-144").out


@pytest.mark.slow
def test_a_reference_does_not_narrow_the_search():
    people = applicants(3000)
    plain, chosen = (
        study(people, reference=each).tradeoff(rate=0.5).find(min_impact_ratio=0.8)
        for each in (None, {"sex": "female"})
    )
    assert (chosen.c, chosen.threshold, chosen.meets_target) == (plain.c, plain.threshold, True)
    assert chosen.scores(people).equals(plain.scores(people))
    assert chosen.scorecard.impact_ratio > 0.8


@given(st.lists(st.integers(0, 400), min_size=4, max_size=4))
def test_p_values_equal_scipys(cells):
    a, b, c, d = cells
    assume(a + b and c + d)
    ours = exact_p(Rate(np.array(a), np.array(a + b)), Rate(np.array(c), np.array(c + d)))
    assert ours == pytest.approx(fisher_exact([[a, b], [c, d]]).pvalue, rel=1e-6, abs=1e-300)


@pytest.mark.slow
def test_with_no_true_difference_the_gate_beyond_chance_seldom_fails():
    rng = np.random.default_rng(0)
    sizes = np.column_stack([np.full((2000, 2), 1000), rng.integers(5, 100, (2000, 10))])
    hired = rng.binomial(sizes, 0.3)
    cells = np.zeros((*sizes.shape, 3, 2), int)
    cells[..., UNKNOWN, :] = np.stack([sizes - hired, hired], axis=-1)

    part = Breakdown("g", tuple("abcdefghijkl"), Tally(cells, True))
    counts = Counts(Tally(cells.sum(axis=1), True), (part,))
    findings = [judge_decisions(counts[at], Criterion()) for at in range(500)]
    assert np.mean([not each.passes(beyond_chance=True) for each in findings]) <= 0.06
    assert np.mean([not each.passes() for each in findings]) > 0.8


def test_like_with_like_on_several_columns_at_once(run, saved, tmp_path):
    rng = np.random.default_rng(1)
    is_a = rng.random(8000) < 0.5
    senior, city = (rng.random(8000) < 0.3 + 0.4 * is_a for _ in range(2))
    hired = rng.random(8000) < 0.1 + 0.35 * senior + 0.35 * city
    log = pd.DataFrame({"group": np.where(is_a, "A", "B"), "years": senior * 10 + rng.random(8000)})
    path = saved(log.assign(city=city, decision=np.where(hired, "hired", "rejected")))
    one = run("audit", path, *LOG, "--within", "city", "--json").json["within"][0]["within_gap"]
    flags = [
        "--within",
        "city",
        "--within",
        "years",
        "--bands",
        "years=5",
        "--report",
        tmp_path / "r",
    ]
    both = run("audit", path, *LOG, *flags, "--json").json["within"][0]["within_gap"]
    assert one["high"] < -0.05 < both["low"] < 0 < both["high"]
    assert "no gap between" in run("audit", path, *LOG, *flags).out.split("Next:")[0]
    assert (
        "no gap between" in as_written((tmp_path / "r").read_text("utf-8")).split('class="page"')[0]
    )


@pytest.mark.parametrize(("women", "men"), [((26, 70), (48, 62)), ((185, 500), (31, 40))])
def test_beyond_chance_the_largest_group_cannot_hide_that_it_is_behind(women, men):
    log = Study(decided(women=women, men=men), protected="group")
    found = log.audit(
        prediction="decision", favoured="hired", min_impact_ratio=0.8, beyond_chance=True
    )
    assert found.scorecard.impact_ratio == pytest.approx(women[0] / women[1] / (men[0] / men[1]))
    assert found.meets_target is False


def test_beyond_chance_a_table_of_only_small_groups_seldom_fails_by_luck():
    rng, failed = np.random.default_rng(0), 0
    for sizes in rng.integers(40, 99, (500, 8)):
        rate = Rate(rng.binomial(sizes, 0.3), sizes)
        failed += GroupRates(rate, np.ones(8, bool), True).differ(np.ones((8, 8), bool)).any()
    assert failed / 500 <= 0.06
