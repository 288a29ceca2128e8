"""The two rules that give a verdict: one for decisions already made, a stricter one for models.

Under both, the verdict is "fails" if a pair of groups misses the target t and differs significantly
(see `pairs.py`). They differ in what "meets" must show. Let z be the number of standard errors by
which a pair of main groups clears a limit, with each pair taken both ways round.

- Decisions need z ≥ 1.645 for every pair, against the wide target: t² for a ratio, and 2t for a
  gap. This is an intersection-union test (Berger, 1982), which needs no correction for the number
  of pairs.
- A model needs Σ Φ(−z) ≤ 0.05 over the pairs, against t itself. This is a union bound on the
  probability that any pair misses the target.

Anything else is "cannot tell", with its cause.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr

from fairshift.arrays import Floats, Mask
from fairshift.enums import Notion
from fairshift.metrics.cell_suppression import are_few
from fairshift.metrics.counts import Counts
from fairshift.metrics.disclosure import as_shown
from fairshift.metrics.finding import Cause, Doubt, Finding, Verdict
from fairshift.metrics.outcomes import lacks_outcomes
from fairshift.metrics.pairs import ONE_SIDED_Z, Pair, PairTable, among, members, pair_tables
from fairshift.metrics.rates import ALPHA
from fairshift.metrics.skill import Flaw, flaw_of, is_useless
from fairshift.metrics.standard import Criterion
from fairshift.text import Group, Text, listed

_SAMPLE_MULTIPLES = np.geomspace(1, 100, 50)  # tried in turn, to say how many people are needed
_FLAW_DOUBTS = {
    Flaw.ONE_DECISION: Doubt(Text("it gives nearly everyone the same decision")),
    Flaw.NO_SKILL: Doubt(Text("it is not significantly better than picking at random")),
}


@dataclass(frozen=True, eq=False)
class _Evidence:
    """What one attribute shows in one rate, for one setting.

    `judged`, of shape (group,), marks the groups between which any miss blocks a pass, significant
    or not. `z_scores` has the shape (group, group), as `PairTable.z_scores` gives it.
    """

    table: PairTable
    judged: Mask
    z_scores: Floats


class _Candidate(NamedTuple):
    """A pair that a finding might cite, as two indices into a table. A greater `rank` leads."""

    rank: tuple[float, ...]
    table: PairTable
    lower: int
    higher: int


def judge_decisions(counts: Counts, criterion: Criterion, alpha: float = ALPHA) -> Finding:
    """Return the finding on decisions that were already made.

    They meet the criterion if no judged pair misses the target, and each pair of main groups has a
    one-sided 95% bound that clears the wide target. `alpha` is the significance level of a failure.
    """
    true_counts = _unsuppressed(counts)
    evidence = [
        _Evidence(table, table.judged, table.z_scores(criterion.wide_target))
        for table in pair_tables(true_counts, criterion, alpha)
    ]
    finding = _conclude(true_counts, criterion, evidence, _every_bound_clears)
    return as_shown(finding, counts)


def judge_model(counts: Counts, criterion: Criterion, expected_rate: float = math.nan) -> Finding:
    """Return the finding on a model, which will decide about other people than those counted.

    It meets the criterion if the probabilities that each pair of main groups misses the target add
    up to 5% at most. They are added, because a constrained fit leaves every gap near its bound.
    `expected_rate` is the selection rate that the model should come near, or else it has collapsed.
    """
    return judge_models(counts[None], criterion, np.array([expected_rate]))[0]


def judge_models(counts: Counts, criterion: Criterion, expected_rates: Floats) -> list[Finding]:
    """Return `judge_model`'s finding for each setting along the first axis of `counts`."""
    true_counts = _unsuppressed(counts)
    tables = pair_tables(true_counts, criterion)
    z_scores_by_table = [table.z_scores(criterion.target) for table in tables]
    is_flawed = is_useless(counts.everyone, expected_rates)

    findings = []
    for setting, setting_counts in enumerate(true_counts.settings):
        evidence = []
        for stacked_table, z_scores in zip(tables, z_scores_by_table, strict=True):
            breakdown = setting_counts.breakdown(stacked_table.breakdown.attribute)
            table = stacked_table.at(setting, breakdown)
            evidence.append(_Evidence(table, table.main & table.present, z_scores[setting]))

        finding = _conclude(setting_counts, criterion, evidence, _union_bound_clears)
        miss_probability = float(_union_bound(_all_z_scores(evidence)))
        finding = replace(finding, is_of_model=True, miss_probability=miss_probability)
        finding = finding.doubted(_doubt_of_unscored_groups(setting_counts))
        if is_flawed[setting]:
            flaw = flaw_of(setting_counts.everyone, expected_rates[setting])
            if flaw:
                finding = finding.doubted(_FLAW_DOUBTS[flaw], Cause.USELESS_MODEL)
        if true_counts is not counts:
            finding = as_shown(finding, counts[setting])
        findings.append(finding)
    return findings


