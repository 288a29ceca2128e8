"""Paired comparisons of processes that decide about the same people, by the delta method.

A process is a model, a column of decisions or any other rule. Two of them agree on most people, so
their difference is far more precise than their own intervals suggest.

Each row is one of twelve kinds: its label (negative, positive or unknown) × this process's decision
× the baseline's. With t the twelve weighted totals, a rate is p = (a · t) / (b · t), and its
gradient in t is u = (a − p b) / (b · t). The change from the baseline's rate p₀ has the variance

    Var(p − p₀) = (u − u₀)ᵀ M (u − u₀),

where M is Σ t tᵀ over independent people (Binder, 1983). One imagined disagreement is added, so
that a handful of rows never gives a variance of 0. So everything follows from t and M for each
group, which is also all that a pin, a result saved for review, stores.
"""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from fairshift.arrays import Floats, Ints, Mask
from fairshift.caching import cached_property
from fairshift.enums import Notion
from fairshift.metrics.cell_suppression import POOL, are_few, destinations
from fairshift.metrics.counts import Breakdown, Counts, People
from fairshift.metrics.definitions import DISPARITIES, Metric
from fairshift.metrics.finding import Cause, Doubt, Finding, Verdict, either_way, on_standard
from fairshift.metrics.judging import judge_decisions, judge_model
from fairshift.metrics.operating import Costs
from fairshift.metrics.pairs import Pair
from fairshift.metrics.rates import Estimate, Rate, critical_value, difference, divide
from fairshift.metrics.sampling import Sums
from fairshift.metrics.skill import Flaw, flaw_of
from fairshift.metrics.standard import Criterion, Standard
from fairshift.metrics.tally import Tally
from fairshift.notices import InputError
from fairshift.people.groups import Attribute, GroupRules
from fairshift.people.labels import UNKNOWN
from fairshift.text import Text

KINDS_OF_ROW = 12  # numbered 4 × label + 2 × this process's decision + the baseline's
# Each kind's label, its decision under this process, and its decision under the baseline.
_LABEL, _DECISION, _BASELINE_DECISION = np.unravel_index(np.arange(KINDS_OF_ROW), (3, 2, 2))
# `_ONE_PERSON[label, decision]` is the confusion matrix of a single such person.
_ONE_PERSON = np.eye(6, dtype=int).reshape(3, 2, 3, 2)
_COUNT_LIMIT = 2**53  # past this, a float cannot hold every whole number
_UNDEFINED = Estimate(*np.full((3, 1), np.nan))[0]

Measure: TypeAlias = Metric | Callable[[Tally], Rate]
"""A rate to compare: a named metric, or a function whose hits and size are linear in the cells."""


@dataclass(frozen=True)
class GroupCells:
    """One group's sufficient statistics, as flat tuples that can be stored.

    Attributes
    ----------
    cells : 12 ints
        The number of people in each kind of row.
    totals, moments : 12 and 12 × 12 floats, or empty
        With weights or several rows a person, the weighted totals t, and M = Σ t tᵀ.
    is_unstated, is_chosen_reference, is_main : bool
        Whether the group means "no answer", is the user's reference, and is a model's main group.
    weighted : 12 + 12 × 12 floats, or empty
        Where only group probabilities are known, the fields above hold the regression estimate.
        This holds the totals and then the moments of the probability-weighted one.
    error_costs : 2 × 12 + 1 floats, or empty
        Only for everyone, where each row has its own costs. It has each kind's cost of a wrong
        negative decision, then of a wrong positive one, and last the variance of the change in
        cost a person.
    """

    attribute: str
    group: str | None
    cells: tuple[int, ...]
    totals: tuple[float, ...] = ()
    moments: tuple[float, ...] = ()
    is_unstated: bool = False
    is_chosen_reference: bool = False
    is_main: bool = False
    weighted: tuple[float, ...] = ()
    error_costs: tuple[float, ...] = ()

    def __post_init__(self) -> None:
        """Check the lengths and the counts, since they may come from a file."""
        is_valid = (
            len(self.cells) == KINDS_OF_ROW
            and (len(self.totals), len(self.moments)) in ((0, 0), (KINDS_OF_ROW, KINDS_OF_ROW**2))
            and len(self.weighted) in (0, len(self.totals) + len(self.moments))
            and len(self.error_costs) in (0, 2 * KINDS_OF_ROW + 1)
            and all(0 <= count < _COUNT_LIMIT for count in self.cells)
        )
        if not is_valid:
            raise InputError(Text("A group must have {kinds} counts.", kinds=KINDS_OF_ROW))

    def sums(self) -> tuple[Floats, Floats]:
        """Return the totals t, of shape (kind,), and the moments M, of shape (kind, kind).

        For unweighted, independent people, t is the counts and M has them on its diagonal.
        """
        totals = np.array(self.totals or self.cells, float)
        if self.moments:
            return totals, np.reshape(self.moments, (KINDS_OF_ROW, -1))
        return totals, np.diag(totals)

    def holding(self, members: Sequence["GroupCells"]) -> "GroupCells":
        """Return a group with this name and these flags, whose sums are those of the `members`."""
        sums: dict[str, Any] = {}
        for name in ("cells", "totals", "moments", "weighted"):
            by_member = [getattr(member, name) for member in members]
            sums[name] = tuple(np.sum(by_member, axis=0).tolist())
        return replace(self, **sums)


