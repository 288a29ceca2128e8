"""What a person's score gains when one column takes another value, and all else stays the same.

A gain is in log-odds of the favourable decision, by the whole model with any adjustment. Any model
can be scored again with the new value. A linear model's columns do not interact, so there each
column's effect is read off once, for speed. Each path here has one point.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
import pandas as pd
from scipy.special import logit

from fairshift.arrays import Floats, Ints
from fairshift.caching import cached_property
from fairshift.models.linear import LinearPath
from fairshift.models.model_path import ModelPath
from fairshift.models.training import Features
from fairshift.notices import InputError
from fairshift.people.encoding import CategoryEncoding, Encoding, NumberEncoding, WordEncoding
from fairshift.privacy import rounded
from fairshift.reading.table import as_numbers

Value: TypeAlias = float | str | None

_CLIP = 1e-15  # keeps a score's logit finite
_LINE_STEPS = np.linspace(-4, 4, 17)  # standard deviations; a straight line has no knots of its own


@dataclass(frozen=True, eq=False)
class ColumnEffect:
    """What one column adds to a linear model's margin: its `heights` at some `values`.

    The last value is a blank. A number's others rise, and its effect is linear between them. Past
    the ends it is flat if it `is_curve`, and otherwise runs on.
    """

    values: list[Value]
    heights: Floats
    is_curve: bool

    @classmethod
    def of(cls, path: LinearPath, index: int, anyone: pd.DataFrame) -> "ColumnEffect":
        """Return the effect of the column at `index`. `anyone` has a typed row to vary."""
        encoding = path.encoder.encodings[index]
        knots = [curve.values for curve in path.curves.each if curve.encoding == encoding]
        values: list[Value] = []
        if knots:
            values = knots[0].tolist()
        elif isinstance(encoding, NumberEncoding):
            steps = rounded(encoding.own_units(_LINE_STEPS), encoding.scale)
            values = np.unique(steps).tolist()
        elif isinstance(encoding, CategoryEncoding):
            values = [value for value in encoding.values if value is not None]
        values.append(None)
        rows = anyone.iloc[[0] * len(values)].reset_index(drop=True)
        rows[encoding.column] = as_column(values, encoding)
        return cls(values, linear_parts(path, rows)[:, index], is_curve=bool(knots))

    @property
    def knots(self) -> Floats:
        return np.array(self.values[:-1], float)

    def at(self, numbers: Floats) -> Floats:
        """Return a numeric column's effect at each of these numbers, up to a constant."""
        knots, heights = self.knots, self.heights[:-1]
        if self.is_curve:
            return np.interp(numbers, knots, heights)
        return numbers * (heights[-1] - heights[0]) / (knots[-1] - knots[0])


@dataclass(frozen=True, eq=False)
class Moves:
    """Some people, each of whose columns can be moved.

    `typed` has them as we parse them, and `cells` as a user's pipeline gets them. `sign` is −1 if
    the negative decision is the favourable one. `effects` has each column's, for a linear model.
    """

    path: ModelPath
    sign: int
    typed: pd.DataFrame
    cells: pd.DataFrame
    effects: Sequence[ColumnEffect] = ()

    def to_values(self, index: int, values: Sequence[Value]) -> Floats:
        """Return the gains, by value and person, as the column at `index` takes each value.

        They are NaN for a value that a user's pipeline refuses.
        """
        n_people = len(self.typed)
        column = as_column(values, self.path.encoder.encodings[index]).repeat(n_people)
        people = np.tile(np.arange(n_people), len(values))
        gains = self._rescored(index, people, column).reshape(len(values), n_people)
        if len(values) > 1 and np.isnan(gains).all():
            return np.vstack([self.to_values(index, [value]) for value in values])
        return gains

    def to_numbers(self, index: int, people: Ints, numbers: Floats) -> Floats:
        """Return the gains as these people take these `numbers`. Both are by move and person."""
        encoding = self.path.encoder.encodings[index]
        if self.effects:
            effect = self.effects[index]
            now = as_numbers(self.typed[encoding.column])[people]
            return self.sign * (effect.at(numbers) - effect.at(now))
        column = as_column(numbers.ravel(), encoding)
        return self._rescored(index, np.tile(people, len(numbers)), column).reshape(numbers.shape)

    def _rescored(self, index: int, people: Ints, values: pd.Series) -> Floats:
        """Return each of these people's gain from the matching one of the `values`."""
        if not len(people):
            return np.empty(0)
        before = self._margins[people]
        column = self.path.encoder.columns[index]
        typed = self.typed.iloc[people].reset_index(drop=True)
        typed[column] = values.array
        cells = typed
        if self.cells is not self.typed:
            cells = self.cells.iloc[people].reset_index(drop=True)
            cells[column] = _with_categories_of(typed[column], self.cells[column])
        try:
            return self.sign * (_margins(self.path, typed, cells) - before)
        except InputError:
            return np.full(len(people), np.nan)

    @cached_property
    def _margins(self) -> Floats:
        return _margins(self.path, self.typed, self.cells)


def _with_categories_of(values: pd.Series, original: pd.Series) -> pd.Series:
    """Return the values with a categorical's own codes, which a pipeline may read, if they fit."""
    if original.dtype == "category" and values.dropna().isin(original.cat.categories).all():
        return values.astype(object).astype(original.dtype)
    return values


def _margins(path: ModelPath, typed: pd.DataFrame, cells: pd.DataFrame) -> Floats:
    """Return each row's log-odds of a positive."""
    features = Features(path.encoder.transform(typed), cells)
    scores = path.scores(path.inputs(features), 0)
    return logit(np.clip(scores, _CLIP, 1 - _CLIP))


def linear_parts(path: LinearPath, frame: pd.DataFrame) -> Floats:
    """Return, by row and column, what the column adds to the margin."""
    return path.parts(path.encoder.transform(frame), 0)


def as_column(values: Sequence[Value] | Floats, encoding: Encoding) -> pd.Series:
    """Return stored values with the dtype of their column. Dates are stored as days."""
    if isinstance(encoding, WordEncoding):
        return pd.Series(values, dtype="str").fillna("").astype("category")
    if isinstance(encoding, CategoryEncoding):
        return pd.Series(values, dtype="str").astype("category")
    numbers = pd.Series(values, dtype=float)
    if encoding.is_date:
        seconds = (numbers * 86_400).round()
        return pd.to_datetime(seconds, unit="s").dt.as_unit("s")
    return numbers
