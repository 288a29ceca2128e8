"""A number that explains a change only once it is read as a code, as a branch's does.

Reweighting sees a number rise or fall. It cannot see people move from branch 12 to branch 13.
"""

from dataclasses import dataclass

import numpy as np

from fairshift.analyses.drift import any_share_moved, indicators
from fairshift.analyses.monitor.log import Log
from fairshift.arrays import Ints
from fairshift.metrics.change import MATTERS
from fairshift.metrics.rates import critical_value
from fairshift.tables.codes import as_codes
from fairshift.tables.columns import Kind


@dataclass(frozen=True)
class SuspectCode:
    """`explains` is the change that the baseline's rate for each of its values predicts."""

    column: str
    explains: float


def suspect_code(
    log: Log, before: Ints, now: Ints, change: float, explained: float, alpha: float
) -> SuspectCode | None:
    """The column that, as a code, adds most to the part of the `change` that is `explained`.

    It must add half of the change, and its values must have moved beyond chance.
    """
    if not abs(change - explained) >= MATTERS:
        return None
    cohort, end = log.subject.cohort, len(before)
    old, new = (cohort.sample(log.subject.rows[rows]) for rows in (before, now))
    favoured = log.decisions[before] == cohort.people.favourable_is_positive
    rate = np.average(favoured, weights=old.weights)
    squares = old.weights * (1 if (w := cohort.people.sampling.weights) is None else w[old.rows])
    frame, found = log.frame(np.append(before, now)), []
    numbers = [column for column, kind in log.features.items() if kind is Kind.NUMBER]
    for column in numbers:
        if (codes := as_codes(frame[column])) is None:
            continue
        marks = indicators(codes, codes.max() + 1)
        sizes = old.weights @ marks[:end]
        moves = new.weights @ marks[end:] / new.weights.sum() - sizes / sizes.sum()
        # Each baseline row's part in the prediction. A value that is new predicts no change.
        parts = moves[codes[:end]] / sizes[codes[:end]]
        explains = float((old.weights * parts) @ (favoured - rate))
        by_chance = critical_value(len(numbers)) * np.sqrt(rate * (1 - rate) * squares @ parts**2)
        adds = np.sign(change) * (explains - explained)
        if adds >= max(abs(change) / 2, by_chance) and any_share_moved(
            cohort, marks, old, new, alpha / len(numbers)
        ):
            found.append((adds, SuspectCode(column, explains)))
    return max(found, key=lambda each: each[0])[1] if found else None
