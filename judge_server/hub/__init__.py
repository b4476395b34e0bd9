"""Hosts boards over HTTP. Other parts of the server reach them in process, through `app.state.hub`."""

from fastapi import FastAPI
from starlette.routing import Route

from judge_server.hub import agent_routes, run_routes
from judge_server.hub.hub import Hub
from judge_server.hub.mcp_route import McpEndpoint
from judge_server.hub.queued_judge import QueuedJudge
from judge_server.hub.tokens import Caller

__all__ = ["Caller", "Hub", "QueuedJudge", "mount_hub"]


def mount_hub(app: FastAPI, hub: Hub) -> None:
    """Add the hub's routes to a `guarded_app`. Whoever made the hub closes it."""
    app.state.hub = hub
    app.state.before_stop.append(hub.changes.stop)
    app.include_router(run_routes.router)
    app.include_router(agent_routes.router)
    app.router.routes.append(Route("/mcp", McpEndpoint(), include_in_schema=False))
