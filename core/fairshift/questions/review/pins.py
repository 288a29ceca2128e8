"""A pin: one setting's counts and model, fixed so that no upgrade can change them."""

from dataclasses import dataclass, field, replace

import numpy as np

from fairshift.caching import cached_property
from fairshift.cohort.analysis_settings import AnalysisSettings
from fairshift.metrics.comparison import Doubts, GroupCells, Process
from fairshift.metrics.counts import stack_counts
from fairshift.metrics.operating import CutoffKind
from fairshift.metrics.standard import Standard
from fairshift.models.effects import Inside
from fairshift.models.exported import ExportedModel
from fairshift.models.model_path import Point
from fairshift.notices import InputError
from fairshift.options import Keywords
from fairshift.people.labels import Outcome
from fairshift.people.roles import Today
from fairshift.questions.analysis.path_metrics import PathMetrics
from fairshift.questions.analysis.workspace import FileMark, Files
from fairshift.render.amount_card import AmountSummary
from fairshift.text import Text


@dataclass(frozen=True)
class PathStep:
    """The counts at one point of a pin's frontier, which a report's slider moves along.

    `turned` says which columns' effects the constraint has reversed there, if any.
    """

    point: Point
    groups: tuple[GroupCells, ...]
    turned: Text = field(default_factory=Text)
    doubts: Doubts = field(default_factory=Doubts)


@dataclass(frozen=True)
class PinRecord:
    """All that a pin shows, without its model.

    Attributes
    ----------
    index, point
        Its place on its model's frontier. Both are None for an audited column.
    rows_key
        A hash that is equal for pins that were scored on the same people.
    baseline
        The settings of the process that it is compared to, if any.
    groups
        The counts, for everyone and then for each group.
    frontier
        The impact ratio and the accuracy at each point. None is undefined.
    notes
        Sentences that belong on its card.
    own_words
        The names of its decisions, where they are not the label's.
    asked
        The keywords of the audit that a column was pinned from.
    inside
        Each column's contribution to the model's score.
    found_for
        The standard of any search that found the model.
    is_refit
        Whether the figures are cross-validated, and the model was then trained on every row.
    """

    name: str
    made_with: str
    files: Files
    settings: AnalysisSettings
    index: int | None
    point: Point | None
    threshold: float
    outcome: Outcome
    rows_key: str
    baseline: AnalysisSettings | None
    groups: tuple[GroupCells, ...]
    frontier: tuple[tuple[float | None, float | None], ...]
    cautions: tuple[Text, ...]
    notes: tuple[Text, ...] = ()
    own_words: Outcome | None = None
    path: tuple[PathStep, ...] = ()
    used_on_request: tuple[str, ...] = ()  # features that are left out by default
    doubts: Doubts = field(default_factory=Doubts)
    asked: Keywords = field(default_factory=dict)
    inside: Inside | None = None
    found_for: Standard | None = None
    is_refit: bool = False

    def __post_init__(self) -> None:
        if not self.name.strip() or not self.groups:
            raise InputError("Give the pin a name.")
        if self.path and not self._is_on_its_path():
            raise InputError("The pin is not on its frontier.")
        if any(len(step.groups) != len(self.groups) for step in self.path):
            raise InputError("The pin's frontier has other groups than the pin.")

    def _is_on_its_path(self) -> bool:
        if self.index is None or not 0 <= self.index < len(self.path):
            return False
        return self.path[self.index].groups == self.groups

    @property
    def today(self) -> Today | None:
        """The current process, if that is the baseline."""
        return self.baseline.roles.today if self.baseline else None

    @property
    def decided(self) -> Outcome:
        """The names of its two decisions."""
        return self.own_words or self.outcome

    @property
    def is_at_same_rate(self) -> bool:
        """Whether the unconstrained model beside it is held to the same selection rate."""
        if self.baseline is None or self.today:
            return False
        point = self.baseline.operating_point
        return point.threshold not in (None, point.best_threshold)

    @cached_property
    def process(self) -> Process:
        return self.process_of(self.groups)

    def process_of(self, groups: tuple[GroupCells, ...]) -> Process:
        """Return the pin as a process with these counts: its own, or a step's of its path."""
        process = Process(
            self.name, groups, self.outcome.favourable_is_positive, doubts=self.doubts
        )
        if self.point is None or self.settings.operating_point.holds_rate:
            return replace(process, is_ours=self.point is not None)
        # At a fixed threshold, a model should select about as many people as the base rate.
        base_rate = float(process.counts.everyone.favourable_labels().value)
        return replace(process, is_ours=True, expected_rate=base_rate)

    def path_metrics(self) -> PathMetrics:
        """Return the figures along its frontier, from its stored counts alone."""
        steps = [self.process_of(step.groups) for step in self.path]
        return PathMetrics(
            tuple(step.point for step in self.path),
            CutoffKind.THRESHOLD,  # any rate was held when the counts were taken
            np.full(len(steps), self.threshold),
            np.full(len(steps), self.process.expected_rate),
            self.settings.operating_point.costs,
            self.outcome,
            stack_counts([step.counts for step in steps]),
            stack_counts([step.baseline for step in steps]),
            np.full(len(steps), self.is_at_same_rate),
            self.today is not None,
            doubts=[step.doubts for step in self.path],
        ).paired_by(steps)


@dataclass(frozen=True, eq=False)
class Pin:
    """A record with its model. `today` is the current process, which a review can also choose."""

    record: PinRecord
    model: ExportedModel | None = None
    today: PinRecord | None = None


@dataclass(frozen=True)
class AmountPin:
    """An audit of an amount, such as pay: as it stands or, if it `is_raised`, after the raises.

    It holds no figure of under five people, so the `cost` and the `people_raised` may be None.
    `wide_categories` counts those of the `categories` whose plain mean gap is 5% or more.
    `settings` says which people it is about, and `command` repeats it.
    """

    name: str
    made_with: str
    file: FileMark
    summary: AmountSummary
    is_raised: bool
    cost: float | None
    people_raised: int | None
    wide_categories: int
    categories: int
    settings: Text
    cautions: tuple[Text, ...]
    command: str

    def __post_init__(self) -> None:
        if not self.name.strip():
            raise InputError("Give the pin a name.")
