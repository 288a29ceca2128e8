"""One setting on a frontier: its figures, its decisions and its file."""

from collections.abc import Callable, Sequence
from dataclasses import asdict, replace
from functools import partial
from os import PathLike
from pathlib import Path

import numpy as np
import pandas as pd

from fairshift.caching import cached_property
from fairshift.cohort.cohort import public_names
from fairshift.enums import CONSTRAINTS, ModelKind
from fairshift.metrics.definitions import FAIRNESS, Metric
from fairshift.metrics.finding import Finding
from fairshift.metrics.operating import Standing
from fairshift.metrics.score_quality import ScoreQuality, score_quality
from fairshift.metrics.scorecard import Scorecard, scorecard_record
from fairshift.metrics.standard import Standard
from fairshift.models.effects import Inside
from fairshift.models.exported import ExportedModel
from fairshift.notices import InputError, Notice
from fairshift.questions.analysis.frontier import Tradeoff, refit_cautions, trace
from fairshift.questions.analysis.workspace import Workspace
from fairshift.questions.review.pinning import pin_model
from fairshift.questions.review.report import review_report
from fairshift.questions.review.review import Review, search_title
from fairshift.questions.shared.frontier_charts import frontier_chart, path_slider, tradeoff_scene
from fairshift.questions.shared.frontier_words import (
    CHANGES,
    CHANGES_FROM_TODAY,
    cautions_naming_point,
    frontier_sheet,
    point_label,
    scoring_sentence,
)
from fairshift.questions.shared.inside import (
    COLOURS,
    NO_POINTS,
    change_sentence,
    effects_frame,
    inside_charts,
    points_key,
    reversal_at,
    swaps_sentence,
)
from fairshift.questions.shared.raised import raised_notices, raised_sentence
from fairshift.questions.shared.result import Record, Result, finding_record
from fairshift.questions.shared.setting_card import setting_card
from fairshift.questions.tradeoff.alternatives import Alternatives
from fairshift.questions.tradeoff.alternatives_shown import alternatives_notice, alternatives_record
from fairshift.questions.tradeoff.directions import direction_blocks
from fairshift.questions.tradeoff.person import OnePerson, PersonChoice
from fairshift.questions.tradeoff.search import Search
from fairshift.questions.tradeoff.search_shown import search_notice, search_record, search_statement
from fairshift.render.blocks import Aside, Block, Download, Facts, Say
from fairshift.render.card import Card
from fairshift.render.comparison import changed_rows, figures_sheet, moves_sheet
from fairshift.render.finding import worded
from fairshift.render.html import Report
from fairshift.render.scene import Chart, Frame, Scene
from fairshift.render.sheets import groups_for_reading
from fairshift.render.standards import NOTION_GUIDE, NOTION_NAMES
from fairshift.storage.model_file import model_bytes
from fairshift.storage.writing import write_whole
from fairshift.text import Audience

_REASONS = 4
_RIVALS = {ModelKind.ADDITIVE: ModelKind.TREES, ModelKind.BY_GROUP: ModelKind.ADJUSTED}


