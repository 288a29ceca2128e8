"""The user's standard of fairness: a notion, and the target that it is held to."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from fairshift.arrays import Floats, Mask
from fairshift.enums import Notion
from fairshift.metrics.definitions import FOUR_FIFTHS, NOTION_GAPS, Metric
from fairshift.metrics.rates import Rate
from fairshift.notices import InputError

USUAL_GAP = 0.05  # our convention: only the four-fifths rule has a legal source
_PLACES = 12  # so that 55% less 50% is exactly 0.05


@dataclass(frozen=True)
class Criterion:
    """One test of a notion: the least ratio, or else the widest gap, between two groups' rates."""

    notion: Notion = Notion.PARITY
    target: float = FOUR_FIFTHS
    is_ratio: bool = True

    @classmethod
    def usual(cls, notion: Notion) -> "Criterion":
        return cls() if notion is Notion.PARITY else cls(notion, USUAL_GAP, is_ratio=False)

    @property
    def metric(self) -> Metric:
        return Metric.IMPACT_RATIO if self.is_ratio else NOTION_GAPS[self.notion]

    @property
    def wide_target(self) -> float:
        """Twice as far from equality: what a pass of decisions already made must rule out."""
        return self.target**2 if self.is_ratio else 2 * self.target

    def figure(self, lower: Rate, higher: Rate) -> Floats:
        """The ratio of two rates, or the gap between them."""
        if self.is_ratio:
            return lower.over(higher)
        return np.round(higher.value - lower.value, _PLACES)

    def margin(self, figure: Any, limit: float | None = None) -> Floats:
        """By how much a figure clears the target, or another `limit`. A miss is negative."""
        limit = self.target if limit is None else limit
        return self.metric.direction * (np.asarray(figure) - limit)

    def is_missed_by(self, figure: Any) -> Mask:
        return self.margin(figure) < 0


@dataclass(frozen=True)
class Standard:
    """A notion with the targets that were stated for it. With neither, it has its usual target.

    `min_impact_ratio` is always about selection rates, and `max_gap` about the notion.
    """

    notion: Notion = Notion.PARITY
    min_impact_ratio: float | None = None
    max_gap: float | None = None

    def __post_init__(self) -> None:
        ratio, gap = self.min_impact_ratio, self.max_gap
        if ratio is not None and not 0 <= ratio <= 1:
            raise InputError(
                f"The impact ratio must lie between 0 and 1, such as 0.8, and not {ratio:g}.",
                "min_impact_ratio",
            )
        if gap is not None and not 0 <= gap <= 1:
            raise InputError(
                f"The gap must be a share, such as 0.05 for 5 percentage points, and not {gap:g}.",
                "max_gap",
            )

    @classmethod
    def asked(cls, notion: Notion, ratio: float | None, gap: float | None) -> "Standard":
        """A standard that some table could meet. A stored one is opened without this check."""
        never = "can never be shown, since any two rates differ a little by chance."
        if ratio == 1:
            raise InputError(f"A ratio of 1 {never} Ask for less, such as 0.9.", "min_impact_ratio")
        if gap == 0:
            raise InputError(f"A gap of 0 {never} Allow a little, such as 0.02.", "max_gap")
        return cls(notion, ratio, gap)

    @property
    def has_target(self) -> bool:
        """Whether a target was stated, which makes the verdict a gate."""
        return self.min_impact_ratio is not None or self.max_gap is not None

    @property
    def criteria(self) -> tuple[Criterion, ...]:
        """Those that must all be met, the notion's own first."""
        stated = []
        if self.max_gap is not None:
            stated.append(Criterion(self.notion, self.max_gap, is_ratio=False))
        if self.min_impact_ratio is not None:
            stated.append(Criterion(Notion.PARITY, self.min_impact_ratio))
        return tuple(stated) or (Criterion.usual(self.notion),)

    @property
    def targets(self) -> tuple[float | None, float | None]:
        """The ratio and the gap that are required, whether stated or usual."""
        by_kind = {each.is_ratio: each.target for each in self.criteria}
        return by_kind.get(True), by_kind.get(False)

    @property
    def main(self) -> Criterion:
        """The criterion that charts and searches follow."""
        return self.criteria[0]

    @property
    def needs_outcomes(self) -> bool:
        return self.main.notion is not Notion.PARITY

    def keywords(self) -> dict[str, Any]:
        """Those of `Study`'s methods that ask for it."""
        return {name: value for name, value in vars(self).items() if value is not None}
