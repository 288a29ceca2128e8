"""Which of an attribute's groups are compared, and with whom."""

from collections.abc import Sequence
from dataclasses import replace

from fairshift.notices import InputError, quoted
from fairshift.tables.groups import Attribute
from fairshift.tables.labels import find_value, matching_value
from fairshift.tables.no_answer import is_usual_no_answer
from fairshift.tables.role_parts import Reference
from fairshift.tables.spelling import find_name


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
    return tuple(
        replace(
            each, rules=replace(each.rules, reference=chosen.get(each.name, each.rules.reference))
        )
        for each in attributes
    )
