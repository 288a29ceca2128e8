"""A recommender that is retrained on the clicks that it caused."""

from typing import NamedTuple

import numpy as np
from scipy.stats import entropy

from fairshift.arrays import Floats, Ints

TOPICS = ("sport", "music", "food", "travel", "science", "films", "history", "gardens")
APPEAL = np.linspace(0.5, 0.29, len(TOPICS))  # each topic's probability of a click when shown
ROUNDS = 40
_IMPRESSIONS = 20_000  # in each round


class Feeds(NamedTuple):
    """Each topic's share of the feed, and its clicks, by (round, topic). The last has no clicks."""

    shares: Floats
    clicks: Ints


def recommend(exploration: float, seed: int = 0) -> Feeds:
    """Return what is shown and clicked in each round.

    A round shows topics in proportion to the last round's clicks, except for the share
    `exploration`, which is spread evenly.
    """
    rng = np.random.default_rng(seed)
    even = np.full(len(TOPICS), 1 / len(TOPICS))
    shares = [even]
    clicks_by_round = []
    for _ in range(ROUNDS):
        impressions = rng.multinomial(_IMPRESSIONS, shares[-1])
        clicks = rng.binomial(impressions, APPEAL)
        clicks_by_round.append(clicks)
        shares.append((1 - exploration) * clicks / clicks.sum() + exploration * even)
    return Feeds(np.array(shares), np.array(clicks_by_round))


def variety(shares: Floats) -> Floats:
    """Return the perplexity: the number of equally shown topics that would be as varied."""
    return np.exp(entropy(shares, axis=-1))


def wanted() -> Floats:
    """Return each topic's share of the clicks if all were shown equally."""
    return APPEAL / APPEAL.sum()
