"""Several files become one table.

Files about the same kind of people are stacked. Labels that came late join their log by a key.
"""

from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from fairshift.arrays import Mask
from fairshift.enums import DateOrder
from fairshift.notices import InputError, Notice, counted, listed, naming, quoted
from fairshift.reading.ambiguity import refuse_ambiguous
from fairshift.reading.columns import Kind
from fairshift.reading.spelling import matching_name, matching_places
from fairshift.reading.table import Table, as_categories, unread_in

_WORDY = (Kind.CATEGORY, Kind.TEXT)


def stack(first: Table, second: Table, required: Collection[str]) -> Table:
    """The rows of both, under the first's column names and in its spellings.

    A column that is not `required` may be absent from the second table, and is then empty there.
    """
    found = {column: matching_name(column, second.columns) for column in first.columns}
    if absent := [column for column in required if found[column] is None]:
        spare = [column for column in second.columns if column not in found.values()]
        hint = f" It has {listed(spare)} instead." if spare else ""
        raise InputError(
            f"{quoted(second.name)} lacks the columns {listed(absent, most=12)}.{hint} Give both "
            "files the same names, or ignore those columns."
        )
    columns, kinds = {}, dict(first.kinds)
    for column, twin in found.items():
        upper = first.frame[column]
        if twin is None or second.frame[twin].isna().all():
            columns[column] = upper.reset_index(drop=True).reindex(range(len(first) + len(second)))
            continue
        lower, kind, other = second.frame[twin], kinds[column], second.kinds[twin]
        if upper.isna().all():  # an empty column has no type of its own
            places = range(-len(first), len(second))
            columns[column] = lower.reset_index(drop=True).reindex(places).reset_index(drop=True)
            kinds[column] = other
            continue
        if kind == other and kind not in _WORDY:
            columns[column] = pd.concat([upper, lower], ignore_index=True)
            continue
        columns[column], shared = _stack_categories(upper, lower)
        if kind not in _WORDY or other not in _WORDY:
            kinds[column] = Kind.CATEGORY
            if column in required and not shared:
                raise InputError(
                    f"Column {quoted(column)} is a {kind} column in {quoted(first.name)}, with "
                    f"values such as {_examples(upper)}, but a {other} column in "
                    f"{quoted(second.name)}, with {_examples(lower)}. Write it one way in both."
                )
    frame = pd.DataFrame(columns).set_axis(first.frame.index.append(second.frame.index))
    native = None
    if first.native is not None and second.native is not None:
        names = {twin: column for column, twin in found.items() if twin}
        native = pd.concat([first.native, second.native[list(names)].rename(columns=names)])
    return Table(
        first.name,
        frame,
        kinds,
        first.digest + second.digest,
        (*first.notices, *_notices_of(second)),
        native,
        first.readings,
        {
            column: pd.concat([_each_way(first, column), _each_way(second, twin)])
            for column, twin in found.items()
            if kinds[column] is Kind.DATE
            and (column in first.either_way or twin in second.either_way)
        },
        first.date_orders | second.date_orders,
        _stacked_unread(first, second, found),
        (*first.ambiguities, *second.ambiguities),
    ).settled()


def _stacked_unread(
    first: Table, second: Table, twins: Mapping[str, str | None]
) -> pd.DataFrame | None:
    if first.unread is None and second.unread is None:
        return None
    marks = {}
    for column, twin in twins.items():
        upper = unread_in(first.unread, column, len(first))
        lower = unread_in(second.unread, twin, len(second))
        if upper.any() or lower.any():
            marks[column] = np.append(upper, lower)
    return pd.DataFrame(marks) if marks else None


def _each_way(table: Table, column: str | None) -> pd.DataFrame:
    if column and column in table.either_way:
        return table.either_way[column]
    days = table.frame[column] if column and table.kinds[column] is Kind.DATE else pd.NaT
    return pd.DataFrame(dict.fromkeys(DateOrder, days), table.frame.index, dtype="datetime64[s]")


def _stack_categories(upper: pd.Series, lower: pd.Series) -> tuple[pd.Series, bool]:
    """Both columns as one, and whether they are written alike enough to be one column."""
    above, below = as_categories(upper), as_categories(lower)
    names, later = above.categories.tolist(), below.categories.tolist()
    by_code = matching_places(later, names)
    for code, name in enumerate(later):
        if by_code[code] < 0:
            by_code[code] = len(names)
            names.append(name)
    codes = np.concatenate([above.codes, np.array([*by_code, -1])[below.codes]])
    in_common = len(above.categories) + len(below.categories) - len(names)
    alike = in_common >= min(len(above.categories), len(below.categories)) / 2
    stacked = pd.Series(pd.Categorical.from_codes(codes, pd.Index(names, dtype=str)))
    return stacked, alike and in_common > 0


