"""The two rules that give a verdict: one for decisions already made, a stricter one for models.

Both fail where a pair misses the target and differs significantly. They differ in what a pass must
show. Each pass is an intersection-union test (Berger, 1982) or a union bound, over the main groups.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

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
from fairshift.metrics.skill import FLAW_WORDS, flaw_of, is_useless
from fairshift.metrics.standard import Criterion
from fairshift.text import Cell, Text, listed

_TIMES_AS_MANY = np.geomspace(1, 100, 50)  # the multiples of the people that a forecast tries


@dataclass(frozen=True, eq=False)
class _Evidence:
    """A table, the groups whose every miss blocks a pass, and the main pairs' z-scores."""

    table: PairTable
    judged: Mask
    z_scores: Floats


def judge_decisions(counts: Counts, criterion: Criterion, alpha: float = ALPHA) -> Finding:
    """The finding on decisions that were already made.

    They meet if no judged pair misses the target, and each pair of main groups has a one-sided 95%
    bound that clears the wide target. All must clear, so their number needs no correction.
    """
    whole = _true_groups(counts)
    evidence = [
        _Evidence(table, table.judged, table.z_scores(criterion.wide_target))
        for table in pair_tables(whole, criterion, alpha)
    ]

    def is_shown(z_scores: Floats) -> Mask:
        return np.asarray((z_scores >= ONE_SIDED_Z).all(axis=-1))

    return as_shown(_conclude(whole, criterion, evidence, is_shown), counts)


def judge_model(counts: Counts, criterion: Criterion, expected_rate: float = math.nan) -> Finding:
    """The finding on a model, which is a promise about other people.

    It meets if the chances that each pair of main groups misses the target itself add up to 5% at
    most. They are added, because the fit pins every gap near its bound. At a fixed threshold,
    `expected_rate` is the selection rate that it should come near.
    """
    return judge_models(counts[None], criterion, np.array([expected_rate]))[0]


def judge_models(counts: Counts, criterion: Criterion, expected_rates: Floats) -> list[Finding]:
    """`judge_model`, for a row of settings."""
    whole = _true_groups(counts)
    tables = pair_tables(whole, criterion)
    z_scores = [table.z_scores(criterion.target) for table in tables]
    is_flawed, findings = is_useless(counts.everyone, expected_rates), []

    def risk(z_scores: Floats) -> Floats:
        return ndtr(-z_scores).sum(axis=-1)

    for at, own in enumerate(whole.settings):
        evidence = []
        for every, z in zip(tables, z_scores, strict=True):
            table = every.at(at, own.breakdown(every.part.attribute))
            evidence.append(_Evidence(table, table.main & table.present, z[at]))
        finding = _conclude(own, criterion, evidence, lambda z_scores: risk(z_scores) <= ALPHA)
        finding = replace(
            finding, is_of_model=True, miss_probability=float(risk(_all_z_scores(evidence)))
        )
        if unseen := _unseen(own):
            why = Text("nobody in {groups} was scored", groups=listed(Cell, unseen, joiner="or"))
            finding = finding.doubted(Doubt(why))
        if is_flawed[at] and (flaw := flaw_of(own.everyone, expected_rates[at])):
            finding = finding.doubted(
                Doubt(Text("it {flaw}", flaw=FLAW_WORDS[flaw])), Cause.USELESS_MODEL
            )
        findings.append(finding if whole is counts else as_shown(finding, counts[at]))
    return findings


def _conclude(
    counts: Counts,
    criterion: Criterion,
    evidence: Sequence[_Evidence],
    is_shown: Callable[[Floats], Mask],
) -> Finding:
    """`is_shown` says whether z-scores, along their last axis, earn a pass."""
    z_scores = _all_z_scores(evidence)
    has_pass = bool(is_shown(z_scores))
    pairs = _telling_pairs(evidence, has_pass)
    lead = pairs[0] if pairs else None
    finding = Finding(
        Verdict.MEETS,
        criterion.target,
        lead,
        notion=criterion.notion,
        is_ratio=criterion.is_ratio,
        others=tuple(pairs[1:]),
        too_small=tuple(_small_groups_behind(evidence)),
        unrecorded=tuple(dict.fromkeys(_unrecorded_behind(evidence))),
        covers=tuple(_main_groups(counts)),
        estimated=tuple(part.attribute for part in counts.breakdowns if part.tally.weighted),
    )
    if lead and lead.fails:
        return replace(finding, verdict=Verdict.FAILS)
    unsure = replace(finding, verdict=Verdict.CANNOT_TELL)
    if obstacle := next(_obstacles(counts, criterion, evidence), None):
        return replace(unsure, cause=obstacle[0], about=obstacle[1])
    if absent := next(_main_groups_with_no_rate(evidence), None):
        return replace(unsure, cause=Cause.RATE_UNDEFINED, thinnest=absent)
    if lead and lead.misses:
        return replace(unsure, cause=Cause.COULD_BE_CHANCE, thinnest=_less_sure(lead))
    thin = replace(unsure, cause=Cause.TOO_FEW_PEOPLE, thinnest=_less_sure(lead) if lead else None)
    if not has_pass:
        enough = _TIMES_AS_MANY[is_shown(np.sqrt(_TIMES_AS_MANY)[:, None] * z_scores)]
        needed = int(float(f"{enough[0] * counts.everyone.n:.2g}")) if len(enough) else None
        return replace(thin, people_needed=needed)
    for each in evidence:  # the two estimates may both be off, so their whole interval must clear
        if each.table.is_estimated and (each.table.interval_misses & among(each.judged)).any():
            return thin
    if finding.estimated:  # they bracket the truth only under conditions that no table can check
        about = finding.estimated[0]
        return replace(unsure, cause=Cause.ESTIMATED_GROUPS, about=about, is_excusable=True)
    return finding


