"""The one way in, for a notebook, the command line and the pages."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from difflib import get_close_matches
from typing import Self

from fairshift.analyses.review.pins import Files
from fairshift.analyses.settings import Settings, Sources
from fairshift.api import checking
from fairshift.api.ask_audit import AskAudit
from fairshift.api.ask_monitor import AskMonitor
from fairshift.api.ask_shift import AskShift
from fairshift.api.ask_tradeoff import AskTradeoff
from fairshift.api.checking import TableLike, Value, Values
from fairshift.api.jobs import Jobs
from fairshift.api.memory import RecentResults
from fairshift.notices import InputError, quoted
from fairshift.tables.guessing import unwanted_positive
from fairshift.tables.joining import might_join
from fairshift.tables.left_out import left_out
from fairshift.tables.roles import Roles
from fairshift.tables.spelling import matching_name
from fairshift.tables.table import Table


class Study(AskTradeoff, AskAudit, AskShift, AskMonitor):
    """A table of people, and what its columns are for. Its methods answer questions about it.

    Every column with no other role is a feature, but for identifiers, names and columns that name
    a protected trait. Values are given as they stand in the table.
    Bad input raises `ValueError`, whose message names the column and the remedy.

    Parameters
    ----------
    table : pandas.DataFrame, str or path-like
        One row for each decision, or the path of a CSV, Excel or Parquet file.
    label : str, optional
        The column of true outcomes. Only an audit can do without it.
    positive : value or list of values, optional
        The label's values to detect. Precision and recall refer to them. ``">=70"`` cuts a
        numeric label.
    favourable : value, optional
        A label value that people want. By default the positive one.
    protected : str or list of str, optional
        The columns whose groups are compared. No model reads them.
    intersect : bool, default False
        Also compare the crossing of the protected columns.
    bands : dict, optional
        Where to cut numeric protected columns, such as ``{"age": [25, 60]}``.
    ignore : str or list of str, optional
        Columns not to learn from.
    use : str or list of str, optional
        Columns to learn from, though they would be left out by default.
    categorical : str or list of str, optional
        Columns whose numbers are only codes.
    where : dict, optional
        The rows to keep, such as ``{"race": ["Black", "White"]}`` or ``{"age": "18..65"}``.
    merge : dict, optional
        Groups to count as one, such as ``{"race": {"Asian": "Other", "Native": "Other"}}``.
    person : str, optional
        A column that names the person. One person's rows stay on one side of any split, and
        intervals allow for them.
    reference : dict, optional
        The group that ratios compare with, such as ``{"race": "White"}``. By default it is the
        most favoured.
    not_stated : dict, optional
        More values that mean no answer, such as ``{"sex": ["U"]}``. An empty list turns the usual
        ones, such as "Unknown", off for that column.
    count : str, optional
        A column that says how many people each row stands for.
    weight : str, optional
        A column of survey weights. They change the estimates, and add no evidence.
    group : dict, optional
        A protected attribute from 0/1 columns, such as ``{"race": ["black", "white"]}``.
    age_on : str, optional
        The date, or column of dates, on which a protected date of birth gives an age.
    latest : str, optional
        A column of dates. The latest are the ones held out.
    call : dict, optional
        What to call the label's values in sentences, such as ``{1: "passed the bar"}``.
    test : pandas.DataFrame, str or path-like, optional
        The rows to score, instead of holding some out.
    seed : int, default 0
        Decides which rows are held out.
    sheet, header_row, separator, encoding, decimal, dates : optional
        How to read files, as for the command line's flags of the same names.

    Examples
    --------
    >>> study = Study(people, label="hired", positive="yes", protected=["sex"])
    >>> chosen = study.tradeoff(rate=0.5).find(min_impact_ratio=0.8)
    >>> chosen.meets_target
    True
    >>> chosen.predict(people.head(3)).index.tolist()
    [0, 1, 2]
    """

    def __init__(
        self,
        table: TableLike,
        *,
        label: str | None = None,
        positive: Values | None = None,
        favourable: Value | None = None,
        protected: str | Iterable[str] | None = None,
        intersect: bool = False,
        bands: Mapping[str, Values] | None = None,
        ignore: str | Iterable[str] | None = None,
        use: str | Iterable[str] | None = None,
        categorical: str | Iterable[str] | None = None,
        where: Mapping[str, Values] | None = None,
        merge: Mapping[str, Mapping[Value, str]] | None = None,
        person: str | None = None,
        latest: str | None = None,
        reference: Mapping[str, Value] | None = None,
        not_stated: Mapping[str, Values] | None = None,
        count: str | None = None,
        weight: str | None = None,
        group: Mapping[str, Iterable[str]] | None = None,
        age_on: str | None = None,
        call: Mapping[Value, str] | None = None,
        test: TableLike | None = None,
        seed: int = 0,
        sheet: str | None = None,
        header_row: int | None = None,
        separator: str | None = None,
        encoding: str = "utf-8",
        decimal: str | None = None,
        dates: str | None = None,
    ) -> None:
        roles = Roles(
            label=checking.text(label),
            positive=checking.texts(favourable if positive is None and label else positive),
            favourable=checking.text(favourable),
            protected=checking.texts(protected),
            intersect=checking.switch(intersect, "intersect"),
            bands=checking.bands(bands),
            ignore=checking.texts(ignore),
            categorical=checking.texts(categorical),
            keep=checking.conditions(where, "where"),
            merges=checking.merges(merge),
            person=checking.text(person),
            latest=checking.text(latest),
            references=checking.references(reference),
            not_stated=checking.conditions(not_stated, "not_stated"),
            count=checking.text(count),
            weight=checking.text(weight),
            one_hot=checking.one_hot(group),
            age_on=checking.text(age_on),
            calls=checking.calls(call),
        )
        base = Settings(roles, checking.whole_number(seed, "seed") or 0)
        options = checking.read_options(sheet, header_row, separator, encoding, decimal, dates)
        own, mark = checking.opened(table, options, "table")
        own = replace(own, notices=(*unwanted_positive(roles), *own.notices))
        scored, test_mark = (None, None) if test is None else checking.opened(test, options, "test")
        self.jobs = Jobs(Sources(own, scored), Files(mark, test=test_mark), RecentResults())
        roles = _spelt(roles, own)
        features, asked = roles.features(own), [own.find(each) for each in checking.texts(use)]
        if taken := [column for column in asked if column not in features]:
            raise InputError(
                f"No model can learn from {quoted(taken[0])}, whose role is already "
                f"“{roles.by_column[taken[0]]}”. Give it one role.",
                "use",
            )
        self._left_out = tuple(left_out(own, (c for c in features if c not in asked)))
        self._base = replace(base, roles=replace(roles, ignore=(*roles.ignore, *self._left_out)))

    @classmethod
    def resume(cls, jobs: Jobs, roles: Roles, seed: int) -> Self:
        """For the pages, which have read their tables already and keep results between runs."""
        study = cls.__new__(cls)
        study.jobs, study._base = jobs, Settings(roles, seed)
        return study

    def __repr__(self) -> str:
        table, roles = self.jobs.sources.table, self._base.roles
        return f"<Study of {len(table):,} rows: label {roles.label!r}, by {list(roles.protected)}>"


def _spelt(roles: Roles, table: Table) -> Roles:
    """A log's label may be still to come, in a file of its own. A near miss is a slip, though."""
    label = roles.label
    if (
        label
        and not (
            matching_name(label, table.columns)
            or get_close_matches(label, table.columns, cutoff=0.8)
        )
        and might_join(table)
    ):
        return replace(replace(roles, label=None).spelt_for(table), label=label)
    return roles.spelt_for(table)
