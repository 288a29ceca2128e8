"""A file's bytes become a frame of cells, indexed by the row numbers a spreadsheet would show."""

import csv
import io
import re
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import date
from itertools import islice
from pathlib import PurePath

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook

from fairshift import limits
from fairshift.notices import InputError, Notice, listed, quoted
from fairshift.tables import layout
from fairshift.tables.options import ReadOptions
from fairshift.tables.spelling import find_name

WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
PARQUET_SUFFIXES = (".parquet", ".pq")
_NOT_TEXT = re.compile(
    rb"PK\x03\x04|\xd0\xcf\x11\xe0|PAR1|%PDF|\x89PNG|\xff\xd8\xff|\x1f\x8b"
    rb'|\s*(\{\s*"|\[\s*[{\[]|<\?xml|<!doctype|<html)',
    re.IGNORECASE,
)
_STRAY = "Delete any stray cell far from the table, or use a sample of its rows."
_SEPARATOR_NAMES = {"tab": "\t", "\\t": "\t", "comma": ",", "semicolon": ";", "space": " "}


@dataclass(frozen=True, eq=False)
class Cells:
    """Text, but for the columns of a Parquet file, which bring their own types."""

    frame: pd.DataFrame
    notices: tuple[Notice, ...] = ()
    separator: str | None = None


def read_cells(data: bytes, file_name: str, options: ReadOptions) -> Cells:
    limits.check_bytes(len(data))
    if not data:
        raise InputError("The file is empty. Save the table again, with a header and its rows.")
    suffix = PurePath(file_name).suffix.lower()
    if suffix in PARQUET_SUFFIXES:
        cells = _read_parquet(data)
    elif suffix in WORKBOOK_SUFFIXES:
        cells = _read_workbook(data, options)
    else:
        cells = _read_text(data, options)
    if cells.frame.empty:
        raise InputError(
            "The file has a header but no rows. Save it again with its rows, or check the "
            "header row (--header-row)."
        )
    return cells


def sheet_names(data: bytes, file_name: str) -> tuple[str, ...]:
    """None for a file that is not a readable workbook."""
    if PurePath(file_name).suffix.lower() in WORKBOOK_SUFFIXES:
        with suppress(InputError), _workbook(data) as book:
            return tuple(book.sheet_names)
    return ()


def _read_text(data: bytes, options: ReadOptions) -> Cells:
    if _NOT_TEXT.match(data):
        raise InputError(
            "The file is not a text table. If it is a workbook or a Parquet file, give it back "
            "its own ending, such as .xlsx. Otherwise export it as CSV."
        )
    try:
        return _split_text(data, options)
    except LookupError:
        raise InputError(
            f"There is no encoding {quoted(options.encoding)}. Set the encoding (--encoding) to "
            "one such as utf-8, utf-16 or windows-1252."
        ) from None
    except UnicodeError:
        raise InputError(
            f"The file is not a text table in {options.encoding.upper()}. Set the encoding "
            "(--encoding) to the one it was saved in, such as windows-1252 or utf-16, or save "
            "it again as “CSV UTF-8”."
        ) from None
    except (pd.errors.ParserError, csv.Error) as error:
        if line := re.search(r"fields in line (\d+)", str(error)):
            raise _overlong_row(int(line[1])) from None
        raise InputError(
            'A quotation mark (") opens a cell and is never closed, or the file is not a text '
            "table. Close the quotation, or export the table again."
        ) from None