def _every_bound_clears(z_scores: Floats) -> Mask:
    """Return whether every pair, along the last axis, has a one-sided 95% bound that clears."""
    return np.asarray((z_scores >= ONE_SIDED_Z).all(axis=-1))


def _union_bound(z_scores: Floats) -> Floats:
    """Return Σ Φ(−z) over the pairs on the last axis. It bounds the probability that any misses."""
    return ndtr(-z_scores).sum(axis=-1)


def _union_bound_clears(z_scores: Floats) -> Mask:
    return _union_bound(z_scores) <= ALPHA


def _conclude(
    counts: Counts,
    criterion: Criterion,
    evidence: Sequence[_Evidence],
    bounds_clear: Callable[[Floats], Mask],
) -> Finding:
    """Return one setting's finding. The first rule that applies gives the verdict.

    `bounds_clear` is the test for a pass. It takes the pairs' z-scores along a last axis.
    """
    z_scores = _all_z_scores(evidence)
    is_precise_enough = bool(bounds_clear(z_scores))
    pairs = _pairs_to_cite(evidence, is_precise_enough)
    lead = pairs[0] if pairs else None
    estimated = [breakdown.attribute for breakdown in counts.breakdowns if breakdown.tally.weighted]
    meets = Finding(
        Verdict.MEETS,
        criterion.target,
        lead,
        notion=criterion.notion,
        is_ratio=criterion.is_ratio,
        others=tuple(pairs[1:]),
        too_small=_small_groups_behind(evidence),
        unrecorded=_attributes_with_unrecorded_behind(evidence),
        covers=tuple(_main_groups_to_name(counts)),
        estimated=tuple(estimated),
    )
    if lead and lead.fails:
        return replace(meets, verdict=Verdict.FAILS)

    def cannot_tell(cause: Cause) -> Finding:
        return replace(meets, verdict=Verdict.CANNOT_TELL, cause=cause)

    obstacle = next(_obstacles(counts, criterion, evidence), None)
    if obstacle:
        cause, attribute = obstacle
        return replace(cannot_tell(cause), about=attribute)

    group_with_no_rate = next(_main_groups_with_no_rate(evidence), None)
    if group_with_no_rate:
        return replace(cannot_tell(Cause.RATE_UNDEFINED), thinnest=group_with_no_rate)

    smaller_side = _smaller_side(lead) if lead else None
    if lead and lead.misses:
        return replace(cannot_tell(Cause.COULD_BE_CHANCE), thinnest=smaller_side)

    too_few_people = replace(cannot_tell(Cause.TOO_FEW_PEOPLE), thinnest=smaller_side)
    if not is_precise_enough:
        return replace(too_few_people, people_needed=_people_needed(counts, z_scores, bounds_clear))
    if any(map(_estimated_interval_misses, evidence)):
        return too_few_people

    if estimated:
        # The two estimates bracket the truth only under conditions that no table can check.
        return replace(cannot_tell(Cause.ESTIMATED_GROUPS), about=estimated[0], is_excusable=True)
    return meets


def _people_needed(
    counts: Counts, z_scores: Floats, bounds_clear: Callable[[Floats], Mask]
) -> int | None:
    """Return the sample size at which the same rates would pass, to two significant digits.

    A z-score grows as the root of the sample size. It is None if 100 times as many would not do.
    """
    projected_z_scores = np.sqrt(_SAMPLE_MULTIPLES)[:, None] * z_scores  # by (multiple, pair)
    sufficient_multiples = _SAMPLE_MULTIPLES[bounds_clear(projected_z_scores)]
    if not len(sufficient_multiples):
        return None
    people = sufficient_multiples[0] * counts.everyone.n
    return int(float(f"{people:.2g}"))


