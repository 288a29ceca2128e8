"""Binarise the label: each row's outcome becomes positive, negative or unknown.

The label has two *sides*, each of one value or more. The positive side is the one that a model
detects. The favourable side is the one that people want, and may be either.
"""

import operator
import re
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from fairshift.arrays import Floats, Ints, Mask
from fairshift.notices import InputError, Notice, counted
from fairshift.privacy import LEAST_PEOPLE
from fairshift.reading.spelling import (
    MISSING_NUMBER_MARKS,
    PLAIN_NUMBER,
    matching_indices,
    number_text,
    value_key,
)
from fairshift.reading.table import as_categories, values_in
from fairshift.text import Cell, Column, Name, Text, as_label, listed
from fairshift.text.labels import speaks_for_itself
from fairshift.vocabulary import words

NEGATIVE, POSITIVE, UNKNOWN = 0, 1, 2
MAX_LABEL_VALUES = 100  # a column with more is an amount or an id, and no list of outcomes
NO_LABEL = MISSING_NUMBER_MARKS - {"none"}  # "none" can be an outcome
_YES = frozenset({"1", "true", "yes", "y", "t"})
_NO = frozenset({"0", "false", "no", "n", "f"})
_MOST_VALUES_IN_NAME = 4  # a side with more is named by its first, and a count of the rest


class _Comparison(NamedTuple):
    """What the sign of a cut tests, and how its two sides are named."""

    passes: Callable[[Any, float], Any]
    negative_name: str
    positive_name: str


_COMPARISONS = {
    ">=": _Comparison(operator.ge, "under {}", "{} or more"),
    ">": _Comparison(operator.gt, "{} or less", "over {}"),
    "<=": _Comparison(operator.le, "over {}", "{} or less"),
    "<": _Comparison(operator.lt, "{} or more", "under {}"),
}
_ASCII_SIGNS = {"≥": ">=", "≤": "<="}
_CUT = re.compile(rf"\s*(>=|<=|>|<|≥|≤)\s*({PLAIN_NUMBER})\s*")
_SIDE_OF_A_CUT = re.compile(rf"(under|over) {PLAIN_NUMBER}|{PLAIN_NUMBER} or (more|less)")


@dataclass(frozen=True)
class LabelCut:
    """A threshold on a number, such as >=70. The numbers that pass it are the positive side."""

    sign: str
    at: float

    @classmethod
    def parse(cls, text: str) -> "LabelCut | None":
        """Return the cut that a text such as ">=70" states, or None if it states none."""
        match = _CUT.fullmatch(text)
        if match is None:
            return None
        sign, number = match[1], match[2]
        return cls(_ASCII_SIGNS.get(sign, sign), float(number))

    @classmethod
    def stated(cls, values: pd.Series, positive: Sequence[str]) -> "LabelCut | None":
        """Return the cut that the user gave as a numeric label's one `positive` value, if any.

        In a column of words, ">50" is just one of the words.
        """
        if len(positive) == 1 and values.dtype.kind == "f":
            return cls.parse(positive[0])
        return None

    def __str__(self) -> str:
        return f"{self.sign}{number_text(self.at)}"

    @property
    def names(self) -> list[str]:
        """The names of the negative side and of the positive, such as under 70, and 70 or more."""
        comparison = _COMPARISONS[self.sign]
        number = number_text(self.at)
        return [comparison.negative_name.format(number), comparison.positive_name.format(number)]

    def passes(self, numbers: Floats | float) -> Mask:
        return np.asarray(_COMPARISONS[self.sign].passes(numbers, self.at))

    def sides(self, values: pd.Series) -> pd.Series:
        """Return the name of each number's side. A missing number stays missing."""
        codes = np.where(values.isna(), -1, self.passes(values.to_numpy()))
        sides = pd.Categorical.from_codes(codes, self.names)
        return pd.Series(sides, values.index, name=values.name)

    def side_of(self, value: str | None) -> str | None:
        """Return the name of the side that the user means by a number on it, or by another cut.

        Any other value is returned as it is.
        """
        if value is None:
            return None
        negative, positive = self.names
        other_cut = self.parse(value)
        if other_cut:
            points_the_same_way = other_cut.sign[0] == self.sign[0]
            return positive if points_the_same_way else negative
        if re.fullmatch(PLAIN_NUMBER, value):
            return positive if self.passes(float(value)) else negative
        return value


