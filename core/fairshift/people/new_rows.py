"""Parse the rows to be scored exactly as a model's training rows were parsed.

So one row's value never depends on the other rows. Inferring each column's type afresh would break
that: "3+" is a category among its like, and a missing value among numbers. Each column is then
checked against its training distribution, to catch a change of units or of spelling.
"""

import re

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from fairshift.arrays import Floats
from fairshift.enums import DateOrder, DecimalMark
from fairshift.notices import Ambiguous, InputError, Notice, counted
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
from fairshift.reading.table import as_numbers, recoded, stored_type
from fairshift.text import Cell, Column, Example, Text, listed, sentences

_FAR_OFF = 8.0  # training standard deviations, at which a column's mean suggests other units
_LEAST_FAR_OFF_SHARE = 0.02  # of the rows, since one outlier alone can move the mean so far
_NARROW_RANGE = 0.01  # training standard deviations, within which a model sees one value
_LEAST_DISTINCT = 20  # values, for so narrow a range to suggest other units
_LEAST_ROWS_TO_REFUSE = 30  # fewer people can all be unusual


def read_as_trained(
    cells: Cells, encoder: Encoder, options: ReadOptions, *, any_scale: bool = True
) -> tuple[pd.DataFrame, list[Notice]]:
    """Return the encoder's columns, parsed as they were in training, and any notices.

    A decimal mark or date order in `options` overrides that of training. A column that is wholly
    unlike its training data gives a warning if `any_scale` is allowed, and is otherwise refused.
    """
    untyped = matching_columns(cells.frame, encoder)
    refuse_ambiguous(rival_sheets(cells.sheets, "the workbook"), encoder.columns)
    notices = list(cells.notices)
    columns = {}
    for encoding in encoder.encodings:
        values = untyped[encoding.column]
        if isinstance(encoding, NumberEncoding):
            values, warnings = _numbers_or_dates(values, encoding, cells, options)
        else:
            values = read_categories(values, encoding)
            warnings = _unseen_category_warnings(values, encoding)
        notices += warnings

        mismatch = _mismatch_with_training(values, encoding)
        if mismatch:
            if not any_scale and len(values) >= _LEAST_ROWS_TO_REFUSE:
                override = Text("Or, if it is right, score it anyway.")
                raise InputError(sentences(mismatch, override), "any_scale")
            notices.append(Notice("other_scale", mismatch, warning=True))
        columns[encoding.column] = values
    return pd.DataFrame(columns), notices


def matching_columns(frame: pd.DataFrame, encoder: Encoder) -> pd.DataFrame:
    """Return the columns that the encoder needs, under the names that they had in training."""
    headings = {column: matching_name(column, list(frame)) for column in encoder.columns}
    absent = [column for column, heading in headings.items() if heading is None]
    if absent:
        message = Text(
            "The model needs columns that the table lacks: {columns}. Add them, or give them "
            "these names.",
            columns=listed(Column, absent, most=12),
        )
        raise InputError(message)
    return frame[list(headings.values())].set_axis(list(headings), axis=1)


def _numbers_or_dates(
    values: pd.Series, encoding: NumberEncoding, cells: Cells, options: ReadOptions
) -> tuple[pd.Series, list[Notice]]:
    """Return the column as numbers or dates, and a warning if some cells could not be parsed."""
    already_typed = _already_typed(values, encoding)
    if already_typed is not None:
        return already_typed, []
    raw = RawColumn.of(values)
    parsed: Floats | NDArray[np.datetime64]
    if encoding.is_date:
        parsed = _dates(raw, encoding.reading.dates, options.dates)
    else:
        parsed = _numbers(raw, encoding.reading.decimal, options.decimal, cells.stored_numbers)
    warnings = _check_parsed(raw, parsed, is_date=encoding.is_date)
    return pd.Series(parsed[raw.codes], values.index, name=values.name), warnings


def _already_typed(values: pd.Series, encoding: NumberEncoding) -> pd.Series | None:
    """Return a column that the file stored as numbers or dates, or None if it must be parsed.

    Where training had dates, numbers that encode dates are decoded.
    """
    stored = stored_type(values)
    if stored is None:
        return None
    stored_values, kind = stored
    typed = pd.Series(stored_values, values.index, name=values.name)
    if encoding.is_date and kind is Kind.NUMBER:
        days = dates.from_numbers(typed)
        if days is not None:
            return days
    return typed


