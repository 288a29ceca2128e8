"""Monotonicity constraints on the additive model, and what they cost in accuracy.

By default the constraint may weaken a numeric column's trend, but never reverse it. The user can
instead give a column a direction: up, down, or free to reverse.
"""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from fairshift.cohort.analysis_settings import AnalysisSettings
from fairshift.enums import Direction, ModelKind
from fairshift.metrics.comparison import paired_difference
from fairshift.metrics.definitions import NOTION_GAPS, Metric
from fairshift.notices import InputError
from fairshift.people.roles import Roles
from fairshift.questions.analysis.frontier import Tradeoff, trace
from fairshift.questions.analysis.workspace import Workspace
from fairshift.reading.columns import Kind
from fairshift.reading.table import Table
from fairshift.render import formats
from fairshift.render.blocks import Block, Cells, Sheet
from fairshift.render.comparison import figures_row
from fairshift.text import Cell, Column, Name, Part, Text, joined, listed

Directions = tuple[tuple[str, Direction], ...]


def checked_directions(
    asked: Mapping[str, str], table: Table, settings: AnalysisSettings
) -> Directions:
    """Return the directions that were `asked` for, by column. Refuse any that cannot apply."""
    if asked and settings.model is not ModelKind.ADDITIVE:
        raise InputError("Only the additive model has directions.", "direction", "model")
    allowed_columns = directable(table, settings.roles)
    directions = {}
    for name, typed in asked.items():
        column = table.find(name)
        if column not in allowed_columns:
            message = Text(
                "No direction can be set for {column}. Name a column that the model is trained on, "
                "and that holds numbers, dates or just two values.",
                column=Column(column),
            )
            raise InputError(message, "direction")
        if typed.lower() not in list(Direction):
            message = Text(
                "The direction of {column} must be {choices}, and not {typed}.",
                column=Column(column),
                choices=listed(Name, [each.value for each in Direction], joiner="or"),
                typed=Cell(typed),
            )
            raise InputError(message, "direction")
        directions[column] = Direction(typed.lower())
    return tuple(directions.items())


def directable(table: Table, roles: Roles) -> list[str]:
    """Return the features that can have a direction: numbers, dates and columns of two values.

    Of two values, the later in order counts as the higher.
    """
    return [
        column
        for column, kind in roles.kinds(table, roles.features(table)).items()
        if kind in (Kind.NUMBER, Kind.DATE) or table.frame[column].nunique() == 2
    ]


def direction_blocks(work: Workspace, result: Tradeoff, point: int) -> list[Block]:
    """Return a table that compares this setting with equally fair ones under other directions.

    The others are the default, in which every trend is kept, and every column set free. Each is
    shown at its loosest point with as small a gap or, if it has none, at its smallest gap.
    """
    settings = result.settings
    gap_metric = NOTION_GAPS[settings.notion]
    gap = result.metrics.estimates[gap_metric].value[point]
    decisions = result.frontier.decisions(point)
    columns = directable(work.sources.table, settings.roles)
    variants = {
        "Every trend kept": (),
        "Every trend free to reverse": tuple((column, Direction.FREE) for column in columns),
    }

    rows = [_row("This setting", result, point)]
    for name, directions in variants.items():
        if dict(directions) == dict(settings.directions):
            continue
        other = trace(work, replace(settings, directions=directions, close_gap=True, exact_c=None))
        curve = other.metrics
        gaps = np.where(curve.is_useless, np.inf, curve.estimates[gap_metric].value)
        as_fair = np.flatnonzero(gaps <= gap)
        change: Part
        if len(as_fair):
            other_point = int(as_fair[-1])
            other_decisions = other.frontier.decisions(other_point)
            people = other.frontier.people
            difference = paired_difference(Metric.ACCURACY, people, other_decisions, decisions)
            change = formats.points_with_interval(difference)
        else:
            other_point = int(np.nan_to_num(gaps, nan=np.inf).argmin())
            change = "no useful setting has as small a gap"
        row = _row(name, other, other_point)
        row["Change in accuracy at as small a gap (pp)"] = change
        rows.append(row)
    return [Sheet(rows)]


def _row(name: str, result: Tradeoff, point: int) -> Cells:
    metrics = (Metric.ACCURACY, NOTION_GAPS[result.settings.notion], Metric.IMPACT_RATIO)
    reversed_columns = joined(Column(effect.column) for effect in result.insides[point].turned)
    row: Cells = {"Directions": name}
    row |= figures_row(result.metrics.counts[point], metrics)
    row["Effects reversed"] = reversed_columns or "none"
    return row
