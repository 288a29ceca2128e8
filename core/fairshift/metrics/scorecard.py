"""One setting's counts as named figures: in JSON, and as the public scorecard."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from fairshift.arrays import Floats, GroupColumns, Ints
from fairshift.metrics.counts import Breakdown, Counts, People
from fairshift.metrics.definitions import FAIRNESS, TALLY, Metric
from fairshift.metrics.operating import Costs
from fairshift.metrics.rates import Estimate
from fairshift.metrics.sampling import Sampling
from fairshift.metrics.score_quality import ScoreQuality
from fairshift.metrics.tally import Tally
from fairshift.notices import InputError, listed, quoted
from fairshift.people.groups import Attribute, attributes_from
from fairshift.people.labels import UNKNOWN, matching_value
from fairshift.people.protected import with_references, with_unstated
from fairshift.people.roles import Reference
from fairshift.reading.spelling import value_key

GROUP_METRICS = (*TALLY, Metric.RATIO_TO_EVERYONE, Metric.IMPACT_RATIO, Metric.ADVERSE_RATIO)
_HEADCOUNTS = ("n", "unlabelled", "tp", "fp", "fn", "tn")
_GROUP_FACTS = ("intervals", "in_headline", "is_reference", "p_value", "shortfall")
_OF_SCORES = ("auc", "mean_score", "base_rate")
_PRINTED = (Metric.IMPACT_RATIO, Metric.ACCURACY, Metric.PRECISION, Metric.RECALL)


def overall_figures(counts: Counts, costs: Costs | None) -> dict[str, Floats | Ints]:
    """A scorecard's own figures, for one setting or for a row of them."""
    figures: dict[str, Floats | Ints] = {**_headcounts(counts.everyone)}
    for metric in (*TALLY, *FAIRNESS, Metric.BAD_AMONG_FAVOURED):
        figures[metric.value] = counts.estimate(metric).value
    if costs:
        figures["cost"] = costs.per_thousand(counts.everyone)
    return {name: each[()] for name, each in figures.items()}


def scorecard_record(
    counts: Counts, costs: Costs | None = None, scores: Sequence[ScoreQuality] = ()
) -> dict[str, Any]:
    """One setting's scorecard under the keys that JSON gives it, with any figures of its scores."""
    everyone, bad = counts.everyone, counts.everyone.bad_among_favoured()
    record = _tally_record(everyone, {m: counts.estimate(m) for m in (*TALLY, *FAIRNESS)})
    ranges = {"bad_among_favoured": (float(bad.low), float(bad.high))}
    if costs:
        record["cost"] = float(costs.per_thousand(everyone))
        least, most = costs.range_per_thousand(everyone)
        ranges["cost"] = (float(least), float(most))
    quality = {each.attribute: each for each in scores}
    groups = [
        group
        for part in counts.breakdowns
        for group in _group_records(part, quality.get(part.attribute))
    ]
    return record | {"bad_among_favoured": float(bad.value), "ranges": ranges, "groups": groups}


def _headcounts(tally: Tally) -> dict[str, Ints]:
    return dict(zip(_HEADCOUNTS, (tally.n, tally.unlabelled, *tally.confusion), strict=True))


def _group_records(part: Breakdown, scores: ScoreQuality | None) -> Sequence[dict[str, Any]]:
    estimates = {metric: part.estimate(metric) for metric in GROUP_METRICS}
    rates = part.favoured
    facts = {
        "in_headline": rates.in_headline,
        "is_reference": rates.is_reference,
        "p_value": rates.p_values(),
        "shortfall": rates.shortfalls(),
    }
    if rates.by_weighting:
        both = [each.to_reference().value for each in (rates, rates.by_weighting)]
        facts["ratio_bracket"] = np.sort(np.column_stack(both))
    if scores:
        figures = scores.auc.value, scores.mean_score, scores.base_rate.value
        facts |= dict(zip(_OF_SCORES, figures, strict=True))
    return [
        {"attribute": part.attribute, "group": group}
        | _tally_record(part.tally[at], {metric: each[at] for metric, each in estimates.items()})
        | {name: each[at].tolist() for name, each in facts.items()}
        for at, group in enumerate(part.groups)
    ]


