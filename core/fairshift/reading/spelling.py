"""When two spellings mean one name or one value, within a file and between files."""

import difflib
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Sequence

from fairshift.notices import InputError, listed, quoted

PLAIN_NUMBER = r"[+-]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]+)?"
EXACT_DIGITS = 15  # a float holds no more, so longer numbers are compared as text
UNREAD = "#VALUE!"  # stands for a workbook's cell that has an error, or a formula with no value
ERROR_MARKS = frozenset({"#n/a", "#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!"})
# Never a category. "NA" and "None" are not here: they can be Namibia, or no allergy.
MISSING_MARKS = ERROR_MARKS | {"", "?", "n/a", "nan", "null", "<na>", "\\n"}
MISSING_NUMBER_MARKS = MISSING_MARKS | {"na", "n.a.", "none", "-", "--", "–", "—", "."}
_FEW_VALUES = 12  # among more, Y and F are as likely codes of their own
_MANY_CODES = 50
_ENOUGH = 5000
_YES_NO = {"yes": "yes", "true": "yes", "no": "no", "false": "no"}
_SHORT_FOR = {("y", "n"): {"yes", "no"}, ("t", "f"): {"true", "false"}, ("1", "0"): set(_YES_NO)}
_SEXES = dict.fromkeys(("f", "woman", "women"), "female") | dict.fromkeys(
    ("m", "man", "men"), "male"
)
_has_mixed_case = re.compile(r"(?=.*[a-z])[\w+/=-]+[A-Z][\w+/=-]*").fullmatch
_has_digit = re.compile("[0-9]").search
_is_number = re.compile(PLAIN_NUMBER).fullmatch


def number_text(number: float) -> str:
    return f"{number + 0.0:.{EXACT_DIGITS}g}"  # adding 0.0 turns -0 into 0


def value_key(text: str) -> str:
    """Equal for values that differ only in case, spacing, a final full stop or 1 against 1.0."""
    key = " ".join(unicodedata.normalize("NFKC", text).casefold().split())
    if _is_number(key) and not (key.isdigit() and len(key) > EXACT_DIGITS):
        return number_text(float(key))
    return key.removesuffix(".") or key


def name_key(name: str) -> str:
    """Equal for column names that differ only in case or in how their words are joined."""
    return re.sub(r"[\s_.-]+", "", unicodedata.normalize("NFKC", name).casefold())


def name_words(name: str) -> set[str]:
    return set(words_in_order(name))


def words_in_order(name: str) -> list[str]:
    return re.findall(r"[a-z]+", re.sub(r"([a-z])([A-Z])", r"\1 \2", name).lower())


def matching_name(wanted: str, names: Sequence[str]) -> str | None:
    if wanted in names:
        return wanted
    alike = [name for name in names if name_key(name) == name_key(wanted)]
    return alike[0] if len(alike) == 1 else None


def find_name(wanted: str, names: Sequence[str], thing: str = "column") -> str:
    found = matching_name(wanted, names)
    if found is not None:
        return found
    close = difflib.get_close_matches(wanted, names, n=1)
    hint = f" Did you mean {quoted(close[0])}?" if close else ""
    raise InputError(
        f"There is no {thing} {quoted(wanted)}.{hint} Choose from {listed(names, most=25)}."
    )


def typed_number(text: str, what: str) -> float:
    """A small number as a person types it, with a decimal point or a decimal comma."""
    try:
        return float(text.replace(",", "."))
    except ValueError:
        raise InputError(
            f"{what} must be a number, such as 0.03, and not {quoted(text)}."
        ) from None


def spelling_key(values: Sequence[str]) -> Callable[[str], str]:
    """Equal for two spellings of one value, in a column that has these `values`.

    Case, spacing and a final full stop or “.0” do not count, and among a few values nor does Y
    against yes, or F against female. Codes stay apart: 01 and 001, 1E3 and 1000, aB3x and ab3X.
    """
    some = values[:: 1 + len(values) // _ENOUGH]
    case_counts = sum(map(bool, map(_has_mixed_case, some))) > max(_MANY_CODES, len(some) / 3)

    def folded(text: str) -> str:
        if case_counts or (not text.islower() and _has_mixed_case(text) and _has_digit(text)):
            return text
        key = " ".join(unicodedata.normalize("NFKC", text).casefold().split())
        whole, point, zeros = key.partition(".")
        is_whole = point and whole.lstrip("-").isdigit() and not zeros.strip("0")
        return whole if is_whole else key.removesuffix(".") or key

    keys = set(map(folded, values)) - {""} if len(values) <= _MANY_CODES else set()
    words = _synonyms(keys) if 0 < len(keys) <= _FEW_VALUES else {}
    return lambda text: words.get(key := folded(text), key)


def _synonyms(keys: set[str]) -> dict[str, str]:
    """A letter is yes or no only beside its opposite or its word: N may be for “non-binary”."""
    words, others = _YES_NO | _SEXES, keys.difference(_YES_NO, *_SHORT_FOR)
    is_coded = any(len(key) == 1 or _is_number(key) for key in others)
    for (yes, no), spelt_out in _SHORT_FOR.items():
        here = keys & {yes, no}
        is_shown = len(here) == 2 or keys & spelt_out
        is_free = not others and (not here or keys == here != {"f"})
        if (is_shown and not (is_coded and yes != "y")) or is_free:
            words |= {yes: "yes", no: "no"}
    return words


def matching_places(wanted: Sequence[str], known: Sequence[str]) -> list[int]:
    """Where each wanted value stands among the known, or -1. None depends on the other wanted.

    A code such as 007 is also the number 7, if one side has lost its zeros and only one code fits.
    """
    exact = {value: place for place, value in enumerate(known)}
    if all(value in exact for value in wanted):
        return [exact[value] for value in wanted]
    key = spelling_key(known)
    spelt = {key(value): place for value, place in reversed(exact.items())}
    numbers = {value: value_key(value) for value in known if _is_number(value)}
    sizes = Counter(numbers.values())
    only = {number: exact[value] for value, number in numbers.items() if sizes[number] == 1}
    are_bare = all(value == number for value, number in numbers.items())

    def place(value: str) -> int:
        if (found := exact[value] if value in exact else spelt.get(key(value))) is not None:
            return found
        is_number = _is_number(value) and (are_bare or value == number_text(float(value)))
        return only.get(value_key(value), -1) if is_number else -1

    return [place(value) for value in wanted]
