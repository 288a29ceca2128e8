"""Reason codes for a refusal: the columns that lower a person's score most, against a baseline.

The baseline is the people who only just passed, as Regulation B's commentary allows at 9(b)(2)-5.
A linear model's margin splits exactly by column. For any other model, each column in turn takes
the baseline's typical values.

Each path here is that of an exported model, and has one point. The reasons are data in a user's
file, so they are plain strings, and their wording is fixed.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import cycle, islice
from typing import TypeAlias, cast

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import logit

from fairshift.arrays import Floats, Ints, Mask
from fairshift.models.curves import Curve
from fairshift.models.linear import LinearPath
from fairshift.models.model_path import ModelPath
from fairshift.models.training import Features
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

Value: TypeAlias = float | str | None

_N_TYPICAL = 8  # values of each column; every distinct one costs a scoring of all the rows
_DIGITS = 2  # significant, of a typical number, so that it is nobody's own
_BLOCK_ROWS = 5000  # explained at a time, since each row is copied for every typical value
_JUST_PASSED_SHARE = 0.1  # of the selected
_LEAST_JUST_PASSED = 30  # people, so that their average is steady
_FAR = 1e9  # standard deviations; the ends of a straight line, which has no knots of its own
_CLIP = 1e-15  # keeps a score's logit finite
_LEAST_HARM = 1e-12  # log-odds; any less is rounding


@dataclass(frozen=True)
class Typical:
    """The baseline for reasons, by column: a linear model's mean `parts`, or else typical `values`.

    Numbers are rounded, and each column is in an order of its own, so no row is a real person.
    """

    parts: tuple[float, ...] = ()
    values: tuple[tuple[Value, ...], ...] = ()

    @classmethod
    def of(cls, path: ModelPath, favoured: pd.DataFrame) -> "Typical":
        """Return the baseline for these rows, which are of selected people.

        A column's typical values are evenly spaced quantiles of it, shuffled.
        """
        if isinstance(path, LinearPath):
            mean_parts = _linear_parts(path, favoured).mean(axis=0)
            return cls(parts=tuple(mean_parts.tolist()))
        rng = np.random.default_rng(0)
        levels = (np.arange(_N_TYPICAL) + 0.5) / _N_TYPICAL
        values = []
        for encoding in path.encoder.encodings:
            cells = _disclosable(favoured[encoding.column], encoding).sort_values()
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


def contributions(path: ModelPath, frame: pd.DataFrame, typical: Typical) -> Floats:
    """Return, by row and column, the log-odds of a positive that the person's own value adds.

    A linear model's add up to the person's margin less the baseline's mean margin. For any other,
    each is the margin less its mean when that column alone takes the typical values.
    """
    if isinstance(path, LinearPath) and typical.parts:
        return _linear_parts(path, frame) - typical.parts

    encoder = path.encoder
    by_column = np.empty((len(frame), len(encoder.encodings)))
    for start in range(0, len(frame), _BLOCK_ROWS):
        rows = slice(start, start + _BLOCK_ROWS)
        block = frame[encoder.columns].iloc[rows]
        margin = _margin(path, block)
        for index, encoding in enumerate(encoder.encodings):
            baseline = _mean_margin_with(path, block, encoding, typical.values[index])
            by_column[rows, index] = margin - baseline
    return by_column


def _margin(path: ModelPath, frame: pd.DataFrame) -> Floats:
    """Return each row's log-odds of a positive."""
    features = Features(path.encoder.transform(frame), frame)
    scores = path.scores(path.inputs(features), 0)
    return logit(np.clip(scores, _CLIP, 1 - _CLIP))


def _mean_margin_with(
    path: ModelPath, frame: pd.DataFrame, encoding: Encoding, values: Sequence[Value]
) -> Floats:
    """Return each row's mean margin, as one column takes each of these values in turn."""
    counts = Counter(values)  # a repeated value is scored once
    copies = pd.concat([frame] * len(counts), ignore_index=True)
    copies[encoding.column] = _as_column(list(counts), encoding).repeat(len(frame)).array
    by_value = _margin(path, copies).reshape(len(counts), -1)
    return np.average(by_value, axis=0, weights=list(counts.values()))


