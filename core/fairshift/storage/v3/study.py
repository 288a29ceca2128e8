"""A study file's content in version 3, which only adds to version 2."""

from pydantic import Field

from fairshift.storage.v2 import study as v2


class PinRecord(v2.PinRecord):
    used_on_request: tuple[str, ...] = ()


class Pin(v2.Pin):
    record: PinRecord


class Study(v2.Study):
    pins: list[Pin] = Field(default=[], max_length=12)  # type: ignore[assignment]
    other_decisions: tuple[v2.Decision, ...] = ()


def migrated_study(old: v2.Study) -> Study:
    return Study.model_validate(old.model_dump())
