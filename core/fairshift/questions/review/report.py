"""The report of a review. Its first page is the one-page summary."""

from collections.abc import Iterable, Mapping, Sequence

from fairshift.enums import ModelKind
from fairshift.metrics.definitions import Metric
from fairshift.metrics.standard import Standard
from fairshift.questions.review.board import SHOWN_FIGURES, groups_chart, panels
from fairshift.questions.review.cheapest import cheapest_blocks
from fairshift.questions.review.disclosure import (
    groups_to_withhold,
    suppressed_review,
    suppression_note,
)
from fairshift.questions.review.grid import options_grid
from fairshift.questions.review.pins import PinRecord
from fairshift.questions.review.repeating import Repeat
from fairshift.questions.review.review import Review, Section, SectionKind
from fairshift.questions.review.summary import (
    LONGEST_TYPED,
    PRINTED_COLUMNS,
    decision_facts,
    is_lone_audit,
    report_title,
    summary_blocks,
)
from fairshift.questions.review.words import cost_sentences, describe_pin, limitations, what_differs
from fairshift.questions.shared.frontier_charts import (
    COUNTS_TITLE,
    frontier_chart,
    path_frame,
)
from fairshift.questions.shared.frontier_sliders import path_slider
from fairshift.questions.shared.frontier_words import point_label
from fairshift.questions.shared.inside import (
    COLOURS,
    change_sentence,
    inside_charts,
    points_key,
    points_table,
    reads_blocks,
    swaps_sentence,
)
from fairshift.render.blocks import (
    Aside,
    Block,
    Bullets,
    Charts,
    Command,
    Facts,
    Heading,
    Say,
    Subheading,
    under,
)
from fairshift.render.charts import notion_rates_charts
from fairshift.render.finding import (
    sentence,
)
from fairshift.render.finding_card import finding_facts
from fairshift.render.html import LiveScene, Report
from fairshift.render.scene import Scene
from fairshift.render.sheets import ERROR_FIGURES, audit_figures, groups_for_reading, notions_sheet
from fairshift.render.standards import standard_name
from fairshift.text import Name, Number, Part, Text, file_label, joined

_PRINTED_PINS = 2  # that a printed page has room for, beside their baseline


def review_report(
    review: Review,
    notes: Mapping[str, Part] | None = None,
    also: Iterable[str] = (),
    opening: Sequence[Block] = (),
    step: Part = "",
) -> Report:
    """Return the report, with every group of under five people suppressed.

    `notes` has, by a pin's name, anything more to say about repeating it. The report holds the
    sections about the pins' files, and about those whose SHA-256 is in `also`. The `opening`
    follows the card, and must show no small group. A `step` replaces the card's advice.
    """
    notes = notes or {}
    features = {pin.record.name: pin.model.features for pin in review.pins if pin.model}
    small = groups_to_withhold(review)
    review = suppressed_review(review, small)
    lead = review.lead
    by_name = {pin.record.name: pin.record for pin in review.pins}
    by_name[lead.name] = lead  # the current process can be chosen without being pinned
    records = list(by_name.values())

    first_page = summary_blocks(review, opening, step)
    rest: list[Block] = []
    decision = decision_facts(review)
    if decision != decision_facts(review, LONGEST_TYPED):
        rest += [Heading("The decision, in full"), Facts(decision)]
    rest += _comparison_blocks(review)
    for record in records:
        rest += _pin_blocks(record, review.standard)
    rest += _model_blocks(lead, features.get(lead.name))
    rest += _section_blocks(review, records, also)
    has_model = any(record.point for record in records)
    rest.append(Heading("What this analysis cannot show"))
    rest.append(Bullets(limitations(has_model, lead.process.counts.everyone.has_labels)))
    rest.append(Heading("To repeat it"))
    for record in records:
        rest += _repeat_blocks(record, notes.get(record.name, ""), review.standard)

    title = report_title(review)
    return Report(title, first_page, rest, _live_scene(lead, review.standard), withheld=small)


def _comparison_blocks(review: Review) -> list[Block]:
    """Return the pins side by side: what they cost, every group, charts and figures."""
    lead = review.lead
    standard = review.standard
    every_panel = panels(review)
    blocks: list[Block] = []
    if len(review.pins) > 1:
        blocks += cheapest_blocks(every_panel[0], review)
        if not review.is_open:
            blocks.append(Say(*cost_sentences(lead, review.costs_in_force)))
    for other in every_panel[1:]:
        blocks.append(Aside(what_differs(every_panel[0].pins[0], other.pins[0])))
        blocks += options_grid(other, review).in_parts(PRINTED_COLUMNS)
        blocks += cheapest_blocks(other, review)
    if not is_lone_audit(review):
        blocks.append(Heading("Every setting and group"))
        for panel in every_panel:
            blocks += panel.boards(review, _PRINTED_PINS)
    charts = [panel.chart(standard.main) for panel in every_panel]
    blocks.append(Charts(*charts, groups_chart(lead, standard)))
    blocks.append(Heading("The figures, with 95% confidence intervals"))
    if lead.process.counts.everyone.has_labels:
        meanings = [joined([metric.label, metric.meaning], ": ") for metric in SHOWN_FIGURES]
        blocks.append(Aside(*meanings))
    blocks += [panel.figures_sheet(standard) for panel in every_panel]
    return blocks


