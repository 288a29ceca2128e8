"""Statistical disclosure control for a finding, so that it tells no more than a report's tables.

`cell_suppression.py` protects those tables. It hides each group of under five people (primary
suppression), and any further cell from which such a group could be recovered by subtraction
(complementary suppression).

The verdict is taken from the unsuppressed counts, and never changes here. But the pairs of groups
that it cites would disclose suppressed cells. So each is recomputed from the suppressed table, or
withheld, and a group under primary suppression is never named as a side of one.
"""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from fairshift.metrics.cell_suppression import are_few
from fairshift.metrics.counts import Breakdown, Counts
from fairshift.metrics.finding import Finding
from fairshift.metrics.pairs import Pair, pair_tables
from fairshift.metrics.standard import Criterion
from fairshift.text import Group


def as_shown(finding: Finding, counts: Counts) -> Finding:
    """Return the same verdict, citing only the pairs and figures that suppressed `counts` show.

    If the leading pair cannot be shown, or else another pair that fails, it is kept as `withheld`,
    so that a report can say that the verdict rests on hidden figures.
    """
    is_suppressed = any(breakdown.whole for breakdown in counts.breakdowns)
    if not is_suppressed:
        return finding

    def shown(pair: Pair) -> Pair | None:
        return _pair_after_suppression(pair, counts, finding.criterion)

    lead = shown(finding.lead) if finding.lead else None
    if lead:
        hidden_failures = (pair for pair in finding.others if pair.fails and not shown(pair))
        withheld = next(hidden_failures, None)
    else:
        withheld = finding.lead
    if withheld and _has_sensitive_side(withheld, counts):
        withheld = replace(withheld, group="", against="", minor=None)
    return replace(
        finding,
        lead=lead,
        others=tuple(filter(None, map(shown, finding.others))),
        too_small=tuple(filter(None, map(shown, finding.too_small))),
        withheld=withheld,
        also_required=tuple(as_shown(other, counts) for other in finding.also_required),
        beside=tuple(as_shown(other, counts) for other in finding.beside),
    )


def small_groups(counts: Counts) -> set[tuple[str, str | None]]:
    """Return the (attribute, name) of each group under primary suppression in these counts.

    It is empty for counts that have not been through cell suppression.
    """
    unsuppressed = [breakdown.whole for breakdown in counts.breakdowns if breakdown.whole]
    return set(_sensitive_groups(unsuppressed))


def too_small_to_name(counts: Counts) -> frozenset[Group]:
    """Return the groups of under five people, in counts that no suppression has touched yet."""
    sensitive = _sensitive_groups(counts.breakdowns)
    return frozenset(Group(attribute, name) for attribute, name in sensitive)


def _sensitive_groups(breakdowns: Iterable[Breakdown]) -> Iterator[tuple[str, str | None]]:
    """Yield the (attribute, name) of each group of under five people."""
    for breakdown in breakdowns:
        for group, is_sensitive in zip(breakdown.groups, are_few(breakdown.tally), strict=True):
            if is_sensitive:
                yield breakdown.attribute, group


def _has_sensitive_side(pair: Pair, counts: Counts) -> bool:
    """Return whether either group of the pair is under primary suppression."""
    sides = {(pair.attribute, pair.group), (pair.attribute, pair.against)}
    return not sides.isdisjoint(small_groups(counts))


def _pair_after_suppression(pair: Pair, counts: Counts, criterion: Criterion) -> Pair | None:
    """Return the pair with the figures of the suppressed `counts`, and its true test result.

    It is None if either group is suppressed, or if those figures lie on the other side of the
    target, where they would contradict the verdict.
    """
    breakdown = counts.breakdown(pair.attribute)
    if breakdown.whole is None:
        return pair
    if pair.group not in breakdown.groups or pair.against not in breakdown.groups:
        return None
    tables = pair_tables(counts.only(breakdown), criterion)
    table = next(table for table in tables if table.metric is pair.metric)
    lower = breakdown.groups.index(pair.group)
    higher = breakdown.groups.index(pair.against)
    if not (table.present[lower] and table.present[higher]):
        return None
    recomputed = table.pair(lower, higher)
    if recomputed.misses != pair.misses:
        return None
    return replace(
        recomputed, fails=pair.fails, is_beyond_chance=pair.is_beyond_chance, minor=pair.minor
    )
