"""One setting's counts as named figures: in JSON, and as the public scorecard.

A setting is one model at one threshold, or any one set of decisions. Nothing is estimated here.
Rates and their Wilson intervals come from `tally.py`, and the gaps and ratios between groups, with
their Newcombe and MOVER intervals, from `gaps.py`.
"""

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
from fairshift.notices import InputError
from fairshift.people.groups import Attribute, attributes_from
from fairshift.people.labels import UNKNOWN, matching_value
from fairshift.people.protected import with_references, with_unstated
from fairshift.people.roles import Reference
from fairshift.reading.frames import taking_any_frame
from fairshift.reading.spelling import value_key
from fairshift.text import Cell, Number, Text, listed

# The columns of `Scorecard.groups`, in order. The last are there only for a score with outcomes.
_HEADCOUNTS = ("n", "unlabelled", "tp", "fp", "fn", "tn")
GROUP_METRICS = (*TALLY, Metric.RATIO_TO_EVERYONE, Metric.IMPACT_RATIO, Metric.ADVERSE_RATIO)
_GROUP_FACTS = ("intervals", "in_headline", "is_reference", "p_value", "shortfall")
_SCORE_FIGURES = ("auc", "mean_score", "base_rate")

_IN_REPR = (Metric.IMPACT_RATIO, Metric.ACCURACY, Metric.PRECISION, Metric.RECALL)


def overall_figures(counts: Counts, costs: Costs | None) -> dict[str, Floats | Ints]:
    """Return everyone's point estimates by their keys: scalars, or arrays over the settings."""
    figures: dict[str, Floats | Ints] = {**_headcounts(counts.everyone)}
    for metric in (*TALLY, *FAIRNESS, Metric.BAD_AMONG_FAVOURED):
        figures[metric.value] = counts.estimate(metric).value
    if costs:
        figures["cost"] = costs.per_thousand(counts.everyone)
    # Indexing by () turns an array with no axis into a scalar, and leaves any other alone.
    return {name: figure[()] for name, figure in figures.items()}


def scorecard_record(
    counts: Counts, costs: Costs | None = None, scores: Sequence[ScoreQuality] = ()
) -> dict[str, Any]:
    """Return one setting's scorecard as plain values, under the keys that JSON gives it.

    `scores` adds each group's AUC, mean score and base rate, for the attributes that it covers.
    """
    everyone = counts.everyone
    estimates = {metric: counts.estimate(metric) for metric in (*TALLY, *FAIRNESS)}
    record = _tally_record(everyone, estimates)

    bad_outcomes = everyone.bad_among_favoured()
    ranges = {"bad_among_favoured": (float(bad_outcomes.low), float(bad_outcomes.high))}
    if costs:
        record["cost"] = float(costs.per_thousand(everyone))
        least, most = costs.range_per_thousand(everyone)
        ranges["cost"] = (float(least), float(most))

    quality_by_attribute = {quality.attribute: quality for quality in scores}
    groups = []
    for breakdown in counts.breakdowns:
        groups += _group_records(breakdown, quality_by_attribute.get(breakdown.attribute))

    record["bad_among_favoured"] = float(bad_outcomes.value)
    record["ranges"] = ranges
    record["groups"] = groups
    return record


def _headcounts(tally: Tally) -> dict[str, Ints]:
    """Return the people, the unlabelled and the four cells of the confusion matrix, by key."""
    return dict(zip(_HEADCOUNTS, (tally.n, tally.unlabelled, *tally.confusion), strict=True))


