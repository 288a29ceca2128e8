"""What every kind of model yields: one scorer for each point of a frontier."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

from fairshift.arrays import Floats, Matrix
from fairshift.fairness.notions import Notion
from fairshift.tables.encoding import Encoder


@dataclass(frozen=True)
class Point:
    """`share` is how much the point allows of the unconstrained model's c or, with no c, its gap.

    Past c = 0 it runs on to −1, where the real rates meet.
    """

    c: float | None
    share: float

    @property
    def is_past_zero(self) -> bool:
        return self.share < 0


@dataclass(frozen=True)
class Constraint:
    """`per_group` scales each covariance by its group's size; `exact_c` adds a point."""

    notion: Notion = Notion.PARITY
    per_group: bool = False
    exact_c: float | None = None
    close_gap: bool = False


Scorer = Callable[[int], Floats]
"""From a point's place in the frontier to the scores of some rows."""


class ModelPath(Protocol):
    @property
    def encoder(self) -> Encoder: ...

    @property
    def points(self) -> tuple[Point, ...]: ...

    def scorer(self, X: Matrix) -> Scorer: ...

    def only(self, point: int) -> "ModelPath":
        """The same family, cut down to one point."""
