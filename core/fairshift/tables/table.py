"""The typed table that every analysis starts from."""

import hashlib
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd
from pandas.api import types

from fairshift import limits
from fairshift.arrays import Floats, Mask
from fairshift.notices import InputError, Notice, quoted
from fairshift.options import ReadOptions
from fairshift.tables.cells import read_cells
from fairshift.tables.columns import Conventions, Kind, RawColumn
from fairshift.tables.grid import Cells
from fairshift.tables.numbers import evident_mark
from fairshift.tables.spelling import find_name, number_text

AS_IT_COMES = ReadOptions()


@dataclass(frozen=True, eq=False)
class Table:
    """Numbers are floats, dates are datetimes, and categories and text are categoricals.

    The frame's index holds each row's number in its file. `digest` is the file's SHA-256.
    `native` is a caller's own data frame, untouched, for a pipeline to read.
    """

    name: str
    frame: pd.DataFrame
    kinds: Mapping[str, Kind]
    digest: str
    notices: tuple[Notice, ...] = ()
    native: pd.DataFrame | None = None

    def __len__(self) -> int:
        return len(self.frame)

    @property
    def columns(self) -> list[str]:
        return list(self.kinds)

    def where(self, kept: Mask) -> "Table":
        native = None if self.native is None else self.native[kept]
        return replace(self, frame=self.frame[kept], native=native)

    def find(self, column: str) -> str:
        """The table's own spelling of a column's name."""
        return find_name(column, self.columns)


def read_table(data: bytes, file_name: str, options: ReadOptions = AS_IT_COMES) -> Table:
    cells = read_cells(data, file_name, options)
    return type_cells(cells, file_name, hashlib.sha256(data).hexdigest(), options)


def read_bytes(path: Path) -> bytes:
    try:
        limits.check_bytes(path.stat().st_size)
        return path.read_bytes()
    except OSError as error:
        raise InputError(
            f"Cannot read {quoted(path, 200)}: {error.strerror}. Check the path."
        ) from None


def table_from_frame(
    frame: pd.DataFrame, name: str = "table", options: ReadOptions = AS_IT_COMES
) -> Table:
    """Numbers stay numbers and categoricals stay categories. Text is read as in a file."""
    if not isinstance(frame, pd.DataFrame) or not frame.columns.map(str).is_unique:
        raise InputError("Pass a pandas data frame, each of whose columns has its own name.")
    limits.check_shape(*frame.shape)
    native = frame.rename(columns=str)
    cells = native.set_axis(pd.RangeIndex(1, len(frame) + 1)).infer_objects()
    mixed = [column for column, values in cells.items() if values.dtype == object]
    cells = cells.astype(dict.fromkeys(mixed, "str"))
    digest = hashlib.sha256(pd.util.hash_pandas_object(cells).to_numpy().tobytes())
    digest.update(repr(cells.dtypes.astype(str).to_dict()).encode())
    coded = [c for c, values in cells.items() if isinstance(values.dtype, pd.CategoricalDtype)]
    table = type_cells(Cells(cells), name, digest.hexdigest(), options, coded)
    return replace(table, native=native)


def type_cells(
    cells: Cells, name: str, digest: str, options: ReadOptions, categories: Collection[str] = ()
) -> Table:
    """The columns in `categories` are categories, whatever their values look like."""
    typed = {column: _own_type(values) for column, values in cells.frame.items()}
    raw = {
        column: RawColumn.of(values.astype(str) if values.dtype == object else values)
        for column, values in cells.frame.items()
        if typed[column] is None
    }
    conventions = Conventions(options.decimal, options.dates, cells.separator == ";")
    if conventions.decimal is None:
        conventions = replace(conventions, decimal=evident_mark(r.texts for r in raw.values()))
    done = {
        column: known
        or (raw[column].as_category() if column in categories else raw[column].typed(conventions))
        for column, known in typed.items()
    }
    return Table(
        name,
        pd.DataFrame({column: values for column, (values, _) in done.items()}, copy=False),
        {column: kind for column, (_, kind) in done.items()},
        digest,
        (*cells.notices, *(notice for column in raw.values() for notice in column.notices)),
    )


def _own_type(values: pd.Series) -> tuple[pd.Series, Kind] | None:
    """Numbers and dates that the file stored as such. Anything odd goes by way of its text."""
    if types.is_datetime64_any_dtype(values):
        return pd.to_datetime(values, utc=True).dt.tz_localize(None).dt.as_unit("s"), Kind.DATE
    if types.is_any_real_numeric_dtype(values) and values.notna().any():
        numbers = values.astype(float)
        if not (numbers.abs() >= (2**53 if types.is_integer_dtype(values) else np.inf)).any():
            return numbers, Kind.NUMBER
    return None


def as_categories(values: pd.Series) -> pd.Categorical:
    """Any typed column as categories that are named by text."""
    if isinstance(values.dtype, pd.CategoricalDtype):
        return values.array
    codes, distinct = pd.factorize(values, sort=True)
    if types.is_datetime64_any_dtype(values):
        texts = pd.Index(distinct).astype(str)
    else:
        texts = pd.Index([number_text(number) for number in distinct], dtype=str)
    places, names = pd.factorize(texts)  # two floats can round to one text
    return pd.Categorical.from_codes(np.append(places, -1)[codes], names)


def as_numbers(values: pd.Series) -> Floats:
    """Any typed column as numbers, with dates in days since 1970."""
    if types.is_datetime64_any_dtype(values):
        return (values.to_numpy("datetime64[s]") - np.datetime64(0, "s")) / np.timedelta64(1, "D")
    if not isinstance(values.dtype, pd.CategoricalDtype):
        return values.to_numpy(float)
    numbers = pd.to_numeric(values.cat.categories, errors="coerce").to_numpy(float)
    numbers = np.append(numbers, np.nan)[values.cat.codes]
    words = values[~np.isfinite(numbers) & values.notna()]
    if len(words):
        raise InputError(
            f"Column {quoted(values.name)} must hold numbers, but row {words.index[0]} has "
            f"{quoted(words.iloc[0])}. Correct or empty such cells."
        )
    return numbers