@dataclass(frozen=True)
class Reading:
    """One case of a sensitivity analysis: the counts under another way to read the table.

    For example, every decision that could not be read is taken to be a refusal. If a pass does not
    survive the reading, `doubt` withdraws it. It is kept as counts, so that a stored result can be
    held to any standard later.
    """

    doubt: Doubt
    groups: tuple[GroupCells, ...]
    must_pass: bool = False

    def undoes(self, finding: Finding, favourable_is_positive: bool) -> bool:
        """Return whether this reading overturns the finding, when it is judged by the same rule.

        It does if it fails or lacks outcomes. If it `must_pass`, it does unless it comes as near to
        a pass as the finding itself.
        """
        counts = Process("", self.groups, favourable_is_positive).counts
        judge = judge_model if finding.is_of_model else judge_decisions
        alternative = judge(counts, finding.criterion)
        if self.must_pass:
            return not alternative.passes(beyond_chance=not finding.passes())
        return alternative.verdict is Verdict.FAILS or alternative.cause is Cause.MISSING_OUTCOMES


@dataclass(frozen=True)
class Doubts:
    """What the table leaves open about a process. A pass must hold however that is settled.

    Attributes
    ----------
    always : Doubt, optional
        It withdraws any pass.
    readings : tuple of Reading
        Each withdraws a pass that does not survive it.
    listed : (float, Doubt), optional
        The lowest impact ratio in a further table that the user asked for, and the doubt that
        withdraws a pass if that ratio is under the target.
    by_outcomes : Doubt, optional
        It withdraws a pass on any notion that needs outcomes, which is all but parity.
    is_assumed : bool
        Whether the favourable class is only a guess, so that both classes must be tried.
    """

    always: Doubt | None = None
    readings: tuple[Reading, ...] = ()
    listed: tuple[float, Doubt] | None = None
    by_outcomes: Doubt | None = None
    is_assumed: bool = False

    def needing(self, other: "Process", doubt: Doubt) -> "Doubts":
        """Return these doubts and one more condition: the `other` process must pass too.

        `doubt` withdraws the pass if it does not come as near to one, or if one of its own readings
        or its own `always` would withdraw it.
        """
        other_must_pass = Reading(doubt, other.groups, must_pass=True)
        inherited = [replace(reading, doubt=doubt) for reading in other.doubts.readings]
        always = self.always
        if not always and other.doubts.always:
            always = doubt
        return replace(self, always=always, readings=(*self.readings, other_must_pass, *inherited))

    def judged(self, judge: Callable[[bool], Finding], favourable_is_positive: bool) -> Finding:
        """Return the finding after every doubt, including any about which class is favourable.

        `judge(False)` gives the finding on the table as it was read, and `judge(True)` the one with
        the favourable class reversed.
        """
        finding = self.applied(judge(False), favourable_is_positive)
        if not self.is_assumed:
            return finding
        # The other gaps are the same whichever class is favourable.
        if finding.is_ratio or finding.notion is Notion.OPPORTUNITY:
            reversed_finding = self.applied(judge(True), not favourable_is_positive)
            finding = either_way(finding, reversed_finding)
        return replace(finding, is_assumed=True)

    def applied(self, finding: Finding, favourable_is_positive: bool) -> Finding:
        """Return the finding, with any pass withdrawn by the first doubt that applies to it."""
        if finding.verdict is Verdict.FAILS:
            return finding
        return finding.doubted(self._first_to_apply(finding, favourable_is_positive))

    def _first_to_apply(self, finding: Finding, favourable_is_positive: bool) -> Doubt | None:
        if self.always:
            return self.always
        if self.by_outcomes and finding.notion is not Notion.PARITY:
            return self.by_outcomes
        for reading in self.readings:
            if reading.undoes(finding, favourable_is_positive):
                return reading.doubt
        if self.listed and finding.is_ratio:
            lowest_ratio, doubt = self.listed
            if lowest_ratio < finding.target:
                return doubt
        return None


