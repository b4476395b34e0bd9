"""The limit: the forward passes that our judge makes for a trace, and nothing else. No HTTP, tokens or verdicts."""

import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any
from unittest.mock import patch

from benchmarks.peers.trace import QUESTION, Question, Script
from judge_server import LocalJudge
from judge_server.model.runtime import onnxruntime

ForwardPass = tuple[Any, dict[str, Any]]
"""A session and its inputs."""


def forward_passes(scripts: Sequence[Script]) -> list[list[list[ForwardPass]]]:
    """By message, and within that by question. A text that our cache would hold is read once."""
    judge, run = LocalJudge(threads=1), onnxruntime.InferenceSession.run

    def passes_of(question: Question) -> list[ForwardPass]:
        with patch.object(onnxruntime.InferenceSession, "run", autospec=True, side_effect=run) as calls:
            QUESTION.validate_python(question.body).put_to(judge)
        return [(session, inputs) for (session, _, inputs), _ in calls.call_args_list]

    return [list(map(passes_of, turn)) for script in scripts for turn in script]


def seconds_for(passes: Sequence[ForwardPass], cpus: int) -> float:
    """With one thread a core, which is onnxruntime's best throughput."""
    remaining = iter(passes)

    def loop(_: int) -> None:
        for session, inputs in remaining:
            session.run(None, inputs)

    started = time.perf_counter()
    with ThreadPoolExecutor(cpus) as threads:
        list(threads.map(loop, range(cpus)))
    return time.perf_counter() - started
