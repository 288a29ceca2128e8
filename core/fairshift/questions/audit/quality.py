"""Is it any good, at this threshold and at every other?"""

import math
from dataclasses import dataclass

import numpy as np
import pandas as pd
from sklearn.metrics import average_precision_score, roc_auc_score

from fairshift.arrays import Floats
from fairshift.metrics.cautions import cautions_by_setting
from fairshift.metrics.counts import Counts
from fairshift.metrics.definitions import QUALITY, Metric
from fairshift.metrics.operating import Costs, CutoffKind
from fairshift.metrics.tally import Tally
from fairshift.notices import quoted
from fairshift.people.labels import POSITIVE, UNKNOWN, Outcome
from fairshift.questions.audit.analysis import Audit
from fairshift.render import formats, style
from fairshift.render.charts import group_rates_chart
from fairshift.render.formats import in_100
from fairshift.render.phrases import step_label
from fairshift.render.scene import Chart, Frame, Scene
from fairshift.render.tiles import confusion_table, cost_tile, cutoff_slider, metric_tile

BEYOND_F1 = (Metric.BALANCED_ACCURACY, Metric.MATTHEWS)
_HEIGHT = 235


@dataclass(frozen=True, eq=False)
class Sweep:
    """`counts` is indexed by `values`: thresholds or, where one is held, favourable rates.

    `expected` is the rate against which a model of ours counts as collapsed.
    """

    holds: CutoffKind
    values: Floats
    expected: Floats | float
    counts: Counts
    auc: float
    average_precision: float


@dataclass(frozen=True)
class Cheapest:
    threshold: float
    cost: float
    cost_now: float


def sweep(audit: Audit) -> Sweep:
    subject, cutoff, people = audit.subject, audit.cutoff, audit.subject.people
    values = cutoff.steps()
    expected: Floats | float = np.nan
    if subject.model:
        across = subject.model[0].along_cutoff(subject.model[1])
        counts, expected = across.counts, across.expected
    elif cutoff.holds is CutoffKind.THRESHOLD:
        values = np.union1d(subject.steps if subject.has_scores else [], cutoff.value)
        counts = subject.own.count_at(values)
    else:
        counts = subject.own.count_at(subject.own.thresholds(cutoff, values))
    labelled = people.labels != UNKNOWN
    truth, scores = people.labels[labelled] == POSITIVE, subject.scores[labelled]
    masses = people.sampling.masses_of(len(people))[labelled]
    defined = subject.has_scores and 0 < truth.sum() < len(truth)
    return Sweep(
        cutoff.holds,
        values,
        expected,
        counts,
        float(roc_auc_score(truth, scores, sample_weight=masses)) if defined else np.nan,
        float(average_precision_score(truth, scores, sample_weight=masses)) if defined else np.nan,
    )


def cheapest(audit: Audit, costs: Costs) -> Cheapest:
    own = audit.subject.own
    best = own.cheapest(costs)
    least, now = costs.total(own.count_at(np.array([best, audit.threshold])).everyone)
    return Cheapest(best, float(least), float(now))


def quality_sentence(everyone: Tally, outcome: Outcome) -> str:
    accuracy, recall = (float(everyone.rate(f).value) for f in (Metric.ACCURACY, Metric.RECALL))
    found = (
        ""
        if math.isnan(recall)
        else f" It finds {in_100(recall)} of those who turn out {quoted(outcome.positive_name)}."
    )
    return (
        f"It is right {formats.percent(accuracy)} of the time, against "
        f"{formats.percent(everyone.accuracy_at_random())} from picking as many at random.{found}"
    )


def cheapest_sentence(found: Cheapest) -> str:
    return (
        f"The cheapest threshold is {found.threshold:g}: the errors cost {found.cost:,.6g} "
        f"there, and {found.cost_now:,.6g} now. It was found on these same rows, which flatters it "
        "a little."
    )


def classes_sheet(everyone: Tally, outcome: Outcome) -> pd.DataFrame:
    tallies = {outcome.positive_name: everyone, outcome.negative_name: everyone.for_other_class()}
    return pd.DataFrame(
        {"Detecting": name}
        | {f.label: formats.with_interval(f, tally.estimate(f)) for f in QUALITY[1:]}
        for name, tally in tallies.items()
    )


def threshold_scene(audit: Audit, sweep: Sweep) -> Scene:
    subject, everyone, costs = audit.subject, sweep.counts.everyone, audit.operating_point.costs
    outcome = subject.cohort.outcome
    metrics = (
        (*QUALITY, *BEYOND_F1)
        if subject.has_labels
        else (Metric.FAVOURABLE_RATE, Metric.IMPACT_RATIO)
    )
    estimates = {metric: sweep.counts.estimate(metric) for metric in metrics}
    cautions = cautions_by_setting(everyone, subject.decided, sweep.expected)
    priced = (
        [[cost_tile(everyone[at], costs)] for at in range(len(sweep.values))] if costs else None
    )
    frames = [
        Frame(
            step_label(sweep.holds, value, subject.applicants, subject.own.sign),
            note=quality_sentence(everyone[at], outcome) if subject.has_labels else "",
            warning=next((n.message for n in cautions[at]), ""),
            tiles=[metric_tile(metric, each[at]) for metric, each in estimates.items()]
            + (priced[at] if priced else []),
            table=confusion_table(everyone[at], outcome) if subject.has_labels else (),
        )
        for at, value in enumerate(sweep.values)
    ]
    charts = []
    if subject.has_scores and subject.has_labels:
        precision, auc = (formats.decimal(area, 2) for area in (sweep.average_precision, sweep.auc))
        charts += [
            _curve(
                sweep,
                subject.own.sign,
                f"Precision and recall (average precision {precision})",
                Metric.RECALL,
                Metric.PRECISION,
            ),
            _curve(
                sweep,
                subject.own.sign,
                f"ROC curve (AUC {auc})",
                Metric.FALSE_POSITIVE_RATE,
                Metric.RECALL,
            ),
        ]
    if sweep.counts.breakdowns:
        charts.append(group_rates_chart(sweep.counts, height=_HEIGHT))
    slider = cutoff_slider(sweep.holds, sweep.values)
    return Scene(charts, frames, slider if subject.has_scores else None)


def _curve(sweep: Sweep, sign: int, title: str, across: Metric, up: Metric) -> Chart:
    x, y = (sweep.counts.estimate(metric) for metric in (across, up))
    everyone = sweep.counts.everyone[0]
    base = float(everyone.positive_labels().value)
    chance = [base, base] if up is Metric.PRECISION else [0, 1]
    hover = [step_label(sweep.holds, value, int(everyone.n), sign) for value in sweep.values]
    still = [
        style.band(x.value, y, style.BLUE),
        style.line([0, 1], chance, style.GREY, "dot", 1.5),
        style.words([0.5], [np.mean(chance)], ["chance"], "bottom right"),
        style.line(
            x.value, y.value, style.BLUE, hovertext=hover, customdata=list(range(len(hover)))
        ),
    ]
    axes = (style.metric_axis(metric, [-0.03, 1.03]) for metric in (across, up))
    moving = [[style.ring(*point)] for point in zip(x.value, y.value, strict=True)]
    return Chart(title, style.layout(*axes, right=20), still, moving, _HEIGHT, overlaid=True)
