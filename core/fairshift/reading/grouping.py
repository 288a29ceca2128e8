"""Sum a lazy frame in its own engine, with one GROUP BY, into a table of counts.

A column is grouped by its whole values where it can be, so that they are read by the same code as
any table's. A number with many values is grouped by its place among the edges that it will be
compared with, and one value stands for each place. A date is grouped by its day or month.

Survey weights are summed with their squares. Each group then becomes two rows that have the same
count, total and sum of squares, which is all that an estimate or its interval depends on.
"""

import hashlib
import sys
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import narwhals as nw
import numpy as np
import pandas as pd

from fairshift import limits
from fairshift.arrays import Floats
from fairshift.options import ReadOptions
from fairshift.reading.frames import Lazy, empty_error, fetched
from fairshift.reading.numbers import widened
from fairshift.reading.summed import NAME, Summed
from fairshift.reading.table import Table, frame_cells, type_cells

_PROBED_ROWS = 50_000  # whose distinct values the engine counts, to plan the query
_FEW_VALUES = 1_024  # enough for a credit score, or a probability to three places
_SIZE = "size"


@dataclass
class Grouping:
    """What a question needs of each of a frame's columns. `whole` overrules the other fields.

    Attributes
    ----------
    whole
        The columns whose every value matters. `ranked` are the scores among them.
    edges
        For a column that is only compared with some numbers, those numbers.
    thresholds
        For each score, its threshold, which is among its edges too.
    weight
        The column of survey weights.
    period, period_unit
        The column of periods and, if it holds dates, the unit to group them by.
    blank, unread
        The columns that are not fetched: those that must still be in the table, since a role names
        them, and those that might be features.
    """

    whole: set[str] = field(default_factory=set)
    ranked: set[str] = field(default_factory=set)
    edges: dict[str, set[float]] = field(default_factory=dict)
    thresholds: dict[str, float] = field(default_factory=dict)
    weight: str | None = None
    period: str | None = None
    period_unit: str = "1d"
    blank: set[str] = field(default_factory=set)
    unread: tuple[str, ...] = ()

    @property
    def columns(self) -> set[str]:
        return {*self.whole, *self.edges, *filter(None, (self.weight, self.period))}


class TooVaried(Exception):
    """The columns have too many distinct values to be grouped by."""


def summed_table(frame: Lazy, grouping: Grouping, options: ReadOptions) -> Table:
    """Return the frame's sums as a table, or raise `TooVaried`."""
    schema = frame.collect_schema()
    columns = [column for column in schema if column in grouping.columns]
    query = _Query(frame, grouping, {column: schema[column] for column in columns})
    varied = query.varied_numbers()
    try:
        return query.table(varied, options)
    except TooVaried:
        if varied == query.placeable:
            raise
        # The first rows had few values, but the rest, or their combinations, have many.
        return query.table(query.placeable, options)


