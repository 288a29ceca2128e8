"""New rows are read as a model's training rows were, so that each row's value is its own affair.

Reading them afresh would not do: “3+” is a category among its like, and a gap among numbers.
"""

import re
from collections.abc import Iterator

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from fairshift.arrays import Floats
from fairshift.enums import DateOrder, DecimalMark
from fairshift.notices import Ambiguous, InputError, Notice, counted, listed, quoted
from fairshift.options import ReadOptions
from fairshift.people.encoding import (
    CategoryEncoding,
    Encoder,
    Encoding,
    NumberEncoding,
    WordEncoding,
)
from fairshift.reading import dates
from fairshift.reading.ambiguity import refuse_ambiguous, rival_sheets
from fairshift.reading.columns import Kind, RawColumn, other_mark
from fairshift.reading.layout import Cells
from fairshift.reading.numbers import currencies, fractions_among_percents, parse_numbers
from fairshift.reading.spelling import (
    MISSING_MARKS,
    MISSING_NUMBER_MARKS,
    PLAIN_NUMBER,
    matching_name,
)
from fairshift.reading.table import as_numbers, own_type, recoded

_FAR_OFF = 8.0  # standard deviations, for the mean of a column
_ALL_ALIKE = 0.01
_STRAYS = 0.02  # of the rows
_ENOUGH_TO_TELL = 20
_ROWS_TO_REFUSE = 30  # fewer people can all be unusual


def read_as_trained(
    cells: Cells, encoder: Encoder, options: ReadOptions, *, any_scale: bool = True
) -> tuple[pd.DataFrame, list[Notice]]:
    """The encoder's columns, typed. `options` override how they were read in training.

    A column that is wholly unlike its training is refused, unless `any_scale` is allowed.
    """
    found = matching_columns(cells.frame, encoder)
    notices, columns = list(cells.notices), {}
    refuse_ambiguous(rival_sheets(cells.sheets, "the workbook"), encoder.columns)
    for encoding in encoder.encodings:
        values = found[encoding.column]
        if isinstance(encoding, NumberEncoding):
            values = _numbers_or_dates(values, encoding, cells, options, notices)
        else:
            values = _categories(values, encoding)
            notices += _unseen_cautions(values, encoding)
        if unlike := _unlike_training(values, encoding):
            if not any_scale and len(values) >= _ROWS_TO_REFUSE:
                raise InputError(f"{unlike} Or, if it is right, score it anyway.", "any_scale")
            notices.append(Notice("other_scale", unlike, warning=True))
        columns[encoding.column] = values
    return pd.DataFrame(columns), notices


def matching_columns(frame: pd.DataFrame, encoder: Encoder) -> pd.DataFrame:
    found = {each.column: matching_name(each.column, list(frame)) for each in encoder.encodings}
    if absent := [column for column, twin in found.items() if twin is None]:
        raise InputError(
            f"The model needs the columns {listed(absent, most=12)}, which the table lacks. "
            "Add them, or give them these names."
        )
    return frame[list(found.values())].set_axis(list(found), axis=1)


def _numbers_or_dates(
    values: pd.Series,
    encoding: NumberEncoding,
    cells: Cells,
    options: ReadOptions,
    notices: list[Notice],
) -> pd.Series:
    if own := own_type(values):
        typed = pd.Series(own[0], values.index, name=values.name)
        is_coded = encoding.is_date and own[1] is Kind.NUMBER
        return days if is_coded and (days := dates.from_numbers(typed)) is not None else typed
    raw, thing = RawColumn.of(values), "date" if encoding.is_date else "number"
    read: Floats | NDArray[np.datetime64]
    if encoding.is_date:
        read = _dates(raw, encoding.reading.dates, options.dates)
    else:
        read = _numbers(raw, encoding.reading.decimal, options.decimal, cells.stored_numbers)
    example = "2024-01-31" if encoding.is_date else "12.5"
    filled = ~raw.among(MISSING_NUMBER_MARKS)
    strays = filled & pd.isna(read)
    if (count := int(raw.counts[strays].sum())) > max(1, raw.counts[filled].sum() / 2):
        raise InputError(
            f"Column {quoted(raw.name)} must hold {thing}s, as it did in training, but has "
            f"{raw.cell(strays)}. Write its values like {example}."
        )
    if count:
        message = (
            f"Column {quoted(raw.name)} has no {thing} in {counted(count, 'cell')}, starting with "
            f"{raw.cell(strays)}. Such cells count as missing."
        )
        notices.append(Notice("unreadable_cells", message, warning=True))
    return pd.Series(read[raw.codes], values.index, name=values.name)


