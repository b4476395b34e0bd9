"""A true deadline for a call that may never return."""

import contextvars
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from typing import Any, TypeVar

from hive_client.errors import JudgeTimeout

MAX_OVERDUE = 8
_MEANWHILE_SECONDS = 0.25

Outcome = TypeVar("Outcome")


def in_thread(call: Callable[[], Outcome]) -> Future[Outcome]:
    """Run on a daemon thread. An executor's threads are joined at exit, so one hung call would hang the program."""
    future: Future[Outcome] = Future()
    future.set_running_or_notify_cancel()

    def run() -> None:
        try:
            future.set_result(call())
        except BaseException as error:
            future.set_exception(error)

    threading.Thread(target=contextvars.copy_context().run, args=(run,), name="hive-call", daemon=True).start()
    return future


def in_threads(calls: Iterable[Callable[[], Outcome]], at_once: int) -> list[Outcome]:
    """The outcomes, in order. No call starts after one has been seen to fail."""
    futures: list[Future[Outcome]] = []
    running: set[Future[Outcome]] = set()
    for call in calls:
        if len(running) >= at_once:
            done, running = wait(running, return_when=FIRST_COMPLETED)
            for future in done:
                future.result()
        futures.append(in_thread(call))
        running.add(futures[-1])
    return [future.result() for future in futures]


def polls(seconds: float, longest: float) -> Iterator[float]:
    """The waits, none over `longest`, that make up `seconds`. There is always one."""
    give_up = time.monotonic() + seconds
    yield min(seconds, longest)
    while (left := give_up - time.monotonic()) > 0:
        yield min(left, longest)


class Deadline:
    """A thread cannot be stopped, so an overdue call is left behind, and no more start while too many are.

    `meanwhile` is called a few times a second, for as long as a call is waited for.
    """

    def __init__(self, seconds: float, meanwhile: Callable[[], object] = lambda: None) -> None:
        self.seconds, self._meanwhile = seconds, meanwhile
        self._overdue: set[Future[Any]] = set()

    def call(self, call: Callable[[], Outcome]) -> Outcome:
        if len(self._overdue) >= MAX_OVERDUE:
            raise JudgeTimeout(f"{MAX_OVERDUE} earlier questions are still unanswered")
        future = in_thread(call)
        for pause in polls(self.seconds, _MEANWHILE_SECONDS):
            self._meanwhile()
            if wait([future], pause).done:
                return future.result()
        self._overdue.add(future)
        future.add_done_callback(self._overdue.discard)
        raise JudgeTimeout(f"no answer within {self.seconds:g} s")
