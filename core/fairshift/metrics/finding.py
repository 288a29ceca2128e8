"""The one conclusion about some decisions. Every headline, gate, advice and report reads it.

"Meets" must be earned: whatever stops us from judging gives "cannot tell", with its cause.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from enum import StrEnum, auto

import numpy as np
from scipy.special import ndtr, ndtri

from fairshift.arrays import Mask
from fairshift.caching import cached_property
from fairshift.metrics.counts import Breakdown, Counts
from fairshift.metrics.definitions import FOUR_FIFTHS, Metric
from fairshift.metrics.exact import chi_square, differs
from fairshift.metrics.gaps import LEAST_GROUP, GroupRates
from fairshift.metrics.pooling import are_few
from fairshift.metrics.rates import ALPHA, divide, ratio
from fairshift.metrics.skill import FLAW_WORDS, flaw_of
from fairshift.notices import InputError, listed
from fairshift.privacy import LEAST_PEOPLE

ENOUGH_PEOPLE = 100  # with fewer in a group, luck alone often moves a ratio by a fifth
_ENOUGH_FAVOURED = 20  # and so it does in a larger group, where the favour is rare
_ONE_SIDED = float(ndtri(1 - ALPHA))
_MORE_PEOPLE = np.geomspace(1, 100, 50)  # times as many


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
    SMALL_GROUPS_BEHIND = auto()
    USELESS_MODEL = auto()
    ESTIMATED_GROUPS = auto()
    DOUBT = auto()


@dataclass(frozen=True)
class Pair:
    """`group` is favoured no more often than `against`. Each tuple has them in that order."""

    attribute: str
    group: str
    against: str
    rates: tuple[float, float]
    people: tuple[int, int]
    ratio: float
    interval: tuple[float, float]
    fails: bool
    is_beyond_chance: bool
    is_against_highest: bool
    bracket: tuple[float, float] | None = None  # the two estimates, for chances of groups

    @property
    def shortfall(self) -> float:
        """How many more of the group would be favoured at the other's rate."""
        return (self.rates[1] - self.rates[0]) * self.people[0]

    def rates_in(self, counts: Counts, *, of_labels: bool = False) -> tuple[float, float]:
        """The same two groups' rates under other decisions."""
        part = counts.breakdown(self.attribute)
        rates = (part.label_rates() if of_labels else part.favoured).rate.value
        low, high = (float(rates[part.groups.index(each)]) for each in (self.group, self.against))
        return low, high


@dataclass(frozen=True)
class Finding:
    """Whether decisions meet a target for the impact ratio, and on what evidence.

    Attributes
    ----------
    verdict : {"meets", "fails", "cannot_tell"}
    sentence : str
        The headline.
    attribute, group, against : str or None
        The pair of groups that it leads with. None if no two can be compared.
    ratio : float
        The rate of `group` over that of `against`.
    interval : (float, float)
        That ratio's 95% interval.
    target : float
    cause : str or None
        Why the verdict is "cannot_tell".
    """

    verdict: Verdict
    target: float
    lead: Pair | None = None
    cause: Cause | None = None
    about: str = ""  # the attribute that the cause lies in, or the doubt in words
    others: tuple[Pair, ...] = ()  # other judged groups under the target, or lower than the lead
    too_small: tuple[Pair, ...] = ()  # groups under the target that cannot be judged
    unrecorded: tuple[str, ...] = ()  # attributes in which those with no group are far behind
    sentence: str = ""
    withheld: Pair | None = None  # a lead or failing pair that a report hides; nameless if small
    risk: float = 0.0  # for a setting, the chance that some steering pair is under the target
    covers: tuple[tuple[str, str | None], ...] = ()  # the steering groups, where there are others
    people_needed: int | None = None  # scored people who would settle a setting's "cannot tell"
    estimated: tuple[str, ...] = ()  # attributes that are known only as chances
    is_of_amounts: bool = False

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
    def lacks_only_numbers(self) -> bool:
        return self.cause in (Cause.COULD_BE_CHANCE, Cause.TOO_FEW_PEOPLE)

    def passes(self, beyond_chance: bool = False) -> bool:
        """Whether a gate lets it through."""
        return self.verdict is Verdict.MEETS or (beyond_chance and self.lacks_only_numbers)

    def doubted(self, doubt: str, cause: Cause = Cause.DOUBT) -> "Finding":
        """A doubt withdraws a pass, and never excuses a failure."""
        if not doubt or not self.passes(beyond_chance=True):
            return self
        return replace(self, verdict=Verdict.CANNOT_TELL, cause=cause, about=doubt)


