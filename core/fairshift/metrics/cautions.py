"""Notices about what a scorecard's figures can hide, and who is missing from them.

Some are about one setting's decisions: the same for nearly everyone, no better than random (by
Youden's J, see `skill.py`), or further apart between groups than the outcomes are. The others are
about the groups, and hold at every setting: too few people, or missing groups and outcomes.
"""

from collections.abc import Iterator

import numpy as np

from fairshift.arrays import Floats, Mask
from fairshift.metrics.counts import Breakdown, Counts
from fairshift.metrics.definitions import Metric
from fairshift.metrics.gaps import LEAST_GROUP
from fairshift.metrics.skill import has_collapsed, lacks_skill
from fairshift.metrics.tally import Tally
from fairshift.notices import Notice
from fairshift.people.labels import Outcome
from fairshift.text import Column, Group, Part, Text, listed

# Differences of up to 2 percentage points get no warning.
_NOTABLE_WIDENING = 0.02  # of the gap in selection rates, over the gap in base rates
_NOTABLE_UNEVENNESS = 0.02  # between two groups' shares of missing outcomes
_NEARLY_ALL = 0.999  # a share under 1 is shown as this at most, so that it never rounds to 100%


def decision_cautions(everyone: Tally, outcome: Outcome, expected: float = np.nan) -> list[Notice]:
    """Return the warnings about one setting's decisions as a whole, whatever the groups."""
    return cautions_by_setting(everyone[None], outcome, expected)[0]


def setting_cautions(counts: Counts, outcome: Outcome) -> list[Notice]:
    """Return the warnings about one setting's decisions, including that they widen a gap."""
    parity_gap = counts.estimate(Metric.PARITY_GAP).value
    label_gap = float(counts.label_gap().value)
    one_setting = counts.everyone[None]
    return cautions_by_setting(one_setting, outcome, gaps=parity_gap, label_gap=label_gap)[0]


def cautions_by_setting(
    everyone: Tally,
    outcome: Outcome,
    expected: Floats | float = np.nan,
    gaps: Floats | float = np.nan,
    label_gap: float = np.nan,
) -> list[list[Notice]]:
    """Return the warnings about each setting along the one free axis of `everyone`, worst first.

    `expected` is the selection rate that a model of ours should come near. Someone else's decisions
    have none, and cannot collapse. `gaps` has each setting's parity gap, and `label_gap` is the gap
    in base rates. A NaN turns off the check that needs it.
    """
    selection_rates = everyone.rate(Metric.FAVOURABLE_RATE).value
    is_constant = (selection_rates == 0) | (selection_rates == 1)
    is_one_decision = has_collapsed(everyone, expected) | is_constant
    has_no_skill = lacks_skill(everyone)
    skill = everyone.skill().value
    random_accuracy = everyone.accuracy_at_random()
    accuracy, gaps = np.broadcast_arrays(everyone.rate(Metric.ACCURACY).value, gaps)
    bad_outcomes = everyone.bad_among_favoured()
    has_some_labels = everyone.unlabelled < everyone.n
    selects_unlabelled = everyone.favours_unlabelled & has_some_labels

    by_setting = []
    for setting, selection_rate in enumerate(selection_rates):
        notices = []
        if is_one_decision[setting]:
            notices.append(_one_decision(selection_rate, outcome))
        elif has_no_skill[setting]:
            notices.append(_no_skill(skill[setting], accuracy[setting], random_accuracy[setting]))
        if selects_unlabelled[setting]:
            least, most = bad_outcomes.low[setting], bad_outcomes.high[setting]
            notices.append(_selected_without_outcome(least, most))
        if gaps[setting] > label_gap + _NOTABLE_WIDENING:
            notices.append(_gap_widened(label_gap, gaps[setting]))
        by_setting.append(notices)
    return by_setting


def collapse_caution(who: Part, threshold: float) -> Notice:
    """Return the warning that a threshold collapses a model.

    `who` is the subject with its verb, such as "3 of the 51 settings give".
    """
    message = Text(
        "At a threshold of {threshold:.3g}, {who} nearly everyone the same decision. Set a "
        "selection rate instead of a threshold.",
        threshold=threshold,
        who=who,
    )
    return Notice("collapsed", message, warning=True, settings=("rate=labels",))