def _check_parsed(
    raw: RawColumn, parsed: Floats | NDArray[np.datetime64], *, is_date: bool
) -> list[Notice]:
    """Return a warning if a few cells could not be parsed, and refuse the column if most could not.

    `parsed` has a value for each of the distinct `raw.texts`.
    """
    is_filled = ~raw.among(MISSING_NUMBER_MARKS)
    is_unreadable = is_filled & pd.isna(parsed)
    unreadable = int(raw.counts[is_unreadable].sum())
    if not unreadable:
        return []
    column = Column(raw.name)
    first_cell = raw.cell(is_unreadable)

    if unreadable > max(1, raw.counts[is_filled].sum() / 2):
        if is_date:
            template = (
                "Column {column} must hold dates, as it did in training, but has {cell}. Write "
                "its values like 2024-01-31."
            )
        else:
            template = (
                "Column {column} must hold numbers, as it did in training, but has {cell}. Write "
                "its values like 12.5."
            )
        raise InputError(Text(template, column=column, cell=first_cell))

    if is_date:
        template = (
            "Column {column} has no date in {cells}, starting with {cell}. Such cells count as "
            "missing."
        )
    else:
        template = (
            "Column {column} has no number in {cells}, starting with {cell}. Such cells count as "
            "missing."
        )
    message = Text(template, column=column, cells=counted(unreadable, "cell"), cell=first_cell)
    return [Notice("unreadable_cells", message, warning=True)]


def _numbers(
    raw: RawColumn, trained: DecimalMark | None, given: DecimalMark | None, stored: frozenset[str]
) -> Floats:
    """Return the number that each of the distinct `raw.texts` holds, or NaN.

    The decimal mark is the one `given` by the user, or else the one that the model was `trained`
    with. A text that only the other mark can parse is parsed by that. `stored` are the texts that
    the file held as numbers.
    """
    mark = given or trained or DecimalMark.POINT
    by_mark = raw.numbers_by(mark, stored)
    by_other_mark = raw.numbers_by(other_mark(mark), stored)
    is_ambiguous = np.isfinite(by_mark) & np.isfinite(by_other_mark) & (by_mark != by_other_mark)
    needs_other_mark = np.isnan(by_mark) & np.isfinite(by_other_mark)
    if not given and is_ambiguous.any() and needs_other_mark.any():
        message = Text(
            "Column {column} had a decimal {mark} in training, but now has {other}, so {ambiguous} "
            "could be read either way. Set the decimal mark.",
            column=Column(raw.name),
            mark=str(mark),
            other=raw.cell(needs_other_mark),
            ambiguous=raw.cell(is_ambiguous),
        )
        raise InputError(message, "decimal")
    numbers = np.where(np.isnan(by_mark), by_other_mark, by_mark)
    _check_one_unit(raw, numbers)
    return numbers


def _check_one_unit(raw: RawColumn, numbers: Floats) -> None:
    """Refuse a column that mixes currencies, or percentages with shares of 1."""
    signs = currencies(raw.texts[np.isfinite(numbers)]).dropna().unique()
    if len(signs) > 1:
        message = Text(
            "Column {column} mixes {currencies}. Convert them to one currency.",
            column=Column(raw.name),
            currencies=listed(Cell, signs),
        )
        raise InputError(message)
    mixed_scales = fractions_among_percents(raw.texts, numbers)
    if mixed_scales:
        is_percentage, is_fraction = mixed_scales
        message = Text(
            "Column {column} mixes percentages, such as {percentage}, with shares of 1, such as "
            "{fraction}. Write them all on one scale.",
            column=Column(raw.name),
            percentage=raw.cell(is_percentage),
            fraction=raw.cell(is_fraction),
        )
        raise InputError(message)


