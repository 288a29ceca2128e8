"""What drove one person's score."""

from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd
from scipy.special import logit

from fairshift.arrays import Floats


def score_drivers(
    score: Callable[[pd.DataFrame], Floats],
    person: pd.DataFrame,
    others: pd.DataFrame,
    columns: Sequence[str],
) -> dict[str, float]:
    """How far each column moves the person's log-odds, against having other people's values.

    For a linear model this is the coefficient times the distance from the others' mean.
    """
    copies = person[list(columns)].iloc[np.zeros(len(others), int)].set_axis(others.index)
    swapped = [copies.assign(**{column: others[column]}) for column in columns]
    scores = score(pd.concat([copies, *swapped], ignore_index=True))
    own, *without = logit(np.clip(scores, 1e-15, 1 - 1e-15)).reshape(-1, len(others)).mean(axis=1)
    effects = {column: float(own - mean) for column, mean in zip(columns, without, strict=True)}
    return dict(sorted(effects.items(), key=lambda item: -abs(item[1])))
