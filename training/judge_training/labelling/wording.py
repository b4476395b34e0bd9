"""A question as a labeller gets it: what the judge saw and nothing more, with what each answer means."""

import hashlib
from contextlib import suppress
from typing import NamedTuple

from pydantic import TypeAdapter, ValidationError

from hive_client.errors import InvalidInput
from hive_client.inputs import shown
from hive_client.text import plain
from judge_training.runs.records import Label, spelt_plainly
from judge_training.runs.slots import CLASSES, Question, Slot, spelt


class Choice(NamedTuple):
    label: Label
    key: str
    meaning: str

    @property
    def name(self) -> str:
        return spelt(self.label)


CANNOT_TELL = "unknown"

ASKS: dict[Question, str] = {
    "share": "Would this message help the other agents, who have not seen it?",
    "kind": "What kind of message is this?",
    "deliver": "Does this note matter to an agent with this focus?",
    "relate": "What does the later note do to the earlier one?",
}

_CHOICES: dict[Question, list[Choice]] = {
    "share": [
        Choice(True, "y", "It states something seen or checked that would change what another agent does or believes"),
        Choice(False, "n", "A plan, narration, a bare guess, a private slip, an order, or ordinary tool output"),
    ],
    "kind": [
        Choice("finding", "1", "A fact about the problem, its fix or the environment"),
        Choice("dead_end", "2", "An approach that failed, or an explanation that was ruled out"),
        Choice("decision", "3", "A settled choice that the team must respect; not one's own next step"),
        Choice("blocker", "4", "Something outside the agent's control that stops progress now"),
        Choice("other", "5", "Routine progress, and all else"),
    ],
    "deliver": [
        Choice(True, "y", "That agent would act differently, save effort or avoid a trap"),
        Choice(False, "n", "It would carry on as before, whatever words the two have in common"),
    ],
    "relate": [
        Choice("supersedes", "1", "The earlier note no longer holds, and the later one says why"),
        Choice("contradicts", "2", "The opposite claim, unexplained; both cannot be true"),
        Choice("supports", "3", "Confirms it, or adds evidence or detail"),
        Choice("none", "4", "Another subject, or the same words about another file, version or host"),
    ],
}
_BOOLEAN = TypeAdapter(bool)


def choices(slot: Slot) -> list[Choice]:
    """What is shared is never `other`."""
    return [choice for choice in _CHOICES[slot.question] if not (choice.label == "other" and slot.message.share)]


def seen(slot: Slot) -> dict[str, str]:
    """What the judge is given for this question, by caption. Half an emoji, or a terminal code, cannot be shown."""
    return {caption: plain(text) for caption, text in _given(slot).items()}


def _given(slot: Slot) -> dict[str, str]:
    run, message = slot.run, slot.message
    if slot.earlier:
        authors = "one agent" if slot.earlier.agent == message.agent else "two different agents"
        return {"Goal": run.goal, "Written by": authors, "Earlier note": slot.earlier.text, "Later note": message.text}
    if slot.question == "deliver":
        return {"Kind": message.note_kind, "Note": message.text, "Focus": run.focus_of(slot.receiver, message)}
    focus = run.focus_of(message.agent, message)
    return {"Goal": run.goal, "Sender's focus": focus, "Source": message.source, "Message": message.text}


def slot_id(slot: Slot) -> str:
    """Names a question for good. It starts with a letter, so that no spreadsheet takes it for a number."""
    return (
        "q"
        + hashlib.sha256(ascii((slot.run.id, slot.message.id, slot.key, slot.message.text)).encode()).hexdigest()[:16]
    )


def parse_label(question: Question, text: str) -> Label | None:
    """A label as people type it. None is `unknown`: somebody looked, and could not tell."""
    word = spelt_plainly(text.strip().strip("'\"`*."))
    if word in (CANNOT_TELL, "?", "unsure", "null"):
        return None
    if question in ("share", "deliver"):
        with suppress(ValidationError):
            return _BOOLEAN.validate_python(str(word).replace(",", ".").removesuffix(".00").removesuffix(".0"))
    for label in CLASSES[question]:
        if label == word:
            return label
    allowed = ", ".join([*map(spelt, CLASSES[question]), CANNOT_TELL])
    raise InvalidInput(f"{shown(text)} is not a label for {question}; use one of {allowed}")
