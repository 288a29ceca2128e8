"""Read CSV and other delimited text, with Arrow's parser.

The separator is the candidate that cuts the most rows of a sample into one number of cells. Arrow
parses one width at a time, so rows of other widths are set aside and parsed by their own width.
The encoding is never guessed.
"""

import io
import re
from collections import Counter, defaultdict
from itertools import islice

import pandas as pd
import pyarrow
from pyarrow import csv

from fairshift import limits
from fairshift.notices import Ambiguous, InputError
from fairshift.options import ReadOptions
from fairshift.reading.layout import SAMPLE_ROWS, Cells, below_header, find_header
from fairshift.text import Cell, Name, Text

# The first bytes of a zip, old Excel, Parquet, PDF, PNG, JPEG or gzip file, or of JSON or markup.
_NOT_TEXT = re.compile(
    rb"PK\x03\x04|\xd0\xcf\x11\xe0|PAR1|%PDF|\x89PNG|\xff\xd8\xff|\x1f\x8b"
    rb'|\s*(\{\s*"|\[\s*[{\[]|<\?xml|<!doctype|<html)',
    re.IGNORECASE,
)
_LINE = re.compile(rb"[^\r\n]*(?:\r\n?|\n)")
_BLOCK = 32 * limits.MEGABYTE  # that Arrow parses at once, and so the longest line
_SEPARATORS = ("\t", ";", "|", ",")  # on a tie the comma loses, since it also stands in numbers
_SEPARATOR_NAMES = {"tab": "\t", "\\t": "\t", "comma": ",", "semicolon": ";", "space": " "}
_MOSTLY = 0.8  # of the lines inside quoted cells; if so many look like rows, they are rows
_ENCODINGS = {
    "Western European (Windows)": "windows-1252",
    "Central European (Windows)": "windows-1250",
    "Unicode text (UTF-16)": "utf-16",
    "UTF-8": "utf-8",
}
_QUOTE_REMEDY = "Delete the mark, or export the table again, as CSV or as a workbook."


def read_text(data: bytes, options: ReadOptions) -> Cells:
    """Return the table in a delimited text file, finding its separator and header if not given."""
    data = _as_utf8(data, options.encoding)
    sample_lines = islice(_LINE.finditer(data), SAMPLE_ROWS + max(options.header_row or 0, 0))
    sample = b"".join(line[0] for line in sample_lines)

    candidates = _chosen_separator(options) or _SEPARATORS
    shapes = {candidate: _commonest_shape(sample, candidate) for candidate in candidates}
    separator = max(shapes, key=shapes.__getitem__)
    _, usual_width = shapes[separator]

    sample_rows = _rows_in_order(_split(_unpadded(sample, separator), separator, usual_width))
    position, on_header = find_header(list(sample_rows.values()), options.header_row)
    header_number = position + 1
    header = sample_rows[header_number]

    line_count = _count_lines(data)
    rows_below_header = line_count - header_number - 1  # less the empty line that was added
    limits.check_shape(rows_below_header, max(len(header), usual_width))
    frames = _split(_unpadded(data, separator), separator, usual_width)
    if sum(map(len, frames)) < line_count:  # some quoted cell spans several lines
        _check_last_quote_closes(frames)
        _check_no_rows_swallowed(frames, separator, usual_width)
    if len(header) < 2:
        message = Text(
            "The file is not a table: its header, {header}, is a single column. If it should be "
            "several, set the separator.",
            header=Cell(header[0]),
        )
        raise InputError(message, "separator")

    grid = _one_grid([frame.loc[header_number:] for frame in frames], len(header))
    table, on_rows = below_header(grid.iloc[:-1])
    return Cells(table, (*on_header, *on_rows), separator=separator)


def _rows_in_order(frames: list[pd.DataFrame]) -> dict[int, list[str]]:
    """Return the cells of every row of the frames by its row number, in the file's order."""
    rows: dict[int, list[str]] = {}
    for frame in frames:
        rows.update(zip(frame.index, frame.to_numpy(object).tolist(), strict=True))
    return dict(sorted(rows.items()))