def _estimated_interval_misses(evidence: _Evidence) -> bool:
    """Return whether, with group probabilities, a judged pair's CI reaches past the target.

    Both estimates may be biased, so the whole interval that spans them must clear it.
    """
    table = evidence.table
    return table.is_estimated and bool((table.interval_misses & among(evidence.judged)).any())


def _pairs_to_cite(evidence: Sequence[_Evidence], is_precise_enough: bool) -> list[Pair]:
    """Return the leading pair, and then one pair for each other group that misses the target.

    The order is that of `_ranking_keys`, over all attributes and rates.
    """
    candidates: list[_Candidate] = []
    for item in evidence:
        candidates += _best_pair_of_each_group(item, is_precise_enough)
    candidates.sort(key=lambda candidate: candidate.rank, reverse=True)

    pair_by_group: dict[tuple[str, int], Pair] = {}
    for _, table, lower, higher in candidates:
        group = table.breakdown.attribute, lower
        is_lead = not pair_by_group
        if is_lead or (table.misses[lower, higher] and group not in pair_by_group):
            pair_by_group[group] = table.pair(lower, higher)
    return list(pair_by_group.values())


def _best_pair_of_each_group(evidence: _Evidence, is_precise_enough: bool) -> Iterator[_Candidate]:
    """Yield, for each group, the highest-ranking pair in which it has the lower rate.

    A pair is eligible if it fails, or if both of its groups are judged.
    """
    table = evidence.table
    keys = _ranking_keys(evidence, is_precise_enough)
    is_eligible = table.fails | (table.is_ordered & among(evidence.judged))
    # `lexsort` sorts each row with its last key counting most, so the best partner comes last.
    best_partners = np.lexsort((*keys[::-1], is_eligible))[:, -1]
    for lower in np.flatnonzero(is_eligible.any(axis=1)).tolist():
        higher = int(best_partners[lower])
        rank = tuple(float(key[lower, higher]) for key in keys)
        yield _Candidate(rank, table, lower, higher)


def _ranking_keys(evidence: _Evidence, is_precise_enough: bool) -> list[Floats | Mask]:
    """Return the keys that rank pairs, each by (lower group, higher group). The first counts most.

    Greater is earlier. Failing pairs lead, and then others that miss: of main groups, failing with
    the user's reference group, the widest. With no miss, the lead is the pair whose bound blocks a
    pass or, if none does, the widest pair of main groups.
    """
    table = evidence.table
    shape = table.fails.shape
    reference = table.breakdown.rules.reference
    is_reference = np.array(
        [reference is not None and group == reference for group in table.breakdown.groups]
    )
    are_both_main = among(table.main)
    fails_with_reference = table.fails & are_both_main & (is_reference[:, None] | is_reference)
    least_z_score = np.minimum(evidence.z_scores, evidence.z_scores.T)
    blocks_a_pass = np.where(table.misses | is_precise_enough, 0, -least_z_score)
    disparity = np.fmax(-table.margins, -np.inf)  # an undefined figure comes last
    higher_groups_rate = np.broadcast_to(np.fmax(table.rate.value, 0), shape)
    higher_groups_size = np.broadcast_to(table.rate.people, shape)
    return [
        table.fails,
        table.misses,
        are_both_main,
        fails_with_reference,
        blocks_a_pass,
        disparity,
        higher_groups_rate,
        higher_groups_size,
    ]


def _obstacles(
    counts: Counts, criterion: Criterion, evidence: Sequence[_Evidence]
) -> Iterator[tuple[Cause, str]]:
    """Yield each cause that stops a pass however many people there are, the gravest first.

    Each comes with the name of the attribute that it lies in, or "" if it lies in none.
    """
    if counts.selection_rate in (0, 1):
        yield Cause.ONE_DECISION, ""
    if not counts.breakdowns:
        yield Cause.ONE_GROUP, ""
    needs_outcomes = criterion.notion is not Notion.PARITY
    for breakdown in counts.breakdowns:
        selection = breakdown.favoured
        sizes = selection.rate.size
        compared_rates = selection.rate.value[selection.in_headline]
        if selection.present.sum() < 2:
            yield Cause.ONE_GROUP, breakdown.attribute
        elif 2 * sizes[selection.known].sum() < sizes.sum():  # most people have no known group
            yield Cause.GROUP_UNKNOWN, breakdown.attribute
        elif compared_rates.max() == 0 or compared_rates.min() == 1:
            yield Cause.ONE_DECISION, breakdown.attribute
        elif needs_outcomes and lacks_outcomes(breakdown, criterion.notion):
            yield Cause.MISSING_OUTCOMES, breakdown.attribute
    for item in evidence:
        if item.table.small_groups_fail(_judged_or_failing(item)):
            yield Cause.SMALL_GROUPS_BEHIND, item.table.breakdown.attribute
    for item in evidence:
        if item.table.is_estimated and (item.table.either_misses & among(item.judged)).any():
            yield Cause.ESTIMATED_GROUPS, item.table.breakdown.attribute


