"""Whether fairness holds on a new population, in a sentence and a sheet."""

import pandas as pd

from fairshift.analyses.shift.fairness import FairnessUnderShift, Stage
from fairshift.metrics.definitions import Metric
from fairshift.metrics.gaps import LEAST_GROUP
from fairshift.reporting.text import formats
from fairshift.reporting.text.shift import METHOD_NAMES

STAGE_NAMES = ("promised, on old rows", "found, on new rows", "corrected, on new rows")


def under_shift_sentence(fairness: FairnessUnderShift) -> str:
    def ratio(stage: Stage) -> str:
        return formats.decimal(stage.metrics.estimates[Metric.IMPACT_RATIO].value[0], 2)

    if fairness.found.metrics.finding(0).lead is None:
        return (
            f"Our strictest model promises an impact ratio of {ratio(fairness.promised)} on old "
            f"rows. The scored new rows cannot check that: they lack two groups of {LEAST_GROUP} "
            "people."
        )
    return (
        f"Our strictest model promises an impact ratio of {ratio(fairness.promised)} on old rows, "
        f"and gives {ratio(fairness.found)} on new ones. Built for the new population "
        f"({METHOD_NAMES[fairness.method].lower()}), it gives {ratio(fairness.corrected)}."
    )


def under_shift_sheet(fairness: FairnessUnderShift) -> pd.DataFrame:
    rows = []
    for name, stage in zip(STAGE_NAMES, fairness.stages, strict=True):
        row = {"Strictest model": name}
        if stage.covariance is not None:
            row["Covariance left at c = 0"] = formats.decimal(stage.covariance)
        for metric in (Metric.ACCURACY, Metric.IMPACT_RATIO):
            row[metric.label] = formats.with_interval(metric, stage.metrics.estimates[metric][0])
        rates = [
            f"{formats.group_name(pair.attribute, group)} {formats.percent(rate)}"
            for pair in filter(None, [stage.metrics.finding(0).lead])
            for group, rate in zip((pair.group, pair.against), pair.rates, strict=True)
        ]
        rows.append(row | {"Favourable rates": ", ".join(rates) or "too few people to compare"})
    return pd.DataFrame(rows)
