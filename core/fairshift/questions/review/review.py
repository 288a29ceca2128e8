"""A review: the pinned settings, what the other pages found, and the decision that was taken.

A review is immutable. Each method that changes one returns a new one.
"""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, field, replace
from datetime import date
from enum import StrEnum, auto
from typing import Any

from fairshift.metrics.cell_suppression import POOL
from fairshift.metrics.counts import Counts
from fairshift.metrics.disclosure import too_small_to_name
from fairshift.metrics.operating import Costs
from fairshift.metrics.standard import Standard
from fairshift.notices import InputError
from fairshift.questions.review.pins import AmountPin, Pin, PinRecord
from fairshift.render.blocks import Block, Bullets, Command, Facts, Heading, Prose, Say, Sheet
from fairshift.text import Group, Name, Part, Text, only_public, without_groups
from fairshift.text.disclosure import FINDING_WITHHELD

MAX_PINS = 12  # the most that a study file holds
LAW_TITLE = "Local Law 144's table"
SHIFT_TITLES = ("The new population", "Fairness on the new population")
ALTERNATIVES_TITLE = "The search for alternatives"
CHALLENGERS_TITLE = "Side by side"
STAGES_TITLE = "Stage by stage"
SCORES_TITLE = "AUC by group"
CALIBRATION_TITLE = "Calibration by group"


@dataclass(frozen=True)
class Decision:
    """What was decided, as the user typed it. `chosen` is a pin's name."""

    chosen: str | None = None
    reason: str = ""
    intended_use: str = ""
    decided_by: str = ""
    decided_on: date | None = None


class SectionKind(StrEnum):
    """Which analysis a section records. A study file stores the value."""

    PROXIES = auto()
    LIKE_FOR_LIKE = auto()
    LOCAL_LAW_144 = auto()
    SCORES = auto()  # AUC and calibration by group
    CHALLENGERS = auto()
    STAGES = auto()
    SHIFT = auto()
    SHIFT_FAIRNESS = auto()
    ALTERNATIVES = auto()  # the latest search for alternatives, whether or not it was pinned
    SEARCH = auto()  # the search that found one pin
    AMOUNTS = auto()  # the tables of one pin of an amount
    OTHER = auto()  # from an old study, under a title that is not known


_KINDS_FOR_AUDITED_PINS = (SectionKind.CHALLENGERS, SectionKind.STAGES, SectionKind.SCORES)
_SHIFT_KINDS = (SectionKind.SHIFT, SectionKind.SHIFT_FAIRNESS)


@dataclass(frozen=True)
class Section:
    """What another page found about the file with this `sha256`, kept for the report.

    The first row of `table` is its header, and `command` repeats the analysis. `subject` is a key,
    never shown, that tells apart sections of one `kind`, such as those on two audited columns.
    `pin` is the name of the pin that a search found.
    """

    title: Text
    sha256: str
    sentences: tuple[Text, ...]
    table: tuple[tuple[Text, ...], ...] = ()
    command: str = ""
    kind: SectionKind = SectionKind.OTHER
    subject: str = ""
    pin: str | None = None

    @property
    def key(self) -> tuple[str, SectionKind, str, str | None]:
        """What a later section must share to replace this one."""
        return self.sha256, self.kind, self.subject, self.pin

    def with_block(self, block: Block) -> "Section":
        """Return it with the block's sentences, table or command. Other blocks are not kept."""
        added: list[Text] = []
        match block:
            case Command():
                return replace(self, command=str(block.text))
            case Sheet() if block.rows:
                rows = [block.headings, *block.cells]
                return replace(self, table=tuple(tuple(map(Text.of, row)) for row in rows))
            case Prose():
                added = [block.text]
            case Bullets():
                added = [Text.of(item) for item in block.items]
            case Facts():
                added = [Text("{name}: {fact}", name=name, fact=fact) for name, fact in block.pairs]
        return replace(self, sentences=(*self.sentences, *filter(None, added)))

    def withholding(self, groups: Collection[Group]) -> "Section":
        """Return it without any paragraph, row or column of its table that names these groups.

        To hide the name alone would leave the figures, which tell of the group's members.
        """
        if self.kind is SectionKind.LOCAL_LAW_144:  # the law asks for every group
            return self
        table = _without_rows_on(groups, self.table)
        sentences = list(self.sentences)
        if table != self.table:
            sentences.append(FINDING_WITHHELD)
        return replace(self, sentences=without_groups(groups, sentences), table=table)

    def naming_only(self, public: Collection[Group]) -> "Section":
        """Return it with no row's value, and with nothing on a group that is not `public`."""
        if self.kind is SectionKind.LOCAL_LAW_144:
            return self
        texts = [*self.sentences, *(cell for row in self.table for cell in row)]
        named = {piece for text in texts for piece in text.pieces if isinstance(piece, Group)}
        section = self.withholding(named.difference(public))
        names = {group.name for group in public if group.name is not None}
        return replace(
            section,
            title=only_public(section.title, names),
            sentences=tuple(only_public(sentence, names) for sentence in section.sentences),
            table=tuple(tuple(only_public(cell, names) for cell in row) for row in section.table),
        )

    def blocks(self, already_shown: Collection[Text] = ()) -> list[Block]:
        """Return it for a report, without repeating the sentences that are `already_shown`."""
        blocks: list[Block] = [Heading(self.title)]
        blocks += [Say(sentence) for sentence in self.sentences if sentence not in already_shown]
        if self.table:
            header, *rows = self.table
            headings = [_as_heading(cell) for cell in header]
            blocks.append(Sheet(dict(zip(headings, row, strict=False)) for row in rows))
        blocks.append(Command(self.command))
        return blocks


