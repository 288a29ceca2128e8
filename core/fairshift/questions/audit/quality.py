"""Predictive quality, at the chosen threshold and at every other: the ROC and precision-recall
curves, and a slider's frames along them.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from sklearn.metrics import average_precision_score, roc_auc_score

from fairshift.arrays import Floats
from fairshift.metrics.cautions import cautions_by_setting
from fairshift.metrics.counts import Counts
from fairshift.metrics.definitions import QUALITY, Metric
from fairshift.metrics.operating import Costs, CutoffKind
from fairshift.metrics.standard import Criterion
from fairshift.metrics.tally import Tally
from fairshift.notices import Notice
from fairshift.people.labels import POSITIVE, UNKNOWN, Outcome
from fairshift.questions.analysis.audited import Audit, ScoredRows
from fairshift.render import formats, style
from fairshift.render.blocks import Block, Cells, Say, Sheet
from fairshift.render.charts import notion_rates_charts
from fairshift.render.phrases import cost_text, step_label
from fairshift.render.scene import Chart, Frame, Scene, Slider
from fairshift.render.tiles import confusion_table, cost_tile, cutoff_slider, metric_tile
from fairshift.text import Part, Text, sentences

BEYOND_F1 = (Metric.BALANCED_ACCURACY, Metric.MATTHEWS)
# In pixels: low enough to leave room for the card and the slider on the same screen.
_CURVE_HEIGHT = 235
_RATES_HEIGHT = 250
_UNIT_RANGE = (-0.03, 1.03)  # with a margin, so that a mark at 0 or 1 is drawn whole


class Sweep(NamedTuple):
    """`counts` has a first axis for `values`, which are thresholds or else selection rates.

    `expected` is the selection rate that a model of ours should come near at each of them.
    """

    values: Floats
    counts: Counts
    expected: Floats | float = np.nan


def sweep(audit: Audit) -> Sweep:
    """Return the counts at each step of the slider, which moves the threshold or the rate."""
    subject = audit.subject
    cutoff = audit.cutoff
    if subject.model:
        result, point = subject.model
        along = result.along_cutoff(point)
        return Sweep(cutoff.steps(), along.counts, along.expected)
    if cutoff.holds is CutoffKind.THRESHOLD:
        thresholds = np.union1d(subject.steps if subject.has_scores else [], cutoff.value)
        return Sweep(thresholds, subject.own.count_at(thresholds))
    rates = cutoff.steps()
    scores = subject.own
    return Sweep(rates, scores.count_at(scores.thresholds(cutoff, rates)))


def quality_sentence(everyone: Tally, outcome: Outcome) -> Text:
    """Return the accuracy beside that of random decisions, and the recall if it is defined."""
    accuracy = Text(
        "Accuracy is {accuracy}, against {random} from selecting as many people at random.",
        accuracy=formats.percent(everyone.rate(Metric.ACCURACY).value),
        random=formats.percent(everyone.accuracy_at_random()),
    )
    recall = float(everyone.rate(Metric.RECALL).value)
    if math.isnan(recall):
        return accuracy
    template = "Of those whose outcome is {positive}, {recall} are predicted correctly."
    detected = Text(template, positive=outcome.positive_label, recall=formats.share(recall))
    return sentences(accuracy, detected)


def cost_fact(audit: Audit) -> Text:
    """Return what the errors cost, for the card. It is empty without costs and outcomes."""
    costs = audit.operating_point.costs
    if not (costs and audit.subject.has_labels):
        return Text()
    return Text("{cost} for each 1,000 people.", cost=cost_text(audit.counts.everyone, costs))


def quality_blocks(audit: Audit) -> list[Block]:
    """Return the cheapest threshold, if errors have costs, and precision and recall by outcome."""
    subject = audit.subject
    if not subject.has_labels:
        return []
    everyone = audit.counts.everyone
    outcome = subject.cohort.outcome
    rows = [
        _class_row(outcome.positive_label, everyone),
        _class_row(outcome.negative_label, everyone.for_other_class()),
    ]
    costs = audit.operating_point.costs
    cheapest = _cheapest_sentence(audit, costs) if costs and subject.has_scores else ""
    return [Say(cheapest), Sheet(rows)]


def _class_row(outcome: Part, tally: Tally) -> Cells:
    row: Cells = {"Outcome to detect": outcome}
    for metric in QUALITY:
        if metric is not Metric.ACCURACY:  # which is the same for both outcomes
            row[metric.label] = formats.with_interval(metric, tally.estimate(metric))
    return row


def _cheapest_sentence(audit: Audit, costs: Costs) -> Text:
    scores = audit.subject.own
    cheapest = scores.cheapest(costs)
    counts = scores.count_at(np.array([cheapest, audit.threshold]))
    least_cost, present_cost = costs.total(counts.everyone)
    return Text(
        "The cheapest threshold is {cheapest:g}: the errors cost {least} there, and "
        "{present} now. It was found on these same rows, so it is a little optimistic.",
        cheapest=cheapest,
        least=formats.amount(least_cost),
        present=formats.amount(present_cost),
    )


def threshold_scene(audit: Audit) -> Scene:
    """Return the quality figures, the confusion matrix and both curves, at each step."""
    subject = audit.subject
    outcome = subject.cohort.outcome
    costs = audit.operating_point.costs
    values, counts, expected = sweep(audit)
    estimates = {metric: counts.estimate(metric) for metric in (*QUALITY, *BEYOND_F1)}
    cautions = cautions_by_setting(counts.everyone, subject.decided, expected)
    frames = []
    for step, value in enumerate(values):
        everyone = counts.everyone[step]
        tiles = [
            metric_tile(metric, estimate[step], outcome=outcome)
            for metric, estimate in estimates.items()
        ]
        if costs:
            tiles.append(cost_tile(everyone, costs))
        frame = Frame(
            _frame_label(audit, value),
            note=quality_sentence(everyone, outcome),
            warning=_first_message(cautions[step]),
            tiles=tiles,
            table=confusion_table(everyone, outcome),
        )
        frames.append(frame)
    charts = _curves(audit, values, counts) if subject.has_scores else []
    return Scene(charts, frames, _slider(audit, values))


def rates_scene(audit: Audit, criterion: Criterion) -> Scene:
    """Return each group's rates that the criterion compares, at each step."""
    values, counts, expected = sweep(audit)
    cautions = cautions_by_setting(counts.everyone, audit.subject.decided, expected)
    frames = [
        Frame(_frame_label(audit, value), warning=_first_message(notices))
        for value, notices in zip(values, cautions, strict=True)
    ]
    charts = notion_rates_charts(counts, criterion, height=_RATES_HEIGHT)
    return Scene(charts, frames, _slider(audit, values))


