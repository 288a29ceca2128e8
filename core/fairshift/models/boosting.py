"""Gradient-boosted trees, fitted by scikit-learn and copied to plain arrays that a file can hold.

The trees read "inputs", which are made from the encoder's features. A column of categories becomes
one input, by target encoding. A number is binned at rounded cuts before fitting, so that no split
in a saved model is a person's own value.
"""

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

MOST_WORDS = 300  # of a text column, since the trees' inputs are dense
_SMOOTHING = (
    20.0  # a category's rate is shrunk as if it had this many more rows at the overall rate
)
_LEAST_TO_SPLIT = 5  # rows of the rarer class; with fewer, the model is a constant
_LEAST_TO_STOP_EARLY = 20  # rows of the rarer class; early stopping needs some to validate on
_ROWS_FOR_DEFAULT_RATE = 2500  # with fewer, the trees learn more slowly and none is held out
_ROWS_FOR_DEFAULT_LEAVES = 10_000  # with fewer, trees of the default size would overfit
_BLOCK_ROWS = 50_000  # scored at a time, to bound the memory that dense inputs take
_CHECKED_ROWS = 5  # on which our copy of the trees must match scikit-learn's
_ROWS_FOR_CUTS = 50_000  # at most, from which a number's cuts are chosen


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
        """Add each person's leaf value to their `margin`, in place.

        `inputs` has one row for each input, and one column for each person.
        """
        to_visit = [(0, np.arange(len(margin)))]  # nodes, each with the people who reach it
        while to_visit:
            node, people = to_visit.pop()
            is_leaf = not self.left[node]
            if is_leaf:
                margin[people] += self.value[node]
            elif len(people):
                goes_left = inputs[self.input[node]].take(people) <= self.value[node]
                to_visit.append((self.left[node], people.compress(goes_left)))
                to_visit.append((self.right[node], people.compress(~goes_left)))

    def cut_at(self, cuts: Mapping[int, Floats]) -> "Tree":
        """Return the same tree for raw numbers, where this one was fitted on their bins.

        `cuts` has the bin edges of each binned input. A split after bin k becomes one at edge k.
        """
        value = self.value.copy()
        for node in np.flatnonzero(self.left):
            edges = cuts.get(self.input[node])
            if edges is not None:
                value[node] = edges[int(value[node])]
        return replace(self, value=value)


@dataclass(frozen=True, eq=False)
class UnreadTrees:
    """Trees that `checked_copy` could not read. scikit-learn runs them, and no file holds them."""

    model: HistGradientBoostingClassifier
    cuts: Mapping[int, Floats]

    def probability(self, inputs: Floats) -> Floats:
        """Return each row's probability of the positive class. It overwrites `inputs`."""
        with boosting_threads(len(inputs)):
            return self.model.predict_proba(_binned(inputs, self.cuts))[:, 1]


@dataclass(frozen=True, eq=False)
class Booster:
    """A fitted classifier, whose log-odds are `baseline` plus the sum of its `trees`.

    Encoded feature j adds `factor[j]` times itself to the trees' input `slot[j]`. That folds a
    column's categories into one input, their smoothed rates, which trees split several times
    quicker than a hundred indicators. The last input is 1 for a row of the new domain.
    """

    slot: Ints
    factor: Floats
    baseline: float
    trees: tuple[Tree, ...] | UnreadTrees

    def probability(self, features: Features) -> Floats:
        """Return each row's probability of the positive class, as a row of the new domain."""
        X = features.X
        probabilities = np.empty(X.shape[0])
        for start in range(0, X.shape[0], _BLOCK_ROWS):
            rows = slice(start, start + _BLOCK_ROWS)
            inputs = tree_inputs(X[rows], self.slot, self.factor, is_new=1.0)
            if isinstance(self.trees, UnreadTrees):
                probabilities[rows] = self.trees.probability(inputs)
            else:
                probabilities[rows] = _probabilities(self.baseline, self.trees, inputs)
        return probabilities


def _probabilities(baseline: float, trees: tuple[Tree, ...], inputs: Floats) -> Floats:
    """Return σ(baseline + the trees' outputs) for each row of `inputs`."""
    margin = np.full(len(inputs), baseline)
    by_input = np.ascontiguousarray(inputs.T)
    for tree in trees:
        tree.add_to(margin, by_input)
    return expit(margin)


def _binned(inputs: Floats, cuts: Mapping[int, Floats]) -> Floats:
    """Replace, in place, each input that has `cuts` by how many of them lie below it."""
    for slot, edges in cuts.items():
        inputs[:, slot] = np.searchsorted(edges, inputs[:, slot])
    return inputs


def fit_label_booster(training: Training) -> Booster:
    """Return boosted trees that predict the label."""
    sample, positive = training.labelled()
    is_new = None if training.is_new is None else training.is_new[sample.rows]
    X = training.X[sample.rows]
    return fit_booster(training.encoder, X, positive, sample.weights, is_new, training.seed)


