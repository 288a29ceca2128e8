"""The values to try for each option, what each needs beside it, and which options conflict.

A string such as "@test" stands for a table or a model that `running.py` makes.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations, product

from fairshift.options import OneOf, Switch
from fairshift.questions.options.audit import AuditOptions
from fairshift.questions.options.common import StudyOptions
from fairshift.questions.options.monitor import MonitorOptions
from fairshift.questions.options.shift import ShiftOptions
from fairshift.questions.options.tradeoff import TradeoffOptions


class Given:
    """A value, with the other options that it means nothing without."""

    def __init__(self, value, **needs):
        self.value = value
        self.needs = needs


PROBABILITIES = {"origin": ["north", "south"]}
_AGE = {"protected": ["date of birth"], "age_on": "2023-01-01"}
_BANDS = {"date of birth": [45]}
OF_STUDY = {
    "table": ["@table"],
    "label": ["repaid"],
    "positive": ["yes"],
    "favourable": ["yes", "no"],
    "protected": [["sex"]],
    "intersect": [Given(True, **_AGE, bands=_BANDS)],
    "bands": [Given(_BANDS, **_AGE)],
    "ignore": ["noise"],
    "use": ["religion"],
    "categorical": ["branch"],
    "where": [{"product": "loan"}],
    "merge": [{"sex": {"woman": "female"}}],
    "person": ["customer"],
    "latest": ["opened"],
    "reference": [{"sex": "female"}],
    "not_stated": [{"sex": "withheld"}],
    "count": ["people"],
    "weight": ["survey weight"],
    "group": [{"area": ["urban", "rural"]}, PROBABILITIES],
    "age_on": [Given("2023-01-01", protected=["date of birth"])],
    "call": [{"yes": "paid back", "income": "Yearly income"}],
    "test": ["@test"],
    "seed": [7],
    "sheet": ["Loans"],
    "header_row": [2],
    "separator": [";"],
    "encoding": ["utf-16"],
    "decimal": ["comma"],
    "dates": ["day-first"],
}

_OPERATING_POINT = {
    "rate": [0.4, "labels"],
    "places": [100],
    "cost_fp": [3, "loss"],
    "cost_fn": [2, "margin"],
}
_TARGET = {"min_impact_ratio": [0.8], "max_gap": [0.15]}
_SCORES = ["score", "risk"]
_OF_MODELS = _OPERATING_POINT | {
    "threshold": [0.6],
    "model": [
        *("additive", "logistic", "trees", "@classifier", "@pipeline", "@frozen"),
        Given("adjusted", today="score"),
        Given("by-group", today="score"),
    ],
    "today": ["decision", "score"],
    "today_threshold": [Given(0.5, today=column) for column in _SCORES],
    "today_rate": [Given(0.45, today=column) for column in _SCORES],
    "low_is_positive": [Given(True, today="risk")],
    "favoured": [Given("A", today="letter")],
    "new": ["@new"],
    "new_where": [{"channel": "online"}],
    "new_weight": [3.0],
}


@dataclass(frozen=True)
class Question:
    """A method of `Study`, and how to try it.

    `values` needs no entry for a switch or a choice, which gives its own. Each of `defaults` is
    (all, none, keywords): a row with all of the first options and none of the second gets the
    keywords. Of each list in
    `exclusive`, a row may have only one, where "name=value" is that one value. What is
    `refused` is so whatever goes with it.
    """

    method: str
    options: type
    values: dict
    defaults: list
    exclusive: list
    refused: Sequence = ()

    @property
    def declared(self):
        return StudyOptions.declared() | self.options.declared()

    def values_of(self, name):
        """Return the option's values, or raise `KeyError` if nobody has given it any."""
        option = self.declared[name]
        listed = OF_STUDY | self.values
        if name in listed:
            values = listed[name]
        elif isinstance(option, Switch):
            values = [True]
        elif isinstance(option, OneOf):
            values = [str(member) for member in option.members if member != option.default]
        else:
            raise KeyError(f"Give the option {name} some values in {__file__}.")
        return [value if isinstance(value, Given) else Given(value) for value in values]

    @cached_property
    def conflicts(self):
        return sorted({pair for names in self.exclusive for pair in combinations(names, 2)})


def _each_with_each(these, those):
    return [list(pair) for pair in product(these, those)]


_ESTIMATED = [f"group={PROBABILITIES}"]
_WITHOUT_C = [
    f"model={kind}"
    for kind in ("trees", "adjusted", "by-group", "@classifier", "@pipeline", "@frozen")
]
_ONE_RULE = ["threshold", "rate", "places"]
_MODEL_DEFAULTS = [
    (["today=risk"], [], {"low_is_positive": True}),
    *(([f"today={name}"], ["today_rate"], {"today_threshold": 0.5}) for name in _SCORES),
]
_MODEL_CONFLICTS = [
    _ONE_RULE,
    ["today_threshold", "today_rate"],
    ["new", "new_where"],
    *_each_with_each(_ESTIMATED, ["intersect", *_WITHOUT_C]),
]
_GOALS = ["min_impact_ratio", "max_gap", "max_accuracy_loss"]
_TRAINING = ["reweighted", "new_only", "union", "augmented", "combined"]
_NOT_AUGMENTED = ["model=@pipeline", "model=adjusted", "model=by-group"]
_FOR_DECISIONS = [
    *("prediction", "score", "selected", "threshold", "low_is_positive_for", "order", "stages"),
    *("rate", "places", "cost_fp", "cost_fn", "favoured", "local_law_144", "notion"),
    "min_impact_ratio",
]

