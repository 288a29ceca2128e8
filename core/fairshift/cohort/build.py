"""Tables and roles become a cohort."""

from collections.abc import Sequence
from dataclasses import replace
from operator import attrgetter

import numpy as np
import pandas as pd

from fairshift.arrays import Floats, Ints, Mask
from fairshift.cohort.analysis_settings import AnalysisSettings, Sources
from fairshift.cohort.cohort import Cohort, Origin, TodaysProcess
from fairshift.cohort.same_person import with_copies_together, with_person_column, with_repeated_id
from fairshift.cohort.screening import screened
from fairshift.metrics.counts import People
from fairshift.metrics.sampling import Sampling
from fairshift.models.estimators import columns_picked
from fairshift.models.model_path import Inputs
from fairshift.notices import InputError, Notice, counted, quoted
from fairshift.people.counted import check_layout
from fairshift.people.decisions import is_assumed, outcome_without_label, read_scores
from fairshift.people.derived import birth_columns, with_derived, with_named_dates
from fairshift.people.direction import direction_notice
from fairshift.people.labels import (
    UNKNOWN,
    Call,
    LabelCut,
    Outcome,
    check_same_labels,
    matching_value,
    read_labels,
)
from fairshift.people.left_out import left_out
from fairshift.people.protected import read_attributes
from fairshift.people.roles import Roles
from fairshift.people.row_weights import likely_count, read_amounts
from fairshift.people.traits import trait_of
from fairshift.reading.ambiguity import refuse_ambiguous
from fairshift.reading.combining import stack
from fairshift.reading.spelling import matching_name
from fairshift.reading.table import Table, as_categories, unread_in


def build_cohort(sources: Sources, roles: Roles, *, needs_label: bool = True) -> Cohort:
    roles = roles.spelt_for(sources.table)
    test, new = (each and with_named_dates(each, roles) for each in (sources.test, sources.new))
    sources = Sources(with_named_dates(sources.table, roles), test, new)
    table, origin = _stacked(sources, roles)
    refuse_ambiguous(table.ambiguities, roles.deciding)
    check_layout(table, roles)
    whole = table = with_derived(table, roles)
    notices, given = list(table.notices), roles
    kept = np.ones(len(table), bool)
    if kept_by := [where for where in roles.keep if where.values]:
        kept = np.all([where.rows(table) for where in kept_by], axis=0)
        notices.append(
            Notice("filtered", f"The filter keeps {kept.sum():,} of {len(whole):,} rows.")
        )
    if not np.any(kept & (origin == Origin.MAIN)):
        raise InputError(
            "No row is left to learn from: the filter leaves none, or all are marked as new. "
            "Choose other values."
        )
    sampling, rows = _sampling(sources, table, roles, np.flatnonzero(kept), notices)
    if len(rows) < len(whole):
        table, origin = whole.where(rows), origin[rows]
        given = _after_filter(roles, whole, table)
    if roles.label:
        label = table.frame[roles.label]
        own_file = origin <= (Origin.NEW if sources.new is None else Origin.MAIN)
        if not LabelCut.stated(label, given.positive):
            check_same_labels(label[own_file], label[~own_file])
        outcome, labels, on_label = read_labels(label, given.positive, given.favourable)
    elif roles.audited and not needs_label:
        outcome = outcome_without_label(table.frame[roles.audited.column], roles.audited, roles)
        labels, on_label = np.full(len(table), UNKNOWN, np.int8), []
    else:
        raise InputError(
            "Choose the label: the column with each person's outcome. Decisions with no "
            "label can only be audited.",
            "label",
        )
    roles = replace(
        roles, calls=tuple(_placed(call, table, roles, outcome) for call in roles.calls)
    )
    own = roles.today if needs_label else roles.audited
    outcome = replace(outcome.called(roles.calls), is_assumed=is_assumed(roles, outcome, own))
    if outcome.is_assumed:
        notices.insert(0, direction_notice(outcome))
    ages = birth_columns(sources.table, roles)
    attributes, on_groups = read_attributes(table, given, sampling.counts, ages)
    # A column that another file lacks would tell the files apart, and nothing else.
    others = [each for each in (sources.new, sources.test) if each is not None]
    features = [
        column
        for column in roles.features(table)
        if all(matching_name(column, each.columns) for each in others)
    ]
    people = People(
        labels,
        attributes,
        outcome.favourable_is_positive,
        sampling,
        unread=_any_unread(table, [roles.label]),
        unread_groups=_any_unread(table, roles.protected),
    )
    cohort = Cohort(
        roles,
        table.frame,
        roles.kinds(table, features),
        outcome,
        people,
        origin,
        len(whole),
        (*notices, *on_label, *on_groups),
        table.native,
        table.readings,
        roles.kinds(table, table.columns),
        unread=table.unread,
    )
    return with_repeated_id(cohort)


