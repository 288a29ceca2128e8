"""Worst-case sensitivity analysis: a pass must hold however the table's open questions are settled.

A table can leave things open: a blank decision, a third value such as "pending", or a cell that
could not be read. A `Reading` is the groups' counts under one way of settling them, with the
`Doubt` that withdraws a pass if it does not hold there.

Throughout, `decisions` has 1 for a positive decision, 0 for a negative one, and −1 for none.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import product

import numpy as np

from fairshift.arrays import Ints, Mask
from fairshift.metrics.comparison import GroupCells, Process, Reading
from fairshift.metrics.counts import People
from fairshift.metrics.finding import Doubt
from fairshift.notices import Notice
from fairshift.people.labels import NEGATIVE, POSITIVE, UNKNOWN
from fairshift.text import Option, Text

_NO_DECISION = -1
MOST_UNPLACED = 4  # values, which can be read in 3⁴ = 81 ways; with more, nothing passes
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
_IF_BLANKS_REFUSED = Doubt(
    Text("some rows have no decision, and it would not pass if those people were refused"),
    _FILL_IN,
)
_IF_BLANKS_SELECTED = Doubt(
    Text("some rows have no decision, and it would not pass if those people were selected"),
    _FILL_IN,
)
# The warnings that put every figure in doubt, and so withdraw any pass, by their codes.
_MISREADINGS = {
    "looks_like_counts": Doubt(
        Text("each row seems to stand for many people, but was counted as one"),
        Text("Name the column that counts the people{count}.", count=Option("count")),
    ),
    "totals_kept": Doubt(
        Text("some rows seem to be totals, so their people may count twice"),
        Text("Remove the rows of totals, and run it again."),
    ),
    "filter_unread": Doubt(
        Text("the filter left out rows that could not be read, and those people may belong in"),
        Text("Correct or empty those cells, and run it again."),
    ),
    "upside_down": Doubt(
        Text("the column of decisions or scores seems to be reversed"),
        Text("Check which decisions or scores are the favourable ones."),
    ),
    "period_order": Doubt(
        Text("the order of the periods is a guess, and so is which is the latest"),
        Text("Write the periods as dates, and run it again."),
    ),
    "other_scale": Doubt(
        Text("a column is wholly unlike what the model was trained on"),
        Text("Check that column's units, and run it again."),
    ),
}


def misreading(notices: Iterable[Notice]) -> Doubt | None:
    """Return the doubt for the first warning that the table may have been misread, if any."""
    for notice in notices:
        if notice.warning and notice.code in _MISREADINGS:
            return _MISREADINGS[notice.code]
    return None


def blank_readings(people: People, decisions: Ints) -> Iterator[Reading]:
    """Yield the counts if everyone with no decision was refused, and then if they were selected.

    A blank often means one of the decisions, and may be left for one group more than another.
    """
    is_blank = decisions == _NO_DECISION
    if not is_blank.any():
        return
    for is_selected, doubt in ((False, _IF_BLANKS_REFUSED), (True, _IF_BLANKS_SELECTED)):
        is_positive = is_selected == people.favourable_is_positive
        filled = np.where(is_blank, is_positive, decisions)
        yield reading_of(doubt, people, filled, must_pass=False)


def left_out_readings(people: People, decisions: Ints, left_out: People) -> Iterator[Reading]:
    """Yield the counts of `people` plus those `left_out`: all refused, and then all selected."""
    decided_counts = _group_counts(people, decisions)
    all_blank = np.full(len(left_out), _NO_DECISION)
    for reading in blank_readings(left_out, all_blank):
        by_attribute = zip(decided_counts, reading.groups, strict=True)
        combined = tuple(decided.holding([decided, added]) for decided, added in by_attribute)
        yield replace(reading, groups=combined)


def unplaced_readings(people: People, decisions: Ints, values: Sequence[Mask]) -> Iterator[Reading]:
    """Yield the counts for each way to make each doubtful value positive, negative or no decision.

    `values` has a mask of rows for each such value. The reading that is already in `decisions` is
    skipped, and so is any in which everyone gets the same decision.
    """
    for assignment in product((NEGATIVE, POSITIVE, _NO_DECISION), repeat=len(values)):
        reassigned = decisions.copy()
        for has_value, decision in zip(values, assignment, strict=True):
            reassigned[has_value] = decision
        has_both_decisions = (reassigned == NEGATIVE).any() and (reassigned == POSITIVE).any()
        if has_both_decisions and not np.array_equal(reassigned, decisions):
            yield reading_of(UNPLACED, people, reassigned)


def unread_readings(people: People, decisions: Ints, unread_decisions: Mask) -> Iterator[Reading]:
    """Yield the worst cases for the groups, decisions and labels that could not be read."""
    yield from _unread_group_readings(people, decisions)
    yield from _unread_decision_and_label_readings(people, decisions, unread_decisions)


def _unread_group_readings(people: People, decisions: Ints) -> Iterator[Reading]:
    """Yield the counts when some of the people whose group is unread join each group in turn.

    Those who join are all who got one decision, or all whose decision was right, or was wrong.
    """
    if people.unread_groups is None:
        return
    is_right = decisions == people.labels
    is_wrong = (people.labels != UNKNOWN) & ~is_right
    for joins in (decisions == NEGATIVE, decisions == POSITIVE, is_right, is_wrong):
        for regrouped in people.regrouped(joins):
            yield reading_of(UNREAD, regrouped, decisions)


def _unread_decision_and_label_readings(
    people: People, decisions: Ints, unread_decisions: Mask
) -> Iterator[Reading]:
    """Yield the counts with each group's unread cells at their worst, and the rest at their best.

    The worst label is the one that makes the decision wrong. The worst decision is a refusal or,
    for precision, again the wrong one, so both are tried.
    """
    labels = people.labels
    unread_labels = np.zeros(len(people), bool) if people.unread is None else people.unread
    is_unread = unread_decisions | unread_labels
    lacks_only_decision = unread_decisions & (labels != UNKNOWN)

    # Below, `x != is_at_worst` is the opposite of x for that group, and x itself for the rest.
    for is_at_worst in _each_group_with(people, is_unread):
        refused_at_worst = is_at_worst != people.favourable_is_positive
        imputations = [refused_at_worst]
        if lacks_only_decision.any():
            wrong_at_worst = (labels == POSITIVE) != is_at_worst
            imputations.append(np.where(lacks_only_decision, wrong_at_worst, refused_at_worst))

        for imputed in imputations:
            filled_decisions = np.where(unread_decisions, imputed, decisions)
            contrary_at_worst = (filled_decisions == POSITIVE) != is_at_worst
            filled_labels = np.where(unread_labels, contrary_at_worst, labels)
            yield reading_of(UNREAD, replace(people, labels=filled_labels), filled_decisions)


def _each_group_with(people: People, is_marked: Mask) -> Iterator[Mask]:
    """Yield a mask of the members of each group that has a marked row, and then one of nobody.

    That last one is the worst case of every other group: all marked rows are then at their best.
    """
    if not is_marked.any():
        return
    for attribute in people.attributes:
        codes = attribute.likeliest().codes
        for group in np.unique(codes[is_marked]):
            yield codes == group
    yield np.zeros(len(people), bool)


def reading_of(doubt: Doubt, people: People, decisions: Ints, must_pass: bool = True) -> Reading:
    """Return the reading with these decisions. Unless it `must_pass`, it need only not fail."""
    return Reading(doubt, _group_counts(people, decisions), must_pass)


def _group_counts(people: People, decisions: Ints) -> tuple[GroupCells, ...]:
    """Return each attribute's counts by group, without the people who have no decision."""
    rows = np.flatnonzero(decisions != _NO_DECISION)
    decided = replace(people, row_costs=None).take(rows)
    return Process.of("", decided, decisions[rows] == POSITIVE).groups
