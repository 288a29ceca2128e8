"""A review of an amount, such as pay: its first screen, its summary and its report."""

from collections.abc import Callable
from dataclasses import replace

from fairshift.metrics.finding import Verdict
from fairshift.questions.review.pins import AmountPin
from fairshift.questions.review.review import Review
from fairshift.questions.review.summary import LONGEST_TYPED, PRINTED_COLUMNS, decision_facts
from fairshift.render import formats
from fairshift.render.amount_card import amount_number, gap_number, line_number
from fairshift.render.blocks import (
    Aside,
    Block,
    Bullets,
    Caution,
    Command,
    Facts,
    Folded,
    Grid,
    GridCell,
    GridColumn,
    GridRow,
    Heading,
    Subheading,
)
from fairshift.render.card import Badge, Card, Chip
from fairshift.render.finding import BADGES
from fairshift.render.html import Report
from fairshift.text import Group, Name, Number, Text, file_label, listed

AMOUNT_LIMITS = (
    "Like for like is only as fair as its columns. They can carry past bias, or leave out a real "
    "difference in the work.",
    "Only the groups shown were checked, and no figure is a legal verdict.",
)
_WITHHELD = "withheld"


def amounts_card(review: Review) -> Card:
    """Return the card of the chosen or only pin, and otherwise which of the options meet."""
    pins = review.amount_pins
    chosen = [pin for pin in pins if pin.name == review.decision.chosen or len(pins) == 1]
    if chosen:
        summary = chosen[0].summary
        subject = Text("{pin}. {subject}", pin=Name(chosen[0].name), subject=summary.subject)
        return replace(summary, subject=subject).card()
    meeting = [pin.name for pin in pins if pin.summary.verdict is Verdict.MEETS]
    why = Text("No pinned option is shown to meet its target.")
    if meeting:
        why = Text("The target is met by {names}.", names=listed(Name, meeting, len(meeting)))
    verb = "meets" if len(meeting) == 1 else "meet"
    card = Card(
        Badge(f"{len(meeting)} of {len(pins)} options {verb}", "", "plain" if meeting else "open"),
        "The target for the gap",
        why,
        subject="Nothing is chosen yet",
        next_step="Weigh each option's gap against its cost. Then choose one, and record why.",
    )
    chips = [Chip(Name(pin.name), BADGES[pin.summary.verdict], pin.summary.reason) for pin in pins]
    return card.with_chips("Options", chips)


def amounts_grid(review: Review) -> Grid:
    pins = review.amount_pins

    def row(name: str, gloss: str, figure: Callable[[AmountPin], str]) -> GridRow:
        return GridRow(name, gloss, [GridCell(figure(pin)) for pin in pins])

    gaps = [_gap_cell(pin) for pin in pins]
    rows = [
        GridRow("Gap", "like for like, where columns were named", gaps, is_standard=True),
        row("Target", "", lambda pin: line_number(pin.summary.line).written()),
        row("Mean gap", "of the same two groups", _mean_gap),
        row("Categories", "with a mean gap of 5% or more", _categories),
        row("Cost", "of the raises or cuts", _cost),
        row("People", "whose amount changes", _people_raised),
        row("Cautions", "", lambda pin: str(len(pin.cautions))),
    ]
    names = [pin.name for pin in pins]
    chosen = names.index(review.decision.chosen) if review.decision.chosen in names else None
    columns = [GridColumn(Name(pin.name), _description(pin)) for pin in pins]
    return Grid(
        columns, rows, "A gap is 1 − the lower amount over the higher.", chosen, is_ranked=False
    )


def _gap_cell(pin: AmountPin) -> GridCell:
    summary = pin.summary
    figure = _WITHHELD if summary.gap is None else formats.UNDEFINED
    if summary.gap and summary.gap.value is not None:
        figure = gap_number(summary.gap.value, summary.line).written()
    return GridCell(figure, BADGES[summary.verdict], summary.reason)


