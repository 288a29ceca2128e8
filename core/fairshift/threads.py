"""How the process shares its cores: among jobs, and with BLAS and OpenMP."""

import os
import sys
import threading
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager
from functools import cache
from typing import Generic, TypeVar

from threadpoolctl import ThreadpoolController

from fairshift.notices import Progress

Result = TypeVar("Result")

_ROWS_WORTH_THREADS = 100_000  # a smaller fit is quick on one thread
_THREADED_MODULES = ("scipy.linalg", "sklearn")  # each loads a BLAS or an OpenMP of its own
_lock = threading.Lock()
_limit = ExitStack()
_users = 0
_working: set[threading.Thread] = set()  # the threads that are at work on jobs, callers included


def in_parallel(jobs: Sequence[Callable[[], Result]]) -> list[Result]:
    """Run the jobs on the cores that are free, and return their results in order.

    The caller works through its own jobs, so it never waits behind another caller's. Further
    threads join in only while the process has fewer threads at work than cores. A job may call
    this function in turn. BLAS and OpenMP get one thread in every job, so that no result depends
    on the number of cores.

    After an error no job starts, those under way end, and the earliest job's error is raised.
    A job that reports progress must do so through `only_here`.
    """
    batch = _Batch(jobs)
    with one_thread():
        batch.run()
    if batch.errors:
        raise batch.errors[min(batch.errors)]
    return [batch.results[index] for index in range(len(jobs))]


def boosting_in_parallel(jobs: Sequence[Callable[[], Result]], rows: int) -> list[Result]:
    """As `in_parallel`, for jobs that each fit boosted trees on about so many `rows`.

    With many rows they take turns, since each then has OpenMP's threads, and needs much memory.
    """
    if rows >= _ROWS_WORTH_THREADS:
        return [job() for job in jobs]
    with warnings.catch_warnings():  # scikit-learn swaps the filters, and threads can garble them
        return in_parallel(jobs)


def only_here(progress: Progress) -> Progress:
    """Return `progress`, made silent in every thread but this one.

    A page can be drawn only from its own thread, where Streamlit also stops a run by raising.
    """
    caller = threading.current_thread()

    def report(share: float, task: str) -> None:
        if threading.current_thread() is caller:
            progress(share, task)

    return report


def cores() -> int:
    """Return how many cores the process may use. `OMP_NUM_THREADS` can lower the number."""
    asked = os.environ.get("OMP_NUM_THREADS", "")
    if asked.isdecimal() and int(asked) > 0:
        return min(int(asked), _machine_cores())
    return _machine_cores()


@cache
def _machine_cores() -> int:
    from joblib import cpu_count  # unlike that of `os`, it heeds a container's quota

    return int(cpu_count())


class _Batch(Generic[Result]):
    """The jobs of one call of `in_parallel`, and the threads that help its caller."""

    def __init__(self, jobs: Sequence[Callable[[], Result]]) -> None:
        self.results: dict[int, Result] = {}
        self.errors: dict[int, BaseException] = {}
        self._waiting = list(enumerate(jobs))
        self._helpers: list[threading.Thread] = []
        self._cores = cores()

    def run(self) -> None:
        caller = threading.current_thread()
        with _lock:
            is_nested = caller in _working
            _working.add(caller)
        try:
            self._work(is_helper=False)
        finally:
            with _lock:
                self._waiting.clear()
                _working.discard(caller)  # its core is free while it waits
            for helper in self._helpers:
                helper.join()
            if is_nested:
                with _lock:
                    _working.add(caller)

    def _help(self) -> None:
        try:
            self._work(is_helper=True)
        finally:
            with _lock:
                _working.discard(threading.current_thread())

    def _work(self, is_helper: bool) -> None:
        with boosting_threads(0):  # the limit on OpenMP is each thread's own
            while (taken := self._take(is_helper)) is not None:
                index, job = taken
                try:
                    self.results[index] = job()
                except BaseException as error:  # Streamlit's signal to stop is no `Exception`
                    self.errors[index] = error

    def _take(self, is_helper: bool) -> tuple[int, Callable[[], Result]] | None:
        """Return the next job and its index, and start a helper if jobs and a core are left."""
        with _lock:
            must_give_way = is_helper and len(_working) > self._cores
            if must_give_way or self.errors or not self._waiting:
                return None
            taken = self._waiting.pop(0)
            if self._waiting and len(_working) < self._cores:
                helper = threading.Thread(target=self._help, daemon=True)
                helper.start()
                _working.add(helper)
                self._helpers.append(helper)
            return taken


@contextmanager
def one_thread() -> Iterator[None]:
    """Limit BLAS to one thread within the block.

    The limit is the whole process's, so callers are counted, and the last to leave lifts it.
    """
    global _users
    with _lock:
        if not _users:
            _limit.enter_context(_controller().select(user_api="blas").limit(limits=1))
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

    Its threads spin while they wait, so on a busy machine a small fit all but stalls. Within a job
    of `in_parallel` the limit always holds.
    """
    is_in_job = threading.current_thread() in _working
    most_threads = 1 if is_in_job or rows < _ROWS_WORTH_THREADS else None
    return _controller().select(user_api="openmp").limit(limits=most_threads)


def _controller() -> ThreadpoolController:
    """Return a controller of the libraries loaded so far. Looking for them is slow."""
    return _controller_after(tuple(name for name in _THREADED_MODULES if name in sys.modules))


@cache
def _controller_after(imported: tuple[str, ...]) -> ThreadpoolController:
    return ThreadpoolController()
