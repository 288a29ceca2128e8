"""Check a model's inputs for common faults, such as label leakage, identifiers and outliers.

These checks only give notices. The columns that are left out unasked are in `screening.py`.
"""

import re
from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd

from fairshift.cohort.cohort import Cohort, Origin
from fairshift.notices import Notice, counted
from fairshift.people.codes import code_notice
from fairshift.people.encoding import MAX_CATEGORIES, people_by_code
from fairshift.people.labels import POSITIVE, UNKNOWN
from fairshift.people.left_out import GIVES_AWAY, is_identifier, single_column_auc
from fairshift.privacy import LEAST_PEOPLE
from fairshift.reading.columns import Kind
from fairshift.reading.spelling import name_key, number_text
from fairshift.text import Cell, Column, Text
from fairshift.threads import in_parallel

_MOST_PEOPLE = 50_000  # on whom a number is tested for being a code, for speed
# Times the 95th percentile of the distances from the median. Once a column with such an outlier is
# standardised, its other values all look alike.
_FAR_OUT = 300
_LEAST_VALUES = 20  # distinct, for that percentile to mean anything
# A test's or a credit bureau's score is an ordinary feature. A bare "score" may be either.
_NAMED_AS_SCORE = re.compile(
    r"^(score|pred|ypred|proba?|pd)$|predict(ed|ion)|probability|(model|risk|decile|today|oof)score"
)


def suspect_features(cohort: Cohort) -> Iterator[tuple[str, Notice]]:
    """Yield each input that a model should not, or cannot fully, be trained on, with a notice.

    A column gets only the first notice that applies, and the gravest are tried first.
    """
    is_main = cohort.origin == Origin.MAIN
    is_labelled = is_main & (cohort.people.labels != UNKNOWN)
    is_positive = cohort.people.labels[is_labelled] == POSITIVE
    # A person's further rows would make any number of theirs look like a code.
    _, first_rows = np.unique(cohort.person_ids[is_labelled], return_index=True)
    first_rows = first_rows[:_MOST_PEOPLE]

    def notice_on(column: str, values: pd.Series, kind: Kind) -> Notice | None:
        if is_identifier(values[is_main], kind):
            return _identifier_warning(column)
        auc = single_column_auc(values[is_labelled], kind, is_positive)
        if auc >= GIVES_AWAY:
            return _leak_notice(column, auc, was_requested=column in cohort.roles.use)
        if _is_named_as_score(column, kind):
            return _score_warning(column)
        if kind is Kind.NUMBER:
            one_a_person = values[is_labelled].iloc[first_rows]
            return code_notice(one_a_person, is_positive[first_rows]) or _outlier_warning(values)
        if kind is Kind.CATEGORY:
            return _lost_categories_notice(cohort, column)
        return None

    inputs = cohort.inputs
    jobs = [partial(notice_on, name, cohort.frame[name], kind) for name, kind in inputs.items()]
    for column, notice in zip(inputs, in_parallel(jobs), strict=True):
        if notice:
            yield column, notice


def _identifier_warning(column: str) -> Notice:
    message = Text(
        "Column {column} looks like an identifier, which says nothing about a new person. Ignore "
        "it.",
        column=Column(column),
    )
    return Notice("identifier", message, warning=True)


def _leak_notice(column: str, auc: float, *, was_requested: bool) -> Notice:
    """Return the notice of label leakage. It is a warning, unless the user asked for the column."""
    message = Text(
        "Column {column} alone predicts the label almost perfectly (AUC {auc:.2f}), so it may leak "
        "the outcome. If it is only known after the outcome, ignore it. If not, ask for it to be "
        "used.",
        column=Column(column),
        auc=auc,
    )
    return Notice("label_leak", message, warning=not was_requested, settings=("ignore", "use"))


def _is_named_as_score(column: str, kind: Kind) -> bool:
    """Return whether a column of numbers or categories is named like another model's output."""
    return bool(_NAMED_AS_SCORE.search(name_key(column))) and kind in (Kind.NUMBER, Kind.CATEGORY)


def _score_warning(column: str) -> Notice:
    message = Text(
        "Our models are trained on {column}, which looks like the output of another model. If it "
        "is your current process, say so.",
        column=Column(column),
    )
    return Notice("looks_like_score", message, warning=True, settings=("today",))


def _outlier_warning(values: pd.Series) -> Notice | None:
    """Return a warning if one number is so far out that, once standardised, the rest look alike."""
    known = values.dropna()
    if known.nunique() < _LEAST_VALUES:
        return None
    distances = (known - known.median()).abs().to_numpy()
    usual_distance = np.quantile(distances[distances > 0], 0.95, method="lower")
    if distances.max() <= _FAR_OUT * usual_distance:
        return None
    farthest = distances.argmax()
    outlier = known.iloc[farthest]
    shown = round(outlier, 2) or outlier  # a tiny number is not shown as 0
    message = Text(
        "Column {column} has {outlier} in row {row:d}, so far out that a logistic model can hardly "
        "use the column. If it is a code for a missing value, empty that cell.",
        column=Column(str(values.name)),
        outlier=Cell(number_text(shown)),
        row=known.index[farthest],
    )
    return Notice("extreme_value", message, warning=True)


def _lost_categories_notice(cohort: Cohort, column: str) -> Notice | None:
    """Return a notice if a column's categories are too many, or too rare, to be all encoded."""
    distinct = cohort.frame[column].nunique()
    if distinct > MAX_CATEGORIES:
        message = Text(
            "Column {column} has {distinct} values. Models tell apart the {most} commonest that at "
            "least {least} people share, and treat the rest alike.",
            column=Column(column),
            distinct=distinct,
            most=MAX_CATEGORIES,
            least=LEAST_PEOPLE,
        )
        return Notice("many_categories", message)
    rare = _count_rare_values(cohort, column)
    if rare:
        message = Text(
            "Column {column} has {values} that under {least} people share. Models do not use such "
            "values, so that a saved model identifies nobody.",
            column=Column(column),
            values=counted(rare, "value"),
            least=LEAST_PEOPLE,
        )
        return Notice("many_categories", message)
    return None


def _count_rare_values(cohort: Cohort, column: str) -> int:
    """Return how many of a column's values fewer than `LEAST_PEOPLE` people have."""
    codes, distinct = pd.factorize(cohort.frame[column])
    is_known = codes >= 0
    counts = cohort.people.sampling.counts
    if counts is None:
        people = people_by_code(codes[is_known], len(distinct), cohort.person_ids[is_known])
    else:
        people = np.bincount(codes[is_known], counts[is_known])
    return int((people < LEAST_PEOPLE).sum())
