"""An option is declared once, and gives a keyword of `Study`, its check, its help and its flag.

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
from fairshift.notices import InputError, listed, quoted
from fairshift.reading.spelling import number_text

if TYPE_CHECKING:
    from os import PathLike

    from pandas import DataFrame

Given = TypeVar("Given")
Checked = TypeVar("Checked")
Keywords: TypeAlias = dict[str, Any]
CellValue: TypeAlias = str | float | bool
CellValues: TypeAlias = CellValue | Iterable[CellValue]
TableLike: TypeAlias = "DataFrame | str | PathLike[str]"


def as_flag(setting: str) -> str:
    return "--" + setting.replace("_", "-").replace("=", " ")


class Option(Generic[Given, Checked]):
    """A field of `Options`, which checks what it is given. A kind of option is a subclass."""

    kind: str  # for a docstring
    flag_type: Any = str
    is_repeated = False
    default: Any = None

    def __init__(self, metavar: str, help: str, default: Any = None) -> None:
        self.metavar, self.help = metavar, help
        self.default = self.default if default is None else default

    def __set_name__(self, owner: type, name: str) -> None:
        self.name, self.flag = name, as_flag(name)

    def __get__(self, options: object, owner: type | None = None) -> Checked:
        return self.default if options is None else vars(options)[self.name]

    def __set__(self, options: object, given: Given | None) -> None:
        vars(options)[self.name] = self.default if given is None else self.checked(given)

    def checked(self, given: Any) -> Checked:
        return given

    def parsed(self, typed: Any) -> Any:
        """From what the command line gave for its flag, to what its keyword takes."""
        return typed

    def typed(self, value: Any) -> list[str]:
        """The reverse: a text for each time that the flag is given."""
        return [str(each) for each in (value if self.is_repeated else [value])]

    def refusal(self, wanted: str, given: object) -> InputError:
        return InputError(f"{wanted}, and not {quoted(given)}.", self.name)


class Text(Option[CellValue, Any]):
    kind = "str"

    def checked(self, given: Any) -> str:
        return _text(given)


class Texts(Option[CellValues, tuple[str, ...]]):
    kind, is_repeated, default = "value or list of values", True, ()

    def checked(self, given: Any) -> tuple[str, ...]:
        return _texts(given)


class Number(Option[float, Any]):
    kind, flag_type = "float", float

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
    kind, flag_type, is_repeated, default = "float or list of floats", float, True, ()

    def checked(self, given: Any) -> tuple[float, ...]:
        return tuple(checked_number(each, self.name) for each in _several(given))


class Whole(Option[int, Any]):
    kind, flag_type = "int", int

    def checked(self, given: Any) -> int:
        if not isinstance(given, Integral) or isinstance(given, bool):
            raise self.refusal("Give a whole number", given)
        return int(given)


class Switch(Option[bool, bool]):
    kind, flag_type = "bool", bool

    def __init__(self, help: str) -> None:
        super().__init__("", help, default=False)

    def checked(self, given: Any) -> bool:
        if type(given).__name__ != "bool":  # numpy's has the same name
            raise self.refusal("Give True or False", given)
        return bool(given)


class Share(Option[float | str, float | Literal["labels", "today"] | None]):
    kind = 'float or "labels"'

    def checked(self, given: Any) -> Any:
        if isinstance(given, str) and given not in ("labels", "today"):
            raise self.refusal("The rate must be a share such as 0.8, or “labels”", given)
        return given if isinstance(given, str) else checked_number(given, self.name)

    parsed = NumberOrColumn.parsed


class OneOf(Option[str, Checked]):
    """`members` are an enum's, or some of them."""

    def __init__(
        self, members: Iterable[StrEnum], help: str, default: StrEnum | None = None
    ) -> None:
        self.members = list(members)
        super().__init__("|".join(self.members), help, default)
        self.flag_type = type(self.members[0])
        self.kind = "{" + ", ".join(f'"{each}"' for each in self.members) + "}"

    def checked(self, given: Any) -> Checked:
        if str(given) not in self.members:
            raise self.refusal(f"Choose {listed(self.members, joiner='or')}", given)
        return self.flag_type(str(given))


class File(Option[TableLike, Any]):
    kind, flag_type = "path or data frame", Path


class ManyFiles(Option[TableLike, tuple[Any, ...]]):
    """Any number of them, given by position."""

    kind, flag_type, is_repeated, default = "paths or data frames", Path, True, ()

    def checked(self, given: Any) -> tuple[Any, ...]:
        return tuple(given)


