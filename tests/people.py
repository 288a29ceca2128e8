"""A small synthetic table of applicants, which many tests share."""

import numpy as np
import pandas as pd
from scipy.special import expit

from fairshift.analyses.settings import Settings, Sources
from fairshift.tables.roles import Roles
from fairshift.tables.table import table_from_frame

ROLES = Roles("hired", ("yes",), protected=("sex",))
SETTINGS = Settings(ROLES)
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
