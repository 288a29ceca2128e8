"""Find the rows that add up other rows: the margins and subtotals of a table of counts.

"All" can be a real category, so such a word only marks a row as a candidate. The sums decide: each
complete set of margins counts every person once more, so the candidates of a true total sum to a
whole multiple of the other rows.
"""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd
from pandas.api import types

from fairshift.arrays import Floats, Mask
from fairshift.notices import Notice, counted
from fairshift.reading.columns import RawColumn, as_texts
from fairshift.text import Text

_TOTAL = r"(?:grand |sub-? ?)?totals?|sum|summe|(?:ins)?gesamt|all|overall|both|both sexes"
_WHOLE_CELL = rf"\W*(?:{_TOTAL})\W*"
_WITHIN_CELL = rf"\W*(?:{_TOTAL})\b.*|.* \W*(?:{_TOTAL})\W*"  # "All ages", "Sales total"
MOST_CROSS_TAB_ROWS = 10_000  # a longer table is taken to list people, and is not checked
_ROUNDING = 0.01  # a published table's counts are rounded, so its totals add up only so nearly
_EXACT = 1e-9  # allows for floating-point error alone
_LEAST_MEAN_RATIO = 1.5  # a total adds up several rows, so it is well above the average row


def total_rows(frame: pd.DataFrame, text_columns: Sequence[RawColumn]) -> tuple[Mask, list[Notice]]:
    """Return which rows of the typed `frame` are totals, and any notice about them.

    `text_columns` are those of its columns that were not plain numbers in the file.
    """
    if not any(types.is_numeric_dtype(dtype) for dtype in frame.dtypes):  # nothing can add up
        return np.zeros(len(frame), bool), []
    labels = frame[[raw.name for raw in text_columns]].select_dtypes(exclude="number")
    is_cross_tab = _is_cross_tab(labels)
    has_total_word = _rows_matching(text_columns, _WITHIN_CELL, len(frame))
    is_total_word = _rows_matching(text_columns, _WHOLE_CELL, len(frame))
    word_tolerance = _ROUNDING if is_cross_tab else _EXACT
    candidates = [(has_total_word, word_tolerance), (is_total_word, word_tolerance)]
    if is_cross_tab:  # SQL's ROLLUP leaves a total's labels blank
        candidates.append((labels.isna().any(axis=1).to_numpy(), _EXACT))

    for marked, tolerance in candidates:
        for ratio in _ratios_to_other_rows(frame, marked):
            multiple = round(ratio)
            if multiple and abs(ratio - multiple) <= tolerance:
                message = Text(
                    "Skipped {rows} of totals, starting with row {first:d}: the other rows hold "
                    "the same people.",
                    rows=counted(int(marked.sum()), "row"),
                    first=frame.index[marked.argmax()],
                )
                return marked, [Notice("rows_skipped", message)]

    no_rows = np.zeros(len(frame), bool)
    if is_cross_tab and any(_ratios_to_other_rows(frame, is_total_word)):
        message = Text(
            "Some rows look like totals, starting with row {first:d}, but the other rows do not "
            "add up to them, so they are kept. If they are totals, delete them, or people count "
            "twice.",
            first=frame.index[is_total_word.argmax()],
        )
        return no_rows, [Notice("totals_kept", message, warning=True)]
    return no_rows, []


def _is_cross_tab(labels: pd.DataFrame) -> bool:
    """Return whether each row is its own combination of two or more columns of repeating labels."""
    if len(labels) > MOST_CROSS_TAB_ROWS or labels.shape[1] < 2:
        return False
    all_repeat = all(2 * values.nunique() <= len(labels) for _, values in labels.items())
    return all_repeat and not labels.duplicated().any()


def _rows_matching(text_columns: Sequence[RawColumn], pattern: str, rows: int) -> Mask:
    """Return which of the `rows` have a cell that matches the pattern, in any of the columns."""
    marked = np.zeros(rows, bool)
    if not text_columns:
        return marked
    # All columns at once, since compiling the pattern takes far longer than matching a few texts.
    texts = pd.concat([raw.texts for raw in text_columns], ignore_index=True)
    texts = pd.Series(as_texts(texts), dtype=str)  # in one chunk, as each chunk compiles it again
    matches = texts.str.fullmatch(pattern, case=False).to_numpy(bool)
    ends = np.cumsum([len(raw.texts) for raw in text_columns])
    for raw, text_matches in zip(text_columns, np.split(matches, ends[:-1]), strict=True):
        if text_matches.any():
            marked |= text_matches[raw.codes]
    return marked


def _ratios_to_other_rows(frame: pd.DataFrame, marked: Mask) -> Iterator[float]:
    """Yield the marked rows' sum over the other rows' sum, for each column that could be counts.

    Such a column has no negative number, and its marked rows are large enough to be totals.
    """
    if not marked.any() or marked.all():
        return
    for _, values in frame.select_dtypes("number").items():
        numbers: Floats = np.nan_to_num(values.to_numpy())
        totals = numbers[marked]
        rest = numbers[~marked]
        has_largest = totals.max() > rest.max() > 0
        are_larger = has_largest and totals.mean() >= _LEAST_MEAN_RATIO * rest.mean()
        if are_larger and numbers.min() >= 0:
            yield float(totals.sum() / rest.sum())
