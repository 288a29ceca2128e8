"""The JSON envelope of a study or model file: its format, version, content and SHA-256 checksum.

The checksum detects damage and casual edits. It is no signature, since anyone can compute it.
"""

import hashlib
import json
from collections.abc import Callable
from functools import cache
from importlib.metadata import version as installed_version
from types import GenericAlias
from typing import Any, TypeVar

from pydantic import BaseModel, ConfigDict, TypeAdapter, ValidationError

from fairshift import limits
from fairshift.notices import InputError
from fairshift.text import Name, Text

VERSIONS = {"study": 4, "model": 4}


class Stored(BaseModel):
    """The base of every stored schema, which refuses unknown keys, NaN and infinity."""

    model_config = ConfigDict(
        extra="forbid",
        allow_inf_nan=False,
        frozen=True,
        ser_json_bytes="base64",
        val_json_bytes="base64",
    )


Content = TypeVar("Content", bound=Stored)
Value = TypeVar("Value")


def stored(schema: type[Content], value: object) -> Content:
    """Return the fields of a dataclass that the schema names, and no others."""
    return schema.model_validate(value, from_attributes=True)


def restored(kind: type[Value], content: Stored) -> Value:
    """Return stored content as a dataclass of this `kind`, which makes its own checks."""
    # It goes in a list, since pydantic takes no configuration for a bare dataclass.
    adapter = _adapter(GenericAlias(list, kind))
    values: list[Value] = adapter.validate_python([content.model_dump(by_alias=False)])
    return values[0]


@cache
def _adapter(kind: Any) -> TypeAdapter[list[Any]]:
    return TypeAdapter(kind, config=ConfigDict(arbitrary_types_allowed=True))


def seal(kind: str, content: Stored, *, readable: bool) -> bytes:
    """Return the bytes of a "study" or "model" file. A `readable` one is indented."""
    body = {
        "format": f"fairshift-{kind}",
        "version": VERSIONS[kind],
        "made_with": installed_version("fairshift"),
        "content": content.model_dump(mode="json"),
    }
    sealed = body | {"checksum": checksum(body)}
    data = json.dumps(sealed, indent=1 if readable else None, ensure_ascii=False).encode()
    if len(data) > limits.MAX_FILE_BYTES:
        template = "The {kind} would be too large to open again. Save it without the data."
        raise InputError(Text(template, kind=kind))
    return data


def checksum(body: dict[str, Any]) -> str:
    """Return the SHA-256 of the JSON with sorted keys and no spaces, so that layout is ignored."""
    canonical = json.dumps(body, sort_keys=True, separators=(",", ":"))
    return hashlib.sha256(canonical.encode()).hexdigest()


def unseal(kind: str, data: bytes, read: Callable[[int, str], Value]) -> Value:
    """Check a "study" or "model" file, and return `read(version, the content's JSON)`."""
    body = _checked_body(kind, data)
    try:
        return read(body.get("version", 0), json.dumps(body.get("content")))
    except ValidationError as error:
        fault = error.errors()[0]
        location = Name(".".join(map(str, fault["loc"])))
        template = "The {kind} file is not valid at {location}: {fault}. Use the original."
        raise InputError(Text(template, kind=kind, location=location, fault=fault["msg"])) from None


def _checked_body(kind: str, data: bytes) -> dict[str, Any]:
    """Return the file's JSON, once its size, format, version and checksum are found to be sound."""
    if len(data) > limits.MAX_FILE_BYTES:
        template = "The file is larger than any {kind} file. Choose the one that was saved."
        raise InputError(Text(template, kind=kind))
    try:
        body = json.loads(data)
    except (ValueError, RecursionError):
        template = (
            "The file is not a whole fairshift {kind}: it was cut short, or is something else. "
            "Use the file as it was saved."
        )
        raise InputError(Text(template, kind=kind)) from None
    if not isinstance(body, dict) or body.get("format") != f"fairshift-{kind}":
        template = "The file is not a fairshift {kind}. Choose the one that was saved."
        raise InputError(Text(template, kind=kind))
    version = body.get("version")
    if isinstance(version, int) and version > VERSIONS[kind]:
        template = (
            "The file has version {version} of the {kind} format, and this fairshift reads up to "
            "{latest}. Upgrade fairshift."
        )
        raise InputError(Text(template, version=str(version), kind=kind, latest=VERSIONS[kind]))
    stated_checksum = body.pop("checksum", None)
    if stated_checksum != checksum(body):
        template = "The {kind} file was edited or damaged after it was saved. Use the original."
        raise InputError(Text(template, kind=kind))
    return body
