"""Recognise a protected trait, such as sex or religion, by looking a column up in word lists.

The lists are in `words.toml`. Each trait has words for its `headings`, names of groups that count
only when they stand `alone` as a heading, and names of groups as `values`.
"""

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
    """Return the name of the protected trait that a column holds, or an empty string.

    The heading decides. Failing that, half of the distinct values, and at least two, must name
    groups of one trait.
    """
    heading = str(values.name)
    for trait in traits():
        if _heading_names(heading, trait):
            return trait.name
    if kind is not Kind.CATEGORY:
        return ""
    distinct = values.dropna().unique()
    if len(distinct) > MAX_GROUPS:
        return ""
    for trait in traits():
        group_names = sum(trait.values.is_in(str(value)) for value in distinct)
        if group_names >= max(2, len(distinct) / 2):
            return trait.name
    return ""


def _heading_names(heading: str, trait: Trait) -> bool:
    """Return whether a heading names the trait, or only a group of it, as `is_female` does."""
    if trait.headings.is_in(heading):
        is_age_of_a_thing = trait.name == "age" and words("things").is_in(heading)
        return not is_age_of_a_thing
    if not trait.alone.is_in(heading):
        return False
    remainder = plain(heading)
    for any_trait in traits():
        remainder = any_trait.alone.removed_from(remainder)
    return all(word in _FILLERS or word.isdigit() for word in remainder.split())
