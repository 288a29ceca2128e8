"""The public scorecard: one setting's counts as named figures."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from fairshift.arrays import Floats, GroupColumns, Ints
from fairshift.metrics.counts import Breakdown, Counts, LabelsAndGroups, Tally
from fairshift.metrics.definitions import FAIRNESS, TALLY, Metric
from fairshift.metrics.operating import Costs
from fairshift.metrics.rates import Estimate
from fairshift.notices import InputError, listed, quoted
from fairshift.tables.groups import attributes_from
from fairshift.tables.labels import UNKNOWN
from fairshift.tables.spelling import value_key

_GROUP_FIGURES = (*TALLY, Metric.RATIO_TO_EVERYONE, Metric.IMPACT_RATIO)
_PRINTED = (Metric.IMPACT_RATIO, Metric.ACCURACY, Metric.PRECISION, Metric.RECALL)


@dataclass(frozen=True, eq=False, repr=False)
class Scorecard:
    """One setting's figures. An undefined figure is NaN.

    Attributes
    ----------
    n, unlabelled, tp, fp, fn, tn : int
        The people, those with no label, and the confusion matrix of the rest.
    accuracy, precision, recall, f1, false_positive_rate, false_negative_rate : float
        Among the people with a label.
    favourable_rate : float
        The share of all people who get the favourable decision.
    impact_ratio, parity_gap, opportunity_gap, odds_gap : float
        The worst over the protected attributes.
    intervals : dict
        From a figure's name to its 95% interval, (low, high).
    groups : pandas.DataFrame
        A row for each group.
    cost : float
        What the errors cost for each 1,000 people, where costs were given.
    """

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
    cost: float = np.nan

    @classmethod
    def of(cls, counts: Counts, costs: Costs | None = None) -> "Scorecard":
        card = as_record(counts, costs)
        columns = ["attribute", "group", *(f.name for f in fields(cls)[:6]), *_GROUP_FIGURES]
        groups = pd.DataFrame(
            card["groups"], columns=[*map(str, columns), "intervals", "in_headline"]
        )
        groups["group"] = pd.Series([group["group"] for group in card["groups"]], dtype=object)
        return cls(**card | {"groups": groups})

    def __repr__(self) -> str:
        overall = ", ".join(f"{metric} {getattr(self, metric):.3f}" for metric in _PRINTED)
        groups = self.groups[["attribute", "group", "n", "favourable_rate", *map(str, _PRINTED)]]
        table = groups.to_string(
            index=False, float_format="{:.3f}".format, max_rows=40, na_rep="undefined"
        )
        return f"Scorecard of {self.n:,} people: {overall.replace('nan', 'undefined')}" + (
            f"\n{table}" if len(groups) else ""
        )


def scorecard(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    sensitive_features: GroupColumns | None = None,
    positive: object = 1,
    favourable: object = None,
) -> Scorecard:
    """Score decisions against labels, for everyone and for each group.

    Parameters
    ----------
    y_true : array-like of shape (n_samples,)
        The labels. A missing one leaves its row in the favourable rates, and out of the rest.
    y_pred : array-like of shape (n_samples,)
        The decisions, in the same two values. Rows are matched by position.
    sensitive_features : array-like, data frame or dict of columns, optional
        Each person's group, in one attribute or several.
    positive : value, default 1
        The value to detect.
    favourable : value, optional
        The value that people want. By default `positive`.

    Returns
    -------
    Scorecard

    Examples
    --------
    >>> card = scorecard([1, 0, 1, 0], [1, 0, 0, 0], sensitive_features=["a", "a", "b", "b"])
    >>> card.accuracy, card.groups["favourable_rate"].tolist()
    (0.75, [0.5, 0.0])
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
    return Scorecard.of(people.count((decisions == sides["positive"]).to_numpy()))


def overall_figures(counts: Counts, costs: Costs | None) -> dict[str, Floats | Ints]:
    """A scorecard's own figures, for one setting or for a row of them."""
    tally = counts.everyone
    figures: dict[str, Floats | Ints] = {"n": tally.n, "unlabelled": tally.unlabelled}
    figures |= dict(zip(("tp", "fp", "fn", "tn"), tally.confusion, strict=True))
    figures |= {metric.value: counts.estimate(metric).value for metric in (*TALLY, *FAIRNESS)}
    figures |= {"cost": costs.per_thousand(tally)} if costs else {}
    return {name: each[()] for name, each in figures.items()}


def as_record(counts: Counts, costs: Costs | None = None) -> dict[str, Any]:
    """One setting's scorecard under the keys that JSON gives it."""
    estimates = {metric: counts.estimate(metric) for metric in (*TALLY, *FAIRNESS)}
    groups = [group for part in counts.breakdowns for group in _group_records(part)]
    cost = {"cost": float(costs.per_thousand(counts.everyone))} if costs else {}
    return _tally_record(counts.everyone, estimates) | cost | {"groups": groups}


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


def _keys(values: ArrayLike, argument: str) -> pd.Series:
    """Values as text, under which 1, 1.0, "1" and True are one value."""
    array = np.asarray(values, dtype=object)
    if array.ndim == 2 and array.shape[1] == 1:
        array = array[:, 0]
    if array.ndim != 1:
        raise InputError(f"{argument} must be one column of values.")
    codes, distinct = pd.factorize(array)
    return pd.Series(np.array([*map(_key, distinct), None], dtype=object)[codes])


def _key(value: object) -> str:
    key = value_key(str(value))
    return {"true": "1", "false": "0"}.get(key, key)
