"""One model, with its encoding and its threshold, ready to decide on new rows."""

import warnings
from numbers import Integral

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from fairshift.arrays import Floats
from fairshift.limits import MAX_REASONS
from fairshift.metrics.operating import OperatingPoint
from fairshift.models.estimators import FittedEstimator
from fairshift.models.linear import LinearPath
from fairshift.models.model_path import ModelPath
from fairshift.models.own_columns import reads_columns
from fairshift.models.reasons import Explainer, Typical
from fairshift.models.tilted import TiltedPath
from fairshift.models.training import Features
from fairshift.notices import InputError, Notice, counted
from fairshift.options import ReadOptions
from fairshift.people.direction import check_direction
from fairshift.people.labels import Outcome
from fairshift.people.new_rows import matching_columns, read_as_trained
from fairshift.reading.frames import as_pandas
from fairshift.reading.layout import Cells
from fairshift.reading.table import frame_cells
from fairshift.text import Column, Text

SQL_TABLE = "people"  # the table that exported SQL reads, unless another is named
_NO_TYPICAL = Notice(
    "no_typical_person",
    "This model's file does not describe the people who were selected, so its reasons compare each "
    "person with an average one. Save the model again to compare with those who only just passed.",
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
        self.path = path  # of one point
        self.threshold = threshold
        self.outcome = outcome
        self.operating_point = operating_point
        self.typical = typical  # the baseline for reasons, which older files lack
        self.features = path.encoder.columns

    def scores(self, rows: pd.DataFrame, *, any_scale: bool = False) -> pd.Series:
        """Return each row's probability of the positive label.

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
        rows = as_pandas(rows)
        cells = frame_cells(rows)
        scores = np.empty(0)
        if len(rows):
            native = rows.rename(columns=str)
            scores, notices = self.score_cells(cells, ReadOptions(), native, any_scale=any_scale)
            for notice in notices:
                warnings.warn(notice.message, stacklevel=2)
        return pd.Series(scores, rows.index, dtype=float, name="fairshift_score")

    def predict(self, rows: pd.DataFrame, *, any_scale: bool = False) -> pd.Series:
        """Return each row's decision.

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
        rows = as_pandas(rows)
        scores = self.scores(rows, any_scale=any_scale).to_numpy()
        decisions = pd.Series(self.decisions(scores), rows.index, name="fairshift_decision")
        are_numbers = pd.to_numeric(pd.Series(self.class_names()), errors="coerce").notna().all()
        return pd.to_numeric(decisions) if are_numbers else decisions

    def reasons(
        self, rows: pd.DataFrame, n: int = 3, *, details: bool = False, any_scale: bool = False
    ) -> pd.DataFrame:
        """Return the reasons for each unfavourable decision.

        Parameters
        ----------
        rows : pandas.DataFrame
            People with the model's `features`.
        n : int, default 3
            The most reasons to give.
        details : bool, default False
            Add `fairshift_detail_1` and on, with each value and a move that raises the score.
        any_scale : bool, default False
            Score the rows although a column is wholly unlike its values in training.

        Returns
        -------
        pandas.DataFrame
            `fairshift_reason_1` and on: the columns in which a typical value would raise the
            person's score most, largest first. They are empty for a favourable decision.
        """
        rows = as_pandas(rows)
        scores = self.scores(rows, any_scale=any_scale).to_numpy()
        cells = frame_cells(rows)
        native = rows.rename(columns=str)
        reasons, notices = self.reasons_for_cells(cells, ReadOptions(), scores, n, details, native)
        for notice in notices:
            warnings.warn(notice.message, stacklevel=2)
        return reasons.set_axis(rows.index)

    def contributions(self, rows: pd.DataFrame) -> pd.DataFrame:
        """Return each column's contribution to each row's score.

        Parameters
        ----------
        rows : pandas.DataFrame
            People with the model's `features`.

        Returns
        -------
        pandas.DataFrame
            By column, what the person's value adds to the log-odds of the favourable decision. For
            an additive or logistic model, a row adds up to its distance from those who only just
            passed. The reasons rank these, unless over two thirds are selected: they then compare
            with the average person, as `effects` does.
        """
        rows = as_pandas(rows)
        frame, _ = read_as_trained(frame_cells(rows), self.path.encoder, ReadOptions())
        by_column = self.towards_favourable(frame, rows.rename(columns=str))
        return pd.DataFrame(by_column, rows.index, self.features)

    def to_sql(self, dialect: str, table: str = SQL_TABLE) -> str:
        """Write the model as one SQL SELECT.

        Parameters
        ----------
        dialect : str
            One of SQLGlot's, such as "duckdb", "postgres", "spark" or "sqlite".
        table : str, default "people"
            The table or view to score, which may have a schema, as in "hr.people".

        Returns
        -------
        str
            It gives the table's columns with `fairshift_score` and `fairshift_decision`. A comment
            at its top says which clean, typed columns it takes.

        Raises
        ------
        ValueError
            If the model reads free text, or is built on your own estimator.
        """
        from fairshift.models.sql.statement import model_sql  # SQLGlot is slow to import

        return model_sql(self, dialect, table)

    def check_can_decide(self) -> None:
        """Refuse to export a model that could not be trusted to decide."""
        point = self.operating_point
        # At a selection rate of one half, or at the base rate, both directions give one threshold.
        if point.holds_rate and point.rate not in (0.5, "labels"):
            check_direction(self.outcome, "A model that selects a share of people")
        if isinstance(self.path, LinearPath) and not self.path.coef.any():
            raise InputError(
                "This model gives everyone one score, so it decides nothing. Choose a larger c.",
                "c",
            )

    def reasons_for_cells(
        self,
        cells: Cells,
        options: ReadOptions,
        scores: Floats,
        most: int,
        with_details: bool,
        native: pd.DataFrame | None = None,
    ) -> tuple[pd.DataFrame, list[Notice]]:
        """Return up to `most` reasons for each row that its score refuses, and any notices.

        `cells` is a table that is not yet typed. The other rows' reasons are empty. `native` is as
        for `score_cells`.
        """
        if not (isinstance(most, Integral) and 1 <= most <= MAX_REASONS):
            raise InputError(Text("Ask for 1 to {limit} reasons.", limit=MAX_REASONS), "reasons")
        check_direction(self.outcome, "A reason for a refusal")
        is_positive = scores >= self.threshold
        is_refused = is_positive != self.outcome.favourable_is_positive
        frame = cells.frame
        if is_refused.any():
            frame, _ = read_as_trained(cells, self.path.encoder, options)

        refused_native = None if native is None else native[is_refused]
        of_refused = self.explained(frame[is_refused], most, with_details, refused_native)
        of_all = of_refused.set_axis(np.flatnonzero(is_refused)).reindex(range(len(scores)))
        notices = [] if self.typical else [_NO_TYPICAL]
        return of_all.set_axis(cells.frame.index), notices

    def explained(
        self,
        frame: pd.DataFrame,
        most: int,
        with_details: bool = True,
        native: pd.DataFrame | None = None,
    ) -> pd.DataFrame:
        """Return up to `most` reasons against each of these typed rows, whatever its decision."""
        ranks = range(1, most + 1)
        headings = [f"fairshift_reason_{rank}" for rank in ranks]
        if with_details:
            headings += [f"fairshift_detail_{rank}" for rank in ranks]
        cells = self._own_cells(frame, native)
        reasons = self._explainer.reasons(frame, cells, most, with_details=with_details)
        return pd.DataFrame(reasons, frame.index, headings, dtype="str")

    def worths(self, person: pd.DataFrame) -> dict[str, float]:
        """Return what each column is worth as a reason against one typed row, largest first."""
        (worths,) = self._explainer.worths(person, self._own_cells(person, None))
        order = np.argsort(-worths, kind="stable")
        return {self.features[index]: float(worths[index]) for index in order}

    def towards_favourable(self, frame: pd.DataFrame, native: pd.DataFrame | None = None) -> Floats:
        """Return, by typed row and column, what it adds to the log-odds of being selected."""
        return self._explainer.contributions(frame, self._own_cells(frame, native))

    @property
    def _explainer(self) -> Explainer:
        typical = self.typical or Typical.without_rows(self.path.encoder)
        return Explainer(self.path, typical, 1 if self.outcome.favourable_is_positive else -1)

    def _own_cells(self, frame: pd.DataFrame, native: pd.DataFrame | None) -> pd.DataFrame:
        """Return the typed rows as a user's pipeline gets them. No other model reads those."""
        label = self.path.forest.label if isinstance(self.path, TiltedPath) else None
        if not (
            isinstance(label, FittedEstimator) and reads_columns(label.estimator) and len(frame)
        ):
            return frame
        encoder = self.path.encoder
        return encoder.unified(frame if native is None else matching_columns(native, encoder))

    def score_cells(
        self,
        cells: Cells,
        options: ReadOptions,
        native: pd.DataFrame | None = None,
        *,
        any_scale: bool,
    ) -> tuple[Floats, list[Notice]]:
        """Return the scores of a table that is not yet typed, and any notices from reading it.

        `native` has the same rows as the caller's own data frame, which a user's pipeline gets.
        """
        encoder = self.path.encoder
        frame, notices = read_as_trained(cells, encoder, options, any_scale=any_scale)
        for column in self.path.required:
            _check_filled(frame[column], column)
        features = Features(encoder.transform(frame), self._own_cells(frame, native))
        return self.path.scores(self.path.inputs(features), 0), notices

    def decisions(self, scores: Floats) -> NDArray[np.object_]:
        """Return the label's own value, as text, for each score."""
        is_positive = scores >= self.threshold
        return self.class_names()[is_positive.astype(int)]

    def class_names(self) -> NDArray[np.object_]:
        """Return the negative class and then the positive. One of several values reads "a or b"."""
        negative = " or ".join(self.outcome.negative)
        positive = " or ".join(self.outcome.positive)
        return np.array([negative, positive], dtype=object)


def _check_filled(scores: pd.Series, column: str) -> None:
    """Refuse rows that lack the current score, which an adjusted model cannot do without."""
    is_missing = scores.isna()
    if is_missing.any():
        message = Text(
            "This model adjusts the column {column}, which is empty in {rows}, starting with row "
            "{first}. Fill it in, or leave those rows out.",
            column=Column(column),
            rows=counted(int(is_missing.sum()), "row"),
            first=str(is_missing.idxmax()),
        )
        raise InputError(message)
