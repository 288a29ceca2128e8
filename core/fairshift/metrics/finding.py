"""The one conclusion about some decisions. The card, the gate, the JSON and the report read it."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from enum import StrEnum, auto

from fairshift.enums import Notion
from fairshift.metrics.pairs import Pair
from fairshift.metrics.standard import Criterion, Standard
from fairshift.text import Text


class Verdict(StrEnum):
    MEETS = auto()
    FAILS = auto()
    CANNOT_TELL = auto()


class Cause(StrEnum):
    """Why we cannot tell."""

    COULD_BE_CHANCE = auto()
    TOO_FEW_PEOPLE = auto()
    ONE_DECISION = auto()
    ONE_GROUP = auto()
    GROUP_UNKNOWN = auto()
    MISSING_OUTCOMES = auto()
    RATE_UNDEFINED = auto()
    SMALL_GROUPS_BEHIND = auto()
    USELESS_MODEL = auto()
    ESTIMATED_GROUPS = auto()
    DIRECTION_UNKNOWN = auto()
    DOUBT = auto()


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
        Their 95% intervals.
    cause : str or None
        Why the verdict is "cannot_tell".
    notions : dict
        The verdict for each notion that the table allows.
    notes : tuple of str
        What else the card says, such as which other groups fail.
    """

    verdict: Verdict
    target: float
    lead: Pair | None = None
    cause: Cause | None = None
    about: str = ""  # the attribute that the cause lies in
    others: tuple[Pair, ...] = ()  # other judged groups that miss the target
    too_small: tuple[Pair, ...] = ()  # groups that miss it, and cannot be judged
    unrecorded: tuple[str, ...] = ()  # attributes in which those with no group are far behind
    sentence: str = ""
    withheld: Pair | None = None  # a lead or failing pair that a report hides; nameless if small
    miss_probability: float = 0.0  # for a model: that some pair of main groups misses the target
    covers: tuple[tuple[str, str | None], ...] = ()  # the main groups, where there are others
    people_needed: int | None = None  # so many, at these rates, would settle "too few people"
    estimated: tuple[str, ...] = ()  # attributes that are known only as chances
    is_of_amounts: bool = False
    notion: Notion | None = Notion.PARITY
    is_ratio: bool = True
    is_of_model: bool = False
    thinnest: tuple[str, str] | None = None  # the main group whose rate has too few people
    also_required: tuple["Finding", ...] = ()  # on the standard's other target, if it has two
    beside: tuple["Finding", ...] = ()  # on the other notions, which never set a gate
    notes: tuple[str, ...] = ()
    unrequired: Notion | None = None  # a notion that was chosen, and then given no target
    is_assumed: bool = False  # whether nothing shows which outcome people want
    either_way: tuple[Verdict, ...] = ()  # if that decides it: the verdict as assumed, and reversed
    doubt: Doubt | None = None  # what withdrew its pass
    is_excusable: bool = False  # whether `beyond_chance` waives a cause that it usually does not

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
        if self.is_of_amounts:
            return 1 - self.ratio
        return self.lead.gap if self.lead else math.nan

    @property
    def gap_interval(self) -> tuple[float, float]:
        if self.is_of_amounts:
            return 1 - self.interval[1], 1 - self.interval[0]
        return self.lead.gap_interval if self.lead else (math.nan, math.nan)

    @property
    def required(self) -> tuple["Finding", ...]:
        """Itself, and any other that the standard asks for."""
        return self, *self.also_required

    @property
    def notions(self) -> dict[str, Verdict]:
        # Where two are on one notion, the first is the worse.
        verdicts = {each.notion: each.verdict for each in (*self.beside, *self.required[::-1])}
        return {notion.value: verdicts[notion] for notion in Notion if notion in verdicts}

    @property
    def lacks_only_numbers(self) -> bool:
        """A model that misses by its own estimate lacks more than people: it must be stricter."""
        if self.cause is Cause.COULD_BE_CHANCE:
            return not self.is_of_model
        return self.cause is Cause.TOO_FEW_PEOPLE or self.is_excusable

    @property
    def may_fail(self) -> bool:
        """Whether it fails, or would once the direction was stated one way."""
        return Verdict.FAILS in (self.verdict, *self.either_way)

    def passes(self, beyond_chance: bool = False) -> bool:
        """Whether a gate lets it through."""
        return self.verdict is Verdict.MEETS or (beyond_chance and self.lacks_only_numbers)

    def doubted(self, doubt: Doubt | None, cause: Cause = Cause.DOUBT) -> "Finding":
        """A doubt withdraws a pass, and never excuses a failure."""
        is_open = self.cause in (None, Cause.COULD_BE_CHANCE) or self.lacks_only_numbers
        if not doubt or self.verdict is Verdict.FAILS or not is_open:
            return self
        doubted = replace(self, verdict=Verdict.CANNOT_TELL, cause=cause, doubt=doubt)
        return replace(doubted, is_excusable=False)


def either_way(assumed: Finding, reversed_: Finding) -> Finding:
    """Where the direction is not known, a verdict stands only if the other direction gives it."""
    both = assumed, reversed_
    is_excusable = all(each.passes(beyond_chance=True) for each in both)
    if assumed.verdict is Verdict.CANNOT_TELL:
        is_settled = is_excusable or not (assumed.lacks_only_numbers or reversed_.may_fail)
    else:
        is_settled = assumed.verdict is reversed_.verdict
    if is_settled:
        return assumed
    return replace(
        assumed,
        verdict=Verdict.CANNOT_TELL,
        cause=Cause.DIRECTION_UNKNOWN,
        either_way=(assumed.verdict, reversed_.verdict),
        is_excusable=is_excusable,
    )


def gravity(finding: Finding) -> tuple[bool, ...]:
    """A key that sorts a pass first and a failure last."""
    fails = finding.verdict is Verdict.FAILS
    return fails, finding.may_fail, not finding.passes(beyond_chance=True), not finding.passes()


def gravest(findings: Iterable[Finding]) -> Finding:
    """The furthest from a pass. Of equals, the first."""
    return max(findings, key=gravity)


def on_standard(
    standard: Standard, judge: Callable[[Criterion], Finding], *, with_others: bool
) -> Finding:
    """The worse of the findings on its criteria, `with_others` beside it for the other notions."""
    required = [judge(criterion) for criterion in standard.criteria]
    worst, asked = gravest(required), {each.notion for each in required}
    others = [notion for notion in Notion if with_others and notion not in asked]
    return replace(
        worst,
        also_required=tuple(each for each in required if each is not worst),
        beside=tuple(judge(Criterion.usual(notion)) for notion in others),
        unrequired=None if standard.notion in asked else standard.notion,
    )
