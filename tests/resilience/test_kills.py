"""`kill -9` at random moments: 170 times for the library and 20 for the hub. test_trainer.py has 10 more."""

import itertools
import random
import signal
import threading
import time
from collections import Counter, defaultdict
from contextlib import suppress

import httpx
import pytest

from hive_client import History, Hive, connect
from judge_server.home import default_home
from judge_training.runs.logs import runs_from_logs
from tests.client.support import TagJudge, assert_sound, drain
from tests.conftest import EFFORT, printed_link
from tests.resilience.support import lives_of, needs_fork

pytestmark = [needs_fork, pytest.mark.timeout(300 * EFFORT)]


def test_a_killed_library_loses_no_stored_message_and_returns_no_acknowledged_item(tmp_path):
    moments, acknowledged = random.Random(0), 0
    with lives_of("tests.resilience.programs.library") as program:
        for number in range(17 * EFFORT):
            board, seen = tmp_path / f"{number}.db", defaultdict(set)
            for round in range(10):
                life, opening = program.start(board, f"r{round}"), round % 4 == 0
                lines = [] if opening else list(itertools.islice(life, 1))
                time.sleep(moments.uniform(0, 0.015 if opening else 0.1))
                life.kill()
                lines += life
                assert life.status == -signal.SIGKILL, lines
                for what, id in map(str.split, lines):
                    assert not (what == "read" and int(id) in seen["acked"])
                    seen[what].add(int(id))
            assert_whole(board, seen["said"], seen["acked"])
            acknowledged += len(seen["acked"])
    assert acknowledged


def assert_whole(board, said, acknowledged):
    assert_sound(board)
    with Hive("goal", judge=TagJudge(), board=board) as hive:
        assert hive.settle(60)
        assert not {item.id for item in drain(hive.agent("reader"))} & acknowledged
        history = hive.history()
    assert said <= {message.id for message in history.messages()}
    assert {len(message.passages) for message in history.messages()} == {1}
    assert set(Counter(item.note.id for _, item in history.items()).values()) <= {1}


class Caller:
    """Uses a run over plain HTTP, which retries nothing, and remembers what the hub has confirmed."""

    def __init__(self, run):
        self.run, self.said, self.sent, self.read, self.acked = run, set(), set(), set(), set()

    def take_a_turn(self, http):
        def post(path, **body):
            return http.post(f"/v1/runs{path}", json=body).raise_for_status()

        post("", id=self.run, goal="Find the slow query")
        for name in ("writer", "reader"):
            post(f"/{self.run}/agents", name=name, focus=f"Time the queries of the {name}")
        http.post("/v1/publish", json={"goal": "g", "focus": "f", "text": self.run}).raise_for_status()
        for _ in range(3):
            text = f"Query {len(self.said)} scans the whole table, since its index is missing."
            self.said.add(post(f"/{self.run}/say?agent=writer", text=text).json()["id"])
            text = f"message {len(self.sent)}"
            post(f"/{self.run}/send?agent=writer", to="reader", body={"type": "message", "text": text})
            self.sent.add(text)
            for item in http.get(f"/v1/runs/{self.run}/inbox?agent=reader").raise_for_status().json()["items"]:
                assert item["id"] not in self.acked
                self.read.add(item["note"]["text"])
                post(f"/{self.run}/ack?agent=reader", items=[item["id"]])
                self.acked.add(item["id"])


def test_a_killed_hub_loses_nothing_that_it_confirmed_and_returns_no_acknowledged_item():
    moments, callers, tokens = random.Random(0), [], set()
    with lives_of("tests.resilience.programs.hub") as program:
        for round in range(20 * EFFORT):
            life = program.start("serve", "--port", 0)
            if round % 4 == 0:  # while it starts
                time.sleep(moments.uniform(0, 0.5))
                life.kill()
            else:
                url, token = printed_link(life)
                tokens.add(token)
                callers.append(Caller(f"run{round}"))
                with hub_client(url, token) as http, suppress(httpx.TransportError):
                    callers[max(0, len(callers) - 2)].take_a_turn(http)
                    threading.Timer(moments.uniform(0, 0.3), life.kill).start()
                    for caller in itertools.cycle(reversed(callers)):
                        caller.take_a_turn(http)
            lines = list(life)
            assert life.status == -signal.SIGKILL, lines

        url, token = printed_link(program.start("serve", "--port", 0))
        assert tokens == {token}
        with hub_client(url, token) as http:
            for caller in callers:
                caller.take_a_turn(http)
                with connect(url, token, run=caller.run, timeout=60) as hive:
                    left = drain(hive.agent("reader"))
                assert not {item.id for item in left} & caller.acked
                assert caller.sent <= caller.read | {item.note.text for item in left}
    for caller in callers:
        board = default_home() / "runs" / caller.run / "board.db"
        assert_sound(board)
        assert caller.said <= {message.id for message in History.open(board).messages()}
    logged = {run.messages[0].text for run in runs_from_logs([default_home() / "answers.jsonl"])}
    assert {caller.run for caller in callers} == logged


def hub_client(url, token):
    return httpx.Client(base_url=url, headers={"Authorization": f"Bearer {token}"}, trust_env=False, timeout=60)
