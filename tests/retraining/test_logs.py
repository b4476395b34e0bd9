import json
import shutil
import sqlite3
from contextlib import closing

import httpx
import pytest

from hive_client import Hive, InvalidInput
from hive_client.board.history import History
from judge_server.agent_tools.transcripts import launching_call, read_transcript
from judge_server.home import Home
from judge_training.labelling.queue import queue
from judge_training.runs import load_runs
from judge_training.runs.logs import runs_from_logs
from judge_training.runs.playback import play
from judge_training.runs.questions import deliver_cases, publish_cases, relate_cases, siblings
from judge_training.runs.records import Origin
from tests.client.support import TagJudge, say, team
from tests.retraining.support import labels, verdicts, write_rows

SECRET = "ghp_" + "a1B2" * 9


def line(type, content, time, **fields):
    stamp = f"2026-03-02T10:00:{time:02}.000Z"
    return {"type": type, "uuid": f"{type}{time}", "timestamp": stamp, "message": {"content": content}, **fields}


def call(id, name, **given):
    return [{"type": "tool_use", "id": id, "name": name, "input": given}]


def result(id, text):
    return [{"type": "tool_result", "tool_use_id": id, "content": [{"type": "text", "text": text}]}]


@pytest.fixture
def board(tmp_path):
    with Hive("Fix the build", judge=TagJudge(), board=tmp_path / "run.db") as hive:
        a, b = team(hive, "a", "b")
        say(hive, a, "Reading the logs")
        say(hive, a, "! the cache is stale @b")
        hive.agent("b", "b new angle")
        say(hive, b, "! the cache was rebuilt supersedes:stale")
    return tmp_path / "run.db"


def test_a_board_gives_guesses_and_no_labels(board, hive_judge, tmp_path):
    hive_judge("export", board, "--out", tmp_path / "runs.jsonl")
    [run] = load_runs(tmp_path / "runs.jsonl")
    assert labels([run]) == {}
    assert list(map(verdicts, run.messages)) == [
        {"share": False, "kind": "other"},
        {"share": True, "kind": "finding", "deliver:b": True},
        {"share": True, "kind": "finding", "deliver:a": False, "relate:2": "supersedes"},
    ]
    assert run.messages[0].guesses["share"].p == 0.9
    assert [run.focus_of("b", message) for message in run.messages[1:]] == ["b work", "b new angle"]
    assert "exists already" in hive_judge("export", board, "--out", tmp_path / "runs.jsonl", status=1).stderr


@pytest.fixture
def changing_team(tmp_path):
    with Hive("Fix the build", judge=TagJudge(), board=tmp_path / "run.db") as hive:
        a, b = team(hive, "a", "b")
        say(hive, a, "! the cache is stale @c @d")
        [c] = team(hive, "c")
        hive.settle()
        b.refocus("d duty")
        say(hive, a, "Reading the logs")
        c.leave()
        say(hive, a, "! the disk is full @d")
    [run] = runs_from_logs([tmp_path / "run.db"])
    return run


def test_only_agents_that_were_on_the_board_are_siblings(changing_team):
    run = changing_team
    assert [siblings(run, message) for message in run.messages] == [("b",), ("b", "c"), ("b",)]
    assert {slot.receiver for slot in queue([run]) if slot.question == "deliver"} == {"b"}
    assert "deliver:c" not in run.messages[0].guesses


def test_a_replay_follows_joins_and_changes_of_focus(changing_team):
    received = [{(name, item.note.text) for name, item in turn.received} for turn in play(changing_team, TagJudge())]
    stale, _, full = (message.text for message in changing_team.messages)
    assert received == [set(), {("b", stale), ("c", stale)}, {("b", full)}]


def test_answers_marked_as_wrong_become_labels(board):
    answers = {}
    for event in History.open(board).events:
        answers.setdefault(event.type, event.seq)
    with Hive("Fix the build", judge=TagJudge(), board=board) as hive:
        for question, label in {"publish": True, "deliver": False, "relate": "supports"}.items():
            hive.backend.mark(answers[question], 0, label)
    [run] = runs_from_logs([board])
    assert labels([run]) == {
        (run.id, 1, "share"): True,
        (run.id, 2, "deliver:b"): False,
        (run.id, 3, "relate:2"): "supports",
    }
    assert run.messages[0].origins == {"share": Origin(by="person", random=False)}


def test_logged_questions_come_back_as_they_were_asked(judge_url, caplog):
    goal, note = "Find the slow query", "The index on orders is missing, so each lookup scans the table."
    earlier = [{"text": "Lookups use the index.", "same_agent": True}, {"text": "It is slow.", "same_agent": False}]
    with httpx.Client(base_url=judge_url, trust_env=False, timeout=60) as client:
        for _ in range(2):
            client.post("/v1/publish", json={"goal": goal, "focus": "Read plans", "text": note, "source": "psql"})
        client.post("/v1/deliver", json={"note": note, "kind": "blocker", "focuses": ["Tune it", "Write docs"]})
        client.post("/v1/relate", json={"goal": goal, "later": note, "earlier": earlier})
    with (Home().path / "answers.jsonl").open("a") as log:
        log.write('{"format": 1, "time": 17')
    runs = runs_from_logs([Home().path])
    assert "answers.jsonl:5: this line is torn" in caplog.text
    assert (len(runs), len({run.source for run in runs}), labels(runs)) == (3, 1, {})
    for slot in queue(runs):
        slot.set_label({"kind": "finding", "relate": "none"}.get(slot.question, True), Origin(by="person"))
    [publish], [deliver], [relate] = publish_cases(runs), deliver_cases(runs), relate_cases(runs)
    assert (publish.goal, publish.focus, publish.text, publish.source) == (goal, "Read plans", note, "psql")
    assert (deliver.note, deliver.kind, deliver.focuses) == (note, "blocker", ("Tune it", "Write docs"))
    assert sorted(map(vars, relate.earlier), key=str) == sorted(earlier, key=str)
    assert relate.labels == ("none", "none")


