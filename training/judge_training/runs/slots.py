"""Single labels: where each one sits in a run, how to set it without inventing others, and how to pick some out."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Literal, get_args

from hive_client.questions import KINDS, RELATIONS
from judge_training.runs.questions import LEAD, relate_cases
from judge_training.runs.records import Guess, Label, Message, Origin, Run

Question = Literal["share", "kind", "deliver", "relate"]
QUESTIONS: tuple[Question, ...] = get_args(Question)
CLASSES: dict[Question, Sequence[Label]] = {
    "share": (True, False),
    "kind": KINDS,
    "deliver": (True, False),
    "relate": RELATIONS,
}

PERSON = "person"
MODEL = "model:"
"""How `Origin.by` starts for a label that a language model proposed."""


@dataclass(frozen=True, eq=False, slots=True)
class Slot:
    """The place of one label, which may still be empty."""

    run: Run
    message: Message
    question: Question
    receiver: str = ""
    earlier: Message | None = None

    @property
    def key(self) -> str:
        about = self.earlier.id if self.earlier else self.receiver
        return self.question if self.question in ("share", "kind") else f"{self.question}:{about}"

    @property
    def label(self) -> Label | None:
        if self.earlier:
            return self.message.relation_to(self.earlier)
        if self.question == "deliver":
            return (self.message.deliver or {}).get(self.receiver)
        return self.message.share if self.question == "share" else self.message.kind

    @property
    def guess(self) -> Guess | None:
        return (self.message.guesses or {}).get(self.key)

    @property
    def origin(self) -> Origin | None:
        return (self.message.origins or {}).get(self.key)

    def set_guess(self, verdict: Label, p: float, model: str) -> None:
        guess = Guess(verdict=verdict, p=round(p, 4), model=model)
        self.message.guesses = {**(self.message.guesses or {}), self.key: guess}

    def set_label(self, label: Any, origin: Origin | None) -> None:
        """Every other label keeps its value, and what was unknown stays unknown."""
        message = self.message
        if self.earlier:
            self._set_relation(self.earlier, label)
        elif self.question == "deliver":
            message.deliver = _with(message.deliver, self.receiver, label)
        elif self.question == "kind":
            message.kind = label
        else:
            self._set_share(label)
        message.origins = _with(message.origins, self.key, origin)

    def _set_share(self, share: bool | None) -> None:
        # Whether an unlisted pair means `none` depends on this label, so those pairs are spelt out first.
        if bool(share) != bool(self.message.share):
            for later in self._before_and_after()[1]:
                if later.relate is not None:
                    later.relate.setdefault(self.message.id, later.relation_to(self.message))
        self.message.share = share

    def _set_relation(self, earlier: Message, relation: Any) -> None:
        notes = [note for note in self._before_and_after()[0] if note.share]
        relate = {note.id: self.message.relation_to(note) for note in notes} | (self.message.relate or {})
        relate[earlier.id] = relation
        self.message.relate = relate if any(relate.values()) else None

    def _before_and_after(self) -> tuple[list[Message], list[Message]]:
        place = next(index for index, message in enumerate(self.run.messages) if message is self.message)
        return self.run.messages[:place], self.run.messages[place + 1 :]


def labelled_slots(runs: Iterable[Run]) -> list[Slot]:
    """Each label that training and scoring use."""
    return [slot for run in runs for slot in _slots(run) if slot.label is not None]


def keeping(runs: Iterable[Run], wanted: Callable[[Slot], bool]) -> list[Run]:
    """Copies of these runs with only the wanted labels. A run that is left with none is left out."""
    copies = []
    for run in runs:
        if kept := list(filter(wanted, labelled_slots([run]))):
            blank = dict.fromkeys([*QUESTIONS, "origins"])
            messages = {message.id: message.model_copy(update=blank) for message in run.messages}
            copies.append(run.model_copy(update={"messages": list(messages.values())}))
            for slot in kept:
                earlier = messages[slot.earlier.id] if slot.earlier else None
                copy = Slot(copies[-1], messages[slot.message.id], slot.question, slot.receiver, earlier)
                copy.set_label(slot.label, slot.origin)
    return copies


def is_unbiased(slot: Slot) -> bool:
    """Drawn by lot, or from a run that was labelled straight through."""
    return slot.origin is None or slot.origin.random


def random_share(runs: Sequence[Run]) -> list[Run]:
    """These runs with only their unbiased labels; none, if that would be all their labels anyway."""
    picked = any(not origin.random for run in runs for m in run.messages for origin in (m.origins or {}).values())
    return keeping(runs, is_unbiased) if picked else []


def spelt(label: Label | None) -> str:
    return {True: "yes", False: "no", None: "unknown"}[label] if not isinstance(label, str) else label


def _slots(run: Run) -> Iterator[Slot]:
    for message in run.messages:
        yield Slot(run, message, "share")
        yield Slot(run, message, "kind")
        if message.is_note and message.kind != "decision":
            receivers = (name for name in message.deliver or () if name not in (LEAD, message.agent))
            yield from (Slot(run, message, "deliver", name) for name in receivers)
    by_id = {message.id: message for message in run.messages}
    for case in relate_cases([run]):
        yield from (Slot(run, by_id[case.message], "relate", earlier=by_id[id]) for id in case.earlier_ids)


def _with(mapping: dict[str, Any] | None, key: str, value: object) -> dict[str, Any] | None:
    changed = {**(mapping or {}), key: value}
    if value is None:
        del changed[key]
    return changed or None