class _Dictionary(Option[Mapping[Any, Any], dict[str, Checked]]):
    """Its flag is KEY=VALUE. A key that may hold that sign, as <=50K does, splits at the last."""

    kind, is_repeated = "dict", True

    def __init__(self, metavar: str, help: str, *, at_last: bool = False) -> None:
        super().__init__(metavar, help)
        self._split = str.rpartition if at_last else str.partition

    def __get__(self, options: object, owner: type | None = None) -> dict[str, Checked]:
        found = super().__get__(options)
        return found if options is None else found or {}  # a dataclass takes no {} for a default

    def items(self, given: Any) -> Iterator[tuple[str, Any]]:
        if not isinstance(given, Mapping):
            raise self.refusal(f"Give a dictionary, for {self.metavar}", given)
        return ((_text(key), value) for key, value in given.items())

    def split(
        self, text: str, split: Callable[[str, str], tuple[str, str, str]]
    ) -> tuple[str, str]:
        key, equals, value = split(text, "=")
        if not (key and equals):
            raise InputError(f"Write {self.flag} as {self.metavar}, and not as {quoted(text)}.")
        return key, value

    def each_once(self, pairs: Iterable[tuple[str, str]]) -> dict[str, str]:
        found: dict[str, str] = {}
        for key, value in pairs:
            if found.setdefault(key, value) != value:
                raise InputError(f"Give {self.flag} only once for {quoted(key)}.")
        return found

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
        for column, value in (self.split(text, str.partition) for text in typed):
            values.setdefault(column, []).append(value)
        return values

    def typed(self, value: Any) -> list[str]:
        return [f"{column}={text}" for column, texts in value.items() for text in texts or [""]]


class ColumnsByName(ListByKey):
    def parsed(self, typed: list[str]) -> dict[str, list[str]]:
        return {name: columns.split(",") for name, columns in super().parsed(typed).items()}


class GroupByValue(_Dictionary[dict[str, str]]):
    def checked(self, given: Any) -> dict[str, dict[str, str]]:
        return {
            c: {v: str(name) for v, name in self.items(names)} for c, names in self.items(given)
        }

    def parsed(self, typed: list[str]) -> dict[str, dict[str, str]]:
        pairs: dict[str, list[tuple[str, str]]] = {}
        for text in typed:
            column, _, rest = text.partition("=")
            value, _, name = rest.rpartition("=")
            if not (column and value and name):
                raise InputError(f"Write {self.flag} as {self.metavar}, and not as {quoted(text)}.")
            pairs.setdefault(column, []).append((value, name))
        return {column: self.each_once(names) for column, names in pairs.items()}

    def typed(self, value: Any) -> list[str]:
        return [f"{c}={v}={name}" for c, names in value.items() for v, name in names.items()]


def checked_number(given: Any, keyword: str) -> float:
    if not isinstance(given, Real) or isinstance(given, bool):
        raise InputError(f"Give a number, and not {quoted(given)}.", keyword)
    # A 32-bit number means what it prints as, here as in a table.
    return float(str(given)) if hasattr(given, "dtype") else float(given)


def _text(given: object) -> str:
    """A column's name or a cell's value, as the table spells it."""
    return number_text(given) if isinstance(given, float) else str(given)


def _several(given: Any) -> Iterable[Any]:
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
        return {each.name: inspect.getattr_static(cls, each.name) for each in fields(cls)}  # type: ignore[arg-type]

    @classmethod
    def given(cls, keywords: Keywords) -> Self:
        """From keywords in the order in which the user gave them."""
        return cls(**keywords)

    def part(self, base: type["Options"]) -> Keywords:
        """Those that it has from this base class."""
        return {name: getattr(self, name) for name in base.declared()}

    def stated(self) -> Keywords:
        """Those that differ from their defaults, as plain data."""
        declared = self.declared()
        return {
            name: json.loads(json.dumps(value)) if declared[name].is_repeated else _plain(value)
            for name, value in vars(self).items()
            if value not in (declared[name].default, {})
        }

    def flags(self) -> list[str]:
        words = []
        for name, value in self.stated().items():
            option = self.declared()[name]
            for text in () if value is True else option.typed(value):
                words += [f"{option.flag}={text}"] if text.startswith("-") else [option.flag, text]
            words += [option.flag] * (value is True)
        return words

    @classmethod
    def __get_pydantic_core_schema__(cls, *_: object) -> Any:
        """A study file holds options by their keywords, which are public and so never change."""
        from pydantic_core import core_schema

        def opened(keywords: Keywords) -> Options:
            if unknown := keywords.keys() - cls.declared().keys():
                raise ValueError(f"it has the option {listed(unknown)}, from a later fairshift")
            return cls(**keywords)

        return core_schema.no_info_plain_validator_function(opened)


def _plain(value: object) -> object:
    return value.value if isinstance(value, StrEnum) else value


class ReadOptions(Options):
    """How to read a file, where the user knows better than the file shows."""

    sheet: Text = Text("NAME", "The workbook's sheet.")
    header_row: Whole = Whole("N", "The row of column names, from 1.")
    separator: Text = Text("CHAR", "One character, or tab.")
    encoding: Text = Text("NAME", "The text's encoding.", "utf-8")
    decimal: OneOf[DecimalMark | None] = OneOf(DecimalMark, "Settles 1,234 and 1.234.")
    dates: OneOf[DateOrder | None] = OneOf(DateOrder, "Settles 01/02/2024.")
