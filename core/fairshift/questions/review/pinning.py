"""Make a pin from one point of a model's frontier, or from an audited column.

A pin depends only on its own analysis, and never on the other pins of a review.
"""

import hashlib
from collections.abc import Sequence
from dataclasses import replace
from importlib.metadata import version
from typing import Any

import numpy as np

from fairshift.arrays import Ints
from fairshift.cohort.analysis_settings import AnalysisSettings
from fairshift.cohort.cohort import Cohort, public_names
from fairshift.metrics.cautions import group_cautions
from fairshift.metrics.comparison import Process
from fairshift.metrics.definitions import Metric
from fairshift.metrics.operating import OperatingPoint
from fairshift.metrics.rates import nan_as_none
from fairshift.notices import InputError, Notice, without_cells
from fairshift.people.decisions import decisions_as_named
from fairshift.people.labels import Outcome
from fairshift.people.left_out import left_out
from fairshift.people.roles import Today
from fairshift.questions.analysis.audited import Audit, kept_column
from fairshift.questions.analysis.frontier import Tradeoff, refit_cautions, trace
from fairshift.questions.analysis.workspace import Workspace
from fairshift.questions.review.pins import PathStep, Pin, PinRecord
from fairshift.questions.shared.inside import reversal_at, to_keep
from fairshift.questions.shared.raised import raised_notices
from fairshift.render.phrases import TODAY, describe_today
from fairshift.text import Text
from fairshift.text.audience import OWNER


def pin_model(work: Workspace, name: str, result: Tradeoff, index: int) -> Pin:
    """Return the pin of the frontier's point at `index`, which may count from the end.

    Its baseline is that of the Trade-off page: the current process, or the unconstrained model.
    """
    frontier = result.frontier
    cohort = result.cohort
    index %= len(frontier.points)
    processes = [result.process(step) for step in range(len(frontier.points))]
    process = processes[index]
    path = tuple(
        PathStep(point, processes[step].groups, reversal_at(result, step), processes[step].doubts)
        for step, point in enumerate(frontier.points)
    )
    ratios = result.metrics.estimates[Metric.IMPACT_RATIO].value.tolist()
    accuracies = result.metrics.estimates[Metric.ACCURACY].value.tolist()

    decided = cohort.outcome
    current_process = None
    if today := cohort.roles.today:
        # A model that replaces a column of decisions gives the same things, such as a loan.
        decided = decisions_as_named(cohort.frame[today.column], today, decided, cohort.roles.calls)
        current_process = current_process_record(work, result)

    notices = [
        *refit_cautions(result, index),
        *raised_notices(result, index),
        *result.notices_at(index),
    ]
    reversal = path[index].turned
    record = PinRecord(
        **_common_fields(work, name, cohort, result.split.scored, process, decided),
        settings=result.settings,
        index=index,
        point=frontier.points[index],
        threshold=float(frontier.thresholds[index]),
        baseline=result.settings,
        frontier=tuple(zip(map(nan_as_none, ratios), map(nan_as_none, accuracies), strict=True)),
        cautions=_cautions(work, cohort, process, decided, result.metrics.cautions[index], notices),
        notes=(reversal,) if reversal else (),
        is_refit=result.split.is_cross_fitted,
        inside=to_keep(result.insides[index]) if result.settings.learner.has_c else None,
        path=path,
        used_on_request=tuple(left_out(work.sources.table, cohort.features)),
        doubts=process.doubts,
    )
    return Pin(record, result.exported(index), current_process)


def column_record(
    work: Workspace,
    process: Process,
    audit: Audit,
    settings: AnalysisSettings,
    baseline: Audit | None = None,
    **more: Any,
) -> PinRecord:
    """Return the record of an audited column, with the figures that its audit shows.

    `baseline` is the audit of any column that it is compared to. `more` are `PinRecord` fields.
    """
    subject = audit.subject
    cohort = subject.cohort
    roles = replace(settings.roles, audited=audit.cut.column)
    baseline_settings = None
    if baseline:
        today = Today(**vars(baseline.cut.column), threshold=baseline.threshold)
        baseline_settings = AnalysisSettings(replace(roles, today=today))
    return PinRecord(
        **_common_fields(work, process.name, cohort, subject.rows, process, subject.decided),
        settings=replace(settings, roles=roles, operating_point=audit.cut.point),
        index=None,
        point=None,
        threshold=float(audit.threshold),
        baseline=baseline_settings,
        frontier=(),
        cautions=_cautions(work, cohort, process, subject.decided, audit.cautions, subject.notices),
        doubts=process.doubts,
        **more,
    )


