"""Show a result of version 3 as that release did, with its own templates.

Its blocks hold finished English, in which quotation marks set off the user's names and values. So
this module, unlike today's renderer, finds labels and first sentences by regular expressions.
"""

import html
import json
import re
from collections.abc import Iterable, Mapping
from dataclasses import replace
from datetime import date
from pathlib import Path
from typing import Any, TypeAlias

import pandas as pd
from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from fairshift.notices import InputError
from fairshift.pickles.freezing import answer_or_refusal, json_text, without_plotly
from fairshift.pickles.plain import plain
from fairshift.questions.shared.result import figure_of
from fairshift.render import style
from fairshift.render.html import plotly_script, script_data, scrubber_script
from fairshift.render.templating import TEMPLATE_FOLDERS
from fairshift.storage.envelope import stored
from fairshift.storage.v4 import result as v4
from fairshift.storage.v4.old_prose import OldProse
from fairshift.text import Audience
from fairshift.text.labels import shortened

OldBlock: TypeAlias = dict[str, Any]
"""A block's attributes, and its class's name under "kind"."""

_OPENING, _CLOSING = "\N{LEFT DOUBLE QUOTATION MARK}", "\N{RIGHT DOUBLE QUOTATION MARK}"
_LABEL = re.compile(f"{_OPENING}([^{_CLOSING}]*){_CLOSING}")
_BETWEEN_SENTENCES = re.compile(f"(?<=[.?]) (?![^{_OPENING}]*{_CLOSING})")
_INTERVAL = re.compile(r" \((.+?)%? to (.+)\)")
_LONGEST_NAME = 200  # characters, after which that release cut a display name short
# The keys of a chart's layout, or of a scene, whose values a reader sees.
_SHOWN_KEYS = {"title", "text", "ticktext", "headline", "note", "warning", "advice"}
# The headings of the columns in which an interval went below its figure.
_METRIC_HEADINGS = {
    "Accuracy",
    "Precision",
    "Recall",
    "F1",
    "Balanced accuracy",
    "Matthews correlation",
    "False-positive rate",
    "False-negative rate",
    "Bad among the favoured",
    "Share favoured",
    "Ratio to everyone",
    "Impact ratio",
    "Adverse ratio",
    "Parity gap",
    "Opportunity gap",
    "Odds gap",
}


class Answer:
    """What one of the result's methods gave, or the error that it raised."""

    given: Any

    def get(self) -> Any:
        if isinstance(self.given, InputError):
            raise self.given
        return self.given


class DisplayNames:
    """The user's names for columns, which were put into finished text."""

    by_column: Mapping[str, str]

    def in_text(self, text: str, *, is_chart: bool = False) -> str:
        """Rename a column that is quoted, stands alone, or leads the name of one of its values."""
        if not self.by_column:
            return text
        written = style.plain if is_chart else str
        names = {written(column): written(name) for column, name in self.by_column.items()}
        any_column = "|".join(map(re.escape, sorted(names, key=len, reverse=True)))
        place = re.compile(f"(?:^|(?<={_OPENING}))({any_column})(?=$|{_CLOSING}|: | = )")

        def display_name(match: re.Match[str]) -> str:
            name = names[match[1]].replace(_OPENING, '"').replace(_CLOSING, '"')
            return shortened(name, _LONGEST_NAME)

        return place.sub(display_name, text)

    def in_data(self, data: Any, key: str = "") -> Any:
        """Rename within a chart's layout or a scene's JSON, which was found under `key`."""
        if isinstance(data, dict):
            return {name: self.in_data(item, name) for name, item in data.items()}
        if isinstance(data, list):
            return [self.in_data(item, key) for item in data]
        if isinstance(data, str) and key in _SHOWN_KEYS:
            return self.in_text(data, is_chart=key.endswith("text"))
        return data


def as_it_was_shown(class_name: str, state: dict[str, Any]) -> v4.Shown:
    """Return the JSON, the report and the rest, from the attributes of an old result."""
    names: DisplayNames = state["names"]
    prose = OldProse(columns=(), groups=(), small=())  # its notices had already lost their cells
    notices = [replace(notice, message=prose.text(notice.message)) for notice in state["notices"]]
    blocks = state["blocks"].get()
    lead = vars(blocks[0])["text"]

    in_notebook = [block for block in _named(blocks, names) if block["kind"] != "Charts"]
    warnings = [str(notice) for notice in notices if notice.warning]
    in_notebook.append({"kind": "Bullets", "items": warnings})
    macros: Any = _TEMPLATES.get_template("blocks-v3.html").module
    return v4.Shown(
        record=json_text(state["figures"].get(), notices),
        notices=tuple(stored(v4.Notice, notice) for notice in notices),
        summary=f"<{class_name}: {lead}>",
        notebook=str(macros.show(in_notebook)),
        figure=plain(answer_or_refusal(lambda: _figure(state["chart"].get(), prose))),
        report=answer_or_refusal(lambda: without_plotly(_report(state["as_report"].get(), names))),
    )