def _without_rows_on(
    groups: Collection[Group], table: tuple[tuple[Text, ...], ...]
) -> tuple[tuple[Text, ...], ...]:
    """Return the table without the columns, and then the rows, that name any of the groups."""
    if not table:
        return table
    hidden_columns = {index for index, cell in enumerate(table[0]) if cell.mentions(groups)}
    kept_rows = []
    for row in table:
        cells = tuple(cell for index, cell in enumerate(row) if index not in hidden_columns)
        if not any(cell.mentions(groups) for cell in cells):
            kept_rows.append(cells)
    return tuple(kept_rows)


def _as_heading(cell: Text) -> Part:
    """Return a lone label as itself, since as texts two long names that start alike are equal."""
    return cell.pieces[0] if len(cell.pieces) == 1 else cell


def public_groups(*counts: Counts) -> frozenset[Group]:
    """Return the groups that a section may name: those that none of the counts has under five."""
    groups: set[Group] = set()
    for counted in counts:
        for breakdown in counted.breakdowns:
            groups |= {Group(breakdown.attribute, name) for name in (*breakdown.groups, POOL)}
    return frozenset(groups).difference(*map(too_small_to_name, counts))


def search_title(pin: str) -> Text:
    """Return the title of the section that says how a pin was found."""
    return Text("The search that found {pin}", pin=Name(pin))


