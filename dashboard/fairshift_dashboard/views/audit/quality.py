"""Is it any good?"""

import streamlit as st

from fairshift.questions.audit.quality import (
    cheapest,
    cheapest_sentence,
    classes_sheet,
    sweep,
    threshold_scene,
)
from fairshift_dashboard.views.audit.subject import Auditing
from fairshift_dashboard.widgets import prose
from fairshift_dashboard.widgets.operating import Standing, operating_controls
from fairshift_dashboard.widgets.scrubber import Position, scrubber


def show(now: Auditing) -> None:
    audit, subject, point = now.audit, now.audit.subject, now.audit.operating_point
    scene = now.remembered("scene", lambda: threshold_scene(audit, sweep(audit)).json)

    def move(value: float) -> None:
        now.operate_at(point.moved_to(value, subject.applicants))

    scrubber(scene, "audit threshold", Position(audit.cutoff.value, move))
    if subject.has_scores:
        with st.container(horizontal=True, vertical_alignment="bottom"):
            operating_controls(point, Standing.of(audit), now.operate_at)
    if subject.has_labels and subject.has_scores and (costs := point.costs):
        prose.say(cheapest_sentence(now.remembered("cheapest", lambda: cheapest(audit, costs))))
    if subject.has_labels:
        prose.sheet(classes_sheet(audit.counts.everyone, subject.cohort.outcome))
