"""Ages that nobody has, such as the 999 or −1 that a system writes for “not known”."""

import re

import numpy as np
import pandas as pd

from fairshift.arrays import Mask
from fairshift.tables.roles import FEW_NUMBERS
from fairshift.tables.spelling import name_words
from fairshift.tables.table import as_categories

OLDEST = 125
_AGE = re.compile(r"age(?:s|p|yrs?|years?|group|band)?|alter|edad|idade|leeftijd").fullmatch
_OTHER_UNITS = frozenset({"day", "days", "week", "weeks", "month", "months"})


def impossible_ages(values: pd.Series) -> Mask:
    """None are, unless the column is named as an age and its values look like years."""
    words = name_words(str(values.name))
    if not any(map(_AGE, words)) or words & _OTHER_UNITS:
        return np.zeros(len(values), bool)
    categories = as_categories(values).remove_unused_categories()
    ages = pd.to_numeric(categories.categories, errors="coerce").to_numpy(float)  # “25-34” is NaN
    rows = np.bincount(categories.codes + 1, minlength=len(ages) + 1)[1:]
    low, high, shares = ages < 0, ages > OLDEST, rows / max(rows.sum(), 1)
    # Real people are past either end if the scale is another, and must stay in their groups.
    is_in_days = high.sum() > len(ages) / 2 and shares[high].sum() > 0.5
    is_in_months = np.sum(high & (ages <= OLDEST + 25)) > 5
    is_centred = low.sum() > FEW_NUMBERS and shares[low].sum() > 0.1
    is_standardised = low.sum() >= len(ages) / 5 and np.all(ages[~high] < 10)
    odd = (low & (not (is_centred or is_standardised))) | (
        high & (not (is_in_days or is_in_months))
    )
    return np.append(odd, False)[categories.codes]
