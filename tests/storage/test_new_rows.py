"""An exported model reads new rows as it read its own, and a row's decision is its own affair."""

import warnings

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings, strategies

from fairshift import load_model
from fairshift.people.roles import Where
from fairshift_dashboard.launch import main
from tests.people import applicants, study
from tests.visits import sheet, shown, uploaded

CELLS = {
    "kids": ["0", "1", "2", "3+", "", "1.0"],
    "pay": ["1.250", "0,5", "2.000,5", "3", "", "NA", "€ 40"],
    "joined": ["01/02/2020", "25/03/2021", "2022-06-30", "", "07/08/19"],
    "team": ["sales", "Sales ", "007", "?", "moon"],
}


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    rng, folder = np.random.default_rng(0), tmp_path_factory.mktemp("model")
    days = pd.Timestamp("2019-01-01") + pd.to_timedelta(rng.integers(0, 1400, 900), "D")
    kids, pay = rng.choice(CELLS["kids"][:4], 900), rng.uniform(0, 3000, 900).round(1)
    worth = 3 * (kids == "3+") + pay / 1000 + (days.year - 2021) + rng.logistic(size=900)
    people = applicants(900)[["sex", "team"]].assign(
        kids=kids, pay=pay, joined=days.strftime("%d/%m/%Y"), hired=np.where(worth > 2, "yes", "no")
    )
    people.to_csv(folder / "train.csv", sep=";", decimal=",", index=False)
    study(folder / "train.csv").tradeoff().at(point=50).save(folder / "model.json")
    return folder / "model.json"


def by_command(model, rows, *flags):
    rows.assign(id="x").to_csv(path := model.with_name("rows.csv"), index=False)
    out = model.with_name("out.csv")
    with pytest.raises(SystemExit) as stop:  # hypothesis cannot share the fixture `run`
        main(["predict", str(model), str(path), "--out", str(out), *flags])
    assert not stop.value.code
    scores = pd.read_csv(out, dtype=str)["fairshift_score"]  # with the file's own decimal mark
    return scores.str.replace(",", ".").astype(float).to_numpy()


def by_python(model, rows):
    with warnings.catch_warnings(action="ignore"):
        return load_model(model).scores(rows).to_numpy()


rows_of_cells = strategies.fixed_dictionaries(
    {c: strategies.sampled_from(v) for c, v in CELLS.items()}
)


@pytest.mark.slow
@settings(max_examples=20)
@given(strategies.lists(rows_of_cells, min_size=2, max_size=8))
def test_a_rows_score_does_not_depend_on_the_other_rows(model, records):
    rows = pd.DataFrame(records)
    together = by_python(model, rows)
    np.testing.assert_allclose(by_command(model, rows), together, rtol=1e-12)
    for at in (0, len(rows) - 1):
        alone = rows.iloc[[at]]
        assert (
            by_python(model, alone)[0] == together[at] == pytest.approx(by_command(model, alone)[0])
        )


def test_cells_mean_what_they_did_in_training(model):
    written = pd.DataFrame(
        {"kids": ["3+", "0", "1", "2"], "pay": "1.250", "joined": "01/12/2020", "team": "sales"}
    )
    typed = written.assign(pay=1250.0, joined=pd.Timestamp("2020-12-01"))
    scores = by_command(model, written)
    np.testing.assert_allclose(scores, by_python(model, typed))
    assert scores[0] > scores[1] + 0.3


@pytest.mark.parametrize(
    ("cells", "flag", "value"),
    [
        ({"joined": ["01/02/2020", "12/31/2020"]}, "--dates", "month-first"),
        ({"pay": ["1.250", "0.5"]}, "--decimal", "point"),
    ],
)
def test_a_file_that_contradicts_the_training_is_refused_until_told(
    model, cells, flag, value, run, saved
):
    rows = pd.DataFrame({"kids": "0", "pay": "3", "joined": "2020-01-01", "team": "sales"} | cells)
    ran = run("predict", model, saved(rows))
    assert (ran.status, flag in ran.err) == (2, True)
    assert len(by_command(model, rows, flag, value)) == 2


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"years": np.nan}, "empty in every row"),
        ({"years": lambda rows: rows["years"] * 1000}, "Check its units"),
        ({"years": lambda rows: rows["years"] / 1000}, "Check its units"),
        ({"team": "moon"}, "no value that the model knows"),
    ],
)
def test_odd_features_are_refused_unless_any_scale_is_allowed(change, cause, run, saved, tmp_path):
    study().tradeoff().at(c=0).save(path := tmp_path / "model.json")
    rows = applicants(100, 1).assign(**change)
    for flags, status in (([], 2), (["--any-scale"], 0)):
        ran = run("predict", path, saved(rows), *flags)
        assert (ran.status, cause in ran.err) == (status, True)
    with pytest.raises(ValueError, match=cause):
        load_model(path).predict(rows)
    with pytest.warns(UserWarning, match=cause):
        load_model(path).predict(rows, any_scale=True)
    assert run("predict", path, saved(applicants(100, 1))).err == ""


@pytest.mark.slow
def test_a_users_cells_are_written_back_untouched(run, saved, tmp_path):
    study().tradeoff().at(c=0).save(path := tmp_path / "model.json")
    ids = pd.array([1001, None, 10**18 + 1, 10**18 + 2], "Int64")
    out = run("predict", path, saved(applicants(4).assign(id=ids), "rows.parquet")).out
    assert [line.split(",")[6] for line in out.splitlines()[1:]] == [
        "1001",
        "",
        f"{10**18 + 1}",
        f"{10**18 + 2}",
    ]

    people = applicants().assign(
        phone=["+447700900123", "+44 7700 900124"] * 300,
        code="007",
        hired=lambda rows: rows["hired"].str.upper().mask(rows.index == 0, rows["hired"]),
    )
    visit = uploaded(people)
    visit.open_new(None, Where("team", ("sales",)))
    written = sheet(shown(visit, "shift"), "The old rows with their weights, as CSV", dtype=str)
    expected = people.query("team != 'sales'")[["phone", "code", "hired"]]
    assert written[list(expected)].to_numpy().tolist() == expected.to_numpy().tolist()
