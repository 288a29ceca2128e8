"""The blocks of the Review page: its first screen, and the folds below it."""

from dataclasses import dataclass, replace

from fairshift.metrics.cautions import decision_cautions
from fairshift.questions.review.board import Panel, groups_chart, panels
from fairshift.questions.review.board_card import review_card
from fairshift.questions.review.cheapest import cheapest_blocks
from fairshift.questions.review.grid import gives_up, options_grid
from fairshift.questions.review.pins import PinRecord
from fairshift.questions.review.review import Review
from fairshift.questions.review.words import cost_sentences, what_differs
from fairshift.questions.shared.frontier_words import REFIT
from fairshift.render.blocks import Aside, Block, Caution, Charts, Facts, Folded, Say
from fairshift.render.card import Card
from fairshift.text import Name, Part, Text, sentences

_SHOWN_PINS = 5  # that a table of groups has room for, beside their baseline


@dataclass(frozen=True)
class FirstScreen:
    """The card, and the leading panel's `grid` and `chart`, each with the lines that follow it."""

    card: Card
    grid: list[Block]
    chart: list[Block]


def first_screen(review: Review) -> FirstScreen:
    panel, *other_panels = panels(review)
    grid: list[Block] = [options_grid(panel, review), Aside(gives_up(panel, review))]
    grid.append(_first_cautions(panel))
    for other in other_panels:
        grid.append(Caution(what_differs(panel.pins[0], other.pins[0]), "They are below."))
    chart = cheapest_blocks(panel, review)
    if not any(isinstance(block, Charts) for block in chart):
        by_group = groups_chart(_featured_pin(panel, review), review.standard)
        chart.append(Charts(by_group and replace(by_group, height=250)))
    return FirstScreen(review_card(review), grid, chart)


def review_details(review: Review) -> list[Block]:
    """Return the rest of the page: any other panel's grid, and each panel's folded tables."""
    blocks: list[Block] = []
    for index, panel in enumerate(panels(review)):
        featured = _featured_pin(panel, review)
        notes: list[tuple[Part, Part]] = []
        cautions: list[tuple[Part, Part]] = []
        for record in panel.pins:
            note = sentences(*record.notes, REFIT if record.is_refit else "")
            if note:
                notes.append((Name(record.name), note))
            if record.cautions:
                cautions.append((Name(record.name), sentences(*record.cautions)))
        every_group: list[Block] = [*panel.boards(review, _SHOWN_PINS), Facts(notes)]
        if index == 0 and not review.is_open:
            every_group.append(Say(*cost_sentences(review.lead, review.costs_in_force)))
        intervals: list[Block] = [
            Facts(cautions),
            Charts(panel.chart(review.standard.main), groups_chart(featured, review.standard)),
            panel.figures_sheet(review.standard),
        ]
        if index > 0:  # the first panel's grid is on the first screen
            blocks += [options_grid(panel, review), _first_cautions(panel)]
        blocks.append(Folded("Every group, and its errors", every_group))
        blocks.append(Folded("Intervals and cautions", intervals))
    return blocks


def _featured_pin(panel: Panel, review: Review) -> PinRecord:
    """Return the review's leading pin if it is in this panel, and otherwise the panel's latest."""
    lead = review.lead
    return lead if any(record is lead for record in panel.pins) else panel.pins[-1]


def _first_cautions(panel: Panel) -> Caution:
    """Return the first caution on each pin's decisions, such as that nearly all are alike."""
    cautions = []
    for record in panel.pins:
        process = record.process
        notices = decision_cautions(process.counts.everyone, record.decided, process.expected_rate)
        if notices:
            name = Name(record.name)
            cautions.append(Text("{pin}: {caution}", pin=name, caution=notices[0].message))
    return Caution(*cautions)
