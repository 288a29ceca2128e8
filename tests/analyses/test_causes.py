"""Shift, the Why? tab and Monitor's explanation say nothing that their own tables contradict."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from scipy.stats import fisher_exact, norm, sem

from fairshift.cohort.settings import Settings
from fairshift.metrics.comparison import gap_change
from fairshift.metrics.counts import People
from fairshift.metrics.definitions import Metric
from fairshift.metrics.finding import judge
from fairshift.metrics.operating import OperatingPoint
from fairshift.metrics.rates import Estimate
from fairshift.metrics.skill import Flaw, strictest_useful
from fairshift.options import Method
from fairshift.people.groups import Attribute
from fairshift.people.roles import Roles
from fairshift.questions.audit.causes import NamedPair, models_sheet, three_models_sentence
from fairshift.questions.monitor.explaining import explain_period, explanation_sheet, why_sentence
from fairshift.questions.shift.fairness import under_shift_sentence
from fairshift.questions.shift.words import gains_sheet, methods_sheet, shift_headline, what_helps
from tests.people import applicants, jobs, lender, monthly_log, sources, study


def two_processes(groups, seed, each=200):
    rng, codes = np.random.default_rng(seed), np.arange(each * groups) % groups
    attribute = Attribute("g", tuple(map(str, range(groups))), codes)
    before, decided = rng.normal(size=len(codes)) + rng.normal(0, 0.5, (2, len(codes))) > 0
    return People(np.zeros(len(codes), int), (attribute,)), decided, before


def test_a_gaps_change_has_the_paired_interval_of_one_pair_among_all():
    people, decided, before = two_processes(5, 0, 2000)
    codes = people.attributes[0].codes
    rates = pd.Series(before).groupby(codes).mean()
    high, low = ((1.0 * decided - before)[codes == at] for at in (rates.idxmax(), rates.idxmin()))
    reach = norm.isf(0.025 / 10) * np.hypot(sem(high), sem(low))
    found, change = gap_change(people, decided, before, Metric.PARITY_GAP), high.mean() - low.mean()
    assert (found.low, found.high) == pytest.approx((change - reach, change + reach), abs=1e-4)


def test_the_extremes_of_ten_groups_do_not_narrow_by_luck():
    found = [gap_change(*two_processes(10, seed), Metric.PARITY_GAP) for seed in range(200)]
    assert np.mean([each.high < 0 for each in found]) <= 0.05


def patients(rows, sick, seed):
    """A hospital at which the share `sick` has the disease."""
    rng = np.random.default_rng(seed)
    ill = rng.random(rows) < sick
    signs = (rng.normal(size=(3, rows)) + 0.9 * ill).round(2)
    return pd.DataFrame(signs.T, columns=["pain", "pressure", "pulse"]).assign(
        sex=rng.choice(["female", "male"], rows), disease=np.where(ill, "yes", "no")
    )


def moved_to(new, old=None):
    old = patients(800, 0.49, 0) if old is None else old
    return study(old, label="disease", favourable="no").shift(new).analysis


@pytest.mark.parametrize("seed", range(1, 7))
def test_the_headline_quotes_the_tables_gain_and_the_base_rate(seed):
    old, new = patients(800, 0.49, 0), patients(40 * seed + 90, 0.93, seed)
    shift = moved_to(new, old)
    said, sheet = shift_headline(shift), gains_sheet(shift)
    was, now = ((each["disease"] == "yes").mean() for each in (old, new))
    assert f"go from {was:.1%} to {now:.1%}" in said
    sure = [cell for cell in sheet["Accuracy"] if "(+" in cell]
    if sure:
        assert any(cell in said for cell in sure)
        assert "no method is clearly" not in said
    else:
        assert "could be chance" in said or "no method" in said


def test_a_sure_gain_is_said_though_the_old_model_was_chosen():
    shift = replace(moved_to(patients(1200, 0.85, 1)), recommended=Method.OLD_ONLY)
    said = what_helps(shift)
    assert any(cell in said for cell in gains_sheet(shift)["Accuracy"] if "(+" in cell)
    assert "no method" not in said


def test_a_choice_that_is_surely_worse_is_withdrawn():
    shift = replace(moved_to(patients(400, 0.49, 1)), recommended=Method.NEW_ONLY)
    assert "New rows only (recommended)" in methods_sheet(shift)["Method"].tolist()
    loss = Estimate(*np.array([-0.1, -0.15, -0.05]))
    chosen = shift.results[Method.NEW_ONLY]
    worse = replace(chosen, changes=dict.fromkeys(chosen.changes, loss))
    shift = replace(shift, results={**shift.results, Method.NEW_ONLY: worse})
    assert what_helps(shift).startswith("We recommend no method")
    assert not methods_sheet(shift)["Method"].str.contains("recommended").any()


@pytest.mark.parametrize("seed", range(4))
def test_a_base_rate_is_said_exactly_when_fishers_test_finds_it_moved(seed):
    old, new = patients(800, 0.49, 0), patients(300, 0.47 + 0.04 * seed, seed + 1)
    table = [each["disease"].value_counts().sort_index() for each in (old, new)]
    said = shift_headline(moved_to(new, old))
    assert ("with an outcome" in said) == (fisher_exact(table).pvalue < 0.025)


def test_accuracy_from_one_decision_for_all_is_not_recommended():
    new = patients(1000, 0.5, 1)
    new["disease"] = np.where(np.random.default_rng(2).random(1000) < 0.93, "yes", "no")
    shift = moved_to(new)
    assert shift.results[Method.NEW_ONLY].changes[Metric.ACCURACY].low > 0.2
    assert shift.results[Method.NEW_ONLY].flaw is Flaw.ONE_DECISION
    assert what_helps(shift).startswith("We recommend no method")
    names = methods_sheet(shift)["Method"].tolist()
    assert "New rows only (one decision for nearly all)" in names
    assert not any("recommended" in name for name in names)


def test_a_column_that_spreads_is_a_shift_though_no_line_can_tell():
    new = applicants(1500, 1)
    new["test score"] = 1500 + 2 * (new["test score"] - 1500)
    assert "differs in “test score”" in study(applicants(1500)).shift(new).summary()[0]


def defendants(rows=5000, seed=0):
    """The one telling column goes with race, so the strictest model flags next to nobody."""
    rng = np.random.default_rng(seed)
    race = rng.choice(["black", "white", "native"], rows, p=[0.55, 0.445, 0.005])
    priors = (rng.normal(size=rows) + (race != "white")).round(2)
    again = rng.random(rows) < expit(priors - 1.2)
    return pd.DataFrame({"race": race, "priors": priors, "again": np.where(again, "yes", "no")})


CHARGED = Settings(
    Roles("again", ("yes",), protected=("race",), favourable="no"),
    operating_point=OperatingPoint(0.5),
)


@pytest.mark.parametrize(
    "pair", [NamedPair("race", "black", "white"), NamedPair("race", "white", "native")]
)
def test_why_explains_the_pair_that_it_is_given(pair):
    steps = jobs(sources(defendants()))
    models, frontier = steps.three_models(CHARGED, pair), steps.tradeoff(CHARGED).frontier
    own, other = (
        1 - frontier.decisions(-1)[frontier.people.members("race", g)].mean() for g in pair[1:]
    )
    assert models.without.ratio.value == pytest.approx(own / other)
    assert np.sign(models.carriers["priors"]) == np.sign(other - own)
    said, sheet = three_models_sentence(models), models_sheet(models, {})
    assert f"how often “{pair.group}” are favoured, over how often “{pair.against}”" in said
    assert all(cell in said for cell in sheet["Ratio"])


def test_why_does_not_offer_a_model_that_finds_nobody():
    steps = jobs(sources(defendants()))
    counts = steps.tradeoff(CHARGED).frontier.counts
    assert counts[0].estimate(Metric.RECALL).value < 0.01
    pair = judge(counts[-1]).lead
    assert (pair.group, pair.against) == ("black", "white")
    assert steps.three_models(CHARGED, pair).constrained.counts.estimate(Metric.RECALL).value > 0.1
    assert steps.three_models(CHARGED, NamedPair("race", "black", "martian")) is None


def test_a_model_that_barely_beats_chance_is_not_the_fair_one():
    labels = np.arange(200_000) % 2
    draws = np.random.default_rng(0).random(len(labels))
    path = [draws < 0.5 + skill * (labels - 0.5) for skill in (0.04, 0.15, 0.25, 0.4)]
    everyone = People(labels, ()).count_each(path).everyone
    assert everyone.skill().low[0] > 0
    assert strictest_useful(everyone, np.full(4, 0.5)) == 2


def test_why_quotes_no_ratio_where_no_model_has_skill():
    people = defendants().assign(again=np.random.default_rng(1).choice(["yes", "no"], 5000))
    models = jobs(sources(people)).three_models(CHARGED, NamedPair("race", "black", "white"))
    assert models.constrained is None
    assert "cannot explain the gap" in three_models_sentence(models)


def test_the_promise_under_shift_is_that_of_a_useful_model():
    found = jobs(sources(defendants(), new=defendants(3000, 1))).fairness_under_shift(CHARGED)
    for stage in (found.promised, found.corrected):
        recall = stage.metrics.estimates[Metric.RECALL].value
        assert recall[0] < 0.01 < 0.1 < recall[stage.point]
    assert "1.000 (" not in under_shift_sentence(found)


def explained(log, **roles):
    result = lender(log, **roles).monitor(
        period="date", every="month", score="score", threshold=0.5
    )
    return explain_period(result.analysis, -1)


@pytest.mark.parametrize("repeats", [1, 8])
def test_no_column_is_named_where_none_has_moved(repeats):
    named = []
    for seed in range(20):
        log = monthly_log(2, 150, seed)
        log = log.loc[log.index.repeat(repeats)]
        found = explained(log, **({"person": "id"} if repeats > 1 else {}))
        cells = set(explanation_sheet(found)["Who applied"])
        named.append("no column" not in why_sentence(found) or cells != {"no clear change"})
    assert sum(named) <= 2


def test_only_the_group_whose_applicants_moved_has_a_part_for_them():
    log = monthly_log(2, 3000)
    log.loc[(log["date"].dt.month == 2) & (log["group"] == "B"), "income"] -= 0.6
    found = explained(log.assign(score=expit(1.5 * log["income"] - log["debt"])))
    assert "what moved most is “income”." in why_sentence(found)
    cells = explanation_sheet(found).set_index("Group")["Who applied"]
    assert (cells["group A"], cells["group B"][0]) == ("no clear change", "−")


def branches(strictness):
    """In the second month half of the people go to branch 105, the middle one of nine."""
    log, rng = monthly_log(2, 3000), np.random.default_rng(1)
    is_sent = (log["date"].dt.month == 2) & (rng.random(6000) < 0.5)
    log["branch"] = np.where(is_sent, 105, rng.integers(101, 110, 6000))
    return log.assign(score=expit(log["income"] - strictness * (log["branch"] == 105)))


def test_a_code_stored_as_a_number_is_asked_about_and_the_remedy_works():
    log = branches(2)
    found = explained(log)
    assert "Is “branch” a code?" in why_sentence(found)
    assert "--categorical" in why_sentence(found)
    assert set(explanation_sheet(found)["Who applied"]) == {"is “branch” a code?"}
    first, later = (part for _, part in log.groupby(log["date"].dt.month))
    rates = (first["score"] >= 0.5).groupby(first["branch"]).mean()
    by_pandas = later["branch"].map(rates).mean() - (first["score"] >= 0.5).mean()
    assert found.changes[0].code.explains == pytest.approx(by_pandas)
    mended = explained(log, categorical="branch").changes[0]
    assert mended.code is None
    assert mended.predicted == pytest.approx(mended.now, abs=0.03)


def test_a_number_is_not_called_a_code_unless_that_explains_the_change():
    treated, poorer = branches(0), monthly_log(2, 3000)
    treated.loc[treated["date"].dt.month == 2, "score"] *= 0.7
    poorer["income"] = (4 * poorer["income"] - 3 * (poorer["date"].dt.month == 2)).round()
    poorer["score"] = expit(poorer["income"] / 3)
    for log in (treated, poorer):
        everyone = (found := explained(log)).changes[0]
        assert everyone.now < everyone.before - 0.15
        assert "a code" not in why_sentence(found)
