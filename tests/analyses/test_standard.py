"""A verdict follows the user's own standard, by one rule, on one pair."""

import numpy as np
import pandas as pd
import pytest
from fairlearn.metrics import (
    MetricFrame,
    false_positive_rate,
    selection_rate,
    true_positive_rate,
)
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import fisher_exact
from sklearn.metrics import precision_score, roc_auc_score
from statsmodels.stats.proportion import confint_proportions_2indep

from fairshift import Study
from fairshift_datasets.examples import ADULT, COMPAS
from tests import cards
from tests.analyses.readers import of_example, sheet
from tests.people import FLAGS, applicants, decided, study
from tests.visits import report

NOTIONS = ["parity", "opportunity", "odds", "precision"]
HIRED = {"prediction": "decision", "favoured": "hired"}


def audited(**groups):
    return Study(decided(**groups), protected="group").audit(**HIRED)


def confusion(**groups):
    """From each group's true positives, false negatives, false positives and true negatives."""
    kinds = [("ill", "ill"), ("ill", "well"), ("well", "ill"), ("well", "well")]
    rows = [
        (name, *kind)
        for name, cells in groups.items()
        for kind, people in zip(kinds, cells, strict=True)
        for _ in range(people)
    ]
    return pd.DataFrame(rows, columns=["sex", "truth", "diagnosis"])


def diagnosed(frame, **standard):
    roles = Study(frame, label="truth", positive="ill", favourable="ill", protected="sex")
    return roles.audit(prediction="diagnosis", **standard)


def world(seed, n=3000):
    """Two attributes, with groups of every size, and a score that may lean against some."""
    rng = np.random.default_rng(seed)
    race = rng.choice(4, n, p=rng.dirichlet([8, 4, 2, 0.3]))
    sex = rng.integers(0, 2, n)
    merit = rng.normal(size=n) + rng.normal(0, 0.2, 4)[race]
    lean = rng.choice([0, 0.15, 0.6]) * (rng.normal(size=4)[race] + rng.normal() * sex)
    return pd.DataFrame(
        {
            "race": np.array(["Alder", "Birch", "Cedar", "Dogwood"])[race],
            "sex": np.array(["female", "male"])[sex],
            "merit": merit.round(2),
            "score": (merit + lean + rng.normal(0, 0.5, n)).round(1),
            "repaid": np.where(merit + rng.normal(0, 0.7, n) > 0, "yes", "no"),
        }
    )


def of_world(frame, **more):
    return Study(frame, label="repaid", positive="yes", protected=["race", "sex"], **more)


# The standard.


@pytest.mark.slow
def test_a_search_for_equal_opportunity_meets_equal_opportunity():
    result = of_example(ADULT).tradeoff(notion="opportunity", max_gap=0.1)
    finding = result.finding
    assert (finding.verdict, finding.notion, finding.target) == ("meets", "opportunity", 0.1)
    assert result.chosen.meets_target
    assert result.to_dict()["notions"]["parity"] == "fails"
    assert "strict" not in cards.as_text(result._repr_html_()).split("Next:")[1][:80]


def test_a_missed_gap_is_told_as_a_gap(run, saved):
    ran = run(
        "tradeoff", saved(applicants(300)), *FLAGS, "--notion", "opportunity", "--max-gap", 0.02
    )
    assert ran.status == 3
    assert cards.in_terminal(ran.out).title == "Equal opportunity within 2 pp"
    assert "Not met" in ran.err
    assert not any(words in ran.err for words in ("impact ratio", "0.8 is required", "four-fifths"))


@pytest.mark.parametrize("notion", NOTIONS[1:])
def test_a_perfect_diagnosis_meets_the_three_notions_that_use_outcomes(notion, run, saved):
    path = saved(confusion(Female=(50, 0, 0, 144), Male=(459, 0, 0, 267)))
    roles = ["--label", "truth", "--positive", "ill", "--favourable", "ill", "--protected", "sex"]
    asked = [
        "audit",
        path,
        *roles,
        "--prediction",
        "diagnosis",
        "--notion",
        notion,
        "--max-gap",
        0.05,
    ]
    ran = run(*asked, "--json")
    assert ran.status == 0
    assert ran.json["notions"] == {"parity": "fails"} | dict.fromkeys(NOTIONS[1:], "meets")
    assert "cannot all be met" not in run(*asked).out
    assert run(*asked).out.count("expect a trade-off between these notions") == 1


