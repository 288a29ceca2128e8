"""Detect *stand-ins*: proxies so strong that they all but state a protected group.

A model that reads one can close a gap by preferring a group outright (Lipton and others, 2018).
Weaker proxies remain, and any model that closes a gap without reading the group leans on them.

There are two tests. A whole column is a stand-in if it alone predicts a main group with a high
held-out AUC. One value or word *reveals* a group if nearly everyone who has it is in that group.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse

from fairshift.arrays import Ints, Mask, Matrix
from fairshift.people.encoding import SameAs, WordEncoding, indicators
from fairshift.people.groups import Attribute
from fairshift.people.left_out import single_column_auc
from fairshift.people.roles import FEW_NUMBERS
from fairshift.reading.columns import Kind
from fairshift.reading.table import as_categories, as_numbers

STANDS_IN = 0.9  # a held-out AUC that catches titles with 3% noise, and segregated postcodes
_LEAST_FOR_AUC = 10  # people in a group; with fewer, some column reaches any AUC by chance
_LEAST_HOLDERS = 30  # people with a value, for it to reveal anything
_PURITY = 0.99  # of those, in one group; 0.95 would take managers and pay grades for stand-ins
_OF_USUAL_SHARE = 0.1  # or else, where nearly everyone is in one group, any value would reveal it
_MOST_TEXTS = 20_000  # a longer column of text is thinned, for speed


@dataclass(frozen=True)
class StandIn:
    """A column that reveals the groups of an `attribute`.

    If there is a `same_as`, merging those values or dropping those words cures it. Otherwise the
    whole column must be left out.
    """

    attribute: str
    same_as: SameAs = ()


class MainGroups:
    """Tests columns for revealing a main group of any attribute, among people of known group."""

    def __init__(self, attributes: Sequence[Attribute]) -> None:
        self.attributes = [attribute.likeliest() for attribute in attributes]

    def stand_in(self, values: pd.Series, kind: Kind) -> StandIn | None:
        """Return how a column reveals a group, or None if it passes both tests."""
        for attribute in self.attributes:
            if _best_auc_for_a_group(values, kind, attribute) >= STANDS_IN:
                return StandIn(attribute.name)
        if kind is Kind.TEXT:
            return self._revealing_words(values)
        if kind is Kind.CATEGORY:
            return self._revealing_categories(values)
        return self._revealing_numbers(values)

    def _revealing_categories(self, values: pd.Series) -> StandIn | None:
        """Return the merge that hides the categories that reveal a group, or None if none does.

        They become one category, as Husband and Wife do. While that one still reveals a group, the
        commonest other category joins it.
        """
        categories = as_categories(values)
        names = [None, *categories.categories]
        codes = categories.codes.astype(np.int32) + 1  # a missing value's −1 becomes 0
        attribute, is_revealing = self._revealing(indicators(codes, len(names)))
        if not is_revealing.any():
            return None

        sizes = np.bincount(codes, minlength=len(names))
        is_merged = is_revealing.copy()
        while self._reveals_a_group(is_merged[codes]):
            commonest_other = np.where(is_merged, -1, sizes).argmax()
            is_merged[commonest_other] = True
        if not sizes[~is_merged].any():  # one category is left, so the column is of no use
            return StandIn(attribute)

        target = int(np.where(is_merged, sizes, -1).argmax())  # the commonest lends its name
        merged_away = (code for code in np.flatnonzero(is_merged) if code != target)
        return StandIn(attribute, tuple((names[code], names[target]) for code in merged_away))

    def _revealing_numbers(self, values: pd.Series) -> StandIn | None:
        """Return the whole column as a stand-in, if a value or a blank in it reveals a group.

        Numbers cannot be merged, as categories can.
        """
        codes, distinct = pd.factorize(as_numbers(values))
        if len(distinct) > FEW_NUMBERS:
            # Among many amounts, one is bound to be all men's by chance. So only three kinds of
            # cell are tested: blank (−1), the mode (0), which is often zero, and any other (1).
            # Where the mode is not common, all amounts count as one kind.
            mode = np.bincount(codes[codes >= 0]).argmax()
            mode_is_common = np.mean(codes == mode) > 1 / FEW_NUMBERS
            is_other_amount = mode_is_common & (codes != mode)
            codes = np.where(codes < 0, -1, is_other_amount)
        features = indicators(codes.astype(np.int32) + 1, FEW_NUMBERS + 1)
        attribute, is_revealing = self._revealing(features)
        return StandIn(attribute) if is_revealing.any() else None

    def _revealing_words(self, values: pd.Series) -> StandIn | None:
        """Return the words to drop from a column of text, or None if no word reveals a group."""
        step = 1 + len(values) // _MOST_TEXTS
        rows = np.arange(len(values))[::step]
        texts = values.iloc[rows]
        encoding = WordEncoding.fit(texts)
        attribute, is_revealing = self._revealing(encoding.transform(texts), rows)
        dropped = tuple((encoding.words[word], None) for word in np.flatnonzero(is_revealing))
        return StandIn(attribute, dropped) if dropped else None

    def _reveals_a_group(self, has_value: Mask) -> bool:
        """Return whether the rows that have some one value are nearly all of one main group."""
        feature = sparse.csr_array(has_value[:, None].astype(float))
        _, is_revealing = self._revealing(feature)
        return bool(is_revealing.any())

    def _revealing(self, features: Matrix, rows: Ints | None = None) -> tuple[str, Mask]:
        """Return the name of the first attribute that is revealed, and which features reveal any.

        `features` is a 0/1 matrix of rows × features, for the given `rows` or else for all. The
        name is empty if nothing is revealed.
        """
        first_revealed = ""
        reveals_any = np.zeros(features.shape[1], bool)
        for attribute in self.attributes:
            reveals_this = _reveals_attribute(features, attribute, rows)
            if not first_revealed and reveals_this.any():
                first_revealed = attribute.name
            reveals_any |= reveals_this
        return first_revealed, reveals_any


def _reveals_attribute(features: Matrix, attribute: Attribute, rows: Ints | None) -> Mask:
    """Return, for each 0/1 feature, whether nearly all who have it are in one main group.

    Enough people must have it, and those outside the group must be far rarer among them than they
    are among everyone. People who gave no answer are not counted.
    """
    codes = attribute.codes if rows is None else attribute.codes[rows]
    membership = indicators(codes.astype(np.int32), len(attribute.groups))
    group_sizes = membership.sum(axis=0)[attribute.known]
    holders_by_group = (membership.T @ features).toarray()[attribute.known]  # groups × features
    holders = holders_by_group.sum(axis=0)

    outsider_share = 1 - holders_by_group / np.maximum(holders, 1)
    usual_outsider_share = 1 - group_sizes[:, None] / max(group_sizes.sum(), 1)
    is_pure = outsider_share <= 1 - _PURITY
    is_purer_than_usual = outsider_share < _OF_USUAL_SHARE * usual_outsider_share
    reveals_group = is_pure & is_purer_than_usual

    is_main = attribute.is_main[attribute.known]
    return reveals_group[is_main].any(axis=0) & (holders >= _LEAST_HOLDERS)


def _best_auc_for_a_group(values: pd.Series, kind: Kind, attribute: Attribute) -> float:
    """Return the highest held-out AUC with which a column tells one main group from the rest."""
    has_known_group = attribute.known[attribute.codes]
    codes = attribute.codes[has_known_group]
    sizes = np.where(attribute.known, attribute.sizes(), 0)
    rest_sizes = sizes.sum() - sizes
    is_large = (sizes >= _LEAST_FOR_AUC) & (rest_sizes >= _LEAST_FOR_AUC)
    groups = np.flatnonzero(attribute.is_main & is_large)
    if np.count_nonzero(sizes) == 2:  # each of two groups is the rest of the other
        groups = groups[:1]
    memberships = [codes == group for group in groups]
    return single_column_auc(values[has_known_group], kind, *memberships)
