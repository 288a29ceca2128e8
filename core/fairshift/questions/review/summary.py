"""A review's one-page summary, which is also the first page of its report.

No script may measure the page, so its length is estimated in lines of text. The cautions get the
lines that are left.
"""

import math
from collections.abc import Sequence
from dataclasses import replace
from itertools import zip_longest

import numpy as np

from fairshift.metrics.counts import Breakdown, Counts
from fairshift.metrics.definitions import NOTION_GAPS, Metric
from fairshift.metrics.finding import Finding
from fairshift.metrics.standard import Standard
from fairshift.notices import counted
from fairshift.questions.review.board import Panel, panels
from fairshift.questions.review.board_card import review_card
from fairshift.questions.review.disclosure import (
    groups_to_withhold,
    suppressed_review,
    suppression_note,
)
from fairshift.questions.review.grid import gives_up, options_grid
from fairshift.questions.review.pins import PinRecord
from fairshift.questions.review.review import Review
from fairshift.questions.review.words import cost_sentences, what_differs
from fairshift.questions.shared.frontier_words import REFIT
from fairshift.questions.shared.roles_words import describe_roles
from fairshift.reading.spelling import value_key
from fairshift.render import formats
from fairshift.render.blocks import (
    Aside,
    Block,
    Caution,
    Cells,
    Facts,
    Grid,
    Heading,
    Prose,
    Say,
    Sheet,
)
from fairshift.render.card import Card
from fairshift.render.finding import (
    group_marks,
    shortfall_sentence,
    verdict_word,
)
from fairshift.render.html import Report
from fairshift.render.standards import RATE_NAMES
from fairshift.text import (
    Column,
    Group,
    Name,
    Part,
    Text,
    as_label,
    file_label,
    joined,
    listed,
)

LONGEST_TYPED = 240  # characters of a reason or a use
PRINTED_COLUMNS = 10  # of a grid: five pins, each with a baseline of its own
_FIRST_PAGE_GROUPS = 12  # for each attribute
# For US Letter, which is shorter than A4, and a wide font such as DejaVu Sans.
_PAGE_LINES = 63
_LINE_LENGTH = 100  # characters
_SMALL_PRINT = 0.9  # the room that a character takes, as a share of an ordinary one's
_CARD_LINES = 9  # without its chips and its sentences
_GRID_ROW_LINES = 1.9
_GRID_LENGTH = 60  # characters across all of the options' headings
_UNSHRUNK_COLUMNS = 7  # the report's style sheet scales a grid of more down


def review_summary(review: Review) -> Report:
    """Return the summary alone, with every group of under five people suppressed."""
    small = groups_to_withhold(review)
    review = suppressed_review(review, small)
    return Report(report_title(review), summary_blocks(review), [], withheld=small)


def is_lone_audit(review: Review) -> bool:
    """Return whether it is one audited column, with nothing to compare it to."""
    lead = review.lead
    is_alone = all(pin.record.name == lead.name for pin in review.pins)
    return is_alone and lead.point is None and lead.process.repeats_baseline


def report_title(review: Review) -> Text:
    template = "Fairness audit: {file}" if is_lone_audit(review) else "Fairness review: {file}"
    return Text(template, file=file_label(review.lead.files.table.name))


def summary_blocks(review: Review, opening: Sequence[Block] = (), step: Part = "") -> list[Block]:
    """Return the card, the decision, the options and the cautions, for a suppressed review.

    The `opening` follows the card, and a `step` replaces its advice.
    """
    lead = review.lead
    counts = lead.process.counts
    finding = lead.process.finding(review.standard)
    card = review_card(review)
    blocks: list[Block] = [replace(card, next_step=step or card.next_step), *opening]
    if decision := decision_facts(review, LONGEST_TYPED):
        blocks += [Heading("The decision"), Facts(decision)]

    panel, *other_panels = panels(review)
    shortfall = "" if review.is_open else shortfall_sentence(finding)
    basis = [suppression_note(lead), REFIT if lead.is_refit else "", _roles(lead)]
    extras: list[Block] = []
    if is_lone_audit(review):
        blocks += [Heading("Every group"), Say(shortfall, *basis), _groups_sheet(counts, finding)]
        basis = []
    else:
        blocks += options_grid(panel, review).in_parts(PRINTED_COLUMNS)
        blocks.append(Say(gives_up(panel, review)))
        blocks.append(_apart(panel, other_panels, review.standard))
        costs = [] if review.is_open else cost_sentences(lead, review.costs_in_force)
        if len(review.pins) == 1:
            blocks += [_settings(panel), Say(*costs, shortfall)]
        else:
            extras = [_settings(panel), Aside(*costs, shortfall)]
    more_limits = "The full report ends with their other limits."
    closing = Aside(*basis, _figure_meaning(finding), _scope(counts), more_limits)

    room = _PAGE_LINES - sum(map(_lines, [*blocks, closing]))
    cautions = _caution_blocks(review, room)
    room -= sum(map(_lines, cautions))
    for extra in extras:
        if _lines(extra) <= room:
            blocks.append(extra)
            room -= _lines(extra)
    return [*blocks, *cautions, closing]


