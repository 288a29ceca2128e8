"""What a lesson is made of: a scene with a slider, further controls, exercises and a table."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Any, NamedTuple

import pandas as pd

from fairshift.cohort.analysis_settings import AnalysisSettings
from fairshift.enums import ModelKind
from fairshift.metrics.operating import DEFAULT_THRESHOLD, OperatingPoint
from fairshift.people.roles import Roles
from fairshift.questions.view_state import LAST_POINT, ViewState
from fairshift.render.scene import Chart, Scene

_MOST_DIGITS = 8  # of a number in the address, since int() refuses a very long string


@dataclass(frozen=True)
class Control:
    """A choice among `options` or, with none, a whole number from 0 to `most`.

    `name` is its key in the page's address, and the keyword that the lesson's `build` takes.
    """

    name: str
    label: str
    default: int | str
    options: tuple[str, ...] = ()
    most: int = 0
    examples: tuple[int, ...] = ()  # the numbers that a lesson with no server offers

    def read(self, text: str | None) -> int | str:
        """Return the value that the address gives, or the default if that is not allowed."""
        if not self.options:
            return whole_number(text, self.most, int(self.default))
        return text if text in self.options else self.default


def whole_number(text: str | None, most: int, default: int) -> int:
    """Return the text as a number from 0 to `most`, or the default if it is no such number."""
    if not text or not text.isdecimal() or len(text) > _MOST_DIGITS:
        return default
    number = int(text)
    return number if number <= most else default


@dataclass(frozen=True)
class Exercise:
    """A question whose answer is on the tile labelled `tile`, at this frame and these controls."""

    question: str
    tile: str
    frame: int
    controls: Mapping[str, int | str] = field(default_factory=dict)


@dataclass(frozen=True)
class Case:
    """How a lesson opens in the full tool, on the page `route`.

    `table` and `c` take the slider's value, so that the tool opens on what the lesson shows. `c`
    returns the covariance threshold, which is infinite for no constraint.
    """

    table: Callable[[int], pd.DataFrame]
    roles: Roles
    route: str = "tradeoff"
    view: ViewState = field(default_factory=ViewState)
    c: Callable[[int], float] | None = None

    def settings(self, position: int) -> AnalysisSettings:
        """Return the settings that fit the lesson's model at this value of its slider."""
        if self.c is None:
            return AnalysisSettings(self.roles)
        c = float(self.c(position))
        return AnalysisSettings(
            self.roles,
            exact_c=c if math.isfinite(c) else None,
            model=ModelKind.LOGISTIC,
            operating_point=OperatingPoint(DEFAULT_THRESHOLD),
        )

    def view_at(self, position: int) -> ViewState:
        """Return the view to open, on the unconstrained model if the slider is there."""
        if self.c is not None and math.isinf(self.c(position)):
            return replace(self.view, point=LAST_POINT)
        return self.view


class Opening(NamedTuple):
    """Where a lesson opens: its slider's value, and any controls that are not at their defaults."""

    position: int
    controls: tuple[tuple[str, int | str], ...] = ()


class Extra(NamedTuple):
    """A second scene, which is folded away under its title."""

    title: str
    text: str
    build: Callable[[], Scene]


@dataclass(frozen=True, eq=False)
class Lesson:
    """One lesson. Its `route` is its address, which teachers link to, and so must not change.

    `build` makes the scene from the values of the `controls`, and `start` is the slider's first
    value. The `formulas` are LaTeX, and `symbols` defines their symbols.

    Where that opening shows an exercise's answer, `homework` has another. Where the scene is slow
    to build, or its first chart says little, `cover` makes the chart for the gallery.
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
    folded: Extra | None = None
    homework: Opening | None = None
    cover: Callable[[], Chart] | None = None

    def opening(self, *, as_homework: bool) -> Opening:
        if as_homework and self.homework is not None:
            return self.homework
        return Opening(self.start)

    def scene(self, **values: Any) -> Scene:
        """Return the scene for these values of the controls. The rest take their defaults."""
        chosen = tuple(
            (control.name, values.get(control.name, control.default)) for control in self.controls
        )
        return cached_scene(self.build, chosen)

    def answer(self, exercise: Exercise) -> str:
        frame = self.scene(**exercise.controls).frames[exercise.frame]
        return next(tile.value for tile in frame.tiles if tile.label == exercise.tile)


@lru_cache(maxsize=100)
def cached_scene(build: Callable[..., Scene], values: tuple[tuple[str, Any], ...] = ()) -> Scene:
    """Return the scene for these (keyword, value) pairs. It is built once for all visitors."""
    return build(**dict(values))
