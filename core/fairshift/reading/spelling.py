"""When two spellings mean one thing."""

import difflib
import re
import unicodedata
from collections.abc import Sequence

from fairshift.notices import InputError, listed, quoted

PLAIN_NUMBER = r"[+-]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]+)?"
EXACT_DIGITS = 15  # a float holds no more, so longer numbers are compared as text
_is_plain_number = re.compile(PLAIN_NUMBER).fullmatch
# Never a category. "NA" and "None" are not here: they can be Namibia, or no allergy.
MISSING_MARKS = frozenset(
    {"", "?", "n/a", "nan", "null", "<na>", "\\n"}
    | {"#n/a", "#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!"}
)
MISSING_NUMBER_MARKS = MISSING_MARKS | {"na", "n.a.", "none", "-", "--", "–", "—", "."}


def number_text(number: float) -> str:
    return f"{number + 0.0:.{EXACT_DIGITS}g}"  # adding 0.0 turns -0 into 0


def value_key(text: str) -> str:
    """Equal for values that differ only in case, spacing, a final full stop or 1 against 1.0."""
    key = " ".join(unicodedata.normalize("NFKC", text).casefold().split())
    if _is_plain_number(key) and not (key.isdigit() and len(key) > EXACT_DIGITS):
        return number_text(float(key))
    return key.removesuffix(".") or key


def name_key(name: str) -> str:
    """Equal for column names that differ only in case or in how their words are joined."""
    return re.sub(r"[\s_.-]+", "", unicodedata.normalize("NFKC", name).casefold())


def name_words(name: str) -> set[str]:
    return set(re.findall(r"[a-z]+", re.sub(r"([a-z])([A-Z])", r"\1 \2", name).lower()))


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
