"""Reading CSV and its kin."""

import io
import re
from collections import Counter, defaultdict
from itertools import islice

import pandas as pd
import pyarrow
from pyarrow import csv

from fairshift import limits
from fairshift.notices import Ambiguous, InputError, quoted
from fairshift.options import ReadOptions
from fairshift.reading.layout import SAMPLE_ROWS, Cells, below_header, find_header

_NOT_TEXT = re.compile(
    rb"PK\x03\x04|\xd0\xcf\x11\xe0|PAR1|%PDF|\x89PNG|\xff\xd8\xff|\x1f\x8b"
    rb'|\s*(\{\s*"|\[\s*[{\[]|<\?xml|<!doctype|<html)',
    re.IGNORECASE,
)
_LINE = re.compile(rb"[^\r\n]*(?:\r\n?|\n)")
_BLOCK = 32 * limits.MEGABYTE
_SEPARATORS = ("\t", ";", "|", ",")  # on a tie the comma loses, since it also stands in numbers
_SEPARATOR_NAMES = {"tab": "\t", "\\t": "\t", "comma": ",", "semicolon": ";", "space": " "}
_MOSTLY = 0.8
_ENCODINGS = {
    "Western European (Windows)": "windows-1252",
    "Central European (Windows)": "windows-1250",
    "Unicode text (UTF-16)": "utf-16",
    "UTF-8": "utf-8",
}
_QUOTE_REMEDY = "Delete the mark, or export the table again, as CSV or as a workbook."


def read_text(data: bytes, options: ReadOptions) -> Cells:
    data = _as_utf8(data, options.encoding)
    lines = islice(_LINE.finditer(data), SAMPLE_ROWS + max(options.header_row or 0, 0))
    sample = b"".join(line[0] for line in lines)
    chosen = _chosen_separator(options)
    shapes = {each: _commonest_shape(sample, each) for each in chosen or _SEPARATORS}
    separator = max(shapes, key=shapes.__getitem__)
    usual = shapes[separator][1]
    rows = {
        row: cells
        for part in _split(_unpadded(sample, separator), separator, usual)
        for row, cells in zip(part.index, part.to_numpy(object).tolist(), strict=True)
    }
    position, notices = find_header([rows[row] for row in sorted(rows)], options.header_row)
    header = rows[position + 1]
    breaks = data.count(b"\n")
    if b"\r" in data:
        breaks += data.count(b"\r") - data.count(b"\r\n")
    limits.check_shape(breaks - position - 2, max(len(header), usual))
    parts = _split(_unpadded(data, separator), separator, usual)
    if sum(map(len, parts)) < breaks:
        _check_quotes(parts, separator, usual)
    if len(header) < 2:
        raise InputError(
            f"The file is not a table: its header, {quoted(header[0])}, is a single "
            "column. If it should be several, set the separator.",
            "separator",
        )
    grid = _one_grid([part.loc[position + 1 :] for part in parts], len(header))
    frame, more = below_header(grid.iloc[:-1])
    return Cells(frame, (*notices, *more), separator=separator)


def _as_utf8(data: bytes, encoding: str) -> bytes:
    """It ends with one empty line, which only a quotation that is never closed can swallow."""
    if _NOT_TEXT.match(data):
        raise InputError(
            "The file is not a text table. If it is a workbook or a Parquet file, give it back "
            "its own ending, such as .xlsx. Otherwise export it as CSV."
        )
    try:
        data = data.decode(encoding).encode()
    except LookupError:
        raise InputError(
            f"There is no encoding {quoted(encoding)}. Set the encoding to one such as "
            "utf-8, utf-16 or windows-1252.",
            "encoding",
        ) from None
    except UnicodeError:
        raise _not_in(encoding) from None
    if re.match(rb"[^\r\n]*\0", data):  # no column's name has one
        raise _not_in(encoding)
    return data.rstrip(b"\r\n") + b"\n\n"


def _not_in(encoding: str) -> InputError:
    return Ambiguous(
        f"The file is not a text table in {encoding.upper()}. Set the encoding to the one it was "
        "saved in, such as windows-1252 or utf-16, or save it again as “CSV UTF-8”.",
        "encoding",
        {said: name for said, name in _ENCODINGS.items() if name != encoding},
    )


def _chosen_separator(options: ReadOptions) -> str | None:
    if not options.separator:
        return None
    separator = _SEPARATOR_NAMES.get(options.separator.lower(), options.separator)
    if len(separator.encode()) != 1 or separator in '"\r\n\0':
        raise InputError(
            f"{quoted(separator)} cannot be the separator. Give one character, "
            "such as , or ; or the word tab.",
            "separator",
        )
    return separator


