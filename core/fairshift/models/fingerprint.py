"""Recognise a user's fitted model by its scores on made-up rows.

The rows are drawn, with a fixed seed, from what a model file holds anyway: each column's mean and
scale, its categories or words, and its typical values. So the scores tell of no person.
"""

import warnings
from dataclasses import dataclass
from typing import Literal, TypeAlias, get_args

import numpy as np
import pandas as pd
from numpy.random import RandomState  # unlike a Generator, it draws the same in every release

from fairshift.arrays import Floats
from fairshift.models.estimators import FittedEstimator
from fairshift.models.moves import Value, as_column
from fairshift.models.reasons import Typical
from fairshift.models.training import Features
from fairshift.notices import InputError
from fairshift.people.encoding import CategoryEncoding, Encoder, Encoding, NumberEncoding

Reach: TypeAlias = Literal["wide", "between", "typical"]
"""How far numbers range: past the typical values, between them, or over those values alone.

A model that takes a logarithm refuses the first, and one that one-hot encodes a number the second.
"""

_N_ROWS = 1000  # so that a change in one small leaf of one tree is likely to be met
_TOLERANCE = 1e-6  # in probability; about ten times the rounding of a 32-bit float
_WIDEST = 3.0  # standard deviations from the mean
_WIDE_SHARE = 0.3  # of the cells; with more, most scores would lie too near 0 or 1 to differ
_BLANK_SHARE = 0.1  # of the cells, in a column that had blanks
_WORDS_A_TEXT = 8


@dataclass(frozen=True)
class Fingerprint:
    """A model's `scores` on the made-up rows of one `reach`."""

    reach: Reach
    scores: tuple[float, ...]

    @classmethod
    def of(cls, model: FittedEstimator, encoder: Encoder, typical: Typical) -> "Fingerprint":
        """Return the fingerprint on the widest rows that the model can score."""
        for reach in get_args(Reach):
            scores = _probe_scores(model, encoder, typical, reach)
            if scores is not None:
                return cls(reach, tuple(scores.round(9).tolist()))
        raise InputError(
            "Your model cannot score the made-up rows by which its file would recognise it. If it "
            "takes a column of numbers as codes, name that column as categorical.",
            "categorical",
        )

    def matches(self, model: FittedEstimator, encoder: Encoder, typical: Typical) -> bool:
        scores = _probe_scores(model, encoder, typical, self.reach)
        if scores is None or len(scores) != len(self.scores):
            return False
        return bool(np.abs(scores - self.scores).max() <= _TOLERANCE)


def _probe_scores(
    model: FittedEstimator, encoder: Encoder, typical: Typical, reach: Reach
) -> Floats | None:
    """Return the model's scores on the made-up rows, or None if it cannot score them all."""
    random = RandomState(0)
    integers = [each.column for each in model.types if each.holds == "integer"]
    columns = {}
    for encoding, usual in zip(encoder.encodings, typical.values, strict=True):
        values = _draw(encoding, usual, reach, random)
        if isinstance(encoding, NumberEncoding) and encoding.column in integers:
            values = np.rint(np.array(values, float)).tolist()
        columns[encoding.column] = as_column(values, encoding)
    rows = pd.DataFrame(columns)
    try:
        with warnings.catch_warnings(action="ignore"):  # on rows that are not the user's
            scores = model.probability(Features(encoder.transform(rows), rows))
    except InputError:
        return None
    return scores if np.isfinite(scores).all() else None


def _draw(
    encoding: Encoding, usual: tuple[Value, ...], reach: Reach, random: RandomState
) -> list[Value]:
    """Return one column of the made-up rows, given its `usual` values."""
    if isinstance(encoding, NumberEncoding):
        return _draw_numbers(encoding, usual, reach, random).tolist()
    if isinstance(encoding, CategoryEncoding):
        return random.choice(np.array(encoding.values or [None], object), _N_ROWS).tolist()
    words = random.choice(encoding.words or [""], (_N_ROWS, _WORDS_A_TEXT))
    return [" ".join(text) for text in words]


def _draw_numbers(
    encoding: NumberEncoding, usual: tuple[Value, ...], reach: Reach, random: RandomState
) -> Floats:
    known = np.sort([float(value) for value in usual if value is not None] or [encoding.mean])
    if reach == "typical":
        numbers = random.choice(known, _N_ROWS)
    else:
        ranks = random.uniform(0, len(known) - 1, _N_ROWS)
        numbers = np.interp(ranks, np.arange(len(known)), known)
    if reach == "wide":
        far = encoding.mean + encoding.scale * random.uniform(-_WIDEST, _WIDEST, _N_ROWS)
        numbers = np.where(random.random_sample(_N_ROWS) < _WIDE_SHARE, far, numbers)
    if encoding.flags_missing:
        numbers[random.random_sample(_N_ROWS) < _BLANK_SHARE] = np.nan
    return numbers
