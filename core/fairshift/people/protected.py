"""Turn a table's protected columns into attributes, whose groups can be compared.

A number is cut into bands, groups are merged as the user asks, values that mean no answer are
marked, and each attribute gets its reference group.
"""

import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from fairshift.arrays import Ints, Mask
from fairshift.notices import InputError, Notice, counted
from fairshift.people.chances import (
    attribute_from_probabilities,
    could_be_probabilities,
    holds_probabilities,
    is_named_as_probability,
    single_probability_column,
)
from fairshift.people.codes import code_notice
from fairshift.people.groups import Attribute, banded, intersection, quantile_edges, within_limit
from fairshift.people.labels import find_value, matching_value
from fairshift.people.roles import FEW_NUMBERS, Merge, OneHot, Reference, Roles
from fairshift.reading.columns import Kind
from fairshift.reading.no_answer import is_usual_no_answer
from fairshift.reading.spelling import find_name, name_words, value_key
from fairshift.reading.summed import rows_in
from fairshift.reading.table import Table, as_categories, as_numbers, recoded, values_in
from fairshift.text import Cell, Column, Group, Text, listed, sentences
from fairshift.text.labels import JOIN

OLDEST = 125  # years; a higher age is an error, or a code such as 999
_DEFAULT_BANDS = 3  # thirds
_AGE_WORD = re.compile(r"age(?:s|p|yrs?|years?|group|band)?|alter|edad|idade|leeftijd")
_OTHER_UNITS = frozenset({"day", "days", "week", "weeks", "month", "months"})


def read_attributes(
    table: Table,
    roles: Roles,
    counts: Ints | None = None,
    ages: Collection[str] = (),
    least_groups: int = 2,
) -> tuple[tuple[Attribute, ...], list[Notice]]:
    """Return an attribute for each protected column, then any intersection, and the notices.

    `counts` says how many people each row stands for. `ages` are the columns that were dates of
    birth, and now hold ages. An attribute with under `least_groups` groups is refused.
    """
    attributes = []
    notices = []
    for column in roles.protected:
        probability_columns = _probability_columns(table, roles, column)
        if probability_columns:
            attributes.append(_estimated_attribute(table, roles, probability_columns))
            notices.append(_estimated_notice(probability_columns))
        else:
            attribute, column_notices = _recorded_attribute(
                table, roles, column, counts, least_groups, was_birth_date=column in ages
            )
            attributes.append(attribute)
            notices += column_notices

    # An intersection takes its default reference from its attributes, so theirs are set first.
    crossed_references = [r for r in roles.references if JOIN in (r.column or "")]
    single_references = [r for r in roles.references if r not in crossed_references]
    compared = with_references(attributes, single_references)
    if roles.intersect and len(compared) > 1:
        compared = (*compared, _checked(intersection(compared), least_groups, is_banded=False))
    return with_references(compared, crossed_references), notices


def _recorded_attribute(
    table: Table,
    roles: Roles,
    column: str,
    counts: Ints | None,
    least_groups: int,
    *,
    was_birth_date: bool,
) -> tuple[Attribute, list[Notice]]:
    """Return the attribute of a column that records each person's group, and its notices."""
    notices = []
    stated_edges = roles.edges(column)
    edges = stated_edges or default_edges(table, roles, column, counts)
    values = table.frame[column]
    no_answers = roles.no_answers(column)
    is_no_answer, is_impossible = _unusable_rows(values, no_answers)
    if is_impossible.any():
        notices.append(_impossible_age_notice(values[is_impossible], table))
        values = values.mask(is_impossible)

    if edges:
        groups = banded(as_numbers(values.mask(is_no_answer)), edges)
    else:
        groups = as_categories(values)
    if was_birth_date:
        groups = groups.rename_categories("aged {}".format)
    band_names = groups.categories
    if edges and is_no_answer.any():
        groups = _with_no_answers_last(groups, values, is_no_answer)
    groups = _merged(groups, [merge for merge in roles.merges if merge.column == column])
    attribute = with_unstated(Attribute.of(column, groups), no_answers)
    attribute = _checked(attribute, least_groups, is_banded=bool(edges))

    if edges and not stated_edges:
        notices.append(_default_bands_notice(column, band_names))
        looks_like_codes = code_notice(values)
        if looks_like_codes:
            notices.append(looks_like_codes)
    if attribute.rules.unstated:
        notices.append(_unstated_notice(attribute))
    return attribute, notices


