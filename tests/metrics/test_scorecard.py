import math

import numpy as np
import pandas as pd
import pytest
from fairlearn import metrics as fairlearn
from scipy.stats import binomtest
from sklearn import metrics as sklearn

from fairshift import scorecard
from fairshift.metrics.counts import People
from fairshift.people.groups import attributes_from

ORACLES = {
    "accuracy": sklearn.accuracy_score,
    "precision": sklearn.precision_score,
    "recall": sklearn.recall_score,
    "f1": sklearn.f1_score,
    "false_positive_rate": fairlearn.false_positive_rate,
    "false_negative_rate": fairlearn.false_negative_rate,
    "favourable_rate": fairlearn.selection_rate,
}


def from_confusion(tp, fn, fp, tn):
    return scorecard(*(np.repeat(side, [tp, fn, fp, tn]) for side in ([1, 1, 0, 0], [1, 0, 1, 0])))


def selected(**groups):
    """A scorecard from each group's (selected, size)."""
    decided = np.concatenate([np.arange(size) < hits for hits, size in groups.values()])
    names = np.repeat(list(groups), [size for _, size in groups.values()])
    return scorecard(np.arange(len(names)) % 2, decided, sensitive_features=names)


def random_case(seed, n=1500):
    rng = np.random.default_rng(seed)
    group = rng.integers(0, 2 + seed % 3, n)
    y = (rng.random(n) < 0.3 + 0.1 * group).astype(int)
    return y, np.where(rng.random(n) < 0.15 + 0.07 * group, 1 - y, y), group


@pytest.mark.parametrize(
    ("confusion", "figures"),
    [((5, 15, 20, 60), (0.65, 0.2, 0.25, 0.222)), ((15, 5, 20, 60), (0.75, 0.429, 0.75, 0.545))],
)
def test_figures_worked_by_hand(confusion, figures):
    card = from_confusion(*confusion)
    assert (card.tp, card.fn, card.fp, card.tn) == confusion
    assert (card.accuracy, card.precision, card.recall, card.f1) == pytest.approx(figures, abs=5e-4)


@pytest.mark.parametrize("seed", range(6))
def test_figures_equal_fairlearns(seed):
    y, decided, group = random_case(seed)
    card = scorecard(y, decided, sensitive_features=group)
    theirs = fairlearn.MetricFrame(
        metrics=ORACLES, y_true=y, y_pred=decided, sensitive_features=group
    )
    np.testing.assert_allclose(card.groups[list(ORACLES)], theirs.by_group)
    np.testing.assert_allclose([getattr(card, name) for name in ORACLES], theirs.overall)
    rates = theirs.by_group["favourable_rate"]
    np.testing.assert_allclose(card.groups["impact_ratio"], rates / rates.max())
    np.testing.assert_allclose(card.groups["ratio_to_everyone"], rates / decided.mean())
    for name, oracle in {
        "impact_ratio": fairlearn.demographic_parity_ratio,
        "parity_gap": fairlearn.demographic_parity_difference,
        "opportunity_gap": fairlearn.equal_opportunity_difference,
        "odds_gap": fairlearn.equalized_odds_difference,
    }.items():
        assert getattr(card, name) == pytest.approx(oracle(y, decided, sensitive_features=group))


def test_fairness_follows_the_favourable_side_and_precision_the_positive():
    y, decided, group = random_case(1)
    card = scorecard(y, decided, sensitive_features=group, favourable=0)
    flipped = {"y_true": 1 - y, "y_pred": 1 - decided, "sensitive_features": group}
    assert card.precision == sklearn.precision_score(y, decided)
    assert card.impact_ratio == pytest.approx(fairlearn.demographic_parity_ratio(**flipped))
    assert card.opportunity_gap == pytest.approx(fairlearn.equal_opportunity_difference(**flipped))


@pytest.mark.parametrize(("hits", "size"), [(0, 10), (5, 20), (20, 20), (431, 1000)])
def test_rate_intervals_are_wilsons(hits, size):
    wilson = binomtest(hits, size).proportion_ci(method="wilson")
    assert from_confusion(hits, size - hits, 1, 1).intervals["recall"] == pytest.approx(wilson)


def test_gap_interval_is_newcombes_published_example():
    assert selected(a=(56, 70), b=(48, 80)).intervals["parity_gap"] == pytest.approx(
        (0.0524, 0.3339), abs=1e-4
    )


