"""Exported SQL, run for real, against `predict`."""

import pickle
import sqlite3
from dataclasses import replace
from functools import cache
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd
import pytest
import sqlglot
from sklearn.linear_model import LogisticRegression

from fairshift import Study, load_model
from fairshift.models.sql.dialects import DIALECTS
from fairshift.notices import InputError
from fairshift.people.encoding import CategoryEncoding, Encoder, NumberEncoding, WordEncoding
from fairshift_dashboard.launch import main
from tests.sql import cases
from tests.sql.engines import in_duckdb, in_sqlite

KEPT = Path(__file__).parents[1] / "storage" / "files"
X = NumberEncoding("x", 0.0, 1.0, flags_missing=True, is_date=False)
fitted = cache(cases.fitted)


@pytest.fixture(params=[in_sqlite, in_duckdb])
def engine(request):
    return request.param


def assert_as_predict(engine, model, rows, **keywords):
    error, changed = cases.disagreement(model, rows, engine(model, rows, **keywords))
    assert error < 1e-9
    assert changed == 0


@pytest.mark.slow
@pytest.mark.parametrize("kind", cases.FITS)
def test_each_kind_of_model_scores_as_predict(engine, kind):
    model = fitted(kind).model
    if kind not in ("additive", "logistic"):
        assert model.path.tilts.any()
    assert_as_predict(engine, model, cases.new_people())


def test_a_link_holds_in_its_tails(engine):
    assert_as_predict(engine, cases.far_tilted(fitted("by-group").model), cases.new_people())


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["logistic", "trees"])
def test_a_model_that_is_adapted_to_a_new_population(engine, kind):
    model = adapted(kind)
    if kind == "trees":
        booster = model.path.forest.label
        is_new = booster.slot.max() + 1
        assert any(is_new in tree.input[tree.left > 0] for tree in booster.trees)
    assert_as_predict(engine, model, cases.new_people())


@cache
def adapted(kind):
    table = cases.people(400, 2)[["group", "Years", "team", "remote", "hired"]]
    study = Study(table, label="hired", positive="yes", protected="group")
    options = {"new_where": {"remote": "True"}, "method": "augmented", "model": kind}
    return study.tradeoff(**options).at(point=3).model


@pytest.mark.parametrize(
    ("model", "rows"),
    [
        ("trees-v2", "rows-v2"),
        ("adjusted-v2", "adjusted-rows-v2"),
        ("additive-v3", "rows-v3"),
        ("merged-v4", "rows-v4"),
    ],
)
def test_files_of_earlier_releases(engine, model, rows):
    assert_as_predict(engine, load_model(KEPT / f"{model}.json"), pd.read_csv(KEPT / f"{rows}.csv"))


def test_trees_of_version_1_once_their_words_are_taken_out(engine):
    model = load_model(KEPT / "trees-v1.json")
    with pytest.raises(InputError, match=r"free text.*remark"):
        model.to_sql("sqlite")

    encoder = model.path.encoder
    kept = np.setdiff1d(np.arange(len(encoder.names)), encoder.span_of("remark"))
    encodings = [
        WordEncoding("remark", ()) if e.column == "remark" else e for e in encoder.encodings
    ]

    def cut(booster):
        return replace(booster, slot=booster.slot[kept], factor=booster.factor[kept])

    forest = model.path.forest
    groups = tuple(replace(g, boosters=tuple(map(cut, g.boosters))) for g in forest.groups)
    forest = replace(forest, label=cut(forest.label), groups=groups)
    wordless = cases.as_model(replace(model.path, encoder=Encoder(tuple(encodings)), forest=forest))
    rows = pd.read_csv(KEPT / "rows-v1.csv", parse_dates=["applied"]).assign(remark="")
    scored = engine(wordless, rows)
    with pytest.warns(UserWarning, match="empty"):
        expected = model.scores(rows, any_scale=True)
    np.testing.assert_allclose(scored["fairshift_score"], expected, rtol=0, atol=1e-9)


@pytest.mark.parametrize("seed", range(10))
def test_quotes_backslashes_comment_marks_and_line_breaks_stay_text(engine, seed):
    assert_as_predict(engine, *cases.awkward(seed))


@pytest.mark.parametrize("dialect", DIALECTS)
def test_every_dialect_is_one_statement_that_keeps_the_users_text(dialect):
    model, _ = cases.awkward(3)
    sql = model.to_sql(dialect)
    (statement,) = sqlglot.parse(sql, dialect)
    names = {column.name for column in statement.find_all(sqlglot.exp.Column)}
    texts = {literal.name for literal in statement.find_all(sqlglot.exp.Literal)}
    assert set(model.features) <= names
    assert set(model.class_names()) <= texts
    assert sql.index("*/") > sql.index("ambiguous")
    assert ("${" in sql) == (dialect not in ("spark", "spark2", "hive", "databricks"))


def test_very_many_trees_and_values_on_their_cuts(engine):
    assert_as_predict(engine, *cases.many_trees())


def test_a_32_bit_float_on_a_cut():
    model, rows = cases.many_trees(5)
    assert_as_predict(in_duckdb, model, rows.astype("float32"))


