"""Champion and challengers, and the stages of a funnel."""

import re

import numpy as np
import pandas as pd
import pytest

from fairshift import Study
from tests.people import lender, lending
from tests.visits import as_written, report

STAGES = ["screened", "interviewed", "offered"]
HIRING = {"protected": "sex", "favourable": "yes"}


def rivals(n=4000, seed=0):
    """`plain` has none of the score's bias, and `noisy` is the score with more error."""
    loans, rng = lending(n, seed), np.random.default_rng(seed)
    plain = 600 + 40 * (1.2 * loans.income - 0.9 * loans.debt)
    return loans.assign(plain=plain.round(2), noisy=(loans.score + rng.normal(0, 40, n)).round(2))


def funnel(n=6000, passing=(1, 0.6, 1), seed=0):
    """At each stage 60% of men pass, and of women that times `passing`. Who is out has a blank."""
    rng = np.random.default_rng(seed)
    table, is_in = pd.DataFrame({"sex": rng.choice(["female", "male"], n)}), np.ones(n, bool)
    for stage, ratio in zip(STAGES, passing, strict=True):
        passes = rng.random(n) < 0.6 * np.where(table.sex == "female", ratio, 1)
        table[stage] = pd.Series(np.where(passes, "yes", "no")).where(is_in)
        is_in &= passes
    return table


@pytest.mark.slow
def test_paired_differences_match_a_bootstrap():
    loans = rivals()
    first, second = lender(loans).audit(score=["score", "plain"], rate=0.5).to_dict()["processes"]
    repaid, is_b = (loans.repaid == "yes").to_numpy(), (loans.group == "B").to_numpy()
    old, new = ((loans[each["name"]] >= each["threshold"]).to_numpy() for each in (first, second))

    def figures(approved, rows):
        approved, good, b = approved[rows], repaid[rows], is_b[rows]
        return pd.Series(
            {
                "favourable_rate": approved.mean(),
                "accuracy": (approved == good).mean(),
                "precision": good[approved].mean(),
                "recall": approved[good].mean(),
                "impact_ratio": approved[b].mean() / approved[~b].mean(),
            }
        )

    draws = np.random.default_rng(1).integers(len(loans), size=(2000, len(loans)))
    resampled = pd.DataFrame([figures(new, rows) - figures(old, rows) for rows in draws])
    for name, value in (figures(new, slice(None)) - figures(old, slice(None))).items():
        ours, (low, high) = second["changes"][name], resampled[name].quantile([0.025, 0.975])
        assert ours["value"] == pytest.approx(value, abs=1e-12)
        assert (ours["low"], ours["high"]) == pytest.approx((low, high), abs=0.08 * (high - low))
    assert (second["gain"], second["lose"]) == ((new & ~old).sum(), (old & ~new).sum())


def test_only_a_real_difference_is_beyond_chance():
    loans = rivals().assign(same=lambda table: table.score + np.arange(len(table)) % 2)
    audit = lender(loans).audit(score=["score", "plain", "same"], rate=0.5)
    _, plain, same = (each.get("changes") for each in audit.to_dict()["processes"])
    for name in ("accuracy", "impact_ratio"):
        assert (plain[name]["is_beyond_chance"], same[name]["is_beyond_chance"]) == (True, False)


def test_each_column_has_its_own_cut_and_the_figures_of_its_own_audit():
    study = lender(rivals())
    together = study.audit(score=["score", "plain"], threshold=[640, 590]).processes
    for each, cut in zip(together, (640, 590), strict=True):
        alone = study.audit(score=each.name, threshold=cut)
        assert each.to_dict()["scorecard"] == alone.to_dict()["scorecard"]


def test_a_score_with_no_cut_favours_as_many_as_the_decisions_that_it_challenges():
    loans = rivals().assign(approved=lambda table: np.where(table.score > 660, "yes", "no"))
    old, new = lender(loans).audit(prediction="approved", score="plain").processes
    assert new.scorecard.favourable_rate == pytest.approx(old.scorecard.favourable_rate, abs=1e-3)


@pytest.mark.parametrize("order", [("score", "plain"), ("plain", "score")])
def test_the_gate_needs_every_column_to_pass(order, run, saved):
    flags = ["--label", "repaid", "--positive", "yes", "--protected", "group", "--rate", 0.5]
    columns = ["--score", order[0], "--score", order[1]]
    ran = run("audit", saved(rivals()), *flags, *columns, "--min-impact-ratio", 0.8)
    assert (ran.status, "Not met by “score”" in ran.err) == (3, True)


def test_a_column_cannot_meet_because_another_lacks_the_people_whom_it_wrongs():
    loans = rivals()
    is_wronged = (loans.group == "B") & (loans.score < 590)
    loans["score"] = loans.score.mask(is_wronged, 0).mask(~is_wronged, loans.plain)
    loans["gappy"] = loans.plain.mask(is_wronged)
    audit = lender(loans).audit(score=["score", "gappy"], threshold=520, min_impact_ratio=0.8)
    assert audit.processes[0].scorecard.impact_ratio > 0.9
    assert (audit.finding.verdict, audit.meets_target) == ("cannot_tell", False)


