"""Bring the objects in a pickle of version 3 up to date, in place.

Pickle gives each object today's class, but the attributes that it had then. A field that has been
added since takes its default from the class.
"""

from collections.abc import Iterable, Iterator
from dataclasses import fields, is_dataclass
from enum import Enum
from typing import Any

from fairshift.enums import Notion
from fairshift.metrics.comparison import Doubts, GroupCells, Process
from fairshift.metrics.counts import People
from fairshift.metrics.definitions import NOTION_GAPS
from fairshift.metrics.finding import Doubt, Finding
from fairshift.metrics.gaps import GroupRates
from fairshift.metrics.standard import Standard
from fairshift.metrics.tally import Tally
from fairshift.models.scored_path import ScoredPath
from fairshift.notices import Notice
from fairshift.people.groups import GroupRules
from fairshift.questions.tradeoff.goal import Goal
from fairshift.storage.v4.old_prose import OldProse
from fairshift.text import Cell, Name, Text
from fairshift.text.parts import Piece

_RENAMED_FIELDS: dict[type, dict[str, str]] = {
    Finding: {"risk": "miss_probability"},
    GroupCells: {"steers": "is_main", "money": "error_costs"},
    GroupRates: {"steering": "main_groups", "second": "weighted"},
    GroupRules: {"steering": "main_groups"},
    People: {"stakes": "row_costs"},
    Tally: {"money": "error_costs"},
}
# Every other cached value is dropped, since today's code may mean something else by its name.
_KEPT_CACHES: dict[type, set[str]] = {ScoredPath: {"counts", "thresholds"}}


def upgraded_objects(root: object, columns: Iterable[str] = ()) -> list[object]:
    """Upgrade each of our objects that `root` leads to, and return them.

    `columns` are the table's, which a notice may name. Results that were pickled together can share
    an object, so upgrading one twice does no harm.
    """
    prose = OldProse(columns, groups=(), small=())
    objects = []
    for instance in _our_objects(root):
        if is_dataclass(instance):
            _upgrade(instance, prose)
        objects.append(instance)
    return objects


def _our_objects(root: object) -> Iterator[object]:
    """Yield each of our objects once. Its attributes are followed after the caller has seen it."""
    seen: dict[int, object] = {}  # it holds each object, so that no id is used twice
    waiting = [root]
    while waiting:
        value = waiting.pop()
        if id(value) in seen or isinstance(value, str | Enum):
            continue
        seen[id(value)] = value
        if isinstance(value, dict):
            waiting += value.values()
        elif isinstance(value, list | tuple):
            waiting += value
        elif type(value).__module__.startswith("fairshift."):
            yield value
            waiting += vars(value).values()


def _upgrade(instance: Any, prose: OldProse) -> None:
    attributes = vars(instance)
    for old_name, new_name in _RENAMED_FIELDS.get(type(instance), {}).items():
        if old_name in attributes:
            attributes[new_name] = attributes.pop(old_name)

    if isinstance(instance, Goal) and "level" in attributes:
        attributes.update(_goal_fields(attributes))
    elif isinstance(instance, Process) and not isinstance(instance.name, Text):
        attributes["name"] = prose.text(instance.name)
        if attributes.get("doubt"):
            attributes["doubts"] = Doubts(always=Doubt(_typed(attributes["doubt"], prose)))
    elif isinstance(instance, Notice) and not isinstance(instance.message, Text):
        attributes["message"] = _typed(instance.message, prose)

    kept = {field.name for field in fields(instance)} | _KEPT_CACHES.get(type(instance), set())
    for name in attributes.keys() - kept:
        del attributes[name]


def _goal_fields(old: dict[str, Any]) -> dict[str, Any]:
    """Return the fields that replace a goal's `metric` and its `level`, which was the target."""
    notions_by_gap = {gap: notion for notion, gap in NOTION_GAPS.items()}
    if old["metric"] in notions_by_gap:
        standard = Standard(notions_by_gap[old["metric"]], max_gap=old["level"])
    else:
        standard = Standard(Notion.PARITY, min_impact_ratio=old["level"])
    accuracy_loss = old["accuracy_loss"] if old["level"] is None else None
    return {"standard": standard, "accuracy_loss": accuracy_loss}


def _typed(message: str, prose: OldProse) -> Text:
    """Return an old sentence as a text. Whatever it quotes may be a cell, unless it is a column."""
    pieces: list[Piece] = []
    for piece in prose.text(message).pieces:
        if isinstance(piece, Name) and not piece.column:
            pieces.append(Cell(piece.value))
        else:
            pieces.append(piece)
    return Text.from_pieces(pieces)
