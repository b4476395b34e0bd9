"""The dashboard's two pages, and the calls that they make."""

from functools import partial

from fastapi import APIRouter, Depends, Request, Response
from pydantic_core import to_json

from hive_client import LocalBackend
from hive_client.rules.marking import Label
from judge_server.bodies import JsonRoute
from judge_server.dashboard.feed import PAGE_EVENTS, read_feed
from judge_server.dashboard.sign_in import require_owner
from judge_server.hub.calls import Fields, TheHub, Wait, while_connected
from judge_server.hub.run_routes import Keep
from judge_server.web import page

router = APIRouter(
    prefix="/dashboard", route_class=JsonRoute, dependencies=[Depends(require_owner)], include_in_schema=False
)


class Mark(Fields):
    answer: int
    index: int = 0
    label: Label


def _page(request: Request, template: str, **values: object) -> Response:
    response = page(template, "judge_server.dashboard", pages=request.app.state.pages, **values)
    response.headers["Cache-Control"] = "no-store"
    return response


@router.get("")
def runs_page(request: Request, hub: TheHub) -> Response:
    return _page(request, "runs.html", runs=hub.runs(), url=str(request.base_url).rstrip("/"))


@router.get("/runs/{run}")
async def run_page(run: str, request: Request, hub: TheHub) -> Response:
    settings = await hub.call(run, LocalBackend.run, archived_too=True)
    return _page(request, "run.html", id=run, run=settings, archived=hub.folder(run).archived)


@router.get("/runs/{run}/feed")
async def feed(run: str, request: Request, hub: TheHub, after: int = 0, wait: Wait = 0) -> Response:
    reading = hub.wait_for(run, partial(read_feed, after=after), wait, archived_too=True)
    rows = await while_connected(request, reading)
    body = to_json({"events": rows, "more": len(rows) == PAGE_EVENTS})
    return Response(body, media_type="application/json", headers={"Cache-Control": "no-store"})


@router.post("/runs/{run}/mark", status_code=204)
async def mark(run: str, body: Mark, hub: TheHub) -> None:
    await hub.call(run, lambda board: board.mark(body.answer, body.index, body.label), archived_too=True)


@router.post("/runs/{run}/resolve", status_code=204)
async def resolve(run: str, body: Keep, hub: TheHub) -> None:
    await hub.call(run, lambda board: board.resolve(keep=body.keep))
