"""The choices about a table that change every figure without showing in any, in words."""

from collections.abc import Iterator

from fairshift.people.roles import Reference, Roles, Where
from fairshift.render.phrases import describe_today
from fairshift.text import Cell, Column, Group, Name, Part, Text, joined, listed, sentences

_MOST_LISTED = 3  # values or columns, since this is a caption


def describe_roles(roles: Roles) -> Text:
    """Return a sentence for each filter, merge, weight and the like. It is empty with none."""
    return sentences(*_about_rows_and_groups(roles), *_about_columns(roles))


def _about_rows_and_groups(roles: Roles) -> Iterator[Text]:
    filters = [_condition(where) for where in roles.keep if where.values]
    if filters:
        yield Text("Only rows where {filters}.", filters=joined(filters, " and "))
    merged = dict.fromkeys(merge.column for merge in roles.merges if len(merge.values) > 1)
    if merged:
        yield Text("Groups of {columns} are merged.", columns=listed(Column, merged))
    if roles.references:
        groups = listed(lambda reference: _reference_group(reference, roles), roles.references)
        yield Text("Groups are compared with {groups}.", groups=groups)


def _about_columns(roles: Roles) -> Iterator[Text]:
    used_on_request = [column for column in roles.use if column not in roles.by_column]
    if used_on_request:
        yield Text(
            "On request, models read {columns}, which may reveal a protected group.",
            columns=listed(Column, used_on_request, _MOST_LISTED),
        )
    if roles.count:
        yield Text("The number of people in each row is in {column}.", column=Column(roles.count))
    if roles.weight:
        yield Text("People are weighted by {column}.", column=Column(roles.weight))
    if roles.today:
        yield Text("The current process is {process}.", process=describe_today(roles.today))
    elif roles.label and roles.audited and roles.audited.column not in (*roles.ignore, roles.label):
        audited = Column(roles.audited.column)
        yield Text("Our own models do not read the audited column, {column}.", column=audited)


def _condition(where: Where) -> Text:
    """The values are the user's own question, which the command to repeat it gives too."""
    values = listed(Name, where.values, _MOST_LISTED, "or")
    return Text("{column} is {values}", column=Column(where.column), values=values)


def _reference_group(reference: Reference, roles: Roles) -> Part:
    """Return the reference group as a part of a text.

    If its attribute is not known, a report could not tell whether the group is too small to name.
    It is then a `Cell`, which a report withholds.
    """
    if reference.column:
        return Group(reference.column, reference.group)
    if len(roles.protected) == 1:
        return Group(roles.protected[0], reference.group)
    return Cell(reference.group)
