import json
from contextlib import ExitStack

import pytest

from judge_server import bodies, connections
from tests.conftest import wait_until
from tests.server.stub import PUBLISH

HEAD = b"POST /v1/publish HTTP/1.1\r\nHost: localhost\r\n"


def message(response):
    return response.json()["error"]["message"]


def read_to_end(connection):
    with connection.makefile("rb") as stream:
        return stream.read()


def test_each_fault_is_a_4xx_that_names_its_cause(served):
    deliver = {"note": "n", "kind": "finding", "focuses": ["f"]}
    relate = {"goal": "g", "later": "l"}
    for path, body, status, cause in [
        ("publish", b'{"goal": ', 400, "not valid JSON"),
        ("publish", b'{"goal": "\xff"}', 400, "UTF-8"),
        ("publish", b"[" * 100_000, 400, "nested too deeply"),
        ("publish", b'{"goal": ' + b"9" * 10_000 + b"}", 400, "not valid JSON"),
        ("publish", b"", 422, "body: Field required"),
        ("publish", [], 422, "body: Input should be"),
        ("publish", {"goal": "g", "focus": "f"}, 422, "text: Field required"),
        ("publish", PUBLISH | {"text": float("nan")}, 422, "text: Input should be a valid string"),
        ("deliver", deliver | {"kind": "\ud800"}, 422, "kind: Input should be"),
        ("deliver", deliver | {"focuses": "f"}, 422, "focuses: Input should be a valid list"),
        ("deliver", deliver | {"focuses": ["f"] * 100_000}, 422, "at most 64"),
        ("deliver", deliver | {"focuses": [0] * 100_000}, 422, "at most 64"),
        ("relate", relate | {"earlier": [{}] * 65}, 422, "at most 64"),
        ("relate", relate | {"earlier": [{}] * 100_000}, 422, "limit of 10,000"),
        ("relate", relate | {"earlier": [{"text": "t"}]}, 422, "earlier.0.same_agent: Field required"),
        ("nothing", {}, 404, "Not Found"),
    ]:
        response = served.http.post(f"/v1/{path}", content=body if isinstance(body, bytes) else json.dumps(body))
        assert (response.status_code, cause in message(response)) == (status, True), message(response)
    assert served.judge.texts == []


def test_json_is_read_whatever_the_content_type_says(served):
    form = {"Content-Type": "application/x-www-form-urlencoded"}
    assert served.http.post("/v1/publish", content="\ufeff" + json.dumps(PUBLISH), headers=form).status_code == 200


def test_half_a_character_is_replaced_and_a_whole_one_kept(served):
    body = json.dumps(PUBLISH | {"text": "a\ud83d b\x00 \U0001f41d", "run": "\udc00"})
    assert served.http.post("/v1/publish", content=body).status_code == 200
    assert served.judge.texts == ["a\ufffd b\x00 \U0001f41d"]
    assert len(served.logged()) == 1


@pytest.mark.parametrize("chunked", [False, True])
def test_the_body_limit_is_exact(served, chunked):
    def post(size):
        body = json.dumps(PUBLISH).encode().ljust(size)
        return served.http.post("/v1/publish", content=iter([body]) if chunked else body)

    over = post(2**20 + 1)
    assert (over.status_code, "1 MiB" in message(over)) == (413, True)
    assert post(2**20).status_code == 200


def test_a_huge_body_is_refused_before_it_is_sent(served):
    with served.connect() as connection:
        connection.sendall(HEAD + b"Content-Length: 100000000\r\n\r\n")
        assert connection.recv(4096).startswith(b"HTTP/1.1 413")


def test_a_sender_that_finishes_its_huge_body_still_reads_the_refusal(served):
    with served.connect() as connection:
        connection.sendall(HEAD + b"Connection: close\r\nContent-Length: 20000000\r\n\r\n" + bytes(20_000_000))
        assert b"1 MiB" in read_to_end(connection)


def test_large_bodies_share_a_budget_that_usual_ones_never_wait_for(served, monkeypatch):
    monkeypatch.setattr(bodies, "_SHARED_BYTES", 2**19)

    def post_large():
        return served.http.post("/v1/publish", content=json.dumps(PUBLISH).ljust(100_000)).status_code

    with served.connect() as connection:
        served.judge.free.clear()
        connection.sendall(HEAD + b"Content-Length: 500000\r\n\r\n" + json.dumps(PUBLISH).encode().ljust(500_000))
        wait_until(lambda: served.judge.texts)
        assert post_large() == 429
        assert served.http.post("/v1/publish", json={}).status_code == 422
        served.judge.free.set()
        wait_until(lambda: post_large() == 200)


def test_slow_senders_are_cut_off_while_health_answers(served, monkeypatch):
    monkeypatch.setattr(connections, "REQUEST_SECONDS", 0.5)
    with ExitStack() as stack:
        silent, in_headers, in_body = (stack.enter_context(served.connect()) for _ in range(3))
        in_headers.sendall(HEAD)
        in_body.sendall(HEAD + b"Content-Length: 100\r\n\r\n{")
        assert served.http.get("/health").status_code == 200
        assert read_to_end(silent) == b""
        for connection in (in_headers, in_body):
            answer = read_to_end(connection)
            assert answer.startswith(b"HTTP/1.1 408")
            assert b"limit of 0.5 s" in answer


def test_a_slow_answer_is_not_a_slow_sender(served, monkeypatch):
    monkeypatch.setattr(connections, "REQUEST_SECONDS", 0.3)
    served.judge.free.clear()
    body = json.dumps(PUBLISH).encode()
    with served.connect() as asking, served.connect() as silent:
        asking.sendall(HEAD + b"Content-Length: %d\r\n\r\n" % len(body) + body)
        read_to_end(silent)
        served.judge.free.set()
        assert asking.recv(4096).startswith(b"HTTP/1.1 200")


def test_endless_headers_are_refused(served):
    with served.connect() as connection:
        connection.sendall(HEAD + b"X-Padding: " + b"a" * connections.MAX_HEADER_BYTES)
        assert connection.recv(4096).startswith(b"HTTP/1.1 431")


def test_a_judge_that_crashes_gives_a_json_error_and_the_server_goes_on(served):
    response = served.http.post("/v1/publish", json=PUBLISH | {"text": "crash"})
    assert (response.status_code, "ZeroDivisionError" in message(response)) == (500, True)
    assert served.http.post("/v1/publish", json=PUBLISH).status_code == 200
    assert served.metric("questions_total", question="publish", outcome="failed") == 1


def test_an_offer_of_http2_is_ignored_and_the_body_read(served):
    offer = {"Connection": "Upgrade, HTTP2-Settings", "Upgrade": "h2c", "HTTP2-Settings": "AAMAAABk"}
    assert [served.http.post("/v1/publish", json=PUBLISH, headers=offer).status_code for _ in range(2)] == [200, 200]
    assert served.judge.texts == [PUBLISH["text"]] * 2


@pytest.mark.parametrize(
    "sent", [b"hello\r\n\r\n", HEAD + b"Content-Length: x\r\n\r\n", b"GET http:// HTTP/1.1\r\n\r\n"]
)
def test_what_is_not_http_gets_a_json_error(served, sent):
    with served.connect() as connection:
        connection.sendall(sent)
        assert read_to_end(connection).endswith(b'{"error": {"message": "this is not a valid HTTP/1.1 request"}}')
