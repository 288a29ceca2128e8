"""What study and model files share: a format's name, its version and a checksum."""

import hashlib
import json
import os
import secrets
from importlib.metadata import version as installed_version
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError

from fairshift import limits
from fairshift.notices import InputError, quoted

VERSIONS = {"model": 1, "study": 1}


class Stored(BaseModel):
    model_config = ConfigDict(
        extra="forbid",
        allow_inf_nan=False,
        frozen=True,
        ser_json_bytes="base64",
        val_json_bytes="base64",
    )


Content = TypeVar("Content", bound=Stored)


def seal(kind: str, content: Stored, *, readable: bool) -> bytes:
    body = {
        "format": f"fairshift-{kind}",
        "version": VERSIONS[kind],
        "made_with": installed_version("fairshift"),
        "content": content.model_dump(mode="json"),
    }
    sealed = body | {"checksum": checksum(body)}
    data = json.dumps(sealed, indent=1 if readable else None, ensure_ascii=False).encode()
    if len(data) > limits.MAX_FILE_BYTES:
        raise InputError(f"The {kind} would be too large to open again. Save it without the data.")
    return data


def checksum(body: dict[str, Any]) -> str:
    return hashlib.sha256(
        json.dumps(body, sort_keys=True, separators=(",", ":")).encode()
    ).hexdigest()


def unseal(kind: str, data: bytes, schema: type[Content]) -> Content:
    if len(data) > limits.MAX_FILE_BYTES:
        raise InputError(f"The file is larger than any {kind} file. Choose the one that was saved.")
    try:
        body = json.loads(data)
    except (ValueError, RecursionError):
        raise InputError(
            f"The file is not a whole fairshift {kind}: it was cut short, or is something else. "
            "Use the file as it was saved."
        ) from None
    if not isinstance(body, dict) or body.get("format") != f"fairshift-{kind}":
        raise InputError(f"The file is not a fairshift {kind}. Choose the one that was saved.")
    if isinstance(body.get("version"), int) and body["version"] > VERSIONS[kind]:
        raise InputError(
            f"The file has version {body['version']} of the {kind} format, and this fairshift "
            f"reads up to {VERSIONS[kind]}. Upgrade fairshift."
        )
    if body.pop("checksum", None) != checksum(body):
        raise InputError(
            f"The {kind} file was edited or damaged after it was saved. Use the original."
        )
    try:
        return schema.model_validate_json(json.dumps(body.get("content")))
    except ValidationError as error:
        fault = error.errors()[0]
        where = quoted(".".join(map(str, fault["loc"])))
        raise InputError(
            f"The {kind} file is not valid at {where}: {fault['msg']}. Use the original."
        ) from None


def write_whole(path: Path, data: bytes) -> None:
    """The old file stays as it was unless all of the new one is written."""
    target = path.resolve()
    draft = target.with_name(f".{secrets.token_hex(8)}.part")
    try:
        if path.exists() and not path.is_file():  # a pipe or a device cannot be replaced
            path.write_bytes(data)
            return
        try:
            with draft.open("xb") as file:
                if target.exists():
                    draft.chmod(target.stat().st_mode)
                file.write(data)
                file.flush()
                os.fsync(file.fileno())
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(
            f"Cannot write {quoted(path, 200)}: {error.strerror}. Check the path."
        ) from None
