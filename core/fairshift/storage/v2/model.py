"""A model file's content in version 2. docs/formats.md describes it."""

from collections.abc import Sequence
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from fairshift.storage.envelope import Stored
from fairshift.storage.v1 import model as v1
from fairshift.storage.v1.study import Costs


class OperatingPoint(Stored):
    threshold: float | None = None
    rate: float | Literal["labels", "today"] | None = None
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


class Adjusted(Stored):
    kind: Literal["adjusted"] = "adjusted"
    column: str
    sign: Literal[1, -1]
    knots: list[float] = Field(min_length=1)
    chances: list[Annotated[float, Field(ge=0, le=1)]]
    groups: list[v1.Groups]
    tilt: list[float]
    link: Link | None = None


class Typical(Stored):
    parts: tuple[float, ...] = ()
    values: tuple[Annotated[tuple[float | str | None, ...], Field(min_length=1)], ...] = ()


class Model(Stored):
    label: v1.Outcome
    threshold: float = Field(ge=0, le=1)
    setting: v1.Point
    columns: Sequence[Column] = Field(min_length=1)
    scorer: v1.Linear | Trees | Adjusted = Field(discriminator="kind")
    operating_point: OperatingPoint
    typical: Typical | None = None

    @model_validator(mode="after")
    def _parts_fit(self) -> Self:
        scorer, typical = self.scorer, self.typical
        if typical and len(typical.parts or typical.values) != len(self.columns):
            raise ValueError("the typical person does not match the columns")
        if isinstance(scorer, Adjusted):
            numbers = [each.column for each in self.columns if isinstance(each, NumberColumn)]
            if scorer.column not in numbers or len(scorer.knots) != len(scorer.chances):
                raise ValueError("the score's curve does not match")
            boosters = [booster for groups in scorer.groups for booster in groups.boosters]
            if not boosters and not scorer.tilt:
                return self
            # Its groups must fit the columns as those of trees do.
            stand_in = v1.Booster(slot=[], factor=[], baseline=0, trees=[])
            scorer = Trees(
                label=next(iter(boosters), stand_in), groups=scorer.groups, tilt=scorer.tilt
            )
        shared = {
            name: getattr(self, name) for name in ("label", "threshold", "setting", "columns")
        }
        v1.Model(**shared, scorer=scorer)
        return self
