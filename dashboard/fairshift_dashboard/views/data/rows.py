"""The controls that say what a row stands for, filter rows and shape the split."""

from functools import partial

import streamlit as st

from fairshift.frontend import Kind, Where
from fairshift.text import Column, Text
from fairshift_dashboard.visit import Visit
from fairshift_dashboard.widgets import prose
from fairshift_dashboard.widgets.binding import bound
from fairshift_dashboard.widgets.values import values_control


def filter_controls(visit: Visit) -> None:
    """Draw the box for the columns to filter by, and one for the values to keep of each."""
    filters = {where.column: where for where in visit.settings.roles.keep}

    def filter_by(columns: list[str]) -> None:
        visit.assign(keep=tuple(filters.get(column, Where(column, ())) for column in columns))

    def keep(column: str, values: tuple[str, ...]) -> None:
        changed = filters | {column: Where(column, values)}
        visit.assign(keep=tuple(changed.values()))

    st.multiselect(
        "Filter rows by", visit.table.columns, **bound("filters", list(filters), filter_by)
    )
    for column, where in filters.items():
        prose.say(Text("Keep the rows whose {column} is one of these:", column=Column(column)))
        values_control(visit, "Values to keep", f"keep {column}", where, partial(keep, column))


def split_controls(visit: Visit) -> None:
    """Draw the controls for a split of training and test rows by person, or by date."""
    table = visit.table
    roles = visit.settings.roles
    left, right = st.columns(2)
    left.selectbox(
        "Keep each person's rows together",
        table.columns,
        index=None,
        placeholder="The column that names the person",
        help="Confidence intervals are then clustered by person, and no model is tested on a "
        "person whom it was trained on.",
        **bound("person", roles.person, lambda column: visit.assign(person=column)),
    )
    right.selectbox(
        "Hold out the latest dates",
        [column for column, kind in table.kinds.items() if kind in (Kind.DATE, Kind.NUMBER)],
        index=None,
        placeholder="A date or a year",
        help="Tests the model on the last 30% or so, as it would be used: on what comes later.",
        **bound("latest", roles.latest, lambda column: visit.assign(latest=column)),
    )


def amount_controls(visit: Visit) -> None:
    """Draw the boxes for a column of counts (frequency weights), and one of survey weights."""
    roles = visit.settings.roles
    numbers = [column for column, kind in visit.table.kinds.items() if kind is Kind.NUMBER]
    left, right = st.columns(2)
    left.selectbox(
        "Each row counts this many people",
        numbers,
        index=None,
        placeholder="One",
        help=(
            "For a table of counts. Every figure equals that of a table with a row for each person."
        ),
        **bound("count", roles.count, lambda column: visit.assign(count=column)),
    )
    right.selectbox(
        "Survey weight",
        numbers,
        index=None,
        placeholder="None",
        help="A weight changes the estimates. Unlike a count, it adds no evidence.",
        **bound("weight", roles.weight, lambda column: visit.assign(weight=column)),
    )
