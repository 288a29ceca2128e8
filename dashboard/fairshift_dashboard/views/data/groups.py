"""The controls that make, merge and set aside groups."""

from collections.abc import Collection
from functools import partial

import streamlit as st

from fairshift.frontend import (
    Breakdown,
    Counts,
    Merge,
    OneHot,
    Overview,
    Reference,
    Role,
    Roles,
    Where,
    as_categories,
    could_be_probabilities,
    flag_columns,
    is_usual_no_answer,
    matching_value,
    with_one_hot,
)
from fairshift.limits import MAX_GROUPS
from fairshift.text import Cell, Column, Name, Text, listed
from fairshift_dashboard.visit import Visit
from fairshift_dashboard.widgets import prose
from fairshift_dashboard.widgets.binding import bound
from fairshift_dashboard.widgets.comparing import label_for_attribute, protected_breakdowns
from fairshift_dashboard.widgets.computing import remembered


def merge_controls(visit: Visit, overview: Overview | None) -> None:
    """List the merged groups, each with a button to undo it, and draw the form for another."""
    merges = visit.settings.roles.merges
    for index, merge in enumerate(merges):
        description = Text(
            "Merged in {column}, under the name {name}: {values}.",
            column=Column(merge.column),
            name=Name(merge.name),
            values=listed(Cell, merge.values),
        )
        undo = partial(visit.assign, merges=merges[:index] + merges[index + 1 :])
        with st.container(horizontal=True, vertical_alignment="center"):
            prose.say(description)
            st.button("Undo", key=f"undo merge {index}", on_click=undo)
    mergeable = _mergeable_groups(visit, overview.counts) if overview else {}
    if mergeable:
        _merge_form(visit, mergeable)


def _mergeable_groups(visit: Visit, counts: Counts) -> dict[str, list[str]]:
    """Return the groups that are not merges themselves, of each attribute with more than two."""
    merged = {(merge.column, merge.name) for merge in visit.settings.roles.merges}
    mergeable = {}
    for breakdown in protected_breakdowns(visit, counts):
        attribute = breakdown.attribute
        if len(breakdown.groups) > 2:
            named = filter(None, breakdown.groups)
            mergeable[attribute] = [group for group in named if (attribute, group) not in merged]
    return mergeable


def _merge_form(visit: Visit, mergeable: dict[str, list[str]]) -> None:
    roles = visit.settings.roles
    first, second, third, button = st.columns([2, 4, 2, 1], vertical_alignment="bottom")
    column = first.selectbox("Merge groups of", mergeable)
    key = f"merge {column} {len(roles.merges)}"  # so the box is empty again after each merge
    chosen = second.multiselect("Groups to merge", mergeable[column], key=key)
    name = third.text_input("Under the name", "Other").strip()
    if not button.button("Merge", disabled=not (chosen and name), width="stretch"):
        return
    # A merge or a group that has this name already becomes part of the new merge.
    other_merges = []
    members: list[str] = []
    for merge in roles.merges:
        if merge.column == column and merge.name == name:
            members += merge.values
        else:
            other_merges.append(merge)
    members += chosen
    namesake = matching_value(name, mergeable[column])
    if namesake:
        members.append(namesake)
    visit.assign(
        merges=(*other_merges, Merge(column, tuple(dict.fromkeys(members)), name)),
        references=_references_without(roles, column, members),
    )
    st.rerun()


def _references_without(
    roles: Roles, column: str, groups: Collection[str]
) -> tuple[Reference, ...]:
    """Return the reference groups, but for any that is among these groups of this column."""
    return tuple(
        each for each in roles.references if each.column != column or each.group not in groups
    )


def not_stated_controls(visit: Visit, counts: Counts) -> None:
    """Draw a box for each attribute's values that mean no answer, in a horizontal container."""
    roles = visit.settings.roles

    def store(breakdown: Breakdown, chosen: list[str]) -> None:
        attribute = breakdown.attribute
        not_stated = [rule for rule in roles.not_stated if rule.column != attribute]
        removed = set(breakdown.rules.unstated) - set(chosen)
        # Stated values add to the usual words, so taking one of those away turns them all off.
        if any(is_usual_no_answer(value, attribute) for value in removed):
            not_stated.append(Where(attribute, ()))
        elif chosen:
            not_stated.append(Where(attribute, tuple(chosen)))
        references = _references_without(roles, attribute, chosen)
        visit.assign(not_stated=tuple(not_stated), references=references)

    for breakdown in protected_breakdowns(visit, counts):
        attribute = breakdown.attribute
        unstated = list(breakdown.rules.unstated)
        st.multiselect(
            label_for_attribute("Means no answer", attribute, visit),
            [group for group in breakdown.groups if group is not None],
            placeholder="None",
            width=270,
            help="These people are listed, but are never the reference or in a headline figure.",
            **bound(f"not stated {attribute}", unstated, partial(store, breakdown)),
        )


def counting_controls(visit: Visit) -> None:
    """Offer to count "no answer" as a group, where without it an attribute has under two."""
    roles = visit.settings.roles
    frame = visit.table.frame
    rules = []
    for column in roles.protected:
        if column not in frame or roles.no_answers(column) is not None:
            continue
        values = as_categories(frame[column]).categories[:MAX_GROUPS]
        no_answers = sum(is_usual_no_answer(value, column) for value in values)
        if no_answers and len(values) - no_answers < 2:
            rules.append(Where(column, ()))  # with no values, it turns the usual words off
    if rules:
        on_click = partial(visit.assign, not_stated=(*roles.not_stated, *rules))
        st.button("Count those who gave no answer as a group", on_click=on_click)


def one_hot_controls(visit: Visit) -> None:
    """Draw the form that makes one attribute of one-hot columns, or of group probabilities."""
    table = visit.table
    roles = visit.settings.roles
    for attribute in roles.one_hot:
        prose.say(made_from(attribute))
    role_of = roles.by_column
    allowed_roles = (None, Role.IGNORED, Role.PROTECTED)
    flags = remembered(visit, "flags", lambda: flag_columns(table))
    offered = [column for column in flags if role_of.get(column) in allowed_roles]
    probabilities = {
        column
        for column in offered
        if could_be_probabilities(table.frame[column], table.kinds[column])
    }
    if len(offered) < 2 and not probabilities:
        return
    first, second, button = st.columns([6, 2, 1], vertical_alignment="bottom")
    columns = first.multiselect(
        "One attribute from 0/1 columns, or group probabilities", offered, key=f"spread {offered}"
    )
    name = second.text_input("Called", "group").strip()
    # One column of probabilities is enough, since it also gives everyone else's.
    is_enough = len(columns) > 1 or not probabilities.isdisjoint(columns)
    if button.button("Protect", disabled=not (is_enough and name), width="stretch"):
        with prose.refusals():
            visit.take_roles(with_one_hot(table, roles, OneHot(name, tuple(columns))))
            st.rerun()


def made_from(attribute: OneHot, most: int = 12) -> Text:
    """Return the sentence that lists an attribute's columns, or the first `most` of them."""
    columns = listed(Column, attribute.columns, most)
    return Text("{name} is made from {columns}.", name=Column(attribute.name), columns=columns)
