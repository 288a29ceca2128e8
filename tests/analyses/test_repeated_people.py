"""Statements that must stay honest with weights and with several rows a person."""

import re

import numpy as np
import pandas as pd
import pytest
from scipy import sparse, stats
from scipy.spatial.distance import cdist

from benchmarks.claims import sampling as worlds
from fairshift import Study
from fairshift.metrics.sampling import Sampling
from fairshift.metrics.tally import Tally
from fairshift.notices import InputError
from fairshift.questions.audit.individuals import compare_neighbours, explain_person, similar_people
from fairshift.questions.audit.slices import find_slices
from tests.analyses.readers import printed
from tests.people import applicants, berkeley, examined, scored, study
from tests.visits import shown, text, uploaded


def rate_of(hits, **sampling):
    sums = Sampling(**sampling).sums(np.ravel(hits).astype(int), 6)
    return Tally.of(sums, True).positive_decisions()[0]


def shares(world, times, *given):
    return np.mean(worlds.tried(world, times, *given), axis=1)


def gap_within(table, columns="level", **roles):
    audited = Study(table, protected="group", favourable="hired", **roles)
    return audited.audit(prediction="decision", within=columns).to_dict()["within"][0]["within_gap"]


def log(*cells):
    """From (group, level, favoured, people)."""
    rows = [
        (group, level, "hired" if at < hired else "rejected")
        for group, level, hired, people in cells
        for at in range(people)
    ]
    return pd.DataFrame(rows, columns=["group", "level", "decision"])


@pytest.mark.parametrize("people", [5, 12, 200])
def test_the_effective_size_follows_from_students_interval_of_the_peoples_means(people):
    hits = np.arange(20) < np.resize([3, 5, 8, 9, 12], people)[:, None]
    means, p = hits.mean(axis=1), hits.mean()
    reach = stats.ttest_1samp(means, 0).confidence_interval().high - p
    variance = (reach / stats.norm.ppf(0.975)) ** 2 + (max(p, 1 - p) / people) ** 2
    rate = rate_of(hits, person_ids=np.repeat(np.arange(people), 20))
    assert rate.evidence == pytest.approx(p * (1 - p) / variance, rel=1e-3)


@pytest.mark.parametrize("hits", [0, 7, 20])
def test_one_person_is_one_persons_evidence(hits):
    assert rate_of(np.arange(20) < hits, person_ids=np.zeros(20, int)).evidence == pytest.approx(1)


def test_five_people_with_twenty_rows_each_are_covered():
    assert shares(worlds.covered, 600, worlds.MUCH_REPEATED, (5, 30)).min() >= 0.93


def test_a_few_people_who_lack_a_rare_decision_do_not_differ_for_that():
    assert shares(worlds.differs, 600, worlds.MUCH_REPEATED, (30, 300), 0.08) <= 0.06


@pytest.mark.slow
@pytest.mark.parametrize(
    ("design", "sizes"), [(worlds.WEIGHTED, (300, 300)), (worlds.BOTH, (20,) * 8)]
)
def test_like_with_like_seldom_finds_a_gap_where_there_is_none(design, sizes):
    assert shares(worlds.within_says, 150, design, sizes)[0] <= 0.08


@pytest.mark.slow
def test_like_with_like_finds_a_real_gap_and_never_clears_it():
    found, cleared = shares(worlds.within_says, 30, worlds.REPEATED, (100, 100), 0.2)
    assert (found >= 0.9, cleared) == (True, 0)


def test_like_with_like_agrees_with_a_weighted_regression_clustered_by_person():
    rng, person = np.random.default_rng(0), np.repeat(np.arange(1500), 4)
    group = person % 2
    level = np.digitize(rng.random(6000) + 0.4 * group, [0.5, 0.9])
    hits, weights = worlds.BOTH.draw(rng, person, 0.2 + 0.2 * level + 0.1 * group)
    weights *= 1 + 2 * (level == 1)
    X = np.column_stack([group == 0, np.eye(3)[level]])
    bread = np.linalg.inv(X.T @ (weights[:, None] * X))
    fit = bread @ X.T @ (weights * hits)
    influence = np.bincount(person, (X @ bread[0]) * weights * (hits - X @ fit))
    table = pd.DataFrame({"group": group, "level": level, "w": weights, "id": person})
    table["decision"] = np.where(hits, "hired", "rejected")
    gap = gap_within(table, weight="w", person="id")
    assert gap["value"] == pytest.approx(fit[0])
    assert 1 <= (gap["high"] - gap["value"]) / (1.96 * np.linalg.norm(influence)) < 1.06


