"""The report of a review. Its first page is enough for someone who reads no further."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

import numpy as np

from fairshift.enums import ModelKind
from fairshift.metrics.counts import Breakdown, Counts
from fairshift.metrics.definitions import NOTION_GAPS, Metric
from fairshift.metrics.finding import Finding
from fairshift.metrics.standard import Standard
from fairshift.questions.review.board import (
    SHOWN_FIGURES,
    Panel,
    groups_chart,
    leading_groups,
    panels,
)
from fairshift.questions.review.disclosure import (
    groups_to_withhold,
    suppressed_review,
    suppression_note,
)
from fairshift.questions.review.pins import PinRecord
from fairshift.questions.review.repeating import Repeat
from fairshift.questions.review.review import Review, Section, SectionKind
from fairshift.questions.review.words import (
    cost_sentences,
    describe_pin,
    file_label,
    limitations,
    review_card,
    what_differs,
)
from fairshift.questions.shared.frontier_charts import (
    COUNTS_TITLE,
    frontier_chart,
    path_frame,
)
from fairshift.questions.shared.frontier_sliders import path_slider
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
from fairshift.questions.shared.roles_words import describe_roles
from fairshift.reading.spelling import value_key
from fairshift.render import formats
from fairshift.render.blocks import (
    Aside,
    Block,
    Bullets,
    Caution,
    Cells,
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
    sentence,
    shortfall_sentence,
)
from fairshift.render.finding_card import finding_facts
from fairshift.render.html import LiveScene, Report
from fairshift.render.scene import Scene
from fairshift.render.sheets import ERROR_FIGURES, audit_figures, groups_for_reading, notions_sheet
from fairshift.render.standards import RATE_NAMES, standard_name
from fairshift.text import Column, Group, Name, Number, Part, Text, joined, listed

_PRINTED_PINS = 2  # that a printed page has room for, beside their baseline
# The first page must stay one page, so the rest of these go on the later ones.
_FIRST_PAGE_GROUPS = 12  # for each attribute
_FIRST_PAGE_CAUTIONS = 2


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
    is_audit = len(records) == 1 and lead.point is None and lead.process.repeats_baseline

    first_page = _first_page(review, is_audit, opening, step)
    rest = _comparison_blocks(review, is_audit, first_page)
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

    template = "Fairness audit: {file}" if is_audit else "Fairness review: {file}"
    title = Text(template, file=file_label(lead.files.table.name))
    return Report(title, first_page, rest, _live_scene(lead, review.standard), withheld=small)


def _first_page(
    review: Review, is_audit: bool, opening: Sequence[Block], step: Part
) -> list[Block]:
    """Return the card, the decision, its cost, the groups that it affects, and the cautions."""
    lead = review.lead
    counts = lead.process.counts
    finding = lead.process.finding(review.standard)
    card = review_card(review)
    blocks: list[Block] = [replace(card, next_step=step or card.next_step), *opening]
    if decision := _decision_facts(review):
        blocks += [Heading("The decision"), Facts(decision)]

    groups: Block
    if lead.baseline and not is_audit:
        panel = Panel((lead,))
        blocks.append(Heading("What is gained, and what is given up"))
        blocks.append(Say(*cost_sentences(lead), panel.recall_sentence()))
        blocks.append(Heading("Who gains and who loses"))
        groups = panel.board(review, leading_groups(lead, review.standard))
    else:
        blocks.append(Heading("Every group"))
        groups = _groups_sheet(counts, finding)
    refit = REFIT if lead.is_refit else ""
    blocks.append(Say(shortfall_sentence(finding), suppression_note(lead), refit, _roles(lead)))
    blocks.append(groups)

    cautions: list[Part] = [*lead.cautions[:_FIRST_PAGE_CAUTIONS]]
    if len(lead.cautions) > _FIRST_PAGE_CAUTIONS:
        cautions.append("The later pages have more cautions.")
    blocks.append(Caution(*cautions))
    more_limits = "The closing pages give their other limits."
    blocks.append(Aside(_figure_meaning(finding), _scope(counts), more_limits))
    return blocks


def _roles(record: PinRecord) -> Part:
    """Return the filters, weights and reference groups that a pin's figures depend on."""
    roles = record.settings.roles
    # A reference group of under five has been merged away, and must not be named.
    attributes_by_reference = {
        value_key(breakdown.rules.reference): breakdown.attribute
        for breakdown in record.process.counts.breakdowns
        if breakdown.rules.reference
    }
    shown = []
    for reference in roles.references:
        if attribute := attributes_by_reference.get(value_key(reference.group)):
            shown.append(replace(reference, column=reference.column or attribute))
    return describe_roles(replace(roles, today=None, audited=None, references=tuple(shown)))


