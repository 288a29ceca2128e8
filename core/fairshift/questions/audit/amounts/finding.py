"""The verdict on an amount: is 1 − lower / higher within the target, for every pair of groups?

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

from fairshift.cohort.doubts import UNREAD, misreading
from fairshift.metrics.finding import Cause, Doubt, Finding, Verdict
from fairshift.notices import InputError
from fairshift.people.groups import Attribute
from fairshift.questions.audit.amounts.analysis import GroupAmounts
from fairshift.questions.audit.amounts.gaps import MOST_UNSEEN, Gap, category_gaps, whole_gaps
from fairshift.render.amount_card import gap_number, line_number
from fairshift.text import Column, Option, Text

USUAL_LINE = 0.05  # that of directive (EU) 2023/970, article 10
_FEWEST_TO_MEET = 10  # people in each main group: fewer can be alike by chance
_BROADER_COLUMNS = Text(
    "Do not take this for a pass. Compare like for like by fewer or broader columns{within}.",
    within=Option("within"),
)
_SEE_CATEGORIES = Text("Do not take this for a pass. Look at the gaps within each category.")

Obstacle = tuple[Cause, Doubt]
"""Something that stands in the way of a pass: its code, and its words."""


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
        pair = self.lead.as_pair() if self.lead else None
        finding = Finding(self.verdict, 1 - self.line, pair, self.cause)
        return replace(finding, doubt=self.doubt, is_of_amounts=True, notion=None)


def check_line(line: float | None) -> None:
    if line is not None and not 0 < line < 1:
        template = "The gap must be a share, such as 0.05 for 5%, and not {line:g}."
        raise InputError(Text(template, line=line), "max_gap")


def judge_amounts(parts: Sequence[GroupAmounts]) -> AmountVerdict:
    """Return the verdict on all the protected attributes, each of which is one of the `parts`."""

    def severity(gap: Gap) -> tuple[bool, bool, bool, bool, float]:
        people_behind = gap.people[0 if gap.part.subject.high_is_wanted else 1]
        size_times_people = float(np.nan_to_num(gap.estimate.value * people_behind))
        is_open = not gap.is_within
        return gap.fails, gap.is_between_main_groups, gap.is_over, is_open, size_times_people

    line = parts[0].line
    gaps = [gap for part in parts for gap in (*whole_gaps(part), *category_gaps(part))]
    gaps.sort(key=severity, reverse=True)
    lead = next((gap for gap in gaps if not gap.category), None)
    others = [gap for gap in gaps if gap is not lead and gap.is_over]
    if any(gap.fails for gap in gaps):
        return AmountVerdict(Verdict.FAILS, line, lead, others)
    obstacle = next(_obstacles(parts, gaps, line), None)
    if obstacle is None:
        return AmountVerdict(Verdict.MEETS, line, lead, others)
    cause, doubt = obstacle
    return AmountVerdict(Verdict.CANNOT_TELL, line, lead, others, cause, doubt)


def _obstacles(
    parts: Sequence[GroupAmounts], gaps: Sequence[Gap], line: float
) -> Iterator[Obstacle]:
    """Yield whatever stands in the way of a pass, the gravest first."""
    subject = parts[0].subject
    misread = misreading(subject.notices)
    if misread:
        yield Cause.DOUBT, misread
    if not np.ptp(subject.scores):
        why = Text("everyone has the same {column}", column=parts[0].pay.label)
        yield Cause.ONE_DECISION, Doubt(why)
    for part, on_all_rows in zip(parts, subject.cohort.people.attributes, strict=True):
        own_gaps = [gap for gap in gaps if gap.part is part]
        yield from _obstacles_in_groups(part, on_all_rows, own_gaps)
    yield from _obstacles_in_gaps(gaps, line)


def _obstacles_in_groups(
    part: GroupAmounts, on_all_rows: Attribute, gaps: Sequence[Gap]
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
    if _largest_share_without_amount(part, on_all_rows) > MOST_UNSEEN:
        why = Text("over a tenth of a group have nothing in {column}", column=part.pay.label)
        remedy = Text("Fill in the blanks. If a blank means none, write 0.")
        yield Cause.DOUBT, Doubt(why, remedy)
    small_and_over = [gap for gap in gaps if not gap.is_between_main_groups and gap.is_over]
    if sum(min(gap.people) for gap in small_and_over) > MOST_UNSEEN * people.sum():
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
        elif gap.part.least_matched_in_columns(gap.own, gap.other) < 1 - MOST_UNSEEN:
            why = Text("over a tenth of a group have no counterpart in the other group")
            yield Cause.DOUBT, Doubt(why, _BROADER_COLUMNS)
    for gap in whole:
        part = gap.part
        if gap.is_unchecked and (gap.is_between_main_groups or gap.is_over):
            template = "too few people have a counterpart in their cell to check the gap of {gap}"
            why = Text(template, gap=gap_number(float(gap.estimate.value), line))
            yield Cause.DOUBT, Doubt(why, _BROADER_COLUMNS)
        if np.isnan(gap.estimate.value) and part.mean_gap(gap.own, gap.other).value > line:
            why = Text(
                "a small group's mean misses the target, and its members have no counterpart"
            )
            yield Cause.DOUBT, Doubt(why)
    for gap in main:
        if _members_are_behind(gap):
            why = Text(
                "counted person by person the gap misses the target, in categories where one group "
                "has few people"
            )
            yield Cause.DOUBT, Doubt(why, _SEE_CATEGORIES)
    if any(gap.category for gap in gaps):
        why = Text("a category has a statistically significant gap, which may miss the target")
        yield Cause.DOUBT, Doubt(why, _SEE_CATEGORIES)
    if any(gap.is_over for gap in main):
        template = "the estimated gap is over {line}, but is not statistically significant"
        yield Cause.COULD_BE_CHANCE, Doubt(Text(template, line=line_number(line)))
    if not all(gap.is_within and min(gap.people) >= _FEWEST_TO_MEET for gap in main):
        template = "there are too few people to show that the gap is within {line}"
        yield Cause.TOO_FEW_PEOPLE, Doubt(Text(template, line=line_number(line)))


def _members_are_behind(gap: Gap) -> bool:
    """Return whether a gap that is shown to be within the line is over it for a group's members."""
    part = gap.part
    if not (gap.is_within and part.alike.categorical):
        return False
    for pair in ((gap.own, gap.other), (gap.other, gap.own)):
        ratio = 1 - part.gap_for_each_member(*pair)
        may_be_either = part.subject.cohort.outcome.is_assumed
        if ratio < 1 - part.line and (part.subject.high_is_wanted or may_be_either):
            return True
        if ratio > 1 / (1 - part.line) and (not part.subject.high_is_wanted or may_be_either):
            return True
    return False