def _with_no_answers_last(
    bands: pd.Categorical, values: pd.Series, is_no_answer: Mask
) -> pd.Categorical:
    """Return the bands, followed by a group for each number that means no answer, such as 99."""
    no_answers = as_categories(values[is_no_answer]).remove_unused_categories()
    codes = bands.codes.astype(np.int64)
    codes[is_no_answer] = len(bands.categories) + no_answers.codes.astype(np.int64)
    return pd.Categorical.from_codes(codes, [*bands.categories, *no_answers.categories])


def with_unstated(attribute: Attribute, given: Sequence[str] | None) -> Attribute:
    """Return the attribute with its groups that mean no answer marked as `unstated`.

    Those are the usual phrases, such as "prefer not to say", and any values that the user has
    `given`. If `given` is empty, and not None, then no value means no answer.
    """
    names = attribute.named_groups
    try:
        no_answers = {
            find_value(value, names, attribute.name, "not_stated") for value in given or ()
        }
    except InputError as error:
        raise InputError(error.message, "not_stated") from None
    if not _are_turned_off(given):
        no_answers |= {name for name in names if is_usual_no_answer(name, attribute.name)}
    unstated = tuple(name for name in names if name in no_answers)
    return replace(attribute, rules=replace(attribute.rules, unstated=unstated))


def _are_turned_off(no_answers: Sequence[str] | None) -> bool:
    """Return whether the user gave an empty list, which says that every value is an answer."""
    return no_answers is not None and not no_answers


def with_references(
    attributes: Sequence[Attribute], references: Sequence[Reference]
) -> tuple[Attribute, ...]:
    """Return the attributes with the user's reference groups set.

    A reference that names no column applies to every attribute that has its group.
    """
    group_by_attribute: dict[str, str] = {}
    for reference in references:
        if reference.column is not None:
            name, group = _find_reference(attributes, reference.column, reference.group)
            group_by_attribute[name] = group
            continue
        for attribute in attributes:
            match = matching_value(reference.group, attribute.known_names)
            if match is not None:
                group_by_attribute[attribute.name] = match
    return tuple(
        attribute.with_reference(group_by_attribute.get(attribute.name, attribute.rules.reference))
        for attribute in attributes
    )


def _find_reference(attributes: Sequence[Attribute], column: str, value: str) -> tuple[str, str]:
    """Return the names of the attribute and group that the user typed, or refuse them."""
    by_name = {attribute.name: attribute for attribute in attributes}
    try:
        attribute = by_name[find_name(column, list(by_name), "protected attribute")]
        group = find_value(value, attribute.named_groups, attribute.name, "reference")
    except InputError as error:
        message = sentences(Text("The reference group was not found."), error.message)
        raise InputError(message, "reference") from None
    if group in attribute.rules.unstated:
        message = Text(
            "In {attribute}, the value {group} means no answer, so it cannot be the reference. "
            "Choose another, or count it as a group.",
            attribute=Column(attribute.name),
            group=Group(attribute.name, group, is_bare=True),
        )
        raise InputError(message, "reference", "not_stated")
    return attribute.name, group


def is_named_as_age(column: str) -> bool:
    """Return whether a heading suggests an age in years."""
    heading_words = name_words(column)
    has_age_word = any(_AGE_WORD.fullmatch(word) for word in heading_words)
    return has_age_word and not heading_words & _OTHER_UNITS


