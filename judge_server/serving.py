"""Putting an app on a socket."""

import errno
import ipaddress
import os
import socket
from collections.abc import Collection

import uvicorn
from fastapi import FastAPI

from hive_client.errors import HiveError, InvalidInput
from judge_server.access import Access, host_name
from judge_server.connections import LimitedConnection
from judge_server.home import Home

KEY_VARIABLE = "HIVE_JUDGE_KEY"
KEY_FILE = "key"


def listen(host: str, port: int) -> socket.socket:
    """Take the address now, so that a busy port is reported before a model is loaded. Port 0 takes any free one."""
    try:
        # IPv4 first: `localhost` should mean the address that the docs and clients use.
        family, *_, address = min(socket.getaddrinfo(host, port, type=socket.SOCK_STREAM))
        listener = socket.create_server(address[:2], family=family)
    except UnicodeError as error:
        raise InvalidInput(f"{host!r} is not a host name") from error
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise HiveError(f"port {port} is in use; stop what has it, or choose another with --port") from error
        raise HiveError(f"cannot listen on {host}:{port} ({error.strerror}); check --host and --port") from error
    # Connections inherit this. Without it, an answer's body can wait 40 ms behind its headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def url_of(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def access_for(address: str, home: Home, names: Collection[str] = (), given_host: str = "") -> Access:
    """Open if only this machine can reach `address`. Other `names` suggest a proxy in front, so they need the key."""
    if ipaddress.ip_address(address).is_loopback and not names:
        return Access(hosts=_host_names(given_host))
    if malformed := [name for name in names if "/" in name or not host_name(name)]:
        raise InvalidInput(f"--allow-host takes a name such as judge.example.org, not {malformed[0]!r}")
    return Access(_chosen_key() or home.secret(KEY_FILE), _host_names(given_host, socket.gethostname(), *names))


def key_source(home: Home) -> str:
    return f"${KEY_VARIABLE}" if _chosen_key() else str(home.path / KEY_FILE)


def _chosen_key() -> str:
    return os.environ.get(KEY_VARIABLE, "").strip()


def _host_names(*hosts: str) -> frozenset[str]:
    return frozenset(filter(None, map(host_name, hosts)))


def http_server(app: FastAPI) -> uvicorn.Server:
    """Call `.run([listener])` on it. It stops on Ctrl-C, or when `.should_exit` is set."""
    config = uvicorn.Config(
        app,
        http=LimitedConnection,
        ws="none",
        log_level="warning",
        access_log=False,
        proxy_headers=False,
        server_header=False,
        # Longer than clients keep a connection idle, so that it is never closed under a request.
        timeout_keep_alive=75,
        timeout_graceful_shutdown=5,
    )
    return _Server(config)


class _Server(uvicorn.Server):
    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        # uvicorn waits for open requests before it tells the app, so long polls and streams are ended here.
        for callback in getattr(self.config.app.state, "before_stop", ()):  # type: ignore[union-attr]
            callback()
        await super().shutdown(sockets)
