"""What leaves the machine holds no person."""

import html
import json
import pickle
import re
from functools import cache

import numpy as np
import pandas as pd
import pytest
from plotly.offline import get_plotlyjs

from fairshift import Study, load_model
from fairshift.metrics.cell_suppression import POOL, pooled
from fairshift.metrics.counts import People
from fairshift.metrics.judging import judge_decisions, judge_model
from fairshift.metrics.standard import Criterion
from fairshift.notices import Notice, without_cells
from fairshift.people.encoding import Encoder
from fairshift.people.groups import Attribute, intersection
from fairshift.privacy import rounded
from fairshift.reading.columns import Kind
from fairshift.text import Cell, Column, Example, Text
from fairshift.text.labels import JOIN
from fairshift_dashboard import autosave, saving
from fairshift_dashboard.visit import Visit
from tests import cards, visits
from tests.people import applicants, decided, monthly_log, scored, study

SECRETS = re.compile(rb"(?i)zq\d|falconer|stray remark|(?<![\d.])987654")  # not in 62 / 81
USED = {"use": ["name", "member"]}


def planted(people):
    """Each has a name, an id and an income of their own, and a few cells are odd."""
    rng, size = np.random.default_rng(1), len(people)
    names = [f"Zq{at}x Zq{at}y" for at in range(size)]
    odd = pd.Series(rng.normal(50, 9, size).round(1), dtype=object)
    return people.assign(
        name=names,
        member=rng.choice(np.arange(10**7, 10**8, 10) + 3, size, replace=False),
        income=rng.normal(50_000, 12_000, size).round(2),
        trade=["falconer"] * 4 + [*rng.choice(["clerk", "smith"], size - 4)],
        note=[f"we spoke at length with {names[at // 2 * 2]} on day {at}" for at in range(size)],
        hours=odd.mask(odd.index == 7, "stray remark"),
        savings=np.append(98765432, rng.normal(500, 90, size - 1).round(1)),
    ).set_axis(names)


plotly_script = cache(get_plotlyjs)


def shown(result):
    return html.unescape(visits.report(result).replace(plotly_script(), ""))


def assert_nobody_in(data, people):
    assert not SECRETS.search(data)
    numbers = set(re.findall(rb"\d+(?:\.\d+)?", data))
    for values in (people["member"], people["income"][people["income"] % 1 > 0]):
        assert not numbers & {str(each).encode() for each in values}
        assert not any(each.tobytes() in data for each in values.to_numpy(float))


@pytest.fixture(scope="module")
def people():
    return planted(scored(400))


@pytest.mark.slow
@pytest.mark.parametrize("model", ["logistic", "trees", "adjusted"])
def test_a_settings_model_pickle_and_report_hold_nobody(people, model, tmp_path):
    today = {"today": "income", "today_threshold": 50_000} if model == "adjusted" else {}
    setting = study(people, **USED).tradeoff(model=model, **today).at(point=3)
    assert {"name", "member", "trade", "note"} <= set(setting.model.features)
    setting.save(tmp_path / "model.json")
    for data in (tmp_path / "model.json").read_bytes(), pickle.dumps(setting):
        assert_nobody_in(data, people)
    assert_nobody_in(shown(setting).encode(), people)

    content = json.loads((tmp_path / "model.json").read_text("utf-8"))["content"]
    names, scorer = [each["column"] for each in content["columns"]], content["scorer"]
    encoder, numbers = setting.model.path.encoder, []
    for name in ("member", "income") if model != "logistic" else ():
        column = content["columns"][names.index(name)]
        standard = list(scorer.get("knots", ())) if name == "income" else []
        boosters = [scorer.get("label"), *(b for g in scorer["groups"] for b in g["boosters"])]
        for booster in filter(None, boosters):
            slot = booster["slot"][encoder.span_of(name)[0]]
            nodes = (n for t in booster["trees"] for n in zip(*t.values(), strict=True))
            standard += [value for read, value, left, _ in nodes if left and read == slot]
        numbers += [column["mean"] + column["scale"] * each for each in standard]
        numbers += content["typical"]["values"][names.index(name)]
    assert model == "logistic" or len(numbers) > 30
    np.testing.assert_allclose(numbers, [float(f"{each:.3g}") for each in numbers], rtol=1e-12)


@pytest.mark.parametrize("model", ["logistic", "trees"])
def test_what_is_scored_is_what_is_exported(people, model, tmp_path):
    later = planted(scored(400, seed=1))
    setting = study(people, test=later, **USED).tradeoff(model=model).at(point=3)
    setting.save(tmp_path / "model.json")
    with pytest.warns(UserWarning, match="hours|trade"):
        hired = load_model(tmp_path / "model.json").predict(later) == "yes"
    assert (hired & (later["hired"] == "yes")).sum() == setting.scorecard.tp
    assert hired.sum() == setting.scorecard.tp + setting.scorecard.fp


