"""The judges inside the peers. Each is `LocalJudge` with one part swapped, so all do the same work around the model."""

from collections.abc import Callable
from typing import Any
from unittest.mock import patch

from pydantic_core import to_json

from judge_server import LocalJudge
from judge_server.model import runtime
from judge_server.questions import Question

Respond = Callable[[Question], bytes]


def with_our_runtime(threads: int) -> Respond:
    judge = LocalJudge(threads=threads)
    return lambda question: to_json(question.put_to(judge), fallback=dict)


def with_our_graphs(threads: int) -> Respond:
    """Nothing is kept from one question to the next."""
    patch.object(runtime, "CACHED_TOKENS", 0).start()
    return with_our_runtime(threads)


def with_torch(threads: int) -> Respond:
    from benchmarks.peers.torch_sessions import torch_sessions

    sessions, in_onnxruntime = torch_sessions(threads), runtime._session

    def session(model: Any, name: str, *options: Any) -> Any:
        return sessions.get(name) or in_onnxruntime(model, name, *options)

    with patch.object(runtime, "_session", session):
        return with_our_graphs(threads)
