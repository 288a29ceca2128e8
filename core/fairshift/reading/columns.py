"""Type inference: whether a column of text holds numbers, dates, categories or free text.

The kinds are tried in that order. A column is numbers or dates if most of its filled cells parse as
such, and its other cells are then missing. Each decision that a user could doubt leaves a notice.
"""

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cache
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from fairshift.arrays import Floats, Ints, Mask
from fairshift.caching import cached_property
from fairshift.enums import DateOrder, DecimalMark
from fairshift.notices import Ambiguous, InputError, Notice, counted
from fairshift.reading import dates
from fairshift.reading.numbers import (
    COMMA_CURRENCIES,
    any_match,
    currencies,
    fractions_among_percents,
    parse_numbers,
    widened,
)
from fairshift.reading.spelling import (
    ERROR_MARKS,
    EXACT_DIGITS,
    MISSING_MARKS,
    MISSING_NUMBER_MARKS,
    PLAIN_NUMBER,
    number_text,
    spelling_key,
    value_key,
)
from fairshift.text import Cell, Column, Example, Text, listed

_MOSTLY = 0.8  # of the filled cells, for a column to be numbers or dates in spite of the rest
_FEW_VALUES = 12  # so few, with words among them, are a scale such as 1, 2, 3+
_TEXT_WORDS = 4  # a value of free text has so many on average; a category's name is shorter
_TEXT_VARIETY = 0.25  # distinct values per filled cell; categories repeat, and free text seldom
_MERGES_SHOWN = 4  # so that the notice stays one short sentence


Values: TypeAlias = NDArray[Any] | pd.Categorical
"""A typed column, with a value for each row."""


class Kind(StrEnum):
    NUMBER = "number"
    DATE = "date"
    CATEGORY = "category"
    TEXT = "text"


@dataclass(frozen=True)
class Conventions:
    """What the user or the rest of the file says about a column that is ambiguous alone.

    `stored_numbers` are the texts of cells that the file stored as numbers, which always have a
    decimal point. `file` is the file's name.
    """

    decimal: DecimalMark | None = None
    dates: DateOrder | None = None
    separator: str | None = None
    stored_numbers: frozenset[str] = frozenset()
    file: str = ""

    @property
    def semicolons(self) -> bool:
        """Whether semicolons separate the cells. Such a file may well write a thousand as 1.000."""
        return self.separator == ";"


@dataclass(frozen=True)
class Reading:
    """The conventions that a column was read by, where it showed or was given any."""

    decimal: DecimalMark | None = None
    dates: DateOrder | None = None


