"""An attribute puts every row in one group."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from fairshift.arrays import Floats, Ints, Mask, Matrix, weighted_quantiles
from fairshift.limits import MAX_GROUPS
from fairshift.notices import InputError, quoted
from fairshift.people.roles import FEW_NUMBERS
from fairshift.reading.columns import Kind
from fairshift.reading.spelling import number_text
from fairshift.reading.table import as_categories, as_numbers, recoded
from fairshift.text.labels import JOIN

MISSING, OTHER = "(missing)", "(all others)"


@dataclass(frozen=True)
class GroupRules:
    """`unstated` groups are listed, but never compared or constrained.

    With no `reference` it is the most favoured group. For a model of ours, the `main_groups` groups
    are those that it is constrained for, and that its overall figures cover.
    """

    unstated: tuple[str, ...] = ()
    reference: str | None = None
    main_groups: tuple[str | None, ...] | None = None

    def is_main(self, groups: Sequence[str | None]) -> Mask | None:
        return (
            None if self.main_groups is None else np.array([g in self.main_groups for g in groups])
        )

    def known(self, groups: Sequence[str | None]) -> Mask:
        return np.array([group is not None and group not in self.unstated for group in groups])


@dataclass(frozen=True, eq=False)
class Attribute:
    """`members` gives each row's place in `groups`, where `None` is the missing value.

    If it `is_estimated`, `members` has each row's chance of each group.
    """

    name: str
    groups: tuple[str | None, ...]
    members: Matrix
    rules: GroupRules = GroupRules()

    @classmethod
    def of(cls, name: str, values: pd.Categorical) -> "Attribute":
        used = np.bincount(values.codes + 1, minlength=len(values.categories) + 1) > 0
        groups: list[str | None] = [str(group) for group in values.categories[used[1:]]]
        places = np.append(np.cumsum(used[1:]) - 1, len(groups)).astype(np.int32)
        return cls(name, tuple([*groups, None] if used[0] else groups), places[values.codes])

    @classmethod
    def everyone(cls, rows: int, group: str | None = None) -> "Attribute":
        """One group that holds every row, so that totals are counted as groups are."""
        return cls("", (group,), np.zeros(rows, np.int32))

    @property
    def is_estimated(self) -> bool:
        return bool(self.members.ndim == 2)

    @property
    def codes(self) -> Ints:
        """Whatever needs each person's own group comes here, and so refuses chances."""
        if self.is_estimated:
            raise InputError(
                f"{quoted(self.name)} is known only as chances, and this needs each person's own "
                "group. Use a recorded column. Chances serve in an audit of decisions, and in the "
                "trade-off of an additive or logistic model.",
                "protected",
            )
        return self.members

    def likeliest(self) -> "Attribute":
        """Each person in their likeliest group: good for a hunch, never for a figure."""
        return replace(self, members=self.members.argmax(axis=1)) if self.is_estimated else self

    def sizes(self) -> Floats:
        """Chances are worth as many people of known group as would give as sure a rate."""
        if not self.is_estimated:
            return np.bincount(self.members, minlength=len(self.groups)).astype(float)
        errors = np.diag(np.linalg.pinv(self.members.T @ self.members, hermitian=True))
        return np.where(self.members.any(axis=0), 1 / errors.clip(1e-300), 0)

    @property
    def known(self) -> Mask:
        return self.rules.known(self.groups)

    @property
    def is_main(self) -> Mask:
        main_groups = self.rules.is_main(self.groups)
        return self.known if main_groups is None else main_groups

    @property
    def named_groups(self) -> list[str]:
        return [group for group in self.groups if group is not None]

    @property
    def known_names(self) -> list[str]:
        return [group for group in self.named_groups if group not in self.rules.unstated]

    def known_groups(self) -> int:
        """How many of the groups that are compared have a row."""
        return int(self.known[self.sizes() > 0].sum())

    def take(self, rows: Ints) -> "Attribute":
        return replace(self, members=self.members[rows])

    def with_reference(self, group: str | None) -> "Attribute":
        return replace(self, rules=replace(self.rules, reference=group))

    def without_empty_groups(self) -> "Attribute":
        """A chosen reference stays, so that ratios are undefined and not against someone else."""
        kept = self.sizes() > 0
        kept |= [group is not None and group == self.rules.reference for group in self.groups]
        groups = tuple(group for group, stays in zip(self.groups, kept, strict=True) if stays)
        members = self.members[:, kept] if self.is_estimated else (np.cumsum(kept) - 1)[self.codes]
        return replace(self, groups=groups, members=members)


