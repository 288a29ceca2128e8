"""The intervals, in simulation."""

import numpy as np
import pytest

from fairshift.metrics.counts import Breakdown, Counts
from fairshift.metrics.definitions import Metric
from fairshift.metrics.rates import Rate
from fairshift.metrics.sampling import Sampling
from fairshift.metrics.tally import Tally
from fairshift.questions.audit.strata import like_for_like

RUNS = 3000
CASES = [
    ((0.3, 0.3), (500, 500)),
    ((0.3, 0.3, 0.3, 0.3), (400, 200, 100, 40)),
    ((0.1, 0.3), (60, 900)),
    ((0.02, 0.05, 0.05), (200, 200, 50)),
    ((0.9, 0.8, 0.6, 0.6, 0.6), (100, 100, 100, 100, 100)),
]


def simulate(rates, sizes):
    """Half of each group is positive, and decisions ignore the label."""
    rng = np.random.default_rng(0)
    half = np.array(sizes)[:, None] // 2 * [1, 1, 0]
    favoured = rng.binomial(half, np.array(rates)[:, None], (RUNS, *half.shape))
    cells = np.stack([half - favoured, favoured], axis=-1)
    part = Breakdown("a", tuple(map(str, range(len(rates)))), Tally(cells, True))
    return Counts(Tally(cells.sum(axis=1), True), (part,))


def coverage(estimate, truth):
    return np.mean((estimate.low <= truth + 1e-12) & (truth - 1e-12 <= estimate.high), axis=0).min()


@pytest.mark.parametrize(("rates", "sizes"), CASES)
def test_intervals_cover_the_truth(rates, sizes):
    counts, rates = simulate(rates, sizes), np.array(rates)
    part, overall = counts.breakdowns[0], np.average(rates, weights=sizes)
    assert coverage(part.estimate(Metric.FAVOURABLE_RATE), rates) >= 0.92
    assert coverage(part.estimate(Metric.RATIO_TO_EVERYONE), rates / overall) >= 0.92
    assert coverage(counts.estimate(Metric.F1), 2 * overall / (1 + 2 * overall)) >= 0.92
    assert coverage(counts.estimate(Metric.IMPACT_RATIO), rates.min() / rates.max()) >= 0.92
    for gap in (Metric.PARITY_GAP, Metric.OPPORTUNITY_GAP, Metric.ODDS_GAP):
        assert coverage(counts.estimate(gap), np.ptp(rates)) >= 0.92


def test_the_gaps_interval_is_hardly_wider_than_the_textbooks():
    gap = simulate((0.2, 0.4), (2000, 3000)).estimate(Metric.PARITY_GAP)
    textbook = 2 * 1.96 * np.sqrt(0.2 * 0.8 / 2000 + 0.4 * 0.6 / 3000)
    assert np.max(gap.high - gap.low) < 1.2 * textbook


def test_the_like_for_like_interval_covers_a_common_gap():
    rng, base = np.random.default_rng(0), np.array([0.1, 0.4, 0.7])
    levels = np.repeat([0, 1, 2, 0, 1, 2], [200, 50, 20, 30, 80, 300])
    in_group, gaps = np.arange(680) < 270, []
    for favoured in rng.random((1000, 680)) < base[levels] + 0.1 * in_group:
        rates = Rate(np.bincount(~in_group, favoured), np.bincount(~in_group))
        gaps.append(like_for_like(in_group, levels, favoured, Sampling(), rates).within)
    assert 0.92 <= np.mean([gap.low <= 0.1 <= gap.high for gap in gaps]) <= 0.98
