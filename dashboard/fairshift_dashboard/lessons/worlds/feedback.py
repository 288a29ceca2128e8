"""A recommender that is retrained on the clicks that it caused."""

import numpy as np
from scipy.stats import entropy

from fairshift.arrays import Floats

TOPICS = ("sport", "music", "food", "travel", "science", "films", "history", "gardens")
APPEAL = np.linspace(0.5, 0.29, len(TOPICS))
ROUNDS = 40
_SHOWN = 20_000


def shares_shown(exploration: float, seed: int = 0) -> Floats:
    """Each round shows topics in proportion to the last one's clicks, but for a random share."""
    rng, even = np.random.default_rng(seed), np.full(len(TOPICS), 1 / len(TOPICS))
    shares = [even]
    for _ in range(ROUNDS):
        clicks = rng.binomial(rng.multinomial(_SHOWN, shares[-1]), APPEAL)
        shares.append((1 - exploration) * clicks / clicks.sum() + exploration * even)
    return np.array(shares)


def variety(shares: Floats) -> Floats:
    """The number of equally shown topics that would be as varied."""
    return np.exp(entropy(shares, axis=-1))


def wanted() -> Floats:
    """Each topic's share of clicks if all were shown alike."""
    return APPEAL / APPEAL.sum()
