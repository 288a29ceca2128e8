"""The settings, pins and decision of each tab that has the key survive a restart. No row does."""

from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from platformdirs import user_state_path

from fairshift.frontend import STUDY_SUFFIX, read_study, write_whole
from fairshift.notices import InputError
from fairshift_dashboard import saving
from fairshift_dashboard.visit import Visit


@dataclass(frozen=True)
class Autosave:
    """What a tab of an earlier run left."""

    path: Path
    data: bytes
    written: datetime
    table: str
    pins: tuple[str, ...]

    def discard(self) -> None:
        with suppress(OSError):
            if self.path.read_bytes() == self.data:  # or another server's tab is still at work
                self.path.unlink()


def _folder() -> Path:
    return user_state_path("fairshift")


def left_behind() -> list[Autosave]:
    """Those that can be opened, newest first."""
    found = []
    for path in _folder().glob(f"autosave*{STUDY_SUFFIX}"):
        with suppress(OSError, InputError):
            study = read_study(data := path.read_bytes())
            written = datetime.fromtimestamp(path.stat().st_mtime)
            pins = tuple(pin.record.name for pin in study.review.pins)
            found.append(Autosave(path, data, written, study.table.mark.name, pins))
    return sorted(found, key=lambda each: each.written, reverse=True)


def update(visit: Visit) -> None:
    """Only unsaved work has an autosave. Raises `InputError` if the folder cannot be written."""
    path = _folder() / f"autosave-{visit.autosave_name}{STUDY_SUFFIX}"
    if not visit.has_unsaved_choices:
        with suppress(OSError):
            path.unlink()
        return
    with suppress(OSError):  # the write below then says what is wrong
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    write_whole({path: saving.saved(saving.to_save(visit, own_table=True), with_data=False)})
