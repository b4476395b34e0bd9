"""Wakes coroutines when a board changes, so that waiting holds no thread."""

import asyncio
import threading
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager, suppress


class Changes:
    def __init__(self) -> None:
        self.stopping = False
        self._lock = threading.Lock()
        self._watchers: dict[str, set[Callable[[str | None], None]]] = {}

    @contextmanager
    def watch(self, run: str, ignore: Collection[str] = ()) -> Iterator[asyncio.Event]:
        """A flag that is set by each event of the run whose type is not in `ignore`."""
        loop, changed = asyncio.get_running_loop(), asyncio.Event()

        def wake(type: str | None) -> None:
            if type not in ignore:
                with suppress(RuntimeError):  # the loop has closed
                    loop.call_soon_threadsafe(changed.set)

        with self._lock:
            self._watchers.setdefault(run, set()).add(wake)
        try:
            yield changed
        finally:
            with self._lock:
                self._watchers[run].remove(wake)
                if not self._watchers[run]:
                    del self._watchers[run]

    def announce(self, run: str, type: str | None = None) -> None:
        """From any thread. With no type, every watcher of the run wakes."""
        with self._lock:
            watchers = list(self._watchers.get(run, ()))
        for wake in watchers:
            wake(type)

    def stop(self) -> None:
        """The server is stopping: every wait ends now."""
        self.stopping = True
        for run in list(self._watchers):
            self.announce(run)
