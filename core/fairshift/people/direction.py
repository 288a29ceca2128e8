"""Work out which outcome is favourable, by looking its words up in lists of good and bad ones.

The direction is known only if the user states it, or if the words leave no doubt. A *tone* is 1 for
plainly good (hired), −1 for plainly bad (denied), and 0 for anything else (positive, admitted).
"""

from collections.abc import Iterable, Sequence

from fairshift.notices import InputError, Notice
from fairshift.people.labels import Outcome
from fairshift.text import Text
from fairshift.vocabulary import plain, words

_FILLERS = frozenset({"is", "was", "flag"})  # so that is_hired reads as hired
_NEGATIONS = frozenset({"not", "nicht", "non", "no", "niet", "nao"})


def tone(text: str) -> int:
    """Return 1 if the whole text is plainly good, −1 if plainly bad, and otherwise 0."""
    tokens = [word for word in plain(text).split() if word not in _FILLERS]
    if len(tokens) > 1 and tokens[0] in _NEGATIONS:
        return -tone(" ".join(tokens[1:]))
    return _sign_by_lists(" ".join(tokens), plus="good", minus="bad")


def value_tone(column: str, value: str) -> int:
    """Return the `tone` of a value. A yes has that of the heading, and a no the opposite."""
    yes_or_no = -1 if value == "-1" else _sign_by_lists(value, plus="yes", minus="no")
    if yes_or_no:
        return yes_or_no * tone(column)
    return tone(value)


def _sign_by_lists(text: str, plus: str, minus: str) -> int:
    """Return 1 if the text is only in the word list `plus`, −1 if only in `minus`, or else 0."""
    is_plus = words(plus).has(text)
    is_minus = words(minus).has(text)
    if is_plus == is_minus:
        return 0
    return 1 if is_plus else -1


def is_pay(column: str) -> bool:
    """Return whether a heading names pay, once any qualifier and year are taken off."""
    bare_heading = words("of_pay").removed_from(column).strip("0123456789 ")
    return words("pay").has(bare_heading)


def sides_tone(column: str, wanted: Sequence[str], others: Sequence[str]) -> int:
    """Return whether the words agree that `wanted` values are favourable, and the `others` not.

    That is −1 if any value goes against it, or else 1 if any supports it, or else 0.
    """
    wanted_tones = {value_tone(column, value) for value in wanted}
    other_tones = {value_tone(column, value) for value in others}
    if -1 in wanted_tones or 1 in other_tones:
        return -1
    if 1 in wanted_tones or -1 in other_tones:
        return 1
    return 0


def tones_confirm(tones: Iterable[int]) -> bool:
    """Return whether some of these tones support the direction, and none goes against it."""
    distinct = set(tones)
    return 1 in distinct and -1 not in distinct


def direction_notice(outcome: Outcome) -> Notice:
    """Return the notice that the favourable outcome was assumed."""
    message = Text(
        "The favourable outcome is assumed to be {favourable}. A verdict stands only if it also "
        "holds with the opposite assumption, so say which value people want.",
        favourable=outcome.favourable_label,
    )
    return Notice("direction_assumed", message, settings=("favourable",))


def check_direction(outcome: Outcome, what: str) -> None:
    """Refuse to go on if the favourable outcome was only assumed.

    `what` names the result that would be plainly wrong if the assumption were. It opens a sentence.
    """
    if outcome.is_assumed:
        message = Text(
            "{what} depends on which outcome people want: {favourable} or {unfavourable}. Say "
            "which, and run it again.",
            what=what,
            favourable=outcome.favourable_label,
            unfavourable=outcome.unfavourable_label,
        )
        raise InputError(message, "favourable")
