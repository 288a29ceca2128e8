"""Reading CSV and its kin."""

import csv
import io
import re
from itertools import islice

import pandas as pd
import pyarrow
import pyarrow.csv

from fairshift import limits
from fairshift.notices import InputError, quoted
from fairshift.options import ReadOptions
from fairshift.tables import layout
from fairshift.tables.grid import Cells, below_header

_NOT_TEXT = re.compile(
    rb"PK\x03\x04|\xd0\xcf\x11\xe0|PAR1|%PDF|\x89PNG|\xff\xd8\xff|\x1f\x8b"
    rb'|\s*(\{\s*"|\[\s*[{\[]|<\?xml|<!doctype|<html)',
    re.IGNORECASE,
)
_BLOCK = 32 * limits.MEGABYTE
_SEPARATOR_NAMES = {"tab": "\t", "\\t": "\t", "comma": ",", "semicolon": ";", "space": " "}


def read_text(data: bytes, options: ReadOptions) -> Cells:
    if _NOT_TEXT.match(data):
        raise InputError(
            "The file is not a text table. If it is a workbook or a Parquet file, give it back "
            "its own ending, such as .xlsx. Otherwise export it as CSV."
        )
    try:
        return _split_text(data, options)
    except LookupError:
        raise InputError(
            f"There is no encoding {quoted(options.encoding)}. Set the encoding to one such as "
            "utf-8, utf-16 or windows-1252.",
            "encoding",
        ) from None
    except UnicodeError:
        raise InputError(
            f"The file is not a text table in {options.encoding.upper()}. Set the encoding "
            "to the one it was saved in, such as windows-1252 or utf-16, or save "
            "it again as “CSV UTF-8”.",
            "encoding",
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
            "column. If it should be several, set the separator.",
            "separator",
        )
    limits.check_shape(max(data.count(b"\n"), data.count(b"\r")) - position - 1, width)
    grid = _regular_grid(data, separator, options, position, width)
    if grid is None:
        grid = _any_grid(data, separator, options, position, width)
    frame, more = below_header(grid)
    return Cells(frame, (*notices, *more), separator=separator)


def _regular_grid(
    data: bytes, separator: str, options: ReadOptions, position: int, width: int
) -> pd.DataFrame | None:
    """Arrow is several times quicker than pandas, but takes only rows of one length.

    It also differs from pandas on stray quotation marks and on runs of spaces.
    """
    if b'"' in data or separator == " " or options.encoding.lower() != "utf-8":
        return None
    names = [str(at) for at in range(width)]
    try:
        grid = pyarrow.csv.read_csv(
            io.BytesIO(data),
            pyarrow.csv.ReadOptions(column_names=names, skip_rows=position, block_size=_BLOCK),
            pyarrow.csv.ParseOptions(delimiter=separator, ignore_empty_lines=False),
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pyarrow.large_string())),
        ).to_pandas()
    except pyarrow.ArrowInvalid:
        return None
    grid.index += position + 1
    return grid


def _any_grid(
    data: bytes, separator: str, options: ReadOptions, position: int, width: int
) -> pd.DataFrame:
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
    return grid


def _chosen_separator(options: ReadOptions) -> str | None:
    if not options.separator:
        return None
    separator = _SEPARATOR_NAMES.get(options.separator.lower(), options.separator)
    if len(separator.encode()) != 1 or separator in '"\r\n':
        raise InputError(
            f"{quoted(separator)} cannot be the separator. Give one character, "
            "such as , or ; or the word tab.",
            "separator",
        )
    return separator


def _overlong_row(row: int) -> InputError:
    return InputError(
        f"Row {row} has more cells than the header has names. Put quotation marks around any "
        "value that holds the separator, or set the separator or the header row.",
        "separator",
        "header_row",
    )
