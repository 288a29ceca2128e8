"""Columns that a model should be kept from."""

import re
from collections.abc import Iterator

import numpy as np
import pandas as pd

from fairshift.cohort.cohort import Cohort, Origin
from fairshift.notices import Notice, counted, quoted
from fairshift.people.codes import code_notice
from fairshift.people.encoding import MAX_CATEGORIES
from fairshift.people.labels import POSITIVE, UNKNOWN
from fairshift.people.left_out import GIVES_AWAY, is_identifier, tells
from fairshift.privacy import LEAST_PEOPLE
from fairshift.reading.columns import Kind
from fairshift.reading.spelling import name_key, number_text

_ENOUGH_PEOPLE = 50_000
_FAR_OUT = 300
_LEAST_VALUES = 20
_NAMED_AS_SCORE = re.compile(
    r"^(score|pred|ypred|proba?|pd)$|predict(ed|ion)|probability|(model|risk|decile|today|oof)score"
)


def suspect_features(cohort: Cohort) -> Iterator[tuple[str, Notice]]:
    """The features that a model should not, or cannot fully, learn from."""
    main = cohort.origin == Origin.MAIN
    labelled = main & (cohort.people.labels != UNKNOWN)
    positive = cohort.people.labels[labelled] == POSITIVE
    # A person's further rows would make any number of theirs look like a code.
    once = np.unique(cohort.person_ids[labelled], return_index=True)[1][:_ENOUGH_PEOPLE]
    for column, kind in cohort.inputs.items():
        values, name = cohort.frame[column], quoted(column)
        if is_identifier(values[main], kind):
            message = f"{name} looks like an identifier, which says nothing of a new person."
            yield column, Notice("identifier", f"{message} Ignore it.", warning=True)
        elif (auc := tells(values[labelled], kind, positive)) >= GIVES_AWAY:
            message = (
                f"{name} all but gives the label away, even on its own (AUC {auc:.2f}). If it is "
                "only known after the outcome, ignore it. If not, ask for it to be used."
            )
            is_unasked = column not in cohort.roles.use
            yield column, Notice("label_leak", message, is_unasked, ("ignore", "use"))
        elif _is_named_as_score(column, kind):
            message = (
                f"Our models learn from {name}, which looks like the output of another model. If "
                "it is today's process, say so."
            )
            yield column, Notice("looks_like_score", message, True, ("today",))
        elif kind is Kind.NUMBER:
            as_codes = code_notice(values[labelled].iloc[once], positive[once])
            if notice := as_codes or _extreme_notice(values):
                yield column, notice
        elif kind is Kind.CATEGORY and (distinct := values.nunique()) > MAX_CATEGORIES:
            message = (
                f"{name} has {distinct:,} values. Models tell apart the {MAX_CATEGORIES} "
                f"commonest that {LEAST_PEOPLE} people share, and treat the rest alike."
            )
            yield column, Notice("many_categories", message)
        elif kind is Kind.CATEGORY and (rare := _rare_values(cohort, column)):
            message = (
                f"{name} has {counted(rare, 'value')} that under {LEAST_PEOPLE} people share. A "
                "model may name nobody, so it learns nothing from such values."
            )
            yield column, Notice("many_categories", message)


def _is_named_as_score(column: str, kind: Kind) -> bool:
    """A test's or a bureau's score is a feature.

    A bare “score” may be either, and is asked about.
    """
    return bool(_NAMED_AS_SCORE.search(name_key(column))) and kind in (Kind.NUMBER, Kind.CATEGORY)


def _extreme_notice(values: pd.Series) -> Notice | None:
    """Of a number so far out that, once standardised, all others look alike."""
    known = values.dropna()
    if known.nunique() < _LEAST_VALUES:
        return None
    distance = (known - known.median()).abs().to_numpy()
    if distance.max() <= _FAR_OUT * np.quantile(distance[distance > 0], 0.95, method="lower"):
        return None
    row, number = known.index[distance.argmax()], known.iloc[distance.argmax()]
    message = (
        f"{quoted(values.name)} has {quoted(number_text(round(number, 2) or number))} in row "
        f"{row}, so far out that a logistic model can hardly use the column. If it is a code for "
        "“unknown”, empty it."
    )
    return Notice("extreme_value", message, warning=True)


def _rare_values(cohort: Cohort, column: str) -> int:
    counts = cohort.people.sampling.counts
    codes = pd.factorize(cohort.frame[column])[0]
    people = pd.Series(cohort.person_ids if counts is None else counts)
    by_value = people[codes >= 0].groupby(codes[codes >= 0])
    return int(((by_value.nunique() if counts is None else by_value.sum()) < LEAST_PEOPLE).sum())