@dataclass(eq=False)
class RawColumn:
    """A column of text, dictionary-encoded so that each distinct value is examined only once.

    `trimmed` has the distinct values, `texts` the same as a series, and `counts` how many cells
    hold each. Row `rows[i]` of the file holds `texts[codes[i]]`. Every mask and array in this class
    has an entry for each of the `texts`, and not for each row.

    `typed` fills in the other fields. `either_way` has each row's date in both orders of day and
    month, if the column does not show which is meant. `unread` marks the texts that could not be
    read, and so became missing. `refusals` are errors that are due if a verdict rests on it.
    """

    name: str
    rows: pd.Index
    codes: Ints
    trimmed: pa.Array
    counts: Ints
    notices: list[Notice] = field(default_factory=list)
    reading: Reading = Reading()
    either_way: pd.DataFrame | None = None
    unread: Mask | None = None
    refusals: list[InputError] = field(default_factory=list)
    is_summed: bool = False

    @classmethod
    def of(cls, cells: pd.Series) -> "RawColumn":
        return cls.of_texts(str(cells.name), cells.index, as_texts(cells))

    @classmethod
    def of_texts(
        cls, name: str, rows: pd.Index, cells: pa.Array, sizes: Ints | None = None
    ) -> "RawColumn":
        """In a table of sums, `sizes` says how many cells each of the `cells` stands for."""
        encoded = cells.dictionary_encode()
        codes = encoded.indices.to_numpy()
        trimmed = pc.utf8_trim_whitespace(encoded.dictionary)
        counts = np.bincount(codes, sizes).astype(np.int64)
        return cls(name, rows, codes, trimmed, counts, is_summed=sizes is not None)

    @cached_property
    def texts(self) -> pd.Series:
        return pd.Series(self.trimmed, dtype=str)

    def typed(self, conventions: Conventions) -> tuple[Values, Kind]:
        """Return each row's value and the column's kind, and record how it was read."""
        filled = ~self.among(MISSING_NUMBER_MARKS)
        self.unread = self.among(ERROR_MARKS)
        if self._has_digits():
            numbers = self._as_numbers(filled, conventions)
            if numbers is not None:
                return numbers[self.codes], Kind.NUMBER
            days = self._as_dates(filled, conventions)
            if days is not None:
                return days.to_numpy()[self.codes], Kind.DATE
        kind = Kind.TEXT if self._is_free_text(filled) else Kind.CATEGORY
        return self._as_categories(kind), kind

    def _has_digits(self) -> bool:
        if len(self.trimmed) <= _FEW_VALUES:  # quicker than compiling the pattern
            characters = "".join(self._lower.to_pylist())
            return any(unicodedata.category(each).startswith("N") for each in set(characters))
        return any_match(self._lower, r"\pN")

    def as_category(self) -> tuple[Values, Kind]:
        """Return the same as `typed`, but as categories whatever the values look like."""
        return self._as_categories(Kind.CATEGORY), Kind.CATEGORY

    def numbers_by(self, mark: DecimalMark, stored_numbers: frozenset[str]) -> Floats:
        """Return each text's number under this decimal mark, or NaN.

        The `stored_numbers` were numbers in the file, so they are always read with a point.
        """
        numbers = parse_numbers(self.texts, mark)
        if mark is DecimalMark.COMMA and stored_numbers:
            is_stored = np.array([text in stored_numbers for text in self.texts.tolist()])
            numbers[is_stored] = parse_numbers(self.texts[is_stored], DecimalMark.POINT)
        return numbers

    def among(self, marks: frozenset[str]) -> Mask:
        """Return which texts, in lower case, are among the `marks`."""
        return np.asarray(pc.is_in(self._lower, _as_array(marks)))

    @cached_property
    def _lower(self) -> pa.Array:
        return pc.utf8_lower(self.trimmed)

    def cell(self, which: Mask) -> Text:
        """Return the first text that `which` marks, with its row: "12% in row 7"."""
        first = which.argmax()
        if self.is_summed:
            return Text("{value}", value=Cell(self.texts[first]))
        row = self.rows[(self.codes == first).argmax()]
        return Text("{value} in row {row}", value=Cell(self.texts[first]), row=str(row))

    # Numbers

    def _as_numbers(self, filled: Mask, conventions: Conventions) -> Floats | None:
        """Return each text's number, or None if the column does not hold numbers.

        The decimal mark is the one that parses more cells. A tie goes to the file's mark.
        """
        if self._are_codes(filled):
            message = Text(
                "Column {column} is read as categories, because it has codes such as 007, 1E3 or "
                "very long numbers.",
                column=Column(self.name),
            )
            self.notices.append(Notice("codes", message))
            return None

        mark = conventions.decimal or DecimalMark.POINT
        numbers = self.numbers_by(mark, conventions.stored_numbers)
        by_other_mark = numbers
        # Plain numbers with a decimal point, the usual case, need no second reading.
        expects_point = mark is DecimalMark.POINT and not conventions.semicolons
        if not expects_point or self.texts.str.contains("[,€]|EUR").any():
            by_other_mark = self.numbers_by(other_mark(mark), conventions.stored_numbers)
        cells_read = self._count(np.isfinite(numbers))
        cells_read_by_other = self._count(np.isfinite(by_other_mark))
        if cells_read < cells_read_by_other:
            numbers = by_other_mark
            mark = other_mark(mark)
        self.reading = Reading(decimal=mark)

        parsed = np.isfinite(numbers)
        if not self._accept(parsed, filled, Kind.NUMBER):
            return None

        formatted = parsed & ~self._match(PLAIN_NUMBER)  # such as $1,200 or 7%
        signs = currencies(self.texts[formatted]).dropna()
        if signs.nunique() > 1:
            self._refuse_mixed_currencies(signs.drop_duplicates().index)

        is_tie = cells_read == cells_read_by_other and conventions.decimal is None
        ambiguous = parsed & np.isfinite(by_other_mark) & (numbers != by_other_mark)
        examples = formatted
        if is_tie and ambiguous.any() and not _implies_point(conventions.separator, signs):
            self._refuse_two_readings(ambiguous, numbers, by_other_mark, conventions.file)
            examples = ambiguous

        if scales := fractions_among_percents(self.texts, numbers):
            return self._on_one_scale(numbers, *scales)
        if examples.any():
            message = Text(
                "Column {column} is read as numbers{example}.",
                column=Column(self.name),
                example=self._example_number(examples, numbers),
            )
            self.notices.append(Notice("numbers_read", message))
        return numbers

    def _are_codes(self, filled: Mask) -> bool:
        """Return whether, as numbers, the texts would lose a digit or two would become one."""
        all_digits = self._match("[0-9]+(?:[eE][0-9]+)?")
        if self._share(all_digits, filled) < 0.5 or not self._match(r"\w+")[filled].all():
            return False
        leading_zero_or_too_long = f"0[0-9]+|[0-9]{{{EXACT_DIGITS + 1},}}"
        if self._match(leading_zero_or_too_long).any():
            return True
        numbers = parse_numbers(self.texts[all_digits].drop_duplicates(), DecimalMark.POINT)
        return len(np.unique(numbers)) < len(numbers)

    def _refuse_mixed_currencies(self, firsts: pd.Index) -> None:
        """Record the error. `firsts` has the position of the first text in each currency."""
        message = Text(
            "Column {column} mixes currencies: it has {one}, and {another}. Convert them to one "
            "currency.",
            column=Column(self.name),
            one=self.cell(self.texts.index == firsts[0]),
            another=self.cell(self.texts.index == firsts[1]),
        )
        self.refusals.append(InputError(message))

    def _refuse_two_readings(
        self, ambiguous: Mask, by_point: Floats, by_comma: Floats, file: str
    ) -> None:
        """Record the error for texts such as 1,234, whose number depends on the decimal mark."""
        first = ambiguous.argmax()
        point = number_text(by_point[first])
        comma = number_text(by_comma[first])
        message = Text(
            "Column {column} can be read in two ways: {cell} is {point} with a decimal point, and "
            "{comma} with a decimal comma. Set the decimal mark.",
            column=Column(self.name),
            cell=self.cell(ambiguous),
            point=Cell(point),
            comma=Cell(comma),
        )
        answers = {f"It is {point}": DecimalMark.POINT, f"It is {comma}": DecimalMark.COMMA}
        self.refusals.append(Ambiguous(message, "decimal", answers, file))

    def _on_one_scale(self, numbers: Floats, percents: Mask, proportions: Mask) -> Floats:
        """Return the numbers all as percentages or all as proportions, whichever most cells are."""
        if self._count(percents) <= self._count(proportions):
            rescaled, factor = percents, 0.01
        else:
            rescaled, factor = proportions, 100
        numbers = numbers.copy()
        # By way of text, which drops the product's rounding error.
        numbers[rescaled] = [float(number_text(factor * number)) for number in numbers[rescaled]]
        message = Text(
            "Column {column} mixes percentages with proportions, and is read on one "
            "scale{example}.",
            column=Column(self.name),
            example=self._example_number(rescaled & (numbers != 0), numbers),
        )
        self.notices.append(Notice("numbers_read", message))
        return numbers

    def _example_number(self, which: Mask, numbers: Floats) -> Example:
        """Return the first text that `which` marks and its number, to end a sentence."""
        number = Cell(number_text(numbers[which.argmax()]))
        return Example(Text(": {cell} was taken as {number}", cell=self.cell(which), number=number))

    # Dates

    def _as_dates(self, filled: Mask, conventions: Conventions) -> pd.Series | None:
        """Return each text's date, or None if the column does not hold dates."""
        date_like = dates.look_like_dates(self.texts).to_numpy(bool)
        if self._share(date_like, filled) < _MOSTLY:
            return None
        order = dates.evident_order(self.texts) or conventions.dates
        days = dates.parse_dates(self.texts, order or DateOrder.MONTH_FIRST)
        parsed = days.notna().to_numpy()
        if not self._accept(parsed, filled, Kind.DATE):
            return None
        self.reading = Reading(dates=order)
        short_years = parsed & dates.have_short_years(self.texts)
        if short_years.any():
            self._note_short_years(short_years, days)
        if order is None and dates.depend_on_order(self.texts).any():
            both = pd.DataFrame({way: dates.parse_dates(self.texts, way) for way in DateOrder})
            self.either_way = both.iloc[self.codes].set_axis(self.rows)
        return days

    def _note_short_years(self, short_years: Mask, days: pd.Series) -> None:
        year = Cell(days[short_years.argmax()].year)
        message = Text(
            "Column {column} has two-digit years, read as {first:d} to {last:d}{example}. If that "
            "is wrong, write the years in full.",
            column=Column(self.name),
            first=1900 + dates.LAST_CENTURY_FROM,
            last=1999 + dates.LAST_CENTURY_FROM,
            example=Example(Text(": {cell} is in {year}", cell=self.cell(short_years), year=year)),
        )
        self.notices.append(Notice("dates_read", message))

    # Numbers and dates alike

    def _accept(self, parsed: Mask, filled: Mask, kind: Kind) -> bool:
        """Return whether enough of the `filled` cells were `parsed` for the column to be a `kind`.

        Either way, a notice says what becomes of the cells that did not parse.
        """
        share = self._share(parsed, filled)
        unparsed = filled & ~parsed
        unparsed_cells = self._count(unparsed)
        is_scale = kind is Kind.NUMBER and unparsed_cells > 1 and filled.sum() <= _FEW_VALUES
        is_enough = share >= _MOSTLY or (share > 0.5 and unparsed_cells == 1)
        if is_scale or not is_enough:
            if share >= 0.5:
                message = Text(
                    "Column {column} mixes {kind}s with words such as {cell}, so it is read as "
                    "categories. If it should be {kind}s, correct or empty those cells.",
                    column=Column(self.name),
                    kind=kind.value,
                    cell=self.cell(unparsed),
                )
                self.notices.append(Notice("mixed_column", message, warning=not is_scale))
            return False
        if unparsed_cells:
            self.unread = unparsed | self.among(ERROR_MARKS)
            message = Text(
                "Column {column} is read as {kind}s, and {cells} as missing, starting with {cell}. "
                "Correct such cells to have them count.",
                column=Column(self.name),
                kind=kind.value,
                cells=counted(unparsed_cells, "other cell"),
                cell=self.cell(unparsed),
            )
            self.notices.append(Notice("unreadable_cells", message, warning=True))
        self._note_missing_marks(~filled)
        return True

    # Categories and free text

    def _is_free_text(self, filled: Mask) -> bool:
        """Return whether the values are both varied and several words long."""
        is_varied = filled.sum() > max(_FEW_VALUES, _TEXT_VARIETY * self._count(filled))
        return bool(is_varied and self.texts[filled].str.count(r"\S+").mean() >= _TEXT_WORDS)

    def _as_categories(self, kind: Kind) -> pd.Categorical:
        """Return each row's category. Spellings of one value, such as Yes and yes, share one."""
        missing = self.among(MISSING_MARKS)
        self._note_missing_marks(missing)
        present = np.flatnonzero(~missing)
        texts = self.trimmed.to_numpy(zero_copy_only=False)[present]
        spellings = [unicodedata.normalize("NFC", text) for text in texts]
        keys = list(map(spelling_key(spellings), spellings))

        # The commonest spelling names a category, so the order of the rows plays no part.
        commonest_first = zip(keys, (-self.counts[present]).tolist(), spellings, strict=True)
        name_by_key: dict[str, str] = {}
        merges = []
        for key, _, spelling in sorted(commonest_first):
            name = name_by_key.setdefault(key, spelling)
            if name != spelling:
                merges.append((spelling, name))
        if len(name_by_key) <= _FEW_VALUES:  # in the order of their own names, not their synonyms'
            name_by_key = dict(sorted(name_by_key.items(), key=lambda item: value_key(item[1])))

        if merges and kind is Kind.CATEGORY:
            self._note_merges(merges)
        if "na" in name_by_key:
            message = Text(
                "Column {column} keeps {value} as a category. If it stands for a missing value, "
                "empty those cells.",
                column=Column(self.name),
                value=Cell(name_by_key["na"]),
            )
            self.notices.append(Notice("missing_marks", message))

        category_by_key = {key: category for category, key in enumerate(name_by_key)}
        category_of_text = np.full(len(self.trimmed), -1, np.int32)
        category_of_text[present] = [category_by_key[key] for key in keys]
        names = pd.Index(list(name_by_key.values()), dtype=str)
        return pd.Categorical.from_codes(category_of_text[self.codes], names, validate=False)

    def _note_merges(self, merges: Sequence[tuple[str, str]]) -> None:
        """Add a notice on the `merges`: each a spelling, and the category that it counts as."""

        def described(merge: tuple[str, str]) -> Text:
            return Text("{spelling} as {name}", spelling=Cell(merge[0]), name=Cell(merge[1]))

        message = Text(
            "Column {column} counts different spellings as one value{examples}.",
            column=Column(self.name),
            examples=Example(Text(": {merges}", merges=listed(described, merges, _MERGES_SHOWN))),
        )
        self.notices.append(Notice("values_merged", message))

    def _note_missing_marks(self, missing: Mask) -> None:
        """Add a notice on the `missing` texts that are not simply empty, such as N/A."""
        if not missing.any():
            return
        marked = missing & self.texts.ne("").to_numpy(bool)
        if marked.any():
            message = Text(
                "Column {column} has {marks} in {cells}, read as missing.",
                column=Column(self.name),
                marks=listed(Cell, self.texts[marked].unique()),
                cells=counted(self._count(marked), "cell"),
            )
            self.notices.append(Notice("missing_marks", message))

    # Masks of texts

    def _match(self, pattern: str) -> Mask:
        return self.texts.str.fullmatch(pattern).to_numpy(bool)

    def _count(self, which: Mask) -> int:
        """Return the number of cells that hold one of the marked texts."""
        return int(self.counts[which].sum())

    def _share(self, which: Mask, whole: Mask) -> float:
        """Return the cells that `which` marks, as a share of those that `whole` marks."""
        return self._count(which) / max(self._count(whole), 1)


@cache
def _as_array(marks: frozenset[str]) -> pa.Array:
    return pa.array(marks, pa.large_string())


def _implies_point(separator: str | None, currency_signs: pd.Series) -> bool:
    """Return whether the context shows that 1,234 is over a thousand.

    Whoever writes dollars or pounds, or separates cells by commas, groups digits by commas too.
    """
    if currency_signs.isin(["$", "£"]).any():
        return True
    return separator == "," and not currency_signs.isin(COMMA_CURRENCIES).any()


def as_texts(cells: pd.Series) -> pa.Array:
    """Return the cells as one Arrow array of strings, in which a missing value is empty."""
    if isinstance(cells.dtype, pd.CategoricalDtype) and cells.cat.categories.dtype == np.float32:
        cells = cells.cat.rename_categories(widened(cells.cat.categories.to_numpy()))
    if cells.dtype != "str":
        cells = cells.astype(str)
    texts = pa.array(cells, pa.large_string())
    if isinstance(texts, pa.ChunkedArray):
        texts = texts.combine_chunks()
    return texts.fill_null("") if texts.null_count else texts


def other_mark(mark: DecimalMark) -> DecimalMark:
    return DecimalMark.COMMA if mark == DecimalMark.POINT else DecimalMark.POINT
