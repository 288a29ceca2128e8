"""What a lesson is made of."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

import pandas as pd

from fairshift.analyses.view_state import ViewState
from fairshift.reporting.charts.scene import Scene
from fairshift.tables.roles import Roles


@dataclass(frozen=True)
class Control:
    """A choice among `options` or, with none, a whole number from 0 to `most`."""

    name: str
    label: str
    default: int | str
    options: tuple[str, ...] = ()
    most: int = 0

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
    view: Callable[[int], ViewState] = lambda _: ViewState()
    exact_c: Callable[[int], float | None] = lambda _: None


@dataclass(frozen=True, eq=False)
class Lesson:
    """`route` is public. `folded` is a further title, text and scene."""

    route: str
    title: str
    question: str
    build: Callable[..., Scene]
    takeaway: str
    formula: str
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