def _examples(values: pd.Series) -> str:
    return listed(as_categories(values).categories[:2])


def _notices_of(table: Table) -> list[Notice]:
    """Each says which file it is about."""
    return [replace(n, message=f"In {quoted(table.name)}: {n.message}") for n in table.notices]


def join_labels(log: Table, labels: Table, key: str, label: str, their_key: str) -> Table:
    """Where both have a label for a row, the later file's counts."""
    with naming(labels.name):
        their_key, their_label = labels.find(their_key), labels.find(label)
    refuse_ambiguous(labels.ambiguities, [their_key, their_label])
    unread = _unread_labels(log, key, label, labels, their_key, their_label)
    labels = labels.where(labels.frame[[their_key, their_label]].notna().all(axis=1).to_numpy())
    own, theirs = _keys(log.frame[key], labels.frame[their_key])
    given = pd.DataFrame(
        {"key": theirs, "label": labels.frame[their_label].array}
    ).drop_duplicates()
    if (twice := given["key"].duplicated()).any():
        raise _repeated(labels, their_key, given.index[twice][0], "with different labels")
    source = pd.Index(given["key"]).get_indexer(own)
    found = np.flatnonzero(source >= 0)
    if not len(found) and len(labels):
        raise InputError(
            f"No {quoted(key)} in {quoted(labels.name)} is in the log. Check that both files "
            "write it the same way.",
            "key",
        )
    if (twice := pd.Index(source[found]).duplicated()).any():
        raise _repeated(log, key, found[twice][0], "so its label could belong to either row")
    notices = _notices_of(labels)
    if spare := len(given) - len(found):
        message = (
            f"Left out {counted(spare, 'label')} in {quoted(labels.name)} whose key is not in "
            f"the log."
        )
        notices.append(Notice("late_labels", message, warning=True))
    both = stack(_alone(log, label), _alone(labels, their_label, label), [])
    column, taken = both.frame[label].array, np.arange(len(log))
    taken[found] = len(log) + given.index[source[found]]
    before, now = column[: len(log)], column[taken]
    if changed := int(np.sum(~before.isna() & (before != now))):
        message = f"{quoted(labels.name)} changes {counted(changed, 'label')} that the log had."
        notices.append(Notice("late_labels", message, warning=True))
    joined = log.with_column(label, now, both.kinds[label], *notices)
    if unread.any():
        marks = {} if log.unread is None else dict(log.unread.reset_index(drop=True))
        joined = replace(joined, unread=pd.DataFrame(marks | {label: unread & now.isna()}))
    return replace(joined, native=None)


def _unread_labels(
    log: Table, key: str, label: str, labels: Table, their_key: str, their_label: str
) -> Mask:
    """The log's rows whose label could not be read, in either file."""
    own = unread_in(log.unread, label, len(log))
    theirs = unread_in(labels.unread, their_label, len(labels))
    if not (keys := labels.frame[their_key][theirs].dropna()).size:
        return own
    return own | np.isin(*_keys(log.frame[key], keys))


def _alone(table: Table, column: str, name: str = "") -> Table:
    kind, values = table.kinds[column], table.frame[[column]].set_axis([name or column], axis=1)
    return Table(table.name, values, {name or column: kind}, "")


def _keys(own: pd.Series, theirs: pd.Series) -> tuple[Any, Any]:
    if own.dtype == theirs.dtype == float:
        return own.to_numpy(), theirs.to_numpy()
    known, given = as_categories(own), as_categories(theirs)
    places = np.array(matching_places(given.categories.tolist(), known.categories.tolist()), int)
    # A key that the log lacks gets a number of its own.
    places = np.where(places < 0, len(known.categories) + np.arange(len(places)), places)
    return known.codes.astype(int), places[given.codes]


def _repeated(table: Table, key: str, at: int, how: str) -> InputError:
    value = as_categories(table.frame[key].iloc[[at]])[0]
    return InputError(
        f"In {quoted(table.name)}, the key {quoted(key)} has {quoted(value)} more than once, "
        f"{how}. Use a key that names one decision, or remove the repeats.",
        "key",
    )


def might_join(table: Table) -> bool:
    """Whether any column could be a key for a file of labels."""
    return any(
        kind is not Kind.DATE
        and (values := table.frame[column].head(2000)).nunique() > 0.5 * len(values)
        and (kind is not Kind.NUMBER or not (values % 1).any())
        for column, kind in table.kinds.items()
    )
