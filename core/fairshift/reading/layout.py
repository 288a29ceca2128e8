"""Cells, as every kind of file yields them, and where among them the table starts and ends."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import pandas as pd

from fairshift.notices import InputError, Notice, counted, listed, quoted
from fairshift.reading.spelling import MISSING_NUMBER_MARKS, PLAIN_NUMBER

SAMPLE_ROWS = 200
_HEADER_FILL = 0.7
_TOTAL = re.compile(r"(grand |sub)?(totals?|sum|summe|gesamt)\s*:?", re.IGNORECASE)
_NUMBER = re.compile(rf"\s*{PLAIN_NUMBER}\s*")
Rows = Sequence[Sequence[str]]


@dataclass(frozen=True, eq=False)
class Cells:
    """Text, but for the columns of a Parquet file or a statistics package's, which have types.

    `stored_numbers` are the texts of cells that held a fraction as a number, and not as text. No
    decimal mark applies to them. `sheets` has the column names of each table in a workbook whose
    sheet was not named, with the one that was read first.
    """

    frame: pd.DataFrame
    notices: tuple[Notice, ...] = ()
    separator: str | None = None
    stored_numbers: frozenset[str] = frozenset()
    sheets: Mapping[str, Sequence[str]] = field(default_factory=dict)


def find_header(rows: Rows, header_row: int | None) -> tuple[int, list[Notice]]:
    """The header's position: the first row that spans the table, unless the user named one."""
    filled = [{place for place, cell in enumerate(row) if cell.strip()} for row in rows]
    if not any(filled):
        raise InputError("The file is empty. Save the table again, with a header and its rows.")
    if header_row is not None:
        if not 1 <= header_row <= len(rows) or not filled[header_row - 1]:
            raise InputError(
                f"Row {header_row} holds no column names. Set the header row "
                "to the row that does, counting from 1.",
                "header_row",
            )
        return header_row - 1, []

    wide = [places for places in filled if len(places) > 1]
    use = Counter(place for places in wide for place in places)
    busy = {place for place, count in use.items() if count > len(wide) / 2}
    # An exported index leaves the first name blank.
    spanning = (
        position
        for position, places in enumerate(filled)
        if len(places) > 1 and len((places | {0}) & busy) >= _HEADER_FILL * len(busy)
    )
    position = next(spanning, next(at for at, places in enumerate(filled) if places))
    above = [" ".join(row).strip() for row in rows[:position] if "".join(row).strip()]
    message = (
        f"Row {position + 1} was taken as the header, and what stands above it was skipped: "
        f"{listed(above, most=2)}. If that is wrong, set the header row."
    )
    return position, [Notice("header_found", message, settings=("header_row",))] if above else []


def below_header(grid: pd.DataFrame) -> tuple[pd.DataFrame, list[Notice]]:
    """Name the columns by the grid's first row, and keep the rows that are people."""
    unused = [
        place
        for place, name in grid.iloc[0].items()
        if not name.strip() and grid[place].str.strip().eq("").all()
    ]
    grid = grid.drop(columns=unused)
    names, renamed = name_columns(list(grid.iloc[0]))
    frame, skipped = _trim(grid.iloc[1:].set_axis(names, axis=1))
    return frame, [*renamed, *skipped]


def name_columns(header: Sequence[str]) -> tuple[list[str], list[Notice]]:
    names: dict[str, None] = {}
    renamed = []
    for place, cell in enumerate(header, start=1):
        name = base = " ".join(cell.split()) or f"column {place}"
        copy = 1
        while name in names:
            copy += 1
            name = f"{base} ({copy})"
        if copy > 1:
            renamed.append(name)
        names[name] = None
    message = f"Some column names repeat. The later columns are called {listed(renamed)}."
    return list(names), [Notice("duplicate_header", message)] if renamed else []


def _trim(cells: pd.DataFrame) -> tuple[pd.DataFrame, list[Notice]]:
    """Leave out the rows that are not people: empty ones, units, totals and footnotes."""
    blank = cells.index  # a row of dashes is only a rule, and as good as empty
    for name in cells:
        if not len(blank):
            break
        blank = blank[cells.loc[blank, name].str.strip(" \t\xa0-–—").eq("").to_numpy(bool)]
    notices = []
    if len(blank):
        cells = cells.drop(index=blank)
        notices.append(Notice("rows_skipped", f"Skipped {counted(len(blank), 'empty row')}."))

    extras = {cells.index[0]: "units"} if _starts_with_units(cells) else {}
    for row in reversed(cells.index[1:][-SAMPLE_ROWS:]):
        kind = _footer_kind(cells, row)
        if kind is None:
            break
        extras[row] = kind
    for row, kind in sorted(extras.items()):
        text = quoted(" ".join(" ".join(cells.loc[row]).split()))
        notices.append(Notice("rows_skipped", f"Row {row} was skipped as {kind}: {text}.", True))
    return (cells.drop(index=list(extras)) if extras else cells), notices


def _starts_with_units(cells: pd.DataFrame) -> bool:
    """Whether the first row has words, and no number, over two or more columns of numbers."""
    if len(cells) < 2:
        return False
    first, second = cells.iloc[:2].to_numpy(object)
    words = 0
    for top, below, name in zip(map(str.strip, first), second, cells, strict=True):
        # Only a column whose next cell could be a number is worth a closer look.
        may_be_numbers = _NUMBER.fullmatch(below) or _is_missing(below)
        if may_be_numbers and not _is_missing(top) and _are_numbers_below(cells[name]):
            if re.match(r"\W*\d", top):
                return False
            words += 1
    return words > 1


def _is_missing(cell: str) -> bool:
    return cell.strip().casefold() in MISSING_NUMBER_MARKS


def _are_numbers_below(cells: pd.Series) -> bool:
    return bool(cells.iloc[1:SAMPLE_ROWS].str.fullmatch(_NUMBER.pattern).mean() > 0.8)


def _footer_kind(cells: pd.DataFrame, row: int) -> str | None:
    filled = {name: cell.strip() for name, cell in cells.loc[row].items() if cell.strip()}
    name, first = next(iter(filled.items()))
    if cells[name].eq(first).sum() > 1:
        return None
    if _TOTAL.fullmatch(first):
        return "a total"
    alone = len(filled) == 1 and cells.shape[1] > 2 and name == cells.columns[0]
    return "a footnote" if alone and not re.fullmatch(r"[\w.-]+", first) else None
