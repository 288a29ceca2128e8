"""What the product tells its user: refusals, notices and progress."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TypeAlias

Spelling: TypeAlias = Callable[[str], str]
"""From a setting, such as `header_row` or `rate=labels`, to its flag, control or argument."""


def as_argument(setting: str) -> str:
    name, _, value = setting.partition("=")
    return f'{name}="{value}"' if value else f"{name}="


def _worded(message: str, settings: Iterable[str], spell: Spelling) -> str:
    names = ", ".join(dict.fromkeys(filter(None, map(spell, settings))))
    return f"{message.removesuffix('.')} ({names})." if names else message


class InputError(ValueError):
    """Input that cannot be used. The message names the cause and the remedy.

    `settings` are the keywords of `Study` that would mend it.
    """

    def __init__(self, message: str, *settings: str) -> None:
        super().__init__(message, *settings)
        self.message, self.settings = message, settings

    def __str__(self) -> str:
        return self.worded(as_argument)

    def worded(self, spell: Spelling) -> str:
        return _worded(self.message, self.settings, spell)


@contextmanager
def naming(file_name: str) -> Iterator[None]:
    """Say which file a refusal is about."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{file_name}: {error.message}", *error.settings) from None


@dataclass(frozen=True)
class Notice:
    """A decision that was taken for the user or, if `warning`, a reason to doubt a figure.

    `settings` are the keywords of `Study` that bear on it.
    """

    code: str
    message: str
    warning: bool = False
    settings: tuple[str, ...] = ()

    def __str__(self) -> str:
        return self.worded(as_argument)

    def worded(self, spell: Spelling) -> str:
        return _worded(self.message, self.settings, spell)


Progress: TypeAlias = Callable[[float, str], None]
"""Called with the share of the work that is done, and what is under way."""


def silent(share: float, task: str) -> None:
    """The `Progress` of a caller who does not watch."""


def quoted(value: object, longest: int = 60) -> str:
    text = str(value)
    return f"“{text if len(text) <= longest else text[: longest - 1] + '…'}”"


def listed(values: Iterable[object], most: int = 6, joiner: str = "and") -> str:
    """“a”, “b” and “c”, cut short after `most`."""
    items = list(values)
    names = [quoted(item) for item in items[:most]]
    if len(items) > most:
        names.append(f"{len(items) - most:,} more")
    return f" {joiner} ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
