"""A setting's model goes into a pickle in the model file's schema, and comes back from it.

The user's own estimator, and trees that we could not read, have no place in that schema. They are
kept beside it, as scikit-learn pickles them.
"""

from collections.abc import Iterable
from copy import copy
from dataclasses import replace

import numpy as np

from fairshift.models.boosting import Booster, UnreadTrees
from fairshift.models.column_types import ColumnType
from fairshift.models.estimators import FittedEstimator
from fairshift.models.exported import ExportedModel
from fairshift.models.tilted import ChanceModel, Forest, TiltedPath
from fairshift.storage.envelope import restored, stored
from fairshift.storage.model_file import restored_model, stored_model
from fairshift.storage.v4 import result as v4


def frozen_model(model: ExportedModel) -> v4.Model:
    """Return the model in its stored form."""
    savable = copy(model)
    savable.threshold = float(np.clip(model.threshold, 0, 1))
    own_estimator = None
    unread_trees = {}
    if isinstance(model.path, TiltedPath):
        parts = _parts(model.path.forest)
        for place, part in enumerate(parts):
            if isinstance(part, FittedEstimator):
                own_estimator = stored(v4.OwnEstimator, part)
                width = len(model.path.encoder.names)
                parts[place] = Booster(np.zeros(width, int), np.zeros(width), 0.0, ())
            elif isinstance(part, Booster) and isinstance(part.trees, UnreadTrees):
                unread_trees[place] = stored(v4.UnreadTrees, part.trees)
                parts[place] = replace(part, trees=())
        savable.path = _with_parts(model.path, parts)
    return v4.Model(
        file=stored_model(savable),
        threshold=model.threshold,
        own_estimator=own_estimator,
        unread_trees=unread_trees,
    )


def thawed_model(content: v4.Model) -> ExportedModel:
    """Return the model that `frozen_model` stored."""
    model = restored_model(content.file)
    model.threshold = content.threshold
    if isinstance(model.path, TiltedPath):
        parts = _parts(model.path.forest)
        if content.own_estimator:
            fields = dict(content.own_estimator)
            fields["types"] = tuple(restored(ColumnType, each) for each in fields["types"])
            parts[0] = FittedEstimator(**fields)
        for place, trees in content.unread_trees.items():
            booster = parts[place]
            assert isinstance(booster, Booster)
            parts[place] = replace(booster, trees=UnreadTrees(trees.model, trees.cuts))
        model.path = _with_parts(model.path, parts)
    return model


def _parts(forest: Forest) -> list[ChanceModel]:
    """Return the label's model, and then each group's booster."""
    return [forest.label, *(booster for group in forest.groups for booster in group.boosters)]


def _with_parts(path: TiltedPath, parts: Iterable[ChanceModel]) -> TiltedPath:
    """Return the path with these models, which are in the order of `_parts`."""
    label, *others = parts
    boosters = (booster for booster in others if isinstance(booster, Booster))
    groups = []
    for group in path.forest.groups:
        own = tuple(next(boosters) for _ in group.boosters)
        groups.append(replace(group, boosters=own))
    return replace(path, forest=Forest(label, tuple(groups)))
