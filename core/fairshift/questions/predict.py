"""Apply an exported model to the rows of a file."""

from pathlib import Path

from fairshift.notices import InputError, Notice, naming
from fairshift.options import ReadOptions
from fairshift.reading.as_written import as_written
from fairshift.reading.cells import read_cells
from fairshift.reading.table import read_bytes
from fairshift.render.csv import as_csv, formula_columns
from fairshift.storage.model_file import read_model
from fairshift.text import Column, Text, file_label, listed


def predict_file(
    model: Path,
    file: Path,
    options: ReadOptions,
    reasons: int | None = None,
    details: bool = False,
    any_scale: bool = False,
) -> tuple[bytes, list[Notice]]:
    """Return the file's rows as CSV, with a score and a decision added, and any notices.

    The CSV keeps the file's separator and decimal mark. `reasons` is how many reasons to add for
    each refusal, and `details` adds their values. `any_scale` allows a column that is wholly unlike
    the training rows.
    """
    with naming(model.name):
        exported = read_model(read_bytes(model))
    with naming(file.name):
        cells = read_cells(read_bytes(file), file.name, options)
        scores, notices = exported.score_cells(cells, options, any_scale=any_scale)
    added: dict[str, object] = {
        "fairshift_score": scores,
        "fairshift_decision": exported.decisions(scores),
    }
    if reasons is not None:
        columns, on_reasons = exported.reasons_for_cells(cells, options, scores, reasons, details)
        added |= dict(columns.items())
        notices += on_reasons
    clashing = [name for name in added if name in cells.frame]
    if clashing:
        message = Text(
            "The file {file} already has {columns}. Rename or remove such columns. To judge a "
            "review's models on this file as it is, use fairshift recheck.",
            file=file_label(file.name),
            columns=listed(Column, clashing),
        )
        raise InputError(message)
    rows = as_written(cells, options).assign(**added)
    guarded = formula_columns(rows)
    if guarded:
        message = Text(
            "In {columns}, text that starts like a formula is led by an apostrophe, so that a "
            "spreadsheet shows it and does not run it.",
            columns=listed(Column, guarded),
        )
        notices.append(Notice("formulas_guarded", message))
    return as_csv(rows, guarded), notices
