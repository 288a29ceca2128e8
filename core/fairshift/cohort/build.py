"""Build a `Cohort` from the user's tables and roles.

`build_cohort` stacks the files, derives columns, filters the rows, and reads the row weights, the
label and the protected groups. `build_cohort_to_fit` goes on to prepare that for training a model.
"""

from collections.abc import Sequence
from dataclasses import replace
from operator import attrgetter

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator

from fairshift.arrays import Floats, Ints, Mask
from fairshift.cohort.analysis_settings import AnalysisSettings, Sources
from fairshift.cohort.cohort import Cohort, Origin, TodaysProcess
from fairshift.cohort.own_model import with_frozen_model, with_model_to_fit
from fairshift.cohort.same_person import with_copies_together, with_person_column, with_repeated_id
from fairshift.cohort.screening import screened
from fairshift.metrics.counts import People
from fairshift.metrics.sampling import Sampling
from fairshift.models.model_path import Inputs
from fairshift.models.own_columns import columns_picked
from fairshift.notices import InputError, Notice, counted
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
from fairshift.people.roles import Roles, Where
from fairshift.people.row_weights import count_warning, likely_count, read_amounts
from fairshift.people.traits import trait_of
from fairshift.reading.ambiguity import refuse_ambiguous
from fairshift.reading.combining import stack
from fairshift.reading.spelling import matching_name
from fairshift.reading.summed import rows_in, sizes_of
from fairshift.reading.table import Table, as_categories, unread_in
from fairshift.text import Column, Name, Text, listed


def build_cohort(
    sources: Sources, roles: Roles, *, needs_label: bool = True, least_groups: int = 2
) -> Cohort:
    """Return the people whom the tables describe, with their labels, groups and features.

    Unless it `needs_label`, as it does to train a model, an audited column can do without one. A
    protected attribute with under `least_groups` groups is refused.
    """
    roles = roles.spelt_for(sources.table)
    sources = _with_dates(sources, roles)
    stacked, origin = _stacked(sources, roles)
    refuse_ambiguous(stacked.ambiguities, roles.deciding)
    summed = sources.table.summed
    if not summed:
        check_layout(stacked, roles)
    unfiltered = with_derived(stacked, roles)

    rows, filter_notices = _filtered_rows(unfiltered, roles, origin)
    sampling, rows, sampling_notices = _sampling(sources, unfiltered, roles, rows)
    table = unfiltered
    filtered_roles = roles
    if len(rows) < len(unfiltered):
        table = unfiltered.where(rows)
        origin = origin[rows]
        filtered_roles = _roles_after_filter(roles, unfiltered, table)

    if roles.label:
        values = table.frame[roles.label]
        outcome, labels, label_notices = _labels_of_all_files(
            sources, values, filtered_roles, origin
        )
    else:
        outcome = _outcome_of_decisions(table, roles, needs_label=needs_label)
        labels = np.full(len(table), UNKNOWN, np.int8)
        label_notices = []
    calls = tuple(_resolved_call(call, table, roles, outcome) for call in roles.calls)
    roles = replace(roles, calls=calls)
    users_column = roles.today if needs_label else roles.audited
    outcome = replace(outcome.called(calls), is_assumed=is_assumed(roles, outcome, users_column))
    direction_notices = [direction_notice(outcome)] if outcome.is_assumed else []

    ages = birth_columns(sources.table, roles)
    attributes, group_notices = read_attributes(
        table, filtered_roles, sampling.counts, ages, least_groups
    )
    people = People(
        labels,
        attributes,
        outcome.favourable_is_positive,
        sampling,
        unread=_unread_rows(table, [roles.label]),
        unread_groups=_unread_rows(table, roles.protected),
    )
    features = [] if summed else _features_in_every_file(sources, table, roles)
    cohort = Cohort(
        roles=roles,
        frame=table.frame,
        features=roles.kinds(table, features),
        outcome=outcome,
        people=people,
        origin=origin,
        rows_read=rows_in(summed, unfiltered.frame.index),
        notices=(
            *direction_notices,
            *unfiltered.notices,
            *filter_notices,
            *sampling_notices,
            *label_notices,
            *group_notices,
        ),
        native=table.native,
        readings=table.readings,
        kinds=roles.kinds(table, table.columns),
        unread=table.unread,
        summed=summed,
    )
    return with_repeated_id(cohort)


def _with_dates(sources: Sources, roles: Roles) -> Sources:
    """Return the files, each with dates in the columns whose roles need them."""
    test = sources.test and with_named_dates(sources.test, roles)
    new = sources.new and with_named_dates(sources.new, roles)
    return Sources(with_named_dates(sources.table, roles), test, new)


