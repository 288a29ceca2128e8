"""The design of the like-for-like regression: its rows, its scale, and a term for each column."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from fairshift.arrays import Floats, Ints, Mask
from fairshift.caching import cached_property
from fairshift.metrics.gaps import LEAST_GROUP
from fairshift.metrics.rates import divide
from fairshift.metrics.regression import Term
from fairshift.metrics.sampling import Sampling
from fairshift.notices import InputError, Notice, counted
from fairshift.people.codes import code_notice
from fairshift.people.groups import Attribute, binned
from fairshift.questions.analysis.audited import ScoredRows
from fairshift.questions.audit.amounts.working_time import working_time_columns
from fairshift.reading.columns import Kind
from fairshift.reading.table import as_numbers
from fairshift.text import Column, Text

# The largest column is absorbed. A fit's time grows as the cube of the others' coefficients, and
# its memory as their product with the largest's.
MAX_ABSORBED = 20_000
MAX_TERMS = 2500
SHORT_SCALE = 11  # values, as from 0 to 10
_RARE = 0.02  # up to this share of the rows is left out for a blank, or to allow logarithms
_LEAST_CATEGORY = 2  # people: the only member of a category has nobody to be compared with
# A number is a category, like a grade, if it has this few values and this many people for each.
_FEW_STEPS = 30
_PEOPLE_A_STEP = 10
_BANDS = 5  # for any other number, as in the like-for-like audit of decisions


@dataclass(frozen=True, eq=False)
class Alike:
    """The design of the like-for-like regression, but for the groups' own term.

    Attributes
    ----------
    rows, y, in_logs
        The audited rows that it uses, and their amounts, as logarithms if `in_logs`.
    terms
        A term for each column that says who is alike, on those rows.
    categories
        The same columns on all audited rows, with numbers in bands: a straight line can hide a gap
        that bands show.
    cells
        For each audited row, a code for its combination of the categorical columns' values.
    working_time
        Any columns of the table, such as hours, to which the amount is about proportional.
    """

    rows: Ints
    y: Floats
    in_logs: bool
    terms: tuple[Term, ...]
    categories: tuple[Attribute, ...]
    cells: Ints
    working_time: tuple[str, ...]
    notices: tuple[Notice, ...]

    @classmethod
    def of(cls, subject: ScoredRows, columns: Sequence[str]) -> "Alike":
        amounts = subject.own.raw
        in_logs = bool(columns) and _suits_logarithms(subject)
        banded = {column: categories_of(subject, column) for column in columns}
        categorical = {name: each for name, each in banded.items() if is_category(subject, name)}
        rows, notices = _comparable_rows(subject, categorical, in_logs)

        def values_of(column: str) -> pd.Series:
            return subject.cohort.frame[column].iloc[subject.rows[rows]]

        terms = {}
        for column in columns:
            if column in categorical:
                category = categorical[column].take(rows).without_empty_groups()
                terms[column] = Term(column, category.codes, len(category.groups))
                continue
            terms[column] = Term.of_number(column, as_numbers(values_of(column)))
            if notice := code_notice(values_of(column)):
                notices.append(notice)
        _check_size(list(terms.values()), len(rows))

        working_time = working_time_columns(subject, rows, terms)
        for column in working_time:
            # Pay that is proportional to hours is a straight line only in their logarithm.
            if in_logs and column in terms and column not in categorical:
                terms[column] = Term.of_logarithm(column, as_numbers(values_of(column)))
        y = np.log(amounts[rows]) if in_logs else amounts[rows]
        cells = crossed(len(amounts), *(each.codes for each in categorical.values()))
        return cls(
            rows,
            y,
            in_logs,
            tuple(terms.values()),
            tuple(banded.values()),
            cells,
            working_time,
            tuple(notices),
        )

    @property
    def categorical(self) -> list[str]:
        """The columns that have a coefficient for each value."""
        return [term.name for term in self.terms if term.is_categorical]

    @property
    def cell_terms(self) -> list[Term]:
        """The terms with an effect for each cell, in place of one for each column's values."""
        cells = self.cells[self.rows]
        numbers = [term for term in self.terms if not term.is_categorical]
        return [Term("", cells, int(cells.max()) + 1), *numbers]

    @cached_property
    def curve_terms(self) -> list[Term]:
        """Further terms, which give each number a line of its own in each of its bands.

        It also gets a slope for each value of any categorical column that has few values.
        """
        curves = []
        short_columns = [t for t in self.terms if t.is_categorical and t.size <= _FEW_STEPS]
        for term, column in zip(self.terms, self.categories, strict=True):
            if term.is_categorical:
                continue
            bands = Term(term.name, column.codes[self.rows], len(column.groups))
            number = np.where(term.places == 0, term.entries, 0)  # place 1 marks a missing one
            curves += [bands, *(replace(by, entries=number) for by in (bands, *short_columns))]
        return curves

    def numbers(self, *, is_curved: bool) -> Floats:
        """Return the numbers' part of the design matrix, of shape (row, column)."""
        terms = [*self.cell_terms[1:], *(self.curve_terms if is_curved else ())]
        blocks = [term.matrix().toarray() for term in terms]
        matrix = np.hstack([np.empty((len(self.rows), 0)), *blocks])
        return matrix[:, matrix.any(axis=0)]


