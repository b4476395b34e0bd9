"""A bounded queue before a few threads. It refuses at once the work that it could not finish in time."""

import threading
import time
from collections import Counter
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from typing import Generic, TypeVar

from judge_server.errors import Overloaded

T = TypeVar("T")

MAX_WAITING = 256
_SMOOTHING = 0.1
_MARGIN = 1.25  # Work admitted on an exact estimate would be late half the time.


@dataclass(frozen=True)
class _Job(Generic[T]):
    kind: str
    work: Callable[[], T]
    deadline: float


class WorkQueue(Generic[T]):
    def __init__(self, workers: int) -> None:
        self._workers = workers
        self._threads = ThreadPoolExecutor(workers, "judge")
        self._lock = threading.Lock()
        # Jobs wait here, not in the executor, so that a cancelled one frees its place and its memory at once.
        self._waiting: dict[Future[T], _Job[T]] = {}
        self._unfinished: Counter[str] = Counter()
        self._usual_seconds: dict[str, float] = {}

    def waiting(self) -> int:
        return len(self._waiting)

    def submit(self, kind: str, work: Callable[[], T], timeout: float) -> Future[T]:
        """Queue `work`, or raise `Overloaded`. Jobs of one `kind` are expected to take about as long as each other.

        Cancelling the future drops a job that has not started. One whose turn comes too late fails with `Overloaded`.
        """
        future: Future[T] = Future()
        with self._lock:
            if len(self._waiting) >= MAX_WAITING:
                raise Overloaded(f"the judge is overloaded: {MAX_WAITING} questions are waiting")
            if self._unfinished.total() >= self._workers and self._expected_seconds(kind) > timeout:
                raise Overloaded(f"the judge is overloaded, and would not answer within {timeout:g} s")
            self._waiting[future] = _Job(kind, work, time.monotonic() + timeout)
            self._unfinished[kind] += 1
        future.add_done_callback(self._forget)
        self._threads.submit(self._run_next)
        return future

    def close(self) -> None:
        self._threads.shutdown()

    def _expected_seconds(self, kind: str) -> float:
        backlog = sum(count * self._usual_seconds.get(other, 0) for other, count in self._unfinished.items())
        return _MARGIN * (backlog / self._workers + self._usual_seconds.get(kind, 0))

    def _forget(self, future: Future[T]) -> None:
        with self._lock:
            if job := self._waiting.pop(future, None):
                self._unfinished[job.kind] -= 1

    def _run_next(self) -> None:
        with self._lock:
            if not self._waiting:
                return
            future = next(iter(self._waiting))
            job = self._waiting.pop(future)
        try:
            if future.set_running_or_notify_cancel():
                future.set_result(self._run(job))
        except Exception as error:
            future.set_exception(error)
        finally:
            with self._lock:
                self._unfinished[job.kind] -= 1

    def _run(self, job: _Job[T]) -> T:
        started = time.monotonic()
        if started >= job.deadline:
            raise Overloaded("the judge is overloaded, and the question's time ran out while it waited")
        result = job.work()
        seconds = time.monotonic() - started
        # Rising from zero, so that one slow first call does not turn the next callers away.
        usual = self._usual_seconds.get(job.kind, 0)
        self._usual_seconds[job.kind] = usual + _SMOOTHING * (seconds - usual)
        return result
