"""One verdict, which must be earned, with figures that belong to the groups it names."""

import re

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import fisher_exact

from fairshift import Study
from fairshift.metrics.exact import differs
from fairshift.metrics.rates import Rate
from fairshift.people.roles import AuditedColumn
from fairshift_datasets.examples import COMPAS
from tests import cards
from tests.analyses.readers import (
    printed,
    said,
    told,
)
from tests.people import FLAGS, applicants, decided, planned, study
from tests.visits import as_written, shown, text, uploaded, widget

AUDIT = ("--protected", "group", "--prediction", "decision", "--favourable", "hired")
GATE = ("--min-impact-ratio", 0.8)
TABLES = st.lists(
    st.sampled_from([4, 12, 25, 40, 90, 300]).flatmap(
        lambda people: st.tuples(st.integers(1, people - 1), st.just(people))
    ),
    min_size=2,
    max_size=6,
).map(lambda groups: dict(zip("ABCDEF", groups, strict=False)))


def audit(frame, protected="group", reference=None, **more):
    roles = {
        "protected": protected,
        "favourable": "hired",
        "reference": reference and {"group": reference},
    }
    return Study(frame, **roles).audit(prediction="decision", min_impact_ratio=0.8, **more)


def test_a_small_group_that_is_favoured_far_more_is_judged(run, saved):
    log = saved(decided(A=(23, 25), B=(120, 300), C=(115, 300)))
    ran = run("audit", log, *AUDIT, *GATE, "--beyond-chance", "--json")
    found = ran.json["finding"]
    assert (ran.status, found["verdict"], found["group"], found["against"]) == (
        3,
        "fails",
        "C",
        "A",
    )
    assert found["ratio"] == pytest.approx((115 / 300) / (23 / 25))


def test_a_reference_hides_nothing_and_is_not_advised():
    log = decided(women=(25, 100), men=(490, 1000))
    for result in (audit(log), audit(log, reference="women")):
        assert (result.finding.verdict, result.meets_target) == ("fails", False)
        assert result.finding.ratio == result.scorecard.impact_ratio == pytest.approx(25 / 49)
        assert "reference" not in " ".join(map(str, result.notices))


def test_a_failing_pair_with_the_reference_leads():
    log = decided(A=(270, 300), B=(180, 300), C=(90, 300))
    plain, chosen = audit(log).finding, audit(log, reference="B").finding
    assert (plain.group, plain.against) == ("C", "A")
    assert (chosen.group, chosen.against) == ("C", "B")
    assert "ratio of “group C” to “group B” is 0.50" in chosen.sentence


def test_one_decision_for_everyone_cannot_be_told_fair(run, saved):
    log = decided(A=(0, 300), B=(0, 300)).assign(
        score=[f"{x:.1f}%" for x in np.linspace(50, 99, 600)]
    )
    flags = ("--protected", "group", "--score", "score", "--threshold", 0.5, "--favourable", "high")
    ran = run("audit", saved(log), *flags, *GATE, "--beyond-chance", "--json")
    assert (ran.status, ran.json["finding"]["cause"]) == (3, "one_decision")
    assert "same decision" in ran.json["finding"]["sentence"]


def test_main_groups_lead_and_a_lower_small_group_is_named():
    log = decided(White=(1600, 2454), Black=(1522, 3696), Native=(4, 18), Asian=(24, 32))
    found = audit(log).to_dict()["finding"]
    assert (found["group"], found["people"][0]) == ("Black", 3696)
    assert found["notes"][-1].startswith("Also failing: “group Native”")


def test_each_figure_is_the_named_pairs():
    result = audit(decided(A=(1224, 1286), B=(1066, 1337), C=(36, 46)))
    found, row = result.finding, result.scorecard.groups.set_index("group").loc["B"]
    assert (found.verdict, found.group, found.against) == ("meets", "B", "A")
    assert (found.ratio, found.interval) == (row.impact_ratio, row.intervals["impact_ratio"])
    assert "group C" not in told(result)


def test_the_surest_attribute_leads():
    log = decided(women=(76, 200), men=(100, 200))
    hired, refused = (np.flatnonzero(log.decision == each) for each in ("hired", "rejected"))
    log["region"] = np.where(log.index.isin([*hired[:12], *refused[:23]]), "north", "south")
    result = audit(log, ["region", "group"])
    assert (result.finding.verdict, result.finding.attribute) == ("fails", "group")
    assert "not statistically significant: “north”" in told(result)


