"""Find the table within a grid of cells: its header, and the rows below it that are data.

A title above the header is skipped, as are empty rows, a row of units, and final totals and
footnotes. Each skip leaves a notice.
"""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import pandas as pd

from fairshift.notices import InputError, Notice, counted
from fairshift.reading.spelling import MISSING_NUMBER_MARKS, PLAIN_NUMBER
from fairshift.text import Cell, Column, Example, Text, listed

SAMPLE_ROWS = 200  # at either end of a file, from which its layout is inferred
EMPTY_FILE = "The file is empty. Save the table again, with a header and its rows."
_HEADER_FILL = 0.7  # of the table's columns; a title fills fewer, and a header may lack a name
_MOSTLY = 0.8  # of a column's cells, for it to count as numbers in spite of the rest
_TOTAL = re.compile(r"(grand |sub)?(totals?|sum|summe|gesamt)\s*:?", re.IGNORECASE)
_NUMBER = re.compile(rf"\s*{PLAIN_NUMBER}\s*")
Rows = Sequence[Sequence[str]]


@dataclass(frozen=True, eq=False)
class Cells:
    """A file's table before type inference, indexed by the row numbers of the file.

    The `frame` holds text, unless the file's columns have types, as in Parquet or SPSS.
    `stored_numbers` are the texts of cells that held a fraction as a number, and not as text. No
    decimal mark applies to them. `sheets` has the column names of each table in a workbook whose
    sheet was not named, starting with the one that was read.
    """

    frame: pd.DataFrame
    notices: tuple[Notice, ...] = ()
    separator: str | None = None
    stored_numbers: frozenset[str] = frozenset()
    sheets: Mapping[str, Sequence[str]] = field(default_factory=dict)


def find_header(rows: Rows, header_row: int | None) -> tuple[int, list[Notice]]:
    """Return the header's position in `rows`, from 0, and a notice if text above it is skipped.

    `header_row` is the user's choice, from 1. Without one, the header is the first row that spans
    the table.
    """
    filled_by_row = [{column for column, cell in enumerate(row) if cell.strip()} for row in rows]
    if not any(filled_by_row):
        raise InputError(EMPTY_FILE)
    if header_row is not None:
        if not 1 <= header_row <= len(rows) or not filled_by_row[header_row - 1]:
            message = Text(
                "Row {row:d} holds no column names. Set the header row to the row that does, "
                "counting from 1.",
                row=header_row,
            )
            raise InputError(message, "header_row")
        return header_row - 1, []

    position = _first_spanning_row(filled_by_row)
    skipped = [" ".join(row).strip() for row in rows[:position] if "".join(row).strip()]
    if not skipped:
        return position, []
    message = Text(
        "Row {row:d} was taken as the header, and the text above it was skipped{example}. If that "
        "is wrong, set the header row.",
        row=position + 1,
        example=Example(Text(": {rows}", rows=listed(Cell, skipped, most=2))),
    )
    return position, [Notice("header_found", message, settings=("header_row",))]


def _first_spanning_row(filled_by_row: Sequence[set[int]]) -> int:
    """Return the first row that fills most of the table's columns, or else the first with text.

    `filled_by_row` has the positions of each row's filled cells. The table's columns are those
    that are filled in over half of the rows that have several cells.
    """
    wide_rows = [filled for filled in filled_by_row if len(filled) > 1]
    times_filled = Counter(column for filled in wide_rows for column in filled)
    table_columns = {column for column, times in times_filled.items() if times > len(wide_rows) / 2}
    for position, filled in enumerate(filled_by_row):
        named = (filled | {0}) & table_columns  # an exported index leaves the first name blank
        if len(filled) > 1 and len(named) >= _HEADER_FILL * len(table_columns):
            return position
    return next(position for position, filled in enumerate(filled_by_row) if filled)


def below_header(grid: pd.DataFrame) -> tuple[pd.DataFrame, list[Notice]]:
    """Return the grid's rows of data, under the names in its first row, and any notices."""
    header = grid.iloc[0]
    empty_columns = []
    for column, name in header.items():
        if not name.strip() and grid[column].str.strip().eq("").all():
            empty_columns.append(column)
    if empty_columns:
        grid = grid.drop(columns=empty_columns)
    names, on_names = name_columns(list(header.drop(empty_columns)))
    frame, on_empty_rows = _without_empty_rows(grid.iloc[1:].set_axis(names, axis=1))
    frame, on_other_rows = _without_units_and_footer(frame)
    return frame, [*on_names, *on_empty_rows, *on_other_rows]


