"""The card: one block with a verdict, its two groups, and its figure drawn against the target.

`templates/card.html` draws it for a page, a slider's frame, a report and a notebook, and
`terminal.py` for a terminal.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

from fairshift.text import Group, Number, Part, Text

Tone = Literal["good", "bad", "open", "plain"]


@dataclass(frozen=True)
class Badge:
    """A word and a sign, so that no reader needs its colour."""

    word: str
    sign: str
    tone: Tone


@dataclass(frozen=True)
class Chip:
    """A verdict on something else. A `gloss` explains its name, and `detail` is its tooltip."""

    name: Part
    badge: Badge
    detail: Part = ""
    gloss: str = ""


@dataclass(frozen=True)
class Bar:
    """One group's rate among so many people. `length` is a share of the room for the bar.

    `is_amount` if the figure is a mean, and not a share of those people. A card that compares
    models has a model's name for `group`, and `is_advised` marks the one to use.
    """

    group: Part
    rate: Number
    people: Number
    length: float
    colour: str
    is_worse_off: bool = False
    is_amount: bool = False
    is_advised: bool = False

    @property
    def remark(self) -> str:
        if self.is_worse_off:
            return "worse off"
        return "use this" if self.is_advised else ""

    @property
    def basis(self) -> Text:
        return Text("{people} people" if self.is_amount else "of {people}", people=self.people)


@dataclass(frozen=True)
class Gauge:
    """A figure with its 95% interval, and its target.

    `places` has the interval's low end, the figure, the high end and the target, each as a share of
    the scale between the two `ends`. With no `target` the scale has no good or bad side, and with
    an empty `interval` none is written.
    """

    name: str
    value: Number
    interval: Part
    target: Number | None
    ends: tuple[Number, Number]
    places: tuple[float, float, float, float]
    is_high_good: bool


@dataclass(frozen=True)
class Card:
    """`subject` says whose decisions these are, and `rule` which rule judged them.

    `reason` says how sure the verdict is, and `measure` which rate the `bars` show. Each row of
    `chips` and of `facts` has a heading. A `banner` answers another question, above the verdict.
    """

    badge: Badge
    title: Part
    reason: Part
    subject: Part = ""
    rule: str = ""
    measure: Part = ""
    bars: Sequence[Bar] = ()
    gauge: Gauge | None = None
    chips: Sequence[tuple[str, Sequence[Chip]]] = ()
    facts: Sequence[tuple[str, Part]] = ()
    next_step: Part = ""
    footnote: Part = ""  # it follows the last row of chips
    banner: Chip | None = None
    gloss: str = ""  # it explains the title
    withheld: frozenset[Group] = frozenset()  # too small to be named

    @property
    def tone(self) -> Tone:
        """An alarm in the banner must not sit in a green frame."""
        return "bad" if self.banner and self.banner.badge.tone == "bad" else self.badge.tone

    def with_facts(self, *facts: tuple[str, Part]) -> "Card":
        """Without any that is empty."""
        return replace(self, facts=(*self.facts, *(each for each in facts if each[1])))

    def with_chips(self, heading: str, chips: Sequence[Chip]) -> "Card":
        return replace(self, chips=(*self.chips, (heading, chips))) if chips else self
