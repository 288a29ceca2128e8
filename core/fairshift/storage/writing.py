"""Files are written whole, or not at all."""

import os
import secrets
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from fairshift.notices import InputError, quoted


def write_whole(files: Mapping[Path, bytes]) -> None:
    with staged(files):
        pass


@contextmanager
def staged(files: Mapping[Path, bytes]) -> Iterator[None]:
    """The old files stay as they were unless all the new ones are written, and the block ends."""
    drafts: dict[Path, Path] = {}
    try:
        for path, data in files.items():
            with _writing(path):
                # A pipe or a device cannot be replaced, and a folder refuses the write.
                if path.exists() and not path.is_file():
                    path.write_bytes(data)
                    continue
                target = path.resolve()
                drafts[path] = target.with_name(f".{secrets.token_hex(8)}.part")
                with drafts[path].open("xb") as file:
                    if target.exists():
                        drafts[path].chmod(target.stat().st_mode)
                    file.write(data)
                    file.flush()
                    os.fsync(file.fileno())
        yield
        for path, draft in drafts.items():
            with _writing(path):
                draft.replace(path.resolve())
    finally:
        for draft in drafts.values():
            with suppress(OSError):
                draft.unlink()


@contextmanager
def _writing(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(
            f"Cannot write {quoted(path, 200)}: {error.strerror}. Check the path."
        ) from None
