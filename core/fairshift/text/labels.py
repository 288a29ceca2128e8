"""How a group or a value is named, so that it makes sense without its column's heading above it."""

from functools import lru_cache

from fairshift.vocabulary import words

JOIN = " × "  # between the names of crossed attributes, and of their groups
MISSING_GROUP = "(missing)"


def speaks_for_itself(value: str) -> bool:
    """Return whether a value is a word, like "female", and not a code, a range, a yes or a no."""
    is_word = len(value) > 1 and value[0].isalpha() and not any(map(str.isdigit, value))
    return is_word and not (words("yes").has(value) or words("no").has(value))


@lru_cache(2000)  # a slider's frames name the same few groups thousands of times
def group_name(attribute: str, group: str | None) -> str:
    """Return the group's name, after its attribute's where it would mean nothing alone."""
    if group is None:
        return f"{attribute}: {MISSING_GROUP}"
    attributes, groups = attribute.split(JOIN), group.split(JOIN)
    if len(attributes) == len(groups) > 1:
        return JOIN.join(map(group_name, attributes, groups))
    if attribute == "group":
        return f"group {group}"
    if speaks_for_itself(group):
        return group
    return f"{attribute}: {group}"


def shortened(label: str, longest: int) -> str:
    return label if len(label) <= longest else label[: longest - 1] + "…"
