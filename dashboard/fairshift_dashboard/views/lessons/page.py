"""The list of lessons, and the page that shows any one. A lesson's state is its address."""

from functools import partial

import streamlit as st

from fairshift.notices import quoted
from fairshift.render.scene_json import scene_json
from fairshift_dashboard.keeping import current_visit
from fairshift_dashboard.lessons.catalogue import LESSONS
from fairshift_dashboard.lessons.lesson import Case, Control, Lesson, built, whole_number
from fairshift_dashboard.uploads import Upload
from fairshift_dashboard.visit import Visit
from fairshift_dashboard.widgets import prose
from fairshift_dashboard.widgets.binding import bound
from fairshift_dashboard.widgets.links import page_link, switch_to
from fairshift_dashboard.widgets.scrubber import Position, scrubber


def lessons_page() -> None:
    prose.headline(
        "Twelve things to show in three minutes each. None needs a file, or touches yours."
    )
    for number, lesson in enumerate(LESSONS, start=1):
        with st.container(horizontal=True, vertical_alignment="center"):
            page_link(lesson.route, f"**{number}. {lesson.title}**")
            prose.aside(lesson.question)


def lesson_page(lesson: Lesson) -> None:
    # Not a callback: a move of the slider can arrive with the click, and must not outlast it.
    state = st.session_state
    if state.get("reset"):
        st.query_params.clear()
        state["resets"] = state.get("resets", 0) + 1
    # Leaving for the full tool empties the address that the browser goes back to.
    if (left := state.pop(f"left {lesson.route}", None)) and not st.query_params:
        st.query_params.from_dict(left)
    values = {each.name: each.read(st.query_params.get(each.name)) for each in lesson.controls}
    number = LESSONS.index(lesson) + 1
    prose.facts((f"{number}. {lesson.title}", lesson.question))
    with st.spinner("Working"):
        scene = lesson.scene(**values)
    frame = whole_number(st.query_params.get("at"), len(scene.frames) - 1, lesson.start)
    scrubber(scene_json(scene), lesson.route, Position(frame, lambda at: _set("at", int(at))))
    with st.container(horizontal=True, vertical_alignment="bottom"):
        for control in lesson.controls:
            _control(lesson, control, values[control.name])
        st.button("Reset", key="reset")
        if lesson.case is not None:
            _into_the_tool(lesson, lesson.case, frame)
    prose.confirm(lesson.takeaway)
    prose.facts(*((f"Exercise {at}", each.question) for at, each in enumerate(lesson.exercises, 1)))
    with st.expander("The formula"):
        for formula in lesson.formulas:
            st.latex(formula)
        prose.say(lesson.symbols)
    if lesson.folded is not None:
        title, text, build = lesson.folded
        if (fold := st.expander(title, key="folded", on_change="rerun")).open:
            with fold:
                prose.say(text)
                scrubber(scene_json(built(build)), "folded scene")
    if number < len(LESSONS):
        page_link(LESSONS[number].route, f"Next: {LESSONS[number].title}")


def _set(name: str, value: object) -> None:
    st.query_params[name] = str(value)


def _control(lesson: Lesson, control: Control, value: int | str) -> None:
    # After a reset it is a new widget, or it would keep a number that was typed and never sent.
    key = f"{lesson.route} {control.name} {st.session_state.get('resets', 0)}"
    binding = bound(key, value, partial(_set, control.name), in_view=True)
    if control.options:
        st.radio(control.label, control.options, horizontal=True, **binding)
    else:
        st.number_input(control.label, 0, control.most, step=5, width=165, **binding)


def _into_the_tool(lesson: Lesson, case: Case, frame: int) -> None:
    visit, label = current_visit(), "Open this case in the full tool"
    if visit.fingerprint == Visit().fingerprint and not visit.awaiting:
        confirmed = st.button(label)
    else:
        with st.popover(label):
            own = visit.own
            prose.say(
                f"Your table {quoted(own.title)} is kept: choose it again on the Data page."
                if own
                else f"This replaces your settings for {visit.title}.",
                "Pins are kept.",
            )
            confirmed = st.button("Open it", type="primary")
    if confirmed:
        upload = Upload(
            f"synthetic-{lesson.route}.csv",
            case.table(frame).to_csv(index=False).encode(),
            is_own=False,
        )
        visit.look_at(
            Visit(
                upload,
                case.settings(frame),
                case.view_at(frame),
                upload=upload,
            )
        )
        st.session_state[f"left {lesson.route}"] = st.query_params.to_dict()
        switch_to(case.route)
