"""A text in version 4: a list of pieces, each a string of our own words or a typed part.

No piece can hold what a row held, so a study that is saved without its data has no cell in it.
"""

from typing import Annotated, Any, Literal

from pydantic import (
    BeforeValidator,
    Field,
    SerializationInfo,
    SerializerFunctionWrapHandler,
    ValidationInfo,
    WrapSerializer,
)

from fairshift.storage.envelope import Stored
from fairshift.text import Text, parts


class Column(Stored):
    kind: Literal["column"] = "column"
    name: str


class Group(Stored):
    kind: Literal["group"] = "group"
    attribute: str
    name: str | None
    is_bare: bool = False


class Name(Stored):
    kind: Literal["name"] = "name"
    value: str
    column: str = ""
    joiner: str = " = "
    longest: int = Field(default=60, ge=1)


class Option(Stored):
    kind: Literal["option"] = "option"
    keyword: str


class Interval(Stored):
    kind: Literal["interval"] = "interval"
    low: str
    high: str


Piece = str | Annotated[Column | Group | Name | Option | Interval, Field(discriminator="kind")]


def _stored_piece(piece: parts.Piece) -> Piece:
    match piece:
        case parts.Cell():
            return _stored_piece(parts.WITHHELD)
        case parts.Example():
            return ""
        case parts.Column():
            return Column(name=str(piece.name))
        case parts.Group():
            return Group(attribute=piece.attribute, name=piece.name, is_bare=piece.is_bare)
        case parts.Name():
            value = str(piece.value)
            return Name(
                value=value, column=piece.column, joiner=piece.joiner, longest=piece.longest
            )
        case parts.Option():
            return Option(keyword=piece.keyword)
        case parts.Interval():
            return Interval(low=piece.low, high=piece.high)
    return piece


def _restored_piece(piece: Piece) -> parts.Piece:
    match piece:
        case Column():
            return parts.Column(piece.name)
        case Group():
            return parts.Group(piece.attribute, piece.name, piece.is_bare)
        case Name():
            return parts.Name(piece.value, piece.column, piece.joiner, piece.longest)
        case Option():
            return parts.Option(piece.keyword)
        case Interval():
            return parts.Interval(piece.low, piece.high)
    return piece


def _as_pieces(given: Any, info: ValidationInfo) -> Any:
    """Return a `Text` as stored pieces. What a file holds must be a list of them already."""
    if info.mode == "python" and isinstance(given, str):
        pieces = map(_stored_piece, Text.of(given).pieces)
        return tuple(piece for piece in pieces if piece != "")
    return given


def _dumped(
    pieces: tuple[Piece, ...], as_list: SerializerFunctionWrapHandler, info: SerializationInfo
) -> Any:
    """Return the list of pieces for a file, and a `Text` for the dataclass that is restored."""
    if info.mode == "json":
        return as_list(pieces)
    return Text.from_pieces(map(_restored_piece, pieces))


StoredText = Annotated[tuple[Piece, ...], BeforeValidator(_as_pieces), WrapSerializer(_dumped)]
