"""Reading a sheet of a workbook."""

import io
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import date
from pathlib import PurePath

import pandas as pd
from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook

from fairshift import limits
from fairshift.notices import InputError, Notice, listed, quoted
from fairshift.options import ReadOptions
from fairshift.tables import layout
from fairshift.tables.grid import Cells, below_header
from fairshift.tables.spelling import find_name

WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
_STRAY = "Delete any stray cell far from the table, or use a sample of its rows."


def sheet_names(data: bytes, file_name: str) -> tuple[str, ...]:
    """None for a file that is not a readable workbook."""
    if PurePath(file_name).suffix.lower() in WORKBOOK_SUFFIXES:
        with suppress(InputError), _workbook(data) as book:
            return tuple(book.sheet_names)
    return ()


@contextmanager
def _workbook(data: bytes) -> Iterator[CalamineWorkbook]:
    try:
        if zipfile.is_zipfile(io.BytesIO(data)):
            parts = zipfile.ZipFile(io.BytesIO(data)).infolist()
            limits.check_bytes(sum(part.file_size for part in parts), unpacked=True)
        with CalamineWorkbook.from_filelike(io.BytesIO(data)) as book:
            yield book
    except (CalamineError, zipfile.BadZipFile) as error:
        if "Cell limit" in str(error):
            raise InputError(
                f"The sheet spans more than the limit of {limits.MAX_CELLS:,} cells. {_STRAY}"
            ) from None
        raise InputError(
            "The file is not a workbook that can be read: it is damaged, has a password, or was "
            "renamed. Save it again as .xlsx, or as CSV with the ending .csv."
        ) from None


def read_workbook(data: bytes, options: ReadOptions) -> Cells:
    with _workbook(data) as book:
        sheets = list(book.sheet_names)
        wanted = [find_name(options.sheet, sheets, "sheet")] if options.sheet else sheets
        sheet, grid = _first_table(book, wanted)
    grid.index += 1
    sample = grid.head(layout.SAMPLE_ROWS + max(options.header_row or 0, 0))
    position, notices = layout.find_header(sample.to_numpy().tolist(), options.header_row)
    if len(sheets) > 1 and not options.sheet:
        others = listed(name for name in sheets if name != sheet)
        message = f"Read the sheet {quoted(sheet)}. To read {others}, set the sheet."
        notices.append(Notice("sheet_chosen", message, settings=("sheet",)))
    frame, more = below_header(grid.iloc[position:])
    return Cells(frame, (*notices, *more))


def _first_table(book: CalamineWorkbook, sheets: list[str]) -> tuple[str, pd.DataFrame]:
    """The first sheet with more than a line or a column on it, which passes over a cover sheet."""
    for sheet in sheets:
        grid = _grid(book.get_sheet_by_name(sheet))
        filled = grid.head(layout.SAMPLE_ROWS).ne("")
        if min(filled.any(axis=0).sum(), filled.any(axis=1).sum()) > 1:
            return sheet, grid
    raise InputError(
        f"There is no table on {listed(sheets)}: a table needs a header, rows and two columns. "
        "Set the sheet, or save the table again.",
        "sheet",
    )


def _grid(sheet: CalamineSheet) -> pd.DataFrame:
    last_row, last_column = sheet.end or (-1, -1)
    limits.check_shape(last_row + 1, last_column + 1, _STRAY)
    rows = sheet.to_python(skip_empty_area=False)
    return pd.DataFrame([[_as_text(cell) for cell in row] for row in rows], dtype=str)


def _as_text(cell: object) -> str:
    """A sheet stores 3 as 3.0, and a time of midnight as a bare date."""
    if isinstance(cell, float) and cell.is_integer():
        return str(int(cell))
    return f"{cell} 00:00:00" if type(cell) is date else str(cell)
