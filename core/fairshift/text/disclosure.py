"""Disclosure control for text that is stored or reported: it tells of no one person."""

from collections.abc import Collection, Iterable

from fairshift.text.parts import WITHHELD, Cell, Example, Group, Name, Piece
from fairshift.text.template import Part, Text

FINDING_WITHHELD = Text("What was found about a very small group is withheld.")


def only_public(part: Part, public: Collection[str]) -> Text:
    """Return it with no example, and with no cell or group that is not among the `public` names.

    The list is of what may be shown, so that a new message is safe unasked.
    """

    def screened(piece: Piece) -> Piece:
        match piece:
            case Example():
                return ""
            case Cell():
                return Name(str(piece.value)) if str(piece.value) in public else WITHHELD
            case Group() if piece.name is not None and piece.name not in public:
                return WITHHELD
        return piece

    return Text.from_pieces(map(screened, Text.of(part).pieces))


def without_groups(small: Collection[Group], parts: Iterable[Part]) -> tuple[Text, ...]:
    """Return the texts without any on a `small` group, whose figures would tell of its members."""
    texts = map(Text.of, parts)
    kept = (FINDING_WITHHELD if text.mentions(small) else text for text in texts)
    return tuple(dict.fromkeys(kept))
