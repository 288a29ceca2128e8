"""Typed text, and the card that is built on it."""

import ast
import copy
import pickle
from pathlib import Path
from string import Formatter

import pandas as pd
import pytest

import fairshift
import fairshift_dashboard
from fairshift import Study
from fairshift.options import as_flag
from fairshift.text import (
    Audience,
    Cell,
    Column,
    Example,
    Group,
    Name,
    Number,
    Option,
    Text,
    as_markup,
    as_plain,
    listed,
    only_public,
    without_groups,
)
from tests import cards
from tests.people import decided
from tests.visits import report

SAID = Text(
    "{group} in {column}, given {side}: {number}{option}",
    group=Group("sex", "female"),
    column=Column("female"),
    side=Name("1", "female"),
    number=Number(-0.5, ".1f", " pp"),
    option=Option("max_gap"),
)
SOURCES = [
    path
    for package in (fairshift, fairshift_dashboard)
    for path in Path(package.__file__).parent.rglob("*.py")
]


def test_each_kind_of_part_is_rendered_for_its_audience():
    assert SAID == as_plain(SAID) == "“female” in “female”, given “female = 1”: −0.5 pp"
    reader = Audience({"female": "Is a woman"}, as_flag)
    assert (
        as_plain(SAID, reader)
        == "“female” in “Is a woman”, given “Is a woman = 1”: −0.5 pp (--max-gap)"
    )
    unnamed = as_plain(SAID, Audience(withheld=frozenset([Group("sex", "female")])))
    assert unnamed.startswith("“…” in “female”")
    assert Text("{share:.1%} of {n}", share=float("nan"), n=12_345) == "undefined of 12,345"
    assert listed(Column, "abcd", most=2, joiner="or") == "“a”, “b” or 2 more"


@pytest.mark.parametrize(
    ("group", "name"),
    [
        ("weiblich", "weiblich"),
        ("ja", "x: ja"),
        ("non", "x: non"),
        ("1", "x: 1"),
        ("unter 25", "x: unter 25"),
    ],
)
def test_a_group_that_means_nothing_alone_follows_its_attribute(group, name):
    assert as_plain(Group("x", group)) == f"“{name}”"


def test_a_value_is_never_a_template_or_markup():
    said = Text("{group}", group=Group("sex", "a{group} <b>”"))
    assert as_markup(said) == "<q>a{group} &lt;b&gt;”</q>"
    for twin in copy.deepcopy(said), pickle.loads(pickle.dumps(said)):
        assert twin.pieces == said.pieces


def test_cells_examples_and_small_groups_are_withheld_by_their_type():
    example = Example(Text(", as in {cell}", cell=Cell(1.5)))
    few = Group("race", "Ann")
    said = Text(
        "{a} or {b} in {few}{example}.", a=Cell("yes"), b=Cell("Bo"), few=few, example=example
    )
    assert said == "“yes” or “Bo” in “Ann”, as in “1.5”."
    assert only_public(said, {"yes"}) == "“yes” or “…” in “…”."
    assert as_plain(said, Audience(see_cells=False)) == "“…” or “…” in “Ann”."
    assert without_groups({few}, [said, "Ann"]) == (
        "What was found about a very small group is withheld.",
        "Ann",
    )


def test_the_suite_notices_a_label_that_has_lost_its_type():
    with pytest.raises(AssertionError, match="lost its type"):
        Text.of(f"{SAID}.")


def test_every_template_is_whole_and_has_a_part_for_each_name():
    """A value in the template itself would be neither withheld nor safe from its braces."""
    faults = []
    for path in SOURCES:
        for call in ast.walk(ast.parse(path.read_text("utf-8"))):
            if not (isinstance(call, ast.Call) and ast.unparse(call.func) == "Text" and call.args):
                continue
            template, given = call.args[0], {keyword.arg for keyword in call.keywords}
            if isinstance(template, ast.JoinedStr | ast.BinOp):
                faults.append((path.name, call.lineno))
            elif isinstance(template, ast.Constant) and None not in given:
                names = {name for _, name, _, _ in Formatter().parse(template.value) if name}
                if names != given:
                    faults.append((path.name, call.lineno))
    assert faults == []


@pytest.mark.parametrize("name", ['a"><img src=x onerror=alert(1)>', "a{{ 7 * 7 }}", "a\x1b[2J"])
def test_a_groups_name_stays_text_wherever_the_card_is_drawn(name, run, saved):
    frame = decided(first=(20, 200), second=(90, 200)).replace("first", name)
    result = Study(frame, protected="group").audit(prediction="decision", favoured="hired")
    for html in (result._repr_html_(), cards.first_page(report(result))):
        assert "<img" not in html
        assert cards.in_html(html).groups[0] == f"group {name}"
    asked = ["--protected", "group", "--prediction", "decision", "--favoured", "hired"]
    assert "\x1b" not in run("audit", saved(frame), *asked).out


@pytest.mark.parametrize(("lower", "shown"), [(7996, "0.7996"), (8004, "0.80"), (7900, "0.79")])
def test_a_figure_has_the_places_to_show_which_side_of_the_target_it_is_on(lower, shown):
    frame = pd.DataFrame(
        {
            "sex": ["f", "f", "m", "m"],
            "hired": ["yes", "no"] * 2,
            "n": [lower, 20_000 - lower, 10_000, 10_000],
        }
    )
    result = Study(frame, protected="sex", count="n").audit(prediction="hired")
    assert cards.in_html(result._repr_html_()).figure == shown
