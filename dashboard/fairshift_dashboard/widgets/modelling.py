"""The control for the kind of model."""

import streamlit as st

from fairshift.enums import OWN_MODELS, ModelKind
from fairshift.frontend import INFERS_GROUPS, learner_for
from fairshift_dashboard.visit import Visit
from fairshift_dashboard.widgets.binding import bound


def model_control(visit: Visit) -> None:
    today, model = visit.settings.roles.today, visit.settings.model
    kinds = [*OWN_MODELS, *[ModelKind.ADJUSTED] * bool(today and today.is_score), model]
    st.selectbox(
        "Model",
        list(dict.fromkeys(kinds)),
        format_func=lambda kind: learner_for(kind).name,
        width=180 if today is None else 205,
        help="The additive model can be read, and keeps each number to its trend. Logistic "
        "regression has only straight lines. Trees are often a little more accurate. "
        f"{INFERS_GROUPS.message}",
        **bound("model", model, lambda kind: visit.adjust(model=kind)),
    )
