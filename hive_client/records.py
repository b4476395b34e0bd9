"""What a board hands out. Each is a frozen dataclass of JSON values, so that it can cross a network unchanged."""

from dataclasses import dataclass
from typing import Any, Literal

from hive_client.questions import SAID, Kind
from hive_client.rendering import render
from hive_client.star.bodies import Assignment, Body, Result, Review

Receives = Literal["relevant", "all", "none"]
ItemType = Literal["note", "correction", "dispute", "verify", "message"]
SpokeState = Literal["open", "done", "failed", "stopped", "reassigned", "out_of_steps"]


@dataclass(frozen=True, kw_only=True)
class Run:
    """What is fixed when a board is made."""

    id: str
    goal: str
    shadow: bool = False
    budget: int = 40
    """How many decisions, and how many other notes, one agent may be handed in the run; a lead, from each author."""
    dispute_after: float = 60.0
    supervisor: str | None = None
    allow_peer: bool = False
    max_assignments: int = 200


@dataclass(frozen=True, kw_only=True)
class RunSummary:
    """A run, as a hub lists it."""

    id: str
    goal: str = ""
    archived: bool = False
    started: float = 0.0
    updated: float = 0.0
    messages: int = 0
    notes: int = 0
    alerts: int = 0
    problem: str | None = None
    """Why its board cannot be read."""


@dataclass(frozen=True, kw_only=True)
class Member:
    name: str
    focus: str
    receives: Receives = "relevant"
    critic: bool = False
    tools: tuple[str, ...] | None = None
    present: bool = True
    alike: tuple[str, ...] = ()
    """The agents whose focus was too like this one when it was set."""


@dataclass(frozen=True, kw_only=True)
class Note:
    id: int
    agent: str
    kind: Kind
    text: str
    message: int
    """The id that `say` returned."""
    at: float
    source: str = SAID
    retired: bool = False
    retired_by: int | None = None
    disputed: bool = False


@dataclass(frozen=True, kw_only=True)
class Dispute:
    id: int
    earlier: Note
    later: Note
    deadline: float


@dataclass(frozen=True, kw_only=True)
class Envelope:
    """A direct message. The board fills in every field but `to` and `body`."""

    id: int
    sender: str
    to: str
    body: Body
    parent_id: str | None = None
    child_id: str | None = None
    dropped: bool = False


@dataclass(frozen=True, kw_only=True)
class Spoke:
    """An assignment, and what has come of it."""

    id: int
    worker: str
    assignment: Assignment
    parent_id: str
    child_id: str
    state: SpokeState = "open"
    steps_used: int = 0
    result: Result | Review | None = None


@dataclass(frozen=True, kw_only=True)
class Item:
    """One entry of an inbox. `str(item)` is ready for a model's context."""

    id: int
    type: ItemType
    note: Note
    """The note, the one that now stands, the later side of a dispute, or the words of a message."""
    others: tuple[Note, ...] = ()
    """The retired notes, the earlier side of a dispute, or the notes that an assignment passes on."""
    holders: tuple[str, ...] = ()
    """For a lead: the agents who hold the retired notes, and whom the board cannot tell."""
    suggested: tuple[str, ...] = ()
    """For a supervisor: the workers whom the judge would have sent this note."""
    envelope: Envelope | None = None

    def __str__(self) -> str:
        return render(self)


@dataclass(frozen=True, slots=True)
class Event:
    """One row of a board's log. Its `seq` is also the id of the message, note, item or envelope that it records."""

    seq: int
    at: float
    type: str
    agent: str | None
    data: dict[str, Any]
