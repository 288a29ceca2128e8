"""Shift, the Why? tab and Monitor's explanation say nothing that their own tables contradict."""

import re

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from scipy.stats import fisher_exact, norm, sem

from fairshift.metrics.comparison import Process
from fairshift.metrics.counts import People
from fairshift.metrics.definitions import Metric
from fairshift.metrics.operating import OperatingPoint
from fairshift.metrics.skill import strictest_useful
from fairshift.people.groups import Attribute
from fairshift.people.roles import AuditedColumn
from tests import cards
from tests.analyses.readers import (
    dots,
    explanation,
    fall,
    headline,
    number,
    printed,
    reported,
    said,
    sheet,
    tab,
    with_new,
)
from tests.people import applicants, lender, monthly_log, study
from tests.visits import text, uploaded


def two_processes(groups, seed, each=200):
    rng, codes = np.random.default_rng(seed), np.arange(each * groups) % groups
    attribute = Attribute("g", tuple(map(str, range(groups))), codes)
    before, decided = rng.normal(size=len(codes)) + rng.normal(0, 0.5, (2, len(codes))) > 0
    return People(np.zeros(len(codes), int), (attribute,)), decided, before


def test_a_gaps_change_has_the_paired_interval_of_one_pair_among_all():
    people, decided, before = two_processes(5, 0, 2000)
    codes = people.attributes[0].codes
    rates = pd.Series(before).groupby(codes).mean()
    high, low = ((1.0 * decided - before)[codes == at] for at in (rates.idxmax(), rates.idxmin()))
    reach = norm.isf(0.025 / 10) * np.hypot(sem(high), sem(low))
    found = Process.of("", people, decided, before).gap_change(Metric.PARITY_GAP)
    change = high.mean() - low.mean()
    assert (found.low, found.high) == pytest.approx((change - reach, change + reach), abs=1e-4)


def test_the_extremes_of_ten_groups_do_not_narrow_by_luck():
    found = [
        Process.of("", *two_processes(10, seed)).gap_change(Metric.PARITY_GAP)
        for seed in range(200)
    ]
    assert np.mean([each.high < 0 for each in found]) <= 0.05


def patients(rows, sick, seed):
    """A hospital at which the share `sick` has the disease."""
    rng = np.random.default_rng(seed)
    ill = rng.random(rows) < sick
    signs = (rng.normal(size=(3, rows)) + 0.9 * ill).round(2)
    return pd.DataFrame(signs.T, columns=["pain", "pressure", "pulse"]).assign(
        sex=rng.choice(["female", "male"], rows), disease=np.where(ill, "yes", "no")
    )


@pytest.fixture
def moved_to(run, saved):
    """The command's card, on one line, and all that it prints."""

    def shift(new, test=None):
        files = saved(patients(800, 0.49, 0)), saved(new, "new.csv")
        flags = ["--label", "disease", "--positive", "yes", "--favourable", "no"]
        flags += [] if test is None else ["--test", saved(test, "test.csv")]
        out = run("shift", *files, *flags, "--protected", "sex").out
        return " ".join(out.split("\n\n")[0].split()), out

    return shift


def gains(out):
    return printed(out, "Against old rows only")["Accuracy"]


def sure_gains(out):
    """Each method whose interval in the table is above zero, as it is quoted under the methods."""
    quotes = []
    for name, cell in gains(out).items():
        gain, _, interval = cell.removesuffix(")").partition(" (")
        if interval.startswith("+"):
            quotes.append(
                f"With “{name}” in place of the old model, plain accuracy changes by {gain} pp "
                f"(95% CI {interval})"
            )
    return quotes


def methods(out):
    return printed(out, "Method").index


@pytest.mark.parametrize("seed", range(1, 7))
def test_the_base_rate_leads_and_a_sure_gain_in_accuracy_is_quoted(seed, moved_to):
    old, new = patients(800, 0.49, 0), patients(40 * seed + 90, 0.93, seed)
    lead, out = moved_to(new)
    was, now = ((each["disease"] == "yes").mean() for each in (old, new))
    assert f"went from {was:.1%} to {now:.1%}" in lead
    assert any(quote in " ".join(out.split()) for quote in sure_gains(out))


def test_a_sure_gain_is_said_though_the_old_model_was_chosen(moved_to):
    lead, out = moved_to(patients(600, 0.85, 1), test=patients(600, 0.85, 2))
    assert "Old rows only (recommended)" in methods(out)
    assert any(quote in " ".join(out.split()) for quote in sure_gains(out))
    assert "No method is recommended" not in lead


def test_a_choice_that_is_surely_worse_is_withdrawn(moved_to):
    usual = patients(1000, 0.49, 2)
    new, alike = (p.assign(pain=0.9 - p["pain"]) for p in (patients(600, 0.49, 1), usual))
    assert "New rows only (recommended)" in methods(moved_to(new, test=alike)[1])
    lead, out = moved_to(new, test=usual)
    assert "No method is recommended. Our first choice was “New rows only”." in lead
    assert "It loses in accuracy −" in lead
    assert not methods(out).str.contains("recommended").any()


