"""Who gains and who loses under one of our settings."""

import pandas as pd

from fairshift.questions.tradeoff.frontier import Tradeoff, changed_rows, changes_by_group
from fairshift.render.sheets import changed_sheet, moves_sheet
from fairshift_dashboard.visit import Visit
from fairshift_dashboard.widgets import prose
from fairshift_dashboard.widgets.downloads import csv_button


def who_changes(visit: Visit, result: Tradeoff, point: int) -> None:
    prose.sheet(moves_sheet(changes_by_group(result, point)))
    baseline = "today's process" if result.today else "the unconstrained model"
    prose.aside(f"Against {baseline}, among the {len(result.frontier.people):,} scored people.")

    def rows() -> pd.DataFrame:
        cells = Visit(visit.new_upload).cells() if visit.new_upload else visit.cells()
        return changed_sheet(changed_rows(result, point), cells)

    csv_button("The rows that change, as CSV", "who-changes.csv", rows)
