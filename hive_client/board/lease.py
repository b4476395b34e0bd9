"""One process at a time runs a board's gates, so each message is judged once, in the order it was said."""

import os
import time
from contextlib import suppress

from hive_client.board.live import Board
from hive_client.errors import BoardError

TERM_SECONDS = 5.0
"""The longest that a killed process holds up the others."""
RENEW_MARGIN = 3.0


class Lease:
    def __init__(self, board: Board) -> None:
        self._board = board
        self._owner = os.urandom(8).hex()
        self._until = 0.0
        self._closed = False

    def hold(self) -> bool:
        """Take or extend the lease. False while another process has it."""
        if self._until - time.time() > RENEW_MARGIN:
            return True
        with self._board.read():
            if self._held_by_another():
                return False
        with self._board.write() as transaction:
            if self._closed or self._held_by_another():
                return False
            until = transaction.now + TERM_SECONDS
            self._board.store.set_lease(self._owner, until)
        self._until = until
        return True

    def renew(self) -> None:
        """For use in the middle of a step. A board that is failing will say so when the step is stored."""
        with suppress(BoardError):
            self.hold()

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
