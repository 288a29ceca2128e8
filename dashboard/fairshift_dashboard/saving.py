"""A study goes into a file or a link, and comes back."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from pydantic import TypeAdapter, ValidationError

from fairshift.analyses.settings import Settings
from fairshift.analyses.view_state import ViewState
from fairshift.notices import InputError, quoted
from fairshift.storage.study_file import StoredFile, StoredStudy, read_study, study_bytes
from fairshift_dashboard.visit import Upload, Visit
from fairshift_datasets.examples import ADULT, EXAMPLES, Example


@dataclass(frozen=True)
class _Link:
    settings: Settings
    selection: ViewState


_LINK = TypeAdapter(_Link)


def saved(visit: Visit, *, with_data: bool) -> bytes:
    if visit.awaiting is not None:
        return study_bytes(visit.awaiting.with_review(visit.review))

    def stored(source: Example | Upload) -> StoredFile:
        data = source.data if with_data and isinstance(source, Upload) else None
        return StoredFile(mark=Visit(source).files.table, data=data)

    new = visit.new_upload
    content = StoredStudy(
        example=visit.source.key if isinstance(visit.source, Example) else None,
        table=stored(visit.source),
        new=stored(new) if new and not new.problem else None,
        settings=visit.settings,
        selection=visit.view,
    )
    return study_bytes(content.with_review(visit.review))


def reopen(visit: Visit, data: bytes) -> None:
    """Nothing changes unless the whole file can be opened."""
    content = read_study(data)
    review = content.review()
    _restore(visit, content)
    visit.review, visit.refits = review, {}
    visit.saved_as = visit.fingerprint


def supply(visit: Visit, data: bytes) -> None:
    """Give a study that was saved without its data one of its files."""
    content = visit.awaiting
    assert content is not None
    files = {"table": content.table, "new": content.new}
    given = {
        part: StoredFile(mark=f.mark, data=data)
        for part, f in files.items()
        if f and f.matches(data)
    }
    if not given:
        mark = content.lacking()[0].mark
        raise InputError(
            "That is not the file that the study was made from: its SHA-256 is not "
            f"{mark.sha256[:12]}…. Find {quoted(mark.name)} as it was then."
        )
    was_saved = not visit.is_unsaved
    _restore(visit, content.model_copy(update=given))
    visit.saved_as = visit.fingerprint if was_saved else None


def _restore(visit: Visit, content: StoredStudy) -> None:
    if content.example is not None and content.example not in EXAMPLES:
        raise InputError(
            f"The study uses an example, {quoted(content.example)}, that this version lacks."
        )
    if content.lacking():
        visit.awaiting = content
        return

    def upload(file: StoredFile) -> Upload:
        return Upload(file.mark.name, file.data or b"", file.mark.options)

    source = EXAMPLES[content.example] if content.example else upload(content.table)
    opened = Visit(
        source, view=content.selection, upload=source if isinstance(source, Upload) else None
    )
    opened.new_upload = upload(content.new) if content.new else None
    opened.settings = replace(
        content.settings, roles=content.settings.roles.spelt_for(opened.table)
    )
    visit.become(opened)


def link_parameters(visit: Visit) -> dict[str, str]:
    """Nothing that came from a visitor's own files goes into the address."""
    if not isinstance(visit.source, Example) or not visit.is_shareable:
        return {}
    fresh = Visit()
    fresh.open_example(visit.source)
    parameters = {} if visit.source is ADULT else {"example": visit.source.key}
    link = _Link(visit.settings, visit.view)
    if link != _Link(fresh.settings, fresh.view):
        parameters["study"] = _LINK.dump_json(link, exclude_defaults=True).decode()
    return parameters


def follow_link(visit: Visit, parameters: Mapping[str, str]) -> None:
    if "example" not in parameters and "study" not in parameters:
        return
    opened = Visit()
    try:
        opened.open_example(EXAMPLES[parameters.get("example", ADULT.key)])
        if "study" in parameters:
            link = _LINK.validate_json(parameters["study"])
            opened.settings = replace(
                link.settings, roles=link.settings.roles.spelt_for(opened.table)
            )
            opened.view = link.selection
    except (KeyError, ValidationError, InputError):
        raise InputError(
            "The link is damaged, so its settings were not used. Ask for it again."
        ) from None
    visit.become(opened)
