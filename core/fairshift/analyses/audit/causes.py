"""Why is there a gap, when no model reads the protected column?"""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from fairshift.analyses.audit.proxies import Proxies, find_proxies, gap_by_column
from fairshift.analyses.cohort import Cohort
from fairshift.analyses.tradeoff.analysis import Tradeoff
from fairshift.metrics.counts import Counts
from fairshift.metrics.finding import Pair, judge
from fairshift.metrics.operating import OperatingPoint
from fairshift.metrics.own_scores import OwnScores
from fairshift.models.linear import fit_unconstrained
from fairshift.notices import Progress, silent
from fairshift.tables.columns import Kind

MOST_PROXY_ROWS = 50_000


@dataclass(frozen=True, eq=False)
class ThreeModels:
    """`carriers` has each column's part in the logistic model's lead for the favoured group."""

    with_protected: Counts
    without: Counts
    constrained: Counts
    groups: Pair | None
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


def compare_three_models(result: Tradeoff, progress: Progress = silent) -> ThreeModels:
    """`result` is the frontier on the table as one population."""
    cohort, split, counts = result.cohort, result.split, result.frontier.counts
    progress(0.5, "Fitting a model that reads the protected columns")
    kinds = {column: cohort.kinds[column] for column in cohort.roles.protected}
    groups, carriers = judge(counts[-1]).lead, {}
    if groups is not None:
        training = result.fits.final.training
        coef, _ = fit_unconstrained(training)
        people = result.frontier.people
        masses = people.sampling.masses_of(len(people))
        low, high = (
            masses * people.members(groups.attribute, g) for g in (groups.group, groups.against)
        )
        coef = coef if people.favourable_is_positive else -coef
        carriers = gap_by_column(training.encoder, training.X[split.scored], coef, high, low)
    reading = _plain_counts(result, {**cohort.features, **kinds})
    return ThreeModels(
        reading, counts[-1], counts[0], groups, carriers, result.settings.operating_point
    )


def without_column(result: Tradeoff, column: str) -> Counts:
    return _plain_counts(result, {c: k for c, k in result.cohort.features.items() if c != column})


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