def test_propublicas_figures_are_reproduced_and_compas_fails_equal_opportunity():
    def audit(notion):
        compas = of_example(COMPAS, reference={"race": "Caucasian"})
        return compas.audit(score="decile_score", threshold=5, notion=notion, max_gap=0.05)

    result = audit("opportunity")
    finding, groups = result.finding, result.scorecard.groups.set_index("group")
    assert (finding.verdict, result.meets_target) == ("fails", False)
    assert (finding.group, finding.against) == ("African-American", "Caucasian")
    assert finding.gap == pytest.approx(0.4485 - 0.2345, abs=1e-4)
    both = groups.loc[["African-American", "Caucasian"]]
    assert both["false_positive_rate"].round(4).tolist() == [0.4485, 0.2345]
    assert both["precision"].round(2).tolist() == [0.63, 0.59]
    assert audit("precision").finding.verdict != "fails"


@pytest.mark.parametrize(
    ("asked", "notion", "target", "verdict"),
    [
        ({"notion": "opportunity"}, "opportunity", 0.05, "meets"),
        ({"notion": "opportunity", "min_impact_ratio": 0.4}, "parity", 0.4, "meets"),
        (
            {"notion": "opportunity", "min_impact_ratio": 0.8, "max_gap": 0.05},
            "parity",
            0.8,
            "fails",
        ),
        ({"min_impact_ratio": 0.4, "max_gap": 0.1}, "parity", 0.1, "fails"),
        ({"max_gap": 0.4}, "parity", 0.4, "meets"),
    ],
)
def test_the_verdict_is_on_the_stated_targets_and_all_must_pass(asked, notion, target, verdict):
    frame = confusion(Female=(270, 30, 0, 700), Male=(540, 60, 0, 400))
    result = diagnosed(frame, **asked)
    assert (result.finding.notion, result.finding.target, result.finding.verdict) == (
        notion,
        target,
        verdict,
    )
    assert result.meets_target is (
        None if len(asked) == 1 and "notion" in asked else verdict == "meets"
    )
    assert result.finding.notions[notion] == verdict


@pytest.mark.parametrize("asked", [{"min_impact_ratio": 1}, {"max_gap": 0}])
def test_a_target_that_can_never_be_shown_is_refused(asked):
    log = applicants().assign(year=[2023, 2024] * 300)
    for question, more in [
        ("tradeoff", {}),
        ("audit", {"score": "years", "threshold": 9}),
        ("monitor", {"score": "years", "threshold": 9, "period": "year"}),
    ]:
        with pytest.raises(ValueError, match="can never be shown"):
            getattr(study(log), question)(**more, **asked)


def test_a_notion_that_needs_outcomes_or_cannot_be_a_constraint_is_refused():
    with pytest.raises(ValueError, match=r"Equalised odds compares .* true outcomes.*label="):
        Study(decided(a=(5, 50), b=(9, 50)), protected="group").audit(**HIRED, notion="odds")
    with pytest.raises(ValueError, match="Choose “parity”, “opportunity” or “odds”"):
        study().tradeoff(notion="precision")


@pytest.mark.slow
def test_beside_a_c_or_a_point_a_target_is_a_check(run, saved, tmp_path):
    path, model = saved(applicants(3000)), tmp_path / "model.json"
    asked = ["tradeoff", path, *FLAGS, "--rate", 0.5, "--min-impact-ratio", 0.7, "--json"]
    loose = run(*asked, "--point", 50, "--save-model", model)
    assert (loose.status, loose.json["finding"]["verdict"], model.exists()) == (3, "fails", False)
    assert loose.json["chosen"]["c"] == loose.json["points"][50]["c"]
    strict = run(*asked, "--c", 0.01, "--save-model", model)
    assert (strict.status, strict.json["chosen"]["c"], model.exists()) == (0, 0.01, True)


@pytest.mark.slow
def test_a_search_with_two_targets_meets_both():
    result = study(applicants(6000)).tradeoff(rate=0.5, min_impact_ratio=0.5, max_gap=0.1)
    assert result.chosen.meets_target
    assert result.finding.gap <= 0.1 < 0.25 < result.points["parity_gap"].iloc[-1]


