"""A study file's content, and a link's, in version 1."""

import hashlib
from typing import Literal, Self

from pydantic import Field, model_validator

from fairshift.storage.envelope import Stored
from fairshift.storage.v1.model import Model, Outcome, Point

Quality = Literal["accuracy", "precision", "recall", "f1"]
Fairness = Literal["impact_ratio", "parity_gap", "opportunity_gap", "odds_gap"]
Method = Literal["old_only", "reweighted", "new_only", "union", "augmented", "combined"]


class ReadOptions(Stored):
    sheet: str | None = None
    header_row: int | None = None
    separator: str | None = None
    encoding: str = "utf-8"
    decimal: Literal["point", "comma"] | None = None
    dates: Literal["day-first", "month-first"] | None = None


class FileMark(Stored):
    name: str
    sha256: str
    options: ReadOptions


class Files(Stored):
    table: FileMark
    new: FileMark | None = None
    test: FileMark | None = None


class File(Stored):
    mark: FileMark
    data: bytes | None = None

    @model_validator(mode="after")
    def _is_the_marked_file(self) -> Self:
        if self.data is not None and hashlib.sha256(self.data).hexdigest() != self.mark.sha256:
            raise ValueError("the data does not have the stated hash")
        return self


class Bands(Stored):
    column: str
    edges: tuple[float, ...]


class Where(Stored):
    column: str
    values: tuple[str, ...]


class Merge(Stored):
    column: str
    values: tuple[str, ...]
    name: str


class AuditedColumn(Stored):
    column: str
    is_score: bool


class Roles(Stored):
    label: str | None = None
    positive: tuple[str, ...] = ()
    favourable: str | None = None
    protected: tuple[str, ...] = ()
    intersect: bool = False
    bands: tuple[Bands, ...] = ()
    ignore: tuple[str, ...] = ()
    categorical: tuple[str, ...] = ()
    new_where: Where | None = None
    audited: AuditedColumn | None = None
    keep: tuple[Where, ...] = ()
    merges: tuple[Merge, ...] = ()
    person: str | None = None
    latest: str | None = None


class Adaptation(Stored):
    method: Method | None = None
    discriminator: Literal["logistic", "boosted"] = "logistic"
    new_weight: float | None = None


class Settings(Stored):
    roles: Roles
    seed: int = 0
    per_group: bool = False
    exact_c: float | None = None
    model: Literal["logistic", "trees"] = "logistic"
    notion: Literal["parity", "opportunity", "odds"] = "parity"
    close_gap: bool = False
    adaptation: Adaptation = Adaptation()


class Costs(Stored):
    false_positive: float = 1.0
    false_negative: float = 1.0


class Goal(Stored):
    figure: Fairness = "impact_ratio"
    level: float | None = 0.8
    precision: float | None = None
    recall: float | None = None
    accuracy_loss: float = 0.01
    threshold: float | None = None
    cautious: bool = True


class Selection(Stored):
    point: int | None = None
    threshold: float = Field(default=0.5, ge=0, le=1)
    quality: Quality = "accuracy"
    fairness: Fairness = "impact_ratio"
    places: int | None = None
    audits_column: bool = True
    column_threshold: float | None = None
    costs: Costs = Costs()
    reference: str | None = None
    within: str | None = None
    overlay: bool = False
    goal: Goal = Goal()
    has_searched: bool = False


class GroupCells(Stored):
    attribute: str
    group: str | None
    cells: tuple[int, ...]


class Signed(Stored):
    name: str
    made_with: str
    files: Files
    settings: Settings
    place: int | None
    point: Point | None
    threshold: float
    outcome: Outcome
    rows_key: str
    baseline: Settings | None
    groups: tuple[GroupCells, ...]
    frontier: tuple[tuple[float | None, float | None], ...]
    cautions: tuple[str, ...]


class Pin(Stored):
    signed: Signed
    model: Model | None


class Decision(Stored):
    chosen: str | None = None
    reason: str = ""
    intended_use: str = ""
    decided_by: str = ""


class Finding(Stored):
    title: str
    sha256: str
    sentences: tuple[str, ...]
    table: tuple[tuple[str, ...], ...] = ()


class Link(Stored):
    settings: Settings
    selection: Selection


class Study(Link):
    example: str | None
    table: File
    new: File | None
    pins: list[Pin] = Field(default=[], max_length=12)
    decision: Decision = Decision()
    findings: tuple[Finding, ...] = ()