def _figure_meaning(finding: Finding) -> str:
    if finding.is_ratio:
        return "An impact ratio of 0.8 means that one group is selected 80% as often as another."
    return "A gap is the difference of two groups' rates, in percentage points (pp)."


def _scope(counts: Counts) -> Text:
    """Return the two limits that a reader of the first page alone must know."""
    attributes = [breakdown.attribute for breakdown in counts.breakdowns]
    if not attributes:
        template = "The figures compare no groups."
        if counts.everyone.has_labels:
            template = "The figures take the recorded outcomes as the truth, and compare no groups."
    elif counts.everyone.has_labels:
        template = "The figures take the recorded outcomes as the truth, and compare only by {by}."
    else:
        template = "The figures compare only by {by}."
    return Text(template, by=listed(Column, attributes, most=len(attributes)))


def _decision_facts(review: Review) -> list[tuple[Part, Part]]:
    decision = review.decision
    facts: list[tuple[Part, Part]] = []
    if decision.chosen:
        facts.append(("Chosen", Name(decision.chosen)))
    elif len(review.pins) > 1:
        shown = Text("Of {pins} settings, this page shows the latest.", pins=len(review.pins))
        facts.append(("Not decided", shown))
    typed = {
        "Reason": decision.reason,
        "Intended use": decision.intended_use,
        "Decided by": decision.decided_by,
    }
    facts += [(heading, Name(words)) for heading, words in typed.items() if words]
    if decision.chosen and decision.decided_on:
        facts.append(("Decided on", str(decision.decided_on)))
    return facts


def _groups_sheet(counts: Counts, finding: Finding) -> Sheet:
    """Return the rates that the standard compares.

    Where not every group fits, it keeps those that miss the target, and then the largest.
    """
    marks = group_marks(finding)
    metrics = counts.compared_rates(NOTION_GAPS[finding.criterion.notion])
    rows = []
    for breakdown in counts.breakdowns:
        tally = breakdown.tally
        ratios = breakdown.estimate(Metric.IMPACT_RATIO).value
        group_keys = [(breakdown.attribute, name) for name in breakdown.groups]
        is_unmarked = np.array([key not in marks for key in group_keys])
        by_priority = np.lexsort((-tally.n, is_unmarked))  # the last key sorts first
        for index in np.sort(by_priority[:_FIRST_PAGE_GROUPS]):
            row: Cells = {"Group": Group(*group_keys[index]), "People": f"{tally.n[index]:,}"}
            for metric in metrics:
                row[RATE_NAMES[metric]] = formats.percent(tally.rate(metric).value[index])
            if finding.is_ratio:
                row["Ratio to the reference"] = _ratio_cell(breakdown, index, ratios[index])
            if marks:
                row["Finding"] = marks.get(group_keys[index], "")
            rows.append(row)
    return Sheet(rows)


def _ratio_cell(breakdown: Breakdown, index: int, ratio: float) -> Part:
    selection = breakdown.favoured
    if selection.is_reference[index]:
        return "the reference"
    template = "{ratio}" if selection.in_headline[index] else "{ratio} (not a main group)"
    return Text(template, ratio=formats.decimal(ratio, 2))


def _comparison_blocks(review: Review, is_audit: bool, first_page: Sequence[Block]) -> list[Block]:
    """Return the pins side by side: any boards that are not on the first page, charts, figures."""
    lead = review.lead
    standard = review.standard
    every_panel = panels(review)
    boards: list[Block] = []
    if not is_audit:
        for panel in every_panel:
            boards += [b for b in panel.boards(review, _PRINTED_PINS) if b not in first_page]
    blocks = under("Every setting and group", *boards)
    for other in every_panel[1:]:
        blocks.append(Aside(what_differs(every_panel[0].pins[0], other.pins[0])))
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
