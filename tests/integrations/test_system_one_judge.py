import socket
import subprocess
import sys

import pytest
from fastapi import FastAPI, Request

from hive_client import InvalidInput, JudgeError, SystemOneJudge
from hive_client.questions import Earlier
from judge_training.runs.playback import EXAMPLE
from tests.integrations.support import FINDING


def choice(option, p):
    return {"type": "choice", "choice": option, "confidence": p, "probabilities": {option: p}}


def noul(p):
    return {"type": "noul", "noul": p}


@pytest.fixture
def foreign(serve_app):
    """A System One server that gives `foreign.reply` to everything."""
    app = FastAPI()
    app.requests = []

    @app.post("/v1/systemone")
    async def answer(request: Request):
        app.requests.append((request.headers.get("authorization"), await request.json()))
        return app.reply

    app.url = serve_app(app)
    return app


def test_our_own_server_gives_the_same_verdicts_through_it(tags_url, tags):
    focuses = [f"{name} work" for name in ["docs", "repro"] * 5]
    earlier = [Earlier("DNS fails", True), Earlier("DNS fails", False), Earlier("TLS fails", False)]
    with SystemOneJudge(tags_url) as judge:
        for text in (FINDING, "!decision Use UTC", "Looking.", "? ! Der Runner"):
            ours, through = tags.publish("g", "f", text), judge.publish("g", "f", text)
            assert (through.yes, through.unsure) == (ours.yes and not ours.unsure, ours.unsure)
            assert through.unsure or through.kind == ours.kind
        assert [each.yes for each in judge.deliver(FINDING, "finding", focuses).answers] == [False, True] * 5
        related = judge.relate("g", "maybe:DNS contradicts:TLS", earlier)
        assert [each.relation for each in related.answers] == ["supersedes", "none", "contradicts"]
        assert judge.deliver(FINDING, "finding", []).answers == []


def test_a_no_for_want_of_an_answer_is_an_outage(tags_url, tags):
    tags.go_down()
    with SystemOneJudge(tags_url) as judge, pytest.raises(JudgeError, match="failed with ConnectionError"):
        judge.relate("g", "later", [Earlier("earlier", True)])


@pytest.mark.parametrize(
    ("p", "kind", "source", "expected"),
    [
        (0.8, choice("blocker", 0.3), "said", (True, "blocker")),
        (0.79, choice("finding", 0.9), "said", (False, "finding")),
        (0.9, choice("other", 0.9), "said", (False, "other")),
        (0.9, choice("decision", 0.6), "said", (True, "decision")),
        (0.9, choice("decision", 0.59), "said", (True, "finding")),
        (0.9, choice("decision", 0.9), "bash", (True, "finding")),
    ],
)
def test_publish_at_the_bars(foreign, p, kind, source, expected):
    foreign.reply = {"model": "theirs-2", "answers": {"share_worthy": noul(p), "kind": kind}}
    with SystemOneJudge(f"{foreign.url}/v1/systemone", key="secret", model="theirs") as judge:
        answer = judge.publish("g", "f", "text", source)
    assert (answer.yes, answer.kind, answer.p, answer.model) == (*expected, p, "theirs-2")
    [(authorization, body)] = foreign.requests
    assert (authorization, body["model"]) == ("Bearer secret", "theirs")


def test_bars_differ_by_author_and_can_be_overridden(foreign):
    foreign.reply = {"answers": {"relation": choice("supersedes", 0.7), "useful": noul(0.5)}}
    with SystemOneJudge(foreign.url) as usual, SystemOneJudge(foreign.url, bars={"deliver": 0.2}) as generous:
        related = usual.relate("g", "later", [Earlier("own", True), Earlier("another's", False)])
        assert [each.relation for each in related.answers] == ["supersedes", "none"]
        assert [judge.deliver("n", "finding", ["f"]).answers[0].yes for judge in (usual, generous)] == [False, True]


@pytest.mark.parametrize(
    "answers",
    [None, [], {}, {"useful": 1, "relation": 1}, {"useful": noul("high"), "relation": {"choice": "supersedes"}}],
)
def test_a_malformed_answer_is_an_error_and_never_a_verdict(foreign, answers):
    foreign.reply = {"answers": answers, "warnings": 3}
    with SystemOneJudge(foreign.url) as judge:
        with pytest.raises(JudgeError, match="malformed"):
            judge.deliver("n", "finding", ["f"])
        with pytest.raises(JudgeError, match="malformed"):
            judge.relate("g", "later", [Earlier("earlier", True)])


def test_a_question_that_hangs_does_not_keep_a_program_from_ending():
    program = """
import sys
from hive_client import Hive, SystemOneJudge

with Hive("goal", judge=SystemOneJudge(sys.argv[1], timeout=3600), timeout=0.5) as hive:
    hive.agent("a", "work").say("The disk is full.")
"""
    with socket.create_server(("127.0.0.1", 0)) as silent:
        url = f"http://127.0.0.1:{silent.getsockname()[1]}"
        done = subprocess.run([sys.executable, "-c", program, url], capture_output=True, text=True, timeout=60)
    assert (done.returncode, "no answer within 0.5 s" in done.stderr) == (0, True)


@pytest.mark.parametrize("options", [{"bars": {"sharing": 0.5}}, {"bars": {"share": 0}}, {"concurrency": 0}])
def test_bad_options_are_refused(foreign, options):
    with pytest.raises(InvalidInput):
        SystemOneJudge(foreign.url, **options)


@pytest.mark.parametrize("command", ["eval", "compare", "replay"])
def test_commands_ask_in_system_one_at_its_url(foreign, hive_judge, monkeypatch, command):
    answers = {
        "share_worthy": noul(0.9),
        "kind": choice("finding", 1),
        "useful": noul(1),
        "relation": choice("none", 1),
    }
    foreign.reply = {"answers": answers}
    monkeypatch.setenv("HIVE_JUDGE_KEY", "k1")
    hive_judge(command, EXAMPLE, "--judge", f"{foreign.url}/v1/systemone", "--model", "maker/big")
    assert {(key, body["model"]) for key, body in foreign.requests} == {("Bearer k1", "maker/big")}
    assert {id for _, body in foreign.requests for id in body["questions"]} == set(answers)
