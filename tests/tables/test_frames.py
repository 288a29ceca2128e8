"""Any library's data frame gives what the same rows give in pandas, which is the oracle."""

import pickle
from decimal import Decimal

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from sklearn.linear_model import LogisticRegression

import fairshift
from fairshift import Study
from fairshift.reading import frames

ROWS = 3000
ROLES = {"label": "repaid", "positive": 1, "favourable": 1, "protected": "sex"}
ENGINES = {
    "duckdb": lambda people: duckdb.connect().from_arrow(pa.Table.from_pandas(people)),
    "polars": lambda people: pl.from_pandas(people).lazy(),
}


@pytest.fixture(scope="module")
def people():
    rng = np.random.default_rng(0)
    sex = rng.choice(["female", "male", "Male"], ROWS, p=[0.5, 0.45, 0.05])
    day = pd.Timestamp("2024-01-01") + pd.to_timedelta(rng.integers(0, 120 * 24, ROWS), "h")
    merit = rng.normal(size=ROWS)
    is_late_woman = (sex == "female") & (day.month == 4)
    score = 1 / (1 + np.exp(-merit + 1.5 * is_late_woman))
    repaid = pd.array(merit + rng.normal(size=ROWS) > 0, "Int64")
    repaid[::50] = pd.NA
    decision = pd.Series(np.where(score >= 0.5, "approved", "declined"))
    decision[::70] = None
    decision[5::90] = "pending"
    return pd.DataFrame(
        {
            "sex": sex,
            "region": pd.Categorical(rng.choice(["north", "south", "All"], ROWS)),
            "income": rng.uniform(10, 90, ROWS),
            "weight": rng.uniform(0, 3, ROWS) * (np.arange(ROWS) % 100 > 0),
            "day": day.tz_localize("UTC").tz_convert("Asia/Tokyo"),
            "score": score,
            "points": np.round(score * 20),
            "decision": decision,
            "repaid": repaid,
        }
    )


@pytest.fixture(params=ENGINES)
def lazy(request):
    return ENGINES[request.param]


@pytest.fixture
def no_rows(monkeypatch):
    """Fail if rows are fetched."""
    monkeypatch.setattr("fairshift.lazy.collected", lambda *_: pytest.fail("rows were fetched"))


def flat(record, path=""):
    if not isinstance(record, dict | list):
        return {path: record}
    leaves = {}
    for key, value in record.items() if isinstance(record, dict) else enumerate(record):
        leaves |= flat(value, f"{path}/{key}")
    return leaves


def assert_same(got, expected, but=()):
    def comparable(result):
        record = result.to_dict()
        record["notices"] = [each for each in record["notices"] if each["code"] != "summed"]
        leaves = flat(record).items()
        return {path: leaf for path, leaf in leaves if not any(word in path for word in but)}

    nearly = comparable(expected)
    for path, leaf in nearly.items():
        if isinstance(leaf, float):
            nearly[path] = pytest.approx(leaf, rel=1e-9)
    assert comparable(got) == nearly


DECISIONS = {"prediction": "decision", "favoured": "approved"}
CUT = {"score": "score", "threshold": 0.5}
AUDITS = [
    *(({}, DECISIONS | {"notion": n}) for n in ("parity", "opportunity", "odds", "precision")),
    ({}, CUT | {"notion": "odds"}),
    ({}, {"score": "points", "rate": 0.3}),
    ({}, {"score": ["score", "points"], "threshold": [0.5, 12]}),
    ({}, DECISIONS | CUT | {"stages": True}),
    ({"weight": "weight"}, CUT),
    ({"weight": "weight"}, DECISIONS | {"within": "region"}),
    ({"where": {"income": "20..60"}}, DECISIONS | {"within": "region"}),
    ({"protected": ["sex", "income"], "bands": {"income": [30, 60]}, "intersect": True}, CUT),
    (
        {"protected": ["sex", "region"], "merge": {"region": {"All": "north"}}, "ignore": "day"},
        DECISIONS,
    ),
]


@pytest.mark.parametrize(("roles", "asked"), AUDITS)
def test_a_lazy_audit_equals_that_of_its_rows(people, lazy, no_rows, roles, asked):
    got = Study(lazy(people), **ROLES | roles).audit(**asked)
    expected = Study(people, **ROLES | roles).audit(**asked)
    assert_same(got, expected, but=["auc"] if "score" in asked.get("score", "") else [])


