"""The result of a trade-off."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from fairshift.metrics.definitions import FOUR_FIFTHS
from fairshift.metrics.finding import Finding, judge
from fairshift.metrics.scorecard import Scorecard, overall_figures
from fairshift.notices import InputError, Notice, Spelling
from fairshift.questions import checking
from fairshift.questions.jobs import Jobs
from fairshift.questions.records import (
    Record,
    alternatives_record,
    point_record,
    result_record,
    tradeoff_record,
)
from fairshift.questions.result import ReviewedResult
from fairshift.questions.review.review import Review
from fairshift.questions.sections import alternatives_section
from fairshift.questions.tradeoff.alternatives import Alternative, Alternatives, SearchVerdict
from fairshift.questions.tradeoff.alternatives_shown import (
    alternatives_chart,
    alternatives_headline,
    alternatives_notice,
    alternatives_sheet,
    candidate_name,
)
from fairshift.questions.tradeoff.frontier import Tradeoff
from fairshift.questions.tradeoff.search import Goal, Search, search_notice
from fairshift.questions.tradeoff.setting import SettingResult
from fairshift.questions.tradeoff.words import (
    cautions_naming_point,
    path_for_reading,
    setting_headline,
)
from fairshift.render.finding import evidence_sentences, verdict_sentence, worded
from fairshift.render.scene import Chart


class TradeoffResult(ReviewedResult):
    """What fairness costs, from the strictest model to the unconstrained one.

    Attributes
    ----------
    points : pandas.DataFrame
        A row for each point, strictest first: `c`, `threshold` and the scorecard's figures.
    chosen : Setting or None
        The setting that `c`, `point`, `min_impact_ratio` or `alternatives` asked for, if any.
    finding : Finding
        That of the chosen setting. With none it is about today's process, if alternatives were
        sought, and otherwise about the strictest setting.
    today : Scorecard or None
        Today's process, on the same rows.
    candidates : pandas.DataFrame
        The alternatives that were tried: `kind`, `description` and the scorecard's figures.
    """

    def __init__(
        self,
        jobs: Jobs,
        analysis: Tradeoff,
        point: int | None = None,
        goal: Goal | None = None,
        alternatives: Alternatives | None = None,
        opening: Sequence[Notice] = (),
    ) -> None:
        self._opening = opening
        self._jobs, self.analysis, self.alternatives = jobs, analysis, alternatives
        self.found = self.search(goal) if goal else None
        self.chosen = self.setting_found(self.found) if self.found else None
        if alternatives and alternatives.best and alternatives.verdict is not SearchVerdict.NONE:
            self.chosen = self.at(candidate=alternatives.tried.index(alternatives.best))
        if point is not None or analysis.settings.exact_c is not None:
            self.chosen = self.at(c=analysis.settings.exact_c, point=point)

    @property
    def points(self) -> pd.DataFrame:
        frontier, curve = self.analysis.frontier, self.analysis.metrics
        cs = np.array([point.c for point in frontier.points], float)
        figures = overall_figures(curve.counts, curve.costs)
        return pd.DataFrame({"c": cs, "threshold": frontier.thresholds, **figures})

    @property
    def today(self) -> Scorecard | None:
        today = self.analysis.today
        return Scorecard.of(today, self.analysis.metrics.costs) if today else None

    @property
    def candidates(self) -> pd.DataFrame:
        return pd.DataFrame(
            {"kind": each.kind, "description": candidate_name(each)}
            | overall_figures(each.counts, self.analysis.metrics.costs)
            for each in (self.alternatives.tried if self.alternatives else ())
        )

    @property
    def misses_target(self) -> bool:
        found = self.alternatives
        if found and found.brief.is_required:
            return bool(found.missed)
        return self.found is not None and not self.found.is_met

    @property
    def discussed(self) -> SettingResult:
        """The chosen setting or, with none, the strictest."""
        return self.chosen or SettingResult(self._jobs, self.analysis, 0, self.found)

    @property
    def finding(self) -> Finding:
        if self.chosen or not (found := self.alternatives):
            return self.discussed.finding
        finding = judge(found.today, found.brief.goal.ratio or FOUR_FIFTHS)
        shown = evidence_sentences(finding, found.today, found.outcome, found.outcome)
        return worded(finding, verdict_sentence(finding), f"Under today's process, {shown}")

    def all_notices(self) -> list[Notice]:
        if self.chosen:
            return [*self.chosen.notices, *self._opening]
        cautions = cautions_naming_point(self.analysis.metrics, 0)
        return [
            *([search_notice(self.found)] if self.found else []),
            *([alternatives_notice(self.alternatives)] if self.alternatives else []),
            *cautions,
            *self.analysis.notices,
            *self._opening,
        ]

    def at(
        self, *, c: float | None = None, point: int | None = None, candidate: int | None = None
    ) -> SettingResult:
        """Choose a setting by hand.

        Parameters
        ----------
        c : float, optional
            The cap on the covariance. A value between two points is fitted exactly.
        point : int, optional
            A row of `points`, from 0, the strictest. Give this or `c`.
        candidate : int, optional
            Or a row of `candidates`.

        Returns
        -------
        Setting
        """
        if (row := checking.whole_number(candidate, "candidate")) is not None:
            tried = self.alternatives.tried if self.alternatives else ()
            if (c, point) != (None, None) or not 0 <= row < len(tried):
                raise InputError(
                    f"Choose one of the {len(tried)} candidates alone, from 0.", "candidate"
                )
            return self.setting_of(tried[row])
        result, c, point = (
            self.analysis,
            checking.number(c, "c"),
            checking.whole_number(point, "point"),
        )
        last = len(result.frontier.points) - 1
        if c is not None and point is None:
            exact = replace(result.settings, exact_c=c)
            cs = [each.c for each in result.frontier.points]
            if c not in cs and c < (cs[-1] or 0):
                result = self._jobs.tradeoff(exact)
            return SettingResult(self._jobs, result, result.point_for(c))
        if point is None or c is not None:
            raise InputError("Choose one setting, in one way.", "c", "point")
        if not 0 <= point <= last:
            raise InputError(f"The point must lie between 0 and {last}.", "point")
        return SettingResult(self._jobs, result, point)

    def find(
        self,
        *,
        min_impact_ratio: float | None = None,
        max_gap: float | None = None,
        min_precision: float | None = None,
        min_recall: float | None = None,
    ) -> SettingResult:
        """Find the setting with the fewest errors, or the least cost, that meets a target.

        The search keeps the operating point, goes on past c = 0, and chooses on validation rows.

        Parameters
        ----------
        min_impact_ratio : float, optional
            The least impact ratio, such as 0.8.
        max_gap : float, optional
            The widest gap in this frontier's notion of fairness. Give this or the ratio.
        min_precision, min_recall : float, optional
            Floors that the setting must also meet.

        Returns
        -------
        Setting
            If no useful setting meets the target, the nearest, whose `meets_target` is False.

        Raises
        ------
        ValueError
            If every setting gives nearly everyone one decision, or does no better than chance.
        """
        notion = self.analysis.settings.notion
        found = self.search(
            checking.goal(notion, min_impact_ratio, max_gap, min_precision, min_recall)
        )
        if (setting := self.setting_found(found)) is None:
            notice = search_notice(found)
            raise InputError(notice.message, *notice.settings)
        return setting

    def search(self, goal: Goal) -> Search:
        return self._jobs.search(self.analysis, goal)

    def quotable(self) -> set[str]:
        return self.discussed.quotable()

    def record(self, spell: Spelling) -> Record:
        record = result_record(self.analysis.rows, self.notices, spell, self.finding)
        record |= tradeoff_record(self.analysis)
        if self.chosen:
            record["chosen"] = point_record(self.chosen.analysis, self.chosen.index)
            if (c := self.analysis.settings.exact_c) is not None:
                record["chosen"]["c"] = c
        elif self.found or self.alternatives:
            record["chosen"] = None
        if self.alternatives:
            record |= alternatives_record(self.alternatives, self.analysis.metrics.costs)
        return record

    def review(self) -> Review:
        if self.chosen:
            return self.chosen.review()
        review = self.discussed.review("Strictest setting", is_chosen=False)
        if not self.alternatives:
            return review
        sha256 = self._jobs.files.table.sha256
        return review.with_section(alternatives_section(sha256, self.alternatives))

    def chart(self) -> Chart:
        if self.alternatives:
            return alternatives_chart(self.alternatives)
        chart = self.discussed.chart()
        return chart if self.chosen else replace(chart, moving=())

    def summary(self) -> tuple[str, pd.DataFrame]:
        if found := self.alternatives:
            return alternatives_headline(found), alternatives_sheet(found)
        curve, at = self.discussed.analysis.metrics, self.discussed.index
        return setting_headline(curve, at, self.finding), path_for_reading(curve, at)

    def __getstate__(self) -> dict[str, Any]:
        """Its pickle alone keeps the rows, since `at` and `find` fit more models."""
        return vars(self) | {"chosen": self.chosen and vars(self.chosen)}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        if state["chosen"]:
            self.chosen = SettingResult.__new__(SettingResult)
            vars(self.chosen).update(state["chosen"])

    def setting_of(self, each: Alternative) -> SettingResult:
        found = self.alternatives
        setting = SettingResult(
            self._jobs, self._jobs.tradeoff(each.settings), each.index, None, found
        )
        if found and each is not found.best:
            setting.meets_target = None
        return setting

    def setting_found(self, found: Search) -> SettingResult | None:
        return (
            SettingResult(self._jobs, found.result, found.choice.point, found)
            if found.choice
            else None
        )
