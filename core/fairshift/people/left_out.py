"""Columns that no model should learn from: identifiers, names, and those that tell all."""

import re
from collections.abc import Iterable

import numpy as np
import pandas as pd

from fairshift.arrays import Floats, Ints, Mask
from fairshift.reading.columns import Kind
from fairshift.reading.spelling import name_key, name_words
from fairshift.reading.table import Table, as_numbers
from fairshift.vocabulary import plain, words

GIVES_AWAY = 0.98  # the AUC at which one column alone all but settles the answer
_LEAST_ROWS = 20
_MANY_IDS = 99
_ID_DIGITS = 7  # few amounts are so long, and yet all of one length and never alike
_ENOUGH_ROWS = 20_000
_NAMED_AS_ID = re.compile(
    r"(^|[\W_])(?i:id|uuid|key)[\W_\d]*$|^(?i:id|uuid)[\W_]|[a-z](Id|ID)$|(?i:id[\W_]n(o|r|um))"
)
_NAMED_AS_NUMBER = re.compile(r"(?i)(no|nr|num|number|ref|reference|serial|index|#)\.?$")
_NAMED_AS_HOLDER = re.compile(
    r"(person|applicant|application|customer|client|patient|employee|student|member|user|"
    r"candidate|account|case|loan|record|subject|respondent)(id|no|nr|num|number|ref)?"
)
_CONTACTS = frozenset(
    {"name", "email", "mail", "phone", "mobile", "address", "ssn", "passport", "iban"}
)
_WHOSE = frozenset(
    {"applicant", "candidate", "customer", "client", "patient", "employee", "student", "member"}
    | {"person", "user", "manager", "contact", "home", "street", "work", "e", "number", "no"}
)
_LEAST_STAFF = 4  # with fewer values, such a column may be a yes or a no
_GIVEN_SHARE = 0.25  # of the values, since no list has most of the world's given names
_ENOUGH_NAMES = 200
_INITIAL_OR_TITLE = re.compile(r"[A-Z]\.|(?:Dr|Prof|Mr|Mrs|Ms|Herr|Frau|Mme)\.?")
_SHORT = 6  # words, beyond which a cell is prose
_NAME = re.compile(r"(?:[^\W\d_][\w.'’-]*,? ){1,3}[^\W\d_][\w.'’-]*")


def is_named_as_id(column: str) -> bool:
    ends_in_number = words("numbering").has(plain(column).rpartition(" ")[2])
    is_holder = _NAMED_AS_HOLDER.fullmatch(name_key(column))
    return bool(_NAMED_AS_ID.search(column) or ends_in_number or is_holder)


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
    shortest, longest = (len(f"{abs(end):.0f}") for end in (known.min(), known.max()))
    if words("numbering").is_in(name) or shortest == longest >= _ID_DIGITS:
        return True
    is_even = known.sort_values().diff().value_counts().max() > 0.9 * len(known)
    is_sorted = known.is_monotonic_increasing or known.is_monotonic_decreasing
    return bool(is_even or (is_sorted and _NAMED_AS_NUMBER.search(name)))


def _is_bare(name: str, kind: Kind) -> bool:
    """A number called only “loan” or “account” may be an amount."""
    return kind is Kind.NUMBER and name_key(name) in ("loan", "account")


def tells(values: pd.Series, kind: Kind, *answers: Mask) -> float:
    """How well one column alone tells any of the answers, as an AUC on held-out rows."""
    rows = np.random.default_rng(0).permutation(len(values))[:_ENOUGH_ROWS]
    values, best = values.iloc[rows], 0.5
    if len(rows) < _LEAST_ROWS or kind is Kind.TEXT:
        return best
    if kind is Kind.CATEGORY:
        codes, order = pd.factorize(values, use_na_sentinel=False)[0], None
    else:
        numbers = as_numbers(values)
        order = pd.Series(numbers).rank(pct=True).fillna(0.5).to_numpy()
        codes = np.where(np.isnan(numbers), 0, 1 + (order * 20).astype(int))
    for answer in (each[rows] for each in answers):
        if answer.all() or not answer.any():
            continue
        best = max(best, _auc(answer, _held_out_rates(codes, answer)))
        if order is not None:
            best = max(best, 0.5 + abs(_auc(answer, order) - 0.5))
    return best


def _held_out_rates(codes: Ints, answer: Mask) -> Floats:
    """Each half of the rows is scored by the rates that the other half shows."""
    scores, halves = np.empty(len(codes)), np.arange(len(codes)) % 2 == 0
    for learn in (halves, ~halves):
        size = np.bincount(codes[learn], minlength=codes.max() + 1)
        hits = np.bincount(codes[learn], answer[learn], minlength=codes.max() + 1)
        scores[~learn] = ((hits + answer.mean()) / (size + 1))[codes[~learn]]
    return scores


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


def _seems(values: pd.Series, kind: Kind) -> str:
    if names_people(values, kind):
        return "names or addresses"
    return "an identifier" if is_identifier(values, kind) else ""


def names_people(values: pd.Series, kind: Kind) -> bool:
    """By its heading, by given names, or by a different name in most rows."""
    if kind not in (Kind.CATEGORY, Kind.TEXT):
        return False
    known = values.dropna()
    distinct = pd.Series(known.unique()[:1000]).astype(str)
    if len(distinct) < 2 or (distinct.str.count(" ") >= _SHORT).mean() > 0.5:
        return False
    if _are_staff(str(values.name), distinct) or _have_given_names(distinct):
        return True
    if len(distinct) < 10:
        return False
    heading = name_key(str(values.name))
    if re.search("(first|last|sur|given|family|full|fore)name", heading):
        return True
    share = known.nunique() / len(known)
    if (said := name_words(str(values.name))) & _CONTACTS:
        is_theirs = said <= _CONTACTS | _WHOSE  # unlike product_name, or address_state
        return share > 0.5 or (is_theirs and len(distinct) >= 50)
    is_name = distinct.str.fullmatch(_NAME) & distinct.str.istitle()
    return bool(share > 0.9 and is_name.mean() > 0.8)


def _are_staff(heading: str, distinct: pd.Series) -> bool:
    """A heading such as “case worker”, over values that are capitalised words."""
    last = plain(heading).removesuffix(" name").rpartition(" ")[2]
    is_staff = words("staff").has(last) and len(distinct) >= _LEAST_STAFF
    return bool(is_staff and distinct.map(str.istitle).mean() > 0.5)


def _have_given_names(distinct: pd.Series) -> bool:
    """Such as “Anna Schmidt”, “Schmidt, Anna”, “A. Schmidt” or “Dr Schmidt”."""

    def is_name(text: str) -> bool:
        first = text.rpartition(",")[2].strip().partition(" ")[0]
        is_given = words("given_names").has(first) or _INITIAL_OR_TITLE.fullmatch(first)
        return bool(is_given and re.fullmatch(_NAME, text))

    return bool(distinct.head(_ENOUGH_NAMES).map(is_name).mean() >= _GIVEN_SHARE)
