"""An audit of pay, on skewed synthetic payrolls whose like-for-like gap is known."""

from collections.abc import Iterator
from itertools import product

import numpy as np
import pandas as pd

from benchmarks.claims.trial import Claim, false_alarms
from fairshift import Study
from fairshift.metrics.finding import Finding

SIZES = 60, 300, 5000
SHARES_OF_WOMEN = 0.5, 0.15


def payroll(seed: int, people: int, share: float, gap: float) -> pd.DataFrame:
    """Women are in lower grades. Luck is skewed, and half as wide again for men and at the top."""
    rng = np.random.default_rng(seed)
    is_woman, years = np.arange(people) < share * people, rng.gamma(3, 3, people)
    grade = rng.binomial(4, np.where(is_woman, 0.35, 0.5))
    luck = (rng.exponential(size=people) - 1) * np.where(is_woman, 0.1, 0.15) * (1 + grade / 8)
    pay = 30_000 * np.exp(0.25 * grade + 0.01 * years + luck) * (1 - gap * is_woman)
    return pd.DataFrame(
        {"sex": np.where(is_woman, "female", "male"), "years": years, "pay": pay.round()}
    ).assign(grade=np.array(list("ABCDE"))[grade])


def findings(worlds: int, people: int, share: float, gap: float) -> list[Finding]:
    studies = (Study(payroll(seed, people, share, gap), protected="sex") for seed in range(worlds))
    return [each.audit(amount="pay", within=["grade", "years"]).finding for each in studies]


def claims(worlds: int) -> Iterator[Claim]:
    for people, share in product(SIZES, SHARES_OF_WOMEN):
        world = f"{people:,} people, {share:.0%} women"
        fair = findings(worlds // 2, people, share, 0)
        claimed = [f.verdict == "fails" or not f.interval[0] <= 1 <= f.interval[1] for f in fair]
        yield false_alarms("A like-for-like gap is claimed", f"{world}, no gap", claimed)
        cleared = [f.verdict == "meets" for f in findings(worlds // 8, people, share, 0.055)]
        yield Claim("Pay meets the 5% line", f"{world}, a gap of 5.5%", cleared, at_most=0.05)
