"""Two synthetic towns in which a postcode stands in for a group."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import expit

from fairshift.arrays import Floats
from fairshift.metrics.counts import Counts, stack_counts
from fairshift_dashboard.lessons.worlds.fitted import Traced, fit_and_count

STRENGTHS = np.linspace(0, 1, 21)
_PEOPLE = 8000


def _town(
    rng: np.random.Generator, in_a: np.ndarray, score: Floats, north: np.ndarray, merit: Floats
) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "test score": score.round(3),
            "lives north": north.astype(int),
            "group": np.where(in_a, "A", "B"),
            "outcome": np.where(rng.random(len(in_a)) < expit(merit), "accept", "reject"),
        }
    )


def biased_town(strength: float, seed: int = 0) -> pd.DataFrame:
    """The groups are equally able, but past decisions favoured A."""
    rng = np.random.default_rng(seed)
    in_a, score = rng.random(_PEOPLE) < 0.5, rng.normal(size=_PEOPLE)
    north = in_a == (rng.random(_PEOPLE) < (1 + strength) / 2)
    return _town(rng, in_a, score, north, 2 * score + 3 * (in_a - 0.5))


def growing_proxy(seed: int = 0) -> Counts:
    """An unconstrained model that never sees the group, at each of the `STRENGTHS`."""
    towns = (biased_town(strength, seed) for strength in STRENGTHS)
    return stack_counts(
        [fit_and_count(t, ["test score", "lives north"], 2).counts[-1] for t in towns]
    )


def graded_town(seed: int = 0) -> pd.DataFrame:
    """A has the better schools, and so better grades and scores. Past decisions favoured A too."""
    rng = np.random.default_rng(seed)
    in_a = rng.random(_PEOPLE) < 0.5
    score, grades, interview = rng.normal(size=(3, _PEOPLE)) + np.outer([0.8, 1, -0.1], in_a - 0.5)
    north = in_a == (rng.random(_PEOPLE) < 0.7)
    merit = 1.5 * score + 0.3 * grades + interview + 1.5 * (in_a - 0.5)
    town = _town(rng, in_a, score, north, merit)
    return town.assign(grades=grades.round(2), interview=interview.round(2))


def uneven_town(seed: int = 0) -> pd.DataFrame:
    """B scores lower, and most live south. Newcomers, of both groups, score low and live north."""
    rng = np.random.default_rng(seed)
    in_a, newcomer = rng.random(_PEOPLE) < 0.5, rng.random(_PEOPLE) < 0.12
    score = rng.normal(size=_PEOPLE) + np.where(newcomer, -0.3, in_a - 0.5)
    north = newcomer | (in_a == (rng.random(_PEOPLE) < 0.85))
    return _town(rng, in_a, score, north, 3 * score).assign(
        newcomer=np.where(newcomer, "yes", "no")
    )


@dataclass(frozen=True, eq=False)
class OnAverage:
    """`twins_split` is the share whose decision would change if only their postcode did."""

    traced: Traced
    twins_split: Floats


def fair_on_average(seed: int = 0) -> OnAverage:
    traced = fit_and_count(uneven_town(seed), ["test score", "lives north"], 21, also=("newcomer",))
    rows = traced.held_out
    twins = rows.assign(**{"lives north": 1 - rows["lives north"]})
    return OnAverage(traced, np.mean(traced.decisions(rows) != traced.decisions(twins), axis=1))
