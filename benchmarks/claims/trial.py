"""One row of the trial: how often something happened, against the bar that it must clear."""

from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Claim:
    """`outcomes` has one entry for each time that the `statement` could have been made."""

    statement: str
    world: str
    outcomes: Sequence[bool]
    at_most: float = 1.0
    at_least: float = 0.0

    @property
    def share(self) -> float:
        return sum(self.outcomes) / len(self.outcomes)

    @property
    def holds(self) -> bool:
        return self.at_least <= self.share <= self.at_most

    def row(self) -> list[str]:
        bar = f"≥ {self.at_least:.0%}" if self.at_least else f"≤ {self.at_most:.0%}"
        has_bar = self.at_least > 0 or self.at_most < 1
        share = f"{self.share:.1%}" if self.holds else f"**{self.share:.1%}**"
        return [self.statement, self.world, f"{len(self.outcomes):,}", share, bar * has_bar]


def false_alarms(statement: str, world: str, outcomes: Sequence[bool]) -> Claim:
    """A statement made beyond chance, in worlds with no effect."""
    return Claim(statement, world, outcomes, at_most=0.06)


def coverage(interval: str, world: str, outcomes: Sequence[bool]) -> Claim:
    return Claim(f"{interval} covers the truth", world, outcomes, at_least=0.93)
