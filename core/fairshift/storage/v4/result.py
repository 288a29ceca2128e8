"""A pickled result's content in version 4, the first in which it has a schema.

Its dump holds only plain data, pandas and numpy objects, and scikit-learn estimators. Unlike a
file it keeps NaN, which is an undefined figure.
"""

from typing import Annotated, Any, Literal, TypeAlias

import pandas as pd
from pydantic import ConfigDict, Field, PlainSerializer

from fairshift.storage.envelope import Stored
from fairshift.storage.v1 import study as v1
from fairshift.storage.v4 import study as v4
from fairshift.storage.v4.model import ColumnType
from fairshift.storage.v4.model import Model as ModelFile
from fairshift.storage.v4.text import Piece, StoredText

Ends: TypeAlias = tuple[float, float]


class Pickled(Stored):
    model_config = ConfigDict(allow_inf_nan=True, arbitrary_types_allowed=True)


def _plain_pieces(pieces: tuple[Piece, ...]) -> list[object]:
    """Return a message as a file has it, since a `Text` would name our classes in the pickle."""
    return [piece if isinstance(piece, str) else piece.model_dump() for piece in pieces]


Message: TypeAlias = Annotated[StoredText, PlainSerializer(_plain_pieces)]


class Refusal(Pickled):
    """The error that the live result raised in place of an answer."""

    message: Message
    settings: tuple[str, ...]


class Notice(Pickled):
    code: str
    message: Message
    warning: bool
    settings: tuple[str, ...]


class Finding(Pickled):
    verdict: str
    cause: str | None
    notion: str | None
    target: float
    sentence: str
    notes: tuple[str, ...]
    notions: dict[str, str]
    attribute: str | None
    group: str | None
    against: str | None
    ratio: float
    interval: Ends
    gap: float
    gap_interval: Ends


class Scorecard(Pickled):
    n: int
    unlabelled: int
    tp: int
    fp: int
    fn: int
    tn: int
    accuracy: float
    precision: float
    recall: float
    f1: float
    false_positive_rate: float
    false_negative_rate: float
    favourable_rate: float
    impact_ratio: float
    parity_gap: float
    opportunity_gap: float
    odds_gap: float
    intervals: dict[str, Ends]
    bad_among_favoured: float
    ranges: dict[str, Ends]
    groups: pd.DataFrame
    cost: float


class Shown(Pickled):
    """What every result shows.

    `record` is its JSON, `summary` its repr, `notebook` its HTML in a notebook, and `figure` the
    data and layout of its plotly chart. `report` is the finished HTML, cut where plotly's script
    goes, since that is far larger than the rest.
    """

    record: str
    notices: tuple[Notice, ...]
    summary: str
    notebook: str
    figure: Refusal | dict[str, Any] = Field(union_mode="left_to_right")
    report: Refusal | tuple[str, ...]


class OwnEstimator(Pickled):
    """The user's fitted estimator, and whether its input is sparse and has the domains' copies.

    One that reads the table's own columns has their `layout` and `types`. `positive` are the
    indices of its positive classes.
    """

    estimator: Any
    is_sparse: bool
    has_domains: bool
    layout: tuple[str, ...] = ()
    types: tuple[ColumnType, ...] = ()
    positive: tuple[int, ...] = (1,)


class UnreadTrees(Pickled):
    """Boosted trees that only scikit-learn can run, with the cut points of their inputs."""

    model: Any
    cuts: dict[int, Any]


class Model(Pickled):
    """A model's `file`, which has a booster with no trees in place of any part with no JSON form.

    Those parts are `own_estimator`, for the label, and `unread_trees`, by the booster's place: the
    label's is 0, and the groups' follow in order. `threshold` need not lie between 0 and 1, as the
    file's must.
    """

    file: ModelFile
    threshold: float
    own_estimator: OwnEstimator | None
    unread_trees: dict[int, UnreadTrees]


class Reading(Pickled):
    decimal: Literal["point", "comma"] | None
    dates: Literal["day-first", "month-first"] | None


class Table(Pickled):
    name: str
    frame: pd.DataFrame
    kinds: dict[str, str]
    digest: str
    notices: tuple[Notice, ...]
    native: pd.DataFrame | None
    readings: dict[str, Reading]
    either_way: dict[str, pd.DataFrame]
    date_orders: tuple[str, ...]
    unread: pd.DataFrame | None


class Goal(Pickled):
    standard: v4.Standard
    precision: float | None
    recall: float | None
    accuracy_loss: float | None


class SearchTerms(Pickled):
    goal: Goal
    is_required: bool
    tolerance: float | None
    may_infer_groups: bool


class Refit(Pickled):
    """All that fitting a trade-off again needs. An `own_estimator` replaces the settings' model."""

    table: Table
    test: Table | None
    new: Table | None
    files: v1.Files
    settings: v4.Settings
    own_estimator: Any
    standard: v4.Standard
    terms: SearchTerms | None


# There is a schema for each kind of result. Its other fields are that kind's public attributes.


class Audit(Pickled):
    kind: Literal["audit"] = "audit"
    shown: Shown
    name: str
    finding: Finding
    scorecard: Scorecard
    threshold: float | None
    meets_target: bool | None


class Challengers(Pickled):
    kind: Literal["challengers"] = "challengers"
    shown: Shown
    finding: Finding
    scorecard: Scorecard
    threshold: float | None
    meets_target: bool | None
    processes: tuple[Audit, ...]


class Stages(Challengers):
    kind: Literal["stages"] = "stages"  # type: ignore[assignment]
    end_to_end: Audit
    gap_opens_at: str | None


class Amount(Pickled):
    kind: Literal["amount"] = "amount"
    shown: Shown
    finding: Finding
    amounts: pd.DataFrame
    meets_target: bool | None


class Shift(Pickled):
    kind: Literal["shift"] = "shift"
    shown: Shown
    recommended: str
    methods: pd.DataFrame
    weights: pd.Series


class Monitor(Pickled):
    kind: Literal["monitor"] = "monitor"
    shown: Shown
    finding: Finding
    periods: pd.DataFrame
    needs_attention: bool


class Recheck(Pickled):
    kind: Literal["recheck"] = "recheck"
    shown: Shown
    finding: Finding
    meets_target: bool


class Setting(Pickled):
    """`sides` has the negative label and the positive, in the type that the user's frame had."""

    kind: Literal["setting"] = "setting"
    shown: Shown
    finding: Finding
    scorecard: Scorecard
    c: float | None
    threshold: float
    meets_target: bool | None
    model: Model
    sides: pd.Series | None
    effects: Refusal | pd.DataFrame


class Tradeoff(Pickled):
    kind: Literal["tradeoff"] = "tradeoff"
    shown: Shown
    finding: Finding
    points: pd.DataFrame
    today: Scorecard | None
    candidates: pd.DataFrame
    chosen: Setting | None
    refit: Refit


Result: TypeAlias = (
    Audit | Challengers | Stages | Amount | Shift | Monitor | Recheck | Setting | Tradeoff
)
