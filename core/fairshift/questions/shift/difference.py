"""What can be shown of two populations before any model of the label is fitted."""

from fairshift.cohort.analysis_settings import AnalysisSettings
from fairshift.questions.analysis.adaptation import adaptation_for
from fairshift.questions.analysis.workspace import Workspace
from fairshift.questions.shift.card import pending_card
from fairshift.questions.shift.charts import distribution_chart, moved_chart, weights_chart
from fairshift.questions.shift.populations import compare_populations
from fairshift.questions.shift.words import populations_sheet, weights_sheet
from fairshift.questions.shift.worked_weights import worked_weights
from fairshift.render.blocks import Block, Charts
from fairshift.render.card import Card


class Difference:
    """How the `populations` differ. It is the Shift page's first screen, and starts a result."""

    def __init__(self, work: Workspace, settings: AnalysisSettings) -> None:
        adaptation = adaptation_for(work, settings)
        adaptation.cohort.people.need_recorded()
        self.populations = work.kept(
            "populations", adaptation.settings, lambda _: compare_populations(adaptation)
        )

    @property
    def card(self) -> Card:
        """The card that stands in for the result's, while the methods are compared."""
        return pending_card(self.populations)

    def blocks(self, column: str | None) -> list[Block]:
        """Return the charts and tables, showing `column` or else the one that moved most."""
        drifts = self.populations.drifts
        weights = self.populations.adaptation.reweighting.weights
        drift = next((each for each in drifts if each.column == column), drifts[0])
        charts = Charts(moved_chart(drifts), distribution_chart(drift), weights_chart(weights))
        return [charts, *self.sheets()]

    def sheets(self) -> list[Block]:
        sheets = populations_sheet(self.populations), weights_sheet(self.populations)
        return [sheet for sheet in sheets if sheet.rows]

    def weight_blocks(self) -> list[Block]:
        """Return how a few old rows get their weights. It shows rows, so no report has it."""
        return worked_weights(self.populations.adaptation)
