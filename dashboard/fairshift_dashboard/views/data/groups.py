"""The controls that make, merge and set aside groups."""

from functools import partial

import streamlit as st

from fairshift.frontend import (
    Breakdown,
    Counts,
    Merge,
    OneHot,
    Overview,
    Where,
    as_categories,
    could_be_chances,
    flag_columns,
    is_usual_no_answer,
    matching_value,
    with_one_hot,
)
from fairshift.limits import MAX_GROUPS
from fairshift.notices import listed, quoted
from fairshift_dashboard.visit import Visit
from fairshift_dashboard.widgets import prose
from fairshift_dashboard.widgets.binding import bound
from fairshift_dashboard.widgets.comparing import among_several
from fairshift_dashboard.widgets.computing import remembered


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
        stays = (r for r in roles.references if r.column != column or r.group not in joined)
        visit.assign(merges=merges, references=tuple(stays))
        st.rerun()


def not_stated_controls(visit: Visit, counts: Counts) -> None:
    """For a horizontal container."""
    roles = visit.settings.roles

    def store(part: Breakdown, chosen: list[str]) -> None:
        others = (each for each in roles.not_stated if each.column != part.attribute)
        # Stated values add to the usual words, so taking one of those away turns them all off.
        taken = set(part.rules.unstated) - set(chosen)
        is_off = any(is_usual_no_answer(value, part.attribute) for value in taken)
        given = [Where(part.attribute, () if is_off else tuple(chosen))] if chosen or is_off else []
        stays = (r for r in roles.references if r.column != part.attribute or r.group not in chosen)
        visit.assign(not_stated=(*others, *given), references=tuple(stays))

    for part in counts.breakdowns[: len(roles.protected)]:
        st.multiselect(
            among_several("Means no answer", part.attribute, visit),
            [group for group in part.groups if group is not None],
            placeholder=f"No value of {part.attribute}",
            width=270,
            help="These people are listed, but are never the reference or in a headline figure.",
            **bound(
                f"not stated {part.attribute}", list(part.rules.unstated), partial(store, part)
            ),
        )


def counting_controls(visit: Visit) -> None:
    """For when setting aside those who gave no answer has left nobody to compare."""
    roles, frame = visit.settings.roles, visit.table.frame
    lonely = []
    for column in (c for c in roles.protected if c in frame and roles.no_answers(c) is None):
        values = as_categories(frame[column]).categories[:MAX_GROUPS]
        unsaid = sum(is_usual_no_answer(value, column) for value in values)
        if unsaid and len(values) - unsaid < 2:
            lonely.append(Where(column, ()))
    if lonely:
        count = partial(visit.assign, not_stated=(*roles.not_stated, *lonely))
        st.button("Count those who gave no answer as a group", on_click=count)


def one_hot_controls(visit: Visit) -> None:
    table, roles = visit.table, visit.settings.roles
    for each in roles.one_hot:
        prose.say(f"{quoted(each.name)} is made from {listed(each.columns, 12)}.")
    flags = remembered(visit, "flags", lambda: flag_columns(table))
    free = [
        column for column in flags if roles.by_column.get(column) in (None, "ignored", "protected")
    ]
    chances = [c for c in free if could_be_chances(table.frame[c], table.kinds[c])]
    if len(free) < 2 and not chances:
        return
    first, second, button = st.columns([6, 2, 1], vertical_alignment="bottom")
    columns = first.multiselect(
        "One attribute from 0/1 columns, or chances", free, key=f"spread {free}"
    )
    name = second.text_input("Called", "group").strip()
    is_enough = len(columns) > 1 or bool(set(columns) & set(chances))
    if button.button("Protect", disabled=not (is_enough and name), width="stretch"):
        with prose.refusals():
            visit.take_roles(with_one_hot(table, roles, OneHot(name, tuple(columns))))
            st.rerun()
