"""First guesses at a table's roles, for the user to correct."""

import re

from fairshift.limits import MAX_GROUPS
from fairshift.notices import InputError
from fairshift.tables.columns import Kind
from fairshift.tables.labels import label_values, truth_key
from fairshift.tables.roles import AuditedColumn, Roles
from fairshift.tables.spelling import name_key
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
    | {"declined", "charged", "arrested", "sick", "late", "churn", "dismissed", "negative"}
)
_WANTED_WORDS = frozenset(
    {"approved", "accepted", "admitted", "hired", "good", "pass", "passed", "repaid", "positive"}
    | {"granted", "paid", "healthy", "promoted", "selected", "offer", "accept", "survived"}
)


_AUDITED_NAMES = {"riskscore", "modelscore", "prediction", "predicted", "pred", "ypred"}
_NEGATIONS = frozenset({"no", "not", "non", "never"})


def guess_roles(table: Table) -> Roles:
    sizes = {column: table.frame[column].nunique() for column in table.columns}
    ignore = tuple(c for c in table.columns if is_identifier(table.frame[c], table.kinds[c]))
    groupable = [
        column
        for column, size in sizes.items()
        if size > 1 and (size <= MAX_GROUPS or table.kinds[column] is Kind.NUMBER)
    ]
    protected = _first_named(groupable, _PROTECTED_WORDS)
    audited = next((c for c in table.columns if _looks_audited(table, c)), None)
    candidates = [
        c for c in reversed(table.columns) if 2 <= sizes[c] <= 10 and c not in (protected, audited)
    ]
    # A label usually stands last, or else has two values.
    likely = [c for c in candidates if c == table.columns[-1] or sizes[c] == 2]
    label = _first_named(candidates, _LABEL_WORDS) or next(iter(likely), None)
    positive, favourable = guess_sides(table, label) if label else ((), None)
    return Roles(
        label,
        positive,
        favourable,
        (protected,) if protected else (),
        ignore=ignore,
        audited=guess_audited(table, audited) if audited else None,
    )


def _looks_audited(table: Table, column: str) -> bool:
    """A column called only “score” is as likely a test's, unless it holds chances or decisions."""
    if name_key(column) == "score" and table.kinds[column] is Kind.NUMBER:
        return bool(table.frame[column].dropna().between(0, 1).all())
    return name_key(column) in _AUDITED_NAMES


def guess_audited(table: Table, column: str) -> AuditedColumn:
    return AuditedColumn(
        column, table.kinds[column] is Kind.NUMBER and table.frame[column].nunique() > 2
    )


def guess_sides(table: Table, label: str) -> tuple[tuple[str, ...], str | None]:
    """The positive values of a label, and a value on its favourable side."""
    try:
        values = label_values(table.frame[label])
    except InputError:
        return (), None
    sizes = as_categories(table.frame[label]).value_counts()[values]
    if table.kinds[label] is Kind.NUMBER:
        positive = values[1:]
    else:  # what is stated outright, else the rarer value
        stated = [value for value in values if not _words(value) & _NEGATIONS]
        positive = [v for v in values if truth_key(v) == "1" or (_tone(v) > 0 and v in stated)]
        if not 0 < len(positive) < len(values):
            positive = [sizes[stated or values].idxmin()]
    negative = [value for value in values if value not in positive]
    lean = sum(map(_tone, positive)) - sum(map(_tone, negative)) or _tone(label)
    return tuple(positive), negative[0] if lean < 0 else None


def _tone(text: str) -> int:
    """1 for what people want, -1 for what they do not, and 0 where the words do not say."""
    words = _words(text)
    tone = -1 if words & _UNWANTED_WORDS else int(bool(words & _WANTED_WORDS))
    return -tone if words & _NEGATIONS else tone


def _first_named(columns: list[str], ranks: tuple[set[str], ...]) -> str | None:
    return next((c for words in ranks for c in columns if _words(c) & words), None)


def _words(name: str) -> set[str]:
    return set(re.findall(r"[a-z]+", re.sub(r"([a-z])([A-Z])", r"\1 \2", name).lower()))