def test_a_cut_score_has_no_auc_and_says_so(people, lazy, no_rows, tmp_path):
    result = Study(lazy(people), **ROLES).audit(**CUT)
    aucs = [leaf for path, leaf in flat(result.to_dict()).items() if "auc" in path]
    assert aucs
    assert set(aucs) == {None}
    result.report(tmp_path / "report.html")
    report = (tmp_path / "report.html").read_text()
    assert "AUC and calibration are undefined" in report
    assert "Study(lazy_frame" in report
    assert "AUC (95% CI)" not in report
    assert_same(pickle.loads(pickle.dumps(result)), result, but=["message"])


def test_nan_and_narrow_floats_fall_as_they_do_in_pandas(people, no_rows):
    score = people["score"].to_numpy(np.float32)
    score[::7] = 0.7
    score[::11] = np.nan
    table = pa.Table.from_pandas(people.drop(columns="score")).append_column("score", [score])
    expected = Study(people.assign(score=score), **ROLES).audit(score="score", threshold=0.7)
    for frame in (duckdb.from_arrow(table), pl.from_arrow(table).lazy()):
        got = Study(frame, **ROLES).audit(score="score", threshold=0.7)
        assert_same(got, expected, but=["auc", "mean_score"])


@pytest.mark.parametrize("notion", ["parity", "opportunity", "odds", "precision"])
def test_a_long_lazy_log_equals_its_rows(people, lazy, no_rows, monkeypatch, notion):
    monkeypatch.setattr("fairshift.questions.monitor.analysis.Estimator.fit", lambda *_: None)
    frame = lazy(people)
    same_rows = frames.as_pandas(frame)  # DuckDB shows times in its own zone
    asked = CUT | {"period": "day", "notion": notion}
    with monkeypatch.context() as past_the_limits:
        past_the_limits.setattr("fairshift.limits.MAX_ROWS", ROWS - 1)
        got = Study(frame, **ROLES).monitor(**asked)
    assert got.needs_attention
    assert_same(got, Study(same_rows, **ROLES).monitor(**asked), but=["auc", "notices"])


def test_a_lazy_log_raises_the_alerts_that_need_its_rows(people, lazy):
    log = people[["sex", "day", "score", "repaid"]].assign(
        score=np.random.default_rng(1).uniform(size=ROWS)
    )
    repaid = np.random.default_rng(2).uniform(size=ROWS) < log["score"]
    is_late = log["day"].dt.month >= 4
    # The same people are selected, but the scores lose their meaning, and no outcome is in yet.
    log["score"] = log["score"].mask(is_late, 0.5 + (log["score"] - 0.5) / 20)
    log["repaid"] = repaid.astype("Int64").mask(is_late)
    frame = lazy(log)
    asked = CUT | {"period": "day", "every": "month", "min_impact_ratio": 0}
    got = Study(frame, **ROLES).monitor(**asked)
    assert {each["code"] for each in got.to_dict()["standing"]} == {"estimated_quality_changed"}
    assert_same(got, Study(frames.as_pandas(frame), **ROLES).monitor(**asked))


def test_a_plain_lazy_log_fetches_only_sums(people, lazy, no_rows):
    for log, roles in (
        (people[["sex", "day", "decision", "repaid"]], ROLES),
        (people, {"protected": "sex"}),
    ):
        assert Study(lazy(log), **roles).monitor(period="day", **DECISIONS).needs_attention


def test_a_long_lazy_log_says_what_it_did_not_check(people, lazy, no_rows, tmp_path, monkeypatch):
    monkeypatch.setattr("fairshift.limits.MAX_ROWS", 1000)
    steady = people[people["day"].dt.month < 4]
    result = Study(lazy(steady), **ROLES).monitor(period="day", every="month", **CUT)
    assert [each.warning for each in result.notices if each.code == "no_estimate"] == [True]
    result.report(tmp_path / "report.html")
    assert "were not checked" in (tmp_path / "report.html").read_text()


