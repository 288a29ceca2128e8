"""A setting that is found on a draw from a real table, tried on the rest of that table."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from benchmarks.claims.real import populations, ratio_among
from benchmarks.claims.trial import Claim


def claims_on(tables: Path, worlds: int) -> Iterator[Claim]:
    all_wrong = []
    for each in populations(tables):
        for size in each.sizes:
            found = []
            for study, others in each.draws(size, worlds // 20):
                chosen = study.tradeoff(min_impact_ratio=each.target, **each.asked).chosen
                if chosen is None:
                    found.append((False, np.nan, np.nan))
                    continue
                favoured = chosen.predict(others) == 1
                accuracy = np.mean(favoured == others["good"])
                found.append((chosen.meets_target, ratio_among(others, favoured), accuracy))
            said, ratios, accuracies = np.transpose(found)
            wrong = (said * (ratios < each.target)).astype(bool).tolist()
            all_wrong += wrong
            world = f"{each.name}, {size:,} rows, for {each.target}"
            truly = f"ratio {np.nanmean(ratios):.3f}, accuracy {np.nanmean(accuracies):.4f}"
            yield Claim(
                "A setting “meets”", f"{world}: {truly}", said, at_least=0.8 * (size > 5000)
            )
            yield Claim("It “meets”, and misses on the others", world, wrong, at_most=0.12)
    yield Claim("It “meets”, and misses on the others", "all of these", all_wrong, at_most=0.06)
