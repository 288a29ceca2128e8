"""One person: their score, their decision, and the people most like them."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from sklearn.metrics import euclidean_distances

from fairshift.analyses.audit.analysis import Audit, ScoredRows
from fairshift.analyses.tradeoff.analysis import Tradeoff
from fairshift.arrays import Ints, Mask
from fairshift.models.training import Features
from fairshift.notices import InputError, quoted
from fairshift.tables.encoding import Encoder

_NEIGHBOURS = 5


@dataclass(frozen=True, eq=False)
class Person:
    """`score` is NaN for a column of decisions, and `positive` None if the row has no decision.

    `was_fitted` says that our model learnt from this row, and `drivers` what each column adds to
    the log-odds of the favourable decision. `neighbours` are the nearest audited
    rows, each of a different other person, and `neighbours_positive` their decisions.
    """

    row: pd.DataFrame
    score: float
    positive: bool | None
    was_fitted: bool
    drivers: dict[str, float]
    neighbours: pd.DataFrame
    neighbours_positive: Mask


def has_individuals(audit: Audit) -> bool:
    """A row of a table of counts is many people."""
    return not audit.subject.cohort.roles.count


def explain_person(audit: Audit, file_row: int) -> Person:
    subject, cohort = audit.subject, audit.subject.cohort
    if not has_individuals(audit):
        raise InputError(
            f"A row of this table stands for as many people as {quoted(str(cohort.roles.count))} "
            "says, so it is not one person. To look at one, use a table with a row for each.",
            "count",
        )
    numbers = cohort.frame.index.to_numpy()
    if not len(found := np.flatnonzero(numbers == file_row)):
        nearest = numbers[np.abs(numbers - file_row).argmin()]
        raise InputError(f"Row {file_row} holds nobody, or is filtered out. Try row {nearest}.")
    audited = np.flatnonzero(np.isin(subject.rows, found))
    row = subject.rows[audited[0]] if len(audited) else found[0]
    score, positive = np.nan, None
    drivers: dict[str, float] = {}
    if subject.model:
        score, drivers = _by_our_model(*subject.model, row)
        positive = bool(score >= audit.threshold)
    if len(audited):
        score = subject.own.raw[audited[0]] if subject.has_scores else np.nan
        positive = bool(audit.decisions[audited[0]])
    near = _nearest(subject, row)
    return Person(
        cohort.frame.iloc[[row]],
        float(score),
        positive,
        subject.model is not None and not len(audited),
        drivers,
        cohort.frame.iloc[subject.rows[near]],
        audit.decisions[near],
    )


def _by_our_model(result: Tradeoff, point: int, row: int) -> tuple[float, dict[str, float]]:
    """By a model that was not fitted on this row, where there is one."""
    folds = zip(result.split.folds, result.frontier.folds, strict=True)
    model = result.exported(point, next((part for fold, part in folds if row in fold.scored), None))
    person, path = result.cohort.frame[model.features].iloc[[row]], model.path
    score = path.scores(path.inputs(Features(path.encoder.transform(person), person)), 0)
    parts = zip(model.features, model.towards_favourable(person)[0].tolist(), strict=True)
    return float(score[0]), dict(sorted(parts, key=lambda item: -abs(item[1])))


def _nearest(subject: ScoredRows, row: int) -> Ints:
    """Places among the audited rows, by distance in the encoded features."""
    cohort = subject.cohort
    people = cohort.person_ids[subject.rows]
    is_same_row = cohort.frame.index[subject.rows] == cohort.frame.index[row]
    others = np.flatnonzero(~is_same_row & (people != cohort.person_ids[row]))
    if not (cohort.features and len(others)):
        return others[:0]
    frame = cohort.feature_frame(np.append(row, subject.rows[others]))
    X = Encoder.fit(frame, cohort.features).transform(frame)
    if not X.shape[1]:
        return others[:0]
    distances = euclidean_distances(X[[0]], X[1:], squared=True)[0]
    ranked = others[np.argsort(distances, kind="stable")]
    return ranked[~pd.Index(people[ranked]).duplicated()][:_NEIGHBOURS]
