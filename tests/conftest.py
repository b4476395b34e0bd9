"""Fixtures for every area: the shipped judge, real servers on free loopback ports, and the command."""

import os
import re
import socket
import subprocess
import sys
import threading
import time
from contextlib import ExitStack, contextmanager
from typing import NamedTuple

import pytest

# Tests run side by side, and torch's threads crawl when they must share cores.
os.environ["OMP_NUM_THREADS"] = "1"

COMMAND = [sys.executable, "-m", "hive_cli"]
EFFORT = int(os.environ.get("HIVE_TEST_EFFORT", "1"))
"""Multiplies the fuzzed inputs, and the kills of the library and the hub."""


@pytest.fixture(autouse=True)
def _own_home(tmp_path_factory, monkeypatch):
    """No test reads or writes the state of whoever runs it."""
    monkeypatch.setenv("HIVE_JUDGE_HOME", str(tmp_path_factory.mktemp("home")))
    monkeypatch.delenv("HIVE_JUDGE_KEY", raising=False)
    monkeypatch.delenv("HIVE_JUDGE_TOKEN", raising=False)


@pytest.fixture(scope="session")
def shipped_judge():
    from judge_server import LocalJudge

    return LocalJudge()


def wait_until(condition, seconds=30):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.005)


class Server(NamedTuple):
    url: str
    token: str
    pid: int


def printed_link(lines):
    """The URL and the token that `serve` prints."""
    link = next(line for line in lines if line.startswith("Dashboard"))
    return re.search(r"(http://\S+)/\?token=(\S+)", link).groups()


@contextmanager
def serving(*options, command=COMMAND):
    """The real `serve`, in a process of its own. It is killed, not stopped."""
    arguments = [*command, "serve", "--port", "0", *map(str, options)]
    with subprocess.Popen(arguments, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield Server(*printed_link(process.stdout), process.pid)
        finally:
            process.kill()


@pytest.fixture
def dead_url():
    """A port that is ours, and on which nothing listens."""
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{reserved.getsockname()[1]}"


@contextmanager
def _running(app):
    from judge_server.serving import http_server, listen, url_of

    with listen("127.0.0.1", 0) as listener:
        url, server = url_of(listener), http_server(app)
        thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
        thread.start()
        try:
            wait_until(lambda: server.started)
            yield url
        finally:
            server.should_exit = True
            thread.join()


@pytest.fixture
def serve_app():
    """`serve_app(app)` serves any app until the test ends, and returns its URL."""
    with ExitStack() as stack:
        yield lambda app: stack.enter_context(_running(app))


@pytest.fixture
def judge_url(serve_app, shipped_judge):
    """A server with the shipped model."""
    from judge_server.access import Access
    from judge_server.app import create_app
    from judge_server.home import Home

    return serve_app(create_app(shipped_judge, Home(), Access()))


@pytest.fixture
def hive_judge():
    """`hive_judge("eval", path)` runs the real command to its end, and checks that it exits with `status`."""

    def run(*arguments, status=0, **options):
        done = subprocess.run([*COMMAND, *map(str, arguments)], capture_output=True, encoding="utf-8", **options)
        assert done.returncode == status, done.stderr
        return done

    return run
