"""How often do the most similar people get different decisions?"""

from dataclasses import dataclass

import numpy as np
from sklearn.metrics import pairwise_distances_chunked

from fairshift.arrays import Floats, Ints, Mask, Matrix
from fairshift.metrics.rates import Rate

MOST_ASKED = 2000
MOST_SEARCHED = 20_000
_MOST_DENSE_FEATURES = 500
_PAIRS_SHOWN = 5
_MEGABYTES_AT_ONCE = 16


@dataclass(frozen=True, eq=False)
class Neighbours:
    """`closest` holds the most alike pairs of rows whose decisions differ."""

    differing: Rate
    searched: int
    closest: Ints


def compare_neighbours(X: Matrix, decisions: Mask, people: Ints) -> Neighbours:
    """The first rows are asked about, so they should come in random order.

    `people` says whose each row is. A row's neighbour is always someone else's.
    """
    pool = X[:MOST_SEARCHED]
    pool = pool.toarray() if pool.shape[1] <= _MOST_DENSE_FEATURES else pool
    asked = np.arange(min(pool.shape[0], MOST_ASKED))

    def nearest(distances: Floats, start: int) -> tuple[Floats, Ints]:
        distances[people[start : start + len(distances), None] == people[:MOST_SEARCHED]] = np.inf
        return distances.min(axis=1), distances.argmin(axis=1)

    chunks = pairwise_distances_chunked(
        pool[asked], pool, reduce_func=nearest, working_memory=_MEGABYTES_AT_ONCE, squared=True
    )
    distance, neighbour = map(np.concatenate, zip(*chunks, strict=True))
    differs = decisions[asked] != decisions[neighbour]
    ranked = asked[differs][np.argsort(distance[differs], kind="stable")]
    pairs = dict.fromkeys(
        tuple(sorted(pair)) for pair in zip(ranked, neighbour[ranked], strict=True)
    )
    closest = np.array(list(pairs)[:_PAIRS_SHOWN], dtype=int).reshape(-1, 2)
    return Neighbours(Rate(differs.sum(), len(asked)), pool.shape[0], closest)
