"""On small work, several threads only get in each other's way."""

import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from functools import cache

from threadpoolctl import ThreadpoolController

_ROWS_WORTH_THREADS = 100_000
_lock = threading.Lock()
_limit = ExitStack()
_users = 0
_controller = cache(ThreadpoolController)


@contextmanager
def one_thread() -> Iterator[None]:
    """The limit is the whole process's, so the last of several callers lifts it."""
    global _users
    with _lock:
        if not _users:
            _limit.enter_context(_controller().limit(limits=1, user_api="blas"))
        _users += 1
    try:
        yield
    finally:
        with _lock:
            _users -= 1
            if not _users:
                _limit.close()


def boosting_threads(rows: int) -> AbstractContextManager[object]:
    """OpenMP's threads spin while they wait, so on a busy machine a small fit all but stalls."""
    return _controller().limit(limits=1 if rows < _ROWS_WORTH_THREADS else None, user_api="openmp")
