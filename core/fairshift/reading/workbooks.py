"""Read a table from an Excel or OpenDocument workbook.

`sheet_reader.py` gets the cells, in a child process. Merged cells and the header are resolved here.
"""

import io
import json
import marshal
import subprocess
import sys
import zipfile
from collections.abc import Sequence
from contextlib import suppress
from pathlib import PurePath
from typing import Any, TypeAlias

import pandas as pd

from fairshift import limits
from fairshift.notices import InputError, Notice, counted
from fairshift.options import ReadOptions
from fairshift.reading import sheet_reader
from fairshift.reading.layout import SAMPLE_ROWS, Cells, below_header, find_header
from fairshift.reading.spelling import UNREAD, find_name
from fairshift.text import Name, Text, listed

WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
_STRAY = "Delete any stray cell far from the table, or use a sample of its rows."
_BASE_MEMORY = 600 * limits.MEGABYTE  # the child process's cap, before the file's size is added
_MEMORY_PER_BYTE = 20  # of the unpacked file, which is several times what a real sheet needs
Range: TypeAlias = tuple[tuple[int, int], tuple[int, int]]  # its first and last row and column


def sheet_names(data: bytes, file_name: str) -> tuple[str, ...]:
    """Return the names of a workbook's sheets. A file that is no readable workbook has none."""
    if PurePath(file_name).suffix.lower() in WORKBOOK_SUFFIXES:
        with suppress(InputError):
            names, _ = _sheets_and_size(data)
            return names
    return ()


def read_workbook(data: bytes, options: ReadOptions) -> Cells:
    """Return the table on the sheet that the options name, or else on the likeliest sheet."""
    sheets, size = _sheets_and_size(data)
    wanted = find_name(options.sheet, sheets, "sheet", as_part=Name) if options.sheet else None
    contents = _read_in_child(data, wanted, size)
    sheet = contents["sheet"]
    if sheet is None:
        message = Text(
            "There is no table on {sheets}: a table needs a header, rows and two columns, on a "
            "sheet that is not hidden. Set the sheet, or save the table again.",
            sheets=listed(Name, [wanted] if wanted else sheets),
        )
        raise InputError(message, "sheet")
    height, width = contents["shape"]
    limits.check_shape(height, width, _STRAY)

    rows = contents["cells"]
    merged = [(first, last) for first, last in contents["merged"] if _is_within(rows, *first)]
    _fill_merged_down(rows, merged)
    sample = rows[: SAMPLE_ROWS + max(options.header_row or 0, 0)]
    header, notices = find_header(sample, options.header_row)
    header, on_joining = _join_header_rows(rows, merged, header)
    notices += on_joining
    if len(sheets) > 1 and not wanted:
        message = Text(
            "Read the sheet {sheet}. To read {others}, set the sheet.",
            sheet=Name(sheet),
            others=listed(Name, [name for name in sheets if name != sheet]),
        )
        notices.append(Notice("sheet_chosen", message, settings=("sheet",)))
    merged_down = sum(header < top < bottom for (top, _), (bottom, _) in merged)
    if merged_down:
        message = Text(
            "In {ranges}, each row got the value that they share.",
            ranges=counted(merged_down, "merged range"),
        )
        notices.append(Notice("merged_cells", message))
    notices += _mark_unread(rows, contents["unread"], header)

    grid = pd.DataFrame(rows, pd.RangeIndex(1, len(rows) + 1), dtype=str)
    frame, on_rows = below_header(grid.iloc[header:])
    headers = {sheet: list(frame)} if contents["others"] else {}
    for name, top_rows in contents["others"].items():
        with suppress(InputError):  # its first rows are empty
            position, _ = find_header(top_rows, options.header_row)
            headers[name] = top_rows[position]
    stored_numbers = frozenset(contents["numbers"])
    return Cells(frame, (*notices, *on_rows), stored_numbers=stored_numbers, sheets=headers)


def _sheets_and_size(data: bytes) -> tuple[tuple[str, ...], int]:
    """Return the sheets' names, and the file's unpacked size in bytes."""
    try:
        size = len(data)
        if zipfile.is_zipfile(io.BytesIO(data)):
            size = sum(member.file_size for member in zipfile.ZipFile(io.BytesIO(data)).infolist())
            limits.check_bytes(size, unpacked=True)
        return tuple(_read_in_child(data, sheet_reader.NAMES_ONLY, size)["names"]), size
    except zipfile.BadZipFile as error:
        raise _unreadable(str(error)) from None


