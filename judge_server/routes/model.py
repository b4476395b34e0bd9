"""Switching models on a running server. Only who holds the token in its home may."""

from pathlib import Path

from fastapi import APIRouter, Depends, Request
from pydantic import BaseModel, Field

from judge_server.access import require_bearer
from judge_server.bodies import JsonRoute
from judge_server.errors import REFUSALS
from judge_server.switching import ModelSwitch


class ModelChoice(BaseModel):
    path: str = Field(description="A model folder on the server's machine.", pattern=r"^[^\x00]+$")


class Switched(BaseModel):
    model: str = Field(description="The name of the model now in use.")
    previous: str


def model_router(switch: ModelSwitch) -> APIRouter:
    router = APIRouter(
        prefix="/v1/model", route_class=JsonRoute, responses=REFUSALS, dependencies=[Depends(_require_owner)]
    )

    @router.post("/use")
    def use(choice: ModelChoice, request: Request) -> Switched:
        """Switch to a model folder. Needs the hub's token. Questions under way finish on the old model."""
        service = request.app.state.service
        return Switched(previous=service.judge.name, model=switch.use(Path(choice.path), service.use).name)

    @router.post("/rollback")
    def rollback(request: Request) -> Switched:
        """Go back to the model before this one. Needs the hub's token."""
        service = request.app.state.service
        return Switched(previous=service.judge.name, model=switch.roll_back(service.use).name)

    return router


def _require_owner(request: Request) -> None:
    refusal = "switching models needs the token in this server's home; pass the same --home as to `serve`"
    require_bearer(request, request.app.state.hub.tokens.owner, refusal)
