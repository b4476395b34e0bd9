"""The runs that a server hosts. A board is opened when it is needed, and closed when idle."""

import asyncio
import secrets
import threading
import time
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import partial
from typing import Any, TypeVar
from weakref import WeakValueDictionary

from anyio import to_thread
from prometheus_client import CollectorRegistry, Counter, Gauge

from hive_client import LocalBackend
from hive_client.errors import Archived, BoardError, InvalidInput
from hive_client.questions import Judge
from hive_client.records import Event, Item, Run, RunSummary
from hive_client.rules.members import checked_settings
from judge_server.home import Home
from judge_server.hub.changes import Changes
from judge_server.hub.folders import RunFolder, finish_removals, run_folders
from judge_server.hub.tokens import Tokens

JUDGE_SECONDS = 10.0
"""Longer than the library's deadline: the queue is shared by every run, and no agent is waiting on it."""
IDLE_SECONDS = 300.0
MAX_OPEN_BOARDS = 200
"""Each holds three file descriptors, and a process often has 1,024."""
RECHECK_SECONDS = 15.0
"""A wait looks again this often, which keeps its board open and finds what other processes wrote."""

_SWEEP_SECONDS = 30.0
_NO_NEWS_FOR_INBOXES = frozenset({"said", "publish", "relate", "deliver", "failed", "judged", "acked", "marked"})

Found = TypeVar("Found")


@dataclass
class _Slot:
    folder: RunFolder
    backend: LocalBackend | None = None
    users: int = 0
    last_used: float = 0.0
    lock: "threading.RLock" = field(default_factory=threading.RLock)
    """Held to start using the board, so that new calls cannot keep putting off its closing."""
    released: threading.Condition = field(default_factory=threading.Condition)
    """Guards `users`."""

    def count(self, users: int) -> None:
        with self.released:
            self.users += users
            self.last_used = time.monotonic()
            self.released.notify_all()


