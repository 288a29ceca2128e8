"""The raises that end every failure in an audit of pay, or the cuts that do so for a price.

Each step mends some gaps, and the new amounts are then audited from scratch, until none is left.
The first of these that changes anyone's amount is the next step:

1. mend the categories of a column across which the gap varies, since that is where it lies;
2. close the gaps between whole groups, in the other categories if that is enough;
3. mend any category that is still over the line.

Only those who are behind get a raise, and only if they are under the amount that the regression
fits for them as members of the better-off group. Each gets the same share of that shortfall.
Cheaper schemes pay whoever moves the coefficient most, and not whoever is underpaid.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.optimize import brentq

from fairshift.arrays import Floats, Mask
from fairshift.metrics.rates import Estimate, divide
from fairshift.metrics.sampling import Sampling
from fairshift.privacy import LEAST_PEOPLE
from fairshift.questions.audit.amounts.analysis import GroupAmounts
from fairshift.questions.audit.amounts.audited import AmountAudit
from fairshift.questions.audit.amounts.categories import CategoryGaps
from fairshift.questions.audit.amounts.design import Alike
from fairshift.questions.audit.amounts.gaps import Gap, category_gaps, whole_gaps

_MOST_STEPS = 40  # it only ends a runaway, and the plan's verdict then says what is left
_SHORT_OF_LINE = 0.98  # so that the next audit's own interval stays inside it
_NEGLIGIBLE = 1e-4  # a gap that rounding can leave, and that is significant if pay has no noise


@dataclass(frozen=True, eq=False)
class Raises:
    """`money` has a raise for each audited row. It is negative where people want less.

    `after` is the audit of the new amounts. `categories` counts those that were mended.
    """

    money: Floats
    cost: float
    people: int
    categories: int
    after: AmountAudit

    @property
    def is_private(self) -> bool:
        """Whether the cost would tell of the amounts of one to four people."""
        return 0 < self.people < LEAST_PEOPLE

    def gap_left(self, before: Gap) -> Estimate:
        """Return what becomes of a gap between whole groups."""
        return self.part_after(before).deciding_gap(before.own, before.other)

    def part_after(self, before: Gap) -> GroupAmounts:
        name = before.part.attribute.name
        return next(part for part in self.after.parts if part.attribute.name == name)


def raises_for(audit: AmountAudit) -> Raises:
    """Return the plan. If a target was stated, it goes only until each interval is inside it."""
    subject = audit.subject
    amounts = subject.own.raw
    divisors = audit.pay.divisors(subject)
    places = _decimal_places(amounts * divisors)
    money = np.zeros(len(amounts))
    mended: list[Gap] = []
    after = audit
    for _ in range(_MOST_STEPS):
        for step, categories in _possible_steps(after, mended):
            more_money = (step * divisors).round(places)
            if more_money.any():
                mended += categories
                break
        else:
            break
        money = (money + more_money).round(places)
        after = audit.with_amounts(amounts + money / divisors)

    # The cost is of the people in the table, so it uses counts but not sampling weights.
    sampling = subject.people.sampling
    heads = Sampling(sampling.counts).masses_of(len(money))
    if sampling.person_ids is None:
        people = int(heads @ (money != 0))
    else:
        people = len(np.unique(sampling.person_ids[money != 0]))
    n_categories = len({gap.category for gap in mended})
    return Raises(money, float(heads @ np.abs(money)), people, n_categories, after)


def _decimal_places(money: Floats) -> int:
    """Return two, or more for small sums: about six significant digits of the mean."""
    mean = np.abs(money).mean()
    return max(2, 5 - int(np.log10(mean))) if mean else 2


def _possible_steps(
    audit: AmountAudit, mended: Sequence[Gap]
) -> Iterator[tuple[Floats, Sequence[Gap]]]:
    """Yield, the best first, a change for each audited row and the categories that it mends."""
    has_target = audit.details.max_gap is not None
    by_column: dict[CategoryGaps, list[Gap]] = defaultdict(list)
    for part in audit.parts:
        for gap in category_gaps(part):
            assert gap.entry is not None
            by_column[gap.entry[0]].append(gap)

    for column in sorted(by_column, key=_unevenness, reverse=True):
        if _unevenness(column) > 1:
            yield _category_step(column, by_column[column], has_target), by_column[column]
    for part in audit.parts:
        gaps = [gap for gap in whole_gaps(part) if _needs_closing(gap, has_target)]
        is_mended = _in_categories(mended, part)
        if is_mended.any():
            yield _whole_step(part, gaps, has_target, ~is_mended), ()
        yield _whole_step(part, gaps, has_target, np.ones(len(is_mended), bool)), ()
    for column, gaps in by_column.items():
        yield _category_step(column, gaps, has_target), gaps


def _unevenness(column: CategoryGaps) -> float:
    """Return the furthest that a category's gap lies from its pair's, in its own half-widths."""
    if np.nan_to_num(column.p_if_nothing, nan=1).min() < 1:
        return np.inf
    part = column.part
    whole = np.zeros(len(column))
    for own, other in zip(*part.pairs, strict=True):
        of_pair = (column.own == own) & (column.other == other)
        whole[of_pair] = part.deciding_fit(own, other).contrast(own, other)
    distances = np.abs(column.contrast.difference - whole) - _NEGLIGIBLE
    return float(np.nan_to_num(distances / column.contrast.half_width.clip(1e-12)).max())


def _in_categories(gaps: Sequence[Gap], part: GroupAmounts) -> Mask:
    """Return whether each audited row is in the category of one of these gaps of an attribute."""
    by_column = defaultdict(list)
    for gap in gaps:
        if gap.entry and gap.part.attribute.name == part.attribute.name:
            column, entry = gap.entry
            by_column[column].append(column.category[entry])
    is_inside = np.zeros(len(part.subject.rows), bool)
    for column, categories in by_column.items():
        is_inside |= np.isin(column.codes, categories)
    return is_inside


def _needs_closing(gap: Gap, has_target: bool) -> bool:
    if not gap.estimate.value > _NEGLIGIBLE:
        return False
    if not gap.is_between_main_groups:  # a few people's gap is mostly chance
        return gap.is_over and gap.is_significant
    if min(gap.people) < LEAST_PEOPLE:
        return gap.fails
    if has_target:
        return not gap.is_within and (gap.is_over or _room(gap.estimate, gap.part.line) > 0)
    return gap.is_over or gap.is_significant


def _room(gap: Estimate, line: float) -> float:
    """Return the widest gap whose interval would be inside the line, or 0 if none would."""
    half_width = np.maximum(gap.high - gap.value, gap.value - gap.low)
    # The interval's width scales with the ratio, 1 − the gap, which will be at most 1 + the line.
    relative_half_width = half_width / np.clip(1 - gap.value, 1e-9, 1)
    return float(np.fmax(_SHORT_OF_LINE * line - relative_half_width * (1 + line), 0))


def _difference_to_leave(gap: Gap, has_target: bool) -> float:
    """Return how far behind the worse off may stay, on the scale of the regression."""
    part = gap.part
    share = _room(gap.estimate, part.line) if has_target else 0.0
    if not part.is_main[gap.worse_off_first[1]]:
        # A whole main group is not raised to match a few people, but only until that is no failure.
        share = _SHORT_OF_LINE * part.line
    if part.alike.in_logs:
        return float(-np.log1p(-share))
    if gap.entry:
        column, entry = gap.entry
        means = column.means[:, entry]
    else:
        means = part.means.value[[gap.own, gap.other]]
    # A cut lowers the higher mean, of which the gap is a share.
    return share * max(means.max() if part.subject.high_is_wanted else means.min(), 0)


def _widest_for_each(gaps: Sequence[Gap]) -> list[Gap]:
    """Return, for each group that is behind in each category, only its widest gap."""
    narrowest_first = sorted(gaps, key=lambda gap: float(gap.estimate.value))
    return list({(gap.worse_off_first[0], gap.category): gap for gap in narrowest_first}.values())


def _category_step(column: CategoryGaps, gaps: Sequence[Gap], has_target: bool) -> Floats:
    """Return the change in each audited row's amount that mends these gaps of one column."""
    part = column.part
    amounts = part.subject.own.raw
    sign = 1 if part.subject.high_is_wanted else -1
    step = np.zeros(len(amounts))
    by_fit = defaultdict(list)
    for gap in _widest_for_each(gaps):
        assert gap.entry is not None
        entry = gap.entry[1]
        if np.isnan(gap.estimate.low):  # one side gets nothing, so the other's mean is all we know
            behind = part.members[gap.worse_off_first[0]]
            rows = behind[column.codes[behind] == column.category[entry]]
            step[rows] = (sign * column.means[:, entry]).max() * sign - amounts[rows]
        else:
            by_fit[*gap.worse_off_first, bool(column.is_provisional[entry])].append((gap, entry))

    for (behind_group, ahead_group, is_provisional), entries in by_fit.items():
        rows, is_behind, fit = column.pair_fit(
            behind_group, ahead_group, is_provisional=is_provisional
        )
        lags = np.nan_to_num(-sign * fit.difference)
        needed = np.zeros(len(lags))
        for gap, entry in entries:
            category = column.category[entry]
            needed[category] = lags[category] - _difference_to_leave(gap, has_target)
        categories = column.codes[rows]
        shortfalls = is_behind * (lags[categories] - sign * fit.residuals).clip(0)
        if_paid_in_full = np.bincount(categories, fit.influence * shortfalls, len(lags))
        shares = np.nan_to_num(divide(needed, if_paid_in_full)).clip(0, 1)
        change = sign * shares[categories] * shortfalls
        step[rows] += amounts[rows] * np.expm1(change) if part.alike.in_logs else change
    return _never_past_zero(step, amounts)


