"""Gradient-boosted trees, fitted by scikit-learn and kept as plain arrays."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse
from scipy.special import expit, logit
from sklearn.ensemble import HistGradientBoostingClassifier

from fairshift.arrays import Floats, Ints, Mask, Matrix
from fairshift.models.training import Features, Training
from fairshift.people.encoding import CategoryEncoding, Encoder, NumberEncoding, WordEncoding
from fairshift.privacy import rounded, spread_of
from fairshift.threads import boosting_threads

MOST_WORDS = 300
_SMOOTHING = 20.0  # a category's rate counts as this many rows at the overall rate
_LEAST_TO_SPLIT = 5  # rows of the rarer side
_LEAST_TO_STOP_EARLY = 20
_LARGE = 5000
_BLOCK_ROWS = 50_000
_CHECKED_ROWS = 5
_ROWS_FOR_CUTS = 50_000


@dataclass(frozen=True, eq=False)
class Tree:
    """Node 0 is the root. A node whose `left` is 0 is a leaf, and its `value` is its output.

    Any other node sends a row left if the row's `input` is at most `value`.
    """

    input: Ints
    value: Floats
    left: Ints
    right: Ints

    def add_to(self, margin: Floats, inputs: Floats) -> None:
        """`inputs` has one row for each input, and one column for each person."""
        waiting = [(0, np.arange(len(margin)))]
        while waiting:
            node, rows = waiting.pop()
            if not self.left[node]:
                margin[rows] += self.value[node]
            elif len(rows):
                goes_left = inputs[self.input[node]].take(rows) <= self.value[node]
                waiting.append((self.left[node], rows.compress(goes_left)))
                waiting.append((self.right[node], rows.compress(~goes_left)))

    def cut_at(self, cuts: Mapping[int, Floats]) -> "Tree":
        """This tree read, for some inputs, how many `cuts` lie below. The new one reads them."""
        value = self.value.copy()
        for node in np.flatnonzero(self.left):
            if (own := cuts.get(self.input[node])) is not None:
                value[node] = own[int(value[node])]
        return replace(self, value=value)


@dataclass(frozen=True, eq=False)
class UnreadTrees:
    """Trees that `checked_copy` could not read. scikit-learn runs them, and no file holds them."""

    model: HistGradientBoostingClassifier
    cuts: Mapping[int, Floats]

    def chance(self, inputs: Floats) -> Floats:
        with boosting_threads(len(inputs)):
            return self.model.predict_proba(_ranked(inputs, self.cuts))[:, 1]


@dataclass(frozen=True, eq=False)
class Booster:
    """Encoded feature j adds `factor[j]` times itself to the trees' input `slot[j]`.

    That folds a column's categories into one input, their smoothed rates, which trees split
    several times quicker than a hundred indicators. The last input is 1 for a new-domain row.
    """

    slot: Ints
    factor: Floats
    baseline: float
    trees: tuple[Tree, ...] | UnreadTrees

    def chance(self, features: Features) -> Floats:
        X = features.X
        chances = np.empty(X.shape[0])
        for start in range(0, X.shape[0], _BLOCK_ROWS):
            rows = slice(start, start + _BLOCK_ROWS)
            inputs = tree_inputs(X[rows], self.slot, self.factor, 1.0)
            if isinstance(self.trees, UnreadTrees):
                chances[rows] = self.trees.chance(inputs)
            else:
                chances[rows] = _chance(self.baseline, self.trees, inputs)
        return chances


def _chance(baseline: float, trees: tuple[Tree, ...], inputs: Floats) -> Floats:
    margin, by_input = np.full(len(inputs), baseline), np.ascontiguousarray(inputs.T)
    for tree in trees:
        tree.add_to(margin, by_input)
    return expit(margin)


def _ranked(inputs: Floats, cuts: Mapping[int, Floats]) -> Floats:
    """In place, each number becomes how many of its cuts lie below it."""
    for at, own in cuts.items():
        inputs[:, at] = np.searchsorted(own, inputs[:, at])
    return inputs


def fit_label_booster(training: Training) -> Booster:
    sample, positive = training.labelled()
    is_new = None if training.is_new is None else training.is_new[sample.rows]
    X = training.X[sample.rows]
    return fit_booster(training.encoder, X, positive, sample.weights, is_new, training.seed)


def fit_booster(
    encoder: Encoder, X: Matrix, target: Mask, weights: Floats, is_new: Mask | None, seed: int
) -> Booster:
    """Trees share across domains by themselves, so one input for the domain is augmentation."""
    if not len(target):
        return Booster(np.zeros(X.shape[1], np.int64), np.zeros(X.shape[1]), 0.0, ())
    slot, factor = folding(encoder, X, target, weights)
    rarer = min(target.sum(), (~target).sum())
    if rarer < _LEAST_TO_SPLIT or not X.shape[1]:
        rate = (weights @ target + 0.5) / (weights.sum() + 1)
        return Booster(slot, factor, float(logit(rate)), ())
    inputs = tree_inputs(X, slot, factor, 1.0 if is_new is None else is_new)
    cuts = {
        int(slot[features[0]]): round_cuts(encoding, inputs[:, slot[features[0]]])
        for encoding, features in zip(encoder.encodings, encoder.spans, strict=True)
        if isinstance(encoding, NumberEncoding)
    }
    inputs = _ranked(inputs, cuts)
    model = base_learner(len(target), int(rarer), seed)
    with boosting_threads(len(target)):
        model.fit(inputs, target, None if np.all(weights == 1) else weights)
    if (copy := checked_copy(model, inputs[:_CHECKED_ROWS])) is None:
        return Booster(slot, factor, 0.0, UnreadTrees(model, cuts))
    baseline, trees = copy
    return Booster(slot, factor, baseline, tuple(tree.cut_at(cuts) for tree in trees))


def round_cuts(encoding: NumberEncoding, standard: Floats) -> Floats:
    """Where trees may split a number. Left to themselves they split at people's own values."""
    numbers = np.unique(encoding.own_units(standard[:: 1 + len(standard) // _ROWS_FOR_CUTS]))
    between = rounded(numbers[:-1] / 2 + numbers[1:] / 2, spread_of(numbers), way=np.floor)
    return encoding.standard(np.unique(between))


def base_learner(rows: int, rarer: int, seed: int) -> HistGradientBoostingClassifier:
    """scikit-learn's defaults, with smaller trees where few rows would be overfitted."""
    return HistGradientBoostingClassifier(
        max_leaf_nodes=31 if rows >= 2 * _LARGE else 6,
        early_stopping=bool(rarer >= _LEAST_TO_STOP_EARLY and rows >= _LARGE / 2),
        learning_rate=0.1 if rows >= _LARGE / 2 else 0.05,
        l2_regularization=1.0,
        random_state=seed,
    )


def checked_copy(
    model: HistGradientBoostingClassifier, inputs: Floats
) -> tuple[float, tuple[Tree, ...]] | None:
    """scikit-learn has no public view of its trees, so our reading must give its own chances."""
    with boosting_threads(0):
        expected = model.predict_proba(inputs)[:, 1]
    with suppress(AttributeError, IndexError, KeyError, TypeError, ValueError):
        baseline, trees = _as_arrays(model)
        if np.allclose(_chance(baseline, trees, inputs), expected):
            return baseline, trees
    return None


def _as_arrays(model: HistGradientBoostingClassifier) -> tuple[float, tuple[Tree, ...]]:
    trees = tuple(
        Tree(
            nodes["feature_idx"].astype(np.int64),
            np.where(nodes["is_leaf"], nodes["value"], nodes["num_threshold"]),
            nodes["left"].astype(np.int64),
            nodes["right"].astype(np.int64),
        )
        for nodes in (predictors[0].nodes for predictors in model._predictors)
    )
    return float(model._baseline_prediction.item()), trees


def tree_inputs(X: Matrix, slot: Ints, factor: Floats, is_new: Mask | float) -> Floats:
    shape = (len(slot), int(slot.max(initial=0)) + 2)
    inputs = (X @ sparse.csr_array((factor, (np.arange(len(slot)), slot)), shape)).toarray()
    inputs[:, -1] = is_new
    return inputs


def folding(encoder: Encoder, X: Matrix, target: Mask, weights: Floats) -> tuple[Ints, Floats]:
    size = abs(X).T @ weights
    surplus = X.T @ (weights * (target - np.average(target, weights=weights)))
    slot, factor = np.zeros(X.shape[1], np.int64), np.zeros(X.shape[1])
    used = 0
    for encoding, features in zip(encoder.encodings, encoder.spans, strict=True):
        if isinstance(encoding, CategoryEncoding):
            slot[features] = used
            factor[features] = surplus[features] / (size[features] + _SMOOTHING)
            used += 1
            continue
        if isinstance(encoding, WordEncoding):
            telling = np.abs(surplus[features]) / np.sqrt(size[features] + _SMOOTHING)
            features = features[np.argsort(-telling, kind="stable")[:MOST_WORDS]]
        slot[features], factor[features] = used + np.arange(len(features)), 1.0
        used += len(features)
    return slot, factor
