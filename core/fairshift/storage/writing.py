"""Files are written whole, or not at all."""

import os
import secrets
import stat
import unicodedata
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path

from fairshift.notices import InputError, quoted


def write_whole(files: Mapping[Path, bytes]) -> None:
    with staged(files):
        pass


@contextmanager
def staged(files: Mapping[Path, bytes]) -> Iterator[None]:
    """The old files stay as they were unless all the new ones are written, and the block ends.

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
                draft = drafts[path] = path.resolve().with_name(f".{secrets.token_hex(8)}.part")
                modes[path] = path.stat().st_mode if path.exists() else _mode_if_new(draft)
                with open(draft, "xb", opener=partial(os.open, mode=0o600)) as file:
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
    """A rename would replace a read-only file, since it needs only the folder's permission."""
    with _writing(path):
        if path.is_file() and not (path.stat().st_mode & 0o222 and os.access(path, os.W_OK)):
            raise InputError(
                f"{quoted(path, 200)} is read-only. Choose another name, or make it writable."
            )


def _mode_if_new(path: Path) -> int:
    """By trial, since reading the umask would change it for every thread."""
    path.touch(exist_ok=False)
    mode = path.stat().st_mode
    path.unlink()
    return mode


@contextmanager
def _writing(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(
            f"Cannot write {quoted(path, 200)}: {error.strerror}. Check the path."
        ) from None


def check_outputs(outputs: Iterable[Path | None], inputs: Iterable[Path | None]) -> None:
    taken = list(filter(None, inputs))
    for path in filter(None, outputs):
        if any(_may_be_one_file(path, other) for other in taken):
            raise InputError(
                f"Writing {quoted(path)} would overwrite another of this command's files. Choose "
                "another name."
            )
        check_writable(path)
        taken.append(path)


def _may_be_one_file(first: Path, second: Path) -> bool:
    """Many drives ignore letter case and how an accent is encoded, on any system."""
    with suppress(OSError):
        if first.samefile(second):
            return True
    names = {unicodedata.normalize("NFD", str(p.resolve())).casefold() for p in (first, second)}
    return len(names) == 1
