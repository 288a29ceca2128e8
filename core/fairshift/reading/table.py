"""The typed table that every analysis starts from."""

import hashlib
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
import pandas as pd
from pandas.api import types

from fairshift import limits
from fairshift.arrays import Floats, Ints, Mask
from fairshift.enums import DateOrder, DecimalMark
from fairshift.notices import InputError, Notice, Progress, quoted, silent
from fairshift.options import ReadOptions
from fairshift.reading import dates
from fairshift.reading.ambiguity import Ambiguity, rival_columns, rival_sheets
from fairshift.reading.cells import read_cells
from fairshift.reading.columns import Conventions, Kind, RawColumn, Reading, as_texts
from fairshift.reading.layout import Cells
from fairshift.reading.numbers import evident_mark, plain_numbers, widened
from fairshift.reading.spelling import find_name, number_text
from fairshift.reading.totals import total_rows

AS_IT_COMES = ReadOptions()


@dataclass(frozen=True, eq=False)
class Table:
    """Numbers are floats, dates are datetimes, and categories and text are categoricals.

    The frame's index holds each row's number in its file. `digest` is the file's SHA-256.
    `native` is a caller's own data frame, untouched, for a pipeline to read. `either_way` has, in
    each order, the dates that do not show their own, and `date_orders` what other dates show.
    `unread` marks the cells that could not be read, in the columns that have any.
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

    def __len__(self) -> int:
        return len(self.frame)

    @property
    def columns(self) -> list[str]:
        return list(self.kinds)

    def where(self, kept: Mask | Ints) -> "Table":
        native = None if self.native is None else self.native.iloc[kept]
        either_way = {column: both.iloc[kept] for column, both in self.either_way.items()}
        unread = None if self.unread is None else self.unread.iloc[kept]
        frame = self.frame.iloc[kept]
        return replace(self, frame=frame, native=native, either_way=either_way, unread=unread)

    def with_column(self, name: str, values: object, kind: Kind, *notices: Notice) -> "Table":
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
        """Dates that could be read either way follow the others, if those agree."""
        is_shown = len(self.date_orders) == 1
        order = min(self.date_orders) if is_shown else DateOrder.MONTH_FIRST
        frame, readings = self.frame.copy(deep=False), dict(self.readings)
        notices = [n for n in self.notices if n.code != "date_order"]
        for column, both in self.either_way.items():
            frame[column], readings[column] = both[order].to_numpy(), Reading(dates=order)
            if is_shown:
                message = f"Column {quoted(column)} is read as {order}, as other dates show."
                notices.append(Notice("date_order", message))
            else:
                message = (
                    f"{dates.unsettled(column, both)}. It is read with the month first. If that "
                    "is wrong, set the date order."
                )
                notices.append(Notice("date_order", message, True, ("dates",)))
        return replace(self, frame=frame, notices=tuple(notices), readings=readings)

    def find(self, column: str) -> str:
        """The table's own spelling of a column's name."""
        return find_name(column, self.columns)


def read_table(
    data: bytes, file_name: str, options: ReadOptions = AS_IT_COMES, progress: Progress = silent
) -> Table:
    progress(0.05, "Reading the file")
    cells = read_cells(data, file_name, options)
    return type_cells(cells, file_name, hashlib.sha256(data).hexdigest(), options, (), progress)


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
    cells = frame_cells(frame)
    digest = hashlib.sha256(pd.util.hash_pandas_object(cells.frame).to_numpy().tobytes())
    digest.update(repr(cells.frame.dtypes.astype(str).to_dict()).encode())
    coded = cells.frame.select_dtypes("category").columns
    table = type_cells(cells, name, digest.hexdigest(), options, coded)
    own = frame if len(table) == len(frame) else frame.iloc[table.frame.index - 1]
    return replace(table, native=own.rename(columns=str))


def frame_cells(frame: pd.DataFrame) -> Cells:
    if not isinstance(frame, pd.DataFrame) or not frame.columns.map(str).is_unique:
        raise InputError("Pass a pandas data frame, each of whose columns has its own name.")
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
) -> Table:
    """The columns in `categories` are categories, whatever their values look like."""
    columns = dict(cells.frame.items())
    done = {column: own for column, values in columns.items() if (own := own_type(values))}
    texts = {column: as_texts(values) for column, values in columns.items() if column not in done}
    decimal = options.decimal or evident_mark(list(texts.values()), cells.stored_numbers)
    conventions = Conventions(decimal, options.dates, cells.separator, cells.stored_numbers, name)
    # With no sign of the decimal mark, a file with semicolons may mean a thousand by 1.000.
    mark = conventions.decimal or (None if conventions.semicolons else DecimalMark.POINT)
    notices, readings, worded = list(cells.notices), {}, []
    for at, column in enumerate(texts):
        progress(0.3 + 0.7 * at / len(texts), "Reading the columns")
        is_category = column in categories
        if mark and not is_category and (numbers := plain_numbers(texts[column], mark)) is not None:
            done[column], readings[column] = (numbers, Kind.NUMBER), Reading(decimal=mark)
            continue
        raw = RawColumn.of(columns[column])
        done[column] = raw.as_category() if is_category else raw.typed(conventions)
        readings[column] = raw.reading
        notices += raw.notices
        worded.append(raw)
    frame = pd.DataFrame({c: done[c][0] for c in columns}, cells.frame.index, copy=False)
    totals, on_totals = total_rows(frame, worded)
    if totals.any():  # their words had a say in the columns' types
        rest = replace(cells, frame=cells.frame[~totals], notices=(*cells.notices, *on_totals))
        return type_cells(rest, name, digest, options, categories, progress)
    unread = {r.name: r.unread[r.codes] for r in worded if r.unread is not None and r.unread.any()}
    ambiguities = [Ambiguity(refusal, (raw.name,)) for raw in worded for refusal in raw.refusals]
    if any(each.code == "duplicate_header" for each in notices):
        ambiguities += rival_columns(frame, name)
    return Table(
        name,
        frame,
        {column: done[column][1] for column in columns},
        digest,
        (*notices, *on_totals),
        readings=readings,
        either_way={raw.name: raw.either_way for raw in worded if raw.either_way is not None},
        date_orders=frozenset(filter(None, (each.dates for each in readings.values()))),
        unread=pd.DataFrame(unread) if unread else None,
        ambiguities=(*rival_sheets(cells.sheets, name), *ambiguities),
    ).settled()


def unread_in(unread: pd.DataFrame | None, column: str | None, rows: int) -> Mask:
    """One column of a table's `unread`."""
    if unread is None or column not in unread:
        return np.zeros(rows, bool)
    return unread[column].to_numpy()


