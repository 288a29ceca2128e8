"""A table's protected columns become attributes, with their references and non-answers."""

import re
from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from fairshift.arrays import Ints, Mask
from fairshift.notices import InputError, Notice, counted, listed, quoted
from fairshift.people.chances import (
    could_be_chances,
    from_chances,
    holds_chances,
    is_named_as_chance,
    lone_chance,
)
from fairshift.people.codes import code_notice
from fairshift.people.groups import Attribute, banded, intersection, quantile_edges, within_limit
from fairshift.people.labels import find_value, matching_value
from fairshift.people.roles import FEW_NUMBERS, Merge, OneHot, Reference, Roles
from fairshift.reading.columns import Kind
from fairshift.reading.no_answer import is_usual_no_answer
from fairshift.reading.spelling import find_name, name_words, number_text, value_key
from fairshift.reading.table import Table, as_categories, as_numbers, recoded, values_in
from fairshift.text.labels import JOIN

OLDEST = 125
_AGE = re.compile(r"age(?:s|p|yrs?|years?|group|band)?|alter|edad|idade|leeftijd").fullmatch
_OTHER_UNITS = frozenset({"day", "days", "week", "weeks", "month", "months"})


def with_unstated(attribute: Attribute, given: Sequence[str] | None) -> Attribute:
    """`given` adds to the usual words or, if it is empty, turns them off."""
    names = attribute.named_groups
    try:
        own = {find_value(value, names, attribute.name) for value in given or ()}
    except InputError as error:
        raise InputError(error.message, "not_stated") from None
    is_off = given is not None and not given
    usual = {name for name in names if not is_off and is_usual_no_answer(name, attribute.name)}
    unstated = tuple(name for name in names if name in own | usual)
    return replace(attribute, rules=replace(attribute.rules, unstated=unstated))


def with_references(
    attributes: Sequence[Attribute], references: Sequence[Reference]
) -> tuple[Attribute, ...]:
    chosen: dict[str, str] = {}
    by_name = {each.name: each for each in attributes}
    for reference in references:
        if reference.column is None:
            found = ((a.name, matching_value(reference.group, a.known_names)) for a in attributes)
            chosen |= {name: group for name, group in found if group is not None}
            continue
        try:
            attribute = by_name[find_name(reference.column, list(by_name), "protected attribute")]
            group = find_value(reference.group, attribute.named_groups, attribute.name)
        except InputError as error:
            raise InputError(f"The reference is not there. {error.message}", "reference") from None
        if group in attribute.rules.unstated:
            raise InputError(
                f"{quoted(group)} means no answer, so it cannot be the reference. Choose another, "
                "or count it as a group.",
                "reference",
                "not_stated",
            )
        chosen[attribute.name] = group
    return tuple(a.with_reference(chosen.get(a.name, a.rules.reference)) for a in attributes)


def impossible_ages(values: pd.Series) -> Mask:
    """None are, unless the column is named as an age and its values look like years."""
    words = name_words(str(values.name))
    if not any(map(_AGE, words)) or words & _OTHER_UNITS:
        return np.zeros(len(values), bool)
    categories = as_categories(values).remove_unused_categories()
    ages = pd.to_numeric(categories.categories, errors="coerce").to_numpy(float)  # “25-34” is NaN
    rows = np.bincount(categories.codes + 1, minlength=len(ages) + 1)[1:]
    low, high, shares = ages < 0, ages > OLDEST, rows / max(rows.sum(), 1)
    # Real people are past either end if the scale is another, and must stay in their groups.
    is_in_days = high.sum() > len(ages) / 2 and shares[high].sum() > 0.5
    is_in_months = np.sum(high & (ages <= OLDEST + 25)) > 5
    is_centred = low.sum() > FEW_NUMBERS and shares[low].sum() > 0.1
    is_standardised = low.sum() >= len(ages) / 5 and np.all(ages[~high] < 10)
    too_low = low & (not (is_centred or is_standardised))
    too_high = high & (not (is_in_days or is_in_months))
    return np.append(too_low | too_high, False)[categories.codes]


