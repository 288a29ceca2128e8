"""Combine several files into one table.

`stack` appends the rows of files about the same kind of people. `join_labels` is a left join, on a
key, of a log of decisions with the labels that came later. Both match columns and values despite
differences of spelling.
"""

from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from fairshift.arrays import Mask
from fairshift.enums import DateOrder
from fairshift.notices import InputError, Notice, counted, naming
from fairshift.reading.ambiguity import refuse_ambiguous
from fairshift.reading.columns import Kind
from fairshift.reading.spelling import matching_indices, matching_name
from fairshift.reading.table import Table, as_categories, unread_in
from fairshift.text import Cell, Column, Name, Text, listed, sentences

_CATEGORICAL = (Kind.CATEGORY, Kind.TEXT)  # the kinds that are held as a pandas categorical
_KEY_SAMPLE_ROWS = 2000  # enough to see whether a column's values mostly differ


def stack(first: Table, second: Table, required: Collection[str]) -> Table:
    """Return the rows of both tables, under the first's column names and in its spellings.

    A column that is not `required` may be absent from the second table, and is then empty there.
    """
    # Each of the first table's columns, with its name in the second.
    matches = {column: matching_name(column, second.columns) for column in first.columns}
    _check_required(second, matches, required)

    columns = {}
    kinds = {}
    either_way = {}
    for column, match in matches.items():
        is_required = column in required
        columns[column], kinds[column] = _stack_column(first, second, column, match, is_required)
        is_order_open = column in first.either_way or match in second.either_way
        if kinds[column] is Kind.DATE and is_order_open:
            halves = [_dates_in_each_order(first, column), _dates_in_each_order(second, match)]
            either_way[column] = pd.concat(halves)

    native = None
    if first.native is not None and second.native is not None:
        renames = {match: column for column, match in matches.items() if match}
        native = pd.concat([first.native, second.native[list(renames)].rename(columns=renames)])
    return Table(
        name=first.name,
        frame=pd.DataFrame(columns).set_axis(first.frame.index.append(second.frame.index)),
        kinds=kinds,
        digest=first.digest + second.digest,
        notices=(*first.notices, *_notices_naming_file(second)),
        native=native,
        readings=first.readings,
        either_way=either_way,
        date_orders=first.date_orders | second.date_orders,
        unread=_stack_unread(first, second, matches),
        ambiguities=(*first.ambiguities, *second.ambiguities),
    ).settled()


def _check_required(
    second: Table, matches: Mapping[str, str | None], required: Collection[str]
) -> None:
    """Raise `InputError` if a required column has no match in the `second` table."""
    absent = [column for column in required if matches[column] is None]
    if not absent:
        return
    lack = Text(
        "The file {file} lacks the columns {columns}.",
        file=Name(second.name),
        columns=listed(Column, absent, most=12),
    )
    unmatched = [column for column in second.columns if column not in matches.values()]
    hint = Text()
    if unmatched:
        hint = Text("It has {columns} instead.", columns=listed(Column, unmatched))
    remedy = "Give both files the same names, or ignore those columns."
    raise InputError(sentences(lack, hint, remedy))


def _stack_column(
    first: Table, second: Table, column: str, match: str | None, is_required: bool
) -> tuple[pd.Series, Kind]:
    """Return the first table's `column` above the second's `match`, and the kind of the whole.

    Columns of two different kinds become categories. For a required column that is an error,
    unless they have values in common, as 1 and 2 have with 1, 2 and 3+.
    """
    upper, upper_kind = first.frame[column], first.kinds[column]
    if match is None or second.frame[match].isna().all():
        return upper.reset_index(drop=True).reindex(range(len(first) + len(second))), upper_kind

    lower, lower_kind = second.frame[match], second.kinds[match]
    if upper.isna().all():  # an empty column has no type of its own
        padded = lower.reset_index(drop=True).reindex(range(-len(first), len(second)))
        return padded.reset_index(drop=True), lower_kind
    if upper_kind == lower_kind and upper_kind not in _CATEGORICAL:
        return pd.concat([upper, lower], ignore_index=True), upper_kind

    stacked, do_overlap = _stack_categories(upper, lower)
    if upper_kind in _CATEGORICAL and lower_kind in _CATEGORICAL:
        return stacked, upper_kind
    if is_required and not do_overlap:
        raise InputError(
            Text(
                "Column {column} is a {upper_kind} column in {first}, with values such as {upper}, "
                "but a {lower_kind} column in {second}, with {lower}. Write it one way in both.",
                column=Column(column),
                first=Name(first.name),
                upper_kind=upper_kind.value,
                upper=listed(Cell, as_categories(upper).categories[:2]),
                second=Name(second.name),
                lower_kind=lower_kind.value,
                lower=listed(Cell, as_categories(lower).categories[:2]),
            )
        )
    return stacked, Kind.CATEGORY