def rate_missed(reached: float, asked: float, cause: Part = "") -> Notice:
    """Return the warning that the selection rate is not the one asked for.

    `cause` is a whole sentence, to replace the usual explanation.
    """
    usual_cause = "Scores are tied at the threshold, or it was set on people who differ from these."
    message = Text(
        "The selection rate is {reached:.1%}, and the aim was {asked:.1%}. {cause}",
        reached=reached,
        asked=asked,
        cause=cause or usual_cause,
    )
    return Notice("rate_missed", message, warning=True)


def _one_decision(selection_rate: float, outcome: Outcome) -> Notice:
    """Return the warning that everyone, or nearly everyone, gets the same decision."""
    are_most_selected = selection_rate > 0.5
    decision = outcome.favourable_label if are_most_selected else outcome.unfavourable_label
    share = max(selection_rate, 1 - selection_rate)
    if share == 1:
        template = (
            "Everyone gets the same decision, {decision}. That looks fair, but it decides nothing."
        )
    else:
        template = (
            "{share:.1%} of people get the same decision, {decision}. That looks fair, but it "
            "decides nothing."
        )
    message = Text(template, share=min(share, _NEARLY_ALL), decision=decision)
    return Notice("one_decision", message, warning=True)


def _no_skill(youdens_j: float, accuracy: float, random_accuracy: float) -> Notice:
    """Return the warning that the decisions may be no better than random ones."""
    if youdens_j > 0:
        template = (
            "These decisions are not significantly better than picking as many people at random: "
            "their accuracy is {accuracy:.1%}, against {at_random:.1%}."
        )
    else:
        template = (
            "These decisions are no better than picking as many people at random: their accuracy "
            "is {accuracy:.1%}, against {at_random:.1%}."
        )
    message = Text(template, accuracy=accuracy, at_random=random_accuracy)
    return Notice("no_better_than_guess", message, warning=True)


def _selected_without_outcome(least: float, most: float) -> Notice:
    """Return the warning that the share of bad outcomes among the selected is only bounded."""
    message = Text(
        "{missing:.1%} of the people selected have no recorded outcome, so between {least:.1%} and "
        "{most:.1%} of those selected have the unfavourable outcome. Accuracy describes only the "
        "people with an outcome.",
        missing=most - least,
        least=least,
        most=most,
    )
    return Notice("unlabelled_favoured", message, warning=True)


def _gap_widened(label_gap: float, parity_gap: float) -> Notice:
    message = Text(
        "The groups are {before:.1f} percentage points apart in their outcomes, and the decisions "
        "widen that to {after:.1f}.",
        before=100 * label_gap,
        after=100 * parity_gap,
    )
    return Notice("gap_widened", message, warning=True)


def group_cautions(counts: Counts) -> Iterator[Notice]:
    """Yield the notices about each attribute's groups, from the counts of any one setting."""
    for breakdown in counts.breakdowns:
        yield from _group_size_cautions(breakdown)
        if counts.everyone.has_labels:
            yield from _few_labels_cautions(breakdown)
        yield from _missing_group_cautions(breakdown)
        yield from _uneven_labels_cautions(breakdown)


