"""A model file's content in version 1. docs/formats.md describes it."""

from collections.abc import Sequence
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from fairshift.storage.envelope import Stored

Index = Annotated[int, Field(ge=0, lt=2**31)]
Share = Annotated[float, Field(gt=0, lt=1)]


def _require(holds: bool, what: str) -> None:
    if not holds:
        raise ValueError(what)


class NumberColumn(Stored):
    kind: Literal["number"] = "number"
    column: str
    mean: float
    scale: float = Field(gt=0)
    flags_missing: bool
    is_date: bool


class CategoryColumn(Stored):
    kind: Literal["category"] = "category"
    column: str
    values: tuple[str | None, ...]


class TextColumn(Stored):
    kind: Literal["text"] = "text"
    column: str
    words: tuple[str, ...]

    @model_validator(mode="after")
    def _distinct(self) -> Self:
        _require(len(set(self.words)) == len(self.words), "a word is listed twice")
        return self


class Term(Stored):
    feature: str
    coefficient: float


class Linear(Stored):
    kind: Literal["linear"] = "linear"
    intercept: float
    terms: list[Term]


class Tree(Stored):
    input: list[Index] = Field(min_length=1)
    value: list[float]
    left: list[Index]
    right: list[Index]

    @model_validator(mode="after")
    def _leads_downwards(self) -> Self:
        nodes = enumerate(zip(self.left, self.right, self.input, self.value, strict=True))
        downwards = (at < min(a, b) <= max(a, b) < len(self.left) for at, (a, b, *_) in nodes if a)
        _require(all(downwards), "a tree leads back on itself")
        return self


class Booster(Stored):
    slot: list[Index]
    factor: list[float]
    baseline: float
    trees: list[Tree]

    @model_validator(mode="after")
    def _inputs_exist(self) -> Self:
        last = max(self.slot, default=0) + 1
        _require(last <= len(self.slot) + 1 == len(self.factor) + 1, "the inputs do not match")
        _require(all(max(tree.input) <= last for tree in self.trees), "a tree reads no input")
        return self


class Groups(Stored):
    side: Annotated[int, Field(ge=0, le=1)] | None
    side_share: Share
    shares: list[Share] = Field(min_length=1)
    boosters: list[Booster]


class Trees(Stored):
    kind: Literal["trees"] = "trees"
    label: Booster
    groups: list[Groups]
    tilt: list[float]


class Outcome(Stored):
    column: str
    positive: tuple[str, ...]
    negative: tuple[str, ...]
    favourable_is_positive: bool = True


class Point(Stored):
    c: float | None
    share: float


Column = Annotated[NumberColumn | CategoryColumn | TextColumn, Field(discriminator="kind")]


class Model(Stored):
    label: Outcome
    threshold: float = Field(ge=0, le=1)
    setting: Point
    columns: Sequence[Column] = Field(min_length=1)
    scorer: Linear | Trees = Field(discriminator="kind")

    @model_validator(mode="after")
    def _parts_fit(self) -> Self:
        names, scorer = [name for each in self.columns for name in features(each)], self.scorer
        if isinstance(scorer, Linear):
            _require([term.feature for term in scorer.terms] == names, "the terms do not match")
            return self
        boosters = [booster for groups in scorer.groups for booster in groups.boosters]
        _require(all(len(b.slot) == len(names) for b in (scorer.label, *boosters)), "wrong inputs")
        _require(all(len(g.shares) == len(g.boosters) for g in scorer.groups), "wrong groups")
        _require(len(scorer.tilt) == len(boosters), "the tilt does not match the groups")
        return self


def features(stored: Column) -> list[str]:
    name, missing = stored.column, f"{stored.column} is missing"
    if isinstance(stored, NumberColumn):
        return [name, missing] if stored.flags_missing else [name]
    if isinstance(stored, CategoryColumn):
        return [missing if value is None else f"{name} = {value}" for value in stored.values]
    return [f"{name} has “{word}”" for word in stored.words]
