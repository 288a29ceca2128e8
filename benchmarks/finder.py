"""Over twenty splits of Adult: does a setting found for an impact ratio of 0.8 meet it?"""

import numpy as np

from benchmarks.measure import ADULT_ROLES, print_table
from fairshift.enums import OWN_MODELS
from fairshift.metrics.definitions import Metric
from fairshift.study import Study
from fairshift_datasets.examples import ADULT

SPLITS = 20
GOALS = {Metric.IMPACT_RATIO: ("min_impact_ratio", 0.8), Metric.PARITY_GAP: ("max_gap", 0.02)}


def main() -> None:
    rows, table = [], ADULT.frame()
    for model in OWN_MODELS:
        found = {metric: [] for metric in GOALS}
        for seed in range(SPLITS):
            result = Study(table, seed=seed, **ADULT_ROLES).tradeoff(model=model)
            for metric, (keyword, level) in GOALS.items():
                found[metric].append(result.find(**{keyword: level}))
        for metric, each in found.items():
            means = (np.mean([getattr(s.scorecard, m) for s in each]) for m in (metric, "accuracy"))
            met = f"{sum(setting.meets_target for setting in each)} of {SPLITS}"
            target = f"{metric.label.lower()} {GOALS[metric][1]}"
            rows.append([model, target, met, *(f"{mean:.3f}" for mean in means)])
    print_table(["model", "target", "met on held-out rows", "mean figure", "mean accuracy"], rows)


if __name__ == "__main__":
    main()
