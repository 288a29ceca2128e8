"""Plan what a question fetches from a lazy frame: its sums if they can answer it, or else its rows.

`reading/grouping.py` runs the query. The sums then go the way of any table of counts.
"""

import math
import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import cycle

import narwhals as nw
import pandas as pd

from fairshift import limits
from fairshift.cohort.same_person import LEAST_PEOPLE, MANY_REPEATS
from fairshift.enums import Every
from fairshift.notices import InputError, Notice
from fairshift.options import ReadOptions
from fairshift.people.chances import is_named_as_probability
from fairshift.people.left_out import is_named_as_id
from fairshift.people.protected import OLDEST, is_named_as_age
from fairshift.people.roles import Roles, cuts_of
from fairshift.people.row_weights import (
    MOST_CROSS_TABLE_ROWS,
    SAMPLE_ROWS,
    count_warning,
    is_named_as_count,
)
from fairshift.questions.options.audit import AuditOptions
from fairshift.questions.options.monitor import MonitorOptions
from fairshift.reading.columns import Kind
from fairshift.reading.dating import with_dates
from fairshift.reading.frames import Lazy, collected, empty_error, fetched, row_count
from fairshift.reading.grouping import Grouping, TooVaried, summed_table
from fairshift.reading.periods import needs_row_order
from fairshift.reading.spelling import PLAIN_NUMBER, find_name, matching_name
from fairshift.reading.summed import rows_in
from fairshift.reading.table import Table, table_from_frame
from fairshift.reading.totals import MOST_CROSS_TAB_ROWS
from fairshift.text import Column, Text, listed, sentences

# An age is told from a code such as 999 by its values, so those near its limits are kept apart.
_AGE_EDGES = (*range(-20, 1), *range(10, OLDEST, 10), *range(OLDEST, OLDEST + 26))


class NeedsRows(Exception):
    """Sums cannot answer the question. `what` needs the rows, as the subject of a sentence."""

    def __init__(self, what: str) -> None:
        super().__init__(what)
        self.what = Text.of(what)


