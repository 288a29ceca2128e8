"""The result of a comparison of two populations."""

from dataclasses import asdict
from functools import partial

import pandas as pd

from fairshift.caching import cached_property
from fairshift.cohort.analysis_settings import AnalysisSettings
from fairshift.cohort.cohort import public_names
from fairshift.enums import Method
from fairshift.metrics.definitions import QUALITY, Metric
from fairshift.metrics.operating import Standing
from fairshift.metrics.scorecard import overall_figures, scorecard_record
from fairshift.metrics.skill import strictest_useful
from fairshift.metrics.standard import Standard
from fairshift.notices import InputError, Notice, counted, listed, quoted, without_cells
from fairshift.questions.analysis.adaptation import METHOD_NAMES, adaptation_for
from fairshift.questions.analysis.frontier import opening, trace
from fairshift.questions.analysis.workspace import Workspace
from fairshift.questions.review.pinning import pin_model
from fairshift.questions.review.report import review_report
from fairshift.questions.review.review import SHIFT_TITLES, Review
from fairshift.questions.shared.result import Record, Result
from fairshift.questions.shift.analysis import analyse_shift
from fairshift.questions.shift.charts import (
    coefficients_chart,
    distribution_chart,
    gains_chart,
    learning_chart,
    moved_chart,
    under_shift_charts,
    weights_chart,
)
from fairshift.questions.shift.details import augmented_coefficients, learning_curve
from fairshift.questions.shift.fairness import (
    analyse_fairness_under_shift,
    under_shift_card,
    under_shift_sheet,
)
from fairshift.questions.shift.words import (
    CHANGES_EXPLAINED,
    METHODS_EXPLAINED,
    changed_outcomes,
    distance_sentence,
    how_chosen,
    method_name,
    methods_sheet,
    mixes_in_headline,
    shift_headline,
    weights_sentence,
    what_helps,
)
from fairshift.render.blocks import (
    Aside,
    Block,
    Charts,
    Download,
    Heading,
    Lead,
    LongSheet,
    Say,
    Sheet,
)
from fairshift.render.comparison import changes_sheet
from fairshift.render.html import Report
from fairshift.render.phrases import mix_sentences, opening_notices
from fairshift.render.scene import Chart
from fairshift.text import Audience


