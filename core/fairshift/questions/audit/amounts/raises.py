"""What it would cost to close a gap.

Only members of a group that is behind are raised, and only those who are under the figure that is
fitted for them as members of the best-off group, in proportion to how far under. Cheaper schemes
pay whoever moves the coefficient most, and not whoever is underpaid.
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
    """`amounts` has one for each audited row, and is negative where people want less.

    `left` is the leading pair's gap after them, from a refit, and `mean_left` its mean gap.
    """

    amounts: Floats
    cost: float
    people: int
    left: Estimate
    mean_left: float


def raises_for(lead: Gap, line: float | None) -> Raises:
    """Until the gap's interval is within the `line`, but never past no gap."""
    part, alike, subject = lead.part, lead.part.alike, lead.part.subject
    way, fit = 1 if subject.high_is_wanted else -1, part.fit
    levels = way * fit.difference(np.arange(len(part.judged)), np.array(lead.other))[0]
    groups = np.flatnonzero(
        (part.judged | (np.arange(len(levels)) == lead.own)) & ~np.isnan(levels)
    )
    amounts, raised = subject.own.raw[alike.rows], np.zeros(len(alike.rows))
    best = int(max(groups, key=levels.__getitem__, default=lead.other))
    for own in [each for each in groups.tolist() if levels[each] < levels[best]] * _ROUNDS:
        rows, pull = np.flatnonzero(part.codes == own), fit.influence(own, best)
        fitted = alike.y[rows] - fit.residuals[rows] + way * (levels[best] - levels[own])
        under = (way * ((np.exp(fitted) if alike.in_logs else fitted) - amounts[rows])).clip(0)
        raised[rows] = 0
        others = float(pull @ _scaled(amounts + raised, alike) - pull[rows] @ alike.y[rows])
        wanted = _wanted(part, own, best, line)

        share = _share_to_give(
            amounts[rows], way * under, way * pull[rows], way * (others - wanted), alike
        )
        raised[rows] = (way * share * under).round(
            max(2, 5 - int(np.log10(np.abs(amounts).mean())))
        )
    by_row = np.zeros(len(subject.rows))
    by_row[alike.rows] = raised
    sampling = subject.people.sampling
    after = Means.of(subject.own.raw + by_row, part.attribute.codes, len(levels), sampling)
    left = mean_left = after.gap(*lead.places)
    if alike.terms:
        after_subject = replace(subject, scores=subject.own.sign * (subject.own.raw + by_row))
        again = replace(
            part, subject=after_subject, alike=replace(alike, y=_scaled(amounts + raised, alike))
        )
        left = again.alike_gap(*lead.places)
    heads = Sampling(sampling.counts).masses_of(len(by_row))
    people = heads @ (by_row != 0)
    if sampling.person_ids is not None:
        people = len(np.unique(sampling.person_ids[by_row != 0]))
    return Raises(by_row, float(heads @ np.abs(by_row)), int(people), left, float(mean_left.value))


def _share_to_give(
    amounts: Floats, whole: Floats, pull: Floats, rest: float, alike: Alike
) -> float:
    """Of the `whole` shortfalls, so that the difference, which is linear in y, comes to 0."""

    def excess(share: float) -> float:
        return rest + float(pull @ _scaled(amounts + share * whole, alike))

    return 0 if excess(0) >= 0 else 1 if excess(1) <= 0 else brentq(excess, 0, 1)


def _scaled(amounts: Floats, alike: Alike) -> Floats:
    return np.log(amounts) if alike.in_logs else amounts


def _wanted(part: GroupAmounts, own: int, best: int, line: float | None) -> float:
    """The regression's difference between the two groups that is to be left."""
    if line is None:
        return 0.0
    gap = part.judged_gap(np.array(own), np.array(best))
    reach = np.maximum(gap.high - gap.value, gap.value - gap.low) / np.clip(1 - gap.value, 1e-9, 1)
    left = np.sign(gap.value) * np.fmax(_SHORT_OF_LINE * line - reach * (1 + line), 0)
    return float(np.log1p(-left) if part.alike.in_logs else -left * part.means.value[best])
