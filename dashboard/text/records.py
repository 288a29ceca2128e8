"""Results as JSON. The keys are public: add to them, and never rename one."""

import json
import math
from collections.abc import Iterable
from dataclasses import asdict
from typing import Any

from fairshift.analyses.cohort import RowCounts
from fairshift.analyses.curve import Curve
from fairshift.metrics.scorecard import as_record
from fairshift.notices import Notice

Record = dict[str, Any]


def result_record(rows: RowCounts, notices: Iterable[Notice]) -> Record:
    return {
        "rows": asdict(rows),
        "notices": [{"code": notice.code, "message": notice.message} for notice in notices],
    }


def point_record(curve: Curve, at: int) -> Record:
    return {
        "c": curve.points[at].c,
        "threshold": curve.thresholds[at],
        "scorecard": as_record(curve.counts[at]),
    }


def strict_json(value: Any, *, indent: int | None = None) -> str:
    """JSON has no NaN, so an undefined figure is null."""
    return json.dumps(_plain(value), allow_nan=False, indent=indent)


def _plain(value: Any) -> Any:
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    return _plain(value.tolist()) if hasattr(value, "tolist") else value
