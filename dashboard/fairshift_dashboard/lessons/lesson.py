"""What a lesson is made of."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Any

import pandas as pd

from fairshift.cohort.analysis_settings import AnalysisSettings
from fairshift.enums import ModelKind
from fairshift.metrics.operating import DEFAULT_THRESHOLD, OperatingPoint
from fairshift.people.roles import Roles
from fairshift.questions.view_state import LAST_POINT, ViewState
from fairshift.render.scene import Scene


@dataclass(frozen=True)
class Control:
    """A choice among `options` or, with none, a whole number from 0 to `most`."""

    name: str
    label: str
    default: int | str
    options: tuple[str, ...] = ()
    most: int = 0
    examples: tuple[int, ...] = ()  # the numbers that a lesson with no server offers

    def read(self, text: str | None) -> int | str:
        """A value that is not allowed gives the default."""
        if self.options:
            return text if text in self.options else self.default
        return whole_number(text, self.most, int(self.default))


def whole_number(text: str | None, most: int, default: int) -> int:
    return (
        int(text) if text and text.isdecimal() and len(text) < 9 and int(text) <= most else default
    )


@dataclass(frozen=True)
class Exercise:
    """Its answer is the figure called `tile`, at this frame and with these controls."""

    question: str
    tile: str
    frame: int
    controls: Mapping[str, int | str] = field(default_factory=dict)


@dataclass(frozen=True)
class Case:
    """A lesson's table, for the page `route` of the full tool, which opens as the frame stands."""

    table: Callable[[int], pd.DataFrame]
    roles: Roles
    route: str = "tradeoff"
    view: ViewState = field(default_factory=ViewState)
    c: Callable[[int], float] | None = None  # infinite for no constraint

    def settings(self, at: int) -> AnalysisSettings:
        if self.c is None:
            return AnalysisSettings(self.roles)
        c, point = float(self.c(at)), OperatingPoint(DEFAULT_THRESHOLD)
        exact = c if math.isfinite(c) else None
        return AnalysisSettings(
            self.roles, exact_c=exact, model=ModelKind.LOGISTIC, operating_point=point
        )

    def view_at(self, at: int) -> ViewState:
        is_free = self.c is not None and math.isinf(self.c(at))
        return replace(self.view, point=LAST_POINT) if is_free else self.view


@dataclass(frozen=True, eq=False)
class Lesson:
    """`route` is public. `symbols` defines those of the `formulas`.

    `folded` is a further title, text and scene.
    """

    route: str
    title: str
    question: str
    build: Callable[..., Scene]
    takeaway: str
    formulas: tuple[str, ...]
    symbols: str
    exercises: tuple[Exercise, Exercise]
    start: int = 0
    controls: tuple[Control, ...] = ()
    case: Case | None = None
    folded: tuple[str, str, Callable[[], Scene]] | None = None

    def scene(self, **values: Any) -> Scene:
        chosen = tuple((c.name, values.get(c.name, c.default)) for c in self.controls)
        return built(self.build, chosen)

    def answer(self, exercise: Exercise) -> str:
        tiles = self.scene(**exercise.controls).frames[exercise.frame].tiles
        return next(tile.value for tile in tiles if tile.label == exercise.tile)


@lru_cache(maxsize=100)
def built(build: Callable[..., Scene], values: tuple[tuple[str, Any], ...] = ()) -> Scene:
    """Once for all visitors."""
    return build(**dict(values))
