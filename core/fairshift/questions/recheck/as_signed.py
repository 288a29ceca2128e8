"""Read a new table under a pin's own roles, so that its figures mean what the signed ones did.

Nothing is guessed afresh from the new rows: the band edges, the reference groups, the two sides of
the label and the favourable one are all the pin's.
"""

import re
from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from fairshift.cohort.analysis_settings import Sources
from fairshift.cohort.build import build_cohort
from fairshift.cohort.cohort import Cohort
from fairshift.notices import InputError, Notice, counted
from fairshift.people.counted import by_decision
from fairshift.people.direction import direction_notice
from fairshift.people.groups import Attribute
from fairshift.people.labels import (
    NEGATIVE,
    NO_LABEL,
    POSITIVE,
    UNKNOWN,
    LabelCut,
    Outcome,
    matching_value,
)
from fairshift.people.protected import default_edges
from fairshift.people.roles import AuditedColumn, Bands, Roles
from fairshift.questions.review.pins import PinRecord
from fairshift.reading.ambiguity import refuse_ambiguous
from fairshift.reading.columns import Kind
from fairshift.reading.spelling import PLAIN_NUMBER, matching_name, value_key
from fairshift.reading.table import Table, as_categories
from fairshift.text import Cell, Column, Example, Text, listed

# The names that `banded` gives. They are a pin's only record of edges that the user did not set.
_LOWEST_BAND = re.compile(rf"under ({PLAIN_NUMBER})")
_MIDDLE_BAND = re.compile(rf"({PLAIN_NUMBER}) to (under )?({PLAIN_NUMBER})")
_HIGHEST_BAND = re.compile(rf"({PLAIN_NUMBER}) and over")


def cohort_as_signed(record: PinRecord, table: Table, audited: AuditedColumn) -> Cohort:
    """Return the table's people under the pin's roles, with its outcome and any new labels.

    `audited` is the table's column of decisions or scores. It must state its favourable side.
    """
    roles = _roles_for(record, table, audited)
    if roles.selected:
        table = by_decision(table, roles.count, roles.selected)
    # That only one group is left is a finding, and no mistake in the roles.
    cohort = build_cohort(Sources(table), roles, needs_label=False, least_groups=1)

    outcome = record.outcome
    attributes = tuple(_with_signed_reference(each, record) for each in cohort.people.attributes)
    people = replace(
        cohort.people, attributes=attributes, favourable_is_positive=outcome.favourable_is_positive
    )
    cohort = replace(cohort, outcome=outcome, people=people)
    if outcome.is_assumed:
        cohort = replace(cohort, notices=(direction_notice(outcome), *cohort.notices))

    label = _label_in(table, record)
    if label is None:
        return cohort
    refuse_ambiguous(table.ambiguities, [label])
    return _with_labels(cohort, label, record.settings.roles)


def _roles_for(record: PinRecord, table: Table, audited: AuditedColumn) -> Roles:
    """Return the pin's roles that say who is counted, and in which group. They have no label."""
    signed = record.settings.roles
    is_count_of_selected = record.point is None and signed.selected == audited.column
    roles = Roles(
        audited=audited,
        selected=signed.selected if is_count_of_selected else None,
        protected=signed.protected,
        # A pass under Local Law 144 also rested on that law's intersectional groups.
        intersect=signed.intersect or record.doubts.listed is not None,
        one_hot=signed.one_hot,
        bands=tuple(each for each in signed.bands if each.column in signed.protected),
        merges=signed.merges,
        not_stated=signed.not_stated,
        age_on=signed.age_on,
        categorical=tuple(c for c in signed.categorical if matching_name(c, table.columns)),
        keep=tuple(where for where in signed.keep if where.values),
        person=signed.person,
        count=signed.count,
        weight=signed.weight,
    )
    _check_columns(roles, table)
    for column in roles.protected:
        roles = _with_signed_groups(roles, column, record, table)
    roles = roles.spelt_for(table)

    narrowed = roles.among_values_of(table)
    for stated, left in zip(roles.keep, narrowed.keep, strict=True):
        if not left.values:  # a condition with no values would keep every row
            message = Text(
                "The pin covers only rows with {values} in {column}, and the table has none. Give "
                "a table of such rows.",
                values=listed(Cell, stated.values, joiner="or"),
                column=Column(stated.column),
            )
            raise InputError(message)
    return narrowed


