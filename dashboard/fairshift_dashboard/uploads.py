"""A file that a visitor gave."""

import hashlib
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace

from fairshift.frontend import (
    ExportedModel,
    FileMark,
    LogRole,
    LogSources,
    Table,
    cached_property,
    read_model,
    read_table,
    sheet_names,
    unpacked,
)
from fairshift.notices import Ambiguous, InputError, Progress, naming, silent
from fairshift.options import Keywords, ReadOptions


@dataclass(frozen=True, eq=False)
class Upload:
    """The bytes are kept, so that other reading settings can be tried on them.

    `is_own` is false for a lesson's synthetic table, which is no loss when it goes.
    """

    name: str
    data: bytes = field(repr=False)
    options: ReadOptions = field(default_factory=ReadOptions)
    is_own: bool = True
    _outcome: list[Table | InputError] = field(default_factory=list, init=False, repr=False)

    def read(self, progress: Progress = silent) -> Table | InputError:
        if not self._outcome:
            try:
                with naming(self.name):
                    self._outcome.append(read_table(self.data, self.name, self.options, progress))
            except InputError as error:  # a copy, whose traceback holds none of the file's cells
                self._outcome.append(type(error)(*error.args))
        return self._outcome[0]

    def answered(self, question: Ambiguous, value: str) -> "Upload":
        setting: Keywords = {question.settings[0]: value}
        return replace(self, options=replace(self.options, **setting))

    @property
    def problem(self) -> InputError | None:
        return read if isinstance(read := self.read(), InputError) else None

    @property
    def table(self) -> Table:
        if isinstance(read := self.read(), InputError):
            raise type(read)(*read.args)
        return read

    @cached_property
    def sheets(self) -> tuple[str, ...]:
        with suppress(InputError):
            return sheet_names(*unpacked(self.data, self.name))
        return ()

    @property
    def key(self) -> tuple[str, str, ReadOptions]:
        return self.name, self.table.digest, self.options


@dataclass(frozen=True)
class LogFile:
    """A file that the Monitor page was given."""

    role: LogRole
    upload: Upload

    @cached_property
    def mark(self) -> FileMark:
        upload = self.upload
        return FileMark(upload.name, hashlib.sha256(upload.data).hexdigest(), upload.options)

    @cached_property
    def model(self) -> ExportedModel:
        with naming(self.upload.name):
            return read_model(self.upload.data)


def log_sources(files: Sequence[LogFile]) -> LogSources:
    return LogSources(
        tuple(each.upload.table for each in files if each.role == "log"),
        tuple(each.upload.table for each in files if each.role == "labels"),
        next((each.model for each in files if each.role == "model"), None),
        tuple(each.mark for each in files),
    )
