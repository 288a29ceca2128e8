"""An option is declared once, and gives a keyword of `Study`, its check, its help and its flag.

Each `Option` is a descriptor, used as a field of a frozen `Options` dataclass. A value passes
through three forms: what is typed after a flag, what the keyword is given, and what is stored.

`--help` reads these, so this imports little.
"""

import inspect
import json
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, fields
from enum import StrEnum
from numbers import Integral, Real
from pathlib import Path
from typing import (
    TYPE_CHECKING,
    Any,
    ClassVar,
    Generic,
    Literal,
    Self,
    TypeAlias,
    TypeVar,
    dataclass_transform,
)

from fairshift.enums import DateOrder, DecimalMark
from fairshift.notices import InputError
from fairshift.reading.spelling import number_text
from fairshift.text import Cell, Name, Part, listed
from fairshift.text import Text as Message  # `Text` here is a kind of option

if TYPE_CHECKING:
    from os import PathLike

    from narwhals.typing import IntoFrame
    from pandas import DataFrame

Given = TypeVar("Given")
Checked = TypeVar("Checked")
Keywords: TypeAlias = dict[str, Any]
CellValue: TypeAlias = str | float | bool
CellValues: TypeAlias = CellValue | Iterable[CellValue]
TableLike: TypeAlias = "DataFrame | IntoFrame | str | PathLike[str]"


def as_flag(setting: str) -> str:
    """Return a setting as a flag: `header_row` is --header-row, `rate=labels` --rate labels."""
    return "--" + setting.replace("_", "-").replace("=", " ")


class Option(Generic[Given, Checked]):
    """A field of `Options`, which checks what it is given. A kind of option is a subclass."""

    kind: str  # its type, as a docstring gives it
    flag_type: Any = str  # what the command line converts its text to
    is_repeated = False  # whether its flag may be given several times
    is_dictionary = False
    default: Any = None

    def __init__(self, metavar: str, help: str, default: Any = None) -> None:
        self.metavar = metavar
        self.help = help
        if default is not None:
            self.default = default

    def __set_name__(self, owner: type, name: str) -> None:
        self.name = name
        self.flag = as_flag(name)

    def __get__(self, options: object, owner: type | None = None) -> Checked:
        return self.default if options is None else vars(options)[self.name]

    def __set__(self, options: object, given: Given | None) -> None:
        vars(options)[self.name] = self.default if given is None else self.checked(given)

    def checked(self, given: Any) -> Checked:
        """Return the value to store for what the keyword was given, or raise `InputError`."""
        return given

    def parsed(self, typed: Any) -> Any:
        """Return the keyword's value for what the command line gave for the flag."""
        return typed

    def typed(self, value: Any) -> list[str]:
        """Return what to type for a stored value: one text for each time that the flag is given."""
        values = value if self.is_repeated else [value]
        return list(map(str, values))

    def refusal(self, template: str, given: object, **parts: Part) -> InputError:
        """Return the error for a wrong value, which fills `{given}` in the template."""
        return InputError(Message(template, given=Cell(str(given)), **parts), self.name)


class Text(Option[CellValue, Any]):
    kind = "str"

    def checked(self, given: Any) -> str:
        return _text(given)


class Texts(Option[CellValues, tuple[str, ...]]):
    kind = "value or list of values"
    is_repeated = True
    default = ()

    def checked(self, given: Any) -> tuple[str, ...]:
        return _texts(given)


class Number(Option[float, Any]):
    kind = "float"
    flag_type = float

    def checked(self, given: Any) -> float:
        return checked_number(given, self.name)


class NumberOrColumn(Option[float | str, float | str | None]):
    kind = "float or str"

    def checked(self, given: Any) -> float | str:
        return given if isinstance(given, str) else checked_number(given, self.name)

    def parsed(self, typed: str) -> float | str:
        with suppress(ValueError):
            return float(typed)
        return typed


class Numbers(Option[float | Iterable[float], tuple[float, ...]]):
    kind = "float or list of floats"
    flag_type = float
    is_repeated = True
    default = ()

    def checked(self, given: Any) -> tuple[float, ...]:
        return tuple(checked_number(each, self.name) for each in _several(given))


class Whole(Option[int, Any]):
    kind = "int"
    flag_type = int

    def checked(self, given: Any) -> int:
        if not isinstance(given, Integral) or isinstance(given, bool):
            raise self.refusal("Give a whole number, and not {given}.", given)
        return int(given)


class Switch(Option[bool, bool]):
    kind = "bool"
    flag_type = bool

    def __init__(self, help: str) -> None:
        super().__init__("", help, default=False)

    def checked(self, given: Any) -> bool:
        if type(given).__name__ != "bool":  # numpy's has the same name
            raise self.refusal("Give True or False, and not {given}.", given)
        return bool(given)


