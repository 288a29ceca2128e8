"""The audit that is on the page."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass

import streamlit as st

from fairshift.analyses.audit.analysis import Audit, audit_model
from fairshift.analyses.settings import Settings
from fairshift.api.memory import Result
from fairshift.api.study import Study
from fairshift.metrics.operating import OperatingPoint
from fairshift.reporting.text.keywords import audit_keywords
from fairshift_dashboard.visit import Visit
from fairshift_dashboard.widgets.computing import open_study, remembered
from fairshift_dashboard.widgets.current import current_settings, tradeoff_under


@dataclass(frozen=True)
class Auditing:
    """`settings` has the operating point of our own models. `point` is the audited one's."""

    visit: Visit
    study: Study
    settings: Settings
    audit: Audit
    point: int | None = None

    @classmethod
    def of(cls, visit: Visit) -> "Auditing":
        study, column = open_study(visit), visit.settings.roles.audited
        if column is None or not visit.audits_column:
            settings = current_settings(visit, study)
            result = tradeoff_under(study, settings).analysis
            at = visit.point_on(result)
            audit = remembered(visit, ("audited", at), lambda: audit_model(result, at))
            return cls(visit, study, settings, audit, at)
        point = visit.view.column_point(column.column)
        if not point.is_stated:
            point = OperatingPoint(study.jobs.column(visit.settings.roles).first_threshold)
        keywords = audit_keywords(column, point)
        audit = remembered(visit, ("audited", point), lambda: study.audit(**keywords).analysis)
        return cls(visit, study, visit.settings, audit)

    def operate_at(self, point: OperatingPoint) -> None:
        """A column has an operating point of its own, which no model shares."""
        visit, column = self.visit, self.settings.roles.audited
        if self.point is not None:
            visit.select(point=self.point)
            visit.operate_at(point)
        elif column is not None:
            visit.view = visit.view.with_column_point(column.column, point)

    def remembered(self, name: Hashable, work: Callable[[], Result]) -> Result:
        with st.spinner("Working"):
            return remembered(
                self.visit, ("audit", self.point, self.audit.operating_point, name), work
            )
