"""Detect rows that belong to one person, where the user has named no column for that.

Split across folds, such rows would leak: a model would be scored on people that it was trained on.
Three heuristics are tried in turn, and the first that finds anything settles it: an ignored id that
repeats, any column that behaves like an id, and rows that are exact copies.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from fairshift.arrays import Ints
from fairshift.cohort.cohort import Cohort, Origin
from fairshift.notices import Notice
from fairshift.people.groups import Attribute, joint_cells
from fairshift.people.left_out import is_identifier, is_named_as_id, names_people
from fairshift.people.roles import Role
from fairshift.text import Column, Text

LEAST_PEOPLE = 50  # a column with fewer values is taken for a category
_MOST_OF_ROWS = 0.01  # a value on more of the rows is a place or a kind, and no person
MANY_REPEATS = 0.05  # of the rows; with fewer, an interval hardly moves
_MANY_COPIES = 0.01  # of the rows; fewer cannot flatter a figure by a percentage point
_COINCIDENCE = 0.01  # the highest probability that a row matches some stranger's
_MOST_SAME_GROUP = 0.85  # if strangers share a group more often, sharing one is no evidence
_MOST_INCONSISTENT = 0.02  # of the repeated values, which leaves room for errors of entry
_SAMPLE_ROWS = 50_000  # to judge a column from, for speed


class _RepeatedId(NamedTuple):
    """A column that names people, with the share of its rows that repeat an earlier value."""

    column: str
    is_named_as_id: bool
    repeat_share: float


def with_repeated_id(cohort: Cohort) -> Cohort:
    """Return the cohort with rows tied together by an ignored id or name that repeats, if any.

    An id is preferred to a name. Of several, the one that repeats most is taken, since the others
    tend to nest in it, as visits do in patients.
    """
    if _is_settled(cohort) or cohort.summed:
        return cohort
    is_main = cohort.origin == Origin.MAIN
    candidates = []
    for column in cohort.roles.only_ignored:
        values = cohort.frame[column]
        is_id = is_named_as_id(column)
        if not (is_id or names_people(values, cohort.kinds[column])):
            continue
        sizes = values[is_main].value_counts()
        sizes = sizes[sizes > 0]
        if len(sizes) >= LEAST_PEOPLE and 1 < sizes.max() <= _most_rows_a_person(is_main.sum()):
            candidates.append(_RepeatedId(column, is_id, 1 - len(sizes) / sizes.sum()))
    if not candidates:
        return cohort
    best = max(candidates, key=lambda each: (each.is_named_as_id, each.repeat_share))
    # A name is often shared by strangers, so it moves no interval.
    in_intervals = best.is_named_as_id and best.repeat_share >= MANY_REPEATS
    return _together_by(cohort, best.column, in_intervals=in_intervals)


def with_person_column(cohort: Cohort) -> Cohort:
    """Return the cohort with rows tied together by the first column that behaves like a person id.

    Whatever its heading, such a column has many repeated values, and each nearly always comes with
    the same protected groups.
    """
    if _is_settled(cohort):
        return cohort
    rows = np.flatnonzero(cohort.origin == Origin.MAIN)[:_SAMPLE_ROWS]
    attributes = [attribute.likeliest() for attribute in cohort.people.attributes]
    combination_of_row, _ = joint_cells((Attribute.everyone(len(cohort)), *attributes))
    groups = combination_of_row[rows]
    group_shares = np.bincount(groups) / len(rows)
    same_group_probability = (group_shares**2).sum()  # for two rows drawn at random
    if same_group_probability > _MOST_SAME_GROUP:
        return cohort

    roles = cohort.roles.by_column
    for column in cohort.frame:
        # An ignored column and a feature are tried alike, so that ignoring one changes no fold.
        is_candidate = roles.get(column) in (None, Role.IGNORED)
        if is_candidate and _behaves_like_person_id(cohort.frame[column].iloc[rows], groups):
            return _together_by(cohort, column, in_intervals=True)
    return cohort


def _behaves_like_person_id(values: pd.Series, groups: Ints) -> bool:
    """Return whether many values repeat, none is common, and nearly all stay within one group."""
    rows = len(values)
    codes, _ = pd.factorize(values)
    is_known = codes >= 0
    sizes = np.bincount(codes[is_known], minlength=1)
    repeated_values = (sizes > 1).sum()
    if repeated_values < LEAST_PEOPLE or sizes.max() > _most_rows_a_person(rows):
        return False
    repeat_rows = sizes.sum() - len(sizes)
    value_group_pairs = np.unique((codes * rows + groups)[is_known])
    inconsistencies = len(value_group_pairs) - len(sizes)  # each value's groups beyond its first
    is_consistent = inconsistencies <= _MOST_INCONSISTENT * repeated_values
    return bool(repeat_rows >= MANY_REPEATS * rows and is_consistent)


def _together_by(cohort: Cohort, column: str, *, in_intervals: bool) -> Cohort:
    """Return the cohort in which rows with one value of the column share a fold.

    With `in_intervals`, confidence intervals are clustered by it too. A row with no value is alone.
    """
    codes, _ = pd.factorize(cohort.frame[column])
    unused_codes = len(codes) + np.arange(len(codes))
    ids = _ids_within_origins(cohort, np.where(codes < 0, unused_codes, codes))
    people = cohort.people
    if in_intervals:
        people = replace(people, sampling=replace(people.sampling, person_ids=ids))
    message = Text(
        "Rows with the same value of {column} are taken to be one person's, and are kept together.",
        column=Column(column),
    )
    notice = Notice("repeated_people", message, settings=("person",))
    return replace(cohort, people=people, kept_together=ids, notices=(*cohort.notices, notice))


def with_copies_together(cohort: Cohort) -> Cohort:
    """Return the cohort in which rows that agree in all but their label and ids share a fold.

    It is unchanged if there are few such copies, or if the columns have so few values that
    strangers would often match.
    """
    if _is_settled(cohort):
        return cohort
    # Ignored columns count too, so that leaving one out of a model does not change who is scored.
    sample = cohort.frame.iloc[:_SAMPLE_ROWS]
    columns = [
        column
        for column, kind in cohort.kinds.items()
        if column != cohort.roles.label and not is_identifier(sample[column], kind)
    ]
    if not columns:
        return cohort
    compared = cohort.frame[columns]
    row_hashes = pd.util.hash_pandas_object(compared, index=False).to_numpy()
    ids = _ids_within_origins(cohort, row_hashes)

    _, first_rows, sizes = np.unique(ids, return_index=True, return_counts=True)
    is_copied = (sizes > 1) & (sizes <= _most_rows_a_person(len(ids)))
    copies = int((sizes[is_copied] - 1).sum())
    if copies < _MANY_COPIES * len(ids) or len(first_rows) < LEAST_PEOPLE:
        return cohort
    if _expected_coincidences(compared, first_rows) > _COINCIDENCE:
        return cohort

    message = Text(
        "Some rows are copies of others ({copies} in all). Each stays with its original when the "
        "rows are split for training and scoring.",
        copies=copies,
    )
    return replace(
        cohort,
        kept_together=np.where(is_copied[ids], first_rows[ids], np.arange(len(ids))),
        notices=(*cohort.notices, Notice("repeated_people", message)),
    )


def _expected_coincidences(frame: pd.DataFrame, rows: Ints) -> float:
    """Return how many of these rows one of them would match, if the columns were independent."""
    pairs = len(rows) * (len(rows) - 1)
    match_probabilities = []
    for column in frame:
        sizes = frame[column].iloc[rows].value_counts(dropna=False).to_numpy(float)
        match_probabilities.append((sizes * (sizes - 1)).sum() / pairs)
    return float(len(rows) * np.prod(match_probabilities))


def _is_settled(cohort: Cohort) -> bool:
    """Return whether the roles, or an earlier guess, already say which rows go together."""
    roles = cohort.roles
    return bool(roles.person or roles.latest or roles.count) or cohort.kept_together is not None


def _most_rows_a_person(rows: int) -> float:
    """Return the most rows that one person may have in a table so long. It is at least two."""
    return max(_MOST_OF_ROWS * rows, 2)


def _ids_within_origins(cohort: Cohort, keys: Ints) -> Ints:
    """Return an id from 0 up for each pair of a key and an `Origin`.

    Another file may number its people afresh, so equal keys in two origins are two people.
    """
    key_codes, _ = pd.factorize(keys)
    ids, _ = pd.factorize(key_codes * len(Origin) + cohort.origin)
    return ids
