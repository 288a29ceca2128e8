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
from fairshift.notices import InputError, quoted
from fairshift_dashboard.visit import Visit
from fairshift_dashboard.widgets import prose
from fairshift_dashboard.widgets.binding import bound, show_refusal
from fairshift_dashboard.widgets.comparing import age_control
from fairshift_dashboard.widgets.computing import remembered
from fairshift_dashboard.widgets.model_inputs import study_input_controls
from fairshift_dashboard.widgets.today import today_controls

MOST_LETTERS = 40


def label_controls(visit: Visit) -> None:
    table, roles = visit.table, visit.settings.roles
    first, second, third = st.columns(3)
    first.selectbox(
        "True outcomes",
        table.columns,
        None,
        placeholder="No outcomes",
        help="The label: the column with what happened to each person, or a past decision.",
        **bound("label", roles.label, lambda c: visit.take_roles(with_label(table, roles, c))),
    )
    if roles.label is None:
        return
    outcome = remembered(visit, "label sides", lambda: label_sides(table, roles))
    with second:
        _positive_control(visit, roles.label, outcome)
    sides = (
        {}
        if outcome is None
        else {
            outcome.positive[0]: " or ".join(outcome.positive),
            outcome.negative[0]: " or ".join(outcome.negative),
        }
    )
    is_known = outcome and not outcome.is_assumed
    wanted = list(sides)[not outcome.favourable_is_positive] if outcome and is_known else None
    third.selectbox(
        "Favourable decision",
        sides,
        None,
        placeholder="Choose",
        format_func=lambda value: sides.get(value, value),
        help="The decision that a person wants. For a loan it is the positive value; for a risk "
        "of re-arrest it is the other one.",
        **bound(f"favourable {sides}", wanted, lambda v: visit.assign(favourable=v)),
    )
    show_refusal("cut")


def _positive_control(visit: Visit, label: str, outcome: Outcome | None) -> None:
    table, roles = visit.table, visit.settings.roles
    meaning = "What the model detects. Precision and recall refer to it; other values are negative."
    is_cut = LabelCut.stated(table.frame[label], roles.positive) is not None

    def cut_at(text: str) -> None:
        if (cut := LabelCut.parse(text) or LabelCut.parse(f">={text}")) is None:
            raise InputError(f"Write the cut like >=70 or <3, and not as {quoted(text)}.")
        known = outcome if outcome and not outcome.is_assumed else None
        side = cut.names[known.favourable_is_positive] if known else None
        visit.assign(positive=(str(cut),), favourable=side)

    if is_cut or (needs_cut(table, label) and outcome is None):
        shown = roles.positive[0] if is_cut else ""
        st.text_input("Positive when", help=meaning, **bound("cut", shown, cut_at, in_view=True))
        return

    def choose(chosen: list[str]) -> None:
        # What people want does not change with what is detected.
        kept = outcome.favourable[0] if outcome and not outcome.is_assumed else roles.favourable
        visit.assign(positive=tuple(chosen), favourable=kept)

    values: list[str] = []
    with suppress(InputError):  # the page's analysis shows the message
        values = remembered(visit, "label values", lambda: label_values(table.frame[label]))
    positive = [value for value in values if value in roles.positive]
    st.multiselect(
        "Positive value", values, wrap=True, help=meaning, **bound("positive", positive, choose)
    )


def protection_controls(visit: Visit) -> None:
    table, roles = visit.table, visit.settings.roles
    others = [column for column in table.columns if column != roles.label]
    st.multiselect(
        "Protected attributes",
        [*others, *(each.name for each in roles.one_hot)],
        wrap=True,
        help="Columns whose groups are compared. No model reads them.",
        **bound(
            "protected",
            list(roles.protected),
            lambda chosen: visit.take_roles(roles.protecting(chosen)),
        ),
    )
    study_input_controls(visit, model_inputs(visit))
    today_controls(visit)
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
        derived = remembered(visit, "derived", lambda: with_derived(table, roles))
        counts = (
            read_amounts(table.frame[roles.count], "count").astype(int) if roles.count else None
        )
        for column in roles.protected:
            if edges := roles.edges(column) or default_edges(derived, roles, column, counts):
                _bands_control(visit, derived, column, edges)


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


def naming_controls(visit: Visit, outcome: Outcome) -> None:
    def store(side: tuple[str, ...], words: str) -> None:
        visit.restate_roles(visit.settings.roles.calling(outcome.column, side, words))

    plain = replace(outcome, calls=())
    prose.say("Every sentence and report uses these words, such as “passed the bar” or “a loan”.")
    sides = (
        ("Call the favourable outcome", outcome.favourable, plain.favourable_name),
        ("Call the other outcome", outcome.unfavourable, plain.unfavourable_name),
    )
    for place, (label, side, name) in zip(st.columns(2), sides, strict=True):
        typed = bound(label, outcome.words_for(side), partial(store, side))
        place.text_input(label, placeholder=name, max_chars=MOST_LETTERS, **typed)


def _audited_control(visit: Visit, audited: AuditedColumn) -> None:
    def learn_from_it() -> None:
        ignore = tuple(column for column in visit.settings.roles.ignore if column != audited.column)
        visit.assign(audited=None, ignore=ignore)
        visit.standing_audited = None

    with st.container(horizontal=True, vertical_alignment="center"):
        prose.say(f"{quoted(audited.column)} is taken for someone else's scores or decisions.")
        st.button("Let models learn from it", on_click=learn_from_it)


def _bands_control(visit: Visit, table: Table, column: str, edges: tuple[float, ...]) -> None:
    def store(text: str) -> None:
        roles, bands = visit.settings.roles, Bands.parse(column, text)
        names = banded(as_numbers(table.frame[column]), bands.edges).categories
        gone = [m for m in roles.merges if m.column == column and not set(m.values) <= set(names)]
        dropped = [
            each for each in roles.references if each.column == column and each.group not in names
        ]
        visit.assign(
            bands=(*(each for each in roles.bands if each.column != column), bands),
            merges=tuple(merge for merge in roles.merges if merge not in gone),
            references=tuple(each for each in roles.references if each not in dropped),
            not_stated=tuple(  # a number such as 99 outlives the bands, and a band's name does not
                each
                for each in roles.not_stated
                if each.column != column or all(re.fullmatch(PLAIN_NUMBER, v) for v in each.values)
            ),
        )
        visit.remarks = tuple(
            f"The merged group {quoted(merge.name)} is undone, since its bands have changed."
            for merge in gone
        ) + tuple(
            f"{quoted(each.group)} is no longer a band, or the reference." for each in dropped
        )

    key = f"bands {column}"
    name, box = st.columns([1, 2], vertical_alignment="center")
    with name:
        prose.say(f"Cut {column} into bands at")
    typed = bound(key, ", ".join(map(number_text, edges)), store, in_view=True)
    box.text_input("Band edges", label_visibility="collapsed", **typed)
    show_refusal(key)


def model_inputs(visit: Visit) -> ModelInputs:
    return remembered(visit, "inputs", lambda: ModelInputs.of(visit.table, visit.settings.roles))
