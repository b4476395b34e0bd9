"""The way in: a run, its agents and its board."""

import os
from collections.abc import Callable, Sequence
from typing import Self

from hive_client.agent import Agent, warn_if_alike
from hive_client.backend import Backend
from hive_client.board.history import History
from hive_client.errors import Forbidden
from hive_client.judges import DEFAULT_TIMEOUT, DEFAULT_URL
from hive_client.local import LocalBackend
from hive_client.questions import Judge
from hive_client.records import Dispute, Event, Member, Note, Receives, Run


class Hive:
    """A run's shared board. Safe for threads, and several processes may open one file.

    `judge` is a URL, with its bearer `key` if it needs one, or any object with the three methods. `timeout` is the
    deadline in seconds for each question. With no `board` file, the run lives in memory.

    The goal and the settings from `shadow` on are stored when the board is made: see `Run` for their defaults.
    Whoever opens it later may leave them out, and gets an error for giving others.
    """

    backend: Backend

    def __init__(
        self,
        goal: str | None = None,
        *,
        judge: str | Judge = DEFAULT_URL,
        board: str | os.PathLike[str] | None = None,
        key: str | None = None,
        timeout: float = DEFAULT_TIMEOUT,
        on_dispute: Callable[[Dispute], object] | None = None,
        on_alert: Callable[[Event], object] | None = None,
        shadow: bool | None = None,
        budget: int | None = None,
        dispute_after: float | None = None,
        supervisor: str | None = None,
        allow_peer: bool | None = None,
        max_assignments: int | None = None,
    ) -> None:
        self.backend = LocalBackend(
            board,
            judge=judge,
            key=key,
            timeout=timeout,
            on_dispute=on_dispute,
            on_event=(lambda event: event.type == "alert" and on_alert(event)) if on_alert else None,
            goal=goal,
            shadow=shadow,
            budget=budget,
            dispute_after=dispute_after,
            supervisor=supervisor,
            allow_peer=allow_peer,
            max_assignments=max_assignments,
        )

    @classmethod
    def over(cls, backend: Backend) -> Self:
        """The same calls on a backend that is already open, such as a hub's."""
        hive = cls.__new__(cls)
        hive.backend = backend
        return hive

    @property
    def run(self) -> Run:
        return self.backend.run()

    def agent(
        self,
        name: str,
        focus: str | None = None,
        *,
        receives: Receives | None = None,
        critic: bool | None = None,
        tools: Sequence[str] | None = None,
    ) -> Agent:
        """Join an agent, or resume the one of that name, keeping whatever is not given.

        `receives` is "relevant" (the default), "all" for a lead, or "none" for one that must stay independent.
        """
        member = self.backend.join(name, focus, receives=receives, critic=critic, tools=tools)
        if focus is not None:
            warn_if_alike(member)
        return Agent(self.backend, member)

    def agents(self) -> list[Member]:
        return self.backend.agents()

    def notes(self) -> list[Note]:
        """Every note, retired ones included, oldest first."""
        return self.backend.notes()

    def search(self, query: str, *, limit: int = 10) -> list[Note]:
        """Standing notes that share words with the query, best first."""
        return self.backend.notes(query=query, limit=limit)

    def events(self, after: int = 0, *, limit: int = 1000, wait: float = 0) -> list[Event]:
        """The log past sequence number `after`, waiting up to `wait` seconds for an event."""
        return self.backend.events(after=after, limit=limit, wait=wait)

    def history(self) -> History:
        """The run so far, to be read at any moment of it."""
        events: list[Event] = []
        while page := self.events(events[-1].seq if events else 0):
            events += page
        if events and events[-1].seq != len(events):
            raise Forbidden("a history needs the whole log, and this token sees only a part of it: use `events`")
        return History(events)

    def read_artifact(self, id: str) -> str:
        return self.backend.read_artifact(None, id)

    def resolve(self, keep: int) -> None:
        """Settle a dispute: this note stands, and those that contradict it are retired."""
        self.backend.resolve(keep=keep)

    def settle(self, timeout: float | None = None) -> bool:
        """Wait until all that has been said is judged. False if `timeout` seconds passed first."""
        return self.backend.settle(timeout)

    def close(self) -> None:
        self.backend.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
