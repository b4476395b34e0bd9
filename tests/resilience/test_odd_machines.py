"""Dead proxy variables and a single CPU. A busy port is in tests/cli, and a read-only install in tests/install."""

import json
import os
import shutil

import pytest

from hive_client import HiveError, HttpJudge, connect
from tests.conftest import COMMAND, serving

FACT = "The index on orders is missing, so each lookup scans the table."


@pytest.fixture
def dead_proxy(dead_url, monkeypatch):
    for name in ("http_proxy", "https_proxy", "all_proxy"):
        for spelling in (name, name.upper()):
            monkeypatch.setenv(spelling, dead_url.replace("//", "//me:hunter2@"))
    for name in ("no_proxy", "NO_PROXY"):
        monkeypatch.delenv(name, raising=False)


def test_a_dead_proxy_stops_nothing_on_this_machine(dead_proxy, hive_judge):
    with serving() as (url, token, _):
        with connect(url.replace("127.0.0.1", "localhost"), token, run="night", goal="goal", timeout=60) as hive:
            hive.agent("a", "Read the query plans").say(FACT)
            assert hive.settle(60)
        assert "night" in hive_judge("runs", "list", "--hub", url).stdout
        assert json.loads(hive_judge("ask", "publish", FACT, "--judge", url, "--json").stdout)["yes"]


@pytest.mark.parametrize(
    "call", [lambda url: HttpJudge(url).publish("goal", "focus", FACT), lambda url: connect(url, "token", goal="goal")]
)
def test_a_dead_proxy_on_the_way_to_another_machine_is_named_without_its_password(dead_proxy, call):
    # Only the proxy's port, which is ours, is ever dialled.
    with pytest.raises(HiveError, match=r"by way of a proxy; check that, or add judge\.invalid to NO_PROXY") as raised:
        call("http://judge.invalid:8700")
    assert "hunter2" not in str(raised.value)


@pytest.mark.skipif(not shutil.which("taskset"), reason="needs util-linux")
@pytest.mark.parametrize("options", [(), ("--threads", 4)], ids=["by default", "with more threads than CPUs"])
def test_one_cpu_gives_the_same_answers(shipped_judge, options):
    one_cpu = ["taskset", "--cpu-list", str(min(os.sched_getaffinity(0))), *COMMAND]
    with serving(*options, command=one_cpu) as server, HttpJudge(server.url, timeout=60) as judge:
        answer = judge.publish("goal", "focus", FACT)
    assert answer.p == pytest.approx(shipped_judge.publish("goal", "focus", FACT).p, abs=1e-4)
