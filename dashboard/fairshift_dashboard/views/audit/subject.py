"""The audit that is on the page."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass

import streamlit as st

from fairshift.cohort.settings import Settings
from fairshift.metrics.operating import OperatingPoint
from fairshift.questions.audit.analysis import Audit, audit_model
from fairshift.questions.audit.result import AuditResult
from fairshift.questions.review.repeating import audit_keywords
from fairshift.study import Study
from fairshift_dashboard.visit import Visit
from fairshift_dashboard.widgets.computing import Result, open_study, remembered
from fairshift_dashboard.widgets.current import current_settings, tradeoff_under


@dataclass(frozen=True)
class Auditing:
    """`settings` has the operating point of our own models. `point` is the audited one's."""

    visit: Visit
    study: Study
    settings: Settings
    result: AuditResult
    point: int | None = None

    @classmethod
    def of(cls, visit: Visit) -> "Auditing":
        study, column = open_study(visit), visit.settings.roles.audited
        if column is None or not visit.audits_column:
            settings = current_settings(visit, study)
            result = tradeoff_under(study, settings).analysis
            at = visit.point_on(result)
            audit = remembered(visit, ("audited", at), lambda: audit_model(result, at))
        else:
            settings, at, point = visit.settings, None, visit.view.column_point(column.column)
            keywords = audit_keywords(settings.roles, point)
            audit = remembered(visit, ("audited", point), lambda: study.audit(**keywords).analysis)
        view = visit.view
        within = [column for column in view.within if column in comparable_columns(visit)]
        examined = AuditResult(study.jobs, settings, audit, within, view.target, view.shows_law)
        return cls(visit, study, settings, examined, at)

    @property
    def audit(self) -> Audit:
        return self.result.analysis

    def operate_at(self, point: OperatingPoint) -> None:
        if self.point is None:
            self.visit.decide_column_at(point)
        else:
            self.visit.select(point=self.point)
            self.visit.operate_at(point)

    def remembered(self, name: Hashable, work: Callable[[], Result]) -> Result:
        with st.spinner("Working"):
            return remembered(
                self.visit, ("audit", self.point, self.audit.operating_point, name), work
            )


def comparable_columns(visit: Visit) -> list[str]:
    roles = visit.settings.roles.by_column
    return [c for c in visit.table.columns if roles.get(c) in (None, "ignored", "label")]
