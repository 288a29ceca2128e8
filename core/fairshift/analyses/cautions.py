"""What a scorecard's figures can hide."""

from collections.abc import Iterator

import numpy as np

from fairshift.arrays import Floats
from fairshift.metrics.counts import Counts, Tally
from fairshift.metrics.definitions import NEARLY_EVERYONE, Metric
from fairshift.metrics.gaps import LEAST_GROUP
from fairshift.notices import Notice, listed, quoted
from fairshift.tables.labels import Outcome

_FLATTERING = 0.15
_NOTABLE_GAP = 0.02


def group_cautions(counts: Counts) -> Iterator[Notice]:
    """Who is missing from the headline figures. These hold at every setting."""
    for part in counts.breakdowns:
        name, groups = quoted(part.attribute), np.array(part.groups, dtype=object)
        rates = part.rates(Metric.FAVOURABLE_RATE)
        if rates.pairs == 0:
            yield Notice(
                "too_few_rows",
                f"{name} does not have two groups of {LEAST_GROUP} scored rows, so it has no "
                "headline figures. Each group's own figures and intervals still stand.",
                warning=True,
            )
        elif (small := rates.known & ~rates.in_headline).any():
            yield Notice(
                "small_groups",
                f"In {name}, {listed(groups[small])} {_have(small.sum())} under {LEAST_GROUP} "
                "scored rows: listed, but kept out of the headline figures. No model of ours is "
                "constrained for a group with so few training rows.",
            )
        errors = (Metric.FALSE_POSITIVE_RATE, Metric.FALSE_NEGATIVE_RATE)
        thin = rates.in_headline & ~np.all([part.rates(e).in_headline for e in errors], axis=0)
        if thin.any() and counts.everyone.has_labels:
            yield Notice(
                "few_labels",
                f"In {name}, {listed(groups[thin])} {_have(thin.sum())} under {LEAST_GROUP} "
                "scored rows on one side of the label. That error rate is kept out of the "
                "opportunity and odds gaps.",
            )
        if not rates.known.all():
            yield Notice(
                "missing_group",
                f"{name} is missing in {part.tally.n[-1]:,} of the scored rows. They are listed "
                "as a group, but kept out of the headline figures.",
            )
        unlabelled = part.tally.unlabelled_rate().value
        if rates.pairs and np.ptp(unlabelled[rates.in_headline]) > _NOTABLE_GAP:
            most = np.where(rates.in_headline, unlabelled, -1).argmax()
            least = np.where(rates.in_headline, unlabelled, 2).argmin()
            yield Notice(
                "uneven_labels",
                f"In {name}, the label is missing for {unlabelled[most]:.0%} of "
                f"{quoted(groups[most])} and {unlabelled[least]:.0%} of {quoted(groups[least])}. "
                "If those are the refused, the error rates describe only the accepted.",
                warning=True,
            )


def decision_cautions(everyone: Tally, outcome: Outcome) -> list[Notice]:
    """What is doubtful about one setting's decisions as a whole, worst first."""
    return cautions_by_setting(everyone[None], outcome)[0]


def setting_cautions(counts: Counts, outcome: Outcome) -> list[Notice]:
    """The same, and whether they widen the gap in the labels."""
    gap, label_gap = counts.estimate(Metric.PARITY_GAP).value, float(counts.label_gap().value)
    return cautions_by_setting(counts.everyone[None], outcome, gap, label_gap)[0]


def cautions_by_setting(
    everyone: Tally, outcome: Outcome, gaps: Floats | float = np.nan, label_gap: float = np.nan
) -> list[list[Notice]]:
    """The same for a row of settings, whose figures are far quicker to work out at once."""
    accuracy = everyone.estimate(Metric.ACCURACY)
    metrics = np.broadcast_arrays(
        everyone.rate(Metric.FAVOURABLE_RATE).value,
        accuracy.value,
        accuracy.low,
        everyone.estimate(Metric.BALANCED_ACCURACY).value,
        everyone.majority_guess(),
        gaps,
        label_gap,
    )
    return [list(_doubts(outcome, *each)) for each in zip(*metrics, strict=True)]


def _doubts(
    outcome: Outcome,
    favoured: float,
    accuracy: float,
    least_accuracy: float,
    balanced_accuracy: float,
    guess: float,
    gap: float,
    label_gap: float,
) -> Iterator[Notice]:
    share = max(favoured, 1 - favoured)
    if share >= NEARLY_EVERYONE:
        positive = (favoured > 0.5) == outcome.favourable_is_positive
        decision = outcome.positive_name if positive else outcome.negative_name
        yield Notice(
            "one_decision",
            f"{'Everyone' if share == 1 else 'Nearly everyone'} gets {quoted(decision)}. Treating "
            "people alike can look fair and accurate, however little it tells apart.",
            warning=True,
        )
    if least_accuracy <= guess:
        verdict = "not clearly better" if accuracy > guess else "no better"
        yield Notice(
            "no_better_than_guess",
            f"An accuracy of {accuracy:.1%} is {verdict} than the {guess:.1%} from always "
            "guessing the commoner label.",
            warning=True,
        )
    if accuracy - balanced_accuracy > _FLATTERING:
        yield Notice(
            "accuracy_flatters",
            "Accuracy flatters: one label is much commoner than the other, and the balanced "
            f"accuracy is only {balanced_accuracy:.1%}.",
            warning=True,
        )
    if gap > label_gap + _NOTABLE_GAP:
        yield Notice(
            "gap_widened",
            f"The decisions widen the gap in the labels, from {100 * label_gap:.1f} to "
            f"{100 * gap:.1f} points.",
            warning=True,
        )


def _have(subjects: int) -> str:
    return "has" if subjects == 1 else "have"
