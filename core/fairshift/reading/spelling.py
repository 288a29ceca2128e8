"""Decide when two spellings mean one name or one value, within a file and between files.

The method is normalisation: each text is mapped to a *key*, and texts with equal keys are the same.
"""

import difflib
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Sequence
from itertools import chain

from fairshift.notices import InputError
from fairshift.text import Cell, Column, Part, Text, listed, sentences

PLAIN_NUMBER = r"[+-]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]+)?"
EXACT_DIGITS = 15  # a float holds no more, so longer numbers are compared as text
UNREAD = "#VALUE!"  # stands for a workbook's cell that has an error, or a formula with no value
ERROR_MARKS = frozenset({"#n/a", "#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!"})
# Never a category. "NA" and "None" are not here: they can be Namibia, or no allergy.
MISSING_MARKS = ERROR_MARKS | {"", "?", "n/a", "nan", "null", "<na>", "\\n"}
MISSING_NUMBER_MARKS = MISSING_MARKS | {"na", "n.a.", "none", "-", "--", "–", "—", "."}
_FEW_VALUES = 12  # among more, Y and F are as likely codes of their own
_MANY_CODES = 50  # so many values in mixed case are identifiers, and not slips of the shift key
_CASE_SAMPLE = 5000  # values that are examined for mixed case, which keeps a long column quick
_YES_NO = {"yes": "yes", "true": "yes", "no": "no", "false": "no"}
# Each pair of short forms for yes and no, with the words that they are short for.
_SHORT_FOR = {("y", "n"): {"yes", "no"}, ("t", "f"): {"true", "false"}, ("1", "0"): set(_YES_NO)}
_SEXES = {
    **dict.fromkeys(("f", "woman", "women"), "female"),
    **dict.fromkeys(("m", "man", "men"), "male"),
}
SYNONYMS = frozenset({*_YES_NO, *chain(*_SHORT_FOR), *_SEXES, *_SEXES.values()})
_has_mixed_case = re.compile(r"(?=.*[a-z])[\w+/=-]+[A-Z][\w+/=-]*").fullmatch
_has_digit = re.compile("[0-9]").search
_is_number = re.compile(PLAIN_NUMBER).fullmatch
_could_be_thousands = re.compile(r"[+-]?[1-9][0-9]{0,2},[0-9]{3}").fullmatch


def number_text(number: float) -> str:
    """Return the number as a table would spell it: 3, and not 3.0."""
    return f"{number + 0.0:.{EXACT_DIGITS}g}"  # adding 0.0 turns -0 into 0


def value_key(text: str) -> str:
    """Return a key that ignores case, spacing, a final full stop, and 1 against 1.0."""
    key = _folded(text)
    is_long_code = key.isdigit() and len(key) > EXACT_DIGITS
    if _is_number(key) and not is_long_code:
        return number_text(float(key))
    return key.removesuffix(".") or key


def _folded(text: str) -> str:
    """Return the text in lower case and Unicode's compatibility form, with single spaces."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def name_key(name: str) -> str:
    """Return a key for a column's name that ignores case, and how its words are joined."""
    return re.sub(r"[\s_.-]+", "", unicodedata.normalize("NFKC", name).casefold())


def name_words(name: str) -> set[str]:
    return set(words_in_order(name))


def words_in_order(name: str) -> list[str]:
    """Return the words of a column's name in lower case: `jobCode_2` gives job and code."""
    spaced = re.sub(r"([a-z])([A-Z])", r"\1 \2", name)
    return re.findall(r"[a-z]+", spaced.lower())


def matching_name(wanted: str, names: Sequence[str]) -> str | None:
    """Return the name that is `wanted`, or else the only one with the same `name_key`, or None."""
    if wanted in names:
        return wanted
    alike = [name for name in names if name_key(name) == name_key(wanted)]
    return alike[0] if len(alike) == 1 else None


def find_name(
    wanted: str,
    names: Sequence[str],
    thing: str = "column",
    *,
    as_part: Callable[[str], Part] = Column,
) -> str:
    """Return the matching one of the `names`, or raise an `InputError` that lists them.

    For that error, `thing` is our word for what they name, and `as_part` gives each its type.
    """
    match = matching_name(wanted, names)
    if match is not None:
        return match
    problem = Text("There is no {thing} {name}.", thing=thing, name=as_part(wanted))
    closest = difflib.get_close_matches(wanted, names, n=1)
    hint = Text("Did you mean {name}?", name=as_part(closest[0])) if closest else Text()
    remedy = Text("Choose from {names}.", names=listed(as_part, names, most=25))
    raise InputError(sentences(problem, hint, remedy))


