"""The control for the kind of model."""

import streamlit as st

from fairshift.enums import OWN_MODELS, ModelKind
from fairshift.frontend import INFERS_GROUPS, learner_for
from fairshift.text import sentences
from fairshift_dashboard.visit import Visit
from fairshift_dashboard.widgets import prose
from fairshift_dashboard.widgets.binding import bound

_KINDS_COMPARED = (
    "The additive model is interpretable, and monotonic in each number that has a trend. Logistic "
    "regression is linear. Trees are often a little more accurate."
)


def model_control(visit: Visit) -> None:
    today = visit.settings.roles.today
    model = visit.settings.model
    kinds = list(OWN_MODELS)
    if today and today.is_score:
        kinds.append(ModelKind.ADJUSTED)
    if model not in kinds:  # it was chosen under More settings
        kinds.append(model)
    st.selectbox(
        "Model",
        kinds,
        format_func=lambda kind: learner_for(kind).name,
        width=180 if today is None else 205,
        help=prose.as_markdown(sentences(_KINDS_COMPARED, INFERS_GROUPS.message)),
        **bound("model", model, lambda kind: visit.adjust(model=kind)),
    )
