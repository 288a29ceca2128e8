"""Two estimators of a group's rate, where only each person's group probabilities are known.

With P the probabilities by (row, group), W the rows' weights and y the decisions:

- The *weighted* estimator of group k is Σ wᵢ Pᵢₖ yᵢ / Σ wᵢ Pᵢₖ. It shrinks a gap.
- The *regression* estimator is the k-th coefficient of (PᵀWP)⁻¹ PᵀW y. It is right if the
  probabilities tell nothing else about the decision, and usually overstates the gap if they do
  (Chen and others, 2019).

Both are weighted means of the rows, so both are counted as survey weights are.
"""

from dataclasses import dataclass

import numpy as np

from fairshift.arrays import Floats, Ints
from fairshift.metrics.sampling import Sampling

_UNIDENTIFIED_INFLATION = 1e9  # of a variance: so large that the group's interval says nothing
_TINY = 1e-300  # keeps a divisor above zero


@dataclass(frozen=True, eq=False)
class Memberships:
    """The row weights that give each estimator.

    Attributes
    ----------
    chances : array of shape (row, group)
        The group probabilities, which are the weighted estimator's weights.
    regression : array of shape (row, group)
        The weights under which a weighted mean is the group's regression coefficient. They can be
        negative.
    doubt : array of shape (group,)
        A variance inflation factor. The coefficients are negatively correlated, and our intervals
        assume independent groups. One plus the size of a group's most negative correlation covers
        any pair that it is in.
    people : array of shape (group,)
        The expected number of people, without survey weights.
    """

    chances: Floats
    regression: Floats
    doubt: Floats
    people: Floats

    @classmethod
    def of(cls, chances: Floats, sampling: Sampling) -> "Memberships":
        """Return the weights for group probabilities of shape (row, group)."""
        row_weights = sampling.masses_of(len(chances))
        group_sizes = row_weights @ chances
        gram = chances.T @ (chances * row_weights[:, None])
        inverse = np.linalg.pinv(gram, hermitian=True)  # ∝ the coefficients' covariance
        regression_weights = chances @ inverse * group_sizes

        standard_errors = np.sqrt(np.diag(inverse).clip(_TINY))
        minus_correlations = -inverse / standard_errors / standard_errors[:, None]
        inflation = 1 + minus_correlations.max(axis=1).clip(0, 1)
        # Where the probabilities are collinear, a group's coefficient cannot be identified.
        is_unidentified = (group_sizes > 0) & (np.diag(inverse @ gram) < 1 - 1e-6)
        inflation = np.where(is_unidentified, _UNIDENTIFIED_INFLATION, inflation)

        people = Sampling(sampling.counts).masses_of(len(chances)) @ chances
        return cls(chances, regression_weights, inflation, people)

    def regression_samplings(self, sampling: Sampling) -> list[Sampling]:
        """Return, for each group, the design whose weighted means are its regression estimates."""
        return [sampling.weighted_by(weights) for weights in self.regression.T]

    def weighted_samplings(self, sampling: Sampling) -> list[Sampling]:
        """Return, for each group, the design that weights each row by its probability."""
        return [sampling.weighted_by(weights) for weights in self.chances.T]

    def whole_people(self, totals: Floats) -> Ints:
        """Return whole numbers of people in proportion to `totals`, of shape (..., group, kind).

        Cumulative sums are rounded and then differenced, so that each person is counted once: the
        kinds of row add up to their group, and the groups to everyone.
        """
        group_sizes = np.diff(np.rint(np.cumsum(self.people)), prepend=0)[:, None]
        cumulative_totals = totals.clip(0).cumsum(axis=-1)
        group_totals = cumulative_totals[..., -1:].clip(_TINY)
        cumulative_people = np.rint(group_sizes * cumulative_totals / group_totals)
        return np.diff(cumulative_people, prepend=0).astype(np.int64)
