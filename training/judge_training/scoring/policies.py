"""Four ways of sharing a run's messages. Each says who is handed what; `compare` scores that against the labels."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from hive_client.questions import SAID, Judge
from hive_client.text import PASSAGE_CHARS, clip
from judge_training.runs import Message, Run
from judge_training.runs.playback import play
from judge_training.runs.questions import LEAD

_TAG = re.compile(
    r"^[ \t>*_#-]{0,10}(?:found|finding|root cause|dead[ _-]end|decision|blocker|blocked|correction)[*_]{0,2}:",
    re.IGNORECASE | re.MULTILINE,
)


@dataclass(frozen=True)
class Handed:
    receiver: str
    text: str
    """What enters the receiver's context."""
    carries: frozenset[int]
    """The ids of the messages that it passes on."""
    takes_back: frozenset[int] = frozenset()
    """The ids of the messages that it says no longer hold."""


def judged(run: Run, judge: Judge) -> Iterator[Handed]:
    """The real board, with all its rules."""
    turns = play(run, judge)
    recorded = {turn.said: turn.message.id for turn in turns}
    for turn in turns:
        for receiver, item in turn.received:
            own = frozenset({recorded[item.note.message]})
            others = frozenset(recorded[note.message] for note in item.others)
            if item.type == "correction":
                yield Handed(receiver, str(item), own, takes_back=others)
            else:
                yield Handed(receiver, str(item), own | others)


def broadcast(run: Run) -> Iterator[Handed]:
    """Every message goes to every other agent."""
    for message in run.messages:
        yield from _to_siblings(run, message)


def parent_only(run: Run) -> Iterator[Handed]:
    """An agent's last words are its report to the parent, which briefs the agents that have not yet started."""
    reports = {message.agent: index for index, message in enumerate(run.messages) if message.source == SAID}
    starts = {message.agent: index for index, message in reversed(list(enumerate(run.messages)))}
    for author, index in reports.items():
        later = (name for name, start in starts.items() if start > index)
        for receiver in dict.fromkeys([LEAD, *later]):
            if receiver != author:
                yield _forwarded(run.messages[index], receiver)


def tagged(run: Run) -> Iterator[Handed]:
    """Prose with a line that starts with a tag such as `FOUND:` goes to every other agent."""
    for message in run.messages:
        if message.source == SAID and _TAG.search(message.text):
            yield from _to_siblings(run, message)


def _to_siblings(run: Run, message: Message) -> Iterator[Handed]:
    return (_forwarded(message, name) for name in run.agents if name != message.agent)


def _forwarded(message: Message, receiver: str) -> Handed:
    # A tool result is cut as the board cuts it, so that long output does not flatter the judge.
    text = message.text if message.source == SAID else clip(message.text, PASSAGE_CHARS)
    return Handed(receiver, f"{message.agent}: {text}", frozenset({message.id}))
