"""Settings as the keywords of `Study` and its methods. Defaults are left out."""

from enum import Enum
from typing import Any

from fairshift.analyses.settings import Settings
from fairshift.metrics.operating import OperatingPoint
from fairshift.options import Discriminator, ModelKind, Notion, ReadOptions
from fairshift.tables.roles import AuditedColumn, Roles

Keywords = dict[str, Any]


def reading_keywords(options: ReadOptions) -> Keywords:
    return _stated({k: v for k, v in vars(options).items() if v != getattr(ReadOptions(), k)})


def role_keywords(roles: Roles) -> Keywords:
    merges: dict[str, dict[str, str]] = {}
    for merge in roles.merges:
        merges.setdefault(merge.column, {}).update(dict.fromkeys(merge.values, merge.name))
    lists = ("positive", "protected", "ignore", "categorical")
    return _stated(
        {
            name: getattr(roles, name)
            for name in ("label", "favourable", "intersect", "person", "latest")
        }
        | {name: list(getattr(roles, name)) for name in lists}
        | {
            "bands": {each.column: list(each.edges) for each in roles.bands},
            "where": {each.column: list(each.values) for each in roles.keep if each.values},
            "merge": merges,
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
    return operating_keywords(settings.operating_point) | _stated(
        {
            "model": None if settings.model is ModelKind.LOGISTIC else settings.model,
            "discriminator": adaptation.discriminator if boosted else None,
            "new_weight": adaptation.new_weight,
        }
    )


def tradeoff_keywords(settings: Settings) -> Keywords:
    return shift_keywords(settings) | _stated(
        {
            "notion": None if settings.notion is Notion.PARITY else settings.notion,
            "close_gap": settings.close_gap,
            "per_group": settings.per_group,
            "method": settings.adaptation.method,
            "c": settings.exact_c,
        }
    )


def audit_keywords(column: AuditedColumn, point: OperatingPoint) -> Keywords:
    if column.is_score:
        return {"score": column.column} | operating_keywords(point)
    return {"prediction": column.column} | operating_keywords(OperatingPoint(costs=point.costs))


def _stated(keywords: Keywords) -> Keywords:
    return {
        name: value.value if isinstance(value, Enum) else value
        for name, value in keywords.items()
        if not (value is None or value is False or value in ([], {}))
    }