def _group_records(breakdown: Breakdown, quality: ScoreQuality | None) -> list[dict[str, Any]]:
    """Return a record of figures for each group of one attribute."""
    estimates = {metric: breakdown.estimate(metric) for metric in GROUP_METRICS}
    selection = breakdown.favoured
    facts_by_group = {
        "in_headline": selection.in_headline,
        "is_reference": selection.is_reference,
        "p_value": selection.p_values(),
        "shortfall": selection.shortfalls(),
    }
    if selection.by_weighting:  # group probabilities give two estimates of each impact ratio
        by_regression = selection.to_reference().value
        by_weighting = selection.by_weighting.to_reference().value
        facts_by_group["ratio_bracket"] = np.sort(np.column_stack([by_regression, by_weighting]))
    if quality:
        score_figures = quality.auc.value, quality.mean_score, quality.base_rate.value
        facts_by_group |= dict(zip(_SCORE_FIGURES, score_figures, strict=True))

    records = []
    for index, group in enumerate(breakdown.groups):
        group_estimates = {metric: estimate[index] for metric, estimate in estimates.items()}
        record: dict[str, Any] = {"attribute": breakdown.attribute, "group": group}
        record |= _tally_record(breakdown.tally[index], group_estimates)
        record |= {name: facts[index].tolist() for name, facts in facts_by_group.items()}
        records.append(record)
    return records


def _tally_record(tally: Tally, estimates: dict[Metric, Estimate]) -> dict[str, Any]:
    """Return one confusion matrix's counts, these estimates and their intervals, by key."""
    record: dict[str, Any] = {}
    for name, count in _headcounts(tally).items():
        record[name] = round(float(count))
    intervals = {}
    for metric, estimate in estimates.items():
        record[metric.value] = float(estimate.value)
        intervals[metric.value] = (float(estimate.low), float(estimate.high))
    record["intervals"] = intervals
    return record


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
        The selection rate: the share of all people who get the favourable decision.
    impact_ratio, parity_gap, opportunity_gap, odds_gap : float
        The worst over the protected attributes.
    intervals : dict
        From a figure's name to its 95% confidence interval, (low, high).
    bad_among_favoured : float
        Of the selected people who have a label, the share whose label is unfavourable.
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
        """Return the scorecard of one setting's counts."""
        record = scorecard_record(counts, costs, scores)
        group_records = record["groups"]
        columns = ["attribute", "group", *_HEADCOUNTS, *map(str, GROUP_METRICS), *_GROUP_FACTS]
        if any("ratio_bracket" in group for group in group_records):
            columns.append("ratio_bracket")
        if scores:
            columns += _SCORE_FIGURES
        groups = pd.DataFrame(group_records, columns=columns)
        # As objects, so that the missing group's name stays None and does not become NaN.
        groups["group"] = pd.Series([group["group"] for group in group_records], dtype=object)
        return cls(**record | {"groups": groups})

    def __repr__(self) -> str:
        figures = []
        for metric in _IN_REPR:
            figure = Number(getattr(self, metric), ".3f").written()
            figures.append(f"{metric} {figure}")
        title = f"Scorecard of {self.n:,} people: {', '.join(figures)}"
        if not len(self.groups):
            return title
        groups = self.groups[["attribute", "group", "n", "favourable_rate", *map(str, _IN_REPR)]]
        table = groups.to_string(
            index=False, float_format="{:.3f}".format, max_rows=40, na_rep="undefined"
        )
        return f"{title}\n{table}"


