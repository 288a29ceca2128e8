"""The largest input that is accepted. docs/limits.md explains each."""

from fairshift.notices import InputError
from fairshift.text import Text

MEGABYTE = 2**20
MAX_FILE_BYTES = 500 * MEGABYTE
MAX_UNPACKED_BYTES = 2000 * MEGABYTE  # of a workbook or a Parquet file
MAX_TEXT_BYTES = MAX_FILE_BYTES  # with every cell written out, as it would be in a CSV file
MAX_ROWS = 5_000_000
MAX_COLUMNS = 2_000
MAX_CELLS = 100_000_000
MAX_PEOPLE = 100_000_000_000  # that a column of counts adds up to
MAX_EXPANDED = 2_000_000  # people of such a table whom a model is fitted and scored on
MAX_SUMS = 1_000_000  # rows that a lazy frame's GROUP BY may give
MAX_GROUPS = 200  # of one protected attribute
MAX_TREE_GROUPS = 40  # that trees model, over all attributes and labels
MAX_PERIODS = 1_000  # of a log
MAX_REASONS = 20  # for one decision
_SAMPLE = "Use a sample of its rows, or fewer columns."


def check_bytes(size: int, *, unpacked: bool = False) -> None:
    """Raise `InputError` if a file is too large, either as it is or once `unpacked`."""
    if unpacked:
        limit = MAX_UNPACKED_BYTES
        template = "The file unpacks to {size:,.0f} MB, over the limit of {limit} MB. {remedy}"
    else:
        limit = MAX_FILE_BYTES
        template = "The file is {size:,.0f} MB, over the limit of {limit} MB. {remedy}"
    if size > limit:
        message = Text(template, size=size / MEGABYTE, limit=limit // MEGABYTE, remedy=_SAMPLE)
        raise InputError(message)


def check_text(size: int) -> None:
    """Raise `InputError` if the cells hold too much text. A small file can repeat a long one."""
    if size > MAX_TEXT_BYTES:
        raise too_much_text()


def too_much_text() -> InputError:
    message = Text(
        "Written out, the file's cells hold far more than its size suggests, or more than the "
        "limit of {limit} MB. Leave out the columns of long text, delete any stray cell far from "
        "the table, or use a sample of its rows.",
        limit=MAX_TEXT_BYTES // MEGABYTE,
    )
    return InputError(message)


def check_shape(rows: int, columns: int, remedy: str = _SAMPLE) -> None:
    """Raise `InputError`, with the `remedy`, if a table has too many columns, rows or cells."""
    for count, limit, things in (
        (columns, MAX_COLUMNS, "columns"),
        (rows, MAX_ROWS, "rows"),
        (rows * columns, MAX_CELLS, "cells"),
    ):
        if count > limit:
            template = "The table has {count:,} {things}, over the limit of {limit:,}. {remedy}"
            raise InputError(Text(template, count=count, things=things, limit=limit, remedy=remedy))
