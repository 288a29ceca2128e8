"""The additive model, against a general solver and against its own table of points."""

import json
import pickle
import re

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import minimize
from scipy.special import expit, logit
from sklearn.preprocessing import scale

from fairshift import FairLinearClassifier, load_model
from fairshift.models import additive
from fairshift.notices import InputError
from fairshift.questions.tradeoff.person import Among, PersonChoice
from fairshift.render.blocks import Download, Say, Sheet
from fairshift.storage.envelope import checksum
from tests import cards
from tests import people as made
from tests.oracles import covariances
from tests.people import FLAGS, applicants, codes, old_and_new, students
from tests.visits import as_written, report


def study(frame=None, **more):
    """Its models read age, which is the column with a hump."""
    return made.study(frame, **{"use": "age"} | more)


@pytest.fixture(scope="module")
def people():
    return students()


@pytest.fixture(scope="module")
def frontier(people):
    return study(people).tradeoff(rate="labels", close_gap=True)


def curve_of(setting, column):
    rows = setting.effects().query("column == @column").dropna()
    return rows["value"].to_numpy(float), rows["points"].to_numpy()


def by_hand(table, people):
    """The sum of each person's points. A table has `column`, `value` and `points`."""
    total = np.zeros(len(people))
    for column, rows in table.groupby("column"):
        if people[column].dtype.kind in "if":
            known, blank = rows.dropna(), rows.loc[rows["value"].isna(), "points"].sum()
            found = np.interp(people[column], known["value"].astype(float), known["points"])
            total += np.where(people[column].isna(), blank, found)
        else:
            total += people[column].map(rows.set_index("value")["points"]).to_numpy()
    return total


@pytest.mark.parametrize("c", [0, 0.05, 10])
def test_with_straight_lines_and_no_directions_it_is_logistic_regression(monkeypatch, c):
    monkeypatch.setattr(additive, "_WORTH_BENDING", np.inf)
    people = students()[["test", "grades", "age", "sex", "hired"]]
    X = people.iloc[:, :3].clip(-1, 60).clip(upper=pd.Series({"test": 2, "grades": 2}), axis=1)
    people[X.columns] = X = X.fillna(people)  # many people share each end, so the knots span all
    setting = study(people).tradeoff(c=c, direction=dict.fromkeys(X, "free")).chosen
    plain = FairLinearClassifier(c).fit(scale(X), people["hired"], sensitive_features=people["sex"])
    assert np.allclose(logit(setting.scores(people)), plain.decision_function(scale(X)), atol=2e-4)


@pytest.mark.parametrize("at", [0, 12, 30])
@pytest.mark.parametrize("stated", [{}, {"age": "up"}])
def test_with_curves_and_directions_it_matches_a_general_solver(people, at, stated):
    result = study(people).tradeoff(direction=stated, threshold=0.5)
    fit = result.analysis.fits.final
    curves, path, y = fit.shape.curves, fit.along_c, (people["hired"] == "yes").to_numpy()
    X, penalty = curves.expand(fit.training.X).toarray(), fit.shape.penalty.toarray()
    assert any(each.size > 1 for each in curves.each)

    def heights(curve, span):
        """From the coefficients to the curve at its knots, by asking the model for them."""
        rows = result.analysis.cohort.frame.iloc[[0] * len(curve.values)]
        rows = rows.assign(**{curve.encoding.column: curve.values})
        found = curves.expand(path.encoder.transform(rows)).toarray()
        return found * np.isin(np.arange(X.shape[1]), span)

    rows, least = [], []
    for curve, span in zip(curves.each, curves.spans, strict=True):
        column, own = curve.encoding.column, heights(curve, span)
        values = people[column].fillna(people[column].mean())
        shares = [np.interp(values, curve.values, hat).mean() for hat in np.eye(len(own))]
        ranks = np.cumsum(shares) - np.divide(shares, 2) - 0.5
        both = np.vstack([np.diff(own, axis=0), (shares * ranks) @ own])
        both *= 1 if column in stated else np.sign(both[-1] @ path.coef[-1])
        rows.append(both)
        least.append(np.minimum(both @ path.coef[-1], 0) * (column not in stated))
    c, A = path.points[at].c, covariances(X, people[["sex"]])[:1]
    rows, least = np.vstack([*rows, A, -A]), np.concatenate([*least, [-c, -c]])

    def objective(theta):
        margin = X @ theta[:-1] + theta[-1]
        value = np.logaddexp(0, np.where(y, -margin, margin)).sum()
        error, shrinkage = expit(margin) - y, penalty @ theta[:-1]
        gradient = np.append(error @ X + shrinkage, error.sum())
        return (value + shrinkage @ theta[:-1] / 2) / 100, gradient / 100

    bounded = np.pad(rows, ((0, 0), (0, 1)))
    limits = {"type": "ineq", "fun": lambda t: bounded @ t - least, "jac": lambda t: bounded}
    options, start = {"ftol": 1e-13, "maxiter": 2000}, np.zeros(X.shape[1] + 1)
    best = minimize(objective, start, jac=True, method="SLSQP", constraints=limits, options=options)
    ours = np.append(path.coef[at], path.intercept[at])
    assert objective(ours)[0] == pytest.approx(best.fun, rel=1e-6)
    assert (bounded @ ours >= least - 1e-8).all()


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(4))
def test_no_point_exceeds_its_c_or_reverses_a_trend(seed):
    people = students(800, seed)
    result = study(people).tradeoff(rate="labels", close_gap=True)
    free, male = result.at(point=len(result.points) - 1), people["sex"] == "male"
    for at in range(0, len(result.points), 5):
        setting = result.at(point=at)
        if setting.c is not None:
            margin = logit(setting.scores(people))
            assert abs(np.cov(male, margin, bias=True)[0, 1]) <= setting.c + 1e-7
        for column in ("test", "grades", "age"):
            ranks = people[column].rank()
            now, was = (np.interp(people[column], *curve_of(s, column)) for s in (setting, free))
            assert (
                np.cov(ranks, now)[0, 1] * np.sign(np.cov(ranks, was)[0, 1]) > -0.01 * ranks.std()
            )


