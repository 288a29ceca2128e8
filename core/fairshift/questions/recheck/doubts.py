"""What withdraws a pass on a new table, beyond the doubts that any audit has."""

import math
from contextlib import suppress

import numpy as np

from fairshift.cohort.analysis_settings import Sources
from fairshift.cohort.build import build_cohort_to_fit
from fairshift.cohort.plan import make_plan
from fairshift.metrics.counts import Counts, People
from fairshift.metrics.finding import Doubt
from fairshift.metrics.gaps import LEAST_GROUP
from fairshift.metrics.skill import has_collapsed
from fairshift.notices import InputError
from fairshift.people.encoding import NumberEncoding
from fairshift.questions.analysis.audited import Audit
from fairshift.questions.review.pins import Pin, PinRecord
from fairshift.reading.table import Table
from fairshift.text import Group, Text, listed

_NOT_NEW = Doubt(
    Text("these are the rows that the review was made from, so the figures are not held out"),
    Text("Give a table of people who were decided on since the review."),
)
_COLLAPSED = Doubt(
    Text("the model now gives nearly everyone the same decision"),
    Text("Check the columns that the model reads."),
)


def new_data_doubts(pin: Pin, audit: Audit, table: Table) -> list[Doubt]:
    """Return each reason why a pass on these rows would not bear out the signed one."""
    record = pin.record
    signed = record.process.counts
    doubts = []
    if _are_signed_rows(record, audit, table) or _has_training_means(pin, audit):
        doubts.append(_NOT_NEW)
    lost = _lost_groups(signed, audit.counts)
    if lost:
        why = Text(
            "the review covered {groups}, and the table has too few such people or none",
            groups=listed(Text.of, lost),
        )
        doubts.append(Doubt(why, Text("Add their rows, or spell the groups as they were signed.")))
    if record.point and has_collapsed(audit.counts.everyone, float(signed.selection_rate)):
        doubts.append(_COLLAPSED)
    return doubts


def main_groups(counts: Counts) -> list[Group]:
    """Return the groups that are large enough for a pass to cover them."""
    groups = []
    for breakdown in counts.breakdowns:
        selection = breakdown.favoured
        for index in np.flatnonzero(selection.is_main & selection.present):
            groups.append(Group(breakdown.attribute, breakdown.groups[index]))
    return groups


def group_sizes(counts: Counts) -> dict[Group, int]:
    sizes = {}
    for breakdown in counts.breakdowns:
        for name, size in zip(breakdown.groups, breakdown.tally.n, strict=True):
            sizes[Group(breakdown.attribute, name)] = int(size)
    return sizes


def _lost_groups(signed: Counts, new: Counts) -> list[Group]:
    """Return the signed main groups that are now too small to judge, and any absent reference."""
    sizes = group_sizes(new)
    still_main = main_groups(new)
    lost = [
        group
        for group in main_groups(signed)
        if group not in still_main and sizes.get(group, 0) < LEAST_GROUP
    ]
    for breakdown in signed.breakdowns:
        reference = Group(breakdown.attribute, breakdown.rules.reference)
        if reference.name is not None and reference not in sizes:
            lost.append(reference)
    return list(dict.fromkeys(lost))


def _are_signed_rows(record: PinRecord, audit: Audit, table: Table) -> bool:
    """Return whether the table is one of the pin's files or, for a model, has the same people.

    A copy, such as the output of `predict`, has another digest. It is known by having the signed
    number of people with each label in each group: in all, or in the rows that the pin's own split
    would hold out.
    """
    if any(mark.sha256 == table.digest for mark in record.files.marks):
        return True
    if record.point is None or not audit.subject.has_labels:
        return False
    if _has_signed_people(record, audit.subject.people):
        return True
    with suppress(InputError):
        cohort = build_cohort_to_fit(Sources(table), record.settings)
        held_out = make_plan(cohort, record.settings.seed).scored
        return _has_signed_people(record, cohort.people.take(held_out))
    return False


def _has_training_means(pin: Pin, audit: Audit) -> bool:
    """Return whether there are as many people as were signed, with the model's training means.

    That tells a copy of its training rows even where the copy has no labels.
    """
    if pin.model is None or audit.counts.everyone.n != pin.record.process.counts.everyone.n:
        return False
    frame = audit.subject.cohort.frame
    are_equal = []
    for encoding in pin.model.path.encoder.encodings:
        values = frame.get(encoding.column)
        if isinstance(encoding, NumberEncoding) and values is not None and values.dtype.kind == "f":
            are_equal.append(math.isclose(values.mean(), encoding.mean))
    return bool(are_equal) and all(are_equal)


def _has_signed_people(record: PinRecord, people: People) -> bool:
    counts = people.count(np.zeros(len(people), bool))
    return _people_by_label(counts) == _people_by_label(record.process.counts)


def _people_by_label(counts: Counts) -> list[object]:
    """Return each attribute's numbers of people by group and label, whatever their decisions."""
    tallies = [counts.everyone, *(breakdown.tally for breakdown in counts.breakdowns)]
    return [tally.cells.sum(axis=-1).tolist() for tally in tallies]
