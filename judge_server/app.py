"""The web application. To add a part, give it a router and list that in `ROUTERS`."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib.metadata import version

from fastapi import FastAPI
from fastapi.staticfiles import StaticFiles

from judge_server import mu
from judge_server.access import Access, RefuseForeigners
from judge_server.agent_tools.routes import mount_hooks
from judge_server.answer_log import AnswerLog
from judge_server.bodies import LimitBodies
from judge_server.dashboard import mount_dashboard
from judge_server.errors import handle_errors
from judge_server.home import Home
from judge_server.hub import Hub, QueuedJudge, mount_hub
from judge_server.machine import usable_cpus
from judge_server.routes import docs, judge, status
from judge_server.service import JudgeService, ServedJudge
from judge_server.web import STATIC_DIR

_FEWEST_WORKERS = 2  # so that one long text does not hold up every other
_MOST_WORKERS = 8  # about as many as one interpreter can keep busy

ROUTERS = [judge.router, mu.router, status.router, docs.router]

_DESCRIPTION = (
    "Three closed questions about what parallel agents say. `p`, `kinds` and `probabilities` are calibrated; "
    "`yes`, `kind` and `relation` are the verdicts at the model's bars. A server that is not on loopback needs "
    f"`Authorization: Bearer KEY`. `{judge.TIMEOUT_HEADER}: SECONDS` tells it how long you will wait. "
    "The hub's routes, `/v1/me` and `/v1/runs`, always need `Authorization: Bearer TOKEN`."
)


def guarded_app(access: Access) -> FastAPI:
    """An app with no routes yet, but with the `Host` and `Origin` check, the body limit, errors and the stylesheet."""
    app = FastAPI(
        title="hive-judge",
        version=version("hive-judge"),
        docs_url=None,
        redoc_url=None,
        # FastAPI would otherwise export traces, with their error text, when the environment asks for it.
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
    )
    app.state.access = access
    app.state.before_stop = []
    app.add_middleware(LimitBodies)
    app.add_middleware(RefuseForeigners, access)
    handle_errors(app)
    app.mount("/static", StaticFiles(directory=STATIC_DIR))
    return app


def create_app(served: ServedJudge, home: Home, access: Access, *, workers: int | None = None) -> FastAPI:
    app = guarded_app(access)
    app.description = _DESCRIPTION
    workers = workers or min(max(usable_cpus(), _FEWEST_WORKERS), _MOST_WORKERS)
    app.state.service = JudgeService(served, AnswerLog(home.path), workers)
    app.router.lifespan_context = _lifespan
    for router in ROUTERS:
        app.include_router(router)
    mount_hub(app, Hub(home, QueuedJudge(app.state.service), registry=app.state.service.metrics.registry))
    mount_hooks(app, home)
    mount_dashboard(app)
    return app


@asynccontextmanager
async def _lifespan(app: FastAPI) -> AsyncIterator[None]:
    yield
    app.state.hub.close()
    app.state.service.close()
