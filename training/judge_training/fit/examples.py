"""Labelled runs to training batches. A batch lists each text once, however many questions use it."""

import random
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import TypedDict

from hive_client.questions import KINDS, RELATIONS, SAID
from judge_server.model.tokens import FOCUS_TOKENS, NOTE_TOKENS, Tokenizing, Window
from judge_training.fit import augment
from judge_training.runs import Run
from judge_training.runs.questions import (
    Case,
    DeliverCase,
    PublishCase,
    RelateCase,
    deliver_cases,
    publish_cases,
    relate_cases,
)

UNKNOWN = -100

_EARLIER_NOTES = 8
_REGROUP_RATE = 0.25
_MOST_SIBLINGS = 12
_TWIN_RATE = 0.08
_TWIN_CHARS = 300


class Batch(TypedDict):
    """Rows hold indices into `texts`, then a flag, then labels as indices or `UNKNOWN`."""

    texts: list[list[Window]]
    publish: list[list[int]]
    """text, from a tool, share, kind"""
    deliver: list[list[list[int]]]
    """Per note, a row for each sibling: note, focus, kind, label"""
    relate: list[list[int]]
    """later, earlier, 0, label. Who wrote them picks a bar; it must not sway the probabilities."""


class BatchBuilder:
    def __init__(self, tokenize: Tokenizing) -> None:
        self.batch = Batch(texts=[], publish=[], deliver=[], relate=[])
        self.tokens = 0
        self._tokenize = tokenize
        self._places: dict[str, int] = {}

    def add(self, case: Case) -> None:
        if isinstance(case, PublishCase):
            share = UNKNOWN if case.share is None else int(case.share)
            kind = UNKNOWN if case.kind is None else KINDS.index(case.kind)
            self.batch["publish"].append([self._place(case.text), int(case.source != SAID), share, kind])
        elif isinstance(case, DeliverCase):
            note, kind = self._place(case.note), KINDS.index(case.kind)
            self.batch["deliver"].append(
                [
                    [note, self._place(focus, FOCUS_TOKENS), kind, UNKNOWN if label is None else int(label)]
                    for focus, label in zip(case.focuses, case.labels, strict=True)
                ]
            )
        elif isinstance(case, RelateCase):
            self.batch["relate"] += (
                [self._place(case.later), self._place(earlier.text), 0, RELATIONS.index(label)]
                for earlier, label in zip(case.earlier, case.labels, strict=True)
                if label is not None
            )

    def add_twin(self, note: str, twin: str) -> None:
        """`twin` contradicts `note`. A plain repeat goes beside it, so that being a near-copy tells nothing."""
        for later, relation in ((twin, "contradicts"), (note, "supports")):
            row = [self._place(later), self._place(note), 0, RELATIONS.index(relation)]
            self.batch["relate"].append(row)

    def _place(self, text: str, limit: int = NOTE_TOKENS) -> int:
        if text not in self._places:
            self._places[text] = len(self.batch["texts"])
            windows = self._tokenize(text, limit).windows
            self.batch["texts"].append(windows)
            self.tokens += sum(map(len, windows))
        return self._places[text]


def training_batches(epochs: Sequence[Sequence[Run]], tokenize: Tokenizing, tokens: int, seed: int) -> Iterator[Batch]:
    """Batches of about `tokens` tokens. A run stays together unless it is long, since its questions share texts."""
    chance = random.Random(seed)
    names = augment.names_in(epochs[0])
    builder = BatchBuilder(tokenize)
    for run in (run for runs in epochs for run in chance.sample(runs, len(runs))):
        for case in _regrouped(_cases(augment.varied(run, names, chance)), chance):
            builder.add(case)
            if _suits_a_twin(case) and chance.random() < _TWIN_RATE:
                assert isinstance(case, PublishCase)
                if twin := augment.contradiction(case.text, chance):
                    builder.add_twin(case.text, twin)
            if builder.tokens > 3 * tokens:
                yield builder.batch
                builder = BatchBuilder(tokenize)
        if builder.tokens >= tokens:
            yield builder.batch
            builder = BatchBuilder(tokenize)
    if builder.tokens:
        yield builder.batch


def _cases(run: Run) -> Iterable[Case]:
    cases = [*publish_cases([run]), *deliver_cases([run]), *relate_cases([run], nearest=_EARLIER_NOTES)]
    return sorted(cases, key=lambda case: case.message)


def labelled_texts(run: Run) -> Iterator[str]:
    for case in _cases(run):
        if isinstance(case, PublishCase):
            yield case.text
        elif isinstance(case, DeliverCase):
            yield from (case.note, *case.focuses)
        elif isinstance(case, RelateCase):
            yield from (case.later, *(earlier.text for earlier in case.earlier))


def _regrouped(cases: Iterable[Case], chance: random.Random) -> Iterator[Case]:
    """Some deliver questions go to one or two focuses at a time, as callers ask them. Huge teams are split."""
    for case in cases:
        if not isinstance(case, DeliverCase):
            yield case
            continue
        siblings = chance.sample(list(zip(case.focuses, case.labels, strict=True)), len(case.focuses))
        size = chance.randint(1, 2) if chance.random() < _REGROUP_RATE else _MOST_SIBLINGS
        for start in range(0, len(siblings), size):
            focuses, labels = zip(*siblings[start : start + size], strict=True)
            if any(label is not None for label in labels):
                yield replace(case, focuses=focuses, labels=labels)


def _suits_a_twin(case: Case) -> bool:
    return isinstance(case, PublishCase) and bool(case.share) and len(case.text) < _TWIN_CHARS
