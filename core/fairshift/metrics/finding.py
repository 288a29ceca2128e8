"""The one conclusion about some decisions. The card, the exit status, JSON and reports all read it.

A verdict has three values, since failing to find a disparity does not show that there is none.
`judging.py` has the statistical tests. This module holds their result, and combines results: the
worst of several counts, and a doubt withdraws a pass but never excuses a failure.

A "gate" is a check that sets the exit status. A lenient one, `beyond_chance`, also lets through a
finding that cannot tell only for want of people.
"""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from enum import StrEnum, auto

from fairshift.enums import Notion
from fairshift.metrics.pairs import Pair
from fairshift.metrics.standard import Criterion, Standard
from fairshift.text import Text


class Verdict(StrEnum):
    """Whether decisions meet a standard. Only `MEETS` is a pass."""

    MEETS = auto()
    FAILS = auto()
    CANNOT_TELL = auto()


class Cause(StrEnum):
    """Why a verdict is "cannot tell"."""

    COULD_BE_CHANCE = auto()  # a pair misses the target, but does not differ significantly
    TOO_FEW_PEOPLE = auto()  # no pair misses it, but the confidence bounds are too wide
    ONE_DECISION = auto()  # everyone who is compared gets the same decision
    ONE_GROUP = auto()  # there are not two groups to compare
    GROUP_UNKNOWN = auto()  # most people have no known group
    MISSING_OUTCOMES = auto()  # outcomes are missing so unevenly that error rates are biased
    RATE_UNDEFINED = auto()  # a main group has nobody in the rate's denominator
    SMALL_GROUPS_BEHIND = auto()  # the small groups fail when they are combined
    USELESS_MODEL = auto()  # the model has collapsed, or may be no better than random
    ESTIMATED_GROUPS = auto()  # only group probabilities are known
    DIRECTION_UNKNOWN = auto()  # it depends on which class is favourable, which was not stated
    DOUBT = auto()  # the finding's `doubt` says why


@dataclass(frozen=True)
class Doubt:
    """A reason to withdraw a pass. `why` can follow "Cannot tell:", and `remedy` is a sentence."""

    why: Text
    remedy: Text = field(default_factory=Text)


@dataclass(frozen=True)
class Finding:
    """Whether decisions meet a standard of fairness, and on what evidence.

    Attributes
    ----------
    verdict : {"meets", "fails", "cannot_tell"}
    sentence : str
        The verdict and its figure, in one sentence.
    notion : {"parity", "opportunity", "odds", "precision"} or None
        What the verdict is about. None for an amount.
    target : float
        The least ratio, or the widest gap.
    attribute, group, against : str or None
        The pair of groups that it leads with. None if no two can be compared.
    ratio, gap : float
        The rate of `group` over that of `against`, and how far it lies below it.
    interval, gap_interval : (float, float)
        Their 95% confidence intervals.
    cause : str or None
        Why the verdict is "cannot_tell".
    notions : dict
        The verdict for each notion that the table allows.
    notes : tuple of str
        What else the card says, such as which other groups fail.
    """

    verdict: Verdict
    target: float
    lead: Pair | None = None  # the pair of groups that the verdict is shown with
    cause: Cause | None = None
    about: str = ""  # the attribute that the cause lies in
    others: tuple[Pair, ...] = ()  # for each other judged group that misses the target
    too_small: tuple[Pair, ...] = ()  # for each group that misses it, but is too small to judge
    unrecorded: tuple[str, ...] = ()  # attributes in which the people with no group would fail
    sentence: str = ""
    # A leading or failing pair that cell suppression hides. It has no names if a side is tiny.
    withheld: Pair | None = None
    # For a model: the union bound on the probability that a pair of main groups misses the target.
    miss_probability: float = 0.0
    # The (attribute, name) of the main groups that a pass covers, where there are small ones too.
    covers: tuple[tuple[str, str | None], ...] = ()
    people_needed: int | None = None  # the sample size at which the same rates would pass
    estimated: tuple[str, ...] = ()  # attributes that are known only as group probabilities
    is_of_amounts: bool = False  # whether it compares amounts, such as pay, and not rates
    notion: Notion | None = Notion.PARITY
    is_ratio: bool = True  # whether the target is a least ratio, and not a widest gap
    is_of_model: bool = False  # whether it was judged by the stricter rule for models
    # The (attribute, name) of the group whose rate rests on too few people, or on none.
    thinnest: tuple[str, str] | None = None
    also_required: tuple["Finding", ...] = ()  # on the standard's other target, if it has two
    beside: tuple["Finding", ...] = ()  # on the other notions, which never set the exit status
    notes: tuple[str, ...] = ()
    unrequired: Notion | None = None  # a notion that was chosen, and then given no target
    is_assumed: bool = False  # whether the favourable class is only a guess
    either_way: tuple[Verdict, ...] = ()  # if that guess matters: the verdict by it, and reversed
    doubt: Doubt | None = None  # what withdrew its pass
    is_excusable: bool = False  # whether a lenient gate waives a cause that it usually does not

    @property
    def criterion(self) -> Criterion:
        return Criterion(self.notion or Notion.PARITY, self.target, self.is_ratio)

    @property
    def attribute(self) -> str | None:
        return self.lead.attribute if self.lead else None

    @property
    def group(self) -> str | None:
        return self.lead.group if self.lead else None

    @property
    def against(self) -> str | None:
        return self.lead.against if self.lead else None

    @property
    def ratio(self) -> float:
        return self.lead.ratio if self.lead else math.nan

    @property
    def interval(self) -> tuple[float, float]:
        return self.lead.interval if self.lead else (math.nan, math.nan)

    @property
    def gap(self) -> float:
        """The leading pair's difference in rates or, for amounts, one minus their ratio."""
        if self.is_of_amounts:
            return 1 - self.ratio
        return self.lead.gap if self.lead else math.nan

    @property
    def gap_interval(self) -> tuple[float, float]:
        if self.is_of_amounts:
            lowest_ratio, highest_ratio = self.interval
            return 1 - highest_ratio, 1 - lowest_ratio
        return self.lead.gap_interval if self.lead else (math.nan, math.nan)

    @property
    def required(self) -> tuple["Finding", ...]:
        """This finding, and then that on the standard's other target, if it has two."""
        return self, *self.also_required

    @property
    def notions(self) -> dict[str, Verdict]:
        """The verdict on each notion that was judged, by the notion's key."""
        verdicts = {finding.notion: finding.verdict for finding in self.beside}
        # Of two required findings on one notion, the first is the worse, so it is written last.
        for finding in reversed(self.required):
            verdicts[finding.notion] = finding.verdict
        return {notion.value: verdicts[notion] for notion in Notion if notion in verdicts}

    @property
    def lacks_only_numbers(self) -> bool:
        """Whether it cannot tell only for want of people, so that a lenient gate lets it through.

        A model whose own estimate misses the target lacks more than people: it must be stricter.
        """
        if self.cause is Cause.COULD_BE_CHANCE:
            return not self.is_of_model
        return self.cause is Cause.TOO_FEW_PEOPLE or self.is_excusable

    @property
    def may_fail(self) -> bool:
        """Whether it fails, or would with one of the two classes stated as the favourable one."""
        return Verdict.FAILS in (self.verdict, *self.either_way)

    def passes(self, beyond_chance: bool = False) -> bool:
        """Return whether a gate lets it through.

        It must meet the standard or, with `beyond_chance`, lack only the people to show that.
        """
        return self.verdict is Verdict.MEETS or (beyond_chance and self.lacks_only_numbers)

    def doubted(self, doubt: Doubt | None, cause: Cause = Cause.DOUBT) -> "Finding":
        """Return the finding turned into "cannot tell" by a doubt, which no gate lets through.

        It is unchanged if there is no doubt, if it fails, or if it already cannot tell for a graver
        cause than sampling error.
        """
        if not doubt or self.verdict is Verdict.FAILS:
            return self
        could_pass = self.cause in (None, Cause.COULD_BE_CHANCE) or self.lacks_only_numbers
        if not could_pass:
            return self
        return replace(
            self, verdict=Verdict.CANNOT_TELL, cause=cause, doubt=doubt, is_excusable=False
        )


