"""Whether figures reach a stated level, so that a pipeline can stop on an unfair result."""

from fairshift.metrics.counts import Counts
from fairshift.metrics.definitions import Metric
from fairshift.notices import InputError


def check_ratio(least: float | None) -> None:
    if least is not None and not 0 <= least <= 1:
        raise InputError(
            f"The impact ratio must lie between 0 and 1, such as 0.8, and not {least:g}.",
            "min_impact_ratio",
        )


def falling_short(counts: Counts, metric: Metric, level: float) -> Counts | None:
    """The first attribute's counts that miss. An undefined figure misses, or it would go unseen."""
    parts = [counts.only(part) for part in counts.breakdowns] or [counts]
    missed = (p for p in parts if not metric.direction * (p.estimate(metric).value - level) >= 0)
    return next(missed, None)


def reaches(counts: Counts, metric: Metric, level: float) -> bool:
    return falling_short(counts, metric, level) is None
