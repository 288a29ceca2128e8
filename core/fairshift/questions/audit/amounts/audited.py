"""One audit of some amounts: the comparisons, the verdict, and what of those may be disclosed."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from fairshift.arrays import Floats, Mask
from fairshift.caching import cached_property
from fairshift.metrics.amounts import Means
from fairshift.notices import InputError
from fairshift.privacy import LEAST_PEOPLE
from fairshift.questions.analysis.audited import ScoredRows
from fairshift.questions.audit.amounts.analysis import GroupAmounts, compare_amounts
from fairshift.questions.audit.amounts.finding import USUAL_LINE, AmountVerdict, judge_amounts
from fairshift.questions.audit.amounts.gaps import Gap, category_gaps, whole_gaps
from fairshift.questions.audit.amounts.pay import (
    Pay,
    among_audited,
    with_amounts,
    worst_case_readings,
)
from fairshift.questions.options.audit import AuditDetails
from fairshift.text import Group


@dataclass(frozen=True, eq=False)
class AmountAudit:
    """The amounts of the `subject`, compared as the `details` ask."""

    subject: ScoredRows
    pay: Pay
    details: AuditDetails

    @property
    def line(self) -> float:
        return float(self.details.max_gap or USUAL_LINE)

    @cached_property
    def parts(self) -> list[GroupAmounts]:
        """The comparison for each protected attribute."""
        details = self.details
        return compare_amounts(self.subject, self.pay, details.within, details.by, self.line)

    @cached_property
    def verdict(self) -> AmountVerdict:
        readings = worst_case_readings(self.subject, self.pay, self.details.within)
        worst_cases = (judge_amounts(replace(self, subject=each).parts) for each in readings)
        return judge_amounts(self.parts).held_to(worst_cases)

    def with_amounts(self, amounts: Floats) -> "AmountAudit":
        """Return the same audit, to be made from scratch on other amounts."""
        return replace(self, subject=with_amounts(self.subject, amounts))

    @property
    def tiny_groups(self) -> frozenset[Group]:
        groups: set[Group] = set()
        for part in self.parts:
            groups.update(map(part.label, np.flatnonzero(is_tiny(part)).tolist()))
        return frozenset(groups)

    @cached_property
    def reportable(self) -> Sequence[GroupAmounts]:
        """The comparisons without anyone in a tiny group, or none if too few are left.

        Then no subtraction recovers their amounts. Leaving people out can make another attribute's
        group tiny, so it repeats until none is.
        """
        parts = self.parts
        while True:
            in_tiny_group = np.any([is_tiny(part)[part.attribute.codes] for part in parts], axis=0)
            if not in_tiny_group.any():
                can_compare = all(part.is_main.sum() > 1 for part in parts)
                return parts if can_compare else []
            if in_tiny_group.all():
                return []
            try:
                parts = replace(self, subject=among_audited(parts[0].subject, ~in_tiny_group)).parts
            except InputError:
                return []

    @property
    def for_programs(self) -> Sequence[GroupAmounts]:
        """The comparisons that the JSON gives, with a tiny group's own figures left blank.

        With two attributes, one's total less the other's would still tell such a group's amounts.
        """
        return self.reportable if len(self.parts) > 1 and self.tiny_groups else self.parts

    def disclosed(self, parts: Sequence[GroupAmounts]) -> AmountVerdict:
        """Return the verdict with each gap as `parts` give it, less those of too few people."""
        verdict = self.verdict
        tiny_groups = self.tiny_groups
        gaps: Sequence[Gap | None] = [verdict.lead, *verdict.others]
        if parts is not self.parts:
            gaps = [gap for part in parts for gap in (*whole_gaps(part), *category_gaps(part))]
        public = {
            gap.key: gap
            for gap in gaps
            if gap and gap.is_public and tiny_groups.isdisjoint(gap.labels)
        }
        others = [public[gap.key] for gap in verdict.others if gap.key in public]
        lead = public.get(verdict.lead.key) if verdict.lead else None
        return replace(verdict, lead=lead, others=others)


def is_tiny(part: GroupAmounts) -> Mask:
    """Return whether each group has under five people, or under five who get any amount.

    Where only a few get any, the mean would give their amounts away.
    """
    if part.among_paid:
        return has_few(part.means) | has_few(part.among_paid.means)
    return has_few(part.means)


def has_few(means: Means) -> Mask:
    """Return whether each mean is of one to four people. Repeated rows count once."""
    sizes = np.minimum(means.people, means.units.round(6))
    return (sizes > 0) & (sizes < LEAST_PEOPLE)
