"""The Review page: compare the pins, record the decision, and export the model."""

from dataclasses import replace
from datetime import date
from functools import partial
from typing import Any

import streamlit as st

from fairshift.frontend import (
    UNREAD_TREES,
    Pin,
    PinRecord,
    Repeat,
    Review,
    Standard,
    amounts_card,
    amounts_details,
    amounts_grid,
    amounts_notes,
    amounts_report,
    amounts_summary,
    describe_roles,
    error_meanings,
    first_screen,
    model_bytes,
    reads_audited,
    refit_differs,
    review_details,
    review_report,
    review_summary,
)
from fairshift.text import Audience, Name, Text, listed, sentences
from fairshift_dashboard.keeping import current_visit
from fairshift_dashboard.views.review.recheck import recheck_section
from fairshift_dashboard.views.review.sql import sql_control
from fairshift_dashboard.visit import Visit
from fairshift_dashboard.widgets import prose
from fairshift_dashboard.widgets.binding import attempt, bound, show_refusal
from fairshift_dashboard.widgets.blocks import show_blocks, show_card
from fairshift_dashboard.widgets.computing import workspace
from fairshift_dashboard.widgets.downloads import download_button
from fairshift_dashboard.widgets.links import page_link
from fairshift_dashboard.widgets.pinning import LONGEST_NAME
from fairshift_dashboard.widgets.standard import standard_control
from fairshift_dashboard.widgets.study_controls import ask_for_data, open_control, save_control
from fairshift_datasets.examples import is_example

_REFIT_DIFFERS = "A refit with the present version gives other figures; these are the pinned ones."
_MOST_FEATURES_LISTED = 12  # the model's file has them all
_PREDICT_COMMAND = "fairshift predict model.json new_people.csv --reasons 3 --out decisions.csv"


def review_page() -> None:
    visit = current_visit()
    review = visit.review
    st.session_state.pop("choice just left", None)
    rules = describe_roles(visit.settings.roles)
    if rules and not visit.awaiting:
        template = "{table}, as it is set now: {rules}"
        prose.aside(Text(template, table=Name(visit.title), rules=rules))
    if review.pins:
        with prose.refusals():
            _compare_and_decide(visit, review)
    elif review.amount_pins:
        _compare_amounts(visit, review)
    else:
        prose.headline("Nothing is pinned yet.", "Pin the settings that you want to compare.")
        page_link("tradeoff", "Pin a setting on the Trade-off page")
        page_link("audit", "Pin a column of your own, or pay, on the Audit page")
    with st.container(horizontal=True, vertical_alignment="center"):
        if review.records:
            download_button("One-page summary", "summary.html", partial(_summary, visit), "article")
            download_button("Full report", "report.html", partial(_report, visit), "description")
        save_control(visit)
        if review.records:
            names = [record.name for record in review.records]
            _rename_control(visit, names)
            _remove_control(visit, names)
        if visit.is_unsaved:
            prose.aside("Not saved. Closing this tab would lose uploads and pins.")
    if visit.removed:
        removed_name, _ = visit.removed
        _undo_control(visit, removed_name)
    if visit.awaiting:
        ask_for_data(visit)
    if review.pins:
        with prose.refusals():
            show_blocks("pins", review_details(review))
        _export_controls(review.named(review.decision.chosen), review.standard)
    show_blocks("amount pins", amounts_details(review))
    if review.records:
        recheck_section(review)
    open_control(visit)


def _compare_and_decide(visit: Visit, review: Review) -> None:
    screen = first_screen(review)
    left, right = st.columns([3, 2], gap="medium")
    with left:
        with st.container(key="review-card"):
            show_card(screen.card)
        with st.container(horizontal=True):
            _standard_control(visit)
            _costs_control(visit)
        show_blocks("board", screen.grid)
    with right:
        _decision_form(visit)
        show_blocks("compared", screen.chart)
    _show_warnings(visit)


def _compare_amounts(visit: Visit, review: Review) -> None:
    left, right = st.columns([3, 2], gap="medium")
    with left:
        show_card(amounts_card(review))
        show_blocks("board", [amounts_grid(review)])
    with right:
        _decision_form(visit)
        show_blocks("compared", amounts_notes(review))


def _standard_control(visit: Visit) -> None:
    def store(standard: Standard) -> None:
        visit.review = replace(visit.review, standard=standard)

    has_outcomes = any(pin.record.process.counts.everyone.has_labels for pin in visit.review.pins)
    standard_control("review standard", lambda: visit.review.standard, store, has_outcomes)


def _costs_control(visit: Visit) -> None:
    """Draw the popover for the two costs, which price every pin."""

    def store(error: str, cost: float | None) -> None:
        visit.review = visit.review.with_cost(error, cost)

    review = visit.review
    records = [pin.record for pin in review.pins if pin.record.process.counts.everyone.has_labels]
    if not records:
        st.button("Costs of errors", disabled=True, help="Costs need true outcomes.")
        return
    errors = {"false_positive": "false positive", "false_negative": "false negative"}
    meanings = error_meanings(records[0].outcome)
    with st.popover("Costs of errors", key="review costs"):
        for (error, name), meaning in zip(errors.items(), meanings, strict=True):
            cost = getattr(review.costs, error, None)
            binding = bound(f"review {error}", cost, partial(store, error))
            st.number_input(
                f"Cost of a {name}", min_value=0.0, value=None, step=1.0, format="%.15g", **binding
            )
            prose.aside(meaning)
            show_refusal(f"review {error}")
        prose.aside("They price every option, and change no decision. Empty one to remove both.")


