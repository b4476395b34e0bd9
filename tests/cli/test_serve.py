import os
import socket

import httpx
import pytest

from judge_server.home import Home
from tests.conftest import serving


def test_bars_can_be_overridden(shipped_judge):
    with serving("--bar", "share=1", "--bar", "supersedes-own=0.25") as (url, _, _):
        health = httpx.get(f"{url}/health", trust_env=False, timeout=60).json()
    assert health["model"] == shipped_judge.name
    assert health["bars"] == vars(shipped_judge.bars) | {"share": 1, "supersedes_own": 0.25}


def test_commands_take_a_servers_key_from_the_environment(hive_judge):
    with serving("--allow-host", "judge.example") as (url, _, _):
        ask = ["ask", "publish", "The disk is full.", "--judge", url]
        assert "401" in hive_judge(*ask, status=1).stderr
        hive_judge(*ask, env=os.environ | {"HIVE_JUDGE_KEY": (Home().path / "key").read_text()})


def test_a_busy_port_says_what_to_do(hive_judge):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        done = hive_judge("serve", "--port", port, status=1)
    assert done.stderr == f"error: port {port} is in use; stop what has it, or choose another with --port\n"


@pytest.mark.parametrize(("bar", "cause"), [("share", "NAME=PROB"), ("shore=0.5", "shore"), ("share=nan", "at most 1")])
def test_a_bad_bar_is_named(hive_judge, bar, cause):
    assert cause in hive_judge("serve", "--port", 0, "--bar", bar, status=1, timeout=60).stderr
