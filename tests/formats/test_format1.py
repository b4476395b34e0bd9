"""Files that the first release wrote. Every later release must open them, so they are never made anew."""

import shutil
from pathlib import Path

from hive_client import History, Hive
from judge_server.model.folder import ModelFolder
from judge_training.runs import load_runs
from judge_training.runs.logs import runs_from_logs
from judge_training.runs.records import Guess, Origin
from tests.client.support import TagJudge, drain, read, say
from tests.retraining.support import labels, verdicts

FORMAT1 = Path(__file__).with_name("format1")


def test_a_board_of_format_1_opens_and_its_run_goes_on(tmp_path):
    board = shutil.copy(FORMAT1 / "board.db", tmp_path)
    moment = History.open(board).at()
    assert [(note.agent, note.retired, note.disputed) for note in moment.notes[:2]] == [
        ("coder", True, False),
        ("coder", False, True),
    ]
    assert [spoke.state for spoke in moment.spokes] == ["done", "open"]
    with Hive(judge=TagJudge(), board=board) as hive:
        hub, docs = hive.agent("hub"), hive.agent("docs")
        assert [item.type for item in docs.inbox()] == ["message"]
        assert docs.read_artifact("artifacts/coder/api.md") == "parse(text)"
        assert hive.agent("coder").say("! the flag is --fast @docs", key="first") == moment.notes[0].message
        drain(hub)
        say(hive, docs, "! all documented")
        assert read(hub) == [("note", "! all documented")]


def test_a_model_header_of_format_1_opens():
    header = ModelFolder.open(FORMAT1).header
    assert (header.format, header.bars.supersedes_across, header.calibration.deliver.scale) == (1, 0.9, 0.8)


def test_an_answer_log_of_format_1_is_exported():
    runs = runs_from_logs([FORMAT1 / "answers.jsonl"])
    assert [(run.question, verdicts(run.messages[-1])) for run in runs] == [
        ("publish", {"share": True, "kind": "finding"}),
        ("deliver", {"kind": "finding", "deliver:receiver 1": True, "deliver:receiver 2": False}),
        ("relate", {"relate:1": "none"}),
        ("publish", {"share": False, "kind": "other"}),
    ]
    assert runs[0].source == runs[1].source == "run night"
    assert (runs[3].messages[0].source, runs[3].messages[0].text) == ("bash", "查询很慢 🐝")


def test_a_run_file_of_format_1_keeps_its_meaning():
    [run] = load_runs(FORMAT1 / "runs.jsonl")
    first, second, third = run.messages
    assert {key[1:]: label for key, label in labels([run]).items()} == {
        (1, "share"): False,
        (1, "kind"): "other",
        (2, "share"): True,
        (2, "kind"): "finding",
        (2, "deliver:log"): True,
        (3, "share"): True,
        (3, "kind"): "finding",
        (3, "deliver:db"): True,
        (3, "relate:2"): "supersedes",
    }
    assert first.guesses == {"share": Guess(verdict=False, p=0.97, model="old-judge")}
    assert first.origins == {"share": Origin(by="model:labeller", random=True)}
    assert (run.is_present("late", second), run.focus_of("db", third)) == (False, "Time the search")