@pytest.mark.parametrize(
    ("groups", "cause", "passes_beyond_chance"),
    [
        ({"A": (6, 16), "B": (16, 25)}, "could_be_chance", True),
        ({"A": (12, 40), "B": (13, 40)}, "too_few_people", True),
        ({"A": (3, 2000), "B": (3, 2000)}, "too_few_people", True),
        ({"A": (300, 300), "B": (300, 300), "Unknown": (5, 50)}, "one_decision", False),
        ({"A": (150, 300), "B": (150, 300), "Unknown": (70, 700)}, "group_unknown", False),
    ],
)
def test_whatever_stops_a_judgement_gives_cannot_tell(groups, cause, passes_beyond_chance):
    result = audit(decided(**groups))
    assert (result.finding.verdict, result.finding.cause) == ("cannot_tell", cause)
    assert result.meets_target is False
    assert audit(decided(**groups), beyond_chance=True).meets_target is passes_beyond_chance


def test_a_group_too_small_to_judge_is_named_and_marked(run, saved):
    def marks(log):
        return printed(run("audit", saved(log), *AUDIT, *GATE).out, "Finding")["Finding"].tolist()

    result = audit(log := decided(A=(200, 400), B=(190, 400), C=(2, 8), D=(0, 2)))
    assert (result.finding.verdict, result.meets_target) == ("meets", True)
    assert told(result).endswith("too few people to assess: “group C” behind “group A”.")
    assert marks(log) == ["", "", "misses the target; too few people", ""]
    assert marks(decided(A=(200, 400), B=(90, 400))) == ["", "FAILS"]


def test_small_groups_that_fail_together_withdraw_the_pass():
    many = {f"small_{at}": (7, 28) for at in range(12)}
    found = audit(decided(A=(500, 1000), B=(490, 1000), **many)).finding
    assert (found.cause, found.passes(beyond_chance=True)) == ("small_groups_behind", False)
    mixed = {f"low_{at}": (0, 5) for at in range(8)} | {f"ok_{at}": (14, 25) for at in range(6)}
    assert audit(decided(A=(500, 1000), B=(500, 1000), **mixed)).finding.cause == found.cause


def test_an_unwanted_outcome_left_to_be_the_favourable_one_withdraws_the_pass():
    log = decided(women=(30, 300), men=(60, 300))
    log["flagged"] = log["defaulted"] = 1 * (log.pop("decision") == "rejected")
    roles = {"label": "defaulted", "positive": 1, "protected": "group"}
    studies = (Study(log, **roles, favourable=wanted) for wanted in (None, 0, 1))
    verdicts = [each.audit(prediction="flagged").finding.verdict for each in studies]
    assert verdicts == ["cannot_tell", "fails", "meets"]


def test_nobody_is_taken_to_want_a_yes_under_rejected():
    log = decided(women=(30, 300), men=(60, 300))
    log["rejected"] = np.where(log.pop("decision") == "hired", "no", "yes")
    found = Study(log, protected="group").audit(prediction="rejected").finding
    assert (found.verdict, found.group, found.ratio) == ("fails", "women", 0.5)


def test_people_with_no_group_who_are_far_behind_are_on_the_card():
    said = told(audit(decided(A=(200, 400), B=(200, 400), Unknown=(60, 600))))
    assert "People with no “group” recorded are far behind" in said


def test_stray_groups_do_not_excuse_a_gap_between_large_ones():
    strays = {f"stray_{at}": (1, 2) for at in range(12)}
    assert audit(decided(A=(76, 200), B=(100, 200), **strays)).finding.verdict == "fails"


def test_blank_decisions_that_could_hide_a_gap_withdraw_the_pass(tmp_path):
    log = decided(women=(100, 200), men=(200, 400))
    blanks = pd.DataFrame({"group": ["women"] * 200, "decision": None})
    result = audit(pd.concat([log, blanks]), beyond_chance=True)
    assert (result.finding.verdict, result.meets_target) == ("cannot_tell", False)
    result.report(tmp_path / "report.html")
    assert "Why: some rows have no decision" in as_written(
        (tmp_path / "report.html").read_text("utf-8")
    )
    evenly = blanks.assign(group=["women", "men", "men", "men"] * 50)
    assert audit(pd.concat([log, evenly])).finding.verdict == "meets"


def crossed(**cells):
    log = decided(**cells)
    return log.assign(sex=log.group.str[0], race=log.group.str[1], age=["old", "young"] * 2000)


