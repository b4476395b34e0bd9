"""One process at a time runs a board's gates, so each message is judged once, in the order it was said."""

import os
import time

from hive_client.board.live import Board

RENEW_MARGIN = 3.0
TERM_MARGIN = 5.0


class Lease:
    def __init__(self, board: Board, question_seconds: float) -> None:
        self._board = board
        self._question_seconds = question_seconds
        self._owner = os.urandom(8).hex()
        self._until = 0.0
        self._closed = False

    def hold(self) -> bool:
        """Take or extend the lease for long enough to ask one question. False while another process has it."""
        if self._until - time.time() > self._question_seconds + RENEW_MARGIN:
            return True
        with self._board.read():
            if self._held_by_another():
                return False
        with self._board.write() as transaction:
            if self._closed or self._held_by_another():
                return False
            until = transaction.now + self._question_seconds + TERM_MARGIN
            self._board.store.set_lease(self._owner, until)
        self._until = until
        return True

    def release(self) -> None:
        if self._until:
            self._give_up()

    def close(self) -> None:
        """Any thread may call it. The lease is not taken again, so the next process need not wait for it."""
        self._closed = True
        self._give_up()

    def _give_up(self) -> None:
        self._until = 0.0
        with self._board.write():
            owner, until = self._board.store.lease()
            if owner == self._owner and until:
                self._board.store.set_lease(self._owner, 0.0)

    def _held_by_another(self) -> bool:
        owner, until = self._board.store.lease()
        return owner != self._owner and until > time.time()
