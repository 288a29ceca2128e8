"""Which column plays which part, where its name says so. Its place in the table is no evidence."""

from collections.abc import Iterable, Sequence

from fairshift.limits import MAX_GROUPS
from fairshift.tables.columns import Kind
from fairshift.tables.derived import BIRTH_WORDS, one_hot_runs
from fairshift.tables.guessing import guess_favoured
from fairshift.tables.left_out import RACE, RACES, SEX
from fairshift.tables.role_parts import OneHot
from fairshift.tables.spelling import matching_name, name_key, name_words
from fairshift.tables.table import Table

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
_EARLIER = frozenset({"previous", "previously", "prior", "past", "ever", "before", "last"})
_MOST_OUTCOMES = 10


def likely_outcome(table: Table) -> str | None:
    return _only_named(table, _OUTCOME_NAMES)


def likely_decisions(table: Table) -> str | None:
    named = _only_named(table, _DECISION_NAMES)
    return named or _only([c for c in table.columns if _holds_scores(table, c)])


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
    """Attributes that are spread over 0/1 columns, by a name that no column has."""
    found: dict[str, OneHot] = {}
    for run in one_hot_runs(table):
        is_race = len({word for column in run for word in name_words(column)} & RACES) > 1
        is_free = is_race and "race" not in found and not matching_name("race", table.columns)
        name = "race" if is_free else f"{run[0]} to {run[-1]}"
        found[name] = OneHot(name, run)
    return found


def likely_protected(table: Table, spread: Iterable[str]) -> tuple[str, ...]:
    """One column for sex and one for race or, with neither, a column called group or age."""
    named = (c for c in table.columns if name_words(c) & (SEX | RACE))
    grouping = [c for c in named if 1 < table.frame[c].nunique() <= MAX_GROUPS]
    # Words read better than their codes, where a table has both.
    names = [*sorted(grouping, key=lambda c: table.kinds[c] is Kind.NUMBER), *spread]
    first = (next((c for c in names if name_words(c) & words), None) for words in (SEX, RACE))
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
