"""Request bodies: how large they may be, and how JSON is read from them."""

import json
import re
from collections.abc import Callable, Coroutine
from typing import Annotated, Any

from fastapi import HTTPException, Request, Response
from fastapi.routing import APIRoute
from pydantic import BeforeValidator
from starlette.datastructures import Headers, MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from judge_server.errors import error_response

MAX_BODY_BYTES = 2**20
MAX_PARTS = 10_000
"""Objects, arrays and keys. Validation can make a kilobyte of each, so arrays in request models need a bound too."""
# Bodies past the usual size share one budget, so that many large ones at once cannot exhaust memory.
_USUAL_BYTES = 2**16
_SHARED_BYTES = 32 * MAX_BODY_BYTES

_LONE_SURROGATE = re.compile(r"[\ud800-\udfff]")


def _whole_characters(text: object) -> object:
    return _LONE_SURROGATE.sub("\ufffd", text) if isinstance(text, str) and not text.isascii() else text


Text = Annotated[str, BeforeValidator(_whole_characters)]
"""A string field. Half an emoji, which JavaScript makes when it cuts a string, is read as U+FFFD."""


class LimitBodies:
    """Reads each body before the app sees it, and refuses one as soon as it is known to be too large."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app
        self._held = 0

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        declared = int(Headers(scope=scope).get("content-length", 0))
        body, more = bytearray(), True
        try:
            while not (refusal := self._refusal(declared, len(body))) and more:
                message = await receive()
                if message["type"] == "http.disconnect":
                    return None
                body += message["body"]
                self._held += len(message["body"])
                more = message.get("more_body", False)
            if not refusal:
                return await self._app(scope, _replaying(bytes(body), receive), send)
        finally:
            self._held -= len(body)
        del body
        return await _refuse(refusal, receive, send, more)

    def _refusal(self, declared: int, received: int) -> Response | None:
        size = max(declared, received)
        if size > MAX_BODY_BYTES:
            return error_response(413, f"the body is over the limit of 1 MiB ({MAX_BODY_BYTES} bytes)")
        if size > _USUAL_BYTES and self._held + size - received > _SHARED_BYTES:
            return error_response(429, "the server is holding too many large requests; try again")
        return None


def _replaying(body: bytes, receive: Receive) -> Receive:
    unread: list[Message] = [{"type": "http.request", "body": body}]

    async def replay() -> Message:
        return unread.pop() if unread else await receive()

    return replay


async def _refuse(refusal: Response, receive: Receive, send: Send, more: bool) -> None:
    """Answer at once, then discard the rest: a connection closed on a sender is reset, and the answer is lost."""
    await send({"type": "http.response.start", "status": refusal.status_code, "headers": refusal.raw_headers})
    await send({"type": "http.response.body", "body": refusal.body, "more_body": True})
    while more:
        more = (await receive()).get("more_body", False)
    await send({"type": "http.response.body"})


class _JsonRequest(Request):
    async def json(self) -> Any:
        try:
            value = json.loads((await self.body()).decode("utf-8-sig"))
        except RecursionError as error:
            raise HTTPException(400, "the JSON is nested too deeply, past the limit of the parser") from error
        except ValueError as error:
            raise HTTPException(400, f"the body is not valid JSON in UTF-8: {error}") from error
        if not _has_few_parts(value):
            del value  # or the traceback would keep it
            raise HTTPException(422, f"the JSON is over the limit of {MAX_PARTS:,} objects, arrays and keys")
        return value


def _has_few_parts(value: object) -> bool:
    parts, unread = 0, [value] if isinstance(value, dict | list) else []
    while unread and parts <= MAX_PARTS:
        part = unread.pop()
        parts += 1 + (len(part) if isinstance(part, dict) else 0)
        unread += [each for each in (part.values() if isinstance(part, dict) else part) if type(each) in (dict, list)]
    return parts <= MAX_PARTS


class JsonRoute(APIRoute):
    """A route whose body is JSON whatever its `Content-Type` says, so that a bare `curl -d` works."""

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()

        async def handle_json(request: Request) -> Response:
            MutableHeaders(scope=request.scope)["content-type"] = "application/json"
            return await handle(_JsonRequest(request.scope, request.receive))

        return handle_json
