"""The text of a flag becomes the value of its keyword."""

from collections.abc import Iterable
from contextlib import suppress
from copy import copy
from typing import Any

from typer.core import TyperCommand

from fairshift.notices import InputError, listed, quoted

Repeated = list[str] | None
_SEVERAL = {"--favourable": " For several values, repeat --positive or, for decisions, --favoured."}


def parse_rate(text: str | None) -> float | str | None:
    with suppress(ValueError):
        return float(text or "")
    return text


def parse_conditions(texts: Repeated, name: str) -> dict[str, list[str]]:
    """COL=VALUE flags, gathered by column."""
    values: dict[str, list[str]] = {}
    for text in texts or ():
        column, equals, value = text.partition("=")
        if not equals:
            raise InputError(f"Write {name} as COL=VALUE, and not as {quoted(text)}.")
        values.setdefault(column, []).append(value)
    return values


def each_once(pairs: Iterable[tuple[str, str]], name: str) -> dict[str, str]:
    found: dict[str, str] = {}
    for key, value in pairs:
        if found.setdefault(key, value) != value:
            raise InputError(f"Give {name} only once for {quoted(key)}.")
    return found


def parse_one_each(texts: Repeated, name: str) -> dict[str, str]:
    conditions = parse_conditions(texts, name).items()
    return each_once(((key, value) for key, values in conditions for value in values), name)


class OnceEach(TyperCommand):
    """Refuses a flag that takes one value and is given two, where the last would silently win."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        single = [p for p in self.params if p.param_type_name == "option" and not p.multiple]
        gathering = copy(self)
        gathering.params = [copy(each) for each in self.params]
        for own, each in zip(self.params, gathering.params, strict=True):
            each.multiple |= own in single and not getattr(own, "is_flag", False)
        given = gathering.make_parser(ctx).parse_args(list(args))[0]
        for each in single:
            if isinstance(values := given.get(each.name or ""), list) and len(set(values)) > 1:
                raise InputError(
                    f"{each.opts[0]} takes one value, and was given {listed(values)}. Give it once."
                    + _SEVERAL.get(each.opts[0], "")
                )
        return super().parse_args(ctx, args)


def parse_merges(texts: Repeated) -> dict[str, dict[str, str]]:
    names: dict[str, dict[str, str]] = {}
    for text in texts or ():
        column, _, rest = text.partition("=")
        value, _, name = rest.rpartition("=")
        if not (column and value and name):
            raise InputError(f"Write --merge as COL=VALUE=GROUP, and not as {quoted(text)}.")
        if names.setdefault(column, {}).setdefault(value, name) != name:
            raise InputError(f"Give --merge only once for {quoted(value)}.")
    return names


def parse_call(text: str) -> tuple[str, str]:
    value, equals, words = text.rpartition("=")  # a value such as <=50K has the sign in it
    if not (value and equals):
        raise InputError(f"Write --call as VALUE=WORDS, and not as {quoted(text)}.")
    return value, words


def parse_bands(text: str) -> tuple[str, str]:
    column, _, edges = text.rpartition("=")
    if not column:
        raise InputError(f"Write --bands as COL=25,60, and not as {quoted(text)}.")
    return column, edges
