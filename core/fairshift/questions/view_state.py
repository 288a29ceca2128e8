"""What the user has selected among results that are already computed."""

from dataclasses import dataclass, field, replace
from typing import Any, Literal

from fairshift.metrics.definitions import FAIRNESS, FOUR_FIFTHS, QUALITY, Metric
from fairshift.metrics.finding import check_ratio
from fairshift.metrics.operating import OperatingPoint
from fairshift.notices import InputError
from fairshift.people.roles import AuditedColumn
from fairshift.questions.audit.options import AuditDetails
from fairshift.questions.monitor.log import Monitoring
from fairshift.questions.tradeoff.search import Goal

LAST_POINT = 10_000  # past the end of any frontier, so it selects the unconstrained model


@dataclass(frozen=True)
class ColumnPoint:
    """The operating point at which someone else's column of scores is audited."""

    column: str
    operating_point: OperatingPoint


@dataclass(frozen=True)
class AlternativesView:
    """The search for alternatives, which the Trade-off page shows in place of the frontier."""

    is_shown: bool = False
    tolerance: float | None = None
    no_inferred_groups: bool = True


@dataclass(frozen=True)
class ViewState:
    """With no `point`, the page starts from one of its own choosing.

    `audits_column` has the Audit page examine the audited column, with any that are `compared`
    with it, and not the model. `target` is the impact ratio to reach. `period` is the one that the
    Monitor page explains.
    """

    point: int | None = None
    shows: Literal["figures", "inside", "person"] = "figures"
    quality: Metric = Metric.ACCURACY
    fairness: Metric = Metric.IMPACT_RATIO
    audits_column: bool = True
    column_points: tuple[ColumnPoint, ...] = ()
    compared: tuple[AuditedColumn, ...] = ()
    audit: AuditDetails = field(default_factory=AuditDetails)
    target: float = FOUR_FIFTHS
    overlay: bool = False
    goal: Goal = field(default_factory=Goal)
    has_searched: bool = False
    seeking: AlternativesView = field(default_factory=AlternativesView)
    monitoring: Monitoring = field(default_factory=Monitoring)
    period: str | None = None
    monitors_target: bool = False

    def __post_init__(self) -> None:
        metrics_fit = self.quality in QUALITY and self.fairness in FAIRNESS
        check_ratio(self.target)
        if not (metrics_fit and 0 <= (self.point or 0) < 2**53):
            raise InputError("The selected point or figures are out of range.")

    def aiming_at(self, target: float) -> "ViewState":
        """A search for an impact ratio has the same target as every page."""
        if self.goal.metric is Metric.IMPACT_RATIO and self.goal.level not in (None, target):
            goal = replace(self.goal, level=target)
            return replace(self, target=target, goal=goal, has_searched=False)
        return replace(self, target=target)

    def with_goal(self, goal: Goal) -> "ViewState":
        level = goal.level if goal.metric is Metric.IMPACT_RATIO else None
        target = self.target if level is None else level
        return replace(self, goal=goal, target=target, has_searched=False)

    def auditing(self, **options: Any) -> "ViewState":
        return replace(self, audit=replace(self.audit, **options))

    def column_point(self, column: str) -> OperatingPoint:
        kept = (each.operating_point for each in self.column_points if each.column == column)
        return next(kept, OperatingPoint())

    def with_column_point(self, column: str, point: OperatingPoint) -> "ViewState":
        others = (each for each in self.column_points if each.column != column)
        return replace(self, column_points=(*others, ColumnPoint(column, point)))