class _LinearisedRate(NamedTuple):
    """A rate, and its gradient in the twelve totals: the influence of each kind of row."""

    value: Floats
    gradient: Floats


class _PairedRates(NamedTuple):
    """One group's rate under a process and its baseline, with what their variance needs."""

    now: _LinearisedRate
    before: _LinearisedRate
    moments: Floats  # by (kind, kind)
    variance_floor: Floats  # that of one imagined disagreement


@dataclass(frozen=True, eq=False)
class Process:
    """Anything that decides about people, as it fared on some of them beside a baseline.

    Attributes
    ----------
    groups : tuple of GroupCells
        Everyone first, and then each group of each protected attribute.
    is_ours : bool
        Whether it is a model that we fitted. That will decide about other people, so it is judged
        by the stricter rule for models.
    expected_rate : float
        The selection rate that such a model should come near, or NaN.
    doubts : Doubts
        What could withdraw a pass.
    whole : Process, optional
        After cell suppression, the unsuppressed process, which gives the verdict.
    """

    name: str
    groups: tuple[GroupCells, ...]
    favourable_is_positive: bool
    is_ours: bool = False
    expected_rate: float = math.nan
    doubts: Doubts = Doubts()
    whole: "Process | None" = None

    @classmethod
    def of(
        cls, name: str, people: People, decisions: Mask, baseline: Mask | None = None, **more: Any
    ) -> "Process":
        """Return the process that makes these `decisions`, one a row, where True is positive.

        With no `baseline` decisions, it is its own baseline. `more` sets its other fields.
        """
        if baseline is None:
            baseline = decisions
        kinds = people.labels.astype(int) * 4 + decisions * 2 + baseline
        groups: list[GroupCells] = []
        for attribute in (Attribute.everyone(len(people)), *people.attributes):
            groups += _group_cells(people, attribute, kinds)
        if people.row_costs is not None:
            error_costs = _error_costs(people, people.row_costs, kinds)
            groups[0] = replace(groups[0], error_costs=error_costs)
        return cls(name, tuple(groups), people.favourable_is_positive, **more)

    @cached_property
    def counts(self) -> Counts:
        """The confusion matrices of its own decisions."""
        return self._counts(_DECISION)

    @cached_property
    def baseline(self) -> Counts:
        """The confusion matrices of the baseline's decisions."""
        return self._counts(_BASELINE_DECISION)

    def tally(self, *, of_baseline: bool = False) -> Tally:
        """Return its confusion matrices, or the baseline's, indexed as `groups` is."""
        return self._tally(_BASELINE_DECISION if of_baseline else _DECISION, self.groups)

    @property
    def flaw(self) -> Flaw | None:
        """The way in which a model of ours is degenerate, if it is."""
        return flaw_of(self.counts.everyone, self.expected_rate) if self.is_ours else None

    def finding(self, standard: Standard) -> Finding:
        """Return the finding on a standard, with the other notions' if there are outcomes."""
        return on_standard(standard, self.judge, with_others=self.counts.everyone.has_labels)

    def judge(self, criterion: Criterion) -> Finding:
        """Return the finding on one criterion, after its doubts."""

        def before_doubts(is_reversed: bool) -> Finding:
            counts = self.counts
            expected_rate = self.expected_rate
            if is_reversed:
                counts = counts.reversed()
                expected_rate = 1 - expected_rate
            if self.is_ours:
                return judge_model(counts, criterion, expected_rate)
            return judge_decisions(counts, criterion)

        return self.doubts.judged(before_doubts, self.favourable_is_positive)

    def place(self, attribute: str, group: str | None) -> int:
        """Return this group's index in `groups`. It is never 0, which is everyone."""
        names = [(cells.attribute, cells.group) for cells in self.groups]
        return names.index((attribute, group), 1)

    @cached_property
    def moves(self) -> tuple[Ints, Ints]:
        """How many people gain the favourable decision, and how many lose it, against the baseline.

        Each array is indexed as `groups` is.
        """
        people = np.array([group.cells for group in self.groups])  # by (group, kind)
        has_changed = _DECISION != _BASELINE_DECISION
        is_selected = self.favourable_is_positive == _DECISION
        return people @ (has_changed & is_selected), people @ (has_changed & ~is_selected)

    @property
    def repeats_baseline(self) -> bool:
        """Whether it gives everyone the same decision as the baseline does."""
        gained, lost = self.moves
        return not (gained[0] or lost[0])

    def change(self, measure: Measure, group: int = 0, comparisons: int = 1) -> Estimate:
        """Return its rate minus the baseline's, with a paired 95% CI.

        `group` is an index into `groups`, by default everyone. The interval has Bonferroni's
        correction for so many `comparisons`.
        """
        now, before, moments, variance_floor = self._paired_rates(measure, group)
        value = np.asarray(now.value - before.value)
        gradient = now.gradient - before.gradient
        variance = gradient @ moments @ gradient + variance_floor
        half_width = critical_value(comparisons) * np.sqrt(variance)
        limit = _limit_of_change(measure)
        low = np.maximum(value - half_width, -limit)
        high = np.minimum(value + half_width, limit)
        return Estimate(value, low, high)

    def cost_change(self, costs: Costs, comparisons: int = 1) -> Estimate:
        """Return its errors' cost minus the baseline's, for each 1,000 people, with a paired CI.

        The interval has Bonferroni's correction for so many `comparisons`.
        """
        if not costs.are_by_row:
            per_person = self.change(costs.rate, comparisons=comparisons)
            return Estimate(1000 * per_person.value, 1000 * per_person.low, 1000 * per_person.high)
        now = costs.per_thousand(self.counts.everyone)
        before = costs.per_thousand(self.baseline.everyone)
        error_costs = self.groups[0].error_costs
        variance = error_costs[-1] if error_costs else np.nan
        half_width = 1000 * critical_value(comparisons) * np.sqrt(variance)
        value = now - before
        return Estimate(value, value - half_width, value + half_width)

    def gap_change(self, gap: Metric, comparisons: int = 1) -> Estimate:
        """Return the change in the gap between the two groups that the baseline has furthest apart.

        Sampling error helped to make those two the extremes, and they regress to the mean. So the
        interval is corrected for every pair that might have been picked, times `comparisons`.
        """
        pair = widest_pair(self.baseline, gap)
        if pair is None:
            return _UNDEFINED
        comparisons *= pair.pairs
        higher = self.change(pair.metric, self.place(pair.attribute, pair.against), comparisons)
        lower = self.change(pair.metric, self.place(pair.attribute, pair.group), comparisons)
        return difference(higher, lower)

    def pair_change(self, pair: Pair, criterion: Criterion, comparisons: int = 1) -> Estimate:
        """Return the change from the baseline in one pair's ratio or gap.

        The interval is corrected for every pair of every attribute, times `comparisons`.
        """
        lower = self.place(pair.attribute, pair.group)
        higher = self.place(pair.attribute, pair.against)
        comparisons *= sum(int(breakdown.favoured.pairs) for breakdown in self.baseline.breakdowns)
        if criterion.is_ratio:
            return self._ratio_change(lower, higher, comparisons)
        lower_change = self.change(pair.metric, lower, comparisons)
        higher_change = self.change(pair.metric, higher, comparisons)
        return difference(higher_change, lower_change)

    def _ratio_change(self, lower: int, higher: int, comparisons: int) -> Estimate:
        """Return the change in the impact ratio of the groups at these two indices of `groups`.

        For r = a / b, the delta method gives dr = da / b − r db / b. The two groups are
        independent, so the variances of those two terms add.
        """
        a = self._paired_rates(Metric.FAVOURABLE_RATE, lower)
        b = self._paired_rates(Metric.FAVOURABLE_RATE, higher)
        inverse_now = divide(1, b.now.value)
        inverse_before = divide(1, b.before.value)
        ratio_now = a.now.value * inverse_now
        ratio_before = a.before.value * inverse_before

        gradient_a = a.now.gradient * inverse_now - a.before.gradient * inverse_before
        gradient_b = (
            b.now.gradient * ratio_now * inverse_now
            - b.before.gradient * ratio_before * inverse_before
        )
        variance = gradient_a @ a.moments @ gradient_a + gradient_b @ b.moments @ gradient_b
        variance_floor = (a.variance_floor + b.variance_floor) * inverse_now * inverse_before

        value = np.asarray(ratio_now - ratio_before)
        half_width = critical_value(comparisons) * np.sqrt(variance_floor + variance)
        return Estimate(value, value - half_width, value + half_width)

    def _paired_rates(self, measure: Measure, group: int) -> _PairedRates:
        """Return one group's rate under this process and under the baseline, both linearised."""
        totals, moments = self.groups[group].sums()
        adds_now = self._contributions(measure, _DECISION)
        adds_before = self._contributions(measure, _BASELINE_DECISION)
        size_now = totals @ adds_now.size
        size_before = totals @ adds_before.size

        def linearised(adds: Rate, size: Floats) -> _LinearisedRate:
            value = divide(totals @ adds.hits, size)
            return _LinearisedRate(value, divide(adds.hits - value * adds.size, size))

        # The most that one more disagreement, about a person of typical weight, could add.
        typical_weight = divide(moments.sum(), totals.sum())
        one_disagreement = np.abs(adds_now.hits).max() * typical_weight
        return _PairedRates(
            now=linearised(adds_now, size_now),
            before=linearised(adds_before, size_before),
            moments=moments,
            variance_floor=divide(one_disagreement**2, size_now * size_before),
        )

    def _contributions(self, measure: Measure, decision_of_kind: Ints) -> Rate:
        """Return what one person of each kind adds to a rate's numerator and to its denominator."""
        one_of_each_kind = Tally(_ONE_PERSON[_LABEL, decision_of_kind], self.favourable_is_positive)
        if isinstance(measure, Metric):
            return one_of_each_kind.rate(measure)
        return measure(one_of_each_kind)

    def pooled(self, like: "Process | None" = None) -> "Process":
        """Return it after cell suppression, as a report may show it. Its verdict stays the same.

        Groups that are suppressed in the process that it is `like` are first suppressed here too,
        so that neither table gives the other's cells away.
        """
        if self.whole:
            return self
        suppressed = self._suppressed_as(like) if like else self
        suppressed = suppressed._suppressed_as(suppressed)
        if suppressed is self:
            return self
        return replace(suppressed, whole=self)

    def _suppressed_as(self, other: "Process") -> "Process":
        """Return it with groups merged by the suppression pattern that the `other` process needs.

        If that has no group of under five people, it is the very same object.
        """
        breakdowns = other.counts.breakdowns
        if not any(are_few(breakdown.tally).any() for breakdown in breakdowns):
            return self
        groups = [self.groups[0]]
        for breakdown, pattern in zip(breakdowns, destinations(other.counts), strict=True):
            groups += self._merged_groups(breakdown, pattern)
        return replace(self, groups=tuple(groups))

    def _merged_groups(self, breakdown: Breakdown, pattern: Ints) -> Iterator[GroupCells]:
        """Yield its groups of one attribute, merged by a suppression pattern.

        For each of `breakdown.groups`, `pattern` has the index of the group that it is shown in,
        or one past the end for the pool of small groups. An empty pool is left out.
        """
        attribute = breakdown.attribute
        by_name = {cells.group: cells for cells in self.groups[1:] if cells.attribute == attribute}
        shown_names = (*breakdown.groups, POOL)

        members_by_name: defaultdict[str | None, list[GroupCells]] = defaultdict(list)
        for index in np.argsort(pattern, kind="stable"):
            name = breakdown.groups[index]
            if name not in by_name:
                continue
            shown_name = shown_names[pattern[index]]
            if shown_name not in by_name:
                shown_name = POOL
            members_by_name[shown_name].append(by_name[name])

        pool = GroupCells(attribute, POOL, (0,) * KINDS_OF_ROW, is_unstated=True)
        for shown_name, members in members_by_name.items():
            merged = by_name.get(shown_name, pool).holding(members)
            if merged.group != POOL or any(merged.cells):
                yield merged

    def _tally(self, decision_of_kind: Ints, groups: Sequence[GroupCells]) -> Tally:
        """Return the groups' confusion matrices for one side, by summing out the other's decision.

        `decision_of_kind` has that side's decision for each of the twelve kinds of row.
        """
        kind_to_cell = np.eye(6, dtype=np.int64)[2 * _LABEL + decision_of_kind]  # 12 × 6
        cells = np.array([group.cells for group in groups]) @ kind_to_cell

        def weighted_tally(totals: Floats, moments: Floats) -> Tally:
            """Return the tally of totals by (group, kind) and moments by (group, kind, kind)."""
            sums = Sums(cells, totals @ kind_to_cell, kind_to_cell.T @ moments @ kind_to_cell)
            return Tally.of(sums, self.favourable_is_positive)

        if any(group.totals for group in groups):
            totals, moments = zip(*(group.sums() for group in groups), strict=True)
            tally = weighted_tally(np.array(totals), np.array(moments))
        else:
            tally = Tally(cells.reshape(-1, 3, 2), self.favourable_is_positive)

        if all(group.weighted for group in groups):
            # For each group, one row of totals and then twelve rows of moments.
            rows = np.reshape([group.weighted for group in groups], (len(groups), -1, KINDS_OF_ROW))
            tally = replace(tally, weighted=weighted_tally(rows[:, 0], rows[:, 1:]))

        if all(group.error_costs for group in groups):  # so `groups` is everyone alone
            by_decision_and_kind = np.reshape(groups[0].error_costs[:-1], (2, -1))
            by_kind = by_decision_and_kind[decision_of_kind, np.arange(KINDS_OF_ROW)]
            tally = replace(tally, error_costs=(by_kind @ kind_to_cell).reshape(1, 3, 2))
        return tally

    def _counts(self, decision_of_kind: Ints) -> Counts:
        """Return one side's counts, given its decision for each of the twelve kinds of row."""
        unsuppressed = self.whole._counts(decision_of_kind) if self.whole else None
        groups_by_attribute: defaultdict[str, list[GroupCells]] = defaultdict(list)
        for group in self.groups[1:]:
            groups_by_attribute[group.attribute].append(group)
        breakdowns = tuple(
            Breakdown(
                attribute,
                groups=tuple(cells.group for cells in groups),
                tally=self._tally(decision_of_kind, groups),
                rules=_group_rules(groups),
                whole=unsuppressed.breakdown(attribute) if unsuppressed else None,
            )
            for attribute, groups in groups_by_attribute.items()
        )
        everyone = self._tally(decision_of_kind, self.groups[:1])[0]
        return Counts(everyone, breakdowns)


