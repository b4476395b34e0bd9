"""What `Hive` and `Agent` need of a board, whether it is a local file or on a hub."""

from collections.abc import Mapping, Sequence
from typing import Any, Protocol

from hive_client.questions import SAID
from hive_client.records import Envelope, Event, Item, Member, Note, Receives, Run, Spoke


class Backend(Protocol):
    """Arguments are JSON values, results are `records`, errors are `HiveError`s, and any thread may call.

    `agent` is who is calling: a hub takes it from the token. Where it may be None, that is the board's owner, who sees
    everything. A call that is repeated with the same `key` is stored once, and gives the same result.
    """

    def run(self) -> Run: ...

    def join(
        self,
        agent: str,
        focus: str | None = None,
        *,
        receives: Receives | None = None,
        critic: bool | None = None,
        tools: Sequence[str] | None = None,
    ) -> Member:
        """Join, resume or change focus. None keeps what is stored. The keyword arguments are for the owner to set."""

    def leave(self, agent: str) -> None: ...

    def say(
        self, agent: str, text: str, *, source: str = SAID, replaces: int | None = None, key: str | None = None
    ) -> int:
        """Store a message for the gates, and return its id."""

    def inbox(self, agent: str, *, wait: float = 0, ack: bool = True) -> list[Item]:
        """Items not yet acknowledged, waiting up to `wait` seconds for one."""

    def ack(self, agent: str, items: Sequence[int]) -> None: ...

    def agents(self, agent: str | None = None) -> list[Member]: ...

    def notes(self, agent: str | None = None, *, query: str | None = None, limit: int | None = None) -> list[Note]:
        """The latest `limit` notes, oldest first; or with a query the standing notes that match, best first."""

    def events(self, agent: str | None = None, *, after: int = 0, limit: int = 1000, wait: float = 0) -> list[Event]:
        """The log past sequence number `after`, waiting up to `wait` seconds for an event."""

    def resolve(self, agent: str | None = None, *, keep: int) -> None:
        """Settle the disputes of a note in its favour. For the owner, a lead or the supervisor."""

    def settle(self, timeout: float | None = None) -> bool:
        """Wait until all that was said before this call has been judged. False if the time ran out."""

    def send(self, agent: str, to: str, body: Mapping[str, Any], *, key: str | None = None) -> Envelope:
        """Send one of `star.bodies.Body`."""

    def act(self, agent: str, action: Mapping[str, Any], *, key: str | None = None) -> int:
        """Record one of `star.bodies.Action`, and return its id."""

    def collect(self, agent: str, assignments: Sequence[int] | None = None, *, wait: float = 0) -> list[Spoke]:
        """These assignments, or all, after waiting up to `wait` seconds until none is open."""

    def read_artifact(self, agent: str | None, id: str) -> str: ...

    def close(self) -> None: ...
