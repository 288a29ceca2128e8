"""Whether figures reach a stated level, so that a pipeline can stop on an unfair result."""

from collections.abc import Iterator

import numpy as np

from fairshift.metrics.counts import Counts
from fairshift.metrics.definitions import Metric
from fairshift.metrics.gaps import STEADY_GROUP
from fairshift.notices import InputError, Notice, listed, quoted


def check_ratio(least: float | None) -> None:
    if least is not None and not 0 <= least <= 1:
        raise InputError(
            f"The impact ratio must lie between 0 and 1, such as 0.8, and not {least:g}.",
            "min_impact_ratio",
        )


def falling_short(counts: Counts, metric: Metric, level: float) -> Counts | None:
    """The first attribute's counts that miss. An undefined figure misses, or it would go unseen."""
    parts = [counts.only(part) for part in counts.breakdowns] or [counts]
    missed = (p for p in parts if not metric.direction * (p.gated(metric).value - level) >= 0)
    return next(missed, None)


def reaches(counts: Counts, metric: Metric, level: float) -> bool:
    return falling_short(counts, metric, level) is None


def gate_notices(counts: Counts, level: float) -> Iterator[Notice]:
    """Whom a gate on the impact ratio could not judge, and where its failure could be chance."""
    for part in counts.breakdowns:
        rates, groups = part.favoured, np.array(part.groups, dtype=object)
        name, is_under = quoted(part.attribute), rates.to_reference().value < level
        judged = rates.is_sure if rates.beyond_chance else rates.in_headline
        if (failing := judged & is_under).any():
            if not (failing & rates.is_sure).any():
                message = (
                    f"In {name}, the miss could be chance: {listed(groups[failing])} or the "
                    f"reference has under {STEADY_GROUP} people, and the exact test finds no gap."
                )
                yield Notice("could_be_chance", message, True, ("beyond_chance",))
        elif (unjudged := rates.present & ~judged).any():
            under = groups[unjudged & is_under]
            low = f" The ratio is under the target for {listed(under)}." if len(under) else ""
            message = f"In {name}, too few people to judge: {listed(groups[unjudged])}.{low}"
            yield Notice("too_small_to_judge", message, warning=bool(low))
