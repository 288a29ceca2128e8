"""Version 1 becomes version 2. Its thresholds, places and costs become operating points."""

from typing import Any

from fairshift.storage.v1 import model as model1
from fairshift.storage.v1 import study as v1
from fairshift.storage.v2 import study as v2
from fairshift.storage.v2.model import Model, OperatingPoint


def migrated_model(old: model1.Model) -> Model:
    point = OperatingPoint(threshold=old.threshold)
    return Model.model_validate(old.model_dump() | {"operating_point": point})


def migrated_link(old: v1.Link) -> v2.Link:
    chosen, audited = old.selection, old.settings.roles.audited
    costs = None if chosen.costs == v1.Costs() else chosen.costs

    def point(threshold: float | None) -> OperatingPoint:
        if chosen.places is not None:  # they overrode both thresholds
            return OperatingPoint(places=chosen.places, costs=costs)
        return OperatingPoint(threshold=threshold, costs=costs)

    column = point(chosen.column_threshold)
    columns = [{"column": audited.column, "operating_point": column}] if audited else []
    goal = chosen.goal.model_dump(exclude={"figure", "threshold"}) | {"metric": chosen.goal.figure}
    # The point that a search chose stays chosen, and its verdict stays among the findings.
    moved = {"threshold", "places", "column_threshold", "costs", "has_searched", "reference"}
    view = chosen.model_dump(exclude=moved) | {"goal": goal, "column_points": columns}
    view["within"] = [chosen.within] if chosen.within else []
    if chosen.goal.figure == "impact_ratio" and chosen.goal.level is not None:
        view["target"] = chosen.goal.level
    settings = _settings(old.settings, point(chosen.threshold), chosen.reference)
    return v2.Link(version=2, settings=settings, view=v2.View.model_validate(view))


def migrated_study(old: v1.Study) -> v2.Study:
    link = migrated_link(old)
    return v2.Study(
        example=old.example,
        table=old.table,
        new=old.new,
        settings=link.settings,
        view=link.view,
        pins=[_pin(each) for each in old.pins],
        decision=v2.Decision.model_validate(old.decision.model_dump()),
        findings=old.findings,
    )


def _settings(old: v1.Settings, point: OperatingPoint, reference: str | None = None) -> v2.Settings:
    content: dict[str, Any] = old.model_dump() | {"operating_point": point}
    # Version 1 kept the reference's name, but not its column.
    content["roles"]["references"] = [{"column": None, "group": reference}] if reference else []
    return v2.Settings.model_validate(content)


def _pin(old: v1.Pin) -> v2.Pin:
    signed = old.signed
    record = signed.model_dump(exclude={"place"}) | {
        "index": signed.place,
        "settings": _settings(signed.settings, OperatingPoint(threshold=signed.threshold)),
    }
    model = migrated_model(old.model) if old.model else None
    return v2.Pin(record=v2.PinRecord.model_validate(record), model=model)
