"""Whether fairness holds on a new population, in a sentence and a sheet."""

import pandas as pd

from fairshift.analyses.shift.fairness import FairnessUnderShift, Stage
from fairshift.metrics.definitions import Metric
from fairshift.metrics.gaps import LEAST_GROUP
from fairshift.privacy import LEAST_PEOPLE
from fairshift.reporting.text import formats
from fairshift.reporting.text.shift import METHOD_NAMES
from fairshift.reporting.text.useless import DOES, marked

STAGE_NAMES = ("promised, on old rows", "found, on new rows", "corrected, on new rows")


def under_shift_sentence(fairness: FairnessUnderShift) -> str:
    """A useless model's ratio is left to the sheet, where it is marked."""
    promised, found, corrected = fairness.stages
    if promised.flaw:
        said = f"There is no promise: on old rows even the plain model {DOES[promised.flaw]}."
    else:
        said = f"Our strictest useful model promises {_ratio(promised)} on old rows."
    if found.metrics.finding(found.point).lead is None:
        return (
            f"{said} The scored new rows cannot check fairness: they lack two groups of "
            f"{LEAST_GROUP} people."
        )
    if not promised.flaw:
        said += f" On new rows it {DOES[found.flaw] if found.flaw else f'gives {_ratio(found)}'}."
    built = f"Built for the new population ({METHOD_NAMES[fairness.method].lower()})"
    if corrected.flaw:
        return f"{said} {built}, even the plain model {DOES[corrected.flaw]}."
    return f"{said} {built}, the strictest useful model gives {_ratio(corrected)}."


def _ratio(stage: Stage) -> str:
    ratio = stage.metrics.estimates[Metric.IMPACT_RATIO][stage.point]
    return f"an impact ratio of {formats.with_interval(Metric.IMPACT_RATIO, ratio)}"


def under_shift_sheet(fairness: FairnessUnderShift) -> pd.DataFrame:
    rows = []
    for name, stage in zip(STAGE_NAMES, fairness.stages, strict=True):
        row = {"Strictest useful model": marked(name, stage.flaw)}
        if stage.covariance is not None:
            row["Covariance left"] = formats.decimal(stage.covariance)
        for metric in (Metric.ACCURACY, Metric.IMPACT_RATIO):
            row[metric.label] = formats.with_interval(
                metric, stage.metrics.estimates[metric][stage.point]
            )
        rates = [
            f"{formats.group_name(pair.attribute, group)} {formats.percent(rate)}"
            for pair in filter(None, [stage.metrics.finding(stage.point).lead])
            if min(pair.people) >= LEAST_PEOPLE
            for group, rate in zip((pair.group, pair.against), pair.rates, strict=True)
        ]
        rows.append(row | {"Favourable rates": ", ".join(rates) or "too few people to compare"})
    return pd.DataFrame(rows)
