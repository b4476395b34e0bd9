import json
import time
from concurrent.futures import ThreadPoolExecutor
from threading import Event

import pytest

from judge_server import work_queue
from judge_server.errors import Overloaded
from judge_server.work_queue import WorkQueue
from tests.conftest import wait_until
from tests.server.stub import PUBLISH, StubJudge


@pytest.fixture
def busy(start):
    """A server whose one worker is held up by a first question."""
    served = start(workers=1)
    served.judge.free.clear()
    with ThreadPoolExecutor() as served.callers:
        served.first = served.callers.submit(ask, served, "first")
        wait_until(lambda: served.judge.texts)
        yield served
        served.judge.free.set()


def ask(served, text, **headers):
    return served.http.post("/v1/publish", json=PUBLISH | {"text": text}, headers=headers)


def test_a_full_queue_answers_429_and_health_still_answers(busy, monkeypatch):
    monkeypatch.setattr(work_queue, "MAX_WAITING", 1)
    second = busy.callers.submit(ask, busy, "second")
    wait_until(lambda: busy.metric("waiting") == 1)
    refused = ask(busy, "third")
    assert (refused.status_code, refused.headers["Retry-After"]) == (429, "1")
    assert busy.http.get("/health").status_code == 200
    busy.judge.free.set()
    assert second.result().status_code == 200
    assert busy.judge.texts == ["first", "second"]
    assert busy.metric("questions_total", question="publish", outcome="refused") == 1


def test_work_whose_caller_has_gone_is_dropped(busy):
    body = json.dumps(PUBLISH).encode()
    with busy.connect() as connection:
        connection.sendall(b"POST /v1/publish HTTP/1.1\r\nHost: localhost\r\nX-Timeout: 900\r\n")
        connection.sendall(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
        wait_until(lambda: busy.metric("waiting") == 1)
    wait_until(lambda: busy.metric("questions_total", question="publish", outcome="dropped") == 1)
    busy.judge.free.set()
    ask(busy, "last")
    assert busy.judge.texts == ["first", "last"]


def test_work_whose_caller_has_timed_out_is_dropped(busy):
    assert ask(busy, "impatient", **{"X-Timeout": "0.05"}).status_code == 429
    busy.judge.free.set()
    ask(busy, "last")
    assert busy.judge.texts == ["first", "last"]


def test_a_timeout_must_be_a_positive_number(served):
    assert {ask(served, "x", **{"X-Timeout": value}).status_code for value in ["0", "nan", "inf", "soon"]} == {422}


def test_switching_judges_drops_no_question(busy):
    waiting = busy.callers.submit(ask, busy, "second")
    wait_until(lambda: busy.metric("waiting") == 1)
    busy.app.state.service.use(StubJudge("new"))
    busy.judge.free.set()
    assert [call.result().json()["model"] for call in (busy.first, waiting)] == ["stub", "new"]
    assert busy.http.get("/health").json()["model"] == "new"
    assert busy.metric("model_info", name="new") == 1


def test_work_that_could_not_finish_in_time_is_refused_without_waiting():
    queue, free = WorkQueue(workers=1), Event()
    queue.submit("slow", lambda: time.sleep(0.1), 60).result()
    held = [queue.submit("slow", free.wait, 600) for _ in range(100)]
    with pytest.raises(Overloaded, match=r"would not answer within 0\.5 s"):
        queue.submit("quick", list, 0.5)
    free.set()
    assert all(future.result() for future in held)
    queue.close()


def test_an_idle_worker_takes_work_however_slow_the_last_was():
    queue = WorkQueue(workers=2)
    queue._usual_seconds["slow"] = 1000
    assert queue.submit("slow", lambda: "done", 60).result() == "done"
    queue.close()