# The rule.


def test_one_person_fewer_does_not_change_the_rule():
    verdicts = {audited(a=(35, people), b=(43, 100)).finding.verdict for people in (100, 99)}
    assert verdicts == {"cannot_tell"}


@pytest.mark.slow
@given(st.integers(30, 400), st.integers(30, 400), st.floats(0.1, 0.9), st.floats(-0.2, 0.2))
@settings(max_examples=60)
def test_the_rule_for_a_gap_is_that_of_the_textbook_intervals(n, m, rate, apart):
    hits, other = round(n * rate), round(m * np.clip(rate + apart, 0.02, 0.98))
    frame = confusion(Female=(hits, n - hits, 20, 60), Male=(other, m - other, 20, 60))
    finding = diagnosed(frame, notion="opportunity").finding
    low, high = confint_proportions_2indep(hits, n, other, m, method="newcomb", alpha=0.1)
    wide = confint_proportions_2indep(hits, n, other, m, method="newcomb")
    misses = round(abs(hits / n - other / m), 12) > 0.05
    differs = fisher_exact([[hits, n - hits], [other, m - other]]).pvalue < 0.05
    differs &= not wide[0] <= 0 <= wide[1]
    is_shown = not misses and max(-low, high) <= 0.1
    expected = "fails" if misses and differs else "meets" if is_shown else "cannot_tell"
    assert finding.verdict == expected
    assert (finding.gap_interval[0] > 0) == (finding.interval[1] < 1) == differs


def test_cannot_tell_says_which_side_the_estimate_is_on_and_who_is_too_few():
    within = audited(Women=(9, 31), Men=(900, 3000)).finding.sentence
    assert "within the target, but the rate of “group Women” rests on too few" in within
    missing = audited(Women=(7, 31), Men=(900, 3000)).finding.sentence
    assert "misses the target" in missing
    assert "“group Women” rests on too few" in missing


def test_a_model_must_clear_the_target_itself_and_the_card_says_which_rule_it_is():
    frontier = study(applicants(3000)).tradeoff(rate=0.5)
    unsure = next(
        s
        for s in (frontier.at(point=at) for at in range(51))
        if s.finding.cause == "too_few_people"
    )
    card = unsure.scorecard.groups.set_index("group")
    same = audited(**{name: (int(row.tp + row.fp), int(row.n)) for name, row in card.iterrows()})
    assert (same.finding.ratio, same.finding.verdict) == (
        pytest.approx(unsure.finding.ratio),
        "meets",
    )
    assert "Decisions already made" in same._repr_html_()
    assert "A model, for other people" in unsure._repr_html_()


def test_along_a_frontier_the_interval_and_the_test_agree():
    """Few are selected, in three bands and three kinds, so a ratio of 0.65 can be chance."""
    frame = applicants(2000).assign(marital=np.resize(["married", "single", "divorced"], 2000))
    frontier = study(frame.drop(columns="sex"), protected=["age", "marital"]).tradeoff(rate=0.04)
    findings = [frontier.at(point=at).finding for at in range(0, 51, 5)]
    assert any(each.ratio < 0.8 and each.verdict == "cannot_tell" for each in findings)
    assert all(
        (each.verdict == "fails") == (each.ratio < 0.8 and each.interval[1] < 1)
        for each in findings
    )


def test_beyond_chance_does_not_let_through_a_model_that_misses_by_its_own_estimate():
    asked = {"rate": 0.05, "point": 50, "min_impact_ratio": 0.95, "beyond_chance": True}
    frame = applicants(400).assign(sex=np.resize(["female", "male"], 400))
    chosen = study(frame).tradeoff(**asked).chosen
    assert (chosen.finding.cause, chosen.meets_target) == ("could_be_chance", False)


def test_a_gap_that_hides_a_ratio_says_so():
    frame = confusion(Female=(500, 500, 0, 1500), Male=(500, 500, 60, 1440))
    finding = diagnosed(frame, notion="odds").finding
    assert finding.verdict == "meets"
    assert (
        "false-positive rate of “Female”, 0.0%, is under half that of “Male”, 4.0%"
        in finding.notes[-1]
    )
    missed = diagnosed(
        confusion(Female=(1440, 60, 9, 90), Male=(1500, 0, 9, 90)), notion="opportunity"
    )
    assert "false-negative rate of “Male”, 0.0%, is under half" in missed.finding.notes[-1]


