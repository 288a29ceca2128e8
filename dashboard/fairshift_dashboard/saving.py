"""A visit goes into a study file or a link, and comes back."""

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
from fairshift.notices import InputError, quoted
from fairshift.options import ReadOptions
from fairshift_dashboard.uploads import LogFile, Upload
from fairshift_dashboard.visit import Visit, first_view
from fairshift_datasets.examples import ADULT, EXAMPLES, Example

AnyFile = TypeVar("AnyFile", bound=SavedFile)


def opened_file(file: Path, options: ReadOptions) -> Visit:
    """A visit that starts from a table or a saved study."""
    visit = Visit()
    if file.suffix == STUDY_SUFFIX:
        reopen(visit, read_bytes(file))
        return visit
    visit.open_upload(upload := Upload(file.name, read_bytes(file), options))
    if upload.problem:
        raise upload.problem
    return visit


def saved(visit: Visit, *, with_data: bool) -> bytes:
    if visit.awaiting is not None:
        content = replace(visit.awaiting, review=visit.review)
        return study_bytes(content if with_data else _each_file(content, _without_data))

    def file(source: Example | Upload) -> SavedFile:
        data = source.data if with_data and isinstance(source, Upload) else None
        return SavedFile(Visit(source).files.table, data)

    example, new = visit.source.key if isinstance(visit.source, Example) else None, visit.new_upload
    second = file(new) if new and not new.problem else None
    log = tuple(
        SavedLogFile(f.mark, f.upload.data if with_data else None, role=f.role)
        for f in visit.log_files
    )
    return study_bytes(
        SavedStudy(
            example, file(visit.source), second, visit.settings, visit.view, visit.review, log
        )
    )


def to_save(visit: Visit, *, own_table: bool) -> Visit:
    """What is on screen or, if it is set aside, the user's own table with the same pins."""
    if not (own_table and visit.set_aside):
        return visit
    visit.set_aside.review = visit.review
    return visit.set_aside


def reopen(visit: Visit, data: bytes) -> None:
    """Nothing changes unless the whole file can be opened. Its data may be here already."""
    content = read_study(data)
    for each in filter(None, (visit.own and visit.own.source, visit.new_upload)):
        assert isinstance(each, Upload)
        content = _given(content, each.data)
    visit.open_study(_as_visit(content))
    visit.saved_as = visit.fingerprint


def _given(content: SavedStudy, data: bytes) -> SavedStudy:
    def filled(file: AnyFile) -> AnyFile:
        return replace(file, data=data) if file.data is None and file.matches(data) else file

    return _each_file(content, filled)


def _without_data(file: AnyFile) -> AnyFile:
    return replace(file, data=None)


def _each_file(content: SavedStudy, changed: Callable[[Any], Any]) -> SavedStudy:
    return replace(
        content,
        table=changed(content.table),
        new=content.new and changed(content.new),
        log_files=tuple(map(changed, content.log_files)),
    )


def supply(visit: Visit, data: bytes) -> None:
    """Give a study that was saved without its data one of its files."""
    content = visit.awaiting
    assert content is not None
    given = _given(content, data)
    if len(given.lacking()) == len(content.lacking()):
        mark = content.lacking()[0].mark
        raise InputError(
            "That is not the file that the study was made from: its SHA-256 is not "
            f"{mark.sha256[:12]}…. Find {quoted(mark.name)} as it was then."
        )
    was_saved = not visit.is_unsaved
    visit.take_tables(_as_visit(given))
    visit.saved_as = visit.fingerprint if was_saved else None


def _as_visit(content: SavedStudy) -> Visit:
    if content.example is not None and content.example not in EXAMPLES:
        raise InputError(
            f"The study uses an example, {quoted(content.example)}, that this version lacks."
        )
    if content.lacking():
        return Visit(review=content.review, awaiting=content)

    def upload(file: SavedFile) -> Upload:
        return Upload(file.mark.name, file.data or b"", file.mark.options)

    source = EXAMPLES[content.example] if content.example else upload(content.table)
    opened = Visit(source, view=content.view, upload=source if isinstance(source, Upload) else None)
    opened.new_upload = upload(content.new) if content.new else None
    opened.log_files = tuple(LogFile(each.role, upload(each)) for each in content.log_files)
    opened.settings = replace(
        content.settings, roles=content.settings.roles.spelt_for(opened.table)
    )
    opened.standing_audited = opened.settings.roles.audited
    return replace(opened, review=content.review)


def link_parameters(visit: Visit) -> dict[str, str]:
    """Nothing that came from a visitor's own files goes into the address."""
    if not isinstance(visit.source, Example) or not visit.is_shareable:
        return {}
    parameters = {} if visit.source is ADULT else {"example": visit.source.key}
    if (visit.settings, visit.view) != (
        AnalysisSettings(visit.source.roles),
        first_view(visit.source),
    ):
        parameters["study"] = link_text(visit.settings, visit.view)
    return parameters


def follow_link(visit: Visit, parameters: Mapping[str, str]) -> None:
    if "example" not in parameters and "study" not in parameters:
        return
    opened = Visit()
    try:
        opened.open_example(EXAMPLES[parameters.get("example", ADULT.key)])
        if "study" in parameters:
            settings, opened.view = read_link(parameters["study"])
            opened.settings = replace(settings, roles=settings.roles.spelt_for(opened.table))
    except (KeyError, ValueError):
        raise InputError(
            "The link is damaged, or is from a later fairshift, so its settings were not used. "
            "Ask for it again."
        ) from None
    visit.look_at(opened)