def quantile_edges(numbers: Floats, parts: int, counts: Ints | None = None) -> tuple[float, ...]:
    known = numbers[np.isfinite(numbers)]
    distinct = np.unique(known)
    if len(distinct) <= FEW_NUMBERS:
        return ()
    cuts = weighted_quantiles(
        known, np.arange(1, parts) / parts, None if counts is None else counts[np.isfinite(numbers)]
    )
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
    known = [{at: a.groups[at] for at in np.flatnonzero(a.known)} for a in attributes]
    parts = [[known[at].get(code) for at, code in enumerate(member)] for member in members]
    names = [None if None in part else JOIN.join(map(str, part)) for part in parts]
    name = JOIN.join(attribute.name for attribute in attributes)
    crossed = Attribute.of(name, recoded(cells, pd.Index(names, dtype=object)))
    reference = JOIN.join(str(attribute.rules.reference) for attribute in attributes)
    chosen = reference if reference in crossed.groups else None
    return crossed.with_reference(chosen)


def joint_cells(attributes: Sequence[Attribute]) -> tuple[Ints, Ints]:
    """Each row's combination of groups, and each combination's group in every attribute."""
    cells = np.zeros(len(attributes[0].codes), dtype=np.int64)
    for attribute in attributes:
        cells, _ = pd.factorize(cells * len(attribute.groups) + attribute.codes, sort=True)
    example_row = np.zeros(cells.max(initial=-1) + 1, dtype=np.int64)
    example_row[cells] = np.arange(len(cells))
    return cells, np.column_stack([attribute.codes[example_row] for attribute in attributes])


def within_limit(attribute: Attribute) -> Attribute:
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
        title = f"sensitive_feature_{name}" if isinstance(name, int) else str(name)
        groups = recoded(codes, pd.Index(texts, dtype=str))
        attributes.append(within_limit(Attribute.of(title, groups)))
    return tuple(attributes)


def binned(
    values: pd.Series,
    kind: Kind,
    most: int,
    counts: Ints | None = None,
    edges: Sequence[float] = (),
) -> pd.Categorical:
    """Numbers and dates in `most` equal parts; else the commonest values, and the rest as one."""
    if not edges and kind in (Kind.NUMBER, Kind.DATE):
        edges = quantile_edges(as_numbers(values), most, counts)
    bins = banded(as_numbers(values), edges) if edges else as_categories(values)
    names = list(bins.categories)
    if edges and kind is Kind.DATE:
        days = np.floor(edges).astype(int).astype("datetime64[D]")
        names = [f"before {days[0]}", *(f"from {day}" for day in days)]
    sizes = np.bincount(bins.codes + 1, counts, minlength=len(names) + 1)[1:]
    kept = np.sort(np.argsort(-sizes, kind="stable")[: most if kind is Kind.CATEGORY else None])
    labels = np.array([OTHER] * len(names) + [MISSING], dtype=object)
    labels[kept] = [names[at] for at in kept]
    order = list(dict.fromkeys([*labels[kept], OTHER, MISSING]))
    codes = pd.Index(order).get_indexer(labels)[bins.codes]
    return pd.Categorical.from_codes(codes, order).remove_unused_categories()
