"""Who is measured, with which settings, and in which three passes."""

import sys
import time
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from typing import NamedTuple

from benchmarks.peers.client import Exchange, play
from benchmarks.peers.server import OURS, started
from benchmarks.peers.trace import Script, publish_only, thinned
from judge_server.machine import usable_cpus

CLIENTS = 32

_FASTAPI, _MOSEC = "benchmarks.peers.behind_fastapi", "benchmarks.peers.behind_mosec"


@dataclass(frozen=True)
class Contender:
    title: str
    command: Sequence[str]
    step_alone: int = 1
    """The slow ones are asked about one message in so many. See `thinned`."""
    step_together: int = 1
    trained: bool = True
    tuned_by_pass: bool = True

    def arguments(self, clients: int) -> list[str]:
        """A peer gets the best of both: every core for one client's question, and a core a question for many."""
        workers, threads = (1, usable_cpus()) if clients == 1 else (usable_cpus(), 1)
        return [*self.command, *([f"--workers={workers}", f"--threads={threads}"] if self.tuned_by_pass else [])]


CONTENDERS = {
    "ours": Contender("`hive-judge serve`", OURS, tuned_by_pass=False),
    "torch": Contender("Our weights in PyTorch behind FastAPI", [_FASTAPI, "torch"], step_alone=4),
    "mosec": Contender("Our ONNX behind mosec", [_MOSEC, "with_our_graphs"], step_alone=4),
    "mosec-cached": Contender("Our ONNX and our cache behind mosec", [_MOSEC, "with_our_runtime"]),
    "modernbert": Contender(
        "int8 ModernBERT-base behind FastAPI", [_FASTAPI, "modernbert"], step_alone=8, step_together=6, trained=False
    ),
}


class Pass(NamedTuple):
    turns: list[list[Exchange]]
    messages_a_second: float
    start_seconds: float
    peak_megabytes: float

    @property
    def exchanges(self) -> list[Exchange]:
        return list(chain(*self.turns))


class Measured(NamedTuple):
    alone: Pass
    together: Pass
    publishing: Pass


async def measure(contender: Contender, scripts: Sequence[Script]) -> Measured:
    async def one_pass(scripts: Sequence[Script], clients: int) -> Pass:
        async with started(contender.arguments(clients)) as server:
            began = time.perf_counter()
            turns = await play(server.port, scripts, clients)
            seconds = time.perf_counter() - began
        print(f"{contender.title}: {len(turns)} messages, {clients} at once, {seconds:.1f} s", file=sys.stderr)
        return Pass(turns, len(turns) / seconds, server.start_seconds, server.peak_megabytes)

    return Measured(
        await one_pass(thinned(scripts, contender.step_alone), 1),
        await one_pass(thinned(scripts, contender.step_together), CLIENTS),
        await one_pass(thinned(publish_only(scripts), contender.step_together), CLIENTS),
    )
