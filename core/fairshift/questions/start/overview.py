"""What is in the table, before any model is trained?"""

from collections.abc import Iterator, Mapping, Sequence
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
from fairshift.notices import Notice, Progress, quoted
from fairshift.people.labels import POSITIVE, UNKNOWN, Outcome
from fairshift.people.left_out import is_identifier
from fairshift.people.roles import Roles
from fairshift.questions.analysis.audited import read_column
from fairshift.questions.analysis.workspace import Workspace
from fairshift.questions.shared.roles_words import governing
from fairshift.questions.start.inputs import ModelInputs
from fairshift.reading.columns import Kind
from fairshift.reading.table import Table, as_categories, as_numbers
from fairshift.render import formats
from fairshift.render.charts import group_rates_chart
from fairshift.render.finding import pair_groups
from fairshift.render.scene import Chart
from fairshift.text import Text, joined

_SHOWN_VALUES = 5
_FLAGS = {
    "identifier": "looks like an identifier",
    "looks_like_score": "looks like a model's output",
    "label_leak": "gives the label away",
    "looks_like_codes": "may be codes",
    "extreme_value": "has an extreme value",
    "many_categories": "rare values are pooled",
}


@dataclass(frozen=True)
class ColumnSummary:
    """`commonest` has a few values with their rows, or else `ends` has the least and greatest."""

    name: str
    kind: Kind
    gaps: int
    distinct: int
    is_identifier: bool
    commonest: tuple[tuple[str, int], ...]
    ends: tuple[str, str] | None


@dataclass(frozen=True, eq=False)
class Overview:
    """`counts` takes each label as its own decision. `suspects` maps a column to its notice."""

    outcome: Outcome
    counts: Counts
    lead: Pair | None
    suspects: Mapping[str, Notice]
    notices: tuple[Notice, ...]

    def chart(self) -> Chart:
        titles = "Outcomes by group, before any model", "Share who turn out well"
        return group_rates_chart(self.counts[None], *titles, Tally.favourable_labels, height=250)


def summarise_columns(table: Table) -> tuple[ColumnSummary, ...]:
    return tuple(_summary(table.frame[name], kind) for name, kind in table.kinds.items())


def _summary(values: pd.Series, kind: Kind) -> ColumnSummary:
    distinct, commonest, ends = values.nunique(), [], None
    if kind in (Kind.NUMBER, Kind.DATE) and distinct > _SHOWN_VALUES:
        shape = "%Y-%m-%d" if kind is Kind.DATE else ",.10g"
        ends = format(values.min(), shape), format(values.max(), shape)
    else:
        sizes = as_categories(values).value_counts().nlargest(_SHOWN_VALUES)
        commonest = [(str(value), int(size)) for value, size in sizes.items() if size]
    gaps, is_key = int(values.isna().sum()), is_identifier(values, kind)
    return ColumnSummary(str(values.name), kind, gaps, distinct, is_key, tuple(commonest), ends)


def overview_of(work: Workspace, roles: Roles) -> Overview:
    return work.kept("overview", roles, partial(_overview, work.sources, roles))


def _overview(sources: Sources, roles: Roles, progress: Progress) -> Overview:
    if roles.label is None and roles.audited and not roles.audited.is_score:
        subject = read_column(sources, roles)  # with no outcomes, the decisions stand in
        cohort, people = subject.cohort, replace(subject.people, labels=subject.scores.astype(int))
    else:
        cohort = build_cohort(sources, roles)
        people = cohort.people
    labelled = people.take(np.flatnonzero(people.labels != UNKNOWN))
    of_labelled = labelled.count(labelled.labels == POSITIVE)
    progress(0.5, "Looking for columns that give the label away")
    suspects = dict(suspect_features(cohort))
    return Overview(
        cohort.outcome,
        people.count(people.labels == POSITIVE),
        judge_decisions(of_labelled, Criterion()).lead,
        suspects,
        (*suspects.values(), *cohort.notices),
    )


