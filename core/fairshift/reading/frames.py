"""Turn any library's data frame into pandas, through Narwhals and Arrow.

An eager frame, such as Polars' or Arrow's, holds its rows. A lazy one, such as a DuckDB relation,
is only a query, so its rows are counted before they are fetched.
"""

from collections.abc import Callable
from functools import wraps
from typing import Any, ParamSpec, TypeAlias, TypeVar

import narwhals as nw
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from fairshift import limits
from fairshift.notices import InputError
from fairshift.text import Text

Lazy: TypeAlias = nw.LazyFrame[Any]
EXACT_INTEGERS = 2**53  # a float cannot hold every integer from here on
_Arguments = ParamSpec("_Arguments")
_Result = TypeVar("_Result")


def as_lazy(given: object) -> Lazy | None:
    """Return a lazy frame of any engine as Narwhals', or None if it is anything else."""
    frame = _wrapped(given)
    return frame if isinstance(frame, nw.LazyFrame) else None


def as_pandas(given: Any) -> Any:
    """Return another library's data frame or series as pandas'. Anything else is unchanged."""
    frame = _wrapped(given)
    if isinstance(frame, nw.LazyFrame):
        return collected(frame, Text("This"))
    if isinstance(frame, nw.DataFrame):
        return from_arrow(frame.to_arrow())
    if isinstance(frame, nw.Series):
        values = from_arrow(pa.table({"values": frame.to_arrow()}))["values"]
        return values.rename(frame.name or None)
    return given


def taking_any_frame(function: Callable[_Arguments, _Result]) -> Callable[_Arguments, _Result]:
    """Decorate a function, so that each data frame or series reaches it as pandas'."""

    @wraps(function)
    def with_pandas(*arguments: Any, **keywords: Any) -> _Result:
        converted = {keyword: as_pandas(given) for keyword, given in keywords.items()}
        return function(*map(as_pandas, arguments), **converted)

    return with_pandas


def collected(frame: Lazy, needed_by: Text) -> pd.DataFrame:
    """Return a lazy frame's rows, or refuse them if they are over the limits.

    `needed_by` is the subject of the refusal's sentence: whatever needs the rows.
    """
    remedy = Text(
        "{what} needs the rows themselves. Filter or sample the frame, or select fewer columns. An "
        "audit or a log of decisions, or of scores at a threshold, takes any number of rows.",
        what=needed_by,
    )
    limits.check_shape(row_count(frame), len(frame.collect_schema()), remedy)
    return fetched(frame)


def empty_error(keyword: str) -> InputError:
    return InputError("The data frame is empty. Pass one with rows and columns.", keyword)


def row_count(frame: Lazy) -> int:
    return int(fetched(frame.select(nw.len())).iloc[0, 0])


def fetched(query: Lazy) -> pd.DataFrame:
    """Run a query in its engine, and return its result."""
    return from_arrow(query.collect(backend="pyarrow").to_arrow())


def from_arrow(table: pa.Table) -> pd.DataFrame:
    columns = {}
    for name, values in zip(table.column_names, table.columns, strict=True):
        columns[name] = _as_series(values)
    return pd.DataFrame(columns, copy=False)


def _wrapped(given: Any) -> Any:
    """Return another library's frame or series as Narwhals', and anything else as it is."""
    if isinstance(given, pd.DataFrame | pd.Series):
        return given
    try:
        return nw.from_native(given, pass_through=True, allow_series=True)
    except nw.exceptions.DuplicateError:
        raise InputError("Pass a data frame, each of whose columns has its own name.") from None


def _as_series(values: pa.ChunkedArray) -> pd.Series:
    """Return an Arrow column in the type that pandas would give the same values."""
    kind = values.type
    if pa.types.is_dictionary(kind):  # Polars' codes are unsigned, and pandas needs a code of −1
        values = values.cast(pa.dictionary(pa.int32(), kind.value_type, kind.ordered))
    elif pa.types.is_decimal(kind):
        values = _decimals_as_numbers(values)
    elif pa.types.is_integer(kind) and values.null_count and _are_too_long(values):
        return values.to_pandas(types_mapper=pd.ArrowDtype)  # as floats, they would be rounded
    return values.to_pandas(date_as_object=False)


def _decimals_as_numbers(values: pa.ChunkedArray) -> pa.ChunkedArray:
    """Return decimals as floats or, if they are long whole numbers such as ids, as text.

    They go by way of text, since a direct cast can make 0.7 miss a threshold of 0.7.
    """
    texts = values.cast(pa.string())
    numbers = texts.cast(pa.float64())
    return texts if values.type.scale == 0 and _are_too_long(numbers) else numbers


def _are_too_long(numbers: pa.ChunkedArray) -> bool:
    extremes = pc.min_max(numbers).as_py().values()
    return any(abs(extreme or 0) >= EXACT_INTEGERS for extreme in extremes)
