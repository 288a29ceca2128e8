"""The control for the kind of model."""

import streamlit as st

from fairshift.analyses.tradeoff.fitting import INFERS_GROUPS
from fairshift.models.learners import LEARNERS
from fairshift.options import ModelKind
from fairshift_dashboard.visit import Visit
from fairshift_dashboard.widgets.binding import bound


def model_control(visit: Visit) -> None:
    st.selectbox(
        "Model",
        list(ModelKind),
        format_func=lambda kind: LEARNERS[kind].name,
        width=180,
        help=f"Trees are usually more accurate, and slower. {INFERS_GROUPS.message}",
        **bound("model", visit.settings.model, lambda kind: visit.adjust(model=kind)),
    )