def _group_size_cautions(breakdown: Breakdown) -> Iterator[Notice]:
    """Yield at most one notice, the gravest, about groups that have too few people."""
    attribute = Column(breakdown.attribute)
    selection = breakdown.favoured
    is_under_least = _is_under_least(breakdown)

    if selection.pairs == 0:
        message = Text(
            "The scored people do not include two groups of {attribute}, so no gap can be "
            "measured.",
            attribute=attribute,
        )
        yield Notice("too_few_rows", message, warning=True)
        return

    if np.sum(selection.present & ~is_under_least) < 2:
        message = Text(
            "Fewer than two groups of {attribute} have {least} scored people. The figures cover "
            "all of its groups, and a gap between so few people may be only sampling error.",
            attribute=attribute,
            least=LEAST_GROUP,
        )
        yield Notice("too_few_rows", message, warning=True)
        return

    is_not_main = selection.present & ~selection.is_main
    if selection.main_groups is not None and is_not_main.any():
        message = Text(
            "Small groups of {attribute}, which our models are not constrained for: {groups}. A "
            "small group is in no overall figure, and overturns a verdict only if it misses the "
            "target with a statistically significant difference.",
            attribute=attribute,
            groups=_listed_groups(breakdown, is_not_main),
        )
        yield Notice("small_groups", message)
    elif is_under_least.any():
        message = Text(
            "Groups of {attribute} with under {least} scored people: {groups}. Such a group enters "
            "the overall figures only if it differs significantly from another.",
            attribute=attribute,
            least=LEAST_GROUP,
            groups=_listed_groups(breakdown, is_under_least),
        )
        yield Notice("small_groups", message)


def _few_labels_cautions(breakdown: Breakdown) -> Iterator[Notice]:
    """Yield a notice if a group is large enough for a selection rate, but not for an error rate."""
    has_enough_negatives = breakdown.rates(Metric.FALSE_POSITIVE_RATE).in_headline
    has_enough_positives = breakdown.rates(Metric.FALSE_NEGATIVE_RATE).in_headline
    is_large = breakdown.favoured.in_headline & ~_is_under_least(breakdown)
    lacks_an_error_rate = is_large & ~(has_enough_negatives & has_enough_positives)
    if not lacks_an_error_rate.any():
        return
    message = Text(
        "Groups of {attribute} in which under {least} scored people have one of the two outcomes: "
        "{groups}. The error rate among those people is left out of the opportunity and odds gaps.",
        attribute=Column(breakdown.attribute),
        least=LEAST_GROUP,
        groups=_listed_groups(breakdown, lacks_an_error_rate),
    )
    yield Notice("few_labels", message)


def _missing_group_cautions(breakdown: Breakdown) -> Iterator[Notice]:
    """Yield a notice if anyone's group is missing. Those people are the last group, named None."""
    n_people = breakdown.tally.n[-1]
    if breakdown.groups[-1] is not None or not n_people:
        return
    message = Text(
        "{attribute} is missing for {people:,} of the scored people. They are listed as a group, "
        "but left out of the overall gaps and ratios.",
        attribute=Column(breakdown.attribute),
        people=n_people,
    )
    yield Notice("missing_group", message)


def _uneven_labels_cautions(breakdown: Breakdown) -> Iterator[Notice]:
    """Yield a warning if outcomes are missing more often in one group than in another."""
    selection = breakdown.favoured
    if not selection.pairs:
        return
    is_compared = selection.in_headline
    missing_shares = breakdown.tally.unlabelled_rate().value
    is_uneven = np.ptp(missing_shares[is_compared]) > _NOTABLE_UNEVENNESS
    if not is_uneven:
        return
    most = np.where(is_compared, missing_shares, -np.inf).argmax()
    least = np.where(is_compared, missing_shares, np.inf).argmin()
    message = Text(
        "In {attribute}, the outcome is missing for {most_share:.0%} of the people in {most}, and "
        "{least_share:.0%} in {least}. If those people were refused, the error rates describe only "
        "the selected.",
        attribute=Column(breakdown.attribute),
        most_share=missing_shares[most],
        most=_group(breakdown, most),
        least_share=missing_shares[least],
        least=_group(breakdown, least),
    )
    yield Notice("uneven_labels", message, warning=True)


def _is_under_least(breakdown: Breakdown) -> Mask:
    """Return the known groups that have some people, but under 30."""
    return breakdown.favoured.present & (breakdown.tally.n < LEAST_GROUP)


def _group(breakdown: Breakdown, index: int | np.intp) -> Group:
    """Return the group at this index, for a sentence that already names its attribute."""
    return Group(breakdown.attribute, breakdown.groups[index], is_bare=True)


def _listed_groups(breakdown: Breakdown, is_listed: Mask) -> Text:
    return listed(lambda index: _group(breakdown, index), np.flatnonzero(is_listed).tolist())
