"""One model, with its encoding and its threshold, ready to decide on new rows."""

import warnings

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from fairshift.arrays import Floats
from fairshift.metrics.operating import OperatingPoint
from fairshift.models.model_path import ModelPath
from fairshift.models.training import Features
from fairshift.notices import Notice
from fairshift.options import ReadOptions
from fairshift.tables.grid import Cells
from fairshift.tables.labels import Outcome
from fairshift.tables.new_rows import matching_columns, read_as_trained
from fairshift.tables.table import frame_cells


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

        Warns
        -----
        UserWarning
            If a column is empty, is on another scale, or has values that the model does not know.
        """
        cells, scores = frame_cells(rows), np.empty(0)
        if len(rows):
            scores, notices = self.score_cells(cells, ReadOptions(), rows.rename(columns=str))
            for notice in notices:
                warnings.warn(notice.message, stacklevel=2)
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

    def score_cells(
        self, cells: Cells, options: ReadOptions, native: pd.DataFrame | None = None
    ) -> tuple[Floats, list[Notice]]:
        encoder = self.path.encoder
        frame, notices = read_as_trained(cells, encoder, options)
        columns = frame if native is None else matching_columns(native, encoder)
        inputs = self.path.inputs(Features(encoder.transform(frame), columns))
        return self.path.scores(inputs, 0), notices

    def decisions(self, scores: Floats) -> NDArray[np.object_]:
        sides = (" or ".join(side) for side in (self.outcome.negative, self.outcome.positive))
        return np.array(list(sides), dtype=object)[(scores >= self.threshold).astype(int)]