def check_ratio(least: float | None) -> None:
    if least is not None and not 0 <= least <= 1:
        raise InputError(
            f"The impact ratio must lie between 0 and 1, such as 0.8, and not {least:g}.",
            "min_impact_ratio",
        )


def judge(counts: Counts, target: float = FOUR_FIFTHS, alpha: float = ALPHA) -> Finding:
    """The finding on decisions that were already made."""
    return _judge(counts, target, alpha)


def judge_setting(counts: Counts, target: float, expected_rate: float = math.nan) -> Finding:
    """The finding on a model that is to decide about other people, which must show that it meets.

    At a fixed threshold, `expected_rate` is the favourable rate that it should come near.
    """
    finding = _judge(counts, target, ALPHA, is_setting=True)
    flaw = flaw_of(counts.everyone, expected_rate)
    return finding.doubted(f"it {FLAW_WORDS[flaw]}", Cause.USELESS_MODEL) if flaw else finding


def _judge(counts: Counts, target: float, alpha: float, is_setting: bool = False) -> Finding:
    whole = replace(counts, breakdowns=tuple(part.whole or part for part in counts.breakdowns))
    parts = [_Pairs(part, target, alpha, is_setting) for part in whole.breakdowns]
    if not is_setting:
        return as_shown(_conclude(whole, target, parts), counts)
    # The fit pins every gap near its bound, so each pair, either way round, adds its own risk.
    clearances = np.concatenate([[], *(part.clearances.ravel() for part in parts)])
    risks = ndtr(-np.outer(np.sqrt(_MORE_PEOPLE), clearances[np.isfinite(clearances)])).sum(axis=1)
    for part in parts:
        is_weakest = np.minimum(part.clearances, part.clearances.T) == clearances.min()
        part.are_unsure &= is_weakest & (risks[0] > ALPHA)
    finding = replace(_conclude(whole, target, parts), risk=risks[0], covers=_covered(whole))
    if unseen := _unseen(whole):
        finding = finding.doubted(f"nobody in {listed(unseen, joiner='or')} was scored")
    if finding.cause is Cause.TOO_FEW_PEOPLE and len(enough := _MORE_PEOPLE[risks <= ALPHA]):
        finding = replace(finding, people_needed=int(float(f"{enough[0] * whole.everyone.n:.2g}")))
    return as_shown(finding, counts)


def _unseen(counts: Counts) -> list[str | None]:
    """Steering groups that a test file or the latest rows lack."""
    return [
        part.groups[at]
        for part in counts.breakdowns
        if part.favoured.steering is not None
        for at in np.flatnonzero(part.favoured.steering & ~part.favoured.present)
    ]


def _covered(counts: Counts) -> tuple[tuple[str, str | None], ...]:
    """The steering groups of each attribute that has others too."""
    return tuple(
        (part.attribute, part.groups[at])
        for part in counts.breakdowns
        if (part.favoured.present & ~part.favoured.steers).any()
        for at in np.flatnonzero(part.favoured.steers & ~are_few(part.tally))
    )


def as_shown(finding: Finding, counts: Counts) -> Finding:
    """The same verdict, with only the pairs and figures that pooled counts show."""
    pooled = {p.attribute: _Pairs(p, finding.target, ALPHA) for p in counts.breakdowns if p.whole}
    if not pooled:
        return finding

    def shown(pair: Pair) -> Pair | None:
        if (pairs := pooled.get(pair.attribute)) is None:
            return pair
        places = dict(zip(pairs.part.groups, np.arange(len(pairs.part.groups)), strict=True))
        low, high = places.get(pair.group), places.get(pair.against)
        if low is None or high is None or not pairs.part.favoured.present[[low, high]].all():
            return None
        now = pairs.pair(low, high)
        if (now.ratio < finding.target) != (pair.ratio < finding.target):
            return None  # its figures would contradict the verdict
        return replace(
            pair,
            rates=now.rates,
            people=now.people,
            ratio=now.ratio,
            interval=now.interval,
            bracket=now.bracket,
        )

    lead = finding.lead and shown(finding.lead)
    hidden_failure = (each for each in finding.others if each.fails and not shown(each))
    hidden = next(hidden_failure, None) if lead else finding.lead
    if hidden and (whole := pooled[hidden.attribute].part.whole):
        few = {g for g, is_few in zip(whole.groups, are_few(whole.tally), strict=True) if is_few}
        hidden = (
            replace(hidden, group="", against="")
            if few & {hidden.group, hidden.against}
            else hidden
        )
    return replace(
        finding,
        lead=lead,
        others=tuple(filter(None, map(shown, finding.others))),
        too_small=tuple(filter(None, map(shown, finding.too_small))),
        withheld=hidden,
    )


