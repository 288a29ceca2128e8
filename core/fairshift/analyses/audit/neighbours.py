"""How often do the most similar people get different decisions?"""

from dataclasses import dataclass

import numpy as np
from sklearn.neighbors import NearestNeighbors

from fairshift.arrays import Ints, Mask, Matrix
from fairshift.metrics.rates import Rate

MOST_ASKED = 2000
MOST_SEARCHED = 20_000
_MOST_DENSE_FEATURES = 500
_PAIRS_SHOWN = 5


@dataclass(frozen=True, eq=False)
class Neighbours:
    """`closest` holds the most alike pairs of rows whose decisions differ."""

    differing: Rate
    searched: int
    closest: Ints


def compare_neighbours(X: Matrix, decisions: Mask) -> Neighbours:
    """The first rows are asked about, so they should come in random order."""
    pool = X[:MOST_SEARCHED]
    pool = pool.toarray() if pool.shape[1] <= _MOST_DENSE_FEATURES else pool
    asked = np.arange(min(pool.shape[0], MOST_ASKED))
    distances, nearest = (
        NearestNeighbors(n_neighbors=2, algorithm="brute").fit(pool).kneighbors(pool[asked])
    )
    other = (nearest[:, 0] == asked).astype(int)  # among equals, a row need not find itself first
    distance, neighbour = distances[asked, other], nearest[asked, other]
    differs = decisions[asked] != decisions[neighbour]
    ranked = asked[differs][np.argsort(distance[differs], kind="stable")]
    pairs = dict.fromkeys(
        tuple(sorted(pair)) for pair in zip(ranked, neighbour[ranked], strict=True)
    )
    closest = np.array(list(pairs)[:_PAIRS_SHOWN], dtype=int).reshape(-1, 2)
    return Neighbours(Rate(differs.sum(), len(asked)), pool.shape[0], closest)
