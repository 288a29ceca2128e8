"""The verdict on an amount: is the gap within a line, either way? "Meets" must be earned."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from fairshift.arrays import Ints
from fairshift.cohort.doubts import UNREAD, misreading
from fairshift.metrics.finding import Cause, Finding, Verdict
from fairshift.metrics.pairs import Pair
from fairshift.metrics.rates import Estimate
from fairshift.notices import InputError, quoted
from fairshift.questions.audit.amounts.analysis import GroupAmounts

USUAL_LINE = 0.05  # that of directive (EU) 2023/970, article 10
_FEWEST_TO_MEET = 10
_MOST_UNSEEN = 0.1  # the share who may lack the amount or a counterpart, or be in small groups


@dataclass(frozen=True, eq=False)
class Gap:
    """Between two groups: like for like, with columns. `category` is a column and a value."""

    part: GroupAmounts
    own: int
    other: int
    estimate: Estimate
    people: tuple[int, int]
    category: tuple[str, str] | None = None

    @property
    def places(self) -> tuple[Ints, Ints]:
        return np.array(self.own), np.array(self.other)

    @property
    def key(self) -> tuple[str, str, str, tuple[str, str] | None]:
        each = self.part.attribute
        return each.name, str(each.groups[self.own]), str(each.groups[self.other]), self.category

    @property
    def is_judged(self) -> bool:
        return bool(self.part.judged[[self.own, self.other]].all())

    def is_over(self, line: float) -> bool:
        return bool(abs(self.estimate.value) > line)

    def is_real(self, line: float) -> bool:
        """Over the line, and more than chance."""
        return self.is_over(line) and self.estimate.excludes_zero

    def fails(self, line: float) -> bool:
        """Of many categories some stray over the line by luck, so all of the interval must be."""
        if self.category:
            return bool(self.estimate.low > line or self.estimate.high < -line)
        return self.is_real(line)

    def is_within(self, line: float) -> bool:
        return bool(-line <= self.estimate.low and self.estimate.high <= line)


@dataclass(frozen=True, eq=False)
class AmountVerdict:
    """`lead` is a gap between whole groups. `others` are over the line, and include categories."""

    verdict: Verdict
    line: float
    lead: Gap | None
    others: Sequence[Gap]
    cause: Cause | None = None
    about: str = ""

    def held_to(self, readings: Iterable["AmountVerdict"]) -> "AmountVerdict":
        """A pass must hold under each of the other `readings` of its unread cells."""
        own = self.finding("")
        if not own.passes(beyond_chance=True):
            return self
        if all(each.finding("").passes(beyond_chance=not own.passes()) for each in readings):
            return self
        return replace(self, verdict=Verdict.CANNOT_TELL, cause=Cause.DOUBT, about=UNREAD.why)

    def finding(self, sentence: str) -> Finding:
        """Its ratio is 1 − the gap."""
        pair = None
        if lead := self.lead:
            gap, means = lead.estimate, lead.part.means.value[[lead.own, lead.other]].tolist()
            ratio, ends = float(1 - gap.value), (float(1 - gap.high), float(1 - gap.low))
            marks = lead.fails(self.line), gap.excludes_zero
            pair = Pair(*lead.key[:3], (means[0], means[1]), lead.people, ratio, ends, *marks)
        found = Finding(self.verdict, 1 - self.line, pair, self.cause, self.about)
        return replace(found, sentence=sentence, is_of_amounts=True, notion=None)


def check_line(line: float | None) -> None:
    if line is not None and not 0 < line < 1:
        raise InputError(
            f"The gap must be a share, such as 0.05 for 5%, and not {line:g}.", "max_gap"
        )


def judge_amounts(parts: Sequence[GroupAmounts], line: float) -> AmountVerdict:
    def weight(gap: Gap) -> tuple[bool, bool, bool, bool, float]:
        size = float(np.nan_to_num(abs(gap.estimate.value) * gap.people[0]))
        return gap.fails(line), gap.is_judged, gap.is_over(line), not gap.is_within(line), size

    gaps = sorted((gap for part in parts for gap in gaps_of(part)), key=weight, reverse=True)
    whole = [each for each in gaps if not each.category]
    lead = whole[0] if whole else None
    others = [
        each
        for each in gaps
        if each is not lead and (each.is_real(line) if each.category else each.is_over(line))
    ]
    if any(each.fails(line) for each in gaps):
        return AmountVerdict(Verdict.FAILS, line, lead, others)
    cause, about = next(_doubts(parts, gaps, line), (None, ""))
    return AmountVerdict(
        Verdict.CANNOT_TELL if cause else Verdict.MEETS, line, lead, others, cause, about
    )


def gaps_of(part: GroupAmounts) -> Iterator[Gap]:
    """The judged pairs, each small group against the best off, and the categories."""
    small = np.flatnonzero(part.attribute.known & (part.means.people > 0) & ~part.judged)
    best = np.full(len(small), np.where(part.judged, part.standing, -np.inf).argmax())
    own, other = np.append(part.pairs, [small, best], axis=1)
    found, people = part.judged_gap(own, other), part.means.people.tolist()
    for at, (low, high) in enumerate(zip(own.tolist(), other.tolist(), strict=True)):
        yield Gap(part, low, high, found[at], (people[low], people[high]))
    for each in part.categories:
        for at, name in enumerate(each.names):
            sizes, category = tuple(each.people[:, at].tolist()), (each.column, name)
            yield Gap(part, int(each.own[at]), int(each.other[at]), each.alike[at], sizes, category)


def _doubts(
    parts: Sequence[GroupAmounts], gaps: Sequence[Gap], line: float
) -> Iterator[tuple[Cause, str]]:
    """The gravest first. Each can follow "Cannot tell:"."""
    subject, judged = parts[0].subject, [g for g in gaps if g.is_judged and not g.category]
    column, everyone = quoted(subject.column.column), subject.cohort.people
    if doubt := misreading(subject.notices):
        yield Cause.DOUBT, doubt.why
    if not np.ptp(subject.scores):
        yield Cause.ONE_DECISION, f"everyone has the same {column}"
    for part, all_rows in zip(parts, everyone.attributes, strict=True):
        name, people, known = quoted(part.attribute.name), part.means.people, part.attribute.known
        sizes = np.bincount(all_rows.codes, everyone.sampling.counts)
        had = dict(zip(part.attribute.groups, people, strict=True))
        lacking = [
            1 - had.get(g, 0) / n
            for g, n in zip(all_rows.groups, sizes, strict=False)
            if n >= _FEWEST_TO_MEET
        ]
        small = (g for g in gaps if g.part is part and not g.is_judged and g.is_over(line))
        if part.judged.sum() < 2:
            yield Cause.ONE_GROUP, "there are not two groups to compare"
        if 2 * people[known].sum() < people.sum():
            yield Cause.GROUP_UNKNOWN, f"most people have no {name} recorded"
        if max(lacking, default=0) > _MOST_UNSEEN:
            yield Cause.DOUBT, f"{column} is blank for many people. If a blank means none, write 0"
        if sum(each.people[0] for each in small) > _MOST_UNSEEN * people.sum():
            yield (
                Cause.SMALL_GROUPS_BEHIND,
                f"many people are in small groups of {name} that are over the line",
            )
    for gap in judged:
        if np.isnan(gap.estimate.value):
            yield Cause.DOUBT, "a gap is undefined, as nobody is alike or the mean is not above 0"
        elif gap.part.matched(gap.own, gap.other) < 1 - _MOST_UNSEEN:
            yield Cause.DOUBT, "over a tenth of a group have nobody like them in the other"
    for gap in gaps:
        is_alone = not gap.category and np.isnan(gap.estimate.value)
        if is_alone and abs(gap.part.mean_gap(*gap.places).value) > line:
            yield Cause.DOUBT, "a small group is over the line on average, and nobody is like them"
    if any(each.category and each.is_real(line) for each in gaps):
        yield Cause.DOUBT, "a category has a real gap, which may be over the line"
    if any(each.is_over(line) for each in judged):
        yield Cause.COULD_BE_CHANCE, f"the gap is over {line_text(line)}, but that could be chance"
    if not all(g.is_within(line) and min(g.people) >= _FEWEST_TO_MEET for g in judged):
        yield (
            Cause.TOO_FEW_PEOPLE,
            f"there are too few people to show a gap within {line_text(line)}",
        )


def line_text(line: float) -> str:
    return f"{100 * line:.3g}%"