def test_a_crossing_that_fails_is_on_the_card_and_in_the_laws_table():
    log = crossed(FX=(400, 1000), FY=(600, 1000), MX=(600, 1000), MY=(400, 1000))
    assert "With the attributes crossed it fails" in told(audit(log, ["sex", "race"]))
    result = audit(log, ["sex", "age", "race"], local_law_144=True)
    assert result.finding.verdict == "cannot_tell"
    assert "sex × race" in {row["attribute"] for row in result.to_dict()["local_law_144"]["rows"]}


def rated(**shares):
    rows = [(g, r + 1) for g, each in shares.items() for r, n in enumerate(each) for _ in range(n)]
    return Study(pd.DataFrame(rows, columns=["sex", "rating"]), protected="sex", favourable="high")


def test_the_laws_table_counts_and_needs_no_cut():
    ratings = rated(F=(50, 150, 490, 210, 100), M=(20, 130, 450, 250, 150))
    assert ratings.audit(score="rating", threshold=3).finding.verdict == "meets"
    with_law = ratings.audit(score="rating", threshold=3, local_law_144=True).finding
    assert (with_law.verdict, "Local Law 144" in with_law.sentence) == ("cannot_tell", True)
    uncut = ratings.audit(score="rating", local_law_144=True)
    assert (uncut.threshold, uncut.finding.verdict) == (4, "fails")
    assert uncut.finding.ratio == pytest.approx(310 / 400)


def test_a_median_at_the_top_is_explained(run, saved):
    frame = pd.DataFrame({"sex": ["F", "M"] * 300, "rating": [3] * 100 + [4] * 100 + [5] * 400})
    flags = ("--protected", "sex", "--score", "rating", "--threshold", 4, "--favourable", "high")
    ran = run("audit", saved(frame), *flags, "--local-law-144", *GATE)
    assert ran.status == 3
    assert "Over half have that best score" in ran.out


@pytest.mark.slow
def test_trade_off_gives_the_named_pairs_own_gap(run, saved):
    people = applicants(3000)
    people["band"] = np.where(people["test score"] > people["test score"].median(), "up", "down")
    flags = (*FLAGS, "--protected", "band", "--rate", "labels", "--point", 8)
    found = run("tradeoff", saved(people), *flags, "--json").json["finding"]
    pair = f"Impact ratio, “{found['group']}” to “{found['against']}”"
    assert re.search(f"{pair}: [0-9.]+ → {found['ratio']:.2f}", " ".join(found["notes"]))


@pytest.mark.slow
def test_a_setting_that_only_probably_meets_is_let_through_only_on_request(run, saved, tmp_path):
    flags = (saved(applicants(250)), *FLAGS, "--rate", "labels", *GATE, "--json")
    ran = run("tradeoff", *flags, "--save-model", tmp_path / "model.json")
    assert (ran.status, ran.json["finding"]["verdict"]) == (3, "cannot_tell")
    assert not (tmp_path / "model.json").exists()
    assert run("tradeoff", *flags, "--beyond-chance").status == 0
    assert study(applicants(8000)).tradeoff(min_impact_ratio=0.8).finding.verdict == "meets"


def test_a_model_with_no_skill_is_never_called_fair():
    noise = applicants(6000)
    noise["hired"] = np.random.default_rng(1).permutation(noise["hired"])
    found = study(noise).tradeoff(rate=0.7).finding
    assert (found.cause, found.passes(beyond_chance=True)) == ("useless_model", False)


@pytest.mark.slow
def test_a_column_that_fails_still_does_when_pinned_though_the_held_out_rows_would_meet():
    people = applicants(40_000)
    scored = planned(people)[0].scored
    is_offered = (people.index % 2 == 0) & (people.index.isin(scored) | (people.sex == "male"))
    people["offer"] = np.where(is_offered, "yes", "no")
    whole, fewer = (study(each).audit(prediction="offer") for each in (people, people.iloc[scored]))
    assert (whole.finding.verdict, fewer.finding.verdict) == ("fails", "meets")
    (visit := uploaded(people)).assign(audited=AuditedColumn("offer", False, favoured=("yes",)))
    widget(shown(visit, "audit"), "button", "Pin it").click().run()
    page = said(shown(visit, "review"))
    assert "the same 40,000 people" in page
    assert cards.in_html(page).verdict == "fails"


def test_compas_leads_with_its_largest_group():
    roles = {"protected": "race", "favourable": "low"}
    result = Study(COMPAS.frame(), **roles).audit(score="decile_score", threshold=5)
    assert (result.finding.verdict, result.finding.group) == ("fails", "African-American")


