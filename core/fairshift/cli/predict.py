"""fairshift predict"""

import sys
from pathlib import Path
from typing import Annotated

from typer import Argument

from fairshift.cli import printing
from fairshift.cli.flags import File, ReadFlags, flag, naming
from fairshift.cli.outputs import check_outputs
from fairshift.notices import InputError, Notice, listed
from fairshift.reporting.text.sheets import as_csv, formula_columns
from fairshift.storage.envelope import write_whole
from fairshift.storage.model_file import read_model
from fairshift.tables.cells import read_cells
from fairshift.tables.table import read_bytes, type_cells


def predict(
    model: Annotated[Path, Argument(metavar="MODEL", help="An exported model.")],
    file: File,
    reading: ReadFlags,
    out: Annotated[
        Path | None, flag("OUT.csv", "Where to write. Standard output by default.")
    ] = None,
) -> None:
    """Write the file's rows with a score and a decision added."""
    check_outputs([out], [model, file])
    with naming(model):
        rule = read_model(read_bytes(model))
    with naming(file):
        cells = read_cells(read_bytes(file), file.name, reading.options)
        table = type_cells(cells, file.name, "", reading.options)
        scores = rule.scores(table)
    added = {"fairshift_score": scores, "fairshift_decision": rule.decisions(scores)}
    if taken := [name for name in added if name in cells.frame]:
        raise InputError(f"{file.name} already has {listed(taken)}. Rename or remove such columns.")
    notices, rows = [*rule.unfamiliar(table), *table.notices], cells.frame.assign(**added)
    if guarded := formula_columns(rows):
        message = (
            f"In {listed(guarded)}, text that starts like a formula is led by an apostrophe, so "
            f"that a spreadsheet shows it and does not run it."
        )
        notices.append(Notice("formulas_guarded", message))
    printing.print_notices(notices)
    data = as_csv(rows)
    if out is None:
        sys.stdout.buffer.write(data)
    else:
        write_whole(out, data)