def own_type(values: pd.Series) -> tuple[pd.Series | Floats, Kind] | None:
    """Numbers and dates that the file stored as such. Anything odd goes by way of its text."""
    if values.dtype == "str":
        return None
    if types.is_datetime64_any_dtype(values):  # a time keeps the clock that it was written in
        return pd.to_datetime(values).dt.tz_localize(None).dt.as_unit("s"), Kind.DATE
    if types.is_any_real_numeric_dtype(values) and values.notna().any():
        stored = getattr(
            values.dtype, "numpy_dtype", getattr(values.dtype, "subtype", values.dtype)
        )
        numbers = values.to_numpy(float, na_value=np.nan)
        if stored in (np.float32, np.float16):
            numbers = widened(numbers.astype(stored))
        if not (np.abs(numbers) >= (2**53 if types.is_integer_dtype(values) else np.inf)).any():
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
    return recoded(codes, texts)  # two floats can round to one text


def recoded(codes: Ints, names: pd.Index) -> pd.Categorical:
    """Each code takes its name, and codes with one name become one category. A gap is -1."""
    places, distinct = pd.factorize(names)
    return pd.Categorical.from_codes(np.append(places, -1)[codes], distinct)


def values_in(values: pd.Series) -> list[str]:
    """The names of the values that some row has."""
    return list(as_categories(values).remove_unused_categories().categories)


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
