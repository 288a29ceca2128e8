"""The table that New York City's Local Law 144 asks for in the summary of a bias audit.

For every group and intersection it has the selection rate or, for scores, the scoring rate: the
share who score past the overall median. An impact ratio is a group's rate over the highest rate.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from fairshift.metrics.counts import Breakdown
from fairshift.metrics.definitions import Metric
from fairshift.metrics.finding import Doubt
from fairshift.questions.analysis.audited import Audit
from fairshift.questions.audit.by_group import with_intersection
from fairshift.render import formats
from fairshift.render.blocks import Aside, Sheet
from fairshift.text import Cell, Column, Name, Text, joined

UNDER_TWO_PERCENT = 0.02  # the law lets a group under this share of the people be left out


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
    """`unknown` counts, by attribute, the people with no group. `median` is set for scores."""

    rows: tuple[SummaryRow, ...]
    unknown: dict[str, int]
    median: float | None

    @property
    def selects_nobody(self) -> bool:
        return not any(row.selected for row in self.rows)

    @property
    def lowest(self) -> tuple[float, Doubt] | None:
        """Return the lowest impact ratio, and the doubt to raise if it is under the target.

        The law has no significance test, and lets a group of under 2% be left out.
        """
        if self.selects_nobody:
            if self.median is None:
                return None
            return 0, Doubt(Text("nobody scores past the median"))
        counted = [r for r in self.rows if np.isfinite(r.impact_ratio) and not r.under_two_percent]
        if not counted:
            return None
        worst = min(counted, key=lambda row: row.impact_ratio)
        why = Text("Local Law 144's table has {group} under the target", group=Cell(worst.group))
        return worst.impact_ratio, Doubt(why)


def law_summary(audit: Audit) -> LawSummary:
    """Return the law's table. A user's scores are cut at their median, whatever the threshold."""
    subject = audit.subject
    median = None
    selected = audit.favoured
    if subject.has_scores and subject.model is None:
        median = subject.median
        selected = subject.own.raw > median if subject.high_is_wanted else subject.own.raw < median
    people = replace(with_intersection(audit), favourable_is_positive=True)
    rows: list[SummaryRow] = []
    unknown = {}
    for breakdown in people.count(selected).breakdowns:
        rates = breakdown.rates(Metric.FAVOURABLE_RATE)
        unknown[breakdown.attribute] = int(rates.rate.people[~rates.known].sum())
        rows += _summary_rows(breakdown, people.headcount)
    return LawSummary(tuple(rows), unknown, median)


def _summary_rows(breakdown: Breakdown, headcount: int) -> Iterator[SummaryRow]:
    """Yield a row for each of one attribute's recorded groups that has members."""
    rates = breakdown.rates(Metric.FAVOURABLE_RATE)
    rate = rates.rate
    is_listed = rates.known & (rate.size > 0)
    is_small = rate.people < UNDER_TWO_PERCENT * headcount
    # The reference is a listed group, if possible not a small one, with the highest rate. A rate is
    # at most 1, so each bonus outweighs all that comes before it.
    priority = np.nan_to_num(rate.value) + 2 * ~is_small + 4 * is_listed
    impact_ratios = rate.over(rate[priority.argmax()])
    for group in np.flatnonzero(is_listed):
        yield SummaryRow(
            attribute=breakdown.attribute,
            group=str(breakdown.groups[group]),
            people=int(rate.people[group]),
            selected=int(breakdown.tally.cells[group, :, 1].sum()),
            rate=float(rate.value[group]),
            impact_ratio=float(impact_ratios[group]),
            under_two_percent=bool(is_small[group]),
        )


def law_note(summary: LawSummary, high_is_wanted: bool) -> Aside:
    """Return the note under the table."""
    unknown = joined(
        Text("{count} in {attribute}", count=count, attribute=Column(attribute))
        for attribute, count in summary.unknown.items()
    )
    return Aside(
        *_rate_definition(summary, high_is_wanted),
        Text("People with no group recorded: {unknown}.", unknown=unknown),
        "A group under 2% is marked, and is not the reference.",
        "This is not an independent audit, and does not show compliance with Local Law 144.",
    )


def _rate_definition(summary: LawSummary, high_is_wanted: bool) -> Iterator[Text]:
    if summary.median is None:
        yield Text("The selection rate is the share who got the favourable decision.")
        return
    template = "The scoring rate is the share who scored above the overall median of {median:g}."
    if not high_is_wanted:
        template = (
            "A low score is favourable, so the scoring rate is the share who scored below the "
            "overall median of {median:g}."
        )
    yield Text(template, median=summary.median)
    if summary.selects_nobody:
        yield Text("Over half have that best score, so nobody is past it and no ratio is defined.")


def law_sheet(summary: LawSummary) -> Sheet:
    """Return the table. The law asks for every group, so each is a `Name`: never withheld."""
    count_heading, rate_heading = "Selected", "Selection rate"
    if summary.median is not None:
        count_heading, rate_heading = "Past the median", "Scoring rate"
    return Sheet(
        {
            "Attribute": Column(row.attribute),
            "Group": Name(row.group),
            "People": f"{row.people:,}",
            count_heading: f"{row.selected:,}",
            rate_heading: formats.percent(row.rate),
            "Impact ratio": formats.decimal(row.impact_ratio),
            "Under 2%": "yes" if row.under_two_percent else "",
        }
        for row in summary.rows
    )
