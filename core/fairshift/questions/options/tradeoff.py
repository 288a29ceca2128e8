"""The options of a trade-off."""

from fairshift.enums import CONSTRAINTS, Method, Notion
from fairshift.options import Number, OneOf, Options, Switch, TextByKey, Whole
from fairshift.questions.options.common import Gate, ModelOptions, Target


class FindOptions(Target):
    """What a search along the frontier looks for."""

    max_accuracy_loss: Number = Number(
        "D", "Search for the fairest setting that loses at most this much accuracy, such as 0.01."
    )
    min_precision: Number = Number("P", "The lowest precision that a search may choose.")
    min_recall: Number = Number("R", "The lowest recall that a search may choose.")


class PointOptions(Options):
    """Ways to name one setting of the frontier."""

    c: Number = Number(
        "VALUE", "Choose the model at this covariance threshold c. A lower c constrains it more."
    )
    point: Whole = Whole("N", "Choose the frontier's Nth point. Point 0 is the most constrained.")


class AtOptions(PointOptions):
    candidate: Whole = Whole("N", "Choose the Nth candidate of a search for alternatives, from 0.")


class TradeoffOptions(FindOptions, Gate, PointOptions, ModelOptions):
    notion: OneOf[Notion] = OneOf(
        CONSTRAINTS,
        "The notion of fairness to constrain: demographic parity, equal opportunity or equalised "
        "odds.",
        Notion.PARITY,
    )
    direction: TextByKey = TextByKey(
        "COL=up|down|free",
        "A monotonic constraint on a numeric feature of the additive model. By default a feature's "
        "trend may flatten, but not reverse.",
        at_last=True,
    )
    close_gap: Switch = Switch("Continue past c = 0, until the gap in the groups' rates is closed.")
    per_group: Switch = Switch("Make c constrain small groups as tightly as large ones.")
    method: OneOf[Method | None] = OneOf(
        Method, "How to adapt to the new population. By default, the recommended method."
    )
    alternatives: Switch = Switch(
        "Search for a fairer process than your current one, at the same selection rate."
    )
    inferred_groups: Switch = Switch("Let that search try models that estimate people's groups.")
    tolerance: Number = Number(
        "SHARE",
        "How far the share of bad outcomes among those selected may rise, for an alternative to "
        "count as doing as well.",
    )
