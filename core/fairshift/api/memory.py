"""Where results are kept, so that each is computed once."""

from collections import OrderedDict
from collections.abc import Callable, Hashable
from typing import Any, Protocol, TypeVar

from fairshift.notices import Progress, silent

Result = TypeVar("Result")
_MOST_KEPT = 12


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
