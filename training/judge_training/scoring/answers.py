"""A judge's answers to the labelled questions of some runs."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import TypeVar

from hive_client.questions import DeliverAnswer, Judge, PublishAnswer, RelateAnswer
from judge_training.runs import Run
from judge_training.runs.questions import (
    DeliverCase,
    PublishCase,
    RelateCase,
    deliver_cases,
    publish_cases,
    relate_cases,
)

C = TypeVar("C")
A = TypeVar("A")


@dataclass(frozen=True)
class Answers:
    """Each case beside its answer. `+` pools two sets."""

    publish: Sequence[tuple[PublishCase, PublishAnswer]] = ()
    deliver: Sequence[tuple[DeliverCase, DeliverAnswer]] = ()
    relate: Sequence[tuple[RelateCase, RelateAnswer]] = ()

    def __add__(self, other: "Answers") -> "Answers":
        return Answers([*self.publish, *other.publish], [*self.deliver, *other.deliver], [*self.relate, *other.relate])

    @property
    def model(self) -> str:
        """The model that answered; several names if a server switched models on the way."""
        groups = (self.publish, self.deliver, self.relate)
        return ", ".join(sorted({answer.model for group in groups for _, answer in group}))

    def __len__(self) -> int:
        return len(self.publish) + len(self.deliver) + len(self.relate)


def collect_answers(
    judge: Judge, runs: Sequence[Run], *, workers: int = 1, on_progress: Callable[[int, int], None] | None = None
) -> Answers:
    """Ask every labelled question, on `workers` threads. `on_progress` is told how many are done, and of how many."""
    publish, deliver, relate = publish_cases(runs), deliver_cases(runs), relate_cases(runs)
    done, total = 0, len(publish) + len(deliver) + len(relate)

    def ask(cases: list[C], question: Callable[[C], A]) -> list[tuple[C, A]]:
        nonlocal done
        answered = []
        for pair in zip(cases, threads.map(question, cases), strict=True):
            answered.append(pair)
            done += 1
            if on_progress:
                on_progress(done, total)
        return answered

    threads = ThreadPoolExecutor(workers)
    try:
        return Answers(
            ask(publish, lambda case: judge.publish(case.goal, case.focus, case.text, case.source)),
            ask(deliver, lambda case: judge.deliver(case.note, case.kind, case.focuses)),
            ask(relate, lambda case: judge.relate(case.goal, case.later, case.earlier)),
        )
    finally:
        threads.shutdown(cancel_futures=True)
