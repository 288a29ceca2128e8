"""Atomic writes: each file goes to a draft in its own folder, which is then renamed over it."""

import os
import secrets
import stat
import unicodedata
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path

from fairshift.notices import InputError
from fairshift.text import Name, Text, file_label

_NOT_CSV = frozenset(
    {".xlsx", ".xlsm", ".xlsb", ".xls", ".ods", ".parquet", ".pq", ".feather", ".arrow", ".dta"}
    | {".sav", ".zsav", ".por", ".sas7bdat", ".xpt", ".json", ".html", ".pdf", ".zip", ".gz"}
)
_OWNER_ONLY = stat.S_IRUSR | stat.S_IWUSR
_ANY_WRITE_BIT = stat.S_IWUSR | stat.S_IWGRP | stat.S_IWOTH


def write_whole(files: Mapping[Path, bytes]) -> None:
    """Write every file, or leave them all as they were."""
    with staged(files):
        pass


@contextmanager
def staged(files: Mapping[Path, bytes]) -> Iterator[None]:
    """Write drafts now, and put them in place of the files if the block ends without an error.

    Until then only their owner can read the drafts, which a killed process leaves behind.
    """
    drafts: dict[Path, Path] = {}
    modes: dict[Path, int] = {}
    try:
        for path, data in files.items():
            with _writing(path):
                # A pipe or a device cannot be replaced, and a folder refuses the write.
                if path.exists() and not path.is_file():
                    path.write_bytes(data)
                    continue
                check_writable(path)
                draft = path.resolve().with_name(f".{secrets.token_hex(8)}.part")
                drafts[path] = draft
                modes[path] = path.stat().st_mode if path.exists() else _mode_if_new(draft)
                with open(draft, "xb", opener=partial(os.open, mode=_OWNER_ONLY)) as file:
                    file.write(data)
                    file.flush()
                    os.fsync(file.fileno())
        yield
        for path, draft in drafts.items():
            with _writing(path):
                with suppress(PermissionError):  # some drives have no modes
                    draft.chmod(stat.S_IMODE(modes[path]))
                draft.replace(path.resolve())
    finally:
        for draft in drafts.values():
            with suppress(OSError):
                draft.unlink()


def check_writable(path: Path) -> None:
    """Refuse a read-only file, which a rename would replace with only the folder's permission."""
    with _writing(path):
        if not path.is_file():
            return
        is_writable = path.stat().st_mode & _ANY_WRITE_BIT and os.access(path, os.W_OK)
        if not is_writable:
            template = "The file {path} is read-only. Choose another name, or make it writable."
            raise InputError(Text(template, path=_path_label(path)))


def _path_label(path: Path) -> Name:
    return file_label(str(path))


def _mode_if_new(path: Path) -> int:
    """Return the mode of a new file, by trial: to read the umask changes it for every thread."""
    path.touch(exist_ok=False)
    mode = path.stat().st_mode
    path.unlink()
    return mode


@contextmanager
def _writing(path: Path) -> Iterator[None]:
    """Turn an error of the system's into a refusal that names the file."""
    try:
        yield
    except OSError as error:
        template = "Cannot write {path}: {cause}. Check the path."
        message = Text(template, path=_path_label(path), cause=str(error.strerror))
        raise InputError(message) from None


def check_outputs(outputs: Iterable[Path | None], inputs: Iterable[Path | None]) -> None:
    """Refuse an output that is read-only, or would overwrite an input or another output."""
    in_use = list(filter(None, inputs))
    for path in filter(None, outputs):
        if any(_may_be_one_file(path, other) for other in in_use):
            template = (
                "Writing {path} would overwrite another of this command's files. Choose another "
                "name."
            )
            raise InputError(Text(template, path=_path_label(path)))
        check_writable(path)
        in_use.append(path)


def check_csv_name(path: Path | None) -> None:
    """Refuse a name by which other programs would take a CSV file for another kind."""
    if path and path.suffix.lower() in _NOT_CSV:
        template = "This writes CSV, which {path} would not open as. End the name in .csv."
        raise InputError(Text(template, path=_path_label(path)))


def _may_be_one_file(first: Path, second: Path) -> bool:
    with suppress(OSError):  # an output may not exist yet
        if first.samefile(second):
            return True
    return _folded(first) == _folded(second)


def _folded(path: Path) -> str:
    """Return the full path without what many drives ignore: case, and how an accent is encoded."""
    return unicodedata.normalize("NFD", str(path.resolve())).casefold()
