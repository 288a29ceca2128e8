"""What the study has selected at present, as results that several pages read."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from typing import TypeVar

import streamlit as st

from fairshift.analyses.audit.analysis import Audit, audit_column, audit_model
from fairshift.analyses.settings import Settings
from fairshift.analyses.tradeoff.analysis import Tradeoff, analyse_tradeoff
from fairshift.analyses.tradeoff.path_metrics import PathMetrics
from fairshift.reporting.text.tradeoff import PLACES_MEANING
from fairshift_dashboard.visit import Visit
from fairshift_dashboard.widgets.binding import bound
from fairshift_dashboard.widgets.computing import analysed, remembered

Result = TypeVar("Result")


@dataclass(frozen=True)
class Auditing:
    """The audit on the page. `point` is its model's place on the frontier."""

    visit: Visit
    audit: Audit
    point: int | None

    def remembered(
        self, name: Hashable, work: Callable[[], Result], *, any_threshold: bool = False
    ) -> Result:
        key = ("audit", self.point, None if any_threshold else self.audit.threshold, name)
        with st.spinner("Working"):
            return remembered(self.visit, key, work)


def current_curve(visit: Visit, result: Tradeoff) -> PathMetrics:
    rule = visit.view.threshold, visit.view.places
    return remembered(visit, ("curve", rule), lambda: result.curve(*rule))


def current_audit(visit: Visit) -> Auditing:
    chosen = visit.view
    point, threshold = None, chosen.column_threshold
    if visit.audits_column:
        subject = analysed(visit, audit_column, Settings(visit.settings.roles))
    else:
        result = analysed(visit, analyse_tradeoff)
        at = point = visit.point_on(result)
        subject = remembered(visit, ("audited", at), lambda: audit_model(result, at))
        threshold = chosen.threshold
    if chosen.places is not None and subject.has_scores:
        threshold = subject.threshold_for(chosen.places)
    cut = subject.first_threshold if threshold is None or not subject.has_scores else threshold
    return Auditing(visit, remembered(visit, ("audit", point, cut), lambda: subject.at(cut)), point)


def capacity_control(visit: Visit) -> None:
    st.number_input(
        "Places available",
        min_value=0,
        value=None,
        placeholder="No limit",
        help=PLACES_MEANING,
        **bound("places", visit.view.places, lambda places: visit.select(places=places)),
    )
