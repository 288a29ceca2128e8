"""Convert a fitted model to its JSON file, and back from a file of any version.

A file holds the encoding of each column, a threshold, and one scorer: a weighted sum (linear or
additive), boosted trees, the current score recalibrated, or our adjustment of the user's frozen
model. `docs/formats.md` describes each.
"""

from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import TypeAlias, cast

import numpy as np
import sklearn
from sklearn.base import BaseEstimator

from fairshift.metrics.operating import OperatingPoint
from fairshift.models.adjusted import CalibratedScore
from fairshift.models.boosting import Booster, Tree, UnreadTrees
from fairshift.models.calibration import Link
from fairshift.models.column_types import ColumnType
from fairshift.models.curves import Curve, Curves
from fairshift.models.estimators import (
    FittedEstimator,
    estimator_name,
    frozen_copy,
    positive_classes,
)
from fairshift.models.exported import ExportedModel
from fairshift.models.fingerprint import Fingerprint
from fairshift.models.linear import LinearPath
from fairshift.models.model_path import ModelPath, Point
from fairshift.models.own_columns import fitted_names, names_read_as_fitted
from fairshift.models.reasons import Typical
from fairshift.models.tilted import ChanceModel, Forest, GroupModel, TiltedPath
from fairshift.notices import InputError
from fairshift.people.encoding import (
    CategoryEncoding,
    Encoder,
    Encoding,
    NumberEncoding,
    WordEncoding,
)
from fairshift.people.labels import Outcome
from fairshift.reading.spelling import matching_name
from fairshift.reading.table import read_bytes
from fairshift.storage.envelope import restored, seal, stored, unseal
from fairshift.storage.v1 import model as v1
from fairshift.storage.v2 import model as v2
from fairshift.storage.v2.migration import migrated_model
from fairshift.storage.v3 import model as v3
from fairshift.storage.v4 import model as v4
from fairshift.text import Name, Text

Scorer: TypeAlias = v1.Linear | v2.Trees | v2.Adjusted | v3.Additive | v4.Frozen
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


def load_model(
    path: str | PathLike[str], *, estimator: BaseEstimator | None = None
) -> ExportedModel:
    """Open a model that was saved from Python, the command line or the Review page.

    The file is JSON, and opening it runs no code.

    Parameters
    ----------
    path : str or path-like
        The model file.
    estimator : fitted classifier or pipeline, optional
        Your own model, frozen or not, if the setting was built on a `FrozenEstimator`. The file
        holds only our adjustment of it, and refuses a model that scores differently.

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
    return read_model(read_bytes(Path(path)), estimator)


def model_bytes(model: ExportedModel) -> bytes:
    """Return a model's file, or refuse a model that could not be trusted to decide."""
    model.check_can_decide()
    content = stored_model(model)
    return seal("model", content, readable=isinstance(model.path, LinearPath))


def read_model(data: bytes, estimator: BaseEstimator | None = None) -> ExportedModel:
    def read(version: int, text: str) -> ExportedModel:
        if version == 1:
            return restored_model(migrated_model(v1.Model.model_validate_json(text)), estimator)
        schema = _OLDER_SCHEMAS.get(version, v4.Model)
        return restored_model(schema.model_validate_json(text), estimator)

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
        scorer=_stored_scorer(path, model.typical),
        operating_point=stored(v3.OperatingPoint, model.operating_point),
        typical=stored(v4.Typical, model.typical) if model.typical else None,
    )


