"""Write a visit to a study file or a link, and restore one from either."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar

from fairshift.frontend import (
    STUDY_SUFFIX,
    AnalysisSettings,
    SavedFile,
    SavedLogFile,
    SavedStudy,
    link_text,
    read_bytes,
    read_link,
    read_study,
    study_bytes,
)
from fairshift.notices import InputError
from fairshift.options import ReadOptions
from fairshift.text import Name, Text
from fairshift_dashboard.uploads import LogFile, Upload
from fairshift_dashboard.visit import Visit, first_view
from fairshift_datasets.examples import ADULT, EXAMPLES, OPENING, Example

AnyFile = TypeVar("AnyFile", bound=SavedFile)


def opened_file(file: Path, options: ReadOptions) -> Visit:
    """Return a visit that starts from a table or a saved study."""
    visit = Visit()
    if file.suffix == STUDY_SUFFIX:
        reopen(visit, read_bytes(file))
        return visit
    upload = Upload(file.name, read_bytes(file), options)
    visit.open_upload(upload)
    if upload.problem:
        raise upload.problem
    return visit


def saved(visit: Visit, *, with_data: bool) -> bytes:
    """Return the visit as a study file. Without their data, it has only its files' hashes."""
    if visit.awaiting is not None:
        study = replace(visit.awaiting, review=visit.review)
        if not with_data:
            study = _map_files(study, _without_data)
        return study_bytes(study)

    def saved_file(source: Example | Upload) -> SavedFile:
        data = source.data if with_data and isinstance(source, Upload) else None
        return SavedFile(Visit(source).files.table, data)

    example = visit.source.key if isinstance(visit.source, Example) else None
    new_file = None
    if visit.new_upload and not visit.new_upload.problem:
        new_file = saved_file(visit.new_upload)
    log_files = []
    for file in visit.log_files:
        data = file.upload.data if with_data else None
        log_files.append(SavedLogFile(file.mark, data, role=file.role))
    table = saved_file(visit.source)
    study = SavedStudy(
        example, table, new_file, visit.settings, visit.view, visit.review, tuple(log_files)
    )
    return study_bytes(study)


def to_save(visit: Visit, *, own_table: bool) -> Visit:
    """Return the visit on screen or, if asked, the one that is set aside, with the same pins."""
    if not (own_table and visit.set_aside):
        return visit
    visit.set_aside.review = visit.review
    return visit.set_aside


def reopen(visit: Visit, data: bytes) -> None:
    """Replace the visit's work with a study file's. Nothing changes if it cannot be opened.

    A study that was saved without its data takes that from the visit's uploads, if they match.
    """
    study = read_study(data)
    own_table = visit.own.source if visit.own else None
    for upload in (own_table, visit.new_upload):
        if isinstance(upload, Upload):
            study = _with_data(study, upload.data)
    visit.open_study(_as_visit(study))
    visit.saved_as = visit.fingerprint


def supply(visit: Visit, data: bytes) -> None:
    """Give a study that was saved without its data one of its files."""
    study = visit.awaiting
    assert study is not None
    supplied = _with_data(study, data)
    if len(supplied.lacking()) == len(study.lacking()):
        mark = study.lacking()[0].mark
        message = Text(
            "That is not the file that the study was made from: its SHA-256 is not {digest}…. "
            "Find {file} as it was then.",
            digest=mark.sha256[:12],
            file=Name(mark.name),
        )
        raise InputError(message)
    was_saved = not visit.is_unsaved
    visit.take_tables(_as_visit(supplied))
    visit.saved_as = visit.fingerprint if was_saved else None


def _with_data(study: SavedStudy, data: bytes) -> SavedStudy:
    """Return the study with these bytes in each file that lacks its data and has their hash."""

    def filled(file: AnyFile) -> AnyFile:
        if file.data is None and file.matches(data):
            return replace(file, data=data)
        return file

    return _map_files(study, filled)


def _without_data(file: AnyFile) -> AnyFile:
    return replace(file, data=None)


def _map_files(study: SavedStudy, change: Callable[[Any], Any]) -> SavedStudy:
    """Return the study with `change` applied to each of its files."""
    return replace(
        study,
        table=change(study.table),
        new=change(study.new) if study.new else None,
        log_files=tuple(map(change, study.log_files)),
    )


def _as_visit(study: SavedStudy) -> Visit:
    """Return the visit that a study holds. If a file lacks its data, the visit is `awaiting` it."""
    if study.example is not None and study.example not in EXAMPLES:
        template = "The study uses an example, {example}, that this version lacks."
        raise InputError(Text(template, example=Name(study.example)))
    if study.lacking():
        return Visit(review=study.review, awaiting=study)
    visit = Visit(view=study.view, review=study.review)
    if study.example:
        visit.source = EXAMPLES[study.example]
    else:
        visit.source = visit.upload = _as_upload(study.table)
    if study.new:
        visit.new_upload = _as_upload(study.new)
    visit.log_files = tuple(LogFile(file.role, _as_upload(file)) for file in study.log_files)
    roles = study.settings.roles.spelt_for(visit.table, may_conflict=True)  # a page will say so
    visit.settings = replace(study.settings, roles=roles)
    visit.standing_audited = roles.audited
    return visit


def _as_upload(file: SavedFile) -> Upload:
    return Upload(file.mark.name, file.data or b"", file.mark.options)


def link_parameters(visit: Visit) -> dict[str, str]:
    """Return the query parameters that restore the visit. There are none if it has any upload."""
    example = visit.source
    if not isinstance(example, Example) or not visit.is_shareable:
        return {}
    if visit.settings != AnalysisSettings(example.roles) or visit.view != first_view(example):
        return {"example": example.key, "study": link_text(visit.settings, visit.view)}
    return {} if example is OPENING else {"example": example.key}


def follow_link(visit: Visit, parameters: Mapping[str, str]) -> None:
    """Show the example and the settings that a link's query parameters name, if they name any."""
    if "example" not in parameters and "study" not in parameters:
        return
    linked = Visit()
    try:
        # Earlier releases left the example out of a link if it was Adult.
        linked.open_example(EXAMPLES[parameters.get("example", ADULT.key)])
        if "study" in parameters:
            settings, linked.view = read_link(parameters["study"])
            roles = settings.roles.spelt_for(linked.table, may_conflict=True)
            linked.settings = replace(settings, roles=roles)
    except (KeyError, ValueError):
        raise InputError(
            "The link is damaged, or is from a later fairshift, so its settings were not used. "
            "Ask for it again."
        ) from None
    visit.look_at(linked)
