"""A model file decides on the rows of another file."""

from pathlib import Path

from fairshift.notices import InputError, Notice, listed, naming
from fairshift.options import ReadOptions
from fairshift.reading.as_written import as_written
from fairshift.reading.cells import read_cells
from fairshift.reading.table import read_bytes
from fairshift.render.csv import as_csv, formula_columns
from fairshift.storage.model_file import read_model


def predict_file(
    model: Path,
    file: Path,
    options: ReadOptions,
    reasons: int | None = None,
    details: bool = False,
    any_scale: bool = False,
) -> tuple[bytes, list[Notice]]:
    """The file's rows as CSV in its own conventions, with a score and a decision added."""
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
        named, more = exported.reasons_for_cells(cells, options, scores, reasons, details)
        added |= dict(named.items())
        notices += more
    if taken := [name for name in added if name in cells.frame]:
        raise InputError(f"{file.name} already has {listed(taken)}. Rename or remove such columns.")
    rows = as_written(cells, options).assign(**added)
    if guarded := formula_columns(rows):
        message = (
            f"In {listed(guarded)}, text that starts like a formula is led by an apostrophe, so "
            "that a spreadsheet shows it and does not run it."
        )
        notices.append(Notice("formulas_guarded", message))
    return as_csv(rows, guarded), notices
