"""A model file's content in version 2. docs/formats.md describes it."""

from collections.abc import Sequence
from typing import Annotated, Literal

from pydantic import Field

from fairshift.storage.envelope import Stored
from fairshift.storage.v1 import model as v1
from fairshift.storage.v1.study import Costs


class OperatingPoint(Stored):
    threshold: float | None = None
    rate: float | Literal["labels"] | None = None
    places: int | None = None
    costs: Costs | None = None


class Reading(Stored):
    decimal: Literal["point", "comma"] | None = None
    dates: Literal["day-first", "month-first"] | None = None


class NumberColumn(v1.NumberColumn):
    reading: Reading = Reading()


Column = Annotated[NumberColumn | v1.CategoryColumn | v1.TextColumn, Field(discriminator="kind")]


class Link(Stored):
    softness: float = Field(gt=0)
    slope: float = Field(gt=0)
    intercept: float


class Trees(v1.Trees):
    link: Link | None = None


class Model(v1.Model):
    columns: Sequence[Column] = Field(min_length=1)
    scorer: v1.Linear | Trees = Field(discriminator="kind")
    operating_point: OperatingPoint
