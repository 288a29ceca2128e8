"""Two estimates of a group's figures, where each person's group is known only as chances.

Weighting people by their chances shrinks a gap. Regressing on the chances is right if they tell
nothing else about the decision, and usually overstates the gap if they do (Chen and others, 2019).
Both are weighted sums of the rows, so both are counted as survey weights are.
"""

from dataclasses import dataclass

import numpy as np

from fairshift.arrays import Floats, Ints
from fairshift.metrics.sampling import Sampling

_UNSURE = 1e9


@dataclass(frozen=True, eq=False)
class Memberships:
    """By row and group, the weight that makes a weighted mean the group's regression coefficient.

    Those coefficients err in opposite directions, so two groups are further from independent than
    our intervals assume. Each group's variance is taken `doubt` times, which covers any pair.
    """

    chances: Floats
    regression: Floats
    doubt: Floats
    people: Floats

    @classmethod
    def of(cls, chances: Floats, sampling: Sampling) -> "Memberships":
        masses = sampling.masses_of(len(chances))
        gram, sizes = chances.T @ (chances * masses[:, None]), masses @ chances
        inverse = np.linalg.pinv(gram, hermitian=True)
        errors = np.sqrt(np.diag(inverse).clip(1e-300))
        doubt = 1 + (-inverse / errors / errors[:, None]).max(axis=1).clip(0, 1)
        is_lost = (sizes > 0) & (np.diag(inverse @ gram) < 1 - 1e-6)
        people = Sampling(sampling.counts).masses_of(len(chances)) @ chances
        return cls(chances, chances @ inverse * sizes, np.where(is_lost, _UNSURE, doubt), people)

    def samplings(self, sampling: Sampling) -> list[list[Sampling]]:
        """For the regression and then the weighting, one for each group."""
        both = self.regression, self.chances
        return [[sampling.weighted_by(own) for own in weights.T] for weights in both]

    def whole_people(self, totals: Floats) -> Ints:
        """Indexed by (..., group, kind), and rounded so that each person is counted once."""
        sizes = np.diff(np.rint(np.cumsum(self.people)), prepend=0)[:, None]
        reached = totals.clip(0).cumsum(axis=-1)
        reached = np.rint(sizes * reached / reached[..., -1:].clip(1e-300))
        return np.diff(reached, prepend=0).astype(np.int64)
