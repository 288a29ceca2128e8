import json
import re

import numpy as np
import plotly.graph_objects as go
import pytest

from fairshift.cli import COMMANDS
from fairshift.metrics.definitions import FAIRNESS, Metric
from fairshift.metrics.operating import OperatingPoint
from fairshift_dashboard.uploads import Upload
from tests.people import FLAGS, applicants
from tests.visits import sheet, shown, uploaded

TALLY = {"n", "unlabelled", "tp", "fp", "fn", "tn", "accuracy", "precision", "recall", "f1"}
TALLY |= {"false_positive_rate", "false_negative_rate", "favourable_rate", "intervals"}


@pytest.mark.slow
def test_json_has_the_public_keys_and_repeats_exactly(run, saved):
    ran = run("tradeoff", saved(), *FLAGS, "--c", "0.05", "--json")
    assert ran.out == run("tradeoff", saved(), *FLAGS, "--c", "0.05", "--json").out
    assert ran.out != run("tradeoff", saved(), *FLAGS, "--c", "0.05", "--json", "--seed", 1).out
    result = ran.json
    assert result["rows"] == {"read": 600, "used": 600, "scored": 600}
    assert result["features"] == ["years", "test score", "team"]
    assert result["points"][0]["c"] == 0
    assert (result["chosen"]["c"], result["chosen"]["threshold"]) == (0.05, 0.5)
    card = result["chosen"]["scorecard"]
    assert {*TALLY, *FAIRNESS, "groups"} <= set(card)
    extra = {"attribute", "group", "ratio_to_everyone", "impact_ratio", "in_headline"}
    assert TALLY | extra <= set(card["groups"][0])


@pytest.mark.slow
def test_undefined_figures_are_null_and_never_zero(run, saved):
    card = run("tradeoff", saved(), *FLAGS, "--threshold", 1, "--json").json["points"][0][
        "scorecard"
    ]
    assert (card["favourable_rate"], card["precision"], card["impact_ratio"]) == (0, None, None)
    assert "undefined" in run("tradeoff", saved(), *FLAGS, "--threshold", 1).out


@pytest.mark.slow
def test_every_format_gives_one_result(run, saved):
    names = ("a.csv", "a.xlsx", "a.parquet")
    assert len({run("tradeoff", saved(name=name), *FLAGS, "--json").out for name in names}) == 1


@pytest.mark.slow
def test_the_table_shows_the_figures_of_the_json(run, saved):
    card = run("tradeoff", saved(), *FLAGS, "--c", 9, "--json").json["chosen"]["scorecard"]
    marked = next(
        line for line in run("tradeoff", saved(), *FLAGS, "--c", 9).out.splitlines() if "→" in line
    )
    assert next(word for word in marked.split() if "%" in word) == f"{card['accuracy']:.1%}"


@pytest.mark.parametrize(
    ("table", "flags", "cause"),
    [
        (b"", [], "empty"),
        (b"%PDF-1.7 ...", [], "not a text table"),
        (applicants().assign(hired="yes"), [], "“hired” has only the value “yes”"),
        (applicants().assign(sex="male"), [], "“sex” has only one group"),
        (applicants(3000).assign(sex=[f"g{n}" for n in range(3000)]), [], "“sex” has 3,000 groups"),
        (applicants().assign(hired=["yes"] + ["no"] * 599), [], "only one value of the label"),
        (None, ["--ignore", "taem"], "no column “taem”. Did you mean “team”?"),
        (None, ["--positive", "maybe"], "no value “maybe”"),
        (None, ["--protected", "hired"], "both the label and"),
        (None, ["--protected", "age", "--bands", "age=young"], "must be numbers"),
        (None, ["--bands", "sex=3"], "“sex” must hold numbers"),
        (None, ["--threshold", "50"], "between 0 and 1"),
        (None, ["--c", "-1"], "0 or more"),
        (None, ["--test", "absent.csv"], "Cannot read “absent.csv”"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_input_gives_one_message_and_status_2(run, saved, table, flags, cause):
    ran = run("tradeoff", saved(table), *FLAGS, *flags, "--json")
    assert (ran.status, ran.out, len(ran.err.splitlines())) == (2, "", 1)
    assert cause in ran.err


def test_a_users_text_cannot_steer_the_terminal(run, saved):
    people = applicants().replace({"female": "[red]x[/red]\x1b[2J"})
    out = run("tradeoff", saved(people), *FLAGS).out
    assert "[red]x[/red]\\x1b[2J" in out
    assert "\x1b" not in out


@pytest.mark.slow
def test_downloads_keep_text_from_running_as_formulas():
    odd = {"=name": ["=1+1", "@x", "-5", "plain"] * 150, "n": [-1.5, 2, 3, np.nan] * 150}
    visit = uploaded(applicants().assign(**odd).to_parquet(), "people.parquet")
    visit.open_new(Upload("new.parquet", applicants(seed=1).assign(**odd).to_parquet()))
    read = sheet(shown(visit, "shift"), "The old rows with their weights, as CSV")
    assert read["'=name"].tolist() == ["'=1+1", "'@x", "-5", "plain"] * 150
    assert read["n"][0] == -1.5


@pytest.mark.slow
@pytest.mark.parametrize("threshold", [0, 0.5, 1])
def test_the_charts_are_valid_plotly_figures(threshold):
    visit = uploaded(applicants())
    visit.operate_at(OperatingPoint(threshold))
    visit.select(point=7, quality=Metric.PRECISION, fairness=Metric.IMPACT_RATIO)
    scene = json.loads(shown(visit).get("bidi_component")[0].proto.json)["scene"]
    charts = json.loads(scene)["charts"]
    assert charts
    for chart in charts:
        moves = chart["moves"][7] if chart["moves"] else []
        moved = [
            trace | move for trace, move in zip(chart["data"][::-1], moves[::-1], strict=False)
        ]
        assert go.Figure([*chart["data"], *moved], chart["layout"]).data
    assert "nan" not in scene.lower()


@pytest.mark.parametrize("command", ["open", "lessons", *(each.__name__ for each in COMMANDS)])
def test_help_opens_with_a_few_flags_and_gives_every_flag_a_panel(run, command):
    ran = run(command, "--help")
    plain = re.sub(r"\x1b\[[\d;]*m", "", ran.out)  # typer forces colour in CI
    panels = {
        title: re.findall(r"^│[ *]+(--[\w-]+)", body, re.M)
        for title, body in re.findall(r"[╭┌]─ (.*?) ─+[╮┐](.*?)[╰└]", plain, re.S)
        if title != "Arguments"
    }
    assert (ran.status, next(iter(panels))) == (0, "Start here")
    assert 1 <= len(panels["Start here"]) <= 6
    assert panels["Other"] == ["--help"]  # which is typer's own
