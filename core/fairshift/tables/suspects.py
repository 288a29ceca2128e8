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
_MANY_IDS = 99
_ENOUGH_ROWS = 20_000
_NAMED_AS_SCORE = re.compile(
    r"^(score|pred|ypred|proba?|pd)$|predict(ed|ion)|probability|(model|risk|decile|today|oof)score"
)
_NAMED_AS_ID = re.compile(
    r"(^|[\W_])(?i:id|uuid|key)[\W_\d]*$|^(?i:id|uuid)[\W_]|[a-z](Id|ID)$|(?i:id[\W_]n(o|r|um))"
)
_NAMED_AS_NUMBER = re.compile(r"(?i)(no|nr|num|number|ref|reference|serial|index|#)\.?$")
_NAMED_AS_HOLDER = re.compile(
    r"(person|applicant|application|customer|client|patient|employee|student|member|user|"
    r"candidate|account|case|loan|record|subject|respondent)(id|no|nr|num|number|ref)?"
)


def is_named_as_id(column: str) -> bool:
    return bool(_NAMED_AS_ID.search(column) or _NAMED_AS_HOLDER.fullmatch(name_key(column)))


def is_identifier(values: pd.Series, kind: Kind) -> bool:
    """Being sorted is no evidence alone, since a file may be sorted by an amount."""
    known, name = values.dropna(), str(values.name)
    if len(known) < _LEAST_ROWS or kind in (Kind.TEXT, Kind.DATE):
        return False
    if kind is Kind.NUMBER and (known % 1 != 0).any():
        return False
    distinct = known.nunique()
    is_named = _NAMED_AS_ID.search(name) or (is_named_as_id(name) and not _is_bare(name, kind))
    if is_named and distinct > max(_LEAST_ROWS, min(len(known) / 20, _MANY_IDS)):
        return True
    if distinct < 0.95 * len(known):
        return False
    if kind is Kind.CATEGORY or known.max() - known.min() < 2 * len(known):
        return True
    is_even = known.sort_values().diff().value_counts().max() > 0.9 * len(known)
    is_sorted = known.is_monotonic_increasing or known.is_monotonic_decreasing
    return bool(is_even or (is_sorted and _NAMED_AS_NUMBER.search(name)))


def _is_bare(name: str, kind: Kind) -> bool:
    """A number called only “loan” or “account” may be an amount."""
    return kind is Kind.NUMBER and name_key(name) in ("loan", "account")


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
