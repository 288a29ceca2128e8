"""On whom do the decisions and the errors fall?"""

import math
from collections.abc import Collection
from dataclasses import replace
from itertools import combinations

import numpy as np
import pandas as pd

from fairshift.arrays import Floats, weighted_quantiles
from fairshift.limits import MAX_GROUPS
from fairshift.metrics.counts import Counts, People
from fairshift.metrics.definitions import TALLY, Metric
from fairshift.metrics.finding import Finding
from fairshift.metrics.gaps import LEAST_GROUP
from fairshift.metrics.rates import Estimate, Rate
from fairshift.metrics.tally import Tally
from fairshift.people.groups import Attribute, intersection
from fairshift.people.labels import UNKNOWN
from fairshift.questions.audit.analysis import Audit
from fairshift.questions.audit.quality import BEYOND_F1
from fairshift.render import formats, style
from fairshift.render.finding import pair_names
from fairshift.render.scene import Chart

_CALIBRATION_BINS = 10
_MOST_LINES = 6
_RATIOS = (
    Metric.FAVOURABLE_RATE,
    Metric.RATIO_TO_EVERYONE,
    Metric.IMPACT_RATIO,
    Metric.ADVERSE_RATIO,
)
CALIBRATION = (
    f"Each point is a band of scores. A band with under {LEAST_GROUP} of a group's people is left "
    "out, so a line can stop short of the highest scores."
)
GROUP_KEY = (
    "The adverse ratio is how many times as often a group gets the unfavourable decision as the "
    "reference. The exact p is the chance of so wide a gap if there were none. The shortfall "
    "is how many more people would be favoured at the reference's rate. A group that is not "
    "judged is too small, or gave no answer."
)


def with_intersection(audit: Audit) -> People:
    """With every two of the attributes crossed, so that sex by race is always there."""
    people, roles = audit.subject.people, audit.subject.cohort.roles
    there = {each.name for each in people.attributes}
    recorded = (a for a in people.attributes[: len(roles.protected)] if not a.is_estimated)
    crossed = map(intersection, combinations(recorded, 2))
    more = (each for each in crossed if each.name not in there)
    return replace(people, attributes=(*people.attributes, *more))


def every_group(audit: Audit) -> Counts:
    """With the crossings that are few enough to read."""
    people = with_intersection(audit)
    few = tuple(each for each in people.attributes if len(each.groups) <= MAX_GROUPS)
    return replace(people, attributes=few).count(audit.decisions)


def group_figures(counts: Counts, has_labels: bool, headlined: Collection[str]) -> pd.DataFrame:
    """Every figure for every group, as numbers that sort."""
    metrics = tuple(dict.fromkeys((*_RATIOS, *TALLY, *BEYOND_F1))) if has_labels else _RATIOS
    parts = []
    for part in counts.breakdowns:
        rates = part.rates(Metric.FAVOURABLE_RATE)
        estimates = {metric.label: part.estimate(metric) for metric in metrics}
        columns = {
            "Attribute": part.attribute,
            "Group": [group or formats.MISSING_GROUP for group in part.groups],
            "People": part.tally.n,
            **{name: each.value for name, each in estimates.items()},
            "Reference": part.groups[rates.reference.item()],
            "Exact p": rates.p_values(),
            "Shortfall": rates.shortfalls(),
            "Judged": rates.in_headline & (part.attribute in headlined),
            "Favoured": part.tally.cells[..., int(part.tally.favourable_is_positive)].sum(axis=-1),
        }
        if has_labels:
            columns |= dict(zip(("TP", "FP", "FN", "TN"), part.tally.confusion, strict=True))
            columns["No outcome"] = part.tally.unlabelled
        estimates.pop(Metric.MATTHEWS.label, None)  # it has no interval
        for name, each in estimates.items():
            columns |= {f"{name}, low": each.low, f"{name}, high": each.high}
        parts.append(pd.DataFrame(columns))
    return pd.concat(parts, ignore_index=True)


def crossing_sentences(crossed: Finding) -> list[str]:
    """Each attribute can pass alone while the people who are in two low groups do not."""
    if not (crossed.lead and crossed.lead.fails):
        return []
    low, high = pair_names(crossed.lead)
    return [f"But with the attributes crossed it fails, for {low} against {high}."]


def chance_sentences(counts: Counts, has_labels: bool) -> list[str]:
    """Whether each attribute's gaps are more than chance."""
    gaps = (Metric.PARITY_GAP, Metric.OPPORTUNITY_GAP, Metric.ODDS_GAP)[: 3 if has_labels else 1]
    sentences = []
    for part in counts.breakdowns:
        verdicts = []
        for metric in gaps:
            gap = counts.only(part).estimate(metric)
            verdict = "more than chance" if gap.excludes_zero else "which could be chance"
            verdict = "for want of rows" if math.isnan(gap.value) else verdict
            figure = formats.with_interval(metric, gap)
            verdicts.append(f"{metric.label.lower()} {figure}, {verdict}")
        sentences.append(f"By {part.attribute}: {'; '.join(verdicts)}.")
    return sentences


def calibration_chart(audit: Audit, attribute: Attribute) -> Chart:
    mean_score, rate = _calibration(audit, attribute)
    known = np.isfinite(rate.value)
    fullest = np.argsort(-known.sum(axis=1), kind="stable")[:_MOST_LINES]
    traces = []
    for symbol, at in zip(style.SYMBOLS, np.sort(fullest), strict=False):
        x, each, group = mean_score[at][known[at]], rate[at][known[at]], attribute.groups[at]
        colour = style.group_colour(at, group)
        name = style.plain(formats.group_name(attribute.name, group), 30)
        if len(x):
            traces += [
                style.band(x, each, colour),
                style.line(x, each.value, colour, width=1.5),
                style.dots(x, each.value, colour, 9, symbol, name=name),
            ]
    axes = style.axis("Score"), style.axis("Share really positive", [0, 1], tickformat=".0%")
    title = f"Calibration by {attribute.name}"
    return Chart(title, style.layout(*axes, legend=True), traces)


def _calibration(audit: Audit, attribute: Attribute) -> tuple[Floats, Estimate]:
    """The mean score and the positive rate, by (group, bin). Under 30 people are undefined."""
    labels, scores = audit.subject.people.labels, audit.subject.own.raw
    sampling = audit.subject.people.sampling
    # Equal widths, since equal counts would crowd the low scores of a rare outcome.
    low, high = weighted_quantiles(scores, np.array([0.005, 0.995]), sampling.masses)
    edges = np.linspace(low, high, _CALIBRATION_BINS + 1)[1:-1]
    cells = attribute.codes * _CALIBRATION_BINS + np.searchsorted(edges, scores, side="right")

    shape = (len(attribute.groups), _CALIBRATION_BINS)
    sums = sampling.sums(2 * labels.astype(int), 6, cells, math.prod(shape))
    rate = Tally.of(sums, favourable_is_positive=True).positive_labels()
    masses = sampling.masses_of(len(scores)) * (labels != UNKNOWN)
    mean = Rate(np.bincount(cells, masses * scores, math.prod(shape)), rate.size)
    enough = rate.people >= LEAST_GROUP
    rate, mean = (r.mapped(lambda part: (part * enough).reshape(shape)) for r in (rate, mean))
    return mean.value, rate.estimate()
