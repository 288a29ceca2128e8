"""The controls that give groups, bands and columns their display names."""

from functools import partial

import streamlit as st

from fairshift.frontend import ANY_COLUMN, Counts
from fairshift.notices import InputError
from fairshift.text import Cell, Name, Text
from fairshift_dashboard.views.data.roles import MOST_LETTERS
from fairshift_dashboard.visit import Visit
from fairshift_dashboard.widgets.binding import bound, show_refusal
from fairshift_dashboard.widgets.comparing import protected_breakdowns, stated_groups


def group_name_controls(visit: Visit, counts: Counts) -> None:
    roles = visit.settings.roles
    groups: list[tuple[str, str]] = []  # each after its attribute
    for breakdown in protected_breakdowns(visit, counts):
        groups += [(breakdown.attribute, group) for group in stated_groups(breakdown)]
    if not groups:
        return
    left, right = st.columns(2)
    chosen = left.selectbox(
        "A group or band", range(len(groups)), format_func=lambda index: ": ".join(groups[index])
    )
    attribute, group = groups[chosen]

    def store(name: str) -> None:
        if name.strip() != group and (attribute, name.strip()) in groups:
            template = "Another group is called {name}. Merge them under {tab}."
            raise InputError(Text(template, name=Cell(name), tab=Name("Groups")))
        visit.restate_roles(roles.naming_group(attribute, group, name))

    right.text_input("Call that group", max_chars=MOST_LETTERS, **bound("group name", group, store))
    show_refusal("group name")


def column_name_controls(visit: Visit) -> None:
    def store(column: str, name: str) -> None:
        visit.restate_roles(visit.settings.roles.calling(ANY_COLUMN, [column], name))

    left, right = st.columns(2)
    column = left.selectbox("A column", visit.table.columns)
    name = visit.settings.roles.display_names.get(column, "")
    binding = bound(f"column name {column}", name, partial(store, column))
    right.text_input("Call that column", placeholder=column, max_chars=MOST_LETTERS, **binding)
