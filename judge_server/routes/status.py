"""Health and metrics. Neither waits for the judge."""

import dataclasses
from typing import Literal

from fastapi import APIRouter, Request
from fastapi.responses import PlainTextResponse
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from pydantic import BaseModel, Field

from judge_server.access import check_key

router = APIRouter()


class Health(BaseModel):
    status: Literal["ok"]
    model: str = Field(description="The name of the model in use.")
    bars: dict[str, float] = Field(description="The probability that each verdict needs.")


@router.get("/health")
async def health(request: Request) -> Health:
    """Whether the server is up, and with which model. Never needs a key."""
    judge = request.app.state.service.judge
    return Health(status="ok", model=judge.name, bars=dataclasses.asdict(judge.bars))


@router.get("/metrics", response_class=PlainTextResponse)
async def metrics(request: Request) -> PlainTextResponse:
    """Counts and latencies, for Prometheus."""
    check_key(request)
    registry = request.app.state.service.metrics.registry
    return PlainTextResponse(generate_latest(registry), media_type=CONTENT_TYPE_LATEST)
