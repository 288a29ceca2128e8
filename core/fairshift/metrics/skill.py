"""Tests for a degenerate classifier, which looks fair, and often accurate, by deciding nothing.

- It has *collapsed* if the rarer decision goes to under a quarter of the people that it should.
- It has *no skill* if the 95% CI of Youden's J = recall − false-positive rate reaches 0, which is
  what random decisions give.

Such a model is never offered as fair or as accurate. Throughout, `everyone` is the tally of all
people, with one entry for each setting (a model at a threshold). `expected` is the selection rate
that was asked for or, with none, the base rate of the favourable outcome.
"""

from enum import Enum, auto

import numpy as np

from fairshift.arrays import Floats, Mask
from fairshift.metrics.definitions import Metric
from fairshift.metrics.tally import Tally
from fairshift.text import Part, Text

_COLLAPSED = 0.25  # of the people who should get the rarer decision
SKILL_KEPT = 0.5  # a stricter setting is worth having only with this much of the skill


class Flaw(Enum):
    """The way in which a classifier is degenerate."""

    ONE_DECISION = auto()
    NO_SKILL = auto()


# What a model with each flaw does, to follow its name.
FLAW_WORDS = {
    Flaw.ONE_DECISION: "gives nearly everyone the same decision",
    Flaw.NO_SKILL: "is not significantly better than picking at random",
}
_NAME_WITH_FLAW = {
    Flaw.ONE_DECISION: "{name} (same decision for nearly all)",
    Flaw.NO_SKILL: "{name} (may be no better than random)",
}


def has_collapsed(everyone: Tally, expected: Floats | float) -> Mask:
    """Return whether the rarer decision goes to under a quarter of the people that it should.

    It is False where the `expected` selection rate is NaN.
    """
    selection_rate = everyone.rate(Metric.FAVOURABLE_RATE).value
    selects_too_few = selection_rate < _COLLAPSED * expected
    refuses_too_few = 1 - selection_rate < _COLLAPSED * (1 - expected)
    return np.asarray(np.where(selection_rate < 0.5, selects_too_few, refuses_too_few))


def lacks_skill(everyone: Tally) -> Mask:
    """Return whether the decisions are not significantly better than random ones.

    It is False where that cannot be measured: with no labels, or with few for the refused.
    """
    return np.asarray(everyone.skill().low <= 0) & ~everyone.has_selective_labels


def is_useless(everyone: Tally, expected: Floats | float) -> Mask:
    """Return, for each setting, whether it has either flaw."""
    return has_collapsed(everyone, expected) | lacks_skill(everyone)


def flaw_of(everyone: Tally, expected: float) -> Flaw | None:
    """Return the flaw of a single setting, if it has one. A collapse is named first."""
    if has_collapsed(everyone, expected):
        return Flaw.ONE_DECISION
    if lacks_skill(everyone):
        return Flaw.NO_SKILL
    return None


def strictest_useful(everyone: Tally, expected: Floats) -> int:
    """Return the index of the most constrained setting that has no flaw, or else of the last.

    The settings run from the most constrained to the unconstrained model. On many rows a model that
    is all but random is still significantly better, so it must also keep half of the unconstrained
    model's Youden's J.
    """
    skill = everyone.skill().value
    is_weak = (skill < SKILL_KEPT * skill[-1]) & ~everyone.has_selective_labels
    useful = np.flatnonzero(~(is_useless(everyone, expected) | is_weak))
    return int(useful[0]) if len(useful) else len(skill) - 1


def with_flaw(name: Part, flaw: Flaw | None) -> Text:
    """Return a model's name, followed by its flaw in brackets if it has one."""
    if flaw is None:
        return Text.of(name)
    return Text(_NAME_WITH_FLAW[flaw], name=name)
