"""The command, and the Python, that repeat a pinned setting."""

import shlex
from dataclasses import replace

from fairshift.analyses.review.pins import PinRecord
from fairshift.metrics.operating import DEFAULT_THRESHOLD
from fairshift.options import ModelKind
from fairshift.reporting.text.keywords import (
    Keywords,
    audit_keywords,
    reading_keywords,
    role_keywords,
    tradeoff_keywords,
)


def command(record: PinRecord) -> str | None:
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


def python(record: PinRecord) -> str:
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
