"""Labels that came late, in a file of their own, join their log by a key."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from fairshift.notices import InputError, Notice, counted, naming, quoted
from fairshift.reading.columns import Kind
from fairshift.reading.sameness import matching_places
from fairshift.reading.stacking import stack
from fairshift.reading.table import Table, as_categories


def with_column(table: Table, name: str, values: object, kind: Kind) -> Table:
    frame = table.frame.copy(deep=False)
    frame[name] = values
    either_way = {column: both for column, both in table.either_way.items() if column != name}
    return replace(table, frame=frame, kinds={**table.kinds, name: kind}, either_way=either_way)


def join_labels(log: Table, labels: Table, key: str, label: str) -> Table:
    """Where both have a label for a row, the later file's counts."""
    with naming(labels.name):
        their_key, their_label = labels.find(key), labels.find(label)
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
    notices = [replace(n, message=f"In {quoted(labels.name)}: {n.message}") for n in labels.notices]
    if spare := len(given) - len(found):
        message = (
            f"Left out {counted(spare, 'label')} in {quoted(labels.name)} whose key is not in "
            f"the log."
        )
        notices.append(Notice("unmatched_labels", message, warning=True))
    both = stack(_alone(log, label), _alone(labels, their_label, label), [])
    column, taken = both.frame[label].array, np.arange(len(log))
    taken[found] = len(log) + given.index[source[found]]
    before, now = column[: len(log)], column[taken]
    if changed := int(np.sum(~before.isna() & (before != now))):
        message = f"{quoted(labels.name)} changes {counted(changed, 'label')} that the log had."
        notices.append(Notice("labels_changed", message, warning=True))
    joined = with_column(log, label, now, both.kinds[label])
    return replace(joined, notices=(*log.notices, *notices), native=None)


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
