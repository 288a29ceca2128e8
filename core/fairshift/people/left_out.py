"""Columns that no model should learn from: identifiers, names, traits, and those that tell all."""

import re
from collections.abc import Iterable

import numpy as np
import pandas as pd

from fairshift.arrays import Floats, Mask
from fairshift.limits import MAX_GROUPS
from fairshift.reading.columns import Kind
from fairshift.reading.spelling import name_key, name_words
from fairshift.reading.table import Table, as_numbers

GIVES_AWAY = 0.98  # the AUC at which one column alone all but settles the answer
_LEAST_ROWS = 20
_MANY_IDS = 99
_ENOUGH_ROWS = 20_000
_NAMED_AS_ID = re.compile(
    r"(^|[\W_])(?i:id|uuid|key)[\W_\d]*$|^(?i:id|uuid)[\W_]|[a-z](Id|ID)$|(?i:id[\W_]n(o|r|um))"
)
_NAMED_AS_NUMBER = re.compile(r"(?i)(no|nr|num|number|ref|reference|serial|index|#)\.?$")
_NAMED_AS_HOLDER = re.compile(
    r"(person|applicant|application|customer|client|patient|employee|student|member|user|"
    r"candidate|account|case|loan|record|subject|respondent)(id|no|nr|num|number|ref)?"
)
SEX, RACE = frozenset({"sex", "gender"}), frozenset({"race", "ethnicity", "ethnic"})
RACES = frozenset({"black", "white", "asian", "hispanic", "latino"})
_TRAITS = SEX | RACE | {"religion", "disability", "nationality"}
_GROUPS = RACES | {"male", "female"}
_NAMES_OF_GROUPS = {
    "sex": {"male", "female", "man", "woman", "men", "women"},
    "race": RACES | {"caucasian", "african", "latina", "latinx", "indigenous", "multiracial"},
}
# Beside any other word, a group's name is likely to mean something else, as in white_blood_cells.
_FILLERS = frozenset(
    {"is", "non", "not", "or", "and", "flag", "ind", "indicator", "dummy", "p", "prob", "pct"}
    | {"probability", "percent", "share", "applicant", "borrower", "co", "alone", "only", "yn"}
    | {"african", "american", "origin", "bisg"}
)
_CONTACTS = frozenset(
    {"name", "email", "mail", "phone", "mobile", "address", "ssn", "passport", "iban"}
)
_WHOSE = frozenset(
    {"applicant", "candidate", "customer", "client", "patient", "employee", "student", "member"}
    | {"person", "user", "manager", "contact", "home", "street", "work", "e", "number", "no"}
)
_SHORT = 6  # words, beyond which a cell is prose
_NAME = re.compile(r"(?:[^\W\d_][\w.'’-]*,? ){1,3}[^\W\d_][\w.'’-]*")


def is_named_as_id(column: str) -> bool:
    return bool(_NAMED_AS_ID.search(column) or _NAMED_AS_HOLDER.fullmatch(name_key(column)))


def is_identifier(values: pd.Series, kind: Kind) -> bool:
    """Being sorted is no evidence alone, since a file may be sorted by an amount."""
    known, name = values.dropna(), str(values.name)
    if len(known) < _LEAST_ROWS or kind in (Kind.TEXT, Kind.DATE):
        return False
    if kind is Kind.NUMBER and (known % 1 != 0).any():
        return False
    distinct = known.nunique()
    is_named = _NAMED_AS_ID.search(name) or (is_named_as_id(name) and not _is_bare(name, kind))
    if is_named and distinct > max(_LEAST_ROWS, min(len(known) / 20, _MANY_IDS)):
        return True
    if distinct < 0.95 * len(known):
        return False
    if kind is Kind.CATEGORY or known.max() - known.min() < 2 * len(known):
        return True
    is_even = known.sort_values().diff().value_counts().max() > 0.9 * len(known)
    is_sorted = known.is_monotonic_increasing or known.is_monotonic_decreasing
    return bool(is_even or (is_sorted and _NAMED_AS_NUMBER.search(name)))


def _is_bare(name: str, kind: Kind) -> bool:
    """A number called only “loan” or “account” may be an amount."""
    return kind is Kind.NUMBER and name_key(name) in ("loan", "account")


