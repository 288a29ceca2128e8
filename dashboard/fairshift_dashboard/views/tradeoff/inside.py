"""The Trade-off page's other two views: inside the model, and one person."""

from dataclasses import replace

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

_DIRECTION_NAMES = {
    None: "Keeps its trend",
    Direction.UP: "Only raises the score",
    Direction.DOWN: "Only lowers the score",
    Direction.FREE: "Is unconstrained",
}


def inside_view(visit: Visit, setting: SettingResult, position: Position) -> None:
    """Draw each feature's contribution to the score, with the slider at `position`."""
    key = "inside", setting.analysis.settings, visit.view.standard
    scene = remembered(visit, key, lambda: scene_json(setting.inside_scene(), prose.audience()))
    scrubber(scene, "inside", position)
    show_blocks("inside key", setting.inside_blocks())


def direction_controls(visit: Visit, setting: SettingResult | None) -> None:
    """Draw the controls for each numeric feature's monotonic constraint."""
    columns = directable(visit.table, visit.settings.roles)
    stated = dict(visit.settings.directions)
    if not columns:
        prose.say("The model reads no numbers, and only a number has a direction.")
        return
    names = prose.column_names(columns)
    column = st.selectbox("Column", columns, format_func=names, key="directed column")

    def store(changes: dict[str, Direction | None]) -> None:
        visit.direct(stated | changes, setting.index if setting else None)

    st.radio(
        "As it rises, it",
        list(_DIRECTION_NAMES),
        format_func=_DIRECTION_NAMES.__getitem__,
        help="The monotonic constraint on this column's contribution to the score.",
        **bound(f"direction {column}", stated.get(column), lambda way: store({column: way})),
    )
    with st.container(horizontal=True):
        st.button("Free them all", on_click=store, args=[dict.fromkeys(columns, Direction.FREE)])
        st.button("Keep every trend", on_click=store, args=[dict.fromkeys(stated, None)])


def person_view(visit: Visit, setting: SettingResult, position: Position) -> None:
    """Draw how one person's score adds up, with controls to pick them and to change a value."""
    person = setting.person(visit.person)

    def pick_among(among: Among) -> None:
        visit.person = PersonChoice(among)

    def pick_row(typed: str) -> None:
        visit.person = person.chosen(typed)

    left, right = st.columns([3, 2], gap="large")
    with right, st.container(horizontal=True, vertical_alignment="bottom"):
        binding = bound("among", visit.person.among, pick_among)
        st.selectbox("Pick from", list(Among), format_func=str, width=260, **binding)
        if person.row is None:
            prose.say("There is nobody of that kind at this setting.")
            return
        if visit.person.row != person.row:  # stay with them, or a move of c could bring another
            visit.person = PersonChoice(visit.person.among, person.row)
        rows = dict.fromkeys([person.row, *person.offered])
        st.selectbox(
            "Row in the file",
            [str(row) for row in rows],
            accept_new_options=True,
            width=140,
            **bound("person", str(person.row), pick_row),
        )
        _value_controls(visit, person)
    with right:
        show_refusal("person")
        show_refusal("new value")
        show_blocks("contributions", person.blocks())
    with left:
        scrubber(scene_json(person.scene(), prose.audience()), "one person", position)


def _value_controls(visit: Visit, person: OnePerson) -> None:
    """Draw the controls that try another value in one of the person's columns."""
    columns = person.columns
    column = visit.person.column if visit.person.column in columns else columns[0]

    def store_value(typed: str) -> None:
        visit.person = replace(person.with_value(column, typed), column=column)

    def store_column(chosen: str) -> None:
        visit.person = replace(visit.person, column=chosen)

    names = prose.column_names(columns)
    binding = bound("changed column", column, store_column)
    st.selectbox("Change", sorted(columns, key=names), format_func=names, width=260, **binding)
    value = person.value(column)
    categories = person.options(column)
    binding = bound("new value", value, store_value)
    if categories is None:
        st.text_input("To", width=140, **binding)
    else:
        st.selectbox("To", list(dict.fromkeys([*categories, value])), width=140, **binding)
    if visit.person.changes:
        restored = replace(visit.person, changes={})
        st.button("Undo the changes", on_click=setattr, args=[visit, "person", restored])
