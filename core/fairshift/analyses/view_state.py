"""What the user has selected among results that are already computed."""

import math
from dataclasses import dataclass, field

from fairshift.metrics.definitions import FAIRNESS, QUALITY, Metric
from fairshift.metrics.thresholds import Costs
from fairshift.models.scored_path import DEFAULT_THRESHOLD, check_threshold
from fairshift.models.search import Goal
from fairshift.notices import InputError


@dataclass(frozen=True)
class ViewState:
    """With no `point`, the page starts from one of its own choosing.

    `places`, if set, overrides the thresholds. `audits_column` has the Audit page examine the
    audited column, at `column_threshold`, and not the model.
    """

    point: int | None = None
    threshold: float = DEFAULT_THRESHOLD
    quality: Metric = Metric.ACCURACY
    fairness: Metric = Metric.IMPACT_RATIO
    places: int | None = None
    audits_column: bool = True
    column_threshold: float | None = None
    costs: Costs = field(default_factory=Costs)
    reference: str | None = None
    within: str | None = None
    overlay: bool = False
    goal: Goal = field(default_factory=Goal)
    has_searched: bool = False

    def __post_init__(self) -> None:
        check_threshold(self.threshold)
        counts_fit = all(0 <= (count or 0) < 2**53 for count in (self.point, self.places))
        figures_fit = self.quality in QUALITY and self.fairness in FAIRNESS
        if not (counts_fit and figures_fit and math.isfinite(self.column_threshold or 0)):
            raise InputError("The selected point, places or figures are out of range.")
