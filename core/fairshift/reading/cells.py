"""A file's bytes become a frame of cells, indexed by the row numbers a spreadsheet would show."""

import gzip
import io
import zipfile
import zlib
from collections.abc import Sequence
from contextlib import suppress
from pathlib import PurePath

from fairshift import limits
from fairshift.notices import InputError, listed
from fairshift.options import ReadOptions
from fairshift.reading.delimited import read_text
from fairshift.reading.layout import Cells
from fairshift.reading.parquet_stata import read_parquet, read_stata
from fairshift.reading.spss_sas import SAS_CATALOGUE, SPSS_SAS_SUFFIXES, read_spss_or_sas
from fairshift.reading.workbooks import WORKBOOK_SUFFIXES, read_workbook


def read_cells(data: bytes, file_name: str, options: ReadOptions) -> Cells:
    limits.check_bytes(len(data))
    given = data
    data, file_name = unpacked(data, file_name)
    if not data:
        raise InputError("The file is empty. Save the table again, with a header and its rows.")
    suffix = PurePath(file_name).suffix.lower()
    if suffix in (".parquet", ".pq"):
        cells = read_parquet(data)
    elif suffix == ".dta":
        cells = read_stata(data)
    elif suffix in SPSS_SAS_SUFFIXES:
        cells = read_spss_or_sas(data, suffix, _catalogue_in(given))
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
    """The one file inside a .gz or a .zip, and its name. It has the same limit as any other."""
    path, most = PurePath(file_name), limits.MAX_FILE_BYTES
    try:
        if path.suffix.lower() == ".gz":
            with gzip.open(io.BytesIO(data)) as packed:
                data, name = packed.read(most + 1), path.stem
        elif path.suffix.lower() == ".zip":
            archive = zipfile.ZipFile(io.BytesIO(data))
            with archive.open(name := _only_file(archive.namelist())) as inner:
                data = inner.read(most + 1)
        else:
            return data, file_name
    except (OSError, EOFError, RuntimeError, zipfile.BadZipFile, zlib.error):
        raise InputError(
            "The file cannot be unpacked: it is damaged, has a password, or was renamed. Unpack it "
            "yourself, and give the table inside."
        ) from None
    if len(data) > most:
        raise InputError(
            f"The file unpacks to more than the limit of {most // limits.MEGABYTE:,} MB. Use a "
            "sample of its rows, or fewer columns."
        )
    return data, name


def _catalogue_in(data: bytes) -> bytes | None:
    """The labels of a SAS table, if they were zipped with it."""
    if not zipfile.is_zipfile(io.BytesIO(data)):
        return None
    with suppress(StopIteration, RuntimeError, zipfile.BadZipFile, zlib.error):
        archive = zipfile.ZipFile(io.BytesIO(data))
        with archive.open(next(filter(_is_catalogue, _files(archive.namelist())))) as inner:
            return inner.read(limits.MAX_FILE_BYTES)
    return None


def _is_catalogue(name: str) -> bool:
    return name.lower().endswith(SAS_CATALOGUE)


def _files(names: Sequence[str]) -> list[str]:
    return [n for n in names if not (n.endswith("/") or PurePath(n).name.startswith("."))]


def _only_file(names: Sequence[str]) -> str:
    own = [name for name in _files(names) if not _is_catalogue(name)]
    if len(own) != 1:
        raise InputError(
            f"The zip holds {listed(own) or 'no file'}. Give one that holds one table."
        )
    return own[0]
