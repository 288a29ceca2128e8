"""What the user has selected among results that are already computed."""

from dataclasses import dataclass, field, replace
from typing import Any, Literal

from fairshift.metrics.definitions import FAIRNESS, QUALITY, Metric
from fairshift.metrics.operating import OperatingPoint
from fairshift.metrics.standard import Standard
from fairshift.notices import InputError
from fairshift.people.roles import AuditedColumn
from fairshift.questions.monitor.log import Monitoring
from fairshift.questions.options.audit import AuditDetails
from fairshift.questions.tradeoff.goal import Goal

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
class SearchView:
    """What a search for a setting asks, besides the standard."""

    min_precision: float | None = None
    min_recall: float | None = None
    max_accuracy_loss: float | None = None


@dataclass(frozen=True)
class ViewState:
    """With no `point`, the page starts from one of its own choosing.

    `audits_column` has the Audit page examine the audited column, with any that are `compared`
    with it, and not the model. Every page but Review judges by the `standard`, and its charts
    follow that unless given a figure of `fairness`. `period` is the one that Monitor explains.
    """

    point: int | None = None
    shows: Literal["figures", "inside", "person"] = "figures"
    quality: Metric = Metric.ACCURACY
    fairness: Metric | None = None
    audits_column: bool = True
    column_points: tuple[ColumnPoint, ...] = ()
    compared: tuple[AuditedColumn, ...] = ()
    audit: AuditDetails = field(default_factory=AuditDetails)
    standard: Standard = field(default_factory=Standard)
    overlay: bool = False
    search: SearchView = SearchView()
    has_searched: bool = False
    seeking: AlternativesView = field(default_factory=AlternativesView)
    monitoring: Monitoring = field(default_factory=Monitoring)
    period: str | None = None

    def __post_init__(self) -> None:
        metrics_fit = self.quality in QUALITY and self.fairness in (None, *FAIRNESS)
        if not (metrics_fit and 0 <= (self.point or 0) < 2**53):
            raise InputError("The selected point or figures are out of range.")

    @property
    def goal(self) -> Goal:
        asked = self.search
        return Goal(self.standard, asked.min_precision, asked.min_recall, asked.max_accuracy_loss)

    def auditing(self, **options: Any) -> "ViewState":
        return replace(self, audit=replace(self.audit, **options))

    def column_point(self, column: str) -> OperatingPoint:
        kept = (each.operating_point for each in self.column_points if each.column == column)
        return next(kept, OperatingPoint())

    def with_column_point(self, column: str, point: OperatingPoint) -> "ViewState":
        others = (each for each in self.column_points if each.column != column)
        return replace(self, column_points=(*others, ColumnPoint(column, point)))
