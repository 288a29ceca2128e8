"""The public scorecard: one setting's counts as named figures."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Any

import numpy as np
import pandas as pd

from fairshift.metrics.counts import Breakdown, Counts, LabelsAndGroups, Tally
from fairshift.metrics.definitions import FAIRNESS, TALLY, Metric
from fairshift.metrics.rates import Estimate
from fairshift.notices import InputError, listed, quoted
from fairshift.tables.groups import attributes_from
from fairshift.tables.labels import UNKNOWN
from fairshift.tables.spelling import value_key

_GROUP_FIGURES = (*TALLY, Metric.RATIO_TO_EVERYONE, Metric.IMPACT_RATIO)


@dataclass(frozen=True, eq=False)
class Scorecard:
    """An undefined figure is NaN. `intervals` maps a figure's name to its 95% (low, high)."""

    n: int
    unlabelled: int
    tp: int
    fp: int
    fn: int
    tn: int
    accuracy: float
    precision: float
    recall: float
    f1: float
    false_positive_rate: float
    false_negative_rate: float
    favourable_rate: float
    impact_ratio: float
    parity_gap: float
    opportunity_gap: float
    odds_gap: float
    intervals: dict[str, tuple[float, float]]
    groups: pd.DataFrame


def scorecard(
    y_true: Any,
    y_pred: Any,
    *,
    sensitive_features: Any = None,
    positive: Any = 1,
    favourable: Any = None,
) -> Scorecard:
    """Score decisions against labels, for everyone and for each group.

    Rows are matched by position. A missing label leaves its row in the favourable rates and out
    of the error rates. `favourable` is the value that people want, by default `positive`.
    """
    labels, decisions = _keys(y_true, "y_true"), _keys(y_pred, "y_pred")
    if len(labels) != len(decisions) or not len(labels):
        raise InputError(
            f"y_true has {len(labels)} rows and y_pred {len(decisions)}. Give one of each for "
            "every person."
        )
    if decisions.isna().any():
        raise InputError("y_pred has missing values. Leave out the rows with no decision.")
    values = {*labels.dropna().unique(), *decisions.unique()}
    if len(values) > 2:
        raise InputError(
            f"y_true has {listed(labels.dropna().unique())} and y_pred has "
            f"{listed(decisions.unique())}. Both must use the same two values."
        )
    sides = {"positive": _key(positive), "favourable": _key(positive)}
    if favourable is not None:
        sides["favourable"] = _key(favourable)
    for argument, side in sides.items():
        if (side not in values and len(values) == 2) or len(values | {*sides.values()}) > 2:
            raise InputError(
                f"{argument} is {quoted(side)}, but the values are {listed(sorted(values))}. "
                f"Pass one of them as {argument}."
            )
    people = LabelsAndGroups(
        np.where(labels.isna(), UNKNOWN, labels == sides["positive"]),
        () if sensitive_features is None else attributes_from(sensitive_features, len(labels)),
        sides["favourable"] == sides["positive"],
    )
    card = as_record(people.count((decisions == sides["positive"]).to_numpy()))
    columns = ["attribute", "group", *(f.name for f in fields(Scorecard)[:6]), *_GROUP_FIGURES]
    groups = pd.DataFrame(card["groups"], columns=[*map(str, columns), "intervals", "in_headline"])
    groups["group"] = pd.Series([group["group"] for group in card["groups"]], dtype=object)
    return Scorecard(**card | {"groups": groups})


def as_record(counts: Counts) -> dict[str, Any]:
    """One setting's scorecard under the keys that JSON gives it."""
    estimates = {metric: counts.estimate(metric) for metric in (*TALLY, *FAIRNESS)}
    groups = [group for part in counts.breakdowns for group in _group_records(part)]
    return _tally_record(counts.everyone, estimates) | {"groups": groups}


def _group_records(part: Breakdown) -> Sequence[dict[str, Any]]:
    estimates = {metric: part.estimate(metric) for metric in _GROUP_FIGURES}
    in_headline = part.rates(Metric.FAVOURABLE_RATE).in_headline
    return [
        {"attribute": part.attribute, "group": group}
        | _tally_record(part.tally[at], {metric: each[at] for metric, each in estimates.items()})
        | {"in_headline": bool(in_headline[at])}
        for at, group in enumerate(part.groups)
    ]


def _tally_record(tally: Tally, estimates: dict[Metric, Estimate]) -> dict[str, Any]:
    return {
        "n": int(tally.n),
        "unlabelled": int(tally.unlabelled),
        **dict(zip(("tp", "fp", "fn", "tn"), map(int, tally.confusion), strict=True)),
        **{metric.value: float(each.value) for metric, each in estimates.items()},
        "intervals": {
            metric.value: (float(each.low), float(each.high)) for metric, each in estimates.items()
        },
    }


def _keys(values: Any, argument: str) -> pd.Series:
    """Values as text, under which 1, 1.0, "1" and True are one value."""
    array = np.asarray(values, dtype=object)
    if array.ndim == 2 and array.shape[1] == 1:
        array = array[:, 0]
    if array.ndim != 1:
        raise InputError(f"{argument} must be one column of values.")
    codes, distinct = pd.factorize(array)
    return pd.Series(np.array([*map(_key, distinct), None], dtype=object)[codes])


def _key(value: Any) -> str:
    key = value_key(str(value))
    return {"true": "1", "false": "0"}.get(key, key)