def read_attributes(
    table: Table, roles: Roles, counts: Ints | None = None, ages: Collection[str] = ()
) -> tuple[tuple[Attribute, ...], list[Notice]]:
    """`ages` are the columns that were dates of birth."""
    attributes, notices = [], []
    for column in roles.protected:
        if spread := _as_chances(table, roles, column):
            attributes.append(_checked(_estimated(table, roles, spread), is_banded=False))
            notices.append(_estimated_notice(spread))
            continue
        edges = roles.edges(column) or default_edges(table, roles, column, counts)
        values, given = table.frame[column], roles.no_answers(column)
        unsaid, impossible = _no_amounts(values, given)
        if impossible.any():
            notices.append(_impossible_notice(values[impossible]))
            values = values.mask(impossible)
        groups = banded(as_numbers(values.mask(unsaid)), edges) if edges else as_categories(values)
        if column in ages:
            groups = groups.rename_categories("aged {}".format)
        if edges and unsaid.any():  # listed after the bands, like any value that means no answer
            own = as_categories(values[unsaid]).remove_unused_categories()
            codes = groups.codes.astype(np.int64)
            codes[unsaid] = len(groups.categories) + own.codes.astype(np.int64)
            groups = pd.Categorical.from_codes(codes, [*groups.categories, *own.categories])
        groups = _merged(groups, [merge for merge in roles.merges if merge.column == column])
        attribute = Attribute.of(column, groups)
        attributes.append(_checked(with_unstated(attribute, given), is_banded=bool(edges)))
        if edges and not roles.edges(column):
            message = (
                f"{quoted(column)} is a number, so it was cut into bands at "
                f"{', '.join(map(number_text, edges))}. Set the bands to change that."
            )
            notices.append(Notice("default_bands", message, settings=("bands",)))
            notices += filter(None, [code_notice(values)])
        if unstated := attributes[-1].rules.unstated:
            message = (
                f"In {quoted(column)}, {listed(unstated, joiner='or')} is taken to mean no answer. "
                "Those people are listed, but are never the reference or part of a headline figure."
            )
            notices.append(Notice("not_stated", message, settings=("not_stated",)))
    crossed = [each for each in roles.references if JOIN in (each.column or "")]
    found = with_references(attributes, [r for r in roles.references if r not in crossed])
    if roles.intersect and len(found) > 1:
        found = (*found, _checked(intersection(found), is_banded=False))
    return with_references(found, crossed), notices


def _as_chances(table: Table, roles: Roles, column: str) -> OneHot | None:
    if spread := next((each for each in roles.one_hot if each.name == column), None):
        return spread if holds_chances(table, spread) else None
    return (
        None if roles.edges(column) or column in roles.categorical else lone_chance(table, column)
    )


def _estimated(table: Table, roles: Roles, spread: OneHot) -> Attribute:
    found, merges = (
        from_chances(table, spread),
        [m for m in roles.merges if m.column == spread.name],
    )
    homes = Attribute.of("", _merged(pd.Categorical(found.groups, found.named_groups), merges))
    members = found.members @ np.eye(len(homes.groups))[homes.codes]
    return with_unstated(
        replace(found, groups=homes.groups, members=members), roles.no_answers(spread.name)
    )


def _estimated_notice(spread: OneHot) -> Notice:
    message = (
        f"{quoted(spread.name)} is estimated from the chances in {listed(spread.columns, 8)}. Each "
        "group's figures come from a regression on them, and a ratio's interval also spans the "
        "estimate that weights people by them. Both can miss in the same way."
    )
    return Notice("estimated_groups", message, settings=("bands",) * (len(spread.columns) == 1))


def _merged(groups: pd.Categorical, merges: Sequence[Merge]) -> pd.Categorical:
    if not merges:
        return groups
    names = list(groups.categories)
    try:
        renamed = {find_value(v, names, m.column): m.name for m in merges for v in m.values}
    except InputError as error:
        raise InputError(f"A merge of groups fails. {error.message}", "merge") from None
    return recoded(groups.codes, pd.Index([renamed.get(name, name) for name in names]))


def default_edges(
    table: Table, roles: Roles, column: str, counts: Ints | None = None
) -> tuple[float, ...]:
    """Edges that cut a numeric column into thirds; none for a column that needs no bands."""
    if table.kinds[column] is not Kind.NUMBER or column in roles.categorical:
        return ()
    values = table.frame[column]
    if is_named_as_chance(column) and could_be_chances(values, Kind.NUMBER):
        return ()
    unsaid, impossible = _no_amounts(values, roles.no_answers(column))
    return quantile_edges(values.mask(unsaid | impossible).to_numpy(), 3, counts)


def _no_amounts(values: pd.Series, given: Sequence[str] | None) -> tuple[Mask, Mask]:
    """The rows whose value the user says is no answer, and the other impossible ages."""
    unsaid = np.zeros(len(values), bool)
    if given is not None and not given:
        return unsaid, unsaid
    if given:
        categories, keys = as_categories(values), set(map(value_key, given))
        is_given = [value_key(name) in keys for name in categories.categories]
        unsaid = np.array([*is_given, False])[categories.codes]
    return unsaid, impossible_ages(values) & ~unsaid


def _impossible_notice(ages: pd.Series) -> Notice:
    found = listed(values_in(ages), 3, "or")
    message = (
        f"{quoted(ages.name)} has an impossible age, {found}, in {counted(len(ages), 'row')}. "
        "Those people have no age, and are in none of its groups. If these values are real, say "
        "that no value means no answer."
    )
    return Notice("impossible_age", message, warning=True, settings=("not_stated",))


def _checked(attribute: Attribute, *, is_banded: bool) -> Attribute:
    known = attribute.known_names
    name = quoted(attribute.name)
    if len(known) < 2 and (unstated := attribute.rules.unstated):
        found = f"only one group, {listed(known)}" if known else "no group"
        raise InputError(
            f"The protected attribute {name} has {found}, since {listed(unstated, joiner='or')} "
            "means no answer, so there is nobody to compare with. Protect another column or, to "
            "compare with those people, say that no value means no answer.",
            "not_stated",
        )
    if len(known) < 2:
        found = f"only one group, {listed(known)}" if known else "no values"
        remedy = "Move the edges of its bands" if is_banded else "Protect another column"
        raise InputError(
            f"The protected attribute {name} has {found}, so there is nobody to compare with. "
            f"{remedy}."
        )
    return within_limit(attribute)
