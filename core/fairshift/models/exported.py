"""One model, with its encoding and its threshold, ready to decide on new rows."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from fairshift.arrays import Floats
from fairshift.metrics.operating import OperatingPoint
from fairshift.models.model_path import ModelPath
from fairshift.models.training import Features
from fairshift.notices import InputError, Notice, counted, listed, quoted
from fairshift.tables.encoding import CategoryEncoding
from fairshift.tables.labels import Outcome
from fairshift.tables.spelling import matching_name
from fairshift.tables.table import Table, table_from_frame


class ExportedModel:
    """A fitted model that decides on new rows, as `load_model` returns it.

    Attributes
    ----------
    features : list of str
        The columns that it reads, in any order. Other columns are passed over.
    threshold : float
        The least score that is a positive decision.
    """

    def __init__(
        self, path: ModelPath, threshold: float, outcome: Outcome, operating_point: OperatingPoint
    ) -> None:
        self.path, self.threshold, self.outcome = path, threshold, outcome
        self.operating_point = operating_point
        self.features = [encoding.column for encoding in path.encoder.encodings]

    def scores(self, rows: pd.DataFrame) -> pd.Series:
        """Give each row's chance of the positive label.

        Parameters
        ----------
        rows : pandas.DataFrame
            People with the model's `features`.

        Returns
        -------
        pandas.Series
            Scores between 0 and 1, with the index of `rows`.
        """
        table = table_from_frame(rows)
        scores = self.score_table(table) if len(table) else np.empty(0)
        return pd.Series(scores, rows.index, float, "fairshift_score")

    def predict(self, rows: pd.DataFrame) -> pd.Series:
        """Give each row's decision.

        Parameters
        ----------
        rows : pandas.DataFrame
            People with the model's `features`.

        Returns
        -------
        pandas.Series
            The label's own values, with the index of `rows`. They are numbers if both sides of
            the label are numbers, and otherwise text.
        """
        decisions = self.decisions(self.scores(rows).to_numpy())
        series = pd.Series(decisions, rows.index, name="fairshift_decision")
        sides = pd.Series(self.decisions(np.array([-np.inf, np.inf])))
        return pd.to_numeric(series) if pd.to_numeric(sides, "coerce").notna().all() else series

    def score_table(self, table: Table) -> Floats:
        frame = self._own_columns(table.frame)
        columns = frame if table.native is None else self._own_columns(table.native)
        features = Features(self.path.encoder.transform(frame), columns)
        return self.path.scores(self.path.inputs(features), 0)

    def decisions(self, scores: Floats) -> NDArray[np.object_]:
        sides = (" or ".join(side) for side in (self.outcome.negative, self.outcome.positive))
        return np.array(list(sides), dtype=object)[(scores >= self.threshold).astype(int)]

    def unfamiliar(self, table: Table) -> list[Notice]:
        frame, notices = self._own_columns(table.frame), []
        for encoding in self.path.encoder.encodings:
            if isinstance(encoding, CategoryEncoding) and encoding.values:
                values = frame[encoding.column]
                unseen = values[(encoding.places(values) < 0) & values.notna()]
                if len(unseen):
                    message = (
                        f"{quoted(encoding.column)} has values that the model does not know in "
                        f"{counted(len(unseen), 'row')}: {listed(unseen.unique(), most=3)}. They "
                        "add nothing to the score."
                    )
                    notices.append(Notice("unseen_categories", message, warning=True))
        return notices

    def _own_columns(self, frame: pd.DataFrame) -> pd.DataFrame:
        found = {column: matching_name(column, list(frame)) for column in self.features}
        if absent := [column for column, twin in found.items() if twin is None]:
            raise InputError(
                f"The model needs the columns {listed(absent, most=12)}, which the table lacks. "
                "Add them, or give them these names."
            )
        return frame[list(found.values())].set_axis(list(found), axis=1)