def _judged_or_failing(evidence: _Evidence) -> Mask:
    """Return the groups that are assessed on their own: the judged, and any in a failing pair."""
    return evidence.judged | members(evidence.table.fails)


def _small_groups_behind(evidence: Sequence[_Evidence]) -> tuple[Pair, ...]:
    """Return a pair for each group that misses the target but is too small to be judged.

    Each group comes once, though a notion may compare two rates.
    """
    pair_by_group = {}
    for item in evidence:
        for pair in item.table.small_groups_behind(_judged_or_failing(item)):
            pair_by_group[pair.attribute, pair.group] = pair
    return tuple(pair_by_group.values())


def _attributes_with_unrecorded_behind(evidence: Sequence[_Evidence]) -> tuple[str, ...]:
    """Return the attributes in which the people with no known group would fail, as one group."""
    attributes = []
    for item in evidence:
        breakdown = item.table.breakdown
        if item.table.fail_as_one(~breakdown.favoured.known, _judged_or_failing(item)):
            attributes.append(breakdown.attribute)
    return tuple(dict.fromkeys(attributes))


def _all_z_scores(evidence: Sequence[_Evidence]) -> Floats:
    """Return every table's z-scores in one flat array, which is empty if there is no table."""
    return np.concatenate([[], *(item.z_scores.ravel() for item in evidence)])


def _smaller_side(pair: Pair) -> tuple[str, str]:
    """Return the (attribute, name) of the pair's group whose rate rests on fewer people."""
    group_size, against_size = pair.people
    name = pair.group if group_size <= against_size else pair.against
    return pair.attribute, name


def _main_groups_with_no_rate(evidence: Sequence[_Evidence]) -> Iterator[tuple[str, str]]:
    """Yield the (attribute, name) of each main group that has people, but an undefined rate.

    For example, nobody in it has the favourable outcome, or nobody is predicted positive.
    """
    for item in evidence:
        table = item.table
        has_people = table.breakdown.favoured.present
        for index in np.flatnonzero(table.main & has_people & ~table.present):
            yield table.breakdown.attribute, str(table.breakdown.groups[index])


def _main_groups_to_name(counts: Counts) -> Iterator[tuple[str, str | None]]:
    """Yield the (attribute, name) of the main groups, in each attribute that has small ones too.

    They are what a pass covers. One of under five people may not be named, and is left out.
    """
    for breakdown in counts.breakdowns:
        selection = breakdown.favoured
        has_small_groups = (selection.present & ~selection.is_main).any()
        if has_small_groups:
            for index in np.flatnonzero(selection.is_main & ~are_few(breakdown.tally)):
                yield breakdown.attribute, breakdown.groups[index]


def _doubt_of_unscored_groups(counts: Counts) -> Doubt | None:
    """Return a doubt if any of a model's main groups has nobody among the scored rows.

    That can happen with a test file, or where the latest rows are the ones scored.
    """
    unscored = []
    for breakdown in counts.breakdowns:
        selection = breakdown.favoured
        if selection.main_groups is None:
            continue
        for index in np.flatnonzero(selection.main_groups & ~selection.present):
            unscored.append(Group(breakdown.attribute, breakdown.groups[index]))
    if not unscored:
        return None
    groups = listed(Text.of, unscored, joiner="or")
    return Doubt(Text("nobody in {groups} was scored", groups=groups))


def _unsuppressed(counts: Counts) -> Counts:
    """Return the counts as they were before any cell suppression, which is only for display.

    If nothing was suppressed, it is the very same object.
    """
    if not any(breakdown.whole for breakdown in counts.breakdowns):
        return counts
    breakdowns = tuple(breakdown.whole or breakdown for breakdown in counts.breakdowns)
    return replace(counts, breakdowns=breakdowns)
