"""A study goes into a file or a link, and comes back from one of any version."""

import hashlib
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

from pydantic import TypeAdapter

from fairshift.cohort.analysis_settings import AnalysisSettings
from fairshift.metrics.standard import Standard
from fairshift.questions.analysis.workspace import FileMark
from fairshift.questions.review.pins import Pin, PinRecord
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
    mark: FileMark
    data: bytes | None = None

    def matches(self, data: bytes) -> bool:
        return hashlib.sha256(data).hexdigest() == self.mark.sha256


LogRole: TypeAlias = Literal["log", "labels", "model"]


@dataclass(frozen=True, kw_only=True)
class SavedLogFile(SavedFile):
    """A further part of a monitored log, its late labels, or the model that decides on it."""

    role: LogRole


@dataclass(frozen=True)
class SavedStudy:
    """`example` names a bundled table, which needs no data."""

    example: str | None
    table: SavedFile
    new: SavedFile | None
    settings: AnalysisSettings
    view: ViewState
    review: Review
    log_files: tuple[SavedLogFile, ...] = ()

    def lacking(self) -> list[SavedFile]:
        needed = [None if self.example else self.table, self.new, *self.log_files]
        return [file for file in needed if file is not None and file.data is None]


def study_bytes(study: SavedStudy) -> bytes:
    review = study.review
    pins = [
        v4.Pin(
            record=stored(v4.PinRecord, pin.record),
            today=stored(v4.PinRecord, pin.today) if pin.today else None,
            model=stored_model(pin.model)
            if pin.model and not has_unread_trees(pin.model)
            else None,
        )
        for pin in review.pins
    ]
    content = v4.Study(
        example=study.example,
        table=stored(v1.File, study.table),
        new=stored(v1.File, study.new) if study.new else None,
        settings=stored(v4.Settings, study.settings),
        view=_stored_view(study.view),
        pins=pins,
        standard=stored(v4.Standard, review.standard),
        decision=stored(v2.Decision, review.decision),
        other_decisions=tuple(stored(v2.Decision, each) for each in review.other_decisions),
        findings=tuple(stored(v4.Section, each) for each in review.sections),
        log_files=tuple(stored(v2.LogFile, each) for each in study.log_files),
    )
    return seal("study", content, readable=False)


def read_study(data: bytes) -> SavedStudy:
    return unseal("study", data, _read)


def _latest(version: int, text: str) -> v4.Study:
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
    pins = (
        Pin(
            restored(PinRecord, pin.record),
            restored_model(pin.model) if pin.model else None,
            restored(PinRecord, pin.today) if pin.today else None,
        )
        for pin in content.pins
    )
    sections = (restored(Section, each) for each in content.findings)
    decision, *others = (
        restored(Decision, d) for d in (content.decision, *content.other_decisions)
    )
    return SavedStudy(
        content.example,
        restored(SavedFile, content.table),
        restored(SavedFile, content.new) if content.new else None,
        restored(AnalysisSettings, content.settings),
        restored(ViewState, content.view),
        Review(tuple(pins), decision, tuple(sections), standard, tuple(others)),
        tuple(restored(SavedLogFile, each) for each in content.log_files),
    )


def link_text(settings: AnalysisSettings, view: ViewState) -> str:
    link = v4.Link(version=4, settings=stored(v4.Settings, settings), view=_stored_view(view))
    return link.model_dump_json(exclude_defaults=True)


def read_link(text: str) -> tuple[AnalysisSettings, ViewState]:
    """Raises `ValueError` if it is damaged."""
    link = TypeAdapter[Any](v1.Link | v2.Link | v3.Link | v4.Link).validate_json(text)
    link = migrated_link(link) if isinstance(link, v1.Link) else link
    link = v3.migrated_link(link) if isinstance(link, v2.Link) else link
    link = v4.migrated_link(link) if isinstance(link, v3.Link) else link
    return restored(AnalysisSettings, link.settings), restored(ViewState, link.view)


def _stored_view(view: ViewState) -> v4.View:
    return stored(v4.View, vars(view) | {"audit": view.audit.stated()})
