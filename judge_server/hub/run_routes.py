"""Routes about runs: making and removing them, and reading their boards."""

from collections.abc import AsyncIterator
from contextlib import suppress
from typing import Annotated

from fastapi import Header, Query, Request, Response
from fastapi.responses import PlainTextResponse, StreamingResponse
from pydantic import BaseModel, Field
from pydantic_core import to_json

from hive_client import LocalBackend
from hive_client.errors import HiveError
from hive_client.records import Event, Member, Note, Run, RunSummary
from judge_server.bodies import Text
from judge_server.hub.calls import OWNER_ONLY, Calling, Fields, TheHub, Viewer, Wait, hub_router, while_connected
from judge_server.hub.hub import RECHECK_SECONDS, Hub
from judge_server.hub.tokens import Caller

MAX_EVENTS = 10_000

router = hub_router("/v1")


class NewRun(Fields):
    goal: Text
    id: Text | None = Field(None, description="Lower-case letters, digits, `-` and `_`. By default, a random one.")
    shadow: bool | None = Field(None, description="Judge and log, but deliver nothing.")
    budget: int | None = Field(
        None, description="How many decisions, and how many other notes, an agent may be handed."
    )
    dispute_after: float | None = Field(None, description="Seconds until an agent is asked to verify a dispute.")
    supervisor: Text | None = Field(None, description="Makes the run a star around the agent of this name.")
    allow_peer: bool | None = Field(None, description="Lets a star's workers send to each other.")
    max_assignments: int | None = None


class Keep(Fields):
    keep: int = Field(description="The note that stands. Those that contradict it are retired.")


class Runs(BaseModel):
    runs: list[RunSummary]


class Members(BaseModel):
    agents: list[Member]


class Notes(BaseModel):
    notes: list[Note]


class Events(BaseModel):
    events: list[Event]


class Settled(BaseModel):
    settled: bool


@router.get("/me")
async def me(caller: Calling) -> Caller:
    """Whose token this is. Both fields are null for the hub's own."""
    return caller


@router.post("/runs", dependencies=OWNER_ONLY)
def create_run(body: NewRun, hub: TheHub) -> Run:
    """Start a run. Repeating the call with the same `id` and settings gives the same run. Needs the hub's token."""
    return hub.create(**body.model_dump())


@router.get("/runs", dependencies=OWNER_ONLY)
def list_runs(hub: TheHub) -> Runs:
    """Every run, the most recently active first. Needs the hub's token."""
    return Runs(runs=hub.runs())


@router.get("/runs/{run}")
async def get_run(run: str, _: Viewer, hub: TheHub) -> Run:
    """A run's goal and settings."""
    return await hub.call(run, LocalBackend.run, archived_too=True)


@router.delete("/runs/{run}", dependencies=OWNER_ONLY, status_code=204)
def remove_run(run: str, hub: TheHub) -> None:
    """Delete a run whole. Needs the hub's token."""
    hub.remove(run)


@router.post("/runs/{run}/archive", dependencies=OWNER_ONLY, status_code=204)
def archive_run(run: str, hub: TheHub) -> None:
    """Make a run read-only. Needs the hub's token."""
    hub.archive(run)


@router.post("/runs/{run}/restore", dependencies=OWNER_ONLY, status_code=204)
def restore_run(run: str, hub: TheHub) -> None:
    """Let an archived run go on. Needs the hub's token."""
    hub.restore(run)


@router.get("/runs/{run}/agents")
async def list_agents(run: str, viewer: Viewer, hub: TheHub) -> Members:
    """The agents that the caller may know of."""
    return Members(agents=await hub.call(run, lambda board: board.agents(viewer), archived_too=True))


@router.get("/runs/{run}/notes")
async def notes(run: str, viewer: Viewer, hub: TheHub, query: str | None = None, limit: int | None = None) -> Notes:
    """The latest `limit` notes, oldest first; or with a `query`, the standing notes that match, best first."""
    found = await hub.call(run, lambda board: board.notes(viewer, query=query, limit=limit), archived_too=True)
    return Notes(notes=found)


@router.get("/runs/{run}/artifact", response_class=Response, responses={200: {"content": {"text/plain": {}}}})
async def read_artifact(run: str, id: str, viewer: Viewer, hub: TheHub) -> Response:
    """An artifact's text, in the version that the caller may read."""
    text = await hub.call(run, lambda board: board.read_artifact(viewer, id), archived_too=True)
    return PlainTextResponse(text, headers={"X-Content-Type-Options": "nosniff"})


@router.post("/runs/{run}/resolve", status_code=204)
async def resolve(run: str, body: Keep, viewer: Viewer, hub: TheHub) -> None:
    """Settle a dispute. For the hub's token, a lead or the supervisor."""
    await hub.call(run, lambda board: board.resolve(viewer, keep=body.keep))


@router.post("/runs/{run}/settle")
async def settle(run: str, _: Viewer, hub: TheHub, request: Request, wait: Wait = 30) -> Settled:
    """Wait until all that was said before this call has been judged."""
    return Settled(settled=await while_connected(request, hub.settle(run, wait)))


@router.get("/runs/{run}/events")
async def events(
    run: str,
    viewer: Viewer,
    hub: TheHub,
    request: Request,
    after: int = 0,
    limit: Annotated[int, Query(le=MAX_EVENTS)] = 1000,
    wait: Wait = 0,
) -> Events:
    """The events past `after` that the caller may see, waiting for one if need be."""
    return Events(events=await while_connected(request, _Feed(hub, run, viewer, after, limit).next(wait)))


@router.get("/runs/{run}/stream", response_class=Response, responses={200: {"content": {"text/event-stream": {}}}})
async def stream(
    run: str, viewer: Viewer, hub: TheHub, after: int = 0, last_event_id: Annotated[int | None, Header()] = None
) -> Response:
    """The same events as server-sent events, without end. Each has its `seq` as its id, and its JSON as its data."""
    feed = _Feed(hub, run, viewer, after if last_event_id is None else last_event_id)
    first = await feed.next(0)  # so that a refusal is still an HTTP error
    return StreamingResponse(feed.stream(first), media_type="text/event-stream", headers={"Cache-Control": "no-store"})


class _Feed:
    def __init__(self, hub: Hub, run: str, viewer: str | None, after: int, limit: int = 1000) -> None:
        self._hub, self._run, self._viewer, self._after, self._limit = hub, run, viewer, after, limit

    async def next(self, wait: float) -> list[Event]:
        return await self._hub.wait_for(self._run, self._read, wait, archived_too=True)

    async def stream(self, events: list[Event]) -> AsyncIterator[bytes]:
        with suppress(HiveError):  # the run was removed, which the next request will be told
            while not self._hub.changes.stopping:
                yield b"".join(b"id: %d\ndata: %s\n\n" % (each.seq, to_json(each)) for each in events) or b": idle\n\n"
                events = await self.next(RECHECK_SECONDS)

    def _read(self, board: LocalBackend) -> list[Event]:
        end = board.last_seq()
        events = board.events(self._viewer, after=self._after, limit=self._limit)
        # Past what the viewer may not see, too, or each look would read all of that again.
        self._after = events[-1].seq if events else max(self._after, end)
        return events
