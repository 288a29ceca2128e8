"""The controls that give columns their roles."""

from contextlib import suppress

import streamlit as st

from fairshift.notices import InputError, quoted
from fairshift.tables.columns import Kind
from fairshift.tables.groups import banded, default_edges
from fairshift.tables.guessing import guess_sides
from fairshift.tables.labels import label_values
from fairshift.tables.roles import AuditedColumn, Bands
from fairshift.tables.spelling import number_text
from fairshift.tables.table import as_numbers
from fairshift_dashboard.visit import Visit
from fairshift_dashboard.widgets import prose
from fairshift_dashboard.widgets.binding import bound, show_refusal
from fairshift_dashboard.widgets.computing import remembered


def label_controls(visit: Visit) -> None:
    table, roles = visit.table, visit.settings.roles

    def choose_label(label: str | None) -> None:
        positive, favourable = guess_sides(table, label) if label else ((), None)
        _protect(visit, [column for column in roles.protected if column != label])
        ignore = tuple(column for column in roles.ignore if column != label)
        visit.assign(label=label, positive=positive, favourable=favourable, ignore=ignore)

    values: list[str] = []
    with suppress(InputError):  # the page's analysis shows the message
        if label := roles.label:
            values = remembered(visit, "label values", lambda: label_values(table.frame[label]))
    positive = [value for value in values if value in roles.positive]
    negative = [value for value in values if value not in positive]
    first, second, third = st.columns(3)
    first.selectbox(
        "Label",
        table.columns,
        None,
        help="The column with each person's true outcome, or past decision.",
        **bound("label", roles.label, choose_label),
    )
    second.multiselect(
        "Positive value",
        values,
        wrap=True,
        help="What the model detects. Precision and recall refer to it; other values are negative.",
        **bound("positive", positive, lambda chosen: visit.assign(positive=tuple(chosen))),
    )
    sides = {side[0]: " or ".join(side) for side in (positive, negative) if side}
    wanted = negative if roles.favourable in negative else positive
    third.selectbox(
        "Favourable decision",
        sides,
        format_func=lambda value: sides.get(value, value),
        help="The decision that a person wants. For a loan it is the positive value; for a risk "
        "of re-arrest it is the other one.",
        **bound("favourable", next(iter(wanted), None), lambda v: visit.assign(favourable=v)),
    )


def protection_controls(visit: Visit) -> None:
    table, roles = visit.table, visit.settings.roles
    others = [column for column in table.columns if column != roles.label]
    left, right = st.columns(2)
    left.multiselect(
        "Protected attributes",
        others,
        wrap=True,
        help="Columns whose groups are compared. No model reads them.",
        **bound("protected", list(roles.protected), lambda chosen: _protect(visit, chosen)),
    )
    right.multiselect(
        "Columns to ignore",
        [column for column in others if column not in roles.protected],
        wrap=True,
        help="Identifiers, and anything that is not known when the decision is made.",
        **bound("ignore", list(roles.ignore), lambda chosen: visit.assign(ignore=tuple(chosen))),
    )
    if roles.audited:
        _audited_control(visit, roles.audited)
    if len(roles.protected) > 1:
        st.checkbox(
            "Also compare their intersections",
            help="Such as each sex within each race.",
            **bound("intersect", roles.intersect, lambda on: visit.assign(intersect=on)),
        )
    for column in roles.protected:
        if edges := roles.edges(column) or default_edges(table, roles, column):
            _bands_control(visit, column, edges)


def codes_control(visit: Visit) -> None:
    st.multiselect(
        "Numbers that are only codes",
        [column for column, kind in visit.table.kinds.items() if kind is Kind.NUMBER],
        help="Such as a postcode or a department's number. They are treated as categories.",
        **bound(
            "categorical",
            list(visit.settings.roles.categorical),
            lambda chosen: visit.assign(categorical=tuple(chosen)),
        ),
    )


def _audited_control(visit: Visit, audited: AuditedColumn) -> None:
    def learn_from_it() -> None:
        ignore = tuple(column for column in visit.settings.roles.ignore if column != audited.column)
        visit.assign(audited=None, ignore=ignore)
        visit.standing_audited = None

    with st.container(horizontal=True, vertical_alignment="center"):
        prose.say(f"{quoted(audited.column)} is taken for someone else's scores or decisions.")
        st.button("Make it a feature", on_click=learn_from_it)


def _protect(visit: Visit, columns: list[str]) -> None:
    roles = visit.settings.roles
    unmerged = dict.fromkeys(m.column for m in roles.merges if m.column not in columns)
    visit.assign(
        protected=tuple(columns),
        bands=tuple(bands for bands in roles.bands if bands.column in columns),
        merges=tuple(merge for merge in roles.merges if merge.column in columns),
        ignore=tuple(column for column in roles.ignore if column not in columns),
    )
    visit.remarks = tuple(f"The merges in {quoted(column)} are undone." for column in unmerged)


def _bands_control(visit: Visit, column: str, edges: tuple[float, ...]) -> None:
    def store(text: str) -> None:
        roles, bands = visit.settings.roles, Bands.parse(column, text)
        names = banded(as_numbers(visit.table.frame[column]), bands.edges).categories
        gone = [m for m in roles.merges if m.column == column and not set(m.values) <= set(names)]
        visit.assign(
            bands=(*(each for each in roles.bands if each.column != column), bands),
            merges=tuple(merge for merge in roles.merges if merge not in gone),
        )
        visit.remarks = tuple(
            f"The merged group {quoted(merge.name)} is undone, since its bands have changed."
            for merge in gone
        )

    key = f"bands {column}"
    name, box = st.columns([1, 2], vertical_alignment="center")
    with name:
        prose.say(f"Cut {column} into bands at")
    typed = bound(key, ", ".join(map(number_text, edges)), store, in_view=True)
    box.text_input("Band edges", label_visibility="collapsed", **typed)
    show_refusal(key)
