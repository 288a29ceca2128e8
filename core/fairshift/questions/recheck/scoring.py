"""A pin's decisions on a new table: its saved model, or its own column, at the signed threshold."""

from dataclasses import dataclass, replace

from fairshift.metrics.operating import OperatingPoint
from fairshift.metrics.standard import Standard
from fairshift.models.exported import ExportedModel
from fairshift.notices import InputError
from fairshift.options import ReadOptions
from fairshift.people.decisions import scores_wanted
from fairshift.people.labels import matching_value
from fairshift.people.roles import AuditedColumn
from fairshift.questions.analysis.audited import Audit, scored_by
from fairshift.questions.recheck.as_signed import cohort_as_signed
from fairshift.questions.review.pins import Pin, PinRecord
from fairshift.questions.review.repeating import Repeat
from fairshift.reading.ambiguity import refuse_ambiguous
from fairshift.reading.columns import Kind
from fairshift.reading.layout import Cells
from fairshift.reading.spelling import matching_name
from fairshift.reading.table import Table, values_in
from fairshift.text import Name, Text

_MODEL_SCORE = "the model's score"  # the heading under which it joins the table
_LONGEST_COMMAND = 5000  # characters, so that none is cut short


@dataclass(frozen=True, eq=False)
class NewData:
    """A new table, and its untyped `cells`, which a model parses as it did its training rows."""

    table: Table
    cells: Cells
    options: ReadOptions


def decide(pin: Pin, new: NewData, standard: Standard) -> Audit:
    """Return the audit of the pin's decisions on the new rows, or raise `InputError` to say why."""
    record = pin.record
    if pin.model:
        return _by_model(record, pin.model, new)
    if record.point is not None:
        raise InputError("The study does not hold this pin's model. Pin it again, and save that.")
    if record.asked.get("stages"):
        message = Text(
            "A stage counts only the people who reached it. Run its audit on the new file: {line}",
            line=as_command(Repeat.of_pin(record, standard).command()),
        )
        raise InputError(message)
    return _by_column(record, new.table)


def as_command(line: str) -> Name:
    """Return a command line as a part of a text."""
    return Name(line, longest=_LONGEST_COMMAND)


def _by_model(record: PinRecord, model: ExportedModel, new: NewData) -> Audit:
    """Return the model's decisions, which are those of `predict`, on the rows that the pin covers.

    The rows are filtered first, so that those which it does not cover cannot stop the model.
    """
    refuse_ambiguous(new.table.ambiguities, model.features)
    unscored = new.table.with_column(_MODEL_SCORE, 0.0, Kind.NUMBER)
    cohort = cohort_as_signed(record, unscored, scores_wanted(_MODEL_SCORE, high=True))
    cells = replace(new.cells, frame=new.cells.frame.loc[cohort.frame.index])
    # A column on another scale is a finding here. Its warning withdraws any pass.
    scores, notices = model.score_cells(cells, new.options, any_scale=True)
    cohort = replace(
        cohort,
        frame=cohort.frame.assign(**{_MODEL_SCORE: scores}),
        notices=(*notices, *cohort.notices),
    )
    subject = scored_by(cohort, AuditedColumn(_MODEL_SCORE, is_score=True))
    return replace(subject, decided=record.decided).at(OperatingPoint(model.threshold))


def _by_column(record: PinRecord, table: Table) -> Audit:
    """Return the user's own decisions, or their scores at the signed threshold."""
    signed = record.settings.roles.audited
    assert signed is not None
    column = matching_name(signed.column, table.columns) or signed.column
    if signed.is_score:
        cohort = cohort_as_signed(record, table, scores_wanted(column, high=True))
        audited = replace(signed, column=column)
        cohort = replace(cohort, roles=replace(cohort.roles, audited=audited))
        return scored_by(cohort, audited).at(OperatingPoint(record.threshold))

    decided = record.decided
    values = values_in(table.frame[column]) if column in table.kinds else []
    present = tuple(value for value in decided.favourable if matching_value(value, values))
    audited = AuditedColumn(column, is_score=False, favoured=present or decided.favourable)
    cohort = cohort_as_signed(record, table, audited)
    subject = scored_by(cohort, audited)
    known = (*decided.favourable, *decided.unfavourable)
    unknown = [name for name in values_in(cohort.frame[column]) if not matching_value(name, known)]
    unplaced = tuple(dict.fromkeys([*subject.unplaced, *unknown]))
    return replace(subject, decided=decided, unplaced=unplaced).at(OperatingPoint())
