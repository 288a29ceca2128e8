"""Navigation: links between pages, which know each other only by route, and tabs within one."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from fairshift.frontend import Question, describe_roles
from fairshift.text import Name, Part, Text, joined
from fairshift_dashboard.visit import Visit
from fairshift_dashboard.widgets import prose
from fairshift_datasets.examples import OPENING

_PURPOSE = (
    "fairshift shows whether decisions about people are fair, and what fairer ones would cost."
)


def register_pages(pages: Iterable[tuple[str, Any]]) -> None:
    st.session_state["pages"] = dict(pages)


def page_link(route: str, label: str) -> None:
    """Draw a link to a page. A page that is run alone, with no navigation, gets none."""
    page = st.session_state.get("pages", {}).get(route)
    if page:
        st.page_link(page, label=label, icon=":material/arrow_forward:")


def switch_to(route: str) -> None:
    st.switch_page(st.session_state["pages"][route])


def table_line(visit: Visit, more: Part = "", also: Callable[[], None] | None = None) -> None:
    """Draw the line that names the table, with a link to change it.

    `more` is added to its text, and `also` draws further controls at its end.
    """
    table: Part = Name(visit.title)
    if visit.is_example:
        table = Text("Example: {title}", title=visit.title)
    details = joined([more, describe_roles(visit.settings.roles)], " · ")
    is_first_visit = visit.source is OPENING and not (visit.has_work or details)
    with st.container(horizontal=True, vertical_alignment="center", key="table-line"):
        prose.aside(_PURPOSE if is_first_visit else "", joined([table, details], " · "))
        page_link("data", "Use your own table" if visit.is_example else "Change the roles")
        unsaved_link(visit)
        if also:
            also()


def unsaved_link(visit: Visit) -> None:
    if visit.is_unsaved:
        page_link("review", "Not saved yet")


def lazy_tabs(key: str, parts: Mapping[str, Callable[[], None]]) -> None:
    """Draw tabs, running only the open one's function. An `InputError` stays within its tab."""
    name, tab = open_tab(key, list(parts))
    with tab, prose.refusals():
        parts[name]()


def open_tab(key: str, names: list[str]) -> tuple[str, DeltaGenerator]:
    """Draw empty tabs, and return the open one with its name.

    Streamlit forgets the open tab whenever the tabs are renamed or left out for a run, so its
    position is remembered here. The `key` must end in " part" for that to survive a refresh.
    """
    state = st.session_state
    positions = state.setdefault("open tabs", {})
    were_renamed = state.get(f"{key} names", names) != names
    if were_renamed or state.get(key) not in names:
        position = min(positions.get(key, 0), len(names) - 1)
        state[key] = names[position]
    state[f"{key} names"] = names
    positions[key] = names.index(state[key])
    tabs = st.tabs(names, key=key, on_change="rerun")
    return names[positions[key]], tabs[positions[key]]


def open_tabs() -> dict[str, int]:
    """Return the open tab's position in each set of tabs, counting a click since the last run."""
    state = st.session_state
    positions = dict(state.get("open tabs", {}))
    for key in positions:
        names = state.get(f"{key} names", ())
        if state.get(key) in names:
            positions[key] = names.index(state[key])
    return positions


def reopen_tabs(positions: Mapping[str, object]) -> None:
    """Open the tabs that the browser remembers from before a refresh."""
    state = st.session_state
    for key, position in positions.items():
        # These come from the browser, which must set no other key of the session.
        if key.endswith(" part") and isinstance(position, int) and position > 0:
            state.setdefault("open tabs", {})[key] = position
            state[f"{key} names"] = ()  # so `lazy_tabs` goes by the position


def asks_for_outcomes(visit: Visit, question: Question) -> bool:
    """Ask for a label, in place of the page, if the table has none. Return whether it asked."""
    if visit.settings.roles.label:
        return False
    table_line(visit)
    prose.headline("This page trains a model, and so needs a column of outcomes.")
    prose.say("Past decisions will do, but the model then learns to repeat them.")
    if visit.amount:
        page_link("audit", "Compare the groups' amounts instead")
    st.button("Choose that column", type="primary", on_click=visit.ask, args=[question])
    return True


def asks_for_groups(visit: Visit) -> bool:
    """Ask for a protected attribute, in place of the page, if need be. Return whether it asked."""
    if visit.settings.roles.protected:
        return False
    table_line(visit)
    prose.headline("This page compares groups, and so needs to know whom to compare.")
    page_link("data", "Choose a protected attribute")
    return True
