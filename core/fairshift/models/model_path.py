"""What every kind of model provides: a learner gives a fit, and a fit gives a path of models."""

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

    `share` is how much it allows of the unconstrained model's c or, with no c, of its gap. Past
    c = 0 it runs on to −1, where the real rates meet.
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
        """The slow part of scoring some rows, which every point shares."""

    @abstractmethod
    def scores(self, inputs: Matrix, point: int) -> Floats: ...

    @abstractmethod
    def only(self, point: int) -> "ModelPath":
        """The same path, cut down to one point."""


class Fit(Protocol):
    """All the fitting that does not depend on the operating point."""

    @property
    def training(self) -> Training: ...

    def inputs(self, features: Features) -> Matrix:
        """As for any of its paths."""

    def plain_scores(self, inputs: Matrix) -> Floats:
        """Those of the unconstrained model."""

    def path(self, cutoff: Cutoff, close_gap: bool, like: ModelPath | None = None) -> ModelPath:
        """The models whose gaps close at this cutoff. A fold's are reached `like` the final's."""

    def thresholds(self, path: ModelPath, point: int, rates: Floats) -> Floats:
        """The thresholds at which a model will favour these shares of new people."""


class Inputs(Flag):
    """What a model needs when it decides."""

    FEATURES = auto()
    TODAY = auto()
    GROUPS = auto()


@dataclass(frozen=True, kw_only=True)
class Learner(ABC):
    """A kind of model. One with no c is tilted. `cautions` hold for all that it makes fairer."""

    name: str
    has_c: bool = False
    can_augment: bool = True
    reads: Inputs = Inputs.FEATURES
    cautions: tuple[Notice, ...] = ()

    @abstractmethod
    def fit(self, training: Training, folds: Sequence[Ints], progress: Progress) -> Sequence[Fit]:
        """The fit on all the rows, and then one without each fold's. All have the same points."""

    @abstractmethod
    def plain_scores(self, training: Training, rows: Ints) -> Floats:
        """Those of the unconstrained model alone."""
