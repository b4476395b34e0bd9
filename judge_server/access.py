"""Who may call: the `Host` and `Origin` check on every request, and the key for the stateless questions."""

import hmac
import ipaddress
from dataclasses import dataclass
from functools import lru_cache
from urllib.parse import urlsplit

from fastapi import HTTPException, Request
from starlette.datastructures import Headers
from starlette.types import ASGIApp, Receive, Scope, Send

from judge_server.errors import error_response


@dataclass(frozen=True)
class Access:
    """With no key, the server is for this machine alone, and answers only to loopback names."""

    key: str | None = None
    hosts: frozenset[str] = frozenset()
    """Names that the server answers to, besides `localhost` and IP addresses. Lower case, without a port."""

    def knows(self, host: str) -> bool:
        name = host_name(host)
        if name == "localhost" or name in self.hosts:
            return True
        # A page elsewhere can point its own name at this server, but it cannot pass for an IP address.
        address = _address(name)
        return address is not None and (address.is_loopback or self.key is not None)


@lru_cache(maxsize=64)
def host_name(host: str) -> str:
    """`Judge.example:8700` gives `judge.example`; what is no host at all gives an empty string."""
    try:
        return "" if "@" in host else urlsplit(f"//{host}").hostname or ""
    except ValueError:
        return ""


@lru_cache(maxsize=64)
def _address(name: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        return ipaddress.ip_address(name)
    except ValueError:
        return None


def bearer_token(request: Request) -> str:
    scheme, _, token = request.headers.get("authorization", "").partition(" ")
    return token.strip() if scheme.lower() == "bearer" else ""


def unauthorised(message: str) -> HTTPException:
    return HTTPException(401, message, {"WWW-Authenticate": "Bearer"})


def require_bearer(request: Request, secret: str, otherwise: str) -> None:
    if not hmac.compare_digest(bearer_token(request).encode("latin-1"), secret.encode()):
        raise unauthorised(otherwise)


def check_key(request: Request) -> None:
    if (key := request.app.state.access.key) is not None:
        require_bearer(request, key, "this server needs its key: send `Authorization: Bearer KEY`")


class RefuseForeigners:
    """Keeps pages of other sites, in a browser that can reach the server, from using it."""

    def __init__(self, app: ASGIApp, access: Access) -> None:
        self._app = app
        self._access = access

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        objection = self._objection(Headers(scope=scope)) if scope["type"] == "http" else None
        await (error_response(403, objection) if objection else self._app)(scope, receive, send)

    def _objection(self, headers: Headers) -> str | None:
        host, origin = headers.get("host", "").lower(), headers.get("origin")
        if not self._access.knows(host):
            return f"this server does not answer to the Host {host[:100]!r}; `serve --allow-host NAME` adds a name"
        if origin is not None and origin.lower() not in (f"http://{host}", f"https://{host}"):
            return f"requests from the Origin {origin[:100]!r} are refused"
        return None
