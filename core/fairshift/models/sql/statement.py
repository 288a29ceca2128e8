"""The whole statement: a comment that says what it takes, and one SELECT."""

import json
import re
import textwrap

import numpy as np
import pandas as pd
from sqlglot import exp

from fairshift.models.exported import ExportedModel
from fairshift.models.linear import LinearPath
from fairshift.models.sql import dialects, nodes
from fairshift.models.sql.columns import Columns
from fairshift.models.sql.nodes import Node
from fairshift.models.sql.scores import linear_score, tilted_score
from fairshift.models.sql.steps import SCORE, Steps
from fairshift.models.sql.support import why_no_sql
from fairshift.models.tilted import TiltedPath
from fairshift.notices import InputError
from fairshift.people.encoding import CategoryEncoding, NumberEncoding

# A threshold can be the very score of many tied people, and an engine's last digit differs from
# numpy's. So a score that is this little short of the threshold reaches it.
_TIE_ALLOWANCE = 2e-13  # in log-odds, so that scores near 0 or 1 are still told apart
_LAST_PLACES = 4e-16  # of the threshold, for the rounding of the score itself
_COMMENT_WIDTH = 96
_ON_COLUMNS = (
    "Numbers must be in the units of training: unlike fairshift predict, this cannot warn of "
    "another scale or of unknown categories. NULL, NaN and infinity are missing.",
    "Spell a category as in training. The case of A to Z, spaces at either end, 1 against 1.0, yes "
    "against true, and marks such as N/A are read as predict reads them. Any other spelling is an "
    "unknown category.",
    "The table must have no column fairshift_score or fairshift_decision, and none that starts "
    "with fairshift__. One that clashes is reported as ambiguous.",
)
_ON_SQLITE = (
    "Write dates as 2024-01-31 or 2024-01-31 09:30:00. A row with other text in place of a number "
    "or a date gets a NULL score and decision. SQLite needs its maths functions (3.35 or later)."
)


def model_sql(model: ExportedModel, dialect: str, table: str) -> str:
    """Return a SELECT of the table's columns, with `fairshift_score` and `fairshift_decision`."""
    dialect = dialects.checked_dialect(dialect)
    reason = why_no_sql(model.path)
    if reason:
        raise InputError(reason)
    model.check_can_decide()
    dialects.check_column_names(model.features, dialect)
    source = dialects.table_named(table, dialect)

    steps = Steps(dialect)
    score = _score(model, steps)
    query = steps.query(source, score, _decision(model, dialect))
    dialects.keep_doubles_exact(query, dialect)
    # SQLGlot would put a comment on the query after its WITH clause, and this belongs at the top.
    comment = "\n".join(["/*", *_comment_lines(model, dialect), "*/"])
    return f"{comment}\n{query.sql(dialect, pretty=True, copy=False)}\n"


def _score(model: ExportedModel, steps: Steps) -> Node:
    """Return the score, which is NULL for a row that cannot be scored."""
    path = model.path
    columns = Columns(steps)
    for encoding in path.encoder.encodings:
        if isinstance(encoding, NumberEncoding):
            columns.read_number(encoding)
        elif isinstance(encoding, CategoryEncoding):
            columns.read_category(encoding)

    if isinstance(path, LinearPath):
        score = linear_score(path, columns)
    else:
        assert isinstance(path, TiltedPath)
        score = tilted_score(path, columns)

    refusals = [nodes.is_null(columns[column]) for column in path.required]
    if columns.refusals:
        flag = nodes.case((condition, nodes.whole(1)) for condition in columns.refusals)
        refusals.append(exp.EQ(this=steps.named("unreadable", flag), expression=nodes.whole(1)))
    return nodes.case([(condition, exp.Null()) for condition in refusals], score)


def _decision(model: ExportedModel, dialect: str) -> Node:
    """Return the label's own value for the score, as `predict` types it. NULL gives NULL."""
    names = model.class_names()
    numbers = pd.to_numeric(pd.Series(names), errors="coerce")
    negative: Node
    positive: Node
    if np.isfinite(numbers).all():
        negative, positive = (exp.Literal.number(number) for number in numbers.tolist())
    else:
        negative, positive = (dialects.string(name, dialect) for name in names)
    threshold = model.threshold
    least = threshold - threshold * (_TIE_ALLOWANCE * abs(1 - threshold) + _LAST_PLACES)
    is_negative = nodes.below(exp.column(SCORE), least)
    is_positive = exp.GTE(this=exp.column(SCORE), expression=nodes.double(least))
    return nodes.case([(is_negative, negative), (is_positive, positive)])


def _comment_lines(model: ExportedModel, dialect: str) -> list[str]:
    negative, positive = map(_quoted, model.class_names())
    lines = [
        f"A fairshift model of {_quoted(model.outcome.column)}, for {dialect}.",
        f"fairshift_score is the probability of {positive}.",
        f"fairshift_decision is {positive} from a score of {float(model.threshold)!r}, "
        f"and {negative} below it.",
        "",
        "It takes these clean, typed columns:",
    ]
    for encoding in model.path.encoder.encodings:
        if isinstance(encoding, CategoryEncoding):
            kind = "category (text, integer or boolean)"
        elif not isinstance(encoding, NumberEncoding):
            continue
        elif encoding.is_date:
            kind = "date, or timestamp with no time zone"
        else:
            kind = f"number, about {encoding.mean:.3g} on average in training"
        if encoding.column in model.path.required:
            kind += "; without it, the score and the decision are NULL"
        lines.append(f"  {_quoted(encoding.column)}: {kind}")

    notes = list(_ON_COLUMNS)
    if dialect == "sqlite":
        notes.append(_ON_SQLITE)
    if dialect not in dialects.TESTED_DIALECTS:
        notes.append(
            "This dialect is generated, and has not been run by fairshift's makers. Compare its "
            "scores with those of fairshift predict before you rely on it."
        )
    for note in notes:
        lines += ["", *textwrap.wrap(note, _COMMENT_WIDTH)]
    return lines


def _quoted(text: str) -> str:
    """Return a user's text as a JSON string that can neither end, nest nor break a comment."""
    escaped = json.dumps(text, ensure_ascii=not text.isprintable())
    return re.sub(r"[*${;]", lambda match: f"\\u{ord(match[0]):04x}", escaped)
