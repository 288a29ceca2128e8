"""Find the columns of hours, or of shares of full time, that an amount has not been divided by.

Pay for time worked has an elasticity of about 1: the slope of log(pay) on log(hours). A column is
taken for working time if its heading says so and pay rises with it. Under any other heading it
must be a like-for-like column, whose elasticity is near 1 and whose logarithm fits clearly better
than a straight line. So pay that is already hourly is left alone, whatever the table has beside it.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from fairshift.arrays import Floats, Ints
from fairshift.metrics.regression import Regression, Term
from fairshift.metrics.sampling import Sampling
from fairshift.notices import Notice
from fairshift.people.direction import is_pay
from fairshift.questions.analysis.audited import ScoredRows
from fairshift.reading.columns import Kind
from fairshift.reading.table import as_numbers
from fairshift.text import Column, Text, listed
from fairshift.vocabulary import words

_MOST_ROWS = 5000  # evenly spaced, which is plenty for one slope
_LEAST_ELASTICITY = 0.5  # halfway between pay that ignores hours and pay that follows them
_NEAR_ONE = 0.2
_CLEARLY_BETTER = 10  # in twice the log-likelihood: "very strong" on Kass and Raftery's scale


def working_time_columns(
    subject: ScoredRows, rows: Ints, terms: Mapping[str, Term]
) -> tuple[str, ...]:
    """Return such columns. `terms` are the like-for-like columns', on the audited `rows`."""
    cohort = subject.cohort
    amounts = subject.own.raw[rows]
    paid = np.flatnonzero(amounts > 0)
    sample = paid[:: len(paid) // _MOST_ROWS + 1]
    if not len(sample):
        return ()
    y = np.log(amounts[sample])
    found = []
    for column, kind in cohort.kinds.items():
        is_named = words("working_time").is_in(column)
        is_candidate = kind is Kind.NUMBER and (is_named or column in terms)
        if not is_candidate or is_pay(column) or column == subject.column.column:
            continue
        numbers = as_numbers(cohort.frame[column].iloc[subject.rows[rows[sample]]])
        others = [_among(term, sample) for name, term in terms.items() if name != column]
        if _follows(y, numbers, others, is_named=is_named):
            found.append(column)
    return tuple(found)


def _among(term: Term, rows: Ints) -> Term:
    entries = term.entries if isinstance(term.entries, float) else term.entries[rows]
    return replace(term, places=term.places[rows], entries=entries)


def _follows(y: Floats, numbers: Floats, others: Sequence[Term], *, is_named: bool) -> bool:
    """Return whether the amount, whose logarithm is `y`, is about proportional to the numbers."""
    in_logs = Regression([Term.of_logarithm("", numbers), *others], y, Sampling())
    elasticity = in_logs.coefficients[0]
    if is_named:
        return bool(elasticity >= _LEAST_ELASTICITY)
    if abs(elasticity - 1) > _NEAR_ONE:
        return False
    straight = Regression([Term.of_number("", numbers), *others], y, Sampling())
    least_ratio = np.exp(_CLEARLY_BETTER / len(y))  # of the two sums of squared residuals
    return bool(np.sum(straight.residuals**2) > least_ratio * np.sum(in_logs.residuals**2))


def still_to_divide_by(columns: Sequence[str], per: str | None) -> tuple[str, ...]:
    """Return those of the working-time columns that are worth suggesting as the divisor.

    Once the amount is divided by `per`, only another column that is headed as working time is.
    """
    if per is None:
        return tuple(columns)
    named = filter(words("working_time").is_in, columns)
    return tuple(column for column in named if column != per)


def working_time_notice(columns: Sequence[str]) -> Notice:
    message = Text(
        "The amount rises in step with {columns}. If that is hours or a share of full time, divide "
        "by it, or part-time work counts as lower pay in the mean gaps.",
        columns=listed(Column, columns),
    )
    return Notice("working_time", message, warning=True, settings=("per",))
