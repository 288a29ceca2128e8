"""What a pickled result opens as: its answers, with no analysis behind them."""

import json
import warnings
from abc import ABC
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, TypeVar

import numpy as np
import pandas as pd
from pydantic import Field, TypeAdapter

from fairshift.caching import cached_property
from fairshift.enums import Notion
from fairshift.metrics.finding import Cause, Verdict
from fairshift.metrics.scorecard import Scorecard
from fairshift.models.exported import SQL_TABLE, ExportedModel
from fairshift.notices import InputError
from fairshift.pickles import restore_result
from fairshift.pickles.messages import thawed_notice, thawed_refusal
from fairshift.pickles.model import thawed_model
from fairshift.pickles.refit import refitted, restored_workspace
from fairshift.questions.analysis.workspace import Workspace
from fairshift.questions.shared.result import Record, as_figure
from fairshift.questions.tradeoff.setting import SettingResult, decisions_as
from fairshift.render.html import plotly_script
from fairshift.storage.model_file import model_bytes
from fairshift.storage.v4 import result as v4
from fairshift.storage.writing import write_whole
from fairshift.text import Text

if TYPE_CHECKING:
    from plotly.graph_objects import Figure

Answer = TypeVar("Answer")

VERSION = 4
_CONTENT = TypeAdapter[v4.Result](Annotated[v4.Result, Field(discriminator="kind")])
_NOT_ATTRIBUTES = {"kind", "shown", "sides", "effects", "refit"}
# The selection rate tells two models apart where the scored rows have no labels.
_COMPARED = ["n", "tp", "fp", "fn", "tn", "favourable_rate"]
_REFIT_DIFFERS = (
    "This pickled trade-off was fitted again, and its counts differ from the stored ones. The "
    "setting that you get has the new model's figures, which are not those in .points or "
    ".candidates. To keep a model as it is, pickle the setting or save it."
)


@dataclass(frozen=True)
class StoredFinding:
    """The documented attributes of a `Finding`."""

    verdict: Verdict
    cause: Cause | None
    notion: Notion | None
    target: float
    sentence: str
    notes: tuple[str, ...]
    notions: dict[str, Verdict]
    attribute: str | None
    group: str | None
    against: str | None
    ratio: float
    interval: tuple[float, float]
    gap: float
    gap_interval: tuple[float, float]


class StoredResult(ABC):  # noqa: B024
    """A result from a pickle. It has the documented attributes and methods of its kind.

    Its base is that of `Result`, or Python would not let a migration turn one into the other.
    """

    def __init__(self, content: v4.Result) -> None:
        self.content = content
        self.notices = [thawed_notice(notice) for notice in content.shown.notices]
        for name, value in content:
            if name not in _NOT_ATTRIBUTES:
                setattr(self, name, _thawed(value))
        if isinstance(content, v4.Audit):
            self.processes = (self,)

    def to_dict(self) -> Record:
        """Give the result as plain data: what the command prints as JSON."""
        return json.loads(self.content.shown.record)

    def plot(self) -> "Figure":
        """Draw the result's main chart."""
        return as_figure(_unless_refused(self.content.shown.figure))

    def report(self, path: str | PathLike[str]) -> None:
        """Write the report, as it stood when the result was pickled."""
        write_whole({Path(path): self.html()})

    def html(self) -> bytes:
        return plotly_script().join(_unless_refused(self.content.shown.report)).encode()

    def __repr__(self) -> str:
        return self.content.shown.summary

    def _repr_html_(self) -> str:
        return self.content.shown.notebook

    def __reduce__(self) -> tuple[Any, ...]:
        return reduced(self.content)

    def __getattr__(self, name: str) -> Any:
        """Reached only for an attribute that it lacks, such as an amount's `raises`."""
        raise AttributeError(
            f"This pickled result has no {name!r}. If the live result had it, run the study again."
        )


