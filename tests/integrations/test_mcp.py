import asyncio
import os
import re
import sys
import time
from contextlib import asynccontextmanager

import httpx
import httpx2
import pytest
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client

from hive_client import LocalBackend
from hive_client.rendering import PEER_LABEL
from judge_server.hub import mcp_route
from tests.client.support import TagJudge, say, team
from tests.hub.support import hosting
from tests.integrations.support import FINDING


@pytest.fixture(scope="module")
def hosted(tmp_path_factory):
    with hosting(tmp_path_factory.mktemp("hub"), TagJudge()) as hosted:
        yield hosted


@asynccontextmanager
async def session(transport, url, token):
    """Gives `call(tool, **arguments)`, which returns the tool's text, after `error: ` if it failed."""

    async def call(tool, **arguments):
        result = await client.call_tool(tool, arguments)
        return "error: " * bool(result.is_error) + result.content[0].text

    async with httpx2.AsyncClient(headers={"Authorization": f"Bearer {token}"}, trust_env=False, timeout=60) as http:
        if transport == "stdio":
            env = {**os.environ, "HIVE_JUDGE_TOKEN": token}
            server = StdioServerParameters(
                command=sys.executable, args=["-m", "hive_cli", "mcp", "--hub", url], env=env
            )
        else:
            server = streamable_http_client(f"{url}/mcp", http_client=http)
        async with Client(server, mode="legacy" if transport == "older http" else "auto") as client:
            assert [tool.name for tool in (await client.list_tools()).tools] == ["join", "say", "inbox", "search"]
            yield call


@pytest.mark.parametrize("transport", ["stdio", "http", "older http"])
def test_agents_share_one_connection(hosted, transport):
    run = transport.replace(" ", "-")
    ci, repro, docs = seats = [{"run": run, "agent": name} for name in ("ci", "repro", "docs")]

    async def play():
        async with session(transport, hosted.url, hosted.token) as call:
            assert "give a `goal` to start it" in await call("join", focus="ci work", **ci)
            assert "give `run` and `agent`" in await call("inbox")
            joining = (call("join", focus=f"{s['agent']} work", goal=f"Fix CI, says {s['agent']}", **s) for s in seats)
            assert all(answer.startswith("You are") for answer in await asyncio.gather(*joining))

            waiting = asyncio.create_task(call("inbox", wait=30, **repro))
            [message] = re.findall(r"\d+", await call("say", text=FINDING, **ci))
            assert re.fullmatch(rf"\[{PEER_LABEL}: #\d+ by ci]\n> {FINDING}", await waiting)
            assert await call("inbox", **repro) == await call("inbox", **docs) == "Nothing new."
            assert FINDING in await call("search", query="runner", **docs)
            assert await call("search", query="giraffe", **docs) == "No note matches."

            await call("say", text="It sets TZ=CET after all", replaces=int(message), **ci)
            assert await hosted.hub.settle(run, 30)
            assert "no longer holds" in await call("say", text="Looking.", **repro)
            assert (await call("say", text="Hello", run=run, agent="stranger")).startswith("error: ")

    asyncio.run(play())


@pytest.mark.parametrize("transport", ["stdio", "http"])
def test_an_agents_token_speaks_and_sees_only_as_that_agent(hosted, transport):
    async def play(hive):
        async with session(transport, hosted.url, hive.token("repro")) as call:
            assert (await call("join")).startswith(f"You are repro in run {hive.run.id}")
            assert (await call("say", text="Mine")).startswith("Stored")
            assert await call("search", query="runner") == "No note matches."
            for other in ({"agent": "lead"}, {"run": "another"}):
                assert "only for the agent repro" in await call("inbox", **other)
                assert "only for the agent repro" in await call("join", focus="x", goal="y", **other)

    with hosted.connect(goal="Fix CI", supervisor="lead") as hive:
        ci, _ = team(hive, "ci", "repro")
        assert say(hive, ci, FINDING)
        asyncio.run(play(hive))


def test_http_needs_a_token_and_refuses_other_sites(hosted):
    with hosted.http(None) as nobody, hosted.http("wrong") as wrong, hosted.http(hosted.token) as owner:
        assert nobody.post("/mcp", json={}).status_code == wrong.post("/mcp", json={}).status_code == 401
        assert owner.post("/mcp", json={}, headers={"Origin": "http://other.example"}).status_code == 403


def test_a_hub_without_the_extra_names_its_install_command(hosted, monkeypatch):
    mcp_route._server.cache_clear()
    monkeypatch.delitem(sys.modules, "judge_server.mcp.tools", raising=False)
    monkeypatch.setitem(sys.modules, "mcp.server", None)
    with hosted.http(hosted.token) as http:
        assert "pip install 'hive-judge[mcp]'" in http.post("/mcp", json={}).json()["error"]["message"]


def test_a_caller_who_hangs_up_while_waiting_loses_nothing(hosted):
    with hosted.connect(goal="Fix CI") as hive:
        ci, repro = team(hive, "ci", "repro")
        request = {"jsonrpc": "2.0", "id": 1, "method": "tools/call"}
        request["params"] = {"name": "inbox", "arguments": {"wait": 30}}
        with hosted.http(hive.token("repro")) as http, pytest.raises(httpx.ReadTimeout):
            http.post("/mcp", json=request, headers={"Accept": "application/json, text/event-stream"}, timeout=1)
        say(hive, ci, FINDING)
        say(hive, ci, "Looking.")
        assert [item.note.text for item in repro.inbox()] == [FINDING]


def test_stdio_starts_before_the_hub_and_says_what_is_missing(hosted):
    async def play():
        async with session("stdio", hosted.url, "") as call:
            assert "start `hive-judge serve`" in await call("inbox", run="any", agent="ci")

    asyncio.run(play())


@pytest.mark.parametrize("transport", ["stdio", "http"])
def test_parallel_calls_are_not_given_the_same_item(hosted, transport, monkeypatch):
    ack = LocalBackend.ack
    monkeypatch.setattr(LocalBackend, "ack", lambda *arguments: time.sleep(0.3) or ack(*arguments))

    async def play(hive):
        async with session(transport, hosted.url, hive.token("repro")) as call:
            return await asyncio.gather(*(call("inbox") for _ in range(3)))

    with hosted.connect(goal="Fix CI") as hive:
        say(hive, team(hive, "ci", "repro")[0], FINDING)
        assert sum(FINDING in answer for answer in asyncio.run(play(hive))) == 1