class LazySource:
    """A study's lazy frame, which is queried afresh for each question."""

    def __init__(self, frame: Lazy, roles: Roles, options: ReadOptions) -> None:
        """Check the roles against the frame's headings, which fetches nothing."""
        self._frame = frame
        self._options = options
        self._schema = frame.collect_schema()
        self._columns = list(self._schema)
        kinds = dict.fromkeys(self._columns, Kind.CATEGORY)
        self._headings = Table("table", pd.DataFrame(columns=self._columns), kinds, "")
        self._label = roles.label  # a log's labels may come in a file of their own
        self._roles = replace(roles, label=None).spelt_for(self._headings)

    def rows(self, needed_by: str) -> Table:
        """Return every row, or refuse if they are over the limits."""
        rows = collected(self._frame, Text.of(needed_by))
        if rows.empty:
            raise empty_error("table")
        return table_from_frame(rows, "table", self._options)

    def for_audit(self, asked: AuditOptions) -> Table:
        try:
            return self._sums(self._audit_grouping(asked))
        except NeedsRows as need:
            return self.rows(need.what)

    def for_monitor(self, asked: MonitorOptions) -> Table:
        try:
            grouping = self._log_grouping(asked)
            table = self._sums(grouping)
            period = str(grouping.period)
            if needs_row_order(with_dates(table, [period]).frame[period]):
                raise NeedsRows("Putting periods in order, where their names do not show it,")
            if self._estimates_need_rows(table):
                raise NeedsRows("Estimating quality")
        except NeedsRows as need:
            return self.rows(need.what)
        return table

    def _estimates_need_rows(self, sums: Table) -> bool:
        """Return whether a log's estimates read what its sums lack, and its rows can be had.

        Three of its alerts rest on those estimates, so without them it could seem quiet.
        """
        summed = sums.summed
        assert summed is not None
        lacks_inputs = bool(summed.cut or summed.unread_columns)
        rows = rows_in(summed, sums.frame.index)
        return bool(self._label) and lacks_inputs and self._can_collect(rows)

    def _audit_grouping(self, asked: AuditOptions) -> Grouping:
        if asked.amount:
            raise NeedsRows("An audit of an amount")
        grouping = self._grouping_of_roles()
        costs = (asked.cost_fp, asked.cost_fn)
        cost_columns = [cost for cost in costs if isinstance(cost, str)]
        grouping.whole.update(self._find([*asked.prediction, asked.selected, *cost_columns]))
        for column in asked.within:
            if matching_name(column, self._columns):
                self._add_bands(grouping, find_name(column, self._columns))

        if asked.within:  # whose intervals need more of the weights than their sums and squares
            grouping.whole.update(self._find([self._roles.weight]))

        # A rate, a median and the cheapest threshold each depend on every score.
        has_costs = costs != (None, None)
        has_rate = asked.rate is not None or asked.places is not None
        ranks_scores = has_costs or has_rate or asked.local_law_144
        thresholds = () if ranks_scores else asked.threshold
        for column, threshold in zip(self._find(asked.score), cycle(thresholds or [None])):
            _add_score(grouping, column, threshold)
        return grouping

    def _log_grouping(self, asked: MonitorOptions) -> Grouping:
        if asked.model_file is not None:
            raise NeedsRows("Scoring by a model")
        if asked.labels is not None:
            raise NeedsRows("Joining a table of labels")
        if asked.more:
            raise NeedsRows("A log in several tables")
        if asked.period is None:
            raise InputError("Name the column of dates or periods.", "period")
        grouping = self._grouping_of_roles()
        grouping.period = find_name(asked.period, self._columns)
        if asked.every in (Every.MONTH, Every.QUARTER, Every.YEAR):
            grouping.period_unit = "1mo"
        if grouping.period in grouping.edges:
            grouping.whole.add(grouping.period)
        grouping.whole.update(self._find([asked.prediction]))
        for column in self._find([asked.score]):
            # Beside decisions, a score has no threshold, and any will do to sum it.
            _add_score(grouping, column, asked.threshold or 0.0)
        return grouping

    def _grouping_of_roles(self) -> Grouping:
        """Return what every question needs: the label, groups, filters, counts and weights."""
        roles = self._roles
        if roles.person:
            raise NeedsRows("Allowing for people with several rows")
        grouping = Grouping(weight=roles.weight)
        grouping.whole.update(self._find([roles.count]))
        if roles.one_hot or any(map(is_named_as_probability, roles.protected)):
            grouping.whole.update(self._find([roles.weight]))  # two sums would not be exact
        for one_hot in roles.one_hot:
            grouping.whole.update(one_hot.columns)
        age_on = roles.age_on and matching_name(roles.age_on, self._columns)
        if age_on:
            grouping.whole.add(age_on)
        for label in self._find([self._label]):
            _add_comparisons(grouping, label, roles.positive)
        for column in roles.protected:
            if column in self._schema:
                self._add_bands(grouping, column)
        for where in roles.keep:
            if where.column in self._schema:
                _add_comparisons(grouping, where.column, where.values)
        return grouping

    def _add_bands(self, grouping: Grouping, column: str) -> None:
        """Group by a column's stated bands. Default ones are quantiles, which need every value."""
        roles = self._roles
        edges = list(roles.edges(column) or ())
        if not edges or roles.age_on:
            grouping.whole.add(column)
            return
        if is_named_as_age(column):
            edges += _AGE_EDGES
        no_answers = roles.no_answers(column) or ()
        edges += [float(value) for value in no_answers if re.fullmatch(PLAIN_NUMBER, value)]
        grouping.edges.setdefault(column, set()).update(edges)

    def _find(self, columns: Iterable[str | None]) -> list[str]:
        return [find_name(column, self._columns) for column in columns if column]

    def _sums(self, grouping: Grouping) -> Table:
        """Return the sums, with notices of what they cannot show, or raise `NeedsRows`."""
        roles = self._roles
        others = [column for column in self._columns if column not in grouping.columns]
        displayed = [matching_name(call.value, others) for call in roles.calls]
        named = {*roles.ignore, *roles.use, *roles.categorical, roles.latest, *displayed}
        grouping.blank = {column for column in others if column in named}
        ids = [column for column in others if is_named_as_id(column)]
        grouping.unread = tuple(name for name in others if name not in (*roles.by_column, *ids))
        if not grouping.columns:
            raise NeedsRows("This")
        try:
            table = summed_table(self._frame, grouping, self._options)
        except TooVaried:
            if grouping.ranked:
                raise NeedsRows("A rate, places, costs or a median of so varied a score") from None
            template = "Comparing {columns}, which have too many distinct values to group by,"
            names = listed(Column, sorted(grouping.columns))
            raise NeedsRows(Text(template, columns=names)) from None
        rows = rows_in(table.summed, table.frame.index)
        notices = [
            *self._count_warnings(others, rows),
            *self._id_warnings(ids, rows),
            _summed_notice(table),
        ]
        return replace(table, notices=(*table.notices, *notices))

    def _can_collect(self, rows: int) -> bool:
        return rows <= limits.MAX_ROWS and rows * len(self._columns) <= limits.MAX_CELLS

    def _count_warnings(self, others: Sequence[str], rows: int) -> list[Notice]:
        """Return a warning if one of the `others` seems to count people, as `likely_count` does.

        A short table that does count them is fetched instead, to be checked for rows of totals.
        """
        roles = self._roles
        if roles.count and rows <= MOST_CROSS_TAB_ROWS and self._can_collect(rows):
            raise NeedsRows("Looking for rows of totals")
        if roles.count or roles.weight:
            return []
        numeric = [column for column in others if self._schema[column].is_numeric()]
        may_be_cross_table = len(numeric) == 1 and rows <= MOST_CROSS_TABLE_ROWS
        for column in numeric:
            is_candidate = is_named_as_count(column) or may_be_cross_table
            if is_candidate and self._seems_to_count(column, rows):
                return [count_warning(column)]
        return []

    def _seems_to_count(self, column: str, rows: int) -> bool:
        """Return whether the first rows have whole numbers there, and all differ elsewhere."""
        first_rows = self._frame.head(SAMPLE_ROWS)
        number = nw.col(column).cast(nw.Float64)
        is_whole = ((number >= 0) & (number == number.floor())).fill_null(False)
        checks = fetched(first_rows.select(whole=is_whole.all(), most=number.max())).iloc[0]
        if not (checks["whole"] and checks["most"] >= 2):
            return False
        keys = first_rows.drop(column)
        if not is_named_as_count(column):
            distinct = fetched(keys.select(nw.all().n_unique())).iloc[0]
            if len(distinct) < 2 or math.prod(map(int, distinct)) != rows:
                return False
        return row_count(keys.unique()) == min(rows, SAMPLE_ROWS)

    def _id_warnings(self, ids: Sequence[str], rows: int) -> list[Notice]:
        """Return a warning if the frame is too long to check its `ids` for people who repeat.

        If it is not, and many repeat, its rows are needed, since the intervals must allow for that.
        """
        if not ids or self._roles.count or self._roles.latest:
            return []
        if not self._can_collect(rows):
            message = Text(
                "Each row is taken for a different person: the frame is too long to check "
                "{columns} for repeats. If people have several rows, the intervals are too narrow. "
                "Keep one row for each person.",
                columns=listed(Column, ids),
            )
            return [Notice("summed", message, warning=True)]
        for column in ids:
            values = nw.col(column)
            known = self._frame.filter(~values.is_null())
            counts = fetched(known.select(rows=nw.len(), people=values.n_unique())).iloc[0]
            repeats = counts["rows"] - counts["people"]
            if counts["people"] >= LEAST_PEOPLE and repeats >= MANY_REPEATS * counts["rows"]:
                raise NeedsRows("Allowing for people with several rows")
        return []


