"""The tools over stdio, for a hub that runs elsewhere."""

import threading
from collections.abc import Callable
from contextlib import closing
from typing import TypeVar

from anyio import to_thread

from hive_client import Backend, connect
from hive_client.hub_http import HubHttp
from hive_client.remote import DEFAULT_TIMEOUT
from judge_server.hub.tokens import Caller
from judge_server.mcp.tools import mcp_server

Found = TypeVar("Found")


def serve_stdio(url: str, token: Callable[[], str]) -> None:
    """The token is fetched, and the hub reached, afresh for each call: the hub may start later, or restart."""
    turn = threading.Lock()
    mcp_server(lambda _: _RemoteBoards(url, token(), turn)).run()


class _RemoteBoards:
    def __init__(self, url: str, token: str, turn: threading.Lock) -> None:
        self._url, self._token, self._turn = url, token, turn

    async def caller(self) -> Caller:
        with closing(HubHttp(self._url, self._token, DEFAULT_TIMEOUT)) as http:
            return http.parse(await to_thread.run_sync(http.call, "GET", "/me"), Caller)

    async def start(self, run: str, goal: str) -> None:
        await to_thread.run_sync(lambda: connect(self._url, self._token, run=run, goal=goal).close())

    async def call(self, run: str, use: Callable[[Backend], Found]) -> Found:
        def in_turn(board: Backend) -> Found:
            # Reading an inbox and acknowledging it are two requests, so parallel calls would get the same items.
            with self._turn:
                return use(board)

        return await to_thread.run_sync(self._connected, run, in_turn)

    async def wait_for_items(self, run: str, agent: str, seconds: float) -> None:
        await to_thread.run_sync(self._connected, run, lambda board: board.inbox(agent, wait=seconds, ack=False))

    def _connected(self, run: str, use: Callable[[Backend], Found]) -> Found:
        with connect(self._url, self._token, run=run) as hive:
            return use(hive.backend)
