"""Detect whole numbers that are category codes, where 13 is no nearer to 12 than to 40.

The evidence is the heading, or a lack-of-fit test. With n people and an outcome rate r at each
value, a polynomial f fitted to those rates, and the outcome's variance v,

    χ² = Σ n (r − f)² / v

has (values − degree − 1) degrees of freedom if the column is an amount with a smooth effect.
"""

import re

import numpy as np
import pandas as pd
from scipy.special import chdtrc

from fairshift.arrays import Floats, Ints, Mask
from fairshift.notices import Notice
from fairshift.people.encoding import MAX_CATEGORIES
from fairshift.reading.spelling import words_in_order
from fairshift.text import Column, Text

_NAMED_AS_CODE = re.compile(
    r"(?:^| )(?:code|cd|id|zip|zipcode|postcode|fips|naics|sic|branch|store|site|office|region"
    r"|state|county|district|country|city|dept|department|division|occupation|industry|sector|type"
    r"|category|race|ethnicity|religion|marital status)(?: no| num| number)?$"
)
# These overrule the words above, as in years_at_branch.
_NAMED_AS_AMOUNT = re.compile(r"\b(?:n|of|in|at|per|by|to|count|total|years|months|days)\b|^num")
_ALPHA = 1e-4  # strict, since every numeric column is tested
_LEAST_VARIANCE_SHARE = 0.01  # of the outcome's; in a large table, any misfit is significant
_MOST_AT_ONE_VALUE = 0.8  # of the rows; more suggests an amount that is usually 0
_HIGHEST_DEGREE = 3  # a cubic can follow an effect that rises and then falls


def as_codes(values: pd.Series) -> Ints | None:
    """Return each row's index among the sorted distinct values, with missing values last.

    Return None unless the values are whole numbers, of which there are 3 to `MAX_CATEGORIES`.
    """
    codes, distinct = pd.factorize(values, sort=True)
    if not 2 < len(distinct) <= MAX_CATEGORIES or (distinct % 1).any():
        return None
    return np.where(codes < 0, len(distinct), codes)


def is_named_as_code(values: pd.Series) -> bool:
    """Return whether a heading such as `region` stands over three or more whole numbers."""
    heading = " ".join(words_in_order(str(values.name)))
    if not _NAMED_AS_CODE.search(heading) or _NAMED_AS_AMOUNT.search(heading):
        return False
    return bool(values.nunique() > 2 and not (values.dropna() % 1).any())


def predicts_as_code(values: pd.Series, answer: Mask) -> bool:
    """Return whether a number predicts the binary `answer` far better as categories than smoothly.

    The misfit of a smooth curve must be significant, and larger than what the curve explains. To
    beat a straight line would not do: so does an age whose rate rises and then falls.
    """
    is_known = values.notna().to_numpy()
    codes = as_codes(values[is_known])
    if codes is None:
        return False
    answer = answer[is_known]
    variance = answer.var()
    sizes = np.bincount(codes)
    if not variance or sizes.max() > _MOST_AT_ONE_VALUE * len(codes):
        return False

    rates = np.bincount(codes, answer) / sizes
    degree = min(_HIGHEST_DEGREE, (len(sizes) - 1) // 2)
    fitted = _smoothed_rates(rates, sizes, degree)
    lack_of_fit = sizes @ (rates - fitted) ** 2 / variance
    explained = sizes @ (fitted - answer.mean()) ** 2 / variance
    degrees_of_freedom = len(sizes) - degree - 1

    excess = lack_of_fit - degrees_of_freedom  # over what noise alone would give
    is_large = excess > max(explained, _LEAST_VARIANCE_SHARE * len(codes))
    return bool(is_large and chdtrc(degrees_of_freedom, lack_of_fit) < _ALPHA)


def _smoothed_rates(rates: Floats, sizes: Ints, degree: int) -> Floats:
    """Return the fitted `rates` of the better of two polynomials, by weighted least squares.

    One spaces the values by their rank among the rows. The other spaces them evenly, which leaves
    room for the rare values at either end. `sizes` has the number of rows at each value.
    """
    mid_ranks = np.cumsum(sizes) - sizes / 2
    even_steps = np.arange(len(sizes))
    fits = []
    for positions in (mid_ranks, even_steps):
        polynomial = np.polynomial.Polynomial.fit(positions, rates, degree, w=np.sqrt(sizes))
        fits.append(polynomial(positions))
    return min(fits, key=lambda fitted: sizes @ (rates - fitted) ** 2)


def code_notice(values: pd.Series, answer: Mask | None = None) -> Notice | None:
    """Return a notice if a numeric column seems to hold codes, by its name or by the `answer`."""
    if values.dtype.kind != "f":
        return None
    if is_named_as_code(values):
        template = (
            "Column {column} is read as an amount, but its name suggests codes. If its numbers are "
            "only codes, mark it as categorical."
        )
    elif answer is not None and predicts_as_code(values, answer):
        template = (
            "Column {column} is read as an amount, but it predicts far better as categories. If "
            "its numbers are only codes, mark it as categorical."
        )
    else:
        return None
    message = Text(template, column=Column(str(values.name)))
    return Notice("looks_like_codes", message, settings=("categorical",))
