"""Rows that plainly belong to one person, though nobody said so.

Split across folds, they would let a model be scored on people that it has learnt by heart.
"""

from dataclasses import replace

import numpy as np
import pandas as pd

from fairshift.arrays import Ints
from fairshift.cohort.cohort import Cohort, Origin
from fairshift.notices import Notice, quoted
from fairshift.people.groups import Attribute, joint_cells
from fairshift.people.left_out import is_identifier, is_named_as_id, names_people

_LEAST_PEOPLE = 50
_MOST_OF_ROWS = 0.01  # a value on more rows is a place or a kind, and no person
_MANY_REPEATS = 0.05  # with fewer, an interval hardly moves
_MANY_COPIES = 0.01  # fewer cannot flatter a figure by a point, and are left alone
_COINCIDENCE = 0.01
_SAME_BY_CHANCE, _SLIPS = 0.85, 0.02
_ENOUGH_ROWS = 50_000


def with_repeated_id(cohort: Cohort) -> Cohort:
    """By an ignored id that repeats. Of several, the coarsest, in which the others tend to nest."""
    if _is_settled(cohort):
        return cohort
    frame, is_main = cohort.frame, cohort.origin == Origin.MAIN
    found = {}
    for column in (c for c, role in cohort.roles.by_column.items() if role == "ignored"):
        if is_named_as_id(column) or names_people(frame[column], cohort.kinds[column]):
            sizes = frame[column][is_main].value_counts()
            sizes = sizes[sizes > 0]
            if len(sizes) >= _LEAST_PEOPLE and 1 < sizes.max() <= _most_rows(is_main.sum()):
                found[column] = (is_named_as_id(column), 1 - len(sizes) / sizes.sum())
    if not found:
        return cohort
    column = max(found, key=found.__getitem__)
    is_id, repeats = found[column]
    # A name is often shared by strangers, so it moves no interval.
    return _together_by(cohort, column, in_intervals=is_id and repeats >= _MANY_REPEATS)


def with_person_column(cohort: Cohort) -> Cohort:
    """By a column under any heading whose repeated values always come with the same group."""
    roles, is_main = cohort.roles, cohort.origin == Origin.MAIN
    if _is_settled(cohort):
        return cohort
    rows = np.flatnonzero(is_main)[:_ENOUGH_ROWS]
    attributes = [each.likeliest() for each in cohort.people.attributes]
    groups = joint_cells((Attribute.everyone(len(cohort)), *attributes))[0][rows]
    if ((np.bincount(groups) / len(rows)) ** 2).sum() > _SAME_BY_CHANCE:
        return cohort
    # An ignored column and a feature are tried alike, so that ignoring one changes no fold.
    for column in (c for c in cohort.frame if roles.by_column.get(c) in (None, "ignored")):
        codes = pd.factorize(cohort.frame[column].iloc[rows])[0]
        sizes = np.bincount(codes[codes >= 0], minlength=1)
        if (sizes > 1).sum() < _LEAST_PEOPLE or sizes.max() > _most_rows(len(rows)):
            continue
        repeats = sizes.sum() - len(sizes)
        splits = len(np.unique((codes * len(rows) + groups)[codes >= 0])) - len(sizes)
        if repeats >= _MANY_REPEATS * len(rows) and splits <= _SLIPS * len(sizes[sizes > 1]):
            return _together_by(cohort, column, in_intervals=True)
    return cohort


def _together_by(cohort: Cohort, column: str, *, in_intervals: bool) -> Cohort:
    codes, people = pd.factorize(cohort.frame[column])[0], cohort.people
    ids = _within_files(cohort, np.where(codes < 0, len(codes) + np.arange(len(codes)), codes))
    if in_intervals:
        people = replace(people, sampling=replace(people.sampling, person_ids=ids))
    message = (
        f"Rows with the same {quoted(column)} are taken to be one person's, and kept together."
    )
    notice = Notice("repeated_people", message, settings=("person",))
    return replace(cohort, people=people, kept_together=ids, notices=(*cohort.notices, notice))


def with_copies_together(cohort: Cohort) -> Cohort:
    """Unless the columns have so few values that strangers would often match."""
    roles = cohort.roles
    if _is_settled(cohort):
        return cohort
    # By every column, so that leaving one out of a model does not change who is scored.
    sample = cohort.frame.iloc[:_ENOUGH_ROWS]
    told = (c for c, kind in cohort.kinds.items() if not is_identifier(sample[c], kind))
    rows = cohort.frame[[column for column in told if column != roles.label]]
    if rows.columns.empty:
        return cohort
    ids = _within_files(cohort, pd.util.hash_pandas_object(rows, index=False).to_numpy())
    _, firsts, sizes = np.unique(ids, return_index=True, return_counts=True)
    is_copied = (sizes > 1) & (sizes <= _most_rows(len(ids)))
    copies = int((sizes[is_copied] - 1).sum())
    if copies < _MANY_COPIES * len(ids) or len(firsts) < _LEAST_PEOPLE:
        return cohort
    pairs = len(firsts) * (len(firsts) - 1)
    counts = (rows[c].iloc[firsts].value_counts(dropna=False).to_numpy(float) for c in rows)
    if len(firsts) * np.prod([(n * (n - 1)).sum() / pairs for n in counts]) > _COINCIDENCE:
        return cohort
    message = f"Some rows are copies of others ({copies:,} in all), and are kept to one fold."
    return replace(
        cohort,
        kept_together=np.where(is_copied[ids], firsts[ids], np.arange(len(ids))),
        notices=(*cohort.notices, Notice("repeated_people", message)),
    )


def _is_settled(cohort: Cohort) -> bool:
    """Whether the roles, or an earlier guess, already say which rows go together."""
    roles = cohort.roles
    return bool(roles.person or roles.latest or roles.count) or cohort.kept_together is not None


def _most_rows(rows: int) -> float:
    return max(_MOST_OF_ROWS * rows, 2)


def _within_files(cohort: Cohort, keys: Ints) -> Ints:
    """Another file may number its people afresh."""
    return pd.factorize(pd.factorize(keys)[0] * len(Origin) + cohort.origin)[0]
