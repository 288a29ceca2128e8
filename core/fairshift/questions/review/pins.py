"""A pin: one setting's counts and model, fixed so that no upgrade can change them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from fairshift.arrays import Floats, Ints, Mask
from fairshift.cohort.settings import Settings
from fairshift.metrics.comparison import KINDS_OF_ROW, paired_kinds
from fairshift.metrics.counts import Breakdown, Counts, People
from fairshift.metrics.finding import Finding, judge, judge_setting
from fairshift.metrics.sampling import Sums
from fairshift.metrics.tally import Tally
from fairshift.models.exported import ExportedModel
from fairshift.models.model_path import Point
from fairshift.notices import InputError
from fairshift.people.groups import Attribute, GroupRules
from fairshift.people.labels import Outcome
from fairshift.people.roles import Today
from fairshift.questions.workspace import Files

DOUBT = "Cannot tell: "  # a note that starts so withdraws a pin's "meets"


@dataclass(frozen=True)
class GroupCells:
    """The first of a pin's groups is everyone. `cells` counts each kind of row.

    With weights or several rows a person it also has the `totals` and `moments` of `Sums`.
    """

    attribute: str
    group: str | None
    cells: tuple[int, ...]
    totals: tuple[float, ...] = ()
    moments: tuple[float, ...] = ()
    is_unstated: bool = False
    is_chosen_reference: bool = False

    def __post_init__(self) -> None:
        sizes = len(self.cells), len(self.totals), len(self.moments)
        is_whole = sizes in ((KINDS_OF_ROW, 0, 0), (KINDS_OF_ROW, KINDS_OF_ROW, KINDS_OF_ROW**2))
        if not is_whole or not all(0 <= cell < 2**53 for cell in self.cells):
            raise InputError(f"A group must have {KINDS_OF_ROW} counts.")

    def sums(self) -> tuple[Floats, Floats]:
        """Its totals, and their moments."""
        totals = np.array(self.totals or self.cells, float)
        return totals, np.reshape(self.moments, (KINDS_OF_ROW, -1)) if self.moments else np.diag(
            totals
        )


@dataclass(frozen=True)
class Pool(GroupCells):
    """Groups that a report counts as one. `whole` has all of their attribute's true groups."""

    whole: tuple[GroupCells, ...] = ()

    @classmethod
    def of(
        cls,
        members: Sequence[GroupCells],
        host: GroupCells | None,
        name: str,
        whole: tuple[GroupCells, ...],
    ) -> "Pool":
        """It goes by its `host`. With none it has this `name`, and is compared with nobody."""
        sums: dict[str, Any] = {
            part: tuple(np.sum([getattr(each, part) for each in members], axis=0).tolist())
            for part in ("cells", "totals", "moments")
        }
        like = host or replace(members[0], group=name, is_unstated=True, is_chosen_reference=False)
        return cls(**vars(like) | sums, whole=whole)


def group_cells(people: People, decisions: Mask, before: Mask) -> tuple[GroupCells, ...]:
    kinds, sampling, groups = paired_kinds(people, decisions, before), people.sampling, []
    for each in (Attribute.everyone(len(people)), *people.attributes):
        sums = sampling.sums(kinds, KINDS_OF_ROW, each.codes, len(each.groups))
        groups += [
            GroupCells(
                each.name,
                group,
                tuple(sums.people[at].tolist()),
                () if sampling.is_simple else tuple(sums.totals[at].tolist()),
                () if sampling.is_simple else tuple(sums.moments[at].ravel().tolist()),
                group in each.rules.unstated,
                group is not None and group == each.rules.reference,
            )
            for at, group in enumerate(each.groups)
        ]
    return tuple(groups)


@dataclass(frozen=True)
class PathStep:
    """The counts at one point of a pin's frontier, which a report's slider moves along."""

    point: Point
    groups: tuple[GroupCells, ...]


