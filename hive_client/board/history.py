"""Reads a run from its log, at any moment of it: what did this agent know, and why?"""

import os
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from itertools import takewhile
from pathlib import Path
from typing import Self

from hive_client.board.fold import apply, quoted_notes
from hive_client.board.state import State
from hive_client.board.store import Store
from hive_client.errors import BoardError, HiveError, NotFound
from hive_client.inputs import shown
from hive_client.questions import Relation
from hive_client.records import Dispute, Event, Item, Member, Note, Run, Spoke
from hive_client.rules.inbox import item_of
from hive_client.rules.relating import dispute_record
from hive_client.star.visibility import view


@contextmanager
def reporting_damage() -> Iterator[None]:
    """Put around code that reads events' data. SQLite keeps no checksums, so a file can be damaged and still open."""
    try:
        yield
    except HiveError:
        raise
    except (LookupError, TypeError, AttributeError, ValueError, ArithmeticError) as error:
        raise BoardError(f"the board is damaged: an event lacks what it should hold ({shown(error)})") from error


@dataclass(frozen=True)
class Held:
    note: Note
    how: str
    """`wrote`, `repeated`, or the type of the item that it came in."""
    since: int
    uncorrected: bool
    """The note is retired, and the agent has not been told."""


@dataclass(frozen=True)
class Moment:
    """The board just after event `seq`."""

    seq: int
    at: float
    run: Run
    agents: list[Member]
    notes: list[Note]
    disputes: list[Dispute]
    spokes: list[Spoke]
    held: dict[str, list[Held]]


@dataclass
class JudgedPassage:
    text: str
    note: int | None
    reason: str | None
    """Why it stayed private."""
    answers: list[Event]
    """Its `publish`, `relate`, `deliver` and `failed` events, in order."""


@dataclass
class Spoken:
    """A message, with what the judge saw and answered. One with no passages is empty or not yet judged."""

    id: int
    at: float
    agent: str
    focus: str
    source: str
    text: str
    passages: list[JudgedPassage] = field(default_factory=list)


class History:
    """A copy of a log, which does not change as the run goes on."""

    def __init__(self, events: Iterable[Event]) -> None:
        self.events = list(events)
        if not self.events or self.events[0].type != "opened":
            raise BoardError("the board holds no run")
        self.run = self._state(1).run

    @classmethod
    def open(cls, board: str | os.PathLike[str]) -> Self:
        """Read a board file without changing it, even while its run is going."""
        with closing(Store(Path(board), read_only=True)) as store:
            return cls(store.after(0))

    @reporting_damage()
    def at(self, seq: int | None = None) -> Moment:
        """The board just after this event; by default, the last."""
        state = self._state(seq)
        notes = {id: view(state, None, id) for id in state.notes}
        return Moment(
            seq=state.seq,
            at=self.events[state.seq - 1].at,
            run=state.run,
            agents=[seat.member for seat in state.seats.values()],
            notes=list(notes.values()),
            disputes=[dispute_record(state, id) for id in state.disputes],
            spokes=list(state.spokes.values()),
            held={
                name: [Held(notes[id], how, since, id in seat.owed) for id, (since, how) in seat.holds.items()]
                for name, seat in state.seats.items()
            },
        )

    @reporting_damage()
    def items(self) -> list[tuple[Event, Item]]:
        """Every item as it was handed over, with the event that says to whom and when."""
        state, items = State(), []
        for event in self.events:
            apply(state, event)
            if event.type == "item":
                items.append((event, item_of(state, event)))
        return items

    @reporting_damage()
    def messages(self) -> list[Spoken]:
        focuses: dict[str | None, str] = {}
        messages: dict[int, Spoken] = {}
        answers: dict[tuple[int, int], list[Event]] = {}
        places: dict[int, tuple[int, int]] = {}
        for event in self.events:
            data = event.data
            place = (data["message"], data["passage"]) if "passage" in data else places.get(data.get("note", 0))
            if event.type == "joined":
                focuses[event.agent] = data["focus"]
            elif event.type == "said":
                agent, focus = event.agent or "", focuses[event.agent]
                messages[event.seq] = Spoken(event.seq, event.at, agent, focus, data["source"], data["text"])
            elif place is None:
                continue
            elif event.type in ("publish", "relate", "deliver", "failed"):
                answers.setdefault(place, []).append(event)
            elif event.type == "note":
                places[event.seq] = place
            elif event.type == "judged":
                spoken, own = messages[place[0]], answers.setdefault(place, [])
                spoken.passages.append(JudgedPassage(data["text"] or spoken.text, data["note"], data["reason"], own))
            elif event.type == "rechecked" and data["note"]:
                passage = messages[place[0]].passages[place[1]]
                passage.note, passage.reason = data["note"], None
        return list(messages.values())

    @reporting_damage()
    def marks(self) -> dict[tuple[int, int], bool | Relation]:
        """Verdicts as a person corrected them, by the `seq` of the answer and the entry's index (0 for publish)."""
        marked = (event.data for event in self.events if event.type == "marked")
        latest = {(data["answer"], data["index"]): data["label"] for data in marked}
        return {place: label for place, label in latest.items() if label is not None}

    @reporting_damage()
    def why(self, id: int) -> list[Event]:
        """All that happened to a message or note, or to the note in an item: answers, retirements and deliveries."""
        if not 1 <= id <= len(self.events) or self.events[id - 1].type not in ("said", "note", "item"):
            raise NotFound(f"{id} is not a message, note or item on this board")
        subject = self.events[id - 1]
        if envelope := subject.data.get("envelope"):
            return [self.events[envelope - 1], subject]
        if subject.type == "item":
            subject = self.events[subject.data["note"] - 1]
        message = subject.data.get("message", subject.seq)
        ids = {message}
        found = []
        for event in self.events[message - 1 :]:
            data = event.data
            if (event.type == "note" and data["message"] == message) or (
                event.type == "disputed" and ids & {data["earlier"], data["later"]}
            ):
                ids.add(event.seq)
            if ids & _mentioned(event):
                found.append(event)
        return found

    def _state(self, seq: int | None) -> State:
        if seq is not None and not 1 <= seq <= len(self.events):
            raise NotFound(f"there is no event {seq}; this board has {len(self.events)}")
        state = State()
        for event in takewhile(lambda event: seq is None or event.seq <= seq, self.events):
            apply(state, event)
        return state


def _mentioned(event: Event) -> set[int | None]:
    data = event.data
    ids = {event.seq, *(data.get(name) for name in ("message", "by", "dispute")), *quoted_notes(event)}
    ids.update(data.get("notes", ()), data.get("body", {}).get("notes", ()))
    ids.update(each.get("note") for each in data.get("answers", ()) if each.get("relation") != "none")
    return ids
