"""A column of someone else's decisions or scores."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from fairshift.arrays import Floats
from fairshift.notices import InputError, listed, quoted
from fairshift.tables.labels import Outcome, find_value, truth_key
from fairshift.tables.roles import Roles
from fairshift.tables.spelling import value_key
from fairshift.tables.table import as_categories, as_numbers

HIGH, LOW = "high score", "low score"
_SCORE_SIDES = {"1": True, "high": True, HIGH: True, "0": False, "low": False, LOW: False}


def read_scores(values: pd.Series, is_score: bool, outcome: Outcome) -> Floats:
    """Decisions become the scores 0 and 1. NaN is a row with none."""
    if is_score:
        return as_numbers(values)
    decisions = as_categories(values).remove_unused_categories()
    names, sides = list(decisions.categories), (*outcome.positive, *outcome.negative)
    for key in (value_key, truth_key):
        known = {key(side): float(side in outcome.positive) for side in sides}
        if len(known) == len(sides) and all(key(name) in known for name in names):
            return np.array([*(known[key(name)] for name in names), np.nan])[decisions.codes]
    raise InputError(
        f"The decisions in {quoted(values.name)} are {listed(names)}, but the label "
        f"{quoted(outcome.column)} has {listed(sides)}. Write both alike or, if these are scores, "
        "audit them as scores with a threshold.",
        "score",
    )


def outcome_without_label(values: pd.Series, is_score: bool, roles: Roles) -> Outcome:
    """With no label, the positive and favourable values are those of the decisions themselves."""
    column = str(values.name)
    if is_score:
        high_is_wanted = _SCORE_SIDES.get(truth_key(roles.favourable or HIGH))
        if high_is_wanted is None:
            raise InputError("For scores with no label, the favourable side is “high” or “low”.")
        return Outcome(column, (HIGH,), (LOW,), high_is_wanted)
    names: Sequence[str] = list(as_categories(values).remove_unused_categories().categories)
    wanted = roles.positive or [name for name in names if truth_key(name) == "1"]
    if not wanted and [truth_key(name) for name in names] == ["0"]:
        wanted = ["yes"]
    if not wanted:
        raise InputError(
            f"Say which decision in {quoted(column)} is the positive one. Choose from "
            f"{listed(names)}.",
            "positive",
        )
    if len(names) == 1:  # everyone got one decision, which is a finding and no error
        other = next((w for w in wanted if truth_key(w) != truth_key(names[0])), f"not {names[0]}")
        names = [*names, other]
    positive = {find_value(value, names, column) for value in wanted}
    return Outcome.of(column, names, positive, roles.favourable)