def _count_lines(data: bytes) -> int:
    """Return the number of line endings, whether they are LF, CR or CRLF."""
    count = data.count(b"\n")
    if b"\r" in data:
        count += data.count(b"\r") - data.count(b"\r\n")
    return count


def _as_utf8(data: bytes, encoding: str) -> bytes:
    """Return the text in UTF-8, ending with exactly one empty line.

    Only a quotation that is never closed can swallow that line, which is how one is detected.
    """
    if _NOT_TEXT.match(data):
        raise InputError(
            "The file is not a text table. If it is a workbook or a Parquet file, give it back "
            "its own ending, such as .xlsx. A saved study opens on the Review page. Otherwise "
            "export it as CSV."
        )
    try:
        data = data.decode(encoding).encode()
    except LookupError:
        message = Text(
            "There is no encoding {encoding}. Set the encoding to one such as utf-8, utf-16 or "
            "windows-1252.",
            encoding=Name(encoding),
        )
        raise InputError(message, "encoding") from None
    except UnicodeError:
        raise _wrong_encoding(encoding) from None
    if re.match(rb"[^\r\n]*\0", data):  # no column's name has a null byte
        raise _wrong_encoding(encoding)
    return data.rstrip(b"\r\n") + b"\n\n"


def _wrong_encoding(encoding: str) -> InputError:
    """Return the error for a file that is not in this encoding, which offers the usual others."""
    message = Text(
        "The file is not a text table in {encoding}. Set the encoding to the one it was saved in, "
        "such as windows-1252 or utf-16, or save it again as {excel_format}.",
        encoding=Name(encoding.upper()),
        excel_format=Name("CSV UTF-8"),
    )
    others = {title: codec for title, codec in _ENCODINGS.items() if codec != encoding}
    return Ambiguous(message, "encoding", others)


def _chosen_separator(options: ReadOptions) -> str | None:
    """Return the character that the user gave or named as the separator, if any."""
    if not options.separator:
        return None
    separator = _SEPARATOR_NAMES.get(options.separator.lower(), options.separator)
    if len(separator.encode()) != 1 or separator in '"\r\n\0':
        message = Text(
            "The separator cannot be {separator}. Give one character, such as , or ; or the word "
            "tab.",
            separator=Name(separator),
        )
        raise InputError(message, "separator")
    return separator


def _unpadded(data: bytes, separator: str) -> bytes:
    """Return the text without spaces that line columns up, or precede an opening quotation mark."""
    if separator == " ":
        return re.sub(rb"(?<![^ \r\n]) +", b"", data)
    if b'"' not in data or b' "' not in data:
        return data
    mark = re.escape(separator.encode())
    return re.sub(rb'(%b) +(?="[^"\r\n%b])' % (mark, mark), rb"\1", data)


def _commonest_shape(sample: bytes, separator: str) -> tuple[int, int]:
    """Return (rows, width) for the commonest width over 1 that this separator cuts rows into."""
    _, wider_rows = _parse(_unpadded(sample, separator), separator, 1)
    rows_by_width = Counter(row.actual_columns for row in wider_rows)
    return max(((rows, width) for width, rows in rows_by_width.items()), default=(0, 1))


def _parse(data: bytes, separator: str, width: int) -> tuple[pd.DataFrame, list[csv.InvalidRow]]:
    """Return a frame of the rows that have `width` cells or are empty, and the other rows unsplit.

    The frame is indexed by row number, from 1.
    """
    names = [str(position) for position in range(width)]
    other_rows = []
    # No row may be longer than a block, and a stray quotation mark can make one of the whole file.
    block_size = len(data) + 1 if b'"' in data else _BLOCK

    def set_aside(row: csv.InvalidRow) -> str:
        other_rows.append(row)
        return "skip"

    try:
        table = csv.read_csv(
            io.BytesIO(data),
            # With threads, rows have no numbers.
            csv.ReadOptions(column_names=names, block_size=block_size, use_threads=False),
            csv.ParseOptions(
                delimiter=separator,
                newlines_in_values=True,
                ignore_empty_lines=False,
                invalid_row_handler=set_aside,
            ),
            csv.ConvertOptions(column_types=dict.fromkeys(names, pyarrow.large_string())),
        )
    except pyarrow.ArrowInvalid:
        message = Text(
            "A line is longer than {limit} MB, so the file is not a text table. Export it again as "
            "CSV.",
            limit=_BLOCK // limits.MEGABYTE,
        )
        raise InputError(message) from None
    all_numbers = pd.RangeIndex(1, len(table) + len(other_rows) + 1)
    numbers = all_numbers.difference([row.number for row in other_rows])
    return table.to_pandas().set_axis(numbers), other_rows


