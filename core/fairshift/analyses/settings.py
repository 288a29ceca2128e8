"""What an analysis is given: tables, and everything that the user has set."""

from dataclasses import dataclass, field, replace
from enum import StrEnum

from fairshift.fairness.notions import Notion
from fairshift.models.model_path import Constraint
from fairshift.models.training import ModelKind
from fairshift.notices import InputError
from fairshift.shift.discriminator import Discriminator
from fairshift.tables.roles import Roles
from fairshift.tables.table import Table

MAX_SEED = 2**31 - 1


@dataclass(frozen=True)
class Sources:
    """`test` holds the rows to score, and `new` a new population, where they are files."""

    table: Table
    test: Table | None = None
    new: Table | None = None


class Method(StrEnum):
    """Ways to train for a new population."""

    OLD_ONLY = "old_only"
    REWEIGHTED = "reweighted"
    NEW_ONLY = "new_only"
    UNION = "union"
    AUGMENTED = "augmented"
    COMBINED = "combined"


@dataclass(frozen=True)
class AdaptationSettings:
    """`None` leaves the method, or the weight of each new row, to be chosen from the data."""

    method: Method | None = None
    discriminator: Discriminator = Discriminator.LOGISTIC
    new_weight: float | None = None

    def __post_init__(self) -> None:
        if self.new_weight is not None and not 0 < self.new_weight <= 1e6:
            raise InputError("The weight of a new row must be above 0, and at most a million.")


@dataclass(frozen=True)
class Settings:
    """`per_group` scales each covariance by its group's size; `exact_c` adds a frontier point."""

    roles: Roles
    seed: int = 0
    per_group: bool = False
    exact_c: float | None = None
    model: ModelKind = ModelKind.LOGISTIC
    notion: Notion = Notion.PARITY
    close_gap: bool = False
    adaptation: AdaptationSettings = field(default_factory=AdaptationSettings)

    def __post_init__(self) -> None:
        if not 0 <= self.seed <= MAX_SEED:
            raise InputError(f"The seed must lie between 0 and {MAX_SEED:,}.")
        if self.exact_c is not None and not 0 <= self.exact_c < float("inf"):
            raise InputError(f"c must be a number of 0 or more, and {self.exact_c:g} is not.")
        if self.exact_c is not None and self.model is not ModelKind.LOGISTIC:
            raise InputError(
                "Only logistic regression has a c. For trees, state a target instead "
                "(--min-impact-ratio)."
            )

    @property
    def constraint(self) -> Constraint:
        return Constraint(self.notion, self.per_group, self.exact_c, self.close_gap)

    def with_method(self, method: Method | None) -> "Settings":
        return replace(self, adaptation=replace(self.adaptation, method=method))

    def without_constraint(self) -> "Settings":
        """Only what unconstrained models depend on, so that their results can be reused."""
        adaptation = self.with_method(None).adaptation
        return Settings(self.roles, self.seed, model=self.model, adaptation=adaptation)
