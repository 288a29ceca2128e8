"""How well a score ranks, and what it means, within each group: AUC and calibration.

AUC is the Mann–Whitney statistic: P(a positive outscores a negative) + P(they tie) / 2. Its
variance comes from DeLong's placement values (DeLong and others, 1988), summed by person, and its
interval is taken on the logit scale.

Calibration is a reliability diagram: the base rate against the mean score, in bands of scores.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import expit, logit

from fairshift.arrays import Floats, Ints, weighted_quantiles
from fairshift.metrics.counts import People
from fairshift.metrics.gaps import LEAST_GROUP
from fairshift.metrics.rates import Estimate, Rate, critical_value, divide
from fairshift.metrics.sampling import Sampling
from fairshift.metrics.tally import Tally
from fairshift.people.groups import Attribute
from fairshift.people.labels import POSITIVE, UNKNOWN

_BANDS = 10  # as is usual in a reliability diagram
# The bands span these quantiles, so that a few extreme scores cannot stretch them.
_TAILS = np.array([0.005, 0.995])


@dataclass(frozen=True, eq=False)
class ScoreQuality:
    """One attribute's figures, each of shape (group,), among the people who have an outcome.

    `base_rate` is the share of them whose label is positive.
    """

    attribute: str
    groups: tuple[str | None, ...]
    auc: Estimate
    mean_score: Floats
    base_rate: Rate

    def without_auc(self) -> "ScoreQuality":
        """Return it with the AUC undefined, for scores of which only the means are known."""
        undefined = np.full(len(self.groups), np.nan)
        return replace(self, auc=Estimate(undefined, undefined, undefined))


@dataclass(frozen=True, eq=False)
class Calibration:
    """A reliability diagram for each group. `edges` are the nine scores between the ten bands.

    `mean_score` and `base_rate` have the shape (group, band). They are undefined where a band has
    under 30 of a group's labelled people.
    """

    edges: Floats
    mean_score: Floats
    base_rate: Rate


def score_quality(people: People, scores: Floats, sign: int = 1) -> list[ScoreQuality]:
    """Return each group's AUC, mean score and base rate, for each attribute with recorded groups.

    Only rows with both a label and a score count. `sign` is −1 where a low score is the positive.
    """
    rows = np.flatnonzero((people.labels != UNKNOWN) & ~np.isnan(scores))
    if not len(rows):
        return []
    people = people.take(rows)
    distinct_scores, ranks = np.unique(sign * scores[rows], return_inverse=True)

    qualities = []
    for attribute in people.attributes:
        if attribute.is_estimated:
            continue
        aucs = []
        mean_scores = []
        for group in range(len(attribute.groups)):
            members = np.flatnonzero(attribute.codes == group)
            sampling = people.sampling.take(members)
            aucs.append(_auc(ranks[members], people.labels[members], sampling))
            # Summed by distinct score, so that a table of counts gives the very same figure.
            row_weights = sampling.masses_of(len(members))
            weights = np.bincount(ranks[members], row_weights, len(distinct_scores))
            mean_scores.append(sign * divide((weights * distinct_scores).sum(), weights.sum()))
        qualities.append(
            ScoreQuality(
                attribute.name,
                attribute.groups,
                auc=Estimate(*np.array(aucs).T),
                mean_score=np.array(mean_scores),
                base_rate=_base_rate(people, attribute.codes, len(attribute.groups)),
            )
        )
    return qualities


def calibration(people: People, scores: Floats, attribute: Attribute) -> Calibration:
    """Return each group's mean score and base rate, in ten bands of scores.

    The bands have equal widths, since equal counts would crowd the low scores of a rare outcome.
    """
    lowest, highest = weighted_quantiles(scores, _TAILS, people.sampling.masses)
    edges = np.linspace(lowest, highest, _BANDS + 1)[1:-1]
    band_of_row = np.searchsorted(edges, scores, side="right")
    cell_of_row = attribute.codes * _BANDS + band_of_row
    shape = (len(attribute.groups), _BANDS)
    n_cells = len(attribute.groups) * _BANDS

    base_rate = _base_rate(people, cell_of_row, n_cells)
    labelled_weights = people.sampling.masses_of(len(scores)) * (people.labels != UNKNOWN)
    score_totals = np.bincount(cell_of_row, labelled_weights * scores, n_cells)
    mean_score = divide(score_totals, base_rate.size)

    has_enough = base_rate.people >= LEAST_GROUP
    return Calibration(
        edges,
        mean_score=np.where(has_enough, mean_score, np.nan).reshape(shape),
        base_rate=base_rate.mapped(lambda array: (array * has_enough).reshape(shape)),
    )


def _base_rate(people: People, cell_of_row: Ints, n_cells: int) -> Rate:
    """Return the share of each cell's labelled people who are positive, of shape (cell,)."""
    # A tally's six kinds are 2 × label + decision. No decision matters here, so all are negative.
    kinds = 2 * people.labels.astype(int)
    sums = people.sampling.sums(kinds, 6, cell_of_row, n_cells)
    return Tally.of(sums, favourable_is_positive=True).positive_labels()


def _auc(ranks: Ints, labels: Ints, sampling: Sampling) -> tuple[float, float, float]:
    """Return the AUC and the two ends of its 95% CI. All are NaN unless both classes are there.

    `ranks` has each row's position among the sorted distinct scores, so tied rows share a rank.
    """
    is_positive = labels == POSITIVE
    weights = sampling.masses_of(len(ranks))
    all_positives = weights[is_positive].sum()
    all_negatives = weights[~is_positive].sum()
    if not (all_positives and all_negatives):
        return np.nan, np.nan, np.nan

    # Each of these is a total weight by rank. Those below or above take in half of the tied.
    positives_at = np.bincount(ranks, weights * is_positive)
    negatives_at = np.bincount(ranks, weights * ~is_positive)
    negatives_below = negatives_at.cumsum() - negatives_at / 2
    positives_above = all_positives - positives_at.cumsum() + positives_at / 2
    auc = float((positives_at * negatives_below).sum() / (all_positives * all_negatives))

    # A row's placement is the share of the other class that it is ranked correctly against.
    placements = np.where(
        is_positive, negatives_below[ranks] / all_negatives, positives_above[ranks] / all_positives
    )
    influence = (placements - auc) / np.where(is_positive, all_positives, all_negatives)
    standard_error = np.sqrt(sampling.scatter(influence)[0])
    if not (0 < auc < 1 and standard_error > 0):
        return auc, np.nan, np.nan

    logit_half_width = critical_value() * standard_error / (auc * (1 - auc))
    low = expit(logit(auc) - logit_half_width)
    high = expit(logit(auc) + logit_half_width)
    return auc, float(low), float(high)
