"""A review: its pins, what the other pages found, and the decision that was taken."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, field, replace
from datetime import date
from enum import StrEnum, auto
from typing import Any

from fairshift.metrics.standard import Standard
from fairshift.notices import InputError, quoted
from fairshift.questions.review.pins import Pin, PinRecord
from fairshift.render.blocks import Block, Command, Heading, Prose, Say, Sheet
from fairshift.text import Name, Text

MAX_PINS = 12
LAW_TITLE = "Local Law 144's table"
SHIFT_TITLES = ("The new population", "Fairness on the new population")
ALTERNATIVES_TITLE = "The search for alternatives"
CHALLENGERS_TITLE, STAGES_TITLE = "Side by side", "Stage by stage"
SCORES_TITLE, CALIBRATION_TITLE = "AUC by group", "Calibration by group"


@dataclass(frozen=True)
class Decision:
    """As the user typed it. `chosen` is a pin's name."""

    chosen: str | None = None
    reason: str = ""
    intended_use: str = ""
    decided_by: str = ""
    decided_on: date | None = None


class SectionKind(StrEnum):
    PROXIES = auto()
    LIKE_FOR_LIKE = auto()
    LOCAL_LAW_144 = auto()
    SCORES = auto()
    CHALLENGERS = auto()
    STAGES = auto()
    SHIFT = auto()
    SHIFT_FAIRNESS = auto()
    ALTERNATIVES = auto()
    SEARCH = auto()
    OTHER = auto()


@dataclass(frozen=True)
class Section:
    """What another page found about a file. The first of `table`'s rows is its header."""

    title: Text
    sha256: str
    sentences: tuple[Text, ...]
    table: tuple[tuple[Text, ...], ...] = ()
    command: str = ""
    kind: SectionKind = SectionKind.OTHER
    subject: str = ""
    pin: str | None = None

    def with_block(self, block: Block) -> "Section":
        """It stores sentences, one table and one command."""
        if isinstance(block, Command):
            return replace(self, command=block.text)
        if isinstance(block, Prose) and block.text:
            return replace(self, sentences=(*self.sentences, block.text))
        if isinstance(block, Sheet):
            rows = [block.headings, *block.cells] if block.rows else []
            return replace(self, table=tuple(tuple(map(Text.of, row)) for row in rows))
        return self

    def blocks(self, said: Collection[str] = ()) -> list[Block]:
        """Without the sentences that were `said` elsewhere."""
        return [
            Heading(self.title),
            *(Say(each) for each in self.sentences if each not in said),
            *(
                [Sheet(dict(zip(self.table[0], row, strict=False)) for row in self.table[1:])]
                if self.table
                else []
            ),
            Command(self.command),
        ]


def search_title(pin: str) -> Text:
    """That of the section which says how a pin was found."""
    return Text("The search that found {pin}", pin=Name(pin))


