"""A value that is worked out once for each object."""

from collections.abc import Callable
from typing import Generic, TypeVar

Owner = TypeVar("Owner")
Value = TypeVar("Value")


class cached_property(Generic[Owner, Value]):
    """As in Python 3.12. In 3.11 all instances share one lock, so visitors wait for each other."""

    def __init__(self, work: Callable[[Owner], Value]) -> None:
        self._work, self.__doc__ = work, work.__doc__

    def __get__(self, owner: Owner, _: type | None = None) -> Value:
        if owner is None:  # documentation tools look at the class
            return self  # type: ignore[return-value]
        return vars(owner).setdefault(self._work.__name__, self._work(owner))
