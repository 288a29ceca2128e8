"""The covariance constraint of Zafar and others (2017), as a matrix A with Aθ = the covariances.

For group k, with indicator zₖ and weights wᵢ that add up to 1, the covariance with the margin is

    Σ wᵢ (zᵢₖ − z̄ₖ) xᵢᵀθ.

That is linear in θ, so A's row for group k has the covariance of zₖ with each feature. Demographic
parity takes it over all rows, equal opportunity over those with the favourable label, and equalised
odds over each label in turn.
"""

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

_ROUNDING = 1e-12  # a covariance under this share of its feature's size is rounding error


@dataclass(frozen=True, eq=False)
class Contrast:
    """A comparison of each of one attribute's groups with the rest, on some weighted rows.

    `members` has each row's group code. With group probabilities it is a matrix instead, by row
    and group, of regression weights. `weights` add up to 1, and are 0 for a row that takes no part.
    `side` is the label that those rows share, or None. `groups` is the number of groups.
    """

    members: Matrix
    weights: Floats
    side: int | None
    groups: int

    @classmethod
    def of(
        cls, attribute: Attribute, weights: Floats, least: int = 0, side: int | None = None
    ) -> "Contrast":
        """Return the contrast of a recorded attribute, among the rows that have weight.

        Groups of under `least` rows take no part, so long as two others do.
        """
        codes = attribute.codes
        n_groups = len(attribute.groups)
        is_large = np.bincount(codes[weights > 0], minlength=n_groups) >= least
        if is_large.sum() > 1:
            weights = weights * is_large[codes]
        return cls(codes, weights / (weights.sum() or 1), side, n_groups)

    def among(self, kept: Mask) -> "Contrast":
        """Return the contrast on the `kept` rows alone, with the groups' shares adding up to 1."""
        subset = Contrast(self.members[kept], self.weights[kept], self.side, self.groups)
        return replace(subset, weights=subset.weights / (subset.share.sum() or 1))

    def lost_without(self, kept: Mask) -> Mask:
        """Mark the rows of any group that would have no weight left among the `kept` rows."""
        if self._has_probabilities:
            return np.zeros(len(kept), bool)
        kept_weight = self._group_sums(self.weights * kept)
        return (self.weights > 0) & (kept_weight[self.members] == 0)

    @cached_property
    def share(self) -> Floats:
        """Each group's share of the weight."""
        return self._group_sums(self.weights)

    @cached_property
    def present(self) -> Ints:
        """The codes of the groups that have any weight."""
        return np.flatnonzero(self.share > 0)

    @cached_property
    def kept(self) -> Ints:
        """The codes of the groups that get a constraint. Of two, one's implies the other's."""
        return self.present if len(self.present) > 2 else self.present[1:]

    @cached_property
    def variance(self) -> Floats:
        """p(1 − p) for each kept group of share p: the variance of its indicator.

        A covariance over this is the gap in means between the group and the rest.
        """
        return (self.share * (1 - self.share))[self.kept]

    def covariances(self, X: Matrix, scale: Floats | float = 1.0) -> Floats:
        """Return, by kept group and column of X, the covariance of the group with the column.

        Each row of X is first multiplied by its `scale`.
        """
        weights = self.weights * scale
        if self._has_probabilities:
            group_sums = (self.members.T * weights) @ X
        else:
            n_rows = len(self.members)
            entries = (weights, self.members, np.arange(n_rows + 1))
            weight_by_group_and_row = sparse.csc_array(entries, (self.groups, n_rows)).tocsr()
            group_sums = weight_by_group_and_row @ X
        if sparse.issparse(group_sums):
            group_sums = group_sums.toarray()
        column_means = group_sums.sum(axis=0)
        return (group_sums - np.outer(self.share, column_means))[self.kept]

    def gaps(self, values: Floats) -> Floats:
        """Return each kept group's mean of these values, one a row, minus the mean of the rest."""
        group_sums = self._group_sums(self.weights * values)
        covariances = group_sums - self.share * group_sums.sum()
        return covariances[self.kept] / self.variance

    def standard_errors(self) -> Floats:
        """Return an upper bound on the standard error of each of `gaps`, for values in [0, 1].

        Such values have a standard deviation of at most ½.
        """
        squared_weights = self._group_sums(self.weights**2, power=2)
        in_group = squared_weights[self.kept]
        in_rest = np.maximum(squared_weights.sum() - in_group, 0)
        share = self.share[self.kept]
        return 0.5 * np.sqrt(in_group / share**2 + in_rest / (1 - share) ** 2)

    @property
    def _has_probabilities(self) -> bool:
        return self.members.ndim == 2

    def _group_sums(self, values: Floats, power: int = 1) -> Floats:
        """Return, for each group, the sum over rows of the value times membership to a `power`."""
        if self._has_probabilities:
            return values @ (self.members if power == 1 else self.members**power)
        return np.bincount(self.members, values, self.groups).astype(float)


def compared_labels(notion: Notion, favourable_is_positive: bool) -> tuple[int | None, ...]:
    """Return the labels within which groups are compared. None is every row, labelled or not."""
    if notion is Notion.OPPORTUNITY:
        return (POSITIVE if favourable_is_positive else NEGATIVE,)
    if notion is Notion.ODDS:
        return NEGATIVE, POSITIVE
    return (None,)


def notion_contrasts(people: People, weights: Floats, notion: Notion) -> list[Contrast]:
    """Return a contrast for each attribute, within each label that the notion compares.

    Only main groups take part, since a handful of rows would bend the whole model to their noise.
    People whose group is missing or not stated are in no main group.
    """
    contrasts = []
    for label in compared_labels(notion, people.favourable_is_positive):
        label_weights = weights if label is None else weights * (people.labels == label)
        for attribute in people.attributes:
            if attribute.is_estimated:
                contrast = _estimated_contrast(attribute, weights, label_weights, label)
            else:
                main_weights = label_weights * attribute.is_main[attribute.codes]
                contrast = Contrast.of(attribute, main_weights, LEAST_GROUP, label)
            if len(contrast.kept):
                contrasts.append(contrast)
    return contrasts


def _estimated_contrast(
    attribute: Attribute, weights: Floats, label_weights: Floats, label: int | None
) -> Contrast:
    """Return the contrast of an attribute that is known only as group probabilities.

    Regression weights make its covariance an estimate of the one with the true groups.
    `label_weights` are the `weights`, with 0 for any row that lacks the `label`.
    """
    members = Memberships.of(attribute.members, Sampling(weights=weights)).regression
    takes_part = attribute.is_main & (label_weights @ members > 0)
    unscaled = Contrast(members * takes_part, label_weights, label, len(attribute.groups))
    return unscaled.among(np.ones(len(weights), bool))  # which scales the shares to add up to 1


def constraint_rows(X: Matrix, contrasts: Sequence[Contrast], *, per_group: bool = False) -> Floats:
    """Return the matrix A, with a row for each kept group of each contrast.

    `per_group` divides each row by p(1 − p), so that c binds small and large groups alike.
    """
    blocks = [np.empty((0, X.shape[1]))]
    for contrast in contrasts:
        rows = contrast.covariances(X)
        # At c = 0 a row of rounding errors would bind as hard as any other.
        feature_sizes = abs(X).T @ contrast.weights
        sizes = np.outer(contrast.share[contrast.kept], feature_sizes)
        rows[np.abs(rows) <= _ROUNDING * sizes] = 0
        blocks.append(rows / contrast.variance[:, None] if per_group else rows)
    return np.vstack(blocks)
