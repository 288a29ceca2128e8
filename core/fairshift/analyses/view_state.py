"""What the user has selected among results that are already computed."""

from dataclasses import dataclass, field, replace

from fairshift.metrics.definitions import FAIRNESS, QUALITY, Metric
from fairshift.metrics.operating import OperatingPoint
from fairshift.models.search import Goal
from fairshift.notices import InputError


@dataclass(frozen=True)
class ColumnPoint:
    """The operating point at which someone else's column of scores is audited."""

    column: str
    operating_point: OperatingPoint


@dataclass(frozen=True)
class ViewState:
    """With no `point`, the page starts from one of its own choosing.

    `audits_column` has the Audit page examine the audited column, and not the model.
    """

    point: int | None = None
    quality: Metric = Metric.ACCURACY
    fairness: Metric = Metric.IMPACT_RATIO
    audits_column: bool = True
    column_points: tuple[ColumnPoint, ...] = ()
    reference: str | None = None
    within: str | None = None
    overlay: bool = False
    goal: Goal = field(default_factory=Goal)
    has_searched: bool = False

    def __post_init__(self) -> None:
        metrics_fit = self.quality in QUALITY and self.fairness in FAIRNESS
        if not (metrics_fit and 0 <= (self.point or 0) < 2**53):
            raise InputError("The selected point or figures are out of range.")

    def column_point(self, column: str) -> OperatingPoint:
        kept = (each.operating_point for each in self.column_points if each.column == column)
        return next(kept, OperatingPoint())

    def with_column_point(self, column: str, point: OperatingPoint) -> "ViewState":
        others = (each for each in self.column_points if each.column != column)
        return replace(self, column_points=(*others, ColumnPoint(column, point)))