def _any_unread(table: Table, columns: Sequence[str | None]) -> Mask | None:
    marked = np.any([unread_in(table.unread, each, len(table)) for each in columns], axis=0)
    return marked if marked.any() else None


def _placed(call: Call, table: Table, roles: Roles, outcome: Outcome) -> Call:
    """A value that the label lacks may be the label's cut, or one of the user's own decisions."""
    own = roles.today or roles.audited
    if call.column or matching_value(call.value, (*outcome.positive, *outcome.negative)):
        return call
    if call.value in roles.positive:
        return replace(call, value=outcome.positive[0])
    if own and not own.is_score:
        decisions = list(as_categories(table.frame[own.column]).categories)
        return replace(call, column=own.column) if matching_value(call.value, decisions) else call
    return call


def build_cohort_to_fit(sources: Sources, settings: AnalysisSettings) -> Cohort:
    cohort = _with_todays_process(_for_models(sources, settings))
    new = cohort.rows_from(Origin.NEW)
    has_groups = len(new) and all(
        each.known_groups() > 1 for each in cohort.people.take(new).attributes
    )
    served = new if has_groups else cohort.rows_from(Origin.MAIN)
    people = cohort.people.with_main_groups(served, cohort.rows_from(Origin.TEST))
    return _screened(replace(cohort, people=people), sources.table, settings)


def _for_models(sources: Sources, settings: AnalysisSettings) -> Cohort:
    cohort = with_person_column(build_cohort(sources, settings.roles))
    return with_copies_together(cohort).expanded(settings.seed)


def _screened(cohort: Cohort, table: Table, settings: AnalysisSettings) -> Cohort:
    if Inputs.FEATURES not in settings.learner.reads:
        return cohort
    roles = cohort.roles
    protected = [each for each in cohort.people.attributes if each.name in roles.protected]
    needed = columns_picked(settings.model, list(cohort.features))
    screening = screened(cohort.frame, cohort.features, protected, roles.use, needed)
    ignored = (column for column, role in roles.by_column.items() if role == "ignored")
    notices = screening.notices(left_out(table, ignored))
    return replace(cohort, screening=screening, notices=(*cohort.notices, *notices))


def _with_todays_process(cohort: Cohort) -> Cohort:
    if (today := cohort.roles.today) is None:
        return cohort
    name = quoted(today.column)
    ranks, notices = read_scores(cohort.frame[today.column], today, cohort.outcome), []
    undecided = None
    if (gaps := np.isnan(ranks)).any():
        if len(np.unique(cohort.origin[~gaps])) < len(np.unique(cohort.origin)):
            raise InputError(
                f"Today's process, {name}, is empty in a whole population or file. Fill it in.",
                "today",
            )
        undecided = cohort.take(np.flatnonzero(gaps))
        cohort, ranks = cohort.take(np.flatnonzero(~gaps)), ranks[~gaps]
        message = (
            f"Left out {counted(int(gaps.sum()), 'row')} with nothing in {name}, so that today's "
            "process and our models are compared on the same people."
        )
        notices.append(Notice("no_decision", message, warning=True))
    served = cohort.rows_from(Origin.NEW if cohort.has_new else Origin.MAIN)
    process = TodaysProcess.of(today, ranks, cohort.people, served, cohort.outcome)
    notices = [*process.notices, *notices, *cohort.notices]
    return replace(cohort, today=process, undecided=undecided, notices=tuple(notices))