def _mean_gap(pin: AmountPin) -> str:
    gap = pin.summary.gap
    if gap is None:
        return _WITHHELD
    return formats.UNDEFINED if gap.mean_gap is None else Number(gap.mean_gap, "z.1%").written()


def _categories(pin: AmountPin) -> str:
    return f"{pin.wide_categories:,} of {pin.categories:,}" if pin.categories else "none named"


def _cost(pin: AmountPin) -> str:
    return _WITHHELD if pin.cost is None else amount_number(pin.cost).written()


def _people_raised(pin: AmountPin) -> str:
    return _WITHHELD if pin.people_raised is None else f"{pin.people_raised:,}"


def _description(pin: AmountPin) -> Text:
    template = "{amount} in {file}, as it stands"
    if pin.is_raised:
        template = "{amount} in {file}, after the proposed changes"
    described = Text(template, amount=pin.summary.amount, file=file_label(pin.file.name))
    gap = pin.summary.gap
    if gap is None:
        return described
    lower, higher = (Group(gap.attribute, group.name) for group in gap.groups)
    template = "{described}; the gap is of {lower} to {higher}"
    return Text(template, described=described, lower=lower, higher=higher)


def amounts_notes(review: Review) -> list[Block]:
    """Return what each option is, since options may differ in their file, amount or people."""
    pins = review.amount_pins
    described = [
        Text(
            "{pin}: {what}. {people}",
            pin=Name(pin.name),
            what=_description(pin),
            people=pin.settings,
        )
        for pin in pins
    ]
    cautions = dict.fromkeys(caution for pin in pins for caution in pin.cautions)
    return [Aside(*described), Caution(*cautions)]


def amounts_details(review: Review) -> list[Block]:
    """Return a fold for each pin, with its card and its tables."""
    return [
        Folded(Text("All about {pin}", pin=Name(pin.name)), _pin_blocks(review, pin))
        for pin in review.amount_pins
    ]


def _pin_blocks(review: Review, pin: AmountPin) -> list[Block]:
    blocks: list[Block] = [pin.summary.card()]
    for section in review.sections:
        if section.pin == pin.name:
            blocks += section.blocks()
    return blocks


def amounts_summary(review: Review) -> Report:
    """Return the one-page summary."""
    blocks: list[Block] = [amounts_card(review)]
    if decision := decision_facts(review, LONGEST_TYPED):
        blocks += [Heading("The decision"), Facts(decision)]
    blocks += amounts_grid(review).in_parts(PRINTED_COLUMNS)
    blocks += [*amounts_notes(review), Aside(*AMOUNT_LIMITS)]
    pin = review.amount_pins[-1]
    template = "Review of {amount}: {file}"
    title = Text(template, amount=pin.summary.amount, file=file_label(pin.file.name))
    return Report(title, blocks, [])


def amounts_report(review: Review) -> Report:
    """Return the summary, followed by each pin's tables and how to repeat it."""
    rest: list[Block] = []
    decision = decision_facts(review)
    if decision != decision_facts(review, LONGEST_TYPED):
        rest += [Heading("The decision, in full"), Facts(decision)]
    for pin in review.amount_pins:
        rest.append(Heading(Name(pin.name)))
        for block in _pin_blocks(review, pin):
            rest.append(Subheading(*block.sentences) if isinstance(block, Heading) else block)
    rest += [Heading("What this analysis cannot show"), Bullets(AMOUNT_LIMITS)]
    rest.append(Heading("To repeat it"))
    for pin in review.amount_pins:
        provenance = Text(
            "fairshift {version}. The SHA-256 of {file} is {sha256}.",
            version=pin.made_with,
            file=file_label(pin.file.name),
            sha256=pin.file.sha256,
        )
        command = f"{pin.command} --raises raises.csv" if pin.is_raised else pin.command
        rest += [Subheading(Name(pin.name)), Aside(provenance), Command(command)]
    return replace(amounts_summary(review), rest=rest)
