import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.neighbors import KNeighborsClassifier

from fairshift import selection_weights
from fairshift.shift.weights import reweigh

MOVE = np.array([0.8, -0.4, 0.0])


def gaussians(seed, old=4000, new=2500, move=MOVE):
    rng = np.random.default_rng(seed)
    return rng.normal(size=(old, 3)), rng.normal(size=(new, 3)) + move


@pytest.mark.parametrize("seed", range(3))
def test_weights_recover_a_known_density_ratio(seed):
    old, new = gaussians(seed)
    weights, truth = selection_weights(old, new), old @ MOVE
    assert weights.mean() == pytest.approx(1)
    assert np.corrcoef(np.log(weights), truth)[0, 1] >= 0.98
    assert 0.9 <= np.polyfit(truth, np.log(weights), 1)[0] <= 1.1
    np.testing.assert_allclose(
        np.average(old, axis=0, weights=weights), new.mean(axis=0), atol=0.07
    )


def test_a_boosted_discriminator_finds_a_change_of_spread():
    old, new = gaussians(0, move=0)
    weights = selection_weights(old, new * 0.6, discriminator="boosted")
    assert np.corrcoef(np.log(weights), -(old**2).sum(axis=1))[0, 1] > 0.8
    np.testing.assert_allclose(np.average(old**2, axis=0, weights=weights), 0.36, atol=0.1)


@pytest.mark.parametrize("discriminator", [None, "boosted"])
@pytest.mark.parametrize("seed", range(3))
def test_no_shift_leaves_the_weights_near_one(discriminator, seed):
    found = reweigh(*gaussians(seed, move=0), discriminator, seed)
    assert not found.shift_found
    assert found.weights.std() < 0.1


def test_copies_of_a_row_cannot_vouch_for_each_other():
    old, new = (np.repeat(X, 8, axis=0) for X in gaussians(0, 300, 300, move=0))
    assert reweigh(old, new, KNeighborsClassifier(3), 0).auc < 0.58


def test_a_single_yes_or_no_column_is_still_reweighted():
    old, new = np.repeat([[0], [1]], [800, 200], axis=0), np.repeat([[0], [1]], [400, 600], axis=0)
    assert np.average(old[:, 0], weights=selection_weights(old, new)) == pytest.approx(
        0.6, abs=0.02
    )


def test_gaps_are_a_shift_and_a_constant_is_none():
    old, new = (np.column_stack([X, np.full(len(X), 3.0)]) for X in gaussians(0, move=0))
    assert not reweigh(old, new, None, 0).shift_found
    new[::2, 0] = np.nan
    found = reweigh(old, new, None, 0)
    assert found.shift_found
    assert np.isfinite(found.weights).all()


def test_no_overlap_is_caught_although_the_sample_size_looks_healthy():
    found = reweigh(*gaussians(0, move=np.array([40, 0, 0])), None, 0)
    assert found.effective_sample_size > 2000
    assert not found.overlaps
    assert reweigh(*gaussians(0), None, 0).overlaps


def test_frames_are_matched_by_name_and_sparse_input_works():
    old, new = (pd.DataFrame(X, columns=list("abc")) for X in gaussians(0))
    weights = selection_weights(old, new)
    np.testing.assert_array_equal(selection_weights(old, new[list("cab")]), weights)
    from_sparse = selection_weights(sparse.csr_matrix(old), sparse.csr_matrix(new))
    assert np.corrcoef(from_sparse, weights)[0, 1] > 0.99
    with pytest.raises(ValueError, match="only one has “c”"):
        selection_weights(old, new[["a", "b"]])
