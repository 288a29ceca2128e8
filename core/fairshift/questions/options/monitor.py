"""The options for monitoring a log."""

from fairshift.enums import Every
from fairshift.options import File, ManyFiles, Number, OneOf, Text, Whole
from fairshift.questions.options.common import AnyNotion, ColumnOptions

MIN_CHANGE = 0.03  # in a large log, even a trivial change is statistically significant


class MonitorOptions(AnyNotion, ColumnOptions):
    POSITIONAL = "more"

    more: ManyFiles = ManyFiles("FILE...", "Further files of the same log.")
    period: Text = Text("COL", "A column of dates, or of periods such as 2024-Q1.")
    prediction: Text = Text("COL", "The column of decisions.")
    score: Text = Text(
        "COL",
        "A column of scores, which needs a threshold. Beside decisions it needs none, and improves "
        "the estimates for rows with no label.",
    )
    threshold: Number = Number("T", "A score at or above it is positive.")
    model_file: File = File(
        "M", "An exported model that decides on every row, instead of a column."
    )
    every: OneOf[Every | None] = OneOf(Every, "The length of a period, for a column of dates.")
    baseline: Whole = Whole("N", "How many of the first periods the rest are compared with.", 1)
    labels: File = File("FILE", "A table of labels that came later than the decisions.")
    key: Text = Text(
        "COL[=COL]",
        "The column that joins those labels to the log. After =, its name in their table, if that "
        "differs.",
    )
    min_change: Number = Number(
        "SHARE", "The smallest change in a rate that raises an alert.", MIN_CHANGE
    )