@pytest.mark.parametrize("kept", [0, 0.1, 0.5])
@pytest.mark.parametrize("notion", ["opportunity", "odds"])
def test_error_rates_do_not_pass_where_the_refused_lack_outcomes(notion, kept):
    frame = confusion(Female=(900, 130, 100, 870), Male=(960, 40, 100, 900))
    is_hidden = (frame["diagnosis"] == "well") & (
        np.random.default_rng(0).random(len(frame)) >= kept
    )
    result = diagnosed(
        frame.assign(truth=frame["truth"].mask(is_hidden)),
        notion=notion,
        max_gap=0.05,
        beyond_chance=True,
    )
    assert diagnosed(frame, notion=notion).finding.verdict == "fails"
    assert (result.finding.cause, result.meets_target) == ("missing_outcomes", False)


def test_outcomes_that_are_missing_at_random_still_allow_a_pass():
    frame = confusion(Female=(1800, 200, 200, 1800), Male=(1800, 200, 200, 1800))
    is_hidden = np.random.default_rng(0).random(len(frame)) < 0.6
    assert (
        diagnosed(frame.assign(truth=frame["truth"].mask(is_hidden)), notion="odds").finding.verdict
        == "meets"
    )


def test_a_main_group_with_no_favourable_outcome_blocks_equal_opportunity():
    frame = confusion(Female=(900, 100, 100, 900), Male=(900, 100, 100, 900), Other=(0, 0, 10, 190))
    finding = diagnosed(frame, notion="opportunity").finding
    assert finding.cause == "rate_undefined"
    assert "nobody in “Other” has the favourable outcome" in finding.sentence


def test_a_group_that_is_never_flagged_does_not_get_through_a_gate_on_precision():
    frame = confusion(
        Female=(900, 100, 100, 900), Male=(900, 100, 100, 900), Other=(0, 500, 0, 500)
    )
    result = diagnosed(frame, notion="precision", max_gap=0.05, beyond_chance=True)
    assert (result.finding.cause, result.meets_target) == ("rate_undefined", False)


@pytest.mark.parametrize("notion", NOTIONS[1:])
@pytest.mark.parametrize(("blank", "share"), [(["truth"], 0.9), (["truth", "diagnosis"], 0.6)])
def test_error_rates_do_not_pass_where_most_of_one_group_is_unrecorded(notion, blank, share):
    frame = confusion(Female=(9000, 1000, 1000, 9000), Male=(9000, 1000, 1000, 9000))
    assert diagnosed(frame, notion=notion).finding.verdict == "meets"
    is_hidden = (frame["sex"] == "Female") & (np.random.default_rng(0).random(len(frame)) < share)
    frame.loc[is_hidden, blank] = None
    assert not diagnosed(frame, notion=notion, max_gap=0.05, beyond_chance=True).meets_target


def test_a_notion_that_is_given_no_target_is_said_not_to_be_required():
    frame = confusion(Female=(700, 300, 300, 700), Male=(900, 100, 100, 900))
    finding = diagnosed(frame, notion="odds", min_impact_ratio=0.8).finding
    assert (finding.verdict, finding.notions["odds"]) == ("meets", "fails")
    assert any(note.startswith("Not required: Equalised odds") for note in finding.notes)


# One pair.


def test_the_pair_is_the_widest_failing_pair_of_main_groups_and_not_the_largest():
    finding = audited(
        asian=(540, 600), white=(7000, 10_000), black=(400, 800), tiny=(0, 20)
    ).finding
    assert (finding.group, finding.against) == ("black", "asian")
    assert finding.notes[-1] == (
        "Also failing: “group white” behind “group asian”; “group tiny” behind “group asian”."
    )