def _stacked(sources: Sources, roles: Roles) -> tuple[Table, Ints]:
    """Return one table of the main, new and test files' rows, and each row's `Origin`."""
    table = sources.table
    needed = _columns_needed_in_other_files(table, roles)
    origin = np.full(len(table), Origin.MAIN, np.int8)
    if sources.new is not None:
        if roles.marks_new:
            message = Text("Give the new population as a file or by a column's values, not both.")
            raise InputError(message, "new", "new_where")
        table = stack(table, sources.new, needed)
        origin = np.append(origin, np.full(len(sources.new), Origin.NEW))
    elif roles.new_where is not None:
        is_new = roles.new_where.rows(with_derived(table, roles))
        origin[is_new] = Origin.NEW

    if sources.test is not None:
        if np.all(origin == Origin.MAIN):  # only a new population may lack groups or labels
            one_hot_columns = [column for each in roles.one_hot for column in each.columns]
            to_score = [*roles.protected, *one_hot_columns, roles.label or ""]
            needed += [column for column in to_score if column in table.kinds]
        table = stack(table, sources.test, needed)
        origin = np.append(origin, np.full(len(sources.test), Origin.TEST))
    return table, origin


def _columns_needed_in_other_files(table: Table, roles: Roles) -> list[str]:
    """Return the features, the columns that filter rows, and that of the current process."""
    needed = []
    for column, kind in roles.kinds(table, roles.features(table)).items():
        # Another file can do without a protected trait that no model reads.
        if column in roles.use or not trait_of(table.frame[column], kind):
            needed.append(column)
    needed += [where.column for where in roles.keep if where.column in table.kinds]
    if roles.today:
        needed.append(roles.today.column)
    return needed


def _features_in_every_file(sources: Sources, table: Table, roles: Roles) -> list[str]:
    """Return the features that no file lacks. Any other would only tell the files apart."""
    other_files = [file for file in (sources.new, sources.test) if file is not None]
    return [
        column
        for column in roles.features(table)
        if all(matching_name(column, file.columns) for file in other_files)
    ]


def _filtered_rows(table: Table, roles: Roles, origin: Ints) -> tuple[Ints, list[Notice]]:
    """Return the rows that meet all of the user's conditions, with a notice if there are any."""
    is_kept = np.ones(len(table), bool)
    notices = []
    conditions = [where for where in roles.keep if where.values]
    if conditions:
        matches = np.array([where.rows(table) for where in conditions])
        is_kept = np.logical_and.reduce(matches)
        template = "The filter keeps {kept} of {total} rows."
        kept = rows_in(table.summed, table.frame.index, is_kept)
        total = rows_in(table.summed, table.frame.index)
        notices.append(Notice("filtered", Text(template, kept=kept, total=total)))
        notices += _unread_filter_notices(table, conditions, matches)
    if not np.any(is_kept & (origin == Origin.MAIN)):
        message = Text(
            "No row is left to train on: the filter leaves none, or all are marked as new. Choose "
            "other values."
        )
        raise InputError(message)
    return np.flatnonzero(is_kept), notices


def _unread_filter_notices(
    table: Table, conditions: Sequence[Where], matches: Mask
) -> list[Notice]:
    """Warn of rows that are left out only because a cell of theirs could not be read.

    `matches` is by (condition, row).
    """
    is_unread = np.array([unread_in(table.unread, each.column, len(table)) for each in conditions])
    is_kept = np.logical_and.reduce(matches)
    may_match = np.logical_and.reduce(matches | is_unread) & ~is_kept
    if not may_match.any():
        return []
    by_condition = zip(conditions, is_unread, strict=True)
    columns = [where.column for where, rows in by_condition if rows[may_match].any()]
    message = Text(
        "The filter leaves out {rows} whose {columns} could not be read. Correct those cells, or "
        "empty them if those people do not belong.",
        rows=counted(rows_in(table.summed, table.frame.index, may_match), "row"),
        columns=listed(Column, dict.fromkeys(columns), joiner="or"),
    )
    return [Notice("filter_unread", message, warning=True)]


def _roles_after_filter(roles: Roles, unfiltered: Table, filtered: Table) -> Roles:
    """Return the roles without the values that only the rows which were filtered out have.

    To name such a value is no mistake. To name one that the table never had is, so the roles are
    then returned unchanged, to be refused when they are read.
    """
    named_values = attrgetter("positive", "merges", "not_stated")
    if named_values(roles.among_values_of(unfiltered)) != named_values(roles):
        return roles
    narrowed = replace(roles.among_values_of(filtered), references=roles.references)
    if not (roles.label and roles.favourable):
        return narrowed
    # The favourable value may be gone too, so its side is named by a value that is left.
    before, _, _ = read_labels(unfiltered.frame[roles.label], roles.positive, roles.favourable)
    after, _, _ = read_labels(filtered.frame[roles.label], narrowed.positive, None)
    favourable = None if before.favourable_is_positive else after.negative[0]
    return replace(narrowed, favourable=favourable)


