"""Reading a sheet of a workbook."""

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
from fairshift.notices import InputError, Notice, counted, listed, quoted
from fairshift.options import ReadOptions
from fairshift.reading import sheet_reader
from fairshift.reading.layout import SAMPLE_ROWS, Cells, below_header, find_header
from fairshift.reading.spelling import UNREAD, find_name

WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
_STRAY = "Delete any stray cell far from the table, or use a sample of its rows."
_BASE_MEMORY = 600 * limits.MEGABYTE
_MEMORY_PER_BYTE = 20  # of the unpacked file, which is several times what a real sheet needs
Range: TypeAlias = tuple[tuple[int, int], tuple[int, int]]  # its first and last row and column


def sheet_names(data: bytes, file_name: str) -> tuple[str, ...]:
    """None for a file that is not a readable workbook."""
    if PurePath(file_name).suffix.lower() in WORKBOOK_SUFFIXES:
        with suppress(InputError):
            return _opened(data)[0]
    return ()


def read_workbook(data: bytes, options: ReadOptions) -> Cells:
    sheets, size = _opened(data)
    wanted = find_name(options.sheet, sheets, "sheet") if options.sheet else None
    found = _read_apart(data, wanted, size)
    if found["sheet"] is None:
        raise InputError(
            f"There is no table on {listed([wanted] if wanted else sheets)}: a table needs a "
            "header, rows and two columns, on a sheet that is not hidden. Set the sheet, or save "
            "the table again.",
            "sheet",
        )
    limits.check_shape(found["shape"][0], found["shape"][1], _STRAY)
    rows = found["cells"]
    merged = [
        each for each in found["merged"] if each[0][0] < len(rows) and each[0][1] < len(rows[0])
    ]
    for (top, left), (end, _) in merged:  # a value merged down a column is every one of those rows'
        for row in rows[top + 1 : end + 1]:
            row[left] = rows[top][left]
    sample = rows[: SAMPLE_ROWS + max(options.header_row or 0, 0)]
    position, notices = find_header(sample, options.header_row)
    position = _joined_header(rows, merged, position, notices)
    if len(sheets) > 1 and not wanted:
        others = listed(name for name in sheets if name != found["sheet"])
        message = f"Read the sheet {quoted(found['sheet'])}. To read {others}, set the sheet."
        notices.append(Notice("sheet_chosen", message, settings=("sheet",)))
    if spread := sum(position < top < end for (top, _), (end, _) in merged):
        message = f"In {counted(spread, 'merged range')}, each row got the value that they share."
        notices.append(Notice("merged_cells", message))
    unread = [(r, c) for r, c in found["unread"] if position < r < len(rows) and c < len(rows[0])]
    for row, column in unread:
        rows[row][column] = UNREAD
    if unread:
        message = (
            f"The sheet has an error, or a formula with no stored value, in "
            f"{counted(len(unread), 'cell')}, starting in row {unread[0][0] + 1}. Correct the "
            "errors, or open the workbook in a spreadsheet and save it again."
        )
        notices.append(Notice("unreadable_cells", message, warning=True))
    grid = pd.DataFrame(rows, pd.RangeIndex(1, len(rows) + 1), dtype=str)
    frame, more = below_header(grid.iloc[position:])
    headers = {found["sheet"]: list(frame)} if found["others"] else {}
    for name, top in found["others"].items():
        with suppress(InputError):  # its first rows are empty
            headers[name] = top[find_header(top, options.header_row)[0]]
    return Cells(frame, (*notices, *more), None, frozenset(found["numbers"]), headers)


def _opened(data: bytes) -> tuple[tuple[str, ...], int]:
    """The sheets' names, and the file's size unpacked."""
    try:
        size = len(data)
        if zipfile.is_zipfile(io.BytesIO(data)):
            size = sum(part.file_size for part in zipfile.ZipFile(io.BytesIO(data)).infolist())
            limits.check_bytes(size, unpacked=True)
        return tuple(_read_apart(data, sheet_reader.NAMES_ONLY, size)["names"]), size
    except zipfile.BadZipFile as error:
        raise _unreadable(str(error)) from None


def _read_apart(data: bytes, sheet: str | None, size: int) -> dict[str, Any]:
    given = [_BASE_MEMORY + _MEMORY_PER_BYTE * size, sheet, limits.MAX_CELLS, limits.MAX_TEXT_BYTES]
    command = [sys.executable, "-P", sheet_reader.__file__, json.dumps(given)]
    done = subprocess.run(command, input=data, capture_output=True, check=False)
    if done.returncode:
        raise limits.too_much_text() if b"emory" in done.stderr else _unreadable("")
    answer = marshal.loads(done.stdout)
    if "fault" in answer:
        raise _unreadable(answer["fault"])
    return answer


def _unreadable(fault: str) -> InputError:
    if "Cell limit" in fault:
        return InputError(
            f"The sheet spans more than the limit of {limits.MAX_CELLS:,} cells. {_STRAY}"
        )
    return InputError(
        "The file is not a workbook that can be read: it is damaged, has a password, or was "
        "renamed. Save it again as .xlsx, or as CSV with the ending .csv."
    )


def _joined_header(
    rows: list[list[str]], merged: Sequence[Range], position: int, notices: list[Notice]
) -> int:
    """Where the header's cells are merged down, its last row gets the names. Gives that row.

    A name is a column's lowest cell, led by those above it only if it would repeat.
    """
    spans = [(top, end) for (top, _), (end, _) in merged if top <= position <= end and top < end]
    if not spans:
        return position
    first, last = min(spans)[0], min(max(end for _, end in spans), len(rows) - 1)
    for (top, left), (_, right) in merged:
        if first <= top <= last:
            rows[top][left : right + 1] = [rows[top][left]] * len(rows[top][left : right + 1])
    stacks = [
        list(dict.fromkeys(filter(str.strip, cells))) or [""]
        for cells in zip(*rows[first : last + 1], strict=True)
    ]
    lowest = [stack[-1] for stack in stacks]
    rows[last] = [" ".join(s) if lowest.count(s[-1]) > 1 else s[-1] for s in stacks]
    notices.append(Notice("header_found", f"Rows {first + 1} to {last + 1} are the header."))
    return last
