"""What the product tells its user: refusals, notices and progress."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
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
    except Ambiguous as error:
        message = f"{file_name}: {error.message}"
        raise Ambiguous(message, error.settings[0], error.answers, file_name) from None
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
    """Whatever a message takes from a table goes through here, so that a report can withhold it."""
    text = str(value).replace("“", '"').replace("”", '"')
    return f"“{text if len(text) <= longest else text[: longest - 1] + '…'}”"


def listed(values: Iterable[object], most: int = 6, joiner: str = "and") -> str:
    """“a”, “b” and “c”, cut short after `most`."""
    items = list(values)
    names = [quoted(item) for item in items[:most]]
    if len(items) > most:
        names.append(f"{len(items) - most:,} more")
    return f" {joiner} ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


BETWEEN_SENTENCES = re.compile(r"(?<=[.?]) (?![^“]*”)")
WITHHELD = "“…”"
_QUOTE = re.compile("“[^”]*”")
_TO_SENTENCE_END = r"(?:“[^”]*”|[^“])*?(?=\.(?: |$)|$)"
_EXAMPLE = re.compile(f": {WITHHELD}{_TO_SENTENCE_END}")
_AFTER_WITHHELD = re.compile(WITHHELD + _TO_SENTENCE_END)
_READING = re.compile(
    r"(“[^”]*”|row [\d,]*\d|[\d,]+ (?:\w+ )?(?:rows?|cells?|people|more)\b)|\d(?:[\d.,:/-]*\d)?"
)


def without_cells(notices: Iterable[Notice], public: Iterable[str]) -> list[Notice]:
    """The same notices, quoting nothing but the `public` names, so that a new one is safe unasked.

    What a cell was read as would give it away too. So an example after a colon goes whole, and
    otherwise the rest of the sentence keeps no number but a row's or a count.
    """
    allowed = set(map(quoted, public))

    def cleaned(message: str) -> str:
        message = _QUOTE.sub(lambda found: found[0] if found[0] in allowed else WITHHELD, message)
        return _AFTER_WITHHELD.sub(
            lambda rest: _READING.sub(lambda number: number[1] or "…", rest[0]),
            _EXAMPLE.sub("", message),
        )

    return [replace(each, message=cleaned(each.message)) for each in notices]


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