def name_columns(header: Sequence[str]) -> tuple[list[str], list[Notice]]:
    """Return a unique name for each column, and a notice if any heading was repeated.

    A blank heading becomes `column 3`, and a second `age` becomes `age (2)`.
    """
    names: dict[str, None] = {}  # an ordered set
    renamed = []
    for number, cell in enumerate(header, start=1):
        heading = " ".join(cell.split()) or f"column {number}"
        name = heading
        copy = 1
        while name in names:
            copy += 1
            name = f"{heading} ({copy})"
        if copy > 1:
            renamed.append(name)
        names[name] = None
    if not renamed:
        return list(names), []
    message = Text(
        "Some column names repeat. The later columns are called {names}.",
        names=listed(Column, renamed),
    )
    return list(names), [Notice("duplicate_header", message)]


def _without_empty_rows(cells: pd.DataFrame) -> tuple[pd.DataFrame, list[Notice]]:
    """Return the rows that hold more than spaces or a ruled line of dashes, and any notice."""
    empty_rows = cells.index
    for column in cells:  # each column is read only in the rows that are empty so far
        if not len(empty_rows):
            break
        is_empty = cells.loc[empty_rows, column].str.strip(" \t\xa0-–—").eq("")
        empty_rows = empty_rows[is_empty.to_numpy(bool)]
    if not len(empty_rows):
        return cells, []
    message = Text("Skipped {rows}.", rows=counted(len(empty_rows), "empty row"))
    return cells.drop(index=empty_rows), [Notice("rows_skipped", message)]


def _without_units_and_footer(cells: pd.DataFrame) -> tuple[pd.DataFrame, list[Notice]]:
    """Return all but a first row of units and last rows of totals or notes, with a warning each."""
    reason_by_row = {}
    if _starts_with_units(cells):
        reason_by_row[cells.index[0]] = "units"
    for row in reversed(cells.index[1:][-SAMPLE_ROWS:]):
        reason = _footer_kind(cells, row)
        if reason is None:
            break
        reason_by_row[row] = reason
    if not reason_by_row:
        return cells, []

    notices = []
    for row, reason in sorted(reason_by_row.items()):
        row_text = " ".join(" ".join(cells.loc[row]).split())
        message = Text(
            "Row {row:d} was skipped as {reason}{example}.",
            row=row,
            reason=reason,
            example=Example(Text(": {text}", text=Cell(row_text))),
        )
        notices.append(Notice("rows_skipped", message, warning=True))
    return cells.drop(index=list(reason_by_row)), notices


def _starts_with_units(cells: pd.DataFrame) -> bool:
    """Return whether the first row has words, and no number, over two or more numeric columns."""
    if len(cells) < 2:
        return False
    first_row, second_row = cells.iloc[:2].to_numpy(object)
    units = 0
    for top, below, column in zip(map(str.strip, first_row), second_row, cells, strict=True):
        # Only a column whose next cell could be a number is worth a closer look.
        may_be_numbers = _NUMBER.fullmatch(below) or _is_missing(below)
        if may_be_numbers and not _is_missing(top) and _are_numbers_below(cells[column]):
            if re.match(r"\W*\d", top):
                return False
            units += 1
    return units > 1


def _is_missing(cell: str) -> bool:
    return cell.strip().casefold() in MISSING_NUMBER_MARKS


def _are_numbers_below(cells: pd.Series) -> bool:
    """Return whether the cells that follow the first are mostly numbers."""
    return bool(cells.iloc[1:SAMPLE_ROWS].str.fullmatch(_NUMBER.pattern).mean() > _MOSTLY)


def _footer_kind(cells: pd.DataFrame, row: int) -> str | None:
    """Return "a total" or "a footnote" if the row is one, and None if it is data."""
    filled = {column: cell.strip() for column, cell in cells.loc[row].items() if cell.strip()}
    column, first_text = next(iter(filled.items()))
    if cells[column].eq(first_text).sum() > 1:  # other rows have it too, so it is a real value
        return None
    if _TOTAL.fullmatch(first_text):
        return "a total"
    stands_alone = len(filled) == 1 and cells.shape[1] > 2 and column == cells.columns[0]
    could_be_id = re.fullmatch(r"[\w.-]+", first_text)
    if stands_alone and not could_be_id:
        return "a footnote"
    return None
