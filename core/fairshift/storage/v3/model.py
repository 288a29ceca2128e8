"""A model file's content in version 3, which adds the additive model."""

from itertools import islice, pairwise
from typing import Literal, Self

from pydantic import Field, model_validator

from fairshift.storage.envelope import Stored
from fairshift.storage.v1 import model as v1
from fairshift.storage.v1 import study as v1_study
from fairshift.storage.v2 import model as v2


class Costs(v1_study.Costs):
    false_positive_column: str | None = None
    false_negative_column: str | None = None
    found: float | None = None


class OperatingPoint(v2.OperatingPoint):
    costs: Costs | None = None


class Curve(Stored):
    column: str
    knots: list[float] = Field(min_length=1)
    slope: float
    bends: list[float]

    @model_validator(mode="after")
    def _bends_at_inner_knots(self) -> Self:
        if len(self.bends) != len(self.knots[1:-1]) or any(a >= b for a, b in pairwise(self.knots)):
            raise ValueError("the knots must rise, with a bend at each but the first and last")
        return self


class Additive(Stored):
    kind: Literal["additive"] = "additive"
    intercept: float
    terms: list[v1.Term]
    curves: list[Curve]


class Model(v2.Model):
    operating_point: OperatingPoint
    scorer: v1.Linear | v2.Trees | v2.Adjusted | Additive = Field(discriminator="kind")  # type: ignore[assignment]

    @model_validator(mode="after")
    def _parts_fit(self) -> Self:
        scorer = self.scorer
        if isinstance(scorer, Additive):
            numbers = [each for each in self.columns if isinstance(each, v2.NumberColumn)]
            if [each.column for each in scorer.curves] != [each.column for each in numbers]:
                raise ValueError("the curves do not match the numbers")
            # With a term in place of each curve, it must fit the columns as a linear model does.
            terms, given = [], iter(scorer.terms)
            for column in self.columns:
                own = [v1.Term(feature=column.column, coefficient=0)] * (column in numbers)
                terms += [*own, *islice(given, len(v1.features(column)) - len(own))]
            scorer = v1.Linear(intercept=0, terms=[*terms, *given])
        v2.Model.model_validate(dict(self) | {"scorer": scorer})
        return self
