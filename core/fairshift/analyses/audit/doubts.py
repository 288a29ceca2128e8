"""Reasons why even rates in a user's column may not mean what they seem to."""

from collections.abc import Iterator

import numpy as np

from fairshift.analyses.audit.analysis import ScoredRows
from fairshift.arrays import Mask
from fairshift.metrics.finding import Verdict, judge

_MISREADINGS = {
    "looks_like_counts": "each row seems to stand for many people, but was counted as one",
    "upside_down": "the column seems to be read the wrong way up",
}


def doubts(subject: ScoredRows, decisions: Mask, target: float) -> Iterator[str]:
    """Each can follow "Cannot tell:"."""
    yield from (_MISREADINGS[n.code] for n in subject.notices if n.code in _MISREADINGS)
    audited = subject.cohort.roles.audited
    if any(n.code == "wanted_unstated" for n in subject.notices) and not (
        audited and audited.favoured
    ):
        yield "it was not said which outcome people want, and the positive one sounds unwanted"
    everyone = subject.cohort.people
    if subject.model or len(subject.rows) == len(everyone):
        return
    # A blank often means one of the decisions, and may be left for one group more than another.
    for is_favoured in (False, True):
        filled = np.full(len(everyone), is_favoured == everyone.favourable_is_positive)
        filled[subject.rows] = decisions
        if judge(everyone.count(filled), target).verdict is Verdict.FAILS:
            side = "favoured" if is_favoured else "refused"
            yield f"some rows have no decision, and it fails if those people were {side}"
