"""Results go to standard output; progress and notices go to standard error."""

import json
import os
import re
import shutil
import sys
import textwrap
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial
from typing import Literal

import pandas as pd
from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text as Unstyled

from fairshift.metrics.finding import Finding
from fairshift.notices import InputError, Notice, Progress
from fairshift.options import as_flag
from fairshift.render.blocks import Advice, Block, Bullets, Facts, Prose, Sheet
from fairshift.render.card import Card
from fairshift.render.finding import verdict_sentence
from fairshift.render.scene import as_plain_data
from fairshift.text import Audience, Column, as_label, as_plain
from fairshift.text.labels import shortened
from fairshift.text.parts import LONGEST_LABEL

_WIDEST_CELL = 30
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")


def inert(text: object) -> str:
    """A user's text, unable to steer the terminal."""
    return _CONTROL.sub(lambda found: repr(found[0])[1:-1], str(text))


def _width() -> int:
    """That of the terminal, or 80 for a pipe or a log."""
    return shutil.get_terminal_size().columns


def _wrapped(text: str, indent: str = "") -> str:
    return textwrap.fill(
        inert(text),
        _width(),
        initial_indent=indent,
        subsequent_indent=2 * indent,
        break_long_words=False,
        break_on_hyphens=False,
    )


def _card_lines(card: Card, audience: Audience) -> Iterator[str]:
    reader = audience.withholding(card.withheld)
    said = partial(as_plain, audience=reader)
    if card.banner:
        yield _wrapped(f"{card.banner.badge.word.upper()}  {said(card.banner.name)}")
    yield _wrapped(f"{card.badge.word.upper()}  {said(card.title)}")
    inside = [said(card.subject), said(card.measure)]
    names = [shortened(as_label(bar.group, reader), LONGEST_LABEL) for bar in card.bars]
    for name, bar in zip(names, card.bars, strict=True):
        line = f"  {name:<{max(map(len, names))}}  {said(bar.rate):>6}  {said(bar.basis)}"
        inside.append(f"{line}  ({bar.remark})" if bar.remark else line)
    if gauge := card.gauge:
        if gauge.target:
            context = f"95% CI {said(gauge.interval)}; target {said(gauge.target)}"
        else:
            context = "; ".join(map(said, gauge.ends))
        inside.append(f"{gauge.name}  {said(gauge.value)}  ({context})")
    inside.append(said(card.reason))
    for heading, chips in card.chips:
        verdicts = "; ".join(f"{said(chip.name)}: {chip.badge.word.lower()}" for chip in chips)
        inside.append(f"{heading}  {verdicts}")
    inside.append(said(card.footnote))
    inside += [f"{heading}: {said(fact)}" for heading, fact in card.facts]
    yield from (_wrapped(line, "  ") for line in inside if line)
    if card.next_step:
        yield _wrapped(f"Next: {said(card.next_step)}")


def print_blocks(blocks: Iterable[Block], audience: Audience) -> None:
    reader = replace(audience, spell=as_flag)
    for block in blocks:
        match block:
            case Card():
                print("\n".join(_card_lines(block, reader)), end="\n\n")
            case Sheet() if block.rows:
                _print_sheet(block.as_frame(reader).map(inert).rename(columns=inert))
            case Facts():
                for name, fact in block.pairs:
                    print(_wrapped(f"{as_label(name, reader)}: {as_label(fact, reader)}"))
                print()
            case Bullets():
                for item in block.items:
                    print(_wrapped(as_plain(item, reader)), end="\n\n")
            case Advice() if block.sentences:
                print(_wrapped(f"Next: {as_plain(block.text, reader)}"), end="\n\n")
            case Prose() if block.sentences:
                print(_wrapped(as_plain(block.text, reader)), end="\n\n")


def print_unmet(findings: Mapping[str, Finding], has_lenient_gate: bool = True) -> None:
    """On standard error, where a pipeline's log shows it. Several are told apart by name."""
    for name, finding in findings.items():
        lead = f"Not met by {as_plain(Column(name))}" if name else "Not met"
        if finding.is_of_amounts:
            complain(f"{lead}. {finding.sentence}")
        elif not finding.passes():
            could_pass = has_lenient_gate and finding.lacks_only_numbers
            remedy = " --beyond-chance lets that through." if could_pass else ""
            complain(f"{lead}. {verdict_sentence(finding)}{remedy}")


def complain(message: str) -> None:
    print(_wrapped(message), file=sys.stderr)


def print_notices(notices: Iterable[Notice], shown: Iterable[Block] = ()) -> None:
    """Without any that the blocks which are `shown` have said."""
    said = {each for block in shown if isinstance(block, Prose) for each in block.sentences}
    for notice in notices:
        if notice.message not in said:
            complain(f"{'Warning' if notice.warning else 'Note'}: {notice.worded(as_flag)}")


def print_json(record: object) -> None:
    print(json.dumps(as_plain_data(record), indent=2))  # in ASCII, for any terminal


def _print_sheet(sheet: pd.DataFrame) -> None:
    """One that is too wide is cut into several, each led by the columns that name its rows."""
    widths = [
        2 + max(*map(len, name.split() or [""]), min(cells.str.len().max(), _WIDEST_CELL))
        for name, cells in sheet.items()
    ]
    lead = list(range(2 if sheet.columns[0] == "Attribute" else 1))
    parts = [lead.copy()]
    for at in range(len(lead), len(widths)):
        if parts[-1] != lead and sum(widths[each] for each in (*parts[-1], at)) > _width():
            parts.append(lead.copy())
        parts[-1].append(at)
    for part in (sheet.iloc[:, each] for each in parts):
        table = Table(box=box.SIMPLE_HEAD, padding=(0, 1, 0, 0), pad_edge=False, show_edge=False)
        for at, name in enumerate(part):
            side: Literal["left", "right"] = "left" if at in lead else "right"
            table.add_column(Unstyled(name), justify=side, overflow="fold")
        for row in part.itertuples(index=False):
            table.add_row(*map(Unstyled, row))
        console = Console(width=_width())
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
        yield lambda share, task: status.update(Unstyled(inert(f"{task} ({share:.0%})")))
