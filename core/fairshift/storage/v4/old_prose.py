"""Turn the finished English that versions 1 to 3 stored into typed texts.

This is the only code that reads prose. Those versions put every name and value of the user's in
quotation marks, except in a table's cells, and told sections apart by their titles.
"""

import re
from collections.abc import Collection, Iterable, Iterator
from typing import Any

from fairshift.text import Column, Group, Name, Text
from fairshift.text.labels import MISSING_GROUP, group_name, shortened
from fairshift.text.parts import Label, Piece

_OPENING, _CLOSING = "\N{LEFT DOUBLE QUOTATION MARK}", "\N{RIGHT DOUBLE QUOTATION MARK}"
_QUOTED = re.compile(f"{_OPENING}([^{_CLOSING}]*){_CLOSING}")
_LONGEST_QUOTED = 60  # characters, after which those versions cut a name short
_SEARCH_TITLE = re.compile(f"The search that found {_OPENING}(.*){_CLOSING}", re.DOTALL)
_KINDS_BY_TITLE = {
    "Proxies": "proxies",
    "The new population": "shift",
    "Fairness on the new population": "shift_fairness",
    "The search for alternatives": "alternatives",
}
# These titles go on to name the audited columns, so a study can have several of each kind.
_KINDS_BY_OPENING = {
    "Like for like": "like_for_like",
    "Local Law 144's table": "local_law_144",
    "AUC by group": "scores",
    "Calibration by group": "scores",
    "Side by side": "challengers",
    "Stage by stage": "stages",
}
# Each wording of the note that is now a pin's `is_refit`.
_REFIT_NOTES = (
    "The model is a refit on all the rows, so its figures are those of like models, out of fold.",
    "The final model learns from every row. Its figures come from copies that each left some out.",
    "The final model learns from every row. Its figures come from models that held rows out.",
)
# The keys under which a study stores a column's name, or a list of them.
_COLUMN_KEYS = frozenset(
    {"column", "columns", "attribute", "label", "protected", "ignore", "categorical", "within"}
    | {"person", "latest", "count", "weight", "age_on", "used_on_request", "amount", "key"}
)


class OldProse:
    """The names that one old study could have quoted, and the part that each becomes.

    Where two groups were spelt alike, a `small` one is taken, so that a report withholds it.
    """

    def __init__(
        self, columns: Iterable[str], groups: Iterable[Group], small: Collection[Group]
    ) -> None:
        self._columns = {_as_quoted(name): Column(name) for name in columns}
        self._groups: dict[str, Group] = {}
        self._groups_in_cells: dict[str, Group] = {}
        for group in sorted(groups, key=lambda group: group in small):
            bare_name = MISSING_GROUP if group.name is None else group.name
            usual_name = _as_quoted(group_name(group.attribute, group.name))
            self._groups[_as_quoted(bare_name)] = Group(group.attribute, group.name, is_bare=True)
            self._groups[_as_quoted(f"{group.attribute}: {bare_name}")] = group
            self._groups[usual_name] = group
            self._groups_in_cells[usual_name] = group

    def text(self, prose: str, *, with_groups: bool = True) -> Text:
        """Return the same words, with a typed part for each stretch in quotation marks."""
        pieces: list[Piece] = []
        for index, stretch in enumerate(_QUOTED.split(prose)):
            is_quoted = index % 2 == 1
            pieces.append(self._label(stretch, with_groups) if is_quoted else stretch)
        return Text.from_pieces(pieces)

    def _label(self, name: str, with_groups: bool) -> Label:
        if with_groups and name in self._groups:
            return self._groups[name]
        if name in self._columns:
            return self._columns[name]
        longest = max(len(name), _LONGEST_QUOTED)
        column, _, value = name.partition(" = ")
        if value and column in self._columns:  # an outcome, such as "repaid = yes"
            return Name(value, self._columns[column].name, longest=longest)
        return Name(name, longest=longest)

    def _cell(self, cell: str) -> Text:
        """Return a table's cell, which named groups with no marks: "female 12%, male 20%"."""
        if not self._groups_in_cells:
            return self.text(cell)
        longest_first = sorted(self._groups_in_cells, key=len, reverse=True)
        names = "|".join(map(re.escape, longest_first))
        pieces: list[Piece] = []
        for index, stretch in enumerate(re.split(rf"(?:^|(?<=, ))({names})(?= \d)", cell)):
            is_group = index % 2 == 1
            pieces += [self._groups_in_cells[stretch]] if is_group else self.text(stretch).pieces
        return Text.from_pieces(pieces)

    def record(self, old: dict[str, Any]) -> dict[str, Any]:
        """Return the fields of a pin's record that change, from its fields in version 3."""
        path = [step | {"turned": self.text(step["turned"])} for step in old["path"]]
        doubt = {"why": self.text(old["doubt"])} if old["doubt"] else None
        return {
            "cautions": [self.text(caution) for caution in old["cautions"]],
            "notes": [self.text(note) for note in old["notes"] if note not in _REFIT_NOTES],
            "is_refit": any(note in _REFIT_NOTES for note in old["notes"]),
            "path": path,
            "doubts": {"always": doubt},
        }

    def section(self, old: dict[str, Any]) -> dict[str, Any]:
        """Return a section's fields in version 4, from its fields in version 3."""
        new = old | _identity(old["title"])
        # The law's table must name every group, and a report withholds no `Name`.
        with_groups = new["kind"] != "local_law_144"
        as_cell = self._cell if with_groups else Text.of
        new["title"] = self.text(old["title"], with_groups=False)
        new["sentences"] = [self.text(s, with_groups=with_groups) for s in old["sentences"]]
        new["table"] = [[as_cell(cell) for cell in row] for row in old["table"]]
        return new


def _identity(title: str) -> dict[str, str]:
    """Return the `kind` of the section with this title, and its `pin` or its `subject`."""
    if search := _SEARCH_TITLE.fullmatch(title):
        return {"kind": "search", "pin": search[1]}
    if title in _KINDS_BY_TITLE:
        return {"kind": _KINDS_BY_TITLE[title]}
    for opening, kind in _KINDS_BY_OPENING.items():
        if title.startswith(opening):
            return {"kind": kind, "subject": title}
    return {"kind": "other", "subject": title}


def _as_quoted(name: str) -> str:
    """Return a name as those versions wrote it between quotation marks."""
    return shortened(name.replace(_OPENING, '"').replace(_CLOSING, '"'), _LONGEST_QUOTED)


def column_names(content: Any, key: str = "") -> Iterator[str]:
    """Yield every column's name in a study's dumped `content`, which was found under `key`."""
    if isinstance(content, dict):
        for inner_key, inner in content.items():
            yield from column_names(inner, inner_key)
    elif isinstance(content, list | tuple):
        for item in content:
            yield from column_names(item, key)
    elif isinstance(content, str) and content and key in _COLUMN_KEYS:
        yield content
