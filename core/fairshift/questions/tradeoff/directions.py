"""Which way each number may move the additive model's score, and what keeping to that costs."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from fairshift.cohort.analysis_settings import AnalysisSettings
from fairshift.enums import Direction, ModelKind
from fairshift.metrics.comparison import paired_difference
from fairshift.metrics.definitions import NOTION_GAPS, Metric
from fairshift.notices import InputError, listed, quoted
from fairshift.people.roles import Roles
from fairshift.questions.analysis.frontier import Tradeoff, trace
from fairshift.questions.analysis.workspace import Workspace
from fairshift.reading.columns import Kind
from fairshift.reading.table import Table
from fairshift.render import formats
from fairshift.render.blocks import Block, Say, Sheet
from fairshift.render.comparison import figures_row

Directions = tuple[tuple[str, Direction], ...]


def checked_directions(
    asked: Mapping[str, str], table: Table, settings: AnalysisSettings
) -> Directions:
    if asked and settings.model is not ModelKind.ADDITIVE:
        raise InputError("Only the additive model has directions.", "direction", "model")
    numbers, found = directable(table, settings.roles), {}
    for name, way in asked.items():
        if (column := table.find(name)) not in numbers:
            raise InputError(
                f"{quoted(column)} is not a number, or a yes or no, that the model learns from, so "
                "it has no direction. Name another column.",
                "direction",
            )
        if way.lower() not in list(Direction):
            raise InputError(
                f"The direction of {quoted(column)} must be {listed(Direction, joiner='or')}, and "
                f"not {quoted(way)}.",
                "direction",
            )
        found[column] = Direction(way.lower())
    return tuple(found.items())


def directable(table: Table, roles: Roles) -> list[str]:
    """Numbers and dates, and columns of two values, of which the later in order is the higher."""
    return [
        column
        for column, kind in roles.kinds(table, roles.features(table)).items()
        if kind in (Kind.NUMBER, Kind.DATE) or table.frame[column].nunique() == 2
    ]


def direction_blocks(work: Workspace, result: Tradeoff, point: int) -> list[Block]:
    """This setting, beside the loosest that is as fair with every trend kept, or with none."""
    settings, metric = result.settings, NOTION_GAPS[result.settings.notion]
    numbers = directable(work.sources.table, settings.roles)
    gap, own = result.metrics.estimates[metric].value[point], result.frontier.decisions(point)
    ways = {
        "Every trend kept": (),
        "Every number free": tuple((column, Direction.FREE) for column in numbers),
    }
    rows, said = [_row("This setting", result, point)], []
    for name, directions in ways.items():
        if dict(directions) == dict(settings.directions):
            continue
        other = trace(work, replace(settings, directions=directions, close_gap=True, exact_c=None))
        gaps = np.where(other.metrics.is_useless, np.inf, other.metrics.estimates[metric].value)
        as_fair = np.flatnonzero(gaps <= gap)
        at = int(as_fair[-1] if len(as_fair) else np.nan_to_num(gaps, nan=np.inf).argmin())
        rows.append(_row(name, other, at))
        gain = paired_difference(
            Metric.ACCURACY, other.frontier.people, other.frontier.decisions(at), own
        )
        said.append(
            f"With {name.lower()}, as small a gap changes accuracy by "
            f"{formats.points_with_interval(gain)} points."
            if len(as_fair)
            else f"With {name.lower()}, no useful setting has as small a gap."
        )
    return [Say(*said), Sheet(pd.DataFrame(rows))]


def _row(name: str, result: Tradeoff, at: int) -> dict[str, str]:
    shown = Metric.ACCURACY, NOTION_GAPS[result.settings.notion], Metric.IMPACT_RATIO
    turned = ", ".join(each.column for each in result.insides[at].turned)
    figures = figures_row(result.metrics.counts[at], shown)
    return {"Directions": name, **figures, "Turned round": turned or "none"}
