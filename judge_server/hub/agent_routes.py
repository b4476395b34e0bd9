"""Routes by which an agent takes part in a run."""

from dataclasses import dataclass
from typing import Annotated, Any

from fastapi import Query, Request, Response
from fastapi.responses import PlainTextResponse
from pydantic import BaseModel, Field

from hive_client import LocalBackend
from hive_client.questions import SAID
from hive_client.records import Envelope, Item, Member, Receives, Spoke
from judge_server.bodies import MAX_PARTS, Text
from judge_server.hub.calls import Calling, Fields, Speaker, TheHub, Wait, hub_router, while_connected

router = hub_router("/v1/runs/{run}")


class Joining(Fields):
    name: Text
    focus: Text | None = Field(None, description="What the agent works on. Needed the first time.")
    receives: Receives | None = Field(None, description="Only with the hub's token.")
    critic: bool | None = Field(None, description="Only with the hub's token.")
    tools: list[Text] | None = Field(None, max_length=MAX_PARTS, description="Only with the hub's token.")


class Keyed(Fields):
    key: Text | None = Field(None, description="A call that is repeated with the same key is stored once.")


class Saying(Keyed):
    text: Text
    source: Text = Field(SAID, description="`said` for the agent's own words, else the name of the tool.")
    replaces: int | None = Field(None, description="One of the agent's own notes or messages, to retire.")


class Sending(Keyed):
    to: Text
    body: dict[str, Any] = Field(description="Its `type` is `message`, `assignment`, `result`, `review` or `stop`.")


class Acting(Keyed):
    action: dict[str, Any] = Field(description="Its `type` is `step`, `write`, `reduce`, `handoff_human` or `finish`.")


class Acking(Fields):
    items: list[int] = Field(max_length=MAX_PARTS)


class Joined(BaseModel):
    agent: Member
    token: str = Field(description="Speaks only as this agent, in this run.")


class Stored(BaseModel):
    id: int


@dataclass(frozen=True, kw_only=True)
class InboxItem(Item):
    text: str
    """The item, labelled and quoted for a model's context."""


class Inbox(BaseModel):
    items: list[InboxItem]


class Spokes(BaseModel):
    spokes: list[Spoke]


@router.post("/agents")
async def join(run: str, body: Joining, caller: Calling, hub: TheHub) -> Joined:
    """Join, resume or change focus. A new agent is joined with the hub's token, and gets one of its own."""
    caller.speaker(run, body.name)
    if role := body.model_dump(include={"receives", "critic", "tools"}, exclude_none=True):
        caller.require_owner(f"set `{min(role)}`")
    member = await hub.call(run, lambda board: board.join(body.name, body.focus, **role))
    return Joined(agent=member, token=hub.tokens.for_agent(run, member.name))


@router.post("/leave", status_code=204)
async def leave(run: str, agent: Speaker, hub: TheHub) -> None:
    """Leave the run. Joining again resumes."""
    await hub.call(run, lambda board: board.leave(agent))


@router.post("/say")
async def say(run: str, body: Saying, agent: Speaker, hub: TheHub) -> Stored:
    """Store a message for the gates. The answer does not wait for the judge."""
    return Stored(id=await hub.call(run, lambda board: board.say(agent, **body.model_dump())))


@router.get("/inbox", response_model=Inbox)
async def inbox(run: str, agent: Speaker, hub: TheHub, request: Request, wait: Wait = 0) -> Inbox | Response:
    """The items not yet acknowledged, waiting for one if need be.

    With `Accept: text/plain` the answer is their text alone, and the header `Hive-Items` has their ids.
    """
    items = await while_connected(request, hub.inbox(run, agent, wait))
    if request.headers.get("accept") == "text/plain":
        ids = ",".join(str(item.id) for item in items)
        return PlainTextResponse("".join(f"{item}\n" for item in items), headers={"Hive-Items": ids})
    return Inbox(items=[InboxItem(**vars(item), text=str(item)) for item in items])


@router.post("/ack", status_code=204)
async def ack(run: str, body: Acking, agent: Speaker, hub: TheHub) -> None:
    """Acknowledge items, which then never return."""
    await hub.call(run, lambda board: board.ack(agent, body.items))


@router.post("/send")
async def send(run: str, body: Sending, agent: Speaker, hub: TheHub) -> Envelope:
    """A direct message. In a star, one between two workers comes back with `dropped` set."""
    return await hub.call(run, lambda board: board.send(agent, body.to, body.body, key=body.key))


@router.post("/act")
async def act(run: str, body: Acting, agent: Speaker, hub: TheHub) -> Stored:
    """Count a step, write an artifact or, as the supervisor, reduce, hand off or finish."""
    return Stored(id=await hub.call(run, lambda board: board.act(agent, body.action, key=body.key)))


@router.get("/collect")
async def collect(
    run: str,
    agent: Speaker,
    hub: TheHub,
    request: Request,
    assignment: Annotated[list[int] | None, Query(description="May be repeated. By default, all.")] = None,
    wait: Wait = 0,
) -> Spokes:
    """For the supervisor: assignments and their results, after waiting until none is open."""

    def all_ended(board: LocalBackend) -> bool:
        return all(spoke.state != "open" for spoke in board.collect(agent, assignment))

    await while_connected(request, hub.wait_for(run, all_ended, wait))
    return Spokes(spokes=await hub.call(run, lambda board: board.collect(agent, assignment)))
