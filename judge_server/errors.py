"""Every failure leaves the server as `{"error": {"message": "..."}}`."""

import json
import logging
from collections.abc import Mapping
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel
from starlette.exceptions import HTTPException

from hive_client.errors import Archived, BoardError, Forbidden, HiveError, InvalidInput, JudgeError, NotFound

logger = logging.getLogger(__name__)


class Overloaded(JudgeError):
    """The server could not answer in time, so it did not try."""


# The nearest class in an error's ancestry gives its status.
STATUS: dict[type[HiveError], int] = {
    Overloaded: 429,
    JudgeError: 503,
    BoardError: 503,
    InvalidInput: 422,
    NotFound: 404,
    Archived: 409,
    Forbidden: 403,
    HiveError: 400,
}


class Problem(BaseModel):
    message: str


class ErrorBody(BaseModel):
    error: Problem


REFUSALS: dict[int | str, dict[str, Any]] = {"4XX": {"model": ErrorBody, "description": "Refused, with the cause."}}
"""A router's `responses`. Without it, the spec describes FastAPI's own error body, which is never sent."""


def error_response(status: int, message: str, headers: Mapping[str, str] | None = None) -> Response:
    response = Response(json.dumps({"error": {"message": message}}), status, headers, "application/json")
    if status == 429:
        response.headers["Retry-After"] = "1"
    return response


def handle_errors(app: FastAPI) -> None:
    @app.exception_handler(HiveError)
    async def on_purpose(request: Request, error: HiveError) -> Response:
        status = next(STATUS[cls] for cls in type(error).__mro__ if cls in STATUS)
        return error_response(status, str(error), {"Hive-Error": type(error).__name__})

    @app.exception_handler(OSError)
    async def disk_failed(request: Request, error: OSError) -> Response:
        logger.warning("A request failed: %s", error)
        return error_response(503, f"the server cannot use its files: {error.strerror or type(error).__name__}")

    @app.exception_handler(HTTPException)
    async def refused(request: Request, error: HTTPException) -> Response:
        return error_response(error.status_code, error.detail, error.headers)

    @app.exception_handler(RequestValidationError)
    async def invalid(request: Request, error: RequestValidationError) -> Response:
        faults = [
            f"{'.'.join(map(str, fault['loc'][1:] or fault['loc']))[:100]}: {fault['msg']}"
            for fault in error.errors()[:5]
        ]
        return error_response(422, "; ".join(faults))

    @app.exception_handler(Exception)
    async def unexpected(request: Request, error: Exception) -> Response:
        # uvicorn logs the traceback and then closes the connection, so the client must not reuse it.
        message = f"the server failed with {type(error).__name__}; its log has the details"
        return error_response(500, message, {"Connection": "close"})
