"""On a user's own machine their settings, pins and decision, but no rows, survive a restart."""

from contextlib import suppress
from pathlib import Path

from platformdirs import user_state_path

from fairshift.notices import InputError
from fairshift.storage.study_file import STUDY_SUFFIX, read_study
from fairshift.storage.writing import write_whole
from fairshift_dashboard import saving
from fairshift_dashboard.visit import Visit


def _path() -> Path:
    return user_state_path("fairshift") / f"autosave{STUDY_SUFFIX}"


def read() -> bytes | None:
    """What an earlier run left, if it can be opened."""
    with suppress(OSError, InputError):
        read_study(data := _path().read_bytes())
        return data
    return None


def write(visit: Visit) -> None:
    """Raises `InputError` if the folder cannot be written."""
    with suppress(OSError):  # the write below then says what is wrong
        _path().parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    write_whole({_path(): saving.saved(saving.to_save(visit, own_table=True), with_data=False)})


def discard(data: bytes) -> None:
    with suppress(OSError):
        if _path().read_bytes() == data:
            _path().unlink()
