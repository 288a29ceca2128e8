"""Three synthetic towns, in which living in the north is a proxy for being in group A."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import expit

from fairshift.arrays import Floats, Mask
from fairshift.metrics.counts import Counts, stack_counts
from fairshift_dashboard.lessons.worlds.fitted import Traced, fit_and_count

STRENGTHS = np.linspace(0, 1, 21)  # of the proxy: at 0 it is useless, and at 1 it gives the group
_PEOPLE = 8000
_FEATURES = ["test score", "lives north"]


def _lives_north(rng: np.random.Generator, in_a: Mask, share_matching: float) -> Mask:
    """Return who lives north: this share of A does, and this share of B does not."""
    matches_group = rng.random(_PEOPLE) < share_matching
    return in_a == matches_group


def _town(
    rng: np.random.Generator, in_a: Mask, score: Floats, north: Mask, log_odds: Floats
) -> pd.DataFrame:
    """Return the table, with each outcome drawn from its `log_odds` of acceptance."""
    is_accepted = rng.random(len(in_a)) < expit(log_odds)
    return pd.DataFrame(
        {
            "test score": score.round(3),
            "lives north": north.astype(int),
            "group": np.where(in_a, "A", "B"),
            "outcome": np.where(is_accepted, "accept", "reject"),
        }
    )


def biased_town(strength: float, seed: int = 0) -> pd.DataFrame:
    """Return a town whose groups are equally able, but whose past decisions preferred A."""
    rng = np.random.default_rng(seed)
    in_a = rng.random(_PEOPLE) < 0.5
    score = rng.normal(size=_PEOPLE)
    north = _lives_north(rng, in_a, (1 + strength) / 2)
    log_odds = 2 * score + 3 * (in_a - 0.5)
    return _town(rng, in_a, score, north, log_odds)


def growing_proxy(seed: int = 0, strengths: Floats = STRENGTHS) -> Counts:
    """Return the counts of an unconstrained model of the biased town, at each of `strengths`."""
    counts = []
    for strength in strengths:
        traced = fit_and_count(biased_town(strength, seed), _FEATURES, n_points=2)
        counts.append(traced.counts[-1])
    return stack_counts(counts)


def graded_town(seed: int = 0) -> pd.DataFrame:
    """Return a town where A has the better scores and grades, and past decisions preferred A."""
    rng = np.random.default_rng(seed)
    in_a = rng.random(_PEOPLE) < 0.5
    lead_of_a = [0.8, 1, -0.1]  # standard deviations, in test score, grades and interview
    score, grades, interview = rng.normal(size=(3, _PEOPLE)) + np.outer(lead_of_a, in_a - 0.5)
    north = _lives_north(rng, in_a, 0.7)
    log_odds = 1.5 * score + 0.3 * grades + interview + 1.5 * (in_a - 0.5)
    town = _town(rng, in_a, score, north, log_odds)
    return town.assign(grades=grades.round(2), interview=interview.round(2))


def uneven_town(seed: int = 0) -> pd.DataFrame:
    """Return a town where B scores lower, and mostly lives south.

    Newcomers, of both groups, score low and live north.
    """
    rng = np.random.default_rng(seed)
    in_a = rng.random(_PEOPLE) < 0.5
    is_newcomer = rng.random(_PEOPLE) < 0.12
    mean_score = np.where(is_newcomer, -0.3, in_a - 0.5)
    score = rng.normal(size=_PEOPLE) + mean_score
    north = is_newcomer | _lives_north(rng, in_a, 0.85)
    town = _town(rng, in_a, score, north, log_odds=3 * score)
    return town.assign(newcomer=np.where(is_newcomer, "yes", "no"))


@dataclass(frozen=True, eq=False)
class OnAverage:
    """A path of models for the uneven town.

    `twins_split` has, for each point, the share whose decision would change with their postcode.
    """

    traced: Traced
    twins_split: Floats


def fair_on_average(seed: int = 0) -> OnAverage:
    traced = fit_and_count(uneven_town(seed), _FEATURES, n_points=21, also=("newcomer",))
    people = traced.held_out
    twins = people.assign(**{"lives north": 1 - people["lives north"]})
    twin_differs = traced.decisions(people) != traced.decisions(twins)
    return OnAverage(traced, np.mean(twin_differs, axis=1))
