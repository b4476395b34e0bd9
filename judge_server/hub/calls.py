"""What every route of the hub shares: who is calling, waiting, and how JSON goes in and out."""

import asyncio
from collections.abc import Awaitable
from typing import Annotated, TypeVar

from fastapi import APIRouter, Depends, HTTPException, Query, Request
from pydantic import BaseModel, ConfigDict

from judge_server.access import bearer_token, unauthorised
from judge_server.bodies import JsonRoute
from judge_server.errors import REFUSALS
from judge_server.hub.hub import Hub
from judge_server.hub.tokens import Caller

MAX_WAIT = 300

Found = TypeVar("Found")


class Fields(BaseModel):
    """A request's body. An unknown field, such as a forged sender, is an error."""

    model_config = ConfigDict(extra="forbid", strict=True)


async def hub_of(request: Request) -> Hub:
    hub: Hub = request.app.state.hub
    return hub


async def caller_of(request: Request) -> Caller:
    if caller := (await hub_of(request)).tokens.identify(bearer_token(request)):
        return caller
    problem = "this token is not valid here, or its run was removed" if bearer_token(request) else "a token is needed"
    raise unauthorised(f"{problem}: send `Authorization: Bearer TOKEN`, with the hub's token or an agent's")


TheHub = Annotated[Hub, Depends(hub_of)]
Calling = Annotated[Caller, Depends(caller_of)]
Wait = Annotated[float, Query(ge=0, le=MAX_WAIT, description=f"Seconds to wait, {MAX_WAIT} at most.")]
_Agent = Annotated[str | None, Query(description="With the hub's token, the agent to act as.")]


async def _viewer(run: str, caller: Calling, agent: _Agent = None) -> str | None:
    return caller.viewer(run, agent)


async def _speaker(run: str, caller: Calling, agent: _Agent = None) -> str:
    return caller.speaker(run, agent)


async def _owner(caller: Calling) -> None:
    caller.require_owner("make, list, archive or remove runs")


Viewer = Annotated[str | None, Depends(_viewer)]
Speaker = Annotated[str, Depends(_speaker)]
OWNER_ONLY = [Depends(_owner)]


def hub_router(prefix: str) -> APIRouter:
    return APIRouter(prefix=prefix, route_class=JsonRoute, dependencies=[Depends(caller_of)], responses=REFUSALS)


async def while_connected(request: Request, wait: Awaitable[Found]) -> Found:
    """Await a long poll, and drop it if the caller hangs up."""

    async def hang_up() -> None:
        while (await request.receive())["type"] != "http.disconnect":
            pass

    waiting, gone = asyncio.ensure_future(wait), asyncio.ensure_future(hang_up())
    try:
        await asyncio.wait([waiting, gone], return_when=asyncio.FIRST_COMPLETED)
        if not waiting.done():
            raise HTTPException(408, "the caller hung up")
        return waiting.result()
    finally:
        waiting.cancel()
        gone.cancel()
