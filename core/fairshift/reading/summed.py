"""What a table has to remember if it holds the sums of a lazy frame, and not its rows."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from fairshift.arrays import Ints, Mask

NAME = "sums of table"  # in place of a file's name


@dataclass(frozen=True, eq=False)
class Summed:
    """How a table of sums stands for its frame.

    `sizes` has, by row number from 1, how many of the frame's rows each row stands for. `cut` has
    the threshold of each score that was grouped only by its side of that threshold. Such a column
    holds each row's mean score, which gives the right decision and mean, and nothing else.
    `unread_columns` are those of the frame's columns that were not fetched, and might be features.
    """

    sizes: Ints
    cut: dict[str, float]
    unread_columns: tuple[str, ...]


def sizes_of(summed: Summed | None, row_numbers: pd.Index) -> Ints | None:
    """Return how many of the frame's rows each of these rows stands for, or None if it is one."""
    return None if summed is None else summed.sizes[row_numbers.to_numpy() - 1]


def rows_in(summed: Summed | None, row_numbers: pd.Index, which: Mask | None = None) -> int:
    """Return how many of the user's rows these rows stand for, or only those `which` are marked."""
    if which is not None:
        row_numbers = row_numbers[which]
    sizes = sizes_of(summed, row_numbers)
    return len(row_numbers) if sizes is None else int(np.sum(sizes))
