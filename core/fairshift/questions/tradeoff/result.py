"""The result of `Study.tradeoff`: a frontier of models, and any setting that was chosen on it.

A setting is chosen by hand (`c` or `point`), by a search of the frontier for a goal (`found`), or
by a search for alternatives to the current process (`alternatives`).
"""

from collections.abc import Mapping
from dataclasses import asdict, replace

import numpy as np
import pandas as pd

from fairshift.caching import cached_property
from fairshift.cohort.analysis_settings import AnalysisSettings
from fairshift.metrics.finding import Finding
from fairshift.metrics.operating import Costs
from fairshift.metrics.scorecard import Scorecard, overall_figures, scorecard_record
from fairshift.metrics.standard import Standard
from fairshift.notices import InputError, Notice
from fairshift.questions.analysis.frontier import Tradeoff, opening, trace
from fairshift.questions.analysis.workspace import Workspace
from fairshift.questions.options.signatures import takes
from fairshift.questions.options.tradeoff import AtOptions, FindOptions
from fairshift.questions.review.pinning import current_process_record
from fairshift.questions.review.pins import Pin, PinRecord
from fairshift.questions.review.report import review_report
from fairshift.questions.review.review import ALTERNATIVES_TITLE, Review, SectionKind, public_groups
from fairshift.questions.shared.frontier_words import (
    path_for_reading,
    scoring_sentence,
)
from fairshift.questions.shared.result import Record, Result, finding_record
from fairshift.questions.tradeoff.alternatives import (
    Alternative,
    Alternatives,
    SearchTerms,
    find_alternatives,
)
from fairshift.questions.tradeoff.alternatives_shown import (
    alternatives_card,
    alternatives_chart,
    alternatives_evidence,
    alternatives_record,
    alternatives_sheet,
)
from fairshift.questions.tradeoff.goal import Goal
from fairshift.questions.tradeoff.search import Search, search_frontier
from fairshift.questions.tradeoff.search_shown import search_notice
from fairshift.questions.tradeoff.setting import SettingResult, point_record
from fairshift.render.blocks import (
    Aside,
    Block,
    Charts,
    Download,
    Facts,
    Heading,
)
from fairshift.render.card import Card
from fairshift.render.comparison import moves_sheet
from fairshift.render.finding import worded
from fairshift.render.html import Report
from fairshift.render.phrases import PRECISION_IS_RECALL, describe_operating_point, opening_notices
from fairshift.render.scene import Chart
from fairshift.text import Audience, Text, as_plain


