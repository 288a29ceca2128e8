"""One setting on a frontier: its figures, its decisions on new people, and its model file.

A setting is one model at one operating point. Its figures are held-out ones, while its decisions
and its file are those of the final model.
"""

from collections.abc import Callable, Sequence
from dataclasses import asdict, replace
from functools import partial
from os import PathLike
from pathlib import Path

import numpy as np
import pandas as pd

from fairshift.arrays import Ints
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
from fairshift.models.exported import SQL_TABLE, ExportedModel
from fairshift.notices import InputError, Notice
from fairshift.questions.analysis.frontier import Tradeoff, refit_cautions, trace
from fairshift.questions.analysis.workspace import Workspace
from fairshift.questions.review.pinning import pin_model
from fairshift.questions.review.report import review_report
from fairshift.questions.review.review import Review, SectionKind, public_groups, search_title
from fairshift.questions.shared.frontier_charts import frontier_chart, tradeoff_scene
from fairshift.questions.shared.frontier_sliders import c_box, path_slider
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
    change_sentences,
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
from fairshift.render.sheets import GROUP_FIGURES, groups_for_reading
from fairshift.render.standards import NOTION_GUIDE, NOTION_NAMES
from fairshift.storage.model_file import model_bytes
from fairshift.storage.writing import write_whole
from fairshift.text import Audience, Text

_REASONS = 4  # the most reasons that are given for a refusal
# The kind of model whose frontier can be overlaid on each. For any other, it is the additive model.
_RIVALS = {ModelKind.ADDITIVE: ModelKind.TREES, ModelKind.BY_GROUP: ModelKind.ADJUSTED}


