"""onnxruntime's helper threads speed up a lone pass. Once passes fill every core, they only wait for one another.

A session's threads are fixed when it is made, and a second session would hold the weights again. So under load each
helper is given a job that does nothing but wait. A pass that finds no helper free does all of its work itself.
"""

import threading
import weakref
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from queue import SimpleQueue
from typing import Any

import numpy as np


class Helpers:
    """Those of `sessions`, which have `threads` each. `cancelled` are run options with which a run ends at once."""

    def __init__(self, sessions: Sequence[Any], threads: int, cpus: int, cancelled: Any) -> None:
        self._session_of_each = list(sessions) * (threads - 1)
        self._cpus, self._cancelled = cpus, cancelled
        self._lock = threading.Lock()
        self._passes = 0
        self._needed = threading.Event()
        self._jobs: list[object] = []
        self._ended: SimpleQueue[object] = SimpleQueue()

    @contextmanager
    def one_pass(self) -> Iterator[None]:
        try:
            with self._lock:
                self._passes += 1
                if self._passes >= self._cpus and not self._jobs:
                    self._rest()
            yield
        finally:
            with self._lock:
                self._passes -= 1
                # Not as soon as one core is free: its next pass is a moment away.
                if 2 * self._passes < self._cpus:
                    self._wake()

    def _rest(self) -> None:
        self._needed.clear()
        for session in self._session_of_each:
            self._jobs.append(self._start_job(session))

    def _start_job(self, session: Any) -> object:
        needed, caller = self._needed, threading.get_ident()

        def wait(*_: object) -> None:
            if threading.get_ident() != caller:  # A pool whose queue is full runs a job on the caller's thread.
                needed.wait()

        session.run_async(None, {"ids": np.zeros((1, 1), dtype=np.int64)}, wait, None, self._cancelled)
        # Only when `wait` is dropped has the helper left Python. To free the session any sooner would deadlock.
        return weakref.ref(wait, self._ended.put)

    def _wake(self) -> None:
        self._needed.set()
        for _ in self._jobs:
            self._ended.get()
        self._jobs.clear()
