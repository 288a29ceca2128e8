"""Ranges of numbers, as a filter states them: “>=18”, “<65” or “18..65”."""

import re
from collections.abc import Sequence

import numpy as np

from fairshift.arrays import Floats, Mask
from fairshift.notices import InputError, quoted
from fairshift.tables.label_cut import LabelCut
from fairshift.tables.spelling import PLAIN_NUMBER

_BETWEEN = re.compile(rf"\s*({PLAIN_NUMBER})??\s*\.\.\s*({PLAIN_NUMBER})?\s*")


def cuts_of(text: str) -> list[LabelCut]:
    """What a number in the range must pass; nothing, if the text is no range."""
    if between := _BETWEEN.fullmatch(text):
        ends = zip((">=", "<="), between.groups(), strict=True)
        return [LabelCut(sign, float(end)) for sign, end in ends if end]
    return [cut] if (cut := LabelCut.parse(text)) else []


def in_ranges(numbers: Floats, texts: Sequence[str]) -> Mask:
    """In any of them. But “>=18” with “<65” would leave nobody out, so those two are one range."""
    ranges = [cuts_of(text) for text in texts]
    for text, cuts in zip(texts, ranges, strict=True):
        if len(cuts) == 2 and cuts[0].at > cuts[1].at:
            raise InputError(f"The range {quoted(text)} holds no number. Put its lower end first.")
    if [len(cuts) for cuts in ranges] == [1, 1]:
        high, low = sorted((cuts[0] for cuts in ranges), key=lambda cut: cut.sign)
        if (high.sign[0], low.sign[0]) == ("<", ">") and low.at < high.at:
            ranges = [[low, high]]
    inside = np.zeros(len(numbers), bool)
    for cuts in ranges:
        inside |= np.all([cut.passes(numbers) for cut in cuts], axis=0)
    return inside