def test_a_score_on_the_threshold_is_positive(engine):
    path = fitted("logistic").model.path
    rows = cases.people(20, 3)
    for score in cases.as_model(path).scores(rows)[:8]:
        assert_as_predict(engine, cases.as_model(path, score), rows)


def test_scores_near_zero_are_told_apart(engine):
    path = replace(cases.weighted_sum(X).path, coef=np.array([[1.0, 0.0]]))
    rows = pd.DataFrame({"x": [-1e5, -45.0, -35.0, 1e5]})
    assert_as_predict(engine, cases.as_model(path, threshold=np.exp(-40)), rows)


@pytest.mark.parametrize(
    ("known", "cells"),
    [
        (("1", "2.5", "10", None), [1.0, 2.5, 10.0, 100.0, np.nan]),
        (("007", "010"), [7, 10, 1]),
        (("0", "1", None), ["0", "abc", "1.00", "true", "-", "10"]),
        (("01", "1", "1.10", "1.1"), ["01", "1", "1.10", "1.1", "001"]),
        (("no", "yes"), [True, False]),
        (("Female", "Male"), ["F", "m", "woman", "x"]),
        (("aB3", "Ab3", "ab3"), ["aB3", "Ab3", "ab3", "AB3"]),
        (("0", "1", "3+"), [0.0, 1.0, 3.0]),
        ((), ["a", None]),
    ],
)
def test_categories_are_matched_as_predict_matches_them(engine, known, cells):
    model = cases.weighted_sum(X, CategoryEncoding("c", known), negative="0", positive="1")
    assert_as_predict(engine, model, pd.DataFrame({"x": 1, "c": cells}))


def test_merged_values(engine):
    merged = CategoryEncoding("c", ("a", "b"), same_as=(("wife", "a"), (None, "b")))
    rows = pd.DataFrame({"c": ["a", "b", "Wife", None, "other"]})
    assert_as_predict(engine, cases.weighted_sum(merged), rows)


def test_a_row_with_no_current_score_gets_no_decision(engine):
    rows = cases.people(4, 1).assign(rating=[600, np.nan, np.inf, 500])
    scored = engine(fitted("by-group").model, rows)
    for column in ("fairshift_score", "fairshift_decision"):
        assert scored[column].isna().tolist() == [False, True, True, False]


def test_sqlite_reads_no_text_as_zero():
    model = cases.weighted_sum(X)
    scores = in_sqlite(model, pd.DataFrame({"x": ["1.5", "", "N/A", "1,200"]}))["fairshift_score"]
    expected = model.scores(pd.DataFrame({"x": [1.5, np.nan, np.nan]}))
    np.testing.assert_allclose(scores, [*expected, np.nan])


@pytest.mark.parametrize(
    "rows",
    [{"y": [1]}, {"x": [1], "fairshift_score": [0.9]}, {"x": [1], "FAIRSHIFT_DECISION": [1]}],
)
def test_an_absent_column_or_an_earlier_score_is_an_error(engine, rows):
    with pytest.raises((duckdb.BinderException, sqlite3.Error, pd.errors.DatabaseError)):
        engine(cases.weighted_sum(X), pd.DataFrame(rows))


@pytest.mark.parametrize("table", ["main.people", '"main"."People"'])
def test_a_table_can_have_a_schema(engine, table):
    assert_as_predict(engine, cases.weighted_sum(X), pd.DataFrame({"x": [1, 2]}), table=table)


def test_a_tables_name_is_only_ever_a_name():
    model = cases.weighted_sum(X)
    assert 'FROM "hr"."order; --" AS' in model.to_sql("postgres", table="HR.order; --")
    for table in ("", "a..b", 'a"b', "a.b.c.d"):
        with pytest.raises(InputError, match="cannot be named"):
            model.to_sql("postgres", table=table)


def test_columns_that_differ_only_in_case_need_an_engine_that_tells_them_apart():
    model = cases.weighted_sum(X, replace(X, column="X"))
    assert '"X"' in model.to_sql("postgres")
    with pytest.raises(InputError, match="letter case"):
        model.to_sql("duckdb")


@pytest.mark.slow
def test_your_own_estimator_is_refused():
    table = cases.people(200, 0)[["group", "tests", "hired"]]
    study = Study(table, label="hired", positive="yes", protected="group")
    with pytest.raises(InputError, match="your own estimator"):
        study.tradeoff(model=LogisticRegression()).at(point=0).to_sql("duckdb")


def test_a_setting_its_pickle_its_file_and_the_command_agree(tmp_path, capsys):
    setting = fitted("additive")
    sql = setting.to_sql("postgres", table="hr.people")
    assert pickle.loads(pickle.dumps(setting)).to_sql("postgres", table="hr.people") == sql
    setting.save(tmp_path / "model.json")
    command = ["export", str(tmp_path / "model.json"), "--table", "hr.people", "--sql"]

    def status(*arguments):
        with pytest.raises(SystemExit) as stopped:
            main([*command, *arguments])
        return stopped.value.code

    assert status("postgres") == 0
    assert capsys.readouterr().out == sql
    assert status("postgres", "--out", str(tmp_path / "model.sql")) == 0
    assert (tmp_path / "model.sql").read_bytes() == sql.encode()
    assert status("postgress") == 2
    assert "snowflake" in capsys.readouterr().err
