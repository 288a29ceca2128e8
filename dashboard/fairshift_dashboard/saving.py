"""A study goes into a file or a link, and comes back."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from pydantic import TypeAdapter, ValidationError

from fairshift.analyses.settings import Settings
from fairshift.analyses.view_state import Selection
from fairshift.notices import InputError, quoted
from fairshift.storage.study_file import StoredFile, StoredStudy, read_study, study_bytes
from fairshift_dashboard.visit import Study, Upload
from fairshift_datasets.examples import ADULT, EXAMPLES, Example


@dataclass(frozen=True)
class _Link:
    settings: Settings
    selection: Selection


_LINK = TypeAdapter(_Link)


def saved(study: Study, *, with_data: bool) -> bytes:
    if study.awaiting is not None:
        return study_bytes(study.awaiting.with_review(study.review))

    def stored(source: Example | Upload) -> StoredFile:
        data = source.data if with_data and isinstance(source, Upload) else None
        return StoredFile(mark=Study(source).files.table, data=data)

    new = study.new_upload
    content = StoredStudy(
        example=study.source.key if isinstance(study.source, Example) else None,
        table=stored(study.source),
        new=stored(new) if new and not new.problem else None,
        settings=study.settings,
        selection=study.selection,
    )
    return study_bytes(content.with_review(study.review))


def reopen(study: Study, data: bytes) -> None:
    """Nothing changes unless the whole file can be opened."""
    content = read_study(data)
    review = content.review()
    _restore(study, content)
    study.review, study.refits = review, {}
    study.saved_as = study.fingerprint


def supply(study: Study, data: bytes) -> None:
    """Give a study that was saved without its data one of its files."""
    content = study.awaiting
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
    was_saved = not study.is_unsaved
    _restore(study, content.model_copy(update=given))
    study.saved_as = study.fingerprint if was_saved else None


def _restore(study: Study, content: StoredStudy) -> None:
    if content.example is not None and content.example not in EXAMPLES:
        raise InputError(
            f"The study uses an example, {quoted(content.example)}, that this version lacks."
        )
    if content.lacking():
        study.awaiting = content
        return

    def upload(file: StoredFile) -> Upload:
        return Upload(file.mark.name, file.data or b"", file.mark.options)

    source = EXAMPLES[content.example] if content.example else upload(content.table)
    opened = Study(
        source, selection=content.selection, upload=source if isinstance(source, Upload) else None
    )
    opened.new_upload = upload(content.new) if content.new else None
    opened.settings = replace(
        content.settings, roles=content.settings.roles.spelt_for(opened.table)
    )
    study.become(opened)


def link_parameters(study: Study) -> dict[str, str]:
    """Nothing that came from a visitor's own files goes into the address."""
    if not isinstance(study.source, Example) or not study.is_shareable:
        return {}
    fresh = Study()
    fresh.open_example(study.source)
    parameters = {} if study.source is ADULT else {"example": study.source.key}
    link = _Link(study.settings, study.selection)
    if link != _Link(fresh.settings, fresh.selection):
        parameters["study"] = _LINK.dump_json(link, exclude_defaults=True).decode()
    return parameters


def follow_link(study: Study, parameters: Mapping[str, str]) -> None:
    if "example" not in parameters and "study" not in parameters:
        return
    opened = Study()
    try:
        opened.open_example(EXAMPLES[parameters.get("example", ADULT.key)])
        if "study" in parameters:
            link = _LINK.validate_json(parameters["study"])
            opened.settings = replace(
                link.settings, roles=link.settings.roles.spelt_for(opened.table)
            )
            opened.selection = link.selection
    except (KeyError, ValidationError, InputError):
        raise InputError(
            "The link is damaged, so its settings were not used. Ask for it again."
        ) from None
    study.become(opened)
