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
from fairshift.questions.analysis.workspace import Files
from fairshift.text import Text


@dataclass(frozen=True)
class PathStep:
    """The counts at one point of a pin's frontier, which a report's slider moves along."""

    point: Point
    groups: tuple[GroupCells, ...]
    turned: Text = field(default_factory=Text)
    doubts: Doubts = field(default_factory=Doubts)


@dataclass(frozen=True)
class PinRecord:
    """All that a pin shows. `index` and `point` are absent for an audited column.

    `rows_key` is equal for pins that were scored on the same people. `baseline` has the settings
    of the process beside it, and `frontier` each point's impact ratio and accuracy.
    `notes` belong beside its finding. `own_words` name a column's decisions, if the label's do not.
    `asked` has the keywords of the audit that a column was pinned from, and `found_for` the
    standard of any search that found a model.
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
    def decided(self) -> Outcome:
        return self.own_words or self.outcome

    @property
    def is_at_same_rate(self) -> bool:
        """Whether the unconstrained model beside it is made to favour as many people."""
        point = self.baseline.operating_point if self.baseline and not self.today else None
        return point is not None and point.threshold not in (None, point.best_threshold)

    @cached_property
    def process(self) -> Process:
        return self.process_of(self.groups)

    def process_of(self, groups: tuple[GroupCells, ...]) -> Process:
        """With its own counts, or those of a step of its path."""
        process = Process(
            self.name, groups, self.outcome.favourable_is_positive, doubts=self.doubts
        )
        if self.point is None or self.settings.operating_point.holds_rate:
            return replace(process, is_ours=self.point is not None)
        expected = float(process.counts.everyone.favourable_labels().value)
        return replace(process, is_ours=True, expected_rate=expected)

    def path_metrics(self) -> PathMetrics:
        """The figures along its frontier, from its stored counts alone."""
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
    """`today` is today's process on all of its rows, which a board may choose to keep."""

    record: PinRecord
    model: ExportedModel | None = None
    today: PinRecord | None = None
