"""A table before any model is trained: a summary of each column, and each group's base rate."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd

from fairshift.cohort.analysis_settings import Sources
from fairshift.cohort.build import build_cohort
from fairshift.cohort.suspect_features import suspect_features
from fairshift.metrics.counts import Counts
from fairshift.metrics.definitions import Metric
from fairshift.metrics.judging import judge_decisions
from fairshift.metrics.pairs import Pair
from fairshift.metrics.standard import Criterion
from fairshift.metrics.tally import Tally
from fairshift.notices import Notice, Progress
from fairshift.people.labels import POSITIVE, UNKNOWN, Outcome
from fairshift.people.left_out import is_identifier
from fairshift.people.roles import Merge, Roles, Where
from fairshift.questions.analysis.audited import read_column
from fairshift.questions.analysis.workspace import Workspace
from fairshift.questions.shared.roles_words import describe_roles
from fairshift.questions.start.inputs import ModelInputs
from fairshift.reading.columns import Kind
from fairshift.reading.table import Table, as_categories, as_numbers
from fairshift.render import formats
from fairshift.render.blocks import Cells, Lead, Sheet
from fairshift.render.charts import group_rates_chart
from fairshift.render.finding import pair_groups
from fairshift.render.scene import Chart
from fairshift.text import Cell, Column, Group, Name, Part, Text, joined, sentences
from fairshift.text.labels import shortened

_SHOWN_VALUES = 5  # of one column, so that its summary fits on a line or two
_LONGEST_VALUE = 30  # characters, for the same reason
# Rates this close, or this low, could look equal in whole per cent.
_CLOSE_GAP = 0.015
_LOW_RATE = 0.1
_NOTE_BY_NOTICE_CODE = {
    "identifier": "looks like an identifier",
    "looks_like_score": "looks like a model's output",
    "label_leak": "leaks the outcome",
    "looks_like_codes": "may be codes",
    "extreme_value": "has an extreme value",
    "many_categories": "rare values are merged",
}


@dataclass(frozen=True)
class ColumnSummary:
    """One column in brief. `gaps` counts its missing values, and `distinct` its different ones.

    A column of many numbers or dates has `ends`, its least and greatest value. Any other has
    `commonest`, a few values with the number of rows that hold each.
    """

    name: str
    kind: Kind
    gaps: int
    distinct: int
    is_identifier: bool
    commonest: tuple[tuple[str, int], ...]
    ends: tuple[str, str] | None


@dataclass(frozen=True, eq=False)
class Overview:
    """The outcomes by group.

    `counts` treats each label as if it were the decision, so its rates are base rates. `lead` is
    the pair of groups that a verdict on those rates would name. `suspects` maps each doubtful
    feature to the notice about it.
    """

    outcome: Outcome
    counts: Counts
    lead: Pair | None
    suspects: Mapping[str, Notice]
    notices: tuple[Notice, ...]

    def chart(self) -> Chart:
        """Return the chart of each group's base rate."""
        return group_rates_chart(
            self.counts[None],  # as the chart's only frame
            "Outcomes by group, before any model",
            "Share with the favourable outcome",
            Tally.favourable_labels,
            height=250,
        )


def summarise_columns(table: Table) -> tuple[ColumnSummary, ...]:
    return tuple(_summary(table.frame[name], kind) for name, kind in table.kinds.items())


def _range_format(values: pd.Series, kind: Kind) -> str:
    if kind is Kind.DATE:
        return "%Y-%m-%d"
    could_be_years = values.abs().max() < 10_000  # which take no thousands separator
    return ".10g" if could_be_years else ",.10g"


def _summary(values: pd.Series, kind: Kind) -> ColumnSummary:
    distinct = values.nunique()
    commonest = []
    ends = None
    if kind in (Kind.NUMBER, Kind.DATE) and distinct > _SHOWN_VALUES:
        spec = _range_format(values, kind)
        ends = format(values.min(), spec), format(values.max(), spec)
    else:
        sizes = as_categories(values).value_counts().nlargest(_SHOWN_VALUES)
        commonest = [(str(value), int(size)) for value, size in sizes.items() if size]
    return ColumnSummary(
        name=str(values.name),
        kind=kind,
        gaps=int(values.isna().sum()),
        distinct=distinct,
        is_identifier=is_identifier(values, kind),
        commonest=tuple(commonest),
        ends=ends,
    )


def overview_of(work: Workspace, roles: Roles) -> Overview:
    """Return the outcomes by group, from the workspace's cache if they are there."""
    return work.kept("overview", roles, partial(_overview, work.sources, roles))


def _overview(sources: Sources, roles: Roles, progress: Progress) -> Overview:
    if roles.label is None and roles.audited and not roles.audited.is_score:
        # With no outcomes, the audited decisions take their place.
        subject = read_column(sources, roles)
        cohort = subject.cohort
        people = replace(subject.people, labels=subject.scores.astype(int))
    else:
        cohort = build_cohort(sources, roles)
        people = cohort.people
    labelled = people.take(np.flatnonzero(people.labels != UNKNOWN))
    labelled_counts = labelled.count(labelled.labels == POSITIVE)
    progress(0.5, "Looking for columns that leak the outcome")
    suspects = dict(suspect_features(cohort))
    return Overview(
        outcome=cohort.outcome,
        counts=people.count(people.labels == POSITIVE),
        lead=judge_decisions(labelled_counts, Criterion()).lead,
        suspects=suspects,
        notices=(*suspects.values(), *cohort.notices),
    )


def commonest_values(table: Table, column: str, most: int = 1000) -> list[str]:
    """Return a column's `most` commonest values, for a control to offer."""
    sizes = as_categories(table.frame[column]).value_counts()
    ranks = sizes.rank(method="first", ascending=False)
    return list(sizes.index[ranks <= most])


