"""The roles of a table's columns, in words."""

from fairshift.notices import listed, quoted
from fairshift.people.roles import Roles
from fairshift.render.phrases import describe_today


def governing(roles: Roles) -> str:
    """The roles that change every figure without showing in any."""
    filters = [f"{w.column} is {listed(w.values, 3, 'or')}" for w in roles.keep if w.values]
    parts = [f"Only rows where {' and '.join(filters)}."] if filters else []
    if merged := dict.fromkeys(each.column for each in roles.merges if len(each.values) > 1):
        parts.append(f"Groups of {listed(merged)} are merged.")
    if roles.references:
        parts.append(f"Groups are compared with {listed(each.group for each in roles.references)}.")
    if used := [column for column in roles.use if column not in roles.by_column]:
        parts.append(
            f"On request, models read {listed(used, 3)}, which may tell a protected group."
        )
    if roles.count:
        parts.append(f"A row stands for as many people as {quoted(roles.count)} says.")
    if roles.weight:
        parts.append(f"People are weighted by {quoted(roles.weight)}.")
    if roles.today:
        parts.append(f"Today's process is {describe_today(roles.today)}.")
    elif roles.label and roles.audited and roles.audited.column not in (*roles.ignore, roles.label):
        parts.append(f"No model learns from {quoted(roles.audited.column)}, which is audited.")
    return " ".join(parts)
