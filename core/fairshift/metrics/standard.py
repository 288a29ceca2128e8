"""The user's standard of fairness: a notion, such as equal opportunity, and its target.

The notion says which rate is compared between groups. The target is either a least ratio,
lower / higher ≥ t, as in the four-fifths rule, or a widest gap, higher − lower ≤ t.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from fairshift.arrays import Floats, Mask
from fairshift.enums import Notion
from fairshift.metrics.definitions import FOUR_FIFTHS, NOTION_GAPS, Metric
from fairshift.metrics.rates import Rate
from fairshift.notices import InputError
from fairshift.text import Text

USUAL_GAP = 0.05  # our convention: only the four-fifths rule has a legal source
_GAP_DECIMALS = 12  # a gap is rounded, so that 55% less 50% is exactly 0.05


@dataclass(frozen=True)
class Criterion:
    """One test of a notion: the least ratio, or else the widest gap, between two groups' rates."""

    notion: Notion = Notion.PARITY
    target: float = FOUR_FIFTHS
    is_ratio: bool = True

    @classmethod
    def usual(cls, notion: Notion) -> "Criterion":
        """Return the default: the four-fifths rule for parity, and otherwise a gap of 0.05."""
        if notion is Notion.PARITY:
            return cls()
        return cls(notion, USUAL_GAP, is_ratio=False)

    @property
    def metric(self) -> Metric:
        """The figure that is held to the target."""
        return Metric.IMPACT_RATIO if self.is_ratio else NOTION_GAPS[self.notion]

    @property
    def wide_target(self) -> float:
        """The limit twice as far from equality as the target t: t² for a ratio, 2t for a gap.

        To pass, decisions that were already made need a confidence bound that clears it. A bound
        that had to clear t itself would seldom pass even equal rates.
        """
        return self.target**2 if self.is_ratio else 2 * self.target

    def figure(self, lower: Rate, higher: Rate) -> Floats:
        """Return the ratio lower / higher, or else the gap higher − lower."""
        if self.is_ratio:
            return lower.over(higher)
        return np.round(higher.value - lower.value, _GAP_DECIMALS)

    def margin(self, figure: Any, limit: float | None = None) -> Floats:
        """Return by how much a figure clears the target, or another `limit`. A miss is negative."""
        if limit is None:
            limit = self.target
        return self.metric.direction * (np.asarray(figure) - limit)

    def is_missed_by(self, figure: Any) -> Mask:
        """Return whether a ratio or gap is on the wrong side of the target. NaN is not."""
        return self.margin(figure) < 0


@dataclass(frozen=True)
class Standard:
    """A notion with the targets that were stated for it. With neither, it has its usual target.

    `min_impact_ratio` is always about selection rates, and `max_gap` about the notion's own rate.
    """

    notion: Notion = Notion.PARITY
    min_impact_ratio: float | None = None
    max_gap: float | None = None

    def __post_init__(self) -> None:
        if self.min_impact_ratio is not None and not 0 <= self.min_impact_ratio <= 1:
            message = Text(
                "The impact ratio must lie between 0 and 1, such as 0.8, and not {ratio:g}.",
                ratio=self.min_impact_ratio,
            )
            raise InputError(message, "min_impact_ratio")
        if self.max_gap is not None and not 0 <= self.max_gap <= 1:
            message = Text(
                "The gap must be a share, such as 0.05 for 5 percentage points, and not {gap:g}.",
                gap=self.max_gap,
            )
            raise InputError(message, "max_gap")

    @classmethod
    def asked(cls, notion: Notion, ratio: float | None, gap: float | None) -> "Standard":
        """Return the standard that a user asks for, and refuse a target of exact equality.

        No sample could show that. A stored standard is opened without this check.
        """
        if ratio == 1:
            raise InputError(
                "A ratio of 1 can never be shown, since any two rates differ a little by sampling "
                "error. Ask for less, such as 0.9.",
                "min_impact_ratio",
            )
        if gap == 0:
            raise InputError(
                "A gap of 0 can never be shown, since any two rates differ a little by sampling "
                "error. Allow a little, such as 0.02.",
                "max_gap",
            )
        return cls(notion, ratio, gap)

    @property
    def has_target(self) -> bool:
        """Whether a target was stated, so that the verdict sets the exit status."""
        return self.min_impact_ratio is not None or self.max_gap is not None

    @property
    def criteria(self) -> tuple[Criterion, ...]:
        """The one or two criteria that must all be met, the notion's own first."""
        stated = []
        if self.max_gap is not None:
            stated.append(Criterion(self.notion, self.max_gap, is_ratio=False))
        if self.min_impact_ratio is not None:
            stated.append(Criterion(Notion.PARITY, self.min_impact_ratio))
        return tuple(stated) or (Criterion.usual(self.notion),)

    @property
    def targets(self) -> tuple[float | None, float | None]:
        """The least ratio and the widest gap, stated or usual. One that is not required is None."""
        least_ratio = widest_gap = None
        for criterion in self.criteria:
            if criterion.is_ratio:
                least_ratio = criterion.target
            else:
                widest_gap = criterion.target
        return least_ratio, widest_gap

    @property
    def main(self) -> Criterion:
        """The criterion that charts and searches follow."""
        return self.criteria[0]

    @property
    def needs_outcomes(self) -> bool:
        """Whether it needs true labels, as every notion but demographic parity does."""
        return self.main.notion is not Notion.PARITY

    def keywords(self) -> dict[str, Any]:
        """Return the keyword arguments that ask a method of `Study` for this standard."""
        return {name: value for name, value in vars(self).items() if value is not None}
