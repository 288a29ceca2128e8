"""Why is there a gap, when no model reads the protected column?"""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from fairshift.analyses.audit.proxies import Proxies, find_proxies, gap_by_column
from fairshift.analyses.cohort import Cohort
from fairshift.analyses.tradeoff.analysis import Tradeoff
from fairshift.analyses.tradeoff.path_metrics import GroupRate, extremes
from fairshift.metrics.counts import Counts
from fairshift.metrics.operating import OperatingPoint
from fairshift.models.linear import fit_unconstrained
from fairshift.notices import Progress, silent
from fairshift.tables.columns import Kind
from fairshift.tables.table import Table

MOST_PROXY_ROWS = 50_000


@dataclass(frozen=True, eq=False)
class ThreeModels:
    """`carriers` splits the unconstrained logistic model's gap between `groups` by column."""

    with_protected: Counts
    without: Counts
    constrained: Counts
    groups: tuple[GroupRate, GroupRate] | None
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
    result: Tradeoff, table: Table, progress: Progress = silent
) -> ThreeModels:
    """`result` is the frontier on the table as one population."""
    cohort, split, counts = result.cohort, result.split, result.frontier.counts
    progress(0.5, "Fitting a model that reads the protected columns")
    kinds = cohort.roles.kinds(table, cohort.roles.protected)
    groups, carriers = extremes(counts[-1]), {}
    if groups is not None:
        training = result.fits.final.training
        coef, _ = fit_unconstrained(training)
        low, high = (result.frontier.people.members(each.attribute, each.group) for each in groups)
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
    return result.frontier.people.count(scores >= result.frontier.cutoff.threshold_among(scores))
