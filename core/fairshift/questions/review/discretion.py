"""A review or a log as its report may show it: no group under five, and the true verdict."""

import re
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from fairshift.metrics.definitions import Metric
from fairshift.metrics.pooling import POOL, are_few, homes
from fairshift.notices import WITHHELD, quoted
from fairshift.privacy import LEAST_PEOPLE
from fairshift.questions.review.pins import GroupCells, PinRecord, Pool
from fairshift.questions.review.review import Review, path_metrics
from fairshift.questions.sections import LAW_TITLE
from fairshift.render.formats import quoted_group
from fairshift.render.small_groups import small_names, without_sentences_on

_FRONTIER = (Metric.IMPACT_RATIO, Metric.ACCURACY)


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
