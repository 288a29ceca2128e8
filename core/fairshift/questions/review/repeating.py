"""The command, and the Python, that repeat a pinned setting."""

import shlex
from dataclasses import replace
from enum import Enum
from typing import Any

from fairshift.cohort.settings import Settings
from fairshift.metrics.operating import DEFAULT_THRESHOLD, OperatingPoint
from fairshift.options import Discriminator, ModelKind, Notion, ReadOptions
from fairshift.people.roles import ANY_COLUMN, AuditedColumn, Roles, Today
from fairshift.questions.review.pins import PinRecord

Keywords = dict[str, Any]
_AMOUNTS = ("count", "weight", "age_on")


def reading_keywords(options: ReadOptions) -> Keywords:
    return _stated({k: v for k, v in vars(options).items() if v != getattr(ReadOptions(), k)})


def role_keywords(roles: Roles) -> Keywords:
    merges: dict[str, dict[str, str]] = {}
    for merge in roles.merges:
        merges.setdefault(merge.column, {}).update(dict.fromkeys(merge.values, merge.name))
    outcomes = roles.label or (roles.audited and roles.audited.column)
    lists = ("positive", "protected", "ignore", "categorical")
    return _stated(
        {
            name: getattr(roles, name)
            for name in ("label", "favourable", "intersect", "person", "latest", *_AMOUNTS)
        }
        | {name: list(getattr(roles, name)) for name in lists}
        | {
            "bands": {each.column: list(each.edges) for each in roles.bands},
            "where": {each.column: list(each.values) for each in roles.keep if each.values},
            "merge": merges,
            "reference": {each.column or ANY_COLUMN: each.group for each in roles.references},
            "not_stated": {each.column: list(each.values) for each in roles.not_stated},
            "call": {c.value: c.words for c in roles.calls if c.column in (None, outcomes)},
            "group": {each.name: list(each.columns) for each in roles.one_hot},
        }
    )


def operating_keywords(point: OperatingPoint) -> Keywords:
    stated = {"threshold": point.threshold, "rate": point.rate, "places": point.places}
    if point.costs:
        stated |= {"cost_fp": point.costs.false_positive, "cost_fn": point.costs.false_negative}
    return _stated(stated)


def shift_keywords(settings: Settings) -> Keywords:
    adaptation = settings.adaptation
    boosted = adaptation.discriminator is not Discriminator.LOGISTIC
    return (
        operating_keywords(settings.operating_point)
        | _today(settings.roles.today)
        | _stated(
            {
                "model": None if settings.model is ModelKind.LOGISTIC else settings.model,
                "discriminator": adaptation.discriminator if boosted else None,
                "new_weight": adaptation.new_weight,
            }
        )
    )


def tradeoff_keywords(settings: Settings) -> Keywords:
    return shift_keywords(settings) | _stated(
        {
            "notion": None if settings.notion is Notion.PARITY else settings.notion,
            "close_gap": settings.close_gap,
            "beyond_chance": settings.roles.beyond_chance,
            "per_group": settings.per_group,
            "method": settings.adaptation.method,
            "c": settings.exact_c,
        }
    )


def audit_keywords(roles: Roles, point: OperatingPoint) -> Keywords:
    column = roles.audited
    assert column is not None
    if not column.is_score:
        point = OperatingPoint(costs=point.costs)
    named = {"score" if column.is_score else "prediction": column.column}
    gate = _stated({"beyond_chance": roles.beyond_chance})
    return named | operating_keywords(point) | _direction(column) | gate


def _today(today: Today | None) -> Keywords:
    if today is None:
        return {}
    cut = {"today_threshold": today.threshold, "today_rate": today.rate} if today.is_score else {}
    return {"today": today.column} | _stated(cut) | _direction(today)


def _direction(column: AuditedColumn) -> Keywords:
    if column.is_score:
        return _stated({"low_is_positive": column.low_is_positive})
    return _stated({"favoured": list(column.favoured)})


def _stated(keywords: Keywords) -> Keywords:
    return {
        name: value.value if isinstance(value, Enum) else value
        for name, value in keywords.items()
        if not (value is None or value is False or (isinstance(value, list | dict) and not value))
    }


def repeat_command(record: PinRecord) -> str | None:
    """There is none for a user's own estimator."""
    if not isinstance(record.settings.model, ModelKind):
        return None
    study, question = _keywords(record)
    words = ["fairshift", _job(record), _path(record.files.table.name)]
    for name, value in (study | question).items():
        flag = "--" + name.replace("_", "-")
        for text in () if value is True else _texts(name, value):
            words += [f"{flag}={text}"] if text.startswith("-") else [flag, text]
        words += [flag] * (value is True)
    return shlex.join(words)


def repeat_python(record: PinRecord) -> str:
    study, question = _keywords(record)
    chosen = "" if record.point is None else ".chosen"
    return (
        "from fairshift import Study\n\n"
        f"study = Study({record.files.table.name!r}, {_arguments(study)})\n"
        f"result = study.{_job(record)}({_arguments(question)}){chosen}\n"
    )


def _job(record: PinRecord) -> str:
    return "audit" if record.point is None else "tradeoff"


def _keywords(record: PinRecord) -> tuple[Keywords, Keywords]:
    """Those of the study, and those of its question."""
    settings, files, roles = record.settings, record.files, record.settings.roles
    reading = reading_keywords(files.table.options)
    if record.point is None:
        return reading | role_keywords(roles), audit_keywords(roles, settings.operating_point)
    where, question = roles.new_where, tradeoff_keywords(replace(settings, exact_c=None))
    if not (settings.operating_point.is_stated or roles.today):
        question["threshold"] = DEFAULT_THRESHOLD  # left unsaid, it would be chosen afresh
    ignore = tuple(
        dict.fromkeys([*roles.ignore, *([roles.audited.column] if roles.audited else [])])
    )
    study = reading | role_keywords(replace(roles, ignore=ignore))
    study |= {"use": list(record.used_on_request)} if record.used_on_request else {}
    study |= {"seed": settings.seed} if settings.seed else {}
    study |= {"test": files.test.name} if files.test else {}
    question |= {"new": files.new.name} if files.new else {}
    question |= {"new_where": {where.column: list(where.values)}} if where and where.values else {}
    question |= {"point": record.index} if record.point.c is None else {"c": record.point.c}
    return study, question


def _arguments(keywords: Keywords) -> str:
    return ", ".join(f"{name}={value!r}" for name, value in keywords.items())


def _texts(name: str, value: object) -> list[str]:
    """A keyword's value as its flag takes it, once for each time that the flag is repeated."""
    if isinstance(value, dict) and name in ("bands", "group"):
        return [f"{key}={','.join(map(str, parts))}" for key, parts in value.items()]
    if isinstance(value, dict):
        return [f"{k}={text}" for k, inner in value.items() for text in _texts(name, inner) or [""]]
    return [str(each) for each in value] if isinstance(value, list) else [str(value)]


def _path(name: str) -> str:
    return f"./{name}" if name.startswith("-") else name