class StoredSetting(StoredResult):
    """A setting from a pickle. `SettingResult` documents its methods."""

    content: v4.Setting
    model: ExportedModel

    def predict(self, frame: pd.DataFrame, *, any_scale: bool = False) -> pd.Series:
        """Decide on new people."""
        return decisions_as(self.content.sides, self.model, frame, any_scale=any_scale)

    def scores(self, frame: pd.DataFrame, *, any_scale: bool = False) -> pd.Series:
        """Score new people."""
        return self.model.scores(frame, any_scale=any_scale)

    def reasons(
        self, frame: pd.DataFrame, n: int = 3, *, details: bool = False, any_scale: bool = False
    ) -> pd.DataFrame:
        """Give the reasons for each unfavourable decision."""
        return self.model.reasons(frame, n, details=details, any_scale=any_scale)

    def effects(self) -> pd.DataFrame:
        """Give each column's contributions to the score, in log-odds of the positive label."""
        return _unless_refused(self.content.effects).copy()

    def save(self, path: str | PathLike[str]) -> None:
        """Write the model as JSON, for `load_model` and `fairshift predict`."""
        write_whole({Path(path): model_bytes(self.model)})

    def to_sql(self, dialect: str, table: str = SQL_TABLE) -> str:
        """Write the model as one SQL SELECT."""
        return self.model.to_sql(dialect, table)


class StoredTradeoff(StoredResult):
    """A trade-off from a pickle. `at` and `find` fit its frontier again, when first called."""

    content: v4.Tradeoff

    def at(self, **keywords: Any) -> SettingResult:
        """Choose a setting by hand, by `c`, `point` or `candidate`."""
        with_candidates = keywords.get("candidate") is not None
        live = refitted(self._work, self.content.refit, with_candidates=with_candidates)
        setting = live.at(**keywords)
        if with_candidates:
            _warn_if_different(self.content.candidates, live.candidates)
        else:
            _warn_if_different(self.content.points, live.points)
        return setting

    def find(self, **keywords: Any) -> SettingResult:
        """Find the setting with the fewest errors, or the least cost, that meets a target."""
        live = refitted(self._work, self.content.refit, with_candidates=False)
        _warn_if_different(self.content.points, live.points)
        return live.find(**keywords)

    @cached_property
    def _work(self) -> Workspace:
        """The stored tables. It keeps recent fits, so that a second call need not repeat them."""
        return restored_workspace(self.content.refit)


def reduced(content: v4.Result) -> tuple[Any, ...]:
    """Return what `__reduce__` must: the function that opens this content, and its arguments."""
    return restore_result, (VERSION, content.model_dump())


def opened(version: int, content: dict[str, Any]) -> StoredResult:
    """Return the result whose content `reduced` dumped."""
    if version > VERSION:
        template = (
            "The result was pickled in version {version} of the format, and this fairshift reads "
            "up to {latest}. Upgrade fairshift."
        )
        raise InputError(Text(template, version=version, latest=VERSION))
    checked = _CONTENT.validate_python(content)
    return class_for(checked)(checked)


def class_for(content: v4.Result) -> type[StoredResult]:
    if isinstance(content, v4.Setting):
        return StoredSetting
    if isinstance(content, v4.Tradeoff):
        return StoredTradeoff
    return StoredResult


def _thawed(value: object) -> object:
    """Return a field of a result's schema as the attribute that a user reads."""
    match value:
        case v4.Finding():
            return _thawed_finding(value)
        case v4.Scorecard():
            return Scorecard(**dict(value))
        case v4.Model():
            return thawed_model(value)
        case v4.Audit() | v4.Setting():
            return class_for(value)(value)
        case tuple():
            return tuple(map(_thawed, value))
    return value


def _thawed_finding(content: v4.Finding) -> StoredFinding:
    fields = dict(content)
    fields["verdict"] = Verdict(content.verdict)
    fields["cause"] = Cause(content.cause) if content.cause else None
    fields["notion"] = Notion(content.notion) if content.notion else None
    fields["notions"] = {notion: Verdict(verdict) for notion, verdict in content.notions.items()}
    return StoredFinding(**fields)


def _unless_refused(answer: Answer | v4.Refusal) -> Answer:
    if isinstance(answer, v4.Refusal):
        raise thawed_refusal(answer)
    return answer


def _warn_if_different(stored: pd.DataFrame, refit: pd.DataFrame) -> None:
    """Warn unless two tables, with a row for each model, have the same counts."""
    then = stored[_COMPARED].to_numpy(float)
    now = refit[_COMPARED].to_numpy(float)
    if then.shape != now.shape or not np.allclose(then, now, rtol=1e-9, equal_nan=True):
        warnings.warn(_REFIT_DIFFERS, stacklevel=3)
