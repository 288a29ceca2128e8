"""Rows that add up other rows: the margins and subtotals of a table of counts.

“All” can be a real category, so a word only marks a row. The sums decide.
"""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from fairshift.arrays import Floats, Mask
from fairshift.notices import Notice, counted, listed
from fairshift.reading.columns import RawColumn

_TOTAL = r"(?:grand |sub-? ?)?totals?|sum|summe|(?:ins)?gesamt|all|overall|both|both sexes"
_WHOLE_CELL = rf"\W*(?:{_TOTAL})\W*"
_WITHIN_CELL = rf"\W*(?:{_TOTAL})\b.*|.* \W*(?:{_TOTAL})\W*"  # “All ages”, “Sales total”
_MOST_CROSSED = 10_000
_ROUNDING = 0.01  # of a published table's counts


def total_rows(frame: pd.DataFrame, worded: Sequence[RawColumn]) -> tuple[Mask, list[Notice]]:
    """`worded` are those of the typed `frame`'s columns that are not plain numbers."""
    labels = frame[[raw.name for raw in worded]].select_dtypes(exclude="number")
    is_crossed = bool(
        len(labels) <= _MOST_CROSSED
        and labels.shape[1] > 1
        and all(2 * values.nunique() <= len(labels) for _, values in labels.items())
        and not labels.duplicated().any()
    )
    markings = [_marked(worded, pattern, len(frame)) for pattern in (_WITHIN_CELL, _WHOLE_CELL)]
    markings += [labels.isna().any(axis=1).to_numpy()] if is_crossed else []  # as SQL's ROLLUP
    for marked, slack in zip(markings, (_ROUNDING, _ROUNDING, 0), strict=False):
        for times in _times_the_rest(frame, marked):
            if round(times) and abs(times - round(times)) <= max(slack * is_crossed, 1e-9):
                message = (
                    f"Skipped {counted(int(marked.sum()), 'row')} of totals, starting with row "
                    f"{frame.index[marked.argmax()]}: the other rows hold the same people."
                )
                return marked, [Notice("rows_skipped", message)]
    nothing, marked = np.zeros(len(frame), bool), markings[1]
    if is_crossed and any(_times_the_rest(frame, marked)):
        message = (
            f"Row {frame.index[marked.argmax()]} looks like a total of {listed(labels)}, but the "
            "other rows do not add up to such rows, so they are kept. If they are totals, delete "
            "them, or people count twice."
        )
        return nothing, [Notice("totals_kept", message, warning=True)]
    return nothing, []


def _marked(worded: Sequence[RawColumn], pattern: str, rows: int) -> Mask:
    marked = np.zeros(rows, bool)
    for raw in worded:
        if (is_total := raw.texts.str.fullmatch(pattern, case=False).to_numpy(bool)).any():
            marked |= is_total[raw.codes]
    return marked


def _times_the_rest(frame: pd.DataFrame, marked: Mask) -> Iterator[float]:
    """The marked rows' sum over the others', in each column where they are as large as totals."""
    if not marked.any() or marked.all():
        return
    for _, values in frame.select_dtypes("number").items():
        numbers: Floats = np.nan_to_num(values.to_numpy())
        totals, rest = numbers[marked], numbers[~marked]
        is_larger = totals.max() > rest.max() > 0 and totals.mean() >= 1.5 * rest.mean()
        if is_larger and numbers.min() >= 0:
            yield float(totals.sum() / rest.sum())
