"""Reweighting against skada's, every method on the examples, and what the comparison costs."""

from dataclasses import replace

import numpy as np
from skada import DiscriminatorReweightAdapter
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression
from threadpoolctl import threadpool_limits

from benchmarks.measure import adult_training_rows, medians, print_table, seconds
from fairshift import selection_weights
from fairshift.arrays import Floats
from fairshift.cohort.analysis_settings import AnalysisSettings, Sources
from fairshift.cohort.build import build_cohort
from fairshift.enums import Method
from fairshift.metrics.definitions import Metric
from fairshift.metrics.operating import OperatingPoint
from fairshift.questions.analysis.adaptation import DomainAdaptation
from fairshift.questions.shift.analysis import Shift, analyse_shift
from fairshift.questions.shift.details import learning_curve
from fairshift.questions.shift.populations import compare_populations
from fairshift_datasets.examples import ADULT_BY_AGE, EXAMPLES, load

BY_AGE = replace(ADULT_BY_AGE.roles, ignore=("race",))
SEEDS = range(5)
MOVE = np.array([0.8, -0.4, 0, 0, 0])


def skada_weights(old: Floats, new: Floats, classifier: object, power: int = -1) -> Floats:
    """skada 0.6.0 returns the ratio upside down, so by default it is inverted here."""
    X, domain = np.vstack([old, new]), np.repeat([1, -1], [len(old), len(new)])
    adapter = DiscriminatorReweightAdapter(classifier).fit(X, sample_domain=domain)
    weights = (
        np.maximum(adapter.compute_weights(X, sample_domain=domain)[: len(old)], 1e-12) ** power
    )
    return weights / weights.mean()


WEIGHERS = {
    "fairshift, logistic": selection_weights,
    "skada, logistic, as shipped": lambda old, new: skada_weights(
        old, new, LogisticRegression(max_iter=1000), 1
    ),
    "skada, logistic, inverted": lambda old, new: skada_weights(
        old, new, LogisticRegression(max_iter=1000)
    ),
    "fairshift, boosted": lambda old, new: selection_weights(old, new, discriminator="boosted"),
    "skada, boosted, inverted": lambda old, new: skada_weights(
        old, new, HistGradientBoostingClassifier(random_state=0)
    ),
}


def compare_weights() -> None:
    adaptation = DomainAdaptation(
        build_cohort(Sources(load(ADULT_BY_AGE.key)), BY_AGE),
        AnalysisSettings(BY_AGE),
    )
    X = adaptation.pooled.X.toarray()
    rows = []
    for name, weigh in WEIGHERS.items():
        errors, spreads = [], []
        for seed in SEEDS:
            old, new = np.random.default_rng(seed).normal(size=(2, 3000, len(MOVE)))
            truth = old @ MOVE - MOVE @ MOVE / 2
            errors.append(np.sqrt(np.mean((np.log(weigh(old, new + MOVE)) - truth) ** 2)))
            spreads.append(weigh(old, new).std())
        found = []
        time = seconds(lambda: found.append(weigh(X[adaptation.old], X[adaptation.new])))  # noqa: B023
        left = np.abs(
            found[0] @ X[adaptation.old] / len(found[0]) - X[adaptation.split.scored].mean(axis=0)
        )
        rows.append(
            [
                name,
                *(f"{x:.3f}" for x in (np.mean(errors), np.mean(spreads), left.max())),
                f"{time:.1f} s",
            ]
        )
    header = [
        "weights",
        "error in log weight",
        "spread with no shift",
        "Adult: worst mean left",
        "Adult: time",
    ]
    print_table(header, rows)


def compared(sources: Sources, settings: AnalysisSettings) -> Shift:
    adaptation = DomainAdaptation(build_cohort(sources, settings.roles), settings)
    return analyse_shift(compare_populations(adaptation), OperatingPoint())


def compare_methods() -> None:
    rows = []
    for example in EXAMPLES.values():
        roles = BY_AGE if example is ADULT_BY_AGE else example.roles
        if roles.new_where:
            shifts = [
                compared(Sources(load(example.key)), AnalysisSettings(roles, seed))
                for seed in SEEDS
            ]
            picks = [[*Method, shift.recommended] for shift in shifts]
            accuracy = [
                [shift.results[method].counts.estimate(Metric.ACCURACY).value for method in methods]
                for shift, methods in zip(shifts, picks, strict=True)
            ]
            rows.append([example.key, *(f"{mean:.3f}" for mean in np.mean(accuracy, axis=0))])
    print_table(["example", *Method, "as recommended"], rows)


def measure_cost() -> None:
    adult, sources = adult_training_rows(), Sources(load(ADULT_BY_AGE.key))
    settings, dense = AnalysisSettings(BY_AGE), adult.X.toarray()
    shift = compared(sources, settings)
    times = medians(
        {
            "the comparison": lambda: compared(sources, settings),
            "the learning curve": lambda: learning_curve(shift),
            "one plain fit": lambda: LogisticRegression(max_iter=1000).fit(dense, adult.y),
            "one newton-cholesky fit, sparse": lambda: LogisticRegression(
                solver="newton-cholesky"
            ).fit(adult.X, adult.y),
        },
        repeats=3,
    )
    rows = [
        [name, f"{time:.2f} s", f"{time / times['one plain fit']:.1f}"]
        for name, time in times.items()
    ]
    print_table(["on Adult", "time", "plain fits"], rows)


if __name__ == "__main__":
    with threadpool_limits(1):
        compare_weights()
        compare_methods()
        measure_cost()
