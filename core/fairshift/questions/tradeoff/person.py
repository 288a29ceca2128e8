"""One person under a model that is a sum of points, with any of their values changed."""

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
from fairshift.notices import InputError, listed, quoted
from fairshift.options import ReadOptions
from fairshift.people.encoding import CategoryEncoding, Encoder
from fairshift.people.new_rows import read_as_trained
from fairshift.questions.analysis.frontier import Tradeoff
from fairshift.questions.shared.frontier_charts import path_slider
from fairshift.questions.shared.frontier_words import point_label
from fairshift.questions.shared.inside import NO_POINTS, bars_chart, pass_mark, points_text
from fairshift.reading.table import frame_cells
from fairshift.render import style
from fairshift.render.blocks import Block, Say, Sheet
from fairshift.render.scene import Frame, Scene

_MOST_OFFERED = 300
_MOST_BARS = 14
_REASONS = 4


class Among(StrEnum):
    REFUSED = "Those who are refused"
    CHANGED = "Those whose decision changes"
    ANYONE = "Anyone"


@dataclass(frozen=True)
class PersonChoice:
    """`row` is a row's number in its file. `changes` has, by column, a value as it was typed."""

    among: Among = Among.REFUSED
    row: int | None = None
    changes: Mapping[str, str] = field(default_factory=dict)
    column: str | None = None  # the one to change next


