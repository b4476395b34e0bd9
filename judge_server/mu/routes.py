"""mu's two dialects. mu delivers a note when its question fails, so a judge with no answer says no, with a warning."""

import asyncio
import logging
import secrets
from collections.abc import Mapping
from typing import Any

from fastapi import APIRouter, Depends, Request, Response
from pydantic import BaseModel, Field

from judge_server.errors import REFUSALS, Overloaded
from judge_server.mu.decisions import Asked, Decision, recognise
from judge_server.mu.packing import PackedJsonRoute
from judge_server.mu.verdicts import Verdict
from judge_server.service import JudgeService

logger = logging.getLogger(__name__)

PATIENCE_SECONDS = 5.0
"""Our no must reach mu before its own timeout, which is 8 s at the least."""

_UNDATED = "1970-01-01"  # the SDKs require a date, and a model has none


async def _identify(response: Response) -> None:
    response.headers["x-typesafe-request-id"] = secrets.token_hex(12)


router = APIRouter(route_class=PackedJsonRoute, dependencies=[Depends(_identify)], responses=REFUSALS)


class Evaluation(BaseModel):
    state: Any = Field(description="The texts of one of mu's hive decisions, under mu's keys.")
    questions: dict[str, Asked] = Field(min_length=1, description="That decision's questions, under mu's ids.")


class Caveat(BaseModel):
    type: str = Field(description="`state_truncated`, or why the answer is a no: `unsure`, `overloaded` or `failed`.")
    message: str


class Evaluated(BaseModel):
    model: str
    answers: dict[str, dict[str, Any]] = Field(description="Their probabilities are moved to suit mu's bars.")
    warnings: list[Caveat]


class SystemOneEvaluated(Evaluated):
    usage: dict[str, int] = Field(default_factory=lambda: {"input_tokens": 0, "output_tokens": 0})


@router.post("/evaluate")
async def evaluate(body: Evaluation, request: Request) -> Evaluated:
    """One of mu's hive decisions, from a judge of its type `http`."""
    return await _evaluate(body, request.app.state.service, "boolean")


@router.post("/v1/systemone")
async def system_one(body: Evaluation, request: Request) -> SystemOneEvaluated:
    """The same in the System One dialect. `model` is ignored."""
    return SystemOneEvaluated(**dict(await _evaluate(body, request.app.state.service, "noul")))


@router.get("/v1/models")
async def models(request: Request) -> dict[str, list[dict[str, str]]]:
    """The model in use, as System One lists models."""
    name, about = request.app.state.service.judge.name, "Answers mu's hive.publish, hive.deliver and hive.relate."
    return {"models": [{"name": name, "description": about, "release_date": _UNDATED}]}


async def _evaluate(body: Evaluation, service: JudgeService, yes_no_type: str) -> Evaluated:
    model, verdicts, warnings = await _decide(recognise(body.state, body.questions, yes_no_type), service)
    answers = {id: verdicts[id].written(yes_no_type) for id in body.questions}
    return Evaluated(model=model, answers=answers, warnings=warnings)


async def _decide(decision: Decision, service: JudgeService) -> tuple[str, Mapping[str, Verdict], list[Caveat]]:
    if (question := decision.question()) is None:
        return service.judge.name, decision.declined, []
    try:
        job = service.submit(question, PATIENCE_SECONDS)
        answer = await asyncio.wait_for(asyncio.wrap_future(job), PATIENCE_SECONDS)
    except (Overloaded, TimeoutError):
        why = Caveat(type="overloaded", message=f"the judge could not answer within {PATIENCE_SECONDS:g} s")
    except Exception as error:
        logger.exception("The judge failed on a %s question from mu", question.name)
        why = Caveat(type="failed", message=f"the judge failed with {type(error).__name__}; its log has the details")
    else:
        if not answer.unsure:
            cut = Caveat(type="state_truncated", message="only the start of a long text was read")
            return answer.model or service.judge.name, decision.verdicts(answer), [cut] if answer.truncated else []
        why = Caveat(type="unsure", message=answer.unsure)
    return service.judge.name, decision.declined, [why]
