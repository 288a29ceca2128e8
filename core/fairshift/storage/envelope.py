"""What study and model files share: a format's name, its version and a checksum."""

import hashlib
import json
from collections.abc import Callable
from functools import cache
from importlib.metadata import version as installed_version
from types import GenericAlias
from typing import Any, TypeVar

from pydantic import BaseModel, ConfigDict, TypeAdapter, ValidationError

from fairshift import limits
from fairshift.notices import InputError, quoted

VERSIONS = {"study": 4, "model": 4}


class Stored(BaseModel):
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
    """Copy the fields that the schema names from a dataclass, and no others."""
    return schema.model_validate(value, from_attributes=True)


def restored(kind: type[Value], content: Stored) -> Value:
    """The reverse of `stored`. The dataclass makes its own checks."""
    return _builder(GenericAlias(list, kind)).validate_python([content.model_dump(by_alias=False)])[
        0
    ]


@cache
def _builder(kind: Any) -> TypeAdapter[list[Any]]:
    """Of a list, since pydantic takes no configuration for a bare dataclass."""
    return TypeAdapter(kind, config=ConfigDict(arbitrary_types_allowed=True))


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


def unseal(kind: str, data: bytes, read: Callable[[int, str], Value]) -> Value:
    """`read` gets the version and the content's JSON, once the whole is known to be sound."""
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
        return read(body.get("version", 0), json.dumps(body.get("content")))
    except ValidationError as error:
        fault = error.errors()[0]
        where = quoted(".".join(map(str, fault["loc"])))
        raise InputError(
            f"The {kind} file is not valid at {where}: {fault['msg']}. Use the original."
        ) from None
