"""Whole numbers that are probably codes, so that 13 is no nearer to 12 than to 40."""

import re

import numpy as np
import pandas as pd
from scipy.special import chdtrc

from fairshift.arrays import Ints, Mask
from fairshift.notices import Notice, quoted
from fairshift.people.encoding import MAX_CATEGORIES
from fairshift.reading.spelling import words_in_order

_NAMED = re.compile(
    r"(?:^| )(?:code|cd|id|zip|zipcode|postcode|fips|naics|sic|branch|store|site|office|region"
    r"|state|county|district|country|city|dept|department|division|occupation|industry|sector|type"
    r"|category|race|ethnicity|religion|marital status)(?: no| num| number)?$"
)
_AMOUNT = re.compile(r"\b(?:n|of|in|at|per|by|to|count|total|years|months|days)\b|^num")
_BY_CHANCE = 1e-4
_LEAST_SHARE = 0.01  # of the answer's variance
_MOSTLY_ONE = 0.8  # as in an amount that is usually 0


def as_codes(values: pd.Series) -> Ints | None:
    """Each row's place among a few whole numbers, with gaps last. None for any other numbers."""
    codes, distinct = pd.factorize(values, sort=True)
    if not 2 < len(distinct) <= MAX_CATEGORIES or (distinct % 1).any():
        return None
    return np.where(codes < 0, len(distinct), codes)


def is_named_as_code(values: pd.Series) -> bool:
    name = " ".join(words_in_order(str(values.name)))
    if not _NAMED.search(name) or _AMOUNT.search(name):
        return False
    return bool(values.nunique() > 2 and not (values.dropna() % 1).any())


def predicts_as_code(values: pd.Series, answer: Mask) -> bool:
    """Whether the rates at its values stray from a smooth curve by more than the curve explains.

    An age whose rate rises and then falls also does better as categories, and is no code.
    """
    known = values.notna().to_numpy()
    if (codes := as_codes(values[known])) is None:
        return False
    answer, sizes = answer[known], np.bincount(codes)
    if not answer.var() or sizes.max() > _MOSTLY_ONE * len(codes):
        return False
    rates, degree = np.bincount(codes, answer) / sizes, min(3, (len(sizes) - 1) // 2)
    # Along the rows, and along the values, which gives the sparse ends their due.
    axes = (np.cumsum(sizes) - sizes / 2, np.arange(len(sizes)))
    curves = (np.polynomial.Polynomial.fit(x, rates, degree, w=np.sqrt(sizes))(x) for x in axes)
    curve = min(curves, key=lambda each: sizes @ (rates - each) ** 2)
    strays, smooth = (
        sizes @ each**2 / answer.var() for each in (rates - curve, curve - answer.mean())
    )
    free = len(sizes) - degree - 1
    is_large = strays - free > max(smooth, _LEAST_SHARE * len(codes))
    return bool(is_large and chdtrc(free, strays) < _BY_CHANCE)


def code_notice(values: pd.Series, answer: Mask | None = None) -> Notice | None:
    if values.dtype.kind != "f":
        return None
    if is_named_as_code(values):
        why = "its name suggests codes"
    elif answer is not None and predicts_as_code(values, answer):
        why = "it predicts far better as categories"
    else:
        return None
    message = (
        f"{quoted(values.name)} is read as an amount, but {why}. If its numbers are only codes, "
        "say so."
    )
    return Notice("looks_like_codes", message, settings=("categorical",))
