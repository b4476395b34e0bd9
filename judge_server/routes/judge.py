"""The three stateless questions."""

import asyncio
import math
from typing import Any

from fastapi import APIRouter, Request, Response
from pydantic_core import to_json

from hive_client.errors import InvalidInput
from hive_client.questions import Answer, DeliverAnswer, PublishAnswer, RelateAnswer
from judge_server.access import check_key
from judge_server.bodies import JsonRoute
from judge_server.errors import REFUSALS, Overloaded
from judge_server.questions import DeliverQuestion, PublishQuestion, Question, RelateQuestion

TIMEOUT_HEADER = "X-Timeout"
DEFAULT_TIMEOUT = 8.0

router = APIRouter(prefix="/v1", route_class=JsonRoute, responses=REFUSALS)


@router.post("/publish", response_model=PublishAnswer)
async def publish(question: PublishQuestion, request: Request) -> Response:
    """Is this message worth sharing, and of what kind?"""
    return await _respond(question, request)


@router.post("/deliver", response_model=DeliverAnswer)
async def deliver(question: DeliverQuestion, request: Request) -> Response:
    """Does this note matter to the agents with these focuses? One answer per focus, in order."""
    return await _respond(question, request)


@router.post("/relate", response_model=RelateAnswer)
async def relate(question: RelateQuestion, request: Request) -> Response:
    """What does the later note do to each earlier one? One answer per earlier note, in order."""
    return await _respond(question, request)


async def _respond(question: Question, request: Request) -> Response:
    return Response(to_json(await ask(question, request), fallback=dict), media_type="application/json")


async def ask(question: Question, request: Request) -> Answer:
    """Answer for a caller whose body has been read. If it leaves or times out first, the work is dropped."""
    check_key(request)
    timeout = _timeout(request)
    job = request.app.state.service.submit(question, timeout)
    answer: asyncio.Future[Answer] = asyncio.wrap_future(job)
    hung_up: asyncio.Future[Any] = asyncio.ensure_future(request.receive())
    try:
        await asyncio.wait([answer, hung_up], timeout=timeout, return_when=asyncio.FIRST_COMPLETED)
        if job.cancel():
            raise Overloaded(f"the judge is overloaded, and did not reach this question within {timeout:g} s")
        return await answer
    finally:
        hung_up.cancel()
        job.cancel()


def _timeout(request: Request) -> float:
    try:
        seconds = float(request.headers.get(TIMEOUT_HEADER, DEFAULT_TIMEOUT))
    except ValueError:
        seconds = math.nan
    if not 0 < seconds < math.inf:
        raise InvalidInput(f"{TIMEOUT_HEADER}: give a positive number of seconds")
    return seconds
