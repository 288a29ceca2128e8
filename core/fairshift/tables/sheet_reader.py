"""Reads one sheet of a workbook, as a process of its own with a cap on its memory.

The library writes out every cell before any can be measured, and a small file can repeat one long
text until memory runs out. Then only this process ends. It imports little, so that it starts fast.
"""

import io
import json
import marshal
import re
import sys
import zipfile
from contextlib import suppress
from datetime import date

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetVisibleEnum

NAMES_ONLY = ""  # no sheet has this name
_SHORT = 200  # rows; a shorter sheet may be notes, if another is far longer
_FAR_LONGER = 5


def read(data: bytes, sheet: str | None, most_cells: int, most_text: int) -> dict[str, object]:
    with CalamineWorkbook.from_filelike(io.BytesIO(data)) as book:
        if sheet == NAMES_ONLY:  # some formats load every sheet even for this
            return {"names": book.sheet_names}
        shown = (s.name for s in book.sheets_metadata if s.visible == SheetVisibleEnum.Visible)
        found = book.get_sheet_by_name(sheet) if sheet else _likeliest(book, list(shown))
        if found is None or not _is_table(found):
            return {"sheet": None}
        height, width = (last + 1 for last in found.end or (-1, -1))
        about: dict[str, object] = {"sheet": found.name, "shape": (height, width)}
        if height * width > most_cells:
            return about
        rows, merged = found.to_python(skip_empty_area=False), found.merged_cell_ranges or []
    if sum(len(cell) for row in rows for cell in row if isinstance(cell, str)) > most_text:
        raise MemoryError
    numbers = {str(c) for row in rows for c in row if isinstance(c, float) and not c.is_integer()}
    cells = [[_as_text(cell) for cell in row] for row in rows]
    return about | {"cells": cells, "numbers": numbers, "merged": merged, "errors": _errors(data)}


def _likeliest(book: CalamineWorkbook, names: list[str]) -> CalamineSheet | None:
    """The first table, which passes over a cover sheet or a sheet of notes."""
    best = None
    for sheet in filter(_is_table, map(book.get_sheet_by_name, names)):
        if best is None or sheet.height > _FAR_LONGER * best.height:
            best = sheet
        if best.height >= _SHORT:
            break
    return best


def _is_table(sheet: CalamineSheet) -> bool:
    return min(sheet.height, sheet.width) > 1


def _as_text(cell: object) -> str:
    """A sheet stores 3 as 3.0, and a time of midnight as a bare date."""
    if isinstance(cell, float) and cell.is_integer():
        return str(int(cell))
    return f"{cell} 00:00:00" if type(cell) is date else str(cell)


def _errors(data: bytes) -> int:
    """The library gives a cell such as #DIV/0! as empty, so they are counted in the file itself."""
    if not zipfile.is_zipfile(io.BytesIO(data)):
        return 0
    with zipfile.ZipFile(io.BytesIO(data)) as parts:
        sheets = (name for name in parts.namelist() if re.search(r"sheets/.*xml|content.xml", name))
        return sum(len(re.findall(rb' t="e"|value-type="error"', parts.read(n))) for n in sheets)


def main() -> None:
    memory, *given = json.loads(sys.argv[1])
    with suppress(ImportError, ValueError, OSError):  # not every system offers the cap
        import resource

        resource.setrlimit(resource.RLIMIT_AS, (memory, memory))
    try:
        answer = read(sys.stdin.buffer.read(), *given)
    except (CalamineError, zipfile.BadZipFile) as error:
        answer = {"fault": str(error)}
    sys.stdout.buffer.write(marshal.dumps(answer))


if __name__ == "__main__":
    main()
