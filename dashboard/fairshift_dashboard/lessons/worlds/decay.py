"""A frozen model meets a small group whose records slowly thin out."""

from functools import cache

import numpy as np
import pandas as pd

from fairshift.metrics.counts import Counts, People, stack_counts
from fairshift.people.groups import attributes_from

MONTHS = 13
_EACH_MONTH = 6000
_SMALL_GROUP = 0.1


@cache
def decaying_log(seed: int = 0) -> pd.DataFrame:
    """Everyone is equally able throughout. Each month, more of group B have a gap in their history,
    which the model holds against them, while the test that everyone takes gets a little better.
    """
    rng, rows = np.random.default_rng(seed), MONTHS * _EACH_MONTH
    month = np.repeat(np.arange(MONTHS), _EACH_MONTH)
    is_b, ability = rng.random(rows) < _SMALL_GROUP, rng.normal(size=rows)
    elapsed = month / (MONTHS - 1)
    has_gap = rng.random(rows) < 0.02 + 0.6 * elapsed * is_b
    test = ability + rng.normal(size=rows) * (0.6 - 0.045 * elapsed)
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
    months = []
    for _, rows in decaying_log().groupby("month"):
        labels = (rows["outcome"] == "accept").to_numpy(np.int8)
        people = People(labels, attributes_from(rows[["group"]], len(rows)))
        months.append(people.count((rows["decision"] == "accept").to_numpy()))
    return stack_counts(months)
