"""Reads one sheet of a workbook, as a process of its own with a cap on its memory.

The library writes out every cell before any can be measured, and a small file can repeat one long
text until memory runs out. Then only this process ends. It imports little, so that it starts fast.
"""

import io
import json
import marshal
import sys
import zipfile
from collections.abc import Iterator
from contextlib import suppress
from datetime import date
from functools import cache
from itertools import product
from typing import IO
from xml.etree import ElementTree

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetVisibleEnum

NAMES_ONLY = ""  # no sheet has this name
_SHORT = 200  # rows; a shorter sheet may be notes, if another is far longer
_FAR_LONGER = 5
_TOP_ROWS = 20  # of another sheet, to find its header among


def read(data: bytes, sheet: str | None, most_cells: int, most_text: int) -> dict[str, object]:
    with CalamineWorkbook.from_filelike(io.BytesIO(data)) as book:
        if sheet == NAMES_ONLY:  # some formats load every sheet even for this
            return {"names": book.sheet_names}
        shown = [s.name for s in book.sheets_metadata if s.visible == SheetVisibleEnum.Visible]
        found = book.get_sheet_by_name(sheet) if sheet else _likeliest(book, shown)
        if found is None or not _is_table(found):
            return {"sheet": None}
        height, width = (last + 1 for last in found.end or (-1, -1))
        about: dict[str, object] = {"sheet": found.name, "shape": (height, width)}
        if height * width > most_cells:
            return about
        rows, merged = found.to_python(skip_empty_area=False), found.merged_cell_ranges or []
        others = (book.get_sheet_by_name(n) for n in shown if not sheet and n != found.name)
        about["others"] = {each.name: _top(each) for each in others if _is_table(each)}
    if sum(len(cell) for row in rows for cell in row if isinstance(cell, str)) > most_text:
        raise MemoryError
    numbers = {str(c) for row in rows for c in row if isinstance(c, float) and not c.is_integer()}
    cells = [[_as_text(cell) for cell in row] for row in rows]
    about["unread"] = _unread(data, found.name) if any("" in row for row in cells) else []
    return about | {"cells": cells, "numbers": numbers, "merged": merged}


def _likeliest(book: CalamineWorkbook, names: list[str]) -> CalamineSheet | None:
    """The first table, which passes over a cover sheet or a sheet of notes."""
    best = None
    for sheet in filter(_is_table, map(book.get_sheet_by_name, names)):
        if best is None or sheet.height > _FAR_LONGER * best.height:
            best = sheet
        if best.height >= _SHORT:
            break
    return best


def _top(sheet: CalamineSheet) -> list[list[str]]:
    return [[_as_text(cell) for cell in row] for row in sheet.to_python(nrows=_TOP_ROWS)]


def _is_table(sheet: CalamineSheet) -> bool:
    return min(sheet.height, sheet.width) > 1


def _as_text(cell: object) -> str:
    """A sheet stores 3 as 3.0, and a time of midnight as a bare date."""
    if isinstance(cell, float) and cell.is_integer():
        return str(int(cell))
    return f"{cell} 00:00:00" if type(cell) is date else str(cell)


def _unread(data: bytes, sheet: str) -> list[tuple[int, int]]:
    """By row and column, the errors and valueless formulas, which the library gives as empty."""
    # Only some formats are XML in a zip.
    with suppress(zipfile.BadZipFile, KeyError, ValueError, ElementTree.ParseError):
        parts = zipfile.ZipFile(io.BytesIO(data))
        if "content.xml" in parts.namelist():
            return list(_unread_in_opendocument(parts.open("content.xml"), sheet))
        return list(_unread_in_excel(parts.open(_part_of(parts, sheet))))
    return []


def _unread_in_excel(xml: IO[bytes]) -> Iterator[tuple[int, int]]:
    row = -1
    for _, element in ElementTree.iterparse(xml):
        if not element.tag.endswith("}row"):
            continue
        row, column = int(element.get("r", row + 2)) - 1, -1
        for cell in element:
            letters = cell.get("r", "").rstrip("0123456789")
            column = _column_at(letters) if letters else column + 1
            inner = {each.tag[-1]: each.text for each in cell}
            has_no_value = "f" in inner and not inner.get("v") and cell.get("t") != "str"
            if has_no_value or cell.get("t") == "e":
                yield row, column
        element.clear()


@cache
def _column_at(letters: str) -> int:
    """A is 0, and AA is 26."""
    return sum(26**at * (ord(each) - 64) for at, each in enumerate(reversed(letters))) - 1


def _unread_in_opendocument(xml: IO[bytes], sheet: str) -> Iterator[tuple[int, int]]:
    """One part holds every sheet, and a run of like rows or cells is written once."""

    def attribute(element: ElementTree.Element, name: str, default: str = "1") -> str:
        return next((v for key, v in element.items() if key.endswith("}" + name)), default)

    is_own, row = False, 0
    for event, element in ElementTree.iterparse(xml, ("start", "end")):
        if event == "start" and element.tag.endswith("}table"):
            is_own, row = attribute(element, "name") == sheet, 0
        elif event == "end" and element.tag.endswith("}table-row"):
            rows, column = range(row, row + int(attribute(element, "number-rows-repeated"))), 0
            for cell in element if is_own else ():
                columns = range(column, column + int(attribute(cell, "number-columns-repeated")))
                if "error" in cell.attrib.values():
                    yield from product(rows, columns)
                column = columns.stop
            row = rows.stop
            element.clear()


def _part_of(parts: zipfile.ZipFile, sheet: str) -> str:
    book, links = (
        ElementTree.fromstring(parts.read(name))
        for name in ("xl/workbook.xml", "xl/_rels/workbook.xml.rels")
    )
    own = {each.get("name"): each for each in book.iterfind(".//{*}sheet")}[sheet]
    link = {name.rpartition("}")[2]: value for name, value in own.items()}["id"]
    target = {each.get("Id"): each.attrib["Target"] for each in links}[link]
    return target[1:] if target.startswith("/") else f"xl/{target}"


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
