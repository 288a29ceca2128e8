"""The notions of fairness. Each is the same constraint, on other rows."""

from enum import StrEnum

from fairshift.metrics.definitions import Metric
from fairshift.tables.labels import NEGATIVE, POSITIVE


class Notion(StrEnum):
    PARITY = "parity"
    OPPORTUNITY = "opportunity"
    ODDS = "odds"

    @property
    def gap(self) -> Metric:
        return Metric(f"{self}_gap")

    def sides(self, favourable_is_positive: bool) -> tuple[int | None, ...]:
        """The labels within which groups are compared. `None` is every row, labelled or not."""
        if self is Notion.OPPORTUNITY:
            return (POSITIVE if favourable_is_positive else NEGATIVE,)
        return (NEGATIVE, POSITIVE) if self is Notion.ODDS else (None,)
