"""Blocks as HTML: a report, a notebook's output and a page's board.

Everything but our own scripts is escaped.
"""

import html
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import date
from pathlib import Path
from typing import Any

import pandas as pd
from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from fairshift.metrics.definitions import Metric
from fairshift.notices import BETWEEN_SENTENCES
from fairshift.render.blocks import Block, Charts
from fairshift.render.card import Card
from fairshift.render.naming import DisplayNames
from fairshift.render.scene import Frame, strict_json
from fairshift.render.text import as_label, as_markup, as_plain

_INTERVAL = re.compile(r" \((.+?)%? to (.+)\)")
_LABEL = re.compile("“([^”]*)”")
_FOLDER = Path(__file__).parent
BOARD_STYLES = _FOLDER / "templates" / "board.css"
CARD_STYLES = _FOLDER / "templates" / "card.css"
SCRUBBER_STYLES = _FOLDER / "scrubber" / "scrubber.css"
SCRUBBER_SCRIPTS = tuple(
    _FOLDER / "scrubber" / f"{name}.js" for name in ("overlay", "slider", "panel", "scrubber")
)
TEMPLATE_FOLDERS = (_FOLDER / "templates", _FOLDER / "scrubber")
TEMPLATES = Environment(
    loader=FileSystemLoader(TEMPLATE_FOLDERS), autoescape=True, undefined=StrictUndefined
)


@dataclass(frozen=True)
class LiveScene:
    """A slider that stands at `index`, along the models that `name` was picked from."""

    name: str
    index: int
    scene: str


@dataclass(frozen=True, eq=False)
class Report:
    """All that a report shows. It holds no rows, and is far smaller than its file."""

    title: str
    first_page: Sequence[Block]
    rest: Sequence[Block]
    live: LiveScene | None = None

    def html(self, names: DisplayNames) -> bytes:
        first, rest = (list(map(names.in_block, each)) for each in (self.first_page, self.rest))
        figures = [c.figure(-1) for b in first + rest if isinstance(b, Charts) for c in b.charts]
        page = TEMPLATES.get_template("report.html").render(
            report=replace(self, first_page=first, rest=rest),
            today=date.today().isoformat(),
            plotly=plotly_script() if figures else "",
            figures=script_data(figures),
            scene=self.live and script_data(names.in_scene(self.live.scene)),
            scrubber=scrubber_script(),
        )
        return page.encode()


def as_html(blocks: Iterable[Block]) -> str:
    """Without their charts, which need a script."""
    macros: Any = TEMPLATES.get_template("blocks.html").module
    return str(macros.show([each for each in blocks if not isinstance(each, Charts)]))


def with_card(frame: Frame, card: Card) -> Frame:
    """A slider's frame that shows this card, drawn here so that the browser only swaps it in."""
    macros: Any = TEMPLATES.get_template("card.html").module
    return replace(frame, card=str(macros.box(card)), card_lines=str(macros.lines(card)))


def with_labels(text: str) -> Markup:
    """Escaped, and with what it quotes set as labels, which a style sheet makes bold."""
    return Markup(_LABEL.sub(r"<q>\1</q>", html.escape(text)))


def as_lead(text: str) -> Markup:
    """The verdict, which is its first sentence, stands out from its evidence."""
    verdict, *rest = BETWEEN_SENTENCES.split(text, maxsplit=1)
    return Markup("<strong>{}</strong> {}").format(with_labels(verdict), with_labels("".join(rest)))


def scrubber_script() -> str:
    paths = (*SCRUBBER_SCRIPTS, _FOLDER / "scrubber" / "standalone.js")
    return "".join(path.read_text("utf-8") for path in paths)


def script_data(value: object) -> str:
    """JSON that no text of a user's can end a script with."""
    return strict_json(value).replace("<", "\\u003c")


def plotly_script() -> str:
    from plotly.offline import get_plotlyjs  # plotly is slow to import

    return get_plotlyjs()


def _table_rows(sheet: pd.DataFrame) -> list[list[str]]:
    """A figure's interval goes below it, and is written short, so that a page holds the table."""
    figures = sheet.columns.intersection([figure.label for figure in Metric])
    stacked = sheet[figures].map(
        lambda cell: _INTERVAL.sub("\n\\1\N{WORD JOINER}–\N{WORD JOINER}\\2", cell)
    )
    return [list(sheet.columns), *sheet.assign(**stacked).to_numpy().tolist()]


TEMPLATES.filters |= {"table_rows": _table_rows, "labels": with_labels, "lead": as_lead}
TEMPLATES.filters |= {"markup": as_markup, "label": as_label, "plain": as_plain}
TEMPLATES.filters["percent"] = "{:.1%}".format
