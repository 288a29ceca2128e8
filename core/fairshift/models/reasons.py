"""Reason codes for a refusal: the columns in which a typical value would raise the score most.

A reason's *worth* is the person's mean gain, in log-odds, as that column alone takes the values of
the baseline's people (see `moves.py`). Regulation B's commentary, at 9(b)(2)-5, allows two
baselines: the people who only just passed, and everyone. A reason names only a move that was scored
for that person, and found to help.

The reasons are data in a user's file, so they are plain strings, and their wording is fixed.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import cycle, islice
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from fairshift.arrays import Floats, Ints, Mask
from fairshift.models.linear import LinearPath
from fairshift.models.model_path import ModelPath
from fairshift.models.moves import ColumnEffect, Moves, Value, as_column, linear_parts
from fairshift.people.encoding import (
    CategoryEncoding,
    Encoder,
    Encoding,
    NumberEncoding,
    WordEncoding,
)
from fairshift.privacy import rounded, spread_of
from fairshift.reading.spelling import number_text
from fairshift.reading.table import as_numbers

_N_TYPICAL = 8  # values of each column; every distinct one costs a scoring of all the rows
_DIGITS = 2  # significant, of a typical number, so that it is nobody's own
_BLOCK_ROWS = 5000  # explained at a time, since each row is copied for every typical value
_JUST_PASSED_SHARE = 0.1  # of the selected
_LEAST_JUST_PASSED = 30  # people, so that their average is steady
# Where more than this share are selected, those who only just passed are far from typical. They
# have the handicaps of the refused, so to compare with them would hide a person's largest.
_MOST_SELECTED = 2 / 3
_ROUNDING = 1e-9  # log-odds; a smaller gain or loss is none
# The nudges that must not lower the score, for a number to be called too low or too high.
_NUDGES_BY_SHARE = (0.01, 0.05, 0.1, 0.2)  # of the number itself
_NUDGES_BY_SCALE = (0.1, 0.25, 0.5)  # standard deviations


@dataclass(frozen=True)
class Typical:
    """The baseline, by column: a linear model's mean contributions, or else typical `values`.

    `parts` are the mean contributions of those who only just passed. Where everyone is the baseline
    for reasons, `average_parts` are everyone's. Numbers among the `values` are rounded, and each
    column is in an order of its own, so no row is a real person.
    """

    parts: tuple[float, ...] = ()
    values: tuple[tuple[Value, ...], ...] = ()
    average_parts: tuple[float, ...] = ()

    @classmethod
    def of(
        cls, path: ModelPath, everyone: pd.DataFrame, passed: pd.DataFrame, selection_rate: float
    ) -> "Typical":
        """Return the baseline, from a sample of `everyone` and those who only just `passed`.

        A column's typical values are evenly spaced quantiles of it, shuffled.
        """
        is_everyone = selection_rate > _MOST_SELECTED
        if isinstance(path, LinearPath):
            parts = linear_parts(path, passed).mean(axis=0).tolist()
            average = linear_parts(path, everyone).mean(axis=0).tolist() if is_everyone else []
            return cls(parts=tuple(parts), average_parts=tuple(average))
        baseline = everyone if is_everyone else passed
        rng = np.random.default_rng(0)
        levels = (np.arange(_N_TYPICAL) + 0.5) / _N_TYPICAL
        values = []
        for encoding in path.encoder.encodings:
            cells = _disclosable(baseline[encoding.column], encoding).sort_values()
            ranks = (levels * len(cells)).astype(int)
            quantiles = cells.iloc[rng.permutation(ranks)].tolist()
            values.append(tuple(None if pd.isna(cell) else cell for cell in quantiles))
        return cls(values=tuple(values))

    @classmethod
    def without_rows(cls, encoder: Encoder) -> "Typical":
        """Return a baseline for a file with none: each number's mean, and categories in turn."""
        values = []
        for encoding in encoder.encodings:
            choices: Sequence[Value] = [None]
            if isinstance(encoding, NumberEncoding):
                choices = [encoding.mean]
            elif isinstance(encoding, CategoryEncoding) and encoding.values:
                choices = encoding.values
            values.append(tuple(islice(cycle(choices), _N_TYPICAL)))
        return cls(values=tuple(values))


def just_passed(scores: Floats, threshold: float, favourable_is_positive: bool) -> Ints:
    """Return the indices of the selected rows nearest the threshold: a tenth, and at least 30."""
    selected = np.flatnonzero((scores >= threshold) == favourable_is_positive)
    distances = np.abs(scores[selected] - threshold)
    nearest_first = selected[np.argsort(distances, kind="stable")]
    n_wanted = max(int(_JUST_PASSED_SHARE * len(selected)), _LEAST_JUST_PASSED)
    return np.sort(nearest_first[:n_wanted])


