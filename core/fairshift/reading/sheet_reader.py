"""Reads one sheet of a workbook, as a process of its own with a cap on its memory.

The library writes out every cell before any can be measured, and a small file can repeat one long
text until memory runs out. Then only this process ends. It imports little, so that it starts fast.
"""

import io
import json
import marshal
import sys
import zipfile
from contextlib import suppress
from datetime import date
from xml.etree import ElementTree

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
    errors, formulas = _unread(data, found.name) if any("" in row for row in cells) else (0, [])
    about |= {"errors": errors, "formulas": formulas}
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


def _is_table(sheet: CalamineSheet) -> bool:
    return min(sheet.height, sheet.width) > 1


def _as_text(cell: object) -> str:
    """A sheet stores 3 as 3.0, and a time of midnight as a bare date."""
    if isinstance(cell, float) and cell.is_integer():
        return str(int(cell))
    return f"{cell} 00:00:00" if type(cell) is date else str(cell)


def _unread(data: bytes, sheet: str) -> tuple[int, list[str]]:
    """What the library gives as empty: how many errors, and where formulas have no stored value."""
    errors, formulas = 0, []
    # Only some formats are XML in a zip.
    with suppress(zipfile.BadZipFile, KeyError, ElementTree.ParseError):
        parts = zipfile.ZipFile(io.BytesIO(data))
        for _, element in ElementTree.iterparse(parts.open(_part_of(parts, sheet))):
            name = element.tag.rpartition("}")[2]
            if name == "c":
                errors += element.get("t") == "e"
                inner = {each.tag[-1]: each.text for each in element} if len(element) else {}
                if "f" in inner and not inner.get("v") and element.get("t") != "str":
                    formulas.append(element.get("r", ""))
            elif name == "table-cell":
                errors += "error" in element.attrib.values()
            elif name in ("row", "table-row"):
                element.clear()
    return errors, formulas


def _part_of(parts: zipfile.ZipFile, sheet: str) -> str:
    if "content.xml" in parts.namelist():  # an OpenDocument file has one for all sheets
        return "content.xml"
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
