"""Each reader of outside files, with a sound file to start from. A reader may return, or raise a `HiveError`."""

import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

from hive_client import History, HiveError
from hive_client.board.audit import audit
from hive_client.board.narration import describe
from hive_client.star.routing import RuleRouter, read_golden
from hive_panel.config import load_config
from hive_panel.findings import _parse, write_findings
from judge_server.agent_tools.codex import Codex
from judge_training.labelling.files import LabelFiles
from judge_training.labelling.queue import queue
from judge_training.labelling.sheets import read_sheet
from judge_training.labelling.wording import slot_id
from judge_training.runs import load_runs
from judge_training.runs.files import run_line
from judge_training.runs.logs import runs_from_logs
from judge_training.runs.playback import EXAMPLE
from judge_training.runs.slots import labelled_slots

TESTS = Path(__file__).parents[1]
SEEDS, FORMAT1, PANEL = TESTS / "fuzz/seeds", TESTS / "formats/format1", TESTS.parent / "examples/panel"
EVENTS = "CREATE TABLE events (seq INTEGER PRIMARY KEY, at, type, agent, data)"


def usable(runs, path):
    """What was read can be labelled, saved and read again."""
    saved = path.with_name("saved.jsonl")
    try:
        queue(runs)
        saved.write_bytes(b"\n".join(map(run_line, runs)))
        assert len(labelled_slots(load_runs(saved))) == len(labelled_slots(runs))
    except HiveError as error:
        raise AssertionError("a reader gave runs that cannot be used") from error


def run_file(path):
    usable(load_runs(path), path)


def log(path):
    usable(runs_from_logs([path]), path)


def mu_folder(path):
    """The lines are dealt out to the gate log, the board and a transcript."""
    folder = path.with_name("mu")
    (folder / "transcripts").mkdir(parents=True, exist_ok=True)
    lines = path.read_bytes().splitlines(keepends=True)
    (folder / "gate.jsonl").write_bytes(b"".join(line for line in lines if b'"gate"' in line))
    (folder / "board.jsonl").write_bytes(b"".join(line for line in lines if b'"id"' in line))
    (folder / "transcripts/0-ann.jsonl").write_bytes(b"".join(lines))
    log(folder)


def board(path):
    """Each line is an event's type, agent and data. Damage below that is SQLite's to find."""
    file = shutil.copy(FORMAT1 / "board.db", path.with_name("run.db"))
    lines = path.read_text(encoding="utf-8", errors="replace").splitlines()
    rows = [(seq, *f"{line}  ".split(" ", 2)) for seq, line in enumerate(lines, 1)]
    with closing(sqlite3.connect(file)) as db, db:
        db.executescript("PRAGMA synchronous = OFF; DROP TABLE events;" + EVENTS)
        db.executemany("INSERT INTO events VALUES (?, 0, ?, nullif(?, '-'), ?)", rows)
    log(file)
    history = History.open(file)
    history.at(), history.items(), audit(history, "hub")
    for event in history.events:
        describe(event)


def board_seed():
    events = History.open(FORMAT1 / "board.db").events
    return "".join(f"{event.type} {event.agent or '-'} {json.dumps(event.data)}\n" for event in events).encode()


def sheet(path):
    runs = path.with_name("labelled.jsonl")
    runs.write_bytes((FORMAT1 / "runs.jsonl").read_bytes())
    read_sheet(path, LabelFiles(runs), "person")
    run_file(runs)


def sheet_seed():
    answers = {"share": "yes", "kind": "Dead end", "deliver": "no", "relate": "supports"}
    slots = labelled_slots(load_runs(FORMAT1 / "runs.jsonl"))
    return "".join(["id;label\r\n", *(f'{slot_id(slot)};"{answers[slot.question]}"\r\n' for slot in slots)]).encode()


def findings(path):
    write_findings(_parse(path.read_bytes())[0])


READERS = {
    "runs.jsonl": (run_file, (FORMAT1 / "runs.jsonl").read_bytes()),
    "runs.txt": (run_file, EXAMPLE.read_bytes()),
    "answers.jsonl": (log, (FORMAT1 / "answers.jsonl").read_bytes()),
    "board.txt": (board, board_seed()),
    "claude-code.jsonl": (log, (SEEDS / "claude-code.jsonl").read_bytes()),
    "codex.jsonl": (lambda path: Codex().read(path, 0), (SEEDS / "codex.jsonl").read_bytes()),
    "mu.jsonl": (mu_folder, (SEEDS / "mu.jsonl").read_bytes()),
    "sheet.csv": (sheet, sheet_seed()),
    "rules.json": (RuleRouter.load, b'{"rules": [{"worker": "coder", "category": "bug", "pattern": "a{2}(b|c)"}]}'),
    "rules.toml": (RuleRouter.load, b"[[rules]]\nworker = 'coder'\npattern = 'a{2}(b|c)'\n"),
    "golden.jsonl": (read_golden, b'{"task": "Fix it", "worker": "coder", "category": "bug"}\n'),
    "swarm.json": (load_config, json.dumps(json.loads((PANEL / "models.json").read_bytes())).encode()),
    "findings.json": (findings, json.dumps(json.loads((PANEL / "findings/queue.json").read_bytes())).encode()),
}