def typed_number(text: str, what: str) -> float:
    """Return a number as a person types it, with a decimal point or a decimal comma.

    A comma that could also separate thousands, as in 1,250, raises an `InputError` that names both
    readings. A point is always decimal, as it is in every number that we show. The caller checks
    the range. `what` names the setting, to start the error's sentence.
    """
    typed = text.strip()
    if _could_be_thousands(typed):
        message = Text(
            "{what} was typed as {typed}, which could mean {whole} or {decimal}. Type the one that "
            "you mean, with no comma.",
            what=what,
            typed=Cell(typed),
            whole=Cell(typed.replace(",", "")),
            decimal=Cell(number_text(float(typed.replace(",", ".")))),
        )
        raise InputError(message)
    try:
        return float(text.replace(",", "."))
    except ValueError:
        template = "{what} must be a number, such as 0.03, and not {typed}."
        raise InputError(Text(template, what=what, typed=Cell(text))) from None


def spelling_key(values: Sequence[str]) -> Callable[[str], str]:
    """Return a key function that is equal for two spellings of one value.

    Case, spacing and a final full stop or ".0" do not count. Among a few values, nor does Y against
    yes, or F against female. Codes stay apart: 01 and 001, 1E3 and 1000, aB3x and ab3X.

    `values` are the column's distinct values, which decide which of those rules apply.
    """
    sample = values[:: 1 + len(values) // _CASE_SAMPLE]
    mixed_case_count = len(list(filter(_has_mixed_case, sample)))
    is_case_sensitive = mixed_case_count > max(_MANY_CODES, len(sample) / 3)

    def normalised(text: str) -> str:
        if is_case_sensitive:
            return text
        is_code = not text.islower() and _has_mixed_case(text) and _has_digit(text)
        if is_code:
            return text
        key = _folded(text)
        whole, point, decimals = key.partition(".")
        if point and whole.lstrip("-").isdigit() and not decimals.strip("0"):
            return whole
        return key.removesuffix(".") or key

    synonyms = {}
    if len(values) <= _MANY_CODES:
        keys = set(map(normalised, values)) - {""}
        if 0 < len(keys) <= _FEW_VALUES:
            synonyms = _synonyms(keys)

    def key_of(text: str) -> str:
        key = normalised(text)
        return synonyms.get(key, key)

    return key_of


def _synonyms(keys: set[str]) -> dict[str, str]:
    """Return a map from each synonym to yes, no, female or male, for a column with these `keys`.

    A short form such as N may stand for "non-binary", so it means yes or no only if the column
    shows that, by holding its opposite or a full word, or if nothing in the column contradicts it.
    """
    synonyms = _YES_NO | _SEXES
    other_keys = keys.difference(_YES_NO, *_SHORT_FOR)
    has_other_codes = any(len(key) == 1 or _is_number(key) for key in other_keys)
    for (yes, no), full_words in _SHORT_FOR.items():
        present = keys & {yes, no}
        is_shown = len(present) == 2 or bool(keys & full_words)
        # Among other letters or numbers, T, F, 1 and 0 are codes too. Y and N still are not.
        could_be_codes = has_other_codes and yes != "y"
        is_alone = keys == present and present != {"f"}  # a lone F is for female
        is_uncontradicted = not other_keys and (not present or is_alone)
        if (is_shown and not could_be_codes) or is_uncontradicted:
            synonyms |= {yes: "yes", no: "no"}
    return synonyms


def matching_indices(wanted: Sequence[str], known: Sequence[str]) -> list[int]:
    """Return the index in `known` of each `wanted` value, or -1 if it has no match.

    A value matches exactly, or else by `spelling_key`, or else as a number: a code such as 007 is
    also 7, if one side has lost its zeros and only one known value fits. No match depends on the
    other wanted values.
    """
    index_by_value = {value: index for index, value in enumerate(known)}
    if all(value in index_by_value for value in wanted):
        return [index_by_value[value] for value in wanted]

    key_of = spelling_key(known)
    # Reversed, so that the first of several spellings wins.
    index_by_key = {key_of(value): index for value, index in reversed(index_by_value.items())}
    number_by_value = {value: value_key(value) for value in known if _is_number(value)}
    times_known = Counter(number_by_value.values())
    index_by_number = {}
    for value, number in number_by_value.items():
        if times_known[number] == 1:
            index_by_number[number] = index_by_value[value]
    known_lack_zeros = all(value == number for value, number in number_by_value.items())

    def index_of(value: str) -> int:
        if value in index_by_value:
            return index_by_value[value]
        key = key_of(value)
        if key in index_by_key:
            return index_by_key[key]
        if _is_number(value) and (known_lack_zeros or value == number_text(float(value))):
            return index_by_number.get(value_key(value), -1)
        return -1

    return [index_of(value) for value in wanted]
