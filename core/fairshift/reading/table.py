"""The typed `Table` that every analysis starts from, and how a file or a frame becomes one."""

import hashlib
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from pandas.api import types

from fairshift import limits
from fairshift.arrays import Floats, Ints, Mask
from fairshift.enums import DateOrder, DecimalMark
from fairshift.notices import InputError, Notice, Progress, silent
from fairshift.options import ReadOptions
from fairshift.reading import dates
from fairshift.reading.ambiguity import Ambiguity, rival_columns, rival_sheets
from fairshift.reading.cells import read_cells
from fairshift.reading.columns import Conventions, Kind, RawColumn, Reading, Values, as_texts
from fairshift.reading.frames import EXACT_INTEGERS
from fairshift.reading.layout import Cells
from fairshift.reading.numbers import evident_mark, plain_numbers, widened
from fairshift.reading.spelling import find_name, number_text
from fairshift.reading.summed import Summed
from fairshift.reading.totals import total_rows
from fairshift.text import Cell, Column, Text, file_label, sentences
from fairshift.threads import in_parallel, only_here

AS_IT_COMES = ReadOptions()
_ROWS_WORTH_THREADS = 50_000  # a shorter column is mostly Python's work, which threads cannot share


@dataclass(frozen=True, eq=False)
class Table:
    """A data frame whose columns each have a `Kind`, with a record of how it was read.

    Numbers are floats, dates are datetimes, and categories and text are categoricals. The frame's
    index holds each row's number in its file. The other fields are:

    - `digest`: the file's SHA-256
    - `native`: a caller's own data frame, untouched, for a pipeline to read
    - `readings`: the decimal mark or date order that each column was read by
    - `either_way`: for each column that does not show its date order, its dates in both orders
    - `date_orders`: the orders that the other columns of dates show
    - `unread`: a mask of the cells that could not be read, for the columns that have any
    - `ambiguities`: errors that are due if a verdict comes to rest on certain columns
    - `summed`: how the rows stand for those of a lazy frame, if they are its sums
    """

    name: str
    frame: pd.DataFrame
    kinds: Mapping[str, Kind]
    digest: str
    notices: tuple[Notice, ...] = ()
    native: pd.DataFrame | None = None
    readings: Mapping[str, Reading] = field(default_factory=dict)
    either_way: Mapping[str, pd.DataFrame] = field(default_factory=dict)
    date_orders: frozenset[DateOrder] = frozenset()
    unread: pd.DataFrame | None = None
    ambiguities: tuple[Ambiguity, ...] = ()
    summed: Summed | None = None

    def __len__(self) -> int:
        return len(self.frame)

    @property
    def columns(self) -> list[str]:
        return list(self.kinds)

    def where(self, kept: Mask | Ints) -> "Table":
        """Return the table with only the `kept` rows, given as a mask or as positions."""
        native = None if self.native is None else self.native.iloc[kept]
        either_way = {column: both.iloc[kept] for column, both in self.either_way.items()}
        unread = None if self.unread is None else self.unread.iloc[kept]
        frame = self.frame.iloc[kept]
        return replace(self, frame=frame, native=native, either_way=either_way, unread=unread)

    def with_column(self, name: str, values: object, kind: Kind, *notices: Notice) -> "Table":
        """Return the table with this column added or replaced, and with the further notices."""
        frame = self.frame.copy(deep=False)
        frame[name] = values
        return replace(
            self,
            frame=frame,
            kinds={**self.kinds, name: kind},
            notices=(*self.notices, *notices),
            either_way={column: both for column, both in self.either_way.items() if column != name},
        )

    def settled(self) -> "Table":
        """Return the table with one order of day and month for the columns that show none.

        They follow the other columns of dates, if those agree. Otherwise the month comes first,
        with a warning.
        """
        is_shown = len(self.date_orders) == 1
        order = next(iter(self.date_orders)) if is_shown else DateOrder.MONTH_FIRST
        frame = self.frame.copy(deep=False)
        readings = dict(self.readings)
        notices = [notice for notice in self.notices if notice.code != "date_order"]
        for column, both in self.either_way.items():
            frame[column] = both[order].to_numpy()
            readings[column] = Reading(dates=order)
            if is_shown:
                template = "Column {column} is read as {order}, as other dates show."
                message = Text(template, column=Column(column), order=str(order))
                notices.append(Notice("date_order", message))
            else:
                message = sentences(
                    dates.unsettled(column, both),
                    "It is read with the month first. If that is wrong, set the date order.",
                )
                notices.append(Notice("date_order", message, warning=True, settings=("dates",)))
        return replace(self, frame=frame, notices=tuple(notices), readings=readings)

    def find(self, column: str) -> str:
        """Return the table's own spelling of a column's name, or raise `InputError`."""
        return find_name(column, self.columns)


