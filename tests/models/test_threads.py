"""Jobs share the cores, and no result depends on how many there are."""

import threading
from functools import partial

import pytest
import sklearn.ensemble  # noqa: F401  (loads OpenMP)
from threadpoolctl import threadpool_info, threadpool_limits

from fairshift import threads
from fairshift.threads import in_parallel, only_here

PATIENCE = 30  # seconds, after which a thread that never came fails its test


@pytest.fixture
def two_cores(monkeypatch):
    monkeypatch.setattr(threads, "cores", lambda: 2)


def together(*jobs):
    """Return jobs that start only once each has a thread."""
    barrier = threading.Barrier(len(jobs), timeout=PATIENCE)

    def after_meeting(job):
        barrier.wait()
        return job()

    return [partial(after_meeting, job) for job in jobs]


@pytest.mark.parametrize("cores", [1, 2, 5])
def test_nested_results_come_in_order(monkeypatch, cores):
    monkeypatch.setattr(threads, "cores", lambda: cores)

    def powers(base):
        return in_parallel([partial(pow, base, exponent) for exponent in range(3)])

    assert in_parallel([partial(powers, n) for n in range(9)]) == [[1, n, n * n] for n in range(9)]
    assert in_parallel([]) == []


def test_a_caller_works_alone_while_another_has_every_core(two_cores):
    started = threading.Barrier(3, timeout=PATIENCE)
    finish = threading.Event()

    def long_job():
        started.wait()
        finish.wait(PATIENCE)

    other = threading.Thread(target=in_parallel, args=[[long_job] * 2])
    other.start()
    started.wait()
    alive = threading.active_count()
    seen = in_parallel([lambda: (threading.get_ident(), threading.active_count() <= alive)] * 4)
    finish.set()
    other.join()
    assert set(seen) == {(threading.get_ident(), True)}


def test_the_earliest_error_is_raised_and_the_cores_are_freed(two_cores):
    ran = []
    with pytest.raises(ZeroDivisionError):
        in_parallel([*together(lambda: 1 / 0, lambda: {}["key"]), lambda: ran.append(1)])
    assert not ran
    assert len(set(in_parallel(together(threading.get_ident, threading.get_ident)))) == 2


def test_only_the_caller_reports_and_can_be_stopped_there(two_cores):
    class Stop(BaseException):
        pass

    reporters = []

    def progress(share, task):
        reporters.append(threading.get_ident())
        raise Stop

    report = partial(only_here(progress), 0.5, "Fitting")
    with pytest.raises(Stop):
        in_parallel(together(report, report))
    assert reporters == [threading.get_ident()]


def test_libraries_get_one_thread_in_a_job_and_theirs_back_afterwards(two_cores):
    def counts():
        return {library["num_threads"] for library in threadpool_info()}

    with threadpool_limits(2):
        before = counts()
        assert in_parallel(together(counts, counts)) == [{1}, {1}]
        assert counts() == before != {1}


@pytest.mark.parametrize(("asked", "cores"), [("1", 1), ("64", 8), ("", 8), ("0", 8), ("2,1", 8)])
def test_the_environment_can_only_lower_the_cores(monkeypatch, asked, cores):
    monkeypatch.setattr(threads, "_machine_cores", lambda: 8)
    monkeypatch.setenv("OMP_NUM_THREADS", asked)
    assert threads.cores() == cores
