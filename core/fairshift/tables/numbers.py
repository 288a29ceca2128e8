"""Numbers as people write them: 1,234.5, 1.234,5, $12, 7%, (3) and 3-."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from fairshift.arrays import Floats
from fairshift.options import DecimalMark
from fairshift.tables.spelling import PLAIN_NUMBER

_UNITS = r"[$€£¥₹₩₽%]|\b(?:USD|EUR|GBP|CHF)\b"
_MARKS = {DecimalMark.POINT: (".", ","), DecimalMark.COMMA: (",", ".")}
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


def evident_mark(columns: Iterable[pd.Series]) -> DecimalMark | None:
    """The decimal mark that a file's columns of numbers agree on, if any of them shows one."""
    shown = set()
    for texts in columns:
        sample = texts.head(_EVIDENCE)
        if sample.str.contains("[0-9][.,][0-9]").any():
            read = {mark: np.isfinite(parse_numbers(sample, mark)).mean() for mark in DecimalMark}
            if max(read.values()) > max(0.5, min(read.values())):
                shown.add(max(read, key=read.__getitem__))
    return shown.pop() if len(shown) == 1 else None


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
