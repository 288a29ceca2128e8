"""Notices of options that were given, but that have no effect beside the others.

Such an option is not refused, since a script may pass the same flags to several runs. But the user
must not be left believing that it was applied.
"""

from collections.abc import Iterator

from fairshift.cohort.analysis_settings import AnalysisSettings, Sources
from fairshift.enums import Method
from fairshift.notices import Notice
from fairshift.options import Options
from fairshift.people.derived import birth_columns, with_named_dates
from fairshift.people.roles import Roles
from fairshift.questions.options.audit import AuditOptions
from fairshift.questions.options.monitor import MonitorOptions
from fairshift.questions.options.tradeoff import FindOptions, TradeoffOptions
from fairshift.reading.table import Table
from fairshift.text import Text

_NO_TARGET = "No target is stated, so there is no gate to make lenient, and the exit status is 0."


def unused_roles(roles: Roles, table: Table) -> Iterator[Notice]:
    if roles.intersect and len(roles.protected) < 2:
        yield _notice("Intersectional groups need two protected attributes.", "intersect")
    if roles.age_on and not birth_columns(with_named_dates(table, roles), roles):
        yield _notice("No protected column holds dates of birth.", "age_on")


def unused_in_tradeoff(
    asked: TradeoffOptions, settings: AnalysisSettings, sources: Sources
) -> Iterator[Notice]:
    yield from _unused_in_split(settings, sources)
    if asked.new is None and not asked.new_where:
        reason = "There is no new population to adapt to."
        yield from _if_stated(asked, reason, "method", "discriminator", "new_weight")
    elif asked.method not in (None, Method.AUGMENTED, Method.COMBINED):
        yield from _if_stated(asked, "This method does not weight the new rows.", "new_weight")
    else:
        yield from _unused_by_model(asked, settings)
    if not FindOptions(**asked.part(FindOptions)).stated():
        yield from _if_stated(asked, _NO_TARGET, "beyond_chance")
    if asked.alternatives:
        yield from _unused_in_search(asked, settings)
    elif not settings.learner.has_c:
        yield from _if_stated(asked, "This model has no covariance threshold c.", "per_group")


def unused_in_shift(
    asked: Options, settings: AnalysisSettings, sources: Sources
) -> Iterator[Notice]:
    yield from _unused_in_split(settings, sources)
    yield from _unused_by_model(asked, settings)


def _unused_in_split(settings: AnalysisSettings, sources: Sources) -> Iterator[Notice]:
    if settings.roles.latest and sources.test is not None:
        yield _notice("The test file is scored, and not the latest rows.", "latest")


def _unused_by_model(asked: Options, settings: AnalysisSettings) -> Iterator[Notice]:
    if not settings.learner.can_augment:
        yield from _if_stated(asked, "This model cannot use feature augmentation.", "new_weight")


def unused_in_audit(asked: AuditOptions, roles: Roles) -> Iterator[Notice]:
    if asked.min_impact_ratio is None and asked.max_gap is None:
        yield from _if_stated(asked, _NO_TARGET, "beyond_chance")
    if asked.selected:
        reason = "A count of the selected is not a score."
        yield from _if_stated(asked, reason, "low_is_positive", "low_is_positive_for", "order")
    if not roles.label:
        reason = "With no label, no decision is known to be an error."
        yield from _if_stated(asked, reason, "cost_fp", "cost_fn")


def unused_in_monitor(asked: MonitorOptions) -> Iterator[Notice]:
    if asked.prediction is None:
        yield from _if_stated(asked, "No column of decisions is named.", "favoured")
    else:
        reason = "The column of decisions is monitored, and the scores only help the estimates."
        yield from _if_stated(asked, reason, "threshold")


def _unused_in_search(asked: TradeoffOptions, settings: AnalysisSettings) -> Iterator[Notice]:
    if not settings.learner.has_c:
        reason = "The search for alternatives tries its own list of models."
        yield from _if_stated(asked, reason, "model")
    today = settings.roles.today
    is_todays_rate = asked.rate == "today" or (today is not None and today.rate == asked.rate)
    rules = ["threshold", "places"] if is_todays_rate else ["threshold", "places", "rate"]
    reason = "The search for alternatives keeps the current process's selection rate."
    yield from _if_stated(asked, reason, *rules)


def _if_stated(asked: Options, reason: str, *names: str) -> Iterator[Notice]:
    """Yield one notice for those of the named options that were given, if any were."""
    declared = asked.declared()
    given = [name for name in names if getattr(asked, name) != declared[name].default]
    if given:
        yield _notice(reason, *given)


def _notice(reason: str, *names: str) -> Notice:
    message = Text("A setting was not used. {reason}", reason=reason)
    return Notice("option_unused", message, warning=True, settings=names)
