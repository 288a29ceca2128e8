"""Blocks as HTML, for a page, a slider's frame, a notebook and a report. All text is escaped."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from fairshift.render.blocks import Block, Charts
from fairshift.render.card import Card
from fairshift.text import Audience, as_label, as_markup, as_markup_label, joined
from fairshift.text.audience import OWNER

_FOLDER = Path(__file__).parent
BOARD_STYLES = _FOLDER / "templates" / "board.css"
GRID_STYLES = _FOLDER / "templates" / "grid.css"
CARD_STYLES = _FOLDER / "templates" / "card.css"
TEMPLATE_FOLDERS = (_FOLDER / "templates", _FOLDER / "scrubber")
TEMPLATES = Environment(
    loader=FileSystemLoader(TEMPLATE_FOLDERS),
    autoescape=True,
    undefined=StrictUndefined,
    auto_reload=False,  # or each of a slider's cards would look at the disk
)
TEMPLATES.filters |= {
    "markup": as_markup,
    "slot": as_markup_label,
    "label": as_label,
    "joined": joined,
    "percent": "{:.1%}".format,
}


def as_html(blocks: Iterable[Block], audience: Audience = OWNER) -> str:
    """Return the blocks without their charts, which need a script."""
    macros: Any = TEMPLATES.get_template("blocks.html").module
    return str(macros.show([each for each in blocks if not isinstance(each, Charts)], audience))


def card_html(card: Card, audience: Audience) -> tuple[str, str]:
    """Return the card's box, and the lines that follow it."""
    macros: Any = TEMPLATES.get_template("card.html").module
    return str(macros.box(card, audience)), str(macros.lines(card, audience))
