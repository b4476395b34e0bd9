"""An open board: the store, and a state that is kept level with it, for any number of threads and processes."""

import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, TypeVar

from hive_client.board.fold import apply
from hive_client.board.state import State
from hive_client.board.store import Store
from hive_client.errors import BoardError, HiveError
from hive_client.records import Event

POLL_SECONDS = 0.05
"""How often a waiting thread looks for other processes' events. This process's own wake it at once."""

Found = TypeVar("Found")


@dataclass
class _Transaction:
    store: Store
    state: State
    now: float
    emitted: list[Event] = field(default_factory=list)

    def emit(self, type: str, agent: str | None, /, *, key: str | None = None, **data: Any) -> Event:
        event = Event(self.state.seq + 1, self.now, type, agent, data)
        self.emitted.append(event)
        self.store.append(event, key)
        apply(self.state, event)
        return event


class Board:
    def __init__(self, store: Store, on_commit: Callable[[Sequence[Event]], None]) -> None:
        self.store = store
        """Use it only inside `read` or `write`."""
        self._on_commit = on_commit
        self._state = State()
        self._changed = threading.Condition()
        self._closed = False

    @contextmanager
    def read(self) -> Iterator[State]:
        with self._changed:
            self._check_open()
            yield self._catch_up()

    @contextmanager
    def write(self) -> Iterator[_Transaction]:
        with self._changed:
            self._check_open()
            transaction = _Transaction(self.store, self._state, time.time())
            try:
                self.store.begin()
                transaction.now = time.time()
                self._catch_up()
                yield transaction
                self.store.commit()
            except BaseException:
                self.store.rollback()
                if transaction.emitted:
                    self._state = State()  # it ran ahead of the file, so it is read anew
                raise
            if transaction.emitted:
                self._changed.notify_all()
        if transaction.emitted:
            self._on_commit(transaction.emitted)

    def try_append(self, rule: Callable[[_Transaction], Event]) -> Event | None:
        """Apply a rule that emits exactly one event, in one statement where `write` takes four.

        Each statement lets go of the interpreter, which a busy thread is slow to give back. The state may be behind
        the file, and the store then refuses the event. After any refusal this gives None: use `write`, which knows.
        """
        with self._changed:
            self._check_open()
            try:
                event = rule(_Transaction(self.store, self._state, time.time()))
            except HiveError:
                return None
            except BaseException:
                self._state = State()  # an interrupt may have left the event half applied
                raise
            self._changed.notify_all()
        self._on_commit([event])
        return event

    def wait_for(self, look: Callable[[State], Found], timeout: float) -> Found:
        """Call `look` until its result is true or the time is up, and return the last result."""
        give_up = time.monotonic() + timeout
        with self._changed:
            while True:
                self._check_open()
                found, left = look(self._catch_up()), give_up - time.monotonic()
                if found or left <= 0:
                    return found
                self._changed.wait(min(left, POLL_SECONDS))

    def close(self) -> None:
        with self._changed:
            self._closed = True
            self._state = State()
            self.store.close()
            self._changed.notify_all()

    def _check_open(self) -> None:
        if self._closed:
            raise BoardError(f"board {self.store.name} is closed")

    def _catch_up(self) -> State:
        try:
            for event in self.store.after(self._state.seq):
                apply(self._state, event)
        except BaseException:
            self._state = State()  # an interrupt may have left an event half applied
            raise
        return self._state
