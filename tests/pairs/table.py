"""A small synthetic table of loans, with a column for each kind of role."""

import numpy as np
import pandas as pd
from scipy.special import expit

ROWS = 500
FEATURES = ["income", "debt", "branch"]
ALWAYS = [*FEATURES, "sex", "repaid"]  # any other column is there only if an option names it


def loans(seed, rows=ROWS, drift=0.0):
    """Return loans whose current score marks women down. `drift` raises the incomes."""
    rng = np.random.default_rng(seed)
    is_woman = rng.random(rows) < 0.45
    is_online = rng.random(rows) < 0.4
    income = rng.normal(size=rows) - 0.5 * is_woman + 0.6 * is_online + drift
    debt = rng.normal(size=rows)
    branch = rng.integers(1, 4, rows)
    merit = income - 2 * debt + 0.5 * (branch == 2)
    repaid = merit + rng.logistic(size=rows) > 0
    score = expit(merit - 0.8 * is_woman + rng.normal(size=rows)).round(3)
    second_score = expit(merit + rng.normal(size=rows)).round(3)
    age = rng.integers(20, 70, rows)
    share_north = rng.beta(0.3, 0.3, rows).round(2)
    hours = rng.choice([20, 30, 40], rows)
    grade = rng.choice(["junior", "senior"], rows)
    hourly = 20 + 8 * (grade == "senior") - 2 * is_woman + rng.normal(size=rows)
    people = rng.integers(1, 3, rows)
    day = pd.Timestamp("2023-01-01") + pd.to_timedelta(rng.integers(0, 365, rows), "D")
    return pd.DataFrame(
        {
            "income": (50 + 10 * income).round(1),
            "debt": (20 + 4 * debt).round(1),
            "branch": branch,
            "sex": np.where(is_woman, "female", "male"),
            "repaid": np.where(repaid, "yes", "no"),
            "date of birth": pd.to_datetime([f"{2022 - years}-06-15" for years in age]),
            "religion": rng.choice(["one", "other"], rows),
            "north": share_north,
            "south": (1 - share_north).round(2),
            "urban": (share_north > 0.5).astype(int),
            "rural": (share_north <= 0.5).astype(int),
            "noise": rng.normal(size=rows).round(2),
            "product": rng.choice(["loan", "card"], rows, p=[0.9, 0.1]),
            "channel": np.where(is_online, "online", "desk"),
            "customer": [f"c{seed}-{number}" for number in rng.integers(0, 3 * rows, rows)],
            "case": [f"k{seed}-{number}" for number in range(rows)],
            "opened": day,
            "decided": day,
            "people": people,
            "chosen": rng.binomial(people, score),
            "survey weight": rng.uniform(0.5, 2, rows).round(2),
            "loss": rng.uniform(1, 5, rows).round(1),
            "margin": rng.uniform(1, 2, rows).round(1),
            "score": score,
            "second score": second_score,
            "risk": (1 - score).round(3),
            "decision": np.where(score >= 0.5, "yes", "no"),
            "second decision": np.where((score >= 0.5) & (second_score >= 0.5), "yes", "no"),
            "letter": np.where(score >= 0.5, "A", "B"),
            "pay": (hourly * hours).round(),
            "bonus": rng.choice([0, 50, 100], rows),
            "hours": hours,
            "grade": grade,
            "team": rng.choice(["sales", "support"], rows),
        }
    )