def _limit_of_change(measure: Measure) -> float:
    """Return the size at which the ends of a change's interval are cut off. A cost has none."""
    if not isinstance(measure, Metric):
        return np.inf
    return 2 if measure is Metric.F1 else 1


def _group_rules(groups: Sequence[GroupCells]) -> GroupRules:
    """Return the rules that one attribute's groups carry as flags."""
    unstated = tuple(str(cells.group) for cells in groups if cells.is_unstated)
    reference = next((cells.group for cells in groups if cells.is_chosen_reference), None)
    main_groups = tuple(cells.group for cells in groups if cells.is_main)
    return GroupRules(unstated, reference, main_groups or None)


def _group_cells(people: People, attribute: Attribute, kinds: Ints) -> Iterator[GroupCells]:
    """Yield the sums of each group of an attribute. `kinds` has each row's kind, from 0 to 11."""
    n_groups = len(attribute.groups)
    weighted: Sequence[Sequence[float]]
    if attribute.is_estimated:
        sums, weighted = _estimated_sums(people, attribute, kinds)
    else:
        sums = people.sampling.sums(kinds, KINDS_OF_ROW, attribute.codes, n_groups)
        weighted = [()] * n_groups
    needs_only_counts = people.sampling.is_simple and not attribute.is_estimated
    rules = attribute.rules
    for index, group in enumerate(attribute.groups):
        yield GroupCells(
            attribute.name,
            group,
            cells=tuple(sums.people[index].tolist()),
            totals=() if needs_only_counts else tuple(sums.totals[index].tolist()),
            moments=() if needs_only_counts else tuple(sums.moments[index].ravel().tolist()),
            is_unstated=group in rules.unstated,
            is_chosen_reference=group is not None and group == rules.reference,
            is_main=group in (rules.main_groups or ()),
            weighted=tuple(weighted[index]),
        )


