"""The 51-point path on Adult, against one scikit-learn fit and fairlearn's GridSearch."""

from fairlearn.reductions import DemographicParity, GridSearch
from sklearn.linear_model import LogisticRegression
from threadpoolctl import threadpool_limits

from benchmarks.measure import adult_training_rows, medians, print_table, seconds
from fairshift import fair_path


def main() -> None:
    adult = adult_training_rows()
    dense = adult.X.toarray()
    print(f"{dense.shape[0]:,} rows, {dense.shape[1]} features, one thread\n")
    plain = LogisticRegression(solver="newton-cholesky")
    search = GridSearch(plain, DemographicParity(), grid_size=51)
    rows = []
    with threadpool_limits(1):
        grid = seconds(lambda: search.fit(dense, adult.y, sensitive_features=adult.sex))
        for name, X in {"dense": dense, "sparse": adult.X}.items():
            times = medians(
                {
                    "fit": lambda X=X: plain.fit(X, adult.y),
                    "path": lambda X=X: fair_path(X, adult.y, sensitive_features=adult.sex),
                },
                repeats=9,
            )
            fit, path = times["fit"], times["path"]
            rows.append(
                [
                    name,
                    f"{path:.3f} s",
                    f"{fit:.3f} s",
                    f"{path / fit:.2f}",
                    f"{grid:.1f} s",
                    f"{grid / path:.0f}",
                ]
            )
    print_table(["input", "path", "one fit", "path / fit", "GridSearch", "GridSearch / path"], rows)


if __name__ == "__main__":
    main()