def _sampling(
    sources: Sources, table: Table, roles: Roles, rows: Ints
) -> tuple[Sampling, Ints, list[Notice]]:
    """Return the counts, survey weights and person ids of these rows; the rows kept; and notices.

    Rows whose count or weight is 0 are dropped. Weights are scaled to a mean of 1.
    """
    notices = []
    counts: Ints | None = None
    weights = None
    if roles.count:
        counts = _row_amounts(sources, table, roles.count, "count", rows).astype(np.int64)
        notices += _lacking_column_notices(sources, roles.count)
    if roles.weight:
        weights = _row_amounts(sources, table, roles.weight, "weight", rows)
        notices += _lacking_column_notices(sources, roles.weight)
    row_numbers = table.frame.index[rows]
    sizes = sizes_of(table.summed, row_numbers)
    if sizes is not None:
        counts = sizes if counts is None else counts * sizes
    elif not (roles.count or roles.weight):
        notices += _unnamed_count_warnings(table, roles)
    person_ids = _person_ids(table.frame[roles.person].iloc[rows]) if roles.person else None
    sampling = Sampling(counts, weights, person_ids)

    if sampling.masses is not None and not sampling.masses.all():
        kept = np.flatnonzero(sampling.masses)
        dropped = counted(rows_in(table.summed, row_numbers, sampling.masses == 0), "row")
        message = Text("Left out {rows} with a count or weight of 0.", rows=dropped)
        notices.append(Notice("rows_skipped", message))
        sampling = sampling.take(kept)
        rows = rows[kept]
    if sampling.weights is not None:
        relative = sampling.weights / np.average(sampling.weights, weights=sampling.counts)
        are_all_equal = not np.ptp(sampling.weights)
        sampling = replace(sampling, weights=None if are_all_equal else relative)
    return sampling, rows, notices


def _row_amounts(sources: Sources, table: Table, column: str, setting: str, rows: Ints) -> Floats:
    """Return the count or the weight, as `setting` says, of these rows of the stacked table.

    Rows from a file that lacks the column get a count of 1, or the other rows' mean weight.
    """
    lacks_column = np.zeros(len(table), bool)
    start = len(sources.table)
    for file in filter(None, (sources.new, sources.test)):
        if matching_name(column, file.columns) is None:
            lacks_column[start : start + len(file)] = True
        start += len(file)

    is_given = ~lacks_column[rows]
    amounts = np.ones(len(rows))
    amounts[is_given] = read_amounts(table.frame[column].iloc[rows[is_given]], setting)
    if setting == "weight":
        amounts[~is_given] = amounts[is_given].mean()
    return amounts


def _lacking_column_notices(sources: Sources, column: str) -> list[Notice]:
    """Return a notice for each further file that lacks this column of counts or weights."""
    notices = []
    for file in filter(None, (sources.new, sources.test)):
        if matching_name(column, file.columns) is None:
            message = Text(
                "The file {file} has no column {column}, so its rows all count equally.",
                file=Name(file.name),
                column=Column(column),
            )
            notices.append(Notice("no_row_weights", message))
    return notices


def _unnamed_count_warnings(table: Table, roles: Roles) -> list[Notice]:
    """Return a warning if a column with no role seems to count people."""
    column = likely_count(table, [*roles.features(table), *roles.ignore])
    return [count_warning(column)] if column else []


def _person_ids(names: pd.Series) -> Ints | None:
    """Return an id for each row's person, or None if nobody has two rows.

    A row that names nobody is a person of its own.
    """
    codes, distinct = pd.factorize(names)
    is_named = codes >= 0
    if len(distinct) == np.sum(is_named):
        return None
    unused_ids = np.arange(len(names)) + len(names)
    return np.where(is_named, codes, unused_ids)


def _labels_of_all_files(
    sources: Sources, values: pd.Series, roles: Roles, origin: Ints
) -> tuple[Outcome, Ints, list[Notice]]:
    """Return `read_labels` of the stacked label column, having checked that the files agree."""
    if not LabelCut.stated(values, roles.positive):
        # A new population is in the first file, unless it has a file of its own.
        last_in_first_file = Origin.NEW if sources.new is None else Origin.MAIN
        is_in_first_file = origin <= last_in_first_file
        check_same_labels(values[is_in_first_file], values[~is_in_first_file])
    sizes = sizes_of(sources.table.summed, values.index)
    return read_labels(values, roles.positive, roles.favourable, sizes)


def _outcome_of_decisions(table: Table, roles: Roles, *, needs_label: bool) -> Outcome:
    """Return the two sides of the audited column, for want of a label, or refuse to go on."""
    if roles.audited and not needs_label:
        return outcome_without_label(table.frame[roles.audited.column], roles.audited, roles)
    message = Text(
        "Choose the label: the column with each person's outcome. Decisions with no label can "
        "only be audited."
    )
    raise InputError(message, "label")