def read_table(
    data: bytes, file_name: str, options: ReadOptions = AS_IT_COMES, progress: Progress = silent
) -> Table:
    """Return the typed table in a file's bytes. The `file_name`'s ending gives its format."""
    progress(0.05, "Reading the file")
    cells = read_cells(data, file_name, options)
    digest = hashlib.sha256(data).hexdigest()
    return type_cells(cells, file_name, digest, options, progress=progress)


def read_bytes(path: Path) -> bytes:
    """Return a file's bytes, or raise `InputError` if it is too large or cannot be read."""
    try:
        limits.check_bytes(path.stat().st_size)
        return path.read_bytes()
    except OSError as error:
        message = Text(
            "Cannot read {path}: {reason}. Check the path.",
            path=file_label(str(path)),
            reason=str(error.strerror),
        )
        raise InputError(message) from None


def table_from_frame(
    frame: pd.DataFrame, name: str = "table", options: ReadOptions = AS_IT_COMES
) -> Table:
    """Return a caller's data frame as a table.

    Numbers stay numbers and categoricals stay categories. Text is read as it would be in a file.
    """
    cells = frame_cells(frame)
    digest = hashlib.sha256(pd.util.hash_pandas_object(cells.frame).to_numpy().tobytes())
    digest.update(repr(cells.frame.dtypes.astype(str).to_dict()).encode())
    categoricals = cells.frame.select_dtypes("category").columns
    table = type_cells(cells, name, digest.hexdigest(), options, categoricals)
    native = frame
    if len(table) != len(frame):  # rows of totals were skipped
        native = frame.iloc[table.frame.index - 1]
    return replace(table, native=native.rename(columns=str))


def frame_cells(frame: pd.DataFrame) -> Cells:
    """Return a data frame's cells, with rows numbered from 1 and columns of mixed type as text."""
    if not isinstance(frame, pd.DataFrame) or not frame.columns.map(str).is_unique:
        raise InputError("Pass a data frame, each of whose columns has its own name.")
    limits.check_shape(*frame.shape)
    cells = frame.rename(columns=str).set_axis(pd.RangeIndex(1, len(frame) + 1)).infer_objects()
    mixed = [column for column, values in cells.items() if values.dtype == object]
    numbers = {str(cell) for column in mixed for cell in cells[column] if isinstance(cell, float)}
    return Cells(cells.astype(dict.fromkeys(mixed, "str")), stored_numbers=frozenset(numbers))


def type_cells(
    cells: Cells,
    name: str,
    digest: str,
    options: ReadOptions,
    categories: Collection[str] = (),
    progress: Progress = silent,
    sizes: Ints | None = None,
) -> Table:
    """Return the cells as a table: infer each column's kind, and skip any rows of totals.

    A column keeps any type that the file stored. Text is parsed by a fast path if it is all plain
    numbers, and otherwise by a `RawColumn`. The columns in `categories` are categories, whatever
    their values look like. A table of sums has `sizes`, the rows that each of its own stands for,
    and has no totals.
    """
    columns = dict(cells.frame.items())
    typed: dict[str, tuple[pd.Series | Values, Kind]] = {}
    texts = {}
    for column, values in columns.items():
        if stored := stored_type(values):
            typed[column] = stored
        else:
            texts[column] = as_texts(values)

    decimal = options.decimal or evident_mark(list(texts.values()), cells.stored_numbers)
    conventions = Conventions(decimal, options.dates, cells.separator, cells.stored_numbers, name)
    # With no sign of the decimal mark, a file with semicolons may mean a thousand by 1.000.
    fast_path_mark = decimal
    if decimal is None and not conventions.semicolons:
        fast_path_mark = DecimalMark.POINT

    notices = list(cells.notices)
    readings = {}
    raw_columns = []
    progress = only_here(progress)

    def read(position: int, column: str) -> tuple[tuple[Values, Kind], RawColumn | None]:
        """Return the column's values and kind and, but for plain numbers, how they were read."""
        progress(0.3 + 0.7 * position / len(texts), "Reading the columns")
        is_category = column in categories
        if fast_path_mark and not is_category:
            numbers = plain_numbers(texts[column], fast_path_mark)
            if numbers is not None:
                return (numbers, Kind.NUMBER), None
        raw = RawColumn.of_texts(column, cells.frame.index, texts[column], sizes)
        return raw.as_category() if is_category else raw.typed(conventions), raw

    jobs = [partial(read, *numbered) for numbered in enumerate(texts)]
    is_long = len(cells.frame) >= _ROWS_WORTH_THREADS
    results = in_parallel(jobs) if is_long else [job() for job in jobs]
    for column, (values_and_kind, raw) in zip(texts, results, strict=True):
        typed[column] = values_and_kind
        readings[column] = raw.reading if raw else Reading(decimal=fast_path_mark)
        if raw:
            notices += raw.notices
            raw_columns.append(raw)

    values_by_column = {column: typed[column][0] for column in columns}
    frame = pd.DataFrame(values_by_column, cells.frame.index, copy=False)
    is_total, on_totals = (
        total_rows(frame, raw_columns) if sizes is None else (np.zeros(0, bool), [])
    )
    if is_total.any():  # their words had a say in the columns' types, so start again without them
        rest = replace(cells, frame=cells.frame[~is_total], notices=(*cells.notices, *on_totals))
        return type_cells(rest, name, digest, options, categories, progress)

    ambiguities = list(rival_sheets(cells.sheets, name))
    unread = {}
    either_way = {}
    for raw in raw_columns:
        ambiguities += [Ambiguity(refusal, (raw.name,)) for refusal in raw.refusals]
        if raw.unread is not None and raw.unread.any():
            unread[raw.name] = raw.unread[raw.codes]
        if raw.either_way is not None:
            either_way[raw.name] = raw.either_way
    if any(notice.code == "duplicate_header" for notice in notices):
        ambiguities += rival_columns(frame, name)
    return Table(
        name=name,
        frame=frame,
        kinds={column: typed[column][1] for column in columns},
        digest=digest,
        notices=(*notices, *on_totals),
        readings=readings,
        either_way=either_way,
        date_orders=frozenset(reading.dates for reading in readings.values() if reading.dates),
        unread=pd.DataFrame(unread) if unread else None,
        ambiguities=tuple(ambiguities),
    ).settled()


