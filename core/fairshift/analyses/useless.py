"""A model that decides nothing looks fair, and often accurate. It is never offered as either."""

from enum import Enum, auto

import numpy as np

from fairshift.arrays import Floats
from fairshift.metrics.operating import has_collapsed, lacks_skill
from fairshift.metrics.tally import Tally
from fairshift.models.search import SKILL_KEPT


class Flaw(Enum):
    ONE_DECISION = auto()
    NO_SKILL = auto()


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
    useful = np.flatnonzero(~(has_collapsed(everyone, expected) | lacks_skill(everyone) | is_weak))
    return int(useful[0]) if len(useful) else len(skill) - 1
