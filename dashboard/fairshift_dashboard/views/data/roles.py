"""The controls that give columns their roles."""

import re
from contextlib import suppress
from dataclasses import replace
from functools import partial

import streamlit as st

from fairshift.frontend import (
    PLAIN_NUMBER,
    AuditedColumn,
    Bands,
    Kind,
    LabelCut,
    ModelInputs,
    Outcome,
    Table,
    as_numbers,
    banded,
    birth_columns,
    default_edges,
    label_sides,
    label_values,
    needs_cut,
    number_text,
    read_amounts,
    with_derived,
    with_label,
)
from fairshift.notices import InputError
from fairshift.text import Cell, Column, Group, Name, Text
from fairshift_dashboard.visit import Visit
from fairshift_dashboard.widgets import prose
from fairshift_dashboard.widgets.binding import bound, show_refusal
from fairshift_dashboard.widgets.comparing import age_control
from fairshift_dashboard.widgets.computing import remembered, remembered_by_files
from fairshift_dashboard.widgets.model_inputs import study_input_controls
from fairshift_dashboard.widgets.today import current_process_controls

MOST_LETTERS = 40  # in a display name, which has to fit in sentences and on charts
_POSITIVE_MEANING = (
    "The positive class, which the model detects. Precision and recall refer to it. Other values "
    "are negative."
)


def label_controls(visit: Visit) -> None:
    """Draw the controls for the label's column, its positive class and its favourable side."""
    table = visit.table
    roles = visit.settings.roles

    def store_label(column: str | None) -> None:
        visit.take_roles(with_label(table, roles, column))

    first, second, third = st.columns(3)
    first.selectbox(
        "True outcomes",
        table.columns,
        index=None,
        placeholder="No outcomes",
        help="The label: the column with what happened to each person, or a past decision.",
        **bound("label", roles.label, store_label),
    )
    if roles.label is None:
        return
    outcome = remembered(visit, "label sides", lambda: label_sides(table, roles))
    is_cut = LabelCut.stated(table.frame[roles.label], roles.positive) is not None
    with second:
        if is_cut:
            _positive_cut_control(visit, roles.positive[0], outcome)
        elif needs_cut(table, roles.label) and outcome is None:
            _positive_cut_control(visit, "", outcome)
        else:
            _positive_values_control(visit, roles.label, outcome)
    with third:
        _favourable_control(visit, outcome)
    show_refusal("cut")


def _positive_cut_control(visit: Visit, current: str, outcome: Outcome | None) -> None:
    """Draw the box for the threshold that turns a numeric label into two classes."""

    def store(typed: str) -> None:
        cut = LabelCut.parse(typed) or LabelCut.parse(f">={typed}")
        if cut is None:
            template = "Write the threshold like >=70 or <3, and not as {typed}."
            raise InputError(Text(template, typed=Cell(typed)))
        favourable = None
        if outcome and not outcome.is_assumed:
            favourable = cut.names[outcome.favourable_is_positive]
        visit.assign(positive=(str(cut),), favourable=favourable)

    binding = bound("cut", current, store, in_view=True)
    st.text_input("Positive when", help=_POSITIVE_MEANING, **binding)


def _positive_values_control(visit: Visit, label: str, outcome: Outcome | None) -> None:
    table = visit.table
    roles = visit.settings.roles

    def store(chosen: list[str]) -> None:
        favourable = roles.favourable
        if outcome and not outcome.is_assumed:  # it does not change with what is detected
            favourable = outcome.favourable[0]
        visit.assign(positive=tuple(chosen), favourable=favourable)

    values: list[str] = []
    with suppress(InputError):  # the page's analysis shows the message
        values = remembered(visit, "label values", lambda: label_values(table.frame[label]))
    positive = [value for value in values if value in roles.positive]
    binding = bound("positive", positive, store)
    st.multiselect("Positive value", values, wrap=True, help=_POSITIVE_MEANING, **binding)


def _favourable_control(visit: Visit, outcome: Outcome | None) -> None:
    """Draw the box for the favourable side. It stays empty while that is only assumed."""
    sides = {}  # each side's first value stands for it, and all its values name it
    favourable = None
    if outcome:
        sides = {side[0]: " or ".join(side) for side in (outcome.positive, outcome.negative)}
        if not outcome.is_assumed:
            favourable = outcome.favourable[0]
    st.selectbox(
        "Favourable decision",
        sides,
        index=None,
        placeholder="Choose",
        format_func=lambda value: sides.get(value, value),
        help="The decision that a person wants. For a loan it is the positive value; for a risk "
        "of re-arrest it is the other one.",
        **bound(f"favourable {sides}", favourable, lambda value: visit.assign(favourable=value)),
    )


