"""The teacher: a large NLI model that learns the corpus, and gives its opinion of every question in it.

`make opinions` runs this. It wants a GPU; its result is kept in the repository, so that `make model` does not.
"""

import argparse
import math
import random
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

import torch

from hive_client.questions import KINDS, RELATIONS, SAID
from judge_server.model.passages import Pairing
from judge_server.model.tokens import Tokenizing, Window
from judge_training.corpus import load_corpus
from judge_training.corpus.opinions import Opinion, Opinions, key, save_opinions
from judge_training.fit import augment, side_by_side
from judge_training.fit.examples import EARLIER_NOTES
from judge_training.fit.loop import report
from judge_training.fit.referee import Referee, from_nli
from judge_training.fit.targets import YES_OR_NO, target
from judge_training.runs import Run
from judge_training.runs.questions import deliver_cases, publish_cases, relate_cases

BASE = "cross-encoder/nli-deberta-v3-large"
WINDOW = 448
LABELS: Mapping[str, Sequence[object]] = {"relate": RELATIONS, "share": YES_OR_NO, "kind": KINDS, "deliver": YES_OR_NO}
"""The teacher's outputs, in order."""

_FOCUS_TOKENS = 200
_UNRELATED_SHARE = 0.4
_BATCH, _ASKING_BATCH = 64, 256
_FROZEN_LAYERS = 6
_RATE = 4e-5


class Question(NamedTuple):
    run: str
    message: int
    other: str | int
    ids: Window
    labels: Mapping[str, object]
    """By the names in `LABELS` that this reading answers."""


class Asking:
    """Words each kind of question as two texts."""

    def __init__(self, tokenizer: str) -> None:
        self._tokenize, self._pairing = Tokenizing(tokenizer), Pairing(tokenizer, WINDOW)
        self._ids = cache(self._tokenize.ids)

    def __call__(self, runs: Sequence[Run]) -> list[Question]:
        return [*self.publish(runs), *self.deliver(runs), *self.relate(runs)]

    def publish(self, runs: Sequence[Run]) -> Iterator[Question]:
        for case in publish_cases(runs):
            claim = f"This {'message' if case.source == SAID else 'tool output'} reports news for the team."
            labels = {"share": case.share, "kind": case.kind}
            yield Question(case.run, case.message, "", self._pair(case.text, claim), labels)

    def deliver(self, runs: Sequence[Run]) -> Iterator[Question]:
        for case in deliver_cases(runs):
            for receiver, focus, label in zip(case.receivers, case.focuses, case.labels, strict=True):
                ids = self._pair(case.note, f"This {case.kind.replace('_', ' ')} matters for the task: {focus}")
                yield Question(case.run, case.message, receiver, ids, {"deliver": label})

    def relate(self, runs: Sequence[Run]) -> Iterator[Question]:
        for case in relate_cases(runs, nearest=EARLIER_NOTES):
            for other, earlier, label in zip(case.earlier_ids, case.earlier, case.labels, strict=True):
                ids = self._pairing(case.later, earlier.text).ids
                yield Question(case.run, case.message, other, ids, {"relate": label})

    def _pair(self, text: str, claim: str) -> Window:
        second = self._ids(claim)[:_FOCUS_TOKENS]
        return self._tokenize.pair(self._ids(text)[: WINDOW - len(self._tokenize.pair((), second))], second)


def make_teacher(
    runs: Sequence[Run], base: str, checkpoint: Path, on_step: Callable[[int, int], None]
) -> tuple[Referee, Asking]:
    """Once over the pairs, less most of the unrelated ones, and twice over the messages."""
    torch.manual_seed(0)
    texts = {text for run in runs for text in (*run.agents.values(), *(message.text for message in run.messages))}
    teacher, tokenizer = from_nli(base, texts, WINDOW, [len(labels) for labels in LABELS.values()])
    asking, chance, names = Asking(tokenizer), random.Random(0), augment.names_in(runs)
    questions = [*asking([augment.varied(run, names, chance) for run in runs]), *asking.publish(runs)]
    examples = [
        side_by_side.Example(ids, [p for name in LABELS for p in target(labels.get(name), LABELS[name])])
        for *_, ids, labels in questions
        if labels.get("relate") != "none" or chance.random() < _UNRELATED_SHARE
    ]
    batches = side_by_side.batches((example for example in examples if any(example.target)), _BATCH, chance)
    side_by_side.train(
        teacher, batches, rate=_RATE, frozen_layers=_FROZEN_LAYERS, checkpoint=checkpoint, on_step=on_step
    )
    teacher.out.bias.data[RELATIONS.index("none")] -= math.log(_UNRELATED_SHARE)
    return teacher, asking


@torch.no_grad()
def opinions_of(teacher: Referee, questions: Iterable[Question]) -> Opinions:
    asked = list(questions)
    opinions: defaultdict[str, dict[str, Opinion]] = defaultdict(dict)
    for chosen, ids in side_by_side.padded([question.ids for question in asked], _ASKING_BATCH):
        answers = side_by_side.log_chances(teacher, ids).exp().split(teacher.questions, -1)
        for name, rows in zip(LABELS, answers, strict=True):
            for index, opinion in zip(chosen, rows.tolist(), strict=True):
                run, message, other, _, labels = asked[index]
                if name in labels:
                    opinions[run][key(message, name, other)] = opinion
    return opinions


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--checkpoint", type=Path, default=Path("build/teacher.pt"))
    checkpoint = parser.parse_args().checkpoint
    checkpoint.parent.mkdir(parents=True, exist_ok=True)
    runs = load_corpus().train
    teacher, asking = make_teacher(runs, BASE, checkpoint, partial(report, "teacher"))
    save_opinions(opinions_of(teacher, asking(runs)))
    checkpoint.unlink()


if __name__ == "__main__":
    main()
