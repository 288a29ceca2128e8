"""The model file. docs/formats.md describes it, and version 1 must open for ever."""

from dataclasses import asdict
from typing import Annotated, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from fairshift.models.boosting import Booster, Tree
from fairshift.models.linear import LinearPath
from fairshift.models.model_path import ModelPath, Point
from fairshift.models.rule import Rule
from fairshift.models.trees import Forest, GroupModel, TiltedPath
from fairshift.storage.envelope import Stored, seal, unseal
from fairshift.tables.encoding import CategoryEncoding, Encoder, NumberEncoding, WordEncoding
from fairshift.tables.labels import Outcome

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


_ENCODINGS = {
    NumberColumn: NumberEncoding,
    CategoryColumn: CategoryEncoding,
    TextColumn: WordEncoding,
}
_COLUMNS = {encoding: column for column, encoding in _ENCODINGS.items()}


class Term(Stored):
    feature: str
    coefficient: float


class Linear(Stored):
    kind: Literal["linear"] = "linear"
    intercept: float
    terms: list[Term]


class StoredTree(Stored):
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


class StoredBooster(Stored):
    slot: list[Index]
    factor: list[float]
    baseline: float
    trees: list[StoredTree]

    @model_validator(mode="after")
    def _inputs_exist(self) -> Self:
        last = max(self.slot, default=0) + 1
        _require(last <= len(self.slot) + 1 == len(self.factor) + 1, "the inputs do not match")
        _require(all(max(tree.input) <= last for tree in self.trees), "a tree reads no input")
        return self

    @classmethod
    def of(cls, booster: Booster) -> Self:
        trees = [
            StoredTree(**{k: v.tolist() for k, v in vars(tree).items()}) for tree in booster.trees
        ]
        return cls(
            slot=booster.slot.tolist(),
            factor=booster.factor.tolist(),
            baseline=booster.baseline,
            trees=trees,
        )

    def booster(self) -> Booster:
        trees = (Tree(**{name: np.array(values) for name, values in tree}) for tree in self.trees)
        return Booster(np.array(self.slot, int), np.array(self.factor), self.baseline, tuple(trees))


class StoredGroups(Stored):
    side: Annotated[int, Field(ge=0, le=1)] | None
    side_share: Share
    shares: list[Share] = Field(min_length=1)
    boosters: list[StoredBooster]


class Trees(Stored):
    kind: Literal["trees"] = "trees"
    label: StoredBooster
    groups: list[StoredGroups]
    tilt: list[float]


class StoredModel(Stored):
    label: Outcome
    threshold: float = Field(ge=0, le=1)
    setting: Point
    columns: list[
        Annotated[NumberColumn | CategoryColumn | TextColumn, Field(discriminator="kind")]
    ] = Field(min_length=1)
    scorer: Linear | Trees = Field(discriminator="kind")

    @model_validator(mode="after")
    def _parts_fit(self) -> Self:
        names, scorer = list(self._encoder().names), self.scorer
        if isinstance(scorer, Linear):
            _require([term.feature for term in scorer.terms] == names, "the terms do not match")
            return self
        boosters = [booster for groups in scorer.groups for booster in groups.boosters]
        _require(all(len(b.slot) == len(names) for b in (scorer.label, *boosters)), "wrong inputs")
        _require(all(len(g.shares) == len(g.boosters) for g in scorer.groups), "wrong groups")
        _require(len(scorer.tilt) == len(boosters), "the tilt does not match the groups")
        return self

    @classmethod
    def of(cls, rule: Rule) -> Self:
        family = rule.family
        columns = [_COLUMNS[type(each)](**asdict(each)) for each in family.encoder.encodings]
        return cls(
            label=rule.outcome,
            threshold=rule.threshold,
            setting=family.points[0],
            columns=columns,
            scorer=_stored_scorer(family),
        )

    def rule(self) -> Rule:
        encoder, points, scorer = self._encoder(), (self.setting,), self.scorer
        family: ModelPath
        if isinstance(scorer, Linear):
            coef = np.array([[term.coefficient for term in scorer.terms]])
            family = LinearPath(encoder, points, coef, np.array([scorer.intercept]))
        else:
            groups = tuple(
                GroupModel(
                    g.side, g.side_share, np.array(g.shares), tuple(b.booster() for b in g.boosters)
                )
                for g in scorer.groups
            )
            family = TiltedPath(
                encoder, points, Forest(scorer.label.booster(), groups), np.array([scorer.tilt])
            )
        return Rule(family, self.threshold, self.label)

    def _encoder(self) -> Encoder:
        return Encoder(
            tuple(_ENCODINGS[type(c)](**c.model_dump(exclude={"kind"})) for c in self.columns)
        )


def _stored_scorer(family: ModelPath) -> Linear | Trees:
    if isinstance(family, LinearPath):
        pairs = zip(family.encoder.names, family.coef[0], strict=True)
        return Linear(
            intercept=family.intercept[0], terms=[Term(feature=n, coefficient=c) for n, c in pairs]
        )
    assert isinstance(family, TiltedPath)
    groups = [
        StoredGroups(
            side=g.side,
            side_share=g.side_share,
            shares=g.shares.tolist(),
            boosters=[StoredBooster.of(b) for b in g.boosters],
        )
        for g in family.forest.groups
    ]
    return Trees(
        label=StoredBooster.of(family.forest.label), groups=groups, tilt=family.tilts[0].tolist()
    )


def model_bytes(rule: Rule) -> bytes:
    return seal("model", StoredModel.of(rule), readable=isinstance(rule.family, LinearPath))


def read_model(data: bytes) -> Rule:
    return unseal("model", data, StoredModel).rule()
