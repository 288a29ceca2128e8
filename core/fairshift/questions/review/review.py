"""A review: pins side by side in people per thousand, and the decision that was taken."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from datetime import date
from enum import Enum
from typing import Any

import numpy as np

from fairshift.cohort.settings import Settings, Sources
from fairshift.metrics.comparison import paired_counts
from fairshift.metrics.counts import Counts, stack_counts
from fairshift.metrics.definitions import FOUR_FIFTHS, Metric
from fairshift.metrics.operating import CutoffKind
from fairshift.metrics.rates import Estimate, Rate
from fairshift.metrics.tally import Tally
from fairshift.notices import InputError, quoted
from fairshift.questions.audit.analysis import read_column
from fairshift.questions.review.pinning import Candidate, make_pin, of_column, of_model
from fairshift.questions.review.pins import Pin, PinRecord
from fairshift.questions.tradeoff.frontier import Tradeoff
from fairshift.questions.tradeoff.path_metrics import PathMetrics
from fairshift.questions.workspace import Files

MAX_PINS = 12
SHIFT_TITLES = ("The new population", "Fairness on the new population")
ALTERNATIVES_TITLE = "The search for alternatives"
Tracer = Callable[[Settings], Tradeoff]


@dataclass(frozen=True)
class Decision:
    """As the user typed it. `chosen` is a pin's name."""

    chosen: str | None = None
    reason: str = ""
    intended_use: str = ""
    decided_by: str = ""
    decided_on: date | None = None


@dataclass(frozen=True)
class Section:
    """What another page found about a file. The first of `table`'s rows is its header."""

    title: str
    sha256: str
    sentences: tuple[str, ...]
    table: tuple[tuple[str, ...], ...] = ()


def search_title(pin: str) -> str:
    """That of the section which says how a pin was found."""
    return f"The search that found “{pin}”"


