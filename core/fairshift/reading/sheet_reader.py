"""Read one sheet of a workbook with calamine, in a child process with a cap on its memory.

The library expands every cell before any can be measured, and a small file can repeat one long text
until memory runs out. Then only this process ends. It imports little, so that it starts fast.
`workbooks.py` runs it as a script.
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
_FAR_LONGER = 5  # times as many rows
_TOP_ROWS = 20  # of another sheet, to find its header among


def read(data: bytes, sheet: str | None, most_cells: int, most_text: int) -> dict[str, object]:
    """Return the named `sheet` as plain data, or with None the sheet that is likeliest the table.

    For `NAMES_ONLY`, the one key is `names`. Otherwise the keys are these, and stop after `sheet`
    if there is no table, or after `shape` if it has over `most_cells`:

    - `sheet`: its name, or None
    - `shape`: its rows and columns
    - `others`: the top rows of each other visible table, if no sheet was named
    - `cells`: its rows, as text
    - `numbers`: the texts of the cells that held a fraction as a number
    - `merged`: the first and last (row, column) of each merged range
    - `unread`: the (row, column) of each error, and of each formula with no value

    Raises `MemoryError` if the sheet has over `most_text` characters.
    """
    with CalamineWorkbook.from_filelike(io.BytesIO(data)) as book:
        if sheet == NAMES_ONLY:  # some formats load every sheet even for this
            return {"names": book.sheet_names}
        visible = [s.name for s in book.sheets_metadata if s.visible == SheetVisibleEnum.Visible]
        chosen = book.get_sheet_by_name(sheet) if sheet else _likeliest(book, visible)
        if chosen is None or not _is_table(chosen):
            return {"sheet": None}
        last_row, last_column = chosen.end or (-1, -1)
        height, width = last_row + 1, last_column + 1
        answer: dict[str, object] = {"sheet": chosen.name, "shape": (height, width)}
        if height * width > most_cells:
            return answer
        rows = chosen.to_python(skip_empty_area=False)
        answer["merged"] = chosen.merged_cell_ranges or []
        other_names = [] if sheet else [name for name in visible if name != chosen.name]
        other_tables = filter(_is_table, map(book.get_sheet_by_name, other_names))
        answer["others"] = {other.name: _top_rows(other) for other in other_tables}

    if sum(len(cell) for row in rows for cell in row if isinstance(cell, str)) > most_text:
        raise MemoryError
    floats = (cell for row in rows for cell in row if isinstance(cell, float))
    answer["numbers"] = {str(number) for number in floats if not number.is_integer()}
    cells = [[_as_text(cell) for cell in row] for row in rows]
    answer["cells"] = cells
    has_empty_cells = any("" in row for row in cells)
    answer["unread"] = _unread(data, chosen.name) if has_empty_cells else []
    return answer


def _likeliest(book: CalamineWorkbook, names: list[str]) -> CalamineSheet | None:
    """Return the first of the sheets that holds a table, unless it is short and another far longer.

    That passes over a cover sheet or a sheet of notes.
    """
    best = None
    for sheet in filter(_is_table, map(book.get_sheet_by_name, names)):
        if best is None or sheet.height > _FAR_LONGER * best.height:
            best = sheet
        if best.height >= _SHORT:
            break
    return best


def _top_rows(sheet: CalamineSheet) -> list[list[str]]:
    return [[_as_text(cell) for cell in row] for row in sheet.to_python(nrows=_TOP_ROWS)]


def _is_table(sheet: CalamineSheet) -> bool:
    return min(sheet.height, sheet.width) > 1


def _as_text(cell: object) -> str:
    """Return the cell as text. A sheet stores 3 as 3.0, and a time of midnight as a bare date."""
    if isinstance(cell, float) and cell.is_integer():
        return str(int(cell))
    return f"{cell} 00:00:00" if type(cell) is date else str(cell)


def _unread(data: bytes, sheet: str) -> list[tuple[int, int]]:
    """Return the (row, column), from 0, of each error and each formula with no stored value.

    The library gives such cells as empty, so they are found in the file's own XML.
    """
    # Only some formats are XML in a zip.
    with suppress(zipfile.BadZipFile, KeyError, ValueError, ElementTree.ParseError):
        archive = zipfile.ZipFile(io.BytesIO(data))
        if "content.xml" in archive.namelist():
            return list(_unread_in_opendocument(archive.open("content.xml"), sheet))
        return list(_unread_in_excel(archive.open(_path_of_sheet(archive, sheet))))
    return []


def _unread_in_excel(xml: IO[bytes]) -> Iterator[tuple[int, int]]:
    """Yield the (row, column) of each error and valueless formula in an Excel sheet's XML.

    There `r` is an optional address, `t` a cell's type, `f` its formula and `v` its value.
    """
    row = -1
    for _, element in ElementTree.iterparse(xml):
        if not element.tag.endswith("}row"):
            continue
        row_number = element.get("r")
        row = row + 1 if row_number is None else int(row_number) - 1
        column = -1
        for cell in element:
            letters = cell.get("r", "").rstrip("0123456789")
            column = _column_index(letters) if letters else column + 1
            children = {child.tag[-1]: child.text for child in cell}
            # A formula whose result is text may rightly be empty.
            has_no_value = "f" in children and not children.get("v") and cell.get("t") != "str"
            is_error = cell.get("t") == "e"
            if has_no_value or is_error:
                yield row, column
        element.clear()


@cache
def _column_index(letters: str) -> int:
    """Return the position of a spreadsheet's column: A is 0, and AA is 26."""
    number = 0
    for letter in letters:
        number = 26 * number + ord(letter) - ord("A") + 1
    return number - 1