@dataclass(frozen=True)
class Review:
    """Every pin is held to its `standard`, which no other page can change.

    `other_decisions` keep what was typed for each choice that is not the present one.
    """

    pins: tuple[Pin, ...] = ()
    decision: Decision = field(default_factory=Decision)
    sections: tuple[Section, ...] = ()
    standard: Standard = field(default_factory=Standard)
    other_decisions: tuple[Decision, ...] = ()

    @property
    def choices(self) -> dict[str, Pin]:
        """By name: the pins, and today's process where it is not pinned already."""
        found = {pin.record.name: pin for pin in self.pins}
        pinned = {(pin.record.rows_key, pin.record.groups) for pin in self.pins}
        for today in filter(None, (pin.today for pin in self.pins)):
            if (today.rows_key, today.groups) not in pinned or today.name == self.decision.chosen:
                found.setdefault(today.name, Pin(today))
        return found

    def named(self, name: str | None) -> Pin | None:
        return self.choices.get(name or "")

    @property
    def lead(self) -> PinRecord:
        """The chosen pin or, until there is one, the latest."""
        return (self.named(self.decision.chosen) or self.pins[-1]).record

    def with_pin(self, pin: Pin, standard: Standard) -> "Review":
        """The first pin brings the `standard` that it was made under."""
        self._check_free(pin.record.name)
        self._check_room()
        standard = self.standard if self.pins else standard
        return replace(self, pins=(*self.pins, pin), standard=standard)

    def with_last_changed(self, **changes: Any) -> "Review":
        """Complete the record of the pin that was just made."""
        *earlier, last = self.pins
        return replace(self, pins=(*earlier, replace(last, record=replace(last.record, **changes))))

    def _check_free(self, name: str) -> None:
        if self.named(name.strip()):
            raise InputError(f"There is a pin called {quoted(name)} already. Choose another name.")

    def _check_room(self) -> None:
        if len(self.pins) >= MAX_PINS:
            raise InputError(f"A review holds {MAX_PINS} pins. Remove one on the Review page.")

    def renamed(self, old: str, new: str) -> "Review":
        """The pin's search and whatever was typed for it follow."""
        if (new := new.strip()) == old:
            return self
        self._check_free(new)
        decision, *others = (
            replace(each, chosen=new) if each.chosen == old else each for each in self._decisions
        )
        pins = (
            replace(pin, record=replace(pin.record, name=new)) if pin.record.name == old else pin
            for pin in self.pins
        )
        sections = (
            replace(each, title=search_title(new)) if each.title == search_title(old) else each
            for each in self.sections
        )
        return Review(tuple(pins), decision, tuple(sections), self.standard, tuple(others))

    @property
    def _decisions(self) -> tuple[Decision, ...]:
        return self.decision, *self.other_decisions

    def choosing(self, name: str | None, today: date | None = None) -> "Review":
        """A reason and a date stay with their choice. Those typed before any go to the first."""
        left = self.decision
        if name == left.chosen:
            return self
        kept = {each.chosen: each for each in self.other_decisions}
        taken = kept.pop(name, replace(left, chosen=name, reason="", decided_on=None))
        if left.chosen is None and not taken.reason:
            taken = replace(left, chosen=name, decided_on=left.decided_on or taken.decided_on)
        elif left.reason or left.decided_on not in (None, today):  # a mere look dates nothing
            kept[left.chosen] = left
        if name is not None:
            taken = replace(taken, decided_on=taken.decided_on or today)
        return replace(self, decision=taken, other_decisions=tuple(kept.values()))

    def worded(self, chosen: str | None, **words: Any) -> "Review":
        """Change what was typed for this choice, whether or not it is the present one."""
        now = self.decision.chosen
        there = self.choosing(chosen or now)
        return replace(there, decision=replace(there.decision, **words)).choosing(now)

    def without(self, name: str) -> "Review":
        pins = tuple(pin for pin in self.pins if pin.record.name != name)
        is_left = replace(self, pins=pins).named(self.decision.chosen)
        review = self if is_left else self.choosing(None)
        return replace(
            review,
            pins=pins,
            sections=tuple(each for each in self.sections if each.title != search_title(name)),
            other_decisions=tuple(each for each in review.other_decisions if each.chosen != name),
        )

    def with_pin_from(self, name: str, earlier: "Review") -> "Review":
        """Put back a pin that was removed, with its search and any decision for it."""
        pin = earlier.named(name)
        if pin is None:
            return self
        if self.named(name):
            raise InputError(f"Another pin is now called {quoted(name)}. Rename that one first.")
        self._check_room()
        at = earlier.pins.index(pin)
        searches = (each for each in earlier.sections if each.title == search_title(name))
        typed = (each for each in earlier._decisions if each.chosen == name)
        review = replace(
            self,
            pins=(*self.pins[:at], pin, *self.pins[at:]),
            sections=(*self.sections, *searches),
            other_decisions=(*self.other_decisions, *typed),
        )
        chosen = earlier.decision.chosen
        went_with_it = self.decision.chosen is None and not self.named(chosen)
        return review.choosing(chosen) if went_with_it and review.named(chosen) else review

    def with_only_pinned(self) -> "Review":
        """Keep only the sections that are a pin's own: its search, scores or fellow columns."""
        titles: set[str] = {search_title(pin.record.name) for pin in self.pins}
        titles |= {ALTERNATIVES_TITLE for pin in self.pins if pin.record.today}
        if any(pin.record.asked for pin in self.pins):
            own = CHALLENGERS_TITLE, STAGES_TITLE, SCORES_TITLE, CALIBRATION_TITLE
            titles |= {each.title for each in self.sections if each.title.startswith(own)}
        return replace(self, sections=tuple(f for f in self.sections if f.title in titles))

    def without_shift(self) -> "Review":
        """Drop what was found about a new population, unless a pin was scored on it."""
        records = [pin.record for pin in self.pins]
        pinned = {r.files.scored.sha256 for r in records if r.settings.adaptation.method}
        kept = (f for f in self.sections if f.title not in SHIFT_TITLES or f.sha256 in pinned)
        return replace(self, sections=tuple(kept))

    def with_sections(self, sha256: str, blocks: Iterable[Block]) -> "Review":
        """Each heading starts a section about that file, in place of any with the same title."""
        made: list[Section] = []
        for block in blocks:
            if isinstance(block, Heading):
                made.append(Section(block.text, sha256, ()))
            else:
                made[-1] = made[-1].with_block(block)
        if all(each in self.sections for each in made):
            return self
        titles = {each.title for each in made}
        others = (f for f in self.sections if f.sha256 != sha256 or f.title not in titles)
        return replace(self, sections=(*others, *made))
