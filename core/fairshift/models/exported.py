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
from fairshift.models.reasons import Typical, contributions, ranked_reasons, reason_details
from fairshift.models.training import Features
from fairshift.notices import InputError, Notice, counted, quoted
from fairshift.options import ReadOptions
from fairshift.people.direction import check_direction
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

    def scores(self, rows: pd.DataFrame, *, any_scale: bool = False) -> pd.Series:
        """Give each row's chance of the positive label.

        Parameters
        ----------
        rows : pandas.DataFrame
            People with the model's `features`.
        any_scale : bool, default False
            Score the rows although a column is wholly unlike its values in training.

        Returns
        -------
        pandas.Series
            Scores between 0 and 1, with the index of `rows`.

        Raises
        ------
        ValueError
            If, in 30 rows or more, a column is empty, on another scale, or wholly unknown.

        Warns
        -----
        UserWarning
            If that is so in fewer rows, or some values are unknown to the model.
        """
        cells, scores = frame_cells(rows), np.empty(0)
        if len(rows):
            native = rows.rename(columns=str)
            scores, notices = self.score_cells(cells, ReadOptions(), native, any_scale=any_scale)
            for notice in notices:
                warnings.warn(notice.message, stacklevel=2)
        return pd.Series(scores, rows.index, float, "fairshift_score")

    def predict(self, rows: pd.DataFrame, *, any_scale: bool = False) -> pd.Series:
        """Give each row's decision.

        Parameters
        ----------
        rows : pandas.DataFrame
            People with the model's `features`.
        any_scale : bool, default False
            Score the rows although a column is wholly unlike its values in training.

        Returns
        -------
        pandas.Series
            The label's own values, with the index of `rows`. They are numbers if both sides of
            the label are numbers, and otherwise text.
        """
        decisions = self.decisions(self.scores(rows, any_scale=any_scale).to_numpy())
        series = pd.Series(decisions, rows.index, name="fairshift_decision")
        sides = pd.Series(self.decisions(np.array([-np.inf, np.inf])))
        return pd.to_numeric(series) if pd.to_numeric(sides, "coerce").notna().all() else series

    def reasons(
        self, rows: pd.DataFrame, n: int = 3, *, details: bool = False, any_scale: bool = False
    ) -> pd.DataFrame:
        """Give the reasons for each unfavourable decision.

        Parameters
        ----------
        rows : pandas.DataFrame
            People with the model's `features`.
        n : int, default 3
            The most reasons to give.
        details : bool, default False
            Add `fairshift_detail_1` and on, with each value and its direction.
        any_scale : bool, default False
            Score the rows although a column is wholly unlike its values in training.

        Returns
        -------
        pandas.DataFrame
            `fairshift_reason_1` and on: the columns that count most against the person, beside
            those who only just passed. They are empty for a favourable decision.
        """
        scores = self.scores(rows, any_scale=any_scale).to_numpy()
        named, notices = self.reasons_for_cells(
            frame_cells(rows), ReadOptions(), scores, n, details
        )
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
            a sum of points, a row adds up to its distance from those who only just passed.
        """
        frame, _ = read_as_trained(frame_cells(rows), self.path.encoder, ReadOptions())
        return pd.DataFrame(self.towards_favourable(frame), rows.index, self.features)

    def reasons_for_cells(
        self, cells: Cells, options: ReadOptions, scores: Floats, most: int, with_details: bool
    ) -> tuple[pd.DataFrame, list[Notice]]:
        if not (isinstance(most, Integral) and 1 <= most <= MAX_REASONS):
            raise InputError(f"Ask for 1 to {MAX_REASONS} reasons.", "reasons")
        check_direction(self.outcome, "A reason for a refusal")
        refused = (scores >= self.threshold) != self.outcome.favourable_is_positive
        frame = cells.frame
        if refused.any():
            frame, _ = read_as_trained(cells, self.path.encoder, options)
        named = self.explained(frame[refused], most, with_details)
        named = named.set_axis(np.flatnonzero(refused)).reindex(range(len(scores)))
        return named.set_axis(cells.frame.index), [] if self.typical else [_NO_TYPICAL]

    def explained(self, frame: pd.DataFrame, most: int, with_details: bool = True) -> pd.DataFrame:
        """The reasons against each of these typed rows, whatever its decision."""
        harms = -self.towards_favourable(frame) if len(frame) else np.zeros((0, len(self.features)))
        names = ranked_reasons(harms, self.features, most)
        found, way = {"reason": names}, 1 if self.outcome.favourable_is_positive else -1
        if with_details:
            found["detail"] = names.copy()
            for at, column in enumerate(self.features):
                if len(rows := (places := np.nonzero(names == column))[0]):
                    cells, wanted = frame[column].iloc[rows], way * harms[rows, at]
                    found["detail"][places] = reason_details(
                        self.path, self._typical, at, cells, wanted
                    )
        columns = [f"fairshift_{kind}_{at}" for kind in found for at in range(1, most + 1)]
        return pd.DataFrame(np.hstack(list(found.values())), frame.index, columns, "str")

    def ranked_columns(self, person: pd.DataFrame) -> list[str]:
        """From the one that counts most against this person."""
        order = np.argsort(self.towards_favourable(person)[0], kind="stable")
        return [self.features[at] for at in order]

    @property
    def _typical(self) -> Typical:
        return self.typical or Typical.without_rows(self.path.encoder)

    def towards_favourable(self, frame: pd.DataFrame) -> Floats:
        parts = contributions(self.path, frame, self._typical)
        return parts if self.outcome.favourable_is_positive else -parts

    def score_cells(
        self,
        cells: Cells,
        options: ReadOptions,
        native: pd.DataFrame | None = None,
        *,
        any_scale: bool,
    ) -> tuple[Floats, list[Notice]]:
        encoder = self.path.encoder
        frame, notices = read_as_trained(cells, encoder, options, any_scale=any_scale)
        for column in self.path.required:
            if (gaps := frame[column].isna()).any():
                raise InputError(
                    f"This model adjusts {quoted(column)}, which is empty in "
                    f"{counted(int(gaps.sum()), 'row')}, starting with row {gaps.idxmax()}. Fill "
                    "it in, or leave those rows out."
                )
        columns = frame if native is None else matching_columns(native, encoder)
        inputs = self.path.inputs(Features(encoder.transform(frame), encoder.unified(columns)))
        return self.path.scores(inputs, 0), notices

    def decisions(self, scores: Floats) -> NDArray[np.object_]:
        sides = (" or ".join(side) for side in (self.outcome.negative, self.outcome.positive))
        return np.array(list(sides), dtype=object)[(scores >= self.threshold).astype(int)]
