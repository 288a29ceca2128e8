"""The tables that a question is asked of, and the results that are kept for them."""

from collections import OrderedDict
from collections.abc import Callable, Hashable
from dataclasses import dataclass, replace
from typing import Any, Protocol, TypeVar

from fairshift.cohort.analysis_settings import Sources
from fairshift.notices import Progress, silent
from fairshift.options import ReadOptions
from fairshift.reading.table import Table

Kept = TypeVar("Kept")
_MOST_KEPT = 12


@dataclass(frozen=True)
class FileMark:
    """A file by name and SHA-256, and how it was read."""

    name: str
    sha256: str
    options: ReadOptions


@dataclass(frozen=True)
class Files:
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
    def __call__(self, key: Hashable, work: Callable[[Progress], Kept]) -> Kept:
        """The result kept under this key, or else that of the work."""


class RecentResults:
    """Keeps the last few results of one study. They are left out of a pickle."""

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
    """`files` says where the `sources` came from."""

    sources: Sources
    files: Files
    memory: Memory

    def kept(self, step: str, key: Hashable, work: Callable[[Progress], Kept]) -> Kept:
        """The `key` has all that the step depends on, and no more."""
        return self.memory((step, key, self.files), work)

    def with_new(self, new: Table, mark: FileMark) -> "Workspace":
        return Workspace(replace(self.sources, new=new), replace(self.files, new=mark), self.memory)

    def without_others(self) -> "Workspace":
        return Workspace(Sources(self.sources.table), Files(self.files.table), self.memory)
