"""Over twenty splits of Adult: does a setting found for an impact ratio of 0.8 meet it?"""

import numpy as np

from benchmarks.measure import print_table
from fairshift.analyses.settings import Settings, Sources
from fairshift.analyses.tradeoff.analysis import analyse_tradeoff
from fairshift.analyses.tradeoff.finder import find_setting
from fairshift.metrics.definitions import Metric
from fairshift.models.search import Goal
from fairshift.models.training import ModelKind
from fairshift_datasets.examples import ADULT, load

SPLITS = 20
GOALS = {Metric.IMPACT_RATIO: Goal(level=0.8), Metric.PARITY_GAP: Goal(Metric.PARITY_GAP, 0.02)}


def main() -> None:
    rows = []
    for model in ModelKind:
        found = {metric: [] for metric in GOALS}
        for seed in range(SPLITS):
            result = analyse_tradeoff(
                Sources(load(ADULT.key)), Settings(ADULT.roles, seed, model=model, close_gap=True)
            )
            for metric, goal in GOALS.items():
                found[metric].append(find_setting(result, goal))
        for metric, each in found.items():
            means = (
                np.mean([one.counts.estimate(f).value for one in each])
                for f in (metric, Metric.ACCURACY)
            )
            met = f"{sum(one.is_met for one in each)} of {SPLITS}"
            rows.append(
                [
                    model,
                    f"{metric.label.lower()} {GOALS[metric].level}",
                    met,
                    *(f"{m:.3f}" for m in means),
                ]
            )
    print_table(["model", "target", "met on held-out rows", "mean figure", "mean accuracy"], rows)


if __name__ == "__main__":
    main()
