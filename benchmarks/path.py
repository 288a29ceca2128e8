"""The 51-point path, against one scikit-learn fit and one fairlearn point on the same features."""

import numpy as np
import pandas as pd
from fairlearn.reductions import DemographicParity, ExponentiatedGradient
from sklearn.linear_model import LogisticRegression
from threadpoolctl import threadpool_limits

from benchmarks.measure import ADULT_ROLES, medians, print_table, seconds
from fairshift import Study
from fairshift.enums import ModelKind
from fairshift.models.curves import Curves
from fairshift.notices import silent
from fairshift_datasets.examples import ADULT


def narrow_table(rows: int = 30_000, numbers: int = 25) -> pd.DataFrame:
    """Synthetic. Every number bends and goes with the group: the additive model's worst case."""
    rng = np.random.default_rng(0)
    in_a = rng.random(rows) < 0.4
    X = rng.normal(size=(rows, numbers)) + np.outer(in_a, rng.normal(0, 0.3, numbers))
    good = np.tanh(1.5 * X) @ rng.normal(0, 0.5, numbers) + rng.logistic(size=rows) > 0
    return pd.DataFrame(X.round(3)).add_prefix("x").assign(group=1 * in_a, good=1 * good)


def timed(table: pd.DataFrame, roles: dict[str, object], model: ModelKind) -> list[str]:
    """The path's time covers its knots and stiffness. The frontier's covers its folds too."""
    result = Study(table, **roles).tradeoff(model=model, threshold=0.5).analysis
    training, learner, people = (
        result.fits.final.training,
        result.settings.learner,
        result.cohort.people,
    )
    X = training.X
    X = Curves.at_quantiles(training).expand(X) if model is ModelKind.ADDITIVE else X
    dense, plain = X.toarray(), LogisticRegression(solver="newton-cholesky")
    works = {
        "path": lambda: learner.fit(training, (), silent),
        "dense": lambda: plain.fit(dense, people.labels),
        "sparse": lambda: plain.fit(X, people.labels),
    }
    path, *fits = medians(works, repeats=5).values()
    frontier = seconds(lambda: Study(table, **roles).tradeoff(model=model, threshold=0.5).points)
    theirs = ExponentiatedGradient(plain, DemographicParity(difference_bound=0.02))
    groups = people.attributes[0].codes
    point = seconds(lambda: theirs.fit(dense, people.labels, sensitive_features=groups))
    return [
        f"{model}, {X.shape[1]} features",
        f"{path:.2f} s",
        *(f"{path / each:.2f}" for each in fits),
        f"{frontier:.1f} s",
        f"{point:.1f} s",
        f"{frontier / point:.2f}",
    ]


def main() -> None:
    left_out = ["age", "marital status", "native country", "relationship"]
    tables = {
        "Adult": (ADULT.frame(), ADULT_ROLES | {"use": left_out}),
        "narrow": (narrow_table(), {"label": "good", "positive": 1, "protected": "group"}),
    }
    with threadpool_limits(1):
        rows = [
            [name, *timed(*table, model)]
            for name, table in tables.items()
            for model in (ModelKind.ADDITIVE, ModelKind.LOGISTIC)
        ]
    fits = ["path", "/ a dense fit", "/ a sparse fit"]
    print_table(["table", "model", *fits, "frontier", "fairlearn's point", "ratio"], rows)


if __name__ == "__main__":
    main()
