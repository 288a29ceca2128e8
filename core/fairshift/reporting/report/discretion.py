"""A review or a log as its report may show it: no group under five, and the true verdict."""

import re
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from fairshift.analyses.monitor.alerts import Reading
from fairshift.analyses.monitor.analysis import Monitor
from fairshift.analyses.monitor.explaining import Explanation
from fairshift.analyses.review.board import Review, path_metrics
from fairshift.analyses.review.pins import GroupCells, PinRecord, Pool
from fairshift.metrics.counts import Counts
from fairshift.metrics.definitions import Metric
from fairshift.metrics.pooling import POOL, are_few, homes, pooled
from fairshift.notices import WITHHELD, quoted
from fairshift.privacy import LEAST_PEOPLE
from fairshift.reporting.text.formats import quoted_group
from fairshift.reporting.text.sections import LAW_TITLE
from fairshift.reporting.text.small_groups import small_names, without_sentences_on

_FRONTIER = (Metric.IMPACT_RATIO, Metric.ACCURACY)
LOG_POOLING = (
    f"So that nobody's outcome can be read, a group with under {LEAST_PEOPLE} people in a period "
    "is counted there with others, and a period of so few has no figures. Verdicts and alerts "
    "come from the true groups."
)


def discreet_review(review: Review) -> Review:
    names = {name for pin in review.pins for name in small_names(pin.record.counts())}
    sections = (
        each
        if each.title.startswith(LAW_TITLE)  # the law asks for every group
        else replace(
            each,
            sentences=without_sentences_on(names, each.sentences),
            table=tuple(
                tuple(WITHHELD if _names_any(cell, names) else cell for cell in row)
                for row in each.table
            ),
        )
        for each in review.sections
    )
    pins = (replace(pin, record=_discreet_pin(pin.record)) for pin in review.pins)
    return replace(review, pins=tuple(pins), sections=tuple(sections))


def _names_any(cell: str, names: set[str]) -> bool:
    """A table gives a group's name without quotation marks, before its figure."""
    return any(re.search(rf"(^|, ){re.escape(name[1:-1])} \d", cell) for name in names)


def _discreet_pin(record: PinRecord) -> PinRecord:
    counts = record.counts()
    if not (names := small_names(counts)):
        return record
    by_attribute = dict(zip((p.attribute for p in counts.breakdowns), homes(counts), strict=True))

    def regrouped(groups: tuple[GroupCells, ...]) -> Iterator[GroupCells]:
        yield groups[0]
        for attribute, home in by_attribute.items():
            own = tuple(each for each in groups[1:] if each.attribute == attribute)
            for place in np.unique(home):
                members = [own[at] for at in np.flatnonzero(home == place)]
                host = own[place] if place < len(own) else None
                if host or any(sum(each.cells) for each in members):
                    yield Pool.of(members, host, POOL, own)

    groups = tuple(regrouped(record.groups))
    path = tuple(replace(step, groups=tuple(regrouped(step.groups))) for step in record.path)
    shown = replace(record, groups=groups, path=path, frontier=())
    if path:
        figures = (path_metrics(shown).counts.estimate(m) for m in _FRONTIER)
        shown = replace(shown, frontier=tuple(zip(*(f.value for f in figures), strict=True)))
    cautions = record.cautions  # those of an older study may name a small group
    for part in counts.breakdowns:
        for at in np.flatnonzero(are_few(part.tally)):
            cautions = tuple(each.replace(quoted(part.groups[at]), WITHHELD) for each in cautions)
    doubts = (note for note in record.notes if note not in record.remarks)  # they set the verdict
    notes = (*without_sentences_on(names, record.remarks), *doubts)
    return replace(shown, cautions=cautions, notes=notes)


def pooling_note(record: PinRecord) -> str:
    """Who is counted with whom, for a pin of a discreet review."""
    counts, pools = record.counts(), []
    for part in counts.breakdowns:
        if part.whole is not None:
            own = dict(zip(part.whole.groups, part.whole.tally.n, strict=True))
            pools += [
                f"as {quoted(POOL)} in {quoted(part.attribute)}"
                if group == POOL
                else f"with {quoted_group(part.attribute, group)}"
                for group, size in zip(part.groups, part.tally.n, strict=True)
                if size != own.get(group)
            ]
    return (
        f"So that nobody's outcome can be read, groups of under {LEAST_PEOPLE} people are counted "
        f"{', and '.join(pools)}. The verdict comes from the true groups."
    ) * bool(pools)


def discreet_log(monitor: Monitor) -> Monitor:
    def alert(at: int, each: Reading) -> Reading:
        sides = (monitor.periods[at].counts, monitor.baseline)
        is_few = any(_is_few(side, each.attribute, each.group) for side in sides)
        return replace(each, is_withheld=is_few and not each.signal.is_breakage)

    periods = tuple(
        replace(
            each,
            counts=pooled(each.counts),
            estimated=None if are_few(each.counts.everyone) else each.estimated,
            alerts=tuple(alert(at, reading) for reading in each.alerts),
            is_withheld=bool(are_few(each.counts.everyone)) and not each.is_empty,
        )
        for at, each in enumerate(monitor.periods)
    )
    changes = tuple(
        replace(each, alerts={at: alert(at, reading) for at, reading in each.alerts.items()})
        for each in monitor.changes
    )
    return replace(monitor, baseline=pooled(monitor.baseline), periods=periods, changes=changes)


def has_small_groups(monitor: Monitor) -> bool:
    tallies = (
        tally
        for each in monitor.periods
        for tally in (each.counts.everyone, *(part.tally for part in each.counts.breakdowns))
    )
    return any(np.any(are_few(tally) & (tally.n > 0)) for tally in tallies)


def discreet_explanation(found: Explanation, monitor: Monitor) -> Explanation:
    """Its rates become those of the pooled groups, which the charts show."""
    sides = [pooled(each) for each in (monitor.baseline, found.period.counts)]
    changes = []
    for each in found.changes:
        before, now = (_rate(side, each.group) for side in sides)
        if np.isfinite(before + now):
            predicted = before + each.predicted - each.before
            changes.append(replace(each, before=before, now=now, predicted=predicted))
    mix = (each for each in found.mix if not _is_few(sides[1], each.attribute, each.group))
    among = found.among if found.among in (each.group for each in changes) else None
    return replace(found, changes=tuple(changes), mix=tuple(mix), among=among)


def _is_few(counts: Counts, attribute: str | None, group: str | None) -> bool:
    part = next((each for each in counts.breakdowns if each.attribute == attribute), None)
    return bool(
        are_few(part.tally[part.groups.index(group)] if part and group else counts.everyone)
    )


def _rate(counts: Counts, group: tuple[str, str] | None) -> float:
    tally = counts.everyone
    if group:
        part = counts.breakdown(group[0])
        tally = part.tally[part.groups.index(group[1])]
    return float(tally.rate(Metric.FAVOURABLE_RATE).value)