@dataclass(frozen=True)
class PinRecord:
    """All that a pin shows. `index` and `point` are absent for an audited column.

    `rows_key` is equal for pins that were scored on the same people. `baseline` has the settings
    of the unconstrained model beside it, and `frontier` each point's impact ratio and accuracy.
    `notes` belong beside its finding. `own_words` name a column's decisions, if the label's do not.
    """

    name: str
    made_with: str
    files: Files
    settings: Settings
    index: int | None
    point: Point | None
    threshold: float
    outcome: Outcome
    rows_key: str
    baseline: Settings | None
    groups: tuple[GroupCells, ...]
    frontier: tuple[tuple[float | None, float | None], ...]
    cautions: tuple[str, ...]
    notes: tuple[str, ...] = ()
    own_words: Outcome | None = None
    path: tuple[PathStep, ...] = ()
    used_on_request: tuple[str, ...] = ()  # features that are left out by default

    def __post_init__(self) -> None:
        if not self.name.strip() or not self.groups:
            raise InputError("Give the pin a name.")
        is_on_path = self.index is not None and 0 <= self.index < len(self.path)
        if self.path and not (is_on_path and self.path[self.index or 0].groups == self.groups):
            raise InputError("The pin is not on its frontier.")
        if any(len(step.groups) != len(self.groups) for step in self.path):
            raise InputError("The pin's frontier has other groups than the pin.")

    @property
    def today(self) -> Today | None:
        """Today's process, if that is the baseline."""
        return self.baseline.roles.today if self.baseline else None

    @property
    def repeats_baseline(self) -> bool:
        cells = self.joint()[0].sum(axis=0)
        return not cells[0, 1] + cells[1, 0]

    @property
    def decided(self) -> Outcome:
        return self.own_words or self.outcome

    @property
    def expected_rate(self) -> float:
        """What a model at a fixed threshold is held against, to tell whether it has collapsed."""
        is_free = self.point is not None and not self.settings.operating_point.holds_rate
        return float(self.tally()[0].favourable_labels().value) if is_free else np.nan

    @property
    def remarks(self) -> list[str]:
        """The notes that its finding does not already say."""
        return [note for note in self.notes if not note.startswith(DOUBT)]

    def finding(self, target: float) -> Finding:
        counts, doubts = self.counts(), (n for n in self.notes if n.startswith(DOUBT))
        found = (
            judge_setting(counts, target, self.expected_rate)
            if self.point
            else judge(counts, target)
        )
        return found.doubted(next(doubts, "").removeprefix(DOUBT))

    def joint(self) -> Ints:
        """Indexed by (group, label, this decision, the baseline's)."""
        return np.array([group.cells for group in self.groups]).reshape(-1, 3, 2, 2)

    def tally(self, *, of_baseline: bool = False) -> Tally:
        """Indexed by group."""
        cells = self.joint().sum(axis=2 if of_baseline else 3)
        if not any(group.totals for group in self.groups):
            return Tally(cells, self.outcome.favourable_is_positive)
        kinds = np.eye(KINDS_OF_ROW).reshape(-1, 3, 2, 2)
        folded = kinds.sum(axis=2 if of_baseline else 3).reshape(KINDS_OF_ROW, 6)
        totals, moments = map(np.array, zip(*(each.sums() for each in self.groups), strict=True))
        sums = Sums(cells.reshape(-1, 6), totals @ folded, folded.T @ moments @ folded)
        return Tally.of(sums, self.outcome.favourable_is_positive)

    def counts(self, *, of_baseline: bool = False) -> Counts:
        tally = self.tally(of_baseline=of_baseline)
        parts = []
        for attribute in dict.fromkeys(group.attribute for group in self.groups[1:]):
            own = [at for at, each in enumerate(self.groups) if at and each.attribute == attribute]
            groups = [self.groups[at] for at in own]
            rules = GroupRules(
                tuple(str(each.group) for each in groups if each.is_unstated),
                next((each.group for each in groups if each.is_chosen_reference), None),
            )
            part = Breakdown(attribute, tuple(g.group for g in groups), tally[own], rules)
            if isinstance(groups[0], Pool):
                true = replace(self, groups=(self.groups[0], *groups[0].whole), path=())
                part = replace(part, whole=true.counts(of_baseline=of_baseline).breakdowns[0])
            parts.append(part)
        return Counts(tally[0], tuple(parts))


@dataclass(frozen=True, eq=False)
class Pin:
    record: PinRecord
    model: ExportedModel | None = None