class _Pairs:
    """All of an attribute's pairs, in arrays indexed by (lower group, higher group).

    A setting's `clearances` say by how many standard errors each steering ratio is over target.
    """

    def __init__(
        self, part: Breakdown, target: float, alpha: float, is_setting: bool = False
    ) -> None:
        self.part, rates = part, part.favoured
        low, high = rates.rate[:, None], rates.rate[None, :]
        self.ratio = ratio(low, high, rates.pair_critical_values)
        places = np.arange(len(part.groups))
        is_ordered = (self.ratio.value < 1) | ((self.ratio.value == 1) & (places[:, None] < places))
        self.exist = _among(rates.present) & is_ordered
        self.are_judged = self.exist & _among(rates.judged)
        self.are_under = self.exist & (self.ratio.value < target)
        self.differ = rates.differ(self.are_judged, alpha)
        self.fail = self.are_under & self.differ
        sides = [(low, high)]
        if (second := rates.second) is not None:
            sides.append((second[:, None], second[None, :]))
            self.ratio = self.ratio.spanning(ratio(*sides[1], rates.pair_critical_values))
            self.fail = self.are_judged & (self.ratio.high < target)
        self.bracket = np.sort([top.over(bottom) for top, bottom in sides], axis=0)
        if is_setting:
            steer = self.exist & _among(rates.steers)
            self.are_judged = steer | self.fail
            self.fail = self.are_judged & (self.bracket[-1] < target)
            both_ways, bounds = steer | steer.T, [ratio(*each, _ONE_SIDED) for each in sides]
            errors = np.min(
                [divide(_ONE_SIDED * (r.value - target), r.value - r.low) for r in bounds], 0
            )
            self.clearances = np.where(both_ways & ~np.isnan(errors), errors, np.inf)
            self.are_unsure = steer
        else:
            must_show = _thin_pair(rates) if second is None else self.are_judged
            self.are_unsure = self.exist & must_show & (self.ratio.low < target)
            self.clearances = np.full(self.exist.shape, np.inf)
        lowest = np.fmin(self.bracket[0], divide(1, self.bracket[-1]))
        self.are_spanned = self.are_judged & (lowest < target) & (second is not None)
        self.shortfall = (high.value - low.value) * low.people
        self.has_reference = rates.is_reference[:, None] | rates.is_reference
        self.has_reference &= rates.chosen is not None
        self.sureness = chi_square(low, high)

    def ranked(self) -> Iterator[tuple[tuple[float, ...], Pair]]:
        """Each group's most telling judged pair: the surest, and then the widest in its effect."""
        weight = np.where(self.are_under, self.sureness, -self.ratio.value)
        keys = (
            self.fail,
            self.are_under,
            self.are_unsure & ~self.are_under,
            self.differ,
            self.has_reference,
            np.where(self.differ, self.shortfall, weight),
            np.broadcast_to(self.part.favoured.rate.people, self.fail.shape),
        )
        best = np.lexsort((*keys[::-1], self.are_judged))[:, -1]
        for low in np.flatnonzero(self.are_judged.any(axis=1)):
            yield tuple(float(key[low, best[low]]) for key in keys), self.pair(low, best[low])

    @cached_property
    def is_judged(self) -> Mask:
        return self.are_judged.any(axis=0) | self.are_judged.any(axis=1)

    @cached_property
    def highest(self) -> np.integer:
        return np.where(self.is_judged, self.part.favoured.rate.value, -1).argmax()

    def unjudged(self) -> Iterator[Pair]:
        is_named = ~self.is_judged & (self.part.favoured.rate.people >= LEAST_PEOPLE)
        lows = np.flatnonzero(self.are_under[:, self.highest] & is_named)
        return (self.pair(low, self.highest) for low in lows)

    def fail_together(self, groups: Mask, target: float, choices: float = 1) -> bool:
        """Whether these groups, taken as one, would fail against the highest.

        They may have been picked from so many `choices`.
        """
        rate = self.part.favoured.rate
        if not (members := groups & (rate.people > 0)).any():
            return False
        pool = rate[members].mapped(lambda part: part.sum(keepdims=True))
        is_under = (pool.over(rate[self.highest]) < target) & (pool.people >= LEAST_GROUP)
        alpha = ALPHA / max(self.is_judged.sum(), 1) / choices
        return bool(differs(pool, rate[self.highest], alpha, is_under & self.is_judged.any())[0])

    def small_groups_fail(self, target: float) -> bool:
        """All together or, since some that do well could hide the rest, those under the target."""
        small = self.part.favoured.present & ~self.is_judged
        under = small & self.are_under[:, self.highest]
        choices = float(math.comb(small.sum(), under.sum()) * int(small.sum()))
        return bool(small.sum() > 1) and (
            self.fail_together(small, target) or self.fail_together(under, target, choices)
        )

    def pair(self, low: np.integer, high: np.integer) -> Pair:
        rates, found = self.part.favoured, self.ratio[low, high]
        value, people = rates.rate.value, rates.rate.people
        return Pair(
            self.part.attribute,
            str(self.part.groups[low]),
            str(self.part.groups[high]),
            (float(value[low]), float(value[high])),
            (round(people[low]), round(people[high])),
            float(found.value),
            (float(found.low), float(found.high)),
            bool(self.fail[low, high]),
            bool(self.differ[low, high]),
            bool(value[high] >= value[rates.judged].max()),
            None if rates.second is None else tuple(self.bracket[:, low, high].tolist()),
        )


