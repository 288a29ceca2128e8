"""A text as plain words or as HTML. Only here is a label emphasised, or anything escaped."""

from html import escape

from markupsafe import Markup

from fairshift.text.audience import OWNER, Audience, Span
from fairshift.text.labels import shortened
from fairshift.text.parts import Number
from fairshift.text.template import Part, Text


def as_plain(part: Part, audience: Audience = OWNER) -> str:
    """Return it with each label in quotation marks."""
    return "".join(span.plain() for span in _spans(part, audience))


def as_label(part: Part, audience: Audience = OWNER) -> str:
    """Return it for a slot such as a table's cell, where a label alone needs no marks."""
    if type(part) is str:  # most cells are a figure, or our own words
        return part
    if isinstance(part, Number):
        return part.written()
    spans = _spans(part, audience)
    if _is_one_label(spans):
        return spans[0].text
    return "".join(span.plain() for span in spans)


def as_markup(part: Part, audience: Audience = OWNER) -> Markup:
    """Return it as escaped HTML, in which a style sheet makes the labels bold."""
    return Markup("".join(map(_html, _spans(part, audience))))


def as_markup_label(part: Part, audience: Audience = OWNER) -> Markup:
    """Return it as escaped HTML for a slot, where a label alone needs no emphasis."""
    spans = _spans(part, audience)
    if _is_one_label(spans):
        return Markup(escape(spans[0].text))
    return Markup("".join(map(_html, spans)))


def _spans(part: Part, audience: Audience) -> list[Span]:
    return list(audience.spans(Text.of(part).pieces))


def _is_one_label(spans: list[Span]) -> bool:
    return len(spans) == 1 and spans[0].kind == "label"


def _html(span: Span) -> str:
    if span.kind == "label":
        return f"<q>{escape(shortened(span.text, span.longest))}</q>"
    if span.kind == "interval":
        return f' <span class="fs-interval">({escape(span.text)})</span>'
    return escape(span.text)
