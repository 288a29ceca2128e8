"""A cost for each row, and groups that are known only as chances."""

import numpy as np
import pytest
from scipy.special import expit, logit

from fairshift import Study
from fairshift.metrics.operating import Costs, OperatingPoint
from fairshift.notices import InputError
from fairshift_dashboard import saving
from fairshift_dashboard.visit import Visit
from tests.analyses.readers import told
from tests.people import codes, lender, lending
from tests.visits import boards, pin, repeating_command, report, shown, text, uploaded

RACE = {"race": ["p_a", "p_b"]}


def loans(n=3000):
    rng = np.random.default_rng(1)
    return lending(n, gap=0.8).assign(loss=rng.lognormal(7, 1, n).round(), gain=300.0, same=900.0)


def with_chances(people, sharpness=1.2):
    """Honest chances, from a clue that tells only the group."""
    is_a = (people["group"] == "A").to_numpy()
    clue = np.random.default_rng(2).normal(sharpness * (2 * is_a - 1))
    chance = expit(2 * sharpness * clue + logit(0.6)).round(4)
    return people.drop(columns="group").assign(p_a=chance, p_b=1 - chance)


def estimated(people, **roles):
    return Study(people, **{"label": "repaid", "positive": "yes", "group": RACE} | roles)


def figures(record):
    """Every number in it, in order."""
    if isinstance(record, dict | list):
        parts = record.values() if isinstance(record, dict) else record
        return [number for each in parts for number in figures(each)]
    return [record] if isinstance(record, int | float) else []


@pytest.mark.slow
@pytest.mark.parametrize("roles", [{}, {"weight": "loss"}], ids=["plain", "weighted"])
@pytest.mark.parametrize("question", ["audit", "tradeoff"])
def test_a_constant_column_of_costs_equals_the_flat_cost(question, roles):
    ask = getattr(lender(loans(), **roles), question)
    asked = {"score": "score"} if question == "audit" else {"min_impact_ratio": 0.8}
    flat, by_row = (
        ask(cost_fp=900, cost_fn=300, **asked),
        ask(cost_fp="same", cost_fn="gain", **asked),
    )
    assert figures(by_row.to_dict()) == pytest.approx(figures(flat.to_dict()), rel=1e-9)
    assert by_row.finding.sentence == flat.finding.sentence


def test_an_audit_prices_each_error_and_finds_the_cheapest_threshold():
    people = loans(600).assign(score=lambda rows: rows["score"].round(-1))
    result = lender(people).audit(score="score", cost_fp="loss", cost_fn=300)

    def cost(threshold):
        passes, repays = people["score"] >= threshold, people["repaid"] == "yes"
        return 1000 * ((passes & ~repays) * people["loss"] + (~passes & repays) * 300).mean()

    assert result.scorecard.cost == pytest.approx(cost(result.threshold))
    assert result.scorecard.cost == pytest.approx(min(map(cost, people["score"].unique())))


def test_what_fairness_costs_has_a_paired_interval():
    people = loans()
    result = lender(people, ignore="score").tradeoff(cost_fp="loss", cost_fn=300, rate=0.6)
    analysis, rows = result.analysis, people.iloc[result.analysis.split.scored]
    repays = (rows["repaid"] == "yes").to_numpy()
    now, before = (
        (passes & ~repays) * rows["loss"] + (~passes & repays) * 300
        for passes in map(analysis.frontier.decisions, (5, -1))
    )
    change, found = 1000 * (now - before), analysis.metrics.dearer[5]
    assert found.value == pytest.approx(change.mean())
    assert found.high - found.value == pytest.approx(1.96 * change.sem(), rel=0.02)
    assert f"{found.value:,.0f} more (95% CI {found.low:,.0f} to" in told(
        result.at(point=5)
    ).replace("−", "-")


def test_a_models_threshold_follows_whose_errors_are_dear():
    people = loans().assign(loss=lambda rows: np.where(rows["income"] > 0.5, 3000, 100))
    ask = lender(people, ignore="score").tradeoff
    by_row = ask(cost_fp="loss", cost_fn=300).at(point=50)
    at_mean = ask(
        cost_fp="loss", cost_fn=300, threshold=people["loss"].mean() / (people["loss"].mean() + 300)
    )
    assert by_row.threshold != at_mean.at(point=50).threshold
    assert by_row.scorecard.cost < 1.02 * at_mean.at(point=50).scorecard.cost


