"""Parse numbers as people write them: 1,234.5, 1.234,5, $12, 7%, (3) and 3-.

A *plain* number is bare digits. A *formatted* one has a unit, grouped digits or another notation.
"""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from fairshift.arrays import Floats, Mask
from fairshift.enums import DecimalMark
from fairshift.reading.spelling import EXACT_DIGITS, PLAIN_NUMBER

_CODES = "USD|EUR|GBP|CHF|SEK|NOK|DKK|ISK|PLN|CZK|HUF|RON|BRL|CAD|AUD|NZD|MXN|JPY|CNY|INR|ZAR|TRY"
_ABBREVIATIONS = r"(?:[Kk]r|zł|Kč|Ft|lei|Fr)\.?"  # only at either end, since words hold these too
_CURRENCY = (
    rf"\b(?:R|US|A|AU|C|CA|NZ|HK|S)\$|[$€£¥₹₩₽₺₪₴]|\b(?:{_CODES})\b"
    rf"|{_ABBREVIATIONS}$|^(?:[Kk]r|Fr)\.? "
)
_SIGNS = {"usd": "$", "us$": "$", "eur": "€", "gbp": "£", "brl": "r$", "pln": "zł", "fr": "chf"}
# The currencies whose amounts are often written with a decimal comma.
COMMA_CURRENCIES = (
    "€",
    "r$",
    "kr",
    "sek",
    "nok",
    "dkk",
    "isk",
    "zł",
    "kč",
    "czk",
    "ft",
    "huf",
    "lei",
    "ron",
    "₺",
    "try",
)
_UNITS = f"{_CURRENCY}|%"
# The decimal mark, and the thousands separator that goes with it.
_MARKS = {DecimalMark.POINT: (".", ","), DecimalMark.COMMA: (",", ".")}
_FIRST_ROWS = 200  # that are searched for thousands separators, which keeps wide files quick
_EVIDENCE = 1000  # distinct values of each column that are asked for the file's decimal mark


def parse_numbers(texts: pd.Series, mark: DecimalMark) -> Floats:
    """Return each text's number under this decimal mark, or NaN if it is no finite number."""
    numbers = np.full(len(texts), np.nan)
    plain_pattern = PLAIN_NUMBER if mark is DecimalMark.POINT else "[0-9]+"
    is_plain = texts.str.fullmatch(plain_pattern).to_numpy(bool)
    numbers[is_plain] = _floats(texts[is_plain])
    is_word = texts.str.contains("[a-df-z]").to_numpy(bool)  # an e may be an exponent
    if is_word.any():
        with_unit = f"^{_ABBREVIATIONS} |[0-9-][ \u00a0]?{_ABBREVIATIONS}$"
        is_word = is_word & ~texts.str.contains(with_unit).to_numpy(bool)
    may_be_formatted = ~is_plain & ~is_word
    if may_be_formatted.any():
        numbers[may_be_formatted] = _parse_formatted(texts[may_be_formatted], mark)
    return np.where(np.isfinite(numbers), numbers, np.nan)


def evident_mark(columns: Sequence[pa.Array], stored: frozenset[str]) -> DecimalMark | None:
    """Return the decimal mark that a file's columns of text show, or None if none or both do.

    The `stored` texts were numbers in the file, and so are no evidence.
    """

    def shows(texts: pa.Array, mark: DecimalMark) -> bool:
        return _could_show(texts, mark) and _better_mark(texts, stored) is mark

    shown = [mark for mark in DecimalMark if any(shows(texts, mark) for texts in columns)]
    return shown[0] if len(shown) == 1 else None


def _could_show(texts: pa.Array, mark: DecimalMark) -> bool:
    """Return whether a column could be evidence for the mark, from a quick look at its bytes.

    Without the mark itself, only a number with two thousands separators can show it.
    """
    decimal, thousands = _MARKS[mark]
    all_bytes = texts.buffers()[-1].to_pybytes()
    if decimal.encode() in all_bytes:
        return True
    twice_grouped = f"[0-9][{thousands}][0-9]{{2,3}}[{thousands}][0-9]"
    return thousands.encode() in all_bytes and any_match(texts[:_FIRST_ROWS], twice_grouped)


def _better_mark(cells: pa.Array, stored: frozenset[str]) -> DecimalMark | None:
    """Return the mark that parses over half of a column's values, and more than the other does."""
    distinct = [text for text in cells.unique()[:_EVIDENCE].to_pylist() if text not in stored]
    texts = pd.Series(distinct or [""], dtype=str).str.strip()
    share_parsed = {mark: np.isfinite(parse_numbers(texts, mark)).mean() for mark in DecimalMark}
    best = max(share_parsed, key=share_parsed.__getitem__)
    return best if share_parsed[best] > max(0.5, min(share_parsed.values())) else None