class Hub:
    """Safe for threads. It checks no tokens: callers do, with `tokens.identify` and `Caller`."""

    def __init__(
        self, home: Home, judge: Judge, *, timeout: float = JUDGE_SECONDS, registry: CollectorRegistry | None = None
    ) -> None:
        self._root, self._judge, self._timeout = home.path / "runs", judge, timeout
        self.tokens = Tokens(home, self._root)
        self.changes = Changes()
        # A slot lasts while a call has it in hand, or its board is open.
        self._slots: WeakValueDictionary[str, _Slot] = WeakValueDictionary()
        self._slots_lock = threading.Lock()
        self._open: dict[str, _Slot] = {}
        self._closed = False
        self._sweep_now = threading.Event()
        self._counters = {
            type: Counter(f"hive_judge_{name}", meaning, registry=registry)
            for type, name, meaning in [
                ("said", "hub_messages", "Messages said on hosted boards."),
                ("item", "hub_items", "Inbox items handed to agents."),
                ("peer_forbidden", "peer_forbidden", "Messages between a star's workers that were dropped."),
                ("alert", "alerts", "Spikes of dropped messages."),
            ]
        }
        open_boards = Gauge("hive_judge_hub_open_boards", "Boards held in memory.", registry=registry)
        open_boards.set_function(lambda: len(self._open))
        finish_removals(self._root)
        threading.Thread(target=self._sweep, name="hive-hub", daemon=True).start()

    def create(self, goal: str, *, id: str | None = None, **settings: Any) -> Run:
        """Start a run with the settings of `Run`. If it exists with this id, goal and settings, give that one."""
        folder = RunFolder(self._root, secrets.token_hex(6) if id is None else id)
        settings = checked_settings({**settings, "id": folder.id, "goal": goal})
        slot = self._slot(folder.id)
        with slot.lock:
            if not slot.backend and folder.summary().problem:  # new, or left empty by a kill or a full disk
                folder.make()
                self._load(slot, **settings)
            with self.open(folder.id) as board:
                run = board.run()
        if other := next((name for name, value in settings.items() if getattr(run, name) != value), None):
            raise InvalidInput(f"run {run.id} exists already, with another `{other}`; choose a new id")
        return run

    def runs(self) -> list[RunSummary]:
        """The most recently active first."""
        return sorted((folder.summary() for folder in run_folders(self._root)), key=lambda run: -run.updated)

    def folder(self, run: str) -> RunFolder:
        """Raises `NotFound` if there is no such run."""
        folder = RunFolder(self._root, run)
        folder.require()
        return folder

    @contextmanager
    def open(self, run: str, *, archived_too: bool = False) -> Iterator[LocalBackend]:
        """A run's board, for a few calls that do not wait. Do not close or keep it. This blocks: see `call`."""
        slot = self._slot(run)
        with slot.lock:
            slot.folder.require()
            if not archived_too and slot.folder.archived:
                raise Archived(f"run {run} is archived; `hive-judge runs restore {run}` opens it again")
            backend = slot.backend or self._load(slot)
            slot.count(+1)
        try:
            yield backend
        finally:
            slot.count(-1)

    async def call(self, run: str, use: Callable[[LocalBackend], Found], *, archived_too: bool = False) -> Found:
        """`use` a run's board, off the event loop."""

        def opened() -> Found:
            with self.open(run, archived_too=archived_too) as board:
                return use(board)

        return await to_thread.run_sync(opened)

    async def wait_for(
        self,
        run: str,
        look: Callable[[LocalBackend], Found],
        seconds: float,
        *,
        archived_too: bool = False,
        ignore: Collection[str] = (),
        every: float = RECHECK_SECONDS,
    ) -> Found:
        """`call` at each change of the board until the result is true or the time is up, holding no thread between."""
        give_up = time.monotonic() + seconds
        with self.changes.watch(run, ignore) as changed:
            while True:
                changed.clear()
                found, left = await self.call(run, look, archived_too=archived_too), give_up - time.monotonic()
                if found or left <= 0 or self.changes.stopping:
                    return found
                with suppress(TimeoutError):
                    await asyncio.wait_for(changed.wait(), min(left, every))

    async def inbox(self, run: str, agent: str, wait: float = 0) -> list[Item]:
        """A long poll. It acknowledges nothing, since the reader may be gone before the items reach it."""
        return await self.wait_for(run, lambda board: board.inbox(agent, ack=False), wait, ignore=_NO_NEWS_FOR_INBOXES)

    async def settle(self, run: str, seconds: float) -> bool:
        settled = await self.call(run, LocalBackend.settling)
        # A retry that fails logs nothing, so this cannot wait on events alone.
        return await self.wait_for(run, lambda _: settled(), seconds, every=0.1)

    def archive(self, run: str) -> None:
        """Make a run read-only and free its memory."""
        self._close_and(run, lambda folder: folder.set_archived(True))

    def restore(self, run: str) -> None:
        self._close_and(run, lambda folder: folder.set_archived(False))

    def remove(self, run: str) -> None:
        """Delete all that there is of a run. Its tokens stop working."""
        self._close_and(run, RunFolder.remove)

    def close_idle(self, seconds: float = IDLE_SECONDS) -> None:
        for rank, slot in enumerate(sorted(self._open.copy().values(), key=lambda slot: -slot.last_used)):
            with slot.lock:
                idle = time.monotonic() - slot.last_used
                if not slot.users and (idle >= seconds or rank >= MAX_OPEN_BOARDS):
                    self._unload(slot)

    def close(self) -> None:
        self._closed = True
        self._sweep_now.set()
        with self._slots_lock:
            slots = list(self._slots.values())
        for slot in slots:
            self._unload(slot)

    def _slot(self, run: str) -> _Slot:
        with self._slots_lock:
            return self._slots.get(run) or self._slots.setdefault(run, _Slot(RunFolder(self._root, run)))

    def _load(self, slot: _Slot, **settings: Any) -> LocalBackend:
        if self._closed:
            raise BoardError("the hub has stopped")
        on_event = partial(self._on_event, slot.folder.id)
        slot.last_used = time.monotonic()
        slot.backend = LocalBackend(
            slot.folder.board,
            judge=self._judge,
            timeout=self._timeout,
            on_event=on_event,
            archived=slot.folder.archived,
            **settings,
        )
        self._open[slot.folder.id] = slot
        if len(self._open) > MAX_OPEN_BOARDS:
            self._sweep_now.set()
        return slot.backend

    def _unload(self, slot: _Slot) -> None:
        with slot.lock, slot.released:
            slot.released.wait_for(lambda: not slot.users)
            backend, slot.backend = slot.backend, None
            if backend:
                del self._open[slot.folder.id]
                backend.close()

    def _close_and(self, run: str, change: Callable[[RunFolder], None]) -> None:
        slot = self._slot(run)
        with slot.lock:
            self._unload(slot)
            change(slot.folder)
        self.changes.announce(run)

    def _on_event(self, run: str, event: Event) -> None:
        if counter := self._counters.get(event.type):
            counter.inc()
        self.changes.announce(run, event.type)

    def _sweep(self) -> None:
        while not self._closed:
            self._sweep_now.wait(_SWEEP_SECONDS)
            self._sweep_now.clear()
            self.close_idle()