@pytest.mark.parametrize("refusal", ["no", None])
@pytest.mark.parametrize("later", ["no", None])
def test_each_stage_matches_pandas(refusal, later):
    table = funnel()
    written = table.replace("no", refusal).fillna(later or np.nan)
    audit, reached = Study(written, **HIRING).audit(prediction=STAGES, stages=True), table
    expected = []
    for stage in STAGES:
        expected.append((reached[stage] == "yes").groupby(reached.sex).agg(["mean", "size"]))
        reached = reached[reached[stage] == "yes"]
    expected.append((table.offered == "yes").groupby(table.sex).agg(["mean", "size"]))
    for ours, theirs in zip([*audit.processes, audit.end_to_end], expected, strict=True):
        groups = pd.DataFrame(ours.to_dict()["scorecard"]["groups"]).set_index("group")
        assert groups["n"].to_dict() == theirs["size"].to_dict()
        assert groups["favourable_rate"].to_dict() == pytest.approx(theirs["mean"].to_dict())
    assert (audit.gap_opens_at, audit.finding.verdict) == ("interviewed", "fails")


def test_stages_that_each_meet_can_fail_end_to_end():
    study = Study(funnel(60_000, (0.9, 0.86, 0.9)), **HIRING)
    audit = study.audit(prediction=STAGES, stages=True, min_impact_ratio=0.8)
    assert [each.finding.verdict for each in audit.processes] == ["meets"] * 3
    assert (audit.finding.verdict, audit.meets_target) == ("fails", False)
    assert audit.gap_opens_at == "interviewed"


def test_a_stage_that_fails_is_not_excused_by_a_later_one():
    study = Study(funnel(20_000, (0.65, 1.55, 1)), **HIRING)
    audit = study.audit(prediction=STAGES, stages=True, min_impact_ratio=0.8)
    assert audit.end_to_end.finding.verdict == "meets"
    assert (audit.finding.verdict, audit.meets_target) == ("fails", False)


def test_an_even_funnel_meets():
    audit = Study(funnel(passing=(1, 1, 1)), **HIRING).audit(prediction=STAGES, stages=True)
    assert (audit.finding.verdict, audit.gap_opens_at) == ("meets", None)


def test_no_report_tells_of_a_group_under_five():
    few = pd.DataFrame({"sex": "rare", "screened": ["yes"] * 3, "interviewed": "no"})
    stages = Study(pd.concat([funnel(), few]), **HIRING).audit(prediction=STAGES, stages=True)
    loans = rivals()
    loans.loc[:2, "group"] = "rare"
    for audit in (stages, lender(loans).audit(score=["score", "plain"], rate=0.5)):
        assert not re.search(r"\brare\b", report(audit).split("<script")[0])


@pytest.mark.parametrize(
    ("asked", "said"),
    [
        ({"score": ["score", "score"], "rate": 0.5}, "“score” is named twice"),
        ({"score": "score", "rate": 0.5, "stages": True}, "two columns or more"),
        ({"score": ["score", "plain", "noisy"], "threshold": [1, 2]}, "threshold"),
    ],
)
def test_a_muddled_request_is_refused(asked, said):
    with pytest.raises(ValueError, match=said):
        lender(rivals(400)).audit(**asked)


def test_a_reports_headline_and_tables_cover_every_column():
    asked = {"rate": 0.5, "local_law_144": True, "min_impact_ratio": 0.8}
    page = report(lender(rivals()).audit(score=["plain", "score"], **asked))
    assert "“score”: fails" in page.split("Next:")[0]
    assert len(re.findall("Local Law 144[^<]*</h2>", page)) == 2
    assert "--min-impact-ratio" in page


def test_a_challenger_that_moves_the_harm_names_the_group():
    groups = np.repeat(["A", "B", "C"], 500)
    place = np.tile(np.arange(500) / 500, 3)
    old, new = (place < np.repeat(rates, 500) for rates in ([0.5, 0.35, 0.5], [0.5, 0.5, 0.1]))
    table = pd.DataFrame({"sex": groups, "old": old, "new": new}).replace(
        {True: "yes", False: "no"}
    )
    audit = Study(table, **HIRING).audit(prediction=["old", "new"])
    assert re.search(
        "Fails the four-fifths rule: the impact ratio of “[^”]*C” to",
        as_written(audit._repr_html_()),
    )


def test_the_stage_that_leaves_a_group_undecided_is_where_the_gap_opens():
    table = funnel(passing=(1, 1, 1))
    table.loc[(table.sex == "female") & (table.index % 2 == 0), STAGES[1:]] = np.nan
    audit = Study(table, **HIRING).audit(prediction=STAGES, stages=True)
    assert (audit.finding.verdict, audit.gap_opens_at) == ("fails", "interviewed")


def test_a_group_that_dwindles_under_five_is_pooled_at_every_stage_of_a_report():
    few = pd.DataFrame({"sex": "rare", "screened": ["yes"] * 4 + ["no"], "interviewed": "no"})
    audit = Study(pd.concat([funnel(), few]), **HIRING).audit(prediction=STAGES, stages=True)
    assert not re.search(r"\brare\b", report(audit))
