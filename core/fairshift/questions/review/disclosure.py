"""A review as its report may show it: no group under five, and the true verdict."""

from dataclasses import fields, replace

from fairshift.metrics.cell_suppression import POOL
from fairshift.metrics.comparison import GroupCells, Process
from fairshift.metrics.definitions import Metric
from fairshift.metrics.disclosure import too_small_to_name
from fairshift.notices import quoted
from fairshift.privacy import LEAST_PEOPLE
from fairshift.questions.review.pins import Pin, PinRecord
from fairshift.questions.review.review import LAW_TITLE, Review
from fairshift.render.formats import quoted_group
from fairshift.text import without_groups

_FRONTIER = (Metric.IMPACT_RATIO, Metric.ACCURACY)


def discreet_review(review: Review) -> Review:
    names = {name for pin in review.pins for name in too_small_to_name(pin.record.process.counts)}
    sections = (
        each
        if each.title.startswith(LAW_TITLE)  # the law asks for every group
        else replace(
            each,
            sentences=without_groups(names, each.sentences),
            table=tuple(tuple(row) for row in each.table),
        )
        for each in review.sections
    )
    pins = (
        Pin(_discreet_pin(pin.record), today=pin.today and _discreet_pin(pin.today))
        for pin in review.pins
    )
    return replace(review, pins=tuple(pins), sections=tuple(sections))


class _PooledRecord(PinRecord):
    def process_of(self, groups: tuple[GroupCells, ...]) -> Process:
        return super().process_of(groups).pooled()


def _discreet_pin(record: PinRecord) -> PinRecord:
    counts = record.process.counts
    if not (names := too_small_to_name(counts)):
        return record
    shown = _PooledRecord(**{each.name: getattr(record, each.name) for each in fields(record)})
    frontier: tuple[tuple[float, float], ...] = ()
    if record.path:
        across, up = (shown.path_metrics().estimates[metric].value for metric in _FRONTIER)
        frontier = tuple(zip(across, up, strict=True))
    cautions = record.cautions  # those of an older study may name a small group
    notes = without_groups(names, record.notes)
    return replace(shown, frontier=frontier, cautions=cautions, notes=notes)


def pooling_note(record: PinRecord) -> str:
    """Who is counted with whom, for a pin of a discreet review."""
    counts, pools = record.process.counts, []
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
