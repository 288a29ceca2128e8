"""Copy a live result's answers into the frozen schema of its kind."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, TypeVar

from fairshift.metrics.finding import Finding
from fairshift.metrics.scorecard import Scorecard
from fairshift.notices import InputError, Notice, as_argument, without_cells
from fairshift.pickles.model import frozen_model
from fairshift.pickles.plain import plain
from fairshift.pickles.refit import for_a_refit
from fairshift.pickles.stored import StoredResult, reduced
from fairshift.questions.audit.amounts.result import AmountResult
from fairshift.questions.audit.result import AuditResult
from fairshift.questions.audit.several import Challengers, Stages
from fairshift.questions.monitor.result import MonitorResult
from fairshift.questions.recheck.result import RecheckResult
from fairshift.questions.shared.result import Record, Result, notice_records
from fairshift.questions.shift.result import ShiftResult
from fairshift.questions.tradeoff.result import TradeoffResult
from fairshift.questions.tradeoff.setting import SettingResult
from fairshift.render.html import plotly_script
from fairshift.render.scene import strict_json
from fairshift.storage.envelope import stored
from fairshift.storage.v4 import result as v4

Answer = TypeVar("Answer")

_SCHEMAS: dict[type[Result], type[v4.Result]] = {
    AuditResult: v4.Audit,
    Challengers: v4.Challengers,
    Stages: v4.Stages,
    AmountResult: v4.Amount,
    ShiftResult: v4.Shift,
    MonitorResult: v4.Monitor,
    RecheckResult: v4.Recheck,
    SettingResult: v4.Setting,
    TradeoffResult: v4.Tradeoff,
}


def reduced_result(result: Result) -> tuple[Any, ...]:
    """Return what a live result's `__reduce__` must."""
    return reduced(frozen(result))


def frozen(result: Result, shown: v4.Shown | None = None) -> v4.Result:
    """Return the result's stored form. What it has `shown` is worked out, unless that is given."""
    schema = next(schema for kind, schema in _SCHEMAS.items() if isinstance(result, kind))
    fields: dict[str, Any] = {"shown": shown or _shown(result)}
    if isinstance(result, SettingResult):
        fields["model"] = frozen_model(result.model)
        fields["sides"] = result._sides
        fields["effects"] = plain(answer_or_refusal(result.effects))
    if isinstance(result, TradeoffResult):
        fields["refit"] = for_a_refit(result)
    for name in schema.model_fields.keys() - {"kind", *fields}:
        fields[name] = _frozen_attribute(getattr(result, name))
    return schema(**fields)


def _frozen_attribute(value: object) -> object:
    match value:
        case StoredResult():  # a part of an old pickle, which was migrated before the whole
            return value.content
        case Result():
            return frozen(value)
        case tuple():
            return tuple(map(_frozen_attribute, value))
        case Finding():
            return stored(v4.Finding, value)
        case Scorecard():
            return stored(v4.Scorecard, plain(vars(value)))
    return plain(value)


def _shown(result: Result) -> v4.Shown:
    notices = without_cells(result.notices, result.quotable())
    return v4.Shown(
        record=json_text(result.figures(), notices),
        notices=tuple(stored(v4.Notice, notice) for notice in notices),
        summary=repr(result),
        notebook=result.notebook_html(notices, replace(result.audience, see_cells=False)),
        figure=plain(answer_or_refusal(result.figure)),
        report=answer_or_refusal(lambda: without_plotly(result.html().decode())),
    )


def json_text(figures: Record, notices: Sequence[Notice]) -> str:
    """Return a result's whole JSON."""
    return strict_json(figures | {"notices": notice_records(notices, as_argument)})


def without_plotly(report: str) -> tuple[str, ...]:
    """Return the HTML before plotly's script and after it, or all of it if it has no chart."""
    return tuple(report.split(plotly_script()))


def answer_or_refusal(ask: Callable[[], Answer]) -> Answer | v4.Refusal:
    try:
        return ask()
    except InputError as error:
        return stored(v4.Refusal, error)