@pytest.mark.slow
def test_other_results_hold_nobody_and_every_warning_reaches_their_reports(people):
    log = planted(monthly_log(3, 200))
    given = study(people.rename_axis("who").reset_index(drop=True), **USED)
    watched = Study(log, label="repaid", positive="yes", protected="group")
    for result, rows in (
        (given.tradeoff().at(point=0), people),
        (study(people).audit(score="score", threshold=900), people),
        (given.shift(new_where={"team": "sales"}), people),
        (watched.monitor(period="date", score="score", threshold=0.5), log),
    ):
        report, again = shown(result), pickle.loads(data := pickle.dumps(result))
        assert_nobody_in(data, rows)
        assert_nobody_in(report.encode(), rows)
        assert shown(again) == report
        assert [each.code for each in again.notices] == [each.code for each in result.notices]
        assert "1 other cell as missing, starting with “…” in row 8" in report
        for each in again.notices:
            assert not each.warning or each.message.split(": ")[-1] in report


@pytest.mark.slow
def test_a_study_without_its_data_and_an_autosave_hold_nobody(people, monkeypatch, tmp_path):
    visit, written = visits.uploaded(people.to_csv(index=False).encode(), score="score"), {}
    visits.pin(visit, "strict", 0)
    saving.reopen(again := Visit(), saving.saved(visit, with_data=False))
    assert "“…” in row 9" in " ".join(again.review.pins[0].record.cautions)
    monkeypatch.setattr(autosave, "_folder", lambda: tmp_path)
    monkeypatch.setattr(autosave, "write_whole", lambda files, **_: written.update(files))
    autosave.update(visit)
    assert written
    for data in (saving.saved(visit, with_data=False), *written.values()):
        assert_nobody_in(data, people)


def test_five_rows_of_one_person_are_not_five_people():
    frame = pd.DataFrame({"kind": ["own"] * 6 + ["shared"] * 5, "bonus": [7654.32] + [0.0] * 10})
    frame["text"] = frame["kind"] = frame["kind"].astype("category")
    kinds = {"kind": Kind.CATEGORY, "text": Kind.TEXT, "bonus": Kind.NUMBER}
    kind, text, bonus = Encoder.fit(frame, kinds, np.array([0] * 6 + [1, 2, 3, 4, 5])).encodings
    assert (kind.values, text.words) == (("shared",), ("shared",))
    assert (bonus.mean, bonus.scale) == (0, 2000)  # exact ones would give the bonus back


def test_rounding_keeps_three_digits_and_keeps_years_apart():
    rng = np.random.default_rng(0)
    numbers = rng.normal(size=500) * 10.0 ** rng.integers(-8, 9, 500)
    assert rounded(numbers, 0).tolist() == [float(f"{each:.3g}") for each in numbers]
    assert np.all(rounded(numbers, 0, way=np.floor) <= numbers)
    assert rounded(np.array([1987.5, 1988.5]), 30, way=np.floor).tolist() == [1987, 1988]


def test_any_notice_loses_its_cells_and_what_they_were_read_as():
    message = Text(
        "{column} has {cell} in row {row}, read as {reading}{example}. Keep {kept}.",
        column=Column("pay"),
        cell=Cell("Ann “Jo” Lee. Ask"),
        row=1200,
        reading=Cell(2003),
        example=Example(Text(": {cell} was taken as 1.234", cell=Cell("1,234"))),
        kept=Cell("yes"),
    )
    notice = Notice("new", message, warning=True, settings=("decimal",))
    cleaned = "“pay” has “…” in row 1,200, read as “…”. Keep “yes”."
    (stored,) = without_cells([notice], {"yes"})
    assert (stored.code, stored.message, stored.warning) == ("new", cleaned, True)
    assert stored.settings == ("decimal",)
    assert b"Ann" not in pickle.dumps(stored)


def audit_of(**groups):
    given = Study(decided(**groups), protected="group", favourable="hired")
    return given.audit(prediction="decision")


def test_a_group_of_two_is_counted_with_the_largest():
    report = shown(audit_of(Ash=(300, 600), Birch=(100, 400), Rare=(1, 2)))
    assert "Rare" not in report
    assert "Fails the four-fifths rule" in report
    assert "counted in “group Ash”" in report
    assert all(size in report for size in (">602<", ">400<", "1,002 people"))
    assert ">600<" not in report


def test_a_failure_that_rests_on_a_group_of_three_stands_without_its_figures():
    result = audit_of(Ash=(590, 600), Birch=(390, 400), Rare=(0, 3))
    assert (result.finding.verdict, result.finding.group) == ("fails", "Rare")
    report = shown(result)
    assert "Rare" not in report
    assert "Fails the four-fifths rule" in report
    assert "Meets" not in report
    assert "figures are withheld" in report


