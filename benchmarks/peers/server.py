"""A freshly started server, ours or a peer, whose caches are therefore empty."""

import asyncio
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass

import psutil

from benchmarks.peers.client import HOST, connected, play
from benchmarks.peers.trace import Question, marked

OURS = ["hive_cli", "serve", "--home", "{folder}"]

_TEXT = "The nightly build fails because the disk of the runner is full."
_WARM_UP = [
    Question("publish", {"goal": _TEXT, "focus": _TEXT, "text": _TEXT, "source": "said"}),
    Question("relate", {"goal": _TEXT, "later": _TEXT, "earlier": [{"text": _TEXT, "same_agent": True}]}),
    Question("deliver", {"note": _TEXT, "kind": "finding", "focuses": [_TEXT]}),
]
_WARM_CLIENTS = 4


@dataclass
class Server:
    port: int
    start_seconds: float
    """From launch to the first answer."""
    processes: list[psutil.Process]
    peak_megabytes: float = 0.0

    def megabytes(self) -> float:
        """Resident now, in all its processes."""
        now = sum(process.memory_info().rss for process in self.processes) / 1e6
        self.peak_megabytes = max(self.peak_megabytes, now)
        return now


@asynccontextmanager
async def started(arguments: Sequence[str]) -> AsyncIterator[Server]:
    """Run `python -m ARGUMENTS --port N`. In them, `{folder}` is a new, empty folder."""
    with socket.create_server((HOST, 0)) as probe:
        port = probe.getsockname()[1]
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, "-m", *(word.replace("{folder}", folder) for word in arguments), "--port", str(port)]
        launched = time.perf_counter()
        with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
            try:
                await _first_answer(process, port)
                seconds, own = time.perf_counter() - launched, psutil.Process(process.pid)
                server = Server(port, seconds, [own, *own.children(recursive=True)])
                scripts = [[[marked(question, client) for question in _WARM_UP]] for client in range(_WARM_CLIENTS)]
                await play(port, scripts, _WARM_CLIENTS)
                watching = asyncio.create_task(_watch_memory(server))
                yield server
                watching.cancel()
                server.megabytes()
            finally:
                process.terminate()


async def _first_answer(process: subprocess.Popen[bytes], port: int) -> None:
    while process.poll() is None:
        with suppress(ConnectionError, asyncio.IncompleteReadError):
            async with connected(port) as connection:
                await connection.answered(_WARM_UP[0])
                return
        await asyncio.sleep(0.01)
    raise SystemExit(f"{' '.join(process.args)} ended with status {process.returncode}")


async def _watch_memory(server: Server) -> None:
    with suppress(psutil.NoSuchProcess):
        while True:
            server.megabytes()
            await asyncio.sleep(0.2)