@pytest.mark.parametrize("seed", range(4))
def test_a_base_rate_is_said_exactly_when_fishers_test_finds_it_moved(seed):
    old, new = patients(800, 0.49, 0), patients(300, 0.47 + 0.06 * seed, seed + 1)
    table = [each["disease"].value_counts().sort_index() for each in (old, new)]
    card = study(old, label="disease", favourable="no").shift(new).card
    assert ("The base rate" in dict(card.facts).get("Outcomes", "")) == (
        fisher_exact(table).pvalue < 0.025
    )


def test_accuracy_from_one_decision_for_all_is_not_recommended(moved_to):
    new = patients(1000, 0.5, 1)
    new["disease"] = np.where(np.random.default_rng(2).random(1000) < 0.93, "yes", "no")
    lead, out = moved_to(new)
    gain = gains(out)["New rows only (same decision for nearly all)"]
    assert number(gain.partition("(")[2]) > 20
    assert "No method is recommended" in lead
    names = methods(out)
    assert "New rows only (same decision for nearly all)" in names
    assert not any("recommended" in name for name in names)


def test_a_column_that_spreads_is_a_shift_though_no_line_can_tell():
    new = applicants(1500, 1)
    new["test score"] = 1500 + 2 * (new["test score"] - 1500)
    assert "differs in “test score”" in headline(study(applicants(1500)).shift(new))


def defendants(rows=5000, seed=0):
    """The one telling column goes with race, so the strictest model flags next to nobody."""
    rng = np.random.default_rng(seed)
    race = rng.choice(["black", "white", "native"], rows, p=[0.55, 0.445, 0.005])
    priors = (rng.normal(size=rows) + (race != "white")).round(2)
    again = rng.random(rows) < expit(priors - 1.2)
    return pd.DataFrame({"race": race, "priors": priors, "again": np.where(again, "yes", "no")})


CHARGED = {"label": "again", "favourable": "no", "protected": "race"}


def charging(visit, **roles):
    visit.assign(label="again", positive=("yes",), favourable="no", protected=("race",), **roles)
    visit.operate_at(OperatingPoint(0.5))
    return visit


def why(people, spared, **roles):
    """The Why? tab on a column that spares these shares of each race."""
    is_spared = np.random.default_rng(2).random(len(people)) < people["race"].map(spared)
    visit = charging(uploaded(people.assign(held=np.where(is_spared, "no", "yes"))), **roles)
    visit.assign(audited=AuditedColumn("held", False, favoured=("no",)))
    return tab(visit, "audit", "Why?")


RATIO = "Impact ratio (95% CI)"
BLACK_BEHIND = {"black": 0.3, "white": 0.9, "native": 0.7}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("group", "against", "spared"),
    [
        ("black", "white", BLACK_BEHIND),
        ("white", "black", {"black": 0.9, "white": 0.3, "native": 1}),
    ],
)
def test_why_explains_the_pair_that_the_audit_leads_with(group, against, spared):
    app = why(defendants(), spared)
    free = study(defendants(), **CHARGED).tradeoff(threshold=0.5).at(point=50).scorecard
    own, other = free.groups.set_index("group")["favourable_rate"][[group, against]]
    ratios = sheet(text(app), RATIO)[RATIO]
    assert number(ratios["Without them"]) == pytest.approx(own / other, abs=5e-4)
    assert np.sign(dots(app, "What lifts")["priors"]) == np.sign(other - own)
    sentence = re.search("The impact ratio is(.*?)</p>", said(app))[1]
    assert f"that of “{group}” to “{against}”" in sentence
    quoted = [float(each) for each in re.findall(r"gives (\d+\.\d+)", sentence)]
    assert quoted == pytest.approx(ratios.map(number).tolist(), abs=0.0055)  # 2 places against 3


def test_why_does_not_offer_a_model_that_finds_nobody():
    result = study(defendants(), **CHARGED).tradeoff(threshold=0.5)
    assert result.points["recall"][0] < 0.01
    pair = result.at(point=50).finding
    assert (pair.group, pair.against) == ("black", "white")
    models = sheet(text(why(defendants(), BLACK_BEHIND)), RATIO)
    (recalls,) = (models[heading] for heading in models if heading.startswith("Recall, of "))
    assert number(recalls["Without them, and constrained"]) > 0.1