def _whole_step(part: GroupAmounts, gaps: Sequence[Gap], has_target: bool, may_get: Mask) -> Floats:
    """Return the change in each audited row's amount that closes these gaps of one attribute."""
    alike = part.alike
    sign = 1 if part.subject.high_is_wanted else -1
    amounts = part.subject.own.raw[alike.rows]
    changes = np.zeros(len(amounts))
    for gap in _widest_for_each(gaps):
        behind, ahead = gap.worse_off_first
        fit = part.deciding_fit(behind, ahead)
        rows = np.flatnonzero((part.codes == behind) & may_get[alike.rows])
        difference = fit.contrast(np.array(behind), np.array(ahead))
        fitted_as_ahead = alike.y[rows] - fit.residuals[rows] - difference
        fair_amounts = np.exp(fitted_as_ahead) if alike.in_logs else fitted_as_ahead
        shortfalls = sign * (sign * (fair_amounts - amounts[rows])).clip(0)

        # The group's lead over the other is influence · y.
        influence = sign * fit.weights * fit.direction(behind, ahead)
        lead = influence @ _as_response(amounts + changes, alike)
        from_other_rows = float(lead - influence[rows] @ alike.y[rows])
        offset = from_other_rows + _difference_to_leave(gap, has_target)
        share = _share_to_give(amounts[rows], shortfalls, influence[rows], offset, alike)
        changes[rows] = share * shortfalls
    step = np.zeros(len(may_get))
    step[alike.rows] = changes
    return _never_past_zero(step, part.subject.own.raw)


def _never_past_zero(step: Floats, amounts: Floats) -> Floats:
    """Return the step, without any cut that would make a price negative."""
    return np.maximum(step, -amounts) if amounts.min() >= 0 else step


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
