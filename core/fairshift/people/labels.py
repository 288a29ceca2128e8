"""The label column becomes positive, negative or unknown."""

import operator
import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from fairshift.arrays import Floats, Ints, Mask
from fairshift.notices import InputError, Notice, counted, listed, quoted
from fairshift.reading.spelling import (
    MISSING_NUMBER_MARKS,
    PLAIN_NUMBER,
    matching_places,
    number_text,
    value_key,
)
from fairshift.reading.table import as_categories, values_in
from fairshift.text import Name, as_label
from fairshift.text.labels import speaks_for_itself

_CUT = re.compile(rf"\s*(>=|<=|>|<|≥|≤)\s*({PLAIN_NUMBER})\s*")
_SIGNS = {"≥": ">=", "≤": "<="}
_RULES = {
    ">=": (operator.ge, "under {}", "{} or more"),
    ">": (operator.gt, "{} or less", "over {}"),
    "<=": (operator.le, "over {}", "{} or less"),
    "<": (operator.lt, "{} or more", "under {}"),
}
NEGATIVE, POSITIVE, UNKNOWN = 0, 1, 2
MAX_LABEL_VALUES = 100
_NO_LABEL = MISSING_NUMBER_MARKS - {"none"}
_YES = frozenset({"1", "true", "yes", "y", "t"})
_NO = frozenset({"0", "false", "no", "n", "f"})
_RANGE = re.compile(rf"(under|over) {PLAIN_NUMBER}|{PLAIN_NUMBER} or (more|less)")


@dataclass(frozen=True)
class LabelCut:
    sign: str
    at: float

    @classmethod
    def parse(cls, text: str) -> "LabelCut | None":
        found = _CUT.fullmatch(text)
        return cls(_SIGNS.get(found[1], found[1]), float(found[2])) if found else None

    @classmethod
    def stated(cls, values: pd.Series, positive: Sequence[str]) -> "LabelCut | None":
        """In a column of words, “>50” is one of the words."""
        return cls.parse(positive[0]) if len(positive) == 1 and values.dtype.kind == "f" else None

    def __str__(self) -> str:
        return f"{self.sign}{number_text(self.at)}"

    @property
    def names(self) -> list[str]:
        """Of the negative side, and the positive."""
        return [name.format(number_text(self.at)) for name in _RULES[self.sign][1:]]

    def passes(self, numbers: Floats | float) -> Mask:
        return np.asarray(_RULES[self.sign][0](numbers, self.at))

    def sides(self, values: pd.Series) -> pd.Series:
        codes = np.where(values.isna(), -1, self.passes(values.to_numpy()))
        return pd.Series(
            pd.Categorical.from_codes(codes, self.names), values.index, name=values.name
        )

    def side_of(self, value: str | None) -> str | None:
        """A side may be named by any number on it, or by a cut of its own."""
        if value is not None and (other := self.parse(value)):
            return self.names[other.sign[0] == self.sign[0]]
        if value is not None and re.fullmatch(PLAIN_NUMBER, value):
            return self.names[int(self.passes(float(value)))]
        return value


@dataclass(frozen=True)
class Call:
    """What to call a value in sentences. With no `column`, it is a value of the label."""

    value: str
    words: str
    column: str | None = None

    def __post_init__(self) -> None:
        if not self.words.strip():
            raise InputError(f"Give some words to call {quoted(self.value)} by.", "call")


@dataclass(frozen=True)
class Outcome:
    """The two sides of the label, in the user's own values and words.

    If it `is_assumed`, nothing shows which side people want, and the positive one is taken.
    """

    column: str
    positive: tuple[str, ...]
    negative: tuple[str, ...]
    favourable_is_positive: bool = True
    # A stored pin's key hashes the repr, and other words do not make other people.
    calls: tuple[Call, ...] = field(default=(), repr=False)
    is_assumed: bool = field(default=False, repr=False)

    @classmethod
    def of(
        cls, column: str, values: Sequence[str], positive: Collection[str], favourable: str | None
    ) -> "Outcome":
        if not 0 < len(positive) < len(values):
            raise InputError(
                f"Some values of {quoted(column)}, but not all, must be positive. "
                f"Choose among {listed(values, most=12)}.",
                "positive",
            )
        return cls(
            column,
            tuple(value for value in values if value in positive),
            tuple(value for value in values if value not in positive),
            favourable is None or find_value(favourable, values, column) in positive,
        )

    def called(self, calls: Iterable[Call]) -> "Outcome":
        values, own = (*self.positive, *self.negative), []
        for call in calls:
            if call.column is None:
                own.append(replace(call, value=find_value(call.value, values, self.column)))
            elif call.column == self.column and (value := matching_value(call.value, values)):
                own.append(replace(call, value=value))
        return replace(self, calls=tuple(own))

    def words_for(self, side: Sequence[str]) -> str:
        """The user's words for a side, if they gave any."""
        return " or ".join(dict.fromkeys(each.words for each in self.calls if each.value in side))

    def brief_name(self, side: Sequence[str]) -> str:
        """For a place that names the column already."""
        values = " or ".join(side) if len(side) <= 4 else f"{side[0]} or {len(side) - 1} others"
        return self.words_for(side) or values

    def label(self, side: Sequence[str]) -> Name:
        """Return one side as a part of a text. A value such as 1 or yes follows its column."""
        if self.words_for(side) or all(map(speaks_for_itself, side)):
            return Name(self.brief_name(side))
        joiner = " " if _RANGE.fullmatch(side[0]) else " = "
        return Name(self.brief_name(side), self.column, joiner)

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

    def _name(self, side: Sequence[str]) -> str:
        return as_label(self.label(side))

    @property
    def favourable(self) -> tuple[str, ...]:
        return self.positive if self.favourable_is_positive else self.negative

    @property
    def unfavourable(self) -> tuple[str, ...]:
        return self.negative if self.favourable_is_positive else self.positive

    @property
    def positive_name(self) -> str:
        return self._name(self.positive)

    @property
    def negative_name(self) -> str:
        return self._name(self.negative)

    @property
    def favourable_name(self) -> str:
        return self._name(self.favourable)

    @property
    def unfavourable_name(self) -> str:
        return self._name(self.unfavourable)


