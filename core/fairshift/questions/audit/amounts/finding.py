"""The verdict on an amount: is the gap between groups within the target, either way?

The target is called the `line` here: the widest gap to accept, as a share.

- It fails if a gap between two groups is over the line and statistically significant, or if the
  whole interval of a gap within one category is over it.
- It meets only if every pair of main groups has its whole interval inside the line, and nothing
  casts doubt on that.
- Otherwise we cannot tell.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from fairshift.arrays import Ints
from fairshift.cohort.doubts import UNREAD, misreading
from fairshift.metrics.finding import Cause, Doubt, Finding, Verdict
from fairshift.metrics.pairs import Pair
from fairshift.metrics.rates import Estimate
from fairshift.notices import InputError
from fairshift.people.groups import Attribute
from fairshift.questions.audit.amounts.analysis import GroupAmounts
from fairshift.text import Column, Group, Number, Option, Text

USUAL_LINE = 0.05  # that of directive (EU) 2023/970, article 10
_FEWEST_TO_MEET = 10  # people in each main group: fewer can be alike by chance
_MOST_UNSEEN = 0.1  # the share who may lack the amount or a counterpart, or be in small groups

Obstacle = tuple[Cause, Doubt]
"""Something that stands in the way of a pass: its code, and its words."""


@dataclass(frozen=True, eq=False)
class Gap:
    """The gap between two groups: like for like if there are columns for that, else in the means.

    It is 1 − the amount of the group at index `own` over that of the group at index `other`.
    `people` has their sizes. A gap within one `category` names its column and its value.
    """

    part: GroupAmounts
    own: int
    other: int
    estimate: Estimate
    people: tuple[int, int]
    category: tuple[str, str] | None = None

    @property
    def places(self) -> tuple[Ints, Ints]:
        """Return the two indices as arrays, which the methods of `GroupAmounts` take."""
        return np.array(self.own), np.array(self.other)

    @property
    def key(self) -> tuple[str, str, str, tuple[str, str] | None]:
        """Return the attribute, the two groups and the category, which identify it on any rows."""
        attribute = self.part.attribute
        groups = attribute.groups
        return attribute.name, str(groups[self.own]), str(groups[self.other]), self.category

    @property
    def labels(self) -> tuple[Group, Group]:
        return self.part.label(self.own), self.part.label(self.other)

    @property
    def is_between_main_groups(self) -> bool:
        return bool(self.part.is_main[[self.own, self.other]].all())

    def is_over(self, line: float) -> bool:
        """Return whether the estimate is over the line, in either direction."""
        return bool(abs(self.estimate.value) > line)

    def is_significantly_over(self, line: float) -> bool:
        """Return whether the estimate is over the line, and significantly different from zero."""
        return self.is_over(line) and self.estimate.excludes_zero

    def fails(self, line: float) -> bool:
        """Return whether this gap alone makes the audit fail.

        Of many categories some stray over the line by chance, so there the whole interval must be.
        """
        if self.category:
            return bool(self.estimate.low > line or self.estimate.high < -line)
        return self.is_significantly_over(line)

    def is_within(self, line: float) -> bool:
        """Return whether the whole interval is inside the line."""
        return bool(-line <= self.estimate.low and self.estimate.high <= line)

    def as_pair(self, line: float) -> Pair:
        """Return it as a `Pair`, whose rates are the means and whose ratio is 1 − the gap."""
        attribute, group, against, _ = self.key
        means = self.part.means.value
        return Pair(
            attribute,
            group,
            against,
            (float(means[self.own]), float(means[self.other])),
            self.people,
            float(1 - self.estimate.value),
            (float(1 - self.estimate.high), float(1 - self.estimate.low)),
            self.fails(line),
            self.estimate.excludes_zero,
        )


@dataclass(frozen=True, eq=False)
class AmountVerdict:
    """`lead` is a gap between whole groups. `others` are over the line, and include categories.

    If the verdict is "cannot tell", `cause` is the code of the reason and `doubt` its words.
    """

    verdict: Verdict
    line: float
    lead: Gap | None
    others: Sequence[Gap]
    cause: Cause | None = None
    doubt: Doubt | None = None

    def held_to(self, readings: Iterable["AmountVerdict"]) -> "AmountVerdict":
        """Return this verdict, or "cannot tell" if its pass does not hold under every reading.

        The `readings` are the verdicts with the cells that could not be read at their worst.
        """
        finding = self.finding()
        if not finding.passes(beyond_chance=True):
            return self
        # If it passes only the lenient gate, that is all that the readings must pass.
        is_lenient = not finding.passes()
        if all(reading.finding().passes(beyond_chance=is_lenient) for reading in readings):
            return self
        return replace(self, verdict=Verdict.CANNOT_TELL, cause=Cause.DOUBT, doubt=UNREAD)

    def finding(self) -> Finding:
        """Return it as a `Finding` with no sentence yet, in which a gap g is the ratio 1 − g."""
        pair = self.lead.as_pair(self.line) if self.lead else None
        finding = Finding(self.verdict, 1 - self.line, pair, self.cause)
        return replace(finding, doubt=self.doubt, is_of_amounts=True, notion=None)


def check_line(line: float | None) -> None:
    if line is not None and not 0 < line < 1:
        template = "The gap must be a share, such as 0.05 for 5%, and not {line:g}."
        raise InputError(Text(template, line=line), "max_gap")


def line_number(line: float) -> Number:
    return Number(100 * line, ".3g", "%")


def judge_amounts(parts: Sequence[GroupAmounts], line: float) -> AmountVerdict:
    """Return the verdict on all the protected attributes, each of which is one of the `parts`."""

    def severity(gap: Gap) -> tuple[bool, bool, bool, bool, float]:
        size_times_people = float(np.nan_to_num(abs(gap.estimate.value) * gap.people[0]))
        return (
            gap.fails(line),
            gap.is_between_main_groups,
            gap.is_over(line),
            not gap.is_within(line),
            size_times_people,
        )

    def is_worth_naming(gap: Gap) -> bool:
        return gap.is_significantly_over(line) if gap.category else gap.is_over(line)

    gaps = sorted((gap for part in parts for gap in gaps_of(part)), key=severity, reverse=True)
    lead = next((gap for gap in gaps if not gap.category), None)
    others = [gap for gap in gaps if gap is not lead and is_worth_naming(gap)]
    if any(gap.fails(line) for gap in gaps):
        return AmountVerdict(Verdict.FAILS, line, lead, others)
    obstacle = next(_obstacles(parts, gaps, line), None)
    if obstacle is None:
        return AmountVerdict(Verdict.MEETS, line, lead, others)
    cause, doubt = obstacle
    return AmountVerdict(Verdict.CANNOT_TELL, line, lead, others, cause, doubt)


def gaps_of(part: GroupAmounts) -> Iterator[Gap]:
    """Yield one attribute's gaps.

    They are those between every two main groups, of each small group to the best-off main group,
    and then those within each category.
    """
    small = np.flatnonzero(part.attribute.known & (part.means.people > 0) & ~part.is_main)
    main_owns, main_others = part.pairs
    owns = np.append(main_owns, small)
    others = np.append(main_others, np.full(len(small), part.best_off))
    estimates = part.deciding_gap(owns, others)
    people = part.means.people.tolist()
    for index, (own, other) in enumerate(zip(owns.tolist(), others.tolist(), strict=True)):
        yield Gap(part, own, other, estimates[index], (people[own], people[other]))
    for by_column in part.categories:
        for index, name in enumerate(by_column.names):
            yield Gap(
                part,
                int(by_column.own[index]),
                int(by_column.other[index]),
                by_column.alike[index],
                tuple(by_column.people[:, index].tolist()),
                (by_column.column, name),
            )


def _obstacles(
    parts: Sequence[GroupAmounts], gaps: Sequence[Gap], line: float
) -> Iterator[Obstacle]:
    """Yield whatever stands in the way of a pass, the gravest first."""
    subject = parts[0].subject
    misread = misreading(subject.notices)
    if misread:
        yield Cause.DOUBT, misread
    if not np.ptp(subject.scores):
        why = Text("everyone has the same {column}", column=Column(subject.column.column))
        yield Cause.ONE_DECISION, Doubt(why)
    for part, on_all_rows in zip(parts, subject.cohort.people.attributes, strict=True):
        own_gaps = [gap for gap in gaps if gap.part is part]
        yield from _obstacles_in_groups(part, on_all_rows, own_gaps, line)
    yield from _obstacles_in_gaps(gaps, line)


def _obstacles_in_groups(
    part: GroupAmounts, on_all_rows: Attribute, gaps: Sequence[Gap], line: float
) -> Iterator[Obstacle]:
    """Yield the ways in which too many people go unassessed under one attribute.

    `on_all_rows` is that attribute for everyone, including those who have no amount.
    """
    attribute = Column(part.attribute.name)
    people = part.means.people
    if part.is_main.sum() < 2:
        yield Cause.ONE_GROUP, Doubt(Text("there are not two groups to compare"))
    if 2 * people[part.attribute.known].sum() < people.sum():
        why = Text("most people have no {attribute} recorded", attribute=attribute)
        yield Cause.GROUP_UNKNOWN, Doubt(why)
    if _largest_share_without_amount(part, on_all_rows) > _MOST_UNSEEN:
        column = Column(part.subject.column.column)
        why = Text("over a tenth of a group have nothing in {column}", column=column)
        remedy = Text("Fill in the blanks. If a blank means none, write 0.")
        yield Cause.DOUBT, Doubt(why, remedy)
    small_and_over = [gap for gap in gaps if not gap.is_between_main_groups and gap.is_over(line)]
    if sum(gap.people[0] for gap in small_and_over) > _MOST_UNSEEN * people.sum():
        template = "many people are in small groups of {attribute} that miss the target"
        yield Cause.SMALL_GROUPS_BEHIND, Doubt(Text(template, attribute=attribute))


def _largest_share_without_amount(part: GroupAmounts, on_all_rows: Attribute) -> float:
    """Return the largest share of any group, but a tiny one, whose amount is blank."""
    sizes = np.bincount(on_all_rows.codes, part.subject.cohort.people.sampling.counts)
    with_amount = dict(zip(part.attribute.groups, part.means.people, strict=True))
    shares = []
    for group, size in zip(on_all_rows.groups, sizes, strict=False):
        if size >= _FEWEST_TO_MEET:
            shares.append(1 - with_amount.get(group, 0) / size)
    return float(max(shares, default=0))


def _obstacles_in_gaps(gaps: Sequence[Gap], line: float) -> Iterator[Obstacle]:
    """Yield the ways in which gaps that do not fail still do not show a pass."""
    whole = [gap for gap in gaps if not gap.category]
    main = [gap for gap in whole if gap.is_between_main_groups]
    for gap in main:
        if np.isnan(gap.estimate.value):
            why = Text("a gap is undefined, as nobody is alike or the mean is not above 0")
            yield Cause.DOUBT, Doubt(why)
        elif gap.part.matched(gap.own, gap.other) < 1 - _MOST_UNSEEN:
            why = Text("over a tenth of a group have no counterpart in the other group")
            remedy = Text(
                "Do not take this for a pass. Compare like for like by broader columns{within}.",
                within=Option("within"),
            )
            yield Cause.DOUBT, Doubt(why, remedy)
    for gap in whole:
        if np.isnan(gap.estimate.value) and abs(gap.part.mean_gap(*gap.places).value) > line:
            why = Text(
                "a small group's mean misses the target, and its members have no counterpart"
            )
            yield Cause.DOUBT, Doubt(why)
    if any(gap.category and gap.is_significantly_over(line) for gap in gaps):
        why = Text("a category has a statistically significant gap, which may miss the target")
        remedy = Text("Do not take this for a pass. Look at the gaps within each category.")
        yield Cause.DOUBT, Doubt(why, remedy)
    if any(gap.is_over(line) for gap in main):
        template = "the estimated gap is over {line}, but is not statistically significant"
        yield Cause.COULD_BE_CHANCE, Doubt(Text(template, line=line_number(line)))
    if not all(gap.is_within(line) and min(gap.people) >= _FEWEST_TO_MEET for gap in main):
        template = "there are too few people to show that the gap is within {line}"
        yield Cause.TOO_FEW_PEOPLE, Doubt(Text(template, line=line_number(line)))
