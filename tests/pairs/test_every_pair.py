"""Every pair of options gives a whole result, or a refusal that names them."""

from dataclasses import replace

import pytest

from fairshift.options import Text
from fairshift.questions.options.shift import ShiftOptions
from tests.pairs.checking import faults
from tests.pairs.covering import Array
from tests.pairs.running import Runner
from tests.pairs.undefined import unexplained
from tests.pairs.values import QUESTIONS

# `benchmarks/pairs.py` pairs these with everything too.
SLOW = [f"model={kind}" for kind in ("trees", "adjusted", "@classifier", "@pipeline", "@frozen")]


@pytest.mark.slow
@pytest.mark.parametrize("name", QUESTIONS)
def test_every_pair_of_options(name, tmp_path):
    found = faults(Array(QUESTIONS[name], seed=0, alone=SLOW), Runner(tmp_path))
    assert not found, "\n\n".join(found)


@pytest.mark.parametrize("question", QUESTIONS.values(), ids=QUESTIONS)
def test_the_values_are_those_of_the_declared_options(question):
    assert all(question.values_of(name) for name in question.declared)
    assert question.values.keys() <= question.declared.keys()


def test_a_new_option_needs_values():
    class Longer(ShiftOptions):
        colour: Text = Text("NAME", "A new option.")

    with pytest.raises(KeyError, match="colour"):
        Array(replace(QUESTIONS["shift"], options=Longer), seed=0)


def test_an_undefined_figure_needs_a_reason():
    scorecard = {"recall": None, "groups": [{"group": "female", "precision": None}]}
    record = {"notices": [], "scorecard": scorecard}
    assert unexplained(record, {}) == ["scorecard/groups/precision", "scorecard/recall"]
    record["notices"] = [{"code": "few_labels"}]
    assert unexplained(record, {}) == ["scorecard/recall"]