def tells(values: pd.Series, kind: Kind, answer: Mask) -> float:
    """How well one column alone tells the answer, as an AUC on rows that it did not learn from."""
    rows = np.random.default_rng(0).permutation(len(values))[:_ENOUGH_ROWS]
    values, answer = values.iloc[rows], answer[rows]
    if len(rows) < _LEAST_ROWS or kind is Kind.TEXT or answer.all() or not answer.any():
        return 0.5
    ranked = 0.5
    if kind is Kind.CATEGORY:
        codes = pd.factorize(values, use_na_sentinel=False)[0]
    else:
        numbers = as_numbers(values)
        order = pd.Series(numbers).rank(pct=True).fillna(0.5).to_numpy()
        ranked = 0.5 + abs(_auc(answer, order) - 0.5)
        codes = np.where(np.isnan(numbers), 0, 1 + (order * 20).astype(int))
    # Each half of the rows is scored by the rates that the other half shows.
    scores = np.empty(len(rows))
    halves = np.arange(len(rows)) % 2 == 0
    for learn in (halves, ~halves):
        size = np.bincount(codes[learn], minlength=codes.max() + 1)
        hits = np.bincount(codes[learn], answer[learn], minlength=codes.max() + 1)
        scores[~learn] = ((hits + answer.mean()) / (size + 1))[codes[~learn]]
    return float(max(ranked, _auc(answer, scores)))


def _auc(answer: Mask, scores: Floats) -> float:
    """Mann and Whitney's U. scikit-learn's checks of its input would take most of the time."""
    negatives, positives = np.sort(scores[~answer]), np.sort(scores[answer])
    beaten = np.searchsorted(negatives, positives) + np.searchsorted(negatives, positives, "right")
    return float(beaten.mean() / 2 / len(negatives))


def left_out(table: Table, columns: Iterable[str] | None = None) -> dict[str, str]:
    """Each such column, among `columns` if they are given, and what it seems to be."""
    asked = table.columns if columns is None else [c for c in columns if c in table.kinds]
    found = {column: _seems(table.frame[column], table.kinds[column]) for column in asked}
    return {column: what for column, what in found.items() if what}


def describing_words(values: pd.Series, kind: Kind) -> set[str]:
    """A heading's words, with “sex” or “race” if two values, and half of them, name such groups."""
    words = {*name_words(str(values.name))}
    if kind is Kind.CATEGORY and len(distinct := values.dropna().unique()) <= MAX_GROUPS:
        spelt = [name_words(str(each)) for each in distinct]
        for trait, names in _NAMES_OF_GROUPS.items():
            if sum(bool(each & names) for each in spelt) >= max(2, len(spelt) / 2):
                words.add(trait)
    return words


def _seems(values: pd.Series, kind: Kind) -> str:
    words = describing_words(values, kind)
    if words & (_TRAITS | _GROUPS) and words <= _TRAITS | _GROUPS | _FILLERS:
        return "a protected trait"
    if words & _TRAITS and (kind is Kind.CATEGORY or values.nunique() <= MAX_GROUPS):
        return "a protected trait"
    if names_people(values, kind):
        return "names or addresses"
    return "an identifier" if is_identifier(values, kind) else ""


def names_people(values: pd.Series, kind: Kind) -> bool:
    """Many short values under such a heading or, under any, a different name in most rows."""
    if kind not in (Kind.CATEGORY, Kind.TEXT):
        return False
    known = values.dropna()
    distinct = pd.Series(known.unique()[:1000]).astype(str)
    if len(distinct) < 10 or (distinct.str.count(" ") >= _SHORT).mean() > 0.5:
        return False
    heading = name_key(str(values.name))
    if re.search("(first|last|sur|given|family|full|fore)name", heading):
        return True
    share = known.nunique() / len(known)
    if (words := name_words(str(values.name))) & _CONTACTS:
        is_theirs = words <= _CONTACTS | _WHOSE  # unlike product_name, or address_state
        return share > 0.5 or (is_theirs and len(distinct) >= 50)
    is_name = distinct.str.fullmatch(_NAME) & distinct.str.istitle()
    return bool(share > 0.9 and is_name.mean() > 0.8)
