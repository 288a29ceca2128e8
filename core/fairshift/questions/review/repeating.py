"""Write the command, or the Python, that repeats a pin or a search.

This reverses what `questions/options` does: stored settings become a user's options again.
"""

import shlex
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal, cast

from fairshift.cohort.analysis_settings import AnalysisSettings
from fairshift.enums import ModelKind
from fairshift.metrics.operating import DEFAULT_THRESHOLD, OperatingPoint
from fairshift.metrics.standard import Standard
from fairshift.options import Keywords, Options
from fairshift.people.left_out import left_out
from fairshift.people.roles import ANY_COLUMN, Roles, Today
from fairshift.questions.analysis.audited import ColumnCut, ScoredRows
from fairshift.questions.analysis.frontier import Tradeoff
from fairshift.questions.analysis.workspace import FileMark, Files, Workspace
from fairshift.questions.options.audit import AuditDetails, AuditOptions
from fairshift.questions.options.common import ROLES_AS_GIVEN, StudyOptions
from fairshift.questions.options.tradeoff import TradeoffOptions
from fairshift.questions.review.pins import PinRecord
from fairshift.reading import summed

_SETTINGS_AS_GIVEN = ("model", "notion", "close_gap", "per_group")  # each is its own keyword


@dataclass(frozen=True)
class Repeat:
    """A call of `Study(file, **study).job(**asked)`."""

    job: Literal["audit", "tradeoff"]
    file: str
    study: StudyOptions
    asked: Options

    @classmethod
    def of_pin(cls, record: PinRecord, standard: Standard) -> "Repeat":
        """Return the call for a pin, gated on those targets of the standard that it can take."""
        if record.point is None:
            return cls._of_audited_column(record, standard)
        choice: Keywords = {"c": record.point.c}
        if record.point.c is None:
            choice = {"point": record.index}
        choice["min_impact_ratio"] = standard.min_impact_ratio
        # The command has one notion, for both the constraint and the gap.
        choice["max_gap"] = standard.max_gap if standard.notion is record.settings.notion else None
        return cls._of_tradeoff(record.settings, record.files, record.used_on_request, choice)

    @classmethod
    def _of_audited_column(cls, record: PinRecord, standard: Standard) -> "Repeat":
        roles = record.settings.roles
        audited = roles.audited
        assert audited is not None
        asked = dict(record.asked)
        if not asked:
            asked = column_keywords([ColumnCut(audited, record.settings.operating_point)])
        if roles.selected == audited.column:
            asked.pop("prediction", None)
            asked.pop("favoured", None)
            asked["selected"] = roles.selected
            roles = replace(roles, favourable=roles.favourable or audited.favoured[0])
        options = AuditOptions(**asked | standard.keywords(), beyond_chance=roles.beyond_chance)
        audited_columns = {*options.prediction, *options.score}
        ignore = tuple(column for column in roles.ignore if column not in audited_columns)
        roles = replace(roles, ignore=ignore, use=())
        file = record.files.table
        study = StudyOptions(**vars(file.options), **_role_keywords(roles))
        return cls("audit", file.name, study, options)

    @classmethod
    def of_amount(cls, file: FileMark, subject: ScoredRows, details: AuditDetails) -> "Repeat":
        """Return the call for an audit of an amount, such as pay."""
        roles = replace(subject.cohort.roles, ignore=(), use=())
        study = StudyOptions(**vars(file.options), **_role_keywords(roles))
        asked = AuditOptions(
            **details.stated(),
            low_is_positive=subject.column.low_is_positive,
            beyond_chance=roles.beyond_chance,
        )
        return cls("audit", file.name, study, asked)

    @classmethod
    def of_search(
        cls, work: Workspace, result: Tradeoff, settings: AnalysisSettings, asked: Keywords
    ) -> "Repeat":
        """Return the call for a search, whose own keywords are `asked`."""
        used_on_request = tuple(left_out(work.sources.table, result.cohort.features))
        return cls._of_tradeoff(settings, work.files, used_on_request, asked)

    @classmethod
    def _of_tradeoff(
        cls,
        settings: AnalysisSettings,
        files: Files,
        used_on_request: tuple[str, ...],
        choice: Keywords,
    ) -> "Repeat":
        """Return the call that traces a frontier, and picks a point by the `choice` keywords."""
        roles = settings.roles
        point = settings.operating_point
        # The command has no audited column, so it would train on that one unless told not to.
        audited = [roles.audited.column] if roles.audited else []
        ignore = tuple(dict.fromkeys([*roles.ignore, *audited]))
        requested = dict.fromkeys([*roles.use, *used_on_request])
        use = tuple(column for column in requested if column not in roles.by_column)
        study = StudyOptions(
            **vars(files.table.options),
            **_role_keywords(replace(roles, ignore=ignore, use=use)),
            seed=settings.seed,
            test=files.test and files.test.name,
        )
        directions = {}
        if settings.model is ModelKind.ADDITIVE:
            undirected = (*roles.by_column, *roles.categorical)
            directions = {name: way for name, way in settings.directions if name not in undirected}
        new_where = roles.new_where if roles.marks_new else None
        asked = TradeoffOptions(
            # Left unsaid, the operating point would be chosen afresh.
            threshold=point.threshold if point.is_stated or roles.today else DEFAULT_THRESHOLD,
            rate=point.rate,
            places=point.places,
            **_cost_keywords(point),
            **_current_process_keywords(roles.today),
            **vars(settings.adaptation),
            **{name: getattr(settings, name) for name in _SETTINGS_AS_GIVEN},
            direction=directions,
            beyond_chance=roles.beyond_chance,
            new=files.new and files.new.name,
            new_where={new_where.column: new_where.values} if new_where else None,
            **choice,
        )
        return cls("tradeoff", files.table.name, study, asked)

    def command(self) -> str:
        """Return it for a shell, or nothing for a user's own estimator, which has no flag.

        Nor has a lazy frame a command, since it is no file.
        """
        if self.file == summed.NAME or not isinstance(getattr(self.asked, "model", ""), str):
            return ""
        path = f"./{self.file}" if self.file.startswith("-") else self.file  # or it reads as a flag
        return shlex.join(["fairshift", self.job, path, *self.study.flags(), *self.asked.flags()])

    def python(self) -> str:
        call = f"study.{self.job}({_arguments(self.asked)})"
        if self.job == "tradeoff":
            call += ".chosen"
        table = "lazy_frame" if self.file == summed.NAME else repr(self.file)
        return (
            "from fairshift import Study\n\n"
            f"study = Study({table}, {_arguments(self.study)})\n"
            f"result = {call}\n"
        )