@dataclass(frozen=True)
class Review:
    """Pins that are all held to one `standard`, which no other page can change.

    `other_decisions` keep what was typed for each choice that is not the present one. `costs`
    price every pin's stored errors, and move no decision.

    A review of pay has `amount_pins` in place of `pins`, each with its own target. It never has
    both, since no one choice could be made between them.
    """

    pins: tuple[Pin, ...] = ()
    decision: Decision = field(default_factory=Decision)
    sections: tuple[Section, ...] = ()
    standard: Standard = field(default_factory=Standard)
    other_decisions: tuple[Decision, ...] = ()
    costs: Costs | None = None
    amount_pins: tuple[AmountPin, ...] = ()

    @property
    def records(self) -> tuple[PinRecord | AmountPin, ...]:
        """What was pinned, of either kind."""
        return (*(pin.record for pin in self.pins), *self.amount_pins)

    @property
    def choice_names(self) -> list[str]:
        return [*self.choices, *(pin.name for pin in self.amount_pins)]

    @property
    def choices(self) -> dict[str, Pin]:
        """What can be chosen, by name: the pins, and the current process unless it is pinned."""
        choices = {pin.record.name: pin for pin in self.pins}
        pinned_counts = {(pin.record.rows_key, pin.record.groups) for pin in self.pins}
        for current in filter(None, (pin.today for pin in self.pins)):
            is_pinned = (current.rows_key, current.groups) in pinned_counts
            if not is_pinned or current.name == self.decision.chosen:
                choices.setdefault(current.name, Pin(current))
        return choices

    def named(self, name: str | None) -> Pin | None:
        return self.choices.get(name or "")

    @property
    def lead(self) -> PinRecord:
        """The chosen pin or, until there is one, the latest."""
        return (self.named(self.decision.chosen) or self.pins[-1]).record

    @property
    def is_open(self) -> bool:
        """Whether there are several pins, and nothing is chosen."""
        return len(self.pins) > 1 and self.named(self.decision.chosen) is None

    @property
    def costs_in_force(self) -> Costs | None:
        """The review's own costs or, with none, those on which all pins that state any agree.

        Costs from a column can price only the pins that were counted with them.
        """
        if self.costs:
            return self.costs
        of_pins = [pin.record.settings.operating_point.costs for pin in self.pins]
        stated = set(filter(None, of_pins))
        if len(stated) != 1:
            return None
        (agreed,) = stated
        return None if agreed.are_by_row and None in of_pins else agreed

    def with_cost(self, error: str, cost: float | None) -> "Review":
        """Set one of the two costs, by its field in `Costs`. None removes both."""
        if cost is None:
            return replace(self, costs=None)
        costs = self.costs_in_force
        if costs is None or costs.are_by_row:
            costs = Costs()
        changes: dict[str, Any] = {error: cost}
        return replace(self, costs=replace(costs, **changes).checked())

    def with_pin(self, pin: Pin, standard: Standard) -> "Review":
        """Add a pin. The first one sets the review's standard to the one it was made under."""
        self._check_name_is_free(pin.record.name)
        self._check_room(for_amount=False)
        if self.pins:
            standard = self.standard
        return replace(self, pins=(*self.pins, pin), standard=standard)

    def with_amount_pin(self, pin: AmountPin) -> "Review":
        self._check_name_is_free(pin.name)
        self._check_room(for_amount=True)
        return replace(self, amount_pins=(*self.amount_pins, pin))

    def with_last_changed(self, **changes: Any) -> "Review":
        """Change these fields in the record of the pin that was added last."""
        *earlier, last = self.pins
        changed = replace(last, record=replace(last.record, **changes))
        return replace(self, pins=(*earlier, changed))

    def _check_name_is_free(self, name: str) -> None:
        if name.strip() in self.choice_names:
            template = "There is a pin called {name} already. Choose another name."
            raise InputError(Text(template, name=Name(name)))

    def _check_room(self, *, for_amount: bool) -> None:
        if self.pins if for_amount else self.amount_pins:
            raise InputError(
                "Decisions and amounts cannot be compared in one review. On the Review page, save "
                "the study that you have, and then remove its pins."
            )
        if len(self.records) >= MAX_PINS:
            template = "A review holds at most {most} pins. Remove one on the Review page."
            raise InputError(Text(template, most=MAX_PINS))

    def renamed(self, old: str, new: str) -> "Review":
        """Rename a pin. Its search, and whatever was typed for it, stay with it."""
        new = new.strip()
        if new == old:
            return self
        self._check_name_is_free(new)
        decision, *other_decisions = (
            replace(decision, chosen=new) if decision.chosen == old else decision
            for decision in self._decisions
        )
        pins = tuple(
            replace(pin, record=replace(pin.record, name=new)) if pin.record.name == old else pin
            for pin in self.pins
        )
        sections = []
        for section in self.sections:
            if section.pin == old:
                is_titled_by_pin = section.title and section.kind is not SectionKind.AMOUNTS
                title = search_title(new) if is_titled_by_pin else section.title
                section = replace(section, title=title, pin=new)
            sections.append(section)
        return replace(
            self,
            pins=pins,
            amount_pins=tuple(
                replace(pin, name=new) if pin.name == old else pin for pin in self.amount_pins
            ),
            decision=decision,
            sections=tuple(sections),
            other_decisions=tuple(other_decisions),
        )

    @property
    def _decisions(self) -> tuple[Decision, ...]:
        return self.decision, *self.other_decisions

    def choosing(self, name: str | None, today: date | None = None) -> "Review":
        """Choose the pin with this name, or none. A choice with no date yet is dated `today`.

        A reason and a date stay with the choice that they were typed for. Those that were typed
        before anything was chosen go to the first choice.
        """
        previous = self.decision
        if name == previous.chosen:
            return self
        set_aside = {decision.chosen: decision for decision in self.other_decisions}
        blank = replace(previous, chosen=name, reason="", decided_on=None)
        decision = set_aside.pop(name, blank)
        # Merely to look at a choice dates it today, which is not worth keeping.
        was_typed_for = previous.reason or previous.decided_on not in (None, today)
        if previous.chosen is None and not decision.reason:
            decided_on = previous.decided_on or decision.decided_on
            decision = replace(previous, chosen=name, decided_on=decided_on)
        elif was_typed_for:
            set_aside[previous.chosen] = previous
        if name is not None:
            decision = replace(decision, decided_on=decision.decided_on or today)
        return replace(self, decision=decision, other_decisions=tuple(set_aside.values()))

    def worded(self, chosen: str | None, **words: Any) -> "Review":
        """Change fields of the `Decision` for this choice, whether or not it is the present one."""
        present = self.decision.chosen
        switched = self.choosing(chosen or present)
        edited = replace(switched, decision=replace(switched.decision, **words))
        return edited.choosing(present)

    def without(self, name: str) -> "Review":
        """Remove a pin, with its search and whatever was typed for it."""
        pins = tuple(pin for pin in self.pins if pin.record.name != name)
        amount_pins = tuple(pin for pin in self.amount_pins if pin.name != name)
        review = replace(self, pins=pins, amount_pins=amount_pins)
        if self.decision.chosen not in review.choice_names:
            review = review.choosing(None)
        return replace(
            review,
            sections=tuple(section for section in self.sections if section.pin != name),
            other_decisions=tuple(each for each in review.other_decisions if each.chosen != name),
        )

    def with_pin_from(self, name: str, earlier: "Review") -> "Review":
        """Put back a pin that was removed, with its search and any decision for it."""
        names = [record.name for record in earlier.records]
        if name not in names:
            return self
        if name in self.choice_names:
            template = "Another pin is now called {name}. Rename that one first."
            raise InputError(Text(template, name=Name(name)))
        self._check_room(for_amount=bool(earlier.amount_pins))
        position = names.index(name)
        place = slice(position, position + 1)  # of which the other kind of pin has nothing
        searches = (section for section in earlier.sections if section.pin == name)
        decisions = (decision for decision in earlier._decisions if decision.chosen == name)
        amount_pins = self.amount_pins
        review = replace(
            self,
            pins=(*self.pins[:position], *earlier.pins[place], *self.pins[position:]),
            amount_pins=(
                *amount_pins[:position],
                *earlier.amount_pins[place],
                *amount_pins[position:],
            ),
            sections=(*self.sections, *searches),
            other_decisions=(*self.other_decisions, *decisions),
        )
        earlier_choice = earlier.decision.chosen
        choice_was_lost = self.decision.chosen is None and earlier_choice not in self.choice_names
        if choice_was_lost and earlier_choice in review.choice_names:
            return review.choosing(earlier_choice)
        return review

    def with_only_pinned(self) -> "Review":
        """Keep only the sections that belong to a pin: its search, scores or fellow columns."""
        names = {record.name for record in self.records}
        kinds: set[SectionKind] = set()
        if any(pin.record.today for pin in self.pins):
            kinds.add(SectionKind.ALTERNATIVES)
        if any(pin.record.asked for pin in self.pins):
            kinds.update(_KINDS_FOR_AUDITED_PINS)
        kept = (each for each in self.sections if each.pin in names or each.kind in kinds)
        return replace(self, sections=tuple(kept))

    def without_shift(self) -> "Review":
        """Drop what was found about a new population, unless a pin was scored on it."""
        adapted = [pin.record for pin in self.pins if pin.record.settings.adaptation.method]
        scored_files = {record.files.scored.sha256 for record in adapted}
        kept = (
            section
            for section in self.sections
            if section.kind not in _SHIFT_KINDS or section.sha256 in scored_files
        )
        return replace(self, sections=tuple(kept))

    def with_sections(
        self,
        kind: SectionKind,
        sha256: str,
        blocks: Iterable[Block],
        public: Collection[Group] = (),
        *,
        subject: str = "",
        pin: str | None = None,
    ) -> "Review":
        """Record the blocks, in place of any sections with the same `Section.key`.

        Each heading starts a section. Whatever names a group that is not among the `public` ones
        (see `public_groups`) is withheld now, since a report knows only its pins' groups' sizes.
        """
        blank = Section(Text(), sha256, (), kind=kind, subject=subject, pin=pin)
        drafts: list[Section] = []
        for block in blocks:
            if isinstance(block, Heading):
                drafts.append(replace(blank, title=block.text))
                continue
            is_next_key = kind is SectionKind.AMOUNTS and isinstance(block, Prose)
            if (isinstance(block, Sheet) or is_next_key) and drafts[-1].table:
                drafts.append(blank)  # a section holds one table, so an untitled one follows it
            drafts[-1] = drafts[-1].with_block(block)
        sections = [draft.naming_only(public) for draft in drafts]
        if all(section in self.sections for section in sections):
            return self
        others = (section for section in self.sections if section.key != blank.key)
        return replace(self, sections=(*others, *sections))
