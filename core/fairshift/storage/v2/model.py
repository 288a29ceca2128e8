"""A model file's content in version 2. docs/formats.md describes it."""

from typing import Literal

from pydantic import Field

from fairshift.storage.envelope import Stored
from fairshift.storage.v1 import model as v1
from fairshift.storage.v1.study import Costs


class OperatingPoint(Stored):
    threshold: float | None = None
    rate: float | Literal["labels"] | None = None
    places: int | None = None
    costs: Costs | None = None


class Link(Stored):
    softness: float = Field(gt=0)
    slope: float = Field(gt=0)
    intercept: float


class Trees(v1.Trees):
    link: Link | None = None


class Model(v1.Model):
    scorer: v1.Linear | Trees = Field(discriminator="kind")
    operating_point: OperatingPoint