def _stack_categories(upper: pd.Series, lower: pd.Series) -> tuple[pd.Series, bool]:
    """Return both columns as one categorical, and whether their values overlap.

    They overlap if the column with fewer categories shares at least half of them with the other.
    """
    above, below = as_categories(upper), as_categories(lower)
    names = above.categories.tolist()
    lower_names = below.categories.tolist()
    new_codes = matching_indices(lower_names, names)
    for old_code, name in enumerate(lower_names):
        if new_codes[old_code] < 0:
            new_codes[old_code] = len(names)
            names.append(name)
    lower_codes = np.array([*new_codes, -1])[below.codes]  # a missing value's -1 stays -1
    codes = np.concatenate([above.codes, lower_codes])
    stacked = pd.Series(pd.Categorical.from_codes(codes, pd.Index(names, dtype=str)))

    shared = len(above.categories) + len(below.categories) - len(names)
    fewer = min(len(above.categories), len(below.categories))
    return stacked, shared > 0 and shared >= fewer / 2


def _stack_unread(
    first: Table, second: Table, matches: Mapping[str, str | None]
) -> pd.DataFrame | None:
    """Return the stacked masks of unreadable cells, for the columns that have any."""
    if first.unread is None and second.unread is None:
        return None
    masks = {}
    for column, match in matches.items():
        upper = unread_in(first.unread, column, len(first))
        lower = unread_in(second.unread, match, len(second))
        if upper.any() or lower.any():
            masks[column] = np.append(upper, lower)
    return pd.DataFrame(masks) if masks else None


def _dates_in_each_order(table: Table, column: str | None) -> pd.DataFrame:
    """Return the column's dates read day first and month first. They are NaT if it has none."""
    if column and column in table.either_way:
        return table.either_way[column]
    has_dates = column and table.kinds[column] is Kind.DATE
    days = table.frame[column] if has_dates else pd.NaT
    return pd.DataFrame(dict.fromkeys(DateOrder, days), table.frame.index, dtype="datetime64[s]")


def _notices_naming_file(table: Table) -> list[Notice]:
    """Return the table's notices, each led by the name of its file."""
    notices = []
    for notice in table.notices:
        message = Text("In {file}: {message}", file=Name(table.name), message=notice.message)
        notices.append(replace(notice, message=message))
    return notices


def join_labels(log: Table, labels: Table, key: str, label: str, their_key: str) -> Table:
    """Return the `log` with its `label` column filled in from the file of `labels`.

    Rows are matched on the log's `key`, which the other file calls `their_key`. Where both files
    have a label for a row, that of `labels` counts.
    """
    with naming(labels.name):
        their_key = labels.find(their_key)
        their_label = labels.find(label)
    refuse_ambiguous(labels.ambiguities, [their_key, their_label])
    unread = _unread_labels(log, key, label, labels, their_key, their_label)

    is_complete = labels.frame[[their_key, their_label]].notna().all(axis=1)
    labels = labels.where(is_complete.to_numpy())
    log_keys, label_keys = _comparable_keys(log.frame[key], labels.frame[their_key])
    # Its index is the position in `labels`.
    pairs = pd.DataFrame({"key": label_keys, "label": labels.frame[their_label].array})
    pairs = pairs.drop_duplicates()
    conflicting = pairs["key"].duplicated()
    if conflicting.any():
        raise _repeated_key(_CONFLICTING_LABELS, labels, their_key, pairs.index[conflicting][0])

    pair_of_row = pd.Index(pairs["key"]).get_indexer(log_keys)
    matched_rows = np.flatnonzero(pair_of_row >= 0)
    matched_pairs = pair_of_row[matched_rows]
    if len(labels) and not len(matched_rows):
        message = Text(
            "No {key} in {file} is in the log. Check that both files write it the same way.",
            key=Column(key),
            file=Name(labels.name),
        )
        raise InputError(message, "key")
    repeated = pd.Index(matched_pairs).duplicated()
    if repeated.any():
        raise _repeated_key(_SEVERAL_ROWS, log, key, matched_rows[repeated][0])

    # Stacking gives both files' labels one type and one spelling. Each row then takes its own.
    both = stack(_one_column(log, label, label), _one_column(labels, their_label, label), [])
    all_labels = both.frame[label].array
    sources = np.arange(len(log))
    sources[matched_rows] = len(log) + pairs.index[matched_pairs]
    old_labels = all_labels[: len(log)]
    new_labels = all_labels[sources]

    unmatched = len(pairs) - len(matched_rows)
    changed = int(np.sum(~old_labels.isna() & (old_labels != new_labels)))
    notices = [*_notices_naming_file(labels), *_join_warnings(labels.name, unmatched, changed)]
    joined = log.with_column(label, new_labels, both.kinds[label], *notices)
    if unread.any():
        masks = {} if log.unread is None else dict(log.unread.reset_index(drop=True))
        masks[label] = unread & new_labels.isna()
        joined = replace(joined, unread=pd.DataFrame(masks))
    return replace(joined, native=None)


