"""A model's setting, or an audited column, becomes a pin. No other pin has a say in it."""

import hashlib
import math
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


def pin_model(work: Workspace, name: str, result: Tradeoff, index: int) -> Pin:
    """Its baseline is that of the Trade-off page: today's process, or its unconstrained model."""
    frontier, curve, cohort = result.frontier, result.metrics, result.cohort
    index %= len(frontier.points)
    steps = [result.process(at) for at in range(len(frontier.points))]
    x, y = (curve.estimates[m].value.tolist() for m in (Metric.IMPACT_RATIO, Metric.ACCURACY))
    decided, today = cohort.outcome, None
    if column := cohort.roles.today:
        # A model that replaces a column of decisions gives the same things, such as a loan.
        decided = decisions_as_named(
            cohort.frame[column.column], column, decided, cohort.roles.calls
        )
        today = todays_record(work, result)
    notices = [
        *refit_cautions(result, index),
        *raised_notices(result, index),
        *result.notices_at(index),
    ]
    reversal = reversal_at(result, index)
    record = PinRecord(
        **_about(work, name, cohort, result.split.scored, steps[index], decided),
        settings=result.settings,
        index=index,
        point=frontier.points[index],
        threshold=float(frontier.thresholds[index]),
        baseline=result.settings,
        frontier=tuple((_defined(a), _defined(b)) for a, b in zip(x, y, strict=True)),
        cautions=_cautions(work, cohort, steps[index], decided, curve.cautions[index], notices),
        notes=(Text.of(reversal),) if reversal else (),
        is_refit=result.split.is_cross_fitted,
        inside=to_keep(result.insides[index]) if result.settings.learner.has_c else None,
        path=tuple(
            PathStep(point, steps[at].groups, Text.of(reversal_at(result, at)), steps[at].doubts)
            for at, point in enumerate(frontier.points)
        ),
        used_on_request=tuple(left_out(work.sources.table, cohort.features)),
        doubts=steps[index].doubts,
    )
    return Pin(record, result.exported(index), today)


def column_record(
    work: Workspace,
    process: Process,
    audit: Audit,
    settings: AnalysisSettings,
    baseline: Audit | None = None,
    **more: Any,
) -> PinRecord:
    """With the figures that the audit shows. Its `baseline` is the column that it challenges."""
    subject, cohort, cut = audit.subject, audit.subject.cohort, audit.cut
    settings = replace(settings, roles=replace(settings.roles, audited=cut.column))
    beside = None
    if baseline:
        today = Today(**vars(baseline.cut.column), threshold=baseline.threshold)
        beside = AnalysisSettings(replace(settings.roles, today=today))
    return PinRecord(
        **_about(work, process.name, cohort, subject.rows, process, subject.decided),
        settings=replace(settings, operating_point=cut.point),
        index=None,
        point=None,
        threshold=float(audit.threshold),
        baseline=beside,
        frontier=(),
        cautions=_cautions(work, cohort, process, subject.decided, audit.cautions, subject.notices),
        doubts=process.doubts,
        **more,
    )


def refit_differs(work: Workspace, record: PinRecord) -> bool:
    if record.index is None:
        return False
    try:
        again = trace(work, record.settings).process(record.index)
    except (InputError, IndexError):  # this version refuses those settings, or has no such point
        return True
    return not np.array_equal(again.tally().cells, record.process.tally().cells)


def todays_record(work: Workspace, result: Tradeoff) -> PinRecord:
    """Today's process, on all of its rows."""
    today = result.cohort.today
    assert today is not None
    roles = replace(result.settings.roles, audited=today.role.as_audited)
    point = OperatingPoint(today.threshold, costs=result.settings.operating_point.costs)
    audit = kept_column(work, roles).at(point)
    name = f"{TODAY}: {describe_today(today.role)}"
    process, scored = audit.process(name), len(result.frontier.people)
    everyone = process.counts.everyone.n
    note = f"That is for all {everyone:,} people. Beside a model it is counted on {scored:,}."
    return column_record(
        work, process, audit, AnalysisSettings(roles), notes=(note,) if everyone != scored else ()
    )


def _about(
    work: Workspace, name: str, cohort: Cohort, rows: Ints, process: Process, decided: Outcome
) -> dict[str, Any]:
    outcome, groups = cohort.outcome, [(each.attribute, each.group) for each in process.groups]
    label = outcome if cohort.roles.label else None  # with none, it is the audited column itself
    digest = hashlib.sha256(repr(([m.sha256 for m in work.files.marks], label, groups)).encode())
    digest.update(np.sort(cohort.frame.index[rows]).astype("<i8").tobytes())
    digest.update(process.tally().cells.sum(axis=-1).astype("<i8").tobytes())
    digest.update(repr(cohort.roles.weight).encode())
    return {
        "name": name.strip(),
        "made_with": version("fairshift"),
        "files": work.files,
        "outcome": outcome,
        "rows_key": digest.hexdigest(),
        "groups": process.groups,
        "own_words": None if decided == outcome else decided,
    }


def _cautions(
    work: Workspace,
    cohort: Cohort,
    process: Process,
    decided: Outcome,
    first: Sequence[Notice],
    others: Sequence[Notice],
) -> tuple[Text, ...]:
    ranked = [*first, *sorted(others, key=lambda notice: not notice.warning)]
    names = public_names(cohort, process.counts, decided) | work.files.names
    notices = without_cells([*ranked, *group_cautions(process.counts)], names)
    return tuple(dict.fromkeys(Text.of(notice.message) for notice in notices))


def _defined(figure: float) -> float | None:
    return None if math.isnan(figure) else figure