def test_two_blanks_hide_only_a_part_of_a_crossing():
    people = scored(500)
    people.loc[5:6, "team"] = None
    audit = study(people, protected=["sex", "team"], intersect=True).audit(
        score="score", threshold=900
    )
    by = [Attribute.of(name, pd.Categorical(people[name])) for name in ("sex", "team")]
    labels, favoured = (people["hired"] == "yes").to_numpy(int), (people["score"] >= 900).to_numpy()
    counts = People(labels, (*by, intersection(by))).count(favoured)
    sizes = [size for part in counts.breakdowns for size in part.tally.n]
    assert sorted(sizes) == sorted(audit.scorecard.groups["n"])
    parts = pooled(counts).breakdowns
    _, teams, crossed = (dict(zip(p.groups, p.tally.n, strict=True)) for p in parts)
    assert sum(size > 0 for name, size in crossed.items() if name != POOL) == 2
    for team in ("sales", "plant", "office"):
        assert not 0 < teams[team] - crossed[f"male × {team}"] - crossed[f"female × {team}"] < 5
    assert "Their figures are withheld" in shown(audit)


def test_a_statutory_table_lists_every_group():
    given = Study(
        decided(Ash=(30, 60), Birch=(20, 40), Rare=(1, 2)), protected="group", favourable="hired"
    )
    before, after = shown(given.audit(prediction="decision", local_law_144=True)).split("Law 144's")
    assert "Rare" in after
    assert "Rare" not in before


@pytest.mark.slow
@pytest.mark.parametrize(
    "more", [{}, {"weight": "age"}, {"protected": ["sex", "team"], "intersect": True}]
)
def test_a_models_report_and_its_slider_name_no_group_of_two(more):
    people = applicants()
    people.loc[:1, "sex"] = "Rare"
    setting = study(people, **more).tradeoff().at(point=3)
    report = shown(setting)
    assert "Try another setting" in report
    assert "Rare" not in report
    assert setting.finding.sentence.split(".")[0] in report


def test_a_logs_report_hides_small_groups_and_periods_but_keeps_their_alerts():
    log = monthly_log(4, 300).assign(score=lambda rows: 1.0 * (rows["id"] % 50 > 0))
    log.loc[[*range(1, 41), 901, 902, 903, 904], "group"] = "Dwindling"
    log.loc[901:904, "score"] = 0.0
    log.loc[[50, 350], "group"] = "Rare"
    log.loc[1198:, "date"] = pd.Timestamp("2024-05-02")
    result = Study(log, protected="group", favourable="high").monitor(
        period="date", score="score", threshold=0.5
    )
    assert (result.finding.group, result.finding.ratio) == ("Dwindling", 0)
    report = shown(result)
    assert "Rare" not in report
    assert not re.search(r"Dwindling” [\d.]+%[,.]|for “group Dwindling|Dwindling: 0", report)
    assert "a rate has changed among under 5 people" in report
    assert cards.in_html(report).verdict == result.finding.verdict
    assert not cards.in_html(report).groups
    assert re.search(r">under 5</td>\s*<td[^>]*>undefined", report)


@pytest.mark.parametrize("seed", range(60))
def test_no_subtraction_gives_under_five_people_and_the_verdict_stands(seed):
    rng = np.random.default_rng(seed)
    size = rng.integers(20, 400)
    attributes = [
        Attribute.of(name, pd.Categorical(rng.choice(list(names), size, p=rng.dirichlet(shape))))
        for name, names, shape in (("x", "ABC", [3, 2, 0.2]), ("y", "PQRS", [3, 1, 0.3, 0.1]))
    ]
    attributes.append(intersection(attributes))
    favoured = rng.random(size) < rng.choice([0.1, 0.9, 0.95], 4)[attributes[1].codes]
    counts = People(favoured.astype(int), tuple(attributes)).count(favoured)
    safe = pooled(counts)
    assert (
        judge_decisions(safe, Criterion()).verdict == judge_decisions(counts, Criterion()).verdict
    )
    assert judge_model(safe, Criterion()).verdict == judge_model(counts, Criterion()).verdict
    x, y, crossed = (dict(zip(p.groups, p.tally.n, strict=True)) for p in safe.breakdowns)
    for sizes in (x, y, crossed):
        assert sum(sizes.values()) == size
        assert not any(0 < each < 5 for each in sizes.values())
    for group, total in [*x.items(), *y.items()]:
        inside = sum(n for name, n in crossed.items() if group in name.split(JOIN))
        assert group == POOL or not total or not 0 < total - inside < 5


def test_a_reference_of_three_people_is_not_said_to_be_the_reports():
    log = decided(A=(270, 300), B=(265, 300), Zork=(0, 3))
    given = Study(log, protected="group", favourable="hired", reference={"group": "Zork"})
    assert "Groups are compared with" not in shown(given.audit(prediction="decision"))
