"""Search a frontier's points and thresholds for the setting that best meets a goal."""

from dataclasses import dataclass
from enum import Enum, auto

import numpy as np
from scipy.ndimage import uniform_filter

from fairshift.arrays import Floats
from fairshift.metrics.counts import Counts
from fairshift.metrics.definitions import FAIRNESS, NEARLY_EVERYONE, Metric
from fairshift.metrics.rates import Estimate, critical_value
from fairshift.models.scored_path import DEFAULT_THRESHOLD, THRESHOLDS, ScoredPath, check_threshold
from fairshift.notices import InputError

_ONE_SIDED = 1.645
_NEIGHBOURHOOD = (3, 3)  # points and thresholds


@dataclass(frozen=True)
class Goal:
    """Reach `level` of a fairness figure; or, with no level, be as fair as `accuracy_loss` buys.

    `threshold` holds the threshold still. A `cautious` goal leaves a margin for chance.
    """

    metric: Metric = Metric.IMPACT_RATIO
    level: float | None = 0.8
    precision: float | None = None
    recall: float | None = None
    accuracy_loss: float = 0.01
    threshold: float | None = None
    cautious: bool = True

    def __post_init__(self) -> None:
        amounts = (self.level, self.precision, self.recall, self.accuracy_loss)
        if self.metric not in FAIRNESS or not all(x is None or 0 <= x <= 1 for x in amounts):
            raise InputError("A target, a floor or a loss of accuracy must lie between 0 and 1.")
        if self.threshold is not None:
            check_threshold(self.threshold)

    def requirements(self, free_accuracy: float) -> dict[Metric, float]:
        first = (
            (Metric.ACCURACY, free_accuracy - self.accuracy_loss)
            if self.level is None
            else (self.metric, self.level)
        )
        stated = [first, (Metric.PRECISION, self.precision), (Metric.RECALL, self.recall)]
        return {metric: level for metric, level in stated if level is not None}


class Reach(Enum):
    CLEAR = auto()
    WITHIN_NOISE = auto()
    OUT_OF_REACH = auto()


@dataclass(frozen=True)
class Choice:
    point: int
    threshold: float
    reach: Reach


def search(validation: ScoredPath, goal: Goal, scored_rows: int) -> Choice:
    """The margin allows for chance both in the validation rows and in the `scored_rows` to come."""
    thresholds = THRESHOLDS if goal.threshold is None else np.array([goal.threshold])
    table = (
        validation.table
        if goal.threshold is None
        else validation.at_threshold(goal.threshold)[:, None]
    )
    free = validation.at_threshold(goal.threshold or DEFAULT_THRESHOLD)[-1]
    caution = goal.cautious * _ONE_SIDED / critical_value()
    caution *= np.sqrt(1 + len(validation.people) / scored_rows)

    slack, safe_slack = np.full((2, *table.everyone.n.shape), np.inf)
    for metric, level in goal.requirements(float(free.estimate(Metric.ACCURACY).value)).items():
        each = _estimate(table, metric)
        spare = metric.direction * (each.value - level)
        spare = np.minimum(spare, _smoothed(spare))
        doubt = each.value - each.low if metric.direction > 0 else each.high - each.value
        # A loss of accuracy is a difference on the same rows, and far surer than accuracy itself.
        doubt = doubt * caution * (metric is not Metric.ACCURACY)
        slack, safe_slack = np.minimum(slack, spare), np.minimum(safe_slack, spare - doubt)

    aim = Metric.ACCURACY if goal.level is not None else goal.metric
    merit = _smoothed(aim.direction * _estimate(table, aim).value)
    favoured = table.estimate(Metric.FAVOURABLE_RATE).value
    decides = np.maximum(favoured, 1 - favoured) < NEARLY_EVERYONE
    for reach, allowed, by in (
        (Reach.CLEAR, decides & (safe_slack >= 0), merit),
        (Reach.WITHIN_NOISE, decides & (slack >= 0), merit + safe_slack),
        (Reach.OUT_OF_REACH, decides, slack),
    ):
        ranked = np.where(allowed & np.isfinite(by), by, -np.inf)
        if np.isfinite(ranked).any():
            point, step = np.unravel_index(ranked.argmax(), ranked.shape)
            return Choice(int(point), float(thresholds[step]), reach)
    return Choice(0, goal.threshold or DEFAULT_THRESHOLD, Reach.OUT_OF_REACH)


def _estimate(table: Counts, metric: Metric) -> Estimate:
    """Point by point, since intervals for all pairs of many groups at once take much memory."""
    rows = [table[point].estimate(metric) for point in range(len(table.everyone.cells))]
    return Estimate(*np.array([[row.value, row.low, row.high] for row in rows]).swapaxes(0, 1))


def _smoothed(values: Floats) -> Floats:
    """Of thousands of settings some look good by luck, which their neighbours do not share."""
    known = np.isfinite(values)
    total, count = (
        uniform_filter(x, _NEIGHBOURHOOD, mode="nearest")
        for x in (np.where(known, values, 0), known * 1.0)
    )
    return np.where(known, total / np.maximum(count, 1e-9), np.nan)
