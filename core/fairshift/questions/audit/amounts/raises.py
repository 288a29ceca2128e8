"""What it would cost to close a gap in an amount.

Only members of a group that is behind are raised, and only those who are under the amount that the
regression fits for them as members of the best-off group. Each gets the same share of that
shortfall, and Brent's method finds the share that brings the group's coefficient to its target.
Cheaper schemes pay whoever moves the coefficient most, and not whoever is underpaid.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.optimize import brentq

from fairshift.arrays import Floats
from fairshift.metrics.amounts import Means
from fairshift.metrics.rates import Estimate
from fairshift.metrics.sampling import Sampling
from fairshift.questions.audit.amounts.analysis import Alike, GroupAmounts
from fairshift.questions.audit.amounts.finding import Gap

_ROUNDS = 4  # raising one group moves the others' gaps a little
_SHORT_OF_LINE = 0.98  # so that the refit's own interval stays inside it


@dataclass(frozen=True, eq=False)
class Raises:
    """`amounts` has a raise for each audited row. It is negative where people want less.

    `left` is the leading pair's gap after the raises, from a refit, and `mean_left` its mean gap.
    """

    amounts: Floats
    cost: float
    people: int
    left: Estimate
    mean_left: float


def raises_for(lead: Gap, line: float | None) -> Raises:
    """Return the raises that close the gaps of the leading pair's attribute.

    With a `line`, they go only until each gap's interval is inside it. They never go past no gap.
    """
    part = lead.part
    subject = part.subject
    sampling = subject.people.sampling
    raises = np.zeros(len(subject.rows))
    raises[part.alike.rows] = _raises_of_compared_rows(lead, line)

    new_amounts = subject.own.raw + raises
    new_means = Means.of(new_amounts, part.attribute.codes, len(part.attribute.groups), sampling)
    mean_gap_left = new_means.gap(*lead.places)
    gap_left = mean_gap_left
    if part.alike.terms:
        gap_left = _with_amounts(part, new_amounts).alike_gap(*lead.places)

    # The cost counts heads, and not sampling weights.
    heads = Sampling(sampling.counts).masses_of(len(raises))
    if sampling.person_ids is None:
        people = int(heads @ (raises != 0))
    else:
        people = len(np.unique(sampling.person_ids[raises != 0]))
    cost = float(heads @ np.abs(raises))
    return Raises(raises, cost, people, gap_left, float(mean_gap_left.value))


def _with_amounts(part: GroupAmounts, amounts: Floats) -> GroupAmounts:
    """Return the same comparison, to be fitted again on other amounts for the audited rows."""
    subject = replace(part.subject, scores=part.subject.own.sign * amounts)
    alike = replace(part.alike, y=_as_response(amounts[part.alike.rows], part.alike))
    return replace(part, subject=subject, alike=alike)


def _raises_of_compared_rows(lead: Gap, line: float | None) -> Floats:
    """Return a raise for each row of the regression, taking the groups that are behind in turn."""
    part = lead.part
    alike = part.alike
    fit = part.fit
    sign = 1 if part.subject.high_is_wanted else -1
    groups = np.arange(len(part.attribute.groups))
    # Each group's coefficient against one reference, signed so that higher is better off.
    advantage = sign * fit.difference(groups, np.array(lead.other))[0]
    is_compared = (part.is_main | (groups == lead.own)) & ~np.isnan(advantage)
    compared = np.flatnonzero(is_compared).tolist()
    best = int(max(compared, key=lambda group: advantage[group], default=lead.other))
    behind = [group for group in compared if advantage[group] < advantage[best]]

    amounts = part.subject.own.raw[alike.rows]
    raises = np.zeros(len(amounts))
    for _ in range(_ROUNDS):
        for group in behind:
            rows = np.flatnonzero(part.codes == group)
            fitted = alike.y[rows] - fit.residuals[rows]
            fitted_as_best = fitted + sign * (advantage[best] - advantage[group])
            fair_amounts = np.exp(fitted_as_best) if alike.in_logs else fitted_as_best
            shortfalls = (sign * (fair_amounts - amounts[rows])).clip(0)

            # The difference between the two groups' coefficients is influence · y.
            influence = fit.influence(group, best)
            raises[rows] = 0
            from_all_rows = influence @ _as_response(amounts + raises, alike)
            from_other_rows = float(from_all_rows - influence[rows] @ alike.y[rows])
            offset = from_other_rows - _target_difference(part, group, best, line)
            share = _share_to_give(
                amounts[rows], sign * shortfalls, sign * influence[rows], sign * offset, alike
            )
            raises[rows] = (sign * share * shortfalls).round(_decimal_places(amounts))
    return raises


def _decimal_places(amounts: Floats) -> int:
    """Return two, or more for small amounts: about six significant digits of the mean amount."""
    return max(2, 5 - int(np.log10(np.abs(amounts).mean())))


def _share_to_give(
    amounts: Floats, shortfalls: Floats, influence: Floats, offset: float, alike: Alike
) -> float:
    """Return the share of their shortfalls, from 0 to 1, that brings a group to its target.

    The group's lead over its target is `offset` + `influence` · y, where y is the regression's
    response for the raised amounts. It rises with the share.
    """

    def lead_over_target(share: float) -> float:
        return offset + float(influence @ _as_response(amounts + share * shortfalls, alike))

    if lead_over_target(0) >= 0:
        return 0
    if lead_over_target(1) <= 0:
        return 1
    return float(brentq(lead_over_target, 0, 1))


def _as_response(amounts: Floats, alike: Alike) -> Floats:
    """Return amounts on the scale of the regression's y."""
    return np.log(amounts) if alike.in_logs else amounts


def _target_difference(part: GroupAmounts, group: int, best: int, line: float | None) -> float:
    """Return the difference between two groups' coefficients that the raises are to leave.

    It is 0 with no `line`. Otherwise it is the widest whose interval would be inside the line.
    """
    if line is None:
        return 0.0
    gap = part.deciding_gap(np.array(group), np.array(best))
    half_width = np.maximum(gap.high - gap.value, gap.value - gap.low)
    # The interval's width scales with the ratio, 1 − the gap, which will be at most 1 + the line.
    relative_half_width = half_width / np.clip(1 - gap.value, 1e-9, 1)
    room = _SHORT_OF_LINE * line - relative_half_width * (1 + line)
    gap_to_leave = np.sign(gap.value) * np.fmax(room, 0)
    if part.alike.in_logs:
        return float(np.log1p(-gap_to_leave))
    return float(-gap_to_leave * part.means.value[best])
