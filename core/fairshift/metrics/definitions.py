"""Each metric's key, label, meaning and good direction, defined once.

The formulas are in `tally.py` for the metrics of one confusion matrix, and in `gaps.py` for those
that compare groups.
"""

from enum import StrEnum

from fairshift.enums import Notion


class Metric(StrEnum):
    """A member is written as (key, label, direction, meaning). Its value is its key in JSON."""

    label: str
    meaning: str
    direction: int  # 1 if higher is better, -1 if lower is, 0 if neither

    def __new__(cls, key: str, label: str = "", direction: int = 0, meaning: str = "") -> "Metric":
        metric = str.__new__(cls, key)
        metric._value_ = key
        metric.label = label
        metric.direction = direction
        metric.meaning = meaning
        return metric

    ACCURACY = "accuracy", "Accuracy", 1, "The share of decisions that agree with the true outcome."
    PRECISION = (
        "precision",
        "Precision",
        1,
        "Of the people predicted positive, the share whose outcome is positive.",
    )
    RECALL = (
        "recall",
        "Recall",
        1,
        "Of the people whose outcome is positive, the share predicted positive.",
    )
    F1 = (
        "f1",
        "F1",
        1,
        "The harmonic mean of precision and recall. It stays near the lower of them.",
    )
    BALANCED_ACCURACY = (
        "balanced_accuracy",
        "Balanced accuracy",
        1,
        "The mean of the two classes' recalls. Any constant guess gets 50%.",
    )
    MATTHEWS = (
        "matthews",
        "Matthews correlation",
        1,
        "The correlation of decision and outcome. Unlike F1, it counts true negatives. Random "
        "decisions get 0.",
    )
    FALSE_POSITIVE_RATE = (
        "false_positive_rate",
        "False-positive rate",
        -1,
        "Of the people whose outcome is negative, the share predicted positive.",
    )
    FALSE_NEGATIVE_RATE = (
        "false_negative_rate",
        "False-negative rate",
        -1,
        "Of the people whose outcome is positive, the share predicted negative.",
    )
    TRUE_NEGATIVE_RATE = (
        "true_negative_rate",
        "True-negative rate",
        1,
        "Of the people whose outcome is negative, the share predicted negative.",
    )
    BAD_AMONG_FAVOURED = (
        "bad_among_favoured",
        "Bad-outcome rate",
        -1,
        "Of the people selected, the share whose outcome is unfavourable.",
    )
    FAVOURABLE_RATE = (
        "favourable_rate",
        "Selection rate",
        0,
        "The share of people who get the favourable decision: the one that they would want.",
    )
    RATIO_TO_EVERYONE = (
        "ratio_to_everyone",
        "Ratio to everyone",
        0,
        "A group's selection rate, over everyone's. Even treatment is near 1.",
    )
    IMPACT_RATIO = (
        "impact_ratio",
        "Impact ratio",
        1,
        "A group's selection rate, over the reference group's, which by default is the highest. "
        "Overall, it is the lowest selection rate over the highest.",
    )
    ADVERSE_RATIO = (
        "adverse_ratio",
        "Refusal ratio",
        -1,
        "How many times as often a group gets the unfavourable decision as the reference group.",
    )
    PARITY_GAP = (
        "parity_gap",
        "Parity gap",
        -1,
        "The highest group's selection rate, minus the lowest's.",
    )
    OPPORTUNITY_GAP = (
        "opportunity_gap",
        "Opportunity gap",
        -1,
        "The widest gap in selection rate, among the people whose outcome is favourable.",
    )
    ODDS_GAP = (
        "odds_gap",
        "Odds gap",
        -1,
        "The larger of the gaps between groups in true-positive and in false-positive rate.",
    )
    PRECISION_GAP = (
        "precision_gap",
        "Precision gap",
        -1,
        "The highest group's precision, minus the lowest's.",
    )


QUALITY = (Metric.ACCURACY, Metric.PRECISION, Metric.RECALL, Metric.F1)
# The figures that every group has.
TALLY = (*QUALITY, Metric.FALSE_POSITIVE_RATE, Metric.FALSE_NEGATIVE_RATE, Metric.FAVOURABLE_RATE)
# The comparisons of groups that a scorecard has, and then all of them.
FAIRNESS = (Metric.IMPACT_RATIO, Metric.PARITY_GAP, Metric.OPPORTUNITY_GAP, Metric.ODDS_GAP)
DISPARITIES = (*FAIRNESS, Metric.PRECISION_GAP)
NEED_LABELS = (*QUALITY, Metric.OPPORTUNITY_GAP, Metric.ODDS_GAP, Metric.PRECISION_GAP)
FOUR_FIFTHS = 0.8  # the least impact ratio that the four-fifths rule allows
# The gap that measures each notion of fairness.
NOTION_GAPS = {
    Notion.PARITY: Metric.PARITY_GAP,
    Notion.OPPORTUNITY: Metric.OPPORTUNITY_GAP,
    Notion.ODDS: Metric.ODDS_GAP,
    Notion.PRECISION: Metric.PRECISION_GAP,
}
