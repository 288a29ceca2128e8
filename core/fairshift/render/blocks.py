"""A result is one list of blocks, which the terminal, a notebook, a report and a page each show."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import TypeAlias

import pandas as pd

from fairshift.notices import Notice
from fairshift.render.card import Card
from fairshift.render.scene import Chart


class Prose:
    """Sentences as plain text. Empty ones are left out, and with none the block is not shown."""

    def __init__(self, *sentences: str) -> None:
        self.text = " ".join(filter(None, sentences))


class Lead(Prose):
    """The finding, where it is no `Card`."""


class Say(Prose):
    pass


class Advice(Prose):
    """What to do next."""


class Aside(Prose):
    pass


class Caution(Prose):
    pass


class Heading(Prose):
    pass


class Subheading(Prose):
    pass


class Command(Prose):
    """For a shell."""


@dataclass(frozen=True)
class Bullets:
    items: Sequence[str]


@dataclass(frozen=True)
class Facts:
    """Each with its name."""

    pairs: Sequence[tuple[str, str]]


@dataclass(frozen=True, eq=False)
class Sheet:
    """A short table, whose cells are text."""

    frame: pd.DataFrame


@dataclass(frozen=True)
class BoardCell:
    figure: str
    change: str = ""
    is_noise: bool = False


@dataclass(frozen=True)
class Board:
    """Settings side by side. A column has a name and a description, and a part named rows."""

    columns: Sequence[tuple[str, str]]
    parts: Sequence[tuple[str, Mapping[str, Sequence[BoardCell]]]]
    key: str
    chosen: int | None = None
    is_brief: bool = False


class Charts:
    """Side by side. The terminal leaves them out."""

    def __init__(self, *charts: Chart | None) -> None:
        self.charts = tuple(filter(None, charts))


# Only a page shows the rest, since they can hold people's own rows or cells.


@dataclass(frozen=True, eq=False)
class LongSheet:
    """A long table, which sorts."""

    frame: pd.DataFrame
    missing: str = ""


@dataclass(frozen=True)
class Notices:
    notices: Sequence[Notice]


@dataclass(frozen=True)
class Download:
    label: str
    file_name: str
    sheet: Callable[[], pd.DataFrame]


@dataclass(frozen=True)
class Folded:
    title: str
    blocks: Sequence["Block"]


Block: TypeAlias = (
    Card
    | Prose
    | Bullets
    | Facts
    | Sheet
    | Board
    | Charts
    | LongSheet
    | Notices
    | Download
    | Folded
)


def under(heading: str, *blocks: Block) -> list[Block]:
    """Nothing, not even the heading, if the blocks are empty lists."""
    shown = [each for each in blocks if not isinstance(each, Bullets) or each.items]
    return [Heading(heading), *shown] if shown else []
