"""A what-if view of one person, under a model whose score is a sum of contributions.

It shows what each column contributes to their log-odds, and lets the user change any value.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from enum import StrEnum

import numpy as np
import pandas as pd

from fairshift.arrays import Floats, Ints, Mask, Matrix
from fairshift.caching import cached_property
from fairshift.models.exported import ExportedModel
from fairshift.models.linear import LinearPath
from fairshift.models.reasons import cell_text
from fairshift.models.training import Features
from fairshift.notices import InputError
from fairshift.options import ReadOptions
from fairshift.people.encoding import CategoryEncoding, Encoder
from fairshift.people.new_rows import read_as_trained
from fairshift.questions.analysis.frontier import Tradeoff
from fairshift.questions.shared.frontier_sliders import c_box, path_slider
from fairshift.questions.shared.frontier_words import point_label
from fairshift.questions.shared.inside import NO_POINTS, bars_chart, pass_mark, points_text
from fairshift.reading.table import frame_cells
from fairshift.render import style
from fairshift.render.blocks import Block, Cells, Sheet
from fairshift.render.scene import Frame, Scene
from fairshift.text import Cell, Column, Number, Part, Text, listed

_MOST_OFFERED = 300  # rows in the drop-down list; any other row's number can be typed
_MOST_BARS = 14  # columns in the chart; the table has them all
_REASONS = 4  # the most reasons that are given for a refusal
_TABLE_PLACES = 4  # decimals, as in a report's table of contributions


class Among(StrEnum):
    """Which people are offered to choose from."""

    REFUSED = "Those who are refused"
    CHANGED = "Those whose decision changes"
    ANYONE = "Anyone"


@dataclass(frozen=True)
class PersonChoice:
    """Whom the user has chosen to look at, and what they have changed.

    `row` is a row's number in its file. `changes` has, by column, a value as it was typed.
    """

    among: Among = Among.REFUSED
    row: int | None = None
    changes: Mapping[str, str] = field(default_factory=dict)
    column: str | None = None  # the one to change next


@dataclass(frozen=True, eq=False)
class OnePerson:
    """The chosen person, as the final model at the frontier's `point` decides about them."""

    result: Tradeoff
    point: int
    choice: PersonChoice

    @cached_property
    def offered(self) -> list[int]:
        """The numbers of the first few scored rows of the kind that was asked for."""
        positions = self.result.split.scored
        if self.choice.among is not Among.ANYONE:
            positions = positions[self._is_of_kind_asked()]
        row_numbers = self.result.cohort.frame.index[np.sort(positions)]
        return row_numbers.unique()[:_MOST_OFFERED].tolist()

    def _is_of_kind_asked(self) -> Mask:
        """Return, by scored row, whether it is refused, or changes from the baseline's decision."""
        result = self.result
        held_out_decisions = result.frontier.decisions(self.point)
        if self.choice.among is Among.CHANGED:
            is_of_kind = held_out_decisions != result.baseline_at(self.point)
        else:
            is_of_kind = held_out_decisions != result.cohort.outcome.favourable_is_positive
        # A fold's model and the final model differ on a few people, who would only confuse.
        inputs = self._path.inputs(result.fits.final.training.features[result.split.scored])
        models_agree = held_out_decisions == self._is_positive(inputs, self.point)
        return is_of_kind & models_agree

    @cached_property
    def row(self) -> int | None:
        """The chosen row's number if the table has it, or else the first that is offered."""
        if self.choice.row is not None and len(self._position_of(self.choice.row)):
            return self.choice.row
        return next(iter(self.offered), None)

    def chosen(self, typed: str | int) -> PersonChoice:
        """Return the choice of the row whose number was `typed`, as "12" or "row 12"."""
        number = str(typed).lower().removeprefix("row").strip()
        if not (number.isdecimal() and len(self._position_of(int(number)))):
            template = "No person has the row number {typed}. Choose a row from the list."
            raise InputError(Text(template, typed=Cell(typed)))
        return PersonChoice(self.choice.among, int(number))

    def with_value(self, column: str, typed: str) -> PersonChoice:
        """Return the choice with one more value changed. Refuse one that cannot be read."""
        self._read(column, typed)
        return replace(self.choice, row=self.row, changes={**self.choice.changes, column: typed})

    @property
    def columns(self) -> list[str]:
        """The model's columns, from the one that counts most against this person."""
        return list(self._model.worths(self._cells))

    def options(self, column: str) -> list[str] | None:
        """Return a categorical column's values, or None for a column whose values are typed."""
        encoding = self._path.encoder.encoding_of(column)
        if not isinstance(encoding, CategoryEncoding):
            return None
        options = []
        for category in encoding.values:
            options += [value or "" for value in encoding.read_as(category)]  # some are merged
        return options

    def value(self, column: str) -> str:
        """Return the person's value in a column as text, after any change."""
        return cell_text(self._cells[column].iloc[0])

    def scene(self) -> Scene:
        """Return the chart of the person's contributions, with a frame for each model."""
        contributions = self._contributions
        largest_first = np.argsort(-np.abs(contributions).max(axis=0), kind="stable")
        shown = largest_first[:_MOST_BARS]
        names = [self._bar_name(self._path.encoder.columns[index]) for index in shown]
        title = Text(
            "Contributions to the log-odds of {positive} (grey: no constraint)",
            positive=self.result.cohort.outcome.positive_label,
        )
        chart = bars_chart(title, names, contributions[:, shown], contributions[-1, shown])
        layout = chart.layout | {"yaxis": style.name_axis(names, 52)}
        chart = replace(chart, layout=layout, height=70 + 22 * max(len(names), 4))

        points = self.result.frontier.points
        frames = [
            Frame(
                point_label(point),
                self._decision_sentence(at),
                evidence=self._score_sentence(at),
                box=c_box(self.result, at),
            )
            for at, point in enumerate(points)
        ]
        return Scene([chart], frames, path_slider(points))

    def _bar_name(self, column: str) -> Text:
        value = self.value(column)
        if not value:
            return Text("{column}: blank", column=Column(column))
        return Text("{column}: {value}", column=Column(column), value=Cell(style.cut(value, 20)))

    def blocks(self) -> list[Block]:
        """Return the reasons for any refusal, and the table of contributions, at the chosen point.

        No reasons are given if it is only assumed which outcome is favourable.
        """
        table = self._contributions_sheet()
        if self._is_selected(self.point) or self.result.cohort.outcome.is_assumed:
            return [table]
        explained = self._model.explained(self._cells, _REASONS)
        reasons = explained.filter(like="detail").iloc[0].dropna()
        if reasons.empty:
            return [table]
        heading = "Reasons for refusal, compared with people who were only just selected"
        if self._model.typical and self._model.typical.average_parts:
            heading = "Reasons for refusal, compared with the average person"
        worths = self._model.worths(self._cells).values()
        rows: list[Cells] = [
            {heading: Cell(reason), "Worth (log-odds)": points_text(worth, _TABLE_PLACES)}
            for reason, worth in zip(reasons, worths, strict=False)
        ]
        return [Sheet(rows), table]

    def _contributions_sheet(self) -> Sheet:
        def row(name: Part, value: Part, log_odds: float) -> Cells:
            contribution = points_text(log_odds, _TABLE_PLACES)
            return {"Column": name, "Value": value, "Contribution (log-odds)": contribution}

        start = self.result.insides[self.point].start
        contributions = self._contributions[self.point]
        rows = [row("Average person", "", start)]
        for column, contribution in zip(self._path.encoder.columns, contributions, strict=True):
            value = self.value(column)
            rows.append(row(Column(column), Cell(value) if value else "blank", contribution))
        rows.append(row("Total", "", start + contributions.sum()))
        return Sheet(rows)

    @property
    def _path(self) -> LinearPath:
        path = self.result.frontier.final.path
        if not isinstance(path, LinearPath):
            raise InputError(NO_POINTS)
        return path

    @cached_property
    def _model(self) -> ExportedModel:
        return self.result.exported(self.point)

    def _position_of(self, row: int) -> Ints:
        """Return the position in the cohort of the row with this number, in an array of 0 or 1."""
        positions = self.result.split.applicants(self.result.cohort)
        row_numbers = self.result.cohort.frame.index[positions]
        return positions[row_numbers == row][:1]

    def _read(self, column: str, typed: str) -> pd.Series:
        """Return a `typed` value as a column of one cell, read as it would be in a file."""
        encoder = Encoder((self._path.encoder.encoding_of(column),))
        cells = frame_cells(pd.DataFrame({column: [typed or None]}, dtype="str"))
        frame, notices = read_as_trained(cells, encoder, ReadOptions())
        if any(notice.code == "unreadable_cells" for notice in notices):
            message = Text(
                "The value {typed} cannot be read in {column}. Write it as the table does.",
                typed=Cell(typed),
                column=Column(column),
            )
            raise InputError(message)
        return frame[column]

    @cached_property
    def _cells(self) -> pd.DataFrame:
        """The person's one row of the model's columns, with the user's changes."""
        assert self.row is not None
        features = self.result.cohort.frame[self._path.encoder.columns]
        cells = features.iloc[self._position_of(self.row)]
        for column, typed in self._changes.items():
            cells[column] = self._read(column, typed).array
        return cells

    @property
    def _changes(self) -> dict[str, str]:
        """The changes that still apply: those made to this row, in columns that the model reads."""
        if self.row != self.choice.row:
            return {}
        columns = self._path.encoder.columns
        return {column: typed for column, typed in self.choice.changes.items() if column in columns}

    @cached_property
    def _inputs(self) -> Matrix:
        features = Features(self._path.encoder.transform(self._cells), self._cells)
        return self._path.inputs(features)

    @cached_property
    def _contributions(self) -> Floats:
        """The person's contributions to the log-odds, indexed by (point, column)."""
        return self.result.fits.probe.contributions_of(self._path, self._inputs)

    def _is_positive(self, inputs: Matrix, at: int) -> Mask:
        """Return the decisions on some rows of the final model at the point `at`."""
        return self._path.scores(inputs, at) >= self.result.frontier.thresholds[at]

    def _is_selected(self, at: int) -> bool:
        is_positive = self._is_positive(self._inputs, at)[0]
        return bool(is_positive == self.result.cohort.outcome.favourable_is_positive)

    def _decision_sentence(self, at: int) -> Text:
        outcome = self.result.cohort.outcome
        person = Text("Row {row}", row=str(self.row))
        if self._changes:
            columns = listed(Column, self._changes)
            person = Text("{row}, with your change to {columns},", row=person, columns=columns)
        if self._is_selected(at):
            template = "{person} is selected (predicted {outcome})."
            return Text(template, person=person, outcome=outcome.favourable_label)
        template = "{person} is refused (predicted {outcome})."
        return Text(template, person=person, outcome=outcome.unfavourable_label)

    def _score_sentence(self, at: int) -> Text:
        """Return the person's log-odds and the threshold's, with decimals to tell them apart."""
        total = self.result.insides[at].start + self._contributions[at].sum()
        threshold = pass_mark(self.result.frontier.thresholds[at])
        places = 2
        while places < _TABLE_PLACES and round(total, places) == round(threshold, places):
            places += 1
        template = "Their score is {total} in log-odds, and selection needs less than {threshold}."
        if self.result.cohort.outcome.favourable_is_positive:
            template = (
                "Their score is {total} in log-odds, and selection needs {threshold} or more."
            )
        spec = f"z.{places}f"
        return Text(template, total=Number(total, spec), threshold=Number(threshold, spec))
