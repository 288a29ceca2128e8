"""Cells, as every kind of file yields them."""

from dataclasses import dataclass

import pandas as pd

from fairshift.notices import Notice
from fairshift.reading import layout


@dataclass(frozen=True, eq=False)
class Cells:
    """Text, but for the columns of a Parquet or Stata file, which bring their own types.

    `stored_numbers` are the texts of cells that held a fraction as a number, and not as text. No
    decimal mark applies to them.
    """

    frame: pd.DataFrame
    notices: tuple[Notice, ...] = ()
    separator: str | None = None
    stored_numbers: frozenset[str] = frozenset()


def below_header(grid: pd.DataFrame) -> tuple[pd.DataFrame, list[Notice]]:
    """Name the columns by the grid's first row, and keep the rows that are people."""
    unused = [
        place
        for place, name in grid.iloc[0].items()
        if not name.strip() and grid[place].str.strip().eq("").all()
    ]
    grid = grid.drop(columns=unused)
    names, renamed = layout.name_columns(list(grid.iloc[0]))
    frame, skipped = layout.trim(grid.iloc[1:].set_axis(names, axis=1))
    return frame, [*renamed, *skipped]