def unread_in(unread: pd.DataFrame | None, column: str | None, rows: int) -> Mask:
    """Return which of a column's `rows` could not be read, given its table's `unread`."""
    if unread is None or column not in unread:
        return np.zeros(rows, bool)
    return unread[column].to_numpy()


def stored_type(values: pd.Series) -> tuple[pd.Series | Floats, Kind] | None:
    """Return the values and kind of a column that was stored as numbers or dates, or else None.

    It is also None for infinities and for integers that a float would round, which are read by way
    of their text.
    """
    if values.dtype == "str":
        return None
    if types.is_datetime64_any_dtype(values):  # a time keeps the clock that it was written in
        return pd.to_datetime(values).dt.tz_localize(None).dt.as_unit("s"), Kind.DATE
    if not (types.is_any_real_numeric_dtype(values) and values.notna().any()):
        return None
    stored_dtype = getattr(values.dtype, "subtype", values.dtype)  # of a sparse column
    stored_dtype = getattr(values.dtype, "numpy_dtype", stored_dtype)  # of a nullable one
    numbers = values.to_numpy(float, na_value=np.nan)
    if stored_dtype in (np.float32, np.float16):
        numbers = widened(numbers.astype(stored_dtype))
    too_large = EXACT_INTEGERS if types.is_integer_dtype(values) else np.inf
    if (np.abs(numbers) >= too_large).any():
        return None
    return numbers, Kind.NUMBER


def as_categories(values: pd.Series) -> pd.Categorical:
    """Return any typed column as categories that are named by text."""
    if isinstance(values.dtype, pd.CategoricalDtype):
        return values.array
    codes, distinct = pd.factorize(values, sort=True)
    if types.is_datetime64_any_dtype(values):
        texts = pd.Index(distinct).astype(str)
    else:
        texts = pd.Index([number_text(number) for number in distinct], dtype=str)
    return recoded(codes, texts)  # two floats can round to one text


def recoded(codes: Ints, names: pd.Index) -> pd.Categorical:
    """Return the categorical of `names[codes]`, in which equal names become one category.

    A code of -1 is a missing value.
    """
    new_codes, distinct = pd.factorize(names)
    return pd.Categorical.from_codes(np.append(new_codes, -1)[codes], distinct)


def values_in(values: pd.Series) -> list[str]:
    """Return the names of the values that some row has."""
    return list(as_categories(values).remove_unused_categories().categories)


def as_numbers(values: pd.Series) -> Floats:
    """Return any typed column as numbers, with dates in days since 1970.

    Raises `InputError` if a category is not a number.
    """
    if types.is_datetime64_any_dtype(values):
        return (values.to_numpy("datetime64[s]") - np.datetime64(0, "s")) / np.timedelta64(1, "D")
    if not isinstance(values.dtype, pd.CategoricalDtype):
        return values.to_numpy(float)
    number_of_category = pd.to_numeric(values.cat.categories, errors="coerce").to_numpy(float)
    numbers = np.append(number_of_category, np.nan)[values.cat.codes]
    words = values[~np.isfinite(numbers) & values.notna()]
    if len(words):
        message = Text(
            "Column {column} must hold numbers, but row {row} has {value}. Correct or empty such "
            "cells.",
            column=Column(str(values.name)),
            row=str(words.index[0]),
            value=Cell(words.iloc[0]),
        )
        raise InputError(message)
    return numbers
