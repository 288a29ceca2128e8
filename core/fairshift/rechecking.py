"""`recheck`, the way to check a saved review on a new table, from Python and the command line."""

import hashlib
from os import PathLike
from pathlib import Path
from typing import Any

from fairshift.notices import naming
from fairshift.options import ReadOptions, TableLike
from fairshift.questions.recheck.result import RecheckResult
from fairshift.questions.recheck.scoring import NewData
from fairshift.reading.cells import read_cells
from fairshift.reading.frames import as_pandas, empty_error
from fairshift.reading.table import frame_cells, read_bytes, table_from_frame, type_cells
from fairshift.study_file import read_study


def recheck(study: str | PathLike[str], table: TableLike, **reading: Any) -> RecheckResult:
    """Score a saved review's pins on a new table, and judge them by the review's standard.

    Nothing is refitted, and the study is only read.

    Parameters
    ----------
    study : str or path-like
        A study that was saved on the Review page, with or without its data.
    table : data frame, str or path-like
        The new people, with the columns that the pins read. Parity needs no outcomes.
    **reading
        `sheet`, `header_row`, `separator`, `encoding`, `decimal` and `dates`, as in `Study`.

    Returns
    -------
    RecheckResult
        Its `finding` is the chosen pin's, and `to_dict()["pins"]` has every pin's figures.

    Examples
    --------
    >>> result = recheck("review.fairshift", people)
    >>> [(pin["name"], pin["new"]["n"]) for pin in result.to_dict()["pins"]]
    [('Test', 600)]
    """
    options = ReadOptions(**reading)
    path = Path(study)
    with naming(path.name):
        review = read_study(read_bytes(path)).review
    return RecheckResult(review, _opened(table, options))


def read_new_data(data: bytes, file_name: str, options: ReadOptions) -> NewData:
    """Return the table in a file's bytes, both typed and as it is written."""
    with naming(file_name):
        cells = read_cells(data, file_name, options)
        table = type_cells(cells, file_name, hashlib.sha256(data).hexdigest(), options)
    return NewData(table, cells, options)


def _opened(table: TableLike, options: ReadOptions) -> NewData:
    if isinstance(table, str | PathLike):
        path = Path(table)
        return read_new_data(read_bytes(path), path.name, options)
    frame = as_pandas(table)
    cells = frame_cells(frame)
    if cells.frame.empty:
        raise empty_error("table")
    return NewData(table_from_frame(frame, "table", options), cells, options)
