"""A stored notice or refusal, as the object that a user gets."""

from pydantic import TypeAdapter

from fairshift.notices import InputError, Notice
from fairshift.storage.v4 import result as v4
from fairshift.storage.v4.text import StoredText

_TEXT = TypeAdapter[StoredText](StoredText)  # it dumps stored pieces as a `Text`


def thawed_notice(content: v4.Notice) -> Notice:
    message = _TEXT.dump_python(content.message)
    return Notice(content.code, message, content.warning, content.settings)


def thawed_refusal(content: v4.Refusal) -> InputError:
    return InputError(_TEXT.dump_python(content.message), *content.settings)
