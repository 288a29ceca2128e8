"""A numeric label, cut at a value by a positive side such as “>=70”."""

import operator
import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from fairshift.arrays import Floats, Mask
from fairshift.tables.spelling import PLAIN_NUMBER, number_text

_CUT = re.compile(rf"\s*(>=|<=|>|<|≥|≤)\s*({PLAIN_NUMBER})\s*")
_SIGNS = {"≥": ">=", "≤": "<="}
_RULES = {
    ">=": (operator.ge, "under {}", "{} or more"),
    ">": (operator.gt, "{} or less", "over {}"),
    "<=": (operator.le, "over {}", "{} or less"),
    "<": (operator.lt, "{} or more", "under {}"),
}


@dataclass(frozen=True)
class LabelCut:
    sign: str
    at: float

    @classmethod
    def parse(cls, text: str) -> "LabelCut | None":
        found = _CUT.fullmatch(text)
        return cls(_SIGNS.get(found[1], found[1]), float(found[2])) if found else None

    @classmethod
    def stated(cls, values: pd.Series, positive: Sequence[str]) -> "LabelCut | None":
        """In a column of words, “>50” is one of the words."""
        return cls.parse(positive[0]) if len(positive) == 1 and values.dtype.kind == "f" else None

    def __str__(self) -> str:
        return f"{self.sign}{number_text(self.at)}"

    @property
    def names(self) -> list[str]:
        """Of the negative side, and the positive."""
        return [name.format(number_text(self.at)) for name in _RULES[self.sign][1:]]

    def passes(self, numbers: Floats | float) -> Mask:
        return np.asarray(_RULES[self.sign][0](numbers, self.at))

    def sides(self, values: pd.Series) -> pd.Series:
        codes = np.where(values.isna(), -1, self.passes(values.to_numpy()))
        return pd.Series(
            pd.Categorical.from_codes(codes, self.names), values.index, name=values.name
        )

    def side_of(self, value: str | None) -> str | None:
        """A side may be named by any number on it, or by a cut of its own."""
        if value is not None and (other := self.parse(value)):
            return self.names[other.sign[0] == self.sign[0]]
        if value is not None and re.fullmatch(PLAIN_NUMBER, value):
            return self.names[int(self.passes(float(value)))]
        return value
