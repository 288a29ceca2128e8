"""Stand-ins: columns and values that all but state a protected group, found from the data.

A model that reads one can close a gap by favouring a group outright (Lipton and others, 2018).
Weaker proxies remain, and any model that closes a gap without reading the group leans on them.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse

from fairshift.arrays import Ints, Mask, Matrix
from fairshift.people.encoding import SameAs, WordEncoding, indicators
from fairshift.people.groups import Attribute
from fairshift.people.left_out import tells
from fairshift.people.roles import FEW_NUMBERS
from fairshift.reading.columns import Kind
from fairshift.reading.table import as_categories, as_numbers

STANDS_IN = 0.9  # a held-out AUC that catches titles with 3% noise, and segregated postcodes
_LEAST_PEOPLE = 30  # with a value, for it to tell anything
_PURE = 0.99  # at 0.95, the rule would take managers and pay grades for stand-ins
_OF_USUAL_SHARE = 0.1
_LEAST_FOR_AUC = 10  # people in a group; with fewer, some column reaches any AUC by luck
_ENOUGH_TEXTS = 20_000


@dataclass(frozen=True)
class StandIn:
    """A column that tells an `attribute`'s groups: as a whole, or by the values in `same_as`."""

    attribute: str
    same_as: SameAs = ()


class MainGroups:
    """Who is in each main group of each attribute, among the people whose group is known."""

    def __init__(self, attributes: Sequence[Attribute]) -> None:
        self.attributes = [each.likeliest() for each in attributes]

    def stand_in(self, values: pd.Series, kind: Kind) -> StandIn | None:
        for attribute in self.attributes:
            if _auc_for_a_group(values, kind, attribute) >= STANDS_IN:
                return StandIn(attribute.name)
        if kind is Kind.TEXT:
            return self._telling_words(values)
        if kind is Kind.CATEGORY:
            return self._telling_values(values)
        return self._telling_numbers(values)

    def _telling_values(self, values: pd.Series) -> StandIn | None:
        """Telling values become one. While that still tells, it is folded into the commonest."""
        categories = as_categories(values)
        names, codes = [None, *categories.categories], categories.codes.astype(np.int32) + 1
        attribute, telling = self._telling(indicators(codes, len(names)))
        if not telling.any():
            return None
        sizes, merged = np.bincount(codes, minlength=len(names)), telling.copy()
        while self._telling(_one_column(merged[codes]))[1].any():
            merged[np.where(merged, -1, sizes).argmax()] = True
        if not sizes[~merged].any():  # one value is left, which tells nobody apart
            return StandIn(attribute)
        home = int(np.where(merged, sizes, -1).argmax())
        others = (at for at in np.flatnonzero(merged) if at != home)
        return StandIn(attribute, tuple((names[at], names[home]) for at in others))

    def _telling_numbers(self, values: pd.Series) -> StandIn | None:
        """Numbers cannot be merged, so a blank or a value that tells takes its whole column."""
        numbers = as_numbers(values)
        codes, distinct = pd.factorize(numbers)
        if len(distinct) > FEW_NUMBERS:
            # Among many amounts, one is bound to be all men's by luck. So there are three kinds
            # of cell: blank, the commonest amount (which is often 0), and any other.
            commonest = np.bincount(codes[codes >= 0]).argmax()
            is_usual = np.mean(codes == commonest) > 1 / FEW_NUMBERS
            codes = np.where(codes < 0, -1, is_usual & (codes != commonest))
        attribute, telling = self._telling(indicators(codes.astype(np.int32) + 1, FEW_NUMBERS + 1))
        return StandIn(attribute) if telling.any() else None

    def _telling_words(self, values: pd.Series) -> StandIn | None:
        rows = np.arange(len(values))[:: 1 + len(values) // _ENOUGH_TEXTS]
        encoding = WordEncoding.fit(values.iloc[rows])
        attribute, telling = self._telling(encoding.transform(values.iloc[rows]), rows)
        dropped = tuple((encoding.words[at], None) for at in np.flatnonzero(telling))
        return StandIn(attribute, dropped) if dropped else None

    def _telling(self, marks: Matrix, rows: Ints | None = None) -> tuple[str, Mask]:
        """Which of the marks nearly only one main group has, and the first attribute so told."""
        first, telling = "", np.zeros(marks.shape[1], bool)
        for attribute in self.attributes:
            codes = attribute.codes if rows is None else attribute.codes[rows]
            members = indicators(codes.astype(np.int32), len(attribute.groups))
            by_group = (members.T @ marks).toarray()[attribute.known]
            usual = members.sum(axis=0)[attribute.known]
            people = by_group.sum(axis=0)
            others = 1 - by_group / np.maximum(people, 1)
            usually = 1 - usual[:, None] / max(usual.sum(), 1)
            is_pure = (others <= 1 - _PURE) & (others < _OF_USUAL_SHARE * usually)
            is_main = attribute.is_main[attribute.known]
            found = is_pure[is_main].any(axis=0) & (people >= _LEAST_PEOPLE)
            first, telling = first or attribute.name * bool(found.any()), telling | found
        return first, telling


def _auc_for_a_group(values: pd.Series, kind: Kind, attribute: Attribute) -> float:
    is_known = attribute.known[attribute.codes]
    codes, sizes = attribute.codes[is_known], attribute.sizes() * attribute.known
    is_large = (sizes >= _LEAST_FOR_AUC) & (sizes.sum() - sizes >= _LEAST_FOR_AUC)
    groups = np.flatnonzero(attribute.is_main & is_large)
    if np.count_nonzero(sizes) == 2:  # each of two groups is the rest of the other
        groups = groups[:1]
    return tells(values[is_known], kind, *(codes == group for group in groups))


def _one_column(marked: Mask) -> Matrix:
    return sparse.csr_array(marked[:, None].astype(float))
