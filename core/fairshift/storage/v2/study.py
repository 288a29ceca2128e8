"""A study file's content, and a link's, in version 2."""

from datetime import date
from typing import Literal

from pydantic import Field

from fairshift.storage.envelope import Stored
from fairshift.storage.v1 import study as v1
from fairshift.storage.v1.model import Outcome, Point
from fairshift.storage.v2.model import Model, OperatingPoint


class AuditedColumn(v1.AuditedColumn):
    low_is_positive: bool = False
    favoured: tuple[str, ...] = ()


class Today(AuditedColumn):
    threshold: float | None = None
    rate: float | Literal["labels"] | None = None


class Reference(Stored):
    column: str | None
    group: str


class OneHot(Stored):
    name: str
    columns: tuple[str, ...]


class Call(Stored):
    value: str
    words: str
    column: str | None = None


class CalledOutcome(Outcome):
    calls: tuple[Call, ...] = ()


class Roles(v1.Roles):
    audited: AuditedColumn | None = None
    references: tuple[Reference, ...] = ()
    not_stated: tuple[v1.Where, ...] = ()
    beyond_chance: bool = False
    count: str | None = None
    weight: str | None = None
    one_hot: tuple[OneHot, ...] = ()
    age_on: str | None = None
    today: Today | None = None
    calls: tuple[Call, ...] = ()


class Settings(v1.Settings):
    roles: Roles
    model: Literal["logistic", "trees", "adjusted", "by-group"] = "logistic"  # type: ignore[assignment]
    operating_point: OperatingPoint = OperatingPoint()


class GroupCells(v1.GroupCells):
    totals: tuple[float, ...] = ()
    moments: tuple[float, ...] = ()
    is_unstated: bool = False
    is_chosen_reference: bool = False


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


class Seeking(Stored):
    is_shown: bool = False
    must_meet_target: bool = False
    tolerance: float | None = None
    no_inferred_groups: bool = False


class Monitoring(Stored):
    period: str | None = None
    every: Literal["day", "week", "month", "quarter", "year"] | None = None
    baseline: int = 1
    matters: float = 0.03
    key: str | None = None
    label: str | None = None
    wanted: str | None = None


class LogFile(v1.File):
    role: Literal["log", "labels", "model"]


class View(Stored):
    point: int | None = None
    quality: v1.Quality = "accuracy"
    fairness: v1.Fairness = "impact_ratio"
    audits_column: bool = True
    column_points: tuple[ColumnPoint, ...] = ()
    within: tuple[str, ...] = ()
    target: float = 0.8
    shows_law: bool = False
    overlay: bool = False
    goal: Goal = Goal()
    has_searched: bool = False
    seeking: Seeking = Seeking()
    monitoring: Monitoring = Monitoring()
    period: str | None = None
    monitors_target: bool = False


class PathStep(Stored):
    point: Point
    groups: tuple[GroupCells, ...]


class Decision(v1.Decision):
    decided_on: date | None = None


class PinRecord(Stored):
    name: str
    made_with: str
    files: v1.Files
    settings: Settings
    index: int | None
    point: Point | None
    threshold: float
    outcome: CalledOutcome
    rows_key: str
    baseline: Settings | None
    groups: tuple[GroupCells, ...]
    frontier: tuple[tuple[float | None, float | None], ...]
    cautions: tuple[str, ...]
    notes: tuple[str, ...] = ()
    own_words: CalledOutcome | None = None
    path: tuple[PathStep, ...] = ()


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
    decision: Decision = Decision()
    findings: tuple[v1.Finding, ...] = ()
    log_files: tuple[LogFile, ...] = ()
