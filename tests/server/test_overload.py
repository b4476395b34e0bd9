import json
from concurrent.futures import ThreadPoolExecutor, wait
from functools import partial
from threading import Event
from types import SimpleNamespace

import pytest

from judge_server import work_queue
from judge_server.errors import Overloaded
from judge_server.questions import PublishQuestion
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


@pytest.fixture
def paced(monkeypatch):
    """A queue with one worker and a clock that only `spend` moves. It has learnt that a size of 1,000 takes 1 s."""
    clock = SimpleNamespace(now=0.0, monotonic=lambda: clock.now)
    monkeypatch.setattr(work_queue, "time", clock)
    queue, free = WorkQueue(workers=1), Event()

    def spend(seconds):
        clock.now += seconds

    for _ in range(100):
        queue.submit("read", 1000, lambda: spend(1), 60).result()
    yield SimpleNamespace(submit=queue.submit, spend=spend, free=free)
    free.set()
    queue.close()


def test_work_behind_a_long_backlog_is_refused_without_waiting(paced):
    held = [paced.submit("read", 1000, paced.free.wait, 600) for _ in range(10)]
    with pytest.raises(Overloaded, match="would not answer within 9 s"):
        paced.submit("other", 1, list, 9)
    for future in held[1:]:
        future.cancel()
    admitted = paced.submit("other", 1, list, 9)
    paced.free.set()
    assert admitted.result() == []


def test_a_large_job_is_refused_where_a_small_one_still_fits(paced):
    paced.submit("read", 100, paced.free.wait, 600)
    with pytest.raises(Overloaded):
        paced.submit("read", 3000, list, 2)
    small = paced.submit("read", 100, list, 2)
    paced.free.set()
    assert small.result() == []


def test_a_job_is_not_started_if_it_would_end_after_its_deadline(paced):
    paced.submit("other", 1, paced.free.wait, 600)
    large, small = paced.submit("read", 1000, list, 5), paced.submit("read", 100, list, 5)
    paced.spend(4.5)
    paced.free.set()
    assert isinstance(large.exception(), Overloaded)
    assert small.result() == []


@pytest.mark.parametrize(
    ("left_after", "then", "order"),
    [(2, 0, ["new", "old"]), (2, 3, ["old", "new"]), (7.99, 0, ["old", "new"])],
    ids=["early", "early, but a while ago", "at its deadline"],
)
def test_the_newest_job_goes_first_while_callers_leave_early(paced, left_after, then, order):
    done = []
    wait_until(paced.submit("other", 1, paced.free.wait, 600).running)
    leaving = paced.submit("other", 1, list, 8)
    staying = [paced.submit("other", 1, partial(done.append, name), 600) for name in ("old", "new")]
    paced.spend(left_after)
    leaving.cancel()
    paced.spend(then)
    paced.free.set()
    wait(staying)
    assert done == order


def test_an_idle_worker_takes_work_however_slow_the_last_was(paced):
    assert [paced.submit("read", 10**6, list, 0.001).result() for _ in range(200)] == [[]] * 200


def test_a_text_past_what_the_model_reads_is_not_expected_to_take_longer():
    sizes = [PublishQuestion(**PUBLISH | {"text": "x" * length}).size() for length in (0, 100, 10**5, 10**6)]
    assert 0 < sizes[0] < sizes[1] < sizes[2] == sizes[3]
