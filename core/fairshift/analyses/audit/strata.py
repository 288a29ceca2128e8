"""Comparing like with like: a group against a reference within each level of another column."""

from dataclasses import dataclass

import numpy as np

from fairshift.metrics.rates import Estimate, Rate, critical_value, difference, divide


@dataclass(frozen=True, eq=False)
class LikeForLike:
    """Gaps are the group's favourable rate minus the reference's."""

    overall: Estimate
    within: Estimate

    @property
    def reverses(self) -> bool:
        """Whether a gap that was more than chance points the other way within the levels."""
        return self.overall.excludes_zero and bool(self.overall.value * self.within.value < 0)

    @property
    def changes_conclusion(self) -> bool:
        differs = self.overall.excludes_zero != self.within.excludes_zero
        return bool(np.isfinite(self.within.value)) and (differs or self.reverses)


def like_for_like(group: Rate, reference: Rate) -> LikeForLike:
    """Each rate has one entry for each level. Mantel and Haenszel's pooling, Sato's variance."""
    a, n, b, m = (
        np.asarray(x, float) for x in (group.hits, group.size, reference.hits, reference.size)
    )
    overall = difference(Rate(a.sum(), n.sum()).estimate(), Rate(b.sum(), m.sum()).estimate())
    both = np.maximum(n + m, 1)
    weight = (n * m / both).sum()
    gap = divide(((a * m - b * n) / both).sum(), weight)
    p = ((n**2 * b - m**2 * a + n * m * (m - n) / 2) / both**2).sum()
    q = ((a * (m - b) + b * (n - a)) / (2 * both)).sum()
    # Half an imagined disagreement keeps a handful of rows from giving a sure answer.
    reach = critical_value() * divide(np.sqrt(np.maximum(gap * p + q, 0) + 0.5), weight)
    return LikeForLike(
        overall, Estimate(gap, np.maximum(gap - reach, -1), np.minimum(gap + reach, 1))
    )
