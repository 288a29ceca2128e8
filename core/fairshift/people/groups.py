"""Protected attributes, each of which puts every row in one group.

Also here are the ways to make groups: quantile bands of a number, and intersections of attributes.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import compress, pairwise
from typing import Any

import numpy as np
import pandas as pd

from fairshift.arrays import Floats, Ints, Mask, Matrix, weighted_quantiles
from fairshift.limits import MAX_GROUPS
from fairshift.notices import InputError
from fairshift.people.roles import FEW_NUMBERS
from fairshift.reading.columns import Kind
from fairshift.reading.frames import as_pandas
from fairshift.reading.spelling import number_text
from fairshift.reading.table import as_categories, as_numbers, recoded
from fairshift.text import Column, Text
from fairshift.text.labels import JOIN

# The last two bins of `binned`.
MISSING = "(missing)"
OTHER = "(all others)"


class NeedsRecordedGroups(InputError):
    """Something needs each person's group, and only group probabilities are known."""


@dataclass(frozen=True)
class GroupRules:
    """How an attribute's groups are compared.

    Attributes
    ----------
    unstated
        Groups that mean no answer. They are listed, but never compared or constrained.
    reference
        The group that ratios are against. None means the one with the highest selection rate.
    main_groups
        For a model of ours, the groups that it is constrained for and that its overall figures
        cover. None where they have not been settled.
    """

    unstated: tuple[str, ...] = ()
    reference: str | None = None
    main_groups: tuple[str | None, ...] | None = None

    def is_main(self, groups: Sequence[str | None]) -> Mask | None:
        """Return whether each group is a main group, or None if those are not settled."""
        if self.main_groups is None:
            return None
        return np.array([group in self.main_groups for group in groups])

    def known(self, groups: Sequence[str | None]) -> Mask:
        """Return whether each group is an answer: neither missing nor `unstated`."""
        return np.array([group is not None and group not in self.unstated for group in groups])


@dataclass(frozen=True, eq=False)
class Attribute:
    """A protected attribute: the names of its `groups`, where None is missing, and who is in them.

    `members` has each row's index in `groups`. If the attribute `is_estimated`, it is instead a
    matrix of rows × groups, with each row's probability of each group.
    """

    name: str
    groups: tuple[str | None, ...]
    members: Matrix
    rules: GroupRules = GroupRules()

    @classmethod
    def of(cls, name: str, values: pd.Categorical) -> "Attribute":
        """Return an attribute of the categories that some row has, with the missing group last."""
        sizes = np.bincount(values.codes + 1, minlength=len(values.categories) + 1)
        has_missing = sizes[0] > 0
        is_used = sizes[1:] > 0
        groups: list[str | None] = [str(group) for group in values.categories[is_used]]
        # The last entry serves a missing value, whose code is −1.
        index_by_code = np.append(np.cumsum(is_used) - 1, len(groups)).astype(np.int32)
        if has_missing:
            groups.append(None)
        return cls(name, tuple(groups), index_by_code[values.codes])

    @classmethod
    def everyone(cls, rows: int, group: str | None = None) -> "Attribute":
        """Return one group that holds every row, so that totals are counted as groups are."""
        return cls("", (group,), np.zeros(rows, np.int32))

    @property
    def is_estimated(self) -> bool:
        """Whether it holds group probabilities, and not each person's recorded group."""
        return bool(self.members.ndim == 2)

    @property
    def codes(self) -> Ints:
        """Each row's index in `groups`. With group probabilities there is none, and this raises."""
        if self.is_estimated:
            message = Text(
                "This needs each person's recorded group, but {attribute} has only group "
                "probabilities. Protect a recorded column. Probabilities work in an audit of "
                "decisions, and in the trade-off of an additive or logistic model.",
                attribute=Column(self.name),
            )
            raise NeedsRecordedGroups(message, "protected", "group")
        return self.members

    def likeliest(self) -> "Attribute":
        """Return it with each person in their likeliest group: for heuristics, not for figures."""
        if not self.is_estimated:
            return self
        return replace(self, members=self.members.argmax(axis=1))

    def sizes(self) -> Floats:
        """Return the number of rows in each group.

        For probabilities P, it is the effective size 1 / diag((PᵀP)⁻¹): the number of people of
        known group who would give as precise a rate.
        """
        if not self.is_estimated:
            return np.bincount(self.members, minlength=len(self.groups)).astype(float)
        gram = self.members.T @ self.members
        variances = np.diag(np.linalg.pinv(gram, hermitian=True))
        has_members = self.members.any(axis=0)
        return np.where(has_members, 1 / variances.clip(1e-300), 0)

    @property
    def known(self) -> Mask:
        """Whether each group is an answer, and so is compared: neither missing nor unstated."""
        return self.rules.known(self.groups)

    @property
    def is_main(self) -> Mask:
        """Whether each group is a main group. Until those are settled, every known group is."""
        is_main = self.rules.is_main(self.groups)
        return self.known if is_main is None else is_main

    @property
    def named_groups(self) -> list[str]:
        """Every group but the missing one."""
        return [group for group in self.groups if group is not None]

    @property
    def known_names(self) -> list[str]:
        """Every group but the missing one and those that mean no answer."""
        return [group for group in self.named_groups if group not in self.rules.unstated]

    def known_groups(self) -> int:
        """Return how many of the groups that are compared have a row."""
        return int(self.known[self.sizes() > 0].sum())

    def take(self, rows: Ints) -> "Attribute":
        return replace(self, members=self.members[rows])

    def with_reference(self, group: str | None) -> "Attribute":
        return replace(self, rules=replace(self.rules, reference=group))

    def without_empty_groups(self) -> "Attribute":
        """Return it without the groups that have no row, except for a chosen reference.

        That stays, so that ratios become undefined, and are not silently against another group.
        """
        is_kept = self.sizes() > 0
        is_kept |= [group is not None and group == self.rules.reference for group in self.groups]
        if self.is_estimated:
            members = self.members[:, is_kept]
        else:
            new_index = np.cumsum(is_kept) - 1
            members = new_index[self.codes]
        return replace(self, groups=tuple(compress(self.groups, is_kept)), members=members)


