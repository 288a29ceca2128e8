"""A model goes into its file, and comes back from a file of any version."""

from os import PathLike
from pathlib import Path
from typing import TypeAlias, cast

import numpy as np
import sklearn

from fairshift.metrics.operating import OperatingPoint
from fairshift.models.adjusted import CalibratedScore
from fairshift.models.boosting import Booster, Tree, UnreadTrees
from fairshift.models.calibration import Link
from fairshift.models.curves import Curve, Curves
from fairshift.models.exported import ExportedModel
from fairshift.models.linear import LinearPath
from fairshift.models.model_path import ModelPath, Point
from fairshift.models.reasons import Typical
from fairshift.models.tilted import Forest, GroupModel, TiltedPath
from fairshift.notices import InputError
from fairshift.people.direction import check_direction
from fairshift.people.encoding import (
    CategoryEncoding,
    Encoder,
    Encoding,
    NumberEncoding,
    WordEncoding,
)
from fairshift.people.labels import Outcome
from fairshift.reading.table import read_bytes
from fairshift.storage.envelope import restored, seal, stored, unseal
from fairshift.storage.v1 import model as v1
from fairshift.storage.v2 import model as v2
from fairshift.storage.v2.migration import migrated_model
from fairshift.storage.v3 import model as v3
from fairshift.storage.v4 import model as v4

Scorer: TypeAlias = v1.Linear | v2.Trees | v2.Adjusted | v3.Additive
_COLUMNS: dict[type[Encoding], type[v4.Column]] = {
    NumberEncoding: v2.NumberColumn,
    CategoryEncoding: v4.CategoryColumn,
    WordEncoding: v1.TextColumn,
}
_ENCODINGS: dict[str, type[Encoding]] = {
    "number": NumberEncoding,
    "category": CategoryEncoding,
    "text": WordEncoding,
}
_VERSIONS = {2: v2.Model, 3: v3.Model}
UNREAD_TREES = (
    f"fairshift can use the trees of scikit-learn {sklearn.__version__}, but cannot save them. To "
    "save such a model, upgrade fairshift or install scikit-learn 1.9, and fit it again."
)


def load_model(path: str | PathLike[str]) -> ExportedModel:
    """Open a model that was saved from Python, the command line or the Review page.

    The file is JSON, and opening it runs no code.

    Parameters
    ----------
    path : str or path-like
        The model file.

    Returns
    -------
    ExportedModel
        It has `predict(frame)`, `scores(frame)`, `features` and `threshold`.

    Examples
    --------
    >>> study = Study(people, label="hired", positive="yes", protected=["sex"])
    >>> study.tradeoff().at(c=0).save("model.json")
    >>> load_model("model.json").features
    ['years', 'test score', 'team']
    """
    return read_model(read_bytes(Path(path)))


def model_bytes(model: ExportedModel) -> bytes:
    point = model.operating_point
    # At half of the people, or as many as the labels have, either direction gives one threshold.
    if point.holds_rate and point.rate not in (0.5, "labels"):
        check_direction(model.outcome, "A model that selects a share of people")
    if isinstance(model.path, LinearPath) and not model.path.coef.any():
        raise InputError(
            "This model gives everyone one score, so it decides nothing. Choose a larger c.", "c"
        )
    content = stored_model(model)
    return seal("model", content, readable=isinstance(model.path, LinearPath))


def read_model(data: bytes) -> ExportedModel:
    def read(version: int, text: str) -> ExportedModel:
        if version == 1:
            return restored_model(migrated_model(v1.Model.model_validate_json(text)))
        return restored_model(_VERSIONS.get(version, v4.Model).model_validate_json(text))

    return unseal("model", data, read)


def has_unread_trees(model: ExportedModel | None) -> bool:
    path = model.path if model else None
    return isinstance(path, TiltedPath) and path.forest.has_unread_trees


def stored_model(model: ExportedModel) -> v4.Model:
    path = model.path
    return v4.Model(
        label=stored(v4.Outcome, model.outcome),
        threshold=model.threshold,
        setting=stored(v1.Point, path.points[0]),
        columns=[stored(_COLUMNS[type(each)], each) for each in path.encoder.encodings],
        scorer=_stored_scorer(path),
        operating_point=stored(v3.OperatingPoint, model.operating_point),
        typical=stored(v2.Typical, model.typical) if model.typical else None,
    )


