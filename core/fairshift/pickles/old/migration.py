"""Turn a result that was pickled in version 3 into the stored form.

A whole trade-off then held its table and its fits, and worked its answers out when asked. Every
other result held its answers.
"""

import warnings
from dataclasses import replace
from typing import Any

from fairshift.cohort.analysis_settings import AnalysisSettings
from fairshift.cohort.build import build_cohort_to_fit
from fairshift.enums import Notion
from fairshift.metrics.standard import Standard
from fairshift.people.roles import Roles
from fairshift.pickles.freezing import frozen
from fairshift.pickles.old.objects import upgraded_objects
from fairshift.pickles.old.shown import as_it_was_shown
from fairshift.pickles.stored import class_for
from fairshift.questions.analysis.frontier import Tradeoff, trace
from fairshift.questions.analysis.workspace import Workspace
from fairshift.questions.shared.result import Result
from fairshift.questions.tradeoff.result import TradeoffResult
from fairshift.questions.tradeoff.setting import SettingResult
from fairshift.storage.v4 import result as v4
from fairshift.text import Audience

_NEVER_FITTED = (
    "This trade-off was pickled by an earlier release before its models were fitted. This release "
    "has fitted them, so its figures may differ from those that the earlier one would have given."
)


def migrate(result: Result, state: dict[str, Any]) -> None:
    """Make the empty `result` that pickle has created into the stored form of its old `state`."""
    if isinstance(result, TradeoffResult):
        content = _tradeoff(result, state)
    else:
        content = _answers(result, state)
    # Pickle has already handed this object out, so it must change in place.
    migrated: Any = result
    vars(migrated).clear()
    migrated.__class__ = class_for(content)
    migrated.__init__(content)


def _answers(result: Result, state: dict[str, Any]) -> v4.Result:
    """Return the stored form of a result that held its answers, under today's names for them."""
    upgraded_objects([state.get("model"), state.get("_inside")])
    vars(result).update(state)
    content = frozen(result, as_it_was_shown(type(result).__name__, state))
    if isinstance(content, v4.Amount):  # a finding had no notion, and the default is parity
        finding = content.finding.model_copy(update={"notion": None, "notions": {}})
        return content.model_copy(update={"finding": finding})
    return content


def _tradeoff(result: TradeoffResult, state: dict[str, Any]) -> v4.Result:
    """Return the stored form of a whole trade-off.

    Its models, counts, choice and notices are those that it held. It held no finding or report, so
    today's rules and wording make them, about the same setting and the same standard.
    """
    work = state["_work"]
    objects = upgraded_objects(state, work.sources.table.columns)
    columns_to_use = _screened_columns(work, state["settings"])
    for roles in objects:
        if isinstance(roles, Roles):
            vars(roles).setdefault("use", columns_to_use)

    vars(result).update(state)
    result.audience = Audience(result.settings.roles.display_names)
    result.standard = _standard(result)
    if "analysis" not in state:
        result.analysis = _frontier_among(objects, work, result.settings)

    chosen = state["chosen"]  # the setting's attributes, as a dict
    analysis = chosen["analysis"] if chosen else result.analysis
    index = chosen["index"] if chosen else 0  # with none chosen, it spoke of the strictest
    result.discussed = SettingResult(
        work, analysis, index, result.standard, result.found, result.alternatives
    )
    if chosen:
        result.chosen = result.discussed
        result.chosen.meets_target = chosen["meets_target"]
    return frozen(result)


def _frontier_among(objects: list[object], work: Workspace, settings: AnalysisSettings) -> Tradeoff:
    """Return the frontier with these settings that a search held or, with a warning, a new one."""
    for candidate in objects:
        if isinstance(candidate, Tradeoff) and candidate.settings == settings:
            return candidate
    warnings.warn(_NEVER_FITTED, stacklevel=1)
    return trace(work, settings)


def _standard(result: TradeoffResult) -> Standard:
    """Return what its finding was about: always the impact ratio, whatever the notion."""
    searched = result.alternatives.terms if result.alternatives else result.found
    least_ratio = searched.goal.standard.min_impact_ratio if searched else None
    return Standard(Notion.PARITY, least_ratio)


def _screened_columns(work: Workspace, settings: AnalysisSettings) -> tuple[str, ...]:
    """Return the columns that its models read as they stood, and ours would leave out or merge."""
    unrequested = replace(settings, roles=replace(settings.roles, use=()))
    screening = build_cohort_to_fit(work.sources, unrequested).screening
    return (*screening.left_out, *screening.merged)
