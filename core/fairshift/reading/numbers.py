"""Numbers as people write them: 1,234.5, 1.234,5, $12, 7%, (3) and 3-."""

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

_CURRENCY = r"[$€£¥₹₩₽]|\b(?:USD|EUR|GBP|CHF)\b"
_SIGNS = {"USD": "$", "EUR": "€", "GBP": "£"}
_UNITS = f"{_CURRENCY}|%"
_MARKS = {DecimalMark.POINT: (".", ","), DecimalMark.COMMA: (",", ".")}
_GLANCE = 200
_EVIDENCE = 1000  # distinct values of each column that are asked for the file's decimal mark


def parse_numbers(texts: pd.Series, mark: DecimalMark) -> Floats:
    """NaN where a text is no finite number with this decimal mark."""
    numbers = np.full(len(texts), np.nan)
    plain = texts.str.fullmatch(PLAIN_NUMBER if mark is DecimalMark.POINT else "[0-9]+")
    plain = plain.to_numpy(bool)
    numbers[plain] = _floats(texts[plain])
    dressed = ~plain & ~texts.str.contains("[a-df-z]").to_numpy(bool)
    if dressed.any():
        numbers[dressed] = _parse_dressed(texts[dressed], mark)
    return np.where(np.isfinite(numbers), numbers, np.nan)


def evident_mark(columns: Sequence[pa.Array], stored: frozenset[str]) -> DecimalMark | None:
    """The decimal mark that a file's columns of numbers agree on, if any of them shows one."""

    def shows(texts: pa.Array, mark: DecimalMark) -> bool:
        # A glance at the bytes settles most columns. Without the mark itself, only large numbers
        # can show it, and the first rows are enough to look at.
        written, (decimal, thousands) = texts.buffers()[-1].to_pybytes(), _MARKS[mark]
        if decimal.encode() not in written:
            grouped = f"[0-9][{thousands}][0-9]{{2,3}}[{thousands}][0-9]"
            if thousands.encode() not in written or not any_match(texts[:_GLANCE], grouped):
                return False
        return _shown_mark(texts, stored) is mark

    shown = [mark for mark in DecimalMark if any(shows(texts, mark) for texts in columns)]
    return shown[0] if len(shown) == 1 else None


def fractions_among_percents(texts: pd.Series, numbers: Floats) -> tuple[Mask, Mask] | None:
    """The percentages and the bare numbers, if those are shares of 1: 79.2% beside 0.461."""
    read, has_sign = np.isfinite(numbers), texts.str.contains("[%％]").to_numpy(bool)
    percents, bare = read & has_sign, read & ~has_sign
    sizes = [np.abs(numbers[part & (numbers != 0)]) for part in (percents, bare)]
    if not all(map(len, sizes)):
        return None
    of_hundred, of_one = map(np.median, sizes)
    return (percents, bare) if of_one <= 1 and of_hundred > 10 * of_one else None


def currencies(texts: pd.Series) -> pd.Series:
    """Each text's currency sign, or NaN."""
    return texts.str.extract(f"({_CURRENCY})")[0].replace(_SIGNS)


def widened(narrow: NDArray[np.floating]) -> Floats:
    """A 32-bit 0.7 becomes 0.7, as it is written, and not 0.699999988, which is under 0.7."""
    texts = pa.array(narrow if narrow.itemsize == 4 else narrow.astype(str)).cast(pa.string())
    return texts.cast(pa.float64()).to_numpy(zero_copy_only=False, writable=True)


def any_match(texts: pa.Array, pattern: str) -> bool:
    return bool(pc.any(pc.match_substring_regex(texts, pattern)).as_py())


def plain_numbers(cells: pa.Array, mark: DecimalMark) -> Floats | None:
    """The quick way for the usual column, whose every cell is a bare number or empty."""
    decimal = _MARKS[mark][0]
    whole = f"(?:0|[1-9][0-9]{{0,{EXACT_DIGITS - 1}}})"
    # With no sign to its exponent, 1E3 may be a code.
    bare = f"^(?:-?{whole}(?:[{decimal}][0-9]+)?(?:[eE][+-][0-9][0-9]?)?)?$"
    # One cell rules out most columns of words.
    if not len(cells) or not re.match(bare, cells[0].as_py()):
        return None
    if not pc.all(pc.match_substring_regex(cells, bare)).as_py():
        return None
    cells = cells if decimal == "." else pc.replace_substring(cells, decimal, ".")
    is_empty = pc.binary_length(cells).to_numpy() == 0
    # Older versions of Arrow garble large strings in `if_else`.
    filled = cells.take(pa.array(np.arange(len(cells)), mask=is_empty)) if is_empty.any() else cells
    if filled.null_count == len(filled):
        return None
    return filled.cast(pa.float64()).to_numpy(zero_copy_only=False)


def _shown_mark(cells: pa.Array, stored: frozenset[str]) -> DecimalMark | None:
    typed = [text for text in cells.unique()[:_EVIDENCE].to_pylist() if text not in stored]
    texts = pd.Series(typed or [""], dtype=str).str.strip()
    read = {mark: np.isfinite(parse_numbers(texts, mark)).mean() for mark in DecimalMark}
    best = max(read, key=read.__getitem__)
    return best if read[best] > max(0.5, min(read.values())) else None


def _parse_dressed(texts: pd.Series, mark: DecimalMark) -> Floats:
    decimal, thousands = _MARKS[mark]
    bare = (
        texts.str.normalize("NFKC")
        .str.replace("−", "-")
        .str.replace(_UNITS, "", regex=True)
        .str.strip()
        .str.replace(r"^\(\s*(.*?)\s*\)$", r"-\1", regex=True)
        .str.replace(r"^([^-]+)-$", r"-\1", regex=True)
        .str.replace(r"^-\s+", "-", regex=True)
    )
    between = f"[{thousands} '’]"
    whole = f"(?:[1-9][0-9]{{0,2}}(?:(?:{between}[0-9]{{2}})*{between}[0-9]{{3}})+|[0-9]+)"
    fraction = f"[{decimal}][0-9]+"
    valid = bare.str.fullmatch(f"[+-]?(?:{whole}(?:{fraction})?|{fraction})(?:[eE][+-]?[0-9]+)?")
    numbers = np.full(len(texts), np.nan)
    digits = bare[valid].str.replace(between, "", regex=True).str.replace(decimal, ".")
    numbers[valid.to_numpy(bool)] = _floats(digits)
    return numbers


def _floats(texts: pd.Series) -> Floats:
    return texts.astype("float64[pyarrow]").to_numpy(float)
