"""One sitting: the question at hand, answers saved as they are given, and a way back."""

import time
from collections import deque
from typing import NamedTuple

from judge_training.labelling.files import LabelFiles
from judge_training.labelling.queue import is_open, origin_of, queue
from judge_training.labelling.wording import slot_id
from judge_training.runs.records import Label, Origin, Run
from judge_training.runs.slots import Slot


class Step(NamedTuple):
    """An answered question, and what it held before."""

    slot: Slot
    label: Label | None
    origin: Origin | None


class Session:
    """Not safe for threads. An answer that comes within `pause` seconds of a save waits for the next one."""

    def __init__(self, files: LabelFiles, by: str, *, review: bool = True, pause: float = 0) -> None:
        self.steps: list[Step] = []
        self._files, self._by, self._review, self._pause = files, by, review, pause
        self._unsaved: dict[str, Run] = {}
        self._save_at = time.monotonic()
        self._waiting: deque[Slot] = deque()
        self._passed_over: set[str] = set()

    @property
    def waiting(self) -> int:
        """At most this many are open now. A yes can open more."""
        return len(self._waiting)

    def current(self) -> Slot | None:
        while self._waiting and not self._is_due(self._waiting[0]):
            self._waiting.popleft()
        if not self._waiting:
            self._waiting += filter(self._is_due, queue(self._files.runs, review=self._review))
        return self._waiting[0] if self._waiting else None

    def answer(self, slot: Slot, label: Label | None) -> None:
        step = Step(slot, slot.label, slot.origin)
        self._store(slot, label, origin_of(slot, self._by))
        self.steps.append(step)
        if self._waiting and self._waiting[0] is slot:
            self._waiting.popleft()
        if slot.question == "share" and label:
            # While the message is fresh in mind.
            self._waiting.appendleft(Slot(slot.run, slot.message, "kind"))

    def pass_over(self, slot: Slot) -> None:
        """Leave it open, for another sitting."""
        self._passed_over.add(slot_id(slot))

    def undo(self) -> None:
        if self.steps:
            self._store(*self.steps[-1])
            self._waiting.appendleft(self.steps.pop().slot)

    def save(self) -> None:
        self._files.save(self._unsaved.values())
        self._unsaved, self._save_at = {}, time.monotonic() + self._pause

    def _is_due(self, slot: Slot) -> bool:
        return is_open(slot, review=self._review) and slot_id(slot) not in self._passed_over

    def _store(self, slot: Slot, label: Label | None, origin: Origin | None) -> None:
        before = slot.label, slot.origin
        slot.set_label(label, origin)
        self._unsaved[slot.run.id] = slot.run
        try:
            if time.monotonic() >= self._save_at:
                self.save()
        except BaseException:
            slot.set_label(*before)
            raise
