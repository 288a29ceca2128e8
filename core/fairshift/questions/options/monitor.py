"""The options for monitoring a log."""

from fairshift.enums import Every
from fairshift.options import File, ManyFiles, Number, OneOf, Text, Whole
from fairshift.questions.options.common import AnyNotion, ColumnOptions

MIN_CHANGE = 0.03


class MonitorOptions(AnyNotion, ColumnOptions):
    POSITIONAL = "more"

    more: ManyFiles = ManyFiles("FILE...", "Further parts of the log.")
    period: Text = Text("COL", "A column of dates, or one whose every value is a period.")
    prediction: Text = Text("COL", "A column of decisions.")
    score: Text = Text("COL", "A column of scores. Beside decisions, it helps the estimates.")
    threshold: Number = Number("T", "The least score that is positive.")
    model_file: File = File("M", "Or an exported model, which then decides on every row.")
    every: OneOf[Every | None] = OneOf(Every, "The length of a period of dates.")
    baseline: Whole = Whole("N", "How many of the first periods the rest are held against.", 1)
    labels: File = File("FILE", "Labels that came later.")
    key: Text = Text(
        "COL[=COL]", "The column that joins them to the log, and any other name there."
    )
    min_change: Number = Number("SHARE", "The least change in a rate worth an alert.", MIN_CHANGE)
