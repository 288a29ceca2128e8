"""The options of a trade-off."""

from fairshift.enums import CONSTRAINTS, Method, Notion
from fairshift.options import Number, OneOf, Options, Switch, TextByKey, Whole
from fairshift.questions.options.common import Gate, ModelOptions, Target


class FindOptions(Target):
    max_accuracy_loss: Number = Number("D", "Or the accuracy to give up, to be as fair as it buys.")
    min_precision: Number = Number("P", "The least precision that a search may choose.")
    min_recall: Number = Number("R", "The least recall that a search may choose.")


class PointOptions(Options):
    c: Number = Number("VALUE", "Choose the model at this cap on the covariance.")
    point: Whole = Whole("N", "Choose the Nth point, from 0, the strictest.")


class AtOptions(PointOptions):
    candidate: Whole = Whole("N", "Choose the Nth of the candidates, from 0.")


class TradeoffOptions(FindOptions, Gate, PointOptions, ModelOptions):
    notion: OneOf[Notion] = OneOf(CONSTRAINTS, "What is to be equal between groups.", Notion.PARITY)
    direction: TextByKey = TextByKey(
        "COL=up|down|free",
        "Which way a number may move the additive model's score. By default it keeps its trend.",
        at_last=True,
    )
    close_gap: Switch = Switch("Go on past c = 0 until the real rates meet.")
    per_group: Switch = Switch("Let c bind small groups as hard as large ones.")
    method: OneOf[Method | None] = OneOf(
        Method, "How to train for a new population. The recommended way by default."
    )
    alternatives: Switch = Switch("Search for a fairer process than today's, at its rate.")
    inferred_groups: Switch = Switch("There, also try models that estimate people's groups.")
    tolerance: Number = Number(
        "SHARE", "The rise in bad outcomes among the favoured that counts as doing as well."
    )