def test_four_fifths_exactly_passes():
    assert selected(a=(60, 100), b=(75, 100)).impact_ratio == 0.8
    assert selected(a=(48, 80), b=(12, 40)).impact_ratio == 0.5


def test_nobody_favoured_is_undefined_and_not_fair():
    card = selected(a=(0, 50), b=(0, 50))
    assert card.favourable_rate == 0
    assert math.isnan(card.impact_ratio)
    assert math.isnan(card.precision)
    assert card.groups[["impact_ratio", "ratio_to_everyone"]].isna().all(axis=None)


def test_small_and_missing_groups_are_listed_but_not_in_the_headline():
    groups = ["a"] * 40 + ["b"] * 40 + ["tiny"] * 3 + [None] * 50
    decided = [1] * 20 + [0] * 20 + [1] * 10 + [0] * 30 + [1] * 53
    card = scorecard(decided, decided, sensitive_features=groups)
    assert card.groups["group"].tolist() == ["a", "b", "tiny", None]
    assert card.groups["in_headline"].tolist() == [True, True, False, False]
    assert card.groups["impact_ratio"].tolist() == [1, 0.5, 2, 2]
    assert (card.impact_ratio, card.parity_gap) == (0.5, 0.25)


def test_a_handful_of_rows_gives_counts_and_undefined_rates():
    seven = scorecard([1] * 7, [1] * 7, sensitive_features=[*"aaaabb", np.nan])
    assert seven.groups["n"].tolist() == [4, 2, 1]
    two = scorecard([1, 0], [1, 0], sensitive_features=["a", "b"])
    assert two.groups["recall"].isna().tolist() == [False, True]
    assert (two.impact_ratio, two.intervals["impact_ratio"]) == (0, (0, 1))
    assert math.isnan(two.opportunity_gap)


def test_unlabelled_rows_count_in_the_favourable_rate_alone():
    card = scorecard([1, 0, None, np.nan], [1, 1, 0, 0])
    assert (card.n, card.unlabelled, card.accuracy, card.favourable_rate) == (4, 2, 0.5, 0.5)


@pytest.mark.parametrize(
    ("labels", "decisions", "positive"),
    [
        ((0, 2), (0, 2), 2),
        ((-1, 1), (-1, 1), 1),
        (("no", "yes"), ("no", "yes"), "yes"),
        ((False, True), (0, 1), 1),
        ((0, 1), (0.0, 1.0), 1),
    ],
)
def test_any_two_values_read_alike(labels, decisions, positive):
    y, decided, _ = random_case(0)
    card = scorecard(np.take(labels, y), np.take(decisions, decided), positive=positive)
    assert (card.tp, card.fp) == (np.sum(y & decided), np.sum((1 - y) & decided))


def test_the_index_plays_no_part():
    y, decided, group = random_case(2)
    index = np.random.default_rng(0).permutation(len(y)) + 40_000
    odd = scorecard(
        pd.Series(y, index), pd.Series(decided), sensitive_features=pd.Series(group, index[::-1])
    )
    assert odd.groups.equals(scorecard(y, decided, sensitive_features=group).groups)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (([0, 1], [0]), "2 rows"),
        ((["no", "yes"], [0, 1]), "same two values"),
        ((["no", "yes"], ["no", "no"]), "positive is"),
        (([0, 1], [0, None]), "missing"),
    ],
)
def test_bad_input_names_its_cause(arguments, cause):
    with pytest.raises(ValueError, match=cause):
        scorecard(*arguments)


def test_the_count_table_equals_counting_each_threshold_afresh():
    rng = np.random.default_rng(0)
    groups, labels = rng.integers(0, 3, (500, 2)), rng.integers(0, 3, 500)
    scores, thresholds = np.round(rng.random((2, 500)), 2), np.arange(101) / 100
    table = People(labels, attributes_from(groups, 500)).count_table(scores, thresholds)
    for model, step in [(0, 0), (0, 29), (1, 57), (1, 100)]:
        expected = np.zeros((3, 3, 2), int)
        np.add.at(expected, (groups[:, 1], labels, 1 * (scores[model] >= thresholds[step])), 1)
        np.testing.assert_array_equal(table[model, step].breakdowns[1].tally.cells, expected)
