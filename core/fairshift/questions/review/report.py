"""The report of a review. Its first page is enough for someone who reads no further."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from fairshift.enums import ModelKind
from fairshift.metrics.counts import Counts
from fairshift.metrics.definitions import NOTION_GAPS, Metric
from fairshift.metrics.finding import Finding
from fairshift.metrics.standard import Standard
from fairshift.notices import listed, quoted
from fairshift.questions.review.board import (
    SHOWN_FIGURES,
    Panel,
    groups_chart,
    named_groups,
    panels,
)
from fairshift.questions.review.disclosure import discreet_review, pooling_note
from fairshift.questions.review.pins import PinRecord
from fairshift.questions.review.repeating import Repeat
from fairshift.questions.review.review import ALTERNATIVES_TITLE, Review, Section
from fairshift.questions.review.words import (
    cannot_show,
    describe_pin,
    review_card,
    trade_sentences,
    what_differs,
)
from fairshift.questions.shared.frontier_charts import (
    COUNTS_TITLE,
    frontier_chart,
    path_frame,
    path_slider,
)
from fairshift.questions.shared.frontier_words import REFIT, point_label
from fairshift.questions.shared.inside import (
    COLOURS,
    change_sentence,
    inside_charts,
    points_key,
    points_table,
    reads_blocks,
    swaps_sentence,
)
from fairshift.questions.shared.roles_words import governing
from fairshift.reading.spelling import value_key
from fairshift.render import formats
from fairshift.render.blocks import (
    Aside,
    Block,
    Bullets,
    Caution,
    Charts,
    Command,
    Facts,
    Heading,
    Say,
    Sheet,
    Subheading,
    under,
)
from fairshift.render.charts import notion_rates_charts
from fairshift.render.finding import (
    group_marks,
    shortfall_sentence,
    verdict_sentence,
)
from fairshift.render.finding_card import finding_facts
from fairshift.render.html import LiveScene, Report
from fairshift.render.scene import Scene
from fairshift.render.sheets import ERROR_FIGURES, audit_figures, groups_for_reading, notions_sheet
from fairshift.render.standards import RATE_NAMES, standard_name
from fairshift.text import Name, Part, as_plain

_PRINTED_PINS = 2  # that a page has room for, beside their baseline
_AUDITED_GROUPS = 12
_CAUTIONS = 2


def review_report(
    review: Review,
    notes: Mapping[str, str] | None = None,
    also: Iterable[str] = (),
    opening: Sequence[Block] = (),
    step: Part = "",
) -> Report:
    """`notes` has, by name, anything more to say about repeating a pin.

    It holds the sections about the pins' files, and about those whose SHA-256 is in `also`. The
    `opening` follows the finding, and must show no small group. A `step` replaces its advice.
    """
    reads = {pin.record.name: pin.model.features for pin in review.pins if pin.model}
    review = discreet_review(review)
    lead, found, standard = review.lead, panels(review), review.standard
    records = list({each.name: each for each in (*(p.record for p in review.pins), lead)}.values())
    is_audit = len(records) == 1 and lead.point is None and lead.process.repeats_baseline
    first = _first_page(review, is_audit, opening, step)
    boards = [board for panel in found for board in panel.boards(review, _PRINTED_PINS)]
    has_labels = lead.process.counts.everyone.has_labels
    figures = SHOWN_FIGURES if has_labels else ()
    hashes = {mark.sha256 for each in records for mark in each.files.marks} | {*also}
    said = {caution for each in records for caution in each.cautions}
    rest = [
        *under("Every setting and group", *(b for b in boards if not (is_audit or b in first))),
        *(Aside(what_differs(found[0].pins[0], each.pins[0])) for each in found[1:]),
        Charts(*(each.chart(standard.main) for each in found), groups_chart(lead, standard)),
        Heading("The figures, with 95% intervals"),
        Aside(*(f"{each.label}: {each.meaning}" for each in figures)),
        *(Sheet(each.figures_sheet(standard)) for each in found),
        *(block for each in records for block in _pin_blocks(each, standard)),
        *_model_blocks(lead, reads.get(lead.name)),
        *(b for each in _sections(review) if each.sha256 in hashes for b in each.blocks(said)),
        Heading("What this analysis cannot show"),
        Bullets(cannot_show(any(each.point for each in records), has_labels)),
        Heading("To repeat it"),
        *(
            b
            for each in records
            for b in _repeating(each, (notes or {}).get(each.name, ""), review)
        ),
    ]
    title = f"Fairness {'audit' if is_audit else 'review'}: {lead.files.table.name}"
    return Report(title, first, rest, _live(lead, standard))


def _sections(review: Review) -> list[Section]:
    """The latest search for alternatives is left out where a pin has it as its own."""
    own = {each.sentences for each in review.sections if each.title != ALTERNATIVES_TITLE}
    return [s for s in review.sections if s.title != ALTERNATIVES_TITLE or s.sentences not in own]


def _first_page(
    review: Review, is_audit: bool, opening: Sequence[Block], step: Part
) -> list[Block]:
    lead, counts = review.lead, review.lead.process.counts
    finding, decision = lead.process.finding(review.standard), list(_decision(review))
    roles, chosen = lead.settings.roles, {each.rules.reference for each in counts.breakdowns}
    shown = {value_key(name) for name in chosen if name}  # a group under five is no reference here
    references = tuple(each for each in roles.references if value_key(each.group) in shown)
    trade: list[Block] = []
    touched: list[Block] = [Sheet(_groups_sheet(counts, finding))]
    if lead.baseline and not is_audit:
        trade = [Say(trade_sentences(lead), Panel((lead,)).who_is_found())]
        touched = [Panel((lead,)).board(review, named_groups(lead, review.standard))]
    attributes = [each.attribute for each in counts.breakdowns]
    truth = "take the recorded outcomes as the truth, and " * counts.everyone.has_labels
    card = review_card(review)
    return [
        replace(card, next_step=step or card.next_step),
        *opening,
        *under("The decision", *[Facts(decision)] * bool(decision)),
        *under("What is gained, and what is given up", *trade),
        Heading("Who gains and who loses" if trade else "Every group"),
        Say(
            shortfall_sentence(finding),
            pooling_note(lead),
            REFIT if lead.is_refit else "",
            governing(replace(roles, today=None, audited=None, references=references)),
        ),
        *touched,
        Caution(
            *lead.cautions[:_CAUTIONS],
            "The later pages have more cautions." * (len(lead.cautions) > _CAUTIONS),
        ),
        Aside(
            _meaning(finding),
            f"The figures {truth}compare only by {listed(attributes, len(attributes))}.",
            "The closing pages give their other limits.",
        ),
    ]


def _meaning(finding: Finding) -> str:
    if finding.is_ratio:
        return "An impact ratio of 0.8 means that one group is selected 80% as often as another."
    return "A gap is the difference of two groups' rates, in percentage points (pp)."


def _decision(review: Review) -> Iterator[tuple[str, str]]:
    decision = review.decision
    if decision.chosen:
        yield "Chosen", decision.chosen
    elif len(review.pins) > 1:
        yield "Not decided", f"Of {len(review.pins)} settings, this page shows the latest."
    rows = {
        "Reason": decision.reason,
        "Intended use": decision.intended_use,
        "Decided by": decision.decided_by,
        "Decided on": str(decision.decided_on or "") * bool(decision.chosen),
    }
    yield from ((name, text) for name, text in rows.items() if text)


def _groups_sheet(counts: Counts, finding: Finding) -> pd.DataFrame:
    """The rates that the standard compares. Groups that miss it come first."""
    rows, marked = [], group_marks(finding)
    for part in counts.breakdowns:
        selection, ratios = part.favoured, part.estimate(Metric.IMPACT_RATIO).value
        notes = [marked.get((part.attribute, group), "") for group in part.groups]
        first = np.lexsort((-part.tally.n, np.array(notes) == ""))
        for at in np.sort(first[:_AUDITED_GROUPS]):
            row = {
                "Group": formats.group_name(part.attribute, part.groups[at]),
                "People": f"{part.tally.n[at]:,}",
            }
            for metric in counts.compared_rates(NOTION_GAPS[finding.criterion.notion]):
                row[RATE_NAMES[metric]] = formats.percent(part.tally.rate(metric).value[at])
            if finding.is_ratio:
                ratio = formats.decimal(ratios[at], 2)
                ratio += "" if selection.in_headline[at] else " (not judged)"
                row["Ratio to the reference"] = (
                    "the reference" if selection.is_reference[at] else ratio
                )
            rows.append(row | ({"Finding": notes[at]} if marked else {}))
    return pd.DataFrame(rows)


def _pin_blocks(record: PinRecord, standard: Standard) -> list[Block]:
    """The errors have a table of their own, since one of everything is too wide to print."""
    counts, finding = record.process.counts, record.process.finding(standard)
    where = record.point and f" ({point_label(record.point)}; threshold {record.threshold:.6g})"
    sheet = groups_for_reading(counts, finding, audit_figures(counts.everyone.has_labels))
    errors = [each.label for each in ERROR_FIGURES if each.label in sheet.headings]
    return [
        Subheading(record.name),
        Aside(
            f"{describe_pin(record)}{where or ''}.",
            verdict_sentence(finding),
            *(f"{heading}: {as_plain(fact)}" for heading, fact in finding_facts(finding, counts)),
            f"It was found for {standard_name(record.found_for)}." if record.found_for else "",
            pooling_note(record),
            *record.cautions,
        ),
        *([notions_sheet(finding)] if finding.beside else []),
        sheet.without(errors),
        *([sheet.only(["Attribute", "Group", *errors])] if errors else []),
    ]


def _model_blocks(record: PinRecord, columns: Sequence[str] | None) -> list[Block]:
    blocks = under(f"What {quoted(record.name)} reads", *reads_blocks(columns) if columns else ())
    if (inside := record.inside) is None:
        return blocks
    outcome = record.outcome
    blocks += [
        Heading("Inside the model"),
        Say(change_sentence(inside, outcome), swaps_sentence(inside, outcome)),
        Aside(COLOURS, points_key(outcome, len(inside.effects))),
        Charts(*inside_charts([inside], outcome)),
    ]
    if record.settings.model is ModelKind.ADDITIVE:
        blocks += under("The table of points", *points_table(inside, record.threshold, outcome))
    return blocks


def _repeating(record: PinRecord, note: str, review: Review) -> list[Block]:
    repeat = Repeat.of_pin(record, review.standard)
    is_recount = record.point is None and record.baseline is not None and not record.asked
    return [
        Subheading(record.name),
        Aside(
            f"fairshift {record.made_with}, seed {record.settings.seed}.",
            *(f"{mark.name} has SHA-256 {mark.sha256}." for mark in record.files.marks),
            note,
            "The command audits every row; this pin was counted on held-out rows." * is_recount,
        ),
        Command(repeat.command() or repeat.python()),
    ]


def _live(record: PinRecord, standard: Standard) -> LiveScene | None:
    """A slider along the frontier that the pin came from."""
    if len(record.path) < 2 or record.baseline is None or record.index is None:
        return None
    curve, criterion = record.path_metrics(), standard.main
    labels = [point_label(each) for each in curve.points]
    labels[record.index] = "the pinned setting"
    findings = [curve.finding(at, standard) for at in range(len(labels))]
    findings[record.index] = record.process.finding(standard)  # which has any doubts
    meeting = curve.meeting(standard)
    frames = [
        path_frame(curve, at, findings[at], meeting, label, turned=record.path[at].turned)
        for at, label in enumerate(labels)
    ]
    charts = [frontier_chart(curve, Metric.ACCURACY, criterion.metric, {}, None, criterion)]
    if curve.counts.breakdowns:
        charts += notion_rates_charts(curve.counts, criterion, charts[0].height)
    scene = Scene(charts, frames, path_slider(curve.points), fold=COUNTS_TITLE)
    return LiveScene(Name(record.name), record.index, scene)