def test_a_failure_that_rests_on_a_group_under_two_percent_says_so(run, saved):
    path = saved(decided(A=(2000, 5000), B=(2100, 5000), C=(60, 100)))
    ran = run(
        "audit",
        path,
        "--protected",
        "group",
        "--prediction",
        "decision",
        "--favoured",
        "hired",
        "--local-law-144",
    )
    assert cards.in_terminal(ran.out).figure == "0.67"
    assert "rests on “group C”, a small group (under 2% of the people" in ran.out


@pytest.mark.slow
def test_a_ratio_names_its_groups_when_the_reference_is_not_the_highest():
    rng = np.random.default_rng(0)
    race = rng.choice(["White", "Black", "Asian"], 9000, p=[0.6, 0.25, 0.15])
    merit, area = (
        rng.normal(size=9000),
        rng.normal(size=9000) + pd.Series(race).map({"White": 0, "Black": -1.5, "Asian": 0.4}),
    )
    frame = pd.DataFrame({"race": race, "merit": merit, "area": area, "score": merit + area})
    frame["repaid"] = np.where(merit + rng.logistic(size=9000) > -1, "yes", "no")
    lender = Study(
        frame, label="repaid", positive="yes", protected="race", reference={"race": "White"}
    )
    result = lender.tradeoff(today="score", today_rate=0.7, model="logistic", alternatives=True)
    today = result.today.groups.set_index("group")["favourable_rate"]
    change = f"Impact ratio, “Black” to “White”: {today['Black'] / today['White']:.2f} →"
    assert change in cards.as_text(result._repr_html_())
    assert (
        f"{today['Black'] / today['Asian']:.2f}"
        not in cards.as_text(result._repr_html_()).split("Next:")[0]
    )


@pytest.mark.slow
def test_the_report_leads_with_the_gap_that_the_constraint_closed():
    rng = np.random.default_rng(1)
    ethnicity = rng.choice(["other", "afam", "hispanic"], 6000, p=[0.6, 0.2, 0.2])
    merit = rng.normal(size=6000)
    school = rng.normal(size=6000) - 2 * (ethnicity == "afam")
    others = rng.normal(size=(6000, 3))
    frame = pd.DataFrame({"ethnicity": ethnicity, "merit": merit, "school": school}).join(
        pd.DataFrame(others, columns=["fees", "distance", "wage"])
    )
    frame["gender"] = rng.choice(["female", "male"], 6000)
    frame["sport"] = rng.normal(size=6000) + (frame["gender"] == "male")
    frame["degree"] = np.where(
        merit + 0.7 * school + 0.3 * frame["sport"] + rng.logistic(size=6000) > 0, "yes", "no"
    )
    college = Study(
        frame, label="degree", positive="yes", protected=["gender", "ethnicity"], use="school"
    )
    frontier = college.tradeoff(rate=0.4, model="logistic", close_gap=True)
    settings = [frontier.at(point=at) for at in range(len(frontier.points))]
    before = settings[-1].finding
    assert before.group == "afam"
    result = next(each for each in settings[::-1] if each.finding.group != "afam")
    said = cards.as_text(cards.first_page(report(result)))
    assert (
        f"Impact ratio, “afam” to “{before.against}”: {before.ratio:.2f} →"
        in said.split("Next:")[0]
    )


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(12))
def test_the_card_the_json_the_report_and_the_exit_status_agree(seed, run, saved, tmp_path):
    notion = NOTIONS[seed % 4]
    target = (
        ["--min-impact-ratio", 0.8] if seed % 8 == 0 else ["--max-gap", 0.05 + 0.1 * (seed % 3)]
    )
    roles = ["--label", "repaid", "--positive", "yes", "--protected", "race", "--protected", "sex"]
    frame = world(seed).assign(year=np.resize([2023, 2024], 3000))
    asked = [saved(frame), *roles, "--notion", notion, *target]
    questions = [
        ["audit", *asked, "--score", "score", "--threshold", 0],
        ["monitor", *asked, "--score", "score", "--threshold", 0, "--period", "year"],
        ["tradeoff", *asked, "--model", "logistic", "--rate", 0.5, "--point", 15 + 3 * seed],
    ]
    for question in questions[: 2 if notion == "precision" else 3]:
        ran, page = run(*question, "--json", "--report", tmp_path / "r.html"), tmp_path / "r.html"
        finding, card = ran.json["finding"], cards.in_terminal(run(*question).out)
        assert card == cards.in_html(cards.first_page(page.read_text("utf-8")))
        assert (card.verdict, card.groups) == (
            finding["verdict"],
            (finding["group"], finding["against"]),
        )
        figure = 100 * finding["gap"] if card.figure.endswith("pp") else finding["ratio"]
        assert float(card.figure.removesuffix(" pp")) == pytest.approx(figure, abs=0.051)
        assert ran.json["notions"][notion] == finding["verdict"]
        is_let_through = question[0] == "monitor" and finding["cause"] in (
            "could_be_chance",
            "too_few_people",
        )
        passes = (finding["verdict"] == "meets" or is_let_through) and not ran.json.get("standing")
        assert ran.status == (0 if passes else 3)


