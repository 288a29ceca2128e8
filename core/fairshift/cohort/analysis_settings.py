"""The inputs of an analysis, as frozen data: its tables, and everything that the user has set."""

from dataclasses import dataclass, field, replace

from sklearn.base import BaseEstimator

from fairshift.enums import CONSTRAINTS, Direction, Discriminator, Method, ModelKind, Notion
from fairshift.metrics.operating import OperatingPoint
from fairshift.models.learners import learner_for
from fairshift.models.model_path import Learner
from fairshift.notices import InputError
from fairshift.people.roles import Roles
from fairshift.reading.table import Table
from fairshift.text import Text

MAX_SEED = 2**31 - 1  # the largest signed 32-bit integer
_MAX_NEW_WEIGHT = 1e6


@dataclass(frozen=True)
class Sources:
    """The main table, and any further files: a `test` set to score, and a `new` population."""

    table: Table
    test: Table | None = None
    new: Table | None = None


@dataclass(frozen=True)
class AdaptationSettings:
    """How to adapt a model to a new population. What is None is chosen from the data.

    The `discriminator` tells old rows from new, for importance weights. `new_weight` is the sample
    weight of each new row.
    """

    method: Method | None = None
    discriminator: Discriminator = Discriminator.LOGISTIC
    new_weight: float | None = None

    def __post_init__(self) -> None:
        if self.new_weight is not None and not 0 < self.new_weight <= _MAX_NEW_WEIGHT:
            message = Text("The weight of a new row must be above 0, and at most a million.")
            raise InputError(message, "new_weight")


@dataclass(frozen=True)
class AnalysisSettings:
    """Everything that the user has set, apart from the tables.

    Attributes
    ----------
    per_group
        Whether each group's covariance is scaled by that group's size.
    exact_c
        A covariance threshold to fit, beside those of the frontier's own grid.
    close_gap
        Whether the frontier goes on past c = 0, to close the gap that is left in the decisions.
    operating_point
        How scores become decisions.
    directions
        Monotonicity constraints of the additive model, by column.
    """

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
            message = Text("The seed must lie between 0 and {highest:,}.", highest=MAX_SEED)
            raise InputError(message, "seed")
        if self.notion not in CONSTRAINTS:
            raise InputError(Text("No model can be constrained to equal precision."), "notion")
        if self.exact_c is not None:
            self._check_c(self.exact_c)

    def _check_c(self, c: float) -> None:
        if not 0 <= c < float("inf"):
            message = Text(
                "The covariance threshold c must be a number of 0 or more, and {c} is not.",
                c=f"{c:g}",
            )
            raise InputError(message, "c")
        if not self.learner.has_c:
            message = Text(
                "Only the additive model and logistic regression have a covariance threshold c. "
                "For another model, state a target instead."
            )
            raise InputError(message, "min_impact_ratio")

    @property
    def learner(self) -> Learner:
        return learner_for(self.model)

    def at_todays_rate(self) -> "AnalysisSettings":
        """Return the settings at the current process's selection rate, if that is the default.

        It is if there is such a process, and the user has set no threshold, rate or number of
        places. Any costs then only price the errors.
        """
        if self.roles.today is None or self.operating_point.has_rule:
            return self
        return replace(self, operating_point=replace(self.operating_point, rate="today"))

    def with_method(self, method: Method | None) -> "AnalysisSettings":
        return replace(self, adaptation=replace(self.adaptation, method=method))

    def before_operating_point(self) -> "AnalysisSettings":
        """Return only the settings that the slow fits depend on, so that those can be reused."""
        return replace(self, close_gap=False, operating_point=OperatingPoint())

    def without_constraint(self) -> "AnalysisSettings":
        """Return only the settings that unconstrained models depend on."""
        adaptation = self.with_method(None).adaptation
        return AnalysisSettings(self.roles, self.seed, model=self.model, adaptation=adaptation)
