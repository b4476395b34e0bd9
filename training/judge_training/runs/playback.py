"""Plays a recorded run on a real board: its agents say their messages in order, and all read after each."""

from dataclasses import dataclass
from pathlib import Path

from hive_client import Agent, Hive, InvalidInput, Item, Judge, JudgeError, Note
from judge_training.runs.questions import LEAD
from judge_training.runs.records import Message, Run

EXAMPLE = Path(__file__).with_name("example.txt")

TIMEOUT = 30.0
"""No agent is waiting, so a busy judge gets far longer than it does in a live run."""

# A recorded agent cannot answer a `verify`, and the outcome should not depend on how long the playing takes.
_NEVER = 1e6
# A log may not say what the goal or a focus was, and a board needs both.
_UNKNOWN = "(not recorded)"


@dataclass(frozen=True)
class Turn:
    message: Message
    said: int
    """The message's id on the board."""
    notes: list[Note]
    """What it became, as that stood at the end of the run."""
    received: list[tuple[str, Item]]
    """What each agent read just after it."""


def play(run: Run, judge: Judge, board: Path | None = None) -> list[Turn]:
    """Raises `JudgeError` if a question goes unanswered, since the rest would pass for the judge's own silence."""
    if board and board.exists():
        raise InvalidInput(f"{board} exists already; a replay needs a new board file")
    try:
        with Hive(_or_unknown(run.goal), judge=judge, board=board, timeout=TIMEOUT, dispute_after=_NEVER) as hive:
            return _turns(run, hive)
    except InvalidInput as error:
        raise InvalidInput(f"run {run.id}: {error}") from error


def _turns(run: Run, hive: Hive) -> list[Turn]:
    agents: dict[str, Agent] = {}
    turns: dict[int, Turn] = {}
    said = 0
    for message in run.messages:
        for name in run.agents:
            if run.is_present(name, message):
                _take_focus(hive, agents, name, run.focus_of(name, message))
            elif message is run.messages[-1] and name not in agents:
                _take_focus(hive, agents, name, run.agents[name])  # It came after the last word, and is still briefed.
        before, said = said, agents[message.agent].say(message.text, source=message.source)
        hive.settle()
        if failed := next((event for event in hive.events(before) if event.type == "failed"), None):
            raise JudgeError(f"run {run.id}, message {message.id}: {failed.data['reason']}")
        received = [(name, item) for name, agent in agents.items() for item in _read_all(agent)]
        turns[said] = Turn(message, said, [], received)
    for note in hive.notes():
        turns[note.message].notes.append(note)
    return list(turns.values())


def _take_focus(hive: Hive, agents: dict[str, Agent], name: str, focus: str) -> None:
    focus = _or_unknown(focus)
    if name not in agents or agents[name].focus != focus:
        agents[name] = hive.agent(name, focus, receives="all" if name == LEAD else "relevant")
        hive.settle()


def _or_unknown(text: str) -> str:
    return text.strip() or _UNKNOWN


def _read_all(agent: Agent) -> list[Item]:
    items: list[Item] = []
    while more := agent.inbox():
        items += more
    return items