@pytest.mark.parametrize("seed", range(10))
def test_a_reference_changes_no_verdict(seed):
    frame = world(seed)
    results = [
        of_world(frame, reference=reference).audit(
            score="score", threshold=0, notion=NOTIONS[seed % 4]
        )
        for reference in [
            None,
            *({"race": race} for race in frame["race"].unique()),
            {"sex": "male"},
        ]
    ]
    assert (
        len({(r.finding.verdict, r.finding.cause, *r.finding.notions.values()) for r in results})
        == 1
    )


# Against other tools.


@pytest.mark.parametrize("is_weighted", [False, True])
@pytest.mark.parametrize("favourable", ["yes", "no"])
@pytest.mark.parametrize("notion", NOTIONS)
def test_each_notions_figures_equal_fairlearns(notion, favourable, is_weighted):
    frame = world(5).query("race != 'Dogwood'").reset_index(drop=True)
    frame["weight"] = np.random.default_rng(0).uniform(0.5, 2, len(frame)) if is_weighted else 1.0
    roles = {"favourable": favourable, "weight": "weight" if is_weighted else None}
    lender = Study(frame, label="repaid", positive="yes", protected="race", **roles)
    finding = lender.audit(score="score", threshold=0, notion=notion).to_dict()["finding"]
    is_wanted = favourable == "yes" or notion == "precision"  # precision is of the positive label
    truth, decision = (frame["repaid"] == "yes") == is_wanted, (frame["score"] >= 0) == is_wanted
    rates = {
        "parity": [selection_rate],
        "opportunity": [true_positive_rate],
        "odds": [true_positive_rate, false_positive_rate],
        "precision": [precision_score],
    }[notion]
    frames = [
        MetricFrame(
            metrics=rate,
            y_true=truth.astype(int),
            y_pred=decision.astype(int),
            sensitive_features=frame["race"],
            sample_params={"sample_weight": frame["weight"]},
        )
        for rate in rates
    ]
    widest = max(frames, key=MetricFrame.difference)
    assert finding["verdict"] != "cannot_tell"  # or it would lead with the pair that is least sure
    assert finding["gap"] == pytest.approx(widest.difference())
    assert finding["ratio"] == pytest.approx(widest.ratio())
    assert finding["rates"] == pytest.approx(
        widest.by_group[[finding["group"], finding["against"]]].tolist()
    )


@pytest.mark.parametrize("sign", [1, -1])
def test_auc_and_calibration_by_group_equal_scikit_learns(sign):
    frame = world(3).assign(weight=np.random.default_rng(0).uniform(0.5, 2, 3000))
    frame.loc[::7, "repaid"] = None
    frame["score"] *= sign
    result = of_world(frame, weight="weight").audit(
        score="score", threshold=0, low_is_positive=sign < 0
    )
    known = frame.dropna(subset="repaid")
    for group in result.to_dict()["scorecard"]["groups"][:2]:
        own = known[known["race"] == group["group"]]
        truth, weights = own["repaid"] == "yes", own["weight"]
        assert group["auc"] == pytest.approx(
            roc_auc_score(truth, sign * own["score"], sample_weight=weights)
        )
        assert group["mean_score"] == pytest.approx(np.average(own["score"], weights=weights))
        assert group["base_rate"] == pytest.approx(np.average(truth, weights=weights))
    page = report(result)
    shown = sheet(page, "AUC (95% CI)")["AUC (95% CI)"]
    assert shown.iloc[0].startswith(f"{result.scorecard.groups['auc'][0]:.2f} (")
    assert "by band of scores" in page.split("Calibration by group")[1]


