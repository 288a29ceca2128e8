"""Disclosure control for a report: cell suppression of every group of under five people.

A small group's counts are merged with another's, and any text about it is withheld. The verdict
still comes from the true groups. `metrics/cell_suppression.py` decides which groups are merged.
"""

from collections.abc import Collection
from dataclasses import fields, replace

from fairshift.metrics.comparison import GroupCells, Process
from fairshift.metrics.definitions import Metric
from fairshift.metrics.disclosure import too_small_to_name
from fairshift.privacy import LEAST_PEOPLE
from fairshift.questions.review.pins import Pin, PinRecord
from fairshift.questions.review.review import Review
from fairshift.text import Group, Text, listed, without_groups


def groups_to_withhold(review: Review) -> frozenset[Group]:
    """Return the groups that have under five people in any pin."""
    small: set[Group] = set()
    for pin in review.pins:
        for record in filter(None, (pin.record, pin.today)):
            small |= too_small_to_name(record.process.counts)
    return frozenset(small)


def suppressed_review(review: Review, small: Collection[Group]) -> Review:
    """Return the review with merged counts, no models, and no note or row on a `small` group.

    A caution or a doubt must not be lost, so it stays, and `Report.withheld` hides the name in it.
    """
    pins = []
    for pin in review.pins:
        current = _suppressed_record(pin.today, small) if pin.today else None
        pins.append(Pin(_suppressed_record(pin.record, small), today=current))
    sections = tuple(section.withholding(small) for section in review.sections)
    return replace(review, pins=tuple(pins), sections=sections)


class _SuppressedRecord(PinRecord):
    """A pin whose small groups are merged, in its own counts and at each step of its path."""

    def process_of(self, groups: tuple[GroupCells, ...]) -> Process:
        return super().process_of(groups).pooled()


def _suppressed_record(record: PinRecord, small: Collection[Group]) -> PinRecord:
    notes = without_groups(small, record.notes)
    if not too_small_to_name(record.process.counts):
        return replace(record, notes=notes)
    values = {field.name: getattr(record, field.name) for field in fields(record)}
    suppressed = _SuppressedRecord(**values)
    # The stored frontier has the true groups' impact ratios, so it is worked out again.
    frontier: tuple[tuple[float, float], ...] = ()
    if record.path:
        estimates = suppressed.path_metrics().estimates
        ratios = estimates[Metric.IMPACT_RATIO].value
        accuracies = estimates[Metric.ACCURACY].value
        frontier = tuple(zip(ratios, accuracies, strict=True))
    return replace(suppressed, frontier=frontier, notes=notes)


def suppression_note(record: PinRecord) -> Text:
    """Return which groups hold the small ones, for a pin of a suppressed review."""
    enlarged = []
    for breakdown in record.process.counts.breakdowns:
        if breakdown.whole is None:
            continue
        true_sizes = dict(zip(breakdown.whole.groups, breakdown.whole.tally.n, strict=True))
        for name, size in zip(breakdown.groups, breakdown.tally.n, strict=True):
            if size != true_sizes.get(name):
                enlarged.append(Group(breakdown.attribute, name))
    if not enlarged:
        return Text()
    return Text(
        "So that nobody's outcome can be read, groups of under {least} people are counted in "
        "{groups}. The verdict comes from the true groups.",
        least=LEAST_PEOPLE,
        groups=listed(Text.of, enlarged, most=len(enlarged)),
    )
