"""Find alternatives: is there a fairer process that does as well as today's?"""

from dataclasses import replace
from functools import partial

import streamlit as st

from fairshift.models.tilted import INFERS_GROUPS
from fairshift.questions.review.report import report_bytes
from fairshift.questions.sections import alternatives_section
from fairshift.questions.tradeoff.alternatives import Alternatives, SearchTerms
from fairshift.questions.tradeoff.alternatives_shown import (
    alternatives_chart,
    alternatives_evidence,
    alternatives_headline,
    alternatives_sheet,
    candidate_name,
)
from fairshift.questions.tradeoff.search import goal_for
from fairshift.questions.tradeoff.setting import SettingResult
from fairshift.study import Study
from fairshift_dashboard.visit import Visit
from fairshift_dashboard.widgets import prose
from fairshift_dashboard.widgets.binding import bound
from fairshift_dashboard.widgets.changes import who_changes
from fairshift_dashboard.widgets.comparing import target_control
from fairshift_dashboard.widgets.computing import open_study
from fairshift_dashboard.widgets.downloads import download_button
from fairshift_dashboard.widgets.pinning import pin_control
from fairshift_dashboard.widgets.scrubber import show_charts


def alternatives_view(visit: Visit) -> None:
    visit.put_column_back()
    lead = st.container()
    chart, side = st.columns([5, 3], gap="large")
    choice, below = side.container(), st.container()
    with side:
        _brief_controls(visit)
    with lead, prose.refusals():
        seeking, study = visit.view.seeking, open_study(visit)
        goal = goal_for(visit.settings.notion, visit.view.target)
        brief = SearchTerms(
            goal, seeking.must_meet_target, seeking.tolerance, not seeking.no_inferred_groups
        )
        found = study.jobs.alternatives(visit.settings, brief)
        visit.note(alternatives_section(visit.table.digest, found))
        prose.headline(alternatives_headline(found))
        with chart:
            show_charts("alternatives", alternatives_chart(found))
            prose.aside(alternatives_evidence(found))
        with choice:
            setting = _candidate_controls(visit, study, found)
        with below:
            prose.notices(setting.analysis.notices_at(setting.index))
            st.subheader("All that was tried", anchor=False)
            prose.sheet(alternatives_sheet(found))
            st.subheader("Who changes, under this candidate", anchor=False)
            who_changes(visit, setting.analysis, setting.index)


def _candidate_controls(visit: Visit, study: Study, found: Alternatives) -> SettingResult:
    tried = {candidate_name(each): each for each in found.best_first}
    name = visit.candidate if visit.candidate in tried else next(iter(tried))
    binding = bound(f"candidate {list(tried)}", name, partial(setattr, visit, "candidate"))
    st.selectbox("Candidate", tried, **binding)
    each = tried[name]
    setting = SettingResult(study.jobs, study.jobs.tradeoff(each.settings), each.index, None, found)

    def report() -> bytes:
        review = setting.review(candidate_name(each), is_chosen=False)
        return report_bytes(replace(review, target=visit.view.target))

    with st.container(horizontal=True):
        with st.popover("Pin"):
            pin_control(visit, setting.pinned)
        show = st.button("Show on its frontier")
        download_button("The report", "alternatives.html", report, "description")
    if show:  # not in a callback, which would know only the candidate of the run before
        visit.show_candidate(each, setting.index)
        st.rerun()
    return setting


def _brief_controls(visit: Visit) -> None:
    seeking = visit.view.seeking

    def tolerate(in_100: float | None) -> None:
        visit.seek(tolerance=None if in_100 is None else round(in_100 / 100, 8))

    with st.container(horizontal=True, vertical_alignment="bottom"):
        target_control(visit)
        st.number_input(
            "Tolerance, in 100",
            0.0,
            100.0,
            None,
            0.1,
            placeholder="From the data",
            width=180,
            help="How many more in 100 of the favoured may turn out badly, for a process to count "
            "as doing as well.",
            **bound("tolerance", seeking.tolerance and round(100 * seeking.tolerance, 6), tolerate),
        )
    st.toggle(
        "It must meet the target",
        help="Otherwise the fairest process that does as well as today's comes first.",
        **bound("must meet", seeking.must_meet_target, lambda on: visit.seek(must_meet_target=on)),
    )
    st.toggle(
        "Use nothing that infers groups",
        help=INFERS_GROUPS.message,
        **bound("blind", seeking.no_inferred_groups, lambda on: visit.seek(no_inferred_groups=on)),
    )
