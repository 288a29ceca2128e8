"""Who is missing from the headline figures."""

from collections.abc import Iterator

import numpy as np

from fairshift.arrays import Mask
from fairshift.metrics.counts import Counts
from fairshift.metrics.definitions import Metric
from fairshift.metrics.gaps import LEAST_GROUP
from fairshift.notices import Notice, listed, quoted

_UNEVEN = 0.02


def group_cautions(counts: Counts) -> Iterator[Notice]:
    """These hold at every setting."""
    for part in counts.breakdowns:
        name, groups = quoted(part.attribute), np.array(part.groups, dtype=object)
        rates, sizes = part.favoured, part.tally.n
        small = rates.present & (sizes < LEAST_GROUP)
        if rates.pairs == 0:
            message = f"{name} does not have two groups among the scored people, so no gap."
            yield Notice("too_few_rows", message, warning=True)
        elif np.sum(rates.present & ~small) < 2:
            yield Notice(
                "too_few_rows",
                f"{name} does not have two groups of {LEAST_GROUP} scored people. Its figures "
                "cover all of its groups, and a gap between so few could be chance.",
                warning=True,
            )
        elif small.any():
            yield Notice(
                "small_groups",
                f"In {name}, {listed(groups[small])} {_have(small)} under {LEAST_GROUP} "
                "scored people. Such a group enters the headline only if it differs from "
                "another beyond chance, and our models are not constrained for so few.",
            )
        errors = (Metric.FALSE_POSITIVE_RATE, Metric.FALSE_NEGATIVE_RATE)
        thin = (
            rates.in_headline
            & ~small
            & ~np.all([part.rates(e).in_headline for e in errors], axis=0)
        )
        if thin.any() and counts.everyone.has_labels:
            yield Notice(
                "few_labels",
                f"In {name}, {listed(groups[thin])} {_have(thin)} under {LEAST_GROUP} "
                "scored people on one side of the label. That error rate is kept out of the "
                "opportunity and odds gaps.",
            )
        if part.groups[-1] is None and sizes[-1]:
            yield Notice(
                "missing_group",
                f"{name} is missing for {sizes[-1]:,} of the scored people. They are listed "
                "as a group, but kept out of the headline figures.",
            )
        unlabelled = part.tally.unlabelled_rate().value
        if rates.pairs and np.ptp(unlabelled[rates.in_headline]) > _UNEVEN:
            most = np.where(rates.in_headline, unlabelled, -1).argmax()
            least = np.where(rates.in_headline, unlabelled, 2).argmin()
            yield Notice(
                "uneven_labels",
                f"In {name}, the label is missing for {unlabelled[most]:.0%} of "
                f"{quoted(groups[most])} and {unlabelled[least]:.0%} of {quoted(groups[least])}. "
                "If those are the refused, the error rates describe only the accepted.",
                warning=True,
            )


def _have(subjects: Mask) -> str:
    return "has" if subjects.sum() == 1 else "have"
