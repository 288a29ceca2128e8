"""Columns that name a protected trait, by their heading or their values."""

import pandas as pd

from fairshift.limits import MAX_GROUPS
from fairshift.reading.columns import Kind
from fairshift.vocabulary import Trait, plain, traits, words

RACES = frozenset({"black", "white", "asian", "hispanic", "latino"})
# Beside any other word, a group's name is likely to mean something else, as in white_blood_cells.
_FILLERS = frozenset(
    {"is", "non", "not", "or", "and", "flag", "ind", "indicator", "dummy", "p", "prob", "pct"}
    | {"probability", "percent", "share", "applicant", "borrower", "co", "alone", "only", "yn"}
    | {"african", "american", "origin", "bisg", "code", "cliente", "client", "klant", "kund"}
)


def trait_of(values: pd.Series, kind: Kind) -> str:
    """The name of the trait that a column holds, or nothing."""
    heading = str(values.name)
    for trait in traits():
        if _heading_names(heading, trait):
            return trait.name
    if kind is Kind.CATEGORY and len(distinct := values.dropna().unique()) <= MAX_GROUPS:
        for trait in traits():
            named = sum(trait.values.is_in(str(each)) for each in distinct)
            if named >= max(2, len(distinct) / 2):
                return trait.name
    return ""


def _heading_names(heading: str, trait: Trait) -> bool:
    if trait.headings.is_in(heading):
        return not (trait.name == "age" and words("things").is_in(heading))
    if not trait.alone.is_in(heading):
        return False
    others = plain(heading)
    for each in traits():
        others = each.alone.removed_from(others)
    return all(word in _FILLERS or word.isdigit() for word in others.split())
