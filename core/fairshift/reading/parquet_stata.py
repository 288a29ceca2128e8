"""Reading the formats whose columns bring their own types: Parquet and Stata."""

import io
import struct
import warnings

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from fairshift import limits
from fairshift.notices import InputError, listed
from fairshift.reading.layout import Cells, name_columns

_STATA_ROWS = 20_000


def read_parquet(data: bytes) -> Cells:
    try:
        about = pq.read_metadata(io.BytesIO(data))
        limits.check_shape(about.num_rows, about.num_columns)
        groups = [about.row_group(at) for at in range(about.num_row_groups)]
        limits.check_bytes(sum(group.total_byte_size for group in groups), unpacked=True)
        fields = about.schema.to_arrow_schema()
        names, notices = name_columns(fields.names)
        if raw := [name for name, kind in zip(names, fields.types, strict=True) if _is_raw(kind)]:
            raise InputError(
                f"{listed(raw)} holds raw bytes, not text or numbers. Export the table without "
                "such columns."
            )
        # Text stays coded until its size written out is known.
        chunks = (group.column(at) for group in groups for at in range(about.num_columns))
        coded = {chunk.path_in_schema for chunk in chunks if chunk.has_dictionary_page}
        stored = pq.ParquetFile(io.BytesIO(data), read_dictionary=list(coded)).read()
    except (pa.ArrowException, OSError):
        raise InputError(
            "The file is not a Parquet table: it is damaged, or was renamed. Export it again, or "
            "give it back its own ending."
        ) from None
    limits.check_text(sum(_text_size(chunk) for each in stored.columns for chunk in each.chunks))
    frame = stored.rename_columns(names).to_pandas(ignore_metadata=True, types_mapper=_whole)
    frame.index += 1
    # pandas stores an unnamed index under such a name; it was never a column of the user's.
    own = [name for name in names if not name.startswith("__index_level_")]
    return Cells(frame[own], tuple(notices))


def read_stata(data: bytes) -> Cells:
    parts, text = [], 0
    try:
        with (
            warnings.catch_warnings(action="ignore"),
            pd.read_stata(io.BytesIO(data), chunksize=_STATA_ROWS) as reader,
        ):
            for part in reader:
                parts.append(part)
                limits.check_shape(sum(map(len, parts)), part.shape[1])
                text += sum(cells.str.len().sum() for _, cells in part.select_dtypes("str").items())
                limits.check_text(text)
    except InputError:
        raise
    except (ValueError, KeyError, IndexError, OSError, struct.error):
        raise InputError(
            "The file is not a Stata table that can be read: it is damaged, was renamed, or gives "
            "two values one label. Save it again, or export it as CSV."
        ) from None
    frame = pd.concat(parts, ignore_index=True) if parts else pd.DataFrame()
    frame.index += 1
    return Cells(frame)


def _whole(kind: pa.DataType) -> pd.ArrowDtype | None:
    """With a gap, pandas would make whole numbers floats, and round the long ones."""
    return pd.ArrowDtype(kind) if pa.types.is_integer(kind) else None


def _is_raw(kind: pa.DataType) -> bool:
    if pa.types.is_dictionary(kind):
        return _is_raw(kind.value_type)
    if kind.num_fields:
        return any(_is_raw(kind.field(at).type) for at in range(kind.num_fields))
    return "binary" in str(kind)


def _text_size(cells: pa.Array) -> int:
    if pa.types.is_dictionary(cells.type):
        if cells.dictionary.type not in (pa.string(), pa.large_string()):
            return 0
        return pc.sum(pc.binary_length(cells.dictionary).take(cells.indices)).as_py() or 0
    if pa.types.is_struct(cells.type):
        return sum(map(_text_size, cells.flatten()))
    return _text_size(cells.values) if cells.type.num_fields else 0
