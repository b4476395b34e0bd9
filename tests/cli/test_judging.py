"""ask, replay, eval and compare, with the shipped model."""

import json
import os
import socket
from dataclasses import asdict

import pytest

from hive_client import History
from hive_client.questions import MAX_FOCUSES
from judge_server.home import default_home
from judge_training.corpus import CORPUS_DIR
from judge_training.runs import load_runs
from judge_training.runs.playback import EXAMPLE

NOTE = "The cache key leaves out the locale, so every visitor gets the first visitor's language."


@pytest.fixture
def two_runs(tmp_path):
    path = tmp_path / "two.jsonl"
    path.write_text("\n".join(run.model_dump_json() for run in load_runs(CORPUS_DIR / "a01.txt")[:2]), "utf-8")
    return path


def test_ask_prints_the_models_answer(hive_judge, shipped_judge):
    printed = hive_judge("ask", "publish", "-", "--goal", "Fix the pages", "--json", input=NOTE).stdout
    assert json.loads(printed) == asdict(shipped_judge.publish("Fix the pages", "", NOTE))


def test_ask_gives_a_row_for_each_focus_and_earlier_note(hive_judge, judge_url):
    for question, option in [("deliver", "--focus"), ("relate", "--earlier")]:
        printed = hive_judge("ask", question, NOTE, option, "Fix the cache", option, "Edit it", "--judge", judge_url)
        first, second = printed.stdout.splitlines()[2:4]
        assert "Fix the cache" in first
        assert "Edit it" in second


def test_the_built_in_example_shows_a_correction(hive_judge):
    assert "[correction: " in hive_judge("replay").stdout


def test_the_built_in_example_is_not_in_the_corpus():
    learnt = {message.text for run in load_runs(CORPUS_DIR) for message in run.messages}
    assert learnt.isdisjoint(message.text for message in load_runs(EXAMPLE)[0].messages)


def test_replay_keeps_a_board_for_each_run_and_overwrites_none(hive_judge, judge_url, two_runs, tmp_path):
    replay = ["replay", two_runs, "--judge", judge_url, "--board", tmp_path / "kept.db", "--json"]
    reports = json.loads(hive_judge(*replay).stdout)
    assert [report["board"] for report in reports] == [str(tmp_path / f"kept-{number}.db") for number in (1, 2)]
    assert "kept-1.db exists" in hive_judge(*replay, status=1).stderr
    for report in reports:
        history = History.open(report["board"])
        assert len(history.messages()) == len(report["messages"])
        shown = [each["text"] for message in report["messages"] for each in message["received"]]
        assert shown == [str(item) for _, item in history.items()]


@pytest.mark.parametrize("command", ["replay", "eval", "compare"])
def test_a_judge_that_is_down_is_an_error(hive_judge, command):
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        done = hive_judge(command, EXAMPLE, "--judge", f"http://127.0.0.1:{unheard.getsockname()[1]}", status=1)
    assert "cannot reach" in done.stderr.splitlines()[-1]


def test_eval_reports_each_file_and_the_pool(hive_judge, judge_url, two_runs):
    report = json.loads(hive_judge("eval", EXAMPLE, two_runs, "--json").stdout)
    counts = [figures["share_auc"]["count"] for figures in report["files"].values()]
    assert (counts[0], report["pooled"]["share_auc"]["count"]) == (9, sum(counts))
    table = hive_judge("eval", EXAMPLE, two_runs, "--judge", judge_url, env=os.environ | {"COLUMNS": "160"}).stdout
    assert table.splitlines()[2].split() == ["figure", "example.txt", "two.jsonl", "pooled"]
    assert all(figure["title"] in table for figure in report["pooled"].values())


def test_compare_reports_four_policies_and_what_it_does_not_measure(hive_judge):
    printed = hive_judge("compare", EXAMPLE).stdout
    assert [line.split()[0] for line in printed.splitlines()[3:7]] == ["judge", "broadcast", "parent-only", "tagged"]
    assert "100% (4 of 4)" in printed
    assert "delivery, not task success" in printed


@pytest.mark.parametrize("command", ["eval", "compare"])
def test_runs_with_no_labels_are_not_scored(hive_judge, tmp_path, command):
    run = {"id": "r", "goal": "g", "agents": {"a": "f"}, "messages": [{"id": 1, "agent": "a", "text": "t"}]}
    (tmp_path / "bare.jsonl").write_text(json.dumps(run))
    assert "no labels" in hive_judge(command, tmp_path, status=1).stderr


def test_replay_leaves_out_the_single_questions_of_an_export(hive_judge, judge_url, tmp_path):
    hive_judge("replay", "--judge", judge_url, "--board", tmp_path / "run.db")
    hive_judge("export", default_home(), "--out", tmp_path / "questions.jsonl")
    hive_judge("export", tmp_path / "run.db", "--out", tmp_path / "run.jsonl")
    assert "no runs to play" in hive_judge("replay", tmp_path / "questions.jsonl", status=1).stderr
    [report] = json.loads(hive_judge("replay", tmp_path, "--judge", judge_url, "--json").stdout)
    assert len(report["messages"]) == len(load_runs(EXAMPLE)[0].messages)


def test_eval_asks_a_server_about_more_siblings_than_one_question_takes(hive_judge, judge_url, tmp_path):
    agents = {f"a{n}": f"Fix module {n}" for n in range(MAX_FOCUSES + 2)}
    note = {"id": 1, "agent": "a0", "text": NOTE, "deliver": {"a1": True, f"a{MAX_FOCUSES + 1}": False}}
    (tmp_path / "many.json").write_text(json.dumps({"id": "r", "goal": "g", "agents": agents, "messages": [note]}))
    report = json.loads(hive_judge("eval", tmp_path, "--judge", judge_url, "--json").stdout)
    assert report["pooled"]["deliver_auc"]["count"] == 2


def test_text_that_the_outputs_encoding_lacks_is_spelt_out(hive_judge, judge_url):
    ask = ["ask", "deliver", NOTE, "--focus", "Feed the 🐝", "--judge", judge_url]
    assert r"Feed the \U0001f41d" in hive_judge(*ask, env=os.environ | {"PYTHONIOENCODING": "cp1252"}).stdout
