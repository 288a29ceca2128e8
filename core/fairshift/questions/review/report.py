"""The report of a review."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from fairshift.metrics.counts import Counts
from fairshift.metrics.definitions import NEED_LABELS, Metric
from fairshift.metrics.finding import Finding, judge
from fairshift.questions.review.board import (
    Board,
    baseline_name,
    board_of,
    cannot_show,
    describe_pin,
    groups_chart,
    pinned_scene,
    pins_chart,
    review_headline,
    trade_sentence,
    who_is_found,
)
from fairshift.questions.review.discretion import discreet_review, pooling_note
from fairshift.questions.review.pins import PinRecord
from fairshift.questions.review.repeating import repeat_command, repeat_python
from fairshift.questions.review.review import Panel, Review
from fairshift.questions.start.overview import governing
from fairshift.questions.tradeoff.words import point_label
from fairshift.reading.spelling import value_key
from fairshift.render import formats
from fairshift.render.finding import (
    group_marks,
    shortfall_sentence,
    verdict_sentence,
    withheld_sentence,
)
from fairshift.render.html import TEMPLATES, filled, script_data, scrubber_script, table_rows
from fairshift.render.sheets import ERROR_FIGURES, audit_figures, groups_for_reading, settings_sheet

_FIGURES = (
    Metric.ACCURACY,
    Metric.PRECISION,
    Metric.RECALL,
    Metric.IMPACT_RATIO,
    Metric.PARITY_GAP,
)
_PRINTED_PINS, _SHOWN_PINS = 2, 5  # that a board has room for, beside the baseline
_AUDITED_GROUPS = 12
_CAUTIONS = 2


def board_html(panel: Panel, chosen: str | None) -> str:
    template, parts = TEMPLATES.get_template("board.html"), panel.in_parts(_SHOWN_PINS)
    return "".join(template.render(board=board_of(part), chosen=chosen) for part in parts)


def _figures(panel: Panel) -> tuple[Metric, ...]:
    has_labels = panel.pins[0].counts().everyone.has_labels
    return tuple(each for each in _FIGURES if has_labels or each not in NEED_LABELS)


def summary_sheet(panel: Panel) -> pd.DataFrame:
    settings: dict[str, Counts] = (
        {f"({baseline_name(panel.pins[0])})": panel.baseline} if panel.baseline else {}
    )
    settings |= {record.name: record.counts() for record in panel.pins}
    return settings_sheet("Setting", settings, _figures(panel))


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
    boards = [board_of(part) for panel in panels for part in panel.in_parts(_PRINTED_PINS)]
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
        cannot_show=cannot_show(has_model, lead.counts().everyone.has_labels),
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
    sheet = groups_for_reading(counts, finding, audit_figures(counts.everyone.has_labels))
    errors = [each.label for each in ERROR_FIGURES if each.label in sheet]
    parts = [sheet.drop(columns=errors), *[sheet[["Attribute", "Group", *errors]]] * bool(errors)]
    return [table_rows(part) for part in parts]


def _pin_facts(record: PinRecord, note: str, target: float) -> dict[str, object]:
    counts, marks, finding = record.counts(), record.files, record.finding(target)
    notes = [note]
    if record.point is None and record.baseline is not None:
        notes.append("The command audits every row; the figures here are for the held-out rows.")
    return {
        "name": record.name,
        "setting": describe_pin(record)
        + (
            f" ({point_label(record.point)}; threshold {record.threshold:.6g})"
            if record.point
            else ""
        ),
        "cautions": (
            verdict_sentence(finding),
            withheld_sentence(finding),
            pooling_note(record),
            *record.cautions,
        ),
        "groups": _group_tables(counts, finding) if counts.breakdowns else (),
        "made_with": record.made_with,
        "seed": record.settings.seed,
        "files": [mark for mark in (marks.table, marks.new, marks.test) if mark],
        "command": (repeat_command(record) or repeat_python(record)).split(" "),
        "note": " ".join(notes),
    }


@dataclass(frozen=True)
class FirstPage:
    """A comparison has a `board`. An audit of one column has its `groups` instead."""

    finding: str
    decision: list[tuple[str, str]]
    trade: str
    how_sure: str
    board: Board | None
    groups: list[list[str]]
    cautions: tuple[str, ...]
    scope: str


def is_audit(review: Review) -> bool:
    """Whether it has one column of the user's, and nothing to choose between."""
    return len(review.pins) == 1 and review.lead.point is None and review.lead.repeats_baseline