def test_it_bends_where_the_labels_do_and_is_otherwise_straight(frontier):
    free = frontier.at(point=len(frontier.points) - 1)
    ages, points = curve_of(free, "age")
    assert 42 <= ages[points.argmax()] <= 58
    assert len(curve_of(free, "test")[0]) == 2


@pytest.mark.parametrize("at", [0, 20, 65])
def test_a_persons_points_add_up_to_their_margin(frontier, people, at):
    setting, strangers = frontier.at(point=at), students(300, 5).assign(test=lambda r: r.test * 3)
    table = setting.effects()
    total = table.attrs["start"] + by_hand(table, strangers)
    assert np.allclose(total, logit(setting.scores(strangers)), atol=1e-7)
    assert by_hand(table, people).mean() == pytest.approx(0, abs=1e-9)


def test_the_printed_table_gives_the_models_decisions(frontier, people):
    setting = frontier.find(min_impact_ratio=0.9)
    blocks = setting.as_report().rest
    at = next(at for at, b in enumerate(blocks) if isinstance(b, Say) and "Start at" in b.text)
    start, mark = (float(x.replace("−", "-")) for x in re.findall(r"[+−][\d.]+\d", blocks[at].text))
    sheet = blocks[at + 2].as_frame()
    table = pd.DataFrame(
        {
            "column": sheet["Column"].replace("", None).ffill(),
            "value": sheet["Value"].replace("blank", None),
            "points": sheet["Contribution (log-odds)"].str.replace("−", "-").astype(float),
        }
    )
    total = start + by_hand(table, people)
    differ = (total >= mark) != (setting.predict(people) == "yes")
    assert differ.sum() <= 1
    assert (np.abs(total - mark)[differ] < 4e-4).all()


def test_the_columns_parts_add_up_to_the_gap(frontier, people):
    setting = frontier.at(point=40)
    inside = setting.analysis.insides[40]
    means = logit(setting.scores(people)).groupby(people["sex"]).mean()
    assert inside.pair == ("sex", "female", "male")
    assert sum(e.gap[0] for e in inside.effects) == pytest.approx(means["male"] - means["female"])


@pytest.mark.slow
@pytest.mark.parametrize(
    "asked", [{"model": "logistic"}, {"direction": {"grades": "free"}}, {"model": "trees"}], ids=str
)
def test_a_column_that_is_turned_round_is_named_in_any_model(people, asked):
    result = study(people).tradeoff(rate="labels", point=0, **asked)
    said = "“grades” reversed: a higher value now counts against a person"
    assert said in next(each.message for each in result.notices if each.code == "turned_round")
    assert said in cards.first_page(report(result))
    assert "turned_round" not in codes(result.at(point=len(result.points) - 1).notices)


