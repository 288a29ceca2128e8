"""Is it any good, at this threshold and at every other?"""

import math
from typing import NamedTuple

import numpy as np
import pandas as pd
from sklearn.metrics import average_precision_score, roc_auc_score

from fairshift.arrays import Floats
from fairshift.metrics.cautions import cautions_by_setting
from fairshift.metrics.counts import Counts
from fairshift.metrics.definitions import QUALITY, Metric
from fairshift.metrics.operating import Costs, CutoffKind
from fairshift.metrics.standard import Criterion
from fairshift.metrics.tally import Tally
from fairshift.notices import quoted
from fairshift.people.labels import POSITIVE, UNKNOWN, Outcome
from fairshift.questions.analysis.audited import Audit
from fairshift.render import formats, style
from fairshift.render.blocks import Block, Say, Sheet
from fairshift.render.charts import notion_rates_charts
from fairshift.render.phrases import step_label
from fairshift.render.scene import Chart, Frame, Scene
from fairshift.render.tiles import confusion_table, cost_tile, cutoff_slider, metric_tile

BEYOND_F1 = (Metric.BALANCED_ACCURACY, Metric.MATTHEWS)
_HEIGHT = 235


class Sweep(NamedTuple):
    """`counts` is indexed by `values`: thresholds or, where one is held, favourable rates.

    `expected` is the rate against which a model of ours counts as collapsed.
    """

    values: Floats
    counts: Counts
    expected: Floats | float = np.nan


def sweep(audit: Audit) -> Sweep:
    subject, cutoff, own = audit.subject, audit.cutoff, audit.subject.own
    if subject.model:
        result, point = subject.model
        across = result.along_cutoff(point)
        return Sweep(cutoff.steps(), across.counts, across.expected)
    if cutoff.holds is CutoffKind.THRESHOLD:
        thresholds = np.union1d(subject.steps if subject.has_scores else [], cutoff.value)
        return Sweep(thresholds, own.count_at(thresholds))
    rates = cutoff.steps()
    return Sweep(rates, own.count_at(own.thresholds(cutoff, rates)))


def quality_sentence(everyone: Tally, outcome: Outcome) -> str:
    accuracy, recall = (float(everyone.rate(f).value) for f in (Metric.ACCURACY, Metric.RECALL))
    whom = f"Of those whose outcome is {quoted(outcome.positive_name)}"
    found = "" if math.isnan(recall) else f" {whom}, it finds {formats.share(recall)}."
    return (
        f"It is right {formats.percent(accuracy)} of the time, against "
        f"{formats.percent(everyone.accuracy_at_random())} from picking as many at random.{found}"
    )


def quality_blocks(audit: Audit) -> list[Block]:
    """The cheapest threshold, if errors have costs, and how well each outcome is detected."""
    subject, everyone, costs = audit.subject, audit.counts.everyone, audit.operating_point.costs
    if not subject.has_labels:
        return []
    outcome = subject.cohort.outcome
    tallies = {outcome.positive_name: everyone, outcome.negative_name: everyone.for_other_class()}
    classes = pd.DataFrame(
        {"Detecting": name}
        | {f.label: formats.with_interval(f, tally.estimate(f)) for f in QUALITY[1:]}
        for name, tally in tallies.items()
    )
    cheapest = _cheapest_sentence(audit, costs) if costs and subject.has_scores else ""
    return [Say(cheapest), Sheet(classes)]


def _cheapest_sentence(audit: Audit, costs: Costs) -> str:
    best = audit.subject.own.cheapest(costs)
    least, now = costs.total(audit.subject.own.count_at(np.array([best, audit.threshold])).everyone)
    return (
        f"The cheapest threshold is {best:g}: the errors cost {least:,.6g} there, and {now:,.6g} "
        "now. It was found on these same rows, which flatters it a little."
    )


def threshold_scene(audit: Audit) -> Scene:
    subject, holds, costs = audit.subject, audit.cutoff.holds, audit.operating_point.costs
    values, counts, expected = sweep(audit)
    everyone, outcome = counts.everyone, subject.cohort.outcome
    estimates = {metric: counts.estimate(metric) for metric in (*QUALITY, *BEYOND_F1)}
    cautions = cautions_by_setting(everyone, subject.decided, expected)
    frames = [
        Frame(
            step_label(holds, value, subject.applicants, subject.own.sign),
            note=quality_sentence(everyone[at], outcome),
            warning=next((n.message for n in cautions[at]), ""),
            tiles=[metric_tile(metric, each[at]) for metric, each in estimates.items()]
            + ([cost_tile(everyone[at], costs)] if costs else []),
            table=confusion_table(everyone[at], outcome),
        )
        for at, value in enumerate(values)
    ]
    charts = _curves(audit, values, counts) if subject.has_scores else []
    return Scene(charts, frames, cutoff_slider(holds, values) if subject.has_scores else None)


def rates_scene(audit: Audit, criterion: Criterion) -> Scene:
    """The rates that the criterion compares, at this threshold and at every other."""
    subject, holds = audit.subject, audit.cutoff.holds
    values, counts, expected = sweep(audit)
    cautions = cautions_by_setting(counts.everyone, subject.decided, expected)
    frames = [
        Frame(
            step_label(holds, value, subject.applicants, subject.own.sign),
            warning=next((each.message for each in found), ""),
        )
        for value, found in zip(values, cautions, strict=True)
    ]
    charts = notion_rates_charts(counts, criterion, height=250)
    return Scene(charts, frames, cutoff_slider(holds, values) if subject.has_scores else None)


def _curves(audit: Audit, values: Floats, counts: Counts) -> list[Chart]:
    """Precision against recall, and the ROC curve."""
    subject, people, everyone = audit.subject, audit.subject.people, counts.everyone[0]
    labelled = people.labels != UNKNOWN
    truth, scores = people.labels[labelled] == POSITIVE, subject.scores[labelled]
    masses = people.sampling.masses_of(len(people))[labelled]
    precision = auc = formats.UNDEFINED
    if 0 < truth.sum() < len(truth):
        precision = formats.decimal(average_precision_score(truth, scores, sample_weight=masses), 2)
        auc = formats.decimal(roc_auc_score(truth, scores, sample_weight=masses), 2)
    base = float(everyone.positive_labels().value)
    hover = [step_label(audit.cutoff.holds, v, int(everyone.n), subject.own.sign) for v in values]

    def curve(title: str, across: Metric, up: Metric, chance: list[float]) -> Chart:
        x, y = counts.estimate(across).value, counts.estimate(up)
        still = [
            style.band(x, y, style.BLUE),
            style.line([0, 1], chance, style.GREY, "dot", 1.5),
            style.words([0.5], [np.mean(chance)], ["chance"], "bottom right"),
            style.line(x, y.value, style.BLUE, hovertext=hover, customdata=list(range(len(hover)))),
        ]
        axes = (style.metric_axis(metric, [-0.03, 1.03]) for metric in (across, up))
        moving = [[style.ring(*point)] for point in zip(x, y.value, strict=True)]
        return Chart(title, style.layout(*axes, right=20), still, moving, _HEIGHT, overlaid=True)

    title = f"Precision and recall (average precision {precision})"
    return [
        curve(title, Metric.RECALL, Metric.PRECISION, [base, base]),
        curve(f"ROC curve (AUC {auc})", Metric.FALSE_POSITIVE_RATE, Metric.RECALL, [0, 1]),
    ]