def first_page(review: Review) -> FirstPage:
    lead, counts, is_alone = review.lead, review.lead.counts(), is_audit(review)
    finding = lead.finding(review.target)
    roles, chosen = lead.settings.roles, {each.rules.reference for each in counts.breakdowns}
    shown = {value_key(name) for name in chosen if name}  # a group under five is no reference here
    references = tuple(each for each in roles.references if value_key(each.group) in shown)
    truth = "take the recorded outcomes as the truth, and " * counts.everyone.has_labels
    has_more = len(lead.cautions) > _CAUTIONS
    return FirstPage(
        " ".join([review_headline(review), *lead.remarks * is_alone]),
        list(_decision(review)),
        f"{trade_sentence(lead)} {who_is_found(Panel((lead,)))}"
        if lead.baseline and not is_alone
        else "",
        " ".join(
            [
                shortfall_sentence(finding),
                pooling_note(lead),
                *lead.remarks * (not is_alone),
                governing(replace(roles, today=None, audited=None, references=references)),
            ]
        ),
        None if is_alone else board_of(Panel((lead,)), _named_groups(lead, finding)),
        _groups(counts, finding) if is_alone and counts.breakdowns else [],
        (*lead.cautions[:_CAUTIONS], *["More stand beside the figures."] * has_more),
        "An impact ratio of 0.8 means that a group is favoured 80% as often as the reference "
        f"group. These figures are for {counts.everyone.n:,} people. They {truth}cover only the "
        f"recorded "
        "groups. The closing pages say what else they cannot show.",
    )


def _named_groups(record: PinRecord, finding: Finding) -> set[tuple[str, str | None]]:
    """The leading pair, and the group that the baseline left behind."""
    now, before = finding.lead, judge(record.counts(of_baseline=True)).lead
    groups = {(each.attribute, each.group) for each in (now, before) if each}
    return {*groups, *([(now.attribute, now.against)] if now else [])}


def _decision(review: Review) -> Iterator[tuple[str, str]]:
    decision = review.decision
    if decision.chosen:
        yield "Chosen", decision.chosen
    elif len(review.pins) > 1:
        yield "Chosen", f"None yet, of {len(review.pins)} settings. This page shows the latest."
    rows = {
        "Reason": decision.reason,
        "Intended use": decision.intended_use,
        "Decided by": decision.decided_by,
        "Decided on": str(decision.decided_on or "") * bool(decision.chosen),
    }
    yield from ((name, text) for name, text in rows.items() if text)


def _groups(counts: Counts, finding: Finding) -> list[list[str]]:
    rows, marked = [], group_marks(finding)
    for part in counts.breakdowns:
        rates, ratios = part.favoured, part.estimate(Metric.IMPACT_RATIO).value
        notes = [marked.get((part.attribute, group), "") for group in part.groups]
        first = np.lexsort((-part.tally.n, np.array(notes) == ""))
        for at in np.sort(first[:_AUDITED_GROUPS]):
            ratio = formats.decimal(ratios[at], 2) + " (not judged)" * (not rates.in_headline[at])
            rows.append(
                [
                    formats.group_name(part.attribute, part.groups[at]),
                    f"{part.tally.n[at]:,}",
                    formats.percent(rates.rate.value[at]),
                    "the reference" if rates.is_reference[at] else ratio,
                    notes[at],
                ]
            )
    return [["Group", "People", "Favoured", "Impact ratio", "Finding" * bool(marked)], *rows]
