"""Boosted trees as a sum of CASE expressions (see `models/boosting.py`)."""

from dataclasses import dataclass

import numpy as np
from sqlglot import exp

from fairshift.models.boosting import Booster, Tree, UnreadTrees
from fairshift.models.sql import nodes
from fairshift.models.sql.columns import UNKNOWN, Columns
from fairshift.models.sql.nodes import Node, Operand
from fairshift.notices import InputError
from fairshift.people.encoding import CategoryEncoding, Encoder, Encoding


@dataclass(frozen=True)
class _Input:
    """One of the trees' inputs. `factors` has what each of one column's features adds to it."""

    encoding: Encoding
    factors: list[float]

    def goes_left(self, limit: float, columns: Columns) -> Node | bool:
        """Return the condition that it is at most `limit`: never NULL, and a bool if constant."""
        column = self.encoding.column
        if isinstance(self.encoding, CategoryEncoding):
            value_by_place = {UNKNOWN: 0.0} | dict(enumerate(self.factors))
            left = [place for place, value in value_by_place.items() if value <= limit]
            right = [place for place, value in value_by_place.items() if value > limit]
            if not (left and right):
                return bool(left)
            if len(left) <= len(right):
                return nodes.among(columns[column], map(nodes.whole, left))
            return exp.Not(this=nodes.among(columns[column], map(nodes.whole, right)))

        of_number, *of_flag = self.factors
        if of_number == 1 and not any(of_flag):
            return nodes.at_most(columns.imputed(column), limit)
        when_known = nodes.times(columns[column], of_number)
        return nodes.at_most(nodes.or_else(when_known, sum(of_flag)), limit)


def booster_margin(booster: Booster, encoder: Encoder, columns: Columns) -> Node:
    """Return the booster's log-odds, for a row of the new domain."""
    assert not isinstance(booster.trees, UnreadTrees)
    inputs: dict[int, _Input | float] = {int(booster.slot.max(initial=0)) + 1: 1.0}
    for encoding, features in zip(encoder.encodings, encoder.spans, strict=True):
        slots = booster.slot[features]
        factors = booster.factor[features]
        for slot in np.unique(slots[factors != 0]).tolist():
            if slot in inputs:  # no release writes such a file
                raise InputError("This model's trees mix columns in one input. Fit it again.")
            inputs[slot] = _Input(encoding, np.where(slots == slot, factors, 0).tolist())
    outputs = [_output(tree, 0, _leaf_counts(tree), inputs, columns) for tree in booster.trees]
    return nodes.total([booster.baseline, *outputs])


def _leaf_counts(tree: Tree) -> list[int]:
    """Return the number of leaves under each node. A node's children come after it."""
    counts = [1] * len(tree.left)
    for node in np.flatnonzero(tree.left)[::-1]:
        counts[node] = counts[tree.left[node]] + counts[tree.right[node]]
    return counts


def _output(
    tree: Tree, node: int, leaves: list[int], inputs: dict[int, _Input | float], columns: Columns
) -> Operand:
    """Return the value of the leaf that a row reaches from `node`.

    Only the smaller side of a split is nested, and the larger goes on in the same CASE. So however
    deep the tree, CASE nests at most log₂(leaves) times, which every parser has room for.
    """
    branches = []
    while tree.left[node]:
        left, right = int(tree.left[node]), int(tree.right[node])
        limit = float(tree.value[node])
        source = inputs.get(int(tree.input[node]), 0.0)
        if isinstance(source, _Input):
            goes_left = source.goes_left(limit, columns)
        else:
            goes_left = source <= limit

        if isinstance(goes_left, bool):
            node = left if goes_left else right
        elif leaves[left] <= leaves[right]:
            branches.append((goes_left, _output(tree, left, leaves, inputs, columns)))
            node = right
        else:
            branches.append((_negated(goes_left), _output(tree, right, leaves, inputs, columns)))
            node = left
    return nodes.case(branches, float(tree.value[node]))


def _negated(condition: Node) -> Node:
    if isinstance(condition, exp.LTE):
        return nodes.above(condition.this, condition.expression)
    return condition.this if isinstance(condition, exp.Not) else exp.Not(this=condition)
