"""Who reads a text. Only here is a part renamed, or withheld."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple, TypeAlias

from fairshift.text.labels import JOIN, MISSING_GROUP, group_name, shortened
from fairshift.text.parts import (
    LONGEST_LABEL,
    WITHHELD,
    Cell,
    Column,
    Example,
    Group,
    Interval,
    Label,
    Name,
    Option,
    Piece,
)

Spelling: TypeAlias = Callable[[str], str]
"""From a setting, such as `header_row` or `rate=labels`, to its flag, control or argument."""

QUOTATION_MARKS = "“”"


class Span(NamedTuple):
    """A finished stretch of text. A label is a name or value of the user's."""

    text: str
    kind: Literal["words", "label", "interval"] = "words"
    longest: int = LONGEST_LABEL

    def plain(self) -> str:
        """Return it for a reader who can be shown no emphasis."""
        if self.kind == "label":
            return QUOTATION_MARKS[0] + shortened(self.text, self.longest) + QUOTATION_MARKS[1]
        if self.kind == "interval":
            return f" ({self.text})"
        return self.text


def no_spelling(keyword: str) -> str:
    """For a reader who can set nothing, as in a report."""
    return ""


@dataclass(frozen=True)
class Audience:
    """A reader's display `names` for columns, and how they would `spell` an option.

    They are not told the names of the `withheld` groups, nor any cell unless they `see_cells`.
    """

    names: Mapping[str, str] = field(default_factory=dict)
    spell: Spelling = no_spelling
    withheld: frozenset[Group] = frozenset()
    see_cells: bool = True

    def withholding(self, groups: Iterable[Group]) -> "Audience":
        return replace(self, withheld=self.withheld | frozenset(groups))

    def column(self, name: str) -> str:
        """Return its display name. A crossed attribute is named by each of its columns."""
        if name in self.names:
            return self.names[name]
        if JOIN not in name:
            return name
        return JOIN.join(self.names.get(each, each) for each in name.split(JOIN))

    def plain(self, pieces: Iterable[Piece]) -> str:
        """Return the pieces as this reader is shown them with no emphasis."""
        written = []
        for piece in pieces:
            if isinstance(piece, str):  # most pieces are, and they need no span
                written.append(piece)
            else:
                written += [span.plain() for span in self.spans([piece])]
        return "".join(written)

    def spans(self, pieces: Iterable[Piece]) -> Iterator[Span]:
        """Yield what this reader is shown of each piece."""
        for piece in pieces:
            match piece:
                case str():
                    yield Span(piece)
                case Example():
                    if self.see_cells:
                        yield from self.spans(piece.text.pieces)
                case Option():
                    if spelt := self.spell(piece.keyword):
                        yield Span(f" ({spelt})")
                case Interval():
                    yield Span(f"{piece.low} to {piece.high}", "interval")
                case Name():
                    yield Span(self._label(piece), "label", piece.longest)
                case _:
                    yield Span(self._label(piece), "label")

    def _label(self, label: Label) -> str:
        match label:
            case Column():
                return self.column(str(label.name))
            case Group() if label in self.withheld:
                return WITHHELD.value
            case Group() if label.is_bare:
                return MISSING_GROUP if label.name is None else label.name
            case Group():
                return group_name(self.column(label.attribute), label.name)
            case Name() if label.column:
                return self.column(label.column) + label.joiner + label.value
            case Name():
                return str(label.value)
            case Cell():
                return str(label.value) if self.see_cells else WITHHELD.value


OWNER = Audience()
"""Whoever brought the table: they see everything, under the file's own names."""
