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
SCALES = (150, 2), (150, 50), (600, 10), (600, 50), (3000, 50)  # people, and jobs
LEVELS = 4
NOISES = 0.06, 0.09, 0.12, 0.15
FIRST_SEED = 2000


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


def scaled_payroll(seed: int, people: int, jobs: int, noise: float, gap: float) -> pd.DataFrame:
    """Job and level act together, women lean towards some cells, and they work part time more.

    In half of the worlds they lean towards the cells that pay more than job and level add up to,
    which hides a gap from an additive fit. In the rest they lean away, which invents one.
    """
    rng = np.random.default_rng(seed)
    job, level = rng.integers(jobs, size=people), rng.integers(LEVELS, size=people)
    steepness = rng.normal(0, 0.12, jobs)
    together = steepness[job] * (level - (LEVELS - 1) / 2)
    lean = 0.15 * np.sign(together) * (1 if seed % 2 else -1)
    is_woman = rng.random(people) < 0.5 + lean
    is_part_time = rng.random(people) < np.where(is_woman, 0.45, 0.1)
    hours = np.where(is_part_time, rng.uniform(12, 34, people).round(1), 40)
    scale = rng.normal(0, 0.3, jobs)[job] + 0.2 * level + together
    pay = 1000 * hours * np.exp(scale + rng.normal(0, noise, people)) * (1 - gap * is_woman)
    columns = pd.DataFrame({"job": job, "level": level}).astype(str).radd("no. ")
    return columns.assign(sex=np.where(is_woman, "female", "male"), hours=hours, pay=pay.round())


def scaled_verdicts(worlds: int, people: int, jobs: int, gap: float) -> list[str]:
    """Each world has one of the `NOISES`. A third give hours as a control, not as `per`."""
    verdicts = []
    for seed in range(FIRST_SEED, FIRST_SEED + worlds):
        table = scaled_payroll(seed, people, jobs, NOISES[seed // 2 % len(NOISES)], gap)
        asked = {"within": ["job", "level"], "per": "hours"}
        if seed % 3 == 0:
            asked = {"within": ["job", "level", "hours"]}
        verdicts.append(Study(table, protected="sex").audit(amount="pay", **asked).finding.verdict)
    return verdicts


def claims(worlds: int) -> Iterator[Claim]:
    for people, jobs in SCALES:
        world = f"{people:,} people in {jobs * LEVELS} cells"
        fair = scaled_verdicts(worlds // 4, people, jobs, 0)
        unfair = scaled_verdicts(worlds // 4, people, jobs, 0.08)
        yield Claim("A gap of 8% meets", world, [v == "meets" for v in unfair], at_most=0.01)
        yield false_alarms("Equal pay fails", world, [v == "fails" for v in fair])
        yield Claim("A gap of 8% fails", world, [v == "fails" for v in unfair])
        yield Claim("Equal pay meets", world, [v == "meets" for v in fair])
    for people, share in product(SIZES, SHARES_OF_WOMEN):
        world = f"{people:,} people, {share:.0%} women"
        fair = findings(worlds // 2, people, share, 0)
        claimed = [f.verdict == "fails" or not f.interval[0] <= 1 <= f.interval[1] for f in fair]
        yield false_alarms("A like-for-like gap is claimed", f"{world}, no gap", claimed)
        cleared = [f.verdict == "meets" for f in findings(worlds // 8, people, share, 0.055)]
        yield Claim("Pay meets the 5% line", f"{world}, a gap of 5.5%", cleared, at_most=0.05)
