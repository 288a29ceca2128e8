"""The result of a comparison of two populations."""

import pandas as pd

from fairshift.caching import cached_property
from fairshift.cohort.settings import Settings
from fairshift.metrics.scorecard import overall_figures
from fairshift.notices import Notice, Spelling
from fairshift.questions.jobs import Jobs
from fairshift.questions.records import Record, result_record, shift_record
from fairshift.questions.result import ReviewedResult
from fairshift.questions.review.review import Review
from fairshift.questions.sections import shift_names, shift_section
from fairshift.questions.shift.charts import gains_chart, moved_chart
from fairshift.questions.shift.words import METHOD_NAMES, methods_sheet, shift_headline
from fairshift.render.phrases import opening_notices
from fairshift.render.scene import Chart


class ShiftResult(ReviewedResult):
    """How a new population differs, and which way of adapting to it helps.

    Attributes
    ----------
    recommended : str
        The simplest method that was not clearly beaten on validation rows. The summary withdraws
        it if the held-out rows show it to be useless, or surely worse than the old model.
    methods : pandas.DataFrame
        A row for each method, with its figures on held-out new rows.
    weights : pandas.Series
        Each old row's selection weight, under its index in your data frame or its row in the file.
    """

    _PICKLED = ("recommended", "methods", "weights")

    def __init__(self, jobs: Jobs, settings: Settings) -> None:
        self._jobs, self._settings = jobs, jobs.opening(settings)
        self.analysis = jobs.shift(self._settings)
        points = settings.operating_point, self._settings.operating_point
        self._opening = opening_notices(*points, self.analysis.cutoff)
        self.recommended = self.analysis.recommended.value

    @cached_property
    def methods(self) -> pd.DataFrame:
        costs = self.analysis.operating_point.costs
        return pd.DataFrame(
            {"method": method.value, **overall_figures(each.counts, costs)}
            | {"estimated_accuracy": each.estimated_accuracy}
            for method, each in self.analysis.results.items()
        )

    @cached_property
    def weights(self) -> pd.Series:
        adaptation, native = self.analysis.adaptation, self._jobs.sources.table.native
        rows = adaptation.cohort.frame.index[adaptation.old]
        index = rows if native is None else native.index[rows - 1]
        return pd.Series(adaptation.reweighting.weights, index, name="fairshift_weight")

    def all_notices(self) -> list[Notice]:
        return [*self.analysis.notices, *self._opening]

    def quotable(self) -> set[str]:
        return shift_names(self._jobs.files, self.analysis)

    def record(self, spell: Spelling) -> Record:
        common = result_record(self.analysis.rows, self.notices, spell)
        return common | shift_record(self.analysis)

    def review(self) -> Review:
        jobs, method = self._jobs, self.analysis.recommended
        result = jobs.tradeoff(self._settings.with_method(method))
        review = jobs.pinned_model(Review(), METHOD_NAMES[method], result, -1)
        return review.with_section(shift_section(jobs.files, self.analysis))

    def chart(self) -> Chart:
        shift = self.analysis
        return gains_chart(shift) if shift.scored_labels else moved_chart(shift.drifts)

    def summary(self) -> tuple[str, pd.DataFrame]:
        return shift_headline(self.analysis), methods_sheet(self.analysis)
