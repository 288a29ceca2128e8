"""The readings that a table leaves open, under each of which a pass must hold."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import product

import numpy as np

from fairshift.arrays import Ints, Mask
from fairshift.metrics.comparison import GroupCells, Process, Reading
from fairshift.metrics.counts import People
from fairshift.metrics.finding import Doubt
from fairshift.notices import Notice
from fairshift.people.labels import UNKNOWN
from fairshift.text import Option, Text

MOST_UNPLACED = 4  # values, which can go in 81 ways
UNPLACED = Doubt(
    Text("the decision has a third value, and the result depends on how that is counted"),
    Text(
        "Keep only the rows that were decided{where}, and name each decision that people "
        "want{favoured}.",
        where=Option("where"),
        favoured=Option("favoured"),
    ),
)
UNREAD = Doubt(
    Text("some cells could not be read, and in the worst case the target is missed"),
    Text("Correct the cells that could not be read, and run it again."),
)
_FILL_IN = Text("Fill in the missing decisions, or keep only rows that have one.")
_BLANK = {  # by whether the people with no decision are taken as selected
    False: Doubt(
        Text("some rows have no decision, and it would not pass if those people were refused"),
        _FILL_IN,
    ),
    True: Doubt(
        Text("some rows have no decision, and it would not pass if those people were selected"),
        _FILL_IN,
    ),
}
_NO_DECISION = -1
# What is wrong with every figure, by the code of the warning that says so.
_MISREADINGS = {
    "looks_like_counts": Doubt(
        Text("each row seems to stand for many people, but was counted as one"),
        Text("Name the column that counts the people{count}.", count=Option("count")),
    ),
    "totals_kept": Doubt(
        Text("some rows seem to be totals, so their people may count twice"),
        Text("Remove the rows of totals, and run it again."),
    ),
    "upside_down": Doubt(
        Text("the column of decisions or scores seems to be read the wrong way up"),
        Text("Check which decisions or scores are the favourable ones."),
    ),
    "period_order": Doubt(
        Text("the order of the periods is a guess, and so is which is the latest"),
        Text("Write the periods as dates, and run it again."),
    ),
    "other_scale": Doubt(
        Text("a column is wholly unlike what the model learnt from"),
        Text("Check that column's units, and run it again."),
    ),
}


def misreading(notices: Iterable[Notice]) -> Doubt | None:
    doubts = (_MISREADINGS.get(each.code) for each in notices if each.warning)
    return next(filter(None, doubts), None)


def blank_readings(people: People, decisions: Ints) -> Iterator[Reading]:
    """A blank often means one of the decisions, and may be left for one group more than another.

    Here and below, `decisions` are 1 for a positive one, 0 for a negative, and −1 for none.
    """
    if (is_blank := decisions == _NO_DECISION).any():
        for is_favoured, doubt in _BLANK.items():
            filled = np.where(is_blank, is_favoured == people.favourable_is_positive, decisions)
            yield reading_of(doubt, people, filled, must_pass=False)


def left_out_readings(people: People, decisions: Ints, left_out: People) -> Iterator[Reading]:
    """The same, for people who are not among the `people`."""
    own = _counted(people, decisions)
    for reading in blank_readings(left_out, np.full(len(left_out), _NO_DECISION)):
        pairs = zip(own, reading.groups, strict=True)
        yield replace(reading, groups=tuple(one.holding([one, other]) for one, other in pairs))


def unplaced_readings(people: People, decisions: Ints, values: Sequence[Mask]) -> Iterator[Reading]:
    """Each way to make each of the `values` positive, negative or no decision."""
    for places in product((0, 1, _NO_DECISION), repeat=len(values)):
        placed = decisions.copy()
        for rows, place in zip(values, places, strict=True):
            placed[rows] = place
        has_both = (placed == 0).any() and (placed == 1).any()
        if has_both and not np.array_equal(placed, decisions):
            yield reading_of(UNPLACED, people, placed)


def unread_readings(people: People, decisions: Ints, unread_decisions: Mask) -> Iterator[Reading]:
    """For each group in turn, its unread cells at their worst and everyone else's at their best.

    The worst outcome is the one that makes the decision wrong. The worst decision is a refusal or,
    for precision, again the wrong one. People whose group is unread join each group in turn: all
    who got one decision, or all whose decision was wrong, or right.
    """
    if people.unread_groups is not None:
        is_right, has_label = decisions == people.labels, people.labels != UNKNOWN
        for marked in (decisions == 0, decisions == 1, is_right, has_label & ~is_right):
            yield from (reading_of(UNREAD, each, decisions) for each in people.regrouped(marked))
    unread_labels = np.zeros(len(people), bool) if people.unread is None else people.unread
    is_unread = unread_decisions | unread_labels
    wanted, labels = people.favourable_is_positive, people.labels
    for is_against in _each_group_with(people, is_unread):
        fills = [is_against != wanted]
        if (has_label := unread_decisions & (labels != UNKNOWN)).any():
            fills.append(np.where(has_label, (labels == 1) != is_against, fills[0]))
        for fill in fills:
            filled = np.where(unread_decisions, fill, decisions)
            outcomes = np.where(unread_labels, (filled == 1) != is_against, labels)
            yield reading_of(UNREAD, replace(people, labels=outcomes), filled)


def _each_group_with(people: People, marked: Mask) -> Iterator[Mask]:
    """The members of each group that has a marked row, and then nobody, for the other groups."""
    if not marked.any():
        return
    for attribute in (each.likeliest() for each in people.attributes):
        for group in np.unique(attribute.codes[marked]):
            yield attribute.codes == group
    yield np.zeros(len(people), bool)


def reading_of(doubt: Doubt, people: People, decisions: Ints, must_pass: bool = True) -> Reading:
    return Reading(doubt, _counted(people, decisions), must_pass)


def _counted(people: People, decisions: Ints) -> tuple[GroupCells, ...]:
    """Return each group's counts, without the people who have no decision."""
    rows = np.flatnonzero(decisions != _NO_DECISION)
    decided = replace(people, row_costs=None).take(rows)
    return Process.of("", decided, decisions[rows] == 1).groups