def _telling_pairs(evidence: Sequence[_Evidence], has_pass: bool) -> list[Pair]:
    """The headline pair, and then the most telling pair of each other group that misses.

    Failing pairs come first: of main groups, with any reference, the widest. Then comes the pair
    that blocks a pass, and last the widest pair of main groups.
    """
    ranked: list[tuple[tuple[float, ...], PairTable, int, int]] = []
    for each in evidence:
        table = each.table
        reference = table.part.rules.reference
        is_reference = np.array(
            [reference is not None and g == reference for g in table.part.groups]
        )
        are_main = among(table.main)
        weakness = -np.minimum(each.z_scores, each.z_scores.T)
        keys = [
            table.fail,
            table.miss,
            are_main,
            table.fail & are_main & (is_reference[:, None] | is_reference),
            np.where(table.miss | has_pass, 0, weakness),
            np.fmax(-table.margins, -np.inf),  # an undefined figure comes last
            np.broadcast_to(np.fmax(table.rate.value, 0), table.fail.shape),  # the higher rate
            np.broadcast_to(table.rate.people, table.fail.shape),
        ]
        eligible = table.fail | (table.exist & among(each.judged))
        best = np.lexsort((*keys[::-1], eligible))[:, -1]
        for lower in np.flatnonzero(eligible.any(axis=1)).tolist():
            higher = int(best[lower])
            ranked.append((tuple(float(key[lower, higher]) for key in keys), table, lower, higher))
    ranked.sort(key=lambda each: each[0], reverse=True)
    pairs: dict[tuple[str, int], Pair] = {}
    for _, table, lower, higher in ranked:
        group = table.part.attribute, lower
        if not pairs or (table.miss[lower, higher] and group not in pairs):
            pairs[group] = table.pair(lower, higher)
    return list(pairs.values())


def _obstacles(
    counts: Counts, criterion: Criterion, evidence: Sequence[_Evidence]
) -> Iterator[tuple[Cause, str]]:
    """What stops a pass however many people there are, with its attribute. The gravest first."""
    if counts.selection_rate in (0, 1):
        yield Cause.ONE_DECISION, ""
    if not counts.breakdowns:
        yield Cause.ONE_GROUP, ""
    for part in counts.breakdowns:
        rates = part.favoured
        compared = rates.rate.value[rates.in_headline]
        if rates.present.sum() < 2:
            yield Cause.ONE_GROUP, part.attribute
        elif 2 * rates.rate.size[rates.known].sum() < rates.rate.size.sum():
            yield Cause.GROUP_UNKNOWN, part.attribute
        elif compared.max() == 0 or compared.min() == 1:
            yield Cause.ONE_DECISION, part.attribute
        elif criterion.notion is not Notion.PARITY and lacks_outcomes(part, criterion.notion):
            yield Cause.MISSING_OUTCOMES, part.attribute
    for each in evidence:
        if each.table.small_groups_fail(_judged_or_failing(each)):
            yield Cause.SMALL_GROUPS_BEHIND, each.table.part.attribute
    for each in evidence:
        if each.table.is_estimated and (each.table.either_misses & among(each.judged)).any():
            yield Cause.ESTIMATED_GROUPS, each.table.part.attribute


def _judged_or_failing(evidence: _Evidence) -> Mask:
    return evidence.judged | members(evidence.table.fail)


def _small_groups_behind(evidence: Sequence[_Evidence]) -> Iterator[Pair]:
    """Each group once, though a notion may have two rates."""
    pairs = (
        p for each in evidence for p in each.table.small_groups_behind(_judged_or_failing(each))
    )
    yield from {(pair.attribute, pair.group): pair for pair in pairs}.values()


def _unrecorded_behind(evidence: Sequence[_Evidence]) -> Iterator[str]:
    for each in evidence:
        if each.table.fail_as_one(~each.table.part.favoured.known, _judged_or_failing(each)):
            yield each.table.part.attribute


def _all_z_scores(evidence: Sequence[_Evidence]) -> Floats:
    return np.concatenate([[], *(each.z_scores.ravel() for each in evidence)])


def _less_sure(pair: Pair) -> tuple[str, str]:
    """The side whose rate rests on fewer people."""
    return pair.attribute, pair.group if pair.people[0] <= pair.people[1] else pair.against


def _main_groups_with_no_rate(evidence: Sequence[_Evidence]) -> Iterator[tuple[str, str]]:
    """Such as one in which nobody has the favourable outcome, or nobody is decided positive."""
    for table in (each.table for each in evidence):
        for at in np.flatnonzero(table.main & table.part.favoured.present & ~table.present):
            yield table.part.attribute, str(table.part.groups[at])


def _main_groups(counts: Counts) -> Iterator[tuple[str, str | None]]:
    """Those of each attribute that has smaller groups too."""
    for part in counts.breakdowns:
        rates = part.favoured
        if (rates.present & ~rates.is_main).any():
            for at in np.flatnonzero(rates.is_main & ~are_few(part.tally)):
                yield part.attribute, part.groups[at]


def _unseen(counts: Counts) -> list[str | None]:
    """A model's main groups that a test file or the latest rows lack."""
    return [
        part.groups[at]
        for part in counts.breakdowns
        if part.favoured.main_groups is not None
        for at in np.flatnonzero(part.favoured.main_groups & ~part.favoured.present)
    ]


def _true_groups(counts: Counts) -> Counts:
    """Small groups are pooled only for show, and the verdict is on the groups as they are."""
    if not any(part.whole for part in counts.breakdowns):
        return counts
    return replace(counts, breakdowns=tuple(part.whole or part for part in counts.breakdowns))
