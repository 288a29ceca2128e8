"""A frozen model meets a small group whose records slowly thin out."""

from functools import cache

import numpy as np
import pandas as pd

from fairshift.metrics.counts import Counts, People, stack_counts
from fairshift.people.groups import attributes_from

MONTHS = 13  # the launch, and a year after it
_ROWS_PER_MONTH = 6000
_SHARE_IN_B = 0.1


@cache
def decaying_log(seed: int = 0) -> pd.DataFrame:
    """Return a log of decisions and outcomes, in which everyone is equally able throughout.

    Each month more of group B have a gap in their history, which the model holds against them.
    Meanwhile the test that everyone takes gets a little less noisy.
    """
    rng = np.random.default_rng(seed)
    n_rows = MONTHS * _ROWS_PER_MONTH
    month = np.repeat(np.arange(MONTHS), _ROWS_PER_MONTH)
    years = month / (MONTHS - 1)
    is_b = rng.random(n_rows) < _SHARE_IN_B
    ability = rng.normal(size=n_rows)
    has_gap = rng.random(n_rows) < 0.02 + 0.6 * years * is_b
    test_noise = 0.6 - 0.045 * years
    test = ability + rng.normal(size=n_rows) * test_noise
    return pd.DataFrame(
        {
            "month": month,
            "group": np.where(is_b, "B", "A"),
            "test": test.round(2),
            "history": np.where(has_gap, "has a gap", "complete"),
            "decision": np.where(test - 1.5 * has_gap > 0, "accept", "refuse"),
            "outcome": np.where(ability > 0, "accept", "refuse"),
        }
    )


def month_by_month() -> Counts:
    """Return the log's counts, indexed by month."""
    months = []
    for _, rows in decaying_log().groupby("month"):
        labels = (rows["outcome"] == "accept").to_numpy(np.int8)
        people = People(labels, attributes_from(rows[["group"]], len(rows)))
        decisions = (rows["decision"] == "accept").to_numpy()
        months.append(people.count(decisions))
    return stack_counts(months)
