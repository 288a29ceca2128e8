"""Groups known only as chances, in synthetic worlds whose true ratio is just under 0.8."""

from collections.abc import Iterator
from itertools import product

import numpy as np
import pandas as pd
from scipy.special import expit, logit, ndtri

from benchmarks.claims.trial import Claim
from fairshift import Study

MINORITY, MAJORITY_RATE, TRUE_RATIO = 0.25, 0.7, 0.77
# For the majority and the minority, the correlation of the score with seeming to be a minority.
PROXIES = {
    "tells only the group": (0, 0),
    "also leans with the score": (-0.3, -0.3),
    "a minority fares worst among the majority": (0, 0.6),
}


def world(seed: int, people: int, leanings: tuple[float, float]) -> pd.DataFrame:
    """The chances are honest in every world: of those given 30%, 30% are in the minority."""
    rng = np.random.default_rng(seed)
    is_minority, (noise, own) = rng.random(people) < MINORITY, rng.normal(size=(2, people))
    chance = expit(2 * (noise + 2 * is_minority - 1) + logit(MINORITY))
    lean, rate = np.take(leanings, is_minority), MAJORITY_RATE * TRUE_RATIO**is_minority
    is_approved = lean * noise + np.sqrt(1 - lean**2) * own + ndtri(rate) > 0
    return pd.DataFrame({"approved": 1 * is_approved, "p_minor": chance, "p_major": 1 - chance})


def claims(worlds: int) -> Iterator[Claim]:
    roles = {"group": {"race": ["p_minor", "p_major"]}, "favourable": 1}
    for (name, leanings), people in product(PROXIES.items(), (300, 1000, 10_000)):
        studies = (Study(world(seed, people, leanings), **roles) for seed in range(worlds // 5))
        findings = [each.audit(prediction="approved").finding for each in studies]
        tried = f"{name}, {people:,} people"
        meets = [each.verdict == "meets" for each in findings]
        yield Claim(f"A ratio of {TRUE_RATIO} meets 0.8", tried, meets, at_most=0)
        # No method can see through the last kind, so this has no bar.
        yield Claim("It fails", tried, [each.verdict == "fails" for each in findings], at_most=1)
