"""The notions of fairness, their rates and their targets, in the field's words."""

from fairshift.enums import Notion
from fairshift.metrics.definitions import Metric
from fairshift.metrics.standard import Criterion, Standard
from fairshift.text import Number

NOTION_NAMES = {
    Notion.PARITY: "Demographic parity",
    Notion.OPPORTUNITY: "Equal opportunity",
    Notion.ODDS: "Equalised odds",
    Notion.PRECISION: "Equal precision",
}
NOTION_GLOSSES = {  # what each compares, where there is room for only a few words
    Notion.PARITY: "selected ≥ 80% as often",
    Notion.OPPORTUNITY: "wrong refusals",
    Notion.ODDS: "both error rates",
    Notion.PRECISION: "",
}
NOTION_GUIDE = {
    Notion.PARITY: "Every group is selected equally often. Choose it when the recorded outcomes "
    "may be biased or missing, or a rule asks for even rates.",
    Notion.OPPORTUNITY: "Among people whose outcome is favourable, every group is selected equally "
    "often. Choose it when you trust the outcomes, and to be missed is the harm that matters.",
    Notion.ODDS: "Both kinds of error are equally common in every group. Choose it when you trust "
    "the outcomes, and both errors do harm.",
    Notion.PRECISION: "A positive decision is right equally often in every group. Choose it when "
    "others act on that decision as if it were true. No model can be constrained to it.",
}
RATE_NAMES = {
    Metric.FAVOURABLE_RATE: "Selection rate",
    Metric.RECALL: "True-positive rate",
    Metric.FALSE_POSITIVE_RATE: "False-positive rate",
    Metric.TRUE_NEGATIVE_RATE: "True-negative rate",
    Metric.FALSE_NEGATIVE_RATE: "False-negative rate",
    Metric.PRECISION: "Precision",
}
COMPLEMENT_NAMES = {
    Metric.FAVOURABLE_RATE: "Refusal rate",
    Metric.RECALL: RATE_NAMES[Metric.FALSE_NEGATIVE_RATE],
    Metric.FALSE_POSITIVE_RATE: RATE_NAMES[Metric.TRUE_NEGATIVE_RATE],
    Metric.TRUE_NEGATIVE_RATE: RATE_NAMES[Metric.FALSE_POSITIVE_RATE],
    Metric.FALSE_NEGATIVE_RATE: RATE_NAMES[Metric.RECALL],
    Metric.PRECISION: "False discovery rate",
}


def criterion_name(criterion: Criterion) -> str:
    """As it stands inside a sentence."""
    if criterion == Criterion():
        return "the four-fifths rule"
    notion = NOTION_NAMES[criterion.notion].lower()
    if criterion.is_ratio:
        return f"{notion} at a ratio of {criterion.target:g}"
    return f"{notion} within {100 * criterion.target:g} pp"


def criterion_title(criterion: Criterion) -> str:
    return capitalised(criterion_name(criterion))


def standard_name(standard: Standard) -> str:
    return " and ".join(map(criterion_name, standard.criteria))


def figure_name(criterion: Criterion) -> str:
    return "Impact ratio" if criterion.is_ratio else "Gap"


def figure(criterion: Criterion, value: float, *, is_bare: bool = False) -> Number:
    """A ratio or a gap, with enough places to show which side of the target it is on."""
    scale, usual = (1, 2) if criterion.is_ratio else (100, 1)
    unit = "" if criterion.is_ratio or is_bare else " pp"
    misses = criterion.is_missed_by(round(value, 12))
    for places in range(usual, usual + 5):
        shown = round(round(scale * value, places) / scale, 12)
        if criterion.is_missed_by(shown) == misses:
            break
    return Number(scale * value, f"z.{places}f", unit)


def target_number(criterion: Criterion) -> Number:
    if criterion.is_ratio:
        return Number(criterion.target)
    return Number(100 * criterion.target, unit=" pp")


def capitalised(words: str) -> str:
    return words[:1].upper() + words[1:]