class TradeoffResult(Result):
    """What fairness costs, from the strictest model to the unconstrained one.

    Attributes
    ----------
    points : pandas.DataFrame
        A row for each point, strictest first: `c`, `threshold`, the scorecard's figures, and the
        `covariance` that c limits, as achieved on held-out rows.
    chosen : Setting or None
        The setting that `c`, `point`, `min_impact_ratio` or `alternatives` asked for, if any.
    finding : Finding
        That of the chosen setting. With none it is about the current process, if alternatives were
        sought, and otherwise about the loosest setting that meets the standard, or the nearest.
    today : Scorecard or None
        The current process, on the same rows.
    candidates : pandas.DataFrame
        The alternatives that were tried: `kind`, `description` and the scorecard's figures.
    """

    def __init__(
        self,
        work: Workspace,
        settings: AnalysisSettings,
        standard: Standard,
        *,
        point: int | None = None,
        goal: Goal | None = None,
        terms: SearchTerms | None = None,
    ) -> None:
        """Run any search that is asked for, and choose a setting.

        A `goal` searches the frontier, and `terms` search for alternatives. If a `point` or an
        exact c is given, that setting is chosen, and is only checked against a stated target.
        """
        roles = settings.roles
        roles.check_bands()
        if roles.label and not (roles.protected or roles.marks_new or work.sources.new):
            raise InputError(
                "Choose a protected attribute: a column such as sex or age, whose groups are to "
                "be compared.",
                "protected",
            )
        self._work = work
        self._asked = settings.operating_point
        self.standard = standard
        self.audience = Audience(roles.display_names)
        self.alternatives = find_alternatives(work, settings, terms) if terms else None
        self.settings = opening(work, settings)
        self.found = self.search(goal) if goal else None
        self.chosen = self.setting_found(self.found) if self.found else None
        if point is not None or settings.exact_c is not None:
            self.chosen = self.at(c=settings.exact_c, point=point)
            if standard.has_target:
                self.chosen.meets_target = self.chosen.finding.passes(roles.beyond_chance)
        elif self.alternatives and self.alternatives.best:
            self.chosen = self.setting_of(self.alternatives.best)

    @cached_property
    def analysis(self) -> Tradeoff:
        return trace(self._work, self.settings)

    @property
    def opening_notices(self) -> list[Notice]:
        """The notice that the selection rate matches the base rate, if that was our own choice."""
        cutoff = self.analysis.frontier.cutoff
        return opening_notices(self._asked, self.settings.operating_point, cutoff)

    @property
    def points(self) -> pd.DataFrame:
        frontier = self.analysis.frontier
        curve = self.analysis.metrics
        c_values = np.array([point.c for point in frontier.points], float)
        figures = overall_figures(curve.counts, curve.costs)
        columns = {"c": c_values, "threshold": frontier.thresholds, **figures}
        return pd.DataFrame(columns | {"covariance": self.analysis.covariances})

    @property
    def today(self) -> Scorecard | None:
        counts = self.analysis.today
        if not counts:
            return None
        return Scorecard.of(counts.without_main_groups(), self.analysis.metrics.costs)

    @property
    def candidates(self) -> pd.DataFrame:
        rows = []
        for candidate in self._tried:
            figures = overall_figures(candidate.counts, self.analysis.metrics.costs)
            rows.append(_candidate_names(candidate) | figures)
        return pd.DataFrame(rows)

    @property
    def _tried(self) -> tuple[Alternative, ...]:
        return self.alternatives.tried if self.alternatives else ()

    def unmet(self) -> Mapping[str, Finding] | None:
        return {"": self.finding} if self._misses_stated_target() else None

    def _misses_stated_target(self) -> bool:
        if self.chosen:
            return self.chosen.meets_target is False  # None means that no target was stated
        alternatives = self.alternatives
        if alternatives and alternatives.terms.is_required:
            # No alternative was chosen, so the current process itself must meet the goal.
            is_unfair = alternatives.terms.goal.seeks_target and not self.finding.passes()
            return bool(alternatives.missed) or is_unfair
        return self.found is not None and not self.found.is_met

    @cached_property
    def discussed(self) -> SettingResult:
        """The chosen setting or, with none, the loosest that meets the standard, or the nearest."""
        if self.chosen:
            return self.chosen
        point = self.analysis.leading_point(self.standard)
        return SettingResult(
            self._work, self.analysis, point, self.standard, self.found, self.alternatives
        )

    @property
    def finding(self) -> Finding:
        if self.chosen or not self.alternatives:
            return self.discussed.finding
        return worded(self._todays.process.finding(self.standard), self.card)

    @property
    def card(self) -> Card:
        if self.alternatives is None:
            return self.discussed.card
        best = self.alternatives.best
        shown = best.process if best else self._todays.process
        return alternatives_card(self.alternatives, shown)

    @cached_property
    def _todays(self) -> PinRecord:
        """The current process, as a pin would record it."""
        return current_process_record(self._work, self.analysis)

    def all_notices(self) -> list[Notice]:
        return [*self.discussed.all_notices(), *self.opening_notices]

    @takes(AtOptions)
    def at(self, asked: AtOptions) -> SettingResult:
        """Choose a setting by hand, in one way. A `c` between two points is fitted exactly.

        {parameters}
        """
        if len(asked.stated()) != 1:
            raise InputError("Choose one setting, in one way.", "c", "point", "candidate")
        if asked.candidate is not None:
            return self._at_candidate(asked.candidate)
        if asked.c is not None:
            return self._at_c(asked.c)
        return self._at_point(asked.point)

    def _at_candidate(self, index: int) -> SettingResult:
        if not 0 <= index < len(self._tried):
            template = "Choose one of the {count} candidates, counting from 0."
            raise InputError(Text(template, count=len(self._tried)), "candidate")
        return self.setting_of(self._tried[index])

    def _at_c(self, c: float) -> SettingResult:
        result = self.analysis
        exact = replace(result.settings, exact_c=c)  # which also refuses a c that cannot apply
        fitted = [point.c for point in result.frontier.points]
        unconstrained_c = fitted[-1] or 0
        if c not in fitted and c < unconstrained_c:
            result = trace(self._work, exact)
        return SettingResult(self._work, result, result.point_for(c), self.standard)

    def _at_point(self, index: int) -> SettingResult:
        last = len(self.analysis.frontier.points) - 1
        if not 0 <= index <= last:
            raise InputError(Text("The point must lie between 0 and {last}.", last=last), "point")
        return SettingResult(self._work, self.analysis, index, self.standard)

    @takes(FindOptions)
    def find(self, asked: FindOptions) -> SettingResult:
        """Find the setting with the fewest errors, or the least cost, that meets a target.

        The search keeps the operating point, goes on past c = 0, and stops at the first that is
        shown to meet the target.
        If no useful setting meets the target it gives the nearest, whose `meets_target` is False.

        {parameters}

        Raises
        ------
        ValueError
            If every setting gives nearly everyone one decision, or is no better than random.
        """
        search = self.search(Goal.asked(asked, self.settings.notion))
        setting = self.setting_found(search)
        if setting is None:
            notice = search_notice(search)
            raise InputError(notice.message, *notice.settings)
        return setting

    def search(self, goal: Goal) -> Search:
        return search_frontier(self._work, self.analysis, goal)

    def quotable(self) -> set[str]:
        return self.discussed.quotable()

    def figures(self) -> Record:
        result = self.analysis
        costs = result.metrics.costs
        record: Record = {
            **finding_record(self.finding),
            "rows": asdict(result.rows),
            "features": result.frontier.final.path.encoder.columns,
            "points": [point_record(result, at) for at in range(len(result.frontier.points))],
        }
        if result.fits.method:
            record["method"] = result.fits.method
        if result.today:
            record["today"] = scorecard_record(result.today.without_main_groups(), costs)
        if self.chosen:
            record["chosen"] = self.chosen.own_record()
            if self.settings.exact_c is not None:
                record["chosen"]["c"] = self.settings.exact_c
        elif self.found or self.alternatives:
            record["chosen"] = None
        if self.alternatives:
            record |= _alternatives_figures(self.alternatives, costs)
        return record

    def as_report(self) -> Report:
        if self.alternatives and not self.chosen:  # its finding is about the current process
            review = Review().with_pin(Pin(self._todays), self.standard)
            return review_report(self.noted(review))
        return self.discussed.as_report()

    def chart(self) -> Chart:
        if self.alternatives:
            return alternatives_chart(self.alternatives)
        chart = self.discussed.chart()
        if self.chosen:
            return chart
        return replace(chart, moving=())  # no ring, since no setting was chosen

    def blocks(self) -> list[Block]:
        setting = self.discussed
        result = setting.analysis
        blocks: list[Block] = [self.card]
        if self.alternatives:
            blocks.append(alternatives_sheet(self.alternatives))
            if not self.chosen:
                return blocks
        else:
            blocks.append(path_for_reading(result.metrics, setting.index, self.standard))
            blocks.append(Aside(setting.scale))
        if result.today:
            blocks.append(moves_sheet(result.process(setting.index)))
        blocks += setting.group_blocks()

        operating_point = result.settings.operating_point
        footnote = Aside(
            Text("Operating point: {rule}.", rule=describe_operating_point(operating_point)),
            PRECISION_IS_RECALL if operating_point.rate == "labels" else "",
            scoring_sentence(result.split),
        )
        return [*blocks, footnote]

    def search_blocks(self) -> tuple[list[Block], list[Block]]:
        """Return a page's two parts on the search for alternatives: its chart, and its table."""
        alternatives = self.alternatives
        assert alternatives is not None

        def everything_tried() -> pd.DataFrame:
            return alternatives_sheet(alternatives, whole=True).as_frame()

        chart: list[Block] = [Charts(self.chart()), Facts(alternatives_evidence(alternatives))]
        table: list[Block] = [
            Heading("The main candidates"),
            alternatives_sheet(alternatives),
            Download("All that was tried, as CSV", "tried.csv", everything_tried),
        ]
        return chart, table

    def noted(self, review: Review) -> Review:
        """Return the review with a section on this search for alternatives."""
        assert self.alternatives is not None
        record = alternatives_record(self._work, self.alternatives, ALTERNATIVES_TITLE)
        sha256 = self._work.files.table.sha256
        public = public_groups(self.alternatives.today)
        return review.with_sections(SectionKind.ALTERNATIVES, sha256, record, public)

    def setting_of(self, candidate: Alternative) -> SettingResult:
        """Return one of the alternatives as a setting. Only the best is held to the target."""
        result = trace(self._work, candidate.settings)
        setting = SettingResult(
            self._work, result, candidate.index, self.standard, alternatives=self.alternatives
        )
        if self.alternatives and candidate is not self.alternatives.best:
            setting.meets_target = None
        return setting

    def setting_found(self, found: Search) -> SettingResult | None:
        """Return the setting that a search of the frontier chose, if it chose any."""
        if not found.choice:
            return None
        point = found.choice.point
        return SettingResult(self._work, found.result, point, found.goal.standard, found)


def _candidate_names(candidate: Alternative) -> Record:
    return {"kind": candidate.kind, "description": as_plain(candidate.process.name)}


def _alternatives_figures(alternatives: Alternatives, costs: Costs | None) -> Record:
    """Return the JSON keys that a search for alternatives adds."""
    candidates = [
        {
            **_candidate_names(candidate),
            "is_chosen": candidate is alternatives.best,
            "verdict": alternatives.verdict_on(candidate),
            "change": asdict(alternatives.loss_of(candidate)),
            "scorecard": scorecard_record(candidate.counts, costs),
        }
        for candidate in alternatives.tried
    ]
    return {
        "verdict": alternatives.verdict,
        "stability": alternatives.stability,
        "candidates": candidates,
    }
