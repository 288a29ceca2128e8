"""One control for the standard on every page, and a review that keeps its own."""

import numpy as np
import pandas as pd
import pytest

from fairshift.enums import Notion
from fairshift.metrics.standard import Standard
from fairshift.people.roles import Roles, Today, Where
from fairshift_dashboard import saving
from fairshift_dashboard.visit import Visit
from fairshift_datasets.examples import COMPAS, EMPLOYMENT
from tests import cards
from tests.analyses.readers import at_example, scenes, tab
from tests.analyses.test_standard import world
from tests.people import applicants, lending
from tests.visits import boards, pin, report, shown, text, uploaded, widget

NOTION = "What is to be equal between groups?"


def card(app):
    """The one on the page or, on Trade-off, in the frame where the slider stands."""
    for scene in scenes(app):
        if scene["frames"][0]["card"]:
            return cards.in_html(scene["frames"][scene["at"][0]]["card"])
    return cards.in_html(" ".join(each.proto.body for each in app.get("html")))


def with_roles(frame, **roles):
    visit = uploaded(frame)
    visit.take_roles(Roles(**roles))
    return visit


def search(visit, ratio):
    visit.hold_to(Standard(min_impact_ratio=ratio))
    assert not widget(shown(visit), "button", "Search").click().run().exception


@pytest.mark.slow
def test_a_standard_chosen_on_one_page_holds_on_the_others():
    visit = at_example(EMPLOYMENT)
    widget(app := shown(visit, "audit"), "radio", NOTION).set_value(Notion.ODDS).run()
    widget(app, "number_input", "Gap, at most (pp)").set_value(8).run()
    assert visit.settings.notion is Notion.ODDS
    for page in ("audit", "monitor", "tradeoff"):
        assert card(shown(visit, page)).title == "Equalised odds within 8 pp"


@pytest.mark.slow
def test_shifts_fairness_follows_the_standard():
    visit = with_roles(applicants(1500), label="hired", positive=("yes",), protected=("sex",))
    visit.open_new(None, Where("team", ("sales",)))
    visit.hold_to(Standard(Notion.OPPORTUNITY))
    app = tab(visit, "shift", "Is it still fair?")
    below_the_lead = text(app).split("</article>", 1)[1]
    assert cards.in_html(below_the_lead).title == "Equal opportunity within 5 pp"
    assert "By equal opportunity within 5 pp" in text(app)


def test_a_target_that_can_never_be_shown_is_refused_beside_its_box():
    visit = at_example(COMPAS)
    app = widget(shown(visit, "audit"), "number_input", "Impact ratio, at least").set_value(1).run()
    assert "can never be shown" in text(app)
    assert visit.view.standard == Standard()


@pytest.mark.slow
def test_precision_is_judged_on_trade_off_but_cannot_be_searched_for():
    visit = uploaded(applicants())
    visit.hold_to(Standard(Notion.PRECISION))
    app = shown(visit)
    assert card(app).title == "Equal precision within 5 pp"
    assert widget(app, "button", "Search").disabled
    assert "constrained to demographic parity" in text(app)


def five_groups(n=12_000):
    rng = np.random.default_rng(0)
    names = np.array(["white", "asian", "black", "hispanic", "native"])
    race = rng.choice(5, n, p=[0.65, 0.1, 0.1, 0.1, 0.05])
    merit, area = (
        rng.normal(size=n),
        rng.normal(size=n) + np.array([0, 1.2, -1.2, -0.4, -0.2])[race],
    )
    repaid = np.where(merit + area + rng.logistic(size=n) > 0, "yes", "no")
    return pd.DataFrame({"race": names[race], "merit": merit, "area": area, "repaid": repaid})


@pytest.mark.slow
def test_every_frame_leads_with_the_worst_off_and_no_tile_has_a_rival_figure():
    visit = with_roles(five_groups(), label="repaid", positive=("yes",), protected=("race",))
    frames = scenes(shown(visit))[0]["frames"][:51]
    failing = [read for each in frames if (read := cards.in_html(each["card"])).verdict == "fails"]
    assert len(failing) > 20
    assert {each.groups for each in failing} == {("black", "asian")}
    assert {tile["label"] for tile in frames[0]["tiles"]} == {
        "Accuracy",
        "Precision, of “repaid = yes”",
        "Recall, of “repaid = yes”",
        "F1",
    }


