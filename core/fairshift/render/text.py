"""The one renderer of typed text. It does the renaming, emphasis, escaping and withholding."""

import math
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from html import escape
from string import Formatter
from typing import NamedTuple

from markupsafe import Markup

from fairshift.notices import Spelling, quoted
from fairshift.people.groups import JOIN
from fairshift.render import formats
from fairshift.text import Cell, Column, Group, Listing, Number, Option, Part, Text

_WITHHELD = "…"


def no_spelling(keyword: str) -> str:
    """For a reader who can set nothing, as in a report."""
    return ""


class ColumnNames(dict[str, str]):
    """Display names by column. Those in `also_groups` share their own name with a group."""

    also_groups: frozenset[str] = frozenset()


@dataclass(frozen=True)
class Audience:
    """Its display `names` for columns, how it would `spell` an option, and whom it may not see."""

    names: Mapping[str, str] = field(default_factory=dict)
    spell: Spelling = no_spelling
    withheld: frozenset[Group] = frozenset()

    def column(self, name: str) -> str:
        """A crossed attribute is named by each of its columns."""
        return self.names.get(name) or JOIN.join(self.names.get(n, n) for n in name.split(JOIN))


class _Span(NamedTuple):
    text: str
    is_label: bool = False  # a name or value of the user's


def as_plain(part: Part, audience: Audience | None = None) -> str:
    """With each label in quotation marks."""
    spans = _spans(part, audience or Audience())
    return "".join(quoted(each.text) if each.is_label else each.text for each in spans)


def as_label(part: Part, audience: Audience | None = None) -> str:
    """For a slot of its own, where a label needs no quotation marks."""
    return "".join(each.text for each in _spans(part, audience or Audience()))


def as_markup(part: Part, audience: Audience) -> Markup:
    """Escaped HTML, in which a style sheet makes the labels bold."""
    pieces = (
        f"<q>{escape(quoted(each.text)[1:-1])}</q>" if each.is_label else escape(each.text)
        for each in _spans(part, audience)
    )
    return Markup("".join(pieces))


def _spans(part: Part, audience: Audience) -> Iterator[_Span]:
    match part:
        case Text():
            for words, name, _, _ in Formatter().parse(part.template):
                yield _Span(words)
                if name:
                    yield from _spans(part.parts[name], audience)
        case Listing():
            for at, item in enumerate(part.items):
                yield _Span(part.separator if at else "")
                yield from _spans(item, audience)
        case Column():
            yield _Span(audience.column(part.name), is_label=True)
        case Group() if part in audience.withheld:
            yield _Span(_WITHHELD, is_label=True)
        case Group():
            name = formats.group_name(audience.column(part.attribute), part.name)
            yield _Span(name, is_label=True)
        case Cell():
            lead = audience.column(part.column) + part.joiner if part.column else ""
            yield _Span(lead + part.value, is_label=True)
        case Number() if math.isnan(part.value):
            yield _Span(formats.UNDEFINED)
        case Number():
            yield _Span(format(part.value, part.spec).replace("-", "−") + part.unit)
        case Option():
            spelt = audience.spell(part.keyword)
            yield _Span(f" ({spelt})" if spelt else "")
        case str():
            yield from _prose(renamed(part, audience.names))


def renamed(prose: str, by_column: Mapping[str, str], written: Callable[[str], str] = str) -> str:
    """A column is quoted in finished prose, stands alone in a cell, or leads a value's name."""
    # Prose does not show whether such a name is the column's or the group's, so it stays.
    shared = by_column.also_groups if isinstance(by_column, ColumnNames) else ()
    names = {written(c): written(name) for c, name in by_column.items() if c not in shared}
    if not names:
        return prose
    column = "|".join(map(re.escape, sorted(names, key=len, reverse=True)))
    place = re.compile(f"(?:^|(?<=“))({column})(?=$|”|: | = )")
    return place.sub(lambda found: quoted(names[found[1]], 200)[1:-1], prose)


def _prose(text: str) -> Iterator[_Span]:
    """`quoted` keeps these marks out of a label, so they always come in pairs."""
    words, *labelled = text.split("“")
    yield _Span(words)
    for each in labelled:
        label, _, words = each.partition("”")
        yield _Span(label, is_label=True)
        yield _Span(words)
