"""A model file's content in version 4.

It adds merged values, whether the direction was assumed, and the adjustment of a frozen model.
"""

from collections.abc import Sequence
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from fairshift.storage.envelope import Stored
from fairshift.storage.v1 import model as v1
from fairshift.storage.v2 import model as v2
from fairshift.storage.v3 import model as v3


class Outcome(v1.Outcome):
    is_assumed: bool = False


class CategoryColumn(v1.CategoryColumn):
    same_as: tuple[tuple[str | None, str | None], ...] = ()

    @model_validator(mode="after")
    def _merges_lead_to_values(self) -> Self:
        if any(merged in self.values or home not in self.values for merged, home in self.same_as):
            raise ValueError("a merged value must be read as one of the column's values")
        return self


Column = Annotated[v2.NumberColumn | CategoryColumn | v1.TextColumn, Field(discriminator="kind")]


class ColumnType(Stored):
    column: str
    holds: Literal["integer", "number", "truth", "text", "other"]
    is_categorical: bool


class Fingerprint(Stored):
    reach: Literal["wide", "between", "typical"]
    scores: tuple[float, ...] = Field(min_length=1)


class Frozen(Stored):
    """Our adjustment of a model that the file does not hold. `estimator` is its class's name."""

    kind: Literal["frozen"] = "frozen"
    estimator: str
    types: tuple[ColumnType, ...]
    fingerprint: Fingerprint
    groups: list[v1.Groups]
    tilt: list[float]
    link: v2.Link | None = None


class Typical(v2.Typical):
    average_parts: tuple[float, ...] = ()


class Model(v3.Model):
    label: Outcome
    columns: Sequence[Column] = Field(min_length=1)
    scorer: v1.Linear | v2.Trees | v2.Adjusted | v3.Additive | Frozen = Field(discriminator="kind")  # type: ignore[assignment]
    typical: Typical | None = None

    @model_validator(mode="after")
    def _parts_fit(self) -> Self:
        scorer, typical = self.scorer, self.typical
        if typical and len(typical.average_parts) not in (0, len(typical.parts)):
            raise ValueError("the average person does not match the columns")
        if isinstance(scorer, Frozen):
            names = [each.column for each in self.columns]
            if [each.column for each in scorer.types] != names or not (typical and typical.values):
                raise ValueError("the types and typical values do not match the columns")
            # With no trees in the estimator's place, it must fit the columns as trees do.
            width = sum(len(v1.features(column)) for column in self.columns)
            blank = v1.Booster(slot=[0] * width, factor=[0] * width, baseline=0, trees=[])
            scorer = v2.Trees(label=blank, groups=scorer.groups, tilt=scorer.tilt)
        v3.Model.model_validate(dict(self) | {"scorer": scorer})
        return self
