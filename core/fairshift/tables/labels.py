"""The label column becomes positive, negative or unknown."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from fairshift.arrays import Ints
from fairshift.notices import InputError, Notice, counted, listed, quoted
from fairshift.tables.label_cut import LabelCut
from fairshift.tables.spelling import MISSING_NUMBER_MARKS, value_key
from fairshift.tables.table import as_categories

NEGATIVE, POSITIVE, UNKNOWN = 0, 1, 2
MAX_LABEL_VALUES = 100
_NO_LABEL = MISSING_NUMBER_MARKS - {"none"}
_YES = frozenset({"1", "true", "yes", "y", "t"})
_NO = frozenset({"0", "false", "no", "n", "f"})


@dataclass(frozen=True)
class Outcome:
    """The two sides of the label, in the user's own values."""

    column: str
    positive: tuple[str, ...]
    negative: tuple[str, ...]
    favourable_is_positive: bool = True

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

    @property
    def positive_name(self) -> str:
        return _side_name(self.positive)

    @property
    def negative_name(self) -> str:
        return _side_name(self.negative)

    @property
    def favourable_name(self) -> str:
        return self.positive_name if self.favourable_is_positive else self.negative_name

    @property
    def unfavourable_name(self) -> str:
        return self.negative_name if self.favourable_is_positive else self.positive_name


def _side_name(values: Sequence[str]) -> str:
    return " or ".join(values) if len(values) <= 4 else f"{values[0]} or {len(values) - 1} others"


def truth_key(text: str) -> str:
    """Like `value_key`, but 1, true and yes are one value, and so are their opposites."""
    key = value_key(text)
    return "1" if key in _YES else "0" if key in _NO else key


def is_yes_no(names: Sequence[str]) -> bool:
    keys = [truth_key(name) for name in names[:3]]
    return len(set(keys)) == len(keys) and set(keys) <= {"0", "1"}


def matching_value(wanted: str, values: Sequence[str]) -> str | None:
    for key in (value_key, truth_key):
        alike = [value for value in values if key(value) == key(wanted)]
        if len(alike) == 1:
            return alike[0]
    return None


def find_value(wanted: str, values: Sequence[str], column: str) -> str:
    """The column's own spelling of a value."""
    if (found := matching_value(wanted, values)) is not None:
        return found
    raise InputError(
        f"Column {quoted(column)} has no value {quoted(wanted)}. Choose from "
        f"{listed(values, most=12)}."
    )


def label_values(values: pd.Series) -> list[str]:
    """The values that a label takes. Beside two others, “NA” or a dash is a missing label."""
    names = list(as_categories(values).remove_unused_categories().categories)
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