def _figure(chart: Any, prose: OldProse) -> dict[str, Any]:
    return figure_of(replace(chart, title=prose.text(chart.title)), Audience())


def _report(report: Any, names: DisplayNames) -> str:
    first_page = _named(report.first_page, names)
    rest = _named(report.rest, names)
    charts = [chart for block in first_page + rest for chart in block.get("charts", ())]
    return _TEMPLATES.get_template("report-v3.html").render(
        report={"title": report.title, "first_page": first_page, "rest": rest, "live": report.live},
        today=date.today().isoformat(),
        plotly=plotly_script() if charts else "",
        figures=script_data([chart["figure"] for chart in charts]),
        scene=report.live and script_data(_scene(report.live.scene, names)),
        scrubber=scrubber_script(),
    )


def _named(blocks: Iterable[object], names: DisplayNames) -> list[OldBlock]:
    """Return the blocks as the template takes them, with display names in all but a command."""
    named = []
    for instance in blocks:
        block = {"kind": type(instance).__name__, **vars(instance)}
        if "text" in block and block["kind"] != "Command":
            block["text"] = names.in_text(block["text"])
        elif block["kind"] == "Bullets":
            block["items"] = [names.in_text(item) for item in block["items"]]
        elif block["kind"] == "Sheet":
            block["rows"] = _table_rows(block["frame"], names)
        elif block["kind"] == "Charts":
            block["charts"] = [_chart(chart, names) for chart in block["charts"]]
        named.append(block)
    return named


def _table_rows(frame: pd.DataFrame, names: DisplayNames) -> list[list[object]]:
    """Return the headings and then the rows, with each interval on a line below its figure."""
    headings = [names.in_text(heading) for heading in frame.columns]
    rows: list[list[object]] = [list(headings)]
    for cells in frame.to_numpy().tolist():
        row = []
        for heading, cell in zip(headings, cells, strict=True):
            shown = names.in_text(cell) if isinstance(cell, str) else cell
            if heading in _METRIC_HEADINGS:
                shown = _INTERVAL.sub("\n\\1\N{WORD JOINER}–\N{WORD JOINER}\\2", shown)
            row.append(shown)
        rows.append(row)
    return rows


def _chart(chart: Any, names: DisplayNames) -> dict[str, Any]:
    figure = chart.figure(-1)
    figure["layout"] = names.in_data(figure["layout"])
    return {"title": names.in_text(chart.title), "height": chart.height, "figure": figure}


def _scene(old_json: str, names: DisplayNames) -> str:
    """Return a slider's JSON for today's script, which sets a frame's sentences as HTML.

    They were plain text, so each must be escaped.
    """
    scene = names.in_data(json.loads(old_json))
    for frame in scene["frames"]:
        frame["headline"] = _as_lead(frame["headline"]) if frame["headline"] else ""
        frame["warning"] = _with_labels(frame["warning"])
        frame["note"] = _with_labels(frame["note"])
        advice = frame.pop("advice")
        if advice:
            frame["note"] += Markup(" <strong>What to do.</strong> ") + _with_labels(advice)
        frame["card"] = ""
        frame["card_lines"] = ""
    return json.dumps(scene)


def _with_labels(text: str) -> Markup:
    """Return it escaped, with whatever it quotes set as a label."""
    return Markup(_LABEL.sub(r"<q>\1</q>", html.escape(text)))


def _as_lead(text: str) -> Markup:
    """Return it escaped, with its first sentence, the verdict, in bold."""
    verdict, *evidence = _BETWEEN_SENTENCES.split(text, maxsplit=1)
    template = Markup("<strong>{}</strong> {}")
    return template.format(_with_labels(verdict), _with_labels("".join(evidence)))


_TEMPLATES = Environment(
    loader=FileSystemLoader([Path(__file__).parent / "templates", *TEMPLATE_FOLDERS]),
    autoescape=True,
    undefined=StrictUndefined,
)
_TEMPLATES.filters |= {"labels": _with_labels, "lead": _as_lead}