def restored_model(content: v2.Model, estimator: BaseEstimator | None = None) -> ExportedModel:
    """Return the stored model. Only the adjustment of a frozen model takes an `estimator`."""
    encodings = tuple(restored(_ENCODINGS[column.kind], column) for column in content.columns)
    encoder = Encoder(encodings)
    point = restored(Point, content.setting)
    scorer: Scorer = content.scorer
    outcome = restored(Outcome, content.label)
    typical = restored(Typical, content.typical) if content.typical else None
    path: ModelPath
    if isinstance(scorer, v4.Frozen):
        assert typical is not None
        own_model = _recognised(estimator, scorer, encoder, outcome, typical)
        path = _tilted_path(own_model, scorer, encoder, point)
    elif estimator is not None:
        raise InputError(
            "This file holds a whole model, and would not use your estimator. Open it without one."
        )
    elif isinstance(scorer, v1.Linear | v3.Additive):
        path = _restored_sum(scorer, encoder, point)
    else:
        path = _restored_tilted(scorer, encoder, point)
    operating_point = restored(OperatingPoint, content.operating_point)
    return ExportedModel(path, content.threshold, outcome, operating_point, typical)


def _recognised(
    estimator: BaseEstimator | None,
    scorer: v4.Frozen,
    encoder: Encoder,
    outcome: Outcome,
    typical: Typical,
) -> FittedEstimator:
    """Return the user's estimator, ready to score, if it is the one that the file adjusts."""
    name = Name(scorer.estimator)
    if estimator is None:
        template = (
            "This file holds only our adjustment of your own model, {name}, and cannot score "
            "without it. Open it in Python, with load_model(path, estimator=fitted)."
        )
        raise InputError(Text(template, name=name))
    frozen = frozen_copy(estimator)
    read = [matching_name(column, encoder.columns) for column in names_read_as_fitted(frozen)]
    if set(read) == set(encoder.columns):
        types = tuple(restored(ColumnType, each) for each in scorer.types)
        positive = positive_classes(frozen, outcome)
        model = FittedEstimator(frozen, False, False, fitted_names(frozen), types, positive)
        if restored(Fingerprint, scorer.fingerprint).matches(model, encoder, typical):
            return model
    template = (
        "This estimator does not score as the {name} that the file adjusts, so the adjustment and "
        "its figures do not hold for it. Pass that very model, or run the trade-off with this one "
        "and save it again."
    )
    raise InputError(Text(template, name=name))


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
    if not isinstance(scorer, v2.Adjusted):
        return _tilted_path(_restored_booster(scorer.label), scorer, encoder, point)
    feature = int(encoder.span_of(scorer.column)[0])
    score = CalibratedScore(feature, scorer.sign, np.array(scorer.knots), np.array(scorer.chances))
    return replace(_tilted_path(score, scorer, encoder, point), required=(scorer.column,))


def _tilted_path(
    label: ChanceModel, scorer: v2.Trees | v2.Adjusted | v4.Frozen, encoder: Encoder, point: Point
) -> TiltedPath:
    """Return the path that shifts the `label` model's score as the scorer says."""
    group_models = []
    for group in scorer.groups:
        boosters = tuple(map(_restored_booster, group.boosters))
        shares = np.array(group.shares)
        group_models.append(GroupModel(group.side, group.side_share, shares, boosters))
    link = restored(Link, scorer.link) if scorer.link else None
    forest = Forest(label, tuple(group_models))
    return TiltedPath(encoder, (point,), forest, np.array([scorer.tilt]), (link,))


def _stored_scorer(path: ModelPath, typical: Typical | None) -> Scorer:
    """Return the scorer of a path's first point, which is an exported model's only one."""
    if isinstance(path, LinearPath):
        return _stored_sum(path)
    assert isinstance(path, TiltedPath)
    label = path.forest.label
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
    if isinstance(label, FittedEstimator) and label.is_frozen and typical:
        return v4.Frozen(
            estimator=estimator_name(label.estimator),
            types=tuple(stored(v4.ColumnType, each) for each in label.types),
            fingerprint=stored(v4.Fingerprint, Fingerprint.of(label, path.encoder, typical)),
            groups=groups,
            tilt=tilt,
            link=link,
        )
    if not isinstance(label, CalibratedScore):
        raise InputError(
            "An estimator that we fitted for you has no JSON form, so it cannot be saved. Fit it "
            "yourself and pass model=FrozenEstimator(fitted), or use one of our own models.",
            "model",
        )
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