@dataclass(frozen=True)
class Call:
    """A display name, `words`, for a `value`. With no `column`, that is a value of the label."""

    value: str
    words: str
    column: str | None = None

    def __post_init__(self) -> None:
        if not self.words.strip():
            message = Text(
                "The display name for {value} is empty. Give one.", value=Cell(self.value)
            )
            raise InputError(message, "call")


@dataclass(frozen=True)
class Outcome:
    """The two sides of the label, in the user's own values, with their display names in `calls`.

    If it `is_assumed`, nothing shows which side is favourable, and the positive one is taken.
    So few rows hold the `rare` values that they could be someone's name, so no text spells them.
    """

    column: str
    positive: tuple[str, ...]
    negative: tuple[str, ...]
    favourable_is_positive: bool = True
    # A stored pin's key hashes the repr, which must not change with a display name.
    calls: tuple[Call, ...] = field(default=(), repr=False)
    is_assumed: bool = field(default=False, repr=False)
    rare: tuple[str, ...] = field(default=(), repr=False)

    @classmethod
    def of(
        cls, column: str, values: Sequence[str], positive: Collection[str], favourable: str | None
    ) -> "Outcome":
        """Divide a column's distinct `values` into those that are `positive`, and the rest.

        `favourable` is any value on the favourable side. None means the positive side.
        """
        if not 0 < len(positive) < len(values):
            message = Text(
                "Some values of {column}, but not all, must be positive. Choose among {values}.",
                column=Column(column),
                values=listed(Cell, values, most=12),
            )
            raise InputError(message, "positive")
        favourable_is_positive = (
            favourable is None or find_value(favourable, values, column, "favourable") in positive
        )
        return cls(
            column,
            tuple(value for value in values if value in positive),
            tuple(value for value in values if value not in positive),
            favourable_is_positive,
        )

    def called(self, calls: Iterable[Call]) -> "Outcome":
        """Return it with those of the display names that are for its own values.

        One that names no column must be for such a value, and is refused if it is not.
        """
        values = (*self.positive, *self.negative)
        kept = []
        for call in calls:
            if call.column is None:
                kept.append(
                    replace(call, value=find_value(call.value, values, self.column, "call"))
                )
            elif call.column == self.column:
                value = matching_value(call.value, values)
                if value:
                    kept.append(replace(call, value=value))
        return replace(self, calls=tuple(kept))

    def words_for(self, side: Sequence[str]) -> str:
        """Return the user's display name for a side, or an empty string if they gave none."""
        display_names = dict.fromkeys(call.words for call in self.calls if call.value in side)
        return " or ".join(display_names)

    def _nameable(self, side: Sequence[str]) -> list[str]:
        """Return the side's values that a text may spell out."""
        return [value for value in side if value not in self.rare]

    def brief_name(self, side: Sequence[str]) -> str:
        """Return a side's display name or its values, for a place that names the column already."""
        display_name = self.words_for(side)
        if display_name:
            return display_name
        named = self._nameable(side)
        if not named:
            return "other"
        if len(named) > _MOST_VALUES_IN_NAME:
            named = named[:1]
        if len(named) < len(side):
            named.append(counted(len(side) - len(named), "other"))
        return " or ".join(named)

    def label(self, side: Sequence[str]) -> Name:
        """Return one side as a part of a text. A value such as 1 or yes follows its column."""
        named = self._nameable(side)
        if self.words_for(side) or (named and all(map(speaks_for_itself, named))):
            return Name(self.brief_name(side))
        joiner = " " if _SIDE_OF_A_CUT.fullmatch(side[0]) else " = "
        return Name(self.brief_name(side), self.column, joiner)

    @property
    def favourable(self) -> tuple[str, ...]:
        return self.positive if self.favourable_is_positive else self.negative

    @property
    def unfavourable(self) -> tuple[str, ...]:
        return self.negative if self.favourable_is_positive else self.positive

    # Each side as a part of a text.

    @property
    def positive_label(self) -> Name:
        return self.label(self.positive)

    @property
    def negative_label(self) -> Name:
        return self.label(self.negative)

    @property
    def favourable_label(self) -> Name:
        return self.label(self.favourable)

    @property
    def unfavourable_label(self) -> Name:
        return self.label(self.unfavourable)

    # Each side as a plain string, for data such as the JSON.

    @property
    def positive_name(self) -> str:
        return as_label(self.positive_label)

    @property
    def negative_name(self) -> str:
        return as_label(self.negative_label)

    @property
    def favourable_name(self) -> str:
        return as_label(self.favourable_label)

    @property
    def unfavourable_name(self) -> str:
        return as_label(self.unfavourable_label)