@dataclass(frozen=True)
class Review:
    """`target` is the impact ratio that the pins are held against.

    `other_decisions` keep what was typed for each choice that is not the present one.
    """

    pins: tuple[Pin, ...] = ()
    decision: Decision = field(default_factory=Decision)
    sections: tuple[Section, ...] = ()
    target: float = FOUR_FIFTHS
    other_decisions: tuple[Decision, ...] = ()

    def named(self, name: str | None) -> Pin | None:
        return next((pin for pin in self.pins if pin.record.name == name), None)

    @property
    def lead(self) -> PinRecord:
        """The chosen pin or, until there is one, the latest."""
        return (self.named(self.decision.chosen) or self.pins[-1]).record

    def with_pin(
        self,
        name: str,
        candidate: Candidate,
        files: Files,
        trace: Tracer | None,
        baseline: Settings | None = None,
    ) -> "Review":
        """Pins of the same people share a baseline: today's process, or the first one's model."""
        self._check_free(name)
        self._check_room()
        key = candidate.rows_key(files)
        alike = (key, candidate.settings.roles.today)
        earlier = (
            p.record.baseline for p in self.pins if (p.record.rows_key, p.record.today) == alike
        )
        settings = next(filter(None, earlier), baseline or candidate.settings.as_baseline())
        pin = make_pin(name, candidate, files, trace(settings) if trace else None)
        return replace(self, pins=(*self.pins, pin))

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
        return Review(tuple(pins), decision, tuple(sections), self.target, tuple(others))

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
        review = self.choosing(None) if self.decision.chosen == name else self
        return replace(
            review,
            pins=tuple(pin for pin in self.pins if pin.record.name != name),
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
        was_chosen = earlier.decision.chosen == name and self.decision.chosen is None
        return review.choosing(name) if was_chosen else review

    def with_only_searches(self) -> "Review":
        titles = {search_title(pin.record.name) for pin in self.pins}
        titles |= {ALTERNATIVES_TITLE for pin in self.pins if pin.record.today}
        return replace(self, sections=tuple(f for f in self.sections if f.title in titles))

    def without_shift(self) -> "Review":
        """Drop what was found about a new population, unless a pin was scored on it."""
        records = [pin.record for pin in self.pins]
        pinned = {r.files.scored.sha256 for r in records if r.settings.adaptation.method}
        kept = (f for f in self.sections if f.title not in SHIFT_TITLES or f.sha256 in pinned)
        return replace(self, sections=tuple(kept))

    def with_section(self, section: Section) -> "Review":
        others = (
            f for f in self.sections if (f.title, f.sha256) != (section.title, section.sha256)
        )
        return self if section in self.sections else replace(self, sections=(*others, section))

    def panels(self) -> list["Panel"]:
        """Pins that can be compared with each other, led by the chosen pin's."""
        alike: dict[object, list[PinRecord]] = {}
        for record in (pin.record for pin in self.pins):
            baseline = record.baseline and record.tally(of_baseline=True).cells.tobytes()
            alike.setdefault((record.rows_key, baseline), []).append(record)
        panels = [Panel(tuple(each)) for each in alike.values()]
        return sorted(panels, key=lambda p: all(s.name != self.decision.chosen for s in p.pins))


class Measure(Enum):
    FAVOURED = "Favoured"
    WRONGLY_REFUSED = "Wrongly refused"
    WRONGLY_FAVOURED = "Wrongly favoured"

    def rate(self, tally: Tally) -> Rate:
        """Errors are among people with a label."""
        if self is Measure.FAVOURED:
            return tally.rate(Metric.FAVOURABLE_RATE)
        fp, fn = tally.errors()
        is_missed = (self is Measure.WRONGLY_REFUSED) == tally.favourable_is_positive
        return fn if is_missed else fp


@dataclass(frozen=True, eq=False)
class Panel:
    """Pins that were scored on the same people, beside the same baseline."""

    pins: tuple[PinRecord, ...]

    @property
    def baseline(self) -> Counts | None:
        return self.pins[0].counts(of_baseline=True) if self.pins[0].baseline else None

    def in_parts(self, most: int) -> list["Panel"]:
        """As few as hold at most so many pins each, and of nearly one size."""
        parts = np.array_split(np.arange(len(self.pins)), -(-len(self.pins) // most))
        return [Panel(tuple(self.pins[at] for at in part)) for part in parts]

    @property
    def measures(self) -> list[Measure]:
        everyone = self.pins[0].counts().everyone
        return list(Measure) if everyone.has_labels else [Measure.FAVOURED]


def per_thousand(record: PinRecord, measure: Measure, *, of_baseline: bool = False) -> np.ndarray:
    """For each of the pin's groups."""
    return 1000 * measure.rate(record.tally(of_baseline=of_baseline)).value


def change(record: PinRecord, measure: Measure, group: int) -> Estimate:
    """From the baseline, as a share, with its paired interval."""
    wanted = record.outcome.favourable_is_positive
    return paired_counts(measure.rate, *record.groups[group].sums(), wanted)


def paired_change(record: PinRecord, metric: Metric) -> Estimate:
    """For everyone, from the baseline."""
    wanted = record.outcome.favourable_is_positive
    return paired_counts(lambda tally: tally.rate(metric), *record.groups[0].sums(), wanted)


def refit_differs(record: PinRecord, sources: Sources, trace: Tracer) -> bool:
    settings = record.settings
    try:
        if record.index is None:
            audit = read_column(sources, settings.roles).at(settings.operating_point)
            beside = trace(record.baseline) if record.baseline else None
            again = of_column(audit, settings, beside)
        else:
            again = of_model(trace(settings), record.index)
    except (InputError, IndexError):  # this version refuses those settings, or has no such point
        return True
    refitted = make_pin(record.name, replace(again, path=None), record.files, None).record
    return not np.array_equal(refitted.tally().cells, record.tally().cells)


def path_metrics(record: PinRecord) -> PathMetrics:
    """The figures along a pin's frontier, from its stored counts alone."""
    steps = [replace(record, point=s.point, groups=s.groups, path=()) for s in record.path]
    size, is_today = len(steps), record.today is not None
    return PathMetrics(
        tuple(step.point for step in record.path),
        CutoffKind.THRESHOLD,  # any rate was held when the counts were taken
        np.full(size, record.threshold),
        np.full(size, record.expected_rate),
        record.settings.operating_point.costs,
        record.outcome,
        stack_counts([step.counts() for step in steps]),
        record.counts(of_baseline=True)[None][[0] * size],
        np.zeros(size, bool),
        is_today,
        [paired_change(step, Metric.BAD_AMONG_FAVOURED) for step in steps if is_today],
    )
