"""Protected columns become attributes, each of which puts every row in one group."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from fairshift.arrays import Floats, Ints
from fairshift.limits import MAX_GROUPS
from fairshift.notices import InputError, Notice, listed, quoted
from fairshift.tables.columns import Kind
from fairshift.tables.labels import find_value
from fairshift.tables.roles import FEW_NUMBERS, Merge, Roles
from fairshift.tables.spelling import number_text
from fairshift.tables.table import Table, as_categories, as_numbers

JOIN = " × "


@dataclass(frozen=True, eq=False)
class Attribute:
    """`codes` gives each row's place in `groups`, where `None` is the missing value."""

    name: str
    groups: tuple[str | None, ...]
    codes: Ints

    @classmethod
    def of(cls, name: str, values: pd.Categorical) -> "Attribute":
        used = np.bincount(values.codes + 1, minlength=len(values.categories) + 1) > 0
        groups: list[str | None] = [str(group) for group in values.categories[used[1:]]]
        places = np.append(np.cumsum(used[1:]) - 1, len(groups)).astype(np.int32)
        return cls(name, tuple([*groups, None] if used[0] else groups), places[values.codes])

    def known_groups(self) -> int:
        """How many groups, other than the missing value, have a row."""
        return sum(self.groups[code] is not None for code in np.unique(self.codes))

    def take(self, rows: Ints) -> "Attribute":
        return replace(self, codes=self.codes[rows])


def read_attributes(table: Table, roles: Roles) -> tuple[tuple[Attribute, ...], list[Notice]]:
    attributes, notices = [], []
    for column in roles.protected:
        edges = roles.edges(column) or default_edges(table, roles, column)
        values = table.frame[column]
        groups = banded(as_numbers(values), edges) if edges else as_categories(values)
        groups = _merged(groups, [merge for merge in roles.merges if merge.column == column])
        attributes.append(_checked(Attribute.of(column, groups), is_banded=bool(edges)))
        if edges and not roles.edges(column):
            message = (
                f"{quoted(column)} is a number, so it was cut into bands at "
                f"{', '.join(map(number_text, edges))}. Set the bands to change that."
            )
            notices.append(Notice("default_bands", message, settings=("bands",)))
    if roles.intersect and len(attributes) > 1:
        attributes.append(_checked(intersection(attributes), is_banded=False))
    return tuple(attributes), notices


def _merged(groups: pd.Categorical, merges: Sequence[Merge]) -> pd.Categorical:
    if not merges:
        return groups
    names = list(groups.categories)
    try:
        renamed = {find_value(v, names, m.column): m.name for m in merges for v in m.values}
    except InputError as error:
        raise InputError(f"A merge of groups fails. {error.message}", "merge") from None
    places, kept = pd.factorize(pd.Index([renamed.get(name, name) for name in names]))
    return pd.Categorical.from_codes(np.append(places, -1)[groups.codes], kept)


def default_edges(table: Table, roles: Roles, column: str) -> tuple[float, ...]:
    """Edges that cut a numeric column into thirds; none for a column that needs no bands."""
    if table.kinds[column] is not Kind.NUMBER or column in roles.categorical:
        return ()
    return quantile_edges(table.frame[column].to_numpy(), 3)


def quantile_edges(numbers: Floats, parts: int) -> tuple[float, ...]:
    known = numbers[np.isfinite(numbers)]
    distinct = np.unique(known)
    if len(distinct) <= FEW_NUMBERS:
        return ()
    cuts = np.quantile(known, np.arange(1, parts) / parts, method="higher")
    cuts = np.maximum(cuts, distinct[1])  # or the lowest band would be empty
    rounded = {cut if cut.is_integer() else float(f"{cut:.4g}") for cut in map(float, cuts)}
    return tuple(sorted(rounded))


def banded(numbers: Floats, edges: Sequence[float]) -> pd.Categorical:
    texts = [number_text(edge) for edge in edges]
    whole = not np.any(numbers % 1 > 0) and all(edge % 1 == 0 for edge in edges)
    middle = [
        f"{number_text(low)} to {number_text(high - 1) if whole else 'under ' + number_text(high)}"
        for low, high in pairwise(edges)
    ]
    codes = np.where(np.isnan(numbers), -1, np.searchsorted(edges, numbers, side="right"))
    return pd.Categorical.from_codes(codes, [f"under {texts[0]}", *middle, f"{texts[-1]} and over"])


def intersection(attributes: Sequence[Attribute]) -> Attribute:
    """A row that lacks any of the attributes is in the missing group."""
    cells, members = joint_cells(attributes)
    parts = [
        [attribute.groups[code] for attribute, code in zip(attributes, member, strict=True)]
        for member in members
    ]
    names = [None if None in part else JOIN.join(map(str, part)) for part in parts]
    places, groups = pd.factorize(pd.Series(names, dtype=object))
    name = JOIN.join(attribute.name for attribute in attributes)
    return Attribute.of(name, pd.Categorical.from_codes(places[cells], groups))


def joint_cells(attributes: Sequence[Attribute]) -> tuple[Ints, Ints]:
    """Each row's combination of groups, and each combination's group in every attribute."""
    cells = np.zeros(len(attributes[0].codes), dtype=np.int64)
    for attribute in attributes:
        cells, _ = pd.factorize(cells * len(attribute.groups) + attribute.codes, sort=True)
    example_row = np.zeros(cells.max(initial=-1) + 1, dtype=np.int64)
    example_row[cells] = np.arange(len(cells))
    return cells, np.column_stack([attribute.codes[example_row] for attribute in attributes])


def _checked(attribute: Attribute, *, is_banded: bool) -> Attribute:
    known = [group for group in attribute.groups if group is not None]
    name = quoted(attribute.name)
    if len(known) < 2:
        found = f"only one group, {listed(known)}" if known else "no values"
        remedy = "Move the edges of its bands" if is_banded else "Protect another column"
        raise InputError(
            f"The protected attribute {name} has {found}, so there is nobody to compare with. "
            f"{remedy}."
        )
    return _within_limit(attribute)


def _within_limit(attribute: Attribute) -> Attribute:
    groups = len(attribute.groups) - (None in attribute.groups)
    if groups > MAX_GROUPS:
        raise InputError(
            f"The protected attribute {quoted(attribute.name)} has {groups:,} groups, over the "
            f"limit of {MAX_GROUPS}. Protect a column with fewer values, or cut a number "
            "into bands."
        )
    return attribute


def attributes_from(sensitive_features: Any, rows: int) -> tuple[Attribute, ...]:
    """A caller's one column or several, matched to the rows by position."""
    if isinstance(sensitive_features, Mapping):
        sensitive_features = {name: list(column) for name, column in sensitive_features.items()}
    elif np.ndim(sensitive_features) not in (1, 2):
        raise InputError("sensitive_features must be one column of values, or several.")
    frame = pd.DataFrame(sensitive_features)
    if len(frame) != rows or not frame.shape[1]:
        raise InputError(
            f"sensitive_features has {len(frame):,} rows, not {rows:,}. Give one for each person."
        )
    attributes = []
    for name, values in frame.items():
        codes, distinct = pd.factorize(values, sort=True)
        texts = [number_text(v) if isinstance(v, float) else str(v) for v in distinct.tolist()]
        places, groups = pd.factorize(pd.Index(texts, dtype=str))
        attribute = Attribute.of(
            f"sensitive_feature_{name}" if isinstance(name, int) else str(name),
            pd.Categorical.from_codes(np.append(places, -1)[codes], groups),
        )
        attributes.append(_within_limit(attribute))
    return tuple(attributes)
