import socket
import threading
from collections.abc import Sized
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import httpx
import pytest

from hive_client import Forbidden
from tests.client.support import TagJudge, say, team
from tests.conftest import wait_until
from tests.hub.support import client_of, hosting, streamed


def watchers(hosted, hive):
    return len(hosted.hub.changes._watchers.get(hive.run.id, ()))


def test_a_retried_say_is_stored_once(hosted, hive):
    team(hive, "a")
    with client_of(hosted, hive, "a") as http:
        first, second = (http.post("say", json={"text": "hello", "key": "k"}).json() for _ in range(2))
        assert http.post("say", json={"text": "other", "key": "k"}).status_code == 422
    assert [first["id"]] == [second["id"]] == [message.id for message in hive.history().messages()]


def test_the_client_repeats_a_say_whose_answer_was_lost(hive, monkeypatch):
    [a] = team(hive, "a")
    send = httpx.Client.send

    def lose_the_answer(client, request):
        send(client, request)
        monkeypatch.undo()
        raise httpx.ReadError("connection reset")

    monkeypatch.setattr(httpx.Client, "send", lose_the_answer)
    assert [a.say("hello")] == [message.id for message in hive.history().messages()]


def test_items_come_again_under_the_same_ids_until_they_are_acknowledged(hosted, hive):
    a, b = team(hive, "a", "b")
    say(hive, a, "! fact @b")
    with client_of(hosted, hive, "b") as http:
        [item] = http.get("inbox").json()["items"]
        assert [(again.id, str(again)) for again in b.inbox(ack=False)] == [(item["id"], item["text"])]
        http.post("ack", json={"items": [item["id"]]})
        assert http.get("inbox").json() == {"items": []}


def test_long_polls_and_streams_hold_no_thread_and_end_when_the_caller_hangs_up(hosted, hive):
    a, _ = team(hive, "a", "b")
    address, token = httpx.URL(hosted.url), hive.token("b")
    with ExitStack() as stack:
        callers = []
        for route in ["inbox?wait=200", "stream?after=999"] * 60:
            callers.append(stack.enter_context(socket.create_connection((address.host, address.port), timeout=60)))
            head = f"GET /v1/runs/{hive.run.id}/{route} HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {token}"
            callers[-1].sendall(f"{head}\r\n\r\n".encode())
        wait_until(lambda: watchers(hosted, hive) == 120)
        assert threading.active_count() < 60
        a.say("! fact @b")
        assert all(caller.recv(15) == b"HTTP/1.1 200 OK" for caller in callers)
    wait_until(lambda: watchers(hosted, hive) == 0)


def test_one_connection_can_speak_while_many_of_its_threads_wait(hosted, hive):
    [a] = team(hive, "a")
    with ThreadPoolExecutor(110) as pool:
        waits = [pool.submit(hive.events, 2, limit=1, wait=60) for _ in range(110)]
        wait_until(lambda: watchers(hosted, hive) == 110)
        said = a.say("hello")
    assert {wait.result()[0].seq for wait in waits} == {said}


def test_a_stream_follows_the_run_and_resumes_after_the_last_event_id(hosted, hive):
    [a] = team(hive, "a")
    with client_of(hosted, hive, "a") as http:
        with http.stream("GET", "stream") as response:
            assert response.headers["content-type"].startswith("text/event-stream")
            a.say("! one\ndata: two")
            seen = list(streamed(response, lambda event: event["type"] == "judged"))
        with http.stream("GET", "stream", headers={"Last-Event-ID": str(seen[2]["seq"])}) as response:
            assert list(streamed(response, lambda event: event["type"] == "judged")) == seen[3:]
    assert [event["type"] for event in seen] == ["opened", "joined", "said", "publish", "note", "judged"]


def test_a_server_that_stops_ends_its_streams_cleanly(tmp_path):
    with ExitStack() as stack:
        with hosting(tmp_path, TagJudge()) as hosted, hosted.connect(goal="goal") as hive:
            http = stack.enter_context(hosted.http(hosted.token))
            response = stack.enter_context(http.stream("GET", f"/v1/runs/{hive.run.id}/stream"))
        assert [event["type"] for event in streamed(response)] == ["opened"]


@pytest.mark.parametrize(
    "request_",
    [
        ("GET", "inbox?wait=nan", None),
        ("GET", "inbox?wait=301", None),
        ("GET", "events?after=-1", None),
        ("GET", f"events?after={2**70}", None),
        ("GET", "stream?after=-1", None),
        ("GET", "notes?limit=-1", None),
        ("POST", "say", {"text": 3}),
        ("POST", "say", {"text": "x" * 100_001}),
        ("POST", "say", {"text": "x", "replaces": True}),
        ("POST", "ack", {"items": ["1"]}),
        ("POST", "act", {"action": {"type": "fly"}}),
        ("POST", "resolve", []),
    ],
    ids=lambda request: request[1],
)
def test_bad_input_is_refused_and_stores_nothing(hosted, hive, request_):
    team(hive, "a")
    method, route, body = request_
    with client_of(hosted, hive, "a") as http:
        response = http.request(method, route, json=body)
    assert (response.status_code, len(hive.events())) == (422, 2), response.text


def test_a_history_is_refused_to_a_token_that_sees_only_part_of_the_log(hosted, hive):
    a, b = team(hive, "a", "b")
    say(hive, a, "! fact @b")
    with hosted.connect(hive.token(b.name)) as own, pytest.raises(Forbidden, match="whole log"):
        own.history()


def test_threads_that_share_an_inbox_get_each_item_once_and_the_client_keeps_none(hive):
    a, b = team(hive, "a", "b")

    def kept():
        return sum(len(value) for value in vars(hive.backend).values() if isinstance(value, Sized))

    sizes = set()
    with ThreadPoolExecutor(3) as pool:
        for _ in range(4):
            sent = a.send("b", "hello")
            inboxes = pool.map(lambda _: b.inbox(), range(3))
            assert [item.envelope for items in inboxes for item in items] == [sent]
            sizes.add(kept())
    assert len(sizes) == 1
