"""What every result can do, and the results of an audit and of a shift."""

from abc import ABC, abstractmethod
from dataclasses import replace
from html import escape
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd

from fairshift.analyses.audit.analysis import Audit
from fairshift.analyses.audit.by_group import compare_within
from fairshift.analyses.gate import reaches
from fairshift.analyses.review.board import Review
from fairshift.analyses.review.pinning import of_column
from fairshift.analyses.settings import Settings
from fairshift.api.jobs import Jobs
from fairshift.metrics.definitions import Metric
from fairshift.metrics.scorecard import Scorecard, overall_figures
from fairshift.notices import InputError, Notice, Spelling, as_argument
from fairshift.reporting.charts import style
from fairshift.reporting.charts.groups import group_rates_chart
from fairshift.reporting.charts.scene import Chart
from fairshift.reporting.charts.shift import gains_chart, moved_chart
from fairshift.reporting.report.render import report_bytes
from fairshift.reporting.text import audit as audit_words
from fairshift.reporting.text import records, sheets
from fairshift.reporting.text import shift as shift_words
from fairshift.reporting.text.records import Record
from fairshift.reporting.text.review import audit_findings, shift_finding
from fairshift.storage.writing import write_whole

if TYPE_CHECKING:
    from plotly.graph_objects import Figure


class StudyResult(ABC):
    """An answer to one question. It prints briefly, shows in a notebook, and can be pickled."""

    @property
    @abstractmethod
    def notices(self) -> list[Notice]:
        """What was decided for you, and reasons for doubt, each with a `code` and a `message`."""

    @abstractmethod
    def record(self, spell: Spelling) -> Record: ...

    @abstractmethod
    def review(self) -> Review: ...

    @abstractmethod
    def chart(self) -> Chart: ...

    @abstractmethod
    def summary(self) -> tuple[str, pd.DataFrame]:
        """The finding in a sentence or two, and a short table."""

    def to_dict(self) -> Record:
        """Give the result as plain data.

        Returns
        -------
        dict
            What the command prints as JSON. An undefined figure is None.
        """
        return records.as_plain_data(self.record(as_argument))

    def plot(self) -> "Figure":
        """Draw the result's main chart.

        Returns
        -------
        plotly.graph_objects.Figure
        """
        from plotly.graph_objects import Figure  # plotly is slow to import

        chart = self.chart()
        figure = Figure(chart.figure())
        figure.update_layout(title=style.plain(chart.title), height=420, margin={"t": 60, "r": 90})
        return figure

    def report(self, path: str | PathLike[str]) -> None:
        """Write a report: one HTML file that opens offline, and holds counts but no rows.

        Parameters
        ----------
        path : str or path-like
            The file to write. It is replaced whole, or not at all.
        """
        write_whole({Path(path): report_bytes(self.review())})

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: {self.summary()[0]}>"

    def _repr_html_(self) -> str:
        finding, sheet = self.summary()
        warnings = "".join(f"<li>{escape(str(each))}</li>" for each in self.notices if each.warning)
        table = sheet.to_html(index=False, border=0) if len(sheet) else ""
        return f"<p><b>{escape(finding)}</b></p>{table}<ul>{warnings}</ul>"


class AuditResult(StudyResult):
    """How good, and how fair, a column of decisions or scores is.

    Attributes
    ----------
    scorecard : Scorecard
        The figures for everyone, and in `scorecard.groups` for each group.
    threshold : float or None
        The least score that is positive. None for a column of decisions.
    meets_target : bool or None
        Whether every attribute reaches `min_impact_ratio`. None if none was stated.
    """

    def __init__(
        self, jobs: Jobs, settings: Settings, audit: Audit, within: str | None, target: float | None
    ) -> None:
        self._jobs, self._settings, self.analysis, self.target = jobs, settings, audit, target
        self.within = None if within is None else compare_within(audit, within)
        self.threshold = audit.threshold if audit.subject.has_scores else None
        self.meets_target = (
            None if target is None else reaches(audit.counts, Metric.IMPACT_RATIO, target)
        )

    @property
    def scorecard(self) -> Scorecard:
        return Scorecard.of(self.analysis.counts, self.analysis.operating_point.costs)

    @property
    def notices(self) -> list[Notice]:
        return self.analysis.notices

    def record(self, spell: Spelling) -> Record:
        common = records.result_record(self.analysis.subject.row_counts, self.notices, spell)
        return common | records.audit_record(self.analysis, self.within)

    def review(self) -> Review:
        audit, files, column = self.analysis, self._jobs.files, self._settings.roles.audited
        assert column is not None
        review = Review().with_pin(
            column.column, of_column(audit, self._settings, None), files, None
        )
        return replace(
            review, findings=tuple(audit_findings(audit, self.within, files.table.sha256))
        )

    def chart(self) -> Chart:
        if not self.analysis.counts.breakdowns:
            raise InputError("There are no groups to draw. Name a protected column.", "protected")
        return group_rates_chart(self.analysis.counts[None])

    def summary(self) -> tuple[str, pd.DataFrame]:
        audit = self.analysis
        shown = sheets.audit_figures(audit.subject.has_labels)
        return audit_words.headline(audit), sheets.groups_for_reading(audit.counts, shown)


class ShiftResult(StudyResult):
    """How a new population differs, and which way of adapting to it helps.

    Attributes
    ----------
    recommended : str
        The simplest method that was not clearly beaten on validation rows.
    methods : pandas.DataFrame
        A row for each method, with its figures on held-out new rows.
    weights : pandas.Series
        Each old row's selection weight, under its index in your data frame or its row in the file.
    """

    def __init__(self, jobs: Jobs, settings: Settings) -> None:
        self._jobs, self._settings, self.analysis = jobs, settings, jobs.shift(settings)
        self.recommended = self.analysis.recommended.value

    @property
    def methods(self) -> pd.DataFrame:
        costs = self.analysis.operating_point.costs
        return pd.DataFrame(
            {"method": method.value, **overall_figures(each.counts, costs)}
            | {"estimated_accuracy": each.estimated_accuracy}
            for method, each in self.analysis.results.items()
        )

    @property
    def weights(self) -> pd.Series:
        adaptation, native = self.analysis.adaptation, self._jobs.sources.table.native
        rows = adaptation.cohort.frame.index[adaptation.old]
        index = rows if native is None else native.index[rows - 1]
        return pd.Series(adaptation.reweighting.weights, index, name="fairshift_weight")

    @property
    def notices(self) -> list[Notice]:
        return list(self.analysis.notices)

    def record(self, spell: Spelling) -> Record:
        common = records.result_record(self.analysis.rows, self.notices, spell)
        return common | records.shift_record(self.analysis)

    def review(self) -> Review:
        jobs, method = self._jobs, self.analysis.recommended
        result = jobs.tradeoff(self._settings.with_method(method))
        review = jobs.pinned_model(Review(), shift_words.METHOD_NAMES[method], result, -1)
        return review.with_finding(shift_finding(jobs.files, self.analysis))

    def chart(self) -> Chart:
        shift = self.analysis
        return gains_chart(shift) if shift.scored_labels else moved_chart(shift.drifts)

    def summary(self) -> tuple[str, pd.DataFrame]:
        return shift_words.headline(self.analysis), shift_words.methods_sheet(self.analysis)