class ShiftResult(Result):
    """How a new population differs, and which way of adapting to it helps.

    Attributes
    ----------
    recommended : str
        The simplest method that was not clearly beaten on held-out rows. The summary withdraws
        it if the held-out rows show it to be useless, or surely worse than the old model.
    methods : pandas.DataFrame
        A row for each method, with its figures on held-out new rows.
    weights : pandas.Series
        Each old row's selection weight, under its index in your data frame or its row in the file.
    """

    _PICKLED = ("recommended", "methods", "weights")

    def __init__(self, work: Workspace, settings: AnalysisSettings, standard: Standard) -> None:
        self.standard = standard
        self._work, self.settings = work, opening(work, settings)
        adaptation, point = adaptation_for(work, self.settings), self.settings.operating_point
        adaptation.cohort.people.need_recorded()
        if point.costs and point.costs.are_by_row:
            raise InputError(
                "Shift cannot use costs from a column. Give numbers.", "cost_fp", "cost_fn"
            )
        analyse = partial(analyse_shift, adaptation, point)
        self.analysis = work.kept("shift", (adaptation.settings, point), analyse)
        self.opening_notices = opening_notices(
            settings.operating_point, point, self.analysis.cutoff
        )
        self.audience = Audience(settings.roles.display_names)
        self.recommended = self.analysis.recommended.value

    @cached_property
    def methods(self) -> pd.DataFrame:
        costs = self.analysis.operating_point.costs
        return pd.DataFrame(
            {"method": method.value, **overall_figures(each.counts, costs)}
            | {"estimated_accuracy": self.analysis.estimated_accuracy.get(method)}
            for method, each in self.analysis.results.items()
        )

    @cached_property
    def weights(self) -> pd.Series:
        adaptation, native = self.analysis.adaptation, self._work.sources.table.native
        rows = adaptation.cohort.frame.index[adaptation.old]
        index = rows if native is None else native.index[rows - 1]
        return pd.Series(adaptation.reweighting.weights, index, name="fairshift_weight")

    def all_notices(self) -> list[Notice]:
        return [*self.analysis.notices, *self.opening_notices]

    def quotable(self) -> set[str]:
        shift = self.analysis
        counts = shift.results[shift.recommended].counts
        return public_names(shift.adaptation.cohort, counts) | self._work.files.names

    def figures(self) -> Record:
        shift, costs = self.analysis, self.analysis.operating_point.costs
        figures: Record = {
            "rows": asdict(shift.rows),
            "discriminator_auc": shift.adaptation.reweighting.auc,
            "effective_sample_size": shift.adaptation.reweighting.effective_sample_size,
            "methods": [
                {
                    "method": method,
                    "scorecard": scorecard_record(each.counts, costs),
                    "estimated_accuracy": shift.estimated_accuracy.get(method),
                }
                for method, each in shift.results.items()
            ],
            "recommended": shift.recommended,
            "is_borne_out": shift.is_borne_out,
            "base_rates": shift.base_rates,
            "group_mix": [asdict(each) for each in shift.mix],
            "outcomes_changed": shift.outcomes is not None,
        }
        if shift.today_scored:
            figures["today"] = scorecard_record(shift.today_scored, costs)
        return figures

    def blocks(self) -> list[Block]:
        shift = self.analysis
        return [
            Lead(self.headline),
            Say(
                *mix_sentences(shift.mix[mixes_in_headline(shift) :]),
                distance_sentence(shift),
                weights_sentence(shift),
            ),
            *self.method_blocks(),
            *self._gain_blocks(),
        ]

    @property
    def headline(self) -> str:
        return shift_headline(self.analysis)

    def chart(self) -> Chart:
        shift = self.analysis
        return gains_chart(shift) if shift.scored_labels else moved_chart(shift.drifts)

    def as_report(self) -> Report:
        method = self.analysis.recommended
        review = self.pinned(Review(), METHOD_NAMES[method], method)
        return review_report(self.noted(review))

    def pinned(self, review: Review, name: str, method: Method, strictest: bool = False) -> Review:
        result = trace(self._work, self.settings.with_method(method))
        curve = result.metrics
        point = strictest_useful(curve.counts.everyone, curve.expected) if strictest else -1
        return review.with_pin(pin_model(self._work, name, result, point), self.standard)

    def noted(self, review: Review, *, with_fairness: bool = False) -> Review:
        """With what was found, for its report."""
        files, where = self._work.files, self.settings.roles.new_where
        file, shift = files.new or files.table, self.analysis
        who = quoted(file.name)
        if where and not files.new:
            who = f"the rows whose {quoted(where.column)} is {listed(where.values, joiner='or')}"
        population = Say(f"The new population is {who}.")
        warnings = without_cells((each for each in shift.notices if each.warning), self.quotable())
        blocks = [Heading(SHIFT_TITLES[0]), population, *self.blocks()[:2], *self.method_blocks()]
        blocks += [Say(each.message) for each in warnings]
        if with_fairness:
            blocks += [Heading(SHIFT_TITLES[1]), population, *self.fairness_blocks()]
        return review.with_sections(file.sha256, blocks)

    # The parts of the Shift page.

    @property
    def standing(self) -> Standing:
        shift, cohort = self.analysis, self.analysis.adaptation.cohort
        return Standing(
            rate=shift.cutoff.rate_among(shift.results[shift.recommended].counts),
            applicants=len(shift.adaptation.split.applicants(cohort)),
            has_today=cohort.today is not None,
        )

    @property
    def default_method(self) -> str:
        """Its name, with its standing."""
        return method_name(self.analysis, self.analysis.recommended)

    def difference_blocks(self, column: str | None) -> list[Block]:
        shift = self.analysis
        weights = shift.adaptation.reweighting.weights
        drift = next((each for each in shift.drifts if each.column == column), shift.drifts[0])
        return [
            Charts(moved_chart(shift.drifts), distribution_chart(drift), weights_chart(weights)),
            Say(distance_sentence(shift), *mix_sentences(shift.mix), changed_outcomes(shift)),
            Say(weights_sentence(shift)),
        ]

    def method_blocks(self) -> list[Block]:
        shift = self.analysis
        return [
            Say(what_helps(shift) if shift.today else ""),
            Sheet(methods_sheet(shift)),
            Aside(METHODS_EXPLAINED, how_chosen(shift)),
        ]

    def learning_blocks(self) -> list[Block]:
        shift = self.analysis
        if not (shift.adaptation.has_labels and shift.scored_labels):
            return self._gain_blocks()
        key = shift.adaptation.settings, shift.cutoff
        curve = self._work.kept("learning", key, partial(learning_curve, shift))
        return [
            Charts(gains_chart(shift), learning_chart(curve)),
            Aside(
                f"The learning curve uses {counted(curve.draws, 'random draw')} of each size; a "
                f"new row weighs {curve.new_weight:g}."
            ),
            *self._gain_blocks(),
        ]

    def coefficient_blocks(self) -> list[Block]:
        shift = self.analysis
        if not shift.adaptation.has_labels:
            return [Say("This needs outcomes for some of the new rows.")]
        fit = partial(augmented_coefficients, shift)
        coefficients = self._work.kept("coefficients", shift.adaptation.settings, fit)
        return [
            Say(
                "The augmented logistic model: an effect on old rows is shared plus old-only, and "
                "on new rows shared plus new-only. Features that change sign come first; a small "
                "change can be noise."
            ),
            Charts(coefficients_chart(coefficients)),
            LongSheet(coefficients.head(500).round(2)),
            Download("All coefficients as CSV", "coefficients.csv", lambda: coefficients),
        ]

    def fairness_blocks(self) -> list[Block]:
        analyse = partial(analyse_fairness_under_shift, trace(self._work, self.settings))
        found = self._work.kept("under shift", self.settings, analyse)
        return [
            under_shift_card(found, self.standard),
            Charts(*under_shift_charts(found, self.standard.main.metric)),
            Sheet(under_shift_sheet(found, self.standard)),
        ]

    def _gain_blocks(self) -> list[Block]:
        changed = (*QUALITY, Metric.PARITY_GAP)
        sheet = changes_sheet("Against old rows only", self.analysis.comparison, changed)
        return [sheet, Aside(CHANGES_EXPLAINED)] if len(sheet.headings) > 1 else []