def quantile_edges(numbers: Floats, parts: int, counts: Ints | None = None) -> tuple[float, ...]:
    """Return edges that cut the numbers into at most so many `parts`, of about equal size.

    There are none if the numbers have few distinct values. `counts` weights the rows.
    """
    is_known = np.isfinite(numbers)
    known = numbers[is_known]
    distinct = np.unique(known)
    if len(distinct) <= FEW_NUMBERS:
        return ()
    weights = None if counts is None else counts[is_known]
    quantiles = weighted_quantiles(known, np.arange(1, parts) / parts, weights)
    quantiles = np.maximum(quantiles, distinct[1])  # or the lowest band would be empty
    edges = {_readable(float(quantile)) for quantile in quantiles}
    return tuple(sorted(edges))


def _readable(edge: float) -> float:
    """Return a whole number as it is, and any other to four significant digits."""
    return edge if edge.is_integer() else float(f"{edge:.4g}")


def banded(numbers: Floats, edges: Sequence[float]) -> pd.Categorical:
    """Return each number's band, such as "25 to 59". A number at an edge is in the band above."""
    are_whole = not np.any(numbers % 1 > 0) and all(edge % 1 == 0 for edge in edges)
    names = [f"under {number_text(edges[0])}"]
    for low, high in pairwise(edges):
        if are_whole:
            names.append(f"{number_text(low)} to {number_text(high - 1)}")
        else:
            names.append(f"{number_text(low)} to under {number_text(high)}")
    names.append(f"{number_text(edges[-1])} and over")
    codes = np.where(np.isnan(numbers), -1, np.searchsorted(edges, numbers, side="right"))
    return pd.Categorical.from_codes(codes, names)


def intersection(attributes: Sequence[Attribute]) -> Attribute:
    """Return the attribute whose groups are the combinations of theirs, such as Black × female.

    A row that gives no answer for any of them is in the missing group. The reference is the
    combination of their references, if that exists.
    """
    combination_of_row, combinations = joint_cells(attributes)
    known_names = [
        {code: attribute.groups[code] for code in np.flatnonzero(attribute.known)}
        for attribute in attributes
    ]
    group_names = []
    for codes in combinations:
        groups = [names.get(code) for names, code in zip(known_names, codes, strict=True)]
        group_names.append(None if None in groups else JOIN.join(map(str, groups)))

    name = JOIN.join(attribute.name for attribute in attributes)
    crossed = Attribute.of(name, recoded(combination_of_row, pd.Index(group_names, dtype=object)))
    reference = JOIN.join(str(attribute.rules.reference) for attribute in attributes)
    return crossed.with_reference(reference if reference in crossed.groups else None)


