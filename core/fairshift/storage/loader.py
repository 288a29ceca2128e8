"""The public way to use an exported model."""

from os import PathLike
from pathlib import Path

import numpy as np
import pandas as pd

from fairshift.models.rule import Rule
from fairshift.notices import InputError
from fairshift.storage.model_file import read_model
from fairshift.tables.table import read_bytes, table_from_frame


class ExportedModel:
    """Takes a data frame with the model's `features`, in any order, and keeps its index."""

    def __init__(self, rule: Rule) -> None:
        self._rule = rule
        self.features = list(rule.features)
        self.threshold = rule.threshold

    def scores(self, rows: pd.DataFrame) -> pd.Series:
        if not isinstance(rows, pd.DataFrame) or not rows.columns.is_unique:
            raise InputError("Pass a pandas data frame, each of whose columns has its own name.")
        scores = self._rule.scores(table_from_frame(rows)) if len(rows) else np.empty(0)
        return pd.Series(scores, rows.index, float, "fairshift_score")

    def predict(self, rows: pd.DataFrame) -> pd.Series:
        """The label's own values: numbers if both sides are numbers, and otherwise text."""
        decisions = self._rule.decisions(self.scores(rows).to_numpy())
        series = pd.Series(decisions, rows.index, name="fairshift_decision")
        sides = pd.Series(self._rule.decisions(np.array([-np.inf, np.inf])))
        return pd.to_numeric(series) if pd.to_numeric(sides, "coerce").notna().all() else series


def load_model(path: str | PathLike[str]) -> ExportedModel:
    """Open a model that the Review page or `--save-model` exported."""
    return ExportedModel(read_model(read_bytes(Path(path))))