def impossible_ages(values: pd.Series) -> Mask:
    """Return which rows have an age below 0 or above `OLDEST`.

    None has, unless the column is named as an age and its values look like years. On another
    scale real people lie past either end, and they must stay in their groups.
    """
    if not is_named_as_age(str(values.name)):
        return np.zeros(len(values), bool)

    # These arrays have an entry for each distinct value. A range such as 25-34 is NaN.
    categories = as_categories(values).remove_unused_categories()
    ages = pd.to_numeric(categories.categories, errors="coerce").to_numpy(float)
    sizes = np.bincount(categories.codes + 1, minlength=len(ages) + 1)[1:]
    row_shares = sizes / max(sizes.sum(), 1)
    is_negative = ages < 0
    is_too_old = ages > OLDEST

    # In days, most values are too high. In months, they run on without a break past the limit.
    is_in_days = is_too_old.sum() > len(ages) / 2 and row_shares[is_too_old].sum() > 0.5
    is_in_months = np.sum(is_too_old & (ages <= OLDEST + 25)) > 5
    # Once the mean is subtracted, many values are negative. As z-scores, they are all small too.
    is_centred = is_negative.sum() > FEW_NUMBERS and row_shares[is_negative].sum() > 0.1
    is_standardised = is_negative.sum() >= len(ages) / 5 and np.all(ages[~is_too_old] < 10)

    is_impossible = np.zeros(len(ages), bool)
    if not (is_centred or is_standardised):
        is_impossible |= is_negative
    if not (is_in_days or is_in_months):
        is_impossible |= is_too_old
    return np.append(is_impossible, False)[categories.codes]  # a missing value has the code −1


def has_group_probabilities(table: Table, roles: Roles) -> bool:
    """Return whether any protected attribute is known only as group probabilities."""
    return any(_probability_columns(table, roles, column) for column in roles.protected)


def _probability_columns(table: Table, roles: Roles, column: str) -> OneHot | None:
    """Return a protected attribute's columns of group probabilities, or None if it is recorded."""
    for one_hot in roles.one_hot:
        if one_hot.name == column:
            return one_hot if holds_probabilities(table, one_hot) else None
    if roles.edges(column) or column in roles.categorical:
        return None
    return single_probability_column(table, column)


def _estimated_attribute(table: Table, roles: Roles, one_hot: OneHot) -> Attribute:
    """Return an attribute of group probabilities, in which those of merged groups are added up."""
    attribute = attribute_from_probabilities(table, one_hot)
    merges = [merge for merge in roles.merges if merge.column == one_hot.name]
    # Merge the list of groups as if it were a column, to learn which new group each old one joins.
    old_groups = pd.Categorical(attribute.groups, attribute.named_groups)
    merged = Attribute.of("", _merged(old_groups, merges))
    old_by_new = np.eye(len(merged.groups))[merged.codes]
    attribute = replace(attribute, groups=merged.groups, members=attribute.members @ old_by_new)
    attribute = with_unstated(attribute, roles.no_answers(one_hot.name))
    return _checked(attribute, is_banded=False)


def _merged(groups: pd.Categorical, merges: Sequence[Merge]) -> pd.Categorical:
    """Return each row's group, with the values of each merge under that merge's name."""
    if not merges:
        return groups
    names = list(groups.categories)
    new_names = {}
    try:
        for merge in merges:
            for value in merge.values:
                new_names[find_value(value, names, merge.column, "merge")] = merge.name
    except InputError as error:
        message = sentences(Text("The groups cannot be merged."), error.message)
        raise InputError(message, "merge") from None
    return recoded(groups.codes, pd.Index([new_names.get(name, name) for name in names]))


def default_edges(
    table: Table, roles: Roles, column: str, counts: Ints | None = None
) -> tuple[float, ...]:
    """Return edges that cut a numeric column into thirds, or none if it needs no bands."""
    if table.kinds[column] is not Kind.NUMBER or column in roles.categorical:
        return ()
    values = table.frame[column]
    if is_named_as_probability(column) and could_be_probabilities(values, Kind.NUMBER):
        return ()
    is_no_answer, is_impossible = _unusable_rows(values, roles.no_answers(column))
    usable = values.mask(is_no_answer | is_impossible).to_numpy()
    return quantile_edges(usable, _DEFAULT_BANDS, counts)


