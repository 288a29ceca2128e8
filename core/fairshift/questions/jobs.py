"""The steps of each job, in order. Each step is keyed by all that it depends on, and no more."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, replace
from functools import partial

import pandas as pd

from fairshift.cohort.build import build_cohort_to_fit
from fairshift.cohort.plan import make_plan
from fairshift.cohort.settings import AdaptationSettings, Settings, Sources
from fairshift.metrics.finding import Pair
from fairshift.metrics.operating import OperatingPoint
from fairshift.models.model_path import Inputs
from fairshift.notices import Progress
from fairshift.options import ModelKind
from fairshift.people.left_out import left_out
from fairshift.people.roles import AuditedColumn, Roles
from fairshift.questions.audit.analysis import Audit, ScoredRows, read_column
from fairshift.questions.audit.causes import (
    NamedPair,
    OwnModel,
    ThreeModels,
    compare_three_models,
    without_column,
)
from fairshift.questions.monitor.analysis import Monitor, analyse_log
from fairshift.questions.monitor.log import LogSources, Monitoring, read_log
from fairshift.questions.review.pinning import Candidate, of_column, of_model
from fairshift.questions.review.pins import PinRecord
from fairshift.questions.review.review import Review, refit_differs
from fairshift.questions.shift.adaptation import DomainAdaptation
from fairshift.questions.shift.analysis import Shift, analyse_shift
from fairshift.questions.shift.details import LearningCurve, augmented_coefficients, learning_curve
from fairshift.questions.shift.fairness import FairnessUnderShift, analyse_fairness_under_shift
from fairshift.questions.start.overview import Overview, analyse_overview
from fairshift.questions.tradeoff.alternatives import Alternatives, SearchTerms, find_alternatives
from fairshift.questions.tradeoff.frontier import (
    Fits,
    Tradeoff,
    fit_adapted,
    fit_split,
    trace_frontier,
)
from fairshift.questions.tradeoff.search import Goal, Search, find_setting
from fairshift.questions.workspace import FileMark, Files, Memory, Result
from fairshift.reading.table import Table


@dataclass(frozen=True, eq=False)
class Jobs:
    """`files` says where the `sources` came from."""

    sources: Sources
    files: Files
    memory: Memory

    def with_new(self, new: Table, mark: FileMark) -> "Jobs":
        return Jobs(replace(self.sources, new=new), replace(self.files, new=mark), self.memory)

    def overview(self, roles: Roles) -> Overview:
        return self._kept("overview", roles, partial(analyse_overview, self.sources, roles))

    def tradeoff(self, settings: Settings) -> Tradeoff:
        settings, fits = self._fits(settings.at_todays_rate())
        return self._kept("frontier", settings, partial(trace_frontier, fits, settings))

    def opening(self, settings: Settings) -> Settings:
        """With no operating point: today's rate, or the labels' if 0.5 would collapse a model."""
        if settings.operating_point.is_stated or settings.roles.today:
            return settings.at_todays_rate()
        if not self.tradeoff(settings).metrics.has_collapsed.any():
            return settings
        return replace(settings, operating_point=OperatingPoint(rate="labels"))

    def search(self, result: Tradeoff, goal: Goal) -> Search:
        """It always goes on past c = 0, where the best settings often lie."""
        closed = replace(result.settings, close_gap=True)
        if result.settings.learner.has_c and not result.settings.close_gap:
            result = self._kept("frontier", closed, partial(trace_frontier, result.fits, closed))
        return self._kept("search", (result.settings, goal), partial(find_setting, result, goal))

    def alternatives(self, settings: Settings, brief: SearchTerms) -> Alternatives:
        costs = settings.operating_point.costs
        plain = replace(settings.before_operating_point(), model=ModelKind.LOGISTIC, exact_c=None)
        plain = replace(plain, operating_point=OperatingPoint(costs=costs))
        work = partial(find_alternatives, self.tradeoff, plain, brief)
        return self._kept("alternatives", (plain, brief), work)

    def column(self, roles: Roles) -> ScoredRows:
        return self._kept("column", roles, lambda _: read_column(self.sources, roles))

    def shift(self, settings: Settings) -> Shift:
        adaptation, point = self._adaptation(settings), settings.operating_point
        key = adaptation.settings, point
        return self._kept("shift", key, partial(analyse_shift, adaptation, point))

    def monitor(
        self,
        others: LogSources,
        marks: tuple[FileMark, ...],
        roles: Roles,
        asked: Monitoring,
        point: OperatingPoint,
        score: AuditedColumn | None = None,
    ) -> Monitor:
        """`marks` say where the `others` came from."""

        def work(progress: Progress) -> Monitor:
            progress(0, "Putting the log in order")
            log = read_log(self.sources.table, others, roles, asked, point, score)
            return analyse_log(log, asked.matters, progress)

        return self._kept("monitor", (marks, roles, asked, point, score), work)

    def learning_curve(self, shift: Shift) -> LearningCurve:
        key = shift.adaptation.settings, shift.cutoff
        return self._kept("learning", key, partial(learning_curve, shift))

    def coefficients(self, shift: Shift) -> pd.DataFrame:
        work = partial(augmented_coefficients, shift)
        return self._kept("coefficients", shift.adaptation.settings, work)

    def fairness_under_shift(self, settings: Settings) -> FairnessUnderShift:
        work = partial(analyse_fairness_under_shift, self.tradeoff(settings))
        return self._kept("under shift", settings, work)

    def three_models(self, settings: Settings, lead: Pair | NamedPair) -> ThreeModels | None:
        result = self._as_one_population(settings)
        pair = NamedPair(lead.attribute, lead.group, lead.against)
        work = partial(compare_three_models, result, pair)
        return self._kept("three models", (result.settings, pair), work)

    def without_column(self, settings: Settings, pair: NamedPair, column: str) -> OwnModel:
        result = self._as_one_population(settings)
        key = result.settings, pair, column
        return self._kept("without", key, lambda _: without_column(result, pair, column))

    def pinned_model(self, review: Review, name: str, result: Tradeoff, index: int) -> Review:
        return review.with_pin(name, self._of_model(result, index), self.files, self.tradeoff)

    def pinned_audit(
        self,
        review: Review,
        name: str,
        audit: Audit,
        settings: Settings,
        notes: tuple[str, ...] = (),
        *,
        alone: bool = False,
    ) -> Review:
        """Where a model can be fitted, a column is counted on its scored rows, beside it."""
        subject, baseline = audit.subject, None
        if subject.model:
            candidate = self._of_model(*subject.model)
        elif alone or not (subject.has_labels and subject.cohort.features):
            candidate = of_column(audit, settings, None)
        else:
            baseline = self.opening(settings).as_baseline()
            candidate = of_column(audit, settings, self.tradeoff(baseline))
        candidate = replace(candidate, notes=(*notes, *candidate.notes))
        trace = self.tradeoff if baseline or subject.model else None
        return review.with_pin(name, candidate, self.files, trace, baseline)

    def refit_differs(self, record: PinRecord) -> bool:
        return refit_differs(record, self.sources, self.tradeoff)

    def _of_model(self, result: Tradeoff, index: int) -> Candidate:
        """With what the command that repeats it must ask to use."""
        use = tuple(left_out(self.sources.table, result.cohort.features))
        return replace(of_model(result, index), used_on_request=use)

    def _as_one_population(self, settings: Settings) -> Tradeoff:
        roles, where = settings.roles, settings.roles.new_where
        if where and where.values:
            roles = replace(roles, new_where=None, ignore=(*roles.ignore, where.column))
        if Inputs.TODAY in settings.learner.reads:  # these questions are about the features
            settings = replace(settings, model=ModelKind.LOGISTIC)
        alone = Jobs(Sources(self.sources.table), Files(self.files.table), self.memory)
        plain = replace(settings, roles=roles, exact_c=None, adaptation=AdaptationSettings())
        return alone.tradeoff(alone.opening(plain))

    def _adaptation(self, settings: Settings) -> DomainAdaptation:
        plain = settings.without_constraint()
        return self._kept(
            "adaptation",
            plain,
            lambda _: DomainAdaptation(build_cohort_to_fit(self.sources, plain), plain),
        )

    def _fits(self, settings: Settings) -> tuple[Settings, Fits]:
        """The settings, with the method that was used for any new population, and their fits."""
        if self.sources.new is None and not settings.roles.marks_new:
            settings = settings.with_method(None)
            slow = settings.before_operating_point()
            return settings, self._kept("fits", slow, partial(self._fit_alone, slow))
        adaptation, point = self._adaptation(settings), settings.operating_point
        method = settings.adaptation.method or self._kept(
            "method", (adaptation.settings, point), lambda _: adaptation.recommended(point)
        )
        settings = settings.with_method(method)
        slow = settings.before_operating_point()
        return settings, self._kept("fits", slow, partial(fit_adapted, adaptation, method, slow))

    def _fit_alone(self, settings: Settings, progress: Progress) -> Fits:
        cohort = build_cohort_to_fit(self.sources, settings)
        return fit_split(cohort, make_plan(cohort, settings.seed), settings, progress)

    def _kept(self, step: str, key: Hashable, work: Callable[[Progress], Result]) -> Result:
        return self.memory((step, key, self.files), work)
