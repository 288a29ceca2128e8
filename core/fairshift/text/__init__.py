"""Text is data: a whole template of our own words, with typed parts for the user's.

`parts.py` has the kinds of part, and `template.py` fills a template with them. `audience.py` alone
renames or withholds a part, and `writing.py` alone emphasises and escapes it. So no other code
needs to read a sentence.
"""

from fairshift.text.audience import Audience
from fairshift.text.disclosure import only_public, without_groups
from fairshift.text.parts import (
    Cell,
    Column,
    Example,
    Group,
    Interval,
    Name,
    Number,
    Option,
    file_label,
)
from fairshift.text.template import Part, Text, joined, listed, sentences
from fairshift.text.writing import as_label, as_markup, as_markup_label, as_plain

__all__ = [
    "Audience",
    "Cell",
    "Column",
    "Example",
    "Group",
    "Interval",
    "Name",
    "Number",
    "Option",
    "Part",
    "Text",
    "as_label",
    "as_markup",
    "as_markup_label",
    "as_plain",
    "file_label",
    "joined",
    "listed",
    "only_public",
    "sentences",
    "without_groups",
]
