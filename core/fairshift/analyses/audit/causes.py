"""Why is there a gap, when no model reads the protected column?"""

from dataclasses import dataclass, replace

import numpy as np

from fairshift.analyses.audit.proxies import Proxies, find_proxies, gap_by_column
from fairshift.analyses.cohort import Cohort, Origin, gather
from fairshift.analyses.settings import Settings, Sources
from fairshift.analyses.split import make_split
from fairshift.analyses.tradeoff.analysis import trace_plan
from fairshift.analyses.tradeoff.path_metrics import GroupRate, extremes
from fairshift.metrics.counts import Counts
from fairshift.models.linear import fit_unconstrained
from fairshift.models.plain import plain_scores
from fairshift.models.scored_path import DEFAULT_THRESHOLD
from fairshift.models.training import Training
from fairshift.notices import Progress, silent

MOST_PROXY_ROWS = 50_000


@dataclass(frozen=True, eq=False)
class ThreeModels:
    """`carriers` splits the unconstrained logistic model's gap between `groups` by column."""

    with_protected: Counts
    without: Counts
    constrained: Counts
    groups: tuple[GroupRate, GroupRate] | None
    carriers: dict[str, float]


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
    sources: Sources, settings: Settings, progress: Progress = silent
) -> ThreeModels:
    cohort = _own_rows(sources, settings)
    split = make_split(cohort, settings.seed)
    result = trace_plan(cohort, split, settings, lambda share, task: progress(0.7 * share, task))
    counts = result.frontier.at_threshold(DEFAULT_THRESHOLD)
    progress(0.7, "Fitting a model that reads the protected columns")
    kinds = cohort.roles.kinds(sources.table, cohort.roles.protected)
    reading = replace(cohort, features={**cohort.features, **kinds})
    groups, carriers = extremes(counts[-1]), {}
    if groups is not None:
        data = cohort.encode(split.final)
        coef, _ = fit_unconstrained(Training.on(data, split.final, settings.seed))
        low, high = (result.frontier.people.members(each.attribute, each.group) for each in groups)
        carriers = gap_by_column(data.encoder, data.X[split.scored], coef, high, low)
    return ThreeModels(_plain_counts(reading, settings), counts[-1], counts[0], groups, carriers)


def without_column(sources: Sources, settings: Settings, column: str) -> Counts:
    roles = replace(settings.roles, ignore=(*settings.roles.ignore, column))
    return _plain_counts(_own_rows(sources, replace(settings, roles=roles)), settings)


def _own_rows(sources: Sources, settings: Settings) -> Cohort:
    """The table as one population."""
    cohort = gather(Sources(sources.table), settings.roles)
    return replace(cohort, origin=np.full_like(cohort.origin, Origin.MAIN))


def _plain_counts(cohort: Cohort, settings: Settings) -> Counts:
    split = make_split(cohort, settings.seed)
    scores = [
        plain_scores(
            Training.on(cohort.encode(fold.fit), fold.fit, settings.seed),
            settings.model,
            fold.scored,
        )
        for fold in split.folds
    ]
    return cohort.people.take(split.scored).count(np.concatenate(scores) >= DEFAULT_THRESHOLD)