def _estimated_sums(
    people: People, attribute: Attribute, kinds: Ints
) -> tuple[Sums, list[list[float]]]:
    """Return both estimates of each group's sums, for an attribute of group probabilities.

    The first is the regression estimate. The second has, for each group, the probability-weighted
    totals and moments in one flat list.
    """
    memberships = people.memberships(attribute)
    by_regression = [
        sampling.sums(kinds, KINDS_OF_ROW)
        for sampling in memberships.regression_samplings(people.sampling)
    ]
    totals = np.vstack([sums.totals for sums in by_regression])
    moments = np.vstack([sums.moments for sums in by_regression])
    inflated_moments = moments * memberships.doubt[:, None, None]

    by_weighting = []
    for sampling in memberships.weighted_samplings(people.sampling):
        sums = sampling.sums(kinds, KINDS_OF_ROW)
        by_weighting.append(np.append(sums.totals, sums.moments).tolist())
    return Sums(memberships.whole_people(totals), totals, inflated_moments), by_weighting


def _error_costs(people: People, row_costs: Floats, kinds: Ints) -> tuple[float, ...]:
    """Return `GroupCells.error_costs`: the costs by (decision, kind), flattened, and a variance.

    `row_costs` has the cost of a wrong decision, by (row, decision). The variance is that of the
    mean change in cost among labelled people. It is linearised as in `Process.change`, with one
    imagined disagreement.
    """
    sampling = people.sampling
    n_rows = len(kinds)
    row_weights = sampling.masses_of(n_rows)
    has_label = people.labels != UNKNOWN

    def cost_incurred(decisions: Ints) -> Floats:
        is_wrong = decisions != people.labels
        return row_costs[np.arange(n_rows), decisions] * is_wrong * has_label

    changes = cost_incurred(_DECISION[kinds]) - cost_incurred(_BASELINE_DECISION[kinds])
    labelled_weight = row_weights @ has_label
    mean_change = divide(row_weights @ changes, labelled_weight)
    residuals = changes - mean_change * has_label

    dearer_error = row_costs.mean(axis=0).max()
    one_disagreement = dearer_error * sampling.scatter(np.ones(n_rows)) / row_weights.sum()
    variance_of_total = sampling.scatter(residuals) + one_disagreement**2
    variance = np.nan_to_num(divide(variance_of_total, labelled_weight**2))

    totals = [np.bincount(kinds, row_weights * costs, KINDS_OF_ROW) for costs in row_costs.T]
    return tuple(np.append(totals, variance).tolist())


