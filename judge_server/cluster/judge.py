"""A judge whose questions are answered by replicas."""

import time
from collections.abc import Mapping, Sequence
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
        self._replicas = replicas
        self._model = Model(ray.put((opened.header, {name: opened.read(name) for name in folder.FILES})), dict(bars))
        try:
            loads = replicas.broadcast("load", self._model).results(timeout_s=_LOADING_SECONDS, return_exceptions=True)
        except (RayError, RayServeException, TimeoutError) as error:
            raise JudgeError(f"the replicas could not load {self.name}: {error}") from error
        # A replica that was lost meanwhile is no reason to refuse: its successor loads the model when it is asked.
        for outcome in loads:
            if isinstance(outcome, RayTaskError):
                raise _as_raised(outcome)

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
        cause: Exception | None = None
        while (left := give_up - time.monotonic()) > 0:
            response = self._replicas.ask.remote(self._model, question, *arguments)
            try:
                return response.result(timeout_s=min(patience, left))
            except RayTaskError as error:
                raise _as_raised(error) from error
            except TimeoutError as error:
                # Ray is slow to give up on a node that has gone silent. But the question may only be a long one.
                response.cancel()
                cause, patience = error, 2 * patience
            except (RayError, RayServeException) as error:
                cause = error
                time.sleep(_RETRY_PAUSE_SECONDS)
        raise JudgeError(f"no replica answered within {_GIVE_UP_SECONDS:g} s; see `ray status`") from cause


def _as_raised(error: RayTaskError) -> HiveError:
    """Without the traceback that Ray puts into the message."""
    cause = error.cause
    return cause if isinstance(cause, HiveError) else JudgeError(f"a replica failed with {cause!r}")