def _numbers(
    raw: RawColumn, trained: DecimalMark | None, given: DecimalMark | None, stored: frozenset[str]
) -> Floats:
    """A number that only the other mark can read is read by that one."""
    mark = given or trained or DecimalMark.POINT
    usual, other = (raw.numbers_by(each, stored) for each in (mark, other_mark(mark)))
    either_way = np.isfinite(usual) & np.isfinite(other) & (usual != other)
    if not given and either_way.any() and (against := np.isnan(usual) & np.isfinite(other)).any():
        raise InputError(
            f"Column {quoted(raw.name)} was trained with a decimal {mark}, but has "
            f"{raw.cell(against)}, so {raw.cell(either_way)} could be read either way. Set the "
            "decimal mark.",
            "decimal",
        )
    numbers = np.where(np.isnan(usual), other, usual)
    if len(signs := currencies(raw.texts[np.isfinite(numbers)]).dropna().unique()) > 1:
        raise InputError(
            f"Column {quoted(raw.name)} mixes {listed(signs)}. Convert them to one currency."
        )
    if scales := fractions_among_percents(raw.texts, numbers):
        raise InputError(
            f"Column {quoted(raw.name)} mixes percentages, such as {raw.cell(scales[0])}, with "
            f"shares of 1, such as {raw.cell(scales[1])}. Write them all on one scale."
        )
    return numbers


def _dates(
    raw: RawColumn, trained: DateOrder | None, given: DateOrder | None
) -> NDArray[np.datetime64]:
    order, either_way = given or trained or DateOrder.MONTH_FIRST, dates.depend_on_order(raw.texts)
    if not given and either_way.any():
        evident = dates.evident_order(raw.texts)
        if evident not in (None, order):
            raise InputError(
                f"The model reads {quoted(raw.name)} as {order}, but some of these dates are "
                f"{evident}, so {raw.cell(either_way)} could be either. Set the date order.",
                "dates",
            )
        if not (trained or evident):
            raise Ambiguous(
                f"In {quoted(raw.name)}, {raw.cell(either_way)} could have the day or the month "
                "first. Set the date order.",
                "dates",
                dates.ORDERS,
            )
    days = dates.parse_dates(raw.texts, order)
    coded = dates.from_numbers(pd.Series(parse_numbers(raw.texts, DecimalMark.POINT)))
    return (days if coded is None else days.fillna(coded)).to_numpy()


def _categories(values: pd.Series, encoding: CategoryEncoding | WordEncoding) -> pd.Series:
    raw = RawColumn.of(values)
    known = encoding.values if isinstance(encoding, CategoryEncoding) else ("",)
    are_numbers = all(re.fullmatch(PLAIN_NUMBER, value) for value in known if value is not None)
    texts = raw.texts.mask(raw.among(MISSING_NUMBER_MARKS if are_numbers else MISSING_MARKS))
    categories = recoded(raw.codes, pd.Index(texts.str.normalize("NFC")))
    return pd.Series(categories, values.index, name=values.name)


def _unlike_training(values: pd.Series, encoding: Encoding) -> str:
    """Why the model can make nothing of a whole column, and the remedy. Nothing if it can."""
    name, known = quoted(encoding.column), values.dropna()
    if not len(known):
        empty = f"{name} is empty in every row, so the model decides without it. Fill it in."
        return empty if len(values) > 1 else ""
    if isinstance(encoding, CategoryEncoding) and len(values) >= _ROWS_TO_REFUSE:
        is_foreign = len(encoding.values) > 1 and (encoding.places(values) < 0).all()
        return f"{name} has no value that the model knows. Check its spelling." * bool(is_foreign)
    if not isinstance(encoding, NumberEncoding):
        return ""
    numbers = as_numbers(known)
    standard = encoding.standard(numbers)
    is_flat = len(np.unique(numbers)) >= _ENOUGH_TO_TELL and np.ptp(standard) < _ALL_ALIKE
    # One stray number moves the mean, and an amount that is mostly 0 keeps its median.
    is_far = abs(standard.mean()) > _FAR_OFF and np.mean(np.abs(standard) > _FAR_OFF) > _STRAYS
    if not is_far and (encoding.is_date or not is_flat):
        return ""
    message = f"{name} is far from its values in training"
    if not encoding.is_date:
        message += f": {numbers.mean():,.4g} on average, against {encoding.mean:,.4g}"
    return f"{message}. Check its units."


def _unseen_cautions(
    values: pd.Series, encoding: CategoryEncoding | WordEncoding
) -> Iterator[Notice]:
    if isinstance(encoding, CategoryEncoding) and encoding.values:
        unseen = values[(encoding.places(values) < 0) & values.notna()]
        if len(unseen):
            message = (
                f"{quoted(encoding.column)} has values that the model does not know in "
                f"{counted(len(unseen), 'row')}: {listed(unseen.unique(), most=3)}. They add "
                "nothing to the score."
            )
            yield Notice("unseen_categories", message, warning=True)