def rare_values(
    values: pd.Series, stated: Collection[str], sizes: Ints | None = None
) -> tuple[str, ...]:
    """Return the values that under five rows hold, and that might therefore name someone.

    A number, a yes or a no names nobody, and one that the user `stated` is part of their question.
    Where every value is as rare, as in a table of counts, rarity says nothing. In a table of sums,
    `sizes` says how many rows each stands for.
    """
    categories = as_categories(values)
    by_code = np.bincount(categories.codes + 1, sizes, len(categories.categories) + 1)
    rows = pd.Series(by_code[1:], categories.categories)  # a missing value has the code −1
    if not (rows >= LEAST_PEOPLE).any():
        return ()
    few = rows.index[(rows > 0) & (rows < LEAST_PEOPLE)]
    return tuple(value for value in few if value not in stated and not _names_nobody(value))


def _names_nobody(value: str) -> bool:
    is_number = re.fullmatch(PLAIN_NUMBER, value) or _SIDE_OF_A_CUT.fullmatch(value)
    return bool(is_number) or words("yes").has(value) or words("no").has(value)


def truth_key(text: str) -> str:
    """Return "1" for any spelling of yes, "0" for any of no, and otherwise the `value_key`."""
    key = value_key(text)
    if key in _YES:
        return "1"
    if key in _NO:
        return "0"
    return key


def matching_value(wanted: str, values: Sequence[str]) -> str | None:
    """Return the one of the `values` that the user means by `wanted`, or None.

    They are matched by spelling or, failing that, with yes, true and 1 counted as one value.
    """
    index = matching_indices([wanted], values)[0]
    if index >= 0:
        return values[index]
    synonyms = [value for value in values if truth_key(value) == truth_key(wanted)]
    return synonyms[0] if len(synonyms) == 1 else None


def find_value(wanted: str, values: Sequence[str], column: str, *settings: str) -> str:
    """Return the column's own spelling of a value, or refuse one that is not among its `values`.

    `settings` are the options that gave the value, which the refusal names.
    """
    match = matching_value(wanted, values)
    if match is not None:
        return match
    if not len(values):
        raise empty_column(column)
    message = Text(
        "Column {column} has no value {wanted}. Choose from {values}.",
        column=Column(column),
        wanted=Cell(wanted),
        values=listed(Cell, values, most=12),
    )
    raise InputError(message, *settings)


def empty_column(column: str) -> InputError:
    """Return the error for a column that has a role and no values."""
    message = Text(
        "Column {column} is empty. Choose another, or fill it in. If it holds formulas, open the "
        "workbook and save it again, so that their values are stored.",
        column=Column(column),
    )
    return InputError(message)