def protection_controls(visit: Visit) -> None:
    """Draw the controls for the protected attributes, the features and the current process."""
    table = visit.table
    roles = visit.settings.roles

    def store_protected(chosen: list[str]) -> None:
        visit.take_roles(roles.protecting(chosen))

    columns = [column for column in table.columns if column != roles.label]
    st.multiselect(
        "Protected attributes",
        [*columns, *(attribute.name for attribute in roles.one_hot)],
        wrap=True,
        help="Columns whose groups are compared. No model reads them.",
        **bound("protected", list(roles.protected), store_protected),
    )
    study_input_controls(visit, model_inputs(visit))
    current_process_controls(visit)
    if roles.audited and not roles.today:
        _audited_control(visit, roles.audited)
    if len(roles.protected) > 1:
        st.checkbox(
            "Also compare their intersections",
            help="Such as each sex within each race.",
            **bound("intersect", roles.intersect, lambda on: visit.assign(intersect=on)),
        )
    if birth_columns(table, roles):
        age_control(visit)
    with suppress(InputError):  # the page's analysis shows the message
        _bands_controls(visit)


def codes_control(visit: Visit) -> None:
    def store(chosen: list[str]) -> None:
        visit.assign(categorical=tuple(chosen))

    st.multiselect(
        "Numbers that are categories",
        [column for column, kind in visit.table.kinds.items() if kind is Kind.NUMBER],
        help="Codes, such as a postcode or a department's number.",
        **bound("categorical", list(visit.settings.roles.categorical), store),
    )


def naming_controls(visit: Visit, outcome: Outcome) -> None:
    """Draw a box for the display name of each side of the outcome."""

    def store(side: tuple[str, ...], words: str) -> None:
        visit.restate_roles(visit.settings.roles.calling(outcome.column, side, words))

    template = "Every sentence and report uses these names, such as {first} or {second}."
    prose.say(Text(template, first=Name("passed the bar"), second=Name("a loan")))
    unnamed = replace(outcome, calls=())
    boxes = (
        ("Call the favourable outcome", outcome.favourable, unnamed.favourable_name),
        ("Call the other outcome", outcome.unfavourable, unnamed.unfavourable_name),
    )
    for place, (label, side, default) in zip(st.columns(2), boxes, strict=True):
        binding = bound(label, outcome.words_for(side), partial(store, side))
        place.text_input(label, placeholder=default, max_chars=MOST_LETTERS, **binding)


def _audited_control(visit: Visit, audited: AuditedColumn) -> None:
    """Say that a column is audited, and offer to make it a feature instead."""

    def make_feature() -> None:
        ignore = tuple(column for column in visit.settings.roles.ignore if column != audited.column)
        visit.assign(audited=None, ignore=ignore)
        visit.standing_audited = None

    template = "{column} is audited as scores or decisions, so no model is trained on it."
    with st.container(horizontal=True, vertical_alignment="center"):
        prose.say(Text(template, column=Column(audited.column)))
        st.button("Use it as a feature", on_click=make_feature)


def _bands_controls(visit: Visit) -> None:
    """Draw a box for the edges of each protected attribute that is cut into bands."""
    table = visit.table
    roles = visit.settings.roles
    derived = remembered(visit, "derived", lambda: with_derived(table, roles))
    people_per_row = None
    if roles.count:
        people_per_row = read_amounts(table.frame[roles.count], "count").astype(int)
    for column in roles.protected:
        edges = roles.edges(column) or default_edges(derived, roles, column, people_per_row)
        if not edges:
            continue
        key = f"bands {column}"
        name, box = st.columns([1, 2], vertical_alignment="center")
        with name:
            prose.say(Text("Cut {column} into bands at", column=Column(column)))
        store = partial(_store_bands, visit, derived, column)
        binding = bound(key, ", ".join(map(number_text, edges)), store, in_view=True)
        box.text_input("Band edges", label_visibility="collapsed", **binding)
        show_refusal(key)


def _store_bands(visit: Visit, table: Table, column: str, typed: str) -> None:
    """Set a column's band edges, and drop every setting that names a band which is gone."""
    roles = visit.settings.roles
    bands = Bands.parse(column, typed)
    band_names = set(banded(as_numbers(table.frame[column]), bands.edges).categories)
    remarks = []
    merges = []
    for merge in roles.merges:
        if merge.column != column or band_names.issuperset(merge.values):
            merges.append(merge)
        else:
            template = "The merged group {name} is undone, since its bands have changed."
            remarks.append(Text(template, name=Name(merge.name)))
    references = []
    for reference in roles.references:
        if reference.column != column or reference.group in band_names:
            references.append(reference)
        else:
            template = "The reference group is reset, since there is no longer a band {band}."
            remarks.append(Text(template, band=Group(column, reference.group, is_bare=True)))
    not_stated = []
    for rule in roles.not_stated:
        # A number such as 99 outlives the bands, and a band's name does not.
        are_numbers = all(re.fullmatch(PLAIN_NUMBER, value) for value in rule.values)
        if rule.column != column or are_numbers:
            not_stated.append(rule)
    other_bands = (each for each in roles.bands if each.column != column)
    visit.assign(
        bands=(*other_bands, bands),
        merges=tuple(merges),
        references=tuple(references),
        not_stated=tuple(not_stated),
    )
    visit.remarks = tuple(remarks)


def model_inputs(visit: Visit) -> ModelInputs:
    roles = visit.settings.roles
    return remembered_by_files(visit, ("inputs", roles), lambda: ModelInputs.of(visit.table, roles))
