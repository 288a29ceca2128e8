"""How well a score ranks, and what it means, within each group: AUC and calibration.

AUC is the Mann–Whitney statistic with ties counted as half. Its interval comes from DeLong's
placements (DeLong and others, 1988), summed by person, and is taken on the logit scale.
"""

from dataclasses import dataclass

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

_BANDS = 10
_TAILS = np.array([0.005, 0.995])  # a few wild scores must not stretch the bands


@dataclass(frozen=True, eq=False)
class ScoreQuality:
    """By group, among the people who have an outcome. `base_rate` is the share who are positive."""

    attribute: str
    groups: tuple[str | None, ...]
    auc: Estimate
    mean_score: Floats
    base_rate: Rate


@dataclass(frozen=True, eq=False)
class Calibration:
    """By (group, band of scores). A band with under 30 of a group's people is undefined.

    `edges` lie between the bands.
    """

    edges: Floats
    mean_score: Floats
    base_rate: Rate


def score_quality(people: People, scores: Floats, sign: int = 1) -> list[ScoreQuality]:
    """For each recorded attribute. `sign` is −1 where a low score is the positive one."""
    rows = np.flatnonzero((people.labels != UNKNOWN) & ~np.isnan(scores))
    if not len(rows):
        return []
    people, scores, found = people.take(rows), scores[rows], []
    values, ranks = np.unique(sign * scores, return_inverse=True)
    for attribute in (each for each in people.attributes if not each.is_estimated):
        codes, aucs, means = attribute.codes, [], []
        for at in range(len(attribute.groups)):
            own = np.flatnonzero(codes == at)
            sampling = people.sampling.take(own)
            aucs.append(_auc(ranks[own], people.labels[own], sampling))
            # Summed by distinct score, so that a table of counts gives the very same figure.
            masses = np.bincount(ranks[own], sampling.masses_of(len(own)), len(values))
            means.append(sign * divide((masses * values).sum(), masses.sum()))
        auc, base_rate = Estimate(*np.array(aucs).T), _base_rate(people, codes, len(means))
        found.append(
            ScoreQuality(attribute.name, attribute.groups, auc, np.array(means), base_rate)
        )
    return found


def calibration(people: People, scores: Floats, attribute: Attribute) -> Calibration:
    """In bands of equal width, since equal counts would crowd the low scores of a rare outcome."""
    low, high = weighted_quantiles(scores, _TAILS, people.sampling.masses)
    edges = np.linspace(low, high, _BANDS + 1)[1:-1]
    cells = attribute.codes * _BANDS + np.searchsorted(edges, scores, side="right")
    shape = (len(attribute.groups), _BANDS)
    base_rate = _base_rate(people, cells, shape[0] * _BANDS)
    masses = people.sampling.masses_of(len(scores)) * (people.labels != UNKNOWN)
    mean_score = divide(np.bincount(cells, masses * scores, shape[0] * _BANDS), base_rate.size)
    is_enough = base_rate.people >= LEAST_GROUP
    return Calibration(
        edges,
        np.where(is_enough, mean_score, np.nan).reshape(shape),
        base_rate.mapped(lambda part: (part * is_enough).reshape(shape)),
    )


def _base_rate(people: People, cells: Ints, size: int) -> Rate:
    """By cell: the share who are positive, of those with an outcome."""
    sums = people.sampling.sums(2 * people.labels.astype(int), 6, cells, size)
    return Tally.of(sums, favourable_is_positive=True).positive_labels()


def _auc(ranks: Ints, labels: Ints, sampling: Sampling) -> tuple[float, float, float]:
    """The AUC and the ends of its interval. It is undefined unless both outcomes are there."""
    is_positive, masses = labels == POSITIVE, sampling.masses_of(len(ranks))
    positives, negatives = masses[is_positive].sum(), masses[~is_positive].sum()
    if not (positives and negatives):
        return np.nan, np.nan, np.nan

    positive_at, negative_at = (
        np.bincount(ranks, masses * side) for side in (is_positive, ~is_positive)
    )
    negatives_below = negative_at.cumsum() - negative_at / 2
    positives_above = positives - positive_at.cumsum() + positive_at / 2
    auc = float((positive_at * negatives_below).sum() / (positives * negatives))
    # A person's placement is the share of the other outcome's people who are ranked rightly.
    placements = np.where(
        is_positive, negatives_below[ranks] / negatives, positives_above[ranks] / positives
    )
    influence = (placements - auc) / np.where(is_positive, positives, negatives)
    error = np.sqrt(sampling.scatter(influence)[0])
    if not (0 < auc < 1 and error > 0):
        return auc, np.nan, np.nan
    reach = critical_value() * error / (auc * (1 - auc))
    return auc, float(expit(logit(auc) - reach)), float(expit(logit(auc) + reach))
