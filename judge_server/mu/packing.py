"""Request bodies as the System One SDKs send them: JSON, packed with zstd from 1 KiB on."""

import sys
from collections.abc import Callable, Coroutine
from typing import Any

from fastapi import HTTPException, Request, Response
from starlette.types import Message

from hive_client.inputs import shown
from judge_server.access import check_key
from judge_server.bodies import MAX_BODY_BYTES, JsonRoute

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

_WINDOW_LOG = 23  # 8 MiB, the most that zstd over HTTP may ask a receiver to hold


class PackedJsonRoute(JsonRoute):
    """Checks the key before it unpacks anything."""

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()

        async def handle_packed(request: Request) -> Response:
            check_key(request)
            if request.headers.get("content-type", "").startswith("multipart/"):
                raise HTTPException(422, "this judge reads only text: it cannot answer about images or other assets")
            body = _unpacked(await request.body(), request.headers.get("content-encoding", "identity").lower())

            async def receive() -> Message:
                return {"type": "http.request", "body": body}

            return await handle(Request(request.scope, receive))

        return handle_packed


def _unpacked(body: bytes, encoding: str) -> bytes:
    if encoding == "identity":
        return body
    if encoding != "zstd":
        raise HTTPException(415, f"cannot read Content-Encoding {shown(encoding)}", {"Accept-Encoding": "zstd"})
    unpacker = zstd.ZstdDecompressor(options={zstd.DecompressionParameter.window_log_max: _WINDOW_LOG})
    try:
        unpacked = unpacker.decompress(body, MAX_BODY_BYTES + 1)
    except zstd.ZstdError as error:
        raise HTTPException(400, f"the body is not valid zstd: {error}") from error
    if len(unpacked) > MAX_BODY_BYTES:
        raise HTTPException(413, f"once unpacked, the body is over the limit of 1 MiB ({MAX_BODY_BYTES} bytes)")
    if not unpacker.eof or unpacker.unused_data:
        raise HTTPException(400, "the body is not exactly one whole zstd frame")
    return unpacked
