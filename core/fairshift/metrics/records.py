"""A scorecard's figures under the keys that JSON gives them."""

from collections.abc import Sequence
from typing import Any

from fairshift.arrays import Floats, Ints
from fairshift.metrics.counts import Breakdown, Counts
from fairshift.metrics.definitions import FAIRNESS, TALLY, Metric
from fairshift.metrics.operating import Costs
from fairshift.metrics.rates import Estimate
from fairshift.metrics.tally import Tally

GROUP_METRICS = (*TALLY, Metric.RATIO_TO_EVERYONE, Metric.IMPACT_RATIO, Metric.ADVERSE_RATIO)


def overall_figures(counts: Counts, costs: Costs | None) -> dict[str, Floats | Ints]:
    """A scorecard's own figures, for one setting or for a row of them."""
    tally = counts.everyone
    figures: dict[str, Floats | Ints] = {"n": tally.n, "unlabelled": tally.unlabelled}
    figures |= dict(zip(("tp", "fp", "fn", "tn"), tally.confusion, strict=True))
    figures |= {
        metric.value: counts.estimate(metric).value
        for metric in (*TALLY, *FAIRNESS, Metric.BAD_AMONG_FAVOURED)
    }
    figures |= {"cost": costs.per_thousand(tally)} if costs else {}
    return {name: each[()] for name, each in figures.items()}


def as_record(counts: Counts, costs: Costs | None = None) -> dict[str, Any]:
    """One setting's scorecard under the keys that JSON gives it."""
    estimates = {metric: counts.estimate(metric) for metric in (*TALLY, *FAIRNESS)}
    groups = [group for part in counts.breakdowns for group in _group_records(part)]
    cost = {"cost": float(costs.per_thousand(counts.everyone))} if costs else {}
    bad = counts.everyone.bad_among_favoured()
    ranges = {"bad_among_favoured": (float(bad.low), float(bad.high))}
    if costs:
        least, most = costs.range_per_thousand(counts.everyone)
        ranges["cost"] = (float(least), float(most))
    more = {"bad_among_favoured": float(bad.value), "ranges": ranges, "groups": groups}
    return _tally_record(counts.everyone, estimates) | cost | more


def _group_records(part: Breakdown) -> Sequence[dict[str, Any]]:
    estimates = {metric: part.estimate(metric) for metric in GROUP_METRICS}
    rates = part.favoured
    facts = {
        "in_headline": rates.in_headline,
        "is_reference": rates.is_reference,
        "p_value": rates.p_values(),
        "shortfall": rates.shortfalls(),
    }
    return [
        {"attribute": part.attribute, "group": group}
        | _tally_record(part.tally[at], {metric: each[at] for metric, each in estimates.items()})
        | {name: each[at].item() for name, each in facts.items()}
        for at, group in enumerate(part.groups)
    ]


def _tally_record(tally: Tally, estimates: dict[Metric, Estimate]) -> dict[str, Any]:
    return {
        "n": round(float(tally.n)),
        "unlabelled": round(float(tally.unlabelled)),
        **dict(
            zip(
                ("tp", "fp", "fn", "tn"),
                (round(float(each)) for each in tally.confusion),
                strict=True,
            )
        ),
        **{metric.value: float(each.value) for metric, each in estimates.items()},
        "intervals": {
            metric.value: (float(each.low), float(each.high)) for metric, each in estimates.items()
        },
    }
