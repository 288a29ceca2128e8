"""A model's setting, or an audited column, becomes a pin."""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass, replace
from importlib.metadata import version

import numpy as np

from fairshift.arrays import Ints, Mask
from fairshift.cohort.cohort import Cohort, public_names
from fairshift.cohort.plan import Scoring
from fairshift.cohort.settings import Settings
from fairshift.metrics.cautions import group_cautions, setting_cautions
from fairshift.metrics.counts import Counts, People
from fairshift.metrics.definitions import Metric
from fairshift.metrics.operating import OperatingPoint, OwnScores
from fairshift.models.exported import ExportedModel
from fairshift.models.scored_path import ScoredPath
from fairshift.notices import InputError, Notice, without_cells
from fairshift.people.decisions import decisions_as_named, read_scores
from fairshift.people.labels import Outcome
from fairshift.questions.audit.analysis import Audit
from fairshift.questions.review.pins import PathStep, Pin, PinRecord, group_cells
from fairshift.questions.tradeoff.frontier import Tradeoff
from fairshift.questions.workspace import Files


@dataclass(frozen=True, eq=False)
class Candidate:
    """A setting's decisions, on their way to being pinned. `among` picks from the scored rows."""

    settings: Settings
    cohort: Cohort
    rows: Ints
    among: Mask | slice
    people: People
    decisions: Mask
    threshold: float
    cautions: tuple[Notice, ...]
    notices: tuple[Notice, ...]
    index: int | None = None
    model: ExportedModel | None = None
    frontier: tuple[tuple[float | None, float | None], ...] = ()
    notes: tuple[str, ...] = ()
    decided: Outcome | None = None
    path: ScoredPath | None = None
    used_on_request: tuple[str, ...] = ()

    @property
    def outcome(self) -> Outcome:
        return self.cohort.outcome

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
        if people.sampling.masses is not None:
            digest.update(people.sampling.masses.astype("<f8").tobytes())
        return digest.hexdigest()


def of_model(result: Tradeoff, index: int) -> Candidate:
    frontier, metrics = result.frontier, result.metrics
    shown = (metrics.estimates[metric].value for metric in (Metric.IMPACT_RATIO, Metric.ACCURACY))
    return Candidate(
        result.settings,
        result.cohort,
        result.split.scored,
        slice(None),
        frontier.people,
        frontier.decisions(index),
        frontier.thresholds[index],
        tuple(metrics.cautions[index]),
        (*refit_cautions(result, index), *result.notices_at(index)),
        index % len(frontier.points),
        result.exported(index),
        tuple((_defined(x), _defined(y)) for x, y in zip(*shown, strict=True)),
        decided=_todays_words(result),
        path=frontier,
    )


def _todays_words(result: Tradeoff) -> Outcome | None:
    """A model that replaces a column of decisions gives the same things, such as a loan."""
    cohort, today = result.cohort, result.cohort.roles.today
    if today is None:
        return None
    return decisions_as_named(cohort.frame[today.column], today, cohort.outcome, cohort.roles.calls)


def refit_cautions(result: Tradeoff, index: int) -> list[Notice]:
    """A small table's exported model is a refit, whose scores can sit elsewhere than the folds'."""
    if result.split.scoring is not Scoring.OUT_OF_FOLD:
        return []
    frontier = result.frontier
    refit = frontier.final.path.scores(result.fits.applicants, index) >= frontier.thresholds[index]
    now, reported = int(refit.sum()), int(frontier.decisions(index).sum())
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
    settings = replace(
        settings, operating_point=OperatingPoint(audit.threshold, costs=audit.operating_point.costs)
    )
    if beside is None or audited is None:
        return Candidate(
            settings,
            subject.cohort,
            subject.rows,
            slice(None),
            subject.people,
            audit.decisions,
            audit.threshold,
            tuple(audit.cautions),
            subject.notices,
            decided=subject.decided,
        )
    scores = read_scores(beside.cohort.frame[audited.column], audited, outcome)[beside.split.scored]
    among = ~np.isnan(scores)
    if not among.any():
        raise InputError("None of the held-out rows has a decision in the audited column.")
    people = beside.frontier.people.take(np.flatnonzero(among))
    decisions = OwnScores(scores[among], people, audited.sign).decisions(audit.threshold)
    counts, about_all = people.count(decisions), set(group_cautions(audit.counts))
    return Candidate(
        settings,
        subject.cohort,
        beside.split.scored[among],
        among,
        people,
        decisions,
        audit.threshold,
        tuple(setting_cautions(counts, subject.decided)),
        tuple(each for each in subject.notices if each.warning or each not in about_all),
        notes=tuple(_recount(audit.counts, counts)),
        decided=subject.decided,
    )


def _recount(everyone: Counts, held_out: Counts) -> Iterator[str]:
    if everyone.everyone.n == held_out.everyone.n:
        return

    def figures(counts: Counts) -> str:
        right, ratio = (counts.estimate(m).value for m in (Metric.ACCURACY, Metric.IMPACT_RATIO))
        fairness = f", with an impact ratio of {ratio:.2f}" if np.isfinite(ratio) else ""
        return f"right {right:.1%} of the time{fairness}" if np.isfinite(right) else "unjudged"

    yield (
        f"For all {everyone.everyone.n:,} people it is {figures(everyone)}. Here it is "
        f"{figures(held_out)}, because it is recounted on the {held_out.everyone.n:,} held-out "
        "people, on whom our models are scored too."
    )


def make_pin(name: str, candidate: Candidate, files: Files, baseline: Tradeoff | None) -> Pin:
    people, decisions = candidate.people, candidate.decisions
    before = decisions
    if baseline is not None:
        before = baseline.baseline_decisions[candidate.among]
    counts = people.count(decisions)
    others = sorted(candidate.notices, key=lambda notice: not notice.warning)
    names = public_names(candidate.cohort, counts, candidate.decided or candidate.outcome)
    notices = without_cells(
        [*candidate.cautions, *others, *group_cautions(counts)], names | files.names
    )
    record = PinRecord(
        name.strip(),
        version("fairshift"),
        files,
        candidate.settings,
        candidate.index,
        candidate.model.path.points[0] if candidate.model else None,
        float(candidate.threshold),
        candidate.outcome,
        candidate.rows_key(files),
        baseline.settings if baseline else None,
        group_cells(people, decisions, before),
        candidate.frontier,
        tuple(dict.fromkeys(notice.message for notice in notices)),
        candidate.notes,
        None if candidate.decided in (None, candidate.outcome) else candidate.decided,
        tuple(_steps(candidate.path, before)) if candidate.path else (),
        candidate.used_on_request,
    )
    return Pin(record, candidate.model)


def _steps(path: ScoredPath, before: Mask) -> Iterator[PathStep]:
    for at, point in enumerate(path.points):
        yield PathStep(point, group_cells(path.people, path.decisions(at), before))