def _settings(panel: Panel) -> Aside:
    """Return what each pin is, and each baseline that is a column of the user's."""
    settings = []
    for name, column in zip(panel.names, panel.columns, strict=True):
        if not column.is_baseline or column.record.today:
            settings.append(Text("{name}: {setting}.", name=name, setting=column.description))
    return Aside(*settings)


def _apart(panel: Panel, others: Sequence[Panel], standard: Standard) -> Caution:
    """Return the pins that are not in the grid, with their verdicts, and why they are not."""
    verdicts = []
    for record in (record for other in others for record in other.pins):
        verdict = verdict_word(record.process.finding(standard))
        verdicts.append(Text("{name} ({verdict})", name=Name(record.name), verdict=verdict))
    if not verdicts:
        return Caution()
    reasons = dict.fromkeys(what_differs(panel.pins[0], other.pins[0]) for other in others)
    return Caution(*reasons, Text("The full report has them: {pins}.", pins=joined(verdicts)))


def _cautions(review: Review) -> list[Text]:
    """Return each caution once, with the pins that it is about unless that is all of them.

    The chosen pin's come first. The other pins take turns, so that each one's gravest comes early.
    """
    records = {pin.record.name: pin.record for pin in review.pins}
    ordered: list[Text] = []
    if not review.is_open:
        records[review.lead.name] = review.lead
        ordered += review.lead.cautions
    for turn in zip_longest(*(record.cautions for record in records.values())):
        ordered += filter(None, turn)
    cautions = []
    for caution in dict.fromkeys(ordered):
        names = [name for name, record in records.items() if caution in record.cautions]
        template = "{caution}" if len(names) == len(records) else "For {pins}: {caution}"
        cautions.append(Text(template, pins=listed(Name, names, most=2), caution=caution))
    return cautions


def _caution_blocks(review: Review, room: float) -> list[Block]:
    """Return the cautions that fit in so many lines, and how many more there are."""
    cautions = _cautions(review)
    least = 2 if len(review.pins) == 1 else 1  # these are shown even if the page runs over
    blocks: list[Block] = []
    for caution in map(Caution, cautions):
        room -= _lines(caution)
        if room < 1 and len(blocks) >= least:
            more = counted(len(cautions) - len(blocks), "more caution")
            return [*blocks, Say(Text("The full report has {more}.", more=more))]
        blocks.append(caution)
    return blocks


def _lines(block: Block) -> float:
    """Return about how many lines of the page a block takes, with its margin."""
    match block:
        case Card():
            chips = [chip for _, row in block.chips for chip in row]
            chips_length = sum(len(as_label(chip.name)) + len(chip.badge.word) for chip in chips)
            facts = joined([joined(fact) for fact in block.facts])
            texts = block.reason, facts, block.next_step
            frame = _CARD_LINES if block.gauge else 3
            return frame + math.ceil(chips_length / _LINE_LENGTH) + sum(map(_wrapped, texts))
        case Grid():
            width = _GRID_LENGTH / min(len(block.columns), _UNSHRUNK_COLUMNS)
            headings = (joined([column.name, column.warning]) for column in block.columns)
            heading_lines = max(_wrapped(heading, width) for heading in headings)
            key_lines = 1 + _SMALL_PRINT * _wrapped(block.key)
            return heading_lines + _GRID_ROW_LINES * len(block.rows) + key_lines
        case Facts():
            return _wrapped(joined(map(joined, block.pairs))) + 1
        case Sheet():
            return 1.6 * (len(block.rows) + 1)
        case Prose() if block.sentences:
            scale = _SMALL_PRINT if isinstance(block, Aside) else 1
            return scale * _wrapped(block.text) + 0.3
    return 0


def _wrapped(text: Part, line_length: float = _LINE_LENGTH) -> int:
    return math.ceil(len(as_label(text)) / line_length)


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


def decision_facts(review: Review, longest: int | None = None) -> list[tuple[Part, Part]]:
    """Return the decision as it was typed, with any words past the `longest` left out."""
    decision = review.decision
    facts: list[tuple[Part, Part]] = []
    if decision.chosen:
        facts.append(("Chosen", Name(decision.chosen)))
    typed = {
        "Reason": decision.reason,
        "Intended use": decision.intended_use,
        "Decided by": decision.decided_by,
    }
    for heading, words in typed.items():
        if longest and (len(words) > longest or words.count("\n") > 1):
            words = " ".join(words.split())
            if len(words) > longest:
                words = words[:longest] + "… (continued in the full report)"
        if words:
            facts.append((heading, Name(words)))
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