def _split(data: bytes, separator: str, usual_width: int) -> list[pd.DataFrame]:
    """Return every row's cells, in one frame for each width, each indexed by row number."""
    limits.check_shape(0, usual_width)
    usual_rows, other_rows = _parse(data, separator, usual_width)
    lines_by_width: dict[int, dict[int, str]] = defaultdict(dict)
    for row in other_rows:
        lines_by_width[row.actual_columns][row.number] = f"{row.text}\n"
    limits.check_shape(0, max(lines_by_width, default=0))
    frames = [usual_rows]
    for width, line_by_number in lines_by_width.items():
        frame, _ = _parse("".join(line_by_number.values()).encode(), separator, width)
        frames.append(frame.set_axis(list(line_by_number)))
    return frames


def _check_last_quote_closes(frames: list[pd.DataFrame]) -> None:
    """Raise `InputError` if a quoted cell swallowed the empty line that ends the text."""
    last_frame = max((frame for frame in frames if len(frame)), key=lambda frame: frame.index[-1])
    last_row = last_frame.iloc[-1]
    if "".join(last_row):
        message = Text(
            'In row {row:d}, a quotation mark (") opens a cell and is never closed. {remedy}',
            row=last_row.name,
            remedy=_QUOTE_REMEDY,
        )
        raise InputError(message)


def _check_no_rows_swallowed(frames: list[pd.DataFrame], separator: str, usual_width: int) -> None:
    """Raise `InputError` if the lines inside multi-line cells mostly look like whole rows.

    A stray quotation mark makes one cell of all the rows down to the next such mark.
    """
    separators_in_a_row = usual_width - 1
    swallowed_by_row = Counter[int]()
    inner_line_count = 0
    for frame in frames:
        is_multiline = frame.apply(lambda cells: cells.str.contains("[\r\n]")).any(axis=1)
        for row, cells in frame[is_multiline].head(SAMPLE_ROWS).iterrows():
            first_line, *rest = re.split("[\r\n]", separator.join(cells))
            inner_lines = [line for line in rest if line]
            # After a line break in the first column, the rest of that one row looks whole.
            starts_as_row = 2 * first_line.count(separator) >= separators_in_a_row
            suspects = inner_lines if starts_as_row else inner_lines[:-1]
            swallowed = [line for line in suspects if line.count(separator) == separators_in_a_row]
            swallowed_by_row[row] = len(swallowed)
            inner_line_count += len(inner_lines)
    if swallowed_by_row.total() > _MOSTLY * inner_line_count:
        message = Text(
            'In row {row:d}, a quotation mark (") opens a cell that is closed only in a later row, '
            "so the rows between would be lost. {remedy}",
            row=min(row for row, count in swallowed_by_row.items() if count),
            remedy=_QUOTE_REMEDY,
        )
        raise InputError(message)


def _one_grid(frames: list[pd.DataFrame], width: int) -> pd.DataFrame:
    """Return the frames' rows in the file's order, each with `width` cells.

    A short row is padded with empty cells. A long one is an error, unless the excess is empty.
    """
    overlong_rows: list[int] = []
    for frame in frames:
        for _, extra_cells in frame.iloc[:, width:].items():
            is_filled = extra_cells.str.strip().ne("")
            overlong_rows.extend(extra_cells.index[is_filled][:1])
    if overlong_rows:
        message = Text(
            "Row {row:d} has more cells than the header has names. Put quotation marks around any "
            "value that holds the separator, or set the separator or the header row.",
            row=min(overlong_rows),
        )
        raise InputError(message, "separator", "header_row")
    trimmed = [frame.iloc[:, :width] for frame in frames if len(frame)]
    if len(trimmed) == 1:
        return trimmed[0]
    return pd.concat(trimmed).fillna("").sort_index()