def fractions_among_percents(texts: pd.Series, numbers: Floats) -> tuple[Mask, Mask] | None:
    """Return masks of the percentages and of the proportions, if a column mixes 79.2% with 0.461.

    `numbers` are the parsed `texts`. Those with no % are proportions if their median size is at
    most 1, and under a tenth of the percentages'. Otherwise there is one scale, and this is None.
    """
    parsed = np.isfinite(numbers)
    has_percent_sign = texts.str.contains("[%％]").to_numpy(bool)
    percents = parsed & has_percent_sign
    bare = parsed & ~has_percent_sign
    percent_sizes = np.abs(numbers[percents & (numbers != 0)])
    bare_sizes = np.abs(numbers[bare & (numbers != 0)])
    if not len(percent_sizes) or not len(bare_sizes):
        return None
    bare_median = np.median(bare_sizes)
    if bare_median <= 1 and np.median(percent_sizes) > 10 * bare_median:
        return percents, bare
    return None


def currencies(texts: pd.Series) -> pd.Series:
    """Return each text's currency, in one lower-case spelling, or NaN."""
    return texts.str.extract(f"({_CURRENCY})")[0].str.lower().str.strip(". ").replace(_SIGNS)


def widened(narrow: NDArray[np.floating]) -> Floats:
    """Return 32-bit or 16-bit floats as the 64-bit floats that they print as.

    A plain cast would turn 0.7 into 0.699999988, which misses a threshold of 0.7.
    """
    printable = narrow if narrow.itemsize == 4 else narrow.astype(str)
    texts = pa.array(printable).cast(pa.string())
    return texts.cast(pa.float64()).to_numpy(zero_copy_only=False, writable=True)


def any_match(texts: pa.Array, pattern: str) -> bool:
    return bool(pc.any(pc.match_substring_regex(texts, pattern)).as_py())


def plain_numbers(cells: pa.Array, mark: DecimalMark) -> Floats | None:
    """Return the column's numbers if every cell is a plain number or empty, and otherwise None.

    This is the fast path for the usual column. A column with no number at all also gives None.
    """
    decimal, _ = _MARKS[mark]
    whole = f"(?:0|[1-9][0-9]{{0,{EXACT_DIGITS - 1}}})"
    # With no sign to its exponent, 1E3 may be a code.
    bare = f"^(?:-?{whole}(?:[{decimal}][0-9]+)?(?:[eE][+-][0-9][0-9]?)?)?$"
    # One cell rules out most columns of words.
    if not len(cells) or not re.match(bare, cells[0].as_py()):
        return None
    if not pc.all(pc.match_substring_regex(cells, bare)).as_py():
        return None
    if decimal != ".":
        cells = pc.replace_substring(cells, decimal, ".")
    is_empty = pc.binary_length(cells).to_numpy() == 0
    if is_empty.any():
        # Empty cells become nulls by `take`: older versions of Arrow garble them in `if_else`.
        cells = cells.take(pa.array(np.arange(len(cells)), mask=is_empty))
    if cells.null_count == len(cells):
        return None
    return cells.cast(pa.float64()).to_numpy(zero_copy_only=False)


def _parse_formatted(texts: pd.Series, mark: DecimalMark) -> Floats:
    """Return the number of each text such as $1,200, 7% or (3), or NaN if it is none."""
    decimal, thousands = _MARKS[mark]
    bare = (
        texts.str.normalize("NFKC")
        .str.replace("−", "-")
        .str.replace(_UNITS, "", regex=True)
        .str.strip()
        .str.replace(f"[{decimal}][-–—]+$", "", regex=True)  # 12,- is 12 and no cents
        .str.replace(r"^\(\s*(.*?)\s*\)$", r"-\1", regex=True)  # (3) is -3
        .str.replace(r"^([^-]+)-$", r"-\1", regex=True)  # and so is 3-
        .str.replace(r"^-\s+", "-", regex=True)
    )
    grouping = f"[{thousands} '’]"
    # Groups of two digits may precede the last three, as in 12,34,567.
    whole = f"(?:[1-9][0-9]{{0,2}}(?:(?:{grouping}[0-9]{{2}})*{grouping}[0-9]{{3}})+|[0-9]+)"
    fraction = f"[{decimal}][0-9]+"
    is_valid = bare.str.fullmatch(f"[+-]?(?:{whole}(?:{fraction})?|{fraction})(?:[eE][+-]?[0-9]+)?")
    digits = bare[is_valid].str.replace(grouping, "", regex=True).str.replace(decimal, ".")
    numbers = np.full(len(texts), np.nan)
    numbers[is_valid.to_numpy(bool)] = _floats(digits)
    return numbers


def _floats(texts: pd.Series) -> Floats:
    return texts.astype("float64[pyarrow]").to_numpy(float)