def _resolved_call(call: Call, table: Table, roles: Roles, outcome: Outcome) -> Call:
    """Return a display name, attached to what it is for if it names no column or label value.

    It may be for the label's cut, such as ">=70", or for one of the user's own decisions.
    """
    if call.column or matching_value(call.value, (*outcome.positive, *outcome.negative)):
        return call
    if call.value in roles.positive:
        return replace(call, value=outcome.positive[0])
    users_column = roles.today or roles.audited
    if users_column and not users_column.is_score:
        decisions = list(as_categories(table.frame[users_column.column]).categories)
        if matching_value(call.value, decisions):
            return replace(call, column=users_column.column)
    return call


def _unread_rows(table: Table, columns: Sequence[str | None]) -> Mask | None:
    """Return which rows have a cell in these columns that could not be read; None if none has."""
    is_unread = np.any([unread_in(table.unread, column, len(table)) for column in columns], axis=0)
    return is_unread if is_unread.any() else None


def build_cohort_to_fit(sources: Sources, settings: AnalysisSettings) -> Cohort:
    """Return a cohort that is ready for training a model.

    Each person's rows are tied together, counts are expanded into rows, the current process is
    read, the main groups are settled, and the features are screened.
    """
    cohort = build_cohort(sources, settings.roles)
    cohort = with_person_column(cohort)
    cohort = with_copies_together(cohort)
    cohort = cohort.expanded(settings.seed)
    cohort = _with_current_process(cohort)
    cohort = _with_main_groups(cohort)
    if settings.learner.is_frozen:
        return with_frozen_model(cohort, sources, settings.model)
    return _with_screening(cohort, sources.table, settings)


def _with_current_process(cohort: Cohort) -> Cohort:
    """Return the cohort with the current process's decisions, less the rows that lack one."""
    role = cohort.roles.today
    if role is None:
        return cohort
    scores = read_scores(cohort.frame[role.column], role, cohort.outcome)
    is_undecided = np.isnan(scores)
    undecided = None
    warnings = []
    if is_undecided.any():
        origins_left = np.unique(cohort.origin[~is_undecided])
        if len(origins_left) < len(np.unique(cohort.origin)):
            message = Text(
                "The current process, {column}, is empty in a whole population or file. Fill it "
                "in.",
                column=Column(role.column),
            )
            raise InputError(message, "today")
        undecided = cohort.take(np.flatnonzero(is_undecided))
        cohort = cohort.take(np.flatnonzero(~is_undecided))
        scores = scores[~is_undecided]
        message = Text(
            "Left out {rows} with nothing in {column}, so that the current process and our models "
            "are compared on the same people.",
            rows=counted(len(undecided), "row"),
            column=Column(role.column),
        )
        warnings.append(Notice("no_decision", message, warning=True))

    target_rows = cohort.rows_from(Origin.NEW if cohort.has_new else Origin.MAIN)
    process = TodaysProcess.of(role, scores, cohort.people, target_rows, cohort.outcome)
    notices = (*process.notices, *warnings, *cohort.notices)
    return replace(cohort, today=process, undecided=undecided, notices=notices)


def _with_main_groups(cohort: Cohort) -> Cohort:
    """Return the cohort with its main groups settled, by their sizes in the target and test rows.

    The target is the new population, if that has two groups of every attribute to compare.
    """
    new_rows = cohort.rows_from(Origin.NEW)
    new_rows_have_groups = len(new_rows) > 0 and all(
        attribute.known_groups() > 1 for attribute in cohort.people.take(new_rows).attributes
    )
    target_rows = new_rows if new_rows_have_groups else cohort.rows_from(Origin.MAIN)
    people = cohort.people.with_main_groups(target_rows, cohort.rows_from(Origin.TEST))
    return replace(cohort, people=people)


def _with_screening(cohort: Cohort, table: Table, settings: AnalysisSettings) -> Cohort:
    """Return the cohort with protected traits and strong proxies kept from the model."""
    if Inputs.FEATURES not in settings.learner.reads:
        return cohort
    roles = cohort.roles
    uncrossed = [each for each in cohort.people.attributes if each.name in roles.protected]
    needed_by_pipeline = columns_picked(settings.model, list(cohort.features))
    screening = screened(cohort.frame, cohort.features, uncrossed, roles.use, needed_by_pipeline)
    cohort = replace(cohort, screening=screening)
    if isinstance(settings.model, BaseEstimator):
        cohort = with_model_to_fit(cohort, settings.model)
    notices = cohort.screening.notices(also_left_out=left_out(table, roles.only_ignored))
    return replace(cohort, notices=(*cohort.notices, *notices))
