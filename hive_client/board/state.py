"""What a board's log adds up to. Only `fold.apply` changes it, so the same log always gives the same state."""

from collections import Counter, OrderedDict, deque
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, Protocol

from hive_client.errors import Forbidden, UnknownAgent
from hive_client.inputs import shown
from hive_client.records import Envelope, Event, Member, Note, Run, Spoke
from hive_client.text import WordIndex

Ids = OrderedDict[int, None]
"""A set that keeps its order. A plain dict would scan past all that it ever held, even once it is empty."""

Budget = tuple[bool, str | None]
"""One of an agent's budgets: whether it is for decisions and, for a lead, whose notes it is for."""


@dataclass(frozen=True)
class Said:
    """A message that the gates have not finished."""

    id: int
    at: float
    agent: str
    focus: str
    text: str
    source: str
    replaces: int | None
    next_passage: int = 0


@dataclass(frozen=True)
class Briefing:
    """An agent that joined or changed focus, and is yet to be judged against the standing notes."""

    id: int
    at: float
    agent: str


@dataclass(frozen=True)
class Passage:
    """What the gates judge at one time: a short message, or one part of a long one."""

    message: int
    index: int
    agent: str
    source: str
    text: str
    note: int | None = None

    @property
    def place(self) -> dict[str, Any]:
        return {"message": self.message, "passage": self.index}


@dataclass(frozen=True)
class OpenDispute:
    id: int
    earlier: int
    later: int
    deadline: float


@dataclass
class Seat:
    """All that the board knows of one agent."""

    member: Member
    wrote: list[int] = field(default_factory=list)
    holds: dict[int, tuple[int, str]] = field(default_factory=dict)
    """For each note, the event by which the agent came to hold it, and how."""
    judged: set[int] = field(default_factory=set)
    """Notes that the deliver gate has decided for the present focus."""
    offered: Ids = field(default_factory=OrderedDict)
    spent: Counter[Budget] = field(default_factory=Counter)
    owed: Ids = field(default_factory=OrderedDict)
    """Retired notes that it holds, uncorrected."""
    unreported: Ids = field(default_factory=OrderedDict)
    """Those of them that no lead has been told about."""
    corrected: dict[int, int] = field(default_factory=dict)
    """For each retired note, the event since which the agent knows."""
    disputes_to_tell: Ids = field(default_factory=OrderedDict)
    disputes_told: dict[int, int] = field(default_factory=dict)
    to_verify: Ids = field(default_factory=OrderedDict)
    verifying: dict[int, int] = field(default_factory=dict)
    """For each open dispute, the item that asked this agent to check it."""
    mail: Ids = field(default_factory=OrderedDict)
    unacked: dict[int, Event] = field(default_factory=dict)
    passed: set[int] = field(default_factory=set)
    """Notes that the supervisor passed on in an assignment."""
    artifacts: dict[str, int] = field(default_factory=dict)
    """For each artifact, the version that this agent last wrote or was passed or, as supervisor, read or passed."""
    spokes: list[int] = field(default_factory=list)
    stopped: bool = False
    unassigned_steps: int = 0
    """Taken with no assignment open, since its latest was made."""

    def budget_for(self, note: Note) -> Budget:
        """Findings cannot crowd out decisions, nor one talkative agent all else that a lead hears."""
        return note.kind == "decision", note.agent if self.member.receives == "all" else None


@dataclass
class State:
    run: Run = field(default_factory=lambda: Run(id="", goal=""))
    seq: int = 0
    seats: dict[str, Seat] = field(default_factory=dict)
    speakers: dict[int, str] = field(default_factory=dict)
    jobs: deque[Said | Briefing] = field(default_factory=deque)
    rechecks: deque[Passage] = field(default_factory=deque)
    notes: dict[int, Note] = field(default_factory=dict)
    notes_by_message: dict[int, list[int]] = field(default_factory=dict)
    notes_by_wording: dict[int, list[int]] = field(default_factory=dict)
    index: WordIndex = field(default_factory=WordIndex, compare=False)
    retired_by: dict[int, int] = field(default_factory=dict)
    suggested: dict[int, tuple[str, ...]] = field(default_factory=dict)
    disputes: dict[int, OpenDispute] = field(default_factory=dict)
    disputes_by_note: dict[int, Ids] = field(default_factory=dict)
    unescalated: dict[int, float] = field(default_factory=dict)
    """When each dispute that is in nobody's hands falls due."""
    verifiers: dict[int, str | None] = field(default_factory=dict)
    """Who has each escalated dispute to verify; None if it waits for somebody to join."""
    envelopes: dict[int, Envelope] = field(default_factory=dict)
    spokes: dict[int, Spoke] = field(default_factory=dict)
    artifacts: dict[str, int] = field(default_factory=dict)
    drops: deque[float] = field(default_factory=deque)
    alerted_at: float = 0.0
    finished: bool = False

    def seat(self, name: str) -> Seat:
        if not isinstance(name, str) or name not in self.seats:
            raise UnknownAgent(f"no agent named {shown(name)} has joined; join it with a focus first")
        return self.seats[name]

    def require_present(self, name: str) -> None:
        if not self.seat(name).member.present:
            raise Forbidden(f"{name} has left; join again under that name to go on")

    def stands(self, note: int) -> bool:
        return note not in self.retired_by

    def successors(self, note: int) -> Iterator[int]:
        """The note that retired this one, the note that retired that, and so on to one that stands."""
        while note in self.retired_by:
            note = self.retired_by[note]
            yield note

    def standing_end(self, note: int) -> int:
        return [note, *self.successors(note)][-1]

    def named_by(self, id: int) -> list[int]:
        """Callers may give a note's id, or the id of the message that notes came from."""
        return [id] if id in self.notes else self.notes_by_message.get(id, [])

    def disputes_of(self, note: int) -> list[OpenDispute]:
        return [self.disputes[id] for id in self.disputes_by_note.get(note, ())]


class Transaction(Protocol):
    """What a rule works with. Emitted events are applied to `state` at once, and stored all together or not at all."""

    @property
    def state(self) -> State: ...

    @property
    def now(self) -> float: ...

    def emit(self, type: str, agent: str | None, /, *, key: str | None = None, **data: Any) -> Event: ...


def wording(text: str) -> str:
    """Equal for exact repeats."""
    return " ".join(text.split())
