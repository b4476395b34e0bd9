"""The backend for a board in this process. A hub serves the same one."""

import hashlib
import logging
import math
import os
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack, suppress
from dataclasses import asdict
from itertools import islice
from pathlib import Path
from typing import Any

from hive_client.board.fold_star import envelope_of
from hive_client.board.live import Board
from hive_client.board.state import State, Transaction
from hive_client.board.store import Store
from hive_client.errors import BoardError, InvalidInput, NotFound, OutOfSteps
from hive_client.gates.worker import Gates
from hive_client.inputs import checked_count, checked_message, checked_seconds, checked_text, shown
from hive_client.judges import DEFAULT_TIMEOUT, DEFAULT_URL, HttpJudge
from hive_client.questions import SAID, Judge
from hive_client.records import Dispute, Envelope, Event, Item, Member, Note, Receives, Run, Spoke
from hive_client.rules import inbox, marking, members, relating
from hive_client.star import bodies
from hive_client.star import rules as star
from hive_client.star.visibility import can_see, can_see_agent, can_see_event, view

logger = logging.getLogger("hive_client")


class LocalBackend:
    """Implements `Backend`. `settings` are the fields of `Run`; with no goal, the board must exist already.

    `on_event` is called with each event that this object stores, after the commit and on the thread that made it.
    With `archived`, the gates never run and no read is logged, so that reading the board cannot change it.
    """

    def __init__(
        self,
        board: str | os.PathLike[str] | None = None,
        *,
        judge: str | Judge = DEFAULT_URL,
        key: str | None = None,
        timeout: float = DEFAULT_TIMEOUT,
        on_dispute: Callable[[Dispute], object] | None = None,
        on_event: Callable[[Event], object] | None = None,
        archived: bool = False,
        **settings: Any,
    ) -> None:
        settings = members.checked_settings(settings)
        if not checked_seconds(timeout, "`timeout`"):
            raise InvalidInput("`timeout` must be more than 0")
        self._timeout, self._on_event, self._archived = timeout, on_event, archived
        with ExitStack() as resources:
            if isinstance(judge, str):
                judge = resources.enter_context(HttpJudge(judge, key=key, timeout=timeout))
            elif not all(callable(getattr(judge, question, None)) for question in ("publish", "deliver", "relate")):
                raise InvalidInput(f"the judge must be a URL or have publish, deliver and relate, not {shown(judge)}")
            path = None if board is None or board == ":memory:" else Path(board)
            self._board = Board(Store(path, create=path is None or "goal" in settings), self._notify)
            resources.callback(self._board.close)
            with self._board.read():
                pass  # reads a long log before taking the write lock
            with self._board.write() as tx:
                members.open_run(tx, settings)
            self._run = tx.state.run
            self._gates = Gates(self._board, judge, timeout, on_dispute)
            resources.callback(self._gates.close)
            if archived:
                self._gates.close()
            self._resources = resources.pop_all()
        self._gates.wake_if_needed(tx.state)

    def run(self) -> Run:
        return self._run

    def join(
        self,
        agent: str,
        focus: str | None = None,
        *,
        receives: Receives | None = None,
        critic: bool | None = None,
        tools: Sequence[str] | None = None,
    ) -> Member:
        with self._board.write() as tx:
            member = members.join(tx, agent, focus, receives=receives, critic=critic, tools=tools)
        self._gates.wake_if_needed(tx.state)
        return member

    def leave(self, agent: str) -> None:
        with self._board.write() as tx:
            members.leave(tx, agent)
        self._gates.wake_if_needed(tx.state)

    def say(
        self, agent: str, text: str, *, source: str = SAID, replaces: int | None = None, key: str | None = None
    ) -> int:
        text, source = checked_message(text, source)

        def rule(tx: Transaction, key: str | None) -> Event:
            return members.say(tx, agent, text, source, replaces, key)

        if event := self._board.try_append(lambda tx: rule(tx, _stored_key(agent, key))):
            self._gates.wake()
            return event.seq
        return self._once(agent, key, {"text": text, "source": source, "replaces": replaces}, rule).seq

    def inbox(self, agent: str, *, wait: float = 0, ack: bool = True) -> list[Item]:
        def has_items(state: State) -> bool:
            self._gates.wake_if_needed(state)
            return inbox.has_items(state, agent)

        give_up = time.monotonic() + checked_seconds(wait, "`wait`")
        while self._board.wait_for(has_items, give_up - time.monotonic()):
            with self._board.write() as tx:
                items = inbox.read(tx, agent)
                if ack:
                    inbox.ack(tx, agent, [item.id for item in items])
            if items:
                return items
        return []

    def ack(self, agent: str, items: Sequence[int]) -> None:
        with self._board.write() as tx:
            inbox.ack(tx, agent, items)

    def item(self, event: Event) -> Item:
        """The item that an `item` event records."""
        with self._board.read() as state:
            return inbox.item_of(state, event)

    def agents(self, agent: str | None = None) -> list[Member]:
        with self._board.read() as state:
            _check_viewer(state, agent)
            return [seat.member for name, seat in state.seats.items() if can_see_agent(state, agent, name)]

    def notes(self, agent: str | None = None, *, query: str | None = None, limit: int | None = None) -> list[Note]:
        limit = limit if limit is None else checked_count(limit, "`limit`")
        with self._board.read() as state:
            _check_viewer(state, agent)
            if query is None:
                ids = list(reversed(state.notes))
            else:
                ids = state.index.ranked(checked_text(query, "the query", required=False))
            notes = (view(state, agent, id) for id in ids if can_see(state, agent, id))
            if query is None:
                return list(islice(notes, limit))[::-1]
            return list(islice((note for note in notes if not note.retired), limit))

    def events(self, agent: str | None = None, *, after: int = 0, limit: int = 1000, wait: float = 0) -> list[Event]:
        checked_count(after, "`after`")
        checked_count(limit, "`limit`", least=1)

        def visible(state: State) -> list[Event]:
            nonlocal after
            _check_viewer(state, agent)
            # Another process may have stored more since the state was read.
            known = islice(self._board.store.after(after), max(0, state.seq - after))
            after = max(after, state.seq)
            return list(islice((event for event in known if can_see_event(state, agent, event)), limit))

        return self._board.wait_for(visible, checked_seconds(wait, "`wait`"))

    def last_seq(self) -> int:
        with self._board.read() as state:
            return state.seq

    def resolve(self, agent: str | None = None, *, keep: int) -> None:
        with self._board.write() as tx:
            relating.resolve(tx, agent, keep)

    def settle(self, timeout: float | None = None) -> bool:
        return self._gates.settle(math.inf if timeout is None else checked_seconds(timeout, "`timeout`"), retry=True)

    def settling(self) -> Callable[[], bool]:
        """For callers that must not block: a check of whether all that was said before this call has been judged."""
        settled = self._gates.settling(retry=True)
        return lambda: self._board.wait_for(settled, 0)

    def mark(self, answer: int, index: int, label: marking.Label) -> int:
        """Log what entry `index` of the answer in event `answer` should have been. See `History.marks`."""
        checked_count(index, "`index`")
        with self._board.write() as tx:
            if checked_count(answer, "`answer`", least=1) > tx.state.seq:
                raise NotFound(f"there is no event {answer}")
            return marking.mark(tx, self._board.store.event(answer), index, label).seq

    def send(self, agent: str, to: str, body: Mapping[str, Any], *, key: str | None = None) -> Envelope:
        parsed = bodies.parse(body, bodies.BODIES)
        content = {"to": to, "body": asdict(parsed)}
        return envelope_of(self._once(agent, key, content, lambda tx, key: star.send(tx, agent, to, parsed, key)))

    def act(self, agent: str, action: Mapping[str, Any], *, key: str | None = None) -> int:
        parsed = bodies.parse(action, bodies.ACTIONS)
        return self._once(agent, key, asdict(parsed), lambda tx, key: star.act(tx, agent, parsed, key)).seq

    def collect(self, agent: str, assignments: Sequence[int] | None = None, *, wait: float = 0) -> list[Spoke]:
        def all_ended(state: State) -> bool:
            star.require_supervisor(state, agent, "collect")
            return all(spoke.state != "open" for spoke in star.spokes(state, assignments))

        self._board.wait_for(all_ended, checked_seconds(wait, "`wait`"))
        with self._board.read() as state:
            return star.spokes(state, assignments)

    def read_artifact(self, agent: str | None, id: str) -> str:
        with self._board.read() as state:
            version = star.artifact_version(state, agent, bodies.checked_artifact_id(id))
            content = str(self._board.store.event(version).data["content"])
        if agent is not None and agent == self._run.supervisor and not self._archived:
            with self._board.write() as tx:
                star.log_read(tx, agent, id, version)
        return content

    def close(self) -> None:
        """Give the gates a moment to finish. What is left is taken up by whoever opens the board next."""
        with self._resources, suppress(BoardError):
            if not self._archived and not self._gates.settle(2 * self._timeout + 1, retry=False):
                logger.warning("The board was closed with messages still to judge; call settle() first to wait.")

    def _once(
        self, agent: str, key: str | None, content: dict[str, Any], rule: Callable[[Transaction, str | None], Event]
    ) -> Event:
        """Apply a rule on an agent's behalf, unless its idempotency key shows that this was done before."""
        key = _stored_key(agent, key)
        try:
            with self._board.write() as tx:
                event = self._board.store.with_key(key) if key else None
                if event is None:
                    event = rule(tx, key)
                elif any({"type": event.type, **event.data}.get(name) != value for name, value in content.items()):
                    raise InvalidInput(f"that key was used for something else, in event {event.seq}")
        except OutOfSteps:
            with self._board.write() as tx:
                star.end_if_out_of_steps(tx, agent)
            raise
        self._gates.wake_if_needed(tx.state)
        return event

    def _notify(self, events: Sequence[Event]) -> None:
        for event in events:
            if event.type == "alert":
                logger.warning("Alert: %s", event.data["reason"])
            if self._on_event:
                try:
                    self._on_event(event)
                except Exception:
                    logger.exception("A callback failed on event %d", event.seq)


def _stored_key(agent: str, key: str | None) -> str | None:
    """Hashed, since a key may be long or hold a secret."""
    return None if key is None else hashlib.sha256(ascii((agent, key)).encode()).hexdigest()[:32]


def _check_viewer(state: State, agent: str | None) -> None:
    if agent is not None:
        state.seat(agent)