class SettingResult(Result):
    """One model at one operating point.

    Attributes
    ----------
    scorecard : Scorecard
        Its figures, on rows that it was not fitted on.
    c : float or None
        Its covariance threshold. None past c = 0, and for trees or any other model with no c.
    threshold : float
        The least score that is a positive decision.
    finding : Finding
        The verdict on the target that it was found for, or else on its notion's usual one.
    meets_target : bool or None
        Whether it meets the target that it was found for. None if no target was stated for it.
    """

    def __init__(
        self,
        work: Workspace,
        analysis: Tradeoff,
        index: int,
        standard: Standard,
        found: Search | None = None,
        alternatives: Alternatives | None = None,
    ) -> None:
        """Take the point `index` of a frontier, with any search that led to it."""
        self._work = work
        self.analysis = analysis
        self.standard = standard
        self.found = found
        self.alternatives = alternatives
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
        """Return its JSON as a point of its frontier, with the quality of its scores added."""
        return point_record(self.analysis, self.index, self._scores)

    def all_notices(self) -> list[Notice]:
        notices = []
        if self.found:
            notices.append(search_notice(self.found))
        if self.alternatives:
            notices.append(alternatives_notice(self.alternatives))
        notices += cautions_naming_point(self.analysis.metrics, self.index)
        notices += refit_cautions(self.analysis, self.index)
        reversal = reversal_at(self.analysis, self.index)
        if reversal:
            notices.append(Notice("turned_round", reversal, warning=True))
        notices += raised_notices(self.analysis, self.index)
        notices += self.analysis.notices
        return notices

    @cached_property
    def finding(self) -> Finding:
        return worded(self.analysis.metrics.finding(self.index, self.standard), self.card)

    @cached_property
    def card(self) -> Card:
        curve = self.analysis.metrics
        finding = curve.finding(self.index, self.standard)
        meeting = None if finding.passes() else curve.meeting(self.standard)
        card = setting_card(curve, self.index, finding, meeting)
        # A search can miss a floor, such as a minimum recall, which the verdict would not show.
        if self.found and not self.found.is_met and finding.passes():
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
        return decisions_as(self._sides, self.model, frame, any_scale=any_scale)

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
            Each row's probability of the positive label, with the frame's index.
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
            Add `fairshift_detail_1` and on, with each value and a move that raises the score.
        any_scale : bool, default False
            Score the rows although a column is wholly unlike its values in training.

        Returns
        -------
        pandas.DataFrame
            `fairshift_reason_1` and on: the columns that count most against each person.
        """
        return self.model.reasons(frame, n, details=details, any_scale=any_scale)

    def effects(self) -> pd.DataFrame:
        """Give each column's contributions to the score, in log-odds of the positive label.

        Returns
        -------
        pandas.DataFrame
            `column`, `value`, the contribution (`points`) and the `share` of people, at each knot,
            category or word. A person's log-odds are ``attrs["start"]`` plus their contributions,
            and the decision is positive from ``attrs["pass_mark"]``. Between knots, interpolate
            linearly. Beyond the outer knots the additive model is flat, and logistic regression
            continues in a straight line.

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
        """Each column's contributions, if they add up to the score."""
        if not self.analysis.settings.learner.has_c:
            return None
        return self.analysis.insides[self.index]

    @cached_property
    def model(self) -> ExportedModel:
        return self.analysis.exported(self.index)

    @cached_property
    def _sides(self) -> pd.Series | None:
        """The negative label and the positive, in the type that the user's DataFrame had."""
        sides = self.analysis.cohort.native_sides()
        if sides is None:
            return None
        return sides.reset_index(drop=True)  # an index can name people

    def save(self, path: str | PathLike[str]) -> None:
        """Write the model as JSON, for `load_model` and `fairshift predict`.

        Parameters
        ----------
        path : str or path-like
            The file to write. It is replaced whole, or not at all.

        Raises
        ------
        ValueError
            If the model is built on your own estimator, and that is not frozen; if it gives
            everyone one score; or if it selects a share, and the favourable value is not known.
        """
        write_whole({Path(path): self.model_file()})

    def to_sql(self, dialect: str, table: str = SQL_TABLE) -> str:
        """Write the model as one SQL SELECT.

        Parameters
        ----------
        dialect : str
            One of SQLGlot's, such as "duckdb", "postgres", "spark" or "sqlite".
        table : str, default "people"
            The table or view to score, which may have a schema, as in "hr.people".

        Returns
        -------
        str
            It gives the table's columns with `fairshift_score` and `fairshift_decision`. A comment
            at its top says which clean, typed columns it takes.

        Raises
        ------
        ValueError
            If the model reads free text, or is built on your own estimator.
        """
        return self.model.to_sql(dialect, table)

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
        curve = self.analysis.metrics
        criterion = self.standard.main
        chart = frontier_chart(curve, Metric.ACCURACY, criterion.metric, {}, None, criterion)
        return replace(chart, title="The frontier", moving=[chart.moving[self.index]])

    def as_report(self, name: str = "This setting") -> Report:
        return review_report(self.pinned(Review(), name))

    def pinned(self, review: Review, name: str) -> Review:
        """Return the review with this setting pinned, and a section on any search that found it."""
        pin = pin_model(self._work, name, self.analysis, self.index)
        review = review.with_pin(pin, self.standard)
        record = []
        if self.alternatives:
            record = alternatives_record(self._work, self.alternatives, search_title(name))
        elif self.found:
            record = search_record(self._work, self.found, name)
        if self.alternatives or (self.found and self.found.goal.seeks_target):
            review = review.with_last_changed(found_for=self.standard)
        sha256 = self._work.files.table.sha256
        public = public_groups(pin.record.process.counts)
        return review.with_sections(SectionKind.SEARCH, sha256, record, public, pin=pin.record.name)

    def scene(self, quality: Metric, fairness: Metric | None, overlay: bool) -> Scene:
        """Return the charts and both sliders' frames. `overlay` adds another model's frontier."""
        rivals = {}
        if overlay:
            settings = self.analysis.settings
            other_kind = _RIVALS.get(settings.model, ModelKind.ADDITIVE)
            other = trace(self._work, replace(settings, model=other_kind, exact_c=None))
            rivals = {each.settings.learner.name: each.metrics for each in (self.analysis, other)}
        return tradeoff_scene(self.analysis, self.index, self.standard, quality, fairness, rivals)

    def inside_scene(self) -> Scene:
        """Return the charts of each column's contributions, with a frame for each model."""
        if self._inside is None:
            raise InputError(NO_POINTS)
        curve = self.analysis.metrics
        insides = self.analysis.insides
        frames = []
        for at, point in enumerate(curve.points):
            card = setting_card(curve, at, curve.finding(at, self.standard), None)
            verdict_only = replace(card, facts=(), next_step="")
            most_changed, reversals = change_sentences(insides[at], curve.outcome)
            label = point_label(point)
            frame = Frame(label, most_changed, COLOURS, card=verdict_only, evidence=reversals)
            frames.append(replace(frame, box=c_box(self.analysis, at)))
        return Scene(inside_charts(insides, curve.outcome), frames, path_slider(curve.points))

    def inside_blocks(self) -> list[Block]:
        """Return the notes and the download that go under `inside_scene`."""
        outcome = self.analysis.cohort.outcome
        return [
            Say(swaps_sentence(self.analysis.insides[self.index], outcome)),
            Aside(points_key(outcome, len(self.model.features))),
            Say(raised_sentence(self.analysis, self.index)),
            Download("The contributions as CSV", "points.csv", self.effects),
        ]

    def direction_blocks(self) -> list[Block]:
        return direction_blocks(self._work, self.analysis, self.index)

    def person(self, choice: PersonChoice) -> OnePerson:
        if self._inside is None:
            raise InputError(NO_POINTS)
        return OnePerson(self.analysis, self.index, choice)

    @property
    def standing(self) -> Standing:
        """Its threshold and selection rate, from which either kind of cutoff can be stated."""
        result = self.analysis
        rate = result.frontier.cutoff.rate_among(result.metrics.counts[self.index])
        return Standing(
            self.threshold,
            rate,
            result.applicants,
            has_today=bool(result.today),
            cheapest=result.settings.operating_point.best_threshold,
        )

    def group_blocks(self) -> list[Block]:
        curve = self.analysis.metrics
        counts = curve.counts[self.index]
        metrics: tuple[Metric, ...] = GROUP_FIGURES
        if counts.everyone.has_labels:
            metrics += (Metric.PRECISION, Metric.RECALL)
        return [groups_for_reading(counts, self.finding, metrics, outcome=curve.outcome)]

    def change_blocks(self, cells: Callable[[], pd.DataFrame]) -> list[Block]:
        """Return how many people's decisions differ from the baseline's, and a download of them.

        `cells` gives the scored rows' file as it was written.
        """
        result = self.analysis
        template = "Compared with the same model with no constraint, on {people} held-out people."
        if result.today:
            template = "Compared with the current process, on {people} held-out people."
        rows = partial(self._changed_rows, cells)
        return [
            moves_sheet(result.process(self.index)),
            Aside(Text(template, people=len(result.frontier.people))),
            Download("The rows that change, as CSV", "who-changes.csv", rows),
        ]

    def _changed_rows(self, cells: Callable[[], pd.DataFrame]) -> pd.DataFrame:
        """Return the rows whose decision changes, with the reasons for each new refusal."""
        result = self.analysis
        scored = result.split.scored
        favourable_decision = result.frontier.people.favourable_is_positive
        is_selected = result.frontier.decisions(self.index) == favourable_decision
        was_selected = result.baseline_at(self.index) == favourable_decision
        reasons = None
        if not result.cohort.outcome.is_assumed:  # or else a reason would be a guess
            newly_refused = scored[was_selected & ~is_selected]
            reasons = self._held_out_reasons(newly_refused).reindex(scored)
        row_numbers = result.cohort.frame.index[scored]
        return changed_rows(cells(), row_numbers, is_selected, was_selected, reasons)

    def _held_out_reasons(self, positions: Ints) -> pd.DataFrame:
        """Return the reasons against some scored rows, each from the fold's model that scored it.

        `positions` are the rows' positions in the cohort, and are the result's index.
        """
        result = self.analysis
        by_fold = []
        for fold, fold_part in zip(result.split.folds, result.frontier.folds, strict=True):
            in_fold = np.intersect1d(fold.scored, positions)
            model = result.exported(self.index, fold_part)
            reasons = model.explained(result.cohort.frame.iloc[in_fold], _REASONS)
            by_fold.append(reasons.set_axis(in_fold))
        return pd.concat(by_fold)

    def notion_blocks(self) -> list[Block]:
        """Return a table of what enforcing each notion of fairness does to the others."""
        strictest = {"Nothing": self.analysis.metrics.counts[-1]}
        for notion in CONSTRAINTS:
            settings = replace(self.analysis.settings, notion=notion, exact_c=None)
            strictest[NOTION_NAMES[notion]] = trace(self._work, settings).metrics.counts[0]
        metrics = (Metric.ACCURACY, *FAIRNESS[1:])
        return [
            Facts([(NOTION_NAMES[notion], NOTION_GUIDE[notion]) for notion in CONSTRAINTS]),
            figures_sheet("Enforced, at its strictest", strictest, metrics),
        ]

    @property
    def scale(self) -> str:
        """What c means or, for a model with no c, what the gap closed means."""
        return path_slider(self.analysis.frontier.points).meaning

    def source_blocks(self) -> list[Block]:
        """Return where the figures come from, and the download of the whole frontier."""
        result = self.analysis
        return [
            Aside(self.scale),
            Aside(scoring_sentence(result.split), CHANGES_FROM_TODAY if result.today else CHANGES),
            Download("The frontier as CSV", "frontier.csv", partial(frontier_sheet, result)),
        ]


def decisions_as(
    sides: pd.Series | None, model: ExportedModel, frame: pd.DataFrame, *, any_scale: bool
) -> pd.Series:
    """Return the model's decisions, as the negative and the positive of `sides` if it is given."""
    if sides is None:
        return model.predict(frame, any_scale=any_scale)
    is_positive = model.scores(frame, any_scale=any_scale) >= model.threshold
    decisions = sides.iloc[is_positive.to_numpy(int)]
    return decisions.set_axis(is_positive.index).rename("fairshift_decision")


def point_record(result: Tradeoff, at: int, scores: Sequence[ScoreQuality] = ()) -> Record:
    """Return the JSON of the frontier's point `at`."""
    return {
        "c": result.frontier.points[at].c,
        "covariance": result.covariances[at],
        "threshold": result.frontier.thresholds[at],
        "scorecard": scorecard_record(result.metrics.counts[at], result.metrics.costs, scores),
    }
