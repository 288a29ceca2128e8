"""A model that decides nothing looks fair, and often accurate. It is never offered as either."""

from enum import Enum, auto

import numpy as np

from fairshift.arrays import Mask
from fairshift.metrics.operating import has_collapsed, lacks_skill
from fairshift.metrics.tally import Tally


class Flaw(Enum):
    ONE_DECISION = auto()
    NO_SKILL = auto()


def flaw_of(everyone: Tally, expected: float) -> Flaw | None:
    """For one setting. `expected` is the favourable rate that it should come near."""
    if has_collapsed(everyone, expected):
        return Flaw.ONE_DECISION
    return Flaw.NO_SKILL if lacks_skill(everyone) else None


def strictest_useful(is_useless: Mask) -> int:
    """Along a frontier, which starts at its strictest. With none, the unconstrained end."""
    return len(is_useless) - 1 if is_useless.all() else int(np.argmin(is_useless))
