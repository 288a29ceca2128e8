"""The text of a flag becomes the value of its keyword."""

from contextlib import suppress

from fairshift.notices import InputError, listed, quoted

Repeated = list[str] | None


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


def parse_one_each(texts: Repeated, name: str) -> dict[str, str]:
    values = parse_conditions(texts, name)
    if twice := [key for key, given in values.items() if len(set(given)) > 1]:
        raise InputError(f"Give {name} only once for {listed(twice)}.")
    return {key: given[0] for key, given in values.items()}


def parse_merges(texts: Repeated) -> dict[str, dict[str, str]]:
    names: dict[str, dict[str, str]] = {}
    for text in texts or ():
        column, _, rest = text.partition("=")
        value, _, name = rest.rpartition("=")
        if not (column and value and name):
            raise InputError(f"Write --merge as COL=VALUE=GROUP, and not as {quoted(text)}.")
        names.setdefault(column, {})[value] = name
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
