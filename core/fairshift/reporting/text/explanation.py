"""Why one period of a log differs from its baseline, in sentences and a sheet."""

import pandas as pd

from fairshift.analyses.monitor.explaining import Explanation
from fairshift.metrics.definitions import Metric
from fairshift.notices import listed
from fairshift.reporting.text import formats
from fairshift.reporting.text.shift import mix

UNEXPLAINED = (
    "“Who applied” is what the baseline predicts once it is reweighted to resemble this period. "
    "The rest is unexplained, which need not mean treatment: even a frozen model leaves some."
)


def why(found: Explanation) -> str:
    moved = [each.column for each in found.drifts[:3] if each.has_moved]
    columns = f"what moved most is {listed(moved)}" if moved else "no column moved by much"
    among = f" among {formats.quoted_group(*found.among)}" if found.among else ""
    return " ".join([f"In {found.period.spoken}{among}, {columns}.", *mix(found.mix)])


def changes_sheet(found: Explanation) -> pd.DataFrame:
    def points(change: float) -> str:
        return formats.change(Metric.FAVOURABLE_RATE, change)

    return pd.DataFrame(
        {
            "Group": "Everyone" if each.group is None else formats.group_name(*each.group),
            "Favoured in the baseline": formats.percent(each.before),
            "In this period": formats.percent(each.now),
            "Who applied": points(each.predicted - each.before),
            "Unexplained": points(each.now - each.predicted),
        }
        for each in found.changes
    )
