"""One setting on a frontier: its figures, its decisions and its file."""

from dataclasses import replace
from os import PathLike
from pathlib import Path

import pandas as pd

from fairshift.caching import cached_property
from fairshift.cohort.cohort import public_names
from fairshift.metrics.definitions import FOUR_FIFTHS, Metric, notion_metric
from fairshift.metrics.finding import Finding
from fairshift.metrics.scorecard import Scorecard
from fairshift.models.exported import ExportedModel
from fairshift.notices import Notice, Spelling
from fairshift.questions.jobs import Jobs
from fairshift.questions.records import Record, point_record, result_record
from fairshift.questions.result import ReviewedResult
from fairshift.questions.review.pinning import refit_cautions
from fairshift.questions.review.review import Decision, Review
from fairshift.questions.sections import alternatives_section, search_section
from fairshift.questions.tradeoff.alternatives import Alternatives
from fairshift.questions.tradeoff.alternatives_shown import alternatives_notice
from fairshift.questions.tradeoff.charts import frontier_chart
from fairshift.questions.tradeoff.frontier import Tradeoff
from fairshift.questions.tradeoff.search import Search, search_notice, search_statement
from fairshift.questions.tradeoff.words import cautions_naming_point, setting_headline
from fairshift.render.finding import mentions, worded
from fairshift.render.scene import Chart
from fairshift.render.sheets import groups_for_reading
from fairshift.storage.model_file import model_bytes
from fairshift.storage.writing import write_whole


class SettingResult(ReviewedResult):
    """One model at one operating point.

    Attributes
    ----------
    scorecard : Scorecard
        Its figures, on rows that it was not fitted on.
    c : float or None
        Its cap on the covariance. None past c = 0, and for any model but logistic regression.
    threshold : float
        The least score that is a positive decision.
    finding : Finding
        The verdict on the impact ratio that it was found for, or else on 0.8.
    meets_target : bool or None
        Whether it meets the target that it was found for. None if it was chosen by hand.
    """

    _PICKLED = ("c", "threshold", "meets_target", "scorecard", "finding", "model", "_sides")

    def __init__(
        self,
        jobs: Jobs,
        analysis: Tradeoff,
        index: int,
        found: Search | None = None,
        alternatives: Alternatives | None = None,
    ) -> None:
        self._jobs, self.analysis, self.found, self.alternatives = (
            jobs,
            analysis,
            found,
            alternatives,
        )
        self.index = index % len(analysis.frontier.points)
        self.c = analysis.frontier.points[index].c
        self.threshold = float(analysis.frontier.thresholds[index])
        self.meets_target = found.is_met if found else None
        if alternatives and alternatives.brief.is_required:
            self.meets_target = not alternatives.missed

    @cached_property
    def scorecard(self) -> Scorecard:
        return Scorecard.of(self.analysis.metrics.counts[self.index], self.analysis.metrics.costs)

    def all_notices(self) -> list[Notice]:
        return [
            *([search_notice(self.found)] if self.found else []),
            *([alternatives_notice(self.alternatives)] if self.alternatives else []),
            *cautions_naming_point(self.analysis.metrics, self.index),
            *refit_cautions(self.analysis, self.index),
            *self.analysis.notices,
        ]

    @property
    def target(self) -> float | None:
        """The impact ratio that it was found for."""
        goal = self.found.goal if self.found else None
        if self.alternatives and self.alternatives.brief.is_required:
            goal = self.alternatives.brief.goal
        return goal.ratio if goal else None

    @cached_property
    def finding(self) -> Finding:
        curve, at = self.analysis.metrics, self.index
        found = curve.finding(at, FOUR_FIFTHS if self.target is None else self.target)
        return worded(found, setting_headline(curve, at, found), *mentions(found))

    def predict(self, frame: pd.DataFrame) -> pd.Series:
        """Decide on new people.

        Parameters
        ----------
        frame : pandas.DataFrame
            Rows with the feature columns. They need no label and no protected column.

        Returns
        -------
        pandas.Series
            Each row's decision in the label's own values, with the frame's index.
        """
        model, sides = self.model, self._sides
        if sides is None:
            return model.predict(frame)
        is_positive = (model.scores(frame) >= model.threshold).to_numpy(int)
        return sides.iloc[is_positive].set_axis(frame.index).rename("fairshift_decision")

    def scores(self, frame: pd.DataFrame) -> pd.Series:
        """Score new people.

        Parameters
        ----------
        frame : pandas.DataFrame
            As for `predict`.

        Returns
        -------
        pandas.Series
            Each row's chance of the positive label, with the frame's index.
        """
        return self.model.scores(frame)

    def reasons(self, frame: pd.DataFrame, n: int = 3) -> pd.DataFrame:
        """Give the reasons for each unfavourable decision.

        Parameters
        ----------
        frame : pandas.DataFrame
            As for `predict`.
        n : int, default 3
            The most reasons to give.

        Returns
        -------
        pandas.DataFrame
            `fairshift_reason_1` and on: the columns that count most against each person.
        """
        return self.model.reasons(frame, n)

    @cached_property
    def model(self) -> ExportedModel:
        return self.analysis.exported(self.index)

    @cached_property
    def _sides(self) -> pd.Series | None:
        sides = self.analysis.cohort.native_sides()
        return None if sides is None else sides.reset_index(drop=True)  # an index can name people

    def save(self, path: str | PathLike[str]) -> None:
        """Write the model as JSON, for `load_model` and `fairshift predict`.

        Parameters
        ----------
        path : str or path-like
            The file to write. It is replaced whole, or not at all.

        Raises
        ------
        ValueError
            If the model is built on your own estimator, which has no JSON form.
        """
        write_whole({Path(path): model_bytes(self.model)})

    def quotable(self) -> set[str]:
        counts = self.analysis.metrics.counts[self.index]
        return public_names(self.analysis.cohort, counts) | self._jobs.files.names

    def record(self, spell: Spelling) -> Record:
        common = result_record(self.analysis.rows, self.notices, spell, self.finding)
        return common | point_record(self.analysis, self.index)

    def review(self, name: str = "This setting", *, is_chosen: bool = True) -> Review:
        decision = Decision(name if is_chosen and self.meets_target is not False else None)
        return self.pinned(Review(decision=decision, target=self.finding.target), name)

    def pinned(self, review: Review, name: str) -> Review:
        review = self._jobs.pinned_model(review, name, self.analysis, self.index)
        sha256 = self._jobs.files.table.sha256
        if self.alternatives:
            return review.with_section(alternatives_section(sha256, self.alternatives))
        return (
            review.with_section(search_section(sha256, self.found, name)) if self.found else review
        )

    def chart(self) -> Chart:
        fairness = notion_metric(self.analysis.settings.notion)
        chart = frontier_chart(
            self.analysis.metrics, Metric.ACCURACY, fairness, {}, None, self.finding.target
        )
        return replace(chart, title="The frontier", moving=[chart.moving[self.index]])

    def summary(self) -> tuple[str, pd.DataFrame]:
        groups = groups_for_reading(self.analysis.metrics.counts[self.index], self.finding)
        return search_statement(self.found) if self.found else self.finding.sentence, groups
