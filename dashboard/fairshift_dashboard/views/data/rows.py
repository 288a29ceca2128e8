"""The controls that say what a row stands for, filter rows and shape the split."""

from functools import partial

import streamlit as st

from fairshift.frontend import Kind, Where
from fairshift.notices import quoted
from fairshift_dashboard.visit import Visit
from fairshift_dashboard.widgets import prose
from fairshift_dashboard.widgets.binding import bound
from fairshift_dashboard.widgets.values import values_control


def filter_controls(visit: Visit) -> None:
    kept = {where.column: where for where in visit.settings.roles.keep}

    def filter_by(columns: list[str]) -> None:
        visit.assign(keep=tuple(kept.get(column, Where(column, ())) for column in columns))

    def keep(column: str, values: tuple[str, ...]) -> None:
        visit.assign(keep=tuple((kept | {column: Where(column, values)}).values()))

    st.multiselect("Filter rows by", visit.table.columns, **bound("filters", list(kept), filter_by))
    for column, where in kept.items():
        prose.say(f"Keep the rows whose {quoted(column)} is one of these:")
        values_control(visit, "Values to keep", f"keep {column}", where, partial(keep, column))


def split_controls(visit: Visit) -> None:
    table, roles = visit.table, visit.settings.roles
    left, right = st.columns(2)
    left.selectbox(
        "Keep each person's rows together",
        table.columns,
        None,
        placeholder="The column that names the person",
        help="Intervals then allow for it, and no model is scored on someone whom it has met.",
        **bound("person", roles.person, lambda column: visit.assign(person=column)),
    )
    right.selectbox(
        "Hold out the latest dates",
        [column for column, kind in table.kinds.items() if kind in (Kind.DATE, Kind.NUMBER)],
        None,
        placeholder="A date or a year",
        help="Scores the model on the last 30% or so, as it would be used: on what comes later.",
        **bound("latest", roles.latest, lambda column: visit.assign(latest=column)),
    )


def amount_controls(visit: Visit) -> None:
    roles = visit.settings.roles
    numbers = [column for column, kind in visit.table.kinds.items() if kind is Kind.NUMBER]
    left, right = st.columns(2)
    left.selectbox(
        "Each row counts this many people",
        numbers,
        None,
        placeholder="One",
        help=(
            "For a table of counts. Every figure equals that of a table with a row for each person."
        ),
        **bound("count", roles.count, lambda column: visit.assign(count=column)),
    )
    right.selectbox(
        "Survey weight",
        numbers,
        None,
        placeholder="None",
        help="A weight changes the estimates. Unlike a count, it adds no evidence.",
        **bound("weight", roles.weight, lambda column: visit.assign(weight=column)),
    )
