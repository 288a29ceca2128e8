"""A pin: one setting's counts and model, fixed so that no upgrade can change them."""

from dataclasses import dataclass

import numpy as np

from fairshift.analyses.settings import Settings
from fairshift.arrays import Ints
from fairshift.metrics.counts import Breakdown, Counts, Tally
from fairshift.models.exported import ExportedModel
from fairshift.models.model_path import Point
from fairshift.notices import InputError
from fairshift.options import ReadOptions
from fairshift.tables.labels import Outcome

KINDS_OF_ROW = 12  # label × this setting's decision × the baseline's


@dataclass(frozen=True)
class FileMark:
    """A file by name and SHA-256, and how it was read."""

    name: str
    sha256: str
    options: ReadOptions


@dataclass(frozen=True)
class Files:
    table: FileMark
    new: FileMark | None = None
    test: FileMark | None = None

    @property
    def scored(self) -> FileMark:
        """The file that the scored rows come from."""
        return self.test or self.new or self.table


@dataclass(frozen=True)
class GroupCells:
    """The first of a pin's groups is everyone. `cells` counts each kind of row."""

    attribute: str
    group: str | None
    cells: tuple[int, ...]

    def __post_init__(self) -> None:
        if len(self.cells) != KINDS_OF_ROW or not all(0 <= cell < 2**31 for cell in self.cells):
            raise InputError(f"A group must have {KINDS_OF_ROW} counts.")


@dataclass(frozen=True)
class PinRecord:
    """All that a pin shows. `index` and `point` are absent for an audited column.

    `rows_key` is equal for pins that were scored on the same people. `baseline` has the settings
    of the unconstrained model beside it, and `frontier` each point's impact ratio and accuracy.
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

    def __post_init__(self) -> None:
        if not self.name.strip() or not self.groups:
            raise InputError("Give the pin a name.")

    @property
    def expected_rate(self) -> float:
        """What a model at a fixed threshold is held against, to tell whether it has collapsed."""
        is_free = self.point is not None and not self.settings.operating_point.holds_rate
        return float(self.tally()[0].favourable_labels().value) if is_free else np.nan

    def joint(self) -> Ints:
        """Indexed by (group, label, this decision, the baseline's)."""
        return np.array([group.cells for group in self.groups]).reshape(-1, 3, 2, 2)

    def tally(self, *, of_baseline: bool = False) -> Tally:
        """Indexed by group."""
        cells = self.joint().sum(axis=2 if of_baseline else 3)
        return Tally(cells, self.outcome.favourable_is_positive)

    def counts(self, *, of_baseline: bool = False) -> Counts:
        tally = self.tally(of_baseline=of_baseline)
        parts = []
        for attribute in dict.fromkeys(group.attribute for group in self.groups[1:]):
            own = [at for at, each in enumerate(self.groups) if at and each.attribute == attribute]
            parts.append(
                Breakdown(attribute, tuple(self.groups[at].group for at in own), tally[own])
            )
        return Counts(tally[0], tuple(parts))


@dataclass(frozen=True, eq=False)
class Pin:
    record: PinRecord
    model: ExportedModel | None = None
