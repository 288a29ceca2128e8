"""Is it any good?"""

from dataclasses import replace

import streamlit as st

from fairshift.analyses.audit.quality import cheapest, sweep
from fairshift.reporting.charts.audit import threshold_scene
from fairshift.reporting.text import audit as words
from fairshift.reporting.text.audit_sheets import classes_sheet
from fairshift_dashboard.widgets import prose
from fairshift_dashboard.widgets.binding import bound
from fairshift_dashboard.widgets.current import Auditing, capacity_control
from fairshift_dashboard.widgets.scrubber import scrubber


def show(now: Auditing) -> None:
    audit, subject = now.audit, now.audit.subject
    same = audit.is_on_a_step  # a move of the slider must not build its own scene again
    swept = now.remembered("sweep", lambda: sweep(audit), any_threshold=same)
    reel = now.remembered("scene", lambda: threshold_scene(subject, swept).reel, any_threshold=same)
    frame = swept.index_of(audit.threshold)
    scrubber(reel, "audit threshold", frame, lambda at: _move_to(now, swept.thresholds[at]))
    if subject.has_scores:
        with st.container(horizontal=True, vertical_alignment="bottom"):
            st.number_input(
                "Exact threshold",
                format="%g",
                **bound("exact threshold", float(audit.threshold), lambda t: _move_to(now, t)),
            )
            capacity_control(now.visit)
            if subject.has_labels:
                _cost_controls(now)
    if subject.has_labels:
        prose.sheet(classes_sheet(audit.counts.everyone, subject.cohort.outcome))


def _move_to(now: Auditing, threshold: float) -> None:
    if now.audit.subject.model is None:
        now.visit.select(column_threshold=float(threshold), places=None)
    else:
        now.visit.select(threshold=min(max(float(threshold), 0.0), 1.0), places=None)


def _cost_controls(now: Auditing) -> None:
    visit, costs = now.visit, now.visit.view.costs
    st.number_input(
        "Cost of a false positive",
        0.0,
        step=1.0,
        format="%g",
        **bound(
            "fp cost",
            costs.false_positive,
            lambda cost: visit.select(costs=replace(costs, false_positive=cost)),
        ),
    )
    st.number_input(
        "Cost of a false negative",
        0.0,
        step=1.0,
        format="%g",
        **bound(
            "fn cost",
            costs.false_negative,
            lambda cost: visit.select(costs=replace(costs, false_negative=cost)),
        ),
    )
    best = now.remembered(costs, lambda: cheapest(now.audit, costs))
    st.button("Use the cheapest threshold", on_click=lambda: _move_to(now, best.threshold))
    with st.container(width=2000):
        prose.say(words.cheapest(best))
