"""Templates, filled with typed parts."""

from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from numbers import Integral
from string import Formatter
from typing import Any, SupportsFloat, TypeAlias, TypeVar

from fairshift.text.audience import OWNER
from fairshift.text.parts import Label, Number, Piece

Part: TypeAlias = Piece | Number
"""Anything that can be shown. A bare string must be our own words, or a figure."""

Item = TypeVar("Item")


class Text(str):
    """A whole template of our own words, with a part for each name in braces.

        Text("{column} is empty in {share:.0%} of the rows.", column=Column(name), share=0.3)

    A number takes its format from the template, and NaN reads "undefined".

    As a string it is the plain sentence that a program gets, in the JSON or as a notice's
    `message`. Its `pieces` still say what each value is. An f-string, `+` or `str.join` would lose
    them, so put one text in another as a part, or use `joined`.
    """

    pieces: tuple[Piece, ...]

    def __new__(cls, template: str = "", /, **parts: Part | SupportsFloat) -> "Text":
        return cls.from_pieces(_filled(template, parts))

    @classmethod
    def from_pieces(cls, pieces: Iterable[Piece]) -> "Text":
        kept = tuple(piece for piece in pieces if piece != "")
        text = str.__new__(cls, OWNER.plain(kept))
        text.pieces = kept
        return text

    @classmethod
    def of(cls, part: Part) -> "Text":
        """Return any part as a text. A string is taken as it stands, and not as a template."""
        return part if isinstance(part, Text) else cls.from_pieces(_pieces_of(part))

    def mentions(self, labels: Iterable[Label]) -> bool:
        return not set(self.pieces).isdisjoint(labels)

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy is made from the pieces, since the string is no template."""
        return Text.from_pieces, (self.pieces,)


def _filled(template: str, parts: dict[str, Any]) -> Iterator[Piece]:
    for words, name, spec in _parsed(template):
        yield words
        if name is None:
            continue
        part = parts[name]
        if not isinstance(part, Part):
            part = Number(int(part) if isinstance(part, Integral) else float(part), spec)
        yield from _pieces_of(part)


def _pieces_of(part: Part) -> tuple[Piece, ...]:
    """Return the pieces that `Text.of(part)` has, without the work of writing it out."""
    if isinstance(part, Text):
        return part.pieces
    if isinstance(part, Number):
        return (part.written(),)
    return () if part == "" else (part,)


@lru_cache(2000)  # a slider's frames fill the same few templates a hundred times
def _parsed(template: str) -> list[tuple[str, str | None, str]]:
    """Return each stretch of words, with the name and the format of the part that follows it."""
    return [(words, name, spec or ",.10g") for words, name, spec, _ in Formatter().parse(template)]


def joined(parts: Iterable[Part], separator: str = ", ") -> Text:
    """Return the parts that are not empty, with the separator between them."""
    pieces: list[Piece] = []
    for text in filter(None, map(Text.of, parts)):
        if pieces:
            pieces.append(separator)
        pieces += text.pieces
    return Text.from_pieces(pieces)


def sentences(*parts: Part) -> Text:
    """Return whole sentences as one paragraph, without any that is empty."""
    return joined(parts, " ")


def listed(
    kind: Callable[[Item], Part], items: Iterable[Item], most: int = 6, joiner: str = "and"
) -> Text:
    """Return "a, b and c", cut short after `most`. `kind`, such as `Column`, types each item."""
    every = list(items)
    shown = [kind(item) for item in every[:most]]
    if len(every) > most:
        shown.append(f"{len(every) - most:,} more")
    return joined([joined(shown[:-1]), *shown[-1:]], f" {joiner} ")
