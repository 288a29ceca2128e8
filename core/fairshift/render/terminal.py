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
from typing import Literal

import pandas as pd
from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from fairshift.metrics.finding import Finding
from fairshift.notices import BETWEEN_SENTENCES, InputError, Notice, Progress, quoted
from fairshift.options import as_flag
from fairshift.render.blocks import Advice, Block, Bullets, Prose, Sheet
from fairshift.render.card import Card
from fairshift.render.finding import verdict_sentence
from fairshift.render.scene import as_plain_data
from fairshift.render.text import as_label, as_plain
from fairshift.text import Part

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


def _card_lines(card: Card) -> Iterator[str]:
    def said(part: Part) -> str:
        return as_plain(part, card.audience)

    if card.banner:
        yield _wrapped(f"{card.banner.badge.word.upper()}  {said(card.banner.name)}")
    yield _wrapped(f"{card.badge.word.upper()}  {said(card.title)}")
    inside = [said(card.subject), said(card.measure)]
    names = [quoted(as_label(bar.group, card.audience))[1:-1] for bar in card.bars]
    for name, bar in zip(names, card.bars, strict=True):
        inside.append(
            f"  {name:<{max(map(len, names))}}  {said(bar.rate):>6}  of {said(bar.people)}"
        )
    if gauge := card.gauge:
        sureness = f"95% CI {said(gauge.interval)}; target {said(gauge.target)}"
        inside.append(f"{gauge.name}  {said(gauge.value)}  ({sureness})")
    inside.append(said(card.reason))
    for heading, chips in card.chips:
        verdicts = "; ".join(f"{said(chip.name)}: {chip.badge.word.lower()}" for chip in chips)
        inside.append(f"{heading}  {verdicts}")
    inside.append(said(card.footnote))
    inside += [f"{heading}: {said(fact)}" for heading, fact in card.facts]
    yield from (_wrapped(line, "  ") for line in inside if line)
    if card.next_step:
        yield _wrapped(f"Next: {said(card.next_step)}")


def print_blocks(blocks: Iterable[Block]) -> None:
    for block in blocks:
        if isinstance(block, Card):
            print("\n".join(_card_lines(block.for_reader(spell=as_flag))), end="\n\n")
        elif isinstance(block, Sheet) and len(block.frame):
            _print_sheet(block.frame.map(inert).rename(columns=inert))
        elif isinstance(block, Prose | Bullets):
            for text in filter(None, block.items if isinstance(block, Bullets) else [block.text]):
                print(_wrapped("What to do: " * isinstance(block, Advice) + text), end="\n\n")


def print_unmet(findings: Mapping[str, Finding]) -> None:
    """On standard error, where a pipeline's log shows it. Several are told apart by name."""
    for name, finding in findings.items():
        lead = f"Not met by {quoted(name)}" if name else "Not met"
        if finding.is_of_amounts:
            complain(f"{lead}. {BETWEEN_SENTENCES.split(finding.sentence)[0]}")
        elif not finding.passes():
            remedy = " --beyond-chance lets that through." if finding.lacks_only_numbers else ""
            complain(f"{lead}. {verdict_sentence(finding)}{remedy}")


def complain(message: str) -> None:
    print(_wrapped(message), file=sys.stderr)


def print_notices(notices: Iterable[Notice], shown: Iterable[Block] = ()) -> None:
    """Without the sentences that the blocks which are `shown` have said."""
    said = {s for b in shown if isinstance(b, Prose) for s in BETWEEN_SENTENCES.split(b.text)}
    for notice in notices:
        if new := [each for each in BETWEEN_SENTENCES.split(notice.message) if each not in said]:
            message = replace(notice, message=" ".join(new)).worded(as_flag)
            complain(f"{'Warning' if notice.warning else 'Note'}: {message}")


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
            table.add_column(Text(name), justify=side, overflow="fold")
        for row in part.itertuples(index=False):
            table.add_row(*map(Text, row))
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
        yield lambda share, task: status.update(Text(inert(f"{task} ({share:.0%})")))
