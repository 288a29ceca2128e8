"""A small synthetic table of applicants, which many tests share."""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.special import expit

from fairshift import Study
from fairshift.cohort.analysis_settings import Sources
from fairshift.cohort.build import build_cohort
from fairshift.cohort.plan import make_plan, validation_folds
from fairshift.people.roles import Roles
from fairshift.questions.analysis.audited import audit_model
from fairshift.reading.table import table_from_frame

ROLES = Roles("hired", ("yes",), protected=("sex",))
FLAGS = ["--label", "hired", "--positive", "yes", "--protected", "sex"]


def applicants(n=600, seed=0):
    rng = np.random.default_rng(seed)
    male = rng.random(n) < 0.6
    years = np.round(rng.normal(8, 3, n) + 3 * male, 1)
    test = np.round(rng.normal(1500, 400, n), 2)
    team = rng.choice(["sales", "plant", "office"], n)
    chance = expit((years - 10) / 2 + (test - 1500) / 300 + (team == "sales"))
    return pd.DataFrame(
        {
            "age": rng.integers(18, 70, n),
            "sex": np.where(male, "male", "female"),
            "years": years,
            "test score": test,
            "team": team,
            "hired": np.where(rng.random(n) < chance, "yes", "no"),
        }
    )


def sources(frame, **others):
    tables = {name: table_from_frame(other, name) for name, other in others.items()}
    return Sources(table_from_frame(frame), **tables)


def codes(notices):
    return {notice.code for notice in notices}


def examined(result):
    """An audit or a setting, as the searches for slices, neighbours and one person take it."""
    return audit_model(result.analysis, result.index) if hasattr(result, "c") else result.analysis


def planned(frame, new=None, **roles):
    """Which rows fit and which are scored, and the folds on which settings are chosen."""
    given = sources(frame) if new is None else sources(frame, new=new)
    cohort = build_cohort(given, replace(ROLES, **roles))
    split = make_plan(cohort, 0)
    return split, validation_folds(cohort, split.final, 0)


def study(frame=None, **more):
    roles = {"label": "hired", "positive": "yes", "protected": "sex"}
    return Study(applicants() if frame is None else frame, **roles | more)


def lopsided(n=6000, share=0.1, seed=0, signal=1.5):
    """The share `share` is hired. Merit is the planted signal, and only `years` differs by sex."""
    rng = np.random.default_rng(seed)
    male = rng.random(n) < 0.7
    years, merit, area = rng.normal(size=(3, n)) + np.outer([1, 0, 1.2], male)
    worth = signal * (0.7 * years + 0.7 * merit) + rng.logistic(size=n)
    columns = {"years": years, "merit": merit, "area": area}
    return (
        pd.DataFrame(columns)
        .round(3)
        .assign(
            sex=np.where(male, "male", "female"),
            hired=np.where(worth > np.quantile(worth, 1 - share), "yes", "no"),
        )
    )


def old_and_new():
    new = applicants(1600, seed=1).query("age < 45 or team == 'sales'")
    return applicants(1200), new.reset_index(drop=True)


def scored(n=600, seed=0):
    people = applicants(n, seed)
    return people.assign(score=(people["years"] * 40 + people["test score"] / 3).round())


BERKELEY = {
    "men": [(512, 825), (353, 560), (120, 325), (138, 417), (53, 191), (22, 373)],
    "women": [(89, 108), (17, 25), (202, 593), (131, 375), (94, 393), (24, 341)],
}


def berkeley():
    rows = [
        (sex, department, "admit" if at < admitted else "reject")
        for sex, counts in BERKELEY.items()
        for department, (admitted, applied) in zip("ABCDEF", counts, strict=True)
        for at in range(applied)
    ]
    return pd.DataFrame(rows, columns=["sex", "department", "decision"])


def decided(**groups):
    """A log from each group's (favoured, people)."""
    rows = [
        (name.replace("_", " "), "hired" if at < hired else "rejected")
        for name, (hired, people) in groups.items()
        for at in range(people)
    ]
    return pd.DataFrame(rows, columns=["group", "decision"])