@pytest.mark.parametrize("bad", [-1, np.nan])
def test_a_negative_or_blank_cost_is_refused(bad):
    people = loans(300).assign(loss=lambda rows: rows["loss"].mask(rows.index == 4, bad))
    with pytest.raises(InputError, match=r"The cost “loss” must be a number of 0 or more.*Row 5"):
        lender(people).audit(score="score", cost_fp="loss")


@pytest.mark.slow
def test_the_board_speaks_in_money_and_a_study_keeps_it():
    visit = uploaded(with_chances(loans(1500)))
    visit.take_roles(estimated(with_chances(loans(1500)), ignore="score")._base.roles)
    visit.operate_at(OperatingPoint(rate=0.6, costs=Costs(1, 300, "loss")))
    pin(visit, "strict", 0)
    saving.reopen(opened := Visit(), saving.saved(visit, with_data=True))
    figure, change = boards(opened)[0]["Overall", "Cost for each 1,000"]["strict"]
    card = (
        estimated(with_chances(loans(1500)), ignore="score")
        .tradeoff(rate=0.6, cost_fp="loss", cost_fn=300)
        .at(point=0)
        .scorecard
    )
    assert (figure, change[0] in "+≈") == (f"{card.cost:,.0f}", True)
    assert boards(opened) == boards(visit)
    assert "Two estimates" in report(opened)
    assert {"loss", "race=p_a,p_b"} <= set(repeating_command(opened))


def test_both_estimates_are_the_textbook_ones():
    people = with_chances(lending(5000))
    found = estimated(people).audit(score="score", threshold=640).to_dict()
    favoured, chances = people["score"] >= 640, people[RACE["race"]]
    weighted, fitted = favoured @ chances / chances.sum(), np.linalg.lstsq(chances, favoured)[0]
    a, b = found["scorecard"]["groups"]
    assert b["ratio_bracket"] == pytest.approx(
        [fitted[1] / fitted[0], weighted["p_b"] / weighted["p_a"]]
    )
    assert (a["n"] + b["n"], b["p_value"]) == (5000, None)
    assert found["finding"]["interval"] == pytest.approx(b["intervals"]["impact_ratio"])
    truth = lender(lending(5000)).audit(score="score", threshold=640).finding.ratio
    assert found["finding"]["interval"][0] < truth < found["finding"]["interval"][1]


@pytest.mark.slow
@pytest.mark.parametrize("question", ["audit", "tradeoff"])
def test_chances_of_0_and_1_equal_recorded_groups(question):
    people = lending(1500, gap=0.8)
    asked = (
        {"score": "score", "threshold": 640}
        if question == "audit"
        else {"rate": 0.6, "close_gap": True}
    )
    recorded = getattr(lender(people), question)(**asked).to_dict()
    flags = people.drop(columns="group").assign(
        p_a=1.0 * (people["group"] == "A"), p_b=lambda r: 1 - r["p_a"]
    )
    assert figures(getattr(estimated(flags), question)(**asked).to_dict()) == figures(recorded)
    # All but certain, they go the long way round.
    flags.loc[0, RACE["race"]] = (flags.loc[0, RACE["race"]] - 1e-9).abs()
    near = getattr(estimated(flags), question)(**asked).to_dict()
    for ours, theirs in zip(
        near.get("points", [near])[-51:], recorded.get("points", [recorded])[-51:], strict=True
    ):
        for key in ("impact_ratio", "accuracy", "odds_gap"):
            assert ours["scorecard"][key] == pytest.approx(theirs["scorecard"][key], abs=0.01)


def test_a_bracket_that_spans_the_target_cannot_tell_and_no_gate_lets_it_through():
    study = estimated(with_chances(lending(20_000, bias=0.3), sharpness=0.6))
    found = study.audit(score="score", threshold=610, min_impact_ratio=0.8, beyond_chance=True)
    low, high = found.to_dict()["finding"]["ratio_bracket"]
    assert low < 0.8 < high
    assert (found.finding.cause, found.meets_target) == ("estimated_groups", False)