def test_by_default_nothing_is_turned_round_and_the_cost_of_that_is_shown(frontier):
    setting = frontier.at(point=0)
    assert "turned_round" not in codes(setting.notices)
    (sheet,) = frontier.at(point=20).direction_blocks()
    table = sheet.as_frame().set_index("Directions")
    freed = "Every trend free to reverse"
    assert table["Effects reversed"].to_dict() == {"This setting": "none", freed: "grades"}
    cost = table["Change in accuracy at as small a gap (pp)"][freed]
    assert cost == "no useful setting has as small a gap"


def test_a_stated_direction_holds_on_every_stretch(people):
    result = study(people).tradeoff(direction={"AGE": "Up", "grades": "down"})
    for at in (0, 25, 50):
        assert (np.diff(curve_of(result.at(point=at), "age")[1]) > -1e-9).all()
        assert (np.diff(curve_of(result.at(point=at), "grades")[1]) < 1e-9).all()


@pytest.mark.parametrize(
    ("flags", "named"),
    [
        (["--direction", "team=up"], "No direction can be set for “team”"),
        (["--direction", "sex=up"], "No direction can be set for “sex”"),
        (["--direction", "age=sideways"], "“up”, “down” or “free”"),
        (["--direction", "age=up", "--model", "trees"], "Only the additive model"),
    ],
)
def test_a_direction_that_cannot_hold_is_refused(run, saved, flags, named):
    ran = run("tradeoff", saved(), *FLAGS, *flags)
    assert (ran.status, named in ran.err) == (2, True)


@pytest.mark.slow
def test_the_frontier_ends_sooner_where_c_0_would_leave_no_skill(people):
    few = people[["test", "grades", "sex", "hired"]]
    result = made.study(few).tradeoff(rate="labels", close_gap=True)
    assert result.points["c"].iloc[0] > 0
    assert "ends_sooner" in codes(result.notices)
    assert not result.find(min_impact_ratio=0.95).meets_target
    assert result.at(c=0).c == 0
    freed = made.study(few).tradeoff(rate="labels", direction={"grades": "free"})
    assert (freed.points["c"].iloc[0], "ends_sooner" in codes(freed.notices)) == (0, False)


def test_directions_hold_for_a_model_of_two_populations():
    old, new = old_and_new()
    setting = study(old).tradeoff(new=new, method="augmented", c=0.01).chosen
    assert (np.diff(curve_of(setting, "years")[1]) > -1e-9).all()
    margin = logit(setting.scores(new))
    assert abs(np.cov(new["sex"] == "male", margin, bias=True)[0, 1]) <= 0.01 + 1e-7


def test_its_file_and_its_pickle_give_the_same_model(frontier, people, tmp_path):
    setting = frontier.at(point=20)
    setting.save(path := tmp_path / "model.json")
    assert load_model(path).scores(people).equals(setting.scores(people))
    assert pickle.loads(pickle.dumps(setting)).effects().equals(setting.effects())
    body = json.loads(path.read_text())
    assert (body["version"], body["content"]["scorer"]["kind"]) == (4, "additive")
    body["content"]["scorer"]["curves"][0]["knots"].reverse()
    del body["checksum"]
    path.write_text(json.dumps(body | {"checksum": checksum(body)}))
    with pytest.raises(InputError, match="knots must rise"):
        load_model(path)


def test_no_knot_gives_away_a_rare_value():
    people = applicants().assign(years=lambda rows: rows["years"].mask(rows.index < 3, 987.0))
    assert curve_of(study(people).tradeoff(c=0.1).chosen, "years")[0].max() < 30


def test_reasons_are_measured_from_those_who_only_just_passed(frontier, people):
    setting = frontier.at(point=40)
    margin = logit(setting.scores(people)) - logit(setting.threshold)
    just = margin[margin >= 0].nsmallest(int(0.1 * (margin >= 0).sum()))
    parts = setting.model.contributions(people).sum(axis=1)
    assert np.allclose(parts, margin - just.mean(), atol=0.03)
    assert just.mean() < margin[margin >= 0].mean() / 4


@pytest.mark.parametrize("model", ["additive", "logistic", "trees"])
def test_a_reason_gives_the_value_and_its_direction(people, model):
    setting = study(people).tradeoff(model=model).at(point=50)
    person = people.iloc[[0]].assign(test=-2.5, grades=1.0, interview=0.5, age=50, team="plant")
    found = setting.reasons(person, 2, details=True).iloc[0]
    assert found["fairshift_reason_1"] == "test"
    assert found["fairshift_detail_1"] == "test is -2.5, too low"
    assert list(setting.reasons(person, 1)) == ["fairshift_reason_1"]


