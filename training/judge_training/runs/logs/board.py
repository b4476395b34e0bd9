"""A board as a run. Each passage that the gates judged is one message."""

from bisect import bisect
from collections.abc import Iterator
from pathlib import Path

from hive_client.board.history import History, JudgedPassage, reporting_damage
from hive_client.records import Event
from judge_training.runs.logs.reading import record_answer
from judge_training.runs.records import ABSENT, Message, Origin, Run
from judge_training.runs.slots import PERSON, Slot


@reporting_damage()
def read_run(path: Path) -> Run:
    """The only labels are the answers that a person marked as wrong."""
    history = History.open(path)
    focuses, marks = _Focuses(history), history.marks()
    run = Run(id=history.run.id, goal=history.run.goal, agents=focuses.first, messages=[])
    notes: dict[int, Message] = {}
    answers: list[tuple[Message, Event]] = []
    for spoken in history.messages():
        for passage in spoken.passages or [JudgedPassage(spoken.text, None, None, [])] * bool(spoken.text):
            message = Message(id=len(run.messages) + 1, agent=spoken.agent, source=spoken.source, text=passage.text)
            run.messages.append(message)
            for agent in run.agents:
                _note_focus(run, message, agent, focuses.while_present(agent, spoken.id))
            answers += ((message, event) for event in passage.answers)
            if passage.note:
                notes[passage.note] = message
    first_delivers = {message.id: event for message, event in reversed(answers) if event.type == "deliver"}
    for message, event in answers:
        for index, slot in _slots(run, message, event, notes):
            mark = marks.get((event.seq, index)) if slot.question != "kind" else None
            # A note is put to the deliver gate again when an agent joins or changes focus.
            for_a_newcomer = (
                slot.question == "deliver"
                and event is not first_delivers[message.id]
                and not run.is_present(slot.receiver, message)
            )
            if (slot.guess or for_a_newcomer) and mark is None:
                continue
            record_answer(slot, event.data, index)
            if slot.question == "deliver":
                _note_focus(run, message, slot.receiver, focuses.at(slot.receiver, event.seq))
            if mark is not None:
                slot.set_label(mark, Origin(by=PERSON))
    return run


def _slots(run: Run, message: Message, event: Event, notes: dict[int, Message]) -> Iterator[tuple[int, Slot]]:
    if event.type == "publish":
        yield 0, Slot(run, message, "share")
        yield 0, Slot(run, message, "kind")
    for index, answer in enumerate(event.data.get("answers", ())):
        if event.type == "deliver":
            yield index, Slot(run, message, "deliver", answer["agent"])
        elif (earlier := notes.get(answer["note"])) and earlier.id < message.id:
            yield index, Slot(run, message, "relate", earlier=earlier)


def _note_focus(run: Run, message: Message, agent: str, focus: str) -> None:
    if focus != run.focus_of(agent, message):
        message.focuses = {**(message.focuses or {}), agent: focus}


class _Focuses:
    def __init__(self, history: History) -> None:
        self._moves: dict[str, list[Event]] = {}
        for event in history.events:
            if event.type in ("joined", "left"):
                self._moves.setdefault(event.agent or "", []).append(event)
        self.first: dict[str, str] = {name: moves[0].data["focus"] for name, moves in self._moves.items()}

    def at(self, agent: str, seq: int) -> str:
        return next(str(move.data["focus"]) for move in reversed(self._before(agent, seq)) if move.type == "joined")

    def while_present(self, agent: str, seq: int) -> str:
        moves = self._before(agent, seq)
        return self.at(agent, seq) if moves and moves[-1].type == "joined" else ABSENT

    def _before(self, agent: str, seq: int) -> list[Event]:
        moves = self._moves[agent]
        return moves[: bisect(moves, seq, key=lambda event: event.seq)]