def _frame_label(audit: Audit, value: float) -> str:
    subject = audit.subject
    return step_label(audit.cutoff.holds, value, subject.applicants, subject.own.sign)


def _first_message(notices: Sequence[Notice]) -> Part:
    return notices[0].message if notices else ""


def _slider(audit: Audit, values: Floats) -> Slider | None:
    return cutoff_slider(audit.cutoff.holds, values) if audit.subject.has_scores else None


def _curves(audit: Audit, values: Floats, counts: Counts) -> list[Chart]:
    """Return the precision-recall curve and the ROC curve, with a ring that follows the slider."""
    everyone = counts.everyone[0]
    base_rate = float(everyone.positive_labels().value)
    outcome = audit.subject.cohort.outcome
    sign = audit.subject.own.sign
    hover = [step_label(audit.cutoff.holds, value, int(everyone.n), sign) for value in values]
    steps = list(range(len(values)))

    def curve(title: Text, x_metric: Metric, y_metric: Metric, at_random: list[float]) -> Chart:
        """`at_random` has the heights of a random classifier's line, at x = 0 and x = 1."""
        x = counts.estimate(x_metric).value
        y = counts.estimate(y_metric)
        still = [
            style.band(x, y, style.BLUE),
            style.line([0, 1], at_random, style.GREY, "dot", 1.5),
            style.words([0.5], [np.mean(at_random)], ["random"], "bottom right"),
            style.line(x, y.value, style.BLUE, hovertext=hover, customdata=steps),
        ]
        moving = [[style.ring(*point)] for point in zip(x, y.value, strict=True)]
        x_axis = style.metric_axis(x_metric, _UNIT_RANGE, formats.metric_name(x_metric, outcome))
        y_axis = style.metric_axis(y_metric, _UNIT_RANGE, formats.metric_name(y_metric, outcome))
        layout = style.layout(x_axis, y_axis, right=20)
        return Chart(title, layout, still, moving, _CURVE_HEIGHT, overlaid=True)

    average_precision, auc = _areas_under_curves(audit.subject)
    title = Text("Precision and recall (average precision {area:.2f})", area=average_precision)
    roc_title = Text("ROC curve (AUC {area:.2f})", area=auc)
    return [
        curve(title, Metric.RECALL, Metric.PRECISION, [base_rate, base_rate]),
        curve(roc_title, Metric.FALSE_POSITIVE_RATE, Metric.RECALL, [0, 1]),
    ]


def _areas_under_curves(subject: ScoredRows) -> tuple[float, float]:
    """Return the average precision and the ROC AUC. Both are NaN unless both outcomes occur."""
    people = subject.people
    is_labelled = people.labels != UNKNOWN
    y_true = people.labels[is_labelled] == POSITIVE
    if not 0 < y_true.sum() < len(y_true):
        return math.nan, math.nan
    scores = subject.scores[is_labelled]
    weights = people.sampling.masses_of(len(people))[is_labelled]
    average_precision = average_precision_score(y_true, scores, sample_weight=weights)
    return average_precision, roc_auc_score(y_true, scores, sample_weight=weights)
