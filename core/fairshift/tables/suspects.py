"""Columns that make a splendid and useless model: identifiers, and those that tell the answer."""

import re

import numpy as np
import pandas as pd

from fairshift.arrays import Floats, Mask
from fairshift.tables.columns import Kind
from fairshift.tables.spelling import name_key
from fairshift.tables.table import as_numbers

GIVES_AWAY = 0.98  # the AUC at which one column alone all but settles the answer
_FAR_OUT = 300
_LEAST_ROWS = 20
_ENOUGH_ROWS = 20_000
_NAMED_AS_SCORE = re.compile(
    r"^(score|pred|ypred|proba?|pd)$|predict(ed|ion)|probability|(model|risk|decile|today|oof)score"
)
_NAMED_AS_ID = re.compile(r"(^|[\W_])(?i:id|uuid|key)($|[\W_])|[a-z](Id|ID)$")


def is_identifier(values: pd.Series, kind: Kind) -> bool:
    known = values.dropna()
    if len(known) < _LEAST_ROWS or kind in (Kind.TEXT, Kind.DATE):
        return False
    distinct = known.nunique()
    if _NAMED_AS_ID.search(str(values.name)) and distinct > max(_LEAST_ROWS, len(known) / 20):
        return True
    if distinct < 0.95 * len(known):
        return False
    if kind is Kind.CATEGORY:
        return True
    counts_up = known.is_monotonic_increasing or known.max() - known.min() < 2 * len(known)
    return bool((known % 1 == 0).all() and counts_up)


def is_named_as_score(column: str, kind: Kind) -> bool:
    """A test's or a bureau's score is a feature.

    A bare “score” may be either, and is asked about.
    """
    return bool(_NAMED_AS_SCORE.search(name_key(column))) and kind in (Kind.NUMBER, Kind.CATEGORY)


def tells(values: pd.Series, kind: Kind, answer: Mask) -> float:
    """How well one column alone tells the answer, as an AUC on rows that it did not learn from."""
    rows = np.random.default_rng(0).permutation(len(values))[:_ENOUGH_ROWS]
    values, answer = values.iloc[rows], answer[rows]
    if len(rows) < _LEAST_ROWS or kind is Kind.TEXT or answer.all() or not answer.any():
        return 0.5
    ranked = 0.5
    if kind is Kind.CATEGORY:
        codes = pd.factorize(values, use_na_sentinel=False)[0]
    else:
        numbers = as_numbers(values)
        order = pd.Series(numbers).rank(pct=True).fillna(0.5).to_numpy()
        ranked = 0.5 + abs(_auc(answer, order) - 0.5)
        codes = np.where(np.isnan(numbers), 0, 1 + (order * 20).astype(int))
    # Each half of the rows is scored by the rates that the other half shows.
    scores = np.empty(len(rows))
    halves = np.arange(len(rows)) % 2 == 0
    for learn in (halves, ~halves):
        size = np.bincount(codes[learn], minlength=codes.max() + 1)
        hits = np.bincount(codes[learn], answer[learn], minlength=codes.max() + 1)
        scores[~learn] = ((hits + answer.mean()) / (size + 1))[codes[~learn]]
    return float(max(ranked, _auc(answer, scores)))


def _auc(answer: Mask, scores: Floats) -> float:
    """Mann and Whitney's U. scikit-learn's checks of its input would take most of the time."""
    negatives, positives = np.sort(scores[~answer]), np.sort(scores[answer])
    beaten = np.searchsorted(negatives, positives) + np.searchsorted(negatives, positives, "right")
    return float(beaten.mean() / 2 / len(negatives))


def extreme_cell(values: pd.Series) -> tuple[int, float] | None:
    """The row and value of a number so far out that, once standardised, all others look alike."""
    known = values.dropna()
    if len(known) < _LEAST_ROWS or known.nunique() < _LEAST_ROWS:
        return None
    distance = (known - known.median()).abs().to_numpy()
    if distance.max() <= _FAR_OUT * np.quantile(distance[distance > 0], 0.95, method="lower"):
        return None
    return known.index[distance.argmax()], known.iloc[distance.argmax()]
