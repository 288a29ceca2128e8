"""Why a person's score is what it is: each column's part, against those who only just passed.

Each path here is that of an exported model, and has one point.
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
_STAND_INS = 8
_DIGITS = 2
_BLOCK_ROWS = 5000
_JUST = 0.1  # of the favoured
_LEAST_JUST = 30
_FAR = 1e9


@dataclass(frozen=True)
class Typical:
    """Those who just passed, by column: a linear model's mean `parts`, or a spread of `values`.

    Numbers are rounded, and each column is in an order of its own, so no row is a real person.
    """

    parts: tuple[float, ...] = ()
    values: tuple[tuple[Value, ...], ...] = ()

    @classmethod
    def of(cls, path: ModelPath, favoured: pd.DataFrame) -> "Typical":
        encoder = path.encoder
        if isinstance(path, LinearPath):
            return cls(tuple(_linear_parts(path, favoured).mean(axis=0).tolist()))
        rng, picks = np.random.default_rng(0), (np.arange(_STAND_INS) + 0.5) / _STAND_INS
        values = []
        for encoding in encoder.encodings:
            cells = _plain(favoured[encoding.column], encoding).sort_values()
            spread = cells.iloc[rng.permutation((picks * len(cells)).astype(int))]
            values.append(tuple(None if pd.isna(cell) else cell for cell in spread.tolist()))
        return cls(values=tuple(values))

    @classmethod
    def without_rows(cls, encoder: Encoder) -> "Typical":
        """For a file that kept none: each number's mean, and the categories in turn."""

        def spread(encoding: Encoding) -> Sequence[Value]:
            if isinstance(encoding, NumberEncoding):
                return [encoding.mean]
            return (isinstance(encoding, CategoryEncoding) and encoding.values) or [None]

        cycled = (islice(cycle(spread(each)), _STAND_INS) for each in encoder.encodings)
        return cls(values=tuple(map(tuple, cycled)))


def just_passed(scores: Floats, threshold: float, favourable_is_positive: bool) -> Ints:
    """The favoured rows that lie nearest the threshold.

    Regulation B's commentary, 9(b)(2)-5, names their average as one baseline for reasons.
    """
    favoured = np.flatnonzero((scores >= threshold) == favourable_is_positive)
    nearest = favoured[np.argsort(np.abs(scores[favoured] - threshold), kind="stable")]
    return np.sort(nearest[: max(int(_JUST * len(favoured)), _LEAST_JUST)])


def contributions(path: ModelPath, frame: pd.DataFrame, typical: Typical) -> Floats:
    """By row and column, the log-odds of a positive that the person's own value adds.

    A linear model's add up to the person's margin less those people's mean margin. For any
    other, each is the change when the column alone takes the typical values.
    """
    encoder = path.encoder
    if isinstance(path, LinearPath) and typical.parts:
        return _linear_parts(path, frame) - typical.parts

    def margin(rows: pd.DataFrame) -> Floats:
        scores = path.scores(path.inputs(Features(encoder.transform(rows), rows)), 0)
        return logit(np.clip(scores, 1e-15, 1 - 1e-15))

    parts = np.empty((len(frame), len(encoder.encodings)))
    for start in range(0, len(frame), _BLOCK_ROWS):
        block = frame[encoder.columns].iloc[start : start + _BLOCK_ROWS]
        own = margin(block)
        for at, encoding in enumerate(encoder.encodings):
            distinct = Counter(typical.values[at])
            copies = pd.concat([block] * len(distinct), ignore_index=True)
            copies[encoding.column] = _typed(list(distinct), encoding).repeat(len(block)).array
            swapped = margin(copies).reshape(len(distinct), -1)
            mean = np.average(swapped, axis=0, weights=list(distinct.values()))
            parts[start : start + len(block), at] = own - mean
    return parts


def ranked_reasons(harms: Floats, columns: Sequence[str], most: int) -> NDArray[np.object_]:
    """By row, the columns that do most harm, and then None where fewer do any."""
    order = np.argsort(-harms, axis=1, kind="stable")[:, :most]
    names = np.full((len(harms), most), None, dtype=object)
    does_harm = np.take_along_axis(harms, order, axis=1) > 1e-12
    names[:, : order.shape[1]] = np.where(
        does_harm, np.array(columns, dtype=object)[order], names[:, :1]
    )
    return names


def reason_details(
    path: ModelPath, typical: Typical, at: int, cells: pd.Series, wanted: Floats
) -> list[str]:
    """Each of one column's `cells` as a reason. Each falls short by `wanted` log-odds."""
    encoding = path.encoder.encodings[at]
    if isinstance(encoding, WordEncoding):
        return [f"the wording of {encoding.column}"] * len(cells)
    said = [f"{encoding.column} is {cell_text(cell) or 'blank'}" for cell in cells.tolist()]
    if not isinstance(encoding, NumberEncoding):
        return said
    numbers, words = as_numbers(cells), ("early", "late") if encoding.is_date else ("low", "high")
    if isinstance(path, LinearPath):
        higher, lower = _better_sides(path, at, numbers, wanted)
    else:
        usual = pd.Series(typical.values[at], dtype=float).mean()
        higher, lower = numbers < usual, numbers > usual
    verdicts = [", in a range that scores badly", *(f", too {each}" for each in words)]
    sides = np.select([higher & lower, higher, lower], verdicts, "")
    return [text + side for text, side in zip(said, sides, strict=True)]


def cell_text(cell: object) -> str:
    if pd.isna(cell):
        return ""
    return number_text(cell) if isinstance(cell, float) else str(cell).removesuffix(" 00:00:00")


def _better_sides(path: LinearPath, at: int, numbers: Floats, wanted: Floats) -> tuple[Mask, Mask]:
    """Whether a higher number would make up half of the shortfall, and whether a lower would."""
    encoding = cast(NumberEncoding, path.encoder.encodings[at])
    curve = next((c for c in path.curves.each if c.encoding == encoding), None)
    curve = curve or Curve(encoding, encoding.own_units(np.array([-_FAR, _FAR])))
    coef = path.coef[0, path.curves.owners == at]
    heights = curve.heights @ (coef[-curve.size :] if path.curves.each else coef[:1])
    suffices = (heights - np.interp(numbers, curve.values, heights)[:, None]) / wanted[
        :, None
    ] > 0.5
    above, below = curve.values > numbers[:, None], curve.values < numbers[:, None]
    return (suffices & above).any(axis=1), (suffices & below).any(axis=1)


def _linear_parts(path: LinearPath, frame: pd.DataFrame) -> Floats:
    return path.parts(path.encoder.transform(frame), 0)


def _plain(values: pd.Series, encoding: Encoding) -> pd.Series:
    """A text is compared with no text, and a value that the model does not know is not kept."""
    if isinstance(encoding, NumberEncoding):
        numbers = as_numbers(values)
        return pd.Series(rounded(numbers, spread_of(numbers), _DIGITS))
    if isinstance(encoding, WordEncoding):
        return pd.Series([None] * len(values))
    return pd.Series(np.array([*encoding.values, None], dtype=object)[encoding.places(values)])


def _typed(values: Sequence[Value], encoding: Encoding) -> pd.Series:
    if not isinstance(encoding, NumberEncoding):
        return pd.Series(values, dtype="str").astype("category")
    numbers = pd.Series(values, dtype=float)
    return pd.to_datetime(numbers, unit="D").dt.as_unit("s") if encoding.is_date else numbers