QUESTIONS = {
    "tradeoff": Question(
        "tradeoff",
        TradeoffOptions,
        _OF_MODELS
        | _TARGET
        | {
            "c": [0.05],
            "point": [0],
            "max_accuracy_loss": [0.05],
            "min_precision": [0.5],
            "min_recall": [0.3],
            "direction": [{"income": "up"}],
            "inferred_groups": [Given(True, alternatives=True)],
            "tolerance": [Given(0.05, alternatives=True)],
        },
        defaults=[
            *_MODEL_DEFAULTS,
            (["alternatives"], ["today"], {"today": "decision"}),
            *(([floor], _GOALS, {"max_gap": 0.15}) for floor in ("min_precision", "min_recall")),
        ],
        exclusive=[
            *_MODEL_CONFLICTS,
            ["c", "point", "alternatives"],
            [*_ESTIMATED, "alternatives"],  # which is refused only with a new population
            *_each_with_each(["max_accuracy_loss"], _TARGET),
            *_each_with_each(["model=@frozen"], [f"method={each}" for each in _TRAINING]),
            *_each_with_each(_NOT_AUGMENTED, ["method=augmented", "method=combined"]),
            *_each_with_each(["c", "point"], ["max_accuracy_loss", "min_precision", "min_recall"]),
            *_each_with_each(["c"], _WITHOUT_C),
            *_each_with_each(["direction"], ["model=logistic", *_WITHOUT_C]),
        ],
    ),
    "shift": Question(
        "shift",
        ShiftOptions,
        _OF_MODELS | {"cost_fp": [3], "cost_fn": [2], "new": ["@new", "@unlabelled"]},
        defaults=[
            *_MODEL_DEFAULTS,
            ([], ["new", "new_where"], {"new_where": {"channel": "online"}}),
        ],
        exclusive=_MODEL_CONFLICTS,
        refused=_ESTIMATED,
    ),
    "audit": Question(
        "audit",
        AuditOptions,
        _OPERATING_POINT
        | _TARGET
        | {
            "prediction": [["decision"], ["decision", "second decision"]],
            "score": [["score"], ["score", "second score"]],
            "threshold": [Given(0.5, score=["score"])],
            "rate": [Given(rate, score=["score"]) for rate in (0.4, "labels")],
            "places": [Given(100, score=["score"])],
            "selected": [Given("chosen", count="people")],
            "low_is_positive": [Given(True, score=["risk"])],
            "low_is_positive_for": [Given("risk", score=["risk"])],
            "favoured": [Given("A", prediction=["letter"])],
            "order": [Given(("score", "decision"), score=("score",), prediction=("decision",))],
            "stages": [Given(True, prediction=["decision", "second decision"])],
            "within": ["grade"],
            "amount": [["pay"], ["pay", "bonus"]],
            "favourable": ["yes", "no", *(Given(side, amount=["pay"]) for side in ("high", "low"))],
            "per": [Given("hours", amount=["pay"])],
            "by": [Given("team", amount=["pay"])],
        },
        defaults=[
            ([], ["prediction", "score", "selected", "amount"], {"prediction": ["decision"]}),
            (["score"], _ONE_RULE, {"threshold": 0.5}),
        ],
        exclusive=[
            _ONE_RULE,
            *_each_with_each(["amount"], _FOR_DECISIONS),
            ["stages", "low_is_positive"],  # which nobody here would pass
            *_each_with_each(["selected"], ["prediction", "score"]),
            *_each_with_each(_ESTIMATED, ["intersect", "within", "local_law_144", "amount"]),
        ],
    ),
    "monitor": Question(
        "monitor",
        MonitorOptions,
        _TARGET
        | {
            "period": ["decided"],
            "prediction": ["decision"],
            "score": ["score"],
            "threshold": [Given(0.5, score=column) for column in _SCORES],
            "low_is_positive": [Given(True, score="risk")],
            "favoured": [Given("A", prediction="letter")],
            "model_file": ["@model"],
            "more": [("@more",)],
            "every": ["quarter", "month"],
            "baseline": [2],
            "labels": [Given("@labels", key="case")],
            "key": [Given("case", labels="@labels")],
            "min_change": [0.1],
        },
        defaults=[
            ([], ["period"], {"period": "decided"}),
            ([], ["prediction", "score", "model_file"], {"prediction": "decision"}),
            (["score=risk"], [], {"low_is_positive": True}),
            (["score"], ["prediction", "threshold"], {"threshold": 0.5}),
        ],
        exclusive=_each_with_each(["model_file"], ["prediction", "score"]),
        refused=_ESTIMATED,
    ),
}
