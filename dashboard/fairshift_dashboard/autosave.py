"""Autosaves: a tab's settings, pins and decision, written to disk so that they survive a restart.

Only a tab that came by the link with the key is autosaved, and none of its table's rows is.
"""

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
    """An autosave from an earlier run of the server, with the names of its `table` and `pins`."""

    path: Path
    data: bytes
    written: datetime
    table: str
    pins: tuple[str, ...]

    def discard(self) -> None:
        """Delete the file, unless a tab of another server has written to it since."""
        with suppress(OSError):
            if self.path.read_bytes() == self.data:
                self.path.unlink()


def _folder() -> Path:
    return user_state_path("fairshift")


def left_behind() -> list[Autosave]:
    """Return the autosaves that can be opened, newest first."""
    autosaves = []
    for path in _folder().glob(f"autosave*{STUDY_SUFFIX}"):
        with suppress(OSError, InputError):
            data = path.read_bytes()
            study = read_study(data)
            written = datetime.fromtimestamp(path.stat().st_mtime)
            pins = tuple(record.name for record in study.review.records)
            autosaves.append(Autosave(path, data, written, study.table.mark.name, pins))
    return sorted(autosaves, key=lambda each: each.written, reverse=True)


def update(visit: Visit) -> None:
    """Write the visit's autosave, or delete it if nothing is unsaved.

    Raise `InputError` if the folder cannot be written.
    """
    path = _folder() / f"autosave-{visit.autosave_name}{STUDY_SUFFIX}"
    if not visit.has_unsaved_choices:
        with suppress(OSError):
            path.unlink()
        return
    with suppress(OSError):  # the write below then says what is wrong
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    own_work = saving.to_save(visit, own_table=True)
    write_whole({path: saving.saved(own_work, with_data=False)})
