"""The shipped model, over HTTP."""

import json
import random
import re
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import httpx
import pytest

from hive_client import HttpJudge
from hive_client.questions import Earlier
from judge_server import LocalJudge
from judge_training.runs import load_runs
from judge_training.runs.playback import EXAMPLE

[RUN] = load_runs(EXAMPLE)
TEXTS = [message.text for message in RUN.messages]


def ask_all(judge, text):
    return (
        judge.publish(RUN.goal, RUN.agents["resizer"], text, "said"),
        judge.deliver(text, "finding", list(RUN.agents.values())),
        judge.relate(RUN.goal, text, [Earlier(TEXTS[5], True), Earlier(TEXTS[2], False)]),
    )


def as_json(answers):
    return json.loads(json.dumps(answers, default=vars))


@pytest.fixture
def http(judge_url):
    with httpx.Client(base_url=judge_url, trust_env=False, timeout=120, headers={"X-Timeout": "120"}) as client:
        yield client


def test_http_gives_the_answers_of_the_model_itself(judge_url, shipped_judge):
    with HttpJudge(judge_url, timeout=60) as remote:
        for text in TEXTS[-3:]:
            assert as_json(ask_all(remote, text)) == as_json(ask_all(shipped_judge, text))


def test_an_answer_is_the_same_alone_and_among_32_clients(judge_url):
    chance = random.Random(0)
    texts = [" ".join(chance.choices(TEXTS, k=chance.randint(1, 8))) for _ in range(32)]
    alone = LocalJudge()  # The server's judge would answer from its cache.
    with HttpJudge(judge_url, timeout=200) as remote, ThreadPoolExecutor(32) as clients:
        together = list(clients.map(partial(ask_all, remote), texts))
    assert as_json(together) == as_json([ask_all(alone, text) for text in texts])


def test_no_text_breaks_any_question(http):
    for text in ["", " ", "a\x00b", "\ud83d", "\x1b[31mred\x1b[0m", "🐝" * 50, "数据库连接失败", "QUJD" * 500]:
        for question, body in {
            "publish": {"goal": text, "focus": text, "text": text, "source": text},
            "deliver": {"note": text, "kind": "other", "focuses": [text, text]},
            "relate": {"goal": text, "later": text, "earlier": [{"text": text, "same_agent": False}]},
        }.items():
            assert http.post(f"/v1/{question}", content=json.dumps(body)).status_code == 200, (question, text)


def test_an_empty_list_gets_no_answers(http):
    assert http.post("/v1/deliver", json={"note": TEXTS[2], "kind": "finding", "focuses": []}).json()["answers"] == []
    assert http.post("/v1/relate", json={"goal": "", "later": TEXTS[2], "earlier": []}).json()["answers"] == []


def test_the_documented_requests_are_answered_with_the_documented_fields(http):
    spec = http.get("/openapi.json").json()
    schemas = spec["components"]["schemas"]
    manual = (Path(__file__).parents[2] / "docs/http.md").read_text(encoding="utf-8")
    examples = dict(re.findall(r"/v1/(\w+) -d '(.*?)'", manual, re.DOTALL))
    assert len(examples) == 3
    for question, body in examples.items():
        for content in (body, json.dumps(schemas[f"{question.title()}Question"]["examples"][0])):
            answer = http.post(f"/v1/{question}", content=content).json()
            assert answer.keys() == schemas[f"{question.title()}Answer"]["properties"].keys()
