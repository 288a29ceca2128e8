"""The one place where a column's type is decided, and the user is told what was decided."""

import unicodedata
from dataclasses import dataclass, field
from enum import StrEnum

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from fairshift.arrays import Floats, Ints, Mask
from fairshift.enums import DateOrder, DecimalMark
from fairshift.notices import Ambiguous, InputError, Notice, counted, listed, quoted
from fairshift.reading import dates
from fairshift.reading.numbers import (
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

_MOSTLY = 0.8  # of the filled cells, for a column to be numbers or dates in spite of the rest
_FEW_VALUES = 12  # so few, with words among them, are a scale such as 1, 2, 3+
_TEXT_WORDS = 4


class Kind(StrEnum):
    NUMBER = "number"
    DATE = "date"
    CATEGORY = "category"
    TEXT = "text"


@dataclass(frozen=True)
class Conventions:
    """What the user or the rest of the file says about a column that is ambiguous alone."""

    decimal: DecimalMark | None = None
    dates: DateOrder | None = None
    separator: str | None = None
    stored_numbers: frozenset[str] = frozenset()
    file: str = ""

    @property
    def semicolons(self) -> bool:
        """Such a file may well write a thousand as 1.000."""
        return self.separator == ";"


@dataclass(frozen=True)
class Reading:
    """The conventions that a column was read by, where it showed or was given any."""

    decimal: DecimalMark | None = None
    dates: DateOrder | None = None


@dataclass(eq=False)
class RawColumn:
    """A column of text, held as its distinct values so that each is examined only once.

    `either_way` has its dates in each order, if they do not show which is meant. `unread` marks
    the texts that say something, and are read as missing. `refusals` are due if a verdict rests on
    the column.
    """

    name: str
    rows: pd.Index
    codes: Ints
    texts: pd.Series
    counts: Ints
    notices: list[Notice] = field(default_factory=list)
    reading: Reading = Reading()
    either_way: pd.DataFrame | None = None
    unread: Mask | None = None
    refusals: list[InputError] = field(default_factory=list)

    @classmethod
    def of(cls, cells: pd.Series) -> "RawColumn":
        coded = as_texts(cells).dictionary_encode()
        codes, texts = coded.indices.to_numpy(), pc.utf8_trim_whitespace(coded.dictionary)
        return cls(
            str(cells.name), cells.index, codes, pd.Series(texts, dtype=str), np.bincount(codes)
        )

    def typed(self, conventions: Conventions) -> tuple[pd.Series, Kind]:
        filled, self.unread = ~self.among(MISSING_NUMBER_MARKS), self.among(ERROR_MARKS)
        has_digits = any_match(pa.array(self.texts), r"\pN")
        if has_digits and (numbers := self._as_numbers(filled, conventions)) is not None:
            return pd.Series(numbers[self.codes], self.rows), Kind.NUMBER
        if has_digits and (days := self._as_dates(filled, conventions)) is not None:
            return pd.Series(days.to_numpy()[self.codes], self.rows), Kind.DATE
        kind = Kind.TEXT if self._is_prose(filled) else Kind.CATEGORY
        return pd.Series(self._as_categories(kind), self.rows), kind

    def as_category(self) -> tuple[pd.Series, Kind]:
        return pd.Series(self._as_categories(Kind.CATEGORY), self.rows), Kind.CATEGORY

    def numbers_by(self, mark: DecimalMark, stored_numbers: frozenset[str]) -> Floats:
        numbers = parse_numbers(self.texts, mark)
        if mark is DecimalMark.COMMA and stored_numbers:
            stored = np.array([text in stored_numbers for text in self.texts.tolist()])
            numbers[stored] = parse_numbers(self.texts[stored], DecimalMark.POINT)
        return numbers

    def _as_numbers(self, filled: Mask, conventions: Conventions) -> Floats | None:
        if self._are_codes(filled):
            self._say(
                "codes", "has numbers such as 007, 1E3 or very long ones, so it is read as codes."
            )
            return None
        usual = conventions.decimal or DecimalMark.POINT
        numbers = other = self.numbers_by(usual, conventions.stored_numbers)
        # Plain numbers with a decimal point, the usual case, need no second reading.
        plain = usual is DecimalMark.POINT and not conventions.semicolons
        if not plain or self.texts.str.contains("[,€]|EUR").any():
            other = self.numbers_by(other_mark(usual), conventions.stored_numbers)
        lead = self.counts[np.isfinite(numbers)].sum() - self.counts[np.isfinite(other)].sum()
        if lead < 0:
            numbers, usual = other, other_mark(usual)
        self.reading = Reading(decimal=usual)
        read = np.isfinite(numbers)
        if not self._accept(read, filled, "number"):
            return None
        dressed = read & ~self._match(PLAIN_NUMBER)
        signs = currencies(self.texts[dressed]).dropna()
        if signs.nunique() > 1:
            self._mixes_currencies(signs.drop_duplicates().index)
        differing = read & np.isfinite(other) & (numbers != other)
        # Whoever writes dollars or pounds, or parts cells by commas, groups digits by commas too.
        is_evident = conventions.separator == "," and not signs.eq("€").any()
        is_evident |= bool(signs.isin(["$", "£"]).any())
        if lead == 0 and conventions.decimal is None and differing.any() and not is_evident:
            self._has_two_readings(differing, numbers, other, conventions.file)
            dressed = differing
        if scales := fractions_among_percents(self.texts, numbers):
            numbers = self._on_one_scale(numbers, *scales)
        elif dressed.any():
            self._say("numbers_read", f"is read as numbers: {self._reading(dressed, numbers)}.")
        return numbers

    def _mixes_currencies(self, firsts: pd.Index) -> None:
        one, another = (self.cell(self.texts.index == at) for at in firsts[:2])
        message = (
            f"Column {quoted(self.name)} mixes currencies: it has {one}, and {another}. Convert "
            "them to one currency."
        )
        self.refusals.append(InputError(message))

    def _has_two_readings(self, which: Mask, by_point: Floats, by_comma: Floats, file: str) -> None:
        point, comma = (number_text(each[which.argmax()]) for each in (by_point, by_comma))
        message = (
            f"Column {quoted(self.name)} can be read in two ways: {self.cell(which)} is {point} "
            f"with a decimal point, and {comma} with a decimal comma. Set the decimal mark."
        )
        answers = {f"It is {point}": DecimalMark.POINT, f"It is {comma}": DecimalMark.COMMA}
        self.refusals.append(Ambiguous(message, "decimal", answers, file))

    def _are_codes(self, filled: Mask) -> bool:
        """Whether, as numbers, they would lose a digit, or two of them would become one."""
        digits = self._match("[0-9]+(?:[eE][0-9]+)?")
        if self._share(digits, filled) < 0.5 or not self._match(r"\w+")[filled].all():
            return False
        if self._match(f"0[0-9]+|[0-9]{{{EXACT_DIGITS + 1},}}").any():
            return True
        numbers = parse_numbers(self.texts[digits].drop_duplicates(), DecimalMark.POINT)
        return len(np.unique(numbers)) < len(numbers)

    def _on_one_scale(self, numbers: Floats, percents: Mask, shares: Mask) -> Floats:
        """That of most cells."""
        to_shares = self.counts[percents].sum() <= self.counts[shares].sum()
        moved, factor = (percents, 0.01) if to_shares else (shares, 100)
        numbers = numbers.copy()
        numbers[moved] = [float(number_text(factor * number)) for number in numbers[moved]]
        self._say(
            "numbers_read",
            "mixes percentages with shares of 1, and is read on one scale: "
            f"{self._reading(moved & (numbers != 0), numbers)}.",
        )
        return numbers

    def _as_dates(self, filled: Mask, conventions: Conventions) -> pd.Series | None:
        if self._share(dates.look_like_dates(self.texts).to_numpy(bool), filled) < _MOSTLY:
            return None
        order = dates.evident_order(self.texts) or conventions.dates
        days = dates.parse_dates(self.texts, order or DateOrder.MONTH_FIRST)
        read = days.notna().to_numpy()
        if not self._accept(read, filled, "date"):
            return None
        self.reading = Reading(dates=order)
        if (short := read & dates.have_short_years(self.texts)).any():
            self._say(
                "dates_read",
                f"has years of two digits, read as 19{dates.LAST_CENTURY_FROM} to "
                f"20{dates.LAST_CENTURY_FROM - 1}: {self.cell(short)} is in "
                f"{days[short.argmax()].year}. If that is wrong, write the years in full.",
            )
        if order is None and dates.depend_on_order(self.texts).any():
            both = pd.DataFrame({each: dates.parse_dates(self.texts, each) for each in DateOrder})
            self.either_way = both.iloc[self.codes].set_axis(self.rows)
        return days

    def _accept(self, read: Mask, filled: Mask, thing: str) -> bool:
        """Whether enough cells read as `thing`. Either way, say what becomes of the rest."""
        share, strays = self._share(read, filled), filled & ~read
        stray_cells = int(self.counts[strays].sum())
        is_scale = thing == "number" and stray_cells > 1 and filled.sum() <= _FEW_VALUES
        if is_scale or not (share >= _MOSTLY or (share > 0.5 and stray_cells == 1)):
            if share >= 0.5:
                self._say(
                    "mixed_column",
                    f"mixes {thing}s with words such as {self.cell(strays)}, so it is read as "
                    f"categories. If it should be {thing}s, correct or empty those cells.",
                    warning=not is_scale,
                )
            return False
        if stray_cells:
            self.unread = strays | self.among(ERROR_MARKS)
            self._say(
                "unreadable_cells",
                f"is read as {thing}s, and {counted(stray_cells, 'other cell')} as missing, "
                f"starting with {self.cell(strays)}. Correct such cells to have them count.",
                warning=True,
            )
        self._say_missing(~filled)
        return True

    def _as_categories(self, kind: Kind) -> pd.Categorical:
        missing = self.among(MISSING_MARKS)
        self._say_missing(missing)
        kept = np.flatnonzero(~missing)
        texts = [unicodedata.normalize("NFC", text) for text in self.texts.to_numpy(object)[kept]]
        keys = list(map(spelling_key(texts), texts))
        # The commonest spelling names a category; the order of the rows plays no part.
        ranked = sorted(zip(keys, (-self.counts[kept]).tolist(), texts, strict=True))
        names: dict[str, str] = {}
        merged = [(text, key) for key, _, text in ranked if names.setdefault(key, text) != text]
        if len(names) <= _FEW_VALUES:  # in the order of their own names, and not their synonyms'
            names = dict(sorted(names.items(), key=lambda each: value_key(each[1])))
        index, places = {key: at for at, key in enumerate(names)}, np.full(len(self.texts), -1)
        places[kept] = [index[key] for key in keys]
        if len(merged) and kind is Kind.CATEGORY:
            pairs = ", ".join(f"{quoted(text)} as {quoted(names[key])}" for text, key in merged[:4])
            more = f", and {counted(len(merged) - 4, 'more spelling')}" if len(merged) > 4 else ""
            self._say("values_merged", f"counts {pairs}{more}.")
        if "na" in names:
            self._say(
                "missing_marks",
                f"keeps {quoted(names['na'])} as a category. If it means “missing”, empty those "
                "cells.",
            )
        return pd.Categorical.from_codes(
            places[self.codes], pd.Index(list(names.values()), dtype=str)
        )

    def _is_prose(self, filled: Mask) -> bool:
        varied = filled.sum() > max(_FEW_VALUES, 0.25 * self.counts[filled].sum())
        return bool(varied and self.texts[filled].str.count(r"\S+").mean() >= _TEXT_WORDS)

    def among(self, marks: frozenset[str]) -> Mask:
        lower = pc.utf8_lower(pa.array(self.texts))
        return np.asarray(pc.is_in(lower, pa.array(marks, lower.type)))

    def _match(self, pattern: str) -> Mask:
        return self.texts.str.fullmatch(pattern).to_numpy(bool)

    def _share(self, part: Mask, whole: Mask) -> float:
        return int(self.counts[part].sum()) / max(int(self.counts[whole].sum()), 1)

    def cell(self, which: Mask) -> str:
        first = which.argmax()
        return f"{quoted(self.texts[first])} in row {self.rows[(self.codes == first).argmax()]}"

    def _reading(self, which: Mask, numbers: Floats) -> str:
        return f"{self.cell(which)} was taken as {number_text(numbers[which.argmax()])}"

    def _say_missing(self, missing: Mask) -> None:
        if missing.any() and (marked := missing & self.texts.ne("").to_numpy(bool)).any():
            cells = counted(int(self.counts[marked].sum()), "cell")
            marks = listed(self.texts[marked].unique())
            self._say("missing_marks", f"has {marks} in {cells}, read as missing.")

    def _say(self, code: str, predicate: str, *settings: str, warning: bool = False) -> None:
        self.notices.append(
            Notice(code, f"Column {quoted(self.name)} {predicate}", warning, settings)
        )


def as_texts(cells: pd.Series) -> pa.Array:
    """A gap is the empty text."""
    if cells.dtype == "category" and cells.cat.categories.dtype == np.float32:
        cells = cells.cat.rename_categories(widened(cells.cat.categories.to_numpy()))
    texts = pa.array(cells if cells.dtype == "str" else cells.astype(str), pa.large_string())
    whole = texts.combine_chunks() if isinstance(texts, pa.ChunkedArray) else texts
    return whole.fill_null("")


def other_mark(mark: DecimalMark) -> DecimalMark:
    return next(each for each in DecimalMark if each != mark)
