"""The controls that filter rows, merge groups and shape the split."""

from functools import partial

import streamlit as st

from fairshift.analyses.overview import Overview
from fairshift.notices import listed, quoted
from fairshift.tables.columns import Kind
from fairshift.tables.labels import matching_value
from fairshift.tables.roles import Merge, Where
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
        help="Or a model could be scored on someone whom it has already met.",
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


def merge_controls(visit: Visit, overview: Overview | None) -> None:
    roles = visit.settings.roles
    for at, merge in enumerate(roles.merges):
        with st.container(horizontal=True, vertical_alignment="center"):
            prose.say(f"In {quoted(merge.column)}, {quoted(merge.name)} is {listed(merge.values)}.")
            others = roles.merges[:at] + roles.merges[at + 1 :]
            st.button("Undo", f"undo merge {at}", on_click=partial(visit.assign, merges=others))
    merged = {(merge.column, merge.name) for merge in roles.merges}
    parts = overview.counts.breakdowns[: len(roles.protected)] if overview else ()
    groups = {
        part.attribute: [g for g in part.groups if g and (part.attribute, g) not in merged]
        for part in parts
        if len(part.groups) > 2
    }
    if not groups:
        return
    first, second, third, button = st.columns([2, 4, 2, 1], vertical_alignment="bottom")
    column = first.selectbox("Merge groups of", groups)
    key = f"merge {column} {len(roles.merges)}"
    values = second.multiselect("Groups to merge", groups[column], key=key)
    name = third.text_input("Under the name", "Other").strip()
    # A group that has this name already becomes part of the merged one.
    namesake = matching_value(name, groups[column])
    earlier = [m for m in roles.merges if (m.column, m.name) == (column, name)]
    joined = [*(v for m in earlier for v in m.values), *values, *filter(None, [namesake])]
    others = tuple(merge for merge in roles.merges if merge not in earlier)
    merges = (*others, Merge(column, tuple(dict.fromkeys(joined)), name))
    if button.button("Merge", disabled=not (values and name), width="stretch"):
        visit.assign(merges=merges)
        st.rerun()
