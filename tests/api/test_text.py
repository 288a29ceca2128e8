"""Typed text, and the card that is built on it."""

import pandas as pd
import pytest

from fairshift import Study
from fairshift.options import as_flag
from fairshift.text import Audience, Cell, Column, Group, Number, Option, Text, as_markup, as_plain
from tests import cards
from tests.people import decided
from tests.visits import report

SAID = Text(
    "{group} in {column}, given {cell}: {number}{option}",
    group=Group("sex", "female"),
    column=Column("female"),
    cell=Cell("1", "female"),
    number=Number(-0.5, ".1f", " pp"),
    option=Option("max_gap"),
)


def test_each_kind_of_part_is_rendered_for_its_audience():
    assert as_plain(SAID) == "“female” in “female”, given “female = 1”: −0.5 pp"
    reader = Audience({"female": "Is a woman"}, as_flag)
    assert (
        as_plain(SAID, reader)
        == "“female” in “Is a woman”, given “Is a woman = 1”: −0.5 pp (--max-gap)"
    )
    assert as_plain(SAID, Audience(withheld=frozenset([Group("sex", "female")]))).startswith(
        "“…” in"
    )
    assert as_plain(Number(float("nan"), ".1%", " pp")) == "undefined"


def test_a_value_is_never_a_template_or_markup():
    said = Text("{group}", group=Group("sex", "a{group} <b>”"))
    assert as_markup(said, Audience()) == "<q>a{group} &lt;b&gt;&quot;</q>"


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
