"""What the visit has selected at present, as results that several pages read."""

from fairshift.cohort.settings import Settings
from fairshift.metrics.operating import Cutoff
from fairshift.questions.review.repeating import tradeoff_keywords
from fairshift.questions.tradeoff.result import TradeoffResult
from fairshift.render.phrases import rate_held
from fairshift.study import Study
from fairshift_dashboard.visit import Visit
from fairshift_dashboard.widgets import prose


def current_settings(visit: Visit, study: Study) -> Settings:
    """With the operating point that the pages open at, if the user has stated none."""
    return study.jobs.opening(visit.settings)


def tradeoff_under(study: Study, settings: Settings) -> TradeoffResult:
    return study.tradeoff(**tradeoff_keywords(settings))


def say_if_rate_is_held(visit: Visit, settings: Settings, cutoff: Cutoff) -> None:
    if settings.operating_point != visit.settings.operating_point and not settings.roles.today:
        prose.aside(rate_held(cutoff))
