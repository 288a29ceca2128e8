"""No option is dropped in silence, and a refusal names the options that cause it."""

import pickle

import pytest

from fairshift.notices import InputError
from tests.pairs.covering import BASE
from tests.pairs.running import Runner
from tests.pairs.values import PROBABILITIES, QUESTIONS

QUICK = {"model": "logistic"}
DECISIONS = {"prediction": "decision"}
LOG = {"period": "decided", "every": "quarter", "score": "score", "threshold": 0.5}
SEARCH = {"today": "decision", "alternatives": True}
NEW = {"new_where": {"channel": "online"}}
ESTIMATED = {"group": PROBABILITIES}


@pytest.fixture
def ask(tmp_path):
    return lambda name, row: Runner(tmp_path).ask(QUESTIONS[name], BASE | row)


def unused(result):
    notices = [notice for notice in result.notices if notice.code == "option_unused"]
    return {name for notice in notices for name in notice.settings}


@pytest.mark.parametrize(
    ("name", "used", "ignored"),
    [
        ("tradeoff", QUICK, {"method": "union", "discriminator": "boosted", "new_weight": 2}),
        ("tradeoff", QUICK | {"test": "@test"}, {"latest": "opened", "beyond_chance": True}),
        ("tradeoff", QUICK | NEW | {"method": "union"}, {"new_weight": 2}),
        ("tradeoff", {"model": "by-group", "today": "score", "rate": 0.4}, {"per_group": True}),
        ("tradeoff", SEARCH, {"model": "@classifier", "rate": 0.2}),
        ("shift", NEW | {"model": "@frozen"}, {"new_weight": 2}),
        ("audit", DECISIONS, {"intersect": True, "age_on": "2023-01-01", "beyond_chance": True}),
        ("audit", DECISIONS | {"label": None}, {"cost_fp": 3}),
        ("audit", {"count": "people", "selected": "chosen"}, {"low_is_positive": True}),
        ("monitor", LOG, {"favoured": "yes"}),
        ("monitor", LOG | DECISIONS | {"threshold": None}, {"threshold": 0.5}),
    ],
)
def test_an_option_with_no_effect_gets_a_notice(ask, name, used, ignored):
    assert unused(ask(name, used | ignored)) == ignored.keys()


def test_options_that_have_an_effect_get_no_such_notice(ask):
    age = {"protected": ["sex", "date of birth"], "age_on": "2023-01-01", "intersect": True}
    gate = {"min_impact_ratio": 0.8, "beyond_chance": True}
    assert not unused(ask("audit", DECISIONS | age | gate | {"cost_fp": 3}))
    adapted = NEW | {"method": "augmented", "new_weight": 2, "per_group": True}
    assert not unused(ask("tradeoff", QUICK | adapted | {"latest": "opened"}))


def test_the_notice_survives_a_pickle(ask):
    result = ask("audit", DECISIONS | {"beyond_chance": True})
    assert unused(pickle.loads(pickle.dumps(result))) == {"beyond_chance"}


@pytest.mark.parametrize(
    ("name", "row", "named"),
    [
        ("audit", DECISIONS | ESTIMATED | {"within": "grade"}, {"group", "within"}),
        ("tradeoff", ESTIMATED | {"model": "trees", "rate": 0.4}, {"group", "model"}),
        ("tradeoff", {"today": "score", "places": 100}, {"today_threshold"}),
        ("shift", NEW | ESTIMATED, {"group"}),
        ("monitor", LOG | ESTIMATED, {"group"}),
        ("audit", DECISIONS | {"favoured": "A"}, {"favoured"}),
        ("tradeoff", {"c": 0.1, "min_recall": 0.5}, {"c", "min_recall"}),
    ],
)
def test_the_call_itself_refuses_and_names_the_options(ask, name, row, named):
    with pytest.raises(InputError) as refusal:
        ask(name, row)
    assert named <= set(refusal.value.settings)


def test_a_name_for_an_outcome_does_not_stop_an_audit_of_pay(ask):
    named = ask("audit", {"amount": "pay", "call": {"yes": "paid back"}})
    assert named.to_dict() == ask("audit", {"amount": "pay"}).to_dict()