class _Trial(NamedTuple):
    """One column's `gains` by value and person, at some `values`, and its `worth` by person."""

    values: list[Value]
    gains: Floats
    worth: Floats


@dataclass(frozen=True, eq=False)
class Explainer:
    """Gives the reasons of a path of one point. `sign` is −1 if a negative is favourable.

    Its methods take the same rows twice: `typed` as we parse them, and as the `cells` that a user's
    pipeline gets.
    """

    path: ModelPath
    typical: Typical
    sign: int

    def contributions(self, typed: pd.DataFrame, cells: pd.DataFrame) -> Floats:
        """Return, by row and column, what the person's own value adds to the favourable log-odds.

        A linear model's add up to the person's margin less the mean of those who only just passed.
        """
        if isinstance(self.path, LinearPath) and self.typical.parts:
            return self.sign * (linear_parts(self.path, typed) - self.typical.parts)
        return -self.worths(typed, cells)

    def worths(self, typed: pd.DataFrame, cells: pd.DataFrame) -> Floats:
        """Return each column's worth as a reason, by row and column."""
        worths = np.empty((len(typed), len(self.path.encoder.encodings)))
        for rows, moves in self._blocks(typed, cells):
            worths[rows] = np.column_stack([trial.worth for trial in self._trials(moves)])
        return worths

    def reasons(
        self, typed: pd.DataFrame, cells: pd.DataFrame, most: int, *, with_details: bool
    ) -> NDArray[np.object_]:
        """Return, for each row, `most` columns' names, largest first, and then any details.

        Where fewer columns have a move that helps, the rest are None.
        """
        names = np.full((len(typed), most), None, object)
        details = np.full((len(typed), most if with_details else 0), None, object)
        for rows, moves in self._blocks(typed, cells):
            trials = self._trials(moves)
            worths = np.column_stack([trial.worth for trial in trials])
            largest_first = np.argsort(-worths, axis=1, kind="stable")[:, :most]
            is_reason = np.take_along_axis(worths, largest_first, axis=1) > _ROUNDING
            for index, column in enumerate(self.path.encoder.columns):
                people, ranks = np.nonzero(is_reason & (largest_first == index))
                names[rows][people, ranks] = column
                if with_details and len(people):
                    details[rows][people, ranks] = _details(moves, index, people, trials[index])
        return np.hstack([names, details])

    def _blocks(self, typed: pd.DataFrame, cells: pd.DataFrame) -> Iterator[tuple[slice, Moves]]:
        columns = self.path.encoder.columns
        effects = []
        if isinstance(self.path, LinearPath) and self.typical.parts and len(typed):
            effects = [ColumnEffect.of(self.path, index, typed) for index in range(len(columns))]
        for start in range(0, len(typed), _BLOCK_ROWS):
            rows = slice(start, start + _BLOCK_ROWS)
            block = typed.iloc[rows][columns]
            own_cells = block if cells is typed else cells.iloc[rows][columns]
            yield rows, Moves(self.path, self.sign, block, own_cells, effects)

    def _trials(self, moves: Moves) -> list[_Trial]:
        """Return each column's trial for these people."""
        if isinstance(self.path, LinearPath) and moves.effects:
            return self._linear_trials(moves, linear_parts(self.path, moves.typed))
        trials = []
        for index, typical_values in enumerate(self.typical.values):
            counts = Counter(typical_values)  # a repeated value is scored once
            gains = np.nan_to_num(moves.to_values(index, list(counts)))
            worth = np.average(gains, axis=0, weights=list(counts.values()))
            trials.append(_Trial(list(counts), gains, worth))
        return trials

    def _linear_trials(self, moves: Moves, parts: Floats) -> list[_Trial]:
        """As `_trials`, where the mean over all of the baseline's people is known exactly."""
        baseline = self.typical.average_parts or self.typical.parts
        trials = []
        for index, effect in enumerate(moves.effects):
            gains = self.sign * (effect.heights[:, None] - parts[:, index])
            worth = self.sign * (baseline[index] - parts[:, index])
            if not isinstance(self.path.encoder.encodings[index], WordEncoding):
                worth = np.minimum(worth, gains.max(axis=0))  # no more than some move gains
            trials.append(_Trial(effect.values, gains, worth))
        return trials


