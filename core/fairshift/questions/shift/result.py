"""The result of a comparison of two populations."""

from dataclasses import asdict
from functools import partial

import pandas as pd

from fairshift.caching import cached_property
from fairshift.cohort.analysis_settings import AnalysisSettings
from fairshift.cohort.cohort import public_names
from fairshift.enums import Method
from fairshift.metrics.disclosure import too_small_to_name
from fairshift.metrics.operating import Standing
from fairshift.metrics.scorecard import overall_figures, scorecard_record
from fairshift.metrics.skill import strictest_useful
from fairshift.metrics.standard import Standard
from fairshift.notices import InputError, Notice, counted, without_cells
from fairshift.questions.analysis.adaptation import METHOD_NAMES, REWEIGHTING
from fairshift.questions.analysis.frontier import opening, trace
from fairshift.questions.analysis.workspace import Workspace
from fairshift.questions.review.pinning import pin_model
from fairshift.questions.review.report import review_report
from fairshift.questions.review.review import SHIFT_TITLES, Review, SectionKind, public_groups
from fairshift.questions.shared.result import Record, Result
from fairshift.questions.shift.analysis import analyse_shift
from fairshift.questions.shift.card import card_sentences, method_card, shift_card
from fairshift.questions.shift.charts import (
    copies_chart,
    effects_chart,
    gains_chart,
    learning_chart,
    moved_chart,
    under_shift_charts,
)
from fairshift.questions.shift.details import augmented_coefficients, learning_curve
from fairshift.questions.shift.difference import Difference
from fairshift.questions.shift.fairness import (
    analyse_fairness_under_shift,
    under_shift_card,
    under_shift_sheet,
)
from fairshift.questions.shift.words import (
    CHANGES_EXPLAINED,
    METHODS_EXPLAINED,
    changed_outcomes,
    difference_sentences,
    gains_sheet,
    how_chosen,
    method_name,
    methods_sheet,
    why_not_most_accurate,
)
from fairshift.render.blocks import Aside, Block, Charts, Download, Heading, LongSheet, Say
from fairshift.render.card import Card
from fairshift.render.html import Report
from fairshift.render.phrases import opening_notices
from fairshift.render.scene import Chart
from fairshift.text import (
    Audience,
    Column,
    Name,
    Text,
    as_plain,
    file_label,
    listed,
    without_groups,
)

_MOST_COEFFICIENTS_SHOWN = 500  # a text column has one for each word, and the download has all
_OLD_THRESHOLD_KEPT = (
    "Here the old model keeps the threshold that gives the selection rate on the old rows, so it "
    "may select more or fewer of the new. The comparison of methods sets it again on the new rows."
)


