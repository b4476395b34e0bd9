import asyncio
import json
from operator import sub
from statistics import mean
from unittest.mock import patch

import pytest
from pydantic_core import to_json

import hive_model
from benchmarks.peers import bare_loop, judges, soak, trace, verdicts
from benchmarks.peers.client import play
from benchmarks.peers.recording import in_passages, record
from benchmarks.peers.server import OURS, started
from judge_server.model import folder
from judge_server.model.runtime import CACHED_TOKENS
from judge_server.model.tokens import Tokenizing
from judge_training.corpus import load_corpus
from judge_training.runs import load_runs
from judge_training.runs.playback import EXAMPLE


@pytest.fixture(scope="module")
def scripts():
    return [run.script() for run in trace.frozen()]


def turns_of(scripts):
    return [turn for script in scripts for turn in script]


def test_the_frozen_trace_is_from_test_runs_of_the_corpus():
    assert {run.id for run in trace.frozen()} <= {run.id for run in load_corpus().test}


def test_thinning_keeps_the_size_of_a_message(scripts):
    whole, thin = (
        [sum(map(trace.characters, turn)) for turn in turns_of(each)] for each in (scripts, trace.thinned(scripts, 8))
    )
    assert len(thin) == pytest.approx(len(whole) / 8, abs=1)
    assert mean(thin) == pytest.approx(mean(whole), rel=0.03)


def test_a_recording_holds_what_the_board_asked_with_its_labels(shipped_judge):
    [run] = load_runs(EXAMPLE)
    by_text = {message.text: message for message in run.messages}
    recorded = record(in_passages(run), shipped_judge).messages
    assert [(one.text, one.share) for one in recorded] == [(one.text, one.share) for one in run.messages]
    offers = [(by_text[one.text].deliver, one.deliver) for one in recorded if one.deliver and by_text[one.text].deliver]
    assert offers
    for labels, offer in offers:
        expected = {run.agents[name]: label for name, label in labels.items()}
        assert offer.labels == [expected.get(focus) for focus in offer.focuses]


def test_the_harness_gets_the_judges_own_verdicts_from_a_real_server(scripts, shipped_judge):
    async def served():
        async with started(OURS) as server:
            return [
                exchange for turn in await play(server.port, [scripts[0][:2], scripts[1][:2]], 2) for exchange in turn
            ]

    exchanges = asyncio.run(served())
    published = [exchange for exchange in exchanges if exchange.question.name == "publish"]
    expected = [shipped_judge.publish(**exchange.question.body) for exchange in published]
    assert len(published) == 4
    assert list(map(verdicts.verdicts, published)) == [[answer.yes, answer.kind] for answer in expected]
    flipped = published[0]._replace(body=json.dumps({"yes": not expected[0].yes, "kind": expected[0].kind}))
    assert verdicts.changed(exchanges, [flipped, published[1]]) == "1 of 4"


def test_the_bare_loop_reads_a_text_once(scripts):
    publish = scripts[0][0][:1]
    [[first], [again]] = bare_loop.forward_passes([[publish, publish]])
    assert (len(first), len(again)) == (1, 0)


def probabilities(answer):
    parts = answer.get("answers", [answer])
    return [p for part in parts for p in part.get("probabilities", {"yes": part.get("p")}).values()]


# PyTorch's own int8 does not even out loud channels, so single answers stray far.
@pytest.mark.parametrize(("in_int8", "summary", "bound"), [(False, max, 0.06), (True, mean, 0.1)])
def test_the_torch_peer_runs_the_shipped_weights(scripts, shipped_judge, in_int8, summary, bound):
    whole_turns = (turn for turn in turns_of(scripts) if len(turn) == 3)
    turns = sorted(whole_turns, key=lambda turn: sum(map(trace.characters, turn)))[:6]
    try:
        if not in_int8:
            patch("benchmarks.peers.torch_sessions.quantize_dynamic", lambda encoder, *_, **__: encoder).start()
        respond = judges.with_torch(1)
    finally:
        patch.stopall()
    for of_one_gate in zip(*turns, strict=True):
        gaps = []
        for question in (trace.QUESTION.validate_python(one.body) for one in of_one_gate):
            ours, theirs = to_json(question.put_to(shipped_judge), fallback=dict), respond(question)
            gaps += map(abs, map(sub, probabilities(json.loads(ours)), probabilities(json.loads(theirs))))
        assert summary(gaps) < bound


def test_each_lap_of_the_soak_asks_the_whole_trace_about_more_new_text_than_the_cache_holds(scripts):
    first, second = (list(soak.lap(20_000)) for _ in range(2))
    assert len(first) == 20_000
    assert sum(question.name == "relate" for question in first) == sum(
        question.name == "relate" for turn in turns_of(scripts) for question in turn
    )
    texts, later = ({question.body["text"] for question in lap if "text" in question.body} for lap in (first, second))
    assert not texts & later
    tokenize = Tokenizing((hive_model.FOLDER / folder.TOKENIZER).read_text(encoding="utf-8"))
    assert sum(len(tokenize.ids(text)) for text in texts) > CACHED_TOKENS
