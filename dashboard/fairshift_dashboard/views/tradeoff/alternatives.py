"""The search for a less discriminatory alternative that does as well as the current process."""

from dataclasses import replace
from functools import partial

import streamlit as st

from fairshift.frontend import (
    INFERS_GROUPS,
    Goal,
    SearchTerms,
    SettingResult,
    TradeoffResult,
    candidate_rank,
)
from fairshift.render.blocks import under
from fairshift_dashboard.visit import Visit
from fairshift_dashboard.widgets import prose
from fairshift_dashboard.widgets.binding import as_per_cent, bound, from_per_cent
from fairshift_dashboard.widgets.blocks import show_blocks, show_card
from fairshift_dashboard.widgets.computing import workspace
from fairshift_dashboard.widgets.downloads import download_button
from fairshift_dashboard.widgets.pinning import pin_control
from fairshift_dashboard.widgets.standard import page_standard


def alternatives_view(visit: Visit) -> None:
    visit.put_column_back()
    lead = st.container()
    chart, side = st.columns([5, 3], gap="large")
    choice = side.container()
    below = st.container()
    with side:
        _terms_controls(visit)
    with lead, prose.refusals():
        seeking = visit.view.seeking
        work = workspace(visit)
        goal = Goal(visit.view.standard)
        terms = SearchTerms(goal, False, seeking.tolerance, not seeking.no_inferred_groups)
        settings = replace(visit.settings, exact_c=None)
        result = TradeoffResult(work, settings, goal.standard, terms=terms)
        visit.review = result.noted(visit.review)
        chart_blocks, tried_blocks = result.search_blocks()
        show_card(result.card)
        with chart:
            show_blocks("alternatives", chart_blocks)
        with choice:
            setting = _candidate_controls(visit, result)
        with below:
            prose.notices(setting.analysis.notices_at(setting.index))
            changes = setting.change_blocks(visit.scored_cells)
            change_blocks = under("Who changes, under this candidate", *changes)
            show_blocks("tried", [*tried_blocks, *change_blocks])


def _candidate_controls(visit: Visit, result: TradeoffResult) -> SettingResult:
    """Draw the box that picks a candidate, and its buttons. Return the picked one's setting."""
    assert result.alternatives is not None
    tried = {each.process.name: each for each in result.alternatives.best_first}
    name = visit.candidate if visit.candidate in tried else next(iter(tried))
    binding = bound(f"candidate {list(tried)}", name, partial(setattr, visit, "candidate"))
    ranks = {name: candidate_rank(result.alternatives, each) for name, each in tried.items()}

    def ranked(name: str) -> str:
        return f"{ranks[name].capitalize()}: {name}" if ranks[name] else name

    st.selectbox("Candidate", tried, format_func=ranked, **binding)
    candidate = tried[name]
    setting = result.setting_of(candidate)

    def report() -> bytes:
        return setting.as_report(candidate.process.name).html(setting.audience)

    with st.container(horizontal=True):
        with st.popover("Pin"):
            pin_control(visit, setting.pinned)
        is_asked = st.button("Show on its frontier")
        download_button("The report", "alternatives.html", report, "description")
    if is_asked:  # not in a callback, which would know only the candidate of the run before
        visit.show_candidate(candidate, setting.index)
        st.rerun()
    return setting


def _terms_controls(visit: Visit) -> None:
    """Draw the controls for what an alternative must meet, and which models may be tried."""
    seeking = visit.view.seeking

    def store_tolerance(typed: float | None) -> None:
        visit.seek(tolerance=from_per_cent(typed))

    def allow_inferred_groups(is_allowed: bool) -> None:
        visit.seek(no_inferred_groups=not is_allowed)

    with st.container(horizontal=True, vertical_alignment="bottom"):
        page_standard(visit)
        st.number_input(
            "Loss to allow (pp)",
            min_value=0.0,
            max_value=100.0,
            value=None,
            step=0.1,
            placeholder="From the data",
            width=180,
            help="By how many percentage points the share of bad outcomes among those selected may "
            "rise, for a process to count as doing as well.",
            **bound("tolerance", as_per_cent(seeking.tolerance), store_tolerance),
        )
    st.toggle(
        "Also try models that infer groups",
        help=prose.as_markdown(INFERS_GROUPS.message),
        **bound("infers", not seeking.no_inferred_groups, allow_inferred_groups),
    )
