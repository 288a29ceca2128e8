"""Real tables to draw from. The truth about a draw is its model on all the other rows."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from fairshift import Study
from fairshift_datasets.examples import ADULT


@dataclass(frozen=True)
class Population:
    """`rows` has the features, `group` and `good`. `asked` says who is favoured."""

    name: str
    rows: pd.DataFrame
    target: float
    asked: dict[str, object]
    sizes: tuple[int, ...] = (1500, 6000)

    def draws(self, size: int, number: int) -> Iterator[tuple[Study, pd.DataFrame]]:
        for seed in range(number):
            drawn = self.rows.sample(size, random_state=seed)
            yield study_of(drawn, seed), self.rows.drop(drawn.index)


def study_of(rows: pd.DataFrame, seed: int) -> Study:
    return Study(rows, label="good", positive=1, protected="group", seed=seed)


def ratio_among(rows: pd.DataFrame, favoured: pd.Series) -> float:
    rates = favoured.groupby(rows["group"], observed=True).mean()
    return rates.min() / rates.max()


def populations(folder: Path) -> list[Population]:
    def shaped(table: pd.DataFrame, group: str, good: pd.Series, *others: str) -> pd.DataFrame:
        features = table.drop(columns=[group, good.name, *others], errors="ignore")
        return features.assign(group=table[group].astype(str), good=1 * good)

    adult, students = ADULT.frame(), pd.read_csv(folder / "law-school.csv")
    loans = pd.read_csv(folder / "mortgage-pricing.csv").query("black == 1 or white == 1")
    pupils = pd.read_csv(folder / "college-distance.csv")
    adult = shaped(adult, "sex", adult["income"] == "over 50K", "race")
    students = shaped(students, "race", students["pass_bar"] == 1, "male")
    others = "white", "asian", "amind", "hipac", "female"
    loans = shaped(loans, "black", loans["high_priced"] == 0, *others)
    pupils = shaped(pupils, "ethnicity", pupils["education"] >= 16, "gender", "rownames")
    return [
        Population("Adult", adult, 0.8, {"threshold": 0.5}),
        Population("law school", students, 0.9, {"rate": "labels"}),
        Population("mortgages", loans, 0.9, {"rate": "labels"}),
        Population("college", pupils, 0.8, {"today": "score", "rate": 0.4}, (1500,)),
    ]
