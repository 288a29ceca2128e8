"""An audit, as tables."""

from collections.abc import Collection, Mapping, Sequence

import numpy as np
import pandas as pd

from fairshift.analyses.audit.by_group import LawSummary
from fairshift.analyses.audit.individuals import SimilarPeople
from fairshift.analyses.audit.person import Person
from fairshift.analyses.audit.slices import Slice
from fairshift.metrics.counts import Counts
from fairshift.metrics.definitions import QUALITY, TALLY, Metric
from fairshift.metrics.tally import Tally
from fairshift.reporting.text import formats
from fairshift.tables.labels import Outcome

BEYOND_F1 = (Metric.BALANCED_ACCURACY, Metric.MATTHEWS)
_RATIOS = (
    Metric.FAVOURABLE_RATE,
    Metric.RATIO_TO_EVERYONE,
    Metric.IMPACT_RATIO,
    Metric.ADVERSE_RATIO,
)


def classes_sheet(everyone: Tally, outcome: Outcome) -> pd.DataFrame:
    tallies = {outcome.positive_name: everyone, outcome.negative_name: everyone.for_other_class()}
    return pd.DataFrame(
        {"Detecting": name}
        | {f.label: formats.with_interval(f, tally.estimate(f)) for f in QUALITY[1:]}
        for name, tally in tallies.items()
    )


def group_figures(counts: Counts, has_labels: bool, headlined: Collection[str]) -> pd.DataFrame:
    """Every figure for every group, as numbers that sort."""
    metrics = (*_RATIOS, *TALLY[:-1], *BEYOND_F1) if has_labels else _RATIOS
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
            "In headline": rates.in_headline & (part.attribute in headlined),
            "Favoured": part.tally.cells[..., int(part.tally.favourable_is_positive)].sum(axis=-1),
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
            "People": f"{each.inside.people:,}",
            "Wrong decisions": formats.with_interval(Metric.ACCURACY, each.inside.estimate()),
            "Everyone else": formats.percent(each.outside.value),
        }
        for each in slices
    )


def pairs_sheet(people: SimilarPeople) -> pd.DataFrame:
    pair = np.arange(len(people.pairs)) // 2 + 1
    return _led(
        people.pairs, {"Pair": pair, "Row": people.pairs.index, "Favoured": people.favoured}
    )


def person_sheet(person: Person, outcome: Outcome) -> pd.DataFrame:
    """The person, and then their neighbours, nearest first."""
    names = {True: outcome.positive_name, False: outcome.negative_name, None: ""}
    rows = pd.concat([person.row, person.neighbours])
    decisions = [names[each] for each in (person.positive, *person.neighbours_positive.tolist())]
    return _led(rows, {"Row": rows.index, "Decision": decisions})


def _led(rows: pd.DataFrame, lead: Mapping[str, object]) -> pd.DataFrame:
    own = rows.reset_index(drop=True).rename(columns={n: f"{n} (in the file)" for n in lead})
    return pd.DataFrame(lead).join(own)


def moves_sheet(moves: pd.DataFrame) -> pd.DataFrame:
    names = {"gain": "Gain the favourable decision", "lose": "Lose it"}
    sheet = moves.fillna(formats.MISSING_GROUP).rename(columns=names)
    return sheet.rename(columns=str.capitalize)
