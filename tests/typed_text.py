"""A guard for the whole suite: no text may lose its typed parts on the way to a reader."""

from fairshift.text import Text
from fairshift.text.audience import QUOTATION_MARKS


def forbid_flattening():
    """Only a label is ever quoted, so a quotation mark among our own words is a label that went
    through an f-string or a join. It could then be neither renamed nor withheld.
    """
    build = Text.from_pieces.__func__

    def from_pieces(cls, pieces):
        pieces = tuple(pieces)
        for piece in pieces:
            if isinstance(piece, str) and QUOTATION_MARKS[0] in piece:
                raise AssertionError(f"A label has lost its type in: {piece}")
        return build(cls, pieces)

    Text.from_pieces = classmethod(from_pieces)