def test_why_compares_no_models_for_a_group_that_was_never_scored():
    people = defendants(1500).assign(day=np.arange(1500) // 10)
    people.loc[:199, "race"] = "martian"
    app = why(people, dict.fromkeys(BLACK_BEHIND, 0.8) | {"martian": 0.1}, latest="day")
    assert "no two groups to compare on their held-out rows" in said(app)


def test_a_model_that_barely_beats_chance_is_not_the_fair_one():
    labels = np.arange(200_000) % 2
    draws = np.random.default_rng(0).random(len(labels))
    path = [draws < 0.5 + skill * (labels - 0.5) for skill in (0.04, 0.15, 0.25, 0.4)]
    everyone = People(labels, ()).count_each(path).everyone
    assert everyone.skill().low[0] > 0
    assert strictest_useful(everyone, np.full(4, 0.5)) == 2


def test_why_quotes_no_ratio_where_no_model_has_skill():
    people = defendants().assign(again=np.random.default_rng(1).choice(["yes", "no"], 5000))
    app = why(people, BLACK_BEHIND)
    assert not sheet(text(app), RATIO).index.str.contains("constrained").any()
    assert "cannot explain the gap" in said(app)


@pytest.mark.slow
def test_the_promise_under_shift_is_that_of_a_useful_model():
    old, new = defendants(), defendants(3000, 1)
    app = tab(charging(with_new(old, new)), "shift", "Is it still fair?")
    stages = sheet(text(app), "Strictest useful model")[["Accuracy", "Impact ratio"]].map(number)
    for stage, more in (("old model, old rows", {}), ("adapted model, new rows", {"new": new})):
        points = study(old, **CHARGED).tradeoff(threshold=0.5, **more).points
        misses = points[["accuracy", "impact_ratio"]] - stages.loc[stage].to_numpy()
        recall = points["recall"][(misses.abs() <= [5e-4, 5e-3]).all(axis=1)]
        assert points["recall"][0] < 0.01 < 0.1 < recall.min()
    assert cards.in_html(text(app)).figure != "1.00"


@pytest.fixture
def explained(tmp_path):
    def explain(log, **roles):
        asked = {"period": "date", "every": "month", "score": "score", "threshold": 0.5}
        return explanation(reported(lender(log, **roles).monitor(**asked), tmp_path))

    return explain


@pytest.mark.slow
@pytest.mark.parametrize("repeats", [1, 8])
def test_no_column_is_named_where_none_has_moved(repeats, explained):
    named = []
    for seed in range(20):
        log = monthly_log(2, 150, seed)
        log = log.loc[log.index.repeat(repeats)]
        sentence, changes = explained(log, **({"person": "id"} if repeats > 1 else {}))
        cells = set(changes["Explained by who applied"])
        named.append("no column" not in sentence or cells != {"no significant change"})
    assert sum(named) <= 2


def test_only_the_group_whose_applicants_moved_has_a_part_for_them(explained):
    log = monthly_log(2, 3000)
    log.loc[(log["date"].dt.month == 2) & (log["group"] == "B"), "income"] -= 0.6
    sentence, changes = explained(log.assign(score=expit(1.5 * log["income"] - log["debt"])))
    assert "largest shift in “2024-02” is in “income”." in sentence
    cells = changes["Explained by who applied"]
    assert (cells["group A"], cells["group B"][0]) == ("no significant change", "−")


def branches(strictness):
    """In the second month half of the people go to branch 105, the middle one of nine."""
    log, rng = monthly_log(2, 3000), np.random.default_rng(1)
    is_sent = (log["date"].dt.month == 2) & (rng.random(6000) < 0.5)
    log["branch"] = np.where(is_sent, 105, rng.integers(101, 110, 6000))
    return log.assign(score=expit(log["income"] - strictness * (log["branch"] == 105)))


def test_a_code_stored_as_a_number_is_asked_about_and_the_remedy_works(explained, tmp_path):
    log = branches(2)
    sentence, changes = explained(log)
    assert "Are the numbers in “branch” only codes?" in sentence
    assert "use --categorical" in (tmp_path / "report.html").read_text("utf-8")
    assert set(changes["Explained by who applied"]) == {"is “branch” a code?"}
    first, later = (part for _, part in log.groupby(log["date"].dt.month))
    rates = (first["score"] >= 0.5).groupby(first["branch"]).mean()
    by_pandas = later["branch"].map(rates).mean() - (first["score"] >= 0.5).mean()
    assert number(sentence.partition("would explain")[2]) == pytest.approx(by_pandas, abs=5e-4)
    sentence, mended = explained(log, categorical="branch")
    assert "only codes" not in sentence
    assert abs(number(mended["Unexplained"]["Everyone"])) <= 0.03


def test_a_number_is_not_called_a_code_unless_that_explains_the_change(explained):
    treated, poorer = branches(0), monthly_log(2, 3000)
    treated.loc[treated["date"].dt.month == 2, "score"] *= 0.7
    poorer["income"] = (4 * poorer["income"] - 3 * (poorer["date"].dt.month == 2)).round()
    poorer["score"] = expit(poorer["income"] / 3)
    for log in (treated, poorer):
        sentence, changes = explained(log)
        assert fall(changes, "Everyone") > 0.15
        assert "only codes" not in sentence
