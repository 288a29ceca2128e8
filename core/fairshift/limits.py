"""The largest input that is accepted. docs/limits.md explains each."""

from fairshift.notices import InputError

MEGABYTE = 2**20
MAX_FILE_BYTES = 500 * MEGABYTE
MAX_UNPACKED_BYTES = 2000 * MEGABYTE
MAX_TEXT_BYTES = MAX_FILE_BYTES
MAX_ROWS = 5_000_000
MAX_COLUMNS = 2_000
MAX_CELLS = 100_000_000
MAX_PEOPLE = 100_000_000_000  # that a column of counts adds up to
MAX_EXPANDED = 2_000_000  # people of such a table whom a model is fitted and scored on
MAX_GROUPS = 200
MAX_TREE_GROUPS = 40
MAX_PERIODS = 1_000
MAX_REASONS = 20
_SAMPLE = "Use a sample of its rows, or fewer columns."


def check_bytes(size: int, *, unpacked: bool = False) -> None:
    limit = MAX_UNPACKED_BYTES if unpacked else MAX_FILE_BYTES
    if size > limit:
        raise InputError(
            f"The file {'unpacks to' if unpacked else 'is'} {size / MEGABYTE:,.0f} MB, over the "
            f"limit of {limit // MEGABYTE:,} MB. {_SAMPLE}"
        )


def check_text(size: int) -> None:
    """A small file can repeat one long text in every row."""
    if size > MAX_TEXT_BYTES:
        raise too_much_text()


def too_much_text() -> InputError:
    return InputError(
        "Written out, the file's cells hold far more than its size suggests, or more than the "
        f"limit of {MAX_TEXT_BYTES // MEGABYTE:,} MB. Leave out the columns of long text, delete "
        "any stray cell far from the table, or use a sample of its rows."
    )


def check_shape(rows: int, columns: int, remedy: str = _SAMPLE) -> None:
    for count, limit, things in (
        (columns, MAX_COLUMNS, "columns"),
        (rows, MAX_ROWS, "rows"),
        (rows * columns, MAX_CELLS, "cells"),
    ):
        if count > limit:
            raise InputError(
                f"The table has {count:,} {things}, over the limit of {limit:,}. {remedy}"
            )