def test_decisions_have_no_auc_and_a_group_with_one_outcome_has_an_undefined_one():
    frame = confusion(Female=(40, 10, 10, 40), Male=(50, 0, 0, 0))
    assert "auc" not in diagnosed(frame).scorecard.groups
    scored = frame.assign(risk=np.arange(len(frame)) % 9)
    roles = Study(scored, label="truth", positive="ill", protected="sex")
    groups = roles.audit(score="risk", threshold=4).to_dict()["scorecard"]["groups"]
    assert [group["auc"] is None for group in groups] == [False, True]


# Challengers and stages.


def test_challengers_are_judged_and_compared_by_the_standard():
    frame = confusion(Female=(700, 300, 100, 900), Male=(900, 100, 100, 900))
    result = Study(
        frame.assign(new=frame["truth"]),
        label="truth",
        positive="ill",
        favourable="ill",
        protected="sex",
    ).audit(prediction=["diagnosis", "new"], notion="opportunity", max_gap=0.05)
    first, second = result.to_dict()["processes"]
    assert [each["notions"]["opportunity"] for each in (first, second)] == ["fails", "meets"]
    assert second["changes"]["opportunity_gap"]["value"] == pytest.approx(-0.2)
    assert "Gap in true-positive rate, “Female” below “Male”" in cards.as_text(result._repr_html_())


def test_a_good_first_column_does_not_speak_for_a_failing_challenger():
    frame = confusion(Female=(700, 300, 100, 900), Male=(900, 100, 100, 900))
    frame = frame.rename(columns={"diagnosis": "new"}).assign(old=frame["truth"])
    roles = Study(frame, label="truth", positive="ill", favourable="ill", protected="sex")
    result = roles.audit(prediction=["old", "new"], notion="opportunity")
    assert "Next: For “new”" in cards.as_text(cards.first_page(report(result)))
    assert "“new”: fails" in result.finding.notes[-1]


def funnel(let_through=0.0):
    rng = np.random.default_rng(0)
    is_male = np.arange(6000) % 2 == 1
    screened = rng.random(6000) < np.where(is_male, 0.6, 0.6 if let_through else 0.35)
    interviewed = screened & (rng.random(6000) < 0.6)
    hired = (interviewed & (rng.random(6000) < 0.6)) | (
        is_male & ~screened & (rng.random(6000) < let_through)
    )
    stages = {"screened": screened, "interviewed": interviewed, "hired": hired}
    frame = pd.DataFrame({name: np.where(each, "yes", "no") for name, each in stages.items()})
    return frame.assign(sex=np.where(is_male, "male", "female"))


def test_stages_are_taken_in_the_order_that_the_rows_allow():
    hiring = Study(funnel(), protected="sex")
    right = hiring.audit(prediction=["screened", "interviewed", "hired"], stages=True)
    wrong = hiring.audit(prediction=["hired", "screened", "interviewed"], stages=True)
    assert wrong.gap_opens_at == right.gap_opens_at == "screened"
    assert wrong.to_dict()["processes"] == right.to_dict()["processes"]
    assert [each.code for each in wrong.notices if each not in right.notices] == ["stage_order"]


def test_a_lenient_check_that_everyone_takes_keeps_its_place():
    frame = funnel().assign(
        cleared=np.where(np.random.default_rng(5).random(6000) < 0.97, "yes", "no")
    )
    result = Study(frame, protected="sex").audit(prediction=["screened", "cleared"], stages=True)
    assert [each.name for each in result.processes] == ["screened", "cleared"]
    assert not result.end_to_end.finding.passes(beyond_chance=True)


def test_end_to_end_counts_those_who_were_let_through():
    frame = funnel(let_through=0.35)
    result = Study(frame, protected="sex").audit(
        prediction=["screened", "interviewed", "hired"], stages=True, min_impact_ratio=0.8
    )
    rates = (frame["hired"] == "yes").groupby(frame["sex"]).mean()
    assert result.end_to_end.finding.ratio == pytest.approx(rates["female"] / rates["male"])
    assert result.finding.ratio < 0.7
    assert (result.finding.verdict, result.meets_target) == ("fails", False)
