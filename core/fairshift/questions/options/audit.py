"""The options of an audit."""

from dataclasses import replace
from itertools import chain
from typing import Self

from fairshift.options import Keywords, Number, Numbers, Options, Switch, Text, Texts
from fairshift.questions.options.common import AnyNotion, ColumnOptions, Gate, RateAndCosts


class AuditDetails(Options):
    """Those that the Audit page holds as they are, and that a study file stores by keyword."""

    stages: Switch = Switch("The columns are stages in order, each among those who reached it.")
    within: Texts = Texts("COL", "Also compare the groups among people who are alike in these.")
    local_law_144: Switch = Switch(
        "Add the table of New York City's Local Law 144. With no threshold, scores are then cut "
        "at their median."
    )
    amount: Text = Text("COL", "A column such as pay or a price, to compare as it stands.")
    by: Text = Text("COL", "For an amount, also give the gap within each of these categories.")
    max_gap: Number = Number("G", "The widest gap in an amount.")


class AuditOptions(Gate, AnyNotion, AuditDetails, ColumnOptions, RateAndCosts):
    prediction: Texts = Texts("COL", "Columns of decisions. The first column is the baseline.")
    score: Texts = Texts("COL", "Columns of scores, which need a threshold, rate, places or costs.")
    selected: Text = Text("COL", "Or, with a count, how many of each row's people were selected.")
    threshold: Numbers = Numbers("T", "The least positive score: one for all, or one for each.")
    low_is_positive_for: Texts = Texts("COL", "Only these scores are positive when they are low.")
    order: Texts = Texts("COL", "The order of mixed decisions and scores. As given by default.")

    @classmethod
    def given(cls, keywords: Keywords) -> Self:
        asked = cls(**keywords)
        named = (getattr(asked, name) for name in keywords if name in ("prediction", "score"))
        return replace(asked, order=asked.order or tuple(chain(*named)))
