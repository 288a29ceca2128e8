"""Confine a cohort to the columns that the user's own estimator reads.

The models of the groups are fitted on the same columns. Otherwise our adjustment would let a
column that the user's model never reads change a decision.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.frozen import FrozenEstimator
from sklearn.metrics import roc_auc_score

from fairshift.cohort.analysis_settings import Sources
from fairshift.cohort.cohort import Cohort, OwnColumns
from fairshift.cohort.screening import Screening, screened, with_reasons
from fairshift.enums import ModelKind
from fairshift.models.estimators import estimator_name, is_fitted, positive_classes
from fairshift.models.learners import LEARNERS
from fairshift.models.model_path import Fit
from fairshift.models.own_columns import (
    columns_read_if_fitted,
    fitted_names,
    names_read_as_fitted,
    reads_columns,
)
from fairshift.models.training import stratified_positions
from fairshift.notices import InputError, Notice
from fairshift.people.labels import POSITIVE
from fairshift.people.roles import Role
from fairshift.privacy import LEAST_PEOPLE
from fairshift.reading.spelling import matching_name
from fairshift.text import Column, Name, Text, listed

_NEVER_READ = (Role.LABEL, Role.IGNORED, Role.PERSON)
_ROWS_TO_COMPARE = 10_000  # enough to tell a memorised table, and quick to fit
_SCORED_SHARE = 0.3
_LEAST_ERROR_SHARE = 0.5  # of the pairs that fresh trees misrank: honest tuning seldom halves them


def with_frozen_model(cohort: Cohort, sources: Sources, model: FrozenEstimator) -> Cohort:
    """Return the cohort for a model that is used as it is, so no column is left out or merged."""
    positive_classes(model, cohort.outcome)  # refuses classes that cannot be matched
    read = _columns_in_every_file(names_read_as_fitted(model), sources)
    roles = cohort.roles
    for column in read:
        if roles.by_column.get(column) in _NEVER_READ:
            message = Text(
                "The frozen model reads {column}, whose role here is: {role}. Take that role from "
                "it, or fit the model without it.",
                column=Column(column),
                role=roles.by_column[column],
            )
            raise InputError(message, "model")

    one_hot_columns = [column for each in roles.one_hot for column in each.columns]
    protected = [column for column in read if column in (*roles.protected, *one_hot_columns)]
    others = {column: cohort.kinds[column] for column in read if column not in protected}
    uncrossed = [each for each in cohort.people.attributes if each.name in roles.protected]
    sensitive = dict.fromkeys(protected, Text("a protected attribute"))
    sensitive |= screened(cohort.frame, others, uncrossed, use=others).requested

    message = Text(
        "Your model {name} is used as it is. If it was trained on these same rows, its figures "
        "here are not held-out ones: it looks more accurate than it is, and its gaps may differ on "
        "new people. Use rows that it never saw.",
        name=Name(estimator_name(model)),
    )
    notices = [Notice("model_frozen", message, warning=True)]
    if sensitive:
        message = Text(
            "Your model reads {columns}, and so does our adjustment of it. Some sectors forbid a "
            "decision to rest on that. Check the rules of yours.",
            columns=with_reasons(sensitive),
        )
        notices.append(Notice("reads_protected", message, warning=True))
    return replace(
        cohort,
        own=OwnColumns(tuple(read), tuple(read), reads_protected=bool(protected)),
        screening=Screening(requested=sensitive),
        notices=(*cohort.notices, *notices),
    )


def _columns_in_every_file(names: Sequence[str], sources: Sources) -> list[str]:
    """Return the main table's spelling of each of the model's columns, or refuse a file."""
    for file in filter(None, (sources.table, sources.new, sources.test)):
        absent = [name for name in names if not matching_name(name, file.columns)]
        if absent:
            message = Text(
                "The frozen model reads columns that {file} lacks: {columns}. Add them, or freeze "
                "a whole pipeline that makes them from the table's own.",
                file=Name(file.name),
                columns=listed(Column, absent, most=12),
            )
            raise InputError(message, "model")
    return [sources.table.find(name) for name in names]


def with_model_to_fit(cohort: Cohort, model: BaseEstimator) -> Cohort:
    """Return a screened cohort for an estimator that we fit.

    One that was fitted before, on columns of this table, is fitted again on those.
    """
    offered = list(cohort.inputs)
    before = [matching_name(name, list(cohort.kinds)) for name in fitted_names(model)]
    if all(before):
        offered = [column for column in before if column and column in offered] or offered
    read = offered
    if reads_columns(model):
        read = columns_read_if_fitted(model, cohort.cells(offered)) or offered

    screening = replace(
        cohort.screening,
        merged={name: how for name, how in cohort.screening.merged.items() if name in read},
        requested={name: why for name, why in cohort.screening.requested.items() if name in read},
    )
    notices = cohort.notices
    if is_fitted(model):
        message = Text(
            "Your model {name} is already fitted, but these figures are for a copy that we fitted "
            "again. To use it as it is, pass model=FrozenEstimator(fitted), from sklearn.frozen.",
            name=Name(estimator_name(model)),
        )
        notices = (*notices, Notice("model_refitted", message, warning=True))
    own = OwnColumns(tuple(offered), tuple(read))
    return replace(cohort, own=own, screening=screening, notices=notices)


def memorised_notices(fit: Fit) -> list[Notice]:
    """Warn if a frozen model ranks these rows far better than trees that never saw them can.

    That is the mark of a model that was trained on them. It makes few errors for any group, and so
    would meet every notion that compares errors.
    """
    training = fit.training
    labelled, _ = training.labelled()
    sample = labelled.thinned(_ROWS_TO_COMPARE)
    is_positive = training.people.labels[sample.rows] == POSITIVE
    positions = stratified_positions(is_positive, training.person_ids[sample.rows], training.seed)
    is_scored = positions < _SCORED_SHARE
    if min(np.bincount(2 * is_scored + is_positive, minlength=4)) < LEAST_PEOPLE:
        return []
    rows = sample.rows[is_scored]
    unseen = replace(training, learn=sample.where(~is_scored))
    ours = roc_auc_score(
        is_positive[is_scored], LEARNERS[ModelKind.TREES].unconstrained_scores(unseen, rows)
    )
    scores = fit.unconstrained_scores(fit.inputs(training.features[rows]))
    theirs = roc_auc_score(is_positive[is_scored], scores)
    if 1 - theirs >= _LEAST_ERROR_SHARE * (1 - ours):
        return []
    message = Text(
        "Your model has an AUC of {theirs:.2f} on these rows, where trees that never saw them get "
        "{ours:.2f}. It seems to have been trained on them. Use rows that it never saw.",
        theirs=theirs,
        ours=ours,
    )
    return [Notice("model_memorised", message, warning=True)]
