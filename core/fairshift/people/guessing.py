"""First guesses at which column plays which part and how it is read, for the user to correct."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace

from fairshift.limits import MAX_GROUPS
from fairshift.notices import InputError
from fairshift.people.chances import chance_runs
from fairshift.people.decisions import NEGATIONS, looks_upside_down
from fairshift.people.derived import BIRTH_WORDS, one_hot_runs
from fairshift.people.direction import sides_tone, tone, value_tone
from fairshift.people.labels import LabelCut, label_values, read_labels, truth_key
from fairshift.people.roles import FEW_NUMBERS, AuditedColumn, OneHot, Roles
from fairshift.people.traits import RACES, trait_of
from fairshift.reading.columns import Kind
from fairshift.reading.spelling import matching_name, name_key, name_words
from fairshift.reading.table import Table, as_categories, as_numbers

_OUTCOME_NAMES = (
    {"label", "target", "outcome", "y", "truth", "actual"},
    {
        "repaid",
        "defaulted",
        "default",
        "recid",
        "reoffended",
        "disease",
        "survived",
        "pass",
        "passed",
    },
)
_DECISION_NAMES = (
    {"decision", "prediction", "predicted", "pred"},
    {"hired", "approved", "admit", "admitted", "accepted", "selected", "promoted", "shortlisted"},
)
_SCORE_NAMES = frozenset({"riskscore", "modelscore"})
_PAY_NAMES = frozenset({"salary", "pay", "wage", "wages", "earnings", "compensation"})
_AMOUNT_NAMES = _PAY_NAMES | {"bonus", "price", "premium", "fee", "apr", "interest", "rating"}
_EARLIER = frozenset({"previous", "previously", "prior", "past", "ever", "before", "last"})
_MOST_OUTCOMES = 10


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
    wanted = [value for value in values if value_tone(column, value) > 0]
    if not wanted and len(values) == 2:
        wanted = [value for value in values if value_tone(column, value) == 0]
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
    wants_negative = sides_tone(label, negative, positive) > 0
    return tuple(positive), negative[0] if wants_negative else None


def needs_cut(table: Table, label: str) -> bool:
    return table.kinds[label] is Kind.NUMBER and table.frame[label].nunique() > FEW_NUMBERS


def likely_outcome(table: Table) -> str | None:
    return _only_named(table, _OUTCOME_NAMES)


def likely_decisions(table: Table) -> str | None:
    named = _only_named(table, _DECISION_NAMES)
    return named or _only([c for c in table.columns if _holds_scores(table, c)])


def is_named_as_amount(column: str) -> bool:
    return bool(name_words(column) & _AMOUNT_NAMES)


def is_named_as_decision(column: str) -> bool:
    return bool(name_words(column) & _DECISION_NAMES[1]) or tone(column) > 0


def likely_amount(table: Table) -> str | None:
    """The first number that is named as pay."""
    numbers = (column for column, kind in table.kinds.items() if kind is Kind.NUMBER)
    return next((c for c in numbers if name_words(c) & _PAY_NAMES), None)


def likely_period(table: Table) -> str | None:
    dated = [c for c, kind in table.kinds.items() if kind is Kind.DATE]
    others = [c for c in dated if not name_words(c) & BIRTH_WORDS]
    return _only(others or [c for c in table.columns if name_key(c) in ("period", "month", "year")])


def likely_join(log: Table, labels: Table, label: str | None) -> dict[str, str | None]:
    """The key of a file of labels, its label, and the good outcome, wherever only one will do."""
    keys = [c for c in log.columns if c != label and matching_name(c, labels.columns)]
    own = _only([c for c in labels.columns if not matching_name(c, keys)])
    return {
        "key": _only(keys),
        "label": own,
        "wanted": _only(guess_favoured(labels, own)) if own else None,
    }


def spread_attributes(table: Table) -> dict[str, OneHot]:
    """Attributes that are spread over 0/1 columns or chances, by a name that no column has."""
    found: dict[str, OneHot] = {}
    for run in (*one_hot_runs(table), *chance_runs(table)):
        is_race = len({word for column in run for word in name_words(column)} & RACES) > 1
        is_free = is_race and "race" not in found and not matching_name("race", table.columns)
        name = "race" if is_free else f"{run[0]} to {run[-1]}"
        found[name] = OneHot(name, run)
    return found


def likely_protected(table: Table, spread: Mapping[str, OneHot]) -> tuple[str, ...]:
    """One column for sex and one for race or, with neither, a column called group or age."""
    traits = {c: trait_of(table.frame[c], table.kinds[c]) for c in table.columns}
    grouping = [
        c for c in table.columns if traits[c] and 1 < table.frame[c].nunique() <= MAX_GROUPS
    ]
    traits |= {name: name for name in spread}
    # Words read better than their codes, where a table has both.
    is_part = {column for each in spread.values() for column in each.columns}
    whole = (column for column in grouping if column not in is_part)
    names = [*sorted(whole, key=lambda c: table.kinds[c] is Kind.NUMBER), *spread]
    kinds = ({"sex"}, {"race", "ethnicity"})
    first = (next((c for c in names if traits[c] in kind), None) for kind in kinds)
    others = (matching_name(name, table.columns) for name in ("group", "age"))
    return tuple(dict.fromkeys(filter(None, first))) or tuple(filter(None, others))[:1]


def _with_few_values(table: Table, words: set[str]) -> list[str]:
    """The name is checked first, since counting a column's values reads every row."""
    named = (c for c in table.columns if name_words(c) & words and not name_words(c) & _EARLIER)
    return [c for c in named if 2 <= table.frame[c].nunique() <= _MOST_OUTCOMES]


def _holds_scores(table: Table, column: str) -> bool:
    """A column called only “score” is as likely a test's, unless it holds chances or decisions."""
    if table.kinds[column] is not Kind.NUMBER:
        return False
    if name_key(column) == "score":
        return bool(table.frame[column].dropna().between(0, 1).all())
    return name_key(column) in _SCORE_NAMES | _DECISION_NAMES[0]


def _only_named(table: Table, ranks: Iterable[set[str]]) -> str | None:
    matches = (_with_few_values(table, words) for words in ranks)
    return _only(next(filter(None, matches), []))


def _only(columns: Sequence[str]) -> str | None:
    return columns[0] if len(columns) == 1 else None