def _unusable_rows(values: pd.Series, no_answers: Sequence[str] | None) -> tuple[Mask, Mask]:
    """Return which rows have one of the user's `no_answers`, and which others an impossible age."""
    no_rows = np.zeros(len(values), bool)
    if _are_turned_off(no_answers):
        return no_rows, no_rows
    is_no_answer = no_rows
    if no_answers:
        categories = as_categories(values)
        keys = set(map(value_key, no_answers))
        by_code = [value_key(name) in keys for name in categories.categories]
        is_no_answer = np.array([*by_code, False])[categories.codes]
    return is_no_answer, impossible_ages(values) & ~is_no_answer


def _checked(attribute: Attribute, least_groups: int = 2, *, is_banded: bool) -> Attribute:
    """Return the attribute, or refuse it if it has too few groups to compare, or too many."""
    known = attribute.known_names
    if len(known) >= least_groups:
        return within_limit(attribute)
    if known:
        template = (
            "The protected attribute {attribute} has only one group, {group}, so there is nobody "
            "to compare with."
        )
    else:
        template = (
            "The protected attribute {attribute} has no group, so there is nobody to compare."
        )
    cause = Text(template, attribute=Column(attribute.name), group=_groups(attribute.name, known))

    if attribute.rules.unstated:
        remedy = Text(
            "Taken to mean no answer: {unstated}. Protect another column or, to compare with those "
            "people, say that no value means no answer.",
            unstated=_groups(attribute.name, attribute.rules.unstated),
        )
        raise InputError(sentences(cause, remedy), "not_stated")
    remedy = Text("Move the edges of its bands.") if is_banded else Text("Protect another column.")
    raise InputError(sentences(cause, remedy))


def _groups(attribute: str, names: Iterable[str], joiner: str = "and") -> Text:
    """Return a list of groups, for a sentence that names their attribute already."""
    return listed(lambda name: Group(attribute, name, is_bare=True), names, joiner=joiner)


def _default_bands_notice(column: str, bands: Iterable[str]) -> Notice:
    message = Text(
        "Column {column} is a number, so it was cut into bands: {bands}. Set the bands to change "
        "that.",
        column=Column(column),
        bands=_groups(column, bands),
    )
    return Notice("default_bands", message, settings=("bands",))


def _unstated_notice(attribute: Attribute) -> Notice:
    message = Text(
        "In {attribute}, people with the value {values} are taken to have given no answer. They "
        "are listed, but are never the reference or part of a headline figure.",
        attribute=Column(attribute.name),
        values=_groups(attribute.name, attribute.rules.unstated, joiner="or"),
    )
    return Notice("not_stated", message, settings=("not_stated",))


def _estimated_notice(one_hot: OneHot) -> Notice:
    message = Text(
        "The groups of {attribute} are estimated from the probabilities in {columns}. Each group's "
        "figures come from a regression on those, and a ratio's interval also covers the "
        "probability-weighted estimate. Both can be biased in the same direction.",
        attribute=Column(one_hot.name),
        columns=listed(Column, one_hot.columns, most=8),
    )
    could_be_banded = len(one_hot.columns) == 1
    return Notice("estimated_groups", message, settings=("bands",) if could_be_banded else ())


def _impossible_age_notice(ages: pd.Series, table: Table) -> Notice:
    message = Text(
        "Column {column} has an impossible age, {ages}, in {rows}. Those people have no age, and "
        "are in none of its groups. If these values are real, say that no value means no answer.",
        column=Column(str(ages.name)),
        ages=listed(Cell, values_in(ages), most=3, joiner="or"),
        rows=counted(rows_in(table.summed, ages.index), "row"),
    )
    return Notice("impossible_age", message, warning=True, settings=("not_stated",))
