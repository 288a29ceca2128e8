"""The tables that an analysis runs on, and the cache of its slow steps."""

from collections import OrderedDict
from collections.abc import Callable, Hashable
from dataclasses import dataclass, replace
from typing import Any, Protocol, TypeVar

from fairshift.cohort.analysis_settings import Sources
from fairshift.notices import Progress, silent
from fairshift.options import ReadOptions
from fairshift.reading.table import Table

Kept = TypeVar("Kept")
_MOST_KEPT = 12  # results; it bounds the memory that one study holds


@dataclass(frozen=True)
class FileMark:
    """What identifies a file: its name, its SHA-256, and the options that it was read with."""

    name: str
    sha256: str
    options: ReadOptions


@dataclass(frozen=True)
class Files:
    """The main table's file, and any of a new population or of a test set."""

    table: FileMark
    new: FileMark | None = None
    test: FileMark | None = None

    @property
    def marks(self) -> list[FileMark]:
        return [mark for mark in (self.table, self.new, self.test) if mark]

    @property
    def names(self) -> set[str]:
        return {mark.name for mark in self.marks}

    @property
    def scored(self) -> FileMark:
        """The file that the scored rows come from."""
        return self.test or self.new or self.table


class Memory(Protocol):
    """A cache of results."""

    def __call__(self, key: Hashable, work: Callable[[Progress], Kept]) -> Kept:
        """Return the result cached under `key`. If there is none, call `work` to compute it."""


class RecentResults:
    """A least-recently-used cache of one study's results. It pickles as an empty cache."""

    def __init__(self, progress: Progress = silent) -> None:
        self._progress = progress
        self._kept: OrderedDict[Hashable, Any] = OrderedDict()

    def __call__(self, key: Hashable, work: Callable[[Progress], Kept]) -> Kept:
        if key not in self._kept:
            self._kept[key] = work(self._progress)
        self._kept.move_to_end(key)
        if len(self._kept) > _MOST_KEPT:
            self._kept.popitem(last=False)
        return self._kept[key]

    def __reduce__(self) -> tuple[type, tuple[()]]:
        return RecentResults, ()


@dataclass(frozen=True, eq=False)
class Workspace:
    """The tables (`sources`), the `files` that they came from, and a cache (`memory`)."""

    sources: Sources
    files: Files
    memory: Memory

    def kept(self, step: str, key: Hashable, work: Callable[[Progress], Kept]) -> Kept:
        """Return the result of a named step, calling `work` only if it is not in the cache.

        `key` must hold everything that the step depends on, apart from the files. Anything more
        would make it run again needlessly.
        """
        return self.memory((step, key, self.files), work)

    def with_new(self, new: Table, mark: FileMark) -> "Workspace":
        """Return the workspace with this table as its new population, sharing the cache."""
        sources = replace(self.sources, new=new)
        files = replace(self.files, new=mark)
        return Workspace(sources, files, self.memory)

    def without_others(self) -> "Workspace":
        """Return the workspace with only its main table, sharing the cache."""
        return Workspace(Sources(self.sources.table), Files(self.files.table), self.memory)