def _dates(
    raw: RawColumn, trained: DateOrder | None, given: DateOrder | None
) -> NDArray[np.datetime64]:
    """Return the date that each of the distinct `raw.texts` holds, or NaT.

    The order of day and month is the one `given` by the user, or else the one that the model was
    `trained` with. Unless it was given, it must not be in doubt.
    """
    order = given or trained or DateOrder.MONTH_FIRST
    is_ambiguous = dates.depend_on_order(raw.texts)
    if not given and is_ambiguous.any():
        evident = dates.evident_order(raw.texts)
        if evident not in (None, order):
            message = Text(
                "The model reads {column} as {order}, but some of these dates are {evident}, so "
                "{cell} could be either. Set the date order.",
                column=Column(raw.name),
                order=str(order),
                evident=str(evident),
                cell=raw.cell(is_ambiguous),
            )
            raise InputError(message, "dates")
        if not (trained or evident):
            message = Text(
                "Column {column} has {cell}, which could have the day or the month first. Set the "
                "date order.",
                column=Column(raw.name),
                cell=raw.cell(is_ambiguous),
            )
            raise Ambiguous(message, "dates", dates.ORDERS)
    days = dates.parse_dates(raw.texts, order)
    days_from_numbers = dates.from_numbers(pd.Series(parse_numbers(raw.texts, DecimalMark.POINT)))
    if days_from_numbers is not None:
        days = days.fillna(days_from_numbers)
    return days.to_numpy()


def read_categories(values: pd.Series, encoding: CategoryEncoding | WordEncoding) -> pd.Series:
    """Return the column as categories, in which marks such as N/A are missing.

    More marks count as missing if the categories in training were all numbers.
    """
    raw = RawColumn.of(values)
    were_numbers = isinstance(encoding, CategoryEncoding) and all(
        re.fullmatch(PLAIN_NUMBER, value) for value in encoding.values if value is not None
    )
    missing_marks = MISSING_NUMBER_MARKS if were_numbers else MISSING_MARKS
    texts = raw.texts.mask(raw.among(missing_marks))
    categories = recoded(raw.codes, pd.Index(texts.str.normalize("NFC")))
    return pd.Series(categories, values.index, name=values.name)


def _mismatch_with_training(values: pd.Series, encoding: Encoding) -> Text | None:
    """Return why the model can make nothing of a whole column, with the remedy; None if it can."""
    column = Column(encoding.column)
    known = values.dropna()
    if not len(known):
        if len(values) <= 1:  # one person may just lack this value
            return None
        template = (
            "Column {column} is empty in every row, so the model decides without it. Fill it in."
        )
        return Text(template, column=column)
    if isinstance(encoding, NumberEncoding):
        return _mismatch_of_scale(as_numbers(known), encoding)
    if isinstance(encoding, CategoryEncoding) and len(values) >= _LEAST_ROWS_TO_REFUSE:
        are_all_unseen = len(encoding.values) > 1 and (encoding.places(values) < 0).all()
        if are_all_unseen:
            template = "Column {column} has no value that the model knows. Check its spelling."
            return Text(template, column=column)
    return None


def _mismatch_of_scale(numbers: Floats, encoding: NumberEncoding) -> Text | None:
    """Return a warning if the numbers seem to be in other units than they were in training.

    In smaller units, they lie far from the training mean. In larger units, they shrink to a point.
    """
    z_scores = encoding.standard(numbers)
    # The median would not do, since an amount that is mostly 0 keeps its median in any units.
    is_far_off = (
        abs(z_scores.mean()) > _FAR_OFF
        and np.mean(np.abs(z_scores) > _FAR_OFF) > _LEAST_FAR_OFF_SHARE
    )
    column = Column(encoding.column)
    if encoding.is_date:
        template = "Column {column} is far from its dates in training. Check its units."
        return Text(template, column=column) if is_far_off else None

    is_narrow = len(np.unique(numbers)) >= _LEAST_DISTINCT and np.ptp(z_scores) < _NARROW_RANGE
    if not (is_far_off or is_narrow):
        return None
    # The mean of a few rows is somebody's value, so it is an example, which a report drops.
    means = Text(
        ": {mean:.4g} on average, against {trained:.4g}",
        mean=numbers.mean(),
        trained=encoding.mean,
    )
    template = "Column {column} is far from its values in training{means}. Check its units."
    return Text(template, column=column, means=Example(means))


def _unseen_category_warnings(
    values: pd.Series, encoding: CategoryEncoding | WordEncoding
) -> list[Notice]:
    """Return a warning if some rows have a category that the model has no feature for."""
    if not isinstance(encoding, CategoryEncoding) or not encoding.values:
        return []
    unseen = values[(encoding.places(values) < 0) & values.notna()]
    if not len(unseen):
        return []
    message = Text(
        "Column {column} has values that the model does not know in {rows}{examples}. They add "
        "nothing to the score.",
        column=Column(encoding.column),
        rows=counted(len(unseen), "row"),
        examples=Example(Text(": {values}", values=listed(Cell, unseen.unique(), most=3))),
    )
    return [Notice("unseen_categories", message, warning=True)]
