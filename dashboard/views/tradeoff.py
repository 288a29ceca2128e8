"""The Trade-off page: move c and the threshold, and see what fairness costs."""

import streamlit as st

from fairshift.analyses.curve import Curve
from fairshift.analyses.settings import MAX_SEED
from fairshift.analyses.tradeoff import analyse_tradeoff
from fairshift.dashboard.charts.tradeoff import tradeoff_scene
from fairshift.dashboard.state import Study, current_study
from fairshift.dashboard.text import sheets
from fairshift.dashboard.text import tradeoff as words
from fairshift.dashboard.text.shift import carried_over
from fairshift.dashboard.widgets import prose
from fairshift.dashboard.widgets.binding import bound
from fairshift.dashboard.widgets.computing import analysed, remembered
from fairshift.dashboard.widgets.current import current_curve, places_control
from fairshift.dashboard.widgets.files import csv_button
from fairshift.dashboard.widgets.links import table_line
from fairshift.dashboard.widgets.scrubber import scrubber
from fairshift.metrics.figures import FAIRNESS, QUALITY


def tradeoff_page() -> None:
    study = current_study()
    top, stage, controls = st.container(), st.container(), st.container()
    adapted = ""
    with stage, prose.refusals():
        result = analysed(study, analyse_tradeoff)
        adapted = carried_over(result.method)
        chosen = study.selection
        point = study.point_on(result)
        curve = current_curve(study, result)
        scene = remembered(
            study,
            (chosen.threshold, chosen.places, chosen.quality, chosen.fairness),
            lambda: tradeoff_scene(curve, chosen.quality, chosen.fairness),
        )
        scrubber(scene, "tradeoff", point, lambda at: study.select(point=at))
        with controls:
            _controls(study, curve, point)
            prose.notices([*result.notices, *curve.cautions(point)[1:]])
            with st.expander("Every group at this setting"):
                prose.sheet(sheets.groups_for_reading(curve.counts[point]))
            prose.aside(words.scoring(result.plan), words.CHANGES)
            csv_button("The frontier as CSV", "frontier.csv", lambda: sheets.frontier_sheet(curve))

    with top:
        table_line(study, adapted)


def _controls(study: Study, curve: Curve, point: int) -> None:
    chosen = study.selection
    exact, threshold, quality, fairness, more = st.columns(
        [2, 4, 2, 2, 2], gap="medium", vertical_alignment="center"
    )
    c = curve.points[point].c
    exact.number_input(
        "Exact c",
        min_value=0.0,
        step=float(f"{curve.points[-1].c / 50:.1g}") or 0.01,
        format="%.4g",
        help=words.C_MEANING,
        **bound("exact c", c, lambda typed: study.adjust(exact_c=typed)),
    )
    threshold.slider(
        "Decision threshold"
        if chosen.places is None
        else f"Decision threshold, for {chosen.places:,} places",
        0.0,
        1.0,
        step=0.01,
        help=words.THRESHOLD_MEANING,
        **bound(
            "threshold",
            float(curve.thresholds[point]),
            lambda t: study.select(threshold=round(t, 2), places=None),
        ),
    )
    quality.selectbox(
        "Quality figure",
        QUALITY,
        format_func=lambda figure: figure.label,
        help=chosen.quality.meaning,
        **bound("quality", chosen.quality, lambda figure: study.select(quality=figure)),
    )
    fairness.selectbox(
        "Fairness figure",
        FAIRNESS,
        format_func=lambda figure: figure.label,
        help=chosen.fairness.meaning,
        **bound("fairness", chosen.fairness, lambda figure: study.select(fairness=figure)),
    )
    with more.popover("More settings", width="stretch"):
        places_control(study)
        st.toggle(
            "Bind small groups as hard as large ones",
            help="Divides each covariance by p(1 − p), for a group of share p. c then caps the gap "
            "in mean margin between each group and the rest.",
            **bound("per group", study.settings.per_group, lambda on: study.adjust(per_group=on)),
        )
        st.number_input(
            "Seed",
            0,
            MAX_SEED,
            help="Decides which rows are held out.",
            **bound("seed", study.settings.seed, lambda seed: study.adjust(seed=seed)),
        )