def truth_key(text: str) -> str:
    """Like `value_key`, but 1, true and yes are one value, and so are their opposites."""
    key = value_key(text)
    return "1" if key in _YES else "0" if key in _NO else key


def is_yes_no(names: Sequence[str]) -> bool:
    keys = [truth_key(name) for name in names[:3]]
    return len(set(keys)) == len(keys) and set(keys) <= {"0", "1"}


def matching_value(wanted: str, values: Sequence[str]) -> str | None:
    if (place := matching_places([wanted], values)[0]) >= 0:
        return values[place]
    alike = [value for value in values if truth_key(value) == truth_key(wanted)]
    return alike[0] if len(alike) == 1 else None


def find_value(wanted: str, values: Sequence[str], column: str) -> str:
    """The column's own spelling of a value."""
    if (found := matching_value(wanted, values)) is not None:
        return found
    if not len(values):
        raise empty_column(column)
    raise InputError(
        f"Column {quoted(column)} has no value {quoted(wanted)}. Choose from "
        f"{listed(values, most=12)}."
    )


def empty_column(column: str) -> InputError:
    return InputError(
        f"Column {quoted(column)} is empty. Choose another, or fill it in. If it holds formulas, "
        "open the workbook and save it again, so that their values are stored."
    )


def label_values(values: pd.Series) -> list[str]:
    """The values that a label takes. Beside two others, “NA” or a dash is a missing label."""
    names = values_in(values)
    column = quoted(values.name)
    if len(names) > MAX_LABEL_VALUES:
        raise InputError(
            f"Column {column} has {len(names):,} values, too many for a label. Choose a column "
            "of outcomes, such as yes and no, or cut a number with a positive value like >=70.",
            "positive",
        )
    if len(names) > 2:
        names = [name for name in names if value_key(name) not in _NO_LABEL]
    if len(names) < 2:
        found = f"only the value {listed(names)}" if names else "no values"
        raise InputError(
            f"The label {column} has {found}, so there is nothing to tell apart. Choose a "
            "column with two outcomes, or add rows with the other one."
        )
    return names


def read_labels(
    values: pd.Series, positive: Sequence[str], favourable: str | None
) -> tuple[Outcome, Ints, list[Notice]]:
    column = str(values.name)
    if cut := LabelCut.stated(values, positive):
        values, positive, favourable = cut.sides(values), [cut.names[1]], cut.side_of(favourable)
    names = label_values(values)
    chosen = {find_value(value, names, column) for value in positive}
    outcome = Outcome.of(column, names, chosen, favourable)
    categories = as_categories(values)
    sides = dict.fromkeys(outcome.positive, POSITIVE) | dict.fromkeys(outcome.negative, NEGATIVE)
    by_code = [*(sides.get(name, UNKNOWN) for name in categories.categories), UNKNOWN]
    labels = np.array(by_code, dtype=np.int8)[categories.codes]

    notices = []
    if len(names) > 2:
        message = (
            f"The label {quoted(column)} has {len(names)} values: {listed(outcome.positive)} "
            f"count as positive, and {listed(outcome.negative)} as negative."
        )
        notices.append(Notice("label_sides", message))
    if unknown := int((labels == UNKNOWN).sum()):
        message = (
            f"The label {quoted(column)} is empty or “NA” in {counted(unknown, 'row')}. Such rows "
            "count in the favourable rates and the parity constraint, but not in accuracy or "
            "the error rates."
        )
        notices.append(Notice("unlabelled_rows", message))
    return outcome, labels, notices


def check_same_labels(first: pd.Series, later: pd.Series) -> None:
    """A value that only a second file has would otherwise count as negative."""
    known = set(first.dropna().unique())
    strange = [
        v for v in later.dropna().unique() if v not in known and value_key(str(v)) not in _NO_LABEL
    ]
    if strange and len(known) == 2:
        raise InputError(
            f"The label {quoted(first.name)} is {listed(sorted(known))} in the first file, but "
            f"another has {listed(strange)}. Use the same values in both."
        )