def ranked_reasons(harms: Floats, columns: Sequence[str], most: int) -> NDArray[np.object_]:
    """Return, for each row, the names of the `most` columns that do it most harm, worst first.

    `harms` is by row and column. Where fewer columns do any harm, the rest are None.
    """
    worst_first = np.argsort(-harms, axis=1, kind="stable")[:, :most]
    worst_names = np.array(columns, dtype=object)[worst_first]
    does_harm = np.take_along_axis(harms, worst_first, axis=1) > _LEAST_HARM
    worst_names[~does_harm] = None
    reasons = np.full((len(harms), most), None, dtype=object)
    reasons[:, : worst_names.shape[1]] = worst_names
    return reasons


def reason_details(
    path: ModelPath, typical: Typical, column_index: int, cells: pd.Series, shortfalls: Floats
) -> list[str]:
    """Return each of one column's `cells` as a reason, such as "income is 1200, too low".

    `shortfalls` has, for each, the signed change in the margin that would match the baseline.
    """
    encoding = path.encoder.encodings[column_index]
    if isinstance(encoding, WordEncoding):
        return [f"the wording of {encoding.column}"] * len(cells)
    statements = [f"{encoding.column} is {cell_text(cell) or 'blank'}" for cell in cells.tolist()]
    if not isinstance(encoding, NumberEncoding):
        return statements

    numbers = as_numbers(cells)
    if isinstance(path, LinearPath):
        higher_helps, lower_helps = _helpful_directions(path, column_index, numbers, shortfalls)
    else:
        typical_number = pd.Series(typical.values[column_index], dtype=float).mean()
        higher_helps, lower_helps = numbers < typical_number, numbers > typical_number

    too_low = ", too early" if encoding.is_date else ", too low"
    too_high = ", too late" if encoding.is_date else ", too high"
    endings = np.select(
        [higher_helps & lower_helps, higher_helps, lower_helps],
        [", in a range that scores badly", too_low, too_high],
        default="",
    )
    return [statement + ending for statement, ending in zip(statements, endings, strict=True)]


def cell_text(cell: object) -> str:
    """Return a cell as text: empty if it is missing, and a date at midnight with no time."""
    if pd.isna(cell):
        return ""
    if isinstance(cell, float):
        return number_text(cell)
    return str(cell).removesuffix(" 00:00:00")


def _helpful_directions(
    path: LinearPath, column_index: int, numbers: Floats, shortfalls: Floats
) -> tuple[Mask, Mask]:
    """Return whether some higher number would make up half of each shortfall, and whether a lower.

    The column's effect is linear between its knots, so only the knots need be tried.
    """
    encoding = cast(NumberEncoding, path.encoder.encodings[column_index])
    column_coef = path.coef[0, path.curves.owners == column_index]
    curve = next((curve for curve in path.curves.each if curve.encoding == encoding), None)
    if curve is None:
        curve = Curve(encoding, encoding.own_units(np.array([-_FAR, _FAR])))
    # Any flag for a missing value comes before a curve's coefficients, but after a plain slope.
    curve_coef = column_coef[-curve.size :] if path.curves.each else column_coef[:1]

    knot_heights = curve.heights @ curve_coef
    current_heights = np.interp(numbers, curve.values, knot_heights)
    changes = knot_heights - current_heights[:, None]  # by person and knot
    is_enough = changes / shortfalls[:, None] > 0.5
    is_higher = curve.values > numbers[:, None]
    is_lower = curve.values < numbers[:, None]
    return (is_enough & is_higher).any(axis=1), (is_enough & is_lower).any(axis=1)


def _linear_parts(path: LinearPath, frame: pd.DataFrame) -> Floats:
    """Return, by row and column, what the column adds to the margin."""
    return path.parts(path.encoder.transform(frame), 0)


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


def _as_column(values: Sequence[Value], encoding: Encoding) -> pd.Series:
    """Return stored typical values with the dtype of their column. Dates are stored as days."""
    if not isinstance(encoding, NumberEncoding):
        return pd.Series(values, dtype="str").astype("category")
    numbers = pd.Series(values, dtype=float)
    if encoding.is_date:
        return pd.to_datetime(numbers, unit="D").dt.as_unit("s")
    return numbers
