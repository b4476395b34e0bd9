"""The thread that runs a board's gates. It exists only while there is work, so an idle board costs none."""

import logging
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial

from hive_client.board.lease import Lease
from hive_client.board.live import POLL_SECONDS, Board
from hive_client.board.state import Said, State
from hive_client.errors import BoardError
from hive_client.gates.asking import Asker
from hive_client.gates.steps import Steps
from hive_client.judges.deadline import Deadline
from hive_client.questions import Judge
from hive_client.records import Dispute

logger = logging.getLogger("hive_client")

LINGER_SECONDS = 30.0
"""Longer than most model calls, so that a `say` seldom has to start the thread."""


class Gates:
    def __init__(
        self, board: Board, judge: Judge, timeout: float, on_dispute: Callable[[Dispute], object] | None
    ) -> None:
        self._board = board
        self._lease = Lease(board)
        self._asker = Asker(board, judge, Deadline(timeout, self._lease.renew))
        self._steps = Steps(board, self._asker, Deadline(timeout, self._lease.renew))
        with board.read() as state:
            self._on_dispute = None if state.run.shadow else on_dispute
        self._woken = threading.Event()
        self._starting = threading.Lock()
        self._stepping = threading.RLock()
        self._timeout = timeout
        self._running = self._closed = False
        self._fault: Exception | None = None

    def wake_if_needed(self, state: State) -> None:
        """Every call on the board comes by here, which is how work left by a dead process is taken up."""
        if state.jobs or state.rechecks or state.unescalated:
            self.wake()

    def wake(self) -> None:
        with self._starting:
            self._woken.set()
            if not self._running and not self._closed:
                threading.Thread(target=self._run, name="hive-gates", daemon=True).start()
                self._running = True

    def settle(self, timeout: float, *, retry: bool) -> bool:
        return self._board.wait_for(self.settling(retry=retry), timeout)

    def settling(self, *, retry: bool) -> Callable[[State], bool]:
        """With `retry`, missed relation checks and escalations are tried now, without waiting out their pause."""
        if retry:
            self._asker.retry_at = 0.0
        self._fault = None
        with self._board.read() as state:
            said_so_far = state.seq

        def settled(state: State) -> bool:
            if self._fault:
                raise BoardError(f"the gates have stopped: {self._fault}") from self._fault
            self.wake_if_needed(state)
            waiting = state.jobs and state.jobs[0].id <= said_so_far
            return not waiting and self._next_timer(state) > time.time()

        return settled

    def close(self) -> None:
        self._closed = True
        self._woken.set()
        # A question dropped halfway would be asked again by the next process.
        if self._stepping.acquire(timeout=self._timeout):
            self._stepping.release()
        with suppress(BoardError):  # the lease then runs out by itself
            self._lease.close()

    def _run(self) -> None:
        while True:
            self._woken.clear()
            try:
                pause = self._work()
            except Exception as error:
                if not self._closed and not self._fault:
                    logger.error("The gates have stopped, and start again at the next call: %s", error)
                self._fault, pause = error, float("inf")
            idle = pause == float("inf")
            if not self._closed:
                self._woken.wait(LINGER_SECONDS if idle else pause)
            with self._starting:
                if self._closed or (idle and not self._woken.is_set()):
                    self._running = False
                    return

    def _work(self) -> float:
        """Do all that is due, and return the seconds until more will be."""
        while not self._closed:
            with self._board.read() as state:
                step, timer = self._next_step(state), self._next_timer(state)
            if step is None:
                self._lease.release()
                return max(0.0, timer - time.time())
            if not self._lease.hold():
                return POLL_SECONDS
            with self._board.read() as state:
                # Another process may have done it before it gave up the lease.
                step = self._next_step(state)
            with self._stepping:
                if step and not self._closed:
                    step()
            self._fault = None
        return 0.0

    def _next_step(self, state: State) -> Callable[[], None] | None:
        now = time.time()
        # Messages that were said before a dispute's deadline may settle it, so they go first.
        deadline = self._first_deadline(state)
        if state.jobs and state.jobs[0].at <= deadline:
            job = state.jobs[0]
            return partial(self._steps.judge_passage, job) if isinstance(job, Said) else partial(self._steps.brief, job)
        if deadline <= now or state.jobs:
            dispute = state.disputes[min(state.unescalated, key=state.unescalated.__getitem__)]
            if self._on_dispute:
                return partial(self._steps.hand_over, dispute, self._on_dispute)
            return partial(self._steps.escalate, dispute)
        return self._steps.recheck if state.rechecks and self._asker.retry_at <= now else None

    def _next_timer(self, state: State) -> float:
        return min(self._first_deadline(state), self._asker.retry_at if state.rechecks else float("inf"))

    def _first_deadline(self, state: State) -> float:
        due = min(state.unescalated.values(), default=float("inf"))
        return due if self._on_dispute else max(due, self._asker.retry_at)  # the judge picks the verifier