def _unpadded(data: bytes, separator: str) -> bytes:
    """Without the spaces that line columns up, or that stand before an opening quotation mark."""
    if separator == " ":
        return re.sub(rb"(?<![^ \r\n]) +", b"", data)
    if b'"' not in data or b' "' not in data:
        return data
    mark = re.escape(separator.encode())
    return re.sub(rb'(%b) +(?="[^"\r\n%b])' % (mark, mark), rb"\1", data)


def _commonest_shape(sample: bytes, separator: str) -> tuple[int, int]:
    """The most rows that this separator cuts into one number of cells, and that number."""
    others = _parse(_unpadded(sample, separator), separator, 1)[1]
    widths = Counter(row.actual_columns for row in others)
    return max(((count, width) for width, count in widths.items()), default=(0, 1))


def _parse(data: bytes, separator: str, width: int) -> tuple[pd.DataFrame, list[csv.InvalidRow]]:
    """The rows of this many cells, with the empty ones; and the others, unsplit."""
    names, others = [str(at) for at in range(width)], []
    # No row may be longer than a block, and a stray quotation mark can make one of the whole file.
    block = len(data) + 1 if b'"' in data else _BLOCK

    def set_aside(row: csv.InvalidRow) -> str:
        others.append(row)
        return "skip"

    try:
        table = csv.read_csv(
            io.BytesIO(data),
            # With threads, rows have no numbers.
            csv.ReadOptions(column_names=names, block_size=block, use_threads=False),
            csv.ParseOptions(
                delimiter=separator,
                newlines_in_values=True,
                ignore_empty_lines=False,
                invalid_row_handler=set_aside,
            ),
            csv.ConvertOptions(column_types=dict.fromkeys(names, pyarrow.large_string())),
        )
    except pyarrow.ArrowInvalid:
        raise InputError(
            f"A line is longer than {_BLOCK // limits.MEGABYTE} MB, so the file is no text table. "
            "Export it again as CSV."
        ) from None
    numbers = pd.RangeIndex(1, len(table) + len(others) + 1)
    return table.to_pandas().set_axis(numbers.difference([row.number for row in others])), others


def _split(data: bytes, separator: str, usual: int) -> list[pd.DataFrame]:
    """Every row under its number, in one frame for each number of cells."""
    limits.check_shape(0, usual)
    regular, others = _parse(data, separator, usual)
    by_width: dict[int, dict[int, str]] = defaultdict(dict)
    for row in others:
        by_width[row.actual_columns][row.number] = f"{row.text}\n"
    limits.check_shape(0, max(by_width, default=0))
    return [regular] + [
        _parse("".join(rows.values()).encode(), separator, width)[0].set_axis(list(rows))
        for width, rows in by_width.items()
    ]


def _check_quotes(parts: list[pd.DataFrame], separator: str, usual: int) -> None:
    """A stray quotation mark makes one cell of all the rows down to the next such mark."""
    last = max((part for part in parts if len(part)), key=lambda part: part.index[-1]).iloc[-1]
    if "".join(last):
        raise InputError(
            f'In row {last.name}, a quotation mark (") opens a cell and is never closed. '
            f"{_QUOTE_REMEDY}"
        )
    whole, lines = Counter[int](), 0
    for part in parts:
        broken = part.apply(lambda cells: cells.str.contains("[\r\n]")).any(axis=1)
        for row, cells in part[broken].head(SAMPLE_ROWS).iterrows():
            first, *rest = re.split("[\r\n]", separator.join(cells))
            later = [line for line in rest if line]
            # After a line break in the first column, the rest of that one row looks whole.
            starts_as_row = 2 * first.count(separator) >= usual - 1
            rows = later if starts_as_row else later[:-1]
            whole[row] = sum(line.count(separator) == usual - 1 for line in rows)
            lines += len(later)
    if whole.total() > _MOSTLY * lines:
        raise InputError(
            f'In row {min(+whole)}, a quotation mark (") opens a cell that is closed only in a '
            f"later row, so the rows between would be lost. {_QUOTE_REMEDY}"
        )


def _one_grid(parts: list[pd.DataFrame], width: int) -> pd.DataFrame:
    """A short row has gaps, and a long one may have only empty cells to spare."""
    spare = (cells for part in parts for _, cells in part.iloc[:, width:].items())
    if overlong := [row for cells in spare for row in cells.index[cells.str.strip().ne("")][:1]]:
        raise InputError(
            f"Row {min(overlong)} has more cells than the header has names. Put quotation marks "
            "around any value that holds the separator, or set the separator or the header row.",
            "separator",
            "header_row",
        )
    filled = [part.iloc[:, :width] for part in parts if len(part)]
    return filled[0] if len(filled) == 1 else pd.concat(filled).fillna("").sort_index()
