"""Say which models and dialects have SQL. Importing this does not import SQLGlot, which is slow."""

from fairshift.models.adjusted import CalibratedScore
from fairshift.models.boosting import Booster
from fairshift.models.linear import LinearPath
from fairshift.models.model_path import ModelPath
from fairshift.models.tilted import TiltedPath
from fairshift.people.encoding import WordEncoding
from fairshift.text import Column, Text, listed


def sql_dialects() -> dict[str, bool]:
    """Return whether each dialect has been run against `predict`, with those that have first."""
    from fairshift.models.sql.dialects import DIALECTS, TESTED_DIALECTS

    return {name: name in TESTED_DIALECTS for name in (*TESTED_DIALECTS, *DIALECTS)}


def why_no_sql(path: ModelPath) -> Text | None:
    """Return the reason that a model cannot be written as SQL, with the remedy; None if it can."""
    label = path.forest.label if isinstance(path, TiltedPath) else None
    if not (isinstance(path, LinearPath) or isinstance(label, Booster | CalibratedScore)):
        return Text(
            "A model built on your own estimator has no SQL form, since only Python can run it. "
            "Put its scores in a column and fit the adjusted model, or fit one of our own models."
        )
    if isinstance(path, TiltedPath) and path.forest.has_unread_trees:
        return Text(
            "The trees of this version of scikit-learn cannot be written as SQL. Upgrade "
            "fairshift, and fit the model again."
        )
    encodings = path.encoder.encodings
    texts = [each.column for each in encodings if isinstance(each, WordEncoding) and each.words]
    if texts:
        return Text(
            "A model of free text has no SQL form, since databases do not split words as it does. "
            "Leave out {columns}, and fit it again.",
            columns=listed(Column, texts),
        )
    return None
