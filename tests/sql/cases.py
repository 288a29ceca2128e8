"""Models of every kind with rows to score, for the tests and for `benchmarks/sql.py`."""

import warnings
from dataclasses import replace

import numpy as np
import pandas as pd

from fairshift import Study
from fairshift.metrics.operating import OperatingPoint
from fairshift.models.boosting import Booster, Tree
from fairshift.models.calibration import Link
from fairshift.models.curves import Curves
from fairshift.models.exported import ExportedModel
from fairshift.models.linear import LinearPath
from fairshift.models.model_path import Point
from fairshift.models.tilted import Forest, TiltedPath
from fairshift.people.encoding import CategoryEncoding, Encoder, NumberEncoding
from fairshift.people.labels import Outcome

POINT = (Point(None, 1.0),)
AWKWARD = [*"'\"`\\;\n\r\t%_?:[]é", "*/", "/*", "--", "\\'", "''", "$$", "\r\n", "{x}", "a", "B"]
FITS = {
    "additive": {"model": "additive"},
    "logistic": {"model": "logistic"},
    "trees": {"model": "trees", "notion": "odds"},
    "adjusted": {"model": "adjusted", "today": "rating", "today_threshold": 600},
    "by-group": {"model": "by-group", "today": "rating", "today_threshold": 600},
}


def people(rows, seed):
    random = np.random.default_rng(seed)
    group = random.choice(["north", "south", "west"], rows)
    years = (random.normal(8, 3, rows) + 2 * (group == "north")).round(1)
    team = random.choice(["Sales", "plant", "Zürich", "o'clock", None], rows)
    grade = random.choice([1, 2, 30, 10_000_000], rows)
    remote = random.random(rows) < 0.4
    seconds = random.integers(0, 900 * 86_400, rows)
    margin = np.abs(years - 7) / 2 + (team == "Sales") - (grade == 2) + remote + seconds / 4e7 - 2.5
    return pd.DataFrame(
        {
            "group": group,
            "Years": np.where(random.random(rows) < 0.1, np.nan, years),
            "tests": random.integers(0, 40, rows),
            "team": team,
            "grade": grade,
            "remote": remote,
            "applied": pd.Timestamp("2022-01-01") + pd.to_timedelta(seconds, "s"),
            "rating": (600 + 40 * margin + random.normal(0, 30, rows)).round(-1),
            "hired": np.where(random.logistic(size=rows) < margin, "yes", "no"),
        }
    )


def new_people():
    """Return rows with missing values, extremes, unseen categories and other spellings."""
    rows = people(300, 1)
    rows.loc[:9, "team"] = ["new", " sales ", "PLANT", "ZÜRICH", "N/A", "", "?", "NA", "nan", None]
    rows.loc[10:13, "Years"] = [1e6, -1e6, 0.0, np.nan]
    rows.loc[14:15, "grade"] = [7, 3]
    rows.loc[16:17, "applied"] = [pd.NaT, pd.Timestamp("1961-03-04")]
    rows.loc[18:19, "rating"] = [-5000, 5000]
    rows.loc[20, "group"] = "east"
    return rows


def fitted(kind, **more):
    ignored = [] if "today" in FITS[kind] else ["rating"]
    roles = {"label": "hired", "positive": "yes", "favourable": "yes", "protected": "group"}
    study = Study(people(500, 0), **roles, categorical="grade", ignore=ignored)
    tradeoff = study.tradeoff(**FITS[kind], **more)
    return tradeoff.at(point=len(tradeoff.points) // 2)


def as_model(path, threshold=0.5, negative="no", positive="yes", label="hired"):
    return ExportedModel(
        path, threshold, Outcome(label, (positive,), (negative,)), OperatingPoint()
    )


def weighted_sum(*encodings, **outcome):
    encoder = Encoder(encodings)
    weights = np.random.default_rng(0).normal(size=(1, len(encoder.names)))
    return as_model(LinearPath(encoder, POINT, weights, np.zeros(1), Curves(encoder)), **outcome)


def awkward(seed):
    """Return a model and rows whose headings, values and outcomes are full of SQL's own marks."""
    random = np.random.default_rng(seed)

    def text(start):
        return start + "".join(random.choice(AWKWARD, 5)) + random.choice(["z", "\\", "'", "*"])

    values = (*(text(f"v{index}") for index in range(5)), "${java:user.name}", None)
    number = NumberEncoding(text("n"), 1.0, 2.0, flags_missing=True, is_date=False)
    category = CategoryEncoding(text("c"), values)
    outcome = {"negative": text("no"), "positive": text("yes"), "label": text("label")}
    rows = pd.DataFrame({category.column: [*values, text("unseen")] * 3})
    rows[number.column] = random.normal(1, 4, len(rows))
    return weighted_sum(number, category, **outcome), rows


def many_trees(count=1100, link=None):
    """Return more trees than SQLite or Python can nest, with one that is 60 splits deep."""
    random = np.random.default_rng(0)
    encoding = NumberEncoding("x", 0.1, 0.7, flags_missing=False, is_date=False)

    def chain(splits):
        """Return a tree whose left children are splits, at ever lower tenths."""
        left = np.zeros(2 * splits + 1, int)
        at_splits = 2 * np.arange(splits)
        left[at_splits] = at_splits + 2
        value = random.normal(0, 0.03, len(left))
        cuts = np.sort(random.choice(np.arange(-40, 40), splits, replace=False))[::-1] / 10
        value[at_splits] = encoding.standard(cuts)
        return Tree(np.zeros_like(left), value, left, np.maximum(left - 1, 0))

    booster = Booster(np.zeros(1, int), np.ones(1), 0.0, (chain(60), *map(chain, [1] * count)))
    path = TiltedPath(Encoder((encoding,)), POINT, Forest(booster, ()), np.zeros((1, 0)), (link,))
    return as_model(path), pd.DataFrame({"x": np.arange(-41, 41) / 10})


def far_tilted(model):
    """Return a tilted model whose link is taken far into both of its tails."""
    path = replace(model.path, tilts=model.path.tilts * 30, links=(Link(0.004, 0.05, 0.1),))
    return as_model(path)


def disagreement(model, rows, scored):
    """Return the largest difference from `predict`'s scores, and how many decisions differ."""
    with warnings.catch_warnings(action="ignore"):  # of unseen categories
        scores = model.scores(rows, any_scale=True).to_numpy()
        decisions = model.predict(rows, any_scale=True).to_numpy()
    assert list(scored) == [*rows, "fairshift_score", "fairshift_decision"]
    error = np.abs(scored["fairshift_score"].to_numpy(float) - scores).max()
    return error, int((scored["fairshift_decision"].to_numpy() != decisions).sum())
