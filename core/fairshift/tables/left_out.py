"""The columns that no model learns from unless it is asked to."""

import re
from collections.abc import Iterable

import pandas as pd

from fairshift.limits import MAX_GROUPS
from fairshift.notices import Notice, quoted
from fairshift.tables.columns import Kind
from fairshift.tables.spelling import name_key, name_words
from fairshift.tables.suspects import is_identifier
from fairshift.tables.table import Table

SEX, RACE = frozenset({"sex", "gender"}), frozenset({"race", "ethnicity", "ethnic"})
RACES = frozenset({"black", "white", "asian", "hispanic", "latino"})
_TRAITS = SEX | RACE | {"religion", "disability", "nationality"}
_GROUPS = RACES | {"male", "female"}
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


def left_out(table: Table, columns: Iterable[str] | None = None) -> dict[str, str]:
    """Each such column, among `columns` if they are given, and what it seems to be."""
    asked = table.columns if columns is None else [c for c in columns if c in table.kinds]
    found = {column: _seems(table.frame[column], table.kinds[column]) for column in asked}
    return {column: what for column, what in found.items() if what}


def left_out_notices(table: Table, ignored: Iterable[str]) -> list[Notice]:
    found = ", ".join(f"{quoted(c)} ({what})" for c, what in left_out(table, ignored).items())
    return [Notice("left_out", f"Our models do not learn from {found}.", False, ("use",))] * bool(
        found
    )


def _seems(values: pd.Series, kind: Kind) -> str:
    words = {word for word in name_words(str(values.name)) if not word.isdigit()}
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
