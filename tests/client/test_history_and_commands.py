import json

import pytest

from hive_client import History, Hive, InvalidInput, NotFound, RuleRouter
from hive_client.board.narration import describe
from hive_client.board.redact import redact
from hive_client.star.routing import read_golden
from tests.client.support import read, say, team

SECRET = "correct-horse-battery"


@pytest.fixture
def board(tmp_path, judge):
    with Hive("Fix the build", judge=judge, board=tmp_path / "run.db") as hive:
        a, b = team(hive, "a", "b")
        say(hive, a, "! broken [red] @b", key="k")
        b.inbox()
        say(hive, a, f"! fixed with {SECRET} supersedes:broken")
        b.inbox()
        judge.go_down()
        say(hive, b, "! unheard")
        judge.come_back()
    return tmp_path / "run.db"


def test_any_moment_shows_what_an_agent_knew(board):
    history = History.open(board)
    (handed, first), (corrected, _) = history.items()
    assert not first.note.retired

    def knew(seq):
        return [(held.note.text[:8], held.how, held.uncorrected) for held in history.at(seq).held["b"]]

    assert knew(handed.seq - 1) == []
    assert knew(handed.seq) == [("! broken", "note", False)]
    assert knew(corrected.seq - 1) == [("! broken", "note", True)]
    assert knew(None) == [("! broken", "note", False), ("! fixed ", "correction", False)]
    with pytest.raises(NotFound):
        history.at(10_000)
    assert list(board.parent.iterdir()) == [board]


def test_each_message_comes_with_what_the_judge_saw_and_answered(board):
    first, _, unheard = History.open(board).messages()
    publish, deliver = first.passages[0].answers
    assert (first.focus, publish.data["p"], publish.data["model"]) == ("a work", 0.9, "tags")
    assert deliver.data["answers"] == [{"agent": "b", "yes": True, "p": 0.9}]
    assert (unheard.passages[0].note, unheard.passages[0].reason) == (None, "ConnectionError: refused")


def test_every_event_of_a_busy_run_is_put_in_words(open_hive):
    hive = open_hive(budget=0, dispute_after=0)
    a, b, c = team(hive, "a", "b", "c")
    for agent, text in [(a, "! green @b"), (b, "! red contradicts:green"), (b, "! green @b"), (a, "! more @c")]:
        say(hive, agent, text)
    c.inbox(), a.leave(), team(hive, "d"), hive.settle()
    lines = {event.type: describe(event) for event in hive.history().events}
    assert lines["escalated"].endswith("c is to verify it")
    assert lines["withheld"].endswith("its budget of 0 is spent")
    assert lines["briefed"].endswith("done")


def test_show_prints_notes_failures_and_one_agents_view(board, hive_judge):
    shown = hive_judge("board", "show", board).stdout
    for expected in ["Fix the build", "! broken [red] @b", "retired by", "ConnectionError: refused"]:
        assert expected in shown
    handed = History.open(board).items()[0][0].seq
    [held] = json.loads(hive_judge("board", "show", board, "--agent", "b", "--at", handed, "--json").stdout)
    assert (held["note"]["text"], held["note"]["retired"]) == ("! broken [red] @b", False)
    assert "stays private: ConnectionError" in hive_judge("board", "show", board, "--log").stdout
    assert "no board at" in hive_judge("board", "show", board.with_name("typo.db"), status=1).stderr


def test_why_follows_a_note_from_its_message_to_its_correction(board, hive_judge):
    note = History.open(board).at().notes[0]
    told = hive_judge("board", "why", board, note.id).stdout
    for expected in ["publish? yes (p=0.90)", "deliver? b yes", f"#{note.id} supersedes", "was handed correction"]:
        assert expected in told
    assert "unheard" not in told


def test_audit_exits_with_1_and_lists_the_edges_that_missed_the_supervisor(board, hive_judge):
    found = json.loads(hive_judge("board", "audit", board, "--json", status=1).stdout)
    assert {(edge["sender"], edge["receiver"]) for edge in found["peer_edges"]} == {("a", "b")}
    assert "No edge between workers" in hive_judge("board", "audit", board, "--supervisor", "a").stdout


def test_redact_writes_a_working_copy_without_the_secret(board, hive_judge, judge):
    copy, before = board.with_name("clean.db"), board.read_bytes()
    hive_judge("board", "redact", board, copy, "--secrets", "-", input=f"{SECRET}\r\n\n")
    assert SECRET.encode() not in copy.read_bytes()
    assert board.read_bytes() == before
    with Hive(judge=judge, board=copy) as hive:
        assert hive.notes()[1].text == "! fixed with [masked] supersedes:broken"
        assert hive.agent("a").say("! broken [red] @b", key="k") == hive.notes()[0].message
        assert read(hive.agent("b")) == []
    with pytest.raises(InvalidInput, match="exists already"):
        redact(board, board)


def test_route_eval_scores_rules_and_callables(tmp_path, hive_judge):
    cases = [("Fix the bug", "coder"), ("Fix the typo", "docs"), ("Approve a refund", None)]
    lines = [json.dumps({"task": task, "worker": worker}) for task, worker in cases]
    (tmp_path / "golden.jsonl").write_text("\r\n".join(lines) + "\n\n", encoding="utf-8-sig")
    (tmp_path / "routes.toml").write_text('[[rules]]\nworker = "coder"\npattern = "fix"\n')
    (tmp_path / "mine.py").write_text("def route(task, category):\n    return None\n")

    def run(*options, status=0):
        return hive_judge("route", "eval", "golden.jsonl", *options, cwd=tmp_path, status=status).stdout

    score = json.loads(run("--rules", "routes.toml", "--json"))
    assert (score["accuracy"], score["misses"]) == (
        2 / 3,
        [{"task": "Fix the typo", "expected": "docs", "got": "coder"}],
    )
    assert "1 of 3" in run("--router", "mine:route", "--min-accuracy", "0.5", status=1)


@pytest.mark.parametrize(
    ("load", "content", "problem"),
    [
        (RuleRouter.load, '{"rules": [{"worker": "a", "pattern": "("}]}', "not a regular expression"),
        (RuleRouter.load, '{"rules": [{"worker": "a"}]}', "category or a pattern"),
        (RuleRouter.load, "[]", "needs `rules`"),
        (read_golden, '{"task": "a", "worker": null}\n{"task": "b"}', "line 2"),
    ],
)
def test_a_bad_routing_file_is_named_with_its_fault(tmp_path, load, content, problem):
    (tmp_path / "file.json").write_text(content)
    with pytest.raises(InvalidInput, match=problem):
        load(tmp_path / "file.json")


def test_a_path_from_home_names_the_same_board_everywhere(board, judge, monkeypatch):
    monkeypatch.setenv("HOME", str(board.parent))
    with Hive(board="~/run.db", judge=judge) as hive:
        assert History.open("~/run.db").run == hive.run
    assert redact("~/run.db", "~/clean.db", [SECRET]) > 0
    assert History.open(board.parent / "clean.db").run == hive.run


def test_redacting_with_an_unset_variable_writes_no_copy(board, hive_judge):
    done = hive_judge("board", "redact", board, board.parent / "clean.db", "--secrets", "-", input="\n", status=1)
    assert "no secret" in done.stderr
    assert list(board.parent.iterdir()) == [board]