def test_on_a_hump_a_value_can_be_too_low_or_too_high(frontier, people):
    pair = people.iloc[[0, 0]].assign(test=0.4, grades=0.7, interview=0, age=[21, 69], team="plant")
    said = frontier.at(point=65).reasons(pair, 2, details=True).to_numpy()
    assert "age is 21, too low" in said[0]
    assert "age is 69, too high" in said[1]


def test_the_download_of_who_changes_has_reasons_for_those_who_lose(frontier, people):
    blocks = frontier.at(point=20).change_blocks(lambda: people.set_axis(people.index + 1))
    rows = next(each for each in blocks if isinstance(each, Download)).sheet()
    loses = rows["fairshift_change"] == "loses"
    assert rows["fairshift_detail_1"].notna().tolist() == loses.tolist()
    lost = rows[loses & (rows["fairshift_reason_1"] == "test")]
    assert lost["fairshift_detail_1"].tolist() == [f"test is {x:g}, too low" for x in lost["test"]]


def test_one_person_passes_once_a_value_is_changed(frontier, people):
    setting = frontier.at(point=30)
    person = setting.person(PersonChoice())
    assert "is refused" in person.scene().frames[30].headline
    changed = person
    for column in ("test", "interview"):
        changed = setting.person(changed.with_value(column, "3"))
    assert " is selected " in changed.scene().frames[30].headline
    sheet = next(each for each in changed.blocks() if isinstance(each, Sheet)).as_frame()
    row = people.iloc[[person.row - 1]].assign(test=3.0, interview=3.0)
    total = float(sheet["Contribution (log-odds)"].iloc[-1])
    assert total == pytest.approx(logit(setting.scores(row)).item(), abs=1e-4)
    with pytest.raises(InputError, match="“test”"):
        person.with_value("test", "high")
    moved = setting.person(PersonChoice(Among.CHANGED)).offered
    rows = people.iloc[np.array(moved) - 1]
    assert (setting.predict(rows) != frontier.at(point=65).predict(rows)).mean() > 0.8


@pytest.mark.slow
def test_the_report_says_what_the_model_reads_and_what_some_fields_forbid(people):
    renamed = people.rename(columns={"team": "maritalStatus", "bonus": "wage"})
    html = as_written(
        study(renamed, use=["age", "maritalStatus"])
        .tradeoff(model="trees", point=50)
        .html()
        .decode()
    )
    columns = "“test”, “grades”, “interview”, “age”, “maritalStatus” and “wage”"
    assert f"The model reads {columns}." in html
    assert "read “age” and “maritalStatus” (a protected trait). Some sectors forbid" in html


@pytest.mark.parametrize("model", ["additive", "logistic", "trees"])
def test_a_blank_keeps_its_side_or_is_named(people, model):
    rng = np.random.default_rng(1)
    is_known = rng.random(len(people)) < np.where(people["sex"] == "male", 0.9, 0.15)
    hired = people["hired"].mask(is_known & (rng.random(len(people)) < 0.2), "yes")
    table = people.assign(
        savings=np.where(is_known, rng.integers(1, 99, len(people)), np.nan), hired=hired
    )
    table.loc[0, "savings"] = 50  # a wholly empty column is refused
    setting = study(table).tradeoff(rate="labels", model=model).at(point=0)
    blank, known = (
        setting.scores(table.assign(savings=table["savings"].mask(table.index > 0, value))).mean()
        for value in (np.nan, 50.0)
    )
    blank_helps = blank > known + 0.01
    assert blank_helps == (model != "additive")
    assert (
        any("“savings”" in n.message for n in setting.notices if n.code == "turned_round")
        == blank_helps
    )


@pytest.mark.slow
def test_a_flag_keeps_its_order_however_it_is_written(people):
    for spelt in ([0, 1], ["no", "yes"]):
        table = people.assign(grades=np.array(spelt)[(people["grades"] > 0.7).astype(int)])
        kept, freed = (
            study(table).tradeoff(c=0, direction=d).chosen for d in ({}, {"grades": "free"})
        )
        low, high = kept.effects().query("column == 'grades'")["points"]
        assert high == pytest.approx(low, abs=1e-9)
        assert ("turned_round" in codes(kept.notices), "turned_round" in codes(freed.notices)) == (
            False,
            True,
        )


def test_a_number_that_few_have_gives_none_of_them_away():
    people = applicants().assign(settlement=pd.Series([73_100.0, 128_000.0]))
    setting = study(people).tradeoff(point=20).chosen
    written = setting.model_file().decode() + " ".join(
        b.as_frame().to_string() for b in setting.as_report().rest if isinstance(b, Sheet)
    )
    assert not re.search("73100|128000", written)
