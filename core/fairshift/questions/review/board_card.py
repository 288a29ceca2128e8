"""The card that a review leads with: the chosen pin's or, until there is one, the whole board's."""

from collections.abc import Sequence

from fairshift.metrics.finding import Finding, Verdict, gravity
from fairshift.questions.review.board import panels
from fairshift.questions.review.review import Review
from fairshift.questions.review.words import FIND_A_SETTING, pin_card
from fairshift.render.card import Badge, Card, Chip, Tone
from fairshift.render.finding import badge_of, next_step, reason, sentence
from fairshift.render.standards import capitalised, standard_name
from fairshift.text import Name, Part, Text, listed

Judged = tuple[Part, Finding]
"""An option's name, and its finding on the review's standard."""


def review_card(review: Review) -> Card:
    """Return the card of the chosen or only pin, and otherwise which of the options meet."""
    if not review.is_open:
        return pin_card(review)
    standard = review.standard
    options: list[Judged] = [
        (Name(pin.record.name), pin.record.process.finding(standard)) for pin in review.pins
    ]
    baselines: list[Judged] = []
    for panel in panels(review):
        for name, column in zip(panel.names, panel.columns, strict=True):
            if column.is_baseline:
                baselines.append((name, column.finding(standard)))

    meeting = _meeting(options)
    why = Text("No pinned option is shown to meet the standard.")
    if meeting:
        why = Text("The standard is met by {names}.", names=_all_of(meeting))
    card = Card(
        _badge(options),
        capitalised(standard_name(standard)),
        why,
        subject="Nothing is chosen yet",
        next_step=_advice(options, baselines),
    )
    card = card.with_chips("Options", _chips(options)).with_chips("Baselines", _chips(baselines))
    name, nearest = _nearest(options)
    if nearest.verdict is Verdict.CANNOT_TELL:
        card = card.with_facts(
            ("Cannot tell", Text("{name}. {why}", name=name, why=reason(nearest)))
        )
    return card


def _meeting(judged: Sequence[Judged]) -> list[Part]:
    return [name for name, finding in judged if finding.verdict is Verdict.MEETS]


def _nearest(options: Sequence[Judged]) -> Judged:
    """Return the option that is nearest to a pass."""
    return min(options, key=lambda option: gravity(option[1]))


def _all_of(names: Sequence[Part], joiner: str = "and") -> Text:
    return listed(Text.of, names, most=len(names), joiner=joiner)


def _chips(judged: Sequence[Judged]) -> list[Chip]:
    return [Chip(name, badge_of(finding), sentence(finding)) for name, finding in judged]


def _badge(options: Sequence[Judged]) -> Badge:
    """Return the count of options that meet. It is never green, since nothing has been chosen."""
    n_meeting = len(_meeting(options))
    tone: Tone = "plain"
    if not n_meeting:
        _, nearest = _nearest(options)
        tone = badge_of(nearest).tone
    verb = "meets" if n_meeting == 1 else "meet"
    return Badge(f"{n_meeting} of {len(options)} options {verb}", "", tone)


def _advice(options: Sequence[Judged], baselines: Sequence[Judged]) -> Part:
    if meeting := _meeting(options):
        template = "Weigh what each option gives up. Then choose {names}, and record why."
        return Text(template, names=_all_of(meeting, "or"))
    if meeting := _meeting(baselines):
        template = "Only a baseline meets the standard: {names}. Pin it, to check it in full."
        return Text(template, names=_all_of(meeting))
    _, nearest = _nearest(options)
    return next_step(nearest, FIND_A_SETTING)
