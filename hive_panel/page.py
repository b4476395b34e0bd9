"""The panel's dashboard page."""

from collections.abc import Callable
from pathlib import Path
from typing import Literal

from fastapi import APIRouter, Depends, HTTPException, Response
from fastapi.responses import FileResponse, PlainTextResponse

from hive_client.errors import HiveError
from hive_panel.background import start_rerun
from hive_panel.errors import RunNotFound
from hive_panel.panel import Panel
from judge_server.web import page

_STATIC = Path(__file__).parent / "static"


def panel_router(panel: Panel, guard: Callable[..., object]) -> APIRouter:
    """The pages under `/panel`. `guard` is a FastAPI dependency that refuses whoever lacks the server's token.

    It is required even on loopback: agents share this machine's network, and the page shows each one's log.
    """
    router = APIRouter(prefix="/panel", dependencies=[Depends(guard)], include_in_schema=False)

    def show(run_id: str, log: str | None = None, message: str = "", failed: bool = False) -> Response:
        try:
            status = panel.status(run_id)
        except RunNotFound as error:
            raise HTTPException(404, str(error)) from error
        name = log or status.seats[0].name
        values = {"run": status, "chosen": name, "log": panel.log(run_id, name), "message": message, "failed": failed}
        response = page("run.html", "hive_panel", **values)
        response.status_code = 409 if failed else 200
        return response

    def act(run_id: str, action: Callable[[], object], said: str | None = None, log: str | None = None) -> Response:
        try:
            outcome = action()
        except HiveError as error:
            return show(run_id, log, str(error), failed=True)
        return show(run_id, log, said or str(outcome))

    @router.get("")
    def runs() -> Response:
        return page("runs.html", "hive_panel", repo=panel.repo, runs=panel.runs())

    @router.get("/static/{name}")
    def static(name: Literal["panel.css", "panel.js"]) -> Response:
        return FileResponse(_STATIC / name)

    @router.get("/runs/{run_id}")
    def run(run_id: str, log: str | None = None) -> Response:
        return show(run_id, log)

    @router.get("/runs/{run_id}/brief")
    def brief(run_id: str) -> Response:
        return PlainTextResponse(panel.brief(run_id).markdown(), headers={"X-Content-Type-Options": "nosniff"})

    @router.post("/runs/{run_id}/stop")
    def stop(run_id: str) -> Response:
        return act(run_id, lambda: panel.stop(run_id), "Stopped. The work so far is on each agent's ref.")

    @router.post("/runs/{run_id}/rerun/{name}")
    def rerun(run_id: str, name: str) -> Response:
        return act(run_id, lambda: start_rerun(panel.repo, run_id, name), f"Started {name} again, from base.", name)

    @router.post("/runs/{run_id}/harvest")
    def harvest(run_id: str) -> Response:
        return act(run_id, lambda: panel.harvest(run_id))

    return router
