"""A result is one list of blocks, which the terminal, a notebook, a report and a page each show."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeAlias

import pandas as pd

from fairshift.notices import Notice
from fairshift.render.card import Badge, Card
from fairshift.render.scene import Chart
from fairshift.text import Audience, Part, Text, as_label, joined
from fairshift.text.audience import OWNER


class Prose:
    """Whole sentences. Empty ones are left out, and with none the block is not shown."""

    def __init__(self, *sentences: Part) -> None:
        self.sentences = tuple(filter(None, map(Text.of, sentences)))

    @property
    def text(self) -> Text:
        return joined(self.sentences, " ")


class Lead(Prose):
    """The finding, where it is no `Card`. Its first sentence stands out from the evidence."""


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
    items: Sequence[Part]


@dataclass(frozen=True)
class Facts:
    """Each with its name."""

    pairs: Sequence[tuple[Part, Part]]


Cells: TypeAlias = dict[Part, Part]
"""A table's row: its cells by their headings, which are parts too."""


class Sheet:
    """A short table. A cell that a row lacks is blank.

    `details` are the headings of columns that only a statistician wants, which a page folds away.
    """

    def __init__(self, rows: Iterable[Mapping[Any, Part]], details: Collection[Part] = ()) -> None:
        self.rows = list(rows)
        self.headings: list[Part] = list(dict.fromkeys(h for row in self.rows for h in row))
        self.details = [heading for heading in self.headings if heading in details]

    @property
    def cells(self) -> list[list[Part]]:
        return [[row.get(heading, "") for heading in self.headings] for row in self.rows]

    def only(self, headings: Collection[Part]) -> "Sheet":
        kept = [heading for heading in self.headings if heading in headings]
        return Sheet(({h: row.get(h, "") for h in kept} for row in self.rows), self.details)

    def without(self, headings: Collection[Part]) -> "Sheet":
        return self.only([heading for heading in self.headings if heading not in headings])

    def as_frame(self, audience: Audience = OWNER) -> pd.DataFrame:
        """Return it as plain text, for a terminal or a CSV file."""
        cells = [[as_label(cell, audience) for cell in row] for row in self.cells]
        return pd.DataFrame(cells, columns=[as_label(each, audience) for each in self.headings])


@dataclass(frozen=True)
class BoardCell:
    figure: str
    change: str = ""
    is_noise: bool = False


@dataclass(frozen=True)
class Board:
    """Settings side by side. A column has a name and a description, and a part named rows."""

    columns: Sequence[tuple[Part, Part]]
    parts: Sequence[tuple[Part, Mapping[Any, Sequence[BoardCell]]]]
    key: Part
    chosen: int | None = None


@dataclass(frozen=True)
class GridCell:
    """A figure, with any verdict on it. `detail` is its tooltip."""

    figure: str
    badge: Badge | None = None
    detail: Part = ""
    is_best: bool = False


@dataclass(frozen=True)
class GridRow:
    """A `gloss` explains its name. With no `cells`, it says what is `lacking`."""

    name: str
    gloss: Part
    cells: Sequence[GridCell] = ()
    is_standard: bool = False
    lacking: str = ""


@dataclass(frozen=True)
class GridColumn:
    """An option. Its `description` is a tooltip, and any `warning` is in plain view."""

    name: Part
    description: Part
    warning: str = ""


@dataclass(frozen=True)
class Grid:
    """A review's options at a glance. `chosen` is an index among the columns."""

    columns: Sequence[GridColumn]
    rows: Sequence[GridRow]
    key: Part
    chosen: int | None = None
    is_ranked: bool = True  # whether the best figure in a row is marked

    def in_parts(self, most: int) -> list["Grid"]:
        """Return it as grids of at `most` so many columns, for a page that cannot scroll."""
        parts = []
        for start in range(0, len(self.columns), most):
            kept = slice(start, start + most)
            rows = [replace(row, cells=row.cells[kept]) for row in self.rows]
            chosen = None
            if self.chosen is not None and start <= self.chosen < start + most:
                chosen = self.chosen - start
            parts.append(replace(self, columns=self.columns[kept], rows=rows, chosen=chosen))
        return parts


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
    | Grid
    | Charts
    | LongSheet
    | Notices
    | Download
    | Folded
)


def under(heading: Part, *blocks: Block) -> list[Block]:
    """Nothing, not even the heading, if the blocks are empty lists."""
    shown = [each for each in blocks if not isinstance(each, Bullets) or each.items]
    return [Heading(heading), *shown] if shown else []
