"""Find alternatives: is there a fairer process that does as well as today's?"""

from dataclasses import replace
from functools import partial

import streamlit as st

from fairshift.frontend import INFERS_GROUPS, Goal, SearchTerms, SettingResult, TradeoffResult
from fairshift.render.blocks import under
from fairshift_dashboard.visit import Visit
from fairshift_dashboard.widgets import prose
from fairshift_dashboard.widgets.binding import bound
from fairshift_dashboard.widgets.blocks import show_blocks, show_card
from fairshift_dashboard.widgets.computing import workspace
from fairshift_dashboard.widgets.downloads import download_button
from fairshift_dashboard.widgets.pinning import pin_control
from fairshift_dashboard.widgets.standard import page_standard


def alternatives_view(visit: Visit) -> None:
    visit.put_column_back()
    lead = st.container()
    chart, side = st.columns([5, 3], gap="large")
    choice, below = side.container(), st.container()
    with side:
        _terms_controls(visit)
    with lead, prose.refusals():
        seeking, work = visit.view.seeking, workspace(visit)
        goal = Goal(visit.view.standard)
        terms = SearchTerms(goal, False, seeking.tolerance, not seeking.no_inferred_groups)
        result = TradeoffResult(
            work, replace(visit.settings, exact_c=None), goal.standard, terms=terms
        )
        visit.review = result.noted(visit.review)
        beside, tried = result.search_blocks()
        show_card(result.card)
        with chart:
            show_blocks("alternatives", beside)
        with choice:
            setting = _candidate_controls(visit, result)
        with below:
            prose.notices(setting.analysis.notices_at(setting.index))
            changes = setting.change_blocks(visit.scored_cells)
            show_blocks("tried", [*tried, *under("Who changes, under this candidate", *changes)])


def _candidate_controls(visit: Visit, result: TradeoffResult) -> SettingResult:
    assert result.alternatives is not None
    tried = {each.process.name: each for each in result.alternatives.best_first}
    name = visit.candidate if visit.candidate in tried else next(iter(tried))
    binding = bound(f"candidate {list(tried)}", name, partial(setattr, visit, "candidate"))
    st.selectbox("Candidate", tried, **binding)
    each = tried[name]
    setting = result.setting_of(each)

    def report() -> bytes:
        return setting.as_report(each.process.name).html(setting.audience)

    with st.container(horizontal=True):
        with st.popover("Pin"):
            pin_control(visit, setting.pinned)
        is_asked = st.button("Show on its frontier")
        download_button("The report", "alternatives.html", report, "description")
    if is_asked:  # not in a callback, which would know only the candidate of the run before
        visit.show_candidate(each, setting.index)
        st.rerun()
    return setting


def _terms_controls(visit: Visit) -> None:
    seeking = visit.view.seeking

    def tolerate(points: float | None) -> None:
        visit.seek(tolerance=None if points is None else round(points / 100, 8))

    with st.container(horizontal=True, vertical_alignment="bottom"):
        page_standard(visit)
        st.number_input(
            "Loss to allow, in points",
            0.0,
            100.0,
            None,
            0.1,
            placeholder="From the data",
            width=180,
            help="How far bad outcomes among the favoured may rise, for a process to count as "
            "doing as well.",
            **bound("tolerance", seeking.tolerance and round(100 * seeking.tolerance, 6), tolerate),
        )
    st.toggle(
        "Also try models that infer groups",
        help=INFERS_GROUPS.message,
        **bound(
            "infers",
            not seeking.no_inferred_groups,
            lambda on: visit.seek(no_inferred_groups=not on),
        ),
    )
