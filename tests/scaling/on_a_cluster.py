"""`serve --ray` on a real two-node cluster. test_ray.py runs this where there is no network but loopback."""

import re
import shutil
import subprocess
import sys
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import replace
from itertools import cycle
from pathlib import Path

import httpx
import psutil
import pytest

import hive_model
from hive_client import HttpJudge, JudgeError, connect
from hive_client.questions import Earlier
from judge_server import LocalJudge
from judge_server.home import Home
from judge_server.model import folder
from judge_training import runs
from tests.conftest import COMMAND, wait_until
from tests.scaling.cluster import ENVIRONMENT

KEY, BARS, CLIENTS = "the-key", {"deliver": 0.4}, 4
TAKE_HALF_OF_EACH_NODE = """
import sys, ray
ray.init(sys.argv[1])
assert ray.util.placement_group([{"CPU": 0.5}] * 2, "STRICT_SPREAD", lifetime="detached").wait(60)
"""


@pytest.fixture(autouse=True)
def _loopback_only(monkeypatch, tmp_path):
    for name, value in (ENVIRONMENT | {"HIVE_JUDGE_KEY": KEY, "HOME": str(tmp_path)}).items():
        monkeypatch.setenv(name, value)


@pytest.fixture
def cluster(monkeypatch):
    """Its address, and the process that all of it descends from."""
    # A socket's path must be short, and pytest's folders are not.
    with tempfile.TemporaryDirectory(prefix="ray", ignore_cleanup_errors=True) as files:
        monkeypatch.setenv("RAY_TMPDIR", files)
        command = [sys.executable, Path(__file__).with_name("cluster.py")]
        with psutil.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:
            yield process.stdout.readline().strip(), process


@contextmanager
def serving(address, *more):
    options = ["--port", "0", "--ray", address, "--allow-host", "judge.example", "--bar", "deliver=0.4", *more]
    with subprocess.Popen([*COMMAND, "serve", *options], stdout=subprocess.PIPE, text=True) as server:
        try:
            yield re.search(r"http://[\d.:]+", server.stdout.readline())[0], server
        finally:
            server.terminate()


def replicas(root):
    time.sleep(0.2)  # this is polled, and looks at every process
    found = []
    for process in root.children(recursive=True):
        with suppress(psutil.Error):
            if "".join(process.cmdline()).startswith("ray::ServeReplica"):
                found.append(process)
    return found


def has_been_asked(replica):
    return any("onnxruntime" in mapped.path for mapped in replica.memory_maps())


def questions():
    [run] = runs.load_runs(Path(runs.__file__).with_name("example.txt"))
    focuses, texts = list(run.agents.values()), [message.text for message in run.messages[:10]]
    for text in [*texts, " ".join(texts) * 5, "Сборка падает: диск переполнен."]:
        yield "publish", run.goal, focuses[0], text
        yield "deliver", text, "finding", focuses
        yield "relate", run.goal, text, [Earlier(texts[1], same_agent=True), Earlier(texts[2], same_agent=False)]


def answer(judge, question):
    return getattr(judge, question[0])(*question[1:])


@contextmanager
def under_load(judge, expected):
    """Every client must get every answer right, and goes on until it has had some more after the block."""
    over = threading.Event()

    def client(_):
        after = 0
        for question, right in cycle(expected):
            assert answer(judge, question) == right
            if (after := after + over.is_set()) == 10:
                return

    with ThreadPoolExecutor(CLIENTS) as pool:
        clients = pool.map(client, range(CLIENTS))
        try:
            yield
        finally:
            over.set()
        list(clients)


def kill_with_a_question_in_hand(replica):
    replica.suspend()
    time.sleep(0.5)
    replica.kill()


def renamed_model(path):
    shutil.copytree(hive_model.FOLDER, path)
    folder.write_header(path, replace(folder.ModelFolder.open(path).header, name="renamed"))
    return path


@pytest.mark.timeout(600)
def test_the_life_of_a_server(cluster, tmp_path, hive_judge):
    address, root = cluster
    local = LocalJudge(bars=BARS)
    expected = [(question, answer(local, question)) for question in questions()]

    with serving(address) as (url, server), HttpJudge(url, key=KEY, timeout=60) as judge:
        assert len({replica.ppid() for replica in replicas(root)}) == 2, "each node has a replica"
        assert [(question, answer(judge, question)) for question, _ in expected] == expected
        assert httpx.get(f"{url}/health", trust_env=False).json()["bars"] == vars(local.bars)

        with HttpJudge(url, key="another", timeout=60) as stranger, pytest.raises(JudgeError, match="401"):
            answer(stranger, expected[0][0])
        listening = [
            link.laddr for process in root.children(True) for link in process.net_connections() if not link.raddr
        ]
        assert 8000 not in {where.port for where in listening}, "Serve's own proxy would ask for no key"

        with connect(url, Home().secret("token"), goal="Find why test_sync fails only on CI") as hive:
            hive.agent("ci", "Read the CI config").say("The runner image sets TZ=UTC; laptops use local time.")
            hive.settle()
            assert len(hive.notes()) == 1

        hive_judge("model", "use", renamed_model(tmp_path / "model"), "--judge", url)
        expected = [(question, replace(right, model="renamed")) for question, right in expected]

        first, second = replicas(root)
        first.suspend()  # as silent as a node whose cable is pulled
        assert [(question, answer(judge, question)) for question, _ in expected[:12]] == expected[:12]
        first.resume()

        # Once the second is killed too, only a successor can answer: it must have the model that was switched to.
        with under_load(judge, expected):
            kill_with_a_question_in_hand(first)
            wait_until(lambda: any(map(has_been_asked, set(replicas(root)) - {first, second})), 120)
            kill_with_a_question_in_hand(second)

        assert "its own --home" in hive_judge("serve", "--port", 0, "--ray", address, status=1).stderr
        assert answer(judge, expected[0][0]) == expected[0][1]

        server.kill()

    # A server that is started again takes the place of the replicas that it left, and one that is stopped leaves none.
    with serving(address, "--replicas", "1") as (url, _), HttpJudge(url, key=KEY, timeout=60) as judge:
        assert len(replicas(root)) == 1
        assert answer(judge, expected[0][0]) == expected[0][1]
    wait_until(lambda: not replicas(root), 120)

    subprocess.run([sys.executable, "-c", TAKE_HALF_OF_EACH_NODE, address], check=True)
    refusal = hive_judge("serve", "--port", 0, "--ray", "auto", status=1).stderr
    assert "1 CPUs free, which is room for 0 replicas" in refusal