def _among(groups: Mask) -> Mask:
    return groups[:, None] & groups


def _thin_pair(rates: GroupRates) -> Mask:
    """The two largest groups, if even they are too few for a ratio over the target to show much."""
    largest = rates.two_largest
    size = np.where(largest, rates.rate.evidence, np.inf).min().item()
    rate = np.where(largest, rates.rate.value, 0).max().item()
    return _among(largest) & (size < ENOUGH_PEOPLE or size * rate < _ENOUGH_FAVOURED)


def _conclude(counts: Counts, target: float, parts: list[_Pairs]) -> Finding:
    ranked = sorted((each for part in parts for each in part.ranked()), key=lambda each: each[0])
    pairs = [pair for _, pair in reversed(ranked)]
    lead = pairs[0] if pairs else None
    others = tuple(each for each in pairs[1:] if each.ratio < max(target, pairs[0].ratio))
    small = tuple(pair for part in parts for pair in part.unjudged())
    behind = (p.part.attribute for p in parts if p.fail_together(~p.part.favoured.known, target))
    finding = Finding(
        Verdict.MEETS, target, lead, others=others, too_small=small, unrecorded=tuple(behind)
    )
    estimated = tuple(p.part.attribute for p in parts if p.part.tally.weighted)
    finding = replace(finding, estimated=estimated)
    if any(part.fail.any() for part in parts):
        return replace(finding, verdict=Verdict.FAILS)
    causes = [*_nothing_to_judge(counts)]
    causes += [
        (Cause.SMALL_GROUPS_BEHIND, p.part.attribute) for p in parts if p.small_groups_fail(target)
    ]
    causes += [(Cause.ESTIMATED_GROUPS, p.part.attribute) for p in parts if p.are_spanned.any()]
    if lead and lead.ratio < target:
        causes.append((Cause.COULD_BE_CHANCE, lead.attribute))
    causes += [(Cause.TOO_FEW_PEOPLE, p.part.attribute) for p in parts if p.are_unsure.any()]
    if not causes:
        return finding
    return replace(finding, verdict=Verdict.CANNOT_TELL, cause=causes[0][0], about=causes[0][1])


def _nothing_to_judge(counts: Counts) -> Iterator[tuple[Cause, str]]:
    if counts.everyone.rate(Metric.FAVOURABLE_RATE).value in (0, 1):
        yield Cause.ONE_DECISION, ""
    if not counts.breakdowns:
        yield Cause.ONE_GROUP, ""
    for part in counts.breakdowns:
        rates = part.favoured
        judged = rates.rate.value[rates.in_headline]
        if rates.present.sum() < 2:
            yield Cause.ONE_GROUP, part.attribute
        elif 2 * rates.rate.size[rates.known].sum() < rates.rate.size.sum():
            yield Cause.GROUP_UNKNOWN, part.attribute
        elif judged.max() == 0 or judged.min() == 1:
            yield Cause.ONE_DECISION, part.attribute
