"""Who gains the favourable decision, and who loses it, against the baseline."""

import numpy as np
import pandas as pd

from fairshift.analyses.tradeoff.analysis import Tradeoff
from fairshift.arrays import Mask
from fairshift.tables.groups import Attribute


def changes_by_group(result: Tradeoff, point: int) -> pd.DataFrame:
    """Among the scored people. The first row is everyone."""
    people, (now, before) = result.frontier.people, _favoured(result, point)
    moves = {"people": np.ones(len(now), bool), "gain": now & ~before, "lose": before & ~now}
    everyone = Attribute.everyone(len(now), "Everyone")
    parts = [
        pd.DataFrame(
            {"attribute": each.name, "group": each.groups}
            | {
                k: np.bincount(each.codes, v, len(each.groups)).astype(int)
                for k, v in moves.items()
            }
        )
        for each in (everyone, *people.attributes)
    ]
    return pd.concat(parts, ignore_index=True)


def changed_rows(result: Tradeoff, point: int) -> pd.Series:
    """“gains” or “loses”, by row of the file, for the scored rows whose decision changes."""
    now, before = _favoured(result, point)
    numbers = result.cohort.frame.index[result.split.scored]
    moves = pd.Series(np.where(now, "gains", "loses"), numbers, name="fairshift_change")
    return moves[now != before].sort_index(kind="stable")


def _favoured(result: Tradeoff, point: int) -> tuple[Mask, Mask]:
    wanted = result.frontier.people.favourable_is_positive
    return result.frontier.decisions(point) == wanted, result.baseline_decisions == wanted
