"""What every report shares. Everything but our own scripts is escaped."""

import re
from collections.abc import Sequence
from datetime import date
from pathlib import Path

import pandas as pd
from jinja2 import Environment, FileSystemLoader, StrictUndefined

from fairshift.metrics.definitions import Metric
from fairshift.render.scene import Chart, strict_json
from fairshift.render.scrubber import FOLDER, SCRIPTS

_INTERVAL = re.compile(r" \((.+?)%? to (.+)\)")
BOARD_STYLES = Path(__file__).parent / "templates" / "board.css"
TEMPLATES = Environment(
    loader=FileSystemLoader([Path(__file__).parent / "templates", FOLDER]),
    autoescape=True,
    undefined=StrictUndefined,
)


def scrubber_script() -> str:
    return "".join(path.read_text("utf-8") for path in (*SCRIPTS, FOLDER / "standalone.js"))


def script_data(value: object) -> str:
    """JSON that no text of a user's can end a script with."""
    return strict_json(value).replace("<", "\\u003c")


def plotly_script() -> str:
    from plotly.offline import get_plotlyjs  # plotly is slow to import

    return get_plotlyjs()


def filled(template: str, charts: Sequence[Chart], **parts: object) -> bytes:
    figures = [chart.figure(-1) for chart in charts]
    html = TEMPLATES.get_template(template).render(
        charts=charts,
        today=date.today().isoformat(),
        plotly=plotly_script() if charts else "",
        figures_json=script_data(figures),
        **parts,
    )
    return html.encode()


def table_rows(sheet: pd.DataFrame) -> list[list[str]]:
    """A figure's interval goes below it, and is written short, so that a page holds the table."""
    figures = sheet.columns.intersection([figure.label for figure in Metric])
    stacked = sheet[figures].map(
        lambda cell: _INTERVAL.sub("\n\\1\N{WORD JOINER}–\N{WORD JOINER}\\2", cell)
    )
    return [list(sheet.columns), *sheet.assign(**stacked).to_numpy().tolist()]
