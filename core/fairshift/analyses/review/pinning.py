"""A model's setting, or an audited column, becomes a pin."""

import hashlib
from dataclasses import dataclass
from importlib.metadata import version

import numpy as np

from fairshift.analyses.audit.analysis import Audit
from fairshift.analyses.cautions import group_cautions, setting_cautions
from fairshift.analyses.review.pins import KINDS_OF_ROW, Files, GroupCells, Pin, PinRecord
from fairshift.analyses.settings import Settings
from fairshift.analyses.split import Scoring
from fairshift.analyses.tradeoff.analysis import Tradeoff
from fairshift.arrays import Ints, Mask
from fairshift.metrics.counts import LabelsAndGroups
from fairshift.metrics.definitions import Metric
from fairshift.models.rule import Rule
from fairshift.models.scored_path import DEFAULT_THRESHOLD
from fairshift.notices import InputError, Notice
from fairshift.tables.decisions import read_scores
from fairshift.tables.labels import Outcome

# Other notices can quote a cell, and neither a pin nor a report may hold one.
_KEPT_NOTICES = frozenset(
    {"identifier", "label_leak", "infers_groups", "no_overlap", "domain_leak", "weights_collapsed"}
    | {"few_new_labels", "no_new_labels", "no_new_groups", "unlabelled_rows", "rows_set_aside"}
    | {"filtered", "no_decision", "label_sides", "refit_differs"}
)


@dataclass(frozen=True, eq=False)
class Candidate:
    """A setting's decisions, on their way to being pinned. `among` picks from the scored rows."""

    settings: Settings
    outcome: Outcome
    rows: Ints
    among: Mask | slice
    people: LabelsAndGroups
    decisions: Mask
    threshold: float
    notices: tuple[Notice, ...]
    place: int | None = None
    rule: Rule | None = None
    frontier: tuple[tuple[float | None, float | None], ...] = ()

    def rows_key(self, files: Files) -> str:
        people = self.people
        digest = hashlib.sha256(
            repr((files, self.outcome, [(a.name, a.groups) for a in people.attributes])).encode()
        )
        for array in (
            self.rows,
            people.labels,
            *(attribute.codes for attribute in people.attributes),
        ):
            digest.update(array.astype("<i8").tobytes())
        return digest.hexdigest()


def of_model(result: Tradeoff, settings: Settings, place: int, threshold: float) -> Candidate:
    counts = result.frontier.at_threshold(threshold)
    metrics = np.column_stack(
        [counts.estimate(f).value for f in (Metric.IMPACT_RATIO, Metric.ACCURACY)]
    )
    return Candidate(
        settings.with_method(result.method),
        result.cohort.outcome,
        result.split.scored,
        slice(None),
        result.frontier.people,
        result.frontier.scores(place) >= threshold,
        threshold,
        (*_refit_cautions(result, place, threshold), *result.notices),
        place,
        Rule(result.final.only(place), threshold, result.cohort.outcome),
        tuple((_defined(ratio), _defined(accuracy)) for ratio, accuracy in metrics),
    )


def _refit_cautions(result: Tradeoff, place: int, threshold: float) -> list[Notice]:
    """A small table's exported model is a refit, whose scores can sit elsewhere than the folds'."""
    if result.split.scoring is not Scoring.OUT_OF_FOLD:
        return []
    refit = result.final.scorer(result.final.encoder.transform(result.cohort.frame))(place)
    now, reported = (int(np.sum(s >= threshold)) for s in (refit, result.frontier.scores(place)))
    if abs(now - reported) <= max(5, 0.15 * min(reported, len(refit) - reported)):
        return []
    message = (
        f"The model to take away is refitted on all rows, and at this threshold decides {now:,} "
        f"of them positive, where the figures count {reported:,}. Check the threshold before use."
    )
    return [Notice("refit_differs", message, warning=True)]


def _defined(metric: float) -> float | None:
    return None if np.isnan(metric) else float(metric)


def of_column(audit: Audit, settings: Settings, beside: Tradeoff | None) -> Candidate:
    """Beside a model, the column is counted on that model's scored rows alone."""
    subject, outcome = audit.subject, audit.subject.cohort.outcome
    audited = subject.cohort.roles.audited
    if beside is None or audited is None:
        return Candidate(
            settings,
            outcome,
            subject.rows,
            slice(None),
            subject.people,
            audit.decisions,
            audit.threshold,
            subject.notices,
        )
    scores = read_scores(
        beside.cohort.frame[audited.column].iloc[beside.split.scored], audited.is_score, outcome
    )
    among = ~np.isnan(scores)
    if not among.any():
        raise InputError("None of the held-out rows has a decision in the audited column.")
    people = beside.frontier.people.take(np.flatnonzero(among))
    return Candidate(
        settings,
        outcome,
        beside.split.scored[among],
        among,
        people,
        scores[among] >= audit.threshold,
        audit.threshold,
        subject.notices,
    )


def make_pin(
    name: str, candidate: Candidate, files: Files, baseline: tuple[Settings, Tradeoff] | None
) -> Pin:
    people, decisions = candidate.people, candidate.decisions
    before = decisions
    if baseline is not None:
        before = baseline[1].frontier.scores(-1)[candidate.among] >= DEFAULT_THRESHOLD
    kinds = people.labels.astype(int) * 4 + decisions * 2 + before
    groups = [GroupCells("", None, tuple(np.bincount(kinds, minlength=KINDS_OF_ROW).tolist()))]
    for each in people.attributes:
        cells = np.bincount(
            each.codes * KINDS_OF_ROW + kinds, minlength=len(each.groups) * KINDS_OF_ROW
        )
        rows = cells.reshape(-1, KINDS_OF_ROW).tolist()
        groups += [
            GroupCells(each.name, group, tuple(row))
            for group, row in zip(each.groups, rows, strict=True)
        ]
    counts = people.count(decisions)
    notices = [
        *setting_cautions(counts, candidate.outcome),
        *(notice for notice in candidate.notices if notice.code in _KEPT_NOTICES),
        *group_cautions(counts),
    ]
    record = PinRecord(
        name.strip(),
        version("fairshift"),
        files,
        candidate.settings,
        candidate.place,
        candidate.rule.family.points[0] if candidate.rule else None,
        float(candidate.threshold),
        candidate.outcome,
        candidate.rows_key(files),
        baseline[0].with_method(baseline[1].method) if baseline else None,
        tuple(groups),
        candidate.frontier,
        tuple(notice.message for notice in notices),
    )
    return Pin(record, candidate.rule)
