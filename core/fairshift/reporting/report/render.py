"""The report of a review."""

from collections.abc import Iterable, Mapping

import pandas as pd

from fairshift.analyses.review.board import Panel, Review
from fairshift.analyses.review.pins import PinRecord
from fairshift.metrics.counts import Counts
from fairshift.metrics.definitions import Metric
from fairshift.reporting.charts.review import groups_chart, pins_chart
from fairshift.reporting.report.templates import TEMPLATES, filled, table_rows
from fairshift.reporting.text import repeating, sheets
from fairshift.reporting.text import review as words
from fairshift.reporting.text.comparison import against_target, how_sure

FIGURES = (Metric.ACCURACY, Metric.PRECISION, Metric.RECALL, Metric.IMPACT_RATIO, Metric.PARITY_GAP)
_FIRST_PAGE_GROUPS = 4
_MOST_COLUMNS = 3  # of pins, that a printed page has room for


def board_html(panel: Panel, chosen: str | None) -> str:
    return TEMPLATES.get_template("board.html").render(board=words.board(panel), chosen=chosen)


def summary_sheet(panel: Panel) -> pd.DataFrame:
    settings: dict[str, Counts] = (
        {f"({words.baseline_name(panel.pins[0])})": panel.baseline} if panel.baseline else {}
    )
    settings |= {record.name: record.counts() for record in panel.pins}
    return sheets.settings_sheet("Setting", settings, FIGURES)


def report_bytes(
    review: Review, notes: Mapping[str, str] | None = None, also: Iterable[str] = ()
) -> bytes:
    """`notes` has, by name, anything more to say about repeating a pin.

    It holds the findings about the pins' files, and about those whose SHA-256 is in `also`.
    """
    panels, chosen = review.panels(), review.decision.chosen
    lead = review.lead
    narrow = [
        Panel(panel.pins[start : start + _MOST_COLUMNS])
        for panel in panels
        for start in range(0, len(panel.pins), _MOST_COLUMNS)
    ]
    first = next(panel for panel in narrow if lead in panel.pins)
    charts = [chart for chart in (*map(pins_chart, panels), groups_chart(lead)) if chart]
    marks = (mark for pin in review.pins for mark in vars(pin.record.files).values() if mark)
    hashes = {mark.sha256 for mark in marks} | {*also}
    return filled(
        "report.html",
        charts,
        title=f"Fairness review: {lead.files.table.name}",
        headline=words.headline(review),
        decision=review.decision,
        chosen=chosen,
        first_board=words.board(first, _FIRST_PAGE_GROUPS),
        other_boards=[words.board(panel) for panel in narrow if panel is not first],
        plain_words=f"{_plain_words(lead, review.target)} {words.who_is_found(first)}",
        cautions=lead.cautions[:2],
        summaries=[table_rows(summary_sheet(panel)) for panel in panels],
        figures=FIGURES,
        pins=[
            _pin_facts(pin.record, (notes or {}).get(pin.record.name, "")) for pin in review.pins
        ],
        findings=[finding for finding in review.findings if finding.sha256 in hashes],
        cannot_show=words.CANNOT_SHOW,
    )


def _plain_words(record: PinRecord, target: float) -> str:
    counts = record.counts()
    return " ".join(
        [
            words.trade(record),
            how_sure(counts, record.decided),
            against_target(counts, target),
            *record.notes,
        ]
    )


def _pin_facts(record: PinRecord, note: str) -> dict[str, object]:
    counts, marks = record.counts(), record.files
    figures = sheets.audit_figures(counts.everyone.has_labels)
    notes = [note]
    if record.point is None and record.baseline is not None:
        notes.append("The command audits every row; the figures here are for the held-out rows.")
    return {
        "name": record.name,
        "setting": words.describe(record),
        "cautions": record.cautions,
        "groups": table_rows(sheets.groups_for_reading(counts, figures))
        if counts.breakdowns
        else (),
        "made_with": record.made_with,
        "seed": record.settings.seed,
        "files": [mark for mark in (marks.table, marks.new, marks.test) if mark],
        "command": (repeating.command(record) or repeating.python(record)).split(" "),
        "note": " ".join(notes),
    }