def joint_cells(attributes: Sequence[Attribute]) -> tuple[Ints, Ints]:
    """Number the combinations of groups that occur.

    Return each row's combination, and a matrix of combinations × attributes that has the index of
    each combination's group in each attribute.
    """
    combination_of_row = np.zeros(len(attributes[0].codes), dtype=np.int64)
    for attribute in attributes:
        # Renumbering after each attribute keeps the numbers from overflowing.
        extended = combination_of_row * len(attribute.groups) + attribute.codes
        combination_of_row, _ = pd.factorize(extended, sort=True)
    example_row = np.zeros(combination_of_row.max(initial=-1) + 1, dtype=np.int64)
    example_row[combination_of_row] = np.arange(len(combination_of_row))
    combinations = np.column_stack([attribute.codes[example_row] for attribute in attributes])
    return combination_of_row, combinations


def within_limit(attribute: Attribute) -> Attribute:
    """Return the attribute, or refuse it if it has more than `MAX_GROUPS` groups."""
    groups = len(attribute.named_groups)
    if groups > MAX_GROUPS:
        message = Text(
            "The protected attribute {attribute} has {groups} groups, over the limit of {limit}. "
            "Protect a column with fewer values, or cut a number into bands.",
            attribute=Column(attribute.name),
            groups=groups,
            limit=MAX_GROUPS,
        )
        raise InputError(message)
    return attribute


def attributes_from(sensitive_features: Any, rows: int) -> tuple[Attribute, ...]:
    """Return an attribute for each column of an estimator's `sensitive_features` argument.

    That is one column or several, which are matched to the `rows` by position and not by index.
    """
    if isinstance(sensitive_features, Mapping):
        sensitive_features = {
            name: list(as_pandas(column)) for name, column in sensitive_features.items()
        }
    elif np.ndim(sensitive_features) not in (1, 2):
        raise InputError(Text("sensitive_features must be one column of values, or several."))
    frame = pd.DataFrame(sensitive_features)
    if len(frame) != rows or not frame.shape[1]:
        message = Text(
            "sensitive_features has {given} rows, not {needed}. Give one for each person.",
            given=len(frame),
            needed=rows,
        )
        raise InputError(message)

    attributes = []
    for heading, values in frame.items():
        codes, distinct = pd.factorize(values, sort=True)
        names = [number_text(v) if isinstance(v, float) else str(v) for v in distinct.tolist()]
        groups = recoded(codes, pd.Index(names, dtype=str))
        name = f"sensitive_feature_{heading}" if isinstance(heading, int) else str(heading)
        attributes.append(within_limit(Attribute.of(name, groups)))
    return tuple(attributes)


def binned(
    values: pd.Series,
    kind: Kind,
    most: int,
    counts: Ints | None = None,
    edges: Sequence[float] = (),
) -> pd.Categorical:
    """Return any column as a few bins, of which the last is `MISSING` if some value is.

    Numbers and dates are cut at `edges`, or else into `most` quantile bands. Categories keep their
    `most` commonest values, and the rest become `OTHER`. `counts` weights the rows.
    """
    if not edges and kind in (Kind.NUMBER, Kind.DATE):
        edges = quantile_edges(as_numbers(values), most, counts)
    bins = banded(as_numbers(values), edges) if edges else as_categories(values)
    names = list(bins.categories)
    if edges and kind is Kind.DATE:
        days = np.floor(edges).astype(int).astype("datetime64[D]")
        names = [f"before {days[0]}", *(f"from {day}" for day in days)]

    sizes = np.bincount(bins.codes + 1, counts, minlength=len(names) + 1)[1:]
    largest_first = np.argsort(-sizes, kind="stable")
    if kind is Kind.CATEGORY:
        largest_first = largest_first[:most]
    kept_codes = np.sort(largest_first)

    # The last entry serves a missing value, whose code is −1.
    name_by_code = np.array([OTHER] * len(names) + [MISSING], dtype=object)
    name_by_code[kept_codes] = [names[code] for code in kept_codes]
    ordered_names = list(dict.fromkeys([*name_by_code[kept_codes], OTHER, MISSING]))
    codes = pd.Index(ordered_names).get_indexer(name_by_code)[bins.codes]
    return pd.Categorical.from_codes(codes, ordered_names).remove_unused_categories()
