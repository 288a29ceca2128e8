"""First guesses at a table's roles, for the user to correct."""

import re

from fairshift.limits import MAX_GROUPS
from fairshift.notices import InputError
from fairshift.tables.columns import Kind
from fairshift.tables.labels import label_values, truth_key
from fairshift.tables.roles import Roles
from fairshift.tables.spelling import value_key
from fairshift.tables.suspects import is_identifier
from fairshift.tables.table import Table, as_categories

_LABEL_WORDS = (
    {"label", "target", "outcome", "y", "truth", "actual"},
    {"hired", "approved", "admitted", "accepted", "decision", "result", "repaid", "recid"},
)
_PROTECTED_WORDS = (
    {"sex", "gender"},
    {"race", "ethnicity", "ethnic"},
    {"age"},
    {"religion", "disability", "nationality", "marital", "group"},
)
_UNWANTED_WORDS = frozenset(
    {"default", "defaulted", "recid", "recidivism", "rearrested", "reoffended", "fraud", "bad"}
    | {"disease", "died", "death", "rejected", "denied", "refused", "failed", "fail", "fired"}
)
_WANTED_WORDS = frozenset(
    {"approved", "accepted", "admitted", "hired", "good", "pass", "passed", "repaid", "positive"}
)


def guess_roles(table: Table) -> Roles:
    sizes = {column: table.frame[column].nunique() for column in table.columns}
    ignore = tuple(c for c in table.columns if is_identifier(table.frame[c], table.kinds[c]))
    groupable = [
        column
        for column, size in sizes.items()
        if size > 1 and (size <= MAX_GROUPS or table.kinds[column] is Kind.NUMBER)
    ]
    protected = _first_named(groupable, _PROTECTED_WORDS)
    candidates = [c for c in reversed(table.columns) if 2 <= sizes[c] <= 10 and c != protected]
    # A label usually stands last, or else has two values.
    likely = [c for c in candidates if c == table.columns[-1] or sizes[c] == 2]
    label = _first_named(candidates, _LABEL_WORDS) or next(iter(likely), None)
    positive, favourable = guess_sides(table, label) if label else ((), None)
    return Roles(label, positive, favourable, (protected,) if protected else (), ignore=ignore)


def guess_sides(table: Table, label: str) -> tuple[tuple[str, ...], str | None]:
    """The positive values of a label, and a value on its favourable side."""
    try:
        values = label_values(table.frame[label])
    except InputError:
        return (), None
    positive = [v for v in values if truth_key(v) == "1" or value_key(v) in _WANTED_WORDS]
    if table.kinds[label] is Kind.NUMBER:
        positive = values[1:]
    elif not 0 < len(positive) < len(values):
        positive = [as_categories(table.frame[label]).value_counts()[values].idxmin()]
    unwanted = _words(" ".join([label, *positive])) & _UNWANTED_WORDS
    wanted = _words(" ".join(positive)) & _WANTED_WORDS
    negative = next(value for value in values if value not in positive)
    return tuple(positive), negative if unwanted and not wanted else None


def _first_named(columns: list[str], ranks: tuple[set[str], ...]) -> str | None:
    return next((c for words in ranks for c in columns if _words(c) & words), None)


def _words(name: str) -> set[str]:
    return set(re.findall(r"[a-z]+", re.sub(r"([a-z])([A-Z])", r"\1 \2", name).lower()))
