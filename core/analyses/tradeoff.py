"""What does making the model fair cost?"""

from dataclasses import dataclass

from fairshift.analyses.cautions import group_cautions
from fairshift.analyses.cohort import Cohort, RowCounts, gather, suspect_features
from fairshift.analyses.curve import Curve
from fairshift.analyses.plan import Plan, Scoring, make_plan
from fairshift.analyses.settings import Settings, Sources
from fairshift.arrays import Ints
from fairshift.models.frontier import Frontier, Point
from fairshift.models.linear import LinearFamily, fit_linear
from fairshift.models.training import Training
from fairshift.notices import InputError, Notice, Progress, silent


@dataclass(frozen=True, eq=False)
class Tradeoff:
    """`final` holds the models that a user takes away, one for each of the frontier's points."""

    cohort: Cohort
    plan: Plan
    frontier: Frontier
    final: LinearFamily
    notices: tuple[Notice, ...]

    @property
    def rows(self) -> RowCounts:
        return self.cohort.row_counts(len(self.frontier.people))

    def curve(self, threshold: float) -> Curve:
        return Curve.of(self.frontier, threshold, self.cohort.outcome)

    def point_for(self, c: float) -> int:
        """The loosest point that meets this c."""
        return max(at for at, point in enumerate(self.frontier.points) if point.c <= c)


def analyse_tradeoff(sources: Sources, settings: Settings, progress: Progress = silent) -> Tradeoff:
    cohort = gather(sources, settings.roles)
    if not cohort.people.attributes:
        raise InputError(
            "Choose a protected attribute (--protected): a column such as sex or age, whose "
            "groups are to be compared."
        )
    plan = make_plan(cohort, settings.seed)

    def fit(rows: Ints, like: LinearFamily | None = None) -> LinearFamily:
        training = Training(
            cohort.fit_encoder(rows), cohort.feature_frame(rows), cohort.people.take(rows)
        )
        return fit_linear(
            training, per_group=settings.per_group, exact_c=settings.exact_c, like=like
        )

    progress(0.05, "Fitting the frontier")
    final = fit(plan.final)
    scorers = []
    for at, fold in enumerate(plan.folds, start=1):
        progress(0.9 * at / (len(plan.folds) + 1), "Scoring rows that were held out")
        family = fit(fold.fit, final) if plan.scoring is Scoring.OUT_OF_FOLD else final
        scorers.append(family.scorer(cohort.feature_frame(fold.scored)))
    largest = final.path.c[-1]
    points = tuple(Point(float(c), float(c / largest) if largest else 1.0) for c in final.path.c)
    frontier = Frontier(points, cohort.people.take(plan.scored), scorers)

    notices = [notice for _, notice in suspect_features(cohort)]
    if final.forced_constant:
        message = (
            "At c = 0 the constraints leave the features no freedom, so the model gives everyone "
            "one score. Protect fewer groups, or add columns."
        )
        notices.append(Notice("constant_model", message, warning=True))
    notices += [*group_cautions(frontier.table[0, 0]), *cohort.notices]
    return Tradeoff(cohort, plan, frontier, final, tuple(notices))