def _summary(visit: Visit) -> bytes:
    summary = amounts_summary if visit.review.amount_pins else review_summary
    return summary(visit.review).html(Audience(visit.settings.roles.display_names))


def _report(visit: Visit) -> bytes:
    """Return the review's report, with a note on whatever bears on repeating each pin."""
    review = visit.review
    roles = visit.settings.roles
    if review.amount_pins:
        return amounts_report(review).html(Audience(roles.display_names))
    audited_warnings = reads_audited(review.pins, roles.audited)
    notes = {}
    for pin in review.pins:
        name = pin.record.name
        note = [audited_warnings.get(name, Text())]
        if visit.refits.get(name):
            note.append(Text(_REFIT_DIFFERS))
        mark = pin.record.files.table
        if is_example(mark.name, mark.sha256):
            template = "The Data page offers this file, under {tab}."
            note.append(Text(template, tab=Name("About this example")))
        notes[name] = sentences(*note)
    report = review_report(review, notes, [visit.files.scored.sha256])
    return report.html(Audience(roles.display_names))  # its reader has no controls


def _show_warnings(visit: Visit) -> None:
    """Warn of each pin whose model reads the audited column, or whose refit differs."""
    pins = visit.review.pins
    for warning in reads_audited(pins, visit.settings.roles.audited).values():
        prose.warn(warning)
    for pin in pins:
        if _refit_differs(visit, pin.record):
            message = Text(
                "Refitted now, the pin {pin} gives other figures than it did with fairshift "
                "{version}. The pinned figures and model are the ones shown.",
                pin=Name(pin.record.name),
                version=pin.record.made_with,
            )
            prose.warn(message)


def _refit_differs(visit: Visit, record: PinRecord) -> bool:
    """Return whether a pin's figures change on a refit, which is run once if its files are here."""
    if record.name not in visit.refits and not visit.awaiting and visit.has_files(record.files):
        visit.refits[record.name] = refit_differs(workspace(visit), record)
    return visit.refits.get(record.name, False)


def _decision_form(visit: Visit) -> None:
    """Draw the boxes that record which pin is chosen, why, by whom and when."""
    state = st.session_state

    def field(name: str) -> dict[str, Any]:
        """Return the binding of one field of the decision."""

        def store(value: Any) -> None:
            # Words that arrive together with another choice were typed before it.
            chosen = state.get("choice just left", visit.review.decision.chosen)
            visit.review = visit.review.worded(chosen, **{name: value})

        return bound(f"decision {name}", getattr(visit.review.decision, name), store, in_view=True)

    def choose(name: str | None) -> None:
        state["choice just left"] = visit.review.decision.chosen
        visit.review = visit.review.choosing(name, date.today())

    choice, who, when = st.columns([4, 3, 4])
    reason, use = st.columns([3, 2])
    chosen = bound("decision chosen", visit.review.decision.chosen, choose, in_view=True)
    choice.container(key="choice").selectbox(
        "Chosen setting", visit.review.choice_names, index=None, placeholder="None", **chosen
    )
    # typing.js finds the boxes by their containers' keys.
    who.container(key="words-decided_by").text_input("Decided by", **field("decided_by"))
    when.date_input("Decided on", value=None, format="YYYY-MM-DD", **field("decided_on"))
    reason.container(key="words-reason").text_area("Reason", height=68, **field("reason"))
    use.container(key="words-intended_use").text_area(
        "Intended use", height=68, **field("intended_use")
    )


def _rename_control(visit: Visit, names: list[str]) -> None:
    def rename(index: int, name: str) -> None:
        visit.rename_pin(visit.review.records[index].name, name)

    with st.popover("Rename a pin"):
        for index, name in enumerate(names):
            binding = bound(f"name {index}", name, partial(rename, index))
            st.text_input(f"Pin {index + 1}", max_chars=LONGEST_NAME, **binding)
            show_refusal(f"name {index}")


def _remove_control(visit: Visit, names: list[str]) -> None:
    with st.popover("Remove a pin"):
        # Both widgets are new for each set of pins, so a second click finds nothing to remove.
        name = st.selectbox(
            "Pin", names, index=None, placeholder="Choose one", key=f"remove {names}"
        )
        st.button(
            "Remove it",
            key=f"remove {name}",
            disabled=name is None,
            on_click=visit.remove_pin,
            args=[name],
        )


def _undo_control(visit: Visit, removed_name: str) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        prose.say(Text("Removed the pin {pin}.", pin=Name(removed_name)))
        st.button("Undo", on_click=attempt, args=["undo", visit.undo_removal])
    show_refusal("undo")


def _export_controls(pin: Pin | None, standard: Standard) -> None:
    """Draw the download of the chosen pin's model, and how to use it or fit it again."""
    st.subheader("Export the model", anchor=False)
    if pin is None or pin.model is None:
        is_ours = pin is not None and pin.record.point is not None  # but could not be saved
        prose.say(UNREAD_TREES if is_ours else "Choose one of our models above to export it.")
        return
    model = pin.model
    with st.container(horizontal=True, vertical_alignment="center"):
        download_button("The chosen model", "model.json", lambda: model_bytes(model))
        sql_control(model)
    features = listed(Name, model.features, _MOST_FEATURES_LISTED)  # a file needs its own names
    prose.say(Text("It decides on new rows that have the columns {columns}:", columns=features))
    st.code(_PREDICT_COMMAND, "bash")
    prose.say("To repeat the fit in Python:")
    st.code(Repeat.of_pin(pin.record, standard).python(), "python", wrap_lines=True)