def _sampling(
    sources: Sources, table: Table, roles: Roles, rows: Ints, notices: list[Notice]
) -> tuple[Sampling, Ints]:
    """What these rows stand for, and those of them that stand for anyone."""
    counts, weights = (
        _amounts(sources, table, column, setting, rows, notices) if column else None
        for column, setting in ((roles.count, "count"), (roles.weight, "weight"))
    )
    unused = [*roles.features(table), *roles.ignore]
    if not (roles.count or roles.weight) and (column := likely_count(table, unused)):
        message = (
            f"{quoted(column)} looks like a count of people, but each row is taken for one person. "
            "If it is a count, say so, or every figure is wrong."
        )
        notices.append(Notice("looks_like_counts", message, warning=True, settings=("count",)))
    sampling = Sampling(
        None if counts is None else counts.astype(np.int64),
        weights,
        _person_ids(table.frame[roles.person].iloc[rows]) if roles.person else None,
    )
    if sampling.masses is not None and not sampling.masses.all():
        somebody = np.flatnonzero(sampling.masses)
        message = f"Left out {counted(len(rows) - len(somebody), 'row')} that count for nobody."
        notices.append(Notice("rows_skipped", message))
        sampling, rows = sampling.take(somebody), rows[somebody]
    if (weights := sampling.weights) is not None:
        relative = weights / np.average(weights, weights=sampling.counts)
        sampling = replace(sampling, weights=relative if np.ptp(weights) else None)
    return sampling, rows


def _amounts(
    sources: Sources, table: Table, column: str, setting: str, rows: Ints, notices: list[Notice]
) -> Floats:
    values, lacking = table.frame[column], np.zeros(len(table), bool)
    start = len(sources.table)
    for other in filter(None, (sources.new, sources.test)):
        if matching_name(column, other.columns) is None:
            lacking[start : start + len(other)] = True
            message = f"{quoted(other.name)} has no {quoted(column)}, so its rows count alike."
            notices.append(Notice("no_row_weights", message))
        start += len(other)
    given = ~lacking[rows]
    amounts = np.ones(len(rows))
    amounts[given] = read_amounts(values.iloc[rows[given]], setting)
    if setting == "weight":
        amounts[~given] = amounts[given].mean()
    return amounts


def _person_ids(names: pd.Series) -> Ints | None:
    """A row that names nobody is a person of its own. None if nobody has two rows."""
    named, people = pd.factorize(names)
    if len(people) == np.sum(named >= 0):
        return None
    return np.where(named < 0, np.arange(len(names)) + len(names), named)


def _after_filter(roles: Roles, whole: Table, kept: Table) -> Roles:
    """A value that the filter removed is no mistake. One that the table never had still is."""
    known = roles.among_values_of(whole)
    named = attrgetter("positive", "merges", "not_stated")
    if named(known) != named(roles):
        return roles
    narrowed = replace(roles.among_values_of(kept), references=roles.references)
    if not (roles.label and roles.favourable):
        return narrowed
    before = read_labels(whole.frame[roles.label], roles.positive, roles.favourable)[0]
    left = read_labels(kept.frame[roles.label], narrowed.positive, None)[0]
    return replace(narrowed, favourable=None if before.favourable_is_positive else left.negative[0])


def _stacked(sources: Sources, roles: Roles) -> tuple[Table, Ints]:
    table = sources.table
    # Another file can do without a trait, which no model reads.
    features = roles.kinds(table, roles.features(table)).items()
    needed = [c for c, kind in features if c in roles.use or not trait_of(table.frame[c], kind)]
    needed += [where.column for where in roles.keep if where.column in table.kinds]
    needed += [roles.today.column] if roles.today else []
    origin = np.full(len(table), Origin.MAIN, np.int8)
    if sources.new is not None:
        if roles.marks_new:
            raise InputError(
                "Give the new population as a file or by a column's values, not both.",
                "new",
                "new_where",
            )
        table = stack(table, sources.new, needed)
        origin = np.append(origin, np.full(len(sources.new), Origin.NEW))
    elif roles.new_where is not None:
        origin[roles.new_where.rows(with_derived(table, roles))] = Origin.NEW
    if sources.test is not None:
        if not origin.any():
            scored_by = [*roles.protected, *(c for each in roles.one_hot for c in each.columns)]
            needed += [c for c in (*scored_by, roles.label or "") if c in table.kinds]
        table = stack(table, sources.test, needed)
        origin = np.append(origin, np.full(len(sources.test), Origin.TEST))
    return table, origin
