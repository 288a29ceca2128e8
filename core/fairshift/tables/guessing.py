"""First guesses at a table's roles, for the user to correct."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from fairshift.limits import MAX_GROUPS
from fairshift.notices import InputError
from fairshift.tables.columns import Kind
from fairshift.tables.decisions import looks_upside_down
from fairshift.tables.label_cut import LabelCut
from fairshift.tables.labels import is_yes_no, label_values, read_labels, truth_key
from fairshift.tables.role_parts import AuditedColumn
from fairshift.tables.roles import FEW_NUMBERS, Roles
from fairshift.tables.spelling import matching_name, name_key
from fairshift.tables.suspects import is_identifier
from fairshift.tables.table import Table, as_categories, as_numbers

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
    | {"reject", "deny", "searched", "terminated"}
)
_WANTED_WORDS = frozenset(
    {"approved", "accepted", "admitted", "hired", "good", "pass", "passed", "repaid", "positive"}
    | {"granted", "paid", "healthy", "promoted", "selected", "offer", "accept", "survived"}
    | {"admit", "hire", "approve", "offered", "shortlisted"}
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
    roles = with_label(
        table, Roles(protected=(protected,) if protected else (), ignore=ignore), label
    )
    return replace(roles, audited=guess_audited(table, audited, roles) if audited else None)


def with_label(table: Table, roles: Roles, label: str | None) -> Roles:
    """The same roles around another label, whose sides are guessed afresh."""
    positive, favourable = guess_sides(table, label) if label else ((), None)
    roles = replace(
        roles.protecting([column for column in roles.protected if column != label]),
        label=label,
        positive=positive,
        favourable=favourable,
        ignore=tuple(column for column in roles.ignore if column != label),
    )
    if roles.today and roles.today.is_score:
        low = guess_audited(table, roles.today.column, roles, True).low_is_positive
        roles = replace(roles, today=replace(roles.today, low_is_positive=low))
    if roles.audited and roles.audited.is_score:
        return replace(roles, audited=guess_audited(table, roles.audited.column, roles, True))
    return roles


def _looks_audited(table: Table, column: str) -> bool:
    """A column called only “score” is as likely a test's, unless it holds chances or decisions."""
    if name_key(column) == "score" and table.kinds[column] is Kind.NUMBER:
        return bool(table.frame[column].dropna().between(0, 1).all())
    return name_key(column) in _AUDITED_NAMES


def guess_audited(
    table: Table, column: str, roles: Roles, is_score: bool | None = None
) -> AuditedColumn:
    """Scores run the way that the labels show. Decisions are read by their own words."""
    values, is_number = table.frame[column], table.kinds[column] is Kind.NUMBER
    if is_score is None:
        is_score = is_number and values.nunique() > 2
    if not is_score:
        return AuditedColumn(column, False, favoured=guess_favoured(table, column))
    if is_number and roles.label and roles.label != column:
        with suppress(InputError):
            labels = read_labels(table.frame[roles.label], roles.positive, None)[1]
            return AuditedColumn(column, True, looks_upside_down(as_numbers(values), labels))
    return AuditedColumn(column, True)


def guess_favoured(table: Table, column: str) -> tuple[str, ...]:
    """The values that people want, if the values or the column's name say so."""
    values = list(as_categories(table.frame[column]).remove_unused_categories().categories[:11])
    if is_yes_no(values):
        return tuple(v for v in values if _tone(column) == (1 if truth_key(v) == "1" else -1))
    wanted = [value for value in values if _tone(value) > 0]
    if not wanted and len(values) == 2:
        wanted = [value for value in values if _tone(value) == 0]
    return tuple(wanted) if len(wanted) < len(values) <= 10 else ()


def guess_sides(table: Table, label: str) -> tuple[tuple[str, ...], str | None]:
    """The positive values of a label, and a value on its favourable side."""
    if needs_cut(table, label):
        return (str(LabelCut(">=", float(f"{table.frame[label].median():.3g}"))),), None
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


def needs_cut(table: Table, label: str) -> bool:
    return table.kinds[label] is Kind.NUMBER and table.frame[label].nunique() > FEW_NUMBERS


def _tone(text: str) -> int:
    """1 for what people want, -1 for what they do not, and 0 where the words do not say."""
    words = _words(text)
    tone = -1 if words & _UNWANTED_WORDS else int(bool(words & _WANTED_WORDS))
    return -tone if words & _NEGATIONS else tone


def _first_named(columns: list[str], ranks: tuple[set[str], ...]) -> str | None:
    return next((c for words in ranks for c in columns if _words(c) & words), None)


def _words(name: str) -> set[str]:
    return set(re.findall(r"[a-z]+", re.sub(r"([a-z])([A-Z])", r"\1 \2", name).lower()))


def likely_join(log: Table, labels: Table, label: str | None) -> dict[str, str | None]:
    """The key of a file of labels, its label, and the good outcome, wherever only one will do."""

    def only(choices: Sequence[str]) -> str | None:
        return choices[0] if len(choices) == 1 else None

    keys = [c for c in log.columns if c != label and matching_name(c, labels.columns)]
    own = only([c for c in labels.columns if not matching_name(c, keys)])
    return {
        "key": only(keys),
        "label": own,
        "wanted": only(guess_favoured(labels, own)) if own else None,
    }
