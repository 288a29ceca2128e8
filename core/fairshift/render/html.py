"""A report as one HTML file that opens offline, and the scripts that it carries."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date
from pathlib import Path

from fairshift.render.blocks import Block, Charts
from fairshift.render.scene import Scene, strict_json
from fairshift.render.scene_json import scene_json
from fairshift.render.style import for_audience
from fairshift.render.templating import TEMPLATES
from fairshift.text import Audience, Group, Part

_SCRUBBER = Path(__file__).parent / "scrubber"
SCRUBBER_STYLES = _SCRUBBER / "scrubber.css"
SCRUBBER_SCRIPTS = tuple(
    _SCRUBBER / f"{name}.js" for name in ("loader", "overlay", "box", "slider", "panel", "scrubber")
)


@dataclass(frozen=True)
class LiveScene:
    """A slider that stands at `index`, along the models that `name` was picked from."""

    name: Part
    index: int
    scene: Scene


@dataclass(frozen=True, eq=False)
class Report:
    """All that a report shows. It names no cell, and none of the `withheld` groups.

    With no `rest` it is a one-page summary, which has no script, and so can have no chart.
    """

    title: Part
    first_page: Sequence[Block]
    rest: Sequence[Block]
    live: LiveScene | None = None
    withheld: frozenset[Group] = frozenset()

    def html(self, audience: Audience) -> bytes:
        reader = replace(audience.withholding(self.withheld), see_cells=False)
        blocks = (*self.first_page, *self.rest)
        charts = [chart for each in blocks if isinstance(each, Charts) for chart in each.charts]
        page = TEMPLATES.get_template("report.html").render(
            report=self,
            reader=reader,
            today=date.today().isoformat(),
            plotly=plotly_script() if charts else "",
            figures=script_data([for_audience(chart.figure(-1), reader) for chart in charts]),
            scene=self.live and script_data(scene_json(self.live.scene, reader)),
            scrubber=scrubber_script(),
        )
        return page.encode()


def scrubber_script() -> str:
    paths = (*SCRUBBER_SCRIPTS, _SCRUBBER / "standalone.js")
    return "".join(path.read_text("utf-8") for path in paths)


def script_data(value: object) -> str:
    """Return JSON that no text of a user's can end a script with."""
    return strict_json(value).replace("<", "\\u003c")


def plotly_script() -> str:
    from plotly.offline import get_plotlyjs  # plotly is slow to import

    return get_plotlyjs()
