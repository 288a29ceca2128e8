"""Convert a fitted model to its JSON file, and back from a file of any version.

A file holds the encoding of each column, a threshold, and one scorer: a weighted sum (linear or
additive), boosted trees, or the current score recalibrated. `docs/formats.md` describes each.
"""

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
from fairshift.text import Text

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
_OLDER_SCHEMAS = {2: v2.Model, 3: v3.Model}
UNREAD_TREES = Text(
    "fairshift can use the trees of scikit-learn {version}, but cannot save them. To save such a "
    "model, upgrade fairshift or install scikit-learn 1.9, and fit it again.",
    version=sklearn.__version__,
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
    """Return a model's file, or refuse a model that could not be trusted to decide."""
    model.check_can_decide()
    content = stored_model(model)
    return seal("model", content, readable=isinstance(model.path, LinearPath))


def read_model(data: bytes) -> ExportedModel:
    def read(version: int, text: str) -> ExportedModel:
        if version == 1:
            return restored_model(migrated_model(v1.Model.model_validate_json(text)))
        schema = _OLDER_SCHEMAS.get(version, v4.Model)
        return restored_model(schema.model_validate_json(text))

    return unseal("model", data, read)


def has_unread_trees(model: ExportedModel | None) -> bool:
    """Return whether its trees are from a scikit-learn whose layout we cannot read and save."""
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
    encodings = tuple(restored(_ENCODINGS[column.kind], column) for column in content.columns)
    encoder = Encoder(encodings)
    point = restored(Point, content.setting)
    scorer: Scorer = content.scorer
    path: ModelPath
    if isinstance(scorer, v1.Linear | v3.Additive):
        path = _restored_sum(scorer, encoder, point)
    else:
        path = _restored_tilted(scorer, encoder, point)
    return ExportedModel(
        path,
        content.threshold,
        restored(Outcome, content.label),
        restored(OperatingPoint, content.operating_point),
        restored(Typical, content.typical) if content.typical else None,
    )


def _restored_sum(scorer: v1.Linear | v3.Additive, encoder: Encoder, point: Point) -> LinearPath:
    """Return a path of one point. Its coefficients are the plain terms', and then each curve's."""
    coefficients = [term.coefficient for term in scorer.terms]
    curves = []
    if isinstance(scorer, v3.Additive):
        for curve in scorer.curves:
            encoding = cast(NumberEncoding, encoder.encoding_of(curve.column))
            curves.append(Curve(encoding, np.array(curve.knots)))
            coefficients += [curve.slope, *curve.bends]
    intercept = np.array([scorer.intercept])
    basis = Curves(encoder, tuple(curves))
    return LinearPath(encoder, (point,), np.array([coefficients]), intercept, basis)


def _restored_tilted(scorer: v2.Trees | v2.Adjusted, encoder: Encoder, point: Point) -> TiltedPath:
    """Return a path of one point, for a score that is shifted by estimated group probabilities."""
    group_models = []
    for group in scorer.groups:
        boosters = tuple(map(_restored_booster, group.boosters))
        shares = np.array(group.shares)
        group_models.append(GroupModel(group.side, group.side_share, shares, boosters))
    tilts = np.array([scorer.tilt])
    link = restored(Link, scorer.link) if scorer.link else None
    if not isinstance(scorer, v2.Adjusted):
        forest = Forest(_restored_booster(scorer.label), tuple(group_models))
        return TiltedPath(encoder, (point,), forest, tilts, (link,))
    feature = int(encoder.span_of(scorer.column)[0])
    score = CalibratedScore(feature, scorer.sign, np.array(scorer.knots), np.array(scorer.chances))
    forest = Forest(score, tuple(group_models))
    return TiltedPath(encoder, (point,), forest, tilts, (link,), required=(scorer.column,))


def _stored_scorer(path: ModelPath) -> Scorer:
    """Return the scorer of a path's first point, which is an exported model's only one."""
    if isinstance(path, LinearPath):
        return _stored_sum(path)
    if isinstance(path, TiltedPath) and isinstance(path.forest.label, Booster | CalibratedScore):
        return _stored_tilted(path, path.forest.label)
    raise InputError(
        "A model built on your own scikit-learn estimator has no JSON form, so it cannot be "
        "saved. Call predict on the setting, or fit one of our own models.",
        "model",
    )


def _stored_tilted(path: TiltedPath, label: Booster | CalibratedScore) -> v2.Trees | v2.Adjusted:
    """Return the scorer whose score, before any shift, comes from the `label` model."""
    groups = [
        v1.Groups(
            side=group.side,
            side_share=group.side_share,
            shares=group.shares.tolist(),
            boosters=[_stored_booster(booster) for booster in group.boosters],
        )
        for group in path.forest.groups
    ]
    tilt = path.tilts[0].tolist()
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
    """Return a weighted sum. An additive model with no numeric columns is stored as linear."""
    names = path.encoder.names
    basis = path.curves
    coefficients = path.coef[0]
    intercept = path.intercept[0]
    terms = [
        v1.Term(feature=names[feature], coefficient=coefficients[index])
        for index, feature in enumerate(basis.kept)
    ]
    # A curve's span has the index of its first slope, and then of the change in slope at each knot.
    curves = [
        v3.Curve(
            column=curve.encoding.column,
            knots=curve.values.tolist(),
            slope=coefficients[span[0]],
            bends=coefficients[span[1:]].tolist(),
        )
        for curve, span in zip(basis.each, basis.spans, strict=True)
    ]
    if not curves:
        return v1.Linear(intercept=intercept, terms=terms)
    return v3.Additive(intercept=intercept, terms=terms, curves=curves)


def _stored_booster(booster: Booster) -> v1.Booster:
    if isinstance(booster.trees, UnreadTrees):
        raise InputError(UNREAD_TREES, "model")
    trees = []
    for tree in booster.trees:
        arrays = {name: values.tolist() for name, values in vars(tree).items()}
        trees.append(v1.Tree(**arrays))
    return v1.Booster(
        slot=booster.slot.tolist(),
        factor=booster.factor.tolist(),
        baseline=booster.baseline,
        trees=trees,
    )


def _restored_booster(content: v1.Booster) -> Booster:
    trees = []
    for tree in content.trees:
        arrays = {name: np.array(values) for name, values in tree}
        trees.append(Tree(**arrays))
    slots = np.array(content.slot, int)
    return Booster(slots, np.array(content.factor), content.baseline, tuple(trees))
