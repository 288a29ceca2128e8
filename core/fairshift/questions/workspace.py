"""The tables that a question is asked of, and the results that are kept for them."""

from collections import OrderedDict
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from typing import Any, Protocol, TypeVar

from fairshift.notices import Progress, silent
from fairshift.options import ReadOptions

Result = TypeVar("Result")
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
    def names(self) -> set[str]:
        return {mark.name for mark in (self.table, self.new, self.test) if mark}

    @property
    def scored(self) -> FileMark:
        """The file that the scored rows come from."""
        return self.test or self.new or self.table


class Memory(Protocol):
    def __call__(self, key: Hashable, work: Callable[[Progress], Result]) -> Result:
        """The result kept under this key, or else that of the work."""


class RecentResults:
    """Keeps the last few results of one study. They are left out of a pickle."""

    def __init__(self, progress: Progress = silent) -> None:
        self._progress = progress
        self._kept: OrderedDict[Hashable, Any] = OrderedDict()

    def __call__(self, key: Hashable, work: Callable[[Progress], Result]) -> Result:
        if key not in self._kept:
            self._kept[key] = work(self._progress)
        self._kept.move_to_end(key)
        if len(self._kept) > _MOST_KEPT:
            self._kept.popitem(last=False)
        return self._kept[key]

    def __reduce__(self) -> tuple[type, tuple[()]]:
        return RecentResults, ()
