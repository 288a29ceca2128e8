"""What the product tells its user: refusals, notices and progress."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import TypeAlias

from fairshift.text import Text, file_label, joined, only_public
from fairshift.text.audience import Spelling as Spelling


def as_argument(setting: str) -> str:
    name, _, value = setting.partition("=")
    return f'{name}="{value}"' if value else f"{name}="


def _with_remedies(message: str, settings: Iterable[str], spell: Spelling) -> Text:
    """Return the message, followed by the reader's names for the settings that bear on it."""
    remedies = joined(dict.fromkeys(map(spell, settings)))
    if not remedies:
        return Text.of(message)
    *pieces, last = Text.of(message).pieces
    if isinstance(last, str):
        last = last.removesuffix(".")
    return Text("{said} ({remedies}).", said=Text.from_pieces([*pieces, last]), remedies=remedies)


class InputError(ValueError):
    """Input that cannot be used. The message names the cause and the remedy.

    `settings` are the keywords of `Study` that would mend it.
    """

    def __init__(self, message: str, *settings: str) -> None:
        super().__init__(message, *settings)
        self.message, self.settings = Text.of(message), settings

    def __str__(self) -> str:
        return self.worded(as_argument)

    def worded(self, spell: Spelling) -> Text:
        return _with_remedies(self.message, self.settings, spell)


class Ambiguous(InputError):
    """A file that can be read in more than one way.

    `answers` has, by what to call it, each value that the one setting could take. `file` is the
    file's name, where that is known.
    """

    def __init__(
        self, message: str, setting: str, answers: Mapping[str, str], file: str = ""
    ) -> None:
        super().__init__(message, setting)
        self.answers, self.file = answers, file
        self.args = message, setting, answers, file  # which a copy or a pickle is made from


@contextmanager
def naming(file_name: str) -> Iterator[None]:
    """Say which file a refusal is about."""
    try:
        yield
    except InputError as error:
        file = file_label(file_name)
        message = Text("{file}: {message}", file=file, message=error.message)
        if isinstance(error, Ambiguous):
            raise Ambiguous(message, error.settings[0], error.answers, file_name) from None
        raise InputError(message, *error.settings) from None


@dataclass(frozen=True)
class Notice:
    """A decision that was taken for the user or, if `warning`, a reason to doubt a figure.

    `settings` are the keywords of `Study` that bear on it.
    """

    code: str
    message: str
    warning: bool = False
    settings: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        object.__setattr__(self, "message", Text.of(self.message))

    def __str__(self) -> str:
        return self.worded(as_argument)

    def worded(self, spell: Spelling) -> Text:
        return _with_remedies(self.message, self.settings, spell)


Progress: TypeAlias = Callable[[float, str], None]
"""Called with the share of the work that is done, and what is under way."""


def silent(share: float, task: str) -> None:
    """The `Progress` of a caller who does not watch."""


def without_cells(notices: Iterable[Notice], public: Collection[str]) -> list[Notice]:
    """Return the same notices, naming no cell or group but the `public` ones."""
    return [replace(each, message=only_public(each.message, public)) for each in notices]


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
