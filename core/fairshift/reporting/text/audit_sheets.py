"""An audit, as tables."""

from collections.abc import Collection, Sequence

import numpy as np
import pandas as pd

from fairshift.analyses.audit.by_group import LawSummary, reference_in
from fairshift.analyses.audit.individuals import SimilarPeople
from fairshift.analyses.audit.slices import Slice
from fairshift.metrics.counts import Counts, Tally
from fairshift.metrics.definitions import QUALITY, TALLY, Metric
from fairshift.reporting.text import formats
from fairshift.tables.labels import Outcome

BEYOND_F1 = (Metric.BALANCED_ACCURACY, Metric.MATTHEWS)
_RATIOS = (Metric.FAVOURABLE_RATE, Metric.RATIO_TO_EVERYONE, Metric.IMPACT_RATIO)


def classes_sheet(everyone: Tally, outcome: Outcome) -> pd.DataFrame:
    tallies = {outcome.positive_name: everyone, outcome.negative_name: everyone.for_other_class()}
    return pd.DataFrame(
        {"Detecting": name}
        | {f.label: formats.with_interval(f, tally.estimate(f)) for f in QUALITY[1:]}
        for name, tally in tallies.items()
    )


def group_figures(
    counts: Counts, has_labels: bool, reference: str | None, headlined: Collection[str]
) -> pd.DataFrame:
    """Every figure for every group, as numbers that sort."""
    metrics = (*_RATIOS, *TALLY[:-1], *BEYOND_F1) if has_labels else _RATIOS
    parts = []
    for part in counts.breakdowns:
        rates = part.rates(Metric.FAVOURABLE_RATE)
        base = reference_in(rates, part.groups, reference)
        estimates = {metric.label: part.estimate(metric) for metric in metrics}
        estimates["Ratio to reference"] = rates.to_group(np.array([base]))
        columns = {
            "Attribute": part.attribute,
            "Group": [group or formats.MISSING_GROUP for group in part.groups],
            "People": part.tally.n,
            **{name: each.value for name, each in estimates.items()},
            "Reference": part.groups[base],
            "In headline": rates.in_headline & (part.attribute in headlined),
            "Favoured": rates.rate.hits,
        }
        if has_labels:
            columns |= dict(zip(("TP", "FP", "FN", "TN"), part.tally.confusion, strict=True))
            columns["No label"] = part.tally.unlabelled
        estimates.pop(Metric.MATTHEWS.label, None)  # it has no interval
        for name, each in estimates.items():
            columns |= {f"{name}, low": each.low, f"{name}, high": each.high}
        parts.append(pd.DataFrame(columns))
    return pd.concat(parts, ignore_index=True)


def law_sheet(summary: LawSummary) -> pd.DataFrame:
    scored = summary.median is not None
    return pd.DataFrame(
        {
            "Attribute": row.attribute,
            "Group": row.group,
            "People": f"{row.people:,}",
            "Past the median" if scored else "Selected": f"{row.selected:,}",
            "Scoring rate" if scored else "Selection rate": formats.percent(row.rate),
            "Impact ratio": formats.decimal(row.impact_ratio),
            "Under 2%": "yes" if row.under_two_percent else "",
        }
        for row in summary.rows
    )


def slices_sheet(slices: Sequence[Slice]) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "Slice": " and ".join(f"{column}: {value}" for column, value in each.conditions),
            "People": f"{each.inside.size:,}",
            "Wrong decisions": formats.with_interval(Metric.ACCURACY, each.inside.estimate()),
            "Everyone else": formats.percent(each.outside.value),
        }
        for each in slices
    )


def pairs_sheet(people: SimilarPeople) -> pd.DataFrame:
    lead = {
        "Pair": np.arange(len(people.pairs)) // 2 + 1,
        "Row": people.pairs.index,
        "Favoured": people.favoured,
    }
    rows = people.pairs.reset_index(drop=True)
    return pd.DataFrame(lead).join(rows.rename(columns={n: f"{n} (in the file)" for n in lead}))


def moves_sheet(moves: pd.DataFrame) -> pd.DataFrame:
    names = {"gain": "Gain the favourable decision", "lose": "Lose it"}
    sheet = moves.fillna(formats.MISSING_GROUP).rename(columns=names)
    return sheet.rename(columns=str.capitalize)