@pytest.mark.slow
def test_a_small_failing_group_has_one_figure_on_trade_off_and_on_review():
    rng = np.random.default_rng(0)
    group = np.repeat(["north", "south", "island"], [4000, 4000, 100])
    merit = rng.normal(size=8100) - 2 * (group == "island")
    frame = pd.DataFrame({"region": group, "merit": merit})
    frame["repaid"] = np.where(2 * merit + rng.logistic(size=8100) > 0, "yes", "no")
    visit = with_roles(frame, label="repaid", positive=("yes",), protected=("region",))
    pin(visit, "plain", -1)
    seen = card(shown(visit))
    assert (seen.verdict, seen.groups[0]) == ("fails", "island")
    assert card(shown(visit, "review")) == seen
    ratios = {
        row: cells["plain"][0] for (_, row), cells in boards(visit)[0].items() if "ratio" in row
    }
    assert ratios == {f"Impact ratio, “island” to “{seen.groups[1]}”": seen.figure}


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(6))
def test_a_study_reopens_to_the_same_board_with_or_without_its_data(seed):
    frame = world(seed, 1500)
    frame.loc[:: 9 + seed, "score"] = np.nan
    visit = uploaded(frame, score="score")
    visit.assign(label="repaid", positive=("yes",), protected=("race", "sex"))
    standards = [Standard(min_impact_ratio=0.9), *(Standard(each, None, 0.12) for each in Notion)]
    visit.hold_to(standards[seed % 5])
    pin(visit, "column", page="audit")
    pin(visit, "model", 3 * seed)
    visit.hold_to(Standard(min_impact_ratio=0.3))
    seen = boards(visit), card(shown(visit, "review")), cards.in_html(report(visit))
    for with_data in (True, False):
        saving.reopen(again := Visit(), saving.saved(visit, with_data=with_data))
        assert again.review.standard == standards[seed % 5]
        assert (boards(again), card(shown(again, "review")), cards.in_html(report(again))) == seen


def test_a_pin_that_fails_a_target_of_nine_tenths_still_fails_without_its_data():
    log = pd.DataFrame({"sex": ["female", "male"] * 2000, "score": np.arange(4000) % 100.0})
    visit = uploaded(log.assign(score=log["score"] + 6 * (log["sex"] == "male")), score="score")
    visit.assign(protected=("sex",))
    visit.hold_to(Standard(min_impact_ratio=0.9))
    pin(visit, "today", page="audit")
    saving.reopen(again := Visit(), saving.saved(visit, with_data=False))
    read = cards.in_html(report(again))
    assert 0.8 < float(read.figure) < 0.9
    assert (read.verdict, read.title) == ("fails", "Demographic parity at a ratio of 0.9")


@pytest.mark.slow
def test_a_later_search_changes_neither_the_reviews_standard_nor_a_pins_search():
    visit = uploaded(applicants(6000))
    search(visit, 0.6)
    pin(visit, "first")
    search(visit, 0.8)
    pin(visit, "second")
    assert {name: cell[0] for name, cell in boards(visit)[0]["Overall", "Verdict"].items()} == {
        "No constraint": "fails",
        "first": "meets",
        "second": "meets",
    }
    first, second = report(visit).split("The search that found")[1:]
    assert "The search was for demographic parity at a ratio of 0.6" in first
    assert "The search was for the four-fifths rule" in second
    assert [each.record.found_for.min_impact_ratio for each in visit.review.pins] == [0.6, 0.8]
    app = (
        widget(shown(visit, "review"), "number_input", "Impact ratio, at least")
        .set_value(0.75)
        .run()
    )
    assert card(app).title == "Demographic parity at a ratio of 0.75"
    assert boards(visit)[0]["Overall", "Verdict"]["first"][0] == "fails"
    assert visit.view.standard == Standard(min_impact_ratio=0.8)


@pytest.mark.slow
def test_a_pinned_alternative_keeps_its_own_search_when_another_is_run():
    visit = with_roles(lending(3000), label="repaid", positive=("yes",), protected=("group",))
    visit.set_current_process(Today("score", True, rate=0.7))
    visit.seek(is_shown=True)
    pin(visit, "first")
    assert report(visit).count("The search was for") == 1
    visit.hold_to(Standard(min_impact_ratio=0.9))
    shown(visit)
    own, latest = (
        report(visit)
        .split("The search that found “first”")[1]
        .split("The search for alternatives</h2>")
    )
    assert "The search was for the four-fifths rule" in own
    assert "The search was for demographic parity at a ratio of 0.9" in latest


def test_a_pins_blanks_withdraw_a_pass_by_a_standard_that_is_chosen_later():
    log = pd.DataFrame({"sex": ["female", "male"] * 2000, "score": np.arange(4000) // 2 % 100.0})
    log.loc[(log["sex"] == "female") & (log.index < 600), "score"] = np.nan
    visit = uploaded(log, score="score")
    visit.assign(protected=("sex",))
    pin(visit, "today", page="audit")
    assert card(shown(visit, "review")).verdict == "meets"
    app = (
        widget(shown(visit, "review"), "number_input", "Impact ratio, at least")
        .set_value(0.9)
        .run()
    )
    assert card(app).verdict == "cannot_tell"
    assert "some rows have no decision" in text(app)
