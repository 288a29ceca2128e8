"""A finding as a report may show it, once groups of under five are counted with others."""

from dataclasses import replace

from fairshift.metrics.cell_suppression import are_few
from fairshift.metrics.counts import Counts
from fairshift.metrics.finding import Finding
from fairshift.metrics.pairs import Pair, pair_tables
from fairshift.metrics.standard import Criterion
from fairshift.text import Group


def as_shown(finding: Finding, counts: Counts) -> Finding:
    """The same verdict, with only the pairs and figures that the pooled `counts` show."""
    if not any(part.whole for part in counts.breakdowns):
        return finding
    small = small_groups(counts)

    def shown(pair: Pair) -> Pair | None:
        return _pooled_pair(pair, counts, finding.criterion)

    lead = finding.lead and shown(finding.lead)
    hidden_failures = (each for each in finding.others if each.fails and not shown(each))
    hidden = next(hidden_failures, None) if lead else finding.lead
    if hidden and small & {(hidden.attribute, hidden.group), (hidden.attribute, hidden.against)}:
        hidden = replace(hidden, group="", against="", minor=None)
    return replace(
        finding,
        lead=lead,
        others=tuple(filter(None, map(shown, finding.others))),
        too_small=tuple(filter(None, map(shown, finding.too_small))),
        withheld=hidden,
        also_required=tuple(as_shown(each, counts) for each in finding.also_required),
        beside=tuple(as_shown(each, counts) for each in finding.beside),
    )


def small_groups(counts: Counts) -> set[tuple[str, str | None]]:
    """The attribute and name of each true group that pooled counts hide."""
    return {
        (whole.attribute, group)
        for whole in filter(None, (part.whole for part in counts.breakdowns))
        for group, is_few in zip(whole.groups, are_few(whole.tally), strict=True)
        if is_few
    }


def _pooled_pair(pair: Pair, counts: Counts, criterion: Criterion) -> Pair | None:
    """With its pooled figures. None if a side is gone, or they would contradict the verdict."""
    part = counts.breakdown(pair.attribute)
    if part.whole is None:
        return pair
    if not {pair.group, pair.against} <= {*part.groups}:
        return None
    table = next(t for t in pair_tables(counts.only(part), criterion) if t.metric is pair.metric)
    places = [part.groups.index(group) for group in (pair.group, pair.against)]
    if not table.present[places].all():
        return None
    pooled = table.pair(*places)
    if pooled.misses != pair.misses:
        return None
    return replace(
        pooled, fails=pair.fails, is_beyond_chance=pair.is_beyond_chance, minor=pair.minor
    )


def too_small_to_name(counts: Counts) -> frozenset[Group]:
    """Return the groups of under five people, in counts that no suppression has touched yet."""
    return frozenset(
        Group(part.attribute, group)
        for part in counts.breakdowns
        for group, is_few in zip(part.groups, are_few(part.tally), strict=True)
        if is_few
    )
