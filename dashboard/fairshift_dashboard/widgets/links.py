"""Ways about the dashboard. Pages know each other only by route."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

import streamlit as st

from fairshift.frontend import Question, governing
from fairshift_dashboard.visit import Visit
from fairshift_dashboard.widgets import prose
from fairshift_datasets.examples import ADULT

_PURPOSE = (
    "fairshift shows whether decisions about people are fair, and what fairer ones would cost."
)


def register_pages(pages: Iterable[tuple[str, Any]]) -> None:
    st.session_state["pages"] = dict(pages)


def page_link(route: str, label: str) -> None:
    """A page that is run alone, with no navigation, has nothing to link to."""
    if page := st.session_state.get("pages", {}).get(route):
        st.page_link(page, label=label, icon=":material/arrow_forward:")


def switch_to(route: str) -> None:
    st.switch_page(st.session_state["pages"][route])


def table_line(visit: Visit, more: str = "", also: Callable[[], None] | None = None) -> None:
    """Say whose figures these are, and where to change that."""
    with st.container(horizontal=True, vertical_alignment="center", key="table-line"):
        name = f"Example: {visit.title}" if visit.is_example else visit.title
        said = [name, more, governing(visit.settings.roles)]
        is_first_visit = visit.source is ADULT and not (visit.has_work or any(said[1:]))
        prose.aside(_PURPOSE * is_first_visit, " · ".join(filter(None, said)))
        page_link("data", "Use your own table" if visit.is_example else "Change the roles")
        unsaved_link(visit)
        if also:
            also()


def unsaved_link(visit: Visit) -> None:
    if visit.is_unsaved:
        page_link("review", "Not saved yet")


def lazy_tabs(key: str, parts: Mapping[str, Callable[[], None]]) -> None:
    """Tabs of which only the open one runs. A refusal stays within its tab.

    Streamlit forgets the open tab whenever the tabs are renamed or left out for a run.
    """
    names, state = list(parts), st.session_state
    is_open = state.setdefault("open tabs", {})
    if state.get(key) not in names or state.get(f"{key} names", names) != names:
        state[key] = names[min(is_open.get(key, 0), len(names) - 1)]
    state[f"{key} names"], is_open[key] = names, names.index(state[key])
    for tab, part in zip(st.tabs(names, key=key, on_change="rerun"), parts.values(), strict=True):
        if tab.open:
            with tab, prose.refusals():
                part()


def open_tabs() -> dict[str, int]:
    """With any that was clicked since the last run."""
    state = st.session_state
    return {
        key: names.index(state[key])
        if state.get(key) in (names := state.get(f"{key} names", ()))
        else at
        for key, at in state.get("open tabs", {}).items()
    }


def reopen_tabs(told: Mapping[str, object]) -> None:
    """As the browser remembers them, after a refresh."""
    state = st.session_state
    for key, at in told.items():
        if key.endswith(" part") and isinstance(at, int) and at > 0:
            state.setdefault("open tabs", {})[key], state[f"{key} names"] = at, ()


def asks_for_outcomes(visit: Visit, question: Question) -> bool:
    """In place of a page that fits a model, while the table has no label."""
    if visit.settings.roles.label:
        return False
    table_line(visit)
    prose.headline("This page fits a model, and so needs a column of outcomes to learn from.")
    prose.say("Past decisions will do, but the model then learns to repeat them.")
    if visit.amount:
        page_link("audit", "Compare the groups' amounts instead")
    st.button("Choose that column", type="primary", on_click=visit.ask, args=[question])
    return True


def asks_for_groups(visit: Visit) -> bool:
    if not visit.settings.roles.protected:
        table_line(visit)
        prose.headline("This page compares groups, and so needs to know whom to compare.")
        page_link("data", "Choose a protected attribute")
    return not visit.settings.roles.protected
