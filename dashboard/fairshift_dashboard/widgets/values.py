"""Choosing among a column's values."""

from collections.abc import Callable

import streamlit as st

from fairshift.frontend import Kind, Where, commonest_values
from fairshift_dashboard.visit import Visit
from fairshift_dashboard.widgets.binding import bound
from fairshift_dashboard.widgets.computing import remembered


def values_control(
    visit: Visit, label: str, key: str, where: Where, store: Callable[[tuple[str, ...]], None]
) -> None:
    """Draw a box for the values that `where` matches. A numeric column also takes typed ranges."""
    values = remembered(
        visit, ("values", where.column), lambda: commonest_values(visit.table, where.column)
    )
    options = list(dict.fromkeys([*values, *where.values]))
    is_number = visit.table.kinds.get(where.column) is Kind.NUMBER
    st.multiselect(
        label,
        options,
        placeholder="Choose, or type a range such as >=18 or 18..65" if is_number else None,
        accept_new_options=is_number,
        **bound(key, list(where.values), lambda chosen: store(tuple(chosen))),
    )