def fit_booster(
    encoder: Encoder, X: Matrix, target: Mask, weights: Floats, is_new: Mask | None, seed: int
) -> Booster:
    """Return boosted trees that predict `target` from the encoded X, or a constant if rows are few.

    `is_new` marks the rows of a new domain, if there are two. Trees share across domains by
    themselves, so that one input does the work of feature augmentation.
    """
    n_rows, n_features = X.shape
    if not n_rows:
        return Booster(np.zeros(n_features, np.int64), np.zeros(n_features), 0.0, ())
    slot, factor = folding(encoder, X, target, weights)
    n_rarer = int(min(target.sum(), (~target).sum()))
    if n_rarer < _LEAST_TO_SPLIT or not n_features:
        smoothed_rate = (weights @ target + 0.5) / (weights.sum() + 1)
        return Booster(slot, factor, float(logit(smoothed_rate)), ())

    inputs = tree_inputs(X, slot, factor, 1.0 if is_new is None else is_new)
    cuts = {}
    for encoding, features in zip(encoder.encodings, encoder.spans, strict=True):
        if isinstance(encoding, NumberEncoding):
            number_slot = int(slot[features[0]])
            cuts[number_slot] = round_cuts(encoding, inputs[:, number_slot])
    inputs = _binned(inputs, cuts)

    model = base_learner(n_rows, n_rarer, seed)
    sample_weight = None if np.all(weights == 1) else weights
    with boosting_threads(n_rows):
        model.fit(inputs, target, sample_weight)

    copy = checked_copy(model, inputs[:_CHECKED_ROWS])
    if copy is None:
        return Booster(slot, factor, 0.0, UnreadTrees(model, cuts))
    baseline, trees = copy
    return Booster(slot, factor, baseline, tuple(tree.cut_at(cuts) for tree in trees))


def round_cuts(encoding: NumberEncoding, standard: Floats) -> Floats:
    """Return where trees may split a standardised column: at rounded midpoints of its values.

    They are round in the column's own units. Left to themselves, trees split at people's values.
    """
    sample = standard[:: 1 + len(standard) // _ROWS_FOR_CUTS]
    distinct = np.unique(encoding.own_units(sample))
    midpoints = distinct[:-1] / 2 + distinct[1:] / 2
    cuts = rounded(midpoints, spread_of(distinct), way=np.floor)
    return encoding.standard(np.unique(cuts))


def base_learner(rows: int, rarer: int, seed: int) -> HistGradientBoostingClassifier:
    """Return an unfitted booster for so many `rows`, of which `rarer` are of the rarer class.

    It has scikit-learn's defaults, with smaller trees where few rows would be overfitted.
    """
    is_small = rows < _ROWS_FOR_DEFAULT_RATE
    return HistGradientBoostingClassifier(
        max_leaf_nodes=31 if rows >= _ROWS_FOR_DEFAULT_LEAVES else 6,
        early_stopping=bool(rarer >= _LEAST_TO_STOP_EARLY and not is_small),
        learning_rate=0.05 if is_small else 0.1,
        l2_regularization=1.0,
        random_state=seed,
    )


def checked_copy(
    model: HistGradientBoostingClassifier, inputs: Floats
) -> tuple[float, tuple[Tree, ...]] | None:
    """Return the model's baseline and trees as arrays, or None if they cannot be read.

    scikit-learn has no public view of its trees, and may change the private one. So the copy must
    give the model's own probabilities on these `inputs`.
    """
    with boosting_threads(0):
        expected = model.predict_proba(inputs)[:, 1]
    with suppress(AttributeError, IndexError, KeyError, TypeError, ValueError):
        baseline, trees = _as_arrays(model)
        if np.allclose(_probabilities(baseline, trees, inputs), expected):
            return baseline, trees
    return None


def _as_arrays(model: HistGradientBoostingClassifier) -> tuple[float, tuple[Tree, ...]]:
    """Return the model's baseline log-odds and its trees, from its private attributes."""
    trees = []
    for predictors in model._predictors:
        nodes = predictors[0].nodes  # a binary classifier has one tree for each iteration
        tree = Tree(
            input=nodes["feature_idx"].astype(np.int64),
            value=np.where(nodes["is_leaf"], nodes["value"], nodes["num_threshold"]),
            left=nodes["left"].astype(np.int64),
            right=nodes["right"].astype(np.int64),
        )
        trees.append(tree)
    return float(model._baseline_prediction.item()), tuple(trees)


def tree_inputs(X: Matrix, slot: Ints, factor: Floats, is_new: Mask | float) -> Floats:
    """Return the trees' dense inputs for the encoded X, with `is_new` as the last.

    Feature j adds `factor[j]` times itself to the input `slot[j]`.
    """
    n_features = len(slot)
    n_inputs = int(slot.max(initial=0)) + 2
    projection = sparse.csr_array((factor, (np.arange(n_features), slot)), (n_features, n_inputs))
    inputs = (X @ projection).toarray()
    inputs[:, -1] = is_new
    return inputs


def folding(encoder: Encoder, X: Matrix, target: Mask, weights: Floats) -> tuple[Ints, Floats]:
    """Return each encoded feature's `slot` and `factor`, as a `Booster` has them.

    A column's categories share one input, in which each is its smoothed target rate less the
    overall rate. A number keeps its features. A text keeps the words that go most with the target,
    and its other words get a factor of 0.
    """
    residuals = target - np.average(target, weights=weights)
    feature_weight = abs(X).T @ weights
    excess_positives = X.T @ (weights * residuals)  # over those expected at the overall rate

    slot = np.zeros(X.shape[1], np.int64)
    factor = np.zeros(X.shape[1])
    n_slots = 0
    for encoding, features in zip(encoder.encodings, encoder.spans, strict=True):
        smoothed_weight = feature_weight[features] + _SMOOTHING
        if isinstance(encoding, CategoryEncoding):
            slot[features] = n_slots
            factor[features] = excess_positives[features] / smoothed_weight
            n_slots += 1
            continue
        if isinstance(encoding, WordEncoding):
            association = np.abs(excess_positives[features]) / np.sqrt(smoothed_weight)
            features = features[np.argsort(-association, kind="stable")[:MOST_WORDS]]
        slot[features] = n_slots + np.arange(len(features))
        factor[features] = 1.0
        n_slots += len(features)
    return slot, factor
