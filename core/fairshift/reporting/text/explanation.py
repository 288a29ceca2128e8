"""Why one period of a log differs from its baseline, in sentences and a sheet."""

import math

import pandas as pd

from fairshift.analyses.monitor.explaining import Explanation, RateChange
from fairshift.metrics.definitions import Metric
from fairshift.notices import listed, quoted
from fairshift.reporting.text import formats
from fairshift.reporting.text.shift import mix

UNEXPLAINED = (
    "“Who applied” is what the baseline predicts once it is reweighted to resemble this period. "
    "It is given where a column moved beyond chance. The rest is unexplained, which need not mean "
    "treatment: even a frozen model leaves some."
)


def why(found: Explanation) -> str:
    moved = [each.column for each in found.drifts if each.has_moved][:3]
    suspect = next((each for each in found.changes if each.code), None)
    when = found.period.spoken
    if moved:
        said = f"In {when}{_among(found.among)}, what moved most is {listed(moved)}."
    elif suspect and suspect.code:
        column = quoted(suspect.code.column)
        said = f"In {when}{_among(suspect.group)}, people moved between the values of {column}."
    elif found.mix:
        said = f"In {when}, the mix of groups changed."
    else:
        said = f"In {when}, no column clearly moved."
    return " ".join([said, *mix(found.mix), *([_is_it_a_code(suspect)] if suspect else [])])


def _among(group: tuple[str, str] | None) -> str:
    return f" among {formats.quoted_group(*group)}" if group else ""


def _points(change: float) -> str:
    return formats.change(Metric.FAVOURABLE_RATE, change)


def _is_it_a_code(change: RateChange) -> str:
    assert change.code is not None
    return (
        f"Is {quoted(change.code.column)} a code? It is read as an amount, but as a code it would "
        f"account for {_points(change.code.explains)}, where the change{_among(change.group)} is "
        f"{_points(change.now - change.before)}. If it is one, add it to “Numbers that are only "
        "codes” on the Data page, or name it with --categorical (in Python, categorical=)."
    )


def changes_sheet(found: Explanation) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "Group": "Everyone" if each.group is None else formats.group_name(*each.group),
            "Favoured in the baseline": formats.percent(each.before),
            "In this period": formats.percent(each.now),
            "Who applied": _who_applied(each),
            "Unexplained": "cannot tell" if each.code else _points(each.now - each.predicted),
        }
        for each in found.changes
    )


def _who_applied(change: RateChange) -> str:
    if change.code:
        return f"is {quoted(change.code.column)} a code?"
    if change.applicants_moved or math.isnan(change.predicted):
        return _points(change.predicted - change.before)
    return "no clear change"
