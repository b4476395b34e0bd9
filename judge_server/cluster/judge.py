"""A judge whose questions are answered by replicas."""

import time
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import ray
from ray.exceptions import RayError, RayTaskError
from ray.serve.exceptions import RayServeException
from ray.serve.handle import DeploymentHandle

from hive_client.errors import HiveError, JudgeError
from hive_client.questions import SAID, DeliverAnswer, Earlier, Kind, PublishAnswer, RelateAnswer
from judge_server.cluster.replica import Model
from judge_server.model import folder

_GIVE_UP_SECONDS = 30.0
_FIRST_PATIENCE_SECONDS = 2.0
_RETRY_PAUSE_SECONDS = 0.02
_LOADING_SECONDS = 60.0


class RayJudge:
    """Threads may share it."""

    def __init__(self, replicas: DeploymentHandle[Any], path: Path, bars: Mapping[str, float]) -> None:
        opened = folder.ModelFolder.open(path)
        self.name = opened.header.name
        self.bars = opened.header.bars.overridden(bars)
        files = {name: opened.read(name) for name in opened.header.files}
        self._model = Model(ray.put((opened.header, files)), dict(bars))
        # A call over gRPC takes a fifth of the CPU, but cannot carry a reference to the model's files.
        self._ask_by_id = replicas.options(method_name="ask", _by_reference=False)
        self._load_and_ask = replicas.options(method_name="load_and_ask", _by_reference=True)
        try:
            loading = self._load_and_ask.broadcast("load", self._model)
            loads = loading.results(timeout_s=_LOADING_SECONDS, return_exceptions=True)
        except (RayError, RayServeException, TimeoutError) as error:
            raise JudgeError(f"the replicas could not load {self.name}: {error}") from error
        # A replica that was lost meanwhile is no reason to refuse: its successor loads the model when it is asked.
        for outcome in loads:
            if isinstance(outcome, HiveError):
                raise outcome
            if isinstance(outcome, RayTaskError):
                raise JudgeError(f"a replica could not load {self.name}: {outcome.cause!r}") from outcome

    def publish(self, goal: str, focus: str, text: str, source: str = SAID) -> PublishAnswer:
        answer: PublishAnswer = self._ask("publish", goal, focus, text, source)
        return answer

    def deliver(self, note: str, kind: Kind, focuses: Sequence[str]) -> DeliverAnswer:
        answer: DeliverAnswer = self._ask("deliver", note, kind, focuses)
        return answer

    def relate(self, goal: str, later: str, earlier: Sequence[Earlier]) -> RelateAnswer:
        answer: RelateAnswer = self._ask("relate", goal, later, earlier)
        return answer

    def _ask(self, question: str, *arguments: object) -> Any:
        """Serve does not retry a call that a replica took with it. A question changes nothing, so it is asked again."""
        give_up, patience = time.monotonic() + _GIVE_UP_SECONDS, _FIRST_PATIENCE_SECONDS
        send: Callable[..., Any] = partial(self._ask_by_id.remote, self._model.id)
        cause: Exception | None = None
        while (left := give_up - time.monotonic()) > 0:
            response = send(question, *arguments)
            try:
                answer = response.result(timeout_s=min(patience, left))
            except TimeoutError as error:
                # Ray is slow to give up on a node that has gone silent. But the question may only be a long one.
                response.cancel()
                cause, patience = error, 2 * patience
            except Exception as error:  # replicas return their own errors, and a lost one shows in many ways
                cause = error
                time.sleep(_RETRY_PAUSE_SECONDS)
            else:
                if isinstance(answer, HiveError):
                    raise answer
                if answer is not None:
                    return answer
                send = partial(self._load_and_ask.remote, self._model)
        raise JudgeError(f"no replica answered within {_GIVE_UP_SECONDS:g} s; see `ray status`") from cause
