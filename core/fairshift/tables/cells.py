"""A file's bytes become a frame of cells, indexed by the row numbers a spreadsheet would show."""

import io
from pathlib import PurePath

import pyarrow as pa
import pyarrow.parquet as pq

from fairshift import limits
from fairshift.notices import InputError, listed
from fairshift.options import ReadOptions
from fairshift.tables import layout
from fairshift.tables.delimited import read_text
from fairshift.tables.grid import Cells
from fairshift.tables.workbooks import WORKBOOK_SUFFIXES, read_workbook

PARQUET_SUFFIXES = (".parquet", ".pq")


def read_cells(data: bytes, file_name: str, options: ReadOptions) -> Cells:
    limits.check_bytes(len(data))
    if not data:
        raise InputError("The file is empty. Save the table again, with a header and its rows.")
    suffix = PurePath(file_name).suffix.lower()
    if suffix in PARQUET_SUFFIXES:
        cells = _read_parquet(data)
    elif suffix in WORKBOOK_SUFFIXES:
        cells = read_workbook(data, options)
    else:
        cells = read_text(data, options)
    if cells.frame.empty:
        raise InputError(
            "The file has a header but no rows. Save it again with its rows, or check the "
            "header row.",
            "header_row",
        )
    return cells


def _read_parquet(data: bytes) -> Cells:
    try:
        file = pq.ParquetFile(io.BytesIO(data))
        about = file.metadata
        limits.check_shape(about.num_rows, about.num_columns)
        sizes = (about.row_group(at).total_byte_size for at in range(about.num_row_groups))
        limits.check_bytes(sum(sizes), unpacked=True)
        stored = file.read()
    except (pa.ArrowException, OSError):
        raise InputError(
            "The file is not a Parquet table: it is damaged, or was renamed. Export it again, or "
            "give it back its own ending."
        ) from None
    names, notices = layout.name_columns(stored.column_names)
    if unreadable := [
        n for n, c in zip(names, stored.columns, strict=True) if "binary" in str(c.type)
    ]:
        raise InputError(
            f"{listed(unreadable)} holds raw bytes, not text or numbers. Export the table without "
            "such columns."
        )
    frame = stored.rename_columns(names).to_pandas(ignore_metadata=True)
    frame.index += 1
    # pandas stores an unnamed index under such a name; it was never a column of the user's.
    own = [name for name in names if not name.startswith("__index_level_")]
    return Cells(frame[own], tuple(notices))
