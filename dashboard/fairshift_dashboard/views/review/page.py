"""The Review page: compare the pins, record the decision, and take the model away."""

from dataclasses import replace
from datetime import date
from functools import partial
from typing import Any

import streamlit as st

from fairshift.frontend import (
    UNREAD_TREES,
    Pin,
    Repeat,
    Review,
    Standard,
    governing,
    model_bytes,
    reads_audited,
    refit_differs,
    review_details,
    review_report,
    review_summary,
)
from fairshift.notices import listed, quoted
from fairshift_dashboard.keeping import current_visit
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


def review_page() -> None:
    visit = current_visit()
    review = visit.review
    st.session_state.pop("choice just left", None)
    if not visit.awaiting and (governs := governing(visit.settings.roles)):
        prose.aside(f"{visit.title}, as it is set now: {governs}")
    if review.pins:
        with prose.refusals():
            _compare_and_decide(visit, review)
    else:
        prose.headline("Nothing is pinned yet. Pin the settings that the meeting should compare.")
        page_link("tradeoff", "Pin a setting on the Trade-off page")
        page_link("audit", "Pin a column of your own on the Audit page")
    with st.container(horizontal=True, vertical_alignment="center"):
        if review.pins:
            _standard(visit)
            download_button("The report", "report.html", partial(_report, visit), "description")
        save_control(visit)
        if names := [pin.record.name for pin in review.pins]:
            _renaming(visit, names)
            _removal(visit, names)
        if visit.is_unsaved:
            prose.aside("Not saved. Closing this tab would lose uploads and pins.")
    if visit.removed:
        with st.container(horizontal=True, vertical_alignment="center"):
            prose.say(f"Removed the pin {quoted(visit.removed[0])}.")
            st.button("Undo", on_click=attempt, args=["undo", visit.undo_removal])
        show_refusal("undo")
    if visit.awaiting:
        ask_for_data(visit)
    if review.pins:
        with prose.refusals():
            show_blocks("pins", review_details(review))
        _take_away(review.named(review.decision.chosen), review.standard)
    open_control(visit)


def _compare_and_decide(visit: Visit, review: Review) -> None:
    card, board, chart = review_summary(review)
    show_card(card)
    left, right = st.columns([3, 2], gap="large")
    with left:
        show_blocks("board", board)
    with right:
        show_blocks("compared", [chart])
    _warnings(visit)
    _decision(visit)


def _standard(visit: Visit) -> None:
    def store(standard: Standard) -> None:
        visit.review = replace(visit.review, standard=standard)

    has_outcomes = any(pin.record.process.counts.everyone.has_labels for pin in visit.review.pins)
    standard_control("review standard", lambda: visit.review.standard, store, has_outcomes)


def _report(visit: Visit) -> bytes:
    notes = reads_audited(visit.review.pins, visit.settings.roles.audited)
    for record in (pin.record for pin in visit.review.pins):
        differs = (
            "A refit with the present version gives other figures; these are the pinned ones. "
        )
        offered = "The Data page offers this file, under “About this example”."
        mark = record.files.table
        notes[record.name] = (
            f"{notes.get(record.name, '')} "
            + differs * visit.refits.get(record.name, False)
            + offered * is_example(mark.name, mark.sha256)
        )
    return review_report(visit.review, notes, [visit.files.scored.sha256]).html(prose.audience())


def _warnings(visit: Visit) -> None:
    review = visit.review
    for warning in reads_audited(review.pins, visit.settings.roles.audited).values():
        prose.warn(warning)
    for record in (pin.record for pin in review.pins):
        if record.name not in visit.refits and not visit.awaiting and visit.has_files(record.files):
            visit.refits[record.name] = refit_differs(workspace(visit), record)
        if visit.refits.get(record.name):
            prose.warn(
                f"Refitted now, {quoted(record.name)} gives other figures than when it was pinned "
                f"with fairshift {record.made_with}. The pinned figures and model are the ones "
                "shown."
            )


def _decision(visit: Visit) -> None:
    state = st.session_state

    def field(name: str) -> dict[str, Any]:
        def store(value: Any) -> None:
            # Words that arrive together with another choice were typed before it.
            chosen = state.get("choice just left", visit.review.decision.chosen)
            visit.review = visit.review.worded(chosen, **{name: value})

        return bound(f"decision {name}", getattr(visit.review.decision, name), store, in_view=True)

    def choose(name: str | None) -> None:
        state["choice just left"] = visit.review.decision.chosen
        visit.review = visit.review.choosing(name, date.today())

    first, second, third, who, when = st.columns([5, 6, 5, 4, 4])
    chosen = bound("decision chosen", visit.review.decision.chosen, choose, in_view=True)
    first.container(key="choice").selectbox(
        "Chosen setting", list(visit.review.choices), None, placeholder="None", **chosen
    )
    # typing.js finds the boxes by their containers' keys.
    who.container(key="words-decided_by").text_input("Decided by", **field("decided_by"))
    when.date_input("Decided on", None, format="YYYY-MM-DD", **field("decided_on"))
    second.container(key="words-reason").text_area("Reason", height=68, **field("reason"))
    third.container(key="words-intended_use").text_area(
        "Intended use", height=68, **field("intended_use")
    )


def _renaming(visit: Visit, names: list[str]) -> None:
    def rename(at: int, name: str) -> None:
        visit.rename_pin(visit.review.pins[at].record.name, name)

    with st.popover("Rename a pin"):
        for at, name in enumerate(names):
            binding = bound(f"name {at}", name, partial(rename, at))
            st.text_input(f"Pin {at + 1}", max_chars=LONGEST_NAME, **binding)
            show_refusal(f"name {at}")


def _removal(visit: Visit, names: list[str]) -> None:
    with st.popover("Remove a pin"):
        # Both widgets are new for each set of pins, so a second click finds nothing to remove.
        name = st.selectbox("Pin", names, None, placeholder="Choose one", key=f"remove {names}")
        st.button(
            "Remove it",
            f"remove {name}",
            disabled=name is None,
            on_click=visit.remove_pin,
            args=[name],
        )


def _take_away(pin: Pin | None, standard: Standard) -> None:
    st.subheader("Take the model away", anchor=False)
    if pin is None or pin.model is None:
        is_lost = pin is not None and pin.record.point is not None
        prose.say(UNREAD_TREES if is_lost else "Choose one of our models above to export it.")
        return
    model = pin.model
    download_button("The chosen model", "model.json", lambda: model_bytes(model))
    prose.say(f"It decides on new rows that have the columns {listed(model.features, 12)}:")
    st.code("fairshift predict model.json new_people.csv --reasons 3 --out decisions.csv", "bash")
    prose.say("To repeat the fit in Python:")
    st.code(Repeat.of_pin(pin.record, standard).python(), "python", wrap_lines=True)