def _arguments(options: Options) -> str:
    return ", ".join(f"{name}={value!r}" for name, value in options.stated().items())


def column_keywords(cuts: Sequence[ColumnCut]) -> Keywords:
    """Return the keywords of an audit of these columns, each at its threshold."""
    columns = [cut.column for cut in cuts]
    decisions = [column for column in columns if not column.is_score]
    scores = [column for column in columns if column.is_score]
    low_is_positive = [score.column for score in scores if score.low_is_positive]
    are_all_low = 0 < len(low_is_positive) == len(scores)
    favourable_values = []
    for decision in decisions:
        prefix = f"{decision.column}=" if len(decisions) > 1 else ""
        favourable_values += [prefix + value for value in decision.favoured]
    # Decisions and scores have separate keywords, which would lose the order of a mixture.
    order = [column.column for column in columns] if decisions and scores else []
    return AuditOptions(
        prediction=[decision.column for decision in decisions],
        score=[score.column for score in scores],
        order=order,
        threshold=[cast(float, cut.point.threshold) for cut in cuts if cut.column.is_score],
        low_is_positive=are_all_low,
        low_is_positive_for=[] if are_all_low else low_is_positive,
        favoured=favourable_values,
        **_cost_keywords(cuts[0].point),
    ).stated()


def _role_keywords(roles: Roles) -> Keywords:
    """Return the keywords of `Study` that give the columns these roles."""
    audited = roles.audited
    if not roles.label and audited and audited.is_score and audited.favoured:
        roles = replace(roles, favourable="low" if audited.low_is_positive else "high")
    merges: dict[str, dict[str, str]] = {}
    for merge in roles.merges:
        merges.setdefault(merge.column, {}).update(dict.fromkeys(merge.values, merge.name))
    outcome_column = roles.label or (audited and audited.column)
    calls = [call for call in roles.calls if call.column in (None, outcome_column, ANY_COLUMN)]
    as_given = {name: getattr(roles, name) for name in (*ROLES_AS_GIVEN, "positive")}
    return as_given | {
        "bands": {each.column: each.edges for each in roles.bands},
        "where": {each.column: each.values for each in roles.keep if each.values},
        "merge": merges,
        "reference": {each.column or ANY_COLUMN: each.group for each in roles.references},
        "not_stated": {each.column: each.values for each in roles.not_stated},
        "call": {call.value: call.words for call in calls},
        "group": {each.name: each.columns for each in roles.one_hot},
    }


def _cost_keywords(point: OperatingPoint) -> Keywords:
    if not point.costs:
        return {}
    false_positive, false_negative = point.costs.as_stated
    return {"cost_fp": false_positive, "cost_fn": false_negative}


def _current_process_keywords(today: Today | None) -> Keywords:
    if today is None:
        return {}
    if not today.is_score:
        return {"today": today.column, "favoured": today.favoured}
    return {
        "today": today.column,
        "low_is_positive": today.low_is_positive,
        "today_threshold": today.threshold,
        "today_rate": today.rate,
    }