class _Query:
    """One question's GROUP BY. Its results are named by position, so no user's name can clash."""

    def __init__(self, frame: Lazy, grouping: Grouping, types: Mapping[str, nw.dtypes.DType]):
        self.frame = frame
        self.grouping = grouping
        self.types = types
        self.alias = {column: f"c{position}" for position, column in enumerate(types)}
        numeric = {column for column, kind in types.items() if kind.is_numeric()}
        whole = {*grouping.whole, grouping.period}
        compared = numeric.intersection(grouping.edges) - whole
        self.weight = grouping.weight if grouping.weight in numeric - whole - compared else None
        self.placeable = compared - {grouping.weight}
        self.dates = None
        period = grouping.period
        if period and period not in grouping.whole and types[period] in (nw.Date, nw.Datetime):
            self.dates = period

    def varied_numbers(self) -> set[str]:
        """Return the numbers to group by their place, judging by the frame's first rows.

        Raises `TooVaried` if a column that must be whole would fill the engine's memory.
        """
        probed = [
            column
            for column, kind in self.types.items()
            if column not in (self.weight, self.dates) and kind != nw.Boolean
        ]
        if not probed:
            return set()
        counts = [nw.col(column).n_unique().alias(self.alias[column]) for column in probed]
        first_rows = self.frame.select(probed).head(_PROBED_ROWS)
        distinct = fetched(first_rows.select(counts)).iloc[0]
        varied = set()
        for column, values in zip(probed, distinct, strict=True):
            if values <= _FEW_VALUES:
                continue
            if column in self.placeable:
                varied.add(column)
            elif column in self.grouping.ranked or values > _PROBED_ROWS / 2:
                raise TooVaried
        return varied

    def table(self, placed: set[str], options: ReadOptions) -> Table:
        """Return the sums as a typed table. The `placed` numbers are grouped by their place."""
        sums = self._sums(placed)
        if sums.empty:
            raise empty_error("table")
        cells = pd.DataFrame({column: self._values(sums, column) for column in self.types})
        sizes = sums[_SIZE].to_numpy(np.int64)
        if self.weight:
            weights = _two_weights(sums, self.alias[self.weight], cells[self.weight].to_numpy())
            cells = pd.concat([cells, cells]).assign(**{self.weight: weights})
            sizes = np.append(np.ones_like(sizes), sizes - 1)
            cells = cells[sizes > 0]
            sizes = sizes[sizes > 0]
        cells = cells.assign(**dict.fromkeys(sorted(self.grouping.blank), np.nan))

        cut = {name: at for name, at in self.grouping.thresholds.items() if name in placed}
        summed = Summed(sizes, cut, self.grouping.unread)
        # An engine adds floats in any order, so the digest leaves out their last digits.
        rounded = sums.astype(dict.fromkeys(sums.filter(like="_sum"), np.float32))
        digest = hashlib.sha256(pd.util.hash_pandas_object(rounded).to_numpy().tobytes())
        digest.update(repr((list(cells), sorted(cut.items()))).encode())
        categories = cells.select_dtypes("category").columns
        table = type_cells(
            frame_cells(cells), NAME, digest.hexdigest(), options, categories, sizes=sizes
        )
        return replace(table, summed=summed)

    def _sums(self, placed: set[str]) -> pd.DataFrame:
        """Run the query, and return its groups in an order that does not depend on the engine."""
        keys: dict[str, nw.Expr] = {}
        values: dict[str, nw.Expr] = {}
        aggregates = [nw.len().alias(_SIZE)]
        for column, alias in self.alias.items():
            if column == self.dates:
                values[alias] = self._clock_time(column)
                keys[f"{alias}_key"] = values[alias].dt.truncate(self.grouping.period_unit)
            elif column in placed or column == self.weight:
                values[alias] = self._number(column)
                keys |= self._places(column)
            else:
                keys[alias] = nw.col(column)
                continue
            aggregates.append(nw.col(alias).min().alias(f"{alias}_min"))
            aggregates.append(nw.col(alias).max().alias(f"{alias}_max"))

        terms = self._terms(placed)
        aggregates += [nw.col(name).sum() for name in terms]
        groups = self.frame.select(**keys, **values, **terms).group_by(*keys).agg(aggregates)
        sums = fetched(groups.head(limits.MAX_SUMS + 1))
        if len(sums) > limits.MAX_SUMS:
            raise TooVaried
        hashes = pd.util.hash_pandas_object(sums[list(keys)], index=False)
        return sums.iloc[np.argsort(hashes.to_numpy())].reset_index(drop=True)

    def _terms(self, placed: set[str]) -> dict[str, nw.Expr]:
        """Return what to add up: the weights, their squares, and each cut score times them."""
        terms = {}
        weight = None
        if self.weight:
            weight = self._number(self.weight)
            terms[f"{self.alias[self.weight]}_sum"] = weight
            terms[f"{self.alias[self.weight]}_sum_of_squares"] = weight * weight
        for column in self.types:
            if column in placed and column in self.grouping.thresholds:
                score = self._number(column)
                terms[f"{self.alias[column]}_sum"] = score if weight is None else score * weight
        return terms

    def _number(self, column: str) -> nw.Expr:
        """Return a column as floats, with NaN as null: in SQL, NaN is above every threshold."""
        number = nw.col(column).cast(nw.Float64)
        if not self.types[column].is_float():
            return number
        return nw.when(~number.is_nan()).then(number)

    def _clock_time(self, column: str) -> nw.Expr:
        """Return dates with no time zone, by the clock that they were written in."""
        has_zone = getattr(self.types[column], "time_zone", None)
        return nw.col(column).dt.replace_time_zone(None) if has_zone else nw.col(column)

    def _places(self, column: str) -> dict[str, nw.Expr]:
        """Return the keys that say on which side of each edge a number is, or that it is on one."""
        number = self._number(column)
        alias = self.alias[column]
        edges = sorted(self.grouping.edges.get(column, {0.0}))
        if self.types[column] == nw.Float32:  # which is read as it prints, so 0.7 is on that edge
            edges = [float(np.float32(edge)) for edge in edges]
        steps = [(number >= edge).cast(nw.Int32) + (number > edge).cast(nw.Int32) for edge in edges]
        keys = {f"{alias}_key": nw.sum_horizontal(steps), f"{alias}_null": number.is_null()}
        if self.types[column].is_float():
            keys[f"{alias}_infinite"] = number.abs() > sys.float_info.max
        if column not in self.grouping.thresholds and column != self.weight:
            keys[f"{alias}_whole"] = number == number.floor()  # which bands are named by
        return keys

    def _values(self, sums: pd.DataFrame, column: str) -> pd.Series | Floats:
        """Return the value that stands for a column in each group."""
        alias = self.alias[column]
        if alias in sums:
            return sums[alias]
        least = sums[f"{alias}_min"]
        most = sums[f"{alias}_max"]
        if column == self.dates:  # the first and last times set the default length of a period
            is_last = sums[f"{alias}_key"] == sums[f"{alias}_key"].max()
            return least.mask(is_last, most)
        least = least.to_numpy(float)
        most = most.to_numpy(float)
        if self.types[column] == nw.Float32:
            least = widened(least.astype(np.float32))
            most = widened(most.astype(np.float32))
        if column not in self.grouping.thresholds:
            return least
        masses = sums[f"{self.alias[self.weight]}_sum" if self.weight else _SIZE]
        mean = (sums[f"{alias}_sum"].astype(float) / masses).to_numpy(float)
        return np.where(np.isfinite(mean), np.clip(mean, least, most), least)


def _two_weights(sums: pd.DataFrame, alias: str, least: Floats) -> Floats:
    """Return a weight for one row of each group, and then one for each of its other rows.

    For n weights with the mean m and variance v, they are m + √(v (n − 1)) and m − √(v / (n − 1)).
    A group whose `least` weight is not a positive number keeps that, to be dropped or refused.
    """
    sizes = sums[_SIZE].astype(float)
    mean = sums[f"{alias}_sum"].astype(float) / sizes
    variance = (sums[f"{alias}_sum_of_squares"].astype(float) / sizes - mean**2).clip(lower=0)
    one = mean + (variance * (sizes - 1)) ** 0.5
    others = np.maximum(mean - (variance / (sizes - 1)) ** 0.5, least)
    are_varied = (least > 0) & (sums[f"{alias}_min"] < sums[f"{alias}_max"])
    return np.append(one.where(are_varied, least), others.where(are_varied, least))
