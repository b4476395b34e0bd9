"""A judge's answers to the labelled questions of some runs."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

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
from judge_training.scoring.threads import OnProgress, run_all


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
    judge: Judge, runs: Sequence[Run], *, workers: int = 1, on_progress: OnProgress | None = None
) -> Answers:
    """Ask every labelled question, on `workers` threads."""
    publish, deliver, relate = publish_cases(runs), deliver_cases(runs), relate_cases(runs)
    calls: list[Callable[[], Any]] = [
        *(partial(judge.publish, case.goal, case.focus, case.text, case.source) for case in publish),
        *(partial(judge.deliver, case.note, case.kind, case.focuses) for case in deliver),
        *(partial(judge.relate, case.goal, case.later, case.earlier) for case in relate),
    ]
    answers = iter(run_all(calls, workers, on_progress))
    return Answers(
        [(case, next(answers)) for case in publish],
        [(case, next(answers)) for case in deliver],
        [(case, next(answers)) for case in relate],
    )
