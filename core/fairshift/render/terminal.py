"""Results go to standard output; progress and notices go to standard error."""

import json
import os
import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress

import pandas as pd
from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from fairshift.cli.flags import as_flag
from fairshift.notices import InputError, Notice, Progress
from fairshift.questions.records import Record, as_plain_data

_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")
_UNLIMITED = 1000


def inert(text: object) -> str:
    """A user's text, unable to steer the terminal."""
    return _CONTROL.sub(lambda found: repr(found[0])[1:-1], str(text))


def say(*sentences: str) -> None:
    print(inert(" ".join(filter(None, sentences))), end="\n\n")


def complain(message: str) -> None:
    print(inert(message), file=sys.stderr)


def print_notices(notices: Iterable[Notice]) -> None:
    for notice in notices:
        complain(f"{'Warning' if notice.warning else 'Note'}: {notice.worded(as_flag)}")


def print_json(record: Record) -> None:
    print(json.dumps(as_plain_data(record), indent=2))  # in ASCII, for any terminal


def print_sheet(sheet: pd.DataFrame) -> None:
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False)
    for name in sheet:
        table.add_column(Text(inert(name)), justify="right", overflow="fold")
    for row in sheet.itertuples(index=False):
        table.add_row(*(Text(inert(cell)) for cell in row))
    console = Console(width=None if sys.stdout.isatty() else _UNLIMITED)
    with console.capture() as captured:
        console.print(table)
    print(captured.get())


@contextmanager
def to_standard_output() -> Iterator[None]:
    """A reader that stops early, such as head, is no fault. A full disk is."""
    try:
        yield
        sys.stdout.flush()
    except OSError as error:
        with suppress(OSError):  # or Python would try the rest again as it exits
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if not isinstance(error, BrokenPipeError):
            raise InputError(
                f"Cannot write the output: {error.strerror}. Make room for it."
            ) from None


@contextmanager
def progress() -> Iterator[Progress]:
    with Console(stderr=True).status("Reading") as status:
        yield lambda share, task: status.update(Text(inert(f"{task} ({share:.0%})")))
