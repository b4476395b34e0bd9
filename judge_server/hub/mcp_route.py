"""`/mcp`: the hub's boards as MCP tools, over streamable HTTP with no sessions."""

from collections.abc import Callable
from functools import cache
from typing import TYPE_CHECKING, Any, TypeVar

from anyio import to_thread
from fastapi import HTTPException, Request
from starlette.types import Receive, Scope, Send

from hive_client import Backend, HiveError
from judge_server.hub.calls import caller_of, while_connected
from judge_server.hub.hub import Hub
from judge_server.hub.tokens import Caller

if TYPE_CHECKING:
    from mcp.server import MCPServer

Found = TypeVar("Found")


class McpEndpoint:
    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        await caller_of(Request(scope))
        server = await to_thread.run_sync(_server)
        from mcp.server.transport_security import TransportSecuritySettings

        # The app has checked Host and Origin already, and knows the names that `--allow-host` adds.
        unchecked = TransportSecuritySettings(enable_dns_rebinding_protection=False)
        # A manager for each request: with no sessions it holds nothing, and so needs no place in the app's lifespan.
        server.streamable_http_app(stateless_http=True, json_response=True, transport_security=unchecked)
        manager = server.session_manager
        async with manager.run():
            await manager.handle_request(scope, receive, send)


@cache
def _server() -> "MCPServer[Any]":
    from judge_server.mcp.tools import mcp_server  # slow to import, and an extra

    return mcp_server(_HostedBoards)


class _HostedBoards:
    def __init__(self, request: Request) -> None:
        self._request = request
        self._hub: Hub = request.app.state.hub

    async def caller(self) -> Caller:
        return await caller_of(self._request)

    async def start(self, run: str, goal: str) -> None:
        (await self.caller()).require_owner("start a run")
        await to_thread.run_sync(lambda: self._hub.create(goal, id=run))

    async def call(self, run: str, use: Callable[[Backend], Found]) -> Found:
        return await self._hub.call(run, use)

    async def wait_for_items(self, run: str, agent: str, seconds: float) -> None:
        try:
            await while_connected(self._request, self._hub.inbox(run, agent, seconds))
        except HTTPException as hung_up:
            raise HiveError(hung_up.detail) from hung_up
