"""Keywords are checked at the door, and become the settings that the analyses work with."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from enum import StrEnum
from numbers import Integral, Real
from os import PathLike
from pathlib import Path
from typing import Any, TypeAlias, TypeVar

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator

from fairshift.cohort.settings import AdaptationSettings
from fairshift.metrics.definitions import NOTION_GAPS, Metric
from fairshift.metrics.finding import check_ratio
from fairshift.metrics.operating import Costs, OperatingPoint
from fairshift.models.estimators import checked_estimator
from fairshift.notices import InputError, listed, naming, quoted
from fairshift.options import (
    DateOrder,
    DecimalMark,
    Discriminator,
    Method,
    ModelKind,
    Notion,
    ReadOptions,
)
from fairshift.people.labels import Call
from fairshift.people.roles import (
    ANY_COLUMN,
    AuditedColumn,
    Bands,
    Merge,
    OneHot,
    Reference,
    Roles,
    Today,
    Where,
)
from fairshift.questions.tradeoff.search import Goal
from fairshift.questions.workspace import FileMark
from fairshift.reading.columns import Kind
from fairshift.reading.spelling import number_text
from fairshift.reading.table import Table, read_bytes, read_table, table_from_frame

TableLike: TypeAlias = pd.DataFrame | str | PathLike[str]
Value: TypeAlias = str | float | bool
Values: TypeAlias = Value | Iterable[Value]
Option = TypeVar("Option", bound=StrEnum)


def option(kind: type[Option], given: object, keyword: str) -> Option:
    try:
        return kind(str(given))
    except ValueError:
        choices = listed(kind, joiner="or")
        raise InputError(f"Choose {choices}, and not {quoted(given)}.", keyword) from None


def number(given: object, keyword: str) -> float | None:
    if given is not None and (not isinstance(given, Real) or isinstance(given, bool)):
        raise InputError(f"Give a number, and not {quoted(given)}.", keyword)
    # A 32-bit number means what it prints as, here as in a table.
    return None if given is None else float(str(given) if isinstance(given, np.floating) else given)


def whole_number(given: object, keyword: str) -> int | None:
    if given is not None and (not isinstance(given, Integral) or isinstance(given, bool)):
        raise InputError(f"Give a whole number, and not {quoted(given)}.", keyword)
    return None if given is None else int(given)


def switch(given: object, keyword: str) -> bool:
    if not isinstance(given, bool | np.bool_):
        raise InputError(f"Give True or False, and not {quoted(given)}.", keyword)
    return bool(given)


def text(given: object) -> str | None:
    """A column's name or a cell's value, as the table spells it."""
    return None if given is None else number_text(given) if isinstance(given, float) else str(given)


def texts(given: Values | None) -> tuple[str, ...]:
    several = isinstance(given, Iterable) and not isinstance(given, str)
    values = given if several else () if given is None else [given]
    return tuple(str(text(each)) for each in values)  # type: ignore[union-attr]


def by_column(given: object, keyword: str) -> list[tuple[str, Any]]:
    if given is not None and not isinstance(given, Mapping):
        raise InputError(f"Give a dictionary by column, and not {quoted(given)}.", keyword)
    return [(str(column), value) for column, value in (given or {}).items()]


def conditions(given: Mapping[str, Values] | None, keyword: str) -> tuple[Where, ...]:
    return tuple(Where(column, texts(values)) for column, values in by_column(given, keyword))


def bands(given: Mapping[str, Values] | None) -> tuple[Bands, ...]:
    return tuple(Bands.parse(c, " ".join(texts(edges))) for c, edges in by_column(given, "bands"))


def merges(given: Mapping[str, Mapping[Value, str]] | None) -> tuple[Merge, ...]:
    return tuple(
        Merge(column, (value,), str(name))
        for column, names in by_column(given, "merge")
        for value, name in by_column(names, "merge")
    )


def marking_new(roles: Roles, new_where: Mapping[str, Values] | None) -> Roles:
    marks = conditions(new_where, "new_where")
    if len(marks) > 1:
        raise InputError("The new rows must be marked by a single column.", "new_where")
    return replace(roles, new_where=marks[0]) if marks else roles


def learner(model: object) -> ModelKind | BaseEstimator:
    return option(ModelKind, model, "model") if isinstance(model, str) else checked_estimator(model)


def adaptation(method: object, discriminator: object, new_weight: object) -> AdaptationSettings:
    return AdaptationSettings(
        None if method is None else option(Method, method, "method"),
        option(Discriminator, discriminator, "discriminator"),
        number(new_weight, "new_weight"),
    )


def operating_point(
    threshold: object, rate: object, places: object, cost_fp: object, cost_fn: object
) -> OperatingPoint:
    """A cost that is left out is 1."""
    given = number(cost_fp, "cost_fp"), number(cost_fn, "cost_fn")
    costs = Costs(*(1.0 if cost is None else cost for cost in given))
    if not costs.false_positive + costs.false_negative:
        raise InputError("At least one kind of error must cost something.", "cost_fp", "cost_fn")
    if isinstance(rate, str) and rate not in ("labels", "today"):
        raise InputError(
            f"The rate must be a share such as 0.8, or “labels”, and not {quoted(rate)}.", "rate"
        )
    return OperatingPoint(
        number(threshold, "threshold"),
        "today" if rate == "today" else "labels" if isinstance(rate, str) else number(rate, "rate"),
        whole_number(places, "places"),
        None if given == (None, None) else costs,
    )


def goal(notion: Notion, ratio: object, gap: object, precision: object, recall: object) -> Goal:
    if (ratio is None) == (gap is None):
        raise InputError("A search needs one target for fairness.", "min_impact_ratio")
    least, widest = number(ratio, "min_impact_ratio"), number(gap, "max_gap")
    check_ratio(least)
    floors = number(precision, "min_precision"), number(recall, "min_recall")
    if least is None:
        return Goal(NOTION_GAPS[notion], widest, *floors)
    return Goal(Metric.IMPACT_RATIO, least, *floors)


def read_options(
    sheet: object,
    header_row: object,
    separator: object,
    encoding: object,
    decimal: object,
    dates: object,
) -> ReadOptions:
    return ReadOptions(
        text(sheet),
        whole_number(header_row, "header_row"),
        text(separator),
        str(encoding),
        None if decimal is None else option(DecimalMark, decimal, "decimal"),
        None if dates is None else option(DateOrder, dates, "dates"),
    )


def opened(given: TableLike, options: ReadOptions, keyword: str) -> tuple[Table, FileMark]:
    if isinstance(given, pd.DataFrame):
        if given.empty:
            raise InputError("The data frame is empty. Pass one with rows and columns.", keyword)
        table = table_from_frame(given, keyword, options)
    elif isinstance(given, str | PathLike):
        path = Path(given)
        with naming(path.name):
            table = read_table(read_bytes(path), path.name, options)
    else:
        raise InputError(
            f"Pass a pandas data frame or a file's path, not a {type(given).__name__}.", keyword
        )
    return table, FileMark(table.name, table.digest, options)


def references(given: Mapping[str, Value] | None) -> tuple[Reference, ...]:
    return tuple(
        Reference(None if column == ANY_COLUMN else column, str(text(group)))
        for column, group in by_column(given, "reference")
    )


def one_hot(given: Mapping[str, Iterable[str]] | None) -> tuple[OneHot, ...]:
    return tuple(OneHot(name, texts(columns)) for name, columns in by_column(given, "group"))


def calls(given: Mapping[Value, str] | None) -> tuple[Call, ...]:
    if given is not None and not isinstance(given, Mapping):
        raise InputError(f"Give a dictionary of words by value, and not {quoted(given)}.", "call")
    return tuple(Call(str(text(value)), str(words)) for value, words in (given or {}).items())


def column_to_audit(
    prediction: object, score: object, low_is_positive: object, favoured: Values | None
) -> AuditedColumn:
    if (prediction is None) == (score is None):
        raise InputError("Name one column of decisions or scores.", "prediction", "score")
    column = str(text(prediction if score is None else score))
    return own_column(column, score is not None, low_is_positive, favoured)


def own_column(
    column: str, is_score: bool, low_is_positive: object, favoured: Values | None
) -> AuditedColumn:
    is_low = switch(low_is_positive, "low_is_positive")
    if is_low and not is_score:
        raise InputError("Only scores can be low or high. Are these scores?", "low_is_positive")
    if is_score and texts(favoured):
        raise InputError("Only decisions have favoured values, and these are scores.", "favoured")
    return AuditedColumn(column, is_score, is_low, texts(favoured))


def todays_process(
    table: Table,
    today: object,
    threshold: object,
    rate: object,
    point: OperatingPoint,
    low_is_positive: object,
    favoured: Values | None,
) -> Today | None:
    """Scores with no threshold or rate of their own take the rate of the operating point."""
    if today is None:
        if (
            (threshold, rate) != (None, None)
            or texts(favoured)
            or switch(low_is_positive, "low_is_positive")
        ):
            raise InputError("Name the column of today's decisions or scores too.", "today")
        return None
    column = table.find(str(text(today)))
    if threshold is not None and rate is not None:
        raise InputError(
            "Give today's threshold or its rate, and not both.", "today_threshold", "today_rate"
        )
    own = operating_point(number(threshold, "today_threshold"), rate, None, None, None)
    has_many = table.kinds[column] is Kind.NUMBER and table.frame[column].nunique() > 2
    is_score = own.has_rule or (has_many and not texts(favoured))
    share = own.rate if own.has_rule else point.rate if is_score else None
    read = own_column(column, is_score, low_is_positive, favoured)
    return Today(**vars(read), threshold=own.threshold, rate=None if share == "today" else share)
