"""Read Parquet and Stata files, whose columns bring their own types.

A small file can unpack to a huge table, so sizes are checked before the text is expanded.
"""

import io
import struct
import warnings

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from fairshift import limits
from fairshift.notices import InputError
from fairshift.reading.layout import Cells, name_columns
from fairshift.text import Column, Text, listed

_STATA_ROWS = 20_000  # read at once, so that the limits are checked before memory runs out


def read_parquet(data: bytes) -> Cells:
    """Return the table in a Parquet file, with its rows numbered from 1."""
    try:
        metadata = pq.read_metadata(io.BytesIO(data))
        limits.check_shape(metadata.num_rows, metadata.num_columns)
        row_groups = [metadata.row_group(index) for index in range(metadata.num_row_groups)]
        limits.check_bytes(sum(group.total_byte_size for group in row_groups), unpacked=True)
        schema = metadata.schema.to_arrow_schema()
        names, notices = name_columns(schema.names)
        _check_no_bytes(names, schema.types)
        # Text stays dictionary-encoded until its expanded size is known.
        encoded = _dictionary_columns(row_groups)
        stored = pq.ParquetFile(io.BytesIO(data), read_dictionary=encoded).read()
    except (pa.ArrowException, OSError):
        raise InputError(
            "The file is not a Parquet table: it is damaged, or was renamed. Export it again, or "
            "give it back its own ending."
        ) from None
    chunks = (chunk for column in stored.columns for chunk in column.chunks)
    limits.check_text(sum(map(_text_size, chunks)))
    named = stored.rename_columns(names)
    frame = named.to_pandas(ignore_metadata=True, types_mapper=_nullable_integer)
    frame.index += 1
    # pandas stores an unnamed index under such a name; it was never a column of the user's.
    columns = [name for name in names if not name.startswith("__index_level_")]
    return Cells(frame[columns], tuple(notices))


def read_stata(data: bytes) -> Cells:
    """Return the table in a Stata file, with its value labels, and its rows numbered from 1."""
    chunks = []
    text_size = 0
    try:
        with (
            warnings.catch_warnings(action="ignore"),
            pd.read_stata(io.BytesIO(data), chunksize=_STATA_ROWS) as reader,
        ):
            for chunk in reader:
                chunks.append(chunk)
                limits.check_shape(sum(map(len, chunks)), chunk.shape[1])
                for _, texts in chunk.select_dtypes("str").items():
                    text_size += texts.str.len().sum()
                limits.check_text(text_size)
    except InputError:
        raise
    except (ValueError, KeyError, IndexError, OSError, struct.error):
        raise InputError(
            "The file is not a Stata table that can be read: it is damaged, was renamed, or gives "
            "two values one label. Save it again, or export it as CSV."
        ) from None
    frame = pd.concat(chunks, ignore_index=True) if chunks else pd.DataFrame()
    frame.index += 1
    return Cells(frame)


def _dictionary_columns(row_groups: list[pq.RowGroupMetaData]) -> list[str]:
    """Return the columns that are dictionary-encoded in any of the row groups."""
    paths = set()
    for group in row_groups:
        for index in range(group.num_columns):
            chunk = group.column(index)
            if chunk.has_dictionary_page:
                paths.add(chunk.path_in_schema)
    return list(paths)


def _nullable_integer(kind: pa.DataType) -> pd.ArrowDtype | None:
    """Return the pandas type for an Arrow integer type, or None to leave the choice to pandas.

    Beside a missing value, pandas would make integers floats, and round the long ones.
    """
    return pd.ArrowDtype(kind) if pa.types.is_integer(kind) else None


def _check_no_bytes(names: list[str], kinds: list[pa.DataType]) -> None:
    binary = [name for name, kind in zip(names, kinds, strict=True) if _holds_bytes(kind)]
    if binary:
        template = "Column {columns} holds raw bytes. Export the table without it."
        if len(binary) > 1:
            template = "Columns {columns} hold raw bytes. Export the table without them."
        raise InputError(Text(template, columns=listed(Column, binary)))


def _holds_bytes(kind: pa.DataType) -> bool:
    """Return whether the type is binary, or has a binary type nested in it."""
    if pa.types.is_dictionary(kind):
        return _holds_bytes(kind.value_type)
    if kind.num_fields:
        return any(_holds_bytes(kind.field(index).type) for index in range(kind.num_fields))
    return "binary" in str(kind)


def _text_size(cells: pa.Array) -> int:
    """Return the bytes that the array's dictionary-encoded text would take once expanded."""
    if pa.types.is_dictionary(cells.type):
        if cells.dictionary.type not in (pa.string(), pa.large_string()):
            return 0
        size_by_row = pc.binary_length(cells.dictionary).take(cells.indices)
        return pc.sum(size_by_row).as_py() or 0
    if pa.types.is_struct(cells.type):
        return sum(map(_text_size, cells.flatten()))
    is_list = cells.type.num_fields > 0
    return _text_size(cells.values) if is_list else 0
