"""The routes that agent tools' hooks call."""

import time
from typing import Annotated, Any

from anyio import to_thread
from fastapi import APIRouter, Depends, FastAPI, Query, Request

from hive_client.errors import NotFound
from hive_client.inputs import shown
from judge_server.access import require_bearer
from judge_server.agent_tools.claude_code import ClaudeCode
from judge_server.agent_tools.codex import Codex
from judge_server.agent_tools.hook import ROUTE, TIMEOUT_SECONDS, TOKEN_FILE, Hook, Options
from judge_server.agent_tools.sessions import Sessions, Status
from judge_server.bodies import JsonRoute
from judge_server.errors import REFUSALS
from judge_server.home import Home

router = APIRouter(prefix=ROUTE, route_class=JsonRoute, responses=REFUSALS)

_SENDING_SECONDS = 0.3


def mount_hooks(app: FastAPI, home: Home) -> None:
    """Add the routes to an app that has a hub."""
    app.state.hook_token = home.secret(TOKEN_FILE)
    app.state.sessions = {tool.name: Sessions(app.state.hub, tool) for tool in (ClaudeCode(), Codex())}
    app.state.before_stop += [sessions.close for sessions in app.state.sessions.values()]
    app.include_router(router)


async def _sessions(tool: str, request: Request) -> Sessions:
    state = request.app.state
    refusal = "this is not the server's hook token; run `hive-judge connect` again, with the server's --home"
    require_bearer(request, state.hook_token, refusal)
    sessions: dict[str, Sessions] = state.sessions
    if tool not in sessions:
        raise NotFound(f"there are hooks for {' and '.join(sessions)}, not for {shown(tool)}")
    return sessions[tool]


TheSessions = Annotated[Sessions, Depends(_sessions)]


@router.post("/{tool}")
async def hook(
    body: Hook,
    sessions: TheSessions,
    shadow: bool = False,
    independent: Annotated[list[str] | None, Query(description="An agent type that is sent nothing.")] = None,
) -> dict[str, Any]:
    """A hook of `claude-code` or `codex`, answered in that tool's own format. It never waits for the judge."""
    deadline = time.monotonic() + TIMEOUT_SECONDS - _SENDING_SECONDS
    return await to_thread.run_sync(sessions.answer, body, Options(shadow, tuple(independent or ())), deadline)


@router.get("/{tool}")
async def hook_status(sessions: TheSessions) -> Status:
    """What `hive-judge doctor` asks."""
    return sessions.status