def _add_score(grouping: Grouping, column: str, threshold: float | None) -> None:
    """Group a score by its side of the threshold or, with none, by its every value."""
    if threshold is None:
        grouping.whole.add(column)
        grouping.ranked.add(column)
    else:
        grouping.thresholds[column] = threshold
        grouping.edges.setdefault(column, set()).add(threshold)


def _add_comparisons(grouping: Grouping, column: str, values: Sequence[str]) -> None:
    """Group a column by the ends of ranges such as ">=70" or, given other values, by its own."""
    ranges = [cuts_of(value) for value in values]
    if not (ranges and all(ranges)):
        grouping.whole.add(column)
        return
    for cuts in ranges:
        grouping.edges.setdefault(column, set()).update(cut.at for cut in cuts)


def _summed_notice(table: Table) -> Notice:
    assert table.summed is not None
    general = Text(
        "Only sums were fetched from the frame, so its other columns were not checked for proxies "
        "or drift, nor its rows for totals."
    )
    if not table.summed.cut:
        return Notice("summed", general)
    on_scores = Text(
        "The scores in {columns} have too many values to group by, so their AUC and calibration "
        "are undefined. To have them, round the scores to three digits.",
        columns=listed(Column, table.summed.cut),
    )
    return Notice("summed", sentences(general, on_scores))
