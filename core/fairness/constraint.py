"""The covariance between group and margin, as a matrix A with Aθ = the covariances."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse

from fairshift.arrays import Floats, Matrix
from fairshift.tables.groups import Attribute

_ROUNDING = 1e-12


def covariance_rows(
    X: Matrix,
    attributes: Sequence[Attribute],
    weights: Floats | None = None,
    *,
    per_group: bool = False,
    least: int = 0,
) -> Floats:
    """One row for each group; an attribute with two groups needs only one.

    `per_group` divides a row by p(1 − p), for a group of share p. Aθ is then the gap in mean
    margin between the group and the rest, so that one c binds small and large groups alike.
    Groups of under `least` rows take no part, so long as two others do.
    """
    n = X.shape[0]
    blocks = [np.empty((0, X.shape[1]))]
    for attribute in attributes:
        own = np.ones(n) if weights is None else weights
        large = np.bincount(attribute.codes[own > 0], minlength=len(attribute.groups)) >= least
        own = own * large[attribute.codes] if large.sum() > 1 else own
        if not own.any():
            continue
        own = own / own.sum()
        share = np.bincount(attribute.codes, own, len(attribute.groups))
        membership = sparse.csc_array((own, attribute.codes, np.arange(n + 1)), (len(share), n))
        sums = membership.tocsr() @ X
        sums = sums.toarray() if sparse.issparse(sums) else sums
        rows = sums - np.outer(share, sums.sum(axis=0))
        # At c = 0 a row of rounding errors would bind as hard as a real one.
        rows[np.abs(rows) <= _ROUNDING * np.outer(share, abs(X).T @ own)] = 0
        present = np.flatnonzero(share)
        kept = present if len(present) > 2 else present[1:]
        blocks.append(rows[kept] / (share * (1 - share))[kept, None] if per_group else rows[kept])
    return np.vstack(blocks)
