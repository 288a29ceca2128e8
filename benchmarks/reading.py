"""Wide tables against pandas, long notes against short ones, and how soon --help prints."""

import io
import subprocess
import sys
from functools import partial

import numpy as np
import pandas as pd

from benchmarks.measure import medians, print_table
from fairshift import Study
from fairshift.reading.table import read_table

ROWS, VOCABULARY = 5000, 30_000


def wide_tables() -> None:
    rng, rows = np.random.default_rng(0), []
    for width in (500, 1900):
        shape = ROWS, width
        kinds = {
            "numbers": rng.normal(size=shape).round(3),
            "words": rng.choice(["yes", "no"], shape),
        }
        for kind, cells in kinds.items():
            data = pd.DataFrame(cells).add_prefix("x").to_csv(index=False).encode()
            works = {
                "pandas": lambda data=data: pd.read_csv(io.BytesIO(data)),
                "ours": partial(read_table, data, "wide.csv"),
            }
            theirs, ours = medians(works, 3).values()
            rows.append(
                [
                    f"{width:,} columns of {kind}",
                    f"{theirs:.2f} s",
                    f"{ours:.2f} s",
                    f"{ours / theirs:.1f}",
                ]
            )
    print_table(["5,000 rows", "pandas.read_csv", "fairshift", "times"], rows)


def notes(words: int) -> pd.DataFrame:
    """Synthetic, with words as common as Zipf's law has them, and a label that they do not tell."""
    rng, chances = np.random.default_rng(0), 1 / np.arange(1, VOCABULARY + 1)
    drawn = rng.choice(VOCABULARY, (ROWS, words), p=chances / chances.sum())
    sex, hired = rng.integers(0, 2, (2, ROWS))
    texts = [" ".join(f"w{word}" for word in note) for note in drawn]
    return pd.DataFrame({"note": texts, "sex": sex, "hired": hired})


def frontier(frame: pd.DataFrame) -> pd.DataFrame:
    return Study(frame, label="hired", positive=1, protected="sex").tradeoff().points


def main() -> None:
    wide_tables()
    short, long = medians({str(n): partial(frontier, notes(n)) for n in (50, 500)}, 1).values()
    print(f"Notes of 50 words {short:.1f} s, of 500 words {long:.1f} s: {long / short:.1f} times")
    commands = {
        "help": ["-m", "fairshift_dashboard.launch", "--help"],
        "import": ["-c", "import sklearn.linear_model"],
    }
    works = {n: partial(subprocess.check_output, [sys.executable, *c]) for n, c in commands.items()}
    print(
        "--help {:.2f} s; importing sklearn.linear_model {:.2f} s".format(
            *medians(works, 5).values()
        )
    )


if __name__ == "__main__":
    main()
