"""What the product tells its user: refusals, notices and progress."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import TypeAlias


class InputError(ValueError):
    """Input that cannot be used. The message names the cause and the remedy."""


@dataclass(frozen=True)
class Notice:
    """A decision that was taken for the user or, if `warning`, a reason to doubt a figure."""

    code: str
    message: str
    warning: bool = False


Progress: TypeAlias = Callable[[float, str], None]
"""Called with the share of the work that is done, and what is under way."""


def silent(share: float, task: str) -> None:
    """The `Progress` of a caller who does not watch."""


def quoted(value: object, longest: int = 60) -> str:
    text = str(value)
    return f"“{text if len(text) <= longest else text[: longest - 1] + '…'}”"


def listed(values: Iterable[object], most: int = 6) -> str:
    """“a”, “b” and “c”, cut short after `most`."""
    items = list(values)
    names = [quoted(item) for item in items[:most]]
    if len(items) > most:
        names.append(f"{len(items) - most:,} more")
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
