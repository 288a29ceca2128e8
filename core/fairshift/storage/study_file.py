"""The study file. docs/formats.md describes it, and version 1 must open for ever.

It holds the settings' own dataclasses, so renaming one of their fields changes the format.
"""

import hashlib
from typing import Self

from pydantic import Field, model_validator

from fairshift.analyses.review.board import MAX_PINS, Decision, Finding, Review
from fairshift.analyses.review.pins import FileMark, Pin, PinRecord
from fairshift.analyses.settings import Settings
from fairshift.analyses.view_state import ViewState
from fairshift.storage.envelope import Stored, seal, unseal
from fairshift.storage.model_file import StoredModel

STUDY_SUFFIX = ".fairshift"


class StoredFile(Stored):
    mark: FileMark
    data: bytes | None = None

    def matches(self, data: bytes) -> bool:
        return hashlib.sha256(data).hexdigest() == self.mark.sha256

    @model_validator(mode="after")
    def _is_the_marked_file(self) -> Self:
        if self.data is not None and not self.matches(self.data):
            raise ValueError("the data does not have the stated hash")
        return self


class StoredPin(Stored):
    signed: PinRecord
    model: StoredModel | None


class StoredStudy(Stored):
    """`example` names a bundled table, which needs no data."""

    example: str | None
    table: StoredFile
    new: StoredFile | None
    settings: Settings
    selection: ViewState
    pins: list[StoredPin] = Field(default=[], max_length=MAX_PINS)
    decision: Decision = Decision()
    findings: tuple[Finding, ...] = ()

    def with_review(self, review: Review) -> Self:
        pins = [
            StoredPin(signed=p.record, model=StoredModel.of(p.rule) if p.rule else None)
            for p in review.pins
        ]
        return self.model_copy(
            update={"pins": pins, "decision": review.decision, "findings": review.findings}
        )

    def review(self) -> Review:
        pins = (Pin(each.signed, each.model.rule() if each.model else None) for each in self.pins)
        return Review(tuple(pins), self.decision, self.findings)

    def lacking(self) -> list[StoredFile]:
        needed = [None if self.example else self.table, self.new]
        return [file for file in needed if file is not None and file.data is None]


def study_bytes(study: StoredStudy) -> bytes:
    return seal("study", study, readable=False)


def read_study(data: bytes) -> StoredStudy:
    return unseal("study", data, StoredStudy)
