"""Who is missing from the headline figures, and whose luck moves them."""

from collections.abc import Iterator

import numpy as np

from fairshift.arrays import Mask
from fairshift.metrics.counts import Counts
from fairshift.metrics.definitions import Metric
from fairshift.metrics.gaps import LEAST_GROUP
from fairshift.notices import Notice, listed, quoted
from fairshift.tables.role_parts import Reference

_UNEVEN = 0.02


def group_cautions(counts: Counts) -> Iterator[Notice]:
    """Who is missing from the headline figures. These hold at every setting."""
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
                "scored people. Such a group enters the headline only if it falls below the "
                "reference beyond chance, and our models are not constrained for so few.",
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


def lucky_references(counts: Counts) -> Iterator[tuple[Reference, Notice]]:
    """Where the most favoured group is small, the best off of the large groups to offer instead.

    The very largest may be the worst off, and every ratio against it would pass.
    """
    for part in counts.breakdowns:
        rates = part.favoured
        at, large = rates.reference.item(), np.where(rates.is_steady, rates.rate.value, -1).argmax()
        if rates.chosen is None and not rates.is_steady[at] and rates.is_steady[large]:
            message = (
                f"In {quoted(part.attribute)}, every ratio is against {quoted(part.groups[at])}, "
                f"the most favoured group, who are {part.tally.n[at]:,} of {counts.everyone.n:,} "
                f"people. The larger {quoted(part.groups[large])} would be a steadier reference."
            )
            offer = Reference(part.attribute, str(part.groups[large]))
            yield offer, Notice("small_reference", message, True, ("reference",))


def reference_cautions(counts: Counts) -> list[Notice]:
    return [notice for _, notice in lucky_references(counts)]


def _have(subjects: Mask) -> str:
    return "has" if subjects.sum() == 1 else "have"
