"""The list of lessons, and the page that shows any one. A lesson's state is its address."""

from functools import partial

import streamlit as st

from fairshift.render.scene_json import scene_json
from fairshift.text import Name, Text
from fairshift_dashboard.keeping import current_visit
from fairshift_dashboard.lessons.catalogue import LESSONS
from fairshift_dashboard.lessons.lesson import (
    Case,
    Control,
    Extra,
    Lesson,
    cached_scene,
    whole_number,
)
from fairshift_dashboard.uploads import Upload
from fairshift_dashboard.views.lessons.gallery import show_gallery
from fairshift_dashboard.visit import Visit
from fairshift_dashboard.widgets import prose
from fairshift_dashboard.widgets.binding import bound
from fairshift_dashboard.widgets.links import page_link, switch_to
from fairshift_dashboard.widgets.scrubber import Position, scrubber


def lessons_page() -> None:
    prose.headline(
        "Twelve things to show in three minutes each.", "None needs a file, or touches yours."
    )
    show_gallery()


def lesson_page(lesson: Lesson) -> None:
    _reset_if_asked()
    _restore_address(lesson)
    address = st.query_params
    values = {control.name: control.read(address.get(control.name)) for control in lesson.controls}
    number = LESSONS.index(lesson) + 1
    prose.facts((Text("{number}. {title}", number=number, title=lesson.title), lesson.question))

    with st.spinner("Working"):
        scene = lesson.scene(**values)
    position = whole_number(address.get("at"), len(scene.frames) - 1, lesson.start)
    slider = Position(position, on_release=lambda value: _set_in_address("at", int(value)))
    scrubber(scene_json(scene), lesson.route, slider)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        for control in lesson.controls:
            _show_control(lesson, control, values[control.name])
        st.button("Reset", key="reset")
        if lesson.case is not None and _asks_to_open_case():
            _open_case(lesson, lesson.case, position)

    prose.confirm(lesson.takeaway)
    exercises = [
        (Text("Exercise {n}", n=n), exercise.question)
        for n, exercise in enumerate(lesson.exercises, start=1)
    ]
    prose.facts(*exercises)
    with st.expander("The formula"):
        for formula in lesson.formulas:
            st.latex(formula)
        prose.say(lesson.symbols)
    if lesson.folded is not None:
        _show_extra(lesson.folded)
    if number < len(LESSONS):
        next_lesson = LESSONS[number]
        page_link(next_lesson.route, f"Next: {next_lesson.title}")


def _reset_if_asked() -> None:
    """Empty the address, if Reset was clicked.

    It is no callback, since a move of the slider can arrive with the click and must not outlast it.
    """
    state = st.session_state
    if state.get("reset"):
        st.query_params.clear()
        state["resets"] = state.get("resets", 0) + 1


def _restore_address(lesson: Lesson) -> None:
    """Put back the address from before `_open_case`, since switching pages empties it."""
    saved_address = st.session_state.pop(f"left {lesson.route}", None)
    if saved_address and not st.query_params:
        st.query_params.from_dict(saved_address)


def _set_in_address(name: str, value: object) -> None:
    st.query_params[name] = str(value)


def _show_control(lesson: Lesson, control: Control, value: int | str) -> None:
    # After a reset it is a new widget, or it would keep a number that was typed and never sent.
    resets = st.session_state.get("resets", 0)
    key = f"{lesson.route} {control.name} {resets}"
    binding = bound(key, value, partial(_set_in_address, control.name), in_view=True)
    if control.options:
        st.radio(control.label, control.options, horizontal=True, **binding)
    else:
        st.number_input(control.label, 0, control.most, step=5, width=165, **binding)


def _show_extra(extra: Extra) -> None:
    """Show a fold, whose scene is built only once it is opened."""
    fold = st.expander(extra.title, key="folded", on_change="rerun")
    if fold.open:
        with fold:
            prose.say(extra.text)
            scrubber(scene_json(cached_scene(extra.build)), "folded scene")


def _asks_to_open_case() -> bool:
    """Show the button, and return whether it was clicked. A visitor with a study must confirm."""
    label = "Open this case in the full tool"
    visit = current_visit()
    has_nothing_to_lose = visit.fingerprint == Visit().fingerprint and not visit.awaiting
    if has_nothing_to_lose:
        return st.button(label)
    own_table = visit.own
    if own_table:
        template = "Your table {table} is kept: choose it again on the Data page."
        consequence = Text(template, table=Name(own_table.title))
    else:
        consequence = Text("This replaces your settings for {table}.", table=Name(visit.title))
    with st.popover(label):
        prose.say(consequence, "Pins are kept.")
        return st.button("Open it", type="primary")


def _open_case(lesson: Lesson, case: Case, position: int) -> None:
    """Go to the full tool, with the lesson's table and model at this value of its slider."""
    content = case.table(position).to_csv(index=False).encode()
    upload = Upload(f"synthetic-{lesson.route}.csv", content, is_own=False)
    case_visit = Visit(upload, case.settings(position), case.view_at(position), upload=upload)
    current_visit().look_at(case_visit)
    st.session_state[f"left {lesson.route}"] = st.query_params.to_dict()
    switch_to(case.route)
