"""The load generator. It shares the server's cores, so it speaks just enough HTTP, and parses answers afterwards."""

import asyncio
import json
import re
import time
from collections.abc import AsyncIterator, Iterable
from contextlib import asynccontextmanager
from typing import NamedTuple

from benchmarks.peers.trace import Question, Script

HOST = "127.0.0.1"
PATIENT = 600.0

_LENGTH = re.compile(rb"content-length: *(\d+)", re.IGNORECASE)


class Exchange(NamedTuple):
    question: Question
    status: int
    body: bytes
    seconds: float


class Connection(NamedTuple):
    reader: asyncio.StreamReader
    writer: asyncio.StreamWriter

    async def ask(self, question: Question, timeout: float = PATIENT) -> Exchange:
        """`timeout` is only told to the server."""
        body = json.dumps(question.body).encode()
        head = (
            f"POST /v1/{question.name} HTTP/1.1\r\nHost: {HOST}\r\nContent-Type: application/json\r\n"
            f"X-Timeout: {timeout}\r\nContent-Length: {len(body)}\r\n\r\n"
        )
        started = time.perf_counter()
        self.writer.write(head.encode() + body)
        answer_head = await self.reader.readuntil(b"\r\n\r\n")
        answer = await self.reader.readexactly(int(_LENGTH.search(answer_head)[1]))
        return Exchange(question, int(answer_head[9:12]), answer, time.perf_counter() - started)

    async def answered(self, question: Question) -> Exchange:
        exchange = await self.ask(question)
        if exchange.status != 200:
            raise SystemExit(f"{question.name} was answered {exchange.status}: {exchange.body[:300]!r}")
        return exchange


@asynccontextmanager
async def connected(port: int) -> AsyncIterator[Connection]:
    connection = Connection(*await asyncio.open_connection(HOST, port))
    try:
        yield connection
    finally:
        connection.writer.close()


async def play(port: int, scripts: Iterable[Script], clients: int) -> list[list[Exchange]]:
    """Each client takes the next run, and asks its questions one after the other. Gives the exchanges by message."""
    unplayed, turns = iter(scripts), []

    async def client() -> None:
        async with connected(port) as connection:
            for script in unplayed:
                for turn in script:
                    turns.append([await connection.answered(question) for question in turn])

    await asyncio.gather(*(client() for _ in range(clients)))
    return turns
