"""The result of a trade-off."""

from collections.abc import Mapping
from dataclasses import asdict, replace
from typing import Any

import numpy as np
import pandas as pd

from fairshift.caching import cached_property
from fairshift.cohort.analysis_settings import AnalysisSettings
from fairshift.metrics.finding import Finding
from fairshift.metrics.scorecard import Scorecard, overall_figures, scorecard_record
from fairshift.metrics.standard import Standard
from fairshift.notices import InputError, Notice
from fairshift.questions.analysis.frontier import Tradeoff, opening, trace
from fairshift.questions.analysis.workspace import Workspace
from fairshift.questions.options.signatures import takes
from fairshift.questions.options.tradeoff import AtOptions, FindOptions
from fairshift.questions.review.pinning import todays_record
from fairshift.questions.review.pins import Pin, PinRecord
from fairshift.questions.review.report import review_report
from fairshift.questions.review.review import ALTERNATIVES_TITLE, Review
from fairshift.questions.shared.frontier_words import (
    path_for_reading,
    scoring_sentence,
)
from fairshift.questions.shared.result import Record, Result, finding_record
from fairshift.questions.tradeoff.alternatives import (
    Alternative,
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
from fairshift.questions.tradeoff.pickling import for_a_refit
from fairshift.questions.tradeoff.search import Search, search_frontier
from fairshift.questions.tradeoff.search_shown import search_notice
from fairshift.questions.tradeoff.setting import SettingResult, point_record
from fairshift.render.blocks import (
    Aside,
    Block,
    Charts,
    Download,
    Heading,
    Sheet,
)
from fairshift.render.card import Card
from fairshift.render.comparison import moves_sheet
from fairshift.render.finding import worded
from fairshift.render.html import Report
from fairshift.render.phrases import PRECISION_IS_RECALL, describe_operating_point, opening_notices
from fairshift.render.scene import Chart
from fairshift.text import Audience


class TradeoffResult(Result):
    """What fairness costs, from the strictest model to the unconstrained one.

    Attributes
    ----------
    points : pandas.DataFrame
        A row for each point, strictest first: `c`, `threshold` and the scorecard's figures.
    chosen : Setting or None
        The setting that `c`, `point`, `min_impact_ratio` or `alternatives` asked for, if any.
    finding : Finding
        That of the chosen setting. With none it is about today's process, if alternatives were
        sought, and otherwise about the loosest setting that meets the standard, or the nearest.
    today : Scorecard or None
        Today's process, on the same rows.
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
        """A `goal` or `terms` start a search. Beside a `point` or a c, a target is a check."""
        roles = settings.roles
        roles.check_bands()
        if roles.label and not (roles.protected or roles.marks_new or work.sources.new):
            raise InputError(
                "Choose a protected attribute: a column such as sex or age, whose groups are to "
                "be compared.",
                "protected",
            )
        self._work, self._asked, self.standard = work, settings.operating_point, standard
        self.audience = Audience(roles.display_names)
        self.alternatives = found = find_alternatives(work, settings, terms) if terms else None
        self.settings = opening(work, settings)
        self.found = self.search(goal) if goal else None
        self.chosen = self.setting_found(self.found) if self.found else None
        if point is not None or settings.exact_c is not None:
            self.chosen = self.at(c=settings.exact_c, point=point)
            if standard.has_target:
                self.chosen.meets_target = self.chosen.finding.passes(roles.beyond_chance)
        elif found and found.best:
            self.chosen = self.setting_of(found.best)

    @cached_property
    def analysis(self) -> Tradeoff:
        return trace(self._work, self.settings)

    @property
    def opening_notices(self) -> list[Notice]:
        """Why it holds the labels' rate, if nobody asked it to."""
        cutoff = self.analysis.frontier.cutoff
        return opening_notices(self._asked, self.settings.operating_point, cutoff)

    @property
    def points(self) -> pd.DataFrame:
        frontier, curve = self.analysis.frontier, self.analysis.metrics
        cs = np.array([point.c for point in frontier.points], float)
        figures = overall_figures(curve.counts, curve.costs)
        return pd.DataFrame({"c": cs, "threshold": frontier.thresholds, **figures})

    @property
    def today(self) -> Scorecard | None:
        today = self.analysis.today
        return (
            Scorecard.of(today.without_main_groups(), self.analysis.metrics.costs)
            if today
            else None
        )

    @property
    def candidates(self) -> pd.DataFrame:
        return pd.DataFrame(
            {"kind": each.kind, "description": each.process.name}
            | overall_figures(each.counts, self.analysis.metrics.costs)
            for each in (self.alternatives.tried if self.alternatives else ())
        )

    def unmet(self) -> Mapping[str, Finding] | None:
        is_missed = self.found is not None and not self.found.is_met
        if self.chosen:
            is_missed = self.chosen.meets_target is False
        elif (found := self.alternatives) and found.terms.is_required:
            is_unfair = found.terms.goal.seeks_target and not self.finding.passes()
            is_missed = bool(found.missed) or is_unfair
        return {"": self.finding} if is_missed else None

    @cached_property
    def discussed(self) -> SettingResult:
        """The chosen setting or, with none, the loosest that meets the standard, or the nearest."""
        if self.chosen:
            return self.chosen
        result, standard = self.analysis, self.standard
        at = result.leading_point(standard)
        return SettingResult(self._work, result, at, standard, self.found, self.alternatives)

    @property
    def finding(self) -> Finding:
        if self.chosen or not self.alternatives:
            return self.discussed.finding
        return worded(self._todays.process.finding(self.standard), self.card)

    @property
    def card(self) -> Card:
        if (found := self.alternatives) is None:
            return self.discussed.card
        return alternatives_card(found, found.best.process if found.best else self._todays.process)

    @cached_property
    def _todays(self) -> PinRecord:
        return todays_record(self._work, self.analysis)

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
            tried = self.alternatives.tried if self.alternatives else ()
            if not 0 <= asked.candidate < len(tried):
                raise InputError(f"Choose one of the {len(tried)} candidates, from 0.", "candidate")
            return self.setting_of(tried[asked.candidate])
        result, cs = self.analysis, [each.c for each in self.analysis.frontier.points]
        if asked.c is not None:
            exact = replace(result.settings, exact_c=asked.c)
            if asked.c not in cs and asked.c < (cs[-1] or 0):
                result = trace(self._work, exact)
            return SettingResult(self._work, result, result.point_for(asked.c), self.standard)
        if not 0 <= asked.point < len(cs):
            raise InputError(f"The point must lie between 0 and {len(cs) - 1}.", "point")
        return SettingResult(self._work, result, asked.point, self.standard)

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
            If every setting gives nearly everyone one decision, or does no better than chance.
        """
        found = self.search(Goal.asked(asked, self.settings.notion))
        if (setting := self.setting_found(found)) is None:
            notice = search_notice(found)
            raise InputError(notice.message, *notice.settings)
        return setting

    def search(self, goal: Goal) -> Search:
        return search_frontier(self._work, self.analysis, goal)

    def quotable(self) -> set[str]:
        return self.discussed.quotable()

    def figures(self) -> Record:
        result, costs = self.analysis, self.analysis.metrics.costs
        record: Record = {
            **finding_record(self.finding),
            "rows": asdict(result.rows),
            "features": result.frontier.final.path.encoder.columns,
            "points": [point_record(result, at) for at in range(len(result.frontier.points))],
            **({"method": result.fits.method} if result.fits.method else {}),
            **(
                {"today": scorecard_record(result.today.without_main_groups(), costs)}
                if result.today
                else {}
            ),
        }
        if self.chosen:
            record["chosen"] = self.chosen.own_record()
            record["chosen"] |= {} if (c := self.settings.exact_c) is None else {"c": c}
        elif self.found or self.alternatives:
            record["chosen"] = None
        if found := self.alternatives:
            record |= {"verdict": found.verdict, "stability": found.stability}
            record["candidates"] = [
                {"kind": each.kind, "description": each.process.name}
                | {
                    "is_chosen": each is found.best,
                    "verdict": found.verdict_on(each),
                    "change": asdict(found.loss_of(each)),
                    "scorecard": scorecard_record(each.counts, costs),
                }
                for each in found.tried
            ]
        return record

    def as_report(self) -> Report:
        if self.alternatives and not self.chosen:  # its finding is about today's process
            review = Review().with_pin(Pin(self._todays), self.standard)
            return review_report(self.noted(review))
        return self.discussed.as_report()

    def chart(self) -> Chart:
        if self.alternatives:
            return alternatives_chart(self.alternatives)
        chart = self.discussed.chart()
        return chart if self.chosen else replace(chart, moving=())

    def blocks(self) -> list[Block]:
        setting, found = self.discussed, self.alternatives
        result, curve, at = setting.analysis, setting.analysis.metrics, setting.index
        sheet = alternatives_sheet(found) if found else path_for_reading(curve, at, self.standard)
        if found and not self.chosen:
            return [self.card, Sheet(sheet)]
        point = result.settings.operating_point
        return [
            self.card,
            Sheet(sheet),
            Aside("" if found else setting.scale),
            *([moves_sheet(result.process(at))] if result.today else []),
            *setting.group_blocks(),
            Aside(
                f"Operating point: {describe_operating_point(point)}.",
                PRECISION_IS_RECALL * (point.rate == "labels"),
                scoring_sentence(result.split),
            ),
        ]

    def search_blocks(self) -> tuple[list[Block], list[Block]]:
        """A search for alternatives on a page: its chart, and what was tried."""
        found = self.alternatives
        assert found is not None
        return (
            [
                Charts(self.chart()),
                Aside(alternatives_evidence(found)),
            ],
            [
                Heading("Those that stand out"),
                Sheet(alternatives_sheet(found)),
                Download(
                    "All that was tried, as CSV",
                    "tried.csv",
                    lambda: alternatives_sheet(found, whole=True),
                ),
            ],
        )

    def noted(self, review: Review) -> Review:
        """With the record of its search for alternatives."""
        assert self.alternatives is not None
        record = alternatives_record(self._work, self.alternatives, ALTERNATIVES_TITLE)
        return review.with_sections(self._work.files.table.sha256, record)

    def __getstate__(self) -> dict[str, Any]:
        """Its pickle alone keeps rows, since `at` and `find` fit more models."""
        state = {name: value for name, value in vars(self).items() if name != "discussed"}
        state |= {"chosen": self.chosen and vars(self.chosen)}
        others = [each.analysis for each in (self.chosen,) if each]
        others += [self.found.result] if self.found else []
        others += self.alternatives.paths.values() if self.alternatives else ()
        return for_a_refit(state, self._work, [self.analysis, *others])

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        chosen = state["chosen"]
        if "standard" not in state:  # it was pickled when only a search had a target
            searched = self.alternatives.terms if self.alternatives else self.found
            self.standard = searched.goal.standard if searched else Standard(self.settings.notion)
            chosen = chosen and {
                name: chosen[name] for name in chosen.keys() - {"finding", "scorecard"}
            }
            chosen = chosen and chosen | {"standard": self.standard}
        if chosen:
            self.chosen = SettingResult.__new__(SettingResult)
            vars(self.chosen).update(chosen)

    def setting_of(self, each: Alternative) -> SettingResult:
        found = self.alternatives
        setting = SettingResult(
            self._work, trace(self._work, each.settings), each.index, self.standard, None, found
        )
        if found and each is not found.best:
            setting.meets_target = None
        return setting

    def setting_found(self, found: Search) -> SettingResult | None:
        return (
            SettingResult(self._work, found.result, found.choice.point, found.goal.standard, found)
            if found.choice
            else None
        )
