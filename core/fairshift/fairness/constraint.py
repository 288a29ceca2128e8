"""The covariance between group and margin, as a matrix A with Aθ = the covariances."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from fairshift.arrays import Floats, Ints, Mask, Matrix
from fairshift.caching import cached_property
from fairshift.enums import Notion
from fairshift.metrics.counts import People
from fairshift.metrics.estimated import Memberships
from fairshift.metrics.gaps import LEAST_GROUP
from fairshift.metrics.sampling import Sampling
from fairshift.people.groups import Attribute
from fairshift.people.labels import NEGATIVE, POSITIVE

_ROUNDING = 1e-12


@dataclass(frozen=True, eq=False)
class Contrast:
    """Compares an attribute's groups among the rows that have weight, whose label is `side`.

    Of the groups `present`, those `kept` get a constraint: of two groups, one says it all.
    `members` has each row's group or, for chances, its regression weight in each group.
    """

    members: Matrix
    weights: Floats
    side: int | None
    groups: int

    @classmethod
    def of(
        cls, attribute: Attribute, weights: Floats, least: int = 0, side: int | None = None
    ) -> "Contrast":
        """Groups of under `least` rows take no part, so long as two others do."""
        codes, groups = attribute.codes, len(attribute.groups)
        large = np.bincount(codes[weights > 0], minlength=groups) >= least
        weights = weights * large[codes] if large.sum() > 1 else weights
        weights = weights / (weights.sum() or 1)
        return cls(codes, weights, side, groups)

    def among(self, kept: Mask) -> "Contrast":
        part = Contrast(self.members[kept], self.weights[kept], self.side, self.groups)
        return replace(part, weights=part.weights / (part.share.sum() or 1))

    def lost_without(self, kept: Mask) -> Mask:
        """The rows of any group that has none among those `kept`."""
        if self.members.ndim == 2:
            return np.zeros(len(kept), bool)
        return (self.weights > 0) & (self._sums(self.weights * kept)[self.members] == 0)

    @cached_property
    def share(self) -> Floats:
        return self._sums(self.weights)

    def _sums(self, values: Floats, power: int = 1) -> Floats:
        if self.members.ndim == 2:
            return values @ (self.members if power == 1 else self.members**power)
        return np.bincount(self.members, values, self.groups).astype(float)

    @cached_property
    def present(self) -> Ints:
        return np.flatnonzero(self.share > 0)

    @cached_property
    def kept(self) -> Ints:
        return self.present if len(self.present) > 2 else self.present[1:]

    @cached_property
    def variance(self) -> Floats:
        """p(1 − p). A covariance over this is the gap in means between a group and the rest."""
        return (self.share * (1 - self.share))[self.kept]

    def covariances(self, X: Matrix, scale: Floats | float = 1.0) -> Floats:
        """Of each kept group with each column of X, whose rows are first scaled."""
        n, weights = len(self.members), self.weights * scale
        if self.members.ndim == 2:
            sums = (self.members.T * weights) @ X
        else:
            entries = (weights, self.members, np.arange(n + 1))
            sums = sparse.csc_array(entries, (self.groups, n)).tocsr() @ X
        sums = sums.toarray() if sparse.issparse(sums) else sums
        return (sums - np.outer(self.share, sums.sum(axis=0)))[self.kept]

    def gaps(self, values: Floats) -> Floats:
        """Each kept group's mean minus that of the rest."""
        sums = self._sums(self.weights * values)
        return (sums - self.share * sums.sum())[self.kept] / self.variance

    def noise(self) -> Floats:
        """The most that each of `gaps` is uncertain by, for values between 0 and 1."""
        all_squares = self._sums(self.weights**2, 2)
        squares, share = all_squares[self.kept], self.share[self.kept]
        rest = all_squares.sum() - squares
        return 0.5 * np.sqrt(squares / share**2 + np.maximum(rest, 0) / (1 - share) ** 2)


def compared_labels(notion: Notion, favourable_is_positive: bool) -> tuple[int | None, ...]:
    """The labels within which groups are compared. `None` is every row, labelled or not."""
    if notion is Notion.OPPORTUNITY:
        return (POSITIVE if favourable_is_positive else NEGATIVE,)
    return (NEGATIVE, POSITIVE) if notion is Notion.ODDS else (None,)


def notion_contrasts(people: People, weights: Floats, notion: Notion) -> list[Contrast]:
    """A handful of rows would bend the whole model to their noise, so small groups are left out.

    So are groups that do not steer, and people whose group is missing or not stated.
    """

    def contrast(attribute: Attribute, side: int | None) -> Contrast:
        own = weights * (side is None or people.labels == side)
        if not attribute.is_estimated:
            return Contrast.of(
                attribute, own * attribute.is_main[attribute.codes], LEAST_GROUP, side
            )
        # These weights make the covariance an estimate of the one with the true groups.
        members = Memberships.of(attribute.members, Sampling(weights=weights)).regression
        members = members * (attribute.is_main & (own @ members > 0))
        return Contrast(members, own, side, len(attribute.groups)).among(np.ones(len(own), bool))

    sides = compared_labels(notion, people.favourable_is_positive)
    contrasts = (contrast(attribute, side) for side in sides for attribute in people.attributes)
    return [contrast for contrast in contrasts if len(contrast.kept)]


def constraint_rows(X: Matrix, contrasts: Sequence[Contrast], *, per_group: bool = False) -> Floats:
    """`per_group` divides each row by p(1 − p), so that c binds small and large groups alike."""
    blocks = [np.empty((0, X.shape[1]))]
    for contrast in contrasts:
        rows = contrast.covariances(X)
        # At c = 0 a row of rounding errors would bind as hard as a real one.
        size = np.outer(contrast.share[contrast.kept], abs(X).T @ contrast.weights)
        rows[np.abs(rows) <= _ROUNDING * size] = 0
        blocks.append(rows / contrast.variance[:, None] if per_group else rows)
    return np.vstack(blocks)
