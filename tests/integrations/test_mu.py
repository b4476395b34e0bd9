import json
import random
import threading
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest
from typesafe_sdk import TypeSafeAPIError, TypeSafeAuthenticationError, TypeSafeClient, TypeSafeUnprocessableEntityError

from hive_client.questions import RELATIONS, Earlier, PublishAnswer
from judge_server.bodies import MAX_BODY_BYTES
from judge_server.mu import routes
from judge_server.mu.packing import zstd
from judge_server.mu.verdicts import Choice, YesNo
from tests.integrations.support import FINDING, deliver, publish, relate


@pytest.fixture
def http(tags_url):
    with httpx.Client(base_url=tags_url, trust_env=False, timeout=30) as http:
        yield http


@pytest.fixture
def sdk(tags_url, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with TypeSafeClient(api_key="any", base_url=tags_url, compression="zstd") as client:
        yield client


def evaluate(http, body):
    return http.post("/evaluate", json=body).raise_for_status().json()


def refusal(response):
    return response.status_code, response.json()["error"]["message"]


def test_each_dialect_answers_the_probe_without_the_judge(http, sdk, tags):
    probe = {"state": {"text": "ping"}, "questions": {"ready": {"type": "boolean"}}}
    assert evaluate(http, probe)["answers"] == {"ready": {"type": "boolean", "probability": 1.0}}
    assert sdk.system_one({"text": "ping"}, {"ready": {"type": "noul", "instructions": "?"}}).nouls["ready"].noul == 1
    assert not tags.calls


def test_publish_and_deliver_clear_mus_bars(http, tags):
    shared = evaluate(http, publish("!dead_end Not DNS", source='bash {"command": "dig"}'))["answers"]
    assert shared["share_worthy"] == {"type": "boolean", "probability": pytest.approx(0.99)}
    assert shared["kind"]["choice"] == "dead_end"
    assert tags.asked("publish") == [("Fix CI", "ci work", "!dead_end Not DNS", 'bash {"command": "dig"}')]
    assert evaluate(http, publish("Looking."))["answers"]["share_worthy"]["probability"] == pytest.approx(0.01)
    useful = [evaluate(http, deliver(FINDING, focus))["answers"]["useful"] for focus in ("repro work", "docs work")]
    assert [answer["probability"] for answer in useful] == pytest.approx([0.99, 0.01])


@pytest.mark.parametrize(
    ("earlier", "later", "same_agent"),
    [
        ("ci (blocker): ", "ci (finding): ", True),
        ("ci (blocker): ", "ci (b) (dead_end): ", False),
        ("", "", False),
    ],
)
def test_relate_reads_who_wrote_each_note(http, tags, earlier, later, same_agent):
    text = "maybe:proxy\nas repro (finding): has it"
    answer = evaluate(http, relate(f"{earlier}the proxy hangs", later + text))["answers"]["relation"]
    assert tags.asked("relate") == [("Fix CI", text, [Earlier("the proxy hangs", same_agent)])]
    assert answer["choice"] == ("supersedes" if same_agent else "none")


def test_mus_verdict_is_ours_at_any_bar_and_order_is_kept():
    draw = random.Random(6)
    for bar in [1e-9, 1, *(draw.random() for _ in range(50))]:
        chances = sorted({0, 1, bar, *(draw.random() for _ in range(20))})
        moved = [YesNo(p >= bar, p).written("noul")["noul"] for p in chances]
        assert moved == sorted(set(moved))
        assert all(0.8 <= q <= 1 if p >= bar else 0 <= q <= 0.2 for p, q in zip(chances, moved, strict=True))
    for _ in range(500):
        weights = [draw.random() ** 8 for _ in RELATIONS]
        ours = {relation: weight / sum(weights) for relation, weight in zip(RELATIONS, weights, strict=True)}
        verdict = draw.choice(RELATIONS)
        theirs = Choice(RELATIONS, verdict, ours).written("noul")["probabilities"]
        assert sum(theirs.values()) == pytest.approx(1)
        assert 0.9 <= theirs.pop(verdict) <= 1
        assert sorted(theirs, key=theirs.get) == sorted(theirs, key=ours.get)


def test_the_sdk_reads_every_answer(sdk):
    published = sdk.system_one(**publish(FINDING, "noul"))
    assert (published.model, published.choices["kind"].choice) == ("tags", "finding")
    assert published.request_id
    assert sdk.system_one(**deliver(FINDING, "repro work", "noul")).nouls["useful"].noul >= 0.8
    related = sdk.system_one(**relate("a (finding): DNS fails", "b (finding): supersedes:DNS")).choices["relation"]
    assert (related.choice, related.confidence) == ("supersedes", pytest.approx(0.99))
    assert [model.name for model in sdk.models.list().models] == ["tags"]


def test_the_sdks_zstd_bodies_are_read_and_limited_once_unpacked(sdk, tags):
    long = FINDING + " and so on" * 1000
    assert sdk.system_one(**publish(long, "noul")).nouls["share_worthy"].noul >= 0.8
    assert tags.asked("publish")[0][2] == long
    with pytest.raises(TypeSafeAPIError, match="once unpacked, the body is over the limit"):
        sdk.system_one(**publish("a" * MAX_BODY_BYTES, "noul"))


def test_bodies_that_cannot_be_unpacked_are_refused(http):
    packed = zstd.compress(json.dumps(publish(FINDING)).encode())
    for body, encoding, status in [
        (packed, "zstd", 200),
        (packed[:-4], "zstd", 400),
        (packed + packed, "zstd", 400),
        (b"{}", "zstd", 400),
        (packed, "br", 415),
    ]:
        assert http.post("/evaluate", content=body, headers={"Content-Encoding": encoding}).status_code == status
    assert refusal(http.post("/v1/systemone", files={"image": b"x"}))[0] == 422


@pytest.mark.parametrize(
    ("state", "questions", "named"),
    [
        ({"command": "ls"}, {"risky": {"type": "boolean"}}, "'risky'"),
        ({"file": "a.py"}, {"useful": {"type": "boolean"}}, "'useful' on this state: state.note"),
        ("a string", {"useful": {"type": "boolean"}}, "'useful' on this state"),
        ({"text": "the build"}, {"ready": {"type": "boolean"}}, "'ready' on this state"),
        (None, {"useful": {"type": "score"}}, "'useful' of type 'score'"),
        (None, {"kind": {"type": "choice", "criteria": {"bug": "", "feature": ""}}}, "'kind'"),
        (None, {"useful": {"type": "boolean"}, "ready": {"type": "boolean"}}, "'useful', 'ready' at once"),
        (None, {}, "questions"),
    ],
)
def test_any_other_question_is_refused_by_name(http, tags, state, questions, named):
    status, message = refusal(http.post("/evaluate", json={"state": state, "questions": questions}))
    assert (status, tags.calls) == (422, [])
    assert named in message


def test_the_sdk_shows_a_refusal(sdk):
    with pytest.raises(TypeSafeUnprocessableEntityError, match="cannot answer 'spam'"):
        sdk.system_one("Buy now", {"spam": {"type": "noul", "instructions": "Is this spam?"}})


def test_a_server_with_a_key_asks_for_it(serve_judge, tags, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    url = serve_judge(tags, key="right")
    with TypeSafeClient(api_key="right", base_url=url) as right, TypeSafeClient(api_key="no", base_url=url) as wrong:
        assert right.system_one(**publish(FINDING, "noul")).answers
        for call in (wrong.models.list, lambda: wrong.system_one(**publish(FINDING, "noul"))):
            with pytest.raises(TypeSafeAuthenticationError):
                call()


def warned(reply):
    return [warning["type"] for warning in reply["warnings"]]


def test_an_unsure_judge_says_no_with_a_warning(http):
    reply = evaluate(http, publish("? ! Der Runner"))
    assert (reply["answers"]["share_worthy"]["probability"], reply["answers"]["kind"]["choice"]) == (0, "other")
    assert reply["warnings"] == [{"type": "unsure", "message": "another language"}]


def test_a_cut_text_is_judged_with_a_warning(http, tags):
    tags.faults["publish"] = lambda: PublishAnswer(yes=True, p=1, kind="finding", kinds={}, truncated=True)
    reply = evaluate(http, publish(FINDING))
    assert (reply["answers"]["share_worthy"]["probability"], warned(reply)) == (1, ["state_truncated"])


def test_a_judge_that_fails_says_no_with_a_warning(http, tags):
    tags.go_down()
    reply = evaluate(http, deliver(FINDING, "repro work"))
    assert (reply["answers"]["useful"]["probability"], warned(reply)) == (0, ["failed"])
    assert evaluate(http, relate("DNS", "supersedes:DNS"))["answers"]["relation"]["choice"] == "none"


def test_an_overloaded_judge_says_no_to_running_and_waiting_questions(http, tags, monkeypatch):
    monkeypatch.setattr(routes, "PATIENCE_SECONDS", 0.2)
    free = threading.Event()
    tags.faults["deliver"] = free.wait
    try:
        with ThreadPoolExecutor(5) as pool:
            replies = list(pool.map(lambda _: evaluate(http, deliver(FINDING, "repro work")), range(5)))
    finally:
        free.set()
    assert [(reply["answers"]["useful"]["probability"], warned(reply)) for reply in replies] == [
        (0, ["overloaded"])
    ] * 5
