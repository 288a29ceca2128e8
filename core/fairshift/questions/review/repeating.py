"""The command, and the Python, that repeat a pin or a search: settings become options again."""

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


@dataclass(frozen=True)
class Repeat:
    job: Literal["audit", "tradeoff"]
    file: str
    study: StudyOptions
    asked: Options

    @classmethod
    def of_pin(cls, record: PinRecord, standard: Standard) -> "Repeat":
        """With the standard's targets as its gate, as far as the command can take them."""
        settings, files, roles = record.settings, record.files, record.settings.roles
        if record.point is not None:
            choice: Keywords = (
                {"point": record.index} if record.point.c is None else {"c": record.point.c}
            )
            choice["min_impact_ratio"] = standard.min_impact_ratio
            choice["max_gap"] = standard.max_gap if standard.notion is settings.notion else None
            return cls._of_tradeoff(settings, files, record.used_on_request, choice)
        assert roles.audited is not None
        asked = record.asked or column_keywords(
            [ColumnCut(roles.audited, settings.operating_point)]
        )
        if roles.selected == roles.audited.column:
            asked = {k: v for k, v in asked.items() if k not in ("prediction", "favoured")}
            asked["selected"] = roles.selected
            roles = replace(roles, favourable=roles.favourable or roles.audited.favoured[0])
        options = AuditOptions(**asked | standard.keywords(), beyond_chance=roles.beyond_chance)
        audited = {*options.prediction, *options.score}
        ignore = tuple(each for each in roles.ignore if each not in audited)
        roles = replace(roles, ignore=ignore, use=())
        study = StudyOptions(**vars(files.table.options), **_role_keywords(roles))
        return cls("audit", files.table.name, study, options)

    @classmethod
    def of_amount(cls, file: FileMark, subject: ScoredRows, details: AuditDetails) -> "Repeat":
        roles = replace(subject.cohort.roles, ignore=(), use=())
        study = StudyOptions(**vars(file.options), **_role_keywords(roles))
        is_low, lenient = subject.column.low_is_positive, roles.beyond_chance
        asked = AuditOptions(**details.stated(), low_is_positive=is_low, beyond_chance=lenient)
        return cls("audit", file.name, study, asked)

    @classmethod
    def of_search(
        cls, work: Workspace, result: Tradeoff, settings: AnalysisSettings, asked: Keywords
    ) -> "Repeat":
        used = tuple(left_out(work.sources.table, result.cohort.features))
        return cls._of_tradeoff(settings, work.files, used, asked)

    @classmethod
    def _of_tradeoff(
        cls, settings: AnalysisSettings, files: Files, used: tuple[str, ...], choice: Keywords
    ) -> "Repeat":
        roles, point = settings.roles, settings.operating_point
        audited = [roles.audited.column] if roles.audited else []
        ignore = tuple(dict.fromkeys([*roles.ignore, *audited]))
        use = tuple(c for c in dict.fromkeys([*roles.use, *used]) if c not in roles.by_column)
        study = StudyOptions(
            **vars(files.table.options),
            **_role_keywords(replace(roles, ignore=ignore, use=use)),
            seed=settings.seed,
            test=files.test and files.test.name,
        )
        where = roles.new_where if roles.marks_new else None
        asked = TradeoffOptions(
            # Left unsaid, the operating point would be chosen afresh.
            threshold=point.threshold if point.is_stated or roles.today else DEFAULT_THRESHOLD,
            rate=point.rate,
            places=point.places,
            **_cost_keywords(point),
            **_today_keywords(roles.today),
            **vars(settings.adaptation),
            **{
                name: getattr(settings, name)
                for name in ("model", "notion", "close_gap", "per_group")
            },
            direction={
                column: way
                for column, way in settings.directions
                if settings.model is ModelKind.ADDITIVE
                and column not in (*roles.by_column, *roles.categorical)
            },
            beyond_chance=roles.beyond_chance,
            new=files.new and files.new.name,
            new_where={where.column: where.values} if where else None,
            **choice,
        )
        return cls("tradeoff", files.table.name, study, asked)

    def command(self) -> str:
        """There is none for a user's own estimator."""
        if not isinstance(getattr(self.asked, "model", ""), str):
            return ""
        path = f"./{self.file}" if self.file.startswith("-") else self.file
        return shlex.join(["fairshift", self.job, path, *self.study.flags(), *self.asked.flags()])

    def python(self) -> str:
        study, asked = (
            ", ".join(f"{name}={value!r}" for name, value in each.stated().items())
            for each in (self.study, self.asked)
        )
        return (
            "from fairshift import Study\n\n"
            f"study = Study({self.file!r}, {study})\n"
            f"result = study.{self.job}({asked}){'.chosen' * (self.job == 'tradeoff')}\n"
        )


def column_keywords(cuts: Sequence[ColumnCut]) -> Keywords:
    """Those of an audit of these columns."""
    columns = [each.column for each in cuts]
    decisions, scores = ([c for c in columns if c.is_score == kind] for kind in (False, True))
    low = [each.column for each in scores if each.low_is_positive]
    return AuditOptions(
        prediction=[each.column for each in decisions],
        score=[each.column for each in scores],
        order=[each.column for each in columns if decisions and scores],
        threshold=[cast(float, each.point.threshold) for each in cuts if each.column.is_score],
        low_is_positive=0 < len(low) == len(scores),
        low_is_positive_for=low * (len(low) < len(scores)),
        favoured=[f"{c.column}=" * (len(decisions) > 1) + v for c in decisions for v in c.favoured],
        **_cost_keywords(cuts[0].point),
    ).stated()


def _role_keywords(roles: Roles) -> Keywords:
    merges: dict[str, dict[str, str]] = {}
    for merge in roles.merges:
        merges.setdefault(merge.column, {}).update(dict.fromkeys(merge.values, merge.name))
    outcomes = roles.label or (roles.audited and roles.audited.column)
    if not roles.label and roles.audited and roles.audited.is_score and roles.audited.favoured:
        roles = replace(roles, favourable="low" if roles.audited.low_is_positive else "high")
    return {name: getattr(roles, name) for name in (*ROLES_AS_GIVEN, "positive")} | {
        "bands": {each.column: each.edges for each in roles.bands},
        "where": {each.column: each.values for each in roles.keep if each.values},
        "merge": merges,
        "reference": {each.column or ANY_COLUMN: each.group for each in roles.references},
        "not_stated": {each.column: each.values for each in roles.not_stated},
        "call": {
            each.value: each.words
            for each in roles.calls
            if each.column in (None, outcomes, ANY_COLUMN)
        },
        "group": {each.name: each.columns for each in roles.one_hot},
    }


def _cost_keywords(point: OperatingPoint) -> Keywords:
    costs = point.costs
    return dict(zip(("cost_fp", "cost_fn"), costs.as_stated, strict=True)) if costs else {}


def _today_keywords(today: Today | None) -> Keywords:
    if today is None:
        return {}
    if not today.is_score:
        return {"today": today.column, "favoured": today.favoured}
    cut = {"today_threshold": today.threshold, "today_rate": today.rate}
    return {"today": today.column, "low_is_positive": today.low_is_positive, **cut}