def label_values(values: pd.Series) -> list[str]:
    """Return a label's distinct values, or refuse a column that has too few or too many.

    Beside two other values, NA or a dash is a missing label, and is not returned.
    """
    names = values_in(values)
    column = Column(str(values.name))
    if len(names) > MAX_LABEL_VALUES:
        message = Text(
            "Column {column} has {count} values, too many for a label. Choose a column of "
            "outcomes, such as yes and no, or cut a number with a positive value like >=70.",
            column=column,
            count=len(names),
        )
        raise InputError(message, "positive")
    if len(names) > 2:
        names = [name for name in names if value_key(name) not in NO_LABEL]
    if len(names) >= 2:
        return names
    if names:
        template = (
            "The label {column} has only the value {values}, so there is nothing to tell apart. "
            "Choose a column with two outcomes, or add rows with the other one."
        )
    else:
        template = (
            "The label {column} has no values, so there is nothing to tell apart. Choose a column "
            "with two outcomes, or fill it in."
        )
    raise InputError(Text(template, column=column, values=listed(Cell, names)))


def read_labels(
    values: pd.Series, positive: Sequence[str], favourable: str | None, sizes: Ints | None = None
) -> tuple[Outcome, Ints, list[Notice]]:
    """Return the label's two sides, each row's `POSITIVE`, `NEGATIVE` or `UNKNOWN`, and notices.

    `positive` has the positive values as the user typed them, or one cut such as ">=70". In a
    table of sums, `sizes` says how many rows each stands for.
    """
    column = str(values.name)
    cut = LabelCut.stated(values, positive)
    if cut:
        values = cut.sides(values)
        positive = [cut.names[POSITIVE]]
        favourable = cut.side_of(favourable)
    names = label_values(values)
    positive_as_spelt = {find_value(value, names, column, "positive") for value in positive}
    outcome = Outcome.of(column, names, positive_as_spelt, favourable)
    outcome = replace(outcome, rare=rare_values(values, positive_as_spelt, sizes))

    categories = as_categories(values)
    sides = dict.fromkeys(outcome.positive, POSITIVE) | dict.fromkeys(outcome.negative, NEGATIVE)
    side_by_code = [sides.get(name, UNKNOWN) for name in categories.categories]
    side_by_code.append(UNKNOWN)  # a missing value has the code −1
    labels = np.array(side_by_code, dtype=np.int8)[categories.codes]

    notices = []
    if len(names) > 2:
        notices.append(_sides_notice(outcome))
    is_unlabelled = labels == UNKNOWN
    unlabelled = int(is_unlabelled.sum() if sizes is None else sizes[is_unlabelled].sum())
    if unlabelled:
        notices.append(_unlabelled_notice(column, unlabelled))
    return outcome, labels, notices


def _sides_notice(outcome: Outcome) -> Notice:
    message = Text(
        "The label {column} has {count} values. Counted as positive: {positive}. Counted as "
        "negative: {negative}.",
        column=Column(outcome.column),
        count=len(outcome.positive) + len(outcome.negative),
        positive=listed(Cell, outcome.positive),
        negative=listed(Cell, outcome.negative),
    )
    return Notice("label_sides", message)


def _unlabelled_notice(column: str, rows: int) -> Notice:
    message = Text(
        "The label {column} is empty or NA in {rows}. Such rows count in the selection rates and "
        "the parity constraint, but not in accuracy or the error rates.",
        column=Column(column),
        rows=counted(rows, "row"),
    )
    return Notice("unlabelled_rows", message)


def check_same_labels(first: pd.Series, later: pd.Series) -> None:
    """Refuse a value that only a `later` file has, where the `first` file's label is binary.

    It would otherwise count as negative, though it may be another spelling of the positive value.
    """
    known = set(first.dropna().unique())
    unseen = [value for value in later.dropna().unique() if value not in known]
    unseen = [value for value in unseen if value_key(str(value)) not in NO_LABEL]
    if unseen and len(known) == 2:
        message = Text(
            "The label {column} has {known} in the first file, but another has {unseen}. Use the "
            "same values in both.",
            column=Column(str(first.name)),
            known=listed(Cell, sorted(known)),
            unseen=listed(Cell, unseen),
        )
        raise InputError(message)
