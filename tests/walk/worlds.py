"""Where a walk starts: a small synthetic table under each kind of role."""

from dataclasses import dataclass, field, replace
from datetime import date

import numpy as np
import pandas as pd
from scipy.special import expit

from fairshift.metrics.operating import OperatingPoint
from fairshift.people.roles import AuditedColumn, OneHot, Today, Where
from fairshift_dashboard.lessons.catalogue import LESSONS
from fairshift_dashboard.uploads import LogFile, Upload
from fairshift_dashboard.visit import Visit
from tests.people import payroll
from tests.visits import pin


def loans(rows=360, seed=0):
    """Return applicants with a column for every role. `approved` follows from `score`."""
    rng = np.random.default_rng(seed)
    is_male = rng.random(rows) < 0.55
    income = rng.normal(size=rows) + 0.6 * is_male
    debt = rng.normal(size=rows)
    worth = 1.4 * income - debt
    score = (600 + 40 * (worth + rng.normal(size=rows))).round()
    likely_black = rng.beta(0.5, 0.8, rows).round(3)
    return pd.DataFrame(
        {
            "id": 1000 + np.arange(rows),
            "sex": np.where(is_male, "male", "female"),
            "race": rng.choice(["white", "black", "asian"], rows, p=[0.5, 0.3, 0.2]),
            "age": rng.integers(20, 70, rows),
            "income": income.round(2),
            "debt": debt.round(2),
            "region": rng.choice(["north", "south"], rows),
            "score": score,
            "approved": np.where(score >= 610, "yes", "no"),
            "repaid": np.where(rng.random(rows) < expit(worth), "yes", "no"),
            "p_black": likely_black,
            "p_white": (1 - likely_black).round(3),
            "people": rng.integers(1, 4, rows),
            "weight": rng.uniform(0.5, 2, rows).round(2),
            "customer": [f"C{number}" for number in rng.integers(0, rows // 2, rows)],
            "date": pd.Timestamp("2024-01-01") + pd.to_timedelta(rng.integers(0, 90, rows), "D"),
        }
    )


def pay(rows=240, seed=0):
    rng = np.random.default_rng(seed)
    bonus = rng.integers(0, 4, rows) * 500
    return payroll(rows, seed=seed).assign(bonus=bonus, hours=rng.choice([20, 30, 40], rows))


@dataclass(frozen=True)
class World:
    """A visit, the pages that suit it, and a `second` table with the same columns."""

    visit: Visit
    pages: tuple[str, ...]
    second: pd.DataFrame
    open_tabs: dict[str, int] = field(default_factory=dict)  # the position of each, by its key


def _world(pages, make=loans, columns=None, **roles):
    first, second = (make(seed=seed) for seed in (0, 1))
    if columns:
        first, second = first[columns], second[columns]
    visit = Visit()
    visit.open_upload(Upload("first.csv", first.to_csv(index=False).encode()))
    if roles:
        visit.is_asking = False
        visit.assign(**roles)
    return World(visit, tuple(pages.split()), second)


def _lending(pages, *further_columns, **roles):
    columns = ["sex", "income", "debt", "region", "repaid", *further_columns]
    usual = {"label": "repaid", "positive": ("yes",), "favourable": "yes", "protected": ("sex",)}
    return _world(pages, columns=columns, **usual | roles)


def _deciding(world):
    world.visit.set_current_process(Today("approved", False, favoured=("yes",)))
    return world


def _scoring(world):
    world.visit.set_current_process(Today("score", True, threshold=610.0))
    return world


def label():
    return _lending("tradeoff audit review data", "race", "age", protected=("race", "age"))


def current_decisions():
    return _deciding(_lending("audit tradeoff review data", "approved", "score", ignore=("score",)))


def current_scores():
    world = _lending("tradeoff audit review data", "score", "approved", ignore=("approved",))
    return _scoring(world)


def group_probabilities():
    columns = ("p_black", "p_white")
    roles = {"one_hot": (OneHot("group", columns),), "protected": ("group",)}
    return _scoring(_lending("audit tradeoff review data", "score", *columns, **roles))


def counts():
    return _deciding(_lending("audit data tradeoff review", "approved", "people", count="people"))


def weights():
    return _scoring(_lending("audit tradeoff review shift", "score", "weight", weight="weight"))


def repeated_people():
    roles = {"person": "customer", "ignore": ()}
    return _deciding(_lending("audit tradeoff review data", "approved", "customer", **roles))


def new_population():
    return _lending("shift tradeoff review audit", new_where=Where("region", ("south",)))


def log():
    audited = AuditedColumn("score", is_score=True)
    world = _lending("monitor audit data", "id", "date", "score", audited=audited)
    world.visit.decide_column_at(OperatingPoint(610.0))
    world.visit.watch(period="date")
    return world


def log_without_outcomes():
    audited = AuditedColumn("approved", is_score=False, favoured=("yes",))
    columns = ["id", "date", "sex", "income", "approved"]
    world = _world("monitor audit tradeoff", columns=columns, protected=("sex",), audited=audited)
    world.visit.watch(period="date")
    return world


def pay_with_parts_and_hours():
    roles = {"protected": ("sex",), "audited": AuditedColumn("pay", is_score=True)}
    world = _world("audit review data", pay, **roles)
    visit = world.visit
    visit.view = visit.view.auditing(amount=["pay", "bonus"], per="hours", within=["grade"])
    return world


def guided_start():
    return _world("data audit tradeoff")


def guided_start_on_counts():
    def hires(seed):
        hired = np.random.default_rng(seed).integers(20, 60, 4)
        groups = {"sex": ["male", "female"] * 2, "site": ["east", "east", "west", "west"]}
        return pd.DataFrame(groups | {"applicants": [200, 150, 180, 120], "hired": hired})

    return _world("data audit review", hires)


def lessons():
    return _lending(" ".join(lesson.route for lesson in LESSONS))


def _showing(view):
    world = _lending("tradeoff")
    world.visit.select(shows=view)
    return world


def inside_the_model():
    return _showing("inside")


def one_person():
    return _showing("person")


def alternatives():
    world = _deciding(_lending("tradeoff", "approved"))
    world.visit.seek(is_shown=True)
    return world


def late_outcomes():
    world = log_without_outcomes()
    outcomes = loans()[["id", "repaid"]].to_csv(index=False).encode()
    world.visit.add_log_file(LogFile("labels", Upload("outcomes.csv", outcomes)))
    world.visit.watch(key="id", label="repaid", wanted="yes")
    return replace(world, pages=("monitor",))


def signed_review():
    world = _lending("review")
    pin(world.visit, "Signed")
    world.visit.review = world.visit.review.choosing("Signed", date(2026, 1, 2))
    return world


def shift_methods():
    return replace(new_population(), pages=("shift",), open_tabs={"shift part": 1})


def merging_groups():
    world = _lending("data", "race", "p_black", "p_white", protected=("race",))
    return replace(world, open_tabs={"data part": 1})


WORLDS = (
    label,
    current_decisions,
    current_scores,
    group_probabilities,
    counts,
    weights,
    repeated_people,
    new_population,
    log,
    log_without_outcomes,
    pay_with_parts_and_hours,
    guided_start,
    guided_start_on_counts,
)
# These start at controls that lie too deep for a short walk to reach.
DEEP_WORLDS = (
    lessons,
    inside_the_model,
    one_person,
    alternatives,
    late_outcomes,
    signed_review,
    shift_methods,
    merging_groups,
)