def _tally_record(tally: Tally, estimates: dict[Metric, Estimate]) -> dict[str, Any]:
    return {
        **{name: round(float(each)) for name, each in _headcounts(tally).items()},
        **{metric.value: float(each.value) for metric, each in estimates.items()},
        "intervals": {
            metric.value: (float(each.low), float(each.high)) for metric, each in estimates.items()
        },
    }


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
    bad_among_favoured : float
        Of the favoured people who have a label, the share whose label is unfavourable.
    ranges : dict
        For that figure and `cost`, the least and the most that the missing labels allow.
    groups : pandas.DataFrame
        A row for each group. For a score with outcomes it has `auc`, `mean_score` and `base_rate`.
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
    bad_among_favoured: float
    ranges: dict[str, tuple[float, float]]
    groups: pd.DataFrame
    cost: float = np.nan

    @classmethod
    def of(
        cls, counts: Counts, costs: Costs | None = None, scores: Sequence[ScoreQuality] = ()
    ) -> "Scorecard":
        card = scorecard_record(counts, costs, scores)
        columns = ["attribute", "group", *_HEADCOUNTS, *map(str, GROUP_METRICS), *_GROUP_FACTS]
        columns += ["ratio_bracket"] * any("ratio_bracket" in each for each in card["groups"])
        columns += _OF_SCORES if scores else ()
        groups = pd.DataFrame(card["groups"], columns=columns)
        groups["group"] = pd.Series([group["group"] for group in card["groups"]], dtype=object)
        return cls(**card | {"groups": groups})

    def __repr__(self) -> str:
        overall = ", ".join(f"{metric} {getattr(self, metric):.3f}" for metric in _PRINTED)
        groups = self.groups[["attribute", "group", "n", "favourable_rate", *map(str, _PRINTED)]]
        table = groups.to_string(
            index=False, float_format="{:.3f}".format, max_rows=40, na_rep="undefined"
        )
        title = f"Scorecard of {self.n:,} people: {overall.replace('nan', 'undefined')}"
        return f"{title}\n{table}" if len(groups) else title


def scorecard(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    sensitive_features: GroupColumns | None = None,
    positive: object = 1,
    favourable: object = None,
    sample_weight: ArrayLike | None = None,
    reference: object = None,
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
    sample_weight : array-like of shape (n_samples,), optional
        Survey weights. They change the figures and widen the intervals, but not the counts.
    reference : value or dict, optional
        The group that ratios compare with, or one for each attribute. By default the most
        favoured. A group such as "Unknown" is listed, but kept out of the overall figures.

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
    wanted = positive if favourable is None else favourable
    sides = {"positive": _key(positive), "favourable": _key(wanted)}
    for argument, side in sides.items():
        if (side not in values and len(values) == 2) or len(values | {*sides.values()}) > 2:
            raise InputError(
                f"{argument} is {quoted(side)}, but the values are {listed(sorted(values))}. "
                f"Pass one of them as {argument}."
            )
    people = People(
        np.where(labels.isna(), UNKNOWN, labels == sides["positive"]),
        _attributes(sensitive_features, reference, len(labels)),
        sides["favourable"] == sides["positive"],
        Sampling(weights=None if sample_weight is None else _weights(sample_weight, len(labels))),
    )
    return Scorecard.of(people.count((decisions == sides["positive"]).to_numpy()))


def _attributes(
    columns: GroupColumns | None, reference: object, rows: int
) -> tuple[Attribute, ...]:
    given = reference if isinstance(reference, Mapping) else {None: reference}
    references = [
        Reference(None if name is None else str(name), str(group))
        for name, group in given.items()
        if group is not None
    ]
    attributes = () if columns is None else attributes_from(columns, rows)
    attributes = tuple(with_unstated(each, None) for each in attributes)
    if any(each.column is None for each in references) and not any(
        matching_value(str(reference), each.named_groups) for each in attributes
    ):
        raise InputError(f"No group is called {quoted(reference)}. Pass another as reference.")
    return with_references(attributes, references)


def _weights(given: ArrayLike, rows: int) -> Floats:
    weights = pd.to_numeric(pd.Series(np.ravel(given)), errors="coerce").to_numpy(float)
    are_valid = np.all(np.isfinite(weights) & (weights >= 0)) and weights.any()
    if len(weights) != rows or not are_valid:
        raise InputError("sample_weight must have a number of 0 or more for each row, not all 0.")
    return weights / weights.mean()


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