def _unread_in_opendocument(xml: IO[bytes], sheet: str) -> Iterator[tuple[int, int]]:
    """Yield the (row, column) of each error on one sheet of an OpenDocument file's XML.

    That XML holds every sheet, and writes a run of equal rows or cells once, with its length.
    """

    def attribute(element: ElementTree.Element, name: str, default: str = "1") -> str:
        return next((v for key, v in element.items() if key.endswith("}" + name)), default)

    is_wanted_sheet = False
    row = 0
    for event, element in ElementTree.iterparse(xml, ("start", "end")):
        if event == "start" and element.tag.endswith("}table"):
            is_wanted_sheet = attribute(element, "name") == sheet
            row = 0
        elif event == "end" and element.tag.endswith("}table-row"):
            rows = range(row, row + int(attribute(element, "number-rows-repeated")))
            if is_wanted_sheet:
                column = 0
                for cell in element:
                    repeats = int(attribute(cell, "number-columns-repeated"))
                    if "error" in cell.attrib.values():
                        yield from product(rows, range(column, column + repeats))
                    column += repeats
            row = rows.stop
            element.clear()


def _path_of_sheet(archive: zipfile.ZipFile, sheet: str) -> str:
    """Return the path of a sheet's XML inside an Excel file, by way of its relationship's id."""
    book = ElementTree.fromstring(archive.read("xl/workbook.xml"))
    links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    entry_by_name = {entry.get("name"): entry for entry in book.iterfind(".//{*}sheet")}
    # Each attribute's name follows its namespace, which is in braces.
    attributes = {name.rpartition("}")[2]: value for name, value in entry_by_name[sheet].items()}
    target_by_id = {link.get("Id"): link.attrib["Target"] for link in links}
    target = target_by_id[attributes["id"]]
    return target[1:] if target.startswith("/") else f"xl/{target}"


def main() -> None:
    """Read a workbook from standard input, and write the marshalled answer to standard output.

    The one argument is a JSON list: the memory cap in bytes, then the other arguments of `read`.
    """
    memory_cap, *arguments = json.loads(sys.argv[1])
    with suppress(ImportError, ValueError, OSError):  # not every system offers the cap
        import resource

        resource.setrlimit(resource.RLIMIT_AS, (memory_cap, memory_cap))
    try:
        answer = read(sys.stdin.buffer.read(), *arguments)
    except (CalamineError, zipfile.BadZipFile) as error:
        answer = {"fault": str(error)}
    sys.stdout.buffer.write(marshal.dumps(answer))


if __name__ == "__main__":
    main()
