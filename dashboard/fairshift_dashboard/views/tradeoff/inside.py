"""The Trade-off page's other two views: inside the model, and one person."""

from dataclasses import replace
from functools import partial

import streamlit as st

from fairshift.enums import Direction
from fairshift.frontend import Among, OnePerson, PersonChoice, SettingResult, directable
from fairshift.render.scene_json import scene_json
from fairshift_dashboard.visit import Visit
from fairshift_dashboard.widgets import prose
from fairshift_dashboard.widgets.binding import bound, show_refusal
from fairshift_dashboard.widgets.blocks import show_blocks
from fairshift_dashboard.widgets.computing import remembered
from fairshift_dashboard.widgets.scrubber import Position, scrubber

_WAYS = {
    None: "Keeps its trend",
    Direction.UP: "Only raises the score",
    Direction.DOWN: "Only lowers the score",
    Direction.FREE: "Free to turn round",
}


def inside_view(visit: Visit, setting: SettingResult, position: Position) -> None:
    key = "inside", setting.analysis.settings, visit.view.standard
    scene = remembered(visit, key, lambda: scene_json(setting.inside_scene(), prose.audience()))
    scrubber(scene, "inside", position)
    show_blocks("inside key", setting.inside_blocks())


def direction_controls(visit: Visit, setting: SettingResult | None) -> None:
    numbers, stated = directable(visit.table, visit.settings.roles), dict(visit.settings.directions)
    if not numbers:
        prose.say("The model reads no numbers, and only a number has a direction.")
        return
    column = st.selectbox("Column", numbers, key="directed column")

    def state(ways: dict[str, Direction | None]) -> None:
        visit.direct(stated | ways, setting.index if setting else None)

    st.radio(
        "As it rises, it",
        list(_WAYS),
        format_func=_WAYS.__getitem__,
        **bound(f"direction {column}", stated.get(column), lambda way: state({column: way})),
    )
    with st.container(horizontal=True):
        st.button("Free them all", on_click=state, args=[dict.fromkeys(numbers, Direction.FREE)])
        st.button("Keep every trend", on_click=state, args=[dict.fromkeys(stated)])


def person_view(visit: Visit, setting: SettingResult, position: Position) -> None:
    person, choose = setting.person(visit.person), partial(setattr, visit, "person")
    left, right = st.columns([3, 2], gap="large")
    with right, st.container(horizontal=True, vertical_alignment="bottom"):
        among = bound("among", visit.person.among, lambda among: choose(PersonChoice(among)))
        st.selectbox("Pick from", list(Among), format_func=str, width=260, **among)
        if person.row is None:
            prose.say("There is nobody of that kind at this setting.")
            return
        if visit.person.row != person.row:  # or a move of c would bring someone else
            choose(PersonChoice(visit.person.among, person.row))
        st.selectbox(
            "Row in the file",
            list(dict.fromkeys(map(str, [person.row, *person.offered]))),
            accept_new_options=True,
            width=140,
            **bound("person", str(person.row), lambda row: choose(person.chosen(row))),
        )
        _value_controls(visit, person)
    with right:
        for key in ("person", "new value"):
            show_refusal(key)
        show_blocks("person's points", person.blocks())
    with left:
        scrubber(scene_json(person.scene(), prose.audience()), "one person", position)


def _value_controls(visit: Visit, person: OnePerson) -> None:
    columns = person.columns
    column = visit.person.column if visit.person.column in columns else columns[0]

    def change(typed: str) -> None:
        visit.person = replace(person.with_value(column, typed), column=column)

    def look_at(chosen: str) -> None:
        visit.person = replace(visit.person, column=chosen)

    st.selectbox("Change", sorted(columns), width=260, **bound("changed column", column, look_at))
    value, options = person.value(column), person.options(column)
    binding = bound("new value", value, change)
    if options is None:
        st.text_input("To", width=140, **binding)
    else:
        st.selectbox("To", list(dict.fromkeys([*options, value])), width=140, **binding)
    if visit.person.changes:
        restored = replace(visit.person, changes={})
        st.button("Undo the changes", on_click=setattr, args=[visit, "person", restored])