@pytest.mark.slow
@settings(max_examples=300)
@given(st.data(), st.sampled_from([0.05, 0.001, 0.00004]))
def test_the_quick_test_agrees_with_scipys_exact_one(data, alpha):
    n, m = (data.draw(st.sampled_from([1, 3, 10, 40, 200, 5000])) for _ in "nm")
    a, b = (data.draw(st.integers(0, size) | st.integers(0, min(size, 20))) for size in (n, m))
    p = fisher_exact([[a, n - a], [b, m - b]]).pvalue
    rates = (Rate(np.array([hits]), np.array([size])) for hits, size in ((a, n), (b, m)))
    assert differs(*rates, alpha, np.array([True]))[0] == (p < alpha) or np.isclose(p, alpha)


@pytest.mark.slow
@settings(max_examples=40)
@given(TABLES, st.randoms())
def test_names_references_and_the_order_of_rows_change_no_verdict(groups, random):
    log, names = decided(**groups), random.sample("PQRSTU", len(groups))
    other = log.replace(dict(zip(groups, names, strict=True)))
    other = other.sample(frac=1, random_state=random.randrange(100))
    first, second = audit(log), audit(other, reference=names[0])
    assert (first.finding.verdict, first.finding.cause) == (
        second.finding.verdict,
        second.finding.cause,
    )
    assert first.scorecard.impact_ratio == pytest.approx(second.scorecard.impact_ratio)


@pytest.mark.slow
@settings(max_examples=60)
@given(TABLES, st.floats(0, 1))
def test_taking_from_the_least_favoured_never_turns_fails_into_meets(groups, kept):
    least = min(groups, key=lambda name: groups[name][0] / groups[name][1])
    fewer = groups | {least: (int(kept * groups[least][0]), groups[least][1])}
    before, after = (audit(decided(**each)).finding.verdict for each in (groups, fewer))
    assert (before, after) != ("fails", "meets")


def assert_numbers_are_the_pairs_own(found, groups):
    """`groups` has the JSON's row for each of the two."""
    low, high = (groups[found[side]]["favourable_rate"] for side in ("group", "against"))
    assert found["ratio"] == pytest.approx(low / high)
    own = [100, found["target"], 100 * low, 100 * high, 100 * (1 - low), low / high]
    own += [*found["interval"], (1 - low) / (1 - high) if high < 1 else None]
    sentence = re.sub(r"\d{4}-\d\d|about [\d,]+ people in all", "", found["sentence"])
    for number in re.findall(r"\d+\.?\d*", sentence):
        places = len(number.partition(".")[2])
        assert any(f"{each:.{places}f}" == number.rstrip(".") for each in own if each is not None)


@pytest.mark.slow
@settings(max_examples=60)
@given(TABLES)
def test_every_number_in_a_headline_is_the_named_groups_own(groups):
    record = audit(decided(**groups)).to_dict()
    found, rows = record["finding"], {row["group"]: row for row in record["scorecard"]["groups"]}
    assert_numbers_are_the_pairs_own(found, rows)
    if rows[found["against"]]["is_reference"]:
        low, high = rows[found["group"]]["intervals"]["impact_ratio"]
        assert found["interval"] in (pytest.approx([low, high]), pytest.approx([low, 1]))


@pytest.mark.parametrize("seed", range(8))
def test_the_page_the_command_study_and_the_report_give_one_verdict(seed, run, saved, tmp_path):
    rng = np.random.default_rng(seed)
    sizes = rng.choice([20, 60, 400, 900], 3)
    rates = 0.6 - rng.random(3) * 0.1 * (seed % 4)
    log = decided(**{g: (int(n * p), n) for g, n, p in zip("ABC", sizes, rates, strict=True)})
    found = audit(log).finding
    ran = run("audit", saved(log), *AUDIT, *GATE, "--json", "--report", tmp_path / "report.html")
    assert (ran.json["finding"]["sentence"], ran.status) == (
        found.sentence,
        3 * (not found.passes()),
    )
    visit = uploaded(log)
    visit.assign(
        protected=("group",),
        label=None,
        audited=AuditedColumn("decision", False, favoured=("hired",)),
    )
    for page in (
        text(shown(visit, "audit")),
        as_written((tmp_path / "report.html").read_text("utf-8")),
    ):
        read = cards.in_html(page)
        assert (read.verdict, read.groups) == (
            found.verdict,
            (f"group {found.group}", f"group {found.against}"),
        )