def _read_in_child(data: bytes, sheet: str | None, size: int) -> dict[str, Any]:
    """Return `sheet_reader.read`'s answer, from a process whose memory cap suits this `size`."""
    memory_cap = _BASE_MEMORY + _MEMORY_PER_BYTE * size
    arguments = [memory_cap, sheet, limits.MAX_CELLS, limits.MAX_TEXT_BYTES]
    command = [sys.executable, "-P", sheet_reader.__file__, json.dumps(arguments)]
    child = subprocess.run(command, input=data, capture_output=True, check=False)
    if child.returncode:
        if b"emory" in child.stderr:  # Python's "MemoryError", or Rust's "memory allocation"
            raise limits.too_much_text()
        raise _unreadable("")
    answer = marshal.loads(child.stdout)
    if "fault" in answer:
        raise _unreadable(answer["fault"])
    return answer


def _unreadable(fault: str) -> InputError:
    """Return our error for a workbook that the library refused with the message `fault`."""
    if "Cell limit" in fault:
        template = "The sheet spans more than the limit of {limit} cells. {remedy}"
        return InputError(Text(template, limit=limits.MAX_CELLS, remedy=_STRAY))
    return InputError(
        "The file is not a workbook that can be read: it is damaged, has a password, or was "
        "renamed. Save it again as .xlsx, or as CSV with the ending .csv."
    )


def _is_within(rows: list[list[str]], row: int, column: int) -> bool:
    return row < len(rows) and column < len(rows[0])


def _fill_merged_down(rows: list[list[str]], merged: Sequence[Range]) -> None:
    """Copy, in place, the value of each range that is merged down a column into all of its rows."""
    for (top, left), (bottom, _) in merged:
        for row in rows[top + 1 : bottom + 1]:
            row[left] = rows[top][left]


def _mark_unread(
    rows: list[list[str]], unread: Sequence[tuple[int, int]], header: int
) -> list[Notice]:
    """Write `UNREAD`, in place, into the `unread` cells below the header. Return any warning."""
    cells = [(row, column) for row, column in unread if row > header]
    cells = [cell for cell in cells if _is_within(rows, *cell)]
    if not cells:
        return []
    for row, column in cells:
        rows[row][column] = UNREAD
    first_row, _ = cells[0]
    message = Text(
        "The sheet has an error, or a formula with no stored value, in {cells}, starting in row "
        "{row:d}. Correct the errors, or open the workbook in a spreadsheet and save it again.",
        cells=counted(len(cells), "cell"),
        row=first_row + 1,
    )
    return [Notice("unreadable_cells", message, warning=True)]


def _join_header_rows(
    rows: list[list[str]], merged: Sequence[Range], header: int
) -> tuple[int, list[Notice]]:
    """Reduce a header of several rows to one, in place, and return its position and any notice.

    The header has several rows if a range is merged down through the row `header`. Its last row
    then gets the names. A name is a column's lowest cell, led by those above it only if it would
    repeat, as in "First score" and "Second score".
    """
    spans = []
    for (top, _), (bottom, _) in merged:
        if top <= header <= bottom and top < bottom:
            spans.append((top, bottom))
    if not spans:
        return header, []
    first = min(top for top, _ in spans)
    last = min(max(bottom for _, bottom in spans), len(rows) - 1)

    for (top, left), (_, right) in merged:  # a heading merged across columns is each one's
        if first <= top <= last:
            width = len(rows[top][left : right + 1])
            rows[top][left : right + 1] = [rows[top][left]] * width

    headings_by_column = []
    for cells in zip(*rows[first : last + 1], strict=True):
        distinct = list(dict.fromkeys(cell for cell in cells if cell.strip()))
        headings_by_column.append(distinct or [""])
    lowest = [headings[-1] for headings in headings_by_column]
    names = []
    for headings in headings_by_column:
        would_repeat = lowest.count(headings[-1]) > 1
        names.append(" ".join(headings) if would_repeat else headings[-1])
    rows[last] = names

    message = Text("Rows {first:d} to {last:d} are the header.", first=first + 1, last=last + 1)
    return last, [Notice("header_found", message)]
