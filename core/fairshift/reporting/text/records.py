"""Results as JSON. The keys are public: add to them, and never rename one."""

from collections.abc import Iterable
from dataclasses import asdict
from typing import Any

from pydantic_core import to_json

from fairshift.analyses.cohort import RowCounts
from fairshift.analyses.tradeoff.path_metrics import PathMetrics
from fairshift.metrics.scorecard import as_record
from fairshift.notices import Notice

Record = dict[str, Any]


def result_record(rows: RowCounts, notices: Iterable[Notice]) -> Record:
    return {
        "rows": asdict(rows),
        "notices": [{"code": notice.code, "message": notice.message} for notice in notices],
    }


def point_record(curve: PathMetrics, at: int) -> Record:
    return {
        "c": curve.points[at].c,
        "threshold": curve.thresholds[at],
        "scorecard": as_record(curve.counts[at]),
    }


def strict_json(value: Any) -> str:
    """JSON has no NaN, so an undefined figure is null."""
    return to_json(value, inf_nan_mode="null", fallback=lambda array: array.tolist()).decode()
