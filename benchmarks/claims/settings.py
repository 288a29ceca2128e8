"""A setting that a search found, tried on many more people from the same world."""

from collections.abc import Iterator

from benchmarks.claims.trial import Claim
from tests.people import lopsided, study


def claims(worlds: int) -> Iterator[Claim]:
    others = lopsided(100_000, 0.4, seed=10**6)
    for rows in (1500, 6000):
        said, wrong = [], []
        for seed in range(worlds // 20):
            found = study(lopsided(rows, 0.4, seed)).tradeoff(min_impact_ratio=0.8).chosen
            said.append(found.finding.verdict == "meets")
            rates = (found.predict(others) == "yes").groupby(others["sex"]).mean()
            wrong.append(said[-1] and rates.min() < 0.8 * rates.max())
        world = f"a search for 0.8 on {rows:,} rows"
        yield Claim("A setting “meets”", world, said)
        yield Claim("It “meets”, and misses on new people", world, wrong, at_most=0.06)