class Share(Option[float | str, float | Literal["labels", "today"] | None]):
    """A selection rate: a number, or "labels" for the base rate, or "today" for the current one."""

    kind = 'float or "labels"'

    def checked(self, given: Any) -> Any:
        if not isinstance(given, str):
            return checked_number(given, self.name)
        if given not in ("labels", "today"):
            template = "The rate must be a share such as 0.8, or {labels}, and not {given}."
            raise self.refusal(template, given, labels=Name("labels"))
        return given

    parsed = NumberOrColumn.parsed


class OneOf(Option[str, Checked]):
    """A choice among `members`, which are all or some of an enum's."""

    def __init__(
        self, members: Iterable[StrEnum], help: str, default: StrEnum | None = None
    ) -> None:
        self.members = list(members)
        super().__init__("|".join(self.members), help, default)
        self.flag_type = type(self.members[0])
        self.kind = "{" + ", ".join(f'"{each}"' for each in self.members) + "}"

    def checked(self, given: Any) -> Checked:
        if str(given) not in self.members:
            choices = listed(Name, map(str, self.members), joiner="or")
            raise self.refusal("Choose {choices}, and not {given}.", given, choices=choices)
        return self.flag_type(str(given))


class File(Option[TableLike, Any]):
    kind = "path or data frame"
    flag_type = Path


class ManyFiles(Option[TableLike, tuple[Any, ...]]):
    """Any number of them, given by position."""

    kind = "paths or data frames"
    flag_type = Path
    is_repeated = True
    default = ()

    def checked(self, given: Any) -> tuple[Any, ...]:
        return tuple(given)


class _Dictionary(Option[Mapping[Any, Any], dict[str, Checked]]):
    """A dictionary, whose flag is KEY=VALUE and is repeated for each key.

    The flag splits at its first =, or `at_last` where a key may hold that sign, as <=50K does.
    """

    kind = "dict"
    is_repeated = True
    is_dictionary = True

    def __init__(self, metavar: str, help: str, *, at_last: bool = False) -> None:
        super().__init__(metavar, help)
        self._split = str.rpartition if at_last else str.partition

    def __get__(self, options: object, owner: type | None = None) -> dict[str, Checked]:
        value = super().__get__(options)
        if options is None:  # the dataclass asks for the default, which may not be {}
            return value
        return value or {}

    def items(self, given: Any) -> Iterator[tuple[str, Any]]:
        """Return the given dictionary's items, with keys as text, or raise `InputError`."""
        if not isinstance(given, Mapping):
            template = "Give a dictionary, for {form}, and not {given}."
            raise self.refusal(template, given, form=self.metavar)
        return ((_text(key), value) for key, value in given.items())

    def split(
        self, text: str, split: Callable[[str, str], tuple[str, str, str]]
    ) -> tuple[str, str]:
        """Return the key and value of KEY=VALUE. `split` is `str.partition` or `str.rpartition`."""
        key, equals, value = split(text, "=")
        if not (key and equals):
            raise self.malformed(text)
        return key, value

    def malformed(self, text: str) -> InputError:
        template = "Write {flag} as {form}, and not as {text}."
        return InputError(Message(template, flag=self.flag, form=self.metavar, text=Cell(text)))

    def each_once(self, pairs: Iterable[tuple[str, str]]) -> dict[str, str]:
        """Return the pairs as a dictionary, or raise `InputError` if a key has two values."""
        value_by_key: dict[str, str] = {}
        for key, value in pairs:
            if value_by_key.setdefault(key, value) != value:
                template = "Give {flag} only once for {key}."
                raise InputError(Message(template, flag=self.flag, key=Cell(key)))
        return value_by_key

    def parsed(self, typed: list[str]) -> Any:
        return self.each_once(self.split(text, self._split) for text in typed)


class TextByKey(_Dictionary[str]):
    def checked(self, given: Any) -> dict[str, str]:
        return {key: _text(value) for key, value in self.items(given)}

    def typed(self, value: Any) -> list[str]:
        return [f"{key}={text}" for key, text in value.items()]


class ListByKey(_Dictionary[tuple[str, ...]]):
    """Its flag has commas between a key's values."""

    def checked(self, given: Any) -> dict[str, tuple[str, ...]]:
        return {key: _texts(values) for key, values in self.items(given)}

    def typed(self, value: Any) -> list[str]:
        return [f"{key}={','.join(texts)}" for key, texts in value.items()]


class ValuesByColumn(ListByKey):
    """Its flag is repeated for each of a column's values."""

    def parsed(self, typed: list[str]) -> dict[str, list[str]]:
        values: dict[str, list[str]] = {}
        for text in typed:
            column, value = self.split(text, str.partition)
            values.setdefault(column, []).append(value)
        return values

    def typed(self, value: Any) -> list[str]:
        flags = []
        for column, texts in value.items():
            flags += [f"{column}={text}" for text in texts or [""]]
        return flags


class ColumnsByName(ListByKey):
    """Its flag is NAME=COL,COL."""

    def parsed(self, typed: list[str]) -> dict[str, list[str]]:
        return {name: columns.split(",") for name, columns in super().parsed(typed).items()}


