"""Every pin of a review on one new table. Nothing is fitted, and the review is only read.

These are decisions about real people, by a threshold that was fixed before they were seen. So they
are judged by the rule for decisions, also where the stricter rule for models judged the pin.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from fairshift.caching import cached_property
from fairshift.metrics.comparison import Comparison, Process
from fairshift.metrics.disclosure import too_small_to_name
from fairshift.metrics.finding import Doubt
from fairshift.metrics.rates import Estimate
from fairshift.notices import InputError
from fairshift.options import ReadOptions
from fairshift.questions.analysis.audited import Audit
from fairshift.questions.recheck.changes import Figure, compared_figures
from fairshift.questions.recheck.doubts import new_data_doubts
from fairshift.questions.recheck.scoring import NewData, as_command, decide
from fairshift.questions.review.pins import Pin, PinRecord
from fairshift.questions.review.review import Review
from fairshift.text import Group, Text


@dataclass(frozen=True, eq=False)
class CheckedPin:
    """A pin as it was `signed`, and on the `new` rows.

    `doubts` are those that only a recheck has. If it `is_paired`, the baseline of `new` is the
    leading pin's decisions on the same rows.
    """

    record: PinRecord
    audit: Audit
    signed: Process
    new: Process
    doubts: tuple[Doubt, ...]
    is_paired: bool


class Change(NamedTuple):
    figure: Figure
    estimate: Estimate


@dataclass(frozen=True, eq=False)
class Recheck:
    """The pins that were `checked`, and why each of the others is `unscored`, both by name."""

    review: Review
    file: str
    checked: dict[str, CheckedPin]
    unscored: dict[str, InputError]

    @property
    def deciding(self) -> str | None:
        """The name of the chosen pin or the only one. None if several are left to choose from."""
        return None if self.review.is_open else self.review.lead.name

    @property
    def lead(self) -> CheckedPin:
        """The deciding pin or, failing that, the first that could be scored."""
        return self.checked.get(self.deciding or "") or next(iter(self.checked.values()))

    @property
    def comparison(self) -> Comparison:
        """The leading pin, and the others that decide about the same people."""
        rivals = tuple(pin.new for pin in self.checked.values() if pin.is_paired)
        return Comparison(self.lead.new, rivals)

    @cached_property
    def changes(self) -> dict[str, list[Change]]:
        """By pin, its new figures minus its signed ones. The intervals all hold at once."""
        figures = {}
        n_defined = 0
        for name, pin in self.checked.items():
            counts = pin.signed.counts, pin.new.counts
            figures[name] = list(compared_figures(*counts, self.review.standard))
            n_defined += sum(bool(np.isfinite(f.change(*counts).value)) for f in figures[name])
        changes = {}
        for name, pin in self.checked.items():
            counts = pin.signed.counts, pin.new.counts
            changes[name] = [Change(f, f.change(*counts, n_defined)) for f in figures[name]]
        return changes

    def small_groups(self) -> frozenset[Group]:
        """Return the groups that have under five people, whether signed or new."""
        small: set[Group] = set()
        for pin in self.checked.values():
            small |= too_small_to_name(pin.signed.counts) | too_small_to_name(pin.new.counts)
        return frozenset(small)

    def suppressed(self) -> "Recheck":
        """Return it after cell suppression, as a report may show it. No verdict changes."""
        checked = {
            name: replace(pin, signed=pin.signed.pooled(), new=pin.new.pooled())
            for name, pin in self.checked.items()
        }
        return replace(self, checked=checked)


def recheck_review(review: Review, new: NewData) -> Recheck:
    """Return each pin's decisions on the new table. Raises `InputError` if none can be scored."""
    _check_has_decisions(review)
    pins = review.choices
    audits: dict[str, Audit] = {}
    unscored: dict[str, InputError] = {}
    for name, pin in pins.items():
        try:
            audits[name] = decide(pin, new, review.standard)
        except InputError as error:  # a copy, whose traceback holds none of the rows
            unscored[name] = InputError(error.message, *reading_settings(error.settings))
    if not audits:
        raise unscored[review.lead.name]

    is_lead_scored = not review.is_open and review.lead.name in audits
    lead = audits[review.lead.name] if is_lead_scored else next(iter(audits.values()))
    checked = {name: _checked(pins[name], audits[name], lead, new) for name in audits}
    return Recheck(review, new.table.name, checked, unscored)


def reading_settings(settings: tuple[str, ...]) -> tuple[str, ...]:
    """Return those of the settings that a recheck can change, since the roles are as signed."""
    return tuple(setting for setting in settings if setting in ReadOptions.declared())


def _check_has_decisions(review: Review) -> None:
    if review.amount_pins:
        by_name = {pin.name: pin for pin in review.amount_pins}
        pin = by_name.get(review.decision.chosen or "", review.amount_pins[-1])
        message = Text(
            "A review of amounts has no model to score. Run its audit on the new file: {line}",
            line=as_command(pin.command),
        )
        raise InputError(message)
    if not review.pins:
        raise InputError("The study has no pins. Pin a setting, choose it on Review, and save it.")


def _checked(pin: Pin, audit: Audit, lead: Audit, new: NewData) -> CheckedPin:
    record = pin.record
    is_paired = audit is not lead and _are_same_people(audit, lead)
    process = audit.process(record.name, lead if is_paired else None)
    own_doubts = new_data_doubts(pin, audit, new.table)
    doubts = replace(
        process.doubts,
        always=process.doubts.always or next(iter(own_doubts), None),
        by_outcomes=record.doubts.by_outcomes,  # a column that leaked the outcome still does
    )
    process = replace(process, doubts=doubts)
    return CheckedPin(record, audit, record.process, process, tuple(own_doubts), is_paired)


def _are_same_people(first: Audit, second: Audit) -> bool:
    """Return whether two audits have the same rows, labels, groups and weights."""
    one, other = first.subject, second.subject
    if not one.cohort.frame.index[one.rows].equals(other.cohort.frame.index[other.rows]):
        return False
    if one.cohort.roles.selected or other.cohort.roles.selected:  # its rows were split in two
        return False
    if one.people.favourable_is_positive != other.people.favourable_is_positive:
        return False
    same_decisions = first.decisions
    as_first = Process.of("", one.people, same_decisions)
    as_second = Process.of("", other.people, same_decisions)
    return as_first.groups == as_second.groups
