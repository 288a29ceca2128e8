"""Limits on BLAS and OpenMP threads, which on small work only get in each other's way."""

import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from functools import cache

from threadpoolctl import ThreadpoolController

_ROWS_WORTH_THREADS = 100_000  # a smaller fit is quick on one thread
_lock = threading.Lock()
_limit = ExitStack()
_users = 0
_controller = cache(ThreadpoolController)


@contextmanager
def one_thread() -> Iterator[None]:
    """Limit BLAS to one thread within the block.

    The limit is the whole process's, so callers are counted, and the last to leave lifts it.
    """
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
    """Return a context that limits OpenMP to one thread, unless there are many `rows` to fit.

    Its threads spin while they wait, so on a busy machine a small fit all but stalls.
    """
    most_threads = 1 if rows < _ROWS_WORTH_THREADS else None
    return _controller().limit(limits=most_threads, user_api="openmp")