class GroupByValue(_Dictionary[dict[str, str]]):
    """For each column, the group of each value. Its flag is COL=VALUE=GROUP."""

    def checked(self, given: Any) -> dict[str, dict[str, str]]:
        checked = {}
        for column, groups in self.items(given):
            checked[column] = {value: str(group) for value, group in self.items(groups)}
        return checked

    def parsed(self, typed: list[str]) -> dict[str, dict[str, str]]:
        pairs_by_column: dict[str, list[tuple[str, str]]] = {}
        for text in typed:
            column, _, rest = text.partition("=")
            value, _, group = rest.rpartition("=")
            if not (column and value and group):
                raise self.malformed(text)
            pairs_by_column.setdefault(column, []).append((value, group))
        return {column: self.each_once(pairs) for column, pairs in pairs_by_column.items()}

    def typed(self, value: Any) -> list[str]:
        flags = []
        for column, groups in value.items():
            flags += [f"{column}={member}={group}" for member, group in groups.items()]
        return flags


def checked_number(given: Any, keyword: str) -> float:
    """Return it as a float, or raise an `InputError` that names the `keyword`."""
    if not isinstance(given, Real) or isinstance(given, bool):
        message = Message("Give a number, and not {given}.", given=Cell(str(given)))
        raise InputError(message, keyword)
    # A 32-bit number means what it prints as, here as in a table.
    return float(str(given)) if hasattr(given, "dtype") else float(given)


def _text(given: object) -> str:
    """Return a column's name or a cell's value, as the table spells it."""
    return number_text(given) if isinstance(given, float) else str(given)


def _several(given: Any) -> Iterable[Any]:
    """Return a collection as it is, and a single value as a list of one."""
    return given if isinstance(given, Iterable) and not isinstance(given, str) else [given]


def _texts(given: Any) -> tuple[str, ...]:
    return () if given is None else tuple(map(_text, _several(given)))


@dataclass_transform(kw_only_default=True)
class Options:
    """Each subclass is a frozen dataclass, whose fields are `Option`s."""

    POSITIONAL: ClassVar[str] = ""  # the one option that needs no keyword, if any

    def __init_subclass__(cls) -> None:
        dataclass(frozen=True, kw_only=True)(cls)

    @classmethod
    def declared(cls) -> dict[str, Option[Any, Any]]:
        """Return each field's `Option`, by its keyword."""
        names = [field.name for field in fields(cls)]  # type: ignore[arg-type]
        return {name: inspect.getattr_static(cls, name) for name in names}

    @classmethod
    def given(cls, keywords: Keywords) -> Self:
        """Return the options for these keywords, which are in the user's own order."""
        return cls(**keywords)

    def part(self, base: type["Options"]) -> Keywords:
        """Return the values of the options that are inherited from this base class."""
        return {name: getattr(self, name) for name in base.declared()}

    def stated(self) -> Keywords:
        """Return the values that differ from their defaults, as the plain data of JSON."""
        declared = self.declared()
        stated = {}
        for name, value in vars(self).items():
            option = declared[name]
            if value in (option.default, {}):
                continue
            if option.is_repeated:
                stated[name] = json.loads(json.dumps(value))  # tuples become lists, at any depth
            elif isinstance(value, StrEnum):
                stated[name] = value.value
            else:
                stated[name] = value
        return stated

    def flags(self) -> list[str]:
        """Return the command-line arguments that give these options."""
        declared = self.declared()
        arguments = []
        for name, value in self.stated().items():
            option = declared[name]
            if value is True:
                arguments.append(option.flag)
                continue
            for text in option.typed(value):
                if text.startswith("-"):  # on its own it would be taken for a flag
                    arguments.append(f"{option.flag}={text}")
                else:
                    arguments += [option.flag, text]
        return arguments

    @classmethod
    def __get_pydantic_core_schema__(cls, *_: object) -> Any:
        """Have pydantic read options by their keywords, which are public and so never change."""
        from pydantic_core import core_schema

        def opened(keywords: Keywords) -> Options:
            if unknown := keywords.keys() - cls.declared().keys():
                names = ", ".join(sorted(unknown))
                raise ValueError(f"it has the option {names}, from a later fairshift")
            return cls(**keywords)

        return core_schema.no_info_plain_validator_function(opened)


class ReadOptions(Options):
    """How to read a file, where the user knows better than the file shows."""

    sheet: Text = Text("NAME", "The sheet of a workbook to read.")
    header_row: Whole = Whole("N", "The row that has the column names, counting from 1.")
    separator: Text = Text("CHAR", "What separates the cells: one character, or the word tab.")
    encoding: Text = Text("NAME", "The encoding of a text file.", "utf-8")
    decimal: OneOf[DecimalMark | None] = OneOf(
        DecimalMark, "The decimal mark, if numbers such as 1,234 leave it open."
    )
    dates: OneOf[DateOrder | None] = OneOf(
        DateOrder, "The date order, if dates such as 01/02/2024 leave it open."
    )
