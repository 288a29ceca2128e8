"""First guesses at how a chosen column is read, for the user to correct."""

from contextlib import suppress
from dataclasses import replace

from fairshift.notices import InputError, Notice, listed, quoted
from fairshift.tables.columns import Kind
from fairshift.tables.decisions import looks_upside_down
from fairshift.tables.label_cut import LabelCut
from fairshift.tables.labels import is_yes_no, label_values, read_labels, truth_key
from fairshift.tables.role_parts import AuditedColumn
from fairshift.tables.roles import FEW_NUMBERS, Roles
from fairshift.tables.spelling import name_words
from fairshift.tables.table import Table, as_categories, as_numbers
from fairshift.tables.tone import NEGATIONS, tone


def with_label(table: Table, roles: Roles, label: str | None) -> Roles:
    """The same roles around another label, whose sides are guessed afresh."""
    positive, favourable = guess_sides(table, label) if label else ((), None)
    roles = replace(
        roles.protecting([column for column in roles.protected if column != label]),
        label=label,
        positive=positive,
        favourable=favourable,
        ignore=tuple(column for column in roles.ignore if column != label),
        calls=tuple(replace(c, column=c.column or roles.label) for c in roles.calls),
    )
    if roles.today and roles.today.is_score:
        low = guess_audited(table, roles.today.column, roles, True).low_is_positive
        roles = replace(roles, today=replace(roles.today, low_is_positive=low))
    if roles.audited and roles.audited.is_score:
        return replace(roles, audited=guess_audited(table, roles.audited.column, roles, True))
    return roles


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
    if is_yes_no(values) or values == ["-1", "1"]:
        return tuple(v for v in values if tone(column) == (1 if truth_key(v) == "1" else -1))
    wanted = [value for value in values if tone(value) > 0]
    if not wanted and len(values) == 2:
        wanted = [value for value in values if tone(value) == 0]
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
        stated = [value for value in values if not name_words(value) & NEGATIONS]
        positive = [v for v in values if truth_key(v) == "1" or (tone(v) > 0 and v in stated)]
        if not 0 < len(positive) < len(values):
            positive = [sizes[stated or values].idxmin()]
    negative = [value for value in values if value not in positive]
    lean = sum(map(tone, positive)) - sum(map(tone, negative)) or tone(label)
    return tuple(positive), negative[0] if lean < 0 else None


def needs_cut(table: Table, label: str) -> bool:
    return table.kinds[label] is Kind.NUMBER and table.frame[label].nunique() > FEW_NUMBERS


def unwanted_positive(roles: Roles) -> list[Notice]:
    """The positive value is the favourable one unless stated, though it may be "defaulted"."""
    if roles.label is None or roles.favourable is not None:
        return []
    is_yes = all(truth_key(value) == "1" for value in roles.positive)
    if (sum(map(tone, roles.positive)) or tone(roles.label) * is_yes) >= 0 or not roles.positive:
        return []
    message = (
        f"People are taken to want {listed(roles.positive)} in {quoted(roles.label)}, which sounds "
        "unlikely. Say which value they want, or every comparison may be turned over."
    )
    return [Notice("wanted_unstated", message, True, ("favourable",))]
