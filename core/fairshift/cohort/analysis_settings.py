"""What an analysis is given: tables, and everything that the user has set."""

from dataclasses import dataclass, field, replace

from sklearn.base import BaseEstimator

from fairshift.enums import CONSTRAINTS, Direction, Discriminator, Method, ModelKind, Notion
from fairshift.metrics.operating import OperatingPoint
from fairshift.models.learners import learner_for
from fairshift.models.model_path import Learner
from fairshift.notices import InputError
from fairshift.people.roles import Roles
from fairshift.reading.table import Table

MAX_SEED = 2**31 - 1


@dataclass(frozen=True)
class Sources:
    """`test` holds the rows to score, and `new` a new population, where they are files."""

    table: Table
    test: Table | None = None
    new: Table | None = None


@dataclass(frozen=True)
class AdaptationSettings:
    """`None` leaves the method, or the weight of each new row, to be chosen from the data."""

    method: Method | None = None
    discriminator: Discriminator = Discriminator.LOGISTIC
    new_weight: float | None = None

    def __post_init__(self) -> None:
        if self.new_weight is not None and not 0 < self.new_weight <= 1e6:
            raise InputError(
                "The weight of a new row must be above 0, and at most a million.", "new_weight"
            )


@dataclass(frozen=True)
class AnalysisSettings:
    """`per_group` scales each covariance by its group's size; `exact_c` adds a frontier point."""

    roles: Roles
    seed: int = 0
    per_group: bool = False
    exact_c: float | None = None
    model: ModelKind | BaseEstimator = ModelKind.ADDITIVE
    notion: Notion = Notion.PARITY
    close_gap: bool = False
    adaptation: AdaptationSettings = field(default_factory=AdaptationSettings)
    operating_point: OperatingPoint = field(default_factory=OperatingPoint)
    directions: tuple[tuple[str, Direction], ...] = ()

    def __post_init__(self) -> None:
        if not 0 <= self.seed <= MAX_SEED:
            raise InputError(f"The seed must lie between 0 and {MAX_SEED:,}.", "seed")
        if self.notion not in CONSTRAINTS:
            raise InputError("No model can be constrained to equal precision.", "notion")
        if self.exact_c is not None and not 0 <= self.exact_c < float("inf"):
            raise InputError(f"c must be a number of 0 or more, and {self.exact_c:g} is not.", "c")
        if self.exact_c is not None and not self.learner.has_c:
            raise InputError(
                "Only the additive model and logistic regression have a c. For another model, "
                "state a target instead.",
                "min_impact_ratio",
            )

    @property
    def learner(self) -> Learner:
        return learner_for(self.model)

    def at_todays_rate(self) -> "AnalysisSettings":
        """Where there is a process today, its rate is the default. Costs then only price errors."""
        if self.roles.today is None or self.operating_point.has_rule:
            return self
        return replace(self, operating_point=replace(self.operating_point, rate="today"))

    def with_method(self, method: Method | None) -> "AnalysisSettings":
        return replace(self, adaptation=replace(self.adaptation, method=method))

    def before_operating_point(self) -> "AnalysisSettings":
        """Only what the slow fits depend on, so that they can be reused."""
        return replace(self, close_gap=False, operating_point=OperatingPoint())

    def without_constraint(self) -> "AnalysisSettings":
        """Only what unconstrained models depend on."""
        adaptation = self.with_method(None).adaptation
        return AnalysisSettings(self.roles, self.seed, model=self.model, adaptation=adaptation)