def refit_differs(work: Workspace, record: PinRecord) -> bool:
    """Return whether a pin's model, trained again by this version, gives other counts."""
    if record.index is None:
        return False
    try:
        refitted = trace(work, record.settings).process(record.index)
    except (InputError, IndexError):  # this version refuses those settings, or has no such point
        return True
    return not np.array_equal(refitted.tally().cells, record.process.tally().cells)


def current_process_record(work: Workspace, result: Tradeoff) -> PinRecord:
    """Return the record of the current process on all of its rows, and not just the held-out."""
    today = result.cohort.today
    assert today is not None
    roles = replace(result.settings.roles, audited=today.role.as_audited)
    point = OperatingPoint(today.threshold, costs=result.settings.operating_point.costs)
    audit = kept_column(work, roles).at(point)
    process = audit.process(_current_process_name(today.role))
    everyone = process.counts.everyone.n
    held_out = len(result.frontier.people)
    notes = []
    if everyone != held_out:
        template = (
            "These figures are for all {everyone:,} people. Beside a model, the current process is "
            "counted on {held_out:,}."
        )
        notes.append(Text(template, everyone=everyone, held_out=held_out))
    return column_record(work, process, audit, AnalysisSettings(roles), notes=tuple(notes))


def _current_process_name(today: Today) -> str:
    """Return a name such as a user could type for a pin, so with no quotation marks in it."""
    name = Text("{current}: {column}", current=TODAY, column=describe_today(today))
    return "".join(span.text for span in OWNER.spans(name.pieces))


def _common_fields(
    work: Workspace, name: str, cohort: Cohort, rows: Ints, process: Process, decided: Outcome
) -> dict[str, Any]:
    """Return the `PinRecord` fields that a model and an audited column fill in alike."""
    return {
        "name": name.strip(),
        "made_with": version("fairshift"),
        "files": work.files,
        "outcome": cohort.outcome,
        "rows_key": _rows_key(work, cohort, rows, process),
        "groups": process.groups,
        "own_words": None if decided == cohort.outcome else decided,
    }


def _rows_key(work: Workspace, cohort: Cohort, rows: Ints, process: Process) -> str:
    """Return a hash that is equal for pins with the same files, rows, labels, groups and weights.

    Saved pins hold it, so what is hashed must not change.
    """
    file_hashes = [mark.sha256 for mark in work.files.marks]
    # With no label, the cohort's outcome is the audited column itself, which differs between pins.
    label = cohort.outcome if cohort.roles.label else None
    groups = [(cells.attribute, cells.group) for cells in process.groups]
    row_numbers = np.sort(cohort.frame.index[rows])
    people_by_label = process.tally().cells.sum(axis=-1)
    digest = hashlib.sha256(repr((file_hashes, label, groups)).encode())
    digest.update(row_numbers.astype("<i8").tobytes())
    digest.update(people_by_label.astype("<i8").tobytes())
    digest.update(repr(cohort.roles.weight).encode())
    return digest.hexdigest()


def _cautions(
    work: Workspace,
    cohort: Cohort,
    process: Process,
    decided: Outcome,
    first: Sequence[Notice],
    others: Sequence[Notice],
) -> tuple[Text, ...]:
    """Return each message once, naming no cell or small group: `first`, warnings, then the rest."""
    warnings_first = sorted(others, key=lambda notice: not notice.warning)
    notices = [*first, *warnings_first, *group_cautions(process.counts)]
    public = public_names(cohort, process.counts, decided) | work.files.names
    messages = (Text.of(notice.message) for notice in without_cells(notices, public))
    return tuple(dict.fromkeys(messages))