def test_matched_pairs_get_the_paired_interval():
    a, b = np.random.default_rng(0).random((2, 200)) < [[0.4], [0.6]]
    pairs = [(g, at, hits[at], 1) for g, hits in (("a", a), ("b", b)) for at in range(200)]
    table = log(*pairs).assign(tens=lambda t: t["level"] // 20, level=lambda t: t["level"] % 20)
    gap = gap_within(table, ["tens", "level"], categorical=["tens", "level"])
    oracle = stats.ttest_rel(1.0 * a, 1.0 * b).confidence_interval()
    assert (gap["low"], gap["high"]) == pytest.approx(oracle, abs=0.003)


def test_copies_of_a_person_add_nothing_to_like_with_like():
    table = log(("a", "x", 30, 90), ("a", "y", 30, 40), ("b", "x", 20, 50), ("b", "y", 90, 110))
    table["id"] = table.index
    once, fivefold = (gap_within(pd.concat([table] * n), person="id") for n in (1, 5))
    assert fivefold == pytest.approx(once, rel=1e-7)


def test_like_with_like_allows_for_every_pair_that_could_have_been_shown():
    two = [("a", "x", 500, 1000), ("b", "x", 555, 1000)]
    more = [(group, "x", 530, 1000) for group in "cdefgh"]
    alone, among = (gap_within(log(*cells)) for cells in (two, two + more))
    wider = stats.norm.isf(0.025 / 28) / stats.norm.isf(0.025)
    assert among["high"] - among["low"] == pytest.approx(
        wider * (alone["high"] - alone["low"]), rel=0.01
    )
    assert alone["high"] < 0 < among["high"]


WITHIN = ["--protected", "group", "--prediction", "decision", "--favourable", "hired"]
WITHIN += ["--within", "level"]


def explained(scale, low=2, high=8, out_of=10):
    """The groups differ only in where they apply."""
    sizes = [("a", "x", low, 9), ("a", "y", high, 1), ("b", "x", low, 1), ("b", "y", high, 9)]
    return [(g, level, hits * n * scale, out_of * n * scale) for g, level, hits, n in sizes]


@pytest.mark.parametrize(
    ("cells", "is_cleared"),
    [
        (explained(1), False),
        (explained(40), True),
        (explained(1, low=0, high=10), False),  # nobody differs, but few have a counterpart
        (explained(4, low=1, high=5, out_of=100), False),  # two points, on a rate of three
    ],
)
def test_only_a_narrow_interval_says_that_no_gap_remains(cells, is_cleared, run, saved):
    out = run("audit", saved(log(*cells)), *WITHIN).out
    (lead,) = (line for line in out.splitlines() if line.startswith("  Note:"))
    (detail,) = printed(out, "Like-for-like gap")["Like for like"]
    for sentence in (lead.split("mong people with the same")[1], detail):
        assert ("no gap" in sentence.lower()) == is_cleared
        assert ("cannot tell" in sentence) != is_cleared


def test_one_pairs_good_news_does_not_hide_a_gap_that_remains(run, saved):
    path = saved(log(*explained(80), ("c", "x", 50, 1000), ("c", "y", 500, 1000)))
    lead = run("audit", path, *WITHIN, "--json").json["finding"]["notes"][-1]
    assert "no gap between “group a” and “group b”" in lead
    assert lead.endswith("A gap between “group c” and “group b” remains.")


@pytest.mark.slow
def test_a_persons_bad_luck_is_no_badly_served_slice():
    assert shares(worlds.slice_is_reported, 60, worlds.REPEATED, 200) <= 0.07
    assert shares(worlds.slice_is_reported, 10, worlds.REPEATED, 200, 0.4) >= 0.8


def test_a_slices_figures_are_weighted():
    people = scored(4000).assign(hired="yes", score=1)
    people.loc[::7, ["hired", "score"]] = "no", 0
    is_wrong = (people["team"] == "plant") & (people.index % 2 == 0)
    people = people.assign(score=(people["score"] + is_wrong) % 2, w=np.where(is_wrong, 3, 1))
    audit = examined(study(people, weight="w").audit(score="score", threshold=1))
    worst = find_slices(audit, 0)[0]
    assert worst.conditions == (("team", "plant"),)
    assert worst.inside.value == pytest.approx(0.75, abs=0.04)


def test_neighbours_equal_a_search_of_all_other_peoples_rows():
    rng, person = np.random.default_rng(0), np.arange(1800) // 6
    X = rng.normal(size=(300, 3))[person] + rng.normal(0, 0.01, (1800, 3))
    decisions = (rng.random(300) < 0.5)[person]
    nearest = np.where(person[:, None] == person, np.inf, cdist(X, X)).argmin(axis=1)
    found = compare_neighbours(sparse.csr_array(X), decisions, person)
    assert found.differing.hits == np.sum(decisions != decisions[nearest]) > 0


def test_a_person_is_not_their_own_neighbour():
    people = scored(200).assign(id=range(200))
    once, eightfold = (
        examined(study(rows, person="id").audit(score="score", threshold=900))
        for rows in (people, pd.concat([people] * 8, ignore_index=True))
    )
    differing = [similar_people(each, 0).differing.value for each in (once, eightfold)]
    assert differing[0] == differing[1] > 0
    near = explain_person(eightfold, 1).neighbours["id"].tolist()
    assert len(set(near) - {0}) == 5


def test_a_table_of_one_person_has_no_similar_people():
    alone = study(scored(50).assign(id=1), person="id").audit(score="score", threshold=900)
    assert similar_people(examined(alone), 0) is None


def test_a_row_of_counts_is_not_one_person():
    table = berkeley().value_counts().reset_index(name="n")
    column = Study(table, protected="sex", favourable="admit", count="n")
    ours = study(applicants().assign(n=2), count="n").tradeoff().at(point=0)
    for result in (column.audit(prediction="decision"), ours):
        with pytest.raises(InputError, match=r"“n”.*not one person"):
            explain_person(examined(result), 1)


@pytest.mark.parametrize("count", [None, "n"])
def test_the_page_offers_one_person_only_where_a_row_is_one(count):
    visit = uploaded(scored().assign(n=np.arange(600) % 3 + 1), score="score")
    visit.assign(count=count)
    page = text(shown(visit, "audit", **{"audit part": "What do group figures miss?"}))
    headings = re.findall('class="fs-heading">(.*?)<', page)
    assert "Similar people, different decisions" in headings
    assert ("One person" in headings) == (count is None)
