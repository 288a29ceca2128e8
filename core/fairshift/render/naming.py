"""A user's display names for columns, put in at the last moment so that no figure depends on them.

Groups and decisions are named earlier, by merges and by `Outcome`.
"""

import json
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

from fairshift.people.roles import Roles
from fairshift.reading.table import values_in
from fairshift.render import style
from fairshift.render.blocks import Block, Bullets, Charts, Command, Prose, Sheet
from fairshift.render.card import Card
from fairshift.render.text import ColumnNames, renamed

_SHOWN_KEYS = {"title", "text", "ticktext", "headline", "note", "warning", "advice"}


@dataclass(frozen=True)
class DisplayNames:
    by_column: Mapping[str, str]

    @classmethod
    def of(cls, roles: Roles, frame: pd.DataFrame) -> "DisplayNames":
        names = ColumnNames(roles.display_names)
        if names:
            groups = {g for c in roles.protected if c in frame for g in values_in(frame[c])}
            groups |= {column for each in roles.one_hot for column in each.columns}
            groups |= {each.name for each in roles.merges}
            names.also_groups = frozenset(names.keys() & groups)
        return cls(names)

    def in_text(self, text: str, *, is_chart: bool = False) -> str:
        return renamed(text, self.by_column, style.plain if is_chart else str)

    def in_block(self, block: Block) -> Block:
        """A command keeps the file's own names."""
        match block:
            case _ if not self.by_column or isinstance(block, Command):
                return block
            case Card():
                return block.for_reader(names=self.by_column)
            case Prose():
                return type(block)(self.in_text(block.text))
            case Bullets():
                return Bullets(list(map(self.in_text, block.items)))
            case Sheet():
                cells = block.frame.map(lambda c: self.in_text(c) if isinstance(c, str) else c)
                return Sheet(cells.rename(columns=self.in_text))
            case Charts():
                return Charts(
                    *(
                        replace(c, title=self.in_text(c.title), layout=self._within(c.layout))
                        for c in block.charts
                    )
                )
        return block

    def in_scene(self, scene: str) -> str:
        return json.dumps(self._within(json.loads(scene))) if self.by_column else scene

    def _within(self, data: Any, key: str = "") -> Any:
        if isinstance(data, dict):
            return {name: self._within(each, name) for name, each in data.items()}
        if isinstance(data, list):
            return [self._within(each, key) for each in data]
        if isinstance(data, str) and key in _SHOWN_KEYS:
            return self.in_text(data, is_chart=key.endswith("text"))
        return data
