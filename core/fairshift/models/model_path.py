"""The interface of every kind of model: a `Learner` gives a `Fit`, and a fit gives a `ModelPath`.

A path is a sequence of models that trade accuracy for fairness, as a regularisation path trades it
for simplicity. Each model on it is a "point". A `Cutoff` is the operating point: the threshold or
the selection rate at which scores become decisions.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import Flag, auto
from typing import Protocol

from fairshift.arrays import Floats, Ints, Matrix
from fairshift.metrics.operating import Cutoff
from fairshift.models.training import Features, Training
from fairshift.notices import Notice, Progress
from fairshift.people.encoding import Encoder


@dataclass(frozen=True)
class Point:
    """One model's place on a path.

    `c` is its covariance threshold, if it has one. `share` is how much it allows of the
    unconstrained model's c or, with no c, of its gap. Past c = 0 the share runs on to −1, where the
    gap in decision rates is wholly closed.
    """

    c: float | None
    share: float

    @property
    def is_past_zero(self) -> bool:
        return self.share < 0

    @property
    def is_unconstrained(self) -> bool:
        return self.share == 1

    @property
    def follows_cutoff(self) -> bool:
        """Whether the model itself changes with the operating point."""
        return self.c is None and not self.is_unconstrained


@dataclass(frozen=True, eq=False)
class ModelPath(ABC):
    """A sequence of models, from the strictest to the unconstrained.

    `required` are the columns without which no row can be scored.
    """

    encoder: Encoder
    points: tuple[Point, ...]
    required: tuple[str, ...] = field(default=(), kw_only=True)

    @abstractmethod
    def inputs(self, features: Features) -> Matrix:
        """Return what `scores` takes: the slow part of scoring, which every point shares."""

    @abstractmethod
    def scores(self, inputs: Matrix, point: int) -> Floats:
        """Return each row's probability of a positive, under the model at the index `point`."""

    @abstractmethod
    def only(self, point: int) -> "ModelPath":
        """Return the same path, cut down to one point."""


class Fit(Protocol):
    """All the fitting that does not depend on the operating point."""

    @property
    def training(self) -> Training: ...

    def inputs(self, features: Features) -> Matrix:
        """Return what `ModelPath.inputs` would, for any of its paths."""

    def unconstrained_scores(self, inputs: Matrix) -> Floats:
        """Return the unconstrained model's scores."""

    def path(self, cutoff: Cutoff, close_gap: bool, like: ModelPath | None = None) -> ModelPath:
        """Return the path of models for this operating point.

        `close_gap` asks for the points past c = 0. A fold's path is given `like`, the final
        model's, and has the same points.
        """

    def thresholds(self, path: ModelPath, point: int, rates: Floats) -> Floats:
        """Return the thresholds at which one model will have these selection rates on new rows."""


class Inputs(Flag):
    """What a model reads when it decides. `TODAY` is the current process's score."""

    FEATURES = auto()
    TODAY = auto()
    GROUPS = auto()


@dataclass(frozen=True, kw_only=True)
class Learner(ABC):
    """A kind of model.

    One that `has_c` is fitted under the covariance constraint, and any other is post-processed. One
    that `can_augment` supports feature augmentation. One that `is_frozen` never trains its
    model of the label. `cautions` hold for every model that it makes fairer.
    """

    name: str
    has_c: bool = False
    can_augment: bool = True
    is_frozen: bool = False
    reads: Inputs = Inputs.FEATURES
    cautions: tuple[Notice, ...] = ()

    @abstractmethod
    def fit(self, training: Training, folds: Sequence[Ints], progress: Progress) -> Sequence[Fit]:
        """Return the fit on all the rows, and then one without each fold's rows.

        All have the same points.
        """

    @abstractmethod
    def unconstrained_scores(self, training: Training, rows: Ints) -> Floats:
        """Fit only the unconstrained model, and return its scores for these rows."""
