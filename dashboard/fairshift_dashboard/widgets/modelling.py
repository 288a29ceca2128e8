"""The controls for the kind of model and the notion of fairness."""

import streamlit as st

from fairshift.analyses.settings import MAX_SEED
from fairshift.analyses.tradeoff.analysis import INFERS_GROUPS
from fairshift.fairness.notions import Notion
from fairshift.metrics.definitions import Metric
from fairshift.models.training import ModelKind
from fairshift.reporting.text.tradeoff import MODEL_NAMES, NOTION_GUIDE, NOTION_NAMES
from fairshift_dashboard.visit import Visit
from fairshift_dashboard.widgets.binding import bound


def model_control(visit: Visit) -> None:
    st.selectbox(
        "Model",
        list(ModelKind),
        format_func=MODEL_NAMES.__getitem__,
        help=f"Trees are usually more accurate, and slower. {INFERS_GROUPS.message}",
        **bound("model", visit.settings.model, lambda kind: visit.adjust(model=kind)),
    )


def notion_control(visit: Visit) -> None:
    def choose(notion: Notion) -> None:
        visit.adjust(notion=notion)
        visit.select(fairness=Metric.IMPACT_RATIO if notion is Notion.PARITY else notion.gap)

    st.selectbox(
        "Notion of fairness",
        list(Notion),
        format_func=NOTION_NAMES.__getitem__,
        help="\n\n".join(f"**{NOTION_NAMES[each]}.** {NOTION_GUIDE[each]}" for each in Notion),
        **bound("notion", visit.settings.notion, choose),
    )


def expert_controls(visit: Visit) -> None:
    settings = visit.settings
    st.toggle(
        "Go on past c = 0 until the real rates meet",
        help="Zero covariance still leaves a gap. Trees always go this far.",
        **bound("close gap", settings.close_gap, lambda on: visit.adjust(close_gap=on)),
    )
    st.toggle(
        "Overlay the other model's frontier",
        **bound("overlay", visit.view.overlay, lambda on: visit.select(overlay=on)),
    )
    st.toggle(
        "Let c bind small groups as hard as large ones",
        help="Divides each covariance by p(1 − p), for a group of share p. c then caps the gap in "
        "mean margin between each group and the rest.",
        **bound("per group", settings.per_group, lambda on: visit.adjust(per_group=on)),
    )
    st.number_input(
        "Seed",
        0,
        MAX_SEED,
        help="Decides which rows are held out.",
        **bound("seed", settings.seed, lambda seed: visit.adjust(seed=seed)),
    )