@taking_any_frame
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
        The labels. A missing one leaves its row in the selection rates, and out of the rest.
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
        The group that ratios compare with, or one for each attribute. By default, the one with
        the highest selection rate. A group such as "Unknown" is listed, but kept out of the overall
        gaps and ratios.

    Returns
    -------
    Scorecard

    Examples
    --------
    >>> card = scorecard([1, 0, 1, 0], [1, 0, 0, 0], sensitive_features=["a", "a", "b", "b"])
    >>> card.accuracy, card.groups["favourable_rate"].tolist()
    (0.75, [0.5, 0.0])
    """
    labels = _as_keys(y_true, "y_true")
    decisions = _as_keys(y_pred, "y_pred")
    _check_rows(labels, decisions)
    positive_key = _as_key(positive)
    favourable_key = positive_key if favourable is None else _as_key(favourable)
    _check_classes(labels, decisions, positive_key, favourable_key)

    attributes = _attributes(sensitive_features, reference, len(labels))
    weights = None if sample_weight is None else _normalised_weights(sample_weight, len(labels))
    people = People(
        labels=np.where(labels.isna(), UNKNOWN, labels == positive_key),
        attributes=attributes,
        favourable_is_positive=favourable_key == positive_key,
        sampling=Sampling(weights=weights),
    )
    is_predicted_positive = (decisions == positive_key).to_numpy()
    return Scorecard.of(people.count(is_predicted_positive))


def _check_rows(labels: pd.Series, decisions: pd.Series) -> None:
    """Raise an `InputError` unless there are rows, and a decision for each of them."""
    if len(labels) != len(decisions) or not len(labels):
        message = Text(
            "y_true has {labels} rows and y_pred {decisions}. Give one of each for every person.",
            labels=len(labels),
            decisions=len(decisions),
        )
        raise InputError(message)
    if decisions.isna().any():
        raise InputError("y_pred has missing values. Leave out the rows with no decision.")


def _check_classes(labels: pd.Series, decisions: pd.Series, positive: str, favourable: str) -> None:
    """Raise an `InputError` unless the data and the two named classes have two values at most."""
    label_values = labels.dropna().unique()
    decision_values = decisions.unique()
    values = {*label_values, *decision_values}
    if len(values) > 2:
        message = Text(
            "y_true has {labels}, and y_pred has {decisions}. Both must use the same two values.",
            labels=listed(Cell, label_values),
            decisions=listed(Cell, decision_values),
        )
        raise InputError(message)
    # Data with one value may leave a named class unseen, but there cannot be three in all.
    makes_three_classes = len(values | {positive, favourable}) > 2
    for argument, named_class in (("positive", positive), ("favourable", favourable)):
        is_neither_of_two = len(values) == 2 and named_class not in values
        if is_neither_of_two or makes_three_classes:
            message = Text(
                "{argument} is {given}, but the values are {values}. Pass one of them as "
                "{argument}.",
                argument=argument,
                given=Cell(named_class),
                values=listed(Cell, sorted(values)),
            )
            raise InputError(message)


def _attributes(
    columns: GroupColumns | None, reference: object, n_rows: int
) -> tuple[Attribute, ...]:
    """Return the protected attributes in these columns, each with any reference group.

    `reference` is None, one group's name, or a mapping from a column to its reference group.
    """
    group_by_column = reference if isinstance(reference, Mapping) else {None: reference}
    references = []
    for column, group in group_by_column.items():
        if group is not None:
            references.append(Reference(None if column is None else str(column), str(group)))

    attributes = () if columns is None else attributes_from(columns, n_rows)
    attributes = tuple(with_unstated(attribute, None) for attribute in attributes)

    names_no_column = any(given.column is None for given in references)
    if names_no_column:
        matches = (matching_value(str(reference), each.named_groups) for each in attributes)
        if not any(matches):
            template = "No group is called {name}. Pass another as reference."
            raise InputError(Text(template, name=Cell(reference)))
    return with_references(attributes, references)


def _normalised_weights(given: ArrayLike, n_rows: int) -> Floats:
    """Return the sample weights, checked and scaled to a mean of 1."""
    weights = pd.to_numeric(pd.Series(np.ravel(given)), errors="coerce").to_numpy(float)
    are_valid = np.all(np.isfinite(weights) & (weights >= 0)) and weights.any()
    if len(weights) != n_rows or not are_valid:
        raise InputError("sample_weight must have a number of 0 or more for each row, not all 0.")
    return weights / weights.mean()


def _as_keys(values: ArrayLike, argument: str) -> pd.Series:
    """Return one column of values as `_as_key` spells them. A missing value stays missing.

    `argument` is the column's name, for an error.
    """
    array = np.asarray(values, dtype=object)
    if array.ndim == 2 and array.shape[1] == 1:
        array = array[:, 0]
    if array.ndim != 1:
        raise InputError(Text("{argument} must be one column of values.", argument=argument))
    codes, distinct = pd.factorize(array)
    keys = np.array([*map(_as_key, distinct), None], dtype=object)  # a missing value's code is −1
    return pd.Series(keys[codes])


def _as_key(value: object) -> str:
    """Return a value as text, under which 1, 1.0, "1" and True are the same."""
    key = value_key(str(value))
    return {"true": "1", "false": "0"}.get(key, key)
