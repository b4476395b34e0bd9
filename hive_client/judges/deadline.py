"""A true deadline for a call that may never return."""

import contextvars
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future, wait
from typing import Any, TypeVar

from hive_client.errors import JudgeTimeout

MAX_OVERDUE = 8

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


def polls(seconds: float, longest: float) -> Iterator[float]:
    """The waits, none over `longest`, that make up `seconds`. There is always one."""
    give_up = time.monotonic() + seconds
    yield min(seconds, longest)
    while (left := give_up - time.monotonic()) > 0:
        yield min(left, longest)


class Deadline:
    """A thread cannot be stopped, so an overdue call is left behind, and no more start while too many are."""

    def __init__(self, seconds: float) -> None:
        self.seconds = seconds
        self._overdue: set[Future[Any]] = set()

    def call(self, call: Callable[[], Outcome]) -> Outcome:
        if len(self._overdue) >= MAX_OVERDUE:
            raise JudgeTimeout(f"{MAX_OVERDUE} earlier questions are still unanswered")
        future = in_thread(call)
        if not wait([future], self.seconds).done:
            self._overdue.add(future)
            future.add_done_callback(self._overdue.discard)
            raise JudgeTimeout(f"no answer within {self.seconds:g} s")
        return future.result()