def _check_columns(roles: Roles, table: Table) -> None:
    """Refuse a table that lacks any column which the verdict rests on."""
    needed = dict.fromkeys(filter(None, [*roles.deciding, roles.person]))
    absent = [column for column in needed if not matching_name(column, table.columns)]
    if absent:
        message = Text(
            "The pin needs columns that the table lacks: {columns}. Add them, or give them these "
            "names.",
            columns=listed(Column, absent, most=12),
        )
        raise InputError(message)


def _with_signed_groups(roles: Roles, column: str, record: PinRecord, table: Table) -> Roles:
    """Return the roles with a protected number cut where it was when signed, or else left uncut."""
    heading = matching_name(column, table.columns)
    if not heading or table.kinds[heading] not in (Kind.NUMBER, Kind.DATE) or roles.edges(column):
        return roles
    groups = [cells for cells in record.groups[1:] if cells.attribute == column]
    if any(cells.weighted for cells in groups):  # group probabilities
        return roles
    names = [cells.group for cells in groups if cells.group]
    names += [value for merge in roles.merges if merge.column == column for value in merge.values]
    edges = _edges_of_bands(names)
    if edges:
        return replace(roles, bands=(*roles.bands, Bands(column, edges)))
    if default_edges(table, roles, heading):
        return replace(roles, categorical=(*roles.categorical, column))
    return roles


def _edges_of_bands(names: Iterable[str]) -> tuple[float, ...]:
    """Return the edges that give bands of these names. Any other name adds none."""
    edges = set()
    for name in names:
        band = name.removeprefix("aged ")
        outer = _LOWEST_BAND.fullmatch(band) or _HIGHEST_BAND.fullmatch(band)
        middle = _MIDDLE_BAND.fullmatch(band)
        if outer:
            edges.add(float(outer[1]))
        elif middle:
            low, excludes_high, high = middle.groups()
            edges.add(float(low))
            edges.add(float(high) if excludes_high else float(high) + 1)
    return tuple(sorted(edges))


def _with_signed_reference(attribute: Attribute, record: PinRecord) -> Attribute:
    """Return the attribute with the pin's reference group, if it had one and someone is in it."""
    for cells in record.groups[1:]:
        if cells.is_chosen_reference and matching_name(cells.attribute, [attribute.name]):
            return attribute.with_reference(matching_value(str(cells.group), attribute.known_names))
    return attribute


def _label_in(table: Table, record: PinRecord) -> str | None:
    """Return the table's heading for the pin's label, or None if either has no such column."""
    roles = record.settings.roles
    is_the_decision = record.point is None and roles.audited and roles.audited.column == roles.label
    if roles.label is None or is_the_decision:
        return None
    return matching_name(roles.label, table.columns)


def _with_labels(cohort: Cohort, column: str, signed: Roles) -> Cohort:
    """Return the cohort with each row's label, on the side that its value had when signed.

    A value that neither side had counts as unread, so a pass must hold wherever it belongs.
    """
    values = cohort.frame[column]
    cut = LabelCut.stated(values, signed.positive)
    categories = as_categories(cut.sides(values) if cut else values)
    names = list(categories.categories)
    sides = [_side_of(name, cohort.outcome) for name in names]
    is_new_value = [
        side == UNKNOWN and value_key(name) not in NO_LABEL
        for name, side in zip(names, sides, strict=True)
    ]
    # The last entries serve a missing value, whose code is −1.
    labels = np.array([*sides, UNKNOWN], np.int8)[categories.codes]
    has_new_value = np.array([*is_new_value, False])[categories.codes]

    is_unread = has_new_value | cohort.unread_in(column)
    people = replace(cohort.people, labels=labels, unread=is_unread if is_unread.any() else None)
    notices = list(cohort.notices)
    if has_new_value.any():
        examples = listed(Cell, categories[has_new_value].unique(), most=3)
        message = Text(
            "In {rows}, the label {column} has a value that it did not have when signed{examples}. "
            "Such rows have no outcome. Write the outcomes as they were written then.",
            rows=counted(int(has_new_value.sum()), "row"),
            column=Column(column),
            examples=Example(Text(": {values}", values=examples)),
        )
        notices.append(Notice("unreadable_cells", message, warning=True))
    return replace(cohort, people=people, notices=tuple(notices))


def _side_of(value: str, outcome: Outcome) -> int:
    match = matching_value(value, (*outcome.positive, *outcome.negative))
    if match is None:
        return UNKNOWN
    return POSITIVE if match in outcome.positive else NEGATIVE
