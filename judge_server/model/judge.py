"""The judge, in process."""

from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple, TypeVar

import numpy as np

import hive_model
from hive_client.errors import InvalidInput
from hive_client.questions import (
    KINDS,
    RELATIONS,
    SAID,
    DeliverAnswer,
    Delivery,
    Earlier,
    Kind,
    PublishAnswer,
    RelateAnswer,
    Related,
)
from judge_server.machine import usable_cpus
from judge_server.model import folder, tokens
from judge_server.model.legibility import why_unreadable
from judge_server.model.near_copies import restates_differently
from judge_server.model.passages import Pairing
from judge_server.model.runtime import Reading, Runtime
from judge_server.model.verdicts import Floats, Scaling

Label = TypeVar("Label")

_MOST_THREADS = 4
_UNRELATED = Related("none", {relation: float(relation == "none") for relation in RELATIONS})


class _Text(NamedTuple):
    head: str
    reading: Reading | None
    truncated: bool
    unsure: str | None


class LocalJudge:
    """Answers the three questions from a model folder, by default the shipped one. Threads may share it."""

    def __init__(
        self,
        model: Path | str | None = None,
        *,
        bars: Mapping[str, float] | None = None,
        threads: int | None = None,
        _rest_helpers: bool = False,  # Only for the server, which never forks, and joins its threads before it exits.
    ) -> None:
        opened = folder.ModelFolder.open(Path(model or hive_model.FOLDER))
        self.name = opened.header.name
        self.bars = opened.header.bars.overridden(bars or {})
        self._calibration = opened.header.calibration
        # Before the tokenizers, or they would add to the peak of memory that loading the graphs makes.
        self._runtime = Runtime(opened, threads or min(_MOST_THREADS, usable_cpus()), rest_helpers=_rest_helpers)
        tokenize = tokens.Tokenizing(opened.read(folder.TOKENIZER).decode())
        words = frozenset(opened.read(folder.WORDS).decode().split())
        self._prepare = tokens.remembered(partial(_prepare, tokenize, words))
        self._referral = opened.header.referral
        self._pairing = None
        if opened.header.has_referee:
            self._pairing = Pairing(opened.read(folder.REFEREE_TOKENIZER).decode(), self._referral.window)

    def publish(self, goal: str, focus: str, text: str, source: str = SAID) -> PublishAnswer:
        message = self._read(text, tokens.MESSAGE_TOKENS, "the text")
        p, kinds = 0.0, {kind: float(kind == "other") for kind in KINDS}
        if message.reading:
            by_window = message.reading.publish[:, int(source != SAID)]
            logits = by_window[by_window[:, 0].argmax()]
            for_length = self._calibration.for_length(len(message.head.strip())) if source == SAID else 0.0
            p = _chance(self._calibration.share, logits[0] + for_length)
            kinds = _named(KINDS, self._calibration.kind, logits[1:])
        yes = p >= self.bars.share
        kind = self.bars.kind(kinds, shared=yes, source=source)
        return PublishAnswer(
            yes=yes, p=p, kind=kind, kinds=kinds, model=self.name, truncated=message.truncated, unsure=message.unsure
        )

    def deliver(self, note: str, kind: Kind, focuses: Sequence[str]) -> DeliverAnswer:
        if kind not in KINDS:
            raise InvalidInput(f"kind must be one of {', '.join(KINDS)}, not {kind!r}")
        read = self._read(note, tokens.NOTE_TOKENS, "the note")
        others = [self._read(focus, tokens.FOCUS_TOKENS, "the focus") for focus in focuses]
        readable = {index: other.reading for index, other in enumerate(others) if other.reading}
        answers = [Delivery(yes=False, p=0.0)] * len(others)
        if read.reading and readable:
            logits = self._runtime.deliver(read.reading, KINDS.index(kind), list(readable.values()))
            for index, logit in zip(readable, logits, strict=True):
                p = _chance(self._calibration.deliver, logit)
                answers[index] = Delivery(yes=p >= self.bars.deliver, p=p)
        truncated, unsure = _caveats(read, others)
        return DeliverAnswer(answers=answers, model=self.name, truncated=truncated, unsure=unsure)

    def relate(self, goal: str, later: str, earlier: Sequence[Earlier]) -> RelateAnswer:
        read = self._read(later, tokens.NOTE_TOKENS, "the later note")
        others = [self._read(note.text, tokens.NOTE_TOKENS, "the earlier note") for note in earlier]

        def answer(other: _Text, note: Earlier) -> Related:
            if not (read.reading and other.reading):
                return _UNRELATED
            logits, in_part = self._refereed(self._runtime.relate(read.reading, other.reading), read.head, other.head)
            probabilities = _named(RELATIONS, self._calibration.relate, logits)
            relation = self.bars.relation(probabilities, same_agent=note.same_agent, in_part=in_part)
            if relation == "supports" and restates_differently(read.head, other.head):
                relation = "none"
            return Related(relation, probabilities)

        truncated, unsure = _caveats(read, others)
        answers = list(map(answer, others, earlier))
        return RelateAnswer(answers=answers, model=self.name, truncated=truncated, unsure=unsure)

    def _refereed(self, logits: Floats, later: str, earlier: str) -> tuple[Floats, bool]:
        if not (self._pairing and self._referral.is_needed(logits)):
            return logits, False
        pair = self._pairing(later, earlier)
        return self._referral.combined(logits, self._runtime.referee(pair.ids)), pair.in_part

    def _read(self, text: str, limit: int, role: str) -> _Text:
        (windows, truncated, head), reason = self._prepare(text, limit)
        if reason:
            return _Text(head, None, truncated, f"{role} cannot be read: {reason}")
        return _Text(head, self._runtime.read(windows), truncated, None)


def _prepare(
    tokenize: tokens.Tokenizing, words: frozenset[str], text: str, limit: int
) -> tuple[tokens.Tokens, str | None]:
    read = tokenize(text, limit)
    return read, why_unreadable(read.head, words)


def _caveats(note: _Text, others: Sequence[_Text]) -> tuple[bool, str | None]:
    """One unreadable focus gets its own no. It must not make the answer unsure for its siblings."""
    none_readable = others[0].unsure if others and all(other.unsure for other in others) else None
    return any(text.truncated for text in (note, *others)), note.unsure or none_readable


def _chance(scaling: Scaling, logit: float) -> float:
    return float(scaling.probabilities(np.array([0, logit], dtype=np.float32))[1])


def _named(labels: Sequence[Label], scaling: Scaling, logits: Floats) -> dict[Label, float]:
    return dict(zip(labels, scaling.probabilities(logits).tolist(), strict=True))