@dataclass(frozen=True, eq=False)
class OnePerson:
    """It is judged by the model to take away, whose points the report prints."""

    result: Tradeoff
    point: int
    choice: PersonChoice

    @cached_property
    def offered(self) -> list[int]:
        """The first few rows of the kind that was asked for."""
        result, rows = self.result, np.sort(self.result.split.scored)
        wanted = np.ones(len(rows), bool)
        if self.choice.among is not Among.ANYONE:
            scored = result.split.scored
            now = result.frontier.decisions(self.point)
            if self.choice.among is Among.CHANGED:
                wanted = now != result.baseline_at(self.point)
            else:
                wanted = now != result.cohort.outcome.favourable_is_positive
            # A fold's model and the refit differ on a few people, who would only confuse.
            inputs = self._path.inputs(result.fits.final.training.features[scored])
            wanted &= now == self._decided(inputs, self.point)
            wanted = wanted[np.argsort(scored)]
        return result.cohort.frame.index[rows[wanted]].unique()[:_MOST_OFFERED].tolist()

    @cached_property
    def row(self) -> int | None:
        """The chosen row, so long as the table has it."""
        is_there = self.choice.row is not None and len(self._places(self.choice.row))
        return self.choice.row if is_there else next(iter(self.offered), None)

    def chosen(self, typed: str | int) -> PersonChoice:
        row = str(typed).lower().removeprefix("row").strip()
        if not (row.isdecimal() and len(self._places(int(row)))):
            raise InputError(f"{quoted(typed)} is not the number of a row that holds a person.")
        return PersonChoice(self.choice.among, int(row))

    def with_value(self, column: str, typed: str) -> PersonChoice:
        self._read(column, typed)
        return replace(self.choice, row=self.row, changes={**self.choice.changes, column: typed})

    @property
    def columns(self) -> list[str]:
        """Those that cost the person most come first."""
        return self._model.ranked_columns(self._cells)

    def options(self, column: str) -> list[str] | None:
        """A category's values. Anything else is typed."""
        encoding = self._path.encoder.encoding_of(column)
        if not isinstance(encoding, CategoryEncoding):
            return None
        return [each or "" for value in encoding.values for each in encoding.read_as(value)]

    def value(self, column: str) -> str:
        return cell_text(self._cells[column].iloc[0])

    def scene(self) -> Scene:
        """A frame for each point of the frontier."""
        points, frontier = self._points, self.result.frontier
        shown = np.argsort(-np.abs(points).max(axis=0), kind="stable")[:_MOST_BARS]
        columns = [self._path.encoder.columns[at] for at in shown]
        names = [f"{style.cut(c, 26)}: {style.cut(self.value(c) or 'blank', 20)}" for c in columns]
        towards = self.result.cohort.outcome.positive_name
        title = f"Their points towards {quoted(towards)} (grey: with no constraint)"
        chart = bars_chart(title, names, points[:, shown], points[-1, shown])
        layout = chart.layout | {"yaxis": style.name_axis(names, 50)}
        chart = replace(chart, layout=layout, height=70 + 22 * max(len(names), 4))
        frames = [Frame(point_label(p), self._sentence(at)) for at, p in enumerate(frontier.points)]
        return Scene([chart], frames, path_slider(frontier.points))

    def blocks(self) -> list[Block]:
        """At the chosen point."""
        columns, inside = self._path.encoder.columns, self.result.insides[self.point]
        own = self._points[self.point]
        sheet = pd.DataFrame(
            {
                "Column": ["To start", *columns, "Total"],
                "Value": ["", *(self.value(each) or "blank" for each in columns), ""],
                "Points": [
                    points_text(p, 4) for p in (inside.start, *own, inside.start + own.sum())
                ],
            }
        )
        if self._is_favoured(self.point) or self.result.cohort.outcome.is_assumed:
            return [Sheet(sheet)]
        reasons = (
            self._model.explained(self._cells, _REASONS).filter(like="detail").iloc[0].dropna()
        )
        why = f"Beside those who only just passed: {'; '.join(reasons)}."
        return [Say(why * bool(len(reasons))), Sheet(sheet)]

    @property
    def _path(self) -> LinearPath:
        if not isinstance(path := self.result.frontier.final.path, LinearPath):
            raise InputError(NO_POINTS)
        return path

    @cached_property
    def _model(self) -> ExportedModel:
        return self.result.exported(self.point)

    def _places(self, row: int) -> Ints:
        rows = self.result.split.applicants(self.result.cohort)
        return rows[self.result.cohort.frame.index[rows] == row][:1]

    def _read(self, column: str, typed: str) -> pd.Series:
        encoder = Encoder((self._path.encoder.encoding_of(column),))
        cells = frame_cells(pd.DataFrame({column: [typed or None]}, dtype="str"))
        frame, notices = read_as_trained(cells, encoder, ReadOptions())
        if any(each.code == "unreadable_cells" for each in notices):
            raise InputError(f"{quoted(typed)} is not a value that {quoted(column)} can hold.")
        return frame[column]

    @cached_property
    def _cells(self) -> pd.DataFrame:
        assert self.row is not None
        cells = self.result.cohort.frame[self._path.encoder.columns].iloc[self._places(self.row)]
        for column, typed in self._changes.items():
            cells[column] = self._read(column, typed).array
        return cells

    @property
    def _changes(self) -> dict[str, str]:
        changes = self.choice.changes if self.row == self.choice.row else {}
        return {c: typed for c, typed in changes.items() if c in self._path.encoder.columns}

    @cached_property
    def _encoded(self) -> Features:
        return Features(self._path.encoder.transform(self._cells), self._cells)

    @cached_property
    def _inputs(self) -> Matrix:
        return self._path.inputs(self._encoded)

    @cached_property
    def _points(self) -> Floats:
        """Indexed by (point, column)."""
        return self.result.fits.probe.points_of(self._path, self._inputs)

    def _decided(self, inputs: Matrix, at: int) -> Mask:
        return self._path.scores(inputs, at) >= self.result.frontier.thresholds[at]

    def _is_favoured(self, at: int) -> bool:
        wanted = self.result.cohort.outcome.favourable_is_positive
        return bool(self._decided(self._inputs, at)[0] == wanted)

    def _sentence(self, at: int) -> str:
        outcome, is_favoured = self.result.cohort.outcome, self._is_favoured(at)
        total = self.result.insides[at].start + self._points[at].sum()
        mark = pass_mark(self.result.frontier.thresholds[at])
        places = next((n for n in (2, 3, 4) if round(total, n) != round(mark, n)), 4)
        has, takes = (points_text(each, places).lstrip("+") for each in (total, mark))
        line = "passing takes" if outcome.favourable_is_positive else "passing takes under"
        changed = f", with your change to {listed(self._changes)}," * bool(self._changes)
        decision = outcome.favourable_name if is_favoured else outcome.unfavourable_name
        return (
            f"Row {self.row}{changed} {'passes' if is_favoured else 'is refused'} "
            f"({decision}). They have {has} points, and "
            f"{line} {takes}."
        )
