"""Settings as the keywords of `Study` and its methods. Defaults are left out."""

from enum import Enum
from typing import Any

from fairshift.analyses.settings import Settings
from fairshift.metrics.operating import OperatingPoint
from fairshift.options import Discriminator, ModelKind, Notion, ReadOptions
from fairshift.tables.role_parts import ANY_COLUMN, AuditedColumn, Today
from fairshift.tables.roles import Roles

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