class ShiftResult(Result):
    """How a new population differs, and which way of adapting to it helps.

    Attributes
    ----------
    recommended : str
        The simplest method that is not significantly behind on held-out rows. The card
        withdraws it if those rows show it to be useless, or significantly worse than the old model.
    methods : pandas.DataFrame
        A row for each method, with its figures on held-out new rows.
    weights : pandas.Series
        Each old row's importance weight, under its index in your data frame or its row in the file.
    """

    def __init__(self, work: Workspace, settings: AnalysisSettings, standard: Standard) -> None:
        self.standard = standard
        self._work = work
        costs = settings.operating_point.costs
        if costs and costs.are_by_row:
            raise InputError(
                "Shift cannot use costs from a column. Give numbers.", "cost_fp", "cost_fn"
            )
        self._difference = Difference(work, settings)
        populations = self._difference.populations
        adaptation = populations.adaptation
        work.kept("methods", adaptation.settings, adaptation.fit_methods)
        # The methods are compared at one operating point, which choosing one must not move.
        method = settings.adaptation.method
        self.settings = opening(work, settings.with_method(None)).with_method(method)
        point = self.settings.operating_point
        analyse = partial(analyse_shift, populations, point)
        self.analysis = work.kept("shift", (adaptation.settings, point), analyse)
        self.opening_notices = opening_notices(
            settings.operating_point, point, self.analysis.cutoff
        )
        self.audience = Audience(settings.roles.display_names)
        self.recommended = self.analysis.recommended.value

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: {as_plain(self.card.title)}>"

    @cached_property
    def card(self) -> Card:
        return shift_card(self.analysis)

    @cached_property
    def methods(self) -> pd.DataFrame:
        shift = self.analysis
        rows = []
        for method, result in shift.results.items():
            figures = overall_figures(result.counts, shift.operating_point.costs)
            estimate = shift.estimated_accuracy.get(method)
            rows.append({"method": method.value, **figures, "estimated_accuracy": estimate})
        return pd.DataFrame(rows)

    @cached_property
    def weights(self) -> pd.Series:
        adaptation = self.analysis.adaptation
        row_numbers = adaptation.cohort.frame.index[adaptation.old]  # they count from 1
        users_frame = self._work.sources.table.native
        index = row_numbers if users_frame is None else users_frame.index[row_numbers - 1]
        return pd.Series(adaptation.reweighting.weights, index, name="fairshift_weight")

    def all_notices(self) -> list[Notice]:
        return [*self.analysis.notices, *self.opening_notices]

    def quotable(self) -> set[str]:
        shift = self.analysis
        counts = shift.results[shift.recommended].counts
        return public_names(shift.adaptation.cohort, counts) | self._work.files.names

    def figures(self) -> Record:
        shift = self.analysis
        costs = shift.operating_point.costs
        figures: Record = {
            "rows": asdict(shift.rows),
            "discriminator_auc": shift.adaptation.reweighting.auc,
            "effective_sample_size": shift.adaptation.reweighting.effective_sample_size,
            "methods": [
                {
                    "method": method,
                    "scorecard": scorecard_record(result.counts, costs),
                    "estimated_accuracy": shift.estimated_accuracy.get(method),
                }
                for method, result in shift.results.items()
            ],
            "recommended": shift.recommended,
            "is_borne_out": shift.is_borne_out,
            "base_rates": shift.base_rates,
            "group_mix": [asdict(change) for change in shift.mix],
            "outcomes_changed": shift.outcomes is not None,
        }
        if shift.today_scored:
            figures["today"] = scorecard_record(shift.today_scored, costs)
        return figures

    def blocks(self) -> list[Block]:
        difference = [*self._difference.sheets(), *self.outcome_blocks()]
        return [self.card, *difference, *self.method_blocks(), *self._gain_blocks()]

    @property
    def headline(self) -> Text:
        """The card's title, as a sentence."""
        return Text("{title}.", title=self.card.title)

    def chart(self) -> Chart:
        shift = self.analysis
        has_gains = shift.scored_labels and shift.comparison.rivals
        return gains_chart(shift) if has_gains else moved_chart(shift.drifts)

    def as_report(self) -> Report:
        method = self.analysis.recommended
        review = self.pinned(Review(), METHOD_NAMES[method], method)
        return review_report(self.noted(review))

    def pinned(self, review: Review, name: str, method: Method, strictest: bool = False) -> Review:
        """Return the review with a pin of this method's unconstrained, or `strictest`, model."""
        result = trace(self._work, self.settings.with_method(method))
        point = -1  # a frontier ends at the unconstrained model
        if strictest:
            point = strictest_useful(result.metrics.counts.everyone, result.metrics.expected)
        return review.with_pin(pin_model(self._work, name, result, point), self.standard)

    def noted(self, review: Review, *, with_fairness: bool = False) -> Review:
        """Return the review with a section on this shift and, if asked, one on fairness."""
        files = self._work.files
        population = Say(self._new_population())
        warnings = [notice for notice in self.analysis.notices if notice.warning]
        blocks = [
            Heading(SHIFT_TITLES[0]),
            population,
            *self._summary_for_review(),
            *self.method_blocks(),
            *(Say(notice.message) for notice in without_cells(warnings, self.quotable())),
        ]
        sha256 = (files.new or files.table).sha256
        public = public_groups(self.analysis.results[self.analysis.recommended].counts)
        review = review.with_sections(SectionKind.SHIFT, sha256, blocks, public)
        if not with_fairness:
            return review
        blocks = [Heading(SHIFT_TITLES[1]), population, *self.fairness_blocks()]
        return review.with_sections(SectionKind.SHIFT_FAIRNESS, sha256, blocks, public)

    def _new_population(self) -> Text:
        """Return the sentence that says which rows are the new ones."""
        files = self._work.files
        where = self.settings.roles.new_where
        if where and not files.new:
            # The values define a whole population, so they tell of no one person.
            return Text(
                "The new population is the rows whose {column} is {values}.",
                column=Column(where.column),
                values=listed(Name, where.values, joiner="or"),
            )
        new_file = files.new or files.table
        name = file_label(new_file.name)
        return Text("The new population is {file}.", file=name)

    def _summary_for_review(self) -> list[Block]:
        """Return the card and its tables as sentences, with none on a group of under five."""
        shift = self.analysis
        small_groups = too_small_to_name(shift.results[shift.recommended].counts)
        return [
            Say(self.headline, *card_sentences(self.card)),
            Say(changed_outcomes(shift)),
            Say(*without_groups(small_groups, difference_sentences(shift))),
        ]

    # The parts of the Shift page.

    @property
    def standing(self) -> Standing:
        """What the controls of the operating point start from."""
        shift = self.analysis
        cohort = shift.adaptation.cohort
        return Standing(
            threshold=self.settings.operating_point.best_threshold,
            rate=shift.cutoff.rate_among(shift.results[shift.recommended].counts),
            applicants=len(shift.adaptation.split.applicants(cohort)),
            has_today=cohort.today is not None,
        )

    @property
    def default_method(self) -> str:
        """The name of our first choice, marked as recommended, as tentative or with its flaw."""
        return method_name(self.analysis, self.analysis.recommended)

    def outcome_blocks(self) -> list[Block]:
        """Return the evidence that similar people now have other outcomes, if there is any."""
        return [Say(changed_outcomes(self.analysis))] if self.analysis.outcomes else []

    def weight_blocks(self) -> list[Block]:
        return self._difference.weight_blocks()

    def method_card(self, method: Method) -> Card:
        """Return whether this method helped."""
        return method_card(self.analysis, method)

    def has_weights(self, method: Method) -> bool:
        return method in REWEIGHTING

    def method_blocks(self) -> list[Block]:
        """Return the table of methods, and how to read it."""
        shift = self.analysis
        return [
            methods_sheet(shift),
            Say(why_not_most_accurate(shift)),
            Aside(METHODS_EXPLAINED, how_chosen(shift)),
        ]

    def learning_blocks(self) -> list[Block]:
        """Return each method's gain and, if there are new outcomes, the learning curve."""
        shift = self.analysis
        if not (Method.UNION in shift.adaptation.methods and shift.scored_labels):
            return self._gain_blocks()
        key = shift.adaptation.settings, shift.cutoff
        curve = self._work.kept("learning", key, partial(learning_curve, shift))
        note = Text(
            "The learning curve uses {draws} of each size. In augmentation a new row has a weight "
            "of {weight:g} there.",
            draws=counted(curve.draws, "random draw"),
            weight=curve.new_weight,
        )
        return [
            Charts(gains_chart(shift), learning_chart(curve)),
            Aside(note),
            *self._gain_blocks(),
        ]

    def coefficient_blocks(self) -> list[Block]:
        """Return the augmented logistic model's coefficients, as a chart, a table and a file."""
        shift = self.analysis
        if not shift.adaptation.has_labels:
            return [Say("This needs outcomes for some of the new rows.")]
        fit = partial(augmented_coefficients, shift)
        coefficients = self._work.kept("coefficients", shift.adaptation.settings, fit)
        return [
            Charts(copies_chart(coefficients), effects_chart(coefficients)),
            Say(
                "Augmentation gives each feature three copies. The model for new rows is shared + "
                "new only, and the model for old rows is shared + old only.",
                "A small difference can be noise.",
            ),
            Aside(
                "These are the coefficients of a logistic model, whichever kind you chose, trained "
                "on both populations. Numbers are standardised.",
                "Importance is the standard deviation of what a feature adds to the new rows' "
                "log-odds. Features that change sign come first.",
            ),
            LongSheet(coefficients.head(_MOST_COEFFICIENTS_SHOWN).round(2)),
            Download("All coefficients as CSV", "coefficients.csv", lambda: coefficients),
        ]

    def fairness_blocks(self) -> list[Block]:
        """Return whether a model that was made fair on the old rows is fair on the new."""
        analyse = partial(analyse_fairness_under_shift, trace(self._work, self.settings))
        under_shift = self._work.kept("under shift", self.settings, analyse)
        blocks: list[Block] = [
            under_shift_card(under_shift, self.standard),
            Charts(*under_shift_charts(under_shift, self.standard.main.metric)),
            under_shift_sheet(under_shift, self.standard),
        ]
        if self.settings.operating_point.holds_rate:
            blocks.append(Aside(_OLD_THRESHOLD_KEPT))
        return blocks

    def _gain_blocks(self) -> list[Block]:
        """Return each method's paired change from the old model, if any figure is defined."""
        sheet = gains_sheet(self.analysis)
        has_figures = len(sheet.headings) > 1
        return [sheet, Aside(CHANGES_EXPLAINED)] if has_figures else []