def test_periods_that_only_the_rows_put_in_order(people):
    log = people.assign(phase=np.repeat(["pilot", "launch", "growth"], ROWS // 3))
    result = Study(pl.from_pandas(log).lazy(), protected="sex").monitor(period="phase", **DECISIONS)
    assert [each["period"] for each in result.to_dict()["periods"]] == ["pilot", "launch", "growth"]


def test_what_needs_rows_gets_them_within_the_limits(people, lazy, monkeypatch):
    study = Study(lazy(people), **ROLES)
    asked = {"score": "score", "rate": 0.3}
    assert_same(study.audit(**asked), Study(people, **ROLES).audit(**asked))
    monkeypatch.setattr("fairshift.limits.MAX_ROWS", 1000)
    assert study.audit(**CUT).to_dict()["rows"]["read"] == ROWS
    with pytest.raises(ValueError, match=r"3,000 rows.*A rate"):
        study.audit(**asked)
    with pytest.raises(ValueError, match="Training a model needs the rows"):
        study.tradeoff()
    monkeypatch.setattr("fairshift.limits.MAX_SUMS", 5)
    with pytest.raises(ValueError, match="too many distinct values"):
        study.audit(**DECISIONS)
    with pytest.raises(ValueError, match="empty"):
        Study(lazy(people.head(0)), **ROLES).audit(**CUT)


def test_counts_and_repeated_people_are_not_taken_for_people(people, lazy):
    counts = (
        people[people["sex"] != "Male"]
        .groupby(["sex", "decision"])
        .size()
        .rename("n")
        .reset_index()
    )
    repeated = people.assign(customer_id=np.arange(ROWS) // 3)
    for table, count in ((counts, None), (counts, "n"), (repeated, None)):
        roles = {"protected": "sex", "count": count}
        got = Study(lazy(table), **roles).audit(**DECISIONS)
        assert_same(got, Study(table, **roles).audit(**DECISIONS), but=["message"])


def test_an_eager_frame_keeps_its_values():
    frame = pl.DataFrame(
        {
            "long": [2**60 + 1, None],
            "flag": [True, None],
            "price": [Decimal("0.70"), None],
            "level": pl.Series(["b", None], dtype=pl.Enum(["a", "b"])),
        }
    )
    rows = frames.as_pandas(frame)
    assert rows.iloc[0].tolist() == [2**60 + 1, True, 0.7, "b"]
    assert rows.iloc[1].isna().all()


@pytest.mark.slow
@pytest.mark.parametrize("eager", [pl.from_pandas, pa.Table.from_pandas])
def test_an_eager_frame_works_as_pandas_does(people, eager):
    people = people.drop(columns=["decision", "points"]).head(500)
    got = Study(eager(people), **ROLES).tradeoff(model="logistic").at(point=0)
    expected = Study(people, **ROLES).tradeoff(model="logistic").at(point=0)
    assert_same(got, expected)
    for model in (got, got.model, pickle.loads(pickle.dumps(got))):
        assert model.predict(eager(people)).tolist() == expected.predict(people).tolist()
        assert model.reasons(eager(people)).equals(expected.reasons(people))
    assert got.model.contributions(eager(people)).equals(expected.model.contributions(people))


@pytest.mark.slow
def test_a_log_takes_its_other_tables_from_any_library(people):
    log = people.assign(case=np.arange(ROWS)).drop(columns="day")
    log["month"] = people["day"].dt.strftime("%Y-%m")
    tables = (log.drop(columns="repaid")[:1500], log.drop(columns="repaid")[1500:])
    labels = log[["case", "repaid"]].dropna()
    results = []
    for first, second, late in (
        (*tables, labels),
        (ENGINES["duckdb"](tables[0]), pl.from_pandas(tables[1]), ENGINES["polars"](labels)),
    ):
        study = Study(first, **ROLES)
        results.append(study.monitor(second, period="month", labels=late, key="case", **DECISIONS))
    assert_same(*results)


def test_the_parts_take_polars(people):
    people = people.dropna().astype({"repaid": int}).head(400).reset_index(drop=True)
    results = []
    for frame in (people, pl.from_pandas(people)):
        X, y, sex = frame[["score", "income"]], frame["repaid"], frame["sex"]
        model = fairshift.FairLinearClassifier(c=0.01).fit(X, y, sensitive_features=sex)
        swapped = frame[["income", "score"]]
        adapter = fairshift.SelectionAdaptation(LogisticRegression()).fit(X, y, X_new=swapped[:200])
        card = fairshift.scorecard(y, model.predict(X), sensitive_features=frame[["sex"]])
        results.append((repr(card), adapter.predict_proba(swapped).tolist()))
    assert results[0] == results[1]