class SettingResult(Result):
    """One model at one operating point.

    Attributes
    ----------
    scorecard : Scorecard
        Its figures, on rows that it was not fitted on.
    c : float or None
        Its cap on the covariance. None past c = 0, and for trees or any other tilted model.
    threshold : float
        The least score that is a positive decision.
    finding : Finding
        The verdict on the target that it was found for, or else on its notion's usual one.
    meets_target : bool or None
        Whether it meets the target that it was found for. None if no target was stated for it.
    """

    _PICKLED = (
        "c",
        "threshold",
        "meets_target",
        "scorecard",
        "finding",
        "model",
        "_sides",
        "_inside",
    )

    def __init__(
        self,
        work: Workspace,
        analysis: Tradeoff,
        index: int,
        standard: Standard,
        found: Search | None = None,
        alternatives: Alternatives | None = None,
    ) -> None:
        self._work, self.analysis = work, analysis
        self.standard, self.found, self.alternatives = standard, found, alternatives
        self.audience = Audience(analysis.settings.roles.display_names)
        self.index = index % len(analysis.frontier.points)
        self.c = analysis.frontier.points[index].c
        self.threshold = float(analysis.frontier.thresholds[index])
        self.meets_target = found.is_met if found else None
        if alternatives:
            self.meets_target = not alternatives.missed if alternatives.terms.is_required else None

    @cached_property
    def scorecard(self) -> Scorecard:
        curve = self.analysis.metrics
        return Scorecard.of(curve.counts[self.index], curve.costs, self._scores)

    @cached_property
    def _scores(self) -> list[ScoreQuality]:
        frontier = self.analysis.frontier
        return score_quality(frontier.people, frontier.scores(self.index))

    def own_record(self) -> Record:
        """As a point of its frontier, with the figures of its scores."""
        return point_record(self.analysis, self.index, self._scores)

    def all_notices(self) -> list[Notice]:
        turned = reversal_at(self.analysis, self.index)
        return [
            *([search_notice(self.found)] if self.found else []),
            *([alternatives_notice(self.alternatives)] if self.alternatives else []),
            *cautions_naming_point(self.analysis.metrics, self.index),
            *refit_cautions(self.analysis, self.index),
            *[Notice("turned_round", turned, warning=True)] * bool(turned),
            *raised_notices(self.analysis, self.index),
            *self.analysis.notices,
        ]

    @cached_property
    def finding(self) -> Finding:
        return worded(self.analysis.metrics.finding(self.index, self.standard), self.card)

    @cached_property
    def card(self) -> Card:
        curve, at, standard = self.analysis.metrics, self.index, self.standard
        finding = curve.finding(at, standard)
        card = setting_card(
            curve, at, finding, None if finding.passes() else curve.meeting(standard)
        )
        if self.found and not self.found.is_met and finding.passes():  # no verdict shows a floor
            return card.with_facts(("Search", search_statement(self.found)))
        return card

    def predict(self, frame: pd.DataFrame, *, any_scale: bool = False) -> pd.Series:
        """Decide on new people.

        Parameters
        ----------
        frame : pandas.DataFrame
            Rows with the feature columns. They need no label and no protected column.
        any_scale : bool, default False
            Score the rows although a column is wholly unlike its values in training.

        Returns
        -------
        pandas.Series
            Each row's decision in the label's own values, with the frame's index.
        """
        model, sides = self.model, self._sides
        if sides is None:
            return model.predict(frame, any_scale=any_scale)
        is_positive = (model.scores(frame, any_scale=any_scale) >= model.threshold).to_numpy(int)
        return sides.iloc[is_positive].set_axis(frame.index).rename("fairshift_decision")

    def scores(self, frame: pd.DataFrame, *, any_scale: bool = False) -> pd.Series:
        """Score new people.

        Parameters
        ----------
        frame : pandas.DataFrame
            As for `predict`.
        any_scale : bool, default False
            Score the rows although a column is wholly unlike its values in training.

        Returns
        -------
        pandas.Series
            Each row's chance of the positive label, with the frame's index.
        """
        return self.model.scores(frame, any_scale=any_scale)

    def reasons(
        self, frame: pd.DataFrame, n: int = 3, *, details: bool = False, any_scale: bool = False
    ) -> pd.DataFrame:
        """Give the reasons for each unfavourable decision.

        Parameters
        ----------
        frame : pandas.DataFrame
            As for `predict`.
        n : int, default 3
            The most reasons to give.
        details : bool, default False
            Add `fairshift_detail_1` and on, with each value and its direction.
        any_scale : bool, default False
            Score the rows although a column is wholly unlike its values in training.

        Returns
        -------
        pandas.DataFrame
            `fairshift_reason_1` and on: the columns that count most against each person.
        """
        return self.model.reasons(frame, n, details=details, any_scale=any_scale)

    def effects(self) -> pd.DataFrame:
        """Give the model as a table of points, which are log-odds of the positive label.

        Returns
        -------
        pandas.DataFrame
            `column`, `value`, `points` and the `share` of people, at each knot, category or word.
            A person's margin is ``attrs["start"]`` plus their points, and is positive from
            ``attrs["pass_mark"]``. Between knots the points go in proportion. Beyond the outer
            knots the additive model is flat, and logistic regression runs on.

        Raises
        ------
        ValueError
            If the model is not additive or logistic.
        """
        if self._inside is None:
            raise InputError(NO_POINTS, "model")
        return effects_frame(self._inside, self.threshold)

    @cached_property
    def _inside(self) -> Inside | None:
        return self.analysis.insides[self.index] if self.analysis.settings.learner.has_c else None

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
            If the model is built on your own estimator, which has no JSON form; if it gives
            everyone one score; or if it selects a share, and the favourable value is not known.
        """
        write_whole({Path(path): self.model_file()})

    def model_file(self) -> bytes:
        return model_bytes(self.model)

    def quotable(self) -> set[str]:
        counts = self.analysis.metrics.counts[self.index]
        return public_names(self.analysis.cohort, counts) | self._work.files.names

    def figures(self) -> Record:
        rows = {"rows": asdict(self.analysis.rows)}
        return finding_record(self.finding) | rows | self.own_record()

    def blocks(self) -> list[Block]:
        return [self.card, *self.group_blocks()]

    def chart(self) -> Chart:
        curve, criterion = self.analysis.metrics, self.standard.main
        chart = frontier_chart(curve, Metric.ACCURACY, criterion.metric, {}, None, criterion)
        return replace(chart, title="The frontier", moving=[chart.moving[self.index]])

    def as_report(self, name: str = "This setting") -> Report:
        return review_report(self.pinned(Review(), name))

    def pinned(self, review: Review, name: str) -> Review:
        """With the record of any search that found it."""
        pin, record = pin_model(self._work, name, self.analysis, self.index), []
        review = review.with_pin(pin, self.standard)
        if self.alternatives:
            record = alternatives_record(self._work, self.alternatives, search_title(name))
        elif self.found:
            record = search_record(self._work, self.found, name)
        if record and (self.alternatives or (self.found and self.found.goal.seeks_target)):
            review = review.with_last_changed(found_for=self.standard)
        return review.with_sections(self._work.files.table.sha256, record)

    def scene(self, quality: Metric, fairness: Metric | None, overlay: bool) -> Scene:
        """Both sliders' frames. With `overlay` the frontier has another kind of model's too."""
        settings, rivals = self.analysis.settings, {}
        if overlay:
            other = replace(
                settings, model=_RIVALS.get(settings.model, ModelKind.ADDITIVE), exact_c=None
            )
            pair = self.analysis, trace(self._work, other)
            rivals = {each.settings.learner.name: each.metrics for each in pair}
        return tradeoff_scene(self.analysis, self.index, self.standard, quality, fairness, rivals)

    def inside_scene(self) -> Scene:
        """A frame for each point of the frontier."""
        if self._inside is None:
            raise InputError(NO_POINTS)
        result, curve = self.analysis, self.analysis.metrics
        findings = [curve.finding(at, self.standard) for at in range(len(curve.points))]
        frames = []
        for at, finding in enumerate(findings):
            change = change_sentence(result.insides[at], curve.outcome)
            card = replace(setting_card(curve, at, finding, None), facts=(), next_step="")
            frame = Frame(point_label(curve.points[at]), change, COLOURS)
            frames.append(replace(frame, card=card))
        return Scene(
            inside_charts(result.insides, curve.outcome), frames, path_slider(curve.points)
        )

    def inside_blocks(self) -> list[Block]:
        outcome, columns = self.analysis.cohort.outcome, self.model.features
        return [
            Say(swaps_sentence(self.analysis.insides[self.index], outcome)),
            Aside(points_key(outcome, len(columns))),
            Say(raised_sentence(self.analysis, self.index)),
            Download("The points as CSV", "points.csv", self.effects),
        ]

    def direction_blocks(self) -> list[Block]:
        return direction_blocks(self._work, self.analysis, self.index)

    def person(self, choice: PersonChoice) -> OnePerson:
        if self._inside is None:
            raise InputError(NO_POINTS)
        return OnePerson(self.analysis, self.index, choice)

    @property
    def standing(self) -> Standing:
        result = self.analysis
        rate = result.frontier.cutoff.rate_among(result.metrics.counts[self.index])
        return Standing(self.threshold, rate, result.applicants, has_today=bool(result.today))

    def group_blocks(self) -> list[Block]:
        return [groups_for_reading(self.analysis.metrics.counts[self.index], self.finding)]

    def change_blocks(self, cells: Callable[[], pd.DataFrame]) -> list[Block]:
        """Who changes. `cells` gives the scored rows' file as it was written."""
        result, at = self.analysis, self.index
        baseline = "today's process" if result.today else "the same model with no constraint"

        def rows() -> pd.DataFrame:
            wanted = result.frontier.people.favourable_is_positive
            now, before = result.frontier.decisions(at) == wanted, result.baseline_at(at) == wanted
            frame, scored = result.cohort.frame, result.split.scored
            if result.cohort.outcome.is_assumed:  # a reason would be a guess
                return changed_rows(cells(), frame.index[scored], now, before)
            reasons = pd.concat(
                result.exported(at, part).explained(frame.iloc[lost], _REASONS).set_axis(lost)
                for fold, part in zip(result.split.folds, result.frontier.folds, strict=True)
                for lost in [np.intersect1d(fold.scored, scored[before & ~now])]
            )
            return changed_rows(cells(), frame.index[scored], now, before, reasons.reindex(scored))

        return [
            moves_sheet(result.process(at)),
            Aside(f"Against {baseline}, among the {len(result.frontier.people):,} scored people."),
            Download("The rows that change, as CSV", "who-changes.csv", rows),
        ]

    def notion_blocks(self) -> list[Block]:
        """What enforcing one notion of fairness does to the others."""
        strictest = {"Nothing": self.analysis.metrics.counts[-1]}
        for notion in CONSTRAINTS:
            settings = replace(self.analysis.settings, notion=notion, exact_c=None)
            strictest[NOTION_NAMES[notion]] = trace(self._work, settings).metrics.counts[0]
        shown = (Metric.ACCURACY, *FAIRNESS[1:])
        return [
            Facts([(NOTION_NAMES[each], NOTION_GUIDE[each]) for each in CONSTRAINTS]),
            figures_sheet("Enforced, at its strictest", strictest, shown),
        ]

    @property
    def scale(self) -> str:
        return path_slider(self.analysis.frontier.points).meaning

    def source_blocks(self) -> list[Block]:
        result = self.analysis
        return [
            Aside(self.scale),
            Aside(scoring_sentence(result.split), CHANGES_FROM_TODAY if result.today else CHANGES),
            Download("The frontier as CSV", "frontier.csv", partial(frontier_sheet, result)),
        ]


def point_record(result: Tradeoff, at: int, scores: Sequence[ScoreQuality] = ()) -> Record:
    return {
        "c": result.frontier.points[at].c,
        "threshold": result.frontier.thresholds[at],
        "scorecard": scorecard_record(result.metrics.counts[at], result.metrics.costs, scores),
    }
