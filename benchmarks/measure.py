"""What the benchmarks share: timing, the Adult split, and printing."""

import statistics
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from fairshift.arrays import Ints, Mask, Matrix
from fairshift.people.encoding import Encoder
from fairshift_datasets.examples import ADULT, load

ADULT_ROLES = {"label": "income", "positive": "over 50K", "protected": "sex", "ignore": "race"}


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def medians(works: dict[str, Callable[[], object]], repeats: int) -> dict[str, float]:
    """Median seconds. The works take turns, so that a busy spell slows all of them alike."""
    rounds = [{name: seconds(work) for name, work in works.items()} for _ in range(repeats + 1)]
    return {name: statistics.median(each[name] for each in rounds[1:]) for name in works}


def print_table(header: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    for row in (header, ["---"] * len(header), *rows):
        print("| " + " | ".join(map(str, row)) + " |", flush=True)
    print()


@dataclass(frozen=True)
class Encoded:
    X: Matrix
    y: Mask
    sex: Ints


def adult_training_rows() -> Encoded:
    table = load(ADULT.key)
    frame: pd.DataFrame = table.frame.sample(frac=0.7, random_state=0)
    columns = [column for column in ADULT.roles.features(table) if column != "race"]
    kinds = {column: table.kinds[column] for column in columns}
    X = Encoder.fit(frame, kinds).transform(frame)
    return Encoded(
        X, (frame["income"] == "over 50K").to_numpy(), np.asarray(frame["sex"].cat.codes)
    )