def _join_warnings(file: str, unmatched: int, changed: int) -> list[Notice]:
    """Return warnings of the late labels that matched no row, or that changed a row's label."""
    messages = []
    if unmatched:
        template = "Left out {labels} in {file} whose key is not in the log."
        messages.append(Text(template, labels=counted(unmatched, "label"), file=Name(file)))
    if changed:
        template = "The file {file} changes {labels} that the log had."
        messages.append(Text(template, labels=counted(changed, "label"), file=Name(file)))
    return [Notice("late_labels", message, warning=True) for message in messages]


def _unread_labels(
    log: Table, key: str, label: str, labels: Table, their_key: str, their_label: str
) -> Mask:
    """Return which of the log's rows have a label that could not be read, in either file."""
    unread_in_log = unread_in(log.unread, label, len(log))
    unread_in_labels = unread_in(labels.unread, their_label, len(labels))
    unread_keys = labels.frame[their_key][unread_in_labels].dropna()
    if not unread_keys.size:
        return unread_in_log
    return unread_in_log | np.isin(*_comparable_keys(log.frame[key], unread_keys))


def _one_column(table: Table, column: str, name: str) -> Table:
    """Return a table of that `column` alone, renamed to `name`."""
    values = table.frame[[column]].set_axis([name], axis=1)
    return Table(table.name, values, {name: table.kinds[column]}, "")


def _comparable_keys(log_keys: pd.Series, label_keys: pd.Series) -> tuple[Any, Any]:
    """Return both columns as arrays of numbers, which are equal where the keys are the same."""
    if log_keys.dtype == label_keys.dtype == float:
        return log_keys.to_numpy(), label_keys.to_numpy()
    in_log, in_labels = as_categories(log_keys), as_categories(label_keys)
    matches = matching_indices(in_labels.categories.tolist(), in_log.categories.tolist())
    log_codes = np.array(matches, int)
    # A key that the log lacks gets a number of its own.
    unused_codes = len(in_log.categories) + np.arange(len(log_codes))
    log_codes = np.where(log_codes < 0, unused_codes, log_codes)
    return in_log.codes.astype(int), log_codes[in_labels.codes]


_CONFLICTING_LABELS = (
    "In {file}, the key {key} has {value} more than once, with different labels. Use a key that "
    "names one decision, or remove the repeats."
)
_SEVERAL_ROWS = (
    "In {file}, the key {key} has {value} more than once, so its label could belong to either row. "
    "Use a key that names one decision, or remove the repeats."
)


def _repeated_key(template: str, table: Table, key: str, position: int) -> InputError:
    """Return the error for the value of `key` at this `position`, which is not unique."""
    value = as_categories(table.frame[key].iloc[[position]])[0]
    message = Text(template, file=Name(table.name), key=Column(key), value=Cell(value))
    return InputError(message, "key")


def might_join(table: Table) -> bool:
    """Return whether any column could be the key to a file of labels.

    A key's values mostly differ, and are neither dates nor fractions.
    """
    for column, kind in table.kinds.items():
        if kind is Kind.DATE:
            continue
        values = table.frame[column].head(_KEY_SAMPLE_ROWS)
        if values.nunique() <= 0.5 * len(values):
            continue
        has_fractions = kind is Kind.NUMBER and (values % 1).any()
        if not has_fractions:
            return True
    return False
