"""A study file's content, and a link's, in version 3."""

from typing import Any, Literal, Self

from pydantic import Field, JsonValue, model_validator

from fairshift.storage.envelope import Stored
from fairshift.storage.v1 import study as v1
from fairshift.storage.v2 import study as v2
from fairshift.storage.v3.model import Model, OperatingPoint


class Settings(v2.Settings):
    model: Literal["additive", "logistic", "trees", "adjusted", "by-group"] = "logistic"  # type: ignore[assignment]
    operating_point: OperatingPoint = OperatingPoint()
    directions: tuple[tuple[str, Literal["up", "down", "free"]], ...] = ()


class Seeking(v2.Seeking):
    must_meet_target: bool = Field(default=False, exclude=True)  # every search puts that first


class ColumnPoint(v2.ColumnPoint):
    operating_point: OperatingPoint


class View(v2.View):
    """`audit` has options by their public keywords, which the two older fields become."""

    seeking: Seeking = Seeking()
    column_points: tuple[ColumnPoint, ...] = ()
    shows: Literal["figures", "inside", "person"] = "figures"
    compared: tuple[v2.AuditedColumn, ...] = ()
    audit: dict[str, JsonValue] = Field(default={})
    within: tuple[str, ...] = Field(default=(), exclude=True)
    shows_law: bool = Field(default=False, exclude=True)

    @model_validator(mode="before")
    @classmethod
    def _by_keyword(cls, given: Any) -> Any:
        if not isinstance(given, dict) or "audit" in given:
            return given
        moved = {"within": list(given.get("within", ())), "local_law_144": given.get("shows_law")}
        return given | {"audit": {name: value for name, value in moved.items() if value}}


class GroupCells(v2.GroupCells):
    steers: bool = False
    weighted: tuple[float, ...] = ()
    money: tuple[float, ...] = ()


class PathStep(v2.PathStep):
    turned: str = ""
    groups: tuple[GroupCells, ...]


class Effect(Stored):
    column: str
    kind: Literal["number", "date", "category", "text"]
    values: tuple[float | str | None, ...]
    shares: tuple[float, ...]
    points: tuple[float, ...]
    unconstrained: tuple[float, ...]
    spread: tuple[float, ...]
    gap: tuple[float, float]

    @model_validator(mode="after")
    def _one_for_each_value(self) -> Self:
        if {*map(len, (self.shares, self.points, self.unconstrained))} != {len(self.values) + 1}:
            raise ValueError("the points do not match the values")
        return self


class Inside(Stored):
    effects: tuple[Effect, ...]
    start: float
    scale: float
    is_sum: bool
    pair: tuple[str, ...]


class PinRecord(v2.PinRecord):
    settings: Settings
    baseline: Settings | None
    inside: Inside | None = None
    groups: tuple[GroupCells, ...]
    path: tuple[PathStep, ...] = ()
    used_on_request: tuple[str, ...] = ()
    doubt: str = ""
    asked: dict[str, JsonValue] = Field(default={})


class Pin(v2.Pin):
    record: PinRecord
    model: Model | None
    today: PinRecord | None = None


class Finding(v1.Finding):
    command: str = ""


class Link(Stored):
    version: Literal[3]
    settings: Settings
    view: View


class Study(v2.Study):
    settings: Settings
    view: View
    pins: list[Pin] = Field(default=[], max_length=12)  # type: ignore[assignment]
    findings: tuple[Finding, ...] = ()
    other_decisions: tuple[v2.Decision, ...] = ()


def migrated_study(old: v2.Study) -> Study:
    return Study.model_validate(old.model_dump())


def migrated_link(old: v2.Link) -> Link:
    return Link.model_validate(old.model_dump() | {"version": 3})
