"""JSON over HTTP with a deadline for the whole exchange, for any judge that lives at a URL."""

import ipaddress
import json
import time
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from hive_client.errors import InvalidInput, JudgeError, JudgeTimeout
from hive_client.inputs import checked_seconds, shown
from hive_client.judges.checks import loggable
from hive_client.judges.deadline import Deadline

if TYPE_CHECKING:
    import httpx

MAX_ANSWER_BYTES = 1 << 20


def http_client(url: str, key: str | None, timeout: float) -> "httpx.Client":
    """A client for this base URL. Calls to loopback ignore proxy variables."""
    import httpx  # slow to import, and a judge in the same process does not need it

    try:
        base = httpx.URL(url)
    except httpx.InvalidURL:
        base = httpx.URL()
    if base.scheme not in ("http", "https") or not base.host:
        raise InvalidInput(f"{shown(url)} is not a URL like http://127.0.0.1:8700")
    if key and not (key.isascii() and key.isprintable() and " " not in key):
        raise InvalidInput("the key must be ASCII, with no spaces or line breaks")
    try:
        return httpx.Client(
            base_url=base,
            headers={"Accept-Encoding": "identity"} | ({"Authorization": f"Bearer {key}"} if key else {}),
            timeout=timeout,
            limits=httpx.Limits(max_keepalive_connections=20),  # no cap on open ones: long polls must not block a say
            trust_env=not _is_loopback(base.host),
            verify=base.scheme == "https",  # loading certificates is slow, and redirects are not followed
        )
    except (ImportError, ValueError, OSError, httpx.InvalidURL) as error:
        raise InvalidInput(f"the proxy or certificate variables cannot be used: {loggable(error)}") from error


def what_to_check(client: "httpx.Client") -> str:
    """Advice for a call that did not get through. A proxy's value is not shown, since it may hold a password."""
    from urllib.request import getproxies, proxy_bypass

    url = client.base_url
    if client.trust_env and {url.scheme, "all"} & getproxies().keys() and not proxy_bypass(url.host):
        return f"the call went by way of a proxy; check that, or add {url.host} to NO_PROXY"
    return "is `hive-judge serve` running?"


class JsonEndpoint:
    """Safe for threads. Every failure is a `JudgeError`."""

    def __init__(self, url: str, key: str | None, timeout: float) -> None:
        self._deadline = Deadline(checked_seconds(timeout, "`timeout`"))
        self._client = http_client(url, key, timeout)
        self._name = f"the judge at {self._client.base_url.copy_with(userinfo=b'', query=None)}".rstrip("/")

    def post(self, path: str, body: Mapping[str, Any]) -> Any:
        return self._deadline.call(lambda: self._exchange(path, body))

    def close(self) -> None:
        self._client.close()

    def _exchange(self, path: str, body: Mapping[str, Any]) -> Any:
        import httpx

        give_up, received = time.monotonic() + self._deadline.seconds, bytearray()
        headers = {"Content-Type": "application/json", "X-Timeout": f"{self._deadline.seconds:g}"}
        try:
            # httpx's own encoder fails on a lone surrogate.
            with self._client.stream("POST", path, content=json.dumps(body), headers=headers) as response:
                for chunk in response.iter_raw():
                    received += chunk
                    if len(received) > MAX_ANSWER_BYTES:
                        raise JudgeError(f"{self._name} sent more than {MAX_ANSWER_BYTES:,} bytes")
                    if time.monotonic() > give_up:
                        raise httpx.ReadTimeout("dripping")
        except httpx.TimeoutException as error:
            raise JudgeTimeout(f"no answer within {self._deadline.seconds:g} s") from error
        except httpx.ConnectError as error:
            raise JudgeError(f"cannot reach {self._name} ({loggable(error)}); {what_to_check(self._client)}") from error
        except httpx.HTTPError as error:
            raise JudgeError(f"lost the connection to {self._name}: {loggable(error)}") from error
        try:
            answer = json.loads(received)
        except (ValueError, RecursionError):
            answer = None
        if response.status_code != 200:
            raise JudgeError(f"{self._name} answered {response.status_code}: {_cause(answer, response.reason_phrase)}")
        if answer is None:
            raise JudgeError(f"malformed answer: {self._name} did not send JSON")
        return answer


def _cause(answer: Any, otherwise: str) -> str:
    match answer:
        case {"error": {"message": message}}:
            return loggable(message)
    return loggable(otherwise)


def _is_loopback(host: str) -> bool:
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return host.rstrip(".") == "localhost" or host.endswith(".localhost")
    return address.is_loopback or address.is_unspecified
