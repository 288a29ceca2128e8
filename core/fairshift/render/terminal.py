"""Results go to standard output; progress and notices go to standard error."""

import json
import os
import re
import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress

import pandas as pd
from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from fairshift.metrics.finding import Finding, Verdict
from fairshift.notices import InputError, Notice, Progress, quoted
from fairshift.options import as_flag
from fairshift.render import formats
from fairshift.render.blocks import Block, Bullets, Prose, Sheet
from fairshift.render.finding import verdict_sentence
from fairshift.render.scene import as_plain_data

_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")
_UNLIMITED = 1000


def inert(text: object) -> str:
    """A user's text, unable to steer the terminal."""
    return _CONTROL.sub(lambda found: repr(found[0])[1:-1], str(text))


def print_blocks(blocks: Iterable[Block]) -> None:
    for block in blocks:
        if isinstance(block, Sheet) and len(block.frame):
            _print_sheet(block.frame)
        elif isinstance(block, Prose | Bullets):
            for text in filter(None, block.items if isinstance(block, Bullets) else [block.text]):
                print(inert(text), end="\n\n")


def print_unmet(findings: Mapping[str, Finding]) -> None:
    """On standard error, where a pipeline's log shows it. Several are told apart by name."""
    for name, finding in findings.items():
        lead = f"Not met by {quoted(name)}" if name else "Not met"
        if finding.is_of_amounts:
            complain(f"{lead}. {finding.sentence}")
        elif finding.verdict is Verdict.FAILS:
            ratio = formats.decimal(finding.ratio, 4)
            complain(
                f"{lead}: the impact ratio by {finding.attribute} is {ratio}, and "
                f"{finding.target:g} is required."
            )
        elif finding.cause:
            remedy = " --beyond-chance lets that through." if finding.lacks_only_numbers else ""
            complain(f"{lead}. {verdict_sentence(finding)}{remedy}")


def complain(message: str) -> None:
    print(inert(message), file=sys.stderr)


def print_notices(notices: Iterable[Notice]) -> None:
    for notice in notices:
        complain(f"{'Warning' if notice.warning else 'Note'}: {notice.worded(as_flag)}")


def print_json(record: object) -> None:
    print(json.dumps(as_plain_data(record), indent=2))  # in ASCII, for any terminal


def _print_sheet(sheet: pd.DataFrame) -> None:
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
            message = f"Cannot write the output: {error.strerror}. Make room for it."
            raise InputError(message) from None


@contextmanager
def progress() -> Iterator[Progress]:
    with Console(stderr=True).status("Reading") as status:
        yield lambda share, task: status.update(Text(inert(f"{task} ({share:.0%})")))
