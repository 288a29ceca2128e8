"""A pickled trade-off holds its settings, and only the columns that fitting it again needs."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np
import pandas as pd

from fairshift.cohort.analysis_settings import AnalysisSettings, Sources
from fairshift.enums import DateOrder, ModelKind
from fairshift.metrics.standard import Standard
from fairshift.pickles.messages import thawed_notice
from fairshift.pickles.plain import plain
from fairshift.questions.analysis.frontier import Tradeoff
from fairshift.questions.analysis.workspace import Files, RecentResults, Workspace
from fairshift.questions.tradeoff.alternatives import SearchTerms
from fairshift.questions.tradeoff.result import TradeoffResult
from fairshift.reading.columns import Kind, Reading
from fairshift.reading.spelling import matching_name
from fairshift.reading.table import Table
from fairshift.storage.envelope import restored, stored
from fairshift.storage.v1 import study as v1
from fairshift.storage.v4 import result as v4
from fairshift.storage.v4 import study
from fairshift.text import Column, Text

_ROLES_NOT_READ = ("ignored", "audited", "person")


def for_a_refit(result: TradeoffResult) -> v4.Refit:
    """Return the trade-off's settings and tables, with the columns that no fit reads emptied.

    A column that says which rows are one person's keeps only which of its cells are alike.
    """
    cohort = result.analysis.cohort
    emptied = _unneeded_columns(result.analysis)
    coded = emptied if cohort.kept_together is not None else [cohort.roles.person]
    tables = {}
    for name, table in vars(result._work.sources).items():
        tables[name] = None if table is None else _frozen_table(table, emptied, coded)

    settings = result.settings
    own_estimator = None
    if not isinstance(settings.model, ModelKind):
        own_estimator = settings.model
        settings = replace(settings, model=ModelKind.TREES)  # the schema can only name a kind
    alternatives = result.alternatives
    return v4.Refit.model_validate(
        {
            **tables,
            "files": stored(v1.Files, result._work.files),
            "settings": stored(study.Settings, settings),
            "own_estimator": own_estimator,
            "standard": stored(study.Standard, result.standard),
            "terms": stored(v4.SearchTerms, alternatives.terms) if alternatives else None,
        }
    )


def restored_workspace(content: v4.Refit) -> Workspace:
    """Return the stored tables, with no results kept for them yet."""
    test = _thawed_table(content.test) if content.test else None
    new = _thawed_table(content.new) if content.new else None
    sources = Sources(_thawed_table(content.table), test, new)
    return Workspace(sources, restored(Files, content.files), RecentResults())


def refitted(work: Workspace, content: v4.Refit, *, with_candidates: bool) -> TradeoffResult:
    """Return a live trade-off. Only `with_candidates` does it search for alternatives again."""
    settings = restored(AnalysisSettings, content.settings)
    if content.own_estimator is not None:
        settings = replace(settings, model=content.own_estimator)
    terms = restored(SearchTerms, content.terms) if with_candidates and content.terms else None
    return TradeoffResult(work, settings, restored(Standard, content.standard), terms=terms)


def _unneeded_columns(analysis: Tradeoff) -> list[str]:
    """Return the columns that no model reads, and that give no cost, age or filter."""
    roles = analysis.cohort.roles
    costs = analysis.settings.operating_point.costs
    unread = [column for column, role in roles.by_column.items() if role in _ROLES_NOT_READ]
    needed = [roles.age_on, *(condition.column for condition in roles.keep)]
    if costs:
        needed += [cost for cost in costs.as_stated if isinstance(cost, str)]
    kept = {matching_name(name, unread) for name in needed if isinstance(name, str)}
    return [column for column in unread if column not in kept]


def _frozen_table(
    table: Table, emptied: Collection[str], coded: Collection[str | None]
) -> v4.Table:
    """Return the table with the `emptied` columns blank or, if they are `coded`, numbered."""
    frame = table.frame.copy(deep=False)
    gone = []
    for column in emptied:
        own_name = matching_name(column, table.columns)  # a second file may spell it differently
        if not own_name:
            continue
        codes = pd.factorize(frame[own_name])[0] if column in coded else np.full(len(frame), -1)
        names = pd.Index(range(codes.max() + 1)).astype(str)
        frame[own_name] = pd.Categorical.from_codes(codes, names)
        gone.append(own_name)

    native = table.native
    if native is not None:  # its index can name people too
        dropped = [column for column in native.columns if str(column) in gone]
        native = native.drop(columns=dropped).reset_index(drop=True)
    unread = table.unread
    if unread is not None:
        unread = unread.drop(columns=gone, errors="ignore")
    labels = [Column(column) for column in gone]
    notices = [notice for notice in table.notices if not Text.of(notice.message).mentions(labels)]
    return v4.Table(
        name=table.name,
        frame=frame,
        kinds={**table.kinds, **dict.fromkeys(gone, Kind.CATEGORY)},
        digest=table.digest,
        notices=tuple(stored(v4.Notice, notice) for notice in notices),
        native=native,
        readings={column: stored(v4.Reading, how) for column, how in table.readings.items()},
        either_way={c: plain(both) for c, both in table.either_way.items() if c not in gone},
        date_orders=tuple(sorted(table.date_orders)),
        unread=unread,
    )


def _thawed_table(content: v4.Table) -> Table:
    return Table(
        name=content.name,
        frame=content.frame,
        kinds={column: Kind(kind) for column, kind in content.kinds.items()},
        digest=content.digest,
        notices=tuple(map(thawed_notice, content.notices)),
        native=content.native,
        readings={column: restored(Reading, how) for column, how in content.readings.items()},
        either_way=content.either_way,
        date_orders=frozenset(map(DateOrder, content.date_orders)),
        unread=content.unread,
    )
