"""One model, with its encoding and its threshold, ready to decide on new rows."""

import warnings
from numbers import Integral

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from fairshift.arrays import Floats
from fairshift.limits import MAX_REASONS
from fairshift.metrics.operating import OperatingPoint
from fairshift.models.model_path import ModelPath
from fairshift.models.reasons import Typical, contributions, ranked_reasons
from fairshift.models.training import Features
from fairshift.notices import InputError, Notice, counted, quoted
from fairshift.options import ReadOptions
from fairshift.people.labels import Outcome
from fairshift.people.new_rows import matching_columns, read_as_trained
from fairshift.reading.layout import Cells
from fairshift.reading.table import frame_cells

_NO_TYPICAL = Notice(
    "no_typical_person",
    "This model's file does not describe the favoured people, so its reasons compare with an "
    "average person. Save the model again for reasons against the favoured.",
    warning=True,
)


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
        self,
        path: ModelPath,
        threshold: float,
        outcome: Outcome,
        operating_point: OperatingPoint,
        typical: Typical | None = None,
    ) -> None:
        self.path, self.threshold, self.outcome = path, threshold, outcome
        self.operating_point, self.typical = operating_point, typical
        self.features = path.encoder.columns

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

    def reasons(self, rows: pd.DataFrame, n: int = 3) -> pd.DataFrame:
        """Give the reasons for each unfavourable decision.

        Parameters
        ----------
        rows : pandas.DataFrame
            People with the model's `features`.
        n : int, default 3
            The most reasons to give.

        Returns
        -------
        pandas.DataFrame
            `fairshift_reason_1` and on: the columns that count most against the person, beside a
            typical favoured person. They are empty for a favourable decision.
        """
        scores = self.scores(rows).to_numpy()
        named, notices = self.reasons_for_cells(frame_cells(rows), ReadOptions(), scores, n)
        for notice in notices:
            warnings.warn(notice.message, stacklevel=2)
        return named.set_axis(rows.index)

    def contributions(self, rows: pd.DataFrame) -> pd.DataFrame:
        """Give the figures behind the reasons.

        Parameters
        ----------
        rows : pandas.DataFrame
            People with the model's `features`.

        Returns
        -------
        pandas.DataFrame
            By column, what the person's value adds to the log-odds of the favourable decision. For
            logistic regression a row adds up to its distance from the favoured people's mean.
        """
        frame, _ = read_as_trained(frame_cells(rows), self.path.encoder, ReadOptions())
        return pd.DataFrame(self.towards_favourable(frame), rows.index, self.features)

    def reasons_for_cells(
        self, cells: Cells, options: ReadOptions, scores: Floats, most: int
    ) -> tuple[pd.DataFrame, list[Notice]]:
        if not (isinstance(most, Integral) and 1 <= most <= MAX_REASONS):
            raise InputError(f"Ask for 1 to {MAX_REASONS} reasons.", "reasons")
        refused = (scores >= self.threshold) != self.outcome.favourable_is_positive
        names = np.full((len(scores), most), None, dtype=object)
        if refused.any():
            frame, _ = read_as_trained(cells, self.path.encoder, options)
            harms = -self.towards_favourable(frame[refused])
            names[refused] = ranked_reasons(harms, self.features, most)
        columns = [f"fairshift_reason_{at}" for at in range(1, most + 1)]
        notices = [] if self.typical else [_NO_TYPICAL]
        return pd.DataFrame(names, cells.frame.index, columns, "str"), notices

    def towards_favourable(self, frame: pd.DataFrame) -> Floats:
        typical = self.typical or Typical.without_rows(self.path.encoder)
        parts = contributions(self.path, frame, typical)
        return parts if self.outcome.favourable_is_positive else -parts

    def score_cells(
        self, cells: Cells, options: ReadOptions, native: pd.DataFrame | None = None
    ) -> tuple[Floats, list[Notice]]:
        encoder = self.path.encoder
        frame, notices = read_as_trained(cells, encoder, options)
        for column in self.path.required:
            if (gaps := frame[column].isna()).any():
                raise InputError(
                    f"This model adjusts {quoted(column)}, which is empty in "
                    f"{counted(int(gaps.sum()), 'row')}, starting with row {gaps.idxmax()}. Fill "
                    "it in, or leave those rows out."
                )
        columns = frame if native is None else matching_columns(native, encoder)
        inputs = self.path.inputs(Features(encoder.transform(frame), columns))
        return self.path.scores(inputs, 0), notices

    def decisions(self, scores: Floats) -> NDArray[np.object_]:
        sides = (" or ".join(side) for side in (self.outcome.negative, self.outcome.positive))
        return np.array(list(sides), dtype=object)[(scores >= self.threshold).astype(int)]
