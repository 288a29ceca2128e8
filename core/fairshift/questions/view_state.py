"""The dashboard's selections, such as a slider's position. A link and a study file store them."""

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
_POINT_LIMIT = 2**53  # a browser holds smaller whole numbers exactly


@dataclass(frozen=True)
class ColumnPoint:
    """The operating point at which a column of the user's own scores is audited."""

    column: str
    operating_point: OperatingPoint


@dataclass(frozen=True)
class AlternativesView:
    """The search for alternatives, which the Trade-off page shows in place of the frontier.

    `tolerance` is how far the share of bad outcomes among those selected may rise. With None, it
    is estimated from the data.
    """

    is_shown: bool = False
    tolerance: float | None = None
    no_inferred_groups: bool = True


@dataclass(frozen=True)
class SearchView:
    """The constraints of a search for a setting, besides the fairness standard."""

    min_precision: float | None = None
    min_recall: float | None = None
    max_accuracy_loss: float | None = None


@dataclass(frozen=True)
class ViewState:
    """What each page has selected.

    Attributes
    ----------
    point
        The index of the selected model on the frontier. With None, the page chooses one.
    shows
        Which of its views the Trade-off page shows.
    quality, fairness
        The metrics that the charts draw. With no `fairness`, they draw the standard's.
    audits_column
        Whether the Audit page examines the audited column, with any that are `compared` with it,
        and not our model.
    standard
        The fairness standard of every page but Review, which has its own.
    overlay
        Whether another kind of model's frontier is drawn too.
    has_searched
        Whether the selected point is the result of the `search`, whose verdict is then shown.
    period
        The period that the Monitor page explains.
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
        are_metrics_valid = self.quality in QUALITY and self.fairness in (None, *FAIRNESS)
        is_point_valid = self.point is None or 0 <= self.point < _POINT_LIMIT
        if not (are_metrics_valid and is_point_valid):
            raise InputError("The selected point or figures are out of range.")

    @property
    def goal(self) -> Goal:
        """What a search for a setting must meet."""
        search = self.search
        return Goal(
            self.standard, search.min_precision, search.min_recall, search.max_accuracy_loss
        )

    def auditing(self, **options: Any) -> "ViewState":
        """Return a copy with these fields of `audit` changed."""
        return replace(self, audit=replace(self.audit, **options))

    def comparing_amount(self, column: str | None) -> "ViewState":
        """Return a copy whose amount is this column. Another's parts and hours are dropped."""
        if column in self.audit.amount[:1]:
            return self
        return self.auditing(amount=column, per=None)

    def column_point(self, column: str) -> OperatingPoint:
        """Return the operating point of a column of scores. It is blank if none was stated."""
        for stated in self.column_points:
            if stated.column == column:
                return stated.operating_point
        return OperatingPoint()

    def with_column_point(self, column: str, point: OperatingPoint) -> "ViewState":
        """Return a copy in which this column of scores has this operating point."""
        others = (each for each in self.column_points if each.column != column)
        return replace(self, column_points=(*others, ColumnPoint(column, point)))
