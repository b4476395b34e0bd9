"""The judge that `hive-judge serve` offers, or any other with the same three routes."""

from collections.abc import Mapping, Sequence
from contextvars import ContextVar
from dataclasses import asdict
from typing import Any, Self

from hive_client.judges import checks
from hive_client.judges.transport import JsonEndpoint
from hive_client.questions import SAID, DeliverAnswer, Earlier, Kind, PublishAnswer, RelateAnswer

DEFAULT_URL = "http://127.0.0.1:8700"
DEFAULT_TIMEOUT = 2.0

asking_about: ContextVar[Mapping[str, str | int]] = ContextVar("asking_about")
"""The `run` and `message` ids of the question that a board is asking, for any judge that keeps a log."""


class HttpJudge:
    """`timeout` is a deadline for a whole question. Every failure, a malformed answer included, is a `JudgeError`."""

    def __init__(self, url: str = DEFAULT_URL, *, key: str | None = None, timeout: float = DEFAULT_TIMEOUT) -> None:
        self._endpoint = JsonEndpoint(url, key, timeout)

    def publish(self, goal: str, focus: str, text: str, source: str = SAID) -> PublishAnswer:
        return checks.publish_answer(self._ask("publish", goal=goal, focus=focus, text=text, source=source))

    def deliver(self, note: str, kind: Kind, focuses: Sequence[str]) -> DeliverAnswer:
        return checks.deliver_answer(self._ask("deliver", note=note, kind=kind, focuses=list(focuses)), len(focuses))

    def relate(self, goal: str, later: str, earlier: Sequence[Earlier]) -> RelateAnswer:
        answer = self._ask("relate", goal=goal, later=later, earlier=[asdict(each) for each in earlier])
        return checks.relate_answer(answer, len(earlier))

    def close(self) -> None:
        self._endpoint.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _ask(self, question: str, **body: Any) -> Any:
        return self._endpoint.post(f"/v1/{question}", {**body, **asking_about.get({})})
