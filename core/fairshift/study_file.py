"""Write a study to a file or a link, and read one of any version.

Each version of the format has frozen schemas in `storage`. An old one is migrated a version at a
time. `stored` copies one of our objects into a schema, and `restored` copies it back.
"""

import hashlib
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

from pydantic import TypeAdapter

from fairshift.cohort.analysis_settings import AnalysisSettings
from fairshift.metrics.operating import Costs
from fairshift.metrics.standard import Standard
from fairshift.questions.analysis.workspace import FileMark
from fairshift.questions.review.pins import AmountPin, Pin, PinRecord
from fairshift.questions.review.review import Decision, Review, Section
from fairshift.questions.view_state import ViewState
from fairshift.storage.envelope import restored, seal, stored, unseal
from fairshift.storage.model_file import has_unread_trees, restored_model, stored_model
from fairshift.storage.v1 import study as v1
from fairshift.storage.v2 import study as v2
from fairshift.storage.v2.migration import migrated_link, migrated_study
from fairshift.storage.v3 import study as v3
from fairshift.storage.v4 import study as v4

STUDY_SUFFIX = ".fairshift"


@dataclass(frozen=True)
class SavedFile:
    """A file that a study was made from: its `mark`, and its bytes if the user included them."""

    mark: FileMark
    data: bytes | None = None

    def matches(self, data: bytes) -> bool:
        """Return whether these are the bytes of that file."""
        return hashlib.sha256(data).hexdigest() == self.mark.sha256


LogRole: TypeAlias = Literal["log", "labels", "model"]


@dataclass(frozen=True, kw_only=True)
class SavedLogFile(SavedFile):
    """A further part of a monitored log, its late labels, or the model that decides on it."""

    role: LogRole


@dataclass(frozen=True)
class SavedStudy:
    """All that a study file holds. `example` names a bundled table, which needs no data."""

    example: str | None
    table: SavedFile
    new: SavedFile | None
    settings: AnalysisSettings
    view: ViewState
    review: Review
    log_files: tuple[SavedLogFile, ...] = ()

    def lacking(self) -> list[SavedFile]:
        """Return the files that were not included, which the user must give again."""
        table = None if self.example else self.table
        needed = [table, self.new, *self.log_files]
        return [file for file in needed if file is not None and file.data is None]


def study_bytes(study: SavedStudy) -> bytes:
    """Return the study as a file in the latest format."""
    review = study.review
    content = v4.Study(
        example=study.example,
        table=stored(v1.File, study.table),
        new=stored(v1.File, study.new) if study.new else None,
        settings=stored(v4.Settings, study.settings),
        view=_stored_view(study.view),
        pins=[_stored_pin(pin) for pin in review.pins],
        amount_pins=tuple(stored(v4.AmountPin, pin) for pin in review.amount_pins),
        standard=stored(v4.Standard, review.standard),
        costs=stored(v1.Costs, review.costs) if review.costs else None,
        decision=stored(v2.Decision, review.decision),
        other_decisions=tuple(stored(v2.Decision, each) for each in review.other_decisions),
        findings=tuple(stored(v4.Section, each) for each in review.sections),
        log_files=tuple(stored(v2.LogFile, each) for each in study.log_files),
    )
    return seal("study", content, readable=False)


def _stored_pin(pin: Pin) -> v4.Pin:
    """Return the pin's stored form, without its model if that has trees that cannot be saved."""
    model = None
    if pin.model and not has_unread_trees(pin.model):
        model = stored_model(pin.model)
    today = stored(v4.PinRecord, pin.today) if pin.today else None
    return v4.Pin(record=stored(v4.PinRecord, pin.record), today=today, model=model)


def _restored_pin(pin: v4.Pin) -> Pin:
    record = restored(PinRecord, pin.record)
    model = restored_model(pin.model) if pin.model else None
    today = restored(PinRecord, pin.today) if pin.today else None
    return Pin(record, model, today)


def read_study(data: bytes) -> SavedStudy:
    """Return the study in a file of any version."""
    return unseal("study", data, _read)


def _latest(version: int, text: str) -> v4.Study:
    """Return the JSON of a study of this `version`, migrated to the latest schema."""
    if version == 1:
        older = v3.migrated_study(migrated_study(v1.Study.model_validate_json(text)))
    elif version == 2:
        older = v3.migrated_study(v2.Study.model_validate_json(text))
    elif version == 3:
        older = v3.Study.model_validate_json(text)
    else:
        return v4.Study.model_validate_json(text)
    return v4.migrated_study(older)


def _read(version: int, text: str) -> SavedStudy:
    content = _latest(version, text)
    standard = restored(Standard, content.standard)
    pins = tuple(map(_restored_pin, content.pins))
    sections = tuple(restored(Section, section) for section in content.findings)
    decision = restored(Decision, content.decision)
    other_decisions = tuple(restored(Decision, other) for other in content.other_decisions)
    costs = restored(Costs, content.costs) if content.costs else None
    amount_pins = tuple(restored(AmountPin, pin) for pin in content.amount_pins)
    return SavedStudy(
        content.example,
        restored(SavedFile, content.table),
        restored(SavedFile, content.new) if content.new else None,
        restored(AnalysisSettings, content.settings),
        restored(ViewState, content.view),
        Review(pins, decision, sections, standard, other_decisions, costs, amount_pins),
        tuple(restored(SavedLogFile, each) for each in content.log_files),
    )


def link_text(settings: AnalysisSettings, view: ViewState) -> str:
    """Return the JSON that a link carries, without any value that is at its default."""
    link = v4.Link(version=4, settings=stored(v4.Settings, settings), view=_stored_view(view))
    return link.model_dump_json(exclude_defaults=True)


def read_link(text: str) -> tuple[AnalysisSettings, ViewState]:
    """Return what a link of any version carries. Raises `ValueError` if it is damaged."""
    link = TypeAdapter[Any](v1.Link | v2.Link | v3.Link | v4.Link).validate_json(text)
    if isinstance(link, v1.Link):
        link = migrated_link(link)
    if isinstance(link, v2.Link):
        link = v3.migrated_link(link)
    if isinstance(link, v3.Link):
        link = v4.migrated_link(link)
    return restored(AnalysisSettings, link.settings), restored(ViewState, link.view)


def _stored_view(view: ViewState) -> v4.View:
    return stored(v4.View, vars(view) | {"audit": view.audit.stated()})