def commonest_values(table: Table, column: str, most: int = 1000) -> list[str]:
    """The values to offer a user, in the column's own order."""
    sizes = as_categories(table.frame[column]).value_counts()
    return list(sizes.index[sizes.rank(method="first", ascending=False) <= most])


def overview_headline(overview: Overview) -> str:
    everyone, outcome = overview.counts.everyone, quoted(overview.outcome.favourable_name)
    rates = _rates_text(overview.lead, float(everyone.favourable_labels().value))
    return f"There are {everyone.n:,} people. With the outcome {outcome}: {rates}."


def _rates_text(pair: Pair | None, overall: float) -> str:
    """A user's values fit no sentence's grammar, so they stand as labels beside their figures."""
    if pair is None:
        return f"{formats.share(overall)} of everyone"
    is_close = pair.gap < 0.015 or max(pair.rates) < 0.1
    fine = is_close or any(map(formats.is_few, pair.rates))
    both = zip(pair_groups(pair), pair.rates, strict=True)
    return joined(
        Text("{name} {rate}", name=name, rate=formats.share(rate, fine=fine)) for name, rate in both
    )


def groups_sheet(overview: Overview) -> pd.DataFrame:
    rows = []
    for part in overview.counts.breakdowns:
        rates, unlabelled = part.tally.favourable_labels().estimate(), part.tally.unlabelled_rate()
        rows += [
            {
                "Attribute": part.attribute,
                "Group": group or formats.MISSING_GROUP,
                "People": f"{part.tally.n[at]:,}",
                "Turn out well": formats.with_interval(Metric.FAVOURABLE_RATE, rates[at]),
                "No outcome": formats.percent(unlabelled.value[at]),
            }
            for at, group in enumerate(part.groups)
        ]
    return pd.DataFrame(rows)


def columns_sheet(
    columns: Sequence[ColumnSummary], roles: Roles, overview: Overview | None, inputs: ModelInputs
) -> pd.DataFrame:
    role = dict.fromkeys(inputs.screening.left_out, "left out") | roles.by_column
    suspects = overview.suspects if overview else {}
    flags = {name: _FLAGS[each.code] for name, each in suspects.items()}
    return pd.DataFrame(
        {
            "Column": column.name,
            "Type": "category" if column.name in roles.categorical else column.kind.value,
            "Role": role.get(column.name, "feature"),
            "Gaps": f"{column.gaps:,}",
            "Values": f"{column.distinct:,}",
            "Note": flags.get(column.name, _FLAGS["identifier"] if column.is_identifier else ""),
        }
        for column in columns
    )


def carried_roles(before: Roles, now: Roles) -> Iterator[str]:
    """What a second file with the same columns kept of the first one's roles."""
    yield f"This file has the same columns, so it keeps the roles and settings. {governing(now)}"
    left = _named_values(now)
    for what, column, value in (each for each in _named_values(before) if each not in left):
        yield f"It has no {quoted(value)}, so that is dropped from the {what} {quoted(column)}."


def _named_values(roles: Roles) -> list[tuple[str, str, str]]:
    filters = [("filter on", each.column, value) for each in roles.keep for value in each.values]
    return filters + [("merge in", m.column, value) for m in roles.merges for value in m.values]


def score_range(values: pd.Series) -> str:
    numbers = as_numbers(values.dropna())
    if not len(numbers):
        return f"{quoted(values.name)} is empty."
    low, middle, high = np.quantile(numbers, [0, 0.5, 1])
    return f"{quoted(values.name)} runs from {low:g} to {high:g}, with a median of {middle:g}."


def values_text(column: ColumnSummary, *, with_sizes: bool = False) -> str:
    if column.ends:
        return " to ".join(column.ends)
    shown = ", ".join(
        f"{quoted(value, 30)} ({size:,})" if with_sizes else quoted(value, 30)
        for value, size in column.commonest
    )
    more = column.distinct - len(column.commonest)
    return f"{shown} and {more:,} more" if more else shown or "empty"


def values_sheet(columns: Sequence[ColumnSummary]) -> pd.DataFrame:
    return pd.DataFrame({"Column": each.name, "Values": values_text(each)} for each in columns)
