"""Why is there a gap, when no model reads the protected column?"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from fairshift.analyses.audit.proxies import Proxies, find_proxies, gap_by_column
from fairshift.analyses.cohort import Cohort
from fairshift.analyses.tradeoff.analysis import Tradeoff
from fairshift.analyses.useless import Flaw, flaw_of, strictest_useful
from fairshift.metrics.counts import Counts
from fairshift.metrics.definitions import Metric
from fairshift.metrics.operating import OperatingPoint
from fairshift.metrics.own_scores import OwnScores
from fairshift.metrics.rates import Estimate, Rate, ratio
from fairshift.models.linear import fit_unconstrained
from fairshift.notices import Progress, silent
from fairshift.tables.columns import Kind

MOST_PROXY_ROWS = 50_000


class Compared(NamedTuple):
    """A finding's pair without its figures, so that other figures cost no refit."""

    attribute: str
    group: str
    against: str


@dataclass(frozen=True, eq=False)
class OwnModel:
    """One of our models on the scored rows. `rates` are the pair's, and `ratio` is theirs."""

    counts: Counts
    rates: tuple[Rate, Rate]
    flaw: Flaw | None

    @property
    def ratio(self) -> Estimate:
        return ratio(*self.rates)


@dataclass(frozen=True, eq=False)
class ThreeModels:
    """`constrained` is the strictest that is of any use, if that differs from `without`.

    `carriers` has each column's part in the logistic model's lead of `against` over `group`.
    """

    pair: Compared
    with_protected: OwnModel
    without: OwnModel
    constrained: OwnModel | None
    carriers: dict[str, float]
    operating_point: OperatingPoint


def rank_proxies(cohort: Cohort, rows: np.ndarray) -> list[Proxies]:
    """`rows` come in random order, and at most `MOST_PROXY_ROWS` are used."""
    rows = rows[:MOST_PROXY_ROWS]
    frame, attributes = cohort.feature_frame(rows), cohort.people.take(rows).attributes
    found = (
        find_proxies(frame, cohort.features, each)
        for each in attributes[: len(cohort.roles.protected)]
    )
    return [each for each in found if each is not None]


def compare_three_models(
    result: Tradeoff, pair: Compared, progress: Progress = silent
) -> ThreeModels | None:
    """`result` is the frontier on the table as one population.

    There is nothing to compare if its scored rows lack either group.
    """
    cohort, people, counts = result.cohort, result.frontier.people, result.frontier.counts
    groups = next((each.groups for each in people.attributes if each.name == pair.attribute), ())
    if not all(g in groups and people.members(pair.attribute, g).any() for g in pair[1:]):
        return None
    progress(0.5, "Fitting a model that reads the protected columns")
    kinds = {column: cohort.kinds[column] for column in cohort.roles.protected}
    reading = _own_model(result, pair, _plain_counts(result, {**cohort.features, **kinds}))
    without = _own_model(result, pair, counts[-1])
    strictest = strictest_useful(counts.everyone, result.metrics.expected)
    is_constrained = np.any(result.frontier.decisions(strictest) != result.frontier.decisions(-1))
    return ThreeModels(
        pair,
        reading,
        without,
        _own_model(result, pair, counts[strictest]) if is_constrained else None,
        _carriers(result, pair),
        result.settings.operating_point,
    )


def without_column(result: Tradeoff, pair: Compared, column: str) -> OwnModel:
    features = {c: kind for c, kind in result.cohort.features.items() if c != column}
    return _own_model(result, pair, _plain_counts(result, features))


def _own_model(result: Tradeoff, pair: Compared, counts: Counts) -> OwnModel:
    part = counts.breakdown(pair.attribute)
    rate = part.tally.rate(Metric.FAVOURABLE_RATE)
    rates = rate[part.groups.index(pair.group)], rate[part.groups.index(pair.against)]
    return OwnModel(counts, rates, flaw_of(counts.everyone, result.metrics.expected[-1]))


def _carriers(result: Tradeoff, pair: Compared) -> dict[str, float]:
    training, people = result.fits.final.training, result.frontier.people
    coef, _ = fit_unconstrained(training)
    masses = people.sampling.masses_of(len(people))
    low, high = (masses * people.members(pair.attribute, group) for group in pair[1:])
    coef = coef if people.favourable_is_positive else -coef
    return gap_by_column(training.encoder, training.X[result.split.scored], coef, high, low)


def _plain_counts(result: Tradeoff, features: Mapping[str, Kind]) -> Counts:
    """The unconstrained model with other features, on the same rows at the same cutoff."""
    cohort, settings = replace(result.cohort, features=features), result.settings
    scores = np.concatenate(
        [
            settings.learner.plain_scores(cohort.training(fold.fit, settings), fold.scored)
            for fold in result.split.folds
        ]
    )
    people, cutoff = result.frontier.people, result.frontier.cutoff
    return people.count(scores >= OwnScores(scores, people).threshold(cutoff))
