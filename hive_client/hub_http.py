"""Calls to a hub: JSON out, records back, the hub's errors as the library's own, and retries where they are safe."""

import json
import time
from collections.abc import Hashable, Mapping
from functools import cache
from typing import TYPE_CHECKING, Any, TypeVar, cast

from hive_client import errors
from hive_client.errors import BoardError, Forbidden, HiveError, InvalidInput
from hive_client.inputs import checked_seconds, shown
from hive_client.judges.checks import loggable
from hive_client.judges.transport import http_client, what_to_check

if TYPE_CHECKING:
    import httpx
    from pydantic import TypeAdapter

_BY_NAME = {name: cls for name, cls in vars(errors).items() if isinstance(cls, type) and issubclass(cls, HiveError)}
_BY_STATUS = {400: InvalidInput, 401: Forbidden, 403: Forbidden, 413: InvalidInput, 422: InvalidInput}

Record = TypeVar("Record")


class HubHttp:
    """Safe for threads."""

    def __init__(self, url: str, token: str, timeout: float) -> None:
        if not isinstance(token, str) or not token.strip():
            raise InvalidInput("a hub needs a token: its own is in the file `token` in its home folder")
        self._timeout = checked_seconds(timeout, "`timeout`")
        self._client = http_client(url, token.strip(), timeout)
        self._name = f"the hub at {self._client.base_url.copy_with(userinfo=b'', query=None)}".rstrip("/")
        self._reached = False

    def call(
        self, method: str, path: str, body: Mapping[str, Any] | None = None, *, repeatable: bool = True, **query: Any
    ) -> "httpx.Response":
        """A hub that has answered before may be restarting, so it is tried again until the timeout."""
        import httpx

        request, give_up, pause = self._request(method, path, body, query), None, 0.05
        while True:
            if self._client.is_closed:
                raise BoardError(f"the connection to {self._name} is closed")
            try:
                response = self._client.send(request)
                break
            except httpx.HTTPError as error:
                give_up = give_up or time.monotonic() + self._timeout
                safe = repeatable or isinstance(error, httpx.ConnectError)
                slow = isinstance(error, httpx.TimeoutException)
                if slow or not safe or not self._reached or time.monotonic() > give_up:
                    problem = f"no answer from {self._name} ({loggable(error)}); {what_to_check(self._client)}"
                    raise BoardError(problem) from error
                time.sleep(pause)
                pause = min(2 * pause, 1)
        self._reached = True
        if not response.is_success:
            raise self._refusal(response)
        return response

    def parse(self, response: "httpx.Response", shape: type[Record], field: str | None = None) -> Record:
        try:
            answer = response.json()
            record: Record = _adapter(cast(Hashable, shape)).validate_python(answer[field] if field else answer)
        except (ValueError, LookupError, TypeError, RecursionError) as error:
            raise BoardError(f"{self._name} sent an answer that this release cannot read") from error
        return record

    def close(self) -> None:
        self._client.close()

    def _request(
        self, method: str, path: str, body: Mapping[str, Any] | None, query: Mapping[str, Any]
    ) -> "httpx.Request":
        import httpx

        try:
            # A lone surrogate goes as its JSON escape.
            text = None if body is None else json.dumps(body, ensure_ascii=False, default=_refuse)
            return self._client.build_request(
                method,
                f"/v1{path}",
                content=text and text.encode(errors="backslashreplace"),
                params={name: value for name, value in query.items() if value is not None},
                timeout=self._timeout + query.get("wait", 0),
            )
        except (UnicodeError, httpx.InvalidURL) as error:
            raise InvalidInput(f"that cannot go in a URL: {loggable(error)}") from error

    def _refusal(self, response: "httpx.Response") -> HiveError:
        try:
            message = str(response.json()["error"]["message"])
        except (ValueError, LookupError, TypeError, RecursionError):
            return BoardError(f"{self._name} answered {response.status_code}, and does not look like a hub")
        named = _BY_NAME.get(response.headers.get("hive-error", ""))
        return (named or _BY_STATUS.get(response.status_code, BoardError))(message)


def _refuse(value: object) -> None:
    raise InvalidInput(f"{shown(value)} cannot be sent as JSON")


@cache
def _adapter(shape: Any) -> "TypeAdapter[Any]":
    from pydantic import TypeAdapter  # slow to import

    return TypeAdapter(shape)