def _details(moves: Moves, index: int, people: Ints, trial: _Trial) -> list[str]:
    """Return one column as a reason against each of these people, with a move that helps them.

    That is "income is 1200, too low" if the score follows the number, and otherwise names a value:
    "income is 1200; 3500 would score better".
    """
    encoding = moves.path.encoder.encodings[index]
    if isinstance(encoding, WordEncoding):
        return [f"the wording of {encoding.column}"] * len(people)
    cells = moves.typed[encoding.column].iloc[people]
    gains = trial.gains[:, people]
    chosen = _modest_moves(trial, people)
    advice = [
        f"; {cell_text(value) or 'a blank'} would score better"
        for value in as_column(trial.values, encoding).tolist()
    ]
    endings = np.array(advice, object)[chosen]

    if isinstance(encoding, NumberEncoding):
        numbers = as_numbers(cells)
        steps = np.array(trial.values, float)[:, None] - numbers  # NaN from or to a blank
        chosen_steps = steps[chosen, np.arange(len(people))]
        ways = np.sign(chosen_steps)
        # Every value that was tried counts, as far as the longest of the moves.
        reach = np.abs(_long_moves(encoding, numbers, ways) - numbers).max(axis=0)
        reach = np.maximum(reach, np.abs(chosen_steps))
        is_on_the_way = (steps * ways > 0) & (np.abs(steps) <= reach)
        some_value_harms = (is_on_the_way & (gains < -_ROUNDING)).any(axis=0)
        tried = np.flatnonzero(np.isfinite(ways) & ~some_value_harms)
        steady = tried[_follows(moves, index, people[tried], numbers[tried], ways[tried])]
        too_low = ", too early" if encoding.is_date else ", too low"
        too_high = ", too late" if encoding.is_date else ", too high"
        endings[steady] = np.where(ways[steady] > 0, too_low, too_high)

    statements = [f"{encoding.column} is {cell_text(cell) or 'blank'}" for cell in cells.tolist()]
    return [statement + ending for statement, ending in zip(statements, endings, strict=True)]


def _modest_moves(trial: _Trial, people: Ints) -> Ints:
    """Return, for each person, the index of the value that gains least of those that gain enough.

    Enough is the reason's worth. A blank is chosen only if no other value helps.
    """
    gains = trial.gains[:, people]
    is_filled = np.array([value is not None for value in trial.values])[:, None]
    best_filled = np.where(is_filled, gains, -np.inf).max(axis=0)
    filled_helps = best_filled > _ROUNDING
    enough = np.minimum(trial.worth[people], best_filled) * (1 - _ROUNDING)
    least_sufficient = np.where(is_filled & (gains >= enough), gains, np.inf).argmin(axis=0)
    return np.where(filled_helps, least_sufficient, gains.argmax(axis=0))


def _follows(moves: Moves, index: int, people: Ints, numbers: Floats, ways: Floats) -> Mask:
    """Return whose score rises with each long move of their number, and falls with no nudge.

    `ways` has 1 for each person whose number is to go up, and −1 for down.
    """
    encoding = moves.path.encoder.encodings[index]
    assert isinstance(encoding, NumberEncoding)
    long_gains = moves.to_numbers(index, people, _long_moves(encoding, numbers, ways))
    follows = np.asarray((long_gains > _ROUNDING).all(axis=0))

    numbers, ways = numbers[follows], ways[follows]
    lengths = [np.full(len(numbers), share * encoding.scale) for share in _NUDGES_BY_SCALE]
    if encoding.scale > 1:  # or else a step of one is no nudge
        lengths.append(np.ones(len(numbers)))
    if not encoding.is_date:
        lengths += [share * np.abs(numbers) for share in _NUDGES_BY_SHARE]
    gains = moves.to_numbers(index, people[follows], numbers + ways * np.array(lengths))
    follows[follows] = (gains >= -_ROUNDING).all(axis=0)
    return follows


def _long_moves(encoding: NumberEncoding, numbers: Floats, ways: Floats) -> Floats:
    """Return, by move and person, the number a standard deviation on, and doubled or halved."""
    by_scale = numbers + ways * encoding.scale
    if encoding.is_date:
        return by_scale[None]
    by_factor = np.where(ways * numbers > 0, 2 * numbers, numbers / 2)
    return np.array([by_scale, np.where(numbers == 0, by_scale, by_factor)])


def cell_text(cell: object) -> str:
    """Return a cell as text: empty if it is missing, and a date at midnight with no time."""
    if pd.isna(cell):
        return ""
    if isinstance(cell, float):
        return number_text(cell)
    return str(cell).removesuffix(" 00:00:00")


def _disclosable(values: pd.Series, encoding: Encoding) -> pd.Series:
    """Return a column as a saved model may hold it.

    Numbers are rounded. Free text, and any category that the model does not know, become None.
    """
    if isinstance(encoding, NumberEncoding):
        numbers = as_numbers(values)
        return pd.Series(rounded(numbers, spread_of(numbers), _DIGITS))
    if isinstance(encoding, WordEncoding):
        return pd.Series([None] * len(values))
    categories = np.array([*encoding.values, None], dtype=object)
    return pd.Series(categories[encoding.places(values)])  # an unknown one has the place −1