def restored_model(content: v2.Model) -> ExportedModel:
    encoder = Encoder(tuple(restored(_ENCODINGS[c.kind], c) for c in content.columns))
    return ExportedModel(
        _restored_path(content.scorer, encoder, restored(Point, content.setting)),
        content.threshold,
        restored(Outcome, content.label),
        restored(OperatingPoint, content.operating_point),
        restored(Typical, content.typical) if content.typical else None,
    )


def _restored_path(scorer: Scorer, encoder: Encoder, point: Point) -> ModelPath:
    if isinstance(scorer, v1.Linear | v3.Additive):
        coef, curves = [term.coefficient for term in scorer.terms], []
        for each in scorer.curves if isinstance(scorer, v3.Additive) else ():
            encoding = cast(NumberEncoding, encoder.encoding_of(each.column))
            curves.append(Curve(encoding, np.array(each.knots)))
            coef += [each.slope, *each.bends]
        intercept, basis = np.array([scorer.intercept]), Curves(encoder, tuple(curves))
        return LinearPath(encoder, (point,), np.array([coef]), intercept, basis)
    groups = tuple(
        GroupModel(g.side, g.side_share, np.array(g.shares), tuple(map(_booster, g.boosters)))
        for g in scorer.groups
    )
    tilts, links = np.array([scorer.tilt]), (restored(Link, scorer.link) if scorer.link else None,)
    if not isinstance(scorer, v2.Adjusted):
        return TiltedPath(encoder, (point,), Forest(_booster(scorer.label), groups), tilts, links)
    feature = int(encoder.span_of(scorer.column)[0])
    curve = CalibratedScore(feature, scorer.sign, np.array(scorer.knots), np.array(scorer.chances))
    forest = Forest(curve, groups)
    return TiltedPath(encoder, (point,), forest, tilts, links, required=(scorer.column,))


def _stored_scorer(path: ModelPath) -> Scorer:
    if isinstance(path, LinearPath):
        return _stored_sum(path)
    if not (
        isinstance(path, TiltedPath) and isinstance(path.forest.label, Booster | CalibratedScore)
    ):
        raise InputError(
            "A model built on your own scikit-learn estimator has no JSON form, so it cannot be "
            "saved. Call predict on the setting, or fit one of our own models.",
            "model",
        )
    groups = [
        v1.Groups(
            side=each.side,
            side_share=each.side_share,
            shares=each.shares.tolist(),
            boosters=[_stored_booster(booster) for booster in each.boosters],
        )
        for each in path.forest.groups
    ]
    label, tilt = path.forest.label, path.tilts[0].tolist()
    link = stored(v2.Link, path.links[0]) if path.links[0] else None
    if isinstance(label, Booster):
        return v2.Trees(label=_stored_booster(label), groups=groups, tilt=tilt, link=link)
    return v2.Adjusted(
        column=path.required[0],
        sign=1 if label.sign > 0 else -1,
        knots=label.knots.tolist(),
        chances=label.chances.tolist(),
        groups=groups,
        tilt=tilt,
        link=link,
    )


def _stored_sum(path: LinearPath) -> v1.Linear | v3.Additive:
    """With no numbers, an additive model is a linear one."""
    names, basis, coef, intercept = path.encoder.names, path.curves, path.coef[0], path.intercept[0]
    terms = [v1.Term(feature=names[f], coefficient=coef[at]) for at, f in enumerate(basis.kept)]
    curves = [
        v3.Curve(
            column=curve.encoding.column,
            knots=curve.values.tolist(),
            slope=coef[span[0]],
            bends=coef[span[1:]].tolist(),
        )
        for curve, span in zip(basis.each, basis.spans, strict=True)
    ]
    if not curves:
        return v1.Linear(intercept=intercept, terms=terms)
    return v3.Additive(intercept=intercept, terms=terms, curves=curves)


def _stored_booster(booster: Booster) -> v1.Booster:
    if isinstance(booster.trees, UnreadTrees):
        raise InputError(UNREAD_TREES, "model")
    trees = [v1.Tree(**{k: v.tolist() for k, v in vars(tree).items()}) for tree in booster.trees]
    return v1.Booster(
        slot=booster.slot.tolist(),
        factor=booster.factor.tolist(),
        baseline=booster.baseline,
        trees=trees,
    )


def _booster(content: v1.Booster) -> Booster:
    trees = (Tree(**{name: np.array(values) for name, values in tree}) for tree in content.trees)
    return Booster(
        np.array(content.slot, int), np.array(content.factor), content.baseline, tuple(trees)
    )