def test_a_claude_code_session_with_its_sub_agents(tmp_path):
    write_rows(
        tmp_path / "s1.jsonl",
        {"type": "summary"},
        line("user", "<command-name>/clear</command-name>", 0),
        line("user", "Find why login fails", 1),
        line("assistant", [{"type": "thinking", "thinking": "hm"}, *call("t1", "Agent", prompt="Read auth")], 2),
        line("user", result("t1", "The token expired."), 8),
        line("assistant", [{"type": "text", "text": "Fixed."}], 9),
    )
    sub = write_rows(
        tmp_path / "s1" / "subagents" / "deeper" / "agent-x7.jsonl",
        line("user", "Read auth", 3),
        line("assistant", call("t2", "Bash", command="env"), 4),
        line("user", result("t2", f"TOKEN={SECRET} " + "long " * 1000), 5),
        line("assistant", call("t3", "SubagentHandback", message="The token expired."), 6),
    )
    sub.with_suffix(".meta.json").write_text('{"toolUseId": "t1"}')
    [run] = runs_from_logs([tmp_path, tmp_path / "s1.jsonl"])
    assert (run.goal, run.agents) == ("Find why login fails", {"lead": "Find why login fails", "agent-x7": "Read auth"})
    assert [(m.agent, m.source) for m in run.messages] == [("agent-x7", "Bash"), ("agent-x7", "said"), ("lead", "said")]
    assert SECRET not in run.messages[0].text
    assert len(run.messages[0].text) < 1000
    assert launching_call(sub) == "t1"


def test_a_transcript_read_in_any_pieces_gives_each_entry_once(tmp_path):
    whole = b"".join(
        json.dumps(line("assistant", f"café {n}", n), ensure_ascii=False).encode() + b"\n" for n in range(3)
    )
    path, offset, texts = tmp_path / "t.jsonl", 0, []
    assert read_transcript(path) == ([], 0)
    for size in range(len(whole) + 1):
        path.write_bytes(b"{torn\n" + whole[:size])
        entries, offset = read_transcript(path, offset)
        texts += [entry.text for entry in entries]
    assert texts == ["café 0", "café 1", "café 2"]


def test_a_mu_run_folder(tmp_path, caplog):
    folder = tmp_path / "kyrn-hive-0a1b2c3d"
    said = {"gate": "publish", "source": "said", "kind": "finding"}
    write_rows(
        folder / "gate.jsonl",
        said | {"at": "1", "bee": "ann", "text": "Looking around", "publish": False, "score": 0.25},
        said | {"at": "2", "bee": "ann", "text": "FOUND: port taken", "publish": True, "score": 1, "reason": "marked"},
        {"gate": "deliver", "note": "n1", "to": "bob", "deliver": True, "score": 0.7},
        said | {"at": "3", "bee": "bob", "text": "The port is free now", "publish": True, "score": 0.9},
        {"gate": "deliver", "note": "n2", "to": "ann", "deliver": True, "score": 1, "reason": "error:timeout"},
        {"gate": "relate", "later": "n2", "earlier": "n1", "relation": None, "score": 0.8, "p": {"none": 0.1}},
        {"gate": "withheld"},
    )
    write_rows(
        folder / "board.jsonl",
        {"id": "n1", "bee": "ann", "kind": "finding", "text": "FOUND: port taken", "at": "2"},
        {"id": "n2", "bee": "bob", "kind": "finding", "text": "The port is free now", "at": "3"},
    )
    prompt = "The problem: It will not start\n\nYour angle: Check the ports\n\nReport briefly."
    write_rows(folder / "transcripts" / "0-ann.jsonl", {"message": {"role": "user", "content": prompt}})
    [run] = runs_from_logs([tmp_path])
    assert (run.goal, run.agents, labels([run])) == ("It will not start", {"ann": "Check the ports", "bob": ""}, {})
    assert list(map(verdicts, run.messages)) == [
        {"share": False},
        {"deliver:bob": True},
        {"share": True, "relate:2": "none"},
    ]
    assert "no prompt was found for bob" in caplog.text

    write_rows(folder / "gate.jsonl", {"gate": "publish", "text": "Who said this?"})
    with pytest.raises(InvalidInput, match=r"gate.jsonl:1: the field 'bee' is missing"):
        runs_from_logs([folder])


def test_what_is_no_log_is_named(tmp_path, board):
    with pytest.raises(InvalidInput, match=r"other\.jsonl: found no messages"):
        runs_from_logs([write_rows(tmp_path / "other.jsonl", {"id": 1})])
    with closing(sqlite3.connect(tmp_path / "shop.db")) as database:
        database.execute("CREATE TABLE orders (id)")
    shutil.copy(board, tmp_path / "copy.db")
    assert len(runs_from_logs([tmp_path])) == 1


def test_different_runs_of_one_name_are_both_kept_and_a_copy_is_not(tmp_path):
    for folder, texts in {"a": ["Cache."], "a-later": ["Cache.", "Fixed."], "b": ["Clock."]}.items():
        said = (line("assistant", [{"type": "text", "text": text}], time) for time, text in enumerate(texts, 1))
        write_rows(tmp_path / folder / "session.jsonl", line("user", "Find why login fails", 0), *said)
    assert {run.id: [message.text for message in run.messages] for run in runs_from_logs([tmp_path])} == {
        "session": ["Cache.", "Fixed."],
        "session~2": ["Clock."],
    }
