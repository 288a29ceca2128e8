"""Uploaded files, each read at most once."""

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
    """An uploaded file. Its bytes are kept, so that other reading settings can be tried on them.

    `is_own` is false for a lesson's synthetic table, which is no loss when it goes.
    """

    name: str
    data: bytes = field(repr=False)
    options: ReadOptions = field(default_factory=ReadOptions)
    is_own: bool = True
    _cache: list[Table | InputError] = field(default_factory=list, init=False, repr=False)

    def read(self, progress: Progress = silent) -> Table | InputError:
        """Return the table, or the error that reading it raised. Only the first call reads it."""
        if not self._cache:
            try:
                with naming(self.name):
                    self._cache.append(read_table(self.data, self.name, self.options, progress))
            except InputError as error:  # a copy, whose traceback holds none of the file's cells
                self._cache.append(type(error)(*error.args))
        return self._cache[0]

    def answered(self, question: Ambiguous, value: str) -> "Upload":
        """Return the same file, with the reading setting that settles an ambiguity."""
        setting: Keywords = {question.settings[0]: value}
        return replace(self, options=replace(self.options, **setting))

    @property
    def problem(self) -> InputError | None:
        """Why the file cannot be read, if it cannot."""
        result = self.read()
        return result if isinstance(result, InputError) else None

    @property
    def table(self) -> Table:
        result = self.read()
        if isinstance(result, InputError):
            raise type(result)(*result.args)  # a copy, so that the cached one gains no traceback
        return result

    @cached_property
    def sheets(self) -> tuple[str, ...]:
        """The names of a workbook's sheets. Any other file has none."""
        with suppress(InputError):
            return sheet_names(*unpacked(self.data, self.name))
        return ()

    @property
    def key(self) -> tuple[str, str, ReadOptions]:
        """What identifies the table in a cache."""
        return self.name, self.table.digest, self.options


@dataclass(frozen=True)
class LogFile:
    """A further file of the Monitor page's: more of the log, late outcomes, or a model."""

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
    """Read the files, and return them by role. Raise `InputError` if one cannot be read."""
    return LogSources(
        tuple(each.upload.table for each in files if each.role == "log"),
        tuple(each.upload.table for each in files if each.role == "labels"),
        next((each.model for each in files if each.role == "model"), None),
        tuple(each.mark for each in files),
    )