def _split_text(data: bytes, options: ReadOptions) -> Cells:
    text = io.TextIOWrapper(io.BytesIO(data), options.encoding, newline="")
    lines = list(islice(text, layout.SAMPLE_ROWS + max(options.header_row or 0, 0)))
    lines[:1] = [line.removeprefix("\ufeff") for line in lines[:1]]
    if lines and "\0" in lines[0]:
        raise UnicodeError
    separator = _chosen_separator(options) or layout.find_separator(lines)
    rows = layout.split_lines(lines, separator)
    position, notices = layout.find_header(rows, options.header_row)
    width = len(rows[position])
    if width < 2:
        raise InputError(
            f"The file is not a table: its header, {quoted(rows[position][0])}, is a single "
            "column. If it should be several, set the separator (--separator)."
        )
    limits.check_shape(max(data.count(b"\n"), data.count(b"\r")) - position - 1, width)
    grid = pd.read_csv(
        io.BytesIO(data),
        sep=separator,
        encoding=options.encoding,
        header=None,
        names=range(width + 1),  # the spare column takes a separator at the end of a row
        skiprows=position,
        dtype=str,
        na_filter=False,
        skip_blank_lines=False,
        skipinitialspace=True,
    )
    grid.index += position + 1
    overlong = grid.index[grid.pop(width).str.strip().ne("")]
    if len(overlong):
        raise _overlong_row(overlong[0])
    frame, more = _below_header(grid)
    return Cells(frame, (*notices, *more), separator=separator)


def _chosen_separator(options: ReadOptions) -> str | None:
    if not options.separator:
        return None
    separator = _SEPARATOR_NAMES.get(options.separator.lower(), options.separator)
    if len(separator.encode()) != 1 or separator in '"\r\n':
        raise InputError(
            f"{quoted(separator)} cannot be the separator (--separator). Give one character, "
            "such as , or ; or the word tab."
        )
    return separator


def _overlong_row(row: int) -> InputError:
    return InputError(
        f"Row {row} has more cells than the header has names. Put quotation marks around any "
        "value that holds the separator, or set the separator (--separator) or the header row "
        "(--header-row)."
    )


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


def _read_workbook(data: bytes, options: ReadOptions) -> Cells:
    with _workbook(data) as book:
        sheets = list(book.sheet_names)
        wanted = [find_name(options.sheet, sheets, "sheet")] if options.sheet else sheets
        sheet, grid = _first_table(book, wanted)
    grid.index += 1
    sample = grid.head(layout.SAMPLE_ROWS + max(options.header_row or 0, 0))
    position, notices = layout.find_header(sample.to_numpy().tolist(), options.header_row)
    if len(sheets) > 1 and not options.sheet:
        others = listed(name for name in sheets if name != sheet)
        message = f"Read the sheet {quoted(sheet)}. To read {others}, set the sheet (--sheet)."
        notices.append(Notice("sheet_chosen", message))
    frame, more = _below_header(grid.iloc[position:])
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
        "Set the sheet (--sheet), or save the table again."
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


def _below_header(grid: pd.DataFrame) -> tuple[pd.DataFrame, list[Notice]]:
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


def _read_parquet(data: bytes) -> Cells:
    try:
        file = pq.ParquetFile(io.BytesIO(data))
        about = file.metadata
        limits.check_shape(about.num_rows, about.num_columns)
        sizes = (about.row_group(at).total_byte_size for at in range(about.num_row_groups))
        limits.check_bytes(sum(sizes), unpacked=True)
        stored = file.read()
    except (pa.ArrowException, OSError):
        raise InputError(
            "The file is not a Parquet table: it is damaged, or was renamed. Export it again, or "
            "give it back its own ending."
        ) from None
    names, notices = layout.name_columns(stored.column_names)
    if unreadable := [
        n for n, c in zip(names, stored.columns, strict=True) if "binary" in str(c.type)
    ]:
        raise InputError(
            f"{listed(unreadable)} holds raw bytes, not text or numbers. Export the table without "
            "such columns."
        )
    frame = stored.rename_columns(names).to_pandas(ignore_metadata=True)
    frame.index += 1
    # pandas stores an unnamed index under such a name; it was never a column of the user's.
    own = [name for name in names if not name.startswith("__index_level_")]
    return Cells(frame[own], tuple(notices))