@dataclass(frozen=True, eq=False)
class Comparison:
    """A baseline and its rivals, on the same people. Intervals hold for all the rivals at once."""

    baseline: Process
    rivals: tuple[Process, ...]

    @classmethod
    def of(cls, people: People, decisions: Mapping[str, Mask], **more: Any) -> "Comparison":
        """Return the comparison of named arrays of decisions, of which the first is the baseline.

        `more` sets further fields of every `Process`.
        """
        baseline_decisions = next(iter(decisions.values()))
        baseline, *rivals = (
            Process.of(name, people, mask, baseline_decisions, **more)
            for name, mask in decisions.items()
        )
        return cls(baseline, tuple(rivals))

    @property
    def processes(self) -> tuple[Process, ...]:
        return self.baseline, *self.rivals

    def pair(self, criterion: Criterion) -> Pair | None:
        """Return the baseline's leading pair of groups, which a change in fairness is about."""
        return judge_decisions(self.baseline.counts, criterion).lead

    def change(self, rival: Process, metric: Metric) -> Estimate:
        """Return a rival's metric minus the baseline's, with a CI corrected for all the rivals."""
        if metric in DISPARITIES:
            return rival.gap_change(metric, len(self.rivals))
        return rival.change(metric, comparisons=len(self.rivals))

    def fairness_change(self, rival: Process, criterion: Criterion) -> Estimate:
        """Return how a rival changes the ratio or gap of the baseline's leading pair of groups."""
        pair = self.pair(criterion)
        if pair is None:
            return _UNDEFINED
        return rival.pair_change(pair, criterion, len(self.rivals))

    def pooled(self) -> "Comparison":
        """Return it with every process after cell suppression, as a report may show it."""
        return Comparison(self.baseline.pooled(), tuple(rival.pooled() for rival in self.rivals))


