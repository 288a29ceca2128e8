"""Read a file's bytes into a frame of cells, with the reader that its ending calls for.

The frame is indexed by the row numbers that a spreadsheet would show.
"""

import gzip
import io
import zipfile
import zlib
from collections.abc import Sequence
from contextlib import suppress
from pathlib import PurePath

from fairshift import limits
from fairshift.notices import InputError
from fairshift.options import ReadOptions
from fairshift.reading.delimited import read_text
from fairshift.reading.layout import EMPTY_FILE, Cells
from fairshift.reading.parquet_stata import read_parquet, read_stata
from fairshift.reading.spss_sas import SAS_CATALOGUE, SPSS_SAS_SUFFIXES, read_spss_or_sas
from fairshift.reading.workbooks import WORKBOOK_SUFFIXES, read_workbook
from fairshift.text import Name, Text, listed


def read_cells(data: bytes, file_name: str, options: ReadOptions) -> Cells:
    """Return the table in a file of any supported format, before its types are inferred."""
    limits.check_bytes(len(data))
    packed = data
    data, file_name = unpacked(packed, file_name)
    if not data:
        raise InputError(EMPTY_FILE)
    suffix = PurePath(file_name).suffix.lower()
    if suffix in (".parquet", ".pq"):
        cells = read_parquet(data)
    elif suffix == ".dta":
        cells = read_stata(data)
    elif suffix in SPSS_SAS_SUFFIXES:
        cells = read_spss_or_sas(data, suffix, _catalogue_in(packed))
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


def unpacked(data: bytes, file_name: str) -> tuple[bytes, str]:
    """Return the bytes and name of the one file inside a .gz or .zip, or any other file as it is.

    The inner file has the same size limit as any other, and is read no further than that.
    """
    path = PurePath(file_name)
    limit = limits.MAX_FILE_BYTES
    try:
        if path.suffix.lower() == ".gz":
            name = path.stem
            with gzip.open(io.BytesIO(data)) as inner:
                data = inner.read(limit + 1)
        elif path.suffix.lower() == ".zip":
            archive = zipfile.ZipFile(io.BytesIO(data))
            name = _only_table(archive.namelist())
            with archive.open(name) as member:
                data = member.read(limit + 1)
        else:
            return data, file_name
    except (OSError, EOFError, RuntimeError, zipfile.BadZipFile, zlib.error):
        raise InputError(
            "The file cannot be unpacked: it is damaged, has a password, or was renamed. Unpack it "
            "yourself, and give the table inside."
        ) from None
    if len(data) > limit:
        message = Text(
            "The file unpacks to more than the limit of {limit} MB. Use a sample of its rows, or "
            "fewer columns.",
            limit=limit // limits.MEGABYTE,
        )
        raise InputError(message)
    return data, name


def _catalogue_in(data: bytes) -> bytes | None:
    """Return the catalogue of a SAS table's value labels, if `data` is a zip that holds one."""
    if not zipfile.is_zipfile(io.BytesIO(data)):
        return None
    with suppress(RuntimeError, zipfile.BadZipFile, zlib.error):
        archive = zipfile.ZipFile(io.BytesIO(data))
        catalogues = [name for name in _visible_files(archive.namelist()) if _is_catalogue(name)]
        if catalogues:
            with archive.open(catalogues[0]) as member:
                return member.read(limits.MAX_FILE_BYTES)
    return None


def _is_catalogue(name: str) -> bool:
    return name.lower().endswith(SAS_CATALOGUE)


def _visible_files(members: Sequence[str]) -> list[str]:
    """Return a zip's members without its folders and hidden files."""
    files = [name for name in members if not name.endswith("/")]
    return [name for name in files if not PurePath(name).name.startswith(".")]


def _only_table(members: Sequence[str]) -> str:
    """Return the name of the one table among a zip's members, or raise `InputError`."""
    tables = [name for name in _visible_files(members) if not _is_catalogue(name)]
    if not tables:
        raise InputError("The zip holds no file. Give one that holds one table.")
    if len(tables) > 1:
        template = "The zip holds {files}. Give one that holds one table."
        raise InputError(Text(template, files=listed(Name, tables)))
    return tables[0]
