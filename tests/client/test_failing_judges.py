import json
import socket
import struct
import subprocess
import sys
import threading
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from hive_client import Hive, HttpJudge, InvalidInput, JudgeError
from hive_client.gates import asking, steps, worker
from hive_client.judges.deadline import MAX_OVERDUE
from hive_client.questions import DeliverAnswer, Delivery, Earlier, RelateAnswer, Related
from tests.client.support import TagJudge, logged, read, say, team
from tests.conftest import wait_until

GOOD = {"yes": True, "p": 0.9, "kind": "decision", "kinds": {"decision": 1.0}, "model": "mock", "unsure": None}


def reply(body, status=200):
    def send(handler):
        data = body if isinstance(body, bytes) else json.dumps(body).encode()
        handler.wfile.write(b"HTTP/1.0 %d X\r\nContent-Length: %d\r\n\r\n%s" % (status, len(data), data))

    return send


def hang(handler):
    handler.server.over.wait()


def drip(start):
    def send(handler):
        handler.wfile.write(start)
        while not handler.server.over.wait(0.02):
            handler.wfile.write(b" ")

    return send


def reset(handler):
    handler.connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
    handler.rfile.close()
    handler.connection.close()


@pytest.fixture
def mock():
    """A server on loopback that answers with `mock.behave`, and keeps `mock.requests`."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            server.requests.append((self.path, self.headers["Authorization"], body))
            server.behave(self)

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.url, server.requests, server.over = f"http://127.0.0.1:{server.server_port}", [], threading.Event()
        server.behave, server.handle_error = reply(GOOD), lambda *_: None
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.over.set()
        server.shutdown()


@pytest.fixture
def released():
    event = threading.Event()
    yield event
    event.set()


@pytest.mark.parametrize(
    ("behave", "reason"),
    [
        (hang, "no answer within 0.5 s"),
        (drip(b"HTTP/1.0 200 OK\r\nContent-Length: 99999\r\n\r\n"), "no answer within 0.5 s"),
        (drip(b"HTTP/1.0 200 OK\r\nX-Slow: a"), "no answer within 0.5 s"),
        (reset, "lost the connection"),
        (reply(b"<html>"), "did not send JSON"),
        (reply(b"[" * 100_000), "did not send JSON"),
        (reply(b" " * 2_000_000), "more than 1,048,576 bytes"),
        (reply({"error": {"message": "overloaded"}}, 429), "answered 429: overloaded"),
        (reply([GOOD]), "true or false"),
        (reply(GOOD | {"yes": "no"}), "true or false"),
        (reply(GOOD | {"p": float("nan")}), "probability"),
        (reply(GOOD | {"p": 1.5}), "probability"),
        (reply(GOOD | {"kind": "order"}), "one of finding"),
        (reply(GOOD | {"kinds": {"decision": float("inf")}}), "probability"),
    ],
)
def test_a_bad_http_judge_keeps_the_message_private_and_the_log_says_why(mock, behave, reason):
    mock.behave = behave
    with Hive("goal", judge=mock.url, timeout=0.5) as hive:
        a, b = team(hive, "a", "b")
        assert say(hive, a, "a decision") is None
        assert read(b) == []
        assert reason in logged(hive, "failed")[0]["reason"]


def test_a_stopped_judge_is_named_without_its_password(dead_url):
    with HttpJudge(dead_url.replace("//", "//me:hunter2@")) as judge, pytest.raises(JudgeError) as raised:
        judge.publish("goal", "focus", "text")
    assert f"cannot reach the judge at {dead_url} " in str(raised.value)


def test_the_http_judge_sends_its_key_and_ids_and_ignores_dead_proxies(mock, dead_url, monkeypatch):
    for name in ("HTTP_PROXY", "http_proxy", "ALL_PROXY", "all_proxy"):
        monkeypatch.setenv(name, dead_url)
    for name in ("NO_PROXY", "no_proxy"):
        monkeypatch.delenv(name, raising=False)
    with Hive("goal", judge=mock.url, key="s3cret") as hive:
        note = say(hive, hive.agent("a", "focus"), "text")
        body = {"goal": "goal", "focus": "focus", "text": "text", "source": "said", "run": hive.run.id}
    assert mock.requests == [("/v1/publish", "Bearer s3cret", body | {"message": note.message})]


def test_the_http_judge_reads_each_answer_and_counts_them(mock):
    with HttpJudge(mock.url) as judge:
        mock.behave = reply({"answers": [{"yes": True, "p": 1}]})
        assert judge.deliver("note \ud800", "finding", ["focus"]).answers == [Delivery(True, 1.0)]
        with pytest.raises(JudgeError, match="list of 2"):
            judge.deliver("note", "finding", ["one", "two"])
        mock.behave = reply({"answers": [{"relation": "supports", "probabilities": {"supports": 1}}]})
        assert judge.relate("goal", "later", [Earlier("earlier", True)]).answers[0].relation == "supports"
    assert mock.requests[-1][2]["earlier"] == [{"text": "earlier", "same_agent": True}]


@pytest.mark.parametrize(
    "options", [{"judge": "localhost:8700"}, {"judge": object()}, {"key": "a\nb"}, {"timeout": 0}, {"budget": -1}]
)
def test_a_bad_option_is_refused_before_a_board_is_made(tmp_path, options):
    with pytest.raises(InvalidInput):
        Hive("goal", board=tmp_path / "run.db", **options)
    assert not (tmp_path / "run.db").exists()


@pytest.mark.parametrize(
    "faults",
    [
        {"publish": lambda: None},
        {"publish": sys.exit},
        {"publish": lambda: replace(TagJudge().publish("", "", "!"), p=float("nan"))},
        {
            "deliver": lambda: DeliverAnswer(answers=[]),
            "relate": lambda: RelateAnswer(answers=[Related("replaces", {})]),
        },
        {
            "deliver": lambda: DeliverAnswer(answers=[Delivery(True, 0.9)], unsure="base64"),
            "relate": lambda: RelateAnswer(answers=[Related("supersedes", {})], unsure="base64"),
        },
    ],
)
def test_nonsense_or_doubt_from_a_judge_object_delivers_and_retires_nothing(hive, judge, faults):
    a, b = team(hive, "a", "b")
    say(hive, a, "! old")
    judge.go_down("relate")  # or the missed check, which may be retried at any moment, would rightly retire it
    judge.faults |= faults
    say(hive, a, "! new supersedes:old @b")
    assert read(b) == []
    assert not hive.notes()[0].retired


def test_an_outage_warns_once_and_sends_no_burst_when_it_ends(hive, judge, caplog):
    a, b = team(hive, "a", "b")
    for outage in (1, 2):
        judge.go_down()
        for n in range(5):
            say(hive, a, f"! missed {outage}{n} @b")
        judge.come_back()
        say(hive, a, f"! after {outage} @b")
        assert read(b) == [("note", f"! after {outage} @b")]
        assert caplog.text.count("The judge failed") == outage


@pytest.mark.parametrize("down", [("relate",), ("publish", "deliver", "relate")])
def test_a_missed_relation_check_is_retried(hive, judge, down):
    a, b = team(hive, "a", "b")
    say(hive, a, "! broken @b")
    b.inbox()
    judge.go_down(*down)
    say(hive, a, "! fixed supersedes:broken")
    assert read(b) == []
    judge.come_back()
    assert [(item.type, item.note.text) for item in b.inbox(wait=20)] == [("correction", "! fixed supersedes:broken")]


def test_a_missed_check_takes_effect_before_what_is_said_after_it(hive, judge):
    a, b = team(hive, "a", "b")
    say(hive, a, "! broken @b")
    b.inbox()
    judge.go_down()
    say(hive, a, "fixed supersedes:broken")
    judge.come_back()
    say(hive, a, "! relapsed supersedes:fixed")
    assert read(b) == [("correction", "! relapsed supersedes:fixed")]


def test_missed_checks_are_bounded_and_one_that_always_fails_is_given_up(hive, judge, monkeypatch):
    monkeypatch.setattr(steps, "MAX_RECHECKS", 2)
    a, b = team(hive, "a", "b")
    say(hive, a, "! claim")
    judge.go_down()
    for n in range(3):
        say(hive, a, f"chatter {n}")
    assert [row["reason"] for row in logged(hive, "rechecked")] == ["more than 2 checks were waiting"]
    judge.go_down("relate")
    for n in range(6):
        say(hive, b, f"other chatter {n}")
    assert len(logged(hive, "rechecked")) == 3


def test_what_waited_behind_a_hung_judge_is_not_asked_about(open_hive, judge, released):
    hive = open_hive(timeout=0.3)
    a, b = team(hive, "a", "b")
    judge.faults = {"publish": released.wait}
    for n in range(30):
        a.say(f"! fact{n} @b")
    hive.settle()
    assert len(judge.calls) < 10
    assert len(logged(hive, "failed")) == 30
    judge.come_back()
    say(hive, a, "! after @b")
    assert read(b) == [("note", "! after @b")]


def test_a_message_that_is_no_longer_recent_stays_private(hive, monkeypatch):
    monkeypatch.setattr(asking, "STALE_SECONDS", -1)
    assert say(hive, *team(hive, "a"), "! fact") is None
    assert "waited more than" in logged(hive, "judged")[0]["reason"]


def test_threads_stay_bounded_under_a_hung_judge_and_an_idle_board_has_none(judge, released, monkeypatch):
    monkeypatch.setattr(worker, "LINGER_SECONDS", 0.01)
    before = set(threading.enumerate())
    judge.faults = {"publish": released.wait}
    with Hive("goal", judge=judge, timeout=0.01) as hive:
        [a] = team(hive, "a")
        for n in range(3 * MAX_OVERDUE):
            say(hive, a, f"! fact{n}")
        assert len(set(threading.enumerate()) - before) <= MAX_OVERDUE + 1
        released.set()
        wait_until(lambda: set(threading.enumerate()) <= before)


def test_say_does_not_wait_for_the_judge(hive, judge, released):
    judge.faults = {"publish": released.wait}
    [a] = team(hive, "a")
    a.say("! first")
    wait_until(lambda: judge.calls)
    a.say("! second")
    assert not hive.settle(0.01)
    assert logged(hive, "judged") == []
    released.set()


@pytest.mark.parametrize("ending", ["hive.close()", "pass"])
def test_a_program_exits_though_its_judge_never_returns(ending):
    program = f"""
import threading, time, types
from hive_client import Hive
asked = threading.Event()
never = lambda *_: (asked.set(), time.sleep(3600))
hive = Hive("goal", judge=types.SimpleNamespace(publish=never, deliver=never, relate=never), timeout=0.2)
hive.agent("a", "focus").say("text")
asked.wait()
{ending}
"""
    assert subprocess.run([sys.executable, "-c", program], timeout=60).returncode == 0
