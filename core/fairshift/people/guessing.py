"""Heuristics that guess each column's role from its heading and values, for the user to correct."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace

from fairshift.limits import MAX_GROUPS
from fairshift.notices import InputError
from fairshift.people.chances import probability_runs
from fairshift.people.decisions import NEGATIONS, looks_reversed
from fairshift.people.derived import BIRTH_WORDS, one_hot_runs
from fairshift.people.direction import sides_tone, tone, value_tone
from fairshift.people.labels import LabelCut, label_values, read_labels, truth_key
from fairshift.people.roles import FEW_NUMBERS, AuditedColumn, OneHot, Roles
from fairshift.people.traits import RACES, trait_of
from fairshift.reading.columns import Kind
from fairshift.reading.spelling import matching_name, name_key, name_words
from fairshift.reading.table import Table, as_categories, as_numbers

# Words in headings. The general ones name a role outright, so they are tried before the specific.
_GENERAL_OUTCOMES = frozenset({"label", "target", "outcome", "y", "truth", "actual"})
_SPECIFIC_OUTCOMES = frozenset(
    {"repaid", "defaulted", "default", "recid", "reoffended", "disease", "survived"}
    | {"pass", "passed"}
)
_GENERAL_DECISIONS = frozenset({"decision", "prediction", "predicted", "pred"})
_SPECIFIC_DECISIONS = frozenset(
    {"hired", "approved", "admit", "admitted", "accepted", "selected", "promoted", "shortlisted"}
)
_SCORE_NAMES = frozenset({"riskscore", "modelscore"})
_PAY_NAMES = frozenset({"salary", "pay", "wage", "wages", "earnings", "compensation"})
_AMOUNT_NAMES = _PAY_NAMES | {"bonus", "price", "premium", "fee", "apr", "interest", "rating"}
# These make a heading a feature, and no outcome, as in prior_default.
_EARLIER = frozenset({"previous", "previously", "prior", "past", "ever", "before", "last"})
_MOST_VALUES = 10  # a column with more is not guessed to hold outcomes or decisions


def with_label(table: Table, roles: Roles, label: str | None) -> Roles:
    """Return the roles with another label, guessing its sides and each score's direction afresh."""
    positive, favourable = guess_sides(table, label) if label else ((), None)
    still_protected = [column for column in roles.protected if column != label]
    roles = replace(
        roles.protecting(still_protected),
        label=label,
        positive=positive,
        favourable=favourable,
        ignore=tuple(column for column in roles.ignore if column != label),
        # Display names for the old label's values stay with that column.
        calls=tuple(replace(call, column=call.column or roles.label) for call in roles.calls),
    )
    if roles.today and roles.today.is_score:
        guess = guess_audited(table, roles.today.column, roles, is_score=True)
        roles = replace(roles, today=replace(roles.today, low_is_positive=guess.low_is_positive))
    if roles.audited and roles.audited.is_score:
        guess = guess_audited(table, roles.audited.column, roles, is_score=True)
        roles = replace(roles, audited=guess)
    return roles


def guess_audited(
    table: Table, column: str, roles: Roles, is_score: bool | None = None
) -> AuditedColumn:
    """Return a guess at how to read a column of decisions or scores.

    Unless `is_score` says, a number with over two values is a score. A score's direction comes from
    the label, and the favourable decisions from their own words.
    """
    values = table.frame[column]
    is_number = table.kinds[column] is Kind.NUMBER
    if is_score is None:
        is_score = is_number and values.nunique() > 2
    if not is_score:
        return AuditedColumn(column, is_score=False, favoured=guess_favoured(table, column))
    if is_number and roles.label and roles.label != column:
        with suppress(InputError):
            _, labels, _ = read_labels(table.frame[roles.label], roles.positive, None)
            is_reversed = looks_reversed(as_numbers(values), labels)
            return AuditedColumn(column, is_score=True, low_is_positive=is_reversed)
    return AuditedColumn(column, is_score=True)


def guess_favoured(table: Table, column: str) -> tuple[str, ...]:
    """Return the values that people want, if the words of the values or the heading show them."""
    categories = as_categories(table.frame[column]).remove_unused_categories().categories
    if len(categories) > _MOST_VALUES:
        return ()
    values = list(categories)
    wanted = [value for value in values if value_tone(column, value) > 0]
    if not wanted and len(values) == 2:  # beside a plainly bad value, a neutral one is wanted
        wanted = [value for value in values if value_tone(column, value) == 0]
    return tuple(wanted) if len(wanted) < len(values) else ()


def guess_sides(table: Table, label: str) -> tuple[tuple[str, ...], str | None]:
    """Return a guess at a label's positive values, and a favourable value if those are not.

    A number with many values is cut at its median. With few, all but the lowest are positive.
    """
    if needs_cut(table, label):
        median = float(f"{table.frame[label].median():.3g}")
        return (str(LabelCut(">=", median)),), None
    try:
        values = label_values(table.frame[label])
    except InputError:
        return (), None
    if table.kinds[label] is Kind.NUMBER:
        positive = values[1:]
    else:
        positive = _positive_words(table, label, values)
    negative = [value for value in values if value not in positive]
    negative_is_favourable = sides_tone(label, negative, positive) > 0
    favourable = negative[0] if negative_is_favourable else None
    return tuple(positive), favourable


def _positive_words(table: Table, label: str, values: list[str]) -> list[str]:
    """Return the `values` that are a yes or plainly good, or else the rarest with no negation."""
    affirmative = [value for value in values if not name_words(value) & NEGATIONS]
    positive = [v for v in values if truth_key(v) == "1" or (tone(v) > 0 and v in affirmative)]
    if 0 < len(positive) < len(values):
        return positive
    sizes = as_categories(table.frame[label]).value_counts()
    return [sizes[affirmative or values].idxmin()]