def paired_difference(measure: Measure, people: People, first: Mask, second: Mask) -> Estimate:
    """Return everyone's rate under the first decisions minus that under the second, with a CI."""
    without_groups = replace(people, attributes=())
    return Process.of("", without_groups, first, second).change(measure)


def paired_cost(costs: Costs, people: People, first: Mask, second: Mask) -> Estimate:
    """Return the cost of the first decisions' errors minus the second's, for each 1,000 people."""
    without_groups = replace(people, attributes=())
    return Process.of("", without_groups, first, second).cost_change(costs)


@dataclass(frozen=True)
class WidestPair:
    """The two groups that are furthest apart in a rate. That of `group` is the lower.

    `pairs` is the number of pairs that it was picked from, for Bonferroni's correction.
    """

    metric: Metric
    attribute: str
    against: str | None
    group: str | None
    pairs: int


def widest_pair(counts: Counts, gap: Metric) -> WidestPair | None:
    """Return the two groups that give this `gap`, over all attributes and all of its rates.

    It needs a single setting, and is None if no two groups can be compared.
    """
    candidates: list[tuple[float, WidestPair]] = []
    for breakdown in counts.breakdowns:
        for metric in counts.compared_rates(gap):
            rates = breakdown.rates(metric)
            if not rates.pairs:
                continue
            values = np.where(rates.in_headline, rates.rate.value, np.nan)
            n_defined = np.isfinite(values).sum()
            ascending = np.argsort(values, kind="stable")[:n_defined]  # NaN sorts last
            lowest, highest = ascending[0], ascending[-1]
            pair = WidestPair(
                metric,
                breakdown.attribute,
                against=breakdown.groups[highest],
                group=breakdown.groups[lowest],
                pairs=int(rates.pairs),
            )
            candidates.append((values[highest] - values[lowest], pair))
    if not candidates:
        return None
    _, widest = max(candidates, key=lambda candidate: candidate[0])
    return replace(widest, pairs=sum(pair.pairs for _, pair in candidates))