def _pin_blocks(record: PinRecord, standard: Standard) -> list[Block]:
    """Return one pin's setting, verdict, cautions and tables of groups."""
    counts = record.process.counts
    finding = record.process.finding(standard)
    facts: list[tuple[Part, Part]] = [("Setting", describe_pin(record))]
    if record.point:
        facts.append(("Threshold", Number(record.threshold, ".6g")))
    facts.append(("Verdict", sentence(finding)))
    facts += finding_facts(finding, counts)
    if record.found_for:
        facts.append(("Found for", standard_name(record.found_for)))
    blocks: list[Block] = [
        Subheading(Name(record.name)),
        Facts(facts),
        Aside(suppression_note(record), *record.cautions),
    ]
    if finding.beside:
        blocks.append(notions_sheet(finding))

    # The error rates have a table of their own, since one of everything is too wide to print.
    sheet = groups_for_reading(counts, finding, audit_figures(counts.everyone.has_labels))
    errors = [metric.label for metric in ERROR_FIGURES if metric.label in sheet.headings]
    blocks.append(sheet.without(errors))
    if errors:
        blocks.append(sheet.only(["Attribute", "Group", *errors]))
    return blocks


def _model_blocks(record: PinRecord, features: Sequence[str] | None) -> list[Block]:
    """Return which columns a pin's model reads and, if the pin stored it, each one's effect."""
    blocks: list[Block] = []
    if features:
        heading = Text("The columns that the model reads: {pin}", pin=Name(record.name))
        blocks += under(heading, *reads_blocks(features))
    inside = record.inside
    if inside is None:
        return blocks
    outcome = record.outcome
    blocks += [
        Heading("Inside the model"),
        Say(change_sentence(inside, outcome), swaps_sentence(inside, outcome)),
        Aside(COLOURS, points_key(outcome, len(inside.effects))),
        Charts(*inside_charts([inside], outcome)),
    ]
    if record.settings.model is ModelKind.ADDITIVE:
        table = points_table(inside, record.threshold, outcome)
        blocks += under("Contributions to the score", *table)
    return blocks


def _section_blocks(
    review: Review, records: Sequence[PinRecord], other_files: Iterable[str]
) -> list[Block]:
    """Return what the other pages found about the pins' files, or about the `other_files`."""
    hashes = {mark.sha256 for record in records for mark in record.files.marks}
    hashes.update(other_files)
    cautions = {caution for record in records for caution in record.cautions}
    # A pin that the latest search for alternatives found has the same record as its own.
    pinned_searches = {_what_was_tried(each) for each in review.sections if each.pin is not None}
    blocks: list[Block] = []
    for section in review.sections:
        is_latest_search = section.kind is SectionKind.ALTERNATIVES
        is_repeated = is_latest_search and _what_was_tried(section) in pinned_searches
        if section.sha256 in hashes and not is_repeated:
            blocks += section.blocks(already_shown=cautions)
    return blocks


def _what_was_tried(search: Section) -> tuple[object, ...]:
    """Return what two records of one search share: the file, the command and the results."""
    return search.sha256, search.command, search.table


def _repeat_blocks(record: PinRecord, note: Part, standard: Standard) -> list[Block]:
    """Return the version, the seed, the files' hashes and the command that repeat a pin."""
    version = "fairshift {version}, seed {seed:d}."
    details: list[Part] = [Text(version, version=record.made_with, seed=record.settings.seed)]
    for mark in record.files.marks:
        file = file_label(mark.name)
        details.append(Text("The SHA-256 of {file} is {hash}.", file=file, hash=mark.sha256))
    details.append(note)
    if record.files.table.name == "table":  # which is what `Study` calls a data frame
        details.append(
            "The table was a data frame, and its SHA-256 is of its cells. To run the command, save "
            "it as a file and give that file's path."
        )
    was_counted_beside_model = record.baseline is not None and not record.asked
    if record.point is None and was_counted_beside_model:
        details.append("The command audits every row; this pin was counted on held-out rows.")
    repeat = Repeat.of_pin(record, standard)
    return [
        Subheading(Name(record.name)),
        Aside(*details),
        Command(repeat.command() or repeat.python()),
    ]


def _live_scene(record: PinRecord, standard: Standard) -> LiveScene | None:
    """Return a slider along the frontier that the pin came from, if the pin stored one."""
    if len(record.path) < 2 or record.baseline is None or record.index is None:
        return None
    curve = record.path_metrics()
    meeting = curve.meeting(standard)
    frames = []
    for index, step in enumerate(record.path):
        if index == record.index:
            label = Text("the pinned setting")
            finding = record.process.finding(
                standard
            )  # the pin may have doubts that its step lacks
        else:
            label = point_label(step.point)
            finding = curve.finding(index, standard)
        frames.append(path_frame(curve, index, finding, meeting, label, turned=step.turned))
    criterion = standard.main
    charts = [frontier_chart(curve, Metric.ACCURACY, criterion.metric, {}, None, criterion)]
    if curve.counts.breakdowns:
        charts += notion_rates_charts(curve.counts, criterion, charts[0].height)
    scene = Scene(charts, frames, path_slider(curve.points), fold=COUNTS_TITLE)
    return LiveScene(Name(record.name), record.index, scene)
