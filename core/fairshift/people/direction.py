"""Which value people want. It is known only if the user says so, or the words leave no doubt."""

from collections.abc import Iterable, Sequence

from fairshift.notices import InputError, Notice, quoted
from fairshift.people.labels import Outcome
from fairshift.vocabulary import plain, words

_FILLERS = frozenset({"is", "was", "flag"})
_NEGATIONS = frozenset({"not", "nicht", "non", "no", "niet", "nao"})


def tone(text: str) -> int:
    """1 if the whole text is plainly good, −1 if plainly bad, and 0 for anything else."""
    first, *rest = [word for word in plain(text).split() if word not in _FILLERS] or [""]
    if first in _NEGATIONS and rest:
        return -tone(" ".join(rest))
    whole = " ".join([first, *rest])
    return words("good").has(whole) - words("bad").has(whole)


def value_tone(column: str, value: str) -> int:
    """A yes or a no takes its meaning from the heading."""
    says = words("yes").has(value) - words("no").has(value)
    says = -1 if value == "-1" else says
    return says * tone(column) if says else tone(value)


def is_pay(column: str) -> bool:
    rest = words("of_pay").removed_from(column).strip("0123456789 ")
    return words("pay").has(rest)


def sides_tone(column: str, wanted: Sequence[str], others: Sequence[str]) -> int:
    """1 if the words show that people want these values, −1 if any says otherwise, else 0."""
    ours, theirs = ({value_tone(column, value) for value in side} for side in (wanted, others))
    if -1 in ours or 1 in theirs:
        return -1
    return int(1 in ours or -1 in theirs)


def are_shown(tones: Iterable[int]) -> bool:
    """Whether some words show the direction, and none goes against it."""
    found = set(tones)
    return 1 in found and -1 not in found


def direction_notice(outcome: Outcome) -> Notice:
    message = (
        f"People are assumed to want {quoted(outcome.favourable_name)}. A verdict stands only if "
        "it also holds the other way round, so say which value they want."
    )
    return Notice("direction_assumed", message, settings=("favourable",))


def check_direction(outcome: Outcome, what: str) -> None:
    """Refuses `what` would be plainly wrong the other way round."""
    if outcome.is_assumed:
        raise InputError(
            f"{what} depends on whether people want {quoted(outcome.favourable_name)} or "
            f"{quoted(outcome.unfavourable_name)}, and that was not said. Say which, and run it "
            "again.",
            "favourable",
        )
