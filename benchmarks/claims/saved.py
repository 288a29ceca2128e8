"""Are a frontier's figures those of the model that is saved? Its accuracy on 40,000 new people.

A third of the worlds are already fair, so that their constraint has only noise to follow.
"""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy.special import expit

from benchmarks.claims.trial import Claim
from fairshift import Study

_NEW_PEOPLE = 40_000
_FAR_UNDER = 0.03
_FIRST_SEED = 9000  # the rule was worked out on lower seeds


def people(seed: int, rows: int, part: int) -> pd.DataFrame:
    """The `seed` decides the world, and each `part` is a fresh draw from it."""
    world, rng = np.random.default_rng(seed), np.random.default_rng([seed, part])
    columns, share = int(world.integers(2, 7)), world.uniform(0.25, 0.5)
    weights = world.normal(size=columns) * (world.random(columns) < 0.7)
    weights[0] = world.uniform(1, 2)
    leans = world.uniform(-0.2, 0.6, columns) * (seed % 3 > 0)
    is_behind = rng.random(rows) < share
    x = rng.normal(size=(rows, columns)) - np.outer(is_behind, leans)
    is_repaid = rng.random(rows) < expit(x @ weights + world.uniform(-1, 1))
    frame = pd.DataFrame(x).add_prefix("x")
    return frame.assign(group=np.where(is_behind, "B", "A"), repaid=is_repaid.astype(int))


def errors(seed: int, model: str) -> dict[str, tuple[bool, float]]:
    """By choice: whether the interval holds the true accuracy, and the true less the reported."""
    rows, rate = (1500, 3000, 6000, 3000)[seed % 4], (0.5, "labels", None, 0.3, 0.7)[seed % 5]
    study = Study(people(seed, rows, 0), label="repaid", positive=1, protected="group")
    result, new = study.tradeoff(model=model, rate=rate), people(seed, _NEW_PEOPLE, 1)
    choices = {"the strictest point": result.at(point=0)}
    choices["a search's choice"] = result.find(min_impact_ratio=0.8)
    choices["no constraint"] = result.at(point=len(result.points) - 1)
    found = {}
    for name, setting in choices.items():
        truth = float((setting.predict(new) == new["repaid"]).mean())
        low, high = setting.to_dict()["scorecard"]["intervals"]["accuracy"]
        found[name] = low <= truth <= high, truth - setting.scorecard.accuracy
    return found


def claims(worlds: int) -> Iterator[Claim]:
    seeds = range(_FIRST_SEED, _FIRST_SEED + max(worlds // 20, 1))
    for model in ("additive", "logistic", "trees"):
        found = [errors(seed, model) for seed in seeds]
        for choice in found[0]:
            is_inside, misses = zip(*(each[choice] for each in found), strict=True)
            world = f"{model}, {choice}"
            yield Claim("The saved model's accuracy is in the interval", world, is_inside, 1, 0.9)
            statement = f"It is 3 points under the figure (at worst {-100 * min(misses):.1f})"
            yield Claim(statement, world, [each < -_FAR_UNDER for each in misses], at_most=0)