def overview_headline(overview: Overview) -> Lead:
    """Return the number of people, and the base rates of the leading pair or of everyone."""
    everyone = overview.counts.everyone
    if overview.lead is None:
        overall_rate = float(everyone.favourable_labels().value)
        rates = Text("{rate} of everyone", rate=formats.share(overall_rate))
    else:
        rates = _pair_rates(overview.lead)
    outcome = overview.outcome.favourable_label
    return Lead(
        Text("There are {people} people.", people=f"{everyone.n:,}"),
        Text("Share with the outcome {outcome}: {rates}.", outcome=outcome, rates=rates),
    )


def _pair_rates(pair: Pair) -> Text:
    """Return each of the two groups, followed by its rate."""
    could_look_equal = pair.gap < _CLOSE_GAP or max(pair.rates) < _LOW_RATE
    needs_tenths = could_look_equal or any(map(formats.is_few, pair.rates))
    entries = []
    for group, rate in zip(pair_groups(pair), pair.rates, strict=True):
        figure = formats.share(rate, fine=needs_tenths)
        entries.append(Text("{group} {rate}", group=group, rate=figure))
    return joined(entries)


def groups_sheet(overview: Overview) -> Sheet:
    """Return each group's size, its base rate, and the share whose outcome is missing."""
    rows: list[Cells] = []
    for breakdown in overview.counts.breakdowns:
        base_rates = breakdown.tally.favourable_labels().estimate()
        unlabelled = breakdown.tally.unlabelled_rate()
        for index, group in enumerate(breakdown.groups):
            base_rate = formats.with_interval(Metric.FAVOURABLE_RATE, base_rates[index])
            rows.append(
                {
                    "Attribute": Column(breakdown.attribute),
                    "Group": Group(breakdown.attribute, group, is_bare=True),
                    "People": f"{breakdown.tally.n[index]:,}",
                    "Favourable outcome (95% CI)": base_rate,
                    "No outcome": formats.percent(unlabelled.value[index]),
                }
            )
    return Sheet(rows)


def columns_sheet(
    columns: Sequence[ColumnSummary], roles: Roles, overview: Overview | None, inputs: ModelInputs
) -> Sheet:
    """Return each column's type and role, with any doubt about it."""
    role_of = dict.fromkeys(inputs.screening.left_out, "left out") | roles.by_column
    suspects = overview.suspects if overview else {}
    rows: list[Cells] = []
    for column in columns:
        rows.append(
            {
                "Column": Name(column.name),  # as in the file, whatever its display name
                "Type": "category" if column.name in roles.categorical else column.kind.value,
                "Role": role_of.get(column.name, "feature"),
                "Missing": f"{column.gaps:,}",
                "Distinct values": f"{column.distinct:,}",
                "Note": _column_note(column, suspects.get(column.name)),
            }
        )
    return Sheet(rows)


def _column_note(column: ColumnSummary, suspicion: Notice | None) -> str:
    if suspicion is not None:
        return _NOTE_BY_NOTICE_CODE[suspicion.code]
    if column.is_identifier:
        return _NOTE_BY_NOTICE_CODE["identifier"]
    return ""


def carried_roles(before: Roles, now: Roles) -> list[Text]:
    """Return what a second file with the same columns kept of the first one's roles, and lost."""
    kept = "This file has the same columns, so it keeps the roles and settings."
    remarks = [sentences(kept, describe_roles(now))]
    for column, value in _dropped_values(before.keep, now.keep):
        template = "This file has no {value}, so that is dropped from the filter on {column}."
        remarks.append(Text(template, value=Cell(value), column=Column(column)))
    for column, value in _dropped_values(before.merges, now.merges):
        template = "This file has no {value}, so that is dropped from the merge in {column}."
        remarks.append(Text(template, value=Cell(value), column=Column(column)))
    return remarks


def _dropped_values(
    before: Sequence[Where | Merge], now: Sequence[Where | Merge]
) -> list[tuple[str, str]]:
    """Return each (column, value) that the filters or merges named `before`, and do not `now`."""
    named_before = [(rule.column, value) for rule in before for value in rule.values]
    named_now = {(rule.column, value) for rule in now for value in rule.values}
    return [pair for pair in named_before if pair not in named_now]


def score_range(values: pd.Series) -> Text:
    """Return a column's range and median, to help the user state a threshold."""
    column = Column(str(values.name))
    numbers = as_numbers(values.dropna())
    if not len(numbers):
        return Text("{column} is empty.", column=column)
    low, median, high = (Cell(f"{number:g}") for number in np.quantile(numbers, [0, 0.5, 1]))
    template = "{column} runs from {low} to {high}, with a median of {median}."
    return Text(template, column=column, low=low, high=high, median=median)


def values_text(column: ColumnSummary, *, with_sizes: bool = False) -> Text:
    """Return a column's range, or its commonest values and, if asked, their numbers of rows."""
    if column.ends:
        low, high = column.ends
        return Text("{low} to {high}", low=Cell(low), high=Cell(high))
    entries: list[Part] = []
    for value, size in column.commonest:
        cell = Cell(shortened(value, _LONGEST_VALUE))
        entries.append(Text("{value} ({size:,})", value=cell, size=size) if with_sizes else cell)
    not_shown = column.distinct - len(entries)
    if not_shown:
        return Text("{values} and {more:,} more", values=joined(entries), more=not_shown)
    return joined(entries) or Text("empty")


def values_sheet(columns: Sequence[ColumnSummary]) -> Sheet:
    """Return each column's values in brief, under its name in the file."""
    return Sheet({"Column": Name(each.name), "Values": values_text(each)} for each in columns)
