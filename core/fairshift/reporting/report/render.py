"""The report of a review."""

from collections.abc import Iterable, Mapping

import pandas as pd

from fairshift.analyses.review.board import Panel, Review
from fairshift.analyses.review.pins import PinRecord
from fairshift.metrics.counts import Counts
from fairshift.metrics.definitions import NEED_LABELS, Metric
from fairshift.metrics.finding import Finding
from fairshift.reporting.charts.review import groups_chart, pinned_scene, pins_chart
from fairshift.reporting.report.discretion import discreet_review, pooling_note
from fairshift.reporting.report.first_page import first_page, is_audit
from fairshift.reporting.report.templates import (
    TEMPLATES,
    filled,
    script_data,
    scrubber_script,
    table_rows,
)
from fairshift.reporting.text import repeating, sheets
from fairshift.reporting.text import review as words
from fairshift.reporting.text.finding import verdict, withheld
from fairshift.reporting.text.tradeoff import point_label

_FIGURES = (
    Metric.ACCURACY,
    Metric.PRECISION,
    Metric.RECALL,
    Metric.IMPACT_RATIO,
    Metric.PARITY_GAP,
)
_PRINTED_PINS, _SHOWN_PINS = 2, 5  # that a board has room for, beside the baseline


def board_html(panel: Panel, chosen: str | None) -> str:
    template, parts = TEMPLATES.get_template("board.html"), panel.in_parts(_SHOWN_PINS)
    return "".join(template.render(board=words.board(part), chosen=chosen) for part in parts)


def _figures(panel: Panel) -> tuple[Metric, ...]:
    has_labels = panel.pins[0].counts().everyone.has_labels
    return tuple(each for each in _FIGURES if has_labels or each not in NEED_LABELS)


def summary_sheet(panel: Panel) -> pd.DataFrame:
    settings: dict[str, Counts] = (
        {f"({words.baseline_name(panel.pins[0])})": panel.baseline} if panel.baseline else {}
    )
    settings |= {record.name: record.counts() for record in panel.pins}
    return sheets.settings_sheet("Setting", settings, _figures(panel))


def report_bytes(
    review: Review, notes: Mapping[str, str] | None = None, also: Iterable[str] = ()
) -> bytes:
    """`notes` has, by name, anything more to say about repeating a pin.

    It holds the sections about the pins' files, and about those whose SHA-256 is in `also`.
    """
    review = discreet_review(review)
    panels, lead = review.panels(), review.lead
    charts = [chart for chart in (*map(pins_chart, panels), groups_chart(lead)) if chart]
    marks = (mark for pin in review.pins for mark in vars(pin.record.files).values() if mark)
    hashes = {mark.sha256 for mark in marks} | {*also}
    first = first_page(review)
    boards = [words.board(part) for panel in panels for part in panel.in_parts(_PRINTED_PINS)]
    has_model = any(pin.record.point for pin in review.pins)
    return filled(
        "report.html",
        charts,
        title=f"Fairness {'audit' if is_audit(review) else 'review'}: {lead.files.table.name}",
        first=first,
        live=_live(lead, review.target),
        chosen=review.decision.chosen,
        boards=[] if is_audit(review) or boards == [first.board] else boards,
        summaries=[table_rows(summary_sheet(panel)) for panel in panels],
        figures=dict.fromkeys(metric for panel in panels for metric in _figures(panel)),
        pins=[
            _pin_facts(pin.record, (notes or {}).get(pin.record.name, ""), review.target)
            for pin in review.pins
        ],
        sections=[section for section in review.sections if section.sha256 in hashes],
        said={caution for pin in review.pins for caution in pin.record.cautions},
        cannot_show=words.cannot_show(has_model, lead.counts().everyone.has_labels),
    )


def _live(record: PinRecord, target: float) -> dict[str, object] | None:
    if len(record.path) < 2 or record.baseline is None:
        return None
    return {
        "name": record.name,
        "index": record.index,
        "scene": script_data(pinned_scene(record, target).json),
        "script": scrubber_script(),
    }


def _group_tables(counts: Counts, finding: Finding) -> list[list[list[str]]]:
    """The errors have a table of their own, since one of everything is too wide to print."""
    sheet = sheets.groups_for_reading(
        counts, finding, sheets.audit_figures(counts.everyone.has_labels)
    )
    errors = [each.label for each in sheets.ERROR_FIGURES if each.label in sheet]
    parts = [sheet.drop(columns=errors), *[sheet[["Attribute", "Group", *errors]]] * bool(errors)]
    return [table_rows(part) for part in parts]


def _pin_facts(record: PinRecord, note: str, target: float) -> dict[str, object]:
    counts, marks, finding = record.counts(), record.files, record.finding(target)
    notes = [note]
    if record.point is None and record.baseline is not None:
        notes.append("The command audits every row; the figures here are for the held-out rows.")
    return {
        "name": record.name,
        "setting": words.describe(record)
        + (
            f" ({point_label(record.point)}; threshold {record.threshold:.6g})"
            if record.point
            else ""
        ),
        "cautions": (verdict(finding), withheld(finding), pooling_note(record), *record.cautions),
        "groups": _group_tables(counts, finding) if counts.breakdowns else (),
        "made_with": record.made_with,
        "seed": record.settings.seed,
        "files": [mark for mark in (marks.table, marks.new, marks.test) if mark],
        "command": (repeating.command(record) or repeating.python(record)).split(" "),
        "note": " ".join(notes),
    }
