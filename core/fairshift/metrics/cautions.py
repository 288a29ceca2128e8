"""What a scorecard's figures can hide, and who is missing from them."""

from collections.abc import Iterator

import numpy as np

from fairshift.arrays import Floats, Mask
from fairshift.metrics.counts import Counts
from fairshift.metrics.definitions import Metric
from fairshift.metrics.gaps import LEAST_GROUP
from fairshift.metrics.skill import has_collapsed, lacks_skill
from fairshift.metrics.tally import Tally
from fairshift.notices import Notice, listed, quoted
from fairshift.people.labels import Outcome

_NOTABLE_GAP = 0.02
_UNEVEN = 0.02


def decision_cautions(everyone: Tally, outcome: Outcome, expected: float = np.nan) -> list[Notice]:
    """What is doubtful about one setting's decisions as a whole."""
    return cautions_by_setting(everyone[None], outcome, expected)[0]


def setting_cautions(counts: Counts, outcome: Outcome) -> list[Notice]:
    """The same, and whether they widen the gap in the labels."""
    gap, label_gap = counts.estimate(Metric.PARITY_GAP).value, float(counts.label_gap().value)
    return cautions_by_setting(counts.everyone[None], outcome, gaps=gap, label_gap=label_gap)[0]


def cautions_by_setting(
    everyone: Tally,
    outcome: Outcome,
    expected: Floats | float = np.nan,
    gaps: Floats | float = np.nan,
    label_gap: float = np.nan,
) -> list[list[Notice]]:
    """The same for a row of settings, worst first. Each gets at most one judgement of its skill.

    `expected` is the favourable rate that a model of ours should come near. Someone else's
    decisions have none, and cannot collapse.
    """
    favoured, skill = everyone.rate(Metric.FAVOURABLE_RATE).value, everyone.skill().value
    alike = has_collapsed(everyone, expected) | (favoured == 0) | (favoured == 1)
    doubtful, at_random = lacks_skill(everyone), everyone.accuracy_at_random()
    accuracy, gaps = np.broadcast_arrays(everyone.rate(Metric.ACCURACY).value, gaps)
    bad = everyone.bad_among_favoured()
    is_unknown = everyone.favours_unlabelled & (everyone.unlabelled < everyone.n)
    found: list[list[Notice]] = [[] for _ in favoured]
    for at, notices in enumerate(found):
        if alike[at]:
            notices.append(_one_decision(favoured[at], outcome))
        elif doubtful[at]:
            message = (
                f"These decisions are {'not clearly' if skill[at] > 0 else 'no'} better than "
                f"picking as many people at random: right {accuracy[at]:.1%} of the time, against "
                f"{at_random[at]:.1%}."
            )
            notices.append(Notice("no_better_than_guess", message, warning=True))
        if is_unknown[at]:
            message = (
                f"{bad.high[at] - bad.low[at]:.1%} of the favoured have no recorded outcome, so "
                f"between {bad.low[at]:.1%} and {bad.high[at]:.1%} of the favoured turn out badly. "
                "Accuracy describes only the people with an outcome."
            )
            notices.append(Notice("unlabelled_favoured", message, warning=True))
        if gaps[at] > label_gap + _NOTABLE_GAP:
            message = (
                f"The groups are {100 * label_gap:.1f} points apart in their outcomes, and the "
                f"decisions widen that to {100 * gaps[at]:.1f}."
            )
            notices.append(Notice("gap_widened", message, warning=True))
    return found


def collapse_caution(who: str, threshold: float) -> Notice:
    message = (
        f"At a threshold of {threshold:.3g}, {who} nearly everyone one decision. Hold the share of "
        "people who are favoured instead."
    )
    return Notice("collapsed", message, warning=True, settings=("rate=labels",))


def rate_missed(reached: float, asked: float, cause: str = "") -> Notice:
    cause = cause or "Scores are tied there, or these people differ from those it was set on."
    message = f"The aim was to favour {asked:.1%} of people, and it comes to {reached:.1%}. {cause}"
    return Notice("rate_missed", message, warning=True)


def _one_decision(favoured: float, outcome: Outcome) -> Notice:
    positive = (favoured > 0.5) == outcome.favourable_is_positive
    decision = quoted(outcome.positive_name if positive else outcome.negative_name)
    share = max(favoured, 1 - favoured)
    who = "Everyone gets" if share == 1 else f"{min(share, 0.999):.1%} of people get"
    message = (
        f"{who} {decision}. Giving everyone the same decision looks fair, but it decides nothing."
    )
    return Notice("one_decision", message, warning=True)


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
        elif rates.main_groups is not None and (left_out := rates.present & ~rates.is_main).any():
            yield Notice(
                "small_groups",
                f"In {name}, {listed(groups[left_out])} {_have(left_out)} too few people to steer "
                "our models. Such a group is in no overall figure, and overturns a verdict only "
                "if it is under the target beyond chance.",
            )
        elif small.any():
            yield Notice(
                "small_groups",
                f"In {name}, {listed(groups[small])} {_have(small)} under {LEAST_GROUP} "
                "scored people. Such a group enters the headline only if it differs from "
                "another beyond chance.",
            )
        errors = (Metric.FALSE_POSITIVE_RATE, Metric.FALSE_NEGATIVE_RATE)
        has_both = np.all([part.rates(each).in_headline for each in errors], axis=0)
        thin = rates.in_headline & ~small & ~has_both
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
