"""Reasons to doubt a frontier as a whole."""

from collections.abc import Iterator

import numpy as np

from fairshift.analyses.cautions import collapse_caution
from fairshift.analyses.tradeoff.path_metrics import PathMetrics
from fairshift.metrics.definitions import NOTION_GAPS
from fairshift.metrics.operating import Holds
from fairshift.models.scored_path import ScoredPath
from fairshift.notices import Notice
from fairshift.options import Notion

_ONE_SCORE = 1e-6
_WIDER = 0.02


def path_cautions(frontier: ScoredPath, metrics: PathMetrics, notion: Notion) -> Iterator[Notice]:
    first = frontier.folds[0]
    collapsed = int(metrics.has_collapsed.sum())
    if collapsed and frontier.cutoff.holds is Holds.THRESHOLD:
        who = f"{collapsed} of the {len(frontier.points)} settings give{'s' * (collapsed == 1)}"
        yield collapse_caution(who, frontier.cutoff.value)
    if np.ptp(first.scores(0)) < _ONE_SCORE < np.ptp(first.scores(-1)):
        message = (
            "At c = 0 the constraints leave the features no freedom, so the model gives "
            "everyone one score. Protect fewer groups, or add columns."
        )
        yield Notice("constant_model", message, warning=True)
    metric = NOTION_GAPS[notion]
    at_zero = sum(point.is_past_zero for point in frontier.points)
    gaps = metrics.estimates[metric].value[: at_zero + 1]
    widest, before = gaps.max(), gaps[-1]
    if widest > before + _WIDER:
        message = (
            f"Past c = 0 the {metric.label.lower()} closes on the training rows, but on "
            f"held-out rows it goes from {before:.1%} to as much as {widest:.1%}. With this "
            "few people, that stretch follows noise in places."
        )
        yield Notice("stretch_overfits", message, warning=True)
