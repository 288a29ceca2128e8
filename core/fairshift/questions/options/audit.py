"""The options of an audit.

Each class is a frozen dataclass. A field such as `Texts(...)` declares a keyword and its flag, and
an instance holds the checked value, here a tuple of strings (see `fairshift/options.py`).
"""

from dataclasses import replace
from typing import Self

from fairshift.options import Keywords, Number, Numbers, Options, Switch, Text, Texts
from fairshift.questions.options.common import AnyNotion, ColumnOptions, Gate, RateAndCosts


class AuditDetails(Options):
    """The options that the Audit page holds as they are, and that a study stores by keyword."""

    stages: Switch = Switch(
        "Treat the columns as stages in order, each audited among those who reached it."
    )
    within: Texts = Texts(
        "COL", "Also compare the groups like for like, among people who are alike in this column."
    )
    local_law_144: Switch = Switch(
        "Add the table of New York City's Local Law 144. With no threshold, scores are then cut "
        "at their median."
    )
    amount: Texts = Texts(
        "COL",
        "Pay or a price, to compare between groups. Several are summed: give basic pay first.",
    )
    per: Text = Text("COL", "The hours, or the share of full time, to divide the amount by.")
    by: Text = Text("COL", "Also give the amount's gap within each category of this column.")
    max_gap: Number = Number("G", "The largest acceptable gap in an amount.")


class AuditOptions(Gate, AnyNotion, AuditDetails, ColumnOptions, RateAndCosts):
    """The columns to audit, and the options inherited from `questions/options/common.py`.

    Those are the target that sets the exit status (`Gate`), the notion of fairness, how a column is
    read, and a selection rate, a number of people to select ("places") or costs.
    """

    prediction: Texts = Texts(
        "COL", "A column of decisions. Of several, the first is the baseline."
    )
    score: Texts = Texts(
        "COL", "Or a column of scores, which needs a threshold, a rate, places or costs."
    )
    selected: Text = Text(
        "COL", "In a table of counts, how many of each row's people were selected."
    )
    threshold: Numbers = Numbers(
        "T", "A score at or above it is positive. Give one for all scores, or one for each."
    )
    low_is_positive_for: Texts = Texts(
        "COL", "A column of scores that is positive below its threshold, unlike the others."
    )
    order: Texts = Texts(
        "COL", "The order of the columns of decisions and scores. By default, as they are given."
    )

    @classmethod
    def given(cls, keywords: Keywords) -> Self:
        """Return the options. With no `order`, the columns are in the order of the `keywords`."""
        asked = cls(**keywords)
        columns: list[str] = []
        for keyword in keywords:
            if keyword in ("prediction", "score"):
                columns += getattr(asked, keyword)
        return replace(asked, order=asked.order or tuple(columns))
