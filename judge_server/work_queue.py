"""A bounded queue before a few threads. It refuses at once the work that it could not finish in time."""

import threading
import time
from collections import Counter, defaultdict
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from typing import Generic, TypeVar

from judge_server.errors import Overloaded

T = TypeVar("T")

MAX_WAITING = 256
_MEMORY = 0.95
_FIRST_SIZE = 1000.0
# Work taken on an exact estimate would be late half the time.
_MARGIN = 1.4
_SENDING_SECONDS = 0.02
_EARLY_SECONDS = 0.25
_NEWEST_FIRST_SECONDS = 1.0


@dataclass(frozen=True)
class _Job(Generic[T]):
    kind: str
    size: int
    work: Callable[[], T]
    deadline: float
    queued: bool
    """Every worker was busy when it came."""


class _Pace:
    """How long recent jobs of one kind took for their size."""

    def __init__(self) -> None:
        # Rising from zero, so that one slow first call does not turn the next callers away.
        self._seconds, self._size = 0.0, _FIRST_SIZE

    def learn(self, size: int, seconds: float) -> None:
        self._seconds = _MEMORY * self._seconds + seconds
        self._size = _MEMORY * self._size + size

    def seconds(self, size: int) -> float:
        return size * self._seconds / self._size


class WorkQueue(Generic[T]):
    def __init__(self, workers: int) -> None:
        self._workers = workers
        self._threads = ThreadPoolExecutor(workers, "judge")
        self._lock = threading.Lock()
        # Jobs wait here, not in the executor, so that a cancelled one frees its place and its memory at once.
        self._waiting: dict[Future[T], _Job[T]] = {}
        self._running = 0
        self._newest_first_until = 0.0
        self._unfinished_size: Counter[str] = Counter()
        self._paces: defaultdict[str, _Pace] = defaultdict(_Pace)

    def waiting(self) -> int:
        return len(self._waiting)

    def submit(self, kind: str, size: int, work: Callable[[], T], timeout: float) -> Future[T]:
        """Queue `work`, or raise `Overloaded`. Jobs of one `kind` are expected to take time in step with `size`.

        Cancelling the future drops a job that has not started. One whose turn comes too late fails with `Overloaded`.
        An idle worker takes any job, so an estimate that is too high is always put right.
        """
        future: Future[T] = Future()
        with self._lock:
            if len(self._waiting) >= MAX_WAITING:
                raise Overloaded(f"the judge is overloaded: {MAX_WAITING} questions are waiting")
            queued = self._running + len(self._waiting) >= self._workers
            if queued and _MARGIN * self._backlog_seconds() + self._needs(kind, size) > timeout:
                raise Overloaded(f"the judge is overloaded, and would not answer within {timeout:g} s")
            self._waiting[future] = _Job(kind, size, work, time.monotonic() + timeout, queued)
            self._unfinished_size[kind] += size
        future.add_done_callback(self._forget)
        self._threads.submit(self._run_next)
        return future

    def close(self) -> None:
        self._threads.shutdown()

    def _backlog_seconds(self) -> float:
        return sum(self._paces[kind].seconds(size) for kind, size in self._unfinished_size.items()) / self._workers

    def _needs(self, kind: str, size: int) -> float:
        """The seconds that a job must have left for starting it to be worthwhile."""
        return _MARGIN * self._paces[kind].seconds(size) + _SENDING_SECONDS

    def _forget(self, future: Future[T]) -> None:
        with self._lock:
            if job := self._waiting.pop(future, None):
                self._unfinished_size[job.kind] -= job.size
                # If callers leave before their deadlines, the oldest job is the likeliest to be done for nobody.
                if job.deadline - (now := time.monotonic()) > _EARLY_SECONDS:
                    self._newest_first_until = now + _NEWEST_FIRST_SECONDS

    def _run_next(self) -> None:
        with self._lock:
            if not self._waiting:
                return
            newest_first = time.monotonic() < self._newest_first_until
            future = next(reversed(self._waiting) if newest_first else iter(self._waiting))
            job = self._waiting.pop(future)
            self._running += 1
        if not future.set_running_or_notify_cancel():
            self._release(job)
            return
        # Released first: a caller's next question must not be taken for one that found the worker busy.
        try:
            result = self._run(job)
        except Exception as error:
            self._release(job)
            future.set_exception(error)
        else:
            self._release(job)
            future.set_result(result)

    def _release(self, job: _Job[T]) -> None:
        with self._lock:
            self._running -= 1
            self._unfinished_size[job.kind] -= job.size

    def _run(self, job: _Job[T]) -> T:
        started = time.monotonic()
        with self._lock:
            if job.queued and started + self._needs(job.kind, job.size) > job.deadline:
                raise Overloaded("the judge is overloaded, and the question's time ran out while it waited")
        result = job.work()
        with self._lock:
            self._paces[job.kind].learn(job.size, time.monotonic() - started)
        return result