def crossed(n_rows: int, *columns: Ints) -> Ints:
    """Return a code from 0 up for each row's combination of these columns' codes."""
    cells = np.zeros(n_rows, np.int64)
    for codes in columns:
        cells = pd.factorize(cells * (int(codes.max()) + 1) + codes)[0]
    return cells


def _suits_logarithms(subject: ScoredRows) -> bool:
    amounts = subject.own.raw
    return not (is_short_scale(amounts) or are_common(subject, amounts <= 0))


def _comparable_rows(
    subject: ScoredRows, categorical: Mapping[str, Attribute], in_logs: bool
) -> tuple[Ints, list[Notice]]:
    """Return the audited rows that the regression can use, and a notice for each kind left out.

    It cannot use an amount that has no logarithm, or the only person in a category. A rare blank is
    an unknown category, which makes nobody alike. A common one is a category of its own.
    """
    amounts = subject.own.raw
    notices = []
    is_kept = amounts > 0 if in_logs else np.ones(len(amounts), bool)
    if not is_kept.all():
        message = Text(
            "Like for like leaves out {rows} with 0 or less in {column}.",
            rows=counted(int((~is_kept).sum()), "row"),
            column=Column(subject.column.column),
        )
        notices.append(Notice("rows_not_compared", message, warning=True))
    heads = Sampling(subject.people.sampling.counts).masses_of(len(amounts))
    for column, category in categorical.items():
        is_blank = subject.cohort.frame[column].isna().to_numpy()[subject.rows]
        if is_blank.any() and not are_common(subject, is_blank):
            is_kept &= ~is_blank
            template = "Like for like leaves out {rows} with nothing in {column}."
            rows = counted(int(is_blank.sum()), "row")
            message = Text(template, rows=rows, column=Column(column))
            notices.append(Notice("rows_not_compared", message))
        sizes = np.bincount(category.codes, is_kept * heads)
        is_alone = is_kept & (sizes[category.codes] < _LEAST_CATEGORY)
        if is_alone.any():
            is_kept &= ~is_alone
            message = Text(
                "Like for like leaves out {rows} whose value in {column} nobody else has.",
                rows=counted(int(is_alone.sum()), "row"),
                column=Column(column),
            )
            notices.append(Notice("rows_not_compared", message))
    return np.flatnonzero(is_kept), notices


def _check_size(terms: Sequence[Term], rows_left: int) -> None:
    """Refuse columns with so many values that nobody is left, or that the fit would not end."""
    categorical = [term for term in terms if term.is_categorical]
    largest_first = sorted(categorical, key=lambda term: -term.size)
    sizes = [term.size for term in largest_first]
    if rows_left and sum(sizes[:1]) <= MAX_ABSORBED and sum(sizes[1:]) <= MAX_TERMS:
        return
    message = Text(
        "There are too many values in {column} to say who is alike: each needs two people, and the "
        "limit is {largest} for one column and {others} for the rest. Use a broader column.",
        column=Column(largest_first[0].name),
        largest=MAX_ABSORBED,
        others=MAX_TERMS,
    )
    raise InputError(message, "within")


def is_short_scale(amounts: Floats) -> bool:
    """Return whether the amounts are a few small values: ratings of 1 to 5, but not pay."""
    return bool(np.abs(amounts).max() < SHORT_SCALE and len(pd.unique(amounts)) <= SHORT_SCALE)


def are_common(subject: ScoredRows, is_marked: Mask) -> bool:
    """Return whether some rows are too common to leave out: overall, or in any one group.

    Leaving them out would then hide a gap.
    """
    if is_marked.mean() > _RARE:
        return True
    for attribute in subject.people.attributes:
        marked = np.bincount(attribute.codes, is_marked)
        # With this floor, a single row in a small group is still rare.
        sizes = np.bincount(attribute.codes).clip(LEAST_GROUP * 2)
        if (divide(marked, sizes) > _RARE).any():
            return True
    return False


def is_category(subject: ScoredRows, column: str, most_steps: int = _FEW_STEPS) -> bool:
    """Return whether a column gets a coefficient for each value, and not one slope.

    A grade does, even if it is written as a number, since its steps need not be even.
    """
    cohort = subject.cohort
    kind = cohort.kinds[column]
    if kind not in (Kind.NUMBER, Kind.DATE) or cohort.roles.edges(column):
        return True
    if kind is Kind.DATE:
        return False
    steps = cohort.frame[column].iloc[subject.rows].nunique()
    return steps <= min(most_steps, subject.people.headcount / _PEOPLE_A_STEP)


def categories_of(subject: ScoredRows, column: str, most_steps: int = _FEW_STEPS) -> Attribute:
    """Return a column as categories. A number with many values is cut into bands."""
    cohort = subject.cohort
    values = cohort.frame[column].iloc[subject.rows]
    counts = subject.people.sampling.counts
    edges = cohort.roles.edges(column) or ()
    if is_category(subject, column, most_steps):
        return Attribute.of(column, binned(values, Kind.CATEGORY, len(values), counts, edges))
    return Attribute.of(column, binned(values, cohort.kinds[column], _BANDS, counts, edges))