def hiring_log():
    """No outcomes. The last column looks like a label, and has the other tone."""
    log = decided(female=(40, 200), male=(120, 300))
    return pd.DataFrame(
        {
            "sex": log["group"],
            "years": np.arange(500) * 7 % 23,
            "selected": (log["decision"] == "hired").astype(int),
            "previously_rejected": (np.arange(500) % 3 == 0).astype(int),
        }
    )


def lending(n=12_000, seed=0, bias=1.0, gap=0.0):
    """Today's score has `bias` from a postcode that predicts nothing.

    `gap` is a real difference.
    """
    rng = np.random.default_rng(seed)
    is_a = rng.random(n) < 0.6
    income, debt, postcode = rng.normal(size=(3, n)) + np.outer([gap, 0, 2], is_a)
    worth = 1.2 * income - 0.9 * debt
    columns = {"income": income, "debt": debt, "postcode": postcode}
    return (
        pd.DataFrame(columns)
        .round(3)
        .assign(
            group=np.where(is_a, "A", "B"),
            score=(600 + 40 * (worth + bias * postcode)).round(2),
            repaid=np.where(worth + rng.logistic(size=n) > -0.5, "yes", "no"),
        )
    )


def lender(frame, **more):
    return Study(frame, **{"label": "repaid", "positive": "yes", "protected": "group"} | more)


def monthly_log(months=6, each=2000, seed=0, start="2024-01-01"):
    """A steady process. `id` rises with time."""
    rng, rows = np.random.default_rng(seed), months * each
    firsts = pd.date_range(start, periods=months, freq="MS").repeat(each)
    income, debt = rng.normal(size=(2, rows)).round(2)
    score = expit(1.5 * income - debt).round(3)
    return pd.DataFrame(
        {
            "id": np.arange(rows),
            "date": firsts + pd.to_timedelta(rng.integers(0, 28, rows), "D"),
            "group": rng.choice(["A", "B"], rows),
            "income": income,
            "debt": debt,
            "score": score,
            "repaid": np.where(rng.random(rows) < score, "yes", "no"),
        }
    )


def students(n=3000, seed=0):
    """Men have the better grades, which matter a little. The middle ages do best."""
    rng = np.random.default_rng(seed)
    male = rng.random(n) < 0.6
    test, grades, interview = rng.normal(size=(3, n)) + np.outer([0.7, 1.2, -0.1], male)
    age, team = rng.integers(20, 70, n), rng.choice(["sales", "plant", "office"], n)
    merit = 1.3 * test + 0.3 * grades + interview + 2 * np.exp(-(((age - 50) / 12) ** 2)) - 2
    columns = {"test": test, "grades": grades, "interview": interview, "age": age, "team": team}
    return (
        pd.DataFrame(columns)
        .round(2)
        .assign(
            bonus=np.where(rng.random(n) < 0.8, 0, rng.integers(1, 90, n)),
            sex=np.where(male, "male", "female"),
            hired=np.where(merit + (team == "sales") + rng.logistic(size=n) > 0, "yes", "no"),
        )
        .assign(interview=lambda rows: rows["interview"].mask(rng.random(n) < 0.05))
    )


def payroll(n=1000, gap=0.06, seed=0):
    """Women are paid `gap` less like for like, and are in lower grades. Pay is skewed."""
    rng = np.random.default_rng(seed)
    female, years = rng.random(n) < 0.4, rng.gamma(3, 3, n).round(1)
    grade = rng.binomial(3, np.where(female, 0.35, 0.5))
    pay = 36_000 * np.exp(0.2 * grade + 0.01 * years + rng.gamma(4, 0.06, n) - 0.24)
    return pd.DataFrame(
        {
            "sex": np.where(female, "female", "male"),
            "grade": np.array(["junior", "middle", "senior", "lead"])[grade],
            "years": years,
            "team": rng.choice(["sales", "plant", "office"], n),
            "pay": (pay * (1 - gap * female)).round(),
        }
    )