def test_estimated_groups_that_look_fair_are_told_as_such():
    found = estimated(with_chances(lending(8000, bias=0))).audit(score="score", threshold=600)
    assert (found.finding.verdict, found.finding.cause) == ("cannot_tell", "estimated_groups")
    for said in (told(found), report(found)):
        assert ("estimated" in said, "Meets the" in said) == (True, False)


@pytest.mark.slow
def test_a_setting_found_on_chances_is_fair_to_the_true_groups():
    people = lending(12_000, gap=1)
    setting = (
        estimated(with_chances(people), ignore="score")
        .tradeoff(rate=0.6, min_impact_ratio=0.85, beyond_chance=True)
        .chosen
    )
    rates = (setting.predict(people) == "yes").groupby(people["group"]).mean()
    assert (setting.meets_target, rates.min() / rates.max() > 0.85) == (True, True)
    assert not {"p_a", "p_b"} & set(setting.model.features)
    margin = logit(
        estimated(with_chances(people), ignore="score").tradeoff(c=0).chosen.scores(people)
    )
    assert abs(np.cov(with_chances(people)["p_a"], margin)[0, 1]) < 1e-7


@pytest.mark.slow
def test_the_search_for_alternatives_takes_chances():
    result = estimated(with_chances(lending(4000))).tradeoff(
        today="score", today_threshold=640, alternatives=True
    )
    assert result.chosen.scorecard.impact_ratio > result.today.impact_ratio + 0.2


def test_one_protected_column_of_chances_is_never_cut_into_bands_unasked():
    people = with_chances(lending(2000))
    roles = {"label": "repaid", "positive": "yes"}
    alone, both = (
        s.audit(score="score", threshold=640)
        for s in (Study(people, protected="p_b", **roles), estimated(people))
    )
    assert alone.finding.ratio == pytest.approx(both.finding.ratio)
    assert (
        "estimated_groups" in codes(alone.notices),
        "default_bands" in codes(alone.notices),
    ) == (True, False)
    percents = people.assign(p_a=100 * people["p_a"], p_b=100 * people["p_b"])
    assert estimated(percents).audit(score="score", threshold=640).finding.ratio == pytest.approx(
        both.finding.ratio
    )
    unnamed = people.rename(columns={"p_b": "x7"})
    with pytest.raises(InputError, match="may be each person's probability"):
        Study(unnamed, protected="x7", **roles).audit(score="score", threshold=640)
    assert (
        Study(unnamed, protected="x7", bands={"x7": 0.5}, **roles)
        .audit(score="score", threshold=640)
        .finding.group
        == "0.5 and over"
    )


@pytest.mark.parametrize(
    ("changes", "named"),
    [
        ({"p_b": 0.1}, "add up to about 1"),
        ({"p_a": 0.6, "p_b": 0.4}, "do not vary"),
        ({"p_b": "high"}, "“p_b” must hold probabilities"),
    ],
)
def test_chances_that_cannot_be_used_are_refused(changes, named):
    with pytest.raises(InputError, match=named):
        estimated(with_chances(lending(300)).assign(**changes)).audit(score="score", threshold=640)


@pytest.mark.parametrize(
    ("question", "asked"),
    [
        ("audit", {"score": "score", "threshold": 640, "within": "year"}),
        ("audit", {"score": "score", "threshold": 640, "local_law_144": True}),
        ("audit", {"amount": "score"}),
        ("tradeoff", {"model": "trees", "point": 0}),
        ("shift", {"new_where": {"year": 1}}),
        ("monitor", {"score": "score", "threshold": 640, "period": "year"}),
    ],
)
def test_a_question_that_cannot_use_chances_says_so(question, asked):
    study = estimated(with_chances(lending(600)).assign(year=np.arange(600) // 300))
    with pytest.raises(InputError, match="“race” has only group probabilities"):
        getattr(study, question)(**asked)


@pytest.mark.parametrize(
    "tab", ["Is it any good?", "Who is selected?", "Why?", "What do group figures miss?"]
)
def test_the_guided_start_finds_chances_and_every_tab_answers_or_says_why_not(tab):
    people = with_chances(lending(1500)).rename(columns={"p_a": "p_white", "p_b": "p_black"})
    visit = uploaded(people, score="score")
    assert visit.settings.roles.protected == ("race",)
    page = text(shown(visit, "audit", **{"audit part": tab}))
    assert ("Two estimates" in page, "fs-refusal" in page) == (True, tab == "Why?")
