"""A model that decides nothing looks fair, and often accurate. It is never offered as either."""

from enum import Enum, auto

import numpy as np

from fairshift.arrays import Floats, Mask
from fairshift.metrics.definitions import Metric
from fairshift.metrics.tally import Tally

_COLLAPSED = 0.25
SKILL_KEPT = 0.5  # a stricter setting is worth having only with this much of the skill


def has_collapsed(everyone: Tally, expected: Floats | float) -> Mask:
    """Whether the rarer decision goes to under a quarter of the people that it should.

    `expected` is the favourable rate that was asked for or, with none, that of the labels.
    """
    favoured = everyone.rate(Metric.FAVOURABLE_RATE).value
    is_few = favoured < _COLLAPSED * expected
    is_nearly_all = 1 - favoured < _COLLAPSED * (1 - expected)
    return np.asarray(np.where(favoured < 0.5, is_few, is_nearly_all))


def lacks_skill(everyone: Tally) -> Mask:
    """Whether picking the same share at random could do as well. With no labels, it is false."""
    return np.asarray(everyone.skill().low <= 0) & ~everyone.hides_refused


class Flaw(Enum):
    ONE_DECISION = auto()
    NO_SKILL = auto()


FLAW_WORDS = {
    Flaw.ONE_DECISION: "gives nearly everyone one decision",
    Flaw.NO_SKILL: "is not clearly better than picking at random",
}
_FLAW_MARKS = {Flaw.ONE_DECISION: "one decision for nearly all", Flaw.NO_SKILL: "no clear skill"}


def flaw_of(everyone: Tally, expected: float) -> Flaw | None:
    """For one setting. `expected` is the favourable rate that it should come near."""
    if has_collapsed(everyone, expected):
        return Flaw.ONE_DECISION
    return Flaw.NO_SKILL if lacks_skill(everyone) else None


def strictest_useful(everyone: Tally, expected: Floats) -> int:
    """Along a frontier, which ends unconstrained. With none, that end.

    On many rows a model that is all but random still beats chance, so it must also keep a share of
    the unconstrained model's skill.
    """
    skill = everyone.skill().value
    is_weak = (skill < SKILL_KEPT * skill[-1]) & ~everyone.hides_refused
    useful = np.flatnonzero(~(is_useless(everyone, expected) | is_weak))
    return int(useful[0]) if len(useful) else len(skill) - 1


def with_flaw(name: str, flaw: Flaw | None) -> str:
    return name if flaw is None else f"{name} ({_FLAW_MARKS[flaw]})"


def is_useless(everyone: Tally, expected: Floats | float) -> Mask:
    """`flaw_of`, for a row of settings."""
    return has_collapsed(everyone, expected) | lacks_skill(everyone)
