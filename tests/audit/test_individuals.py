import numpy as np
import pandas as pd
from scipy import sparse
from scipy.spatial.distance import cdist

from fairshift.metrics.sampling import Sampling
from fairshift.questions.audit.individuals import compare_neighbours
from fairshift.questions.audit.slices import badly_served


def world(seed):
    rng = np.random.default_rng(seed)
    columns = {name: pd.Categorical(rng.choice(list("wxyz"), 4000)) for name in "abcdefgh"}
    return columns, rng.random(4000)


def test_slices_are_seldom_reported_where_there_are_none():
    reported = [
        bool(badly_served(columns, luck < 0.2, Sampling(), 0))
        for columns, luck in map(world, range(100))
    ]
    assert np.mean(reported) <= 0.1


def test_a_planted_slice_is_found():
    for columns, luck in map(world, range(10)):
        planted = (columns["c"] == "x") & (columns["f"] == "z")
        first, *_ = badly_served(columns, luck < np.where(planted, 0.5, 0.2), Sampling(), 0)
        assert set(first.conditions) == {("c", "x"), ("f", "z")}


def test_neighbours_equal_a_search_of_all_pairs():
    X = np.random.default_rng(0).normal(size=(300, 3))
    decisions = X[:, 0] > 0
    nearest = (cdist(X, X) + np.diag(np.full(300, np.inf))).argmin(axis=1)
    found = compare_neighbours(sparse.csr_array(X), decisions, np.arange(300))
    assert found.differing.hits == np.sum(decisions != decisions[nearest]) > 0
    assert all(decisions[a] != decisions[b] for a, b in found.closest)