def either_way(assumed: Finding, reversed_: Finding) -> Finding:
    """Return the finding where it is not known which class is favourable.

    `assumed` is the finding with the class that we guessed, and `reversed_` with the other. "Meets"
    and "fails" stand only if both give them. Otherwise it cannot tell, for the unknown direction.
    """
    both_pass_leniently = assumed.passes(beyond_chance=True) and reversed_.passes(
        beyond_chance=True
    )
    if assumed.verdict is Verdict.CANNOT_TELL:
        # It keeps its own cause, unless that would let it through a gate or hide a failure.
        direction_matters = assumed.lacks_only_numbers or reversed_.may_fail
        stands = both_pass_leniently or not direction_matters
    else:
        stands = assumed.verdict is reversed_.verdict
    if stands:
        return assumed
    return replace(
        assumed,
        verdict=Verdict.CANNOT_TELL,
        cause=Cause.DIRECTION_UNKNOWN,
        either_way=(assumed.verdict, reversed_.verdict),
        is_excusable=both_pass_leniently,
    )


def gravity(finding: Finding) -> tuple[bool, ...]:
    """Return a key that sorts findings from a pass, which is first, to a failure, which is last."""
    fails = finding.verdict is Verdict.FAILS
    stops_a_lenient_gate = not finding.passes(beyond_chance=True)
    stops_a_strict_gate = not finding.passes()
    return fails, finding.may_fail, stops_a_lenient_gate, stops_a_strict_gate


def gravest(findings: Iterable[Finding]) -> Finding:
    """Return the finding that is furthest from a pass. Of equals, it is the first."""
    return max(findings, key=gravity)


def on_standard(
    standard: Standard, judge: Callable[[Criterion], Finding], *, with_others: bool
) -> Finding:
    """Return the worst of the findings that `judge` gives on the standard's one or two criteria.

    The other is attached as `also_required`. If `with_others`, every other notion is judged on its
    usual target too, and attached as `beside`.
    """
    required = [judge(criterion) for criterion in standard.criteria]
    worst = gravest(required)
    required_notions = {finding.notion for finding in required}
    beside = []
    if with_others:
        other_notions = [notion for notion in Notion if notion not in required_notions]
        beside = [judge(Criterion.usual(notion)) for notion in other_notions]
    return replace(
        worst,
        also_required=tuple(finding for finding in required if finding is not worst),
        beside=tuple(beside),
        unrequired=None if standard.notion in required_notions else standard.notion,
    )
