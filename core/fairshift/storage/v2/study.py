"""A study file's content, and a link's, in version 2."""

from typing import Literal

from pydantic import Field

from fairshift.storage.envelope import Stored
from fairshift.storage.v1 import study as v1
from fairshift.storage.v1.model import Outcome, Point
from fairshift.storage.v2.model import Model, OperatingPoint


class Settings(v1.Settings):
    operating_point: OperatingPoint = OperatingPoint()


class Goal(Stored):
    metric: v1.Fairness = "impact_ratio"
    level: float | None = 0.8
    precision: float | None = None
    recall: float | None = None
    accuracy_loss: float = 0.01
    cautious: bool = True


class ColumnPoint(Stored):
    column: str
    operating_point: OperatingPoint


class View(Stored):
    point: int | None = None
    quality: v1.Quality = "accuracy"
    fairness: v1.Fairness = "impact_ratio"
    audits_column: bool = True
    column_points: tuple[ColumnPoint, ...] = ()
    reference: str | None = None
    within: str | None = None
    overlay: bool = False
    goal: Goal = Goal()
    has_searched: bool = False


class PinRecord(Stored):
    name: str
    made_with: str
    files: v1.Files
    settings: Settings
    index: int | None
    point: Point | None
    threshold: float
    outcome: Outcome
    rows_key: str
    baseline: Settings | None
    groups: tuple[v1.GroupCells, ...]
    frontier: tuple[tuple[float | None, float | None], ...]
    cautions: tuple[str, ...]


class Pin(Stored):
    record: PinRecord
    model: Model | None


class Link(Stored):
    version: Literal[2]
    settings: Settings
    view: View


class Study(Stored):
    example: str | None
    table: v1.File
    new: v1.File | None
    settings: Settings
    view: View
    pins: list[Pin] = Field(default=[], max_length=12)
    decision: v1.Decision = v1.Decision()
    findings: tuple[v1.Finding, ...] = ()
