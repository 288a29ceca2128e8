"""Columns that a model should be kept from."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from fairshift.cohort.cohort import Cohort, Origin
from fairshift.notices import Notice, counted, quoted
from fairshift.people.codes import code_notice
from fairshift.people.encoding import MAX_CATEGORIES
from fairshift.people.labels import POSITIVE, UNKNOWN
from fairshift.people.left_out import (
    GIVES_AWAY,
    extreme_cell,
    is_identifier,
    is_named_as_score,
    tells,
)
from fairshift.privacy import LEAST_PEOPLE
from fairshift.reading.columns import Kind
from fairshift.reading.spelling import number_text

_ENOUGH_PEOPLE = 50_000


def suspect_features(cohort: Cohort) -> Iterator[tuple[str, Notice]]:
    """The features that a model should not, or cannot fully, learn from."""
    main = cohort.origin == Origin.MAIN
    labelled = main & (cohort.people.labels != UNKNOWN)
    positive = cohort.people.labels[labelled] == POSITIVE
    # A person's further rows would make any number of theirs look like a code.
    once = np.unique(cohort.person_ids[labelled], return_index=True)[1][:_ENOUGH_PEOPLE]
    for column, kind in cohort.features.items():
        values, name = cohort.frame[column], quoted(column)
        if is_identifier(values[main], kind):
            message = f"{name} looks like an identifier, which says nothing of a new person."
            yield column, Notice("identifier", f"{message} Ignore it.", warning=True)
        elif (auc := tells(values[labelled], kind, positive)) < GIVES_AWAY and is_named_as_score(
            column, kind
        ):
            message = (
                f"Our models learn from {name}, which looks like the output of another model. If "
                "it is today's process, say so."
            )
            yield column, Notice("looks_like_score", message, True, ("today",))
        elif auc >= GIVES_AWAY:
            message = (
                f"{name} all but gives the label away, even on its own (AUC {auc:.2f}). If it is "
                "only known after the outcome, ignore it."
            )
            yield column, Notice("label_leak", message, warning=True)
        elif kind is Kind.NUMBER and (
            notice := code_notice(values[labelled].iloc[once], positive[once])
        ):
            yield column, notice
        elif kind is Kind.NUMBER and (extreme := extreme_cell(values)):
            message = (
                f"{name} has {quoted(number_text(round(extreme[1], 2) or extreme[1]))} in row "
                f"{extreme[0]}, so far out that a "
                "logistic model can hardly use the column. If it is a code for “unknown”, empty it."
            )
            yield column, Notice("extreme_value", message, warning=True)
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


def _rare_values(cohort: Cohort, column: str) -> int:
    counts = cohort.people.sampling.counts
    codes = pd.factorize(cohort.frame[column])[0]
    people = pd.Series(cohort.person_ids if counts is None else counts)
    by_value = people[codes >= 0].groupby(codes[codes >= 0])
    return int(((by_value.nunique() if counts is None else by_value.sum()) < LEAST_PEOPLE).sum())