def needs_cut(table: Table, label: str) -> bool:
    """Return whether a label is a number with so many values that it needs a threshold."""
    return table.kinds[label] is Kind.NUMBER and table.frame[label].nunique() > FEW_NUMBERS


def likely_outcome(table: Table) -> str | None:
    """Return the column that is named as an outcome, if just one is."""
    return _only_named(table, (_GENERAL_OUTCOMES, _SPECIFIC_OUTCOMES))


def likely_decisions(table: Table) -> str | None:
    """Return the one column named as decisions, or else the one named as a model's scores."""
    decisions = _only_named(table, (_GENERAL_DECISIONS, _SPECIFIC_DECISIONS))
    return decisions or _only([column for column in table.columns if _holds_scores(table, column)])


def is_named_as_amount(column: str) -> bool:
    return bool(name_words(column) & _AMOUNT_NAMES)


def is_named_as_decision(column: str) -> bool:
    return bool(name_words(column) & _SPECIFIC_DECISIONS) or tone(column) > 0


def likely_amount(table: Table) -> str | None:
    """Return the first numeric column that is named as pay."""
    numeric = (column for column, kind in table.kinds.items() if kind is Kind.NUMBER)
    return next((column for column in numeric if name_words(column) & _PAY_NAMES), None)


def likely_period(table: Table) -> str | None:
    """Return the one column of dates other than births or, with none, one named as a period."""
    dated = [column for column, kind in table.kinds.items() if kind is Kind.DATE]
    candidates = [column for column in dated if not name_words(column) & BIRTH_WORDS]
    if not candidates:
        candidates = [c for c in table.columns if name_key(c) in ("period", "month", "year")]
    return _only(candidates)


def likely_join(log: Table, labels: Table, label: str | None) -> dict[str, str | None]:
    """Return a guess at how to join a file of late `labels` to a `log`, whose own label is `label`.

    It has the shared `key`, the file's `label` column, and that column's `wanted` (favourable)
    value. Each is None unless there is exactly one candidate.
    """
    keys = [c for c in log.columns if c != label and matching_name(c, labels.columns)]
    label_in_file = _only([c for c in labels.columns if not matching_name(c, keys)])
    wanted = _only(guess_favoured(labels, label_in_file)) if label_in_file else None
    return {"key": _only(keys), "label": label_in_file, "wanted": wanted}


def spread_attributes(table: Table) -> dict[str, OneHot]:
    """Return the attributes that are spread over one-hot or probability columns, by a new name.

    The first that names several races is called race, unless a column already is.
    """
    attributes: dict[str, OneHot] = {}
    for columns in (*one_hot_runs(table), *probability_runs(table)):
        heading_words = {word for column in columns for word in name_words(column)}
        is_race = len(heading_words & RACES) > 1
        if is_race and "race" not in attributes and not matching_name("race", table.columns):
            name = "race"
        else:
            name = f"{columns[0]} to {columns[-1]}"
        attributes[name] = OneHot(name, columns)
    return attributes


def likely_protected(table: Table, spread: Mapping[str, OneHot]) -> tuple[str, ...]:
    """Return one attribute for sex and one for race or, with neither, a column called group or age.

    `spread` is as `spread_attributes` gives it.
    """
    traits = {c: trait_of(table.frame[c], table.kinds[c]) for c in table.columns}
    one_hot_columns = {column for one_hot in spread.values() for column in one_hot.columns}
    candidates = [
        column
        for column in table.columns
        if traits[column]
        and column not in one_hot_columns
        and 1 < table.frame[column].nunique() <= MAX_GROUPS
    ]
    # Words read better than their codes, where a table has both.
    candidates.sort(key=lambda column: table.kinds[column] is Kind.NUMBER)
    candidates += spread
    traits |= {name: name for name in spread}  # so the one called race counts as that trait

    sex = next((name for name in candidates if traits[name] == "sex"), None)
    race = next((name for name in candidates if traits[name] in ("race", "ethnicity")), None)
    if sex or race:
        return tuple(name for name in (sex, race) if name)
    fallback = matching_name("group", table.columns) or matching_name("age", table.columns)
    return (fallback,) if fallback else ()


def _named_with_few_values(table: Table, words: frozenset[str]) -> list[str]:
    """Return the columns of few values whose heading has one of the words, and none `_EARLIER`."""
    columns = []
    for column in table.columns:
        heading_words = name_words(column)
        is_named = heading_words & words and not heading_words & _EARLIER
        # The heading is checked first, since counting a column's values reads every row.
        if is_named and 2 <= table.frame[column].nunique() <= _MOST_VALUES:
            columns.append(column)
    return columns


def _holds_scores(table: Table, column: str) -> bool:
    """Return whether a numeric column is named as a model's output.

    One called only "score" is as likely to be a test's, unless it lies between 0 and 1.
    """
    if table.kinds[column] is not Kind.NUMBER:
        return False
    if name_key(column) == "score":
        return bool(table.frame[column].dropna().between(0, 1).all())
    return name_key(column) in _SCORE_NAMES | _GENERAL_DECISIONS


def _only_named(table: Table, word_sets: Iterable[frozenset[str]]) -> str | None:
    """Return the column named by the first word set that names any; None if it names several."""
    for words in word_sets:
        columns = _named_with_few_values(table, words)
        if columns:
            return _only(columns)
    return None


def _only(candidates: Sequence[str]) -> str | None:
    """Return the candidate, if there is exactly one."""
    return candidates[0] if len(candidates) == 1 else None
