"""The table that New York City's Local Law 144 has an audit's summary give."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from fairshift.metrics.definitions import Metric
from fairshift.metrics.finding import Doubt
from fairshift.questions.analysis.audited import Audit
from fairshift.questions.audit.by_group import with_intersection
from fairshift.render import formats
from fairshift.text import Cell, Text

UNDER_TWO_PERCENT = 0.02


@dataclass(frozen=True, eq=False)
class SummaryRow:
    attribute: str
    group: str
    people: int
    selected: int
    rate: float
    impact_ratio: float
    under_two_percent: bool


@dataclass(frozen=True, eq=False)
class LawSummary:
    """What New York City's Local Law 144 has a summary list. `median` is set for scores."""

    rows: tuple[SummaryRow, ...]
    unknown: dict[str, int]
    median: float | None

    @property
    def lowest(self) -> tuple[float, Doubt] | None:
        """Its lowest ratio, and the doubt if that is under the target.

        The law has no test of chance, and lets a group of under 2% be left out.
        """
        if not any(row.selected for row in self.rows):
            return (
                None if self.median is None else (0, Doubt(Text("nobody scores past the median")))
            )
        counted = [r for r in self.rows if np.isfinite(r.impact_ratio) and not r.under_two_percent]
        if (worst := min(counted, key=lambda row: row.impact_ratio, default=None)) is None:
            return None
        return (
            worst.impact_ratio,
            Doubt(
                Text("Local Law 144's table has {group} under the target", group=Cell(worst.group))
            ),
        )


def law_summary(audit: Audit) -> LawSummary:
    subject, people = audit.subject, with_intersection(audit)
    median, selected = None, audit.favoured
    if subject.has_scores and subject.model is None:
        median, raw = subject.median, subject.own.raw
        selected = raw > median if subject.high_is_wanted else raw < median
    rows, unknown = [], {}
    for part in replace(people, favourable_is_positive=True).count(selected).breakdowns:
        rates = part.rates(Metric.FAVOURABLE_RATE)
        rate, listed = rates.rate, rates.known & (rates.rate.size > 0)
        unknown[part.attribute] = int(rate.people[~rates.known].sum())
        small = rate.people < UNDER_TWO_PERCENT * people.headcount
        # The reference is a listed group, if possible not a small one, with the highest rate.
        best = (np.nan_to_num(rate.value) + 2 * ~small + 4 * listed).argmax()
        ratios = rate.over(rate[best])
        rows += [
            SummaryRow(
                part.attribute,
                str(part.groups[at]),
                int(rate.people[at]),
                int(part.tally.cells[at, :, 1].sum()),
                float(rate.value[at]),
                float(ratios[at]),
                bool(small[at]),
            )
            for at in np.flatnonzero(listed)
        ]
    return LawSummary(tuple(rows), unknown, median)


def law_note(summary: LawSummary, high_is_wanted: bool) -> str:
    rate = "The rate is the share who got the favourable decision."
    if summary.median is not None:
        side = "above" if high_is_wanted else "below, since a low score is favourable,"
        rate = f"The rate is the share who scored {side} the overall median of {summary.median:g}."
        if not any(row.selected for row in summary.rows):
            rate += " Over half have that best score, so nobody is past it and no ratio is defined."
    unknown = ", ".join(f"{count:,} by {name}" for name, count in summary.unknown.items())
    return (
        f"{rate} People with no group recorded: {unknown}. A group under 2% is marked, and is not "
        "the reference. This is no independent audit, and does not show compliance with Local "
        "Law 144."
    )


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
