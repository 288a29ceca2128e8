"""A model file's content in version 4: merged values, and whether the direction was assumed."""

from collections.abc import Sequence
from typing import Annotated, Self

from pydantic import Field, model_validator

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


class Model(v3.Model):
    label: Outcome
    columns: Sequence[Column] = Field(min_length=1)
